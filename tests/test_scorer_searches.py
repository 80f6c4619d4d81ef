"""`tolok.scorer` in the tools of scikit-learn that ask more of a scorer than to be called."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn import metrics as reference
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV

import tolok

X, Y = make_classification(240, n_features=6, weights=[0.7], flip_y=0.2, random_state=0)
WEIGHT = np.random.default_rng(0).random(len(Y)) + Y
MAIL = np.array(["spam", "ham"])[Y]
ERRORS = {"false-negative": {"cost": 5}, "false-positive": {"cost": 1}}


def cost(truth, pred):
    return np.mean(5 * (truth > pred) + (truth < pred))


def tuned(scoring, y, model=None, **metadata):
    model = LogisticRegression() if model is None else model
    search = TunedThresholdClassifierCV(model, scoring=scoring, thresholds=15, cv=3, store_cv_results=True)
    return search.fit(X, y, **metadata)


def assert_same_choice(ours, theirs):
    assert ours.best_threshold_ == theirs.best_threshold_
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(X), theirs.predict(X))


@pytest.mark.parametrize("model", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize(
    ("name", "options", "theirs", "y"),
    [
        ("f1", {}, "f1", Y),
        ("balanced_accuracy", {}, "balanced_accuracy", MAIL),
        ("macro_f1", {}, "f1_macro", Y == 1),
        ("f1", {"positive": "ham"}, make_scorer(reference.f1_score, pos_label="ham"), MAIL),
        ("f1[ham]", {}, make_scorer(reference.f1_score, pos_label="ham"), MAIL.astype(object)),
        ("f1[0]", {}, make_scorer(reference.f1_score, pos_label=0), Y),
        ("f1", {"positive": 0}, make_scorer(reference.f1_score, pos_label=False), Y == 1),
        ("cost", {"errors": ERRORS}, make_scorer(cost, greater_is_better=False), Y),
    ],
)
def test_a_tuned_threshold_is_that_of_scikit_learn(name, options, theirs, y, model):
    ours, theirs = tuned(tolok.scorer(name, **options), y, model), tuned(theirs, y, model)
    assert_same_choice(ours, theirs)
    np.testing.assert_allclose(ours.cv_results_["scores"], theirs.cv_results_["scores"])


def test_a_threshold_where_the_metric_is_undefined_is_not_chosen():
    ours = tuned(tolok.scorer("mcc"), Y)
    assert ours.cv_results_["scores"][0] == -np.inf  # every row is flagged
    assert_same_choice(ours, tuned("matthews_corrcoef", Y))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("roc_auc", {}, "cannot choose a threshold"), ("f1", {"threshold": 0.3}, "Leave out threshold")],
)
def test_a_scorer_that_ignores_the_threshold_cannot_tune_it(name, options, message):
    with pytest.raises(tolok.InputError, match=message):
        tuned(tolok.scorer(name, **options), Y)


@pytest.mark.parametrize(("wanted", "given"), [(True, "sample_weight"), ("amount", "amount")])
def test_weights_are_routed_to_the_tuning(wanted, given):
    with sklearn.config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        ours, theirs = (
            tuned(each.set_score_request(sample_weight=wanted), Y, model, **{given: WEIGHT})
            for each in (tolok.scorer("f1"), make_scorer(reference.f1_score))
        )
    assert_same_choice(ours, theirs)


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_with_several_scorers_weighs_each(routing):
    names = {"f1": "f1", "roc_auc": "roc_auc", "log_loss": "neg_log_loss"}
    model, theirs = LogisticRegression(), {name: reference.get_scorer(each) for name, each in names.items()}
    scoring = theirs | {f"our {name}": tolok.scorer(name) for name in names}
    with sklearn.config_context(enable_metadata_routing=routing):
        if routing:
            model.set_fit_request(sample_weight=True)
            for each in theirs.values():
                each.set_score_request(sample_weight=True)
        search = GridSearchCV(model, {"C": [0.01, 1]}, scoring=scoring, refit="our f1", error_score="raise")
        results = search.fit(X, Y, sample_weight=WEIGHT).cv_results_
    for name in names:
        np.testing.assert_allclose(results[f"mean_test_our {name}"], results[f"mean_test_{name}"])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_estimator_that_looks_inside_its_scorer():
    ours, theirs = (
        LogisticRegressionCV(Cs=3, cv=3, scoring=each).fit(X, Y).scores_[1]
        for each in (tolok.scorer("roc_auc"), "roc_auc")
    )
    np.testing.assert_allclose(ours, theirs)
