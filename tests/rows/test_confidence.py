"""Scores that are the confidence of the predicted label."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk

import tolok
from tolok.api import feed

rng = np.random.default_rng(0)
TRUTH = rng.integers(2, size=300)
P = 1 / (1 + np.exp(-rng.normal(1.4 * TRUTH - 0.7)))
PRED, SURE = (P >= 0.5).astype(int), np.maximum(P, 1 - P)
WORDS = np.array(["no", "yes"])
MANY = rng.dirichlet([1, 1, 1], 300)
MANY_TRUTH = np.array([rng.choice(3, p=row) for row in MANY])


def assert_converted(result):
    assert result.metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(TRUTH, P))
    assert result.metrics["log_loss"].value == pytest.approx(sk.log_loss(TRUTH, P))
    assert result.metrics["accuracy"].value == pytest.approx(sk.accuracy_score(TRUTH, PRED))


TABLES = {
    "plain": {"label": TRUTH, "prediction": PRED, "score": SURE},
    "percent": {"label": TRUTH, "prediction": PRED, "probability": 100 * SURE},
    "named": {"true_label": TRUTH, "predicted_label": PRED, "confidence": SURE},
    "PyCaret": {"score": P[::-1], "target": TRUTH, "prediction_label": PRED, "prediction_score": SURE},
    "PyCaret 2": {"target": TRUTH, "Label": PRED, "Score": SURE},
    "Hugging Face": {"gold": TRUTH, "label": [f"LABEL_{each}" for each in PRED], "score": SURE},
    "Weka": {
        "inst#": np.arange(300) % 30,
        "actual": [f"{each + 1}:{WORDS[each]}" for each in TRUTH],
        "predicted": [f"{each + 1}:{WORDS[each]}" for each in PRED],
        "error": np.where(TRUTH == PRED, "", "+"),
        "prediction": SURE,
    },
}


@pytest.mark.parametrize("tool", TABLES)
def test_two_classes_are_converted(tool, tmp_path):
    pd.DataFrame(TABLES[tool]).to_csv(tmp_path / "p.csv", index=False)
    result = tolok.evaluate(data=tmp_path / "p.csv")
    assert_converted(result)
    assert any("confidence of the predicted label" in note for note in result.notes)


def test_weka_s_distribution(tmp_path):
    rows = zip(TABLES["Weka"]["actual"], TABLES["Weka"]["predicted"], P, strict=True)
    lines = [f"1,{a},{b},,{'*' * int(p < 0.5)}{1 - p},{'*' * int(p >= 0.5)}{p}\n" for a, b, p in rows]
    (tmp_path / "p.csv").write_text("inst#,actual,predicted,error,distribution,\n" + "".join(lines))
    assert_converted(tolok.evaluate(data=tmp_path / "p.csv"))


def test_pycaret_at_a_threshold_of_its_own():
    pred = (P >= 0.3).astype(int)
    table = {"y": TRUTH, "prediction_label": pred, "prediction_score": np.where(pred, P, 1 - P)}
    assert tolok.evaluate(data=table).metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(TRUTH, P))


def test_a_threshold_cuts_the_converted_score():
    result = tolok.evaluate(TRUTH, PRED, score=SURE, threshold=0.3)
    assert result.metrics["recall"].value == pytest.approx(sk.recall_score(TRUTH, P >= 0.3))


@pytest.mark.parametrize("digits", [2, 9])
def test_high_scores_that_a_threshold_cuts_are_the_positive_class_s(digits):
    score = 0.5 + P / 2
    result = tolok.evaluate(TRUTH, (score >= 0.75).astype(int), score=score.round(digits))
    assert result.metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(TRUTH, score.round(digits)))


def test_the_model_s_label_is_not_taken_for_the_truth():
    table = {"Purchase": WORDS[TRUTH], "Label": WORDS[PRED], "Score": SURE}
    with pytest.raises(tolok.InputError, match="--truth-col"):
        tolok.evaluate(data=table)
    assert_converted(tolok.evaluate("Purchase", data=table))


def test_labels_under_an_unusual_name_are_asked_for():
    table = {"truth": WORDS[TRUTH], "answer": WORDS[PRED], "probability": SURE}
    with pytest.raises(tolok.InputError, match=r"'answer'.*--pred-col"):
        tolok.evaluate(data=table)
    assert_converted(tolok.evaluate(pred="answer", data=table))


def test_a_copy_of_the_truth_does_not_turn_scores_into_perfect_ones():
    for name in ("label", "target"):
        with pytest.raises(tolok.InputError, match="copy of the truth"):
            tolok.evaluate(pd.DataFrame({name: TRUTH}), pd.DataFrame({"label": TRUTH, "score": 0.5 + P / 2}))


def top_label_ece():
    sure, right = MANY.max(axis=1), MANY.argmax(axis=1) == MANY_TRUTH
    return sum(abs((sure - right)[(sure * 10).astype(int) == at].sum()) for at in range(10)) / len(sure)


@pytest.mark.parametrize("positive", [None, 2])
def test_more_classes_get_only_what_a_confidence_supports(positive):
    given = {
        "truth": MANY_TRUTH,
        "pred": MANY.argmax(axis=1),
        "score": MANY.max(axis=1),
        "positive": positive,
    }
    result = tolok.evaluate(**given, require="ece <= 0.5")
    assert result.metrics["ece"].value == pytest.approx(top_label_ece())
    assert "roc_auc" not in result.metrics
    for metric in ("roc_auc[2]", "log_loss", "macro_average_precision"):
        with pytest.raises(tolok.InputError, match="one score per class"):
            tolok.evaluate(**given, metrics=metric)


def test_one_class_s_probability_among_more_is_kept():
    result = tolok.evaluate(MANY_TRUTH, MANY.argmax(axis=1), score=MANY[:, 2], positive=2)
    assert result.metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(MANY_TRUTH == 2, MANY[:, 2]))


def record(label, score):
    return {"label": str(WORDS[label]), "score": float(score)}


TOP = list(map(record, PRED, SURE))
RANKED = [[record(at, sure), record(1 - at, 1 - sure)] for at, sure in zip(PRED, SURE, strict=True)]
RECORDS = {
    "one": TOP,
    "a list of one": [[each] for each in TOP],
    "all, best first": RANKED,
    "zero-shot": [
        {"sequence": "text", "labels": [one["label"] for one in row], "scores": [one["score"] for one in row]}
        for row in RANKED
    ],
}


@pytest.mark.parametrize("form", RECORDS)
def test_hugging_face_s_records(form, tmp_path):
    truth, cells = WORDS[TRUTH].tolist(), RECORDS[form]
    assert_converted(tolok.evaluate(truth, cells))
    table = {"label": truth, "prediction": cells}
    pd.DataFrame(table).to_csv(tmp_path / "p.csv", index=False)
    pd.DataFrame(table).to_json(tmp_path / "p.jsonl", orient="records", lines=True, double_precision=15)
    pl.DataFrame(table).write_parquet(tmp_path / "p.parquet")
    for data in (table, pd.DataFrame(table), *tmp_path.iterdir()):
        assert_converted(tolok.evaluate(data=data))
    (tmp_path / "own.json").write_text(json.dumps(cells))
    pd.DataFrame({"truth": truth}).to_csv(tmp_path / "t.csv", index=False)
    assert_converted(tolok.evaluate(tmp_path / "t.csv", tmp_path / "own.json"))
    evaluator = tolok.Evaluator()
    for start in (0, 100, 200):
        evaluator.update(truth[start : start + 100], cells[start : start + 100])
    assert_converted(evaluator.result())


def test_a_bad_record_is_named():
    with pytest.raises(tolok.InputError, match="row 1"):
        tolok.evaluate(["no", "yes"], [RANKED[0], [{"label": "no"}]])


def in_parts(order, truth, pred, score, size=30, **settings):
    evaluator = tolok.Evaluator(**settings)
    for rows in np.split(order, len(order) // size):
        evaluator.update(truth[rows], pred[rows], score=score[rows])
    return evaluator.result()


@pytest.mark.parametrize("order", [np.arange(300), np.argsort(P), np.argsort(-P)])
@pytest.mark.parametrize("score", [SURE, P], ids=["confidence", "probability"])
def test_parts_are_read_alike(monkeypatch, order, score):
    monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)
    assert_converted(in_parts(order, TRUTH, PRED, score))


def test_a_third_class_in_a_later_part(monkeypatch):
    monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)
    pred, sure = MANY.argmax(axis=1), MANY.max(axis=1)
    result = in_parts(
        np.argsort((pred == 2) | (MANY_TRUTH == 2) | (sure < 0.5), kind="stable"), MANY_TRUTH, pred, sure
    )
    assert result.metrics["ece"].value == pytest.approx(top_label_ece())
    assert "roc_auc" not in result.metrics


def test_tallies_that_read_the_score_differently_do_not_merge(tmp_path):
    for name, score in (("a", SURE), ("b", P)):
        tolok.evaluate(TRUTH, PRED, score=score, save_tally=tmp_path / f"{name}.tally")
    with pytest.raises(tolok.InputError, match="in one part"):
        tolok.Evaluator.load(*tmp_path.iterdir()).result()
