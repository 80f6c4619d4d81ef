"""Columns that look like scores and are not, units that differ, and rows without a truth."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tolok

RNG = np.random.default_rng(0)
SIZE = 200
CODES = RNG.integers(0, 2, SIZE)
PETS = np.array(["cat", "dog"])[CODES]
LOGITS = RNG.normal(size=(SIZE, 3)) + 2 * np.eye(3)[CODES]
AMOUNTS = RNG.uniform(10, 90, SIZE).round(1)


def test_the_truth_as_one_hot_columns_is_no_model():
    with pytest.raises(tolok.InputError, match="the truth again"):
        tolok.evaluate(data={"label": PETS, "cat": 1 - CODES, "dog": CODES})


def test_a_class_column_that_stands_apart_is_not_dropped():
    table = {"label": PETS, "cat": LOGITS[:, 0], "dog": LOGITS[:, 1], "site": ["a"] * SIZE}
    table["fox"] = LOGITS[:, 2]
    with pytest.raises(tolok.InputError, match=r"'fox' could be.*--score-col"):
        tolok.evaluate(data=table)
    result = tolok.evaluate(data=table, score=["cat", "dog", "fox"])
    assert result.metrics["accuracy"].value == pytest.approx((LOGITS.argmax(axis=1) == CODES).mean())


def test_probabilities_by_rank_are_not_those_of_numbered_classes():
    ranked = -np.sort(-np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True))
    table = {"truth": CODES + 1, "pred": LOGITS.argmax(axis=1) + 1}
    table |= {f"prob_{at + 1}": ranked[:, at] for at in range(3)}
    with pytest.raises(tolok.InputError, match="score"):
        tolok.evaluate(data=table, metrics="log_loss")


@pytest.mark.parametrize(("truth", "pred"), [("{}%", "{}"), ("{}", "{}%"), ("${}", "€{}"), ("{}%", "${}")])
def test_two_units_are_refused(truth, pred):
    with pytest.raises(tolok.InputError, match=r"one unit|both columns"):
        tolok.evaluate([*map(truth.format, AMOUNTS)], [*map(pred.format, AMOUNTS)], task="regression")


def test_one_unit_may_be_written_in_two_ways():
    for truth, pred in (("{}%", AMOUNTS / 100), ("${}", AMOUNTS), ("${}", [f"{x} USD" for x in AMOUNTS])):
        result = tolok.evaluate([*map(truth.format, AMOUNTS)], pred, task="regression")
        assert result.metrics["mae"].value == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("ids", [{}, {"id": range(SIZE)}])
@pytest.mark.parametrize("known_then", [80, SIZE])
def test_a_baseline_may_know_more_or_less_of_the_truth(tmp_path, ids, known_then):
    def saved(name, truth, known, pred):
        truth = np.where(np.arange(SIZE) < known, truth, np.nan)
        pd.DataFrame({**ids, "truth": truth, "pred": pred}).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    pred, old = LOGITS[:, :2].argmax(axis=1), (LOGITS[:, 1] > 0).astype(int)
    new = saved("new.csv", CODES, 150, pred)
    options = {"unlabelled": "skip", "metrics": "accuracy"}
    result = tolok.evaluate(new, baseline=saved("old.csv", CODES, known_then, old), **options)
    assert f"{(old == CODES)[:150].mean():.1%}" in str(result)
    with pytest.raises(tolok.InputError, match="differs"):
        tolok.evaluate(new, baseline=saved("other.csv", 1 - CODES, known_then, old), **options)


def test_rows_that_are_left_out_are_counted_in_the_slices_that_are_shown():
    known = np.arange(SIZE) < 150
    table = {"truth": np.where(known, CODES, np.nan), "pred": CODES[::-1], "age": np.sort(AMOUNTS)}
    result = tolok.evaluate(data=table, by="age", unlabelled="skip")
    (note,) = (each for each in result.notes if each.startswith("Left out, by age"))
    oldest = note.removeprefix("Left out, by age: 50 in '").removesuffix("'.")
    assert oldest.startswith(">=") and str(result).count(oldest) == 2


def test_the_margin_of_the_predicted_label_is_no_verdict_on_the_scores():
    margin = LOGITS[:, 1] - LOGITS[:, 0]
    result = tolok.evaluate(CODES, (margin > 0).astype(int), score=abs(margin), require="roc_auc >= 0.7")
    assert ("unrelated_scores", "invalid") in [(each.code, each.severity) for each in result.findings]


def test_two_frames_of_indicators_with_the_same_names():
    truth = pl.DataFrame({"cat": [1, 0, 1, 1], "dog": [0, 1, 1, 0]})
    pred = pl.DataFrame({"dog": [0, 1, 0, 0], "cat": [1, 0, 1, 1]})
    assert tolok.evaluate(truth, pred)["accuracy"].value == 0.75
