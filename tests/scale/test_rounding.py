"""Past the limit on distinct scores: the stated error must hold, and the cut must still not matter."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import tolok
from tests.internals import estimate_of, evidence_of
from tolok.api import feed
from tolok.kernels.pooling import round_values
from tolok.scale import totals

ROWS = 20_000


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)
    for name, value in {"MOST_EXACT": 3000, "MOST_ROUNDED": 1500, "FEWEST_ROUNDED": 300}.items():
        monkeypatch.setattr(totals, name, value)


def streamed(columns, parts, **settings):
    running = tolok.Evaluator(**settings)
    for index in np.array_split(np.random.default_rng(parts).permutation(len(columns["truth"])), parts):
        running.update(**{role: values[index] for role, values in columns.items()})
    return running.result()


def sigmoid(logit):
    return np.exp(-np.logaddexp(0, -logit))


SCORES = {
    "ordinary": sigmoid,
    "saturated": lambda logit: sigmoid(14 * logit),
    "saturated float32": lambda logit: sigmoid(14 * logit).astype(np.float32),
    "all near 1": lambda logit: sigmoid(25 + logit),
    "all near 0": lambda logit: sigmoid(logit - 60),
    "far from 0": lambda logit: 1e6 + logit,
    "logits": lambda logit: logit,
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("shape", SCORES)
def test_the_error_is_small_bounded_and_added_to_the_interval(shape, weighted):
    rng = np.random.default_rng(0)
    truth = rng.random(ROWS) < 0.3
    columns = {"truth": truth, "score": SCORES[shape](1.5 * truth + rng.normal(size=ROWS) - 0.5)}
    columns |= {"weight": rng.random(ROWS)} if weighted else {}
    names = {"roc_auc": reference.roc_auc_score, "average_precision": reference.average_precision_score}
    result, recut = (streamed(columns, parts, metrics=list(names)) for parts in (7, 30))
    exact = tolok.evaluate(**columns, metrics="roc_auc")["roc_auc"]
    for name, formula in names.items():
        found = result[name]
        assert (
            abs(found.value - formula(truth, columns["score"], sample_weight=columns.get("weight")))
            <= found.error
            < 0.02
        )
        assert found.value == pytest.approx(recut[name].value, rel=1e-12)
    assert result["roc_auc"].low < exact.low and exact.high < result["roc_auc"].high
    assert result.to_dict()["metrics"]["roc_auc"]["error"] == result["roc_auc"].error
    assert any("they were rounded" in note for note in result.notes)


def test_the_bound_holds_for_the_worst_and_the_best_hidden_order():
    coarse = np.repeat(np.arange(2, 702), 8) * 1.0
    truth = np.tile(np.arange(8) < 3, 700)
    for sign in 1, -1:
        score = coarse + (sign * truth + 2 + np.tile(np.arange(8), 700) / 10) * 1e-9
        result = streamed({"truth": truth, "score": score}, 4)
        gap = sign * (reference.roc_auc_score(truth, score) - result["roc_auc"].value)
        assert gap == pytest.approx(result["roc_auc"].error, rel=1e-6)
        found = result["average_precision"]
        assert abs(reference.average_precision_score(truth, score) - found.value) <= found.error


def test_many_rows_with_few_scores_stay_exact():
    rng = np.random.default_rng(0)
    truth, score = rng.random(ROWS) < 0.5, rng.random(ROWS).round(3)
    found = streamed({"truth": truth, "score": score}, 9, metrics="roc_auc")["roc_auc"]
    assert (found.value, found.error) == (
        pytest.approx(reference.roc_auc_score(truth, score), rel=1e-13),
        None,
    )


def test_the_median_error():
    truth, pred = np.random.default_rng(0).normal(size=(2, ROWS))
    found = streamed({"truth": truth, "pred": pred}, 9, metrics="median_ae")["median_ae"]
    assert abs(found.value - reference.median_absolute_error(truth, pred)) <= found.error < 0.02


def test_slices_share_the_memory():
    rng = np.random.default_rng(0)
    truth, site = rng.random(ROWS) < 0.5, rng.integers(0, 10, ROWS)
    score = sigmoid(truth + rng.normal(size=ROWS))
    result = streamed({"truth": truth, "score": score, "by": site}, 9, metrics="roc_auc")
    for each, kept in zip(result.slices, evidence_of(result).slices, strict=True):
        found, rows = each.metrics["roc_auc"], site == int(each.value)
        assert abs(found.value - reference.roc_auc_score(truth[rows], score[rows])) <= found.error
        assert len(estimate_of(result, "roc_auc").measure.state(kept.tally)) <= 300


def test_a_score_per_class_errs_on_the_wide_side():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 3, 5000)
    odds = np.exp(np.eye(3)[truth] + rng.normal(size=(5000, 3)))
    columns = {"truth": truth, "score": odds / odds.sum(axis=1, keepdims=True)}
    names = ["macro_roc_auc", "micro_roc_auc", "macro_average_precision"]
    result, exact = streamed(columns, 9, metrics=names), tolok.evaluate(**columns, metrics=names)
    for name in names:
        found, expected = result[name], exact[name]
        assert abs(found.value - expected.value) <= found.error
        assert (
            found.low
            < expected.low
            < expected.high
            < found.high
            < found.low + 3 * (expected.high - expected.low)
        )


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.floats(0, 1)),
    st.integers(0, 52),
    st.integers(0, 52),
)
def test_rounding_keeps_the_order_and_nests(values, first, second):
    def rounded(numbers, dropped):
        out = np.empty(len(numbers))
        round_values(numbers, dropped, out)
        return out

    values = np.sort(np.array(values, float))
    once = rounded(values, max(first, second))
    assert (once[1:] >= once[:-1]).all()
    assert np.array_equal(rounded(rounded(values, first), second), once)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("nearly", [False, True])
def test_scores_that_come_sorted(step, nearly):
    rng = np.random.default_rng(0)
    score = np.sort(rng.random(ROWS).round(3))[::step].copy()
    truth = rng.random(ROWS) < score
    score[1001] = 0.5 if nearly else score[1001]
    found = tolok.evaluate(truth, score=score, metrics="roc_auc", intervals=False)["roc_auc"].value
    assert found == pytest.approx(reference.roc_auc_score(truth, score), rel=1e-13)
