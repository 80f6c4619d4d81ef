import pickle

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics as reference
from sklearn.datasets import load_diabetes, load_iris, make_classification, make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate, train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import tolok
from tolok.core.metric import METRICS
from tolok.tasks.own.definition import DEFINITIONS


def split(X, y):
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, random_state=0)
    return X_test, y_test, X_train, y_train


def fitted(model, X, y):
    parts = split(X, y)
    return model.fit(*parts[2:]), *parts


def mail():
    X, y = make_classification(300, n_features=6, flip_y=0.2, random_state=0)
    return X, np.array(["spam", "ham"])[y]


def codes(result):
    return {finding.code for finding in result.findings}


def test_score_columns_follow_the_classes_of_the_estimator():
    X, y = load_iris(return_X_y=True)
    y = np.array(["10", "9", "100"])[y]  # sorted as text, these are not in the order of their numbers
    model, X_test, y_test, *_ = fitted(LogisticRegression(), X[:, :2], y)
    result, chances = tolok.evaluate_model(model, X_test, y_test), model.predict_proba(X_test)
    assert result["accuracy"].value == pytest.approx(model.score(X_test, y_test))
    assert result["log_loss"].value == pytest.approx(reference.log_loss(y_test, chances))


@pytest.mark.parametrize("positive", ["ham", "spam"])
@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier()])
def test_either_class_can_be_positive(model, positive):
    model, X_test, y_test, *_ = fitted(model, *mail())
    result = tolok.evaluate_model(model, X_test, y_test, positive=positive)
    margin = model.decision_function(X_test) * (1 if positive == "spam" else -1)
    expected = reference.average_precision_score(y_test, margin, pos_label=positive)
    assert result["average_precision"].value == pytest.approx(expected)
    assert ("log_loss" in result.metrics) == hasattr(model, "predict_proba")


def test_a_class_that_the_model_never_saw_has_no_chance():
    X, y = load_iris(return_X_y=True)
    model = LogisticRegression().fit(X[50:], y[50:])
    result = tolok.evaluate_model(model, X, y, metrics=["recall[0]", "roc_auc[2]"])
    assert result["recall[0]"].value == 0
    expected = reference.roc_auc_score(y == 2, model.predict_proba(X)[:, 1])
    assert result["roc_auc[2]"].value == pytest.approx(expected)


def test_margins_of_pairs_are_not_taken_for_those_of_classes():
    model, X_test, y_test, *_ = fitted(
        make_pipeline(SVC(decision_function_shape="ovo")), *load_iris(return_X_y=True)
    )
    assert "macro_roc_auc" not in tolok.evaluate_model(model, X_test, y_test).metrics


def test_a_regressor_of_small_whole_numbers_is_no_classifier():
    model, X_test, y_test, *_ = fitted(DecisionTreeRegressor(random_state=0), *load_iris(return_X_y=True))
    expected = reference.mean_absolute_error(y_test, model.predict(X_test))
    assert tolok.evaluate_model(model, X_test, y_test).metrics["mae"].value == pytest.approx(expected)


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize("model", [RandomForestClassifier(5), OneVsRestClassifier(RidgeClassifier())])
def test_multilabel(model, as_frame):
    X, y = make_multilabel_classification(120, n_classes=3, random_state=0)
    model, X_test, y_test, *train = fitted(
        model, X, pd.DataFrame(y, columns=["z", "b", "k"]) if as_frame else y
    )
    result = tolok.evaluate_model(model, X_test, y_test, *train, intervals=False)
    assert result["micro_f1"].value == pytest.approx(
        reference.f1_score(y_test, model.predict(X_test), average="micro")
    )
    if hasattr(model, "predict_proba"):
        score = np.column_stack([each[:, 1] for each in model.predict_proba(X_test)])
    else:
        score = model.decision_function(X_test)
    assert result["macro_roc_auc"].value == pytest.approx(reference.roc_auc_score(y_test, score))


def test_the_columns_of_a_frame_slice_the_result_and_take_no_role():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    X = X.rename(columns={"bp": "score", "s1": "id", "s2": "target", "s3": "user"}).assign(sex=X.sex > 0)
    model, X_test, y_test, *_ = fitted(LinearRegression(), X, y)
    result = tolok.evaluate_model(model, X_test, y_test, by="sex")
    errors = (y_test - model.predict(X_test)).abs().groupby(X_test.sex).mean()
    assert sorted(each.metrics["mae"].value for each in result.slices) == pytest.approx(sorted(errors))
    with pytest.raises(tolok.InputError, match="different pandas indexes"):
        tolok.evaluate_model(model, X_test, y_test.sort_index())


def as_text(X):
    return [" ".join(f"w{at}x{abs(int(value * 1000))}" for at, value in enumerate(row)) for row in X]


@pytest.mark.parametrize(
    "form",
    [np.asarray, pd.DataFrame, sparse.csr_array, as_text, lambda X: np.tile(X, 400), np.ndarray.tolist],
)
def test_training_rows_reveal_a_leak(form):
    X_test, y_test, X_train, y_train = split(*mail())
    steps = [CountVectorizer()] if form is as_text else []
    model = make_pipeline(*steps, DecisionTreeClassifier(max_features=6, random_state=0)).fit(
        form(X_train), y_train
    )
    options = {"require": "accuracy >= 55%", "metrics": "accuracy"}
    clean = tolok.evaluate_model(model, form(X_test), y_test, form(X_train), y_train, **options)
    leaked = tolok.evaluate_model(model, form(X_train[:90]), y_train[:90], form(X_train), y_train, **options)
    assert leaked.verdict == "invalid"
    assert "train_overlap" in codes(leaked) - codes(clean)
    assert "overfit" in codes(clean)


def test_another_estimator_as_the_baseline():
    model, X_test, y_test, *train = fitted(LogisticRegression(), *mail())
    old = DecisionTreeClassifier(random_state=0).fit(*train)
    result = tolok.evaluate_model(model, X_test, y_test, baseline=old, metrics="roc_auc[spam]")
    before, after = (
        reference.roc_auc_score(y_test, each.predict_proba(X_test)[:, 1]) for each in (old, model)
    )
    assert result.to_dict()["comparisons"][0]["difference"] == pytest.approx(after - before)


def test_features_from_production_show_drift():
    model, X_test, y_test, X_train, _ = fitted(LogisticRegression(), *mail())
    same, moved = (tolok.evaluate_model(model, X_test, y_test, reference=X_train + by) for by in (0, 3))
    assert codes(moved) - codes(same)


def test_true_and_1_are_one_class():
    X, y = mail()
    model = LogisticRegression().fit(X, y == "ham")
    result = tolok.evaluate_model(model, X, np.ones(len(X), int))
    assert result["recall"].value == pytest.approx(model.predict(X).mean())


def test_half_of_the_training_data_is_refused():
    model, X_test, y_test, X_train, _ = fitted(LogisticRegression(), *mail())
    with pytest.raises(tolok.InputError, match="both X_train and y_train"):
        tolok.evaluate_model(model, X_test, y_test, X_train)


@pytest.mark.parametrize(
    ("data", "model", "names"),
    [
        (
            mail(),
            LogisticRegression(),
            {"accuracy": "accuracy", "roc_auc[spam]": "roc_auc", "brier": "brier"},
        ),
        (
            load_iris(return_X_y=True),
            LogisticRegression(max_iter=500),
            {"macro_f1": "f1_macro", "log_loss": "neg_log_loss"},
        ),
        (
            load_diabetes(return_X_y=True),
            LinearRegression(),
            {"r2": "r2", "rmse": "neg_root_mean_squared_error"},
        ),
    ],
)
def test_scorers_give_the_scores_of_scikit_learn_with_their_sign(data, model, names):
    brier = reference.make_scorer(
        reference.brier_score_loss, response_method="predict_proba", greater_is_better=False, pos_label="spam"
    )
    scoring = {f"ours {name}": pickle.loads(pickle.dumps(tolok.scorer(name))) for name in names}
    scoring |= {name: brier if theirs == "brier" else theirs for name, theirs in names.items()}
    scores = cross_validate(model, *data, scoring=scoring, cv=3, error_score="raise")
    for name in names:
        np.testing.assert_allclose(scores[f"test_ours {name}"], scores[f"test_{name}"])


def test_a_scorer_takes_settings_and_weights():
    model, X_test, y_test, *_ = fitted(LogisticRegression(), *mail())
    errors = {"false-negative": {"cost": 5}, "false-positive": {"cost": 1}}
    flagged, ham = model.predict_proba(X_test)[:, 0] >= 0.2, y_test == "ham"
    weight = np.arange(len(ham)) % 3
    expected = np.average(5 * (ham & ~flagged) + (flagged & ~ham), weights=weight)
    scorer = tolok.scorer("cost", positive="ham", threshold=0.2, errors=errors)
    assert scorer(model, X_test, y_test, sample_weight=weight) == pytest.approx(-expected)


def test_bias_counts_against_a_model_in_either_direction():
    X, y = load_diabetes(return_X_y=True)
    model, scorer = LinearRegression().fit(X, y), tolok.scorer("bias")
    assert [scorer(model, X, y + 3), scorer(model, X, y - 3)] == pytest.approx([-3, -3])


def test_an_undefined_score_is_nan_with_its_reason():
    X, y = load_diabetes(return_X_y=True)
    with pytest.warns(UserWarning, match="the truth is 0"):
        assert np.isnan(tolok.scorer("mape")(LinearRegression().fit(X, y), X, y - y[0]))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("acuracy", {}, "'accuracy'"), ("ndcg@10", {}, "no metric"), ("f1", {"postive": 1}, "'positive'")],
)
def test_a_mistake_is_refused_before_any_model_is_fitted(name, options, message):
    with pytest.raises(tolok.InputError, match=message):
        tolok.scorer(name, **options)


def test_a_search_picks_the_same_model_as_with_the_scorer_of_scikit_learn():
    X, y = load_diabetes(return_X_y=True)
    ours, theirs = (
        GridSearchCV(DecisionTreeRegressor(random_state=0), {"max_depth": [1, 3, 12]}, scoring=each).fit(X, y)
        for each in (tolok.scorer("mae"), "neg_mean_absolute_error")
    )
    assert (ours.best_params_, ours.best_score_) == (theirs.best_params_, pytest.approx(theirs.best_score_))


def test_a_metric_of_ones_own_travels_with_its_scorer():
    @tolok.metric("regression", better="lower", per_row=True)
    def miss(truth, pred):
        return abs(pred - truth)

    sent = cloudpickle.dumps(tolok.scorer("miss"))  # as joblib sends it to a worker, which has no such metric
    del METRICS["regression", "miss"], DEFINITIONS["regression", "miss"]
    X, y = load_diabetes(return_X_y=True)
    ours, theirs = (
        cross_val_score(LinearRegression(), X, y, scoring=each, error_score="raise")
        for each in (pickle.loads(sent), "neg_mean_absolute_error")
    )
    assert ours == pytest.approx(theirs)
