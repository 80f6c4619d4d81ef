"""Top-k accuracy and the kappas of ordered classes, against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import tolok


def graded(seed, digits=3):
    rng = np.random.default_rng(seed)
    truth = rng.integers(12, size=300)
    return truth, (rng.normal(size=(300, 12)) - np.abs(np.arange(12) - truth[:, None]) / 3).round(digits)


@pytest.mark.parametrize("seed", range(6))
def test_against_scikit_learn(seed):
    (truth, score), weight = (
        graded(seed, seed % 3),
        np.random.default_rng(0).random(300) if seed % 2 else None,
    )
    pred = score.argmax(axis=1)
    expected = {
        f"accuracy@{k}": sk.top_k_accuracy_score(truth, score, k=k, sample_weight=weight) for k in (1, 3, 11)
    }
    expected |= {
        f"{how}_kappa": sk.cohen_kappa_score(truth, pred, weights=how, sample_weight=weight)
        for how in ("linear", "quadratic")
    }
    result = tolok.evaluate(truth, score=score, weight=weight, metrics=list(expected))
    assert {name: each.value for name, each in result.metrics.items()} == pytest.approx(expected)


def test_tied_scores_earn_no_pass(tmp_path):
    truth, score = [0, 1, 2, 3] * 100 + [4] * 400, np.eye(5)[[0, 1, 2, 3] * 200]
    whole = tolok.evaluate(truth, score=score, require="accuracy@2 >= 90%", save_tally=tmp_path / "a.tally")
    for result in whole, tolok.evaluate(data=tmp_path / "a.tally", require="accuracy@2 >= 90%"):
        assert result["accuracy@2"].value == 1 and result["accuracy@2"].low < 0.5
        assert result.targets[0].status == "inconclusive"


@pytest.mark.parametrize(
    "form",
    [
        lambda lists: lists,
        lambda lists: lists.tolist(),
        lambda lists: [";".join(map(str, each)) for each in lists],
        lambda lists: [str(each) for each in lists.tolist()],
    ],
)
@pytest.mark.parametrize("names", [np.arange(12), np.array(list("abcdefghijkl"))])
def test_lists_of_labels(form, names, tmp_path):
    truth, score = graded(0, 9)
    lists = form(names[np.argsort(-score, axis=1)[:, :5]])
    pd.DataFrame({"truth": names[truth], "pred": list(lists)}).to_parquet(tmp_path / "p.parquet")
    asked = {"metrics": ["accuracy@3", "accuracy"]}
    expected = [each.value for each in tolok.evaluate(truth, score=score, **asked).metrics.values()]
    for result in (
        tolok.evaluate(names[truth], lists, **asked),
        tolok.evaluate(tmp_path / "p.parquet", **asked),
    ):
        assert [each.value for each in result.metrics.values()] == expected


def test_top_k_needs_more_than_one_label():
    with pytest.raises(tolok.InputError, match="a score for each class"):
        tolok.evaluate([0, 1, 2], [0, 1, 1], metrics="accuracy@2")


def test_words_are_ordered_by_classes():
    order = np.array(["low", "medium", "high"])
    truth, pred = np.random.default_rng(0).integers(3, size=(2, 200))
    with pytest.raises(tolok.InputError, match="--classes"):
        tolok.evaluate(order[truth], order[pred], metrics="quadratic_kappa")
    found = tolok.evaluate(order[truth], order[pred], metrics="quadratic_kappa", classes=order)[
        "quadratic_kappa"
    ]
    assert found.value == pytest.approx(sk.cohen_kappa_score(truth, pred, weights="quadratic"))


def test_weighted_kappa_names_what_may_be_meant():
    with pytest.raises(tolok.InputError, match="linear_kappa or quadratic_kappa"):
        tolok.evaluate([0, 1, 2], [0, 1, 1], require="weighted_kappa >= 0.65")
