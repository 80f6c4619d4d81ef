"""Slices that are computed together equal the same rows evaluated by themselves."""

import numpy as np
import pytest
from scipy.special import expit, softmax

import tolok
from tests.samples import spellings
from tolok.stats import slices

SIZES = [1, 2, 3, 5, 6, 7, 12, 29, 31, 60, 200, 900]


def made(task, rng):
    by = rng.permutation(np.repeat(np.arange(len(SIZES)), SIZES))
    rows, noisy = len(by), by != 6  # one slice has no error
    if task == "regression":
        truth = 1e9 * (by == 9) + rng.integers(0, 60, rows) * (by != 4) + 0.5 * (by % 2)
        return {"truth": truth, "pred": truth + rng.standard_t(3, rows) * noisy}, by
    if task == "binary":
        truth = (rng.random(rows) < 0.3) & (by != 7)
        score = expit(3 * truth - 1.5 + 1.5 * rng.normal(size=rows) * noisy).round(2)
        return {"truth": truth.astype(int), "score": score}, by
    truth = rng.choice(4, rows, p=[0.6, 0.3, 0.07, 0.03])
    return {
        "truth": truth,
        "score": softmax(2 * np.eye(4)[truth] + rng.normal(size=(rows, 4)) * noisy[:, None], 1),
    }, by


def names_of(task):
    """Every spelling of every metric that needs no more than a truth and a prediction."""
    return [name for name in spellings(task) if not name.startswith(("cost", "interval_"))]


@pytest.mark.parametrize(
    ("seed", "intervals", "weighted"),
    [(0, True, False), (1, True, False), (2, False, False), (3, True, True), (4, True, True)],
)
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_together_equals_one_at_a_time(task, seed, intervals, weighted, monkeypatch):
    rng = np.random.default_rng(seed)
    data, by = made(task, rng)
    if weighted:
        data["weight"] = np.where(
            by == 8, 1, rng.lognormal(size=len(by)) * ((by != 9) | (rng.random(len(by)) < 0.8))
        )

    def run():
        return tolok.evaluate(
            **data, by=by, task=task, metrics=names_of(task), intervals=intervals
        ).to_dict()["slices"]

    monkeypatch.setattr(slices, "BATCH_SLICES", 6)
    together = run()
    monkeypatch.setattr(slices, "FEWEST_SLICES", 1000)
    for ours, theirs in zip(together, run(), strict=True):
        assert list(ours["metrics"]) == list(theirs["metrics"])
        for name, fields in theirs["metrics"].items():
            near = {
                key: pytest.approx(each, rel=1e-6, abs=1e-7) if isinstance(each, float) else each
                for key, each in fields.items()
            }
            assert ours["metrics"][name] == near, (ours["n"], name)


def test_small_slices_build_no_tally_of_their_own(monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(slices, "estimate_all", None)
    result = tolok.evaluate(rng.integers(2, size=5000), score=rng.random(5000), by=np.arange(5000) % 20)
    assert len(result.slices) == 20


@pytest.mark.parametrize(("unit", "heft"), [(1e-12, 1.0), (1.0, 1e-9)])
def test_a_model_without_errors_has_the_same_bounds_on_any_scale(unit, heft):
    rng = np.random.default_rng(0)
    truth, weight, by = rng.normal(size=800), rng.uniform(0.5, 1, 800), np.arange(800) % 40

    def highs(truth, weight):
        result = tolok.evaluate(truth, truth, weight=weight, by=by, metrics=["mae", "bias"])
        return np.array([value.high for each in result.slices for value in each.metrics.values()], float)

    np.testing.assert_allclose(highs(truth * unit, weight * heft) / unit, highs(truth, weight), rtol=1e-6)
