"""Baselines that are easy to beat for the wrong reason, and folders that hold more than one test set."""

import numpy as np
import polars as pl
import pytest

import tolok

TRUTH = np.random.default_rng(0).integers(2, size=400)


def labels(share_right, seed=1):
    return np.where(np.random.default_rng(seed).random(400) < share_right, TRUTH, 1 - TRUTH)


def lists(skill, users=200, depth=10):
    scores = np.random.default_rng(skill).normal(size=(200, 40)) + skill * (np.arange(40) < 4)
    return {user: (-scores[user]).argsort()[:depth].tolist() for user in range(users)}


RELEVANT = {user: [0, 1, 2, 3] for user in range(200)}


def voided_by(result):
    return [each.code for each in result.findings if each.invalidates]


@pytest.mark.parametrize("cut", [{"users": 100}, {"users": 10}, {"depth": 1}, {"users": 150, "depth": 2}])
def test_a_better_ranker_with_incomplete_lists_is_not_beaten(cut):
    result = tolok.evaluate(RELEVANT, lists(1), baseline=lists(2, **cut), require="ndcg@10 >= baseline")
    assert result.verdict == "invalid"
    assert "incomplete_lists" in voided_by(result)
    models = {"old": lists(2, **cut), "new": lists(1)}
    assert "incomplete_lists" in voided_by(tolok.compare(RELEVANT, models))


def test_a_ranker_that_wins_on_equal_terms_passes():
    result = tolok.evaluate(RELEVANT, lists(2), baseline=lists(1, users=120), require="ndcg@10 >= baseline")
    assert result.verdict == "pass"


def test_short_lists_are_enough_for_a_short_metric():
    result = tolok.evaluate(RELEVANT, lists(1), baseline=lists(2, depth=3), require="ndcg@3 >= baseline")
    assert result.verdict == "fail"


def test_a_baseline_that_writes_minus_one_for_zero_is_not_beaten():
    old = 2 * labels(0.95) - 1
    result = tolok.evaluate(TRUTH, labels(0.8), baseline=old, require="accuracy >= baseline")
    assert voided_by(result) == ["unknown_class"]


@pytest.mark.parametrize(
    ("scale", "options"), [(1, {"baseline_threshold": 50}), (100, {})], ids=["probabilities", "percentages"]
)
def test_the_baselines_threshold_is_asked_for_by_its_own_name(scale, options):
    old = scale * (0.6 * labels(0.95) + np.linspace(0, 0.4, 400))
    data, baseline = {"truth": TRUTH, "pred": labels(0.8)}, pl.DataFrame({"score": old})
    with pytest.raises(tolok.InputError, match="--baseline-threshold"):
        tolok.evaluate(data=data, baseline=baseline, require="accuracy >= baseline", **options)


def test_the_baseline_is_named_when_it_lacks_scores():
    with pytest.raises(tolok.InputError, match="In the baseline: roc_auc needs scores"):
        tolok.evaluate(TRUTH, score=np.linspace(0, 1, 400), baseline=labels(0.9), metrics="roc_auc")


@pytest.mark.parametrize(
    "names", [("train.csv", "test.csv"), ("split=train/p.csv", "split=val/p.csv"), ("Train_1.csv", "dev.csv")]
)
def test_training_rows_do_not_join_the_test_set(tmp_path, names):
    for name, rows in zip(names, (slice(300), slice(300, None)), strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pl.DataFrame({"truth": TRUTH, "pred": labels(0.9)})[rows].write_csv(tmp_path / name)
    with pytest.raises(tolok.InputError, match="holds training rows"):
        tolok.evaluate(data=tmp_path)


@pytest.mark.parametrize("truth", [TRUTH, np.random.default_rng(0).normal(size=400)])
def test_two_models_in_a_folder_do_not_double_the_cases(tmp_path, truth):
    pl.DataFrame({"truth": truth, "pred": labels(0.9, 1)}).write_csv(tmp_path / "model_a.csv")
    pl.DataFrame({"truth": truth, "pred": labels(0.9, 2)}).write_parquet(tmp_path / "model_b.parquet")
    with pytest.raises(tolok.InputError, match="same truth in the same order"):
        tolok.evaluate(data=tmp_path)


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("precision@300", "300 highest scores.*precision@top=300"),
        ("ROC-AUC", "mean 'roc_auc'"),
        ("PR-AUC", "mean 'average_precision'"),
        ("F1 score", "mean 'f1'"),
    ],
)
def test_a_metric_that_cannot_be_had_comes_with_advice(name, advice):
    with pytest.raises(tolok.InputError, match=advice):
        tolok.evaluate(TRUTH, score=np.linspace(0, 1, 400), metrics=name)


@pytest.mark.parametrize("order", [[1, 2, 3, 0], [0, 1, 3, 2]])
def test_a_multilabel_baseline_with_its_columns_in_another_order_is_not_beaten(order):
    truth, old, new = (np.random.default_rng(0).random((400, 4, 3)) < [0.3, 0.03, 0.1]).transpose(2, 0, 1)
    result = tolok.evaluate(
        truth, truth ^ new, baseline=(truth ^ old)[:, order], require="micro_f1 >= baseline"
    )
    assert voided_by(result) == ["swapped_classes"]
