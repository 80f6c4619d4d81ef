"""A score column for each class, under the names that tools give them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

import tolok

ANIMALS = ("cat", "dog", "fox")


def model(classes=ANIMALS, size=240, seed=0, absent=0):
    """The truth, the labels and the probabilities of a fair model. The last `absent` classes have no case."""
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % (len(classes) - absent)
    odds = np.exp(rng.normal(size=(size, len(classes))) + 1.2 * np.eye(len(classes))[truth])
    proba = odds / odds.sum(axis=1, keepdims=True)
    return np.array(classes)[truth], np.array(classes)[proba.argmax(axis=1)], proba


def columns(spelling, classes, proba):
    return {spelling.format(name): proba[:, at] for at, name in enumerate(classes)}


def values(result):
    return {name: each.value for name, each in result.metrics.items()}


SPELLINGS = [
    *("{}", "p_{}", "prob_{}", "prob.{}", "proba_{}", "probability({})", ".pred_{}", "prediction_{}"),
    *("prediction_score_{}", "prob_class_{}", "Probability {}", "{}_prob", "P({})", "P (species={})"),
    *("confidence({})", "y_prob_{}", "species_probabilities_{}", "score_{}", "class_{}_prob"),
]


@pytest.mark.parametrize("with_labels", [False, True])
@pytest.mark.parametrize(
    ("spelling", "classes"),
    [
        *((each, ANIMALS) for each in SPELLINGS),
        *((each, (0, 1, 2)) for each in ("p{}", "prob{}", *SPELLINGS)),
    ],
)
def test_a_column_per_class_needs_no_option(spelling, classes, with_labels):
    truth, pred, proba = model(classes)
    table = {"age": np.arange(len(truth)) / 7, "truth": truth, **columns(spelling, classes, proba)}
    found = values(tolok.evaluate(data=table | ({"pred": pred} if with_labels else {})))
    assert found["log_loss"] == pytest.approx(sk.log_loss(truth, proba))
    assert found["accuracy"] == pytest.approx(sk.accuracy_score(truth, pred))


@given(st.sampled_from(SPELLINGS), st.permutations(range(7)), st.integers(1, 3), st.booleans())
def test_classes_that_no_case_has_count_wherever_their_columns_are(spelling, order, absent, rounded):
    classes = (*ANIMALS, "hen")
    truth, _, proba = model(classes, absent=absent)
    proba = proba.round(3) if rounded else proba
    rng = np.random.default_rng(1)
    table = {"truth": truth, "share": rng.random(len(truth)), "age": rng.integers(9, size=len(truth))}
    table = pd.DataFrame(table | columns(spelling, classes, proba)).iloc[:, list(order)]
    result = tolok.evaluate(data=table, metrics="accuracy")
    assert values(result)["accuracy"] == pytest.approx(
        (np.array(classes)[proba.argmax(axis=1)] == truth).mean()
    )


def test_the_fox_that_no_truth_is(cli):
    rows = [("truth,cat,dog,fox", 1), ("cat,.7,.2,.1", 3), ("dog,.2,.7,.1", 3), ("cat,.3,.1,.6", 4)]
    assert "60.0% (6/10)" in cli("eval p.csv", {"p.csv": rows}).out
    ran = cli("eval p.csv --score-col cat --score-col dog")
    assert ran.status == 2
    assert "'fox'" in ran.err


@pytest.mark.parametrize("spelling", ["{}", "logit_{}"])
def test_logits_of_a_class_that_no_case_has(spelling):
    truth, pred, proba = model(absent=1)
    table = {"truth": truth, **columns(spelling, ANIMALS, np.log(proba) + 2), "age": np.arange(len(truth))}
    assert values(tolok.evaluate(data=table))["accuracy"] == pytest.approx((truth == pred).mean())


@pytest.mark.parametrize("spelling", ["{}", "p_{}", "prob_{}"])
def test_multilabel_scores_of_a_label_that_no_case_has(spelling):
    rng = np.random.default_rng(0)
    truth, score = (rng.random((90, 3)) < 0.5) & [True, True, False], rng.random((90, 3))
    lists = [[name for name, has in zip(ANIMALS, row, strict=True) if has] for row in truth]
    result = tolok.evaluate(data={"labels": lists, **columns(spelling, ANIMALS, score)})
    assert values(result)["micro_f1"] == pytest.approx(sk.f1_score(truth, score >= 0.5, average="micro"))


@pytest.mark.parametrize("features", ["pixels", "shares", "one-hot truth", "unrelated votes"])
def test_features_that_look_like_probabilities_are_left_alone(features):
    truth, pred, _ = model((0, 1))
    rng = np.random.default_rng(0)
    votes = rng.random(len(truth))
    first, second = {
        "pixels": rng.integers(256, size=(2, len(truth))),
        "shares": rng.random((2, len(truth))),
        "one-hot truth": (1 - truth, truth),
        "unrelated votes": (votes, 1 - votes),
    }[features]
    table = {"p0": first, "p1": second, "label": truth}
    assert "roc_auc" not in tolok.evaluate(data=table | {"pred": pred}).metrics
    if features != "unrelated votes":
        with pytest.raises(tolok.InputError, match="--pred-col"):
            tolok.evaluate(data=table)


@pytest.mark.parametrize("start", ["pred", "score", "prob"])
def test_numbered_models_are_not_classes(start):
    truth, _, proba = model((0, 1))
    with pytest.raises(tolok.InputError, match="--score-col"):
        tolok.evaluate(data={"truth": truth, f"{start}_0": proba[:, 1], f"{start}_1": proba[:, 1] ** 2})


def test_features_beside_multilabel_scores():
    rng = np.random.default_rng(0)
    table = {"labels": [["cat"], ["dog"]] * 5, "cat": [0.9, 0.1] * 5, "dog": [0.2, 0.8] * 5}
    assert values(tolok.evaluate(data=table | {"x1": rng.random(10)}))["accuracy"] == 1
    with pytest.raises(tolok.InputError, match="could be features"):
        tolok.evaluate(data=table | {name: rng.random(10) for name in ("red", "green", "blue", "grey")})


def test_one_class_s_score_does_not_hide_the_others():
    truth, pred, proba = model(absent=1)
    result = tolok.evaluate(data={"truth": truth, "score": proba[:, 1], **columns("{}", ANIMALS, proba)})
    assert values(result)["accuracy"] == pytest.approx((truth == pred).mean())


def test_two_models_scores_are_a_choice():
    truth, _, proba = model()
    table = {"truth": truth, **columns("prob_{}", ANIMALS, proba), **columns("p_{}", ANIMALS, proba[::-1])}
    with pytest.raises(tolok.InputError, match="could each be"):
        tolok.evaluate(data=table)


def test_an_id_beside_the_scores_is_no_class():
    truth, pred, proba = model()
    ids = np.arange(len(truth))
    scores = pd.DataFrame({"id": ids, **columns("{}", ANIMALS, proba)})[::-1]
    result = tolok.evaluate(pd.DataFrame({"id": ids, "label": truth}), scores)
    assert values(result)["accuracy"] == pytest.approx((truth == pred).mean())


TRUTH, PRED, PROBA = model((0, 1))
TOOLS = {
    "H2O": {"actual": TRUTH, "predict": PRED, "p0": PROBA[:, 0], "p1": PROBA[:, 1]},
    "tidymodels": {".pred_class": PRED, **columns(".pred_{}", (0, 1), PROBA), "class": TRUTH},
    "mlr3": {"row_ids": TRUTH, "truth": TRUTH, "response": PRED, **columns("prob.{}", (0, 1), PROBA)},
    "PyCaret": {"y": TRUTH, "prediction_label": PRED, **columns("prediction_score_{}", (0, 1), PROBA)},
    "mljar": {"target": TRUTH, "prediction_0_for_no_1_for_yes": PROBA[:, 1]},
    "mljar's labels": {**columns("prediction_{}", (0, 1), PROBA), "label": PRED, "target": TRUTH},
    "Spark": {"label": TRUTH, "rawPrediction": np.log(PROBA).tolist(), "probability": PROBA.tolist()}
    | {"prediction": PRED * 1.0},
    "Spark's SVM": {"label": TRUTH, "rawPrediction": (PROBA - 0.5).tolist(), "prediction": PRED * 1.0},
    "one class's probability": {"TrueLabel": TRUTH, "PredictedLabel": PRED, "prob_1": PROBA[:, 1]},
    "Indonesian": {"Label Asli": TRUTH, "hasil_prediksi": PRED, "Skor": PROBA[:, 1]},
}


@pytest.mark.parametrize("tool", TOOLS)
def test_what_tools_write(tool, tmp_path):
    pd.DataFrame(TOOLS[tool]).to_csv(tmp_path / "p.csv", index=False)
    for data in (TOOLS[tool], tmp_path / "p.csv"):
        found = values(tolok.evaluate(data=data))
        assert found["roc_auc"] == pytest.approx(sk.roc_auc_score(TRUTH, PROBA[:, 1]))
        assert found["f1"] == pytest.approx(sk.f1_score(TRUTH, PRED))


def test_autogluon_s_probabilities_beside_a_file_of_truth(tmp_path):
    pd.DataFrame({"age": TRUTH + 30, "class": TRUTH}).to_csv(tmp_path / "t.csv", index=False)
    pd.DataFrame(PROBA).to_csv(tmp_path / "p.csv")
    found = values(tolok.evaluate(tmp_path / "t.csv", tmp_path / "p.csv"))
    assert found["roc_auc"] == pytest.approx(sk.roc_auc_score(TRUTH, PROBA[:, 1]))


@pytest.mark.parametrize("start", ["", "nilai_", "Hasil ", "label_", "kelas_"])
@pytest.mark.parametrize("word", ["aktual", "asli", "Sebenarnya"])
def test_indonesian_names(cli, start, word):
    ran = cli("eval p.csv --format json", {"p.csv": f"{start}{word};{start}prediksi\n10,5;11\n20,25;20\n"})
    assert ran.json["metrics"]["mae"]["value"] == pytest.approx(0.375)


def test_real_files_need_no_option(shared_data):
    hpc = values(tolok.evaluate(data=shared_data / "yardstick" / "hpc_cv.csv"))
    assert hpc["macro_roc_auc"] == pytest.approx(0.8692636277122696)
    iris = pd.read_csv(shared_data / "mljar" / "iris.csv").to_numpy()
    found = values(tolok.evaluate(data=shared_data / "mljar" / "iris.csv"))
    assert found["log_loss"] == pytest.approx(-np.log([row[1 + int(row[0])] for row in iris]).mean())


@pytest.mark.parametrize("truth", [[0, 1, 2, 3], ["a", "b", "c", "d"], [0, 5, 0, 5]])
def test_class_codes_are_not_scores(truth):
    pred = [5, 0, 0, 5] if 5 in truth else [0, 1, 3, 2]
    with pytest.raises(tolok.InputError, match="--score-col"):
        tolok.evaluate(truth * 9, pred * 9, positive=truth[1], metrics="roc_auc")


def test_grades_for_two_classes_are_scores():
    truth, grade = [0, 0, 1, 1, 0, 1], [1, 2, 5, 3, 4, 4]
    result = tolok.evaluate(truth, grade, metrics="roc_auc")
    assert values(result)["roc_auc"] == pytest.approx(sk.roc_auc_score(truth, grade))


@pytest.mark.parametrize(
    "line",
    [
        "p.csv --truth-col a --pred-col a",
        "p.csv --truth-col a --pred-col A",
        "p.csv --truth-col a --score-col a",
        "p.csv --truth ./p.csv --truth-col a --pred-col a",
        "t.csv --truth t.csv",
        "new.csv --truth t.csv --baseline t.csv",
    ],
)
def test_one_column_is_not_truth_and_prediction(cli, line):
    files = {"p.csv": "id,a,b\n1,0,1\n2,1,1\n", "t.csv": "id,label\n1,0\n2,1\n"}
    ran = cli(f"eval {line}", files | {"new.csv": "id,label\n1,1\n2,1\n"})
    assert ran.status == 2
    assert "both the truth" in ran.err


def test_one_column_of_a_frame_is_not_both():
    frame = pd.DataFrame({"label": [0, 1, 1], "new": [0, 1, 0]})
    for call in (
        lambda: tolok.evaluate("label", "label", data=frame),
        lambda: tolok.evaluate(frame, frame),
        lambda: tolok.compare("label", ["new", "label"], data=frame),
    ):
        with pytest.raises(tolok.InputError, match="both the truth"):
            call()


def test_every_missing_role_and_the_last_columns_are_named(cli):
    names = [*(f"f{at}" for at in range(60)), "ill", "guess"]
    files = {"p.csv": f"{','.join(names)}\n{','.join(['1'] * 62)}\n"}
    err = " ".join(cli("eval p.csv", files).err.split())
    assert all(word in err for word in ("--truth-col", "--pred-col", "'ill', 'guess'"))
    err = " ".join(cli("eval p.csv --truth-col sick --pred-col answer").err.split())
    assert all(word in err for word in ("'sick'", "'answer'", "'guess'"))


def two_logits():
    """The truth, the log-odds, and logits that also share an offset in each row."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    odds, offset = rng.normal(2 * truth - 1), rng.normal(0, 2, 400)
    return truth, odds, np.column_stack([offset - odds / 2, offset + odds / 2])


@pytest.mark.parametrize("shift", [0, 20, -20])
def test_two_logits_rank_the_cases_as_their_softmax_does(shift):
    truth, odds, logits = two_logits()
    data = {"truth": truth, "half": np.arange(400) // 200} | columns("logit_{}", (0, 1), logits + shift)
    result = tolok.evaluate(data=data, threshold=0.5, by="half", metrics=["roc_auc", "recall"])
    assert result["roc_auc"].value == pytest.approx(sk.roc_auc_score(truth, odds))
    assert result["macro_roc_auc"].value == pytest.approx(sk.roc_auc_score(truth, odds))
    assert result["recall"].value == pytest.approx(sk.recall_score(truth, odds >= 0.5))
    assert any("read as logits" in note for note in result.notes)


def test_two_logits_in_batches_and_in_a_baseline():
    truth, odds, logits = two_logits()
    evaluator = tolok.Evaluator(metrics="roc_auc")
    for rows in np.array_split(np.arange(400), 100):
        evaluator.update(truth[rows], score=logits[rows])
    assert evaluator.result()["roc_auc"].value == pytest.approx(sk.roc_auc_score(truth, odds))
    (compared,) = tolok.evaluate(truth, score=odds, baseline=logits, metrics="roc_auc").comparisons
    assert compared.before == pytest.approx(compared.after)


@pytest.mark.parametrize("scaled", [np.log, lambda share: 100 * share], ids=["logarithms", "percentages"])
def test_a_threshold_cuts_the_positive_column_of_scaled_probabilities(scaled):
    truth, _, proba = model((0, 1))
    result = tolok.evaluate(truth, score=scaled(proba), threshold=float(scaled(0.3)))
    assert result["recall"].value == pytest.approx(sk.recall_score(truth, proba[:, 1] >= 0.3))
