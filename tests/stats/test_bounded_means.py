"""Gaffke's bound, against draws of its Dirichlet weights and against exact error rates."""

import numpy as np
import pytest
from scipy import stats

import tolok


@pytest.fixture
def bounds():
    tolok.metric("regression", better="higher", range=(0, 1), per_row=True, name="share")(
        lambda truth, pred: pred
    )

    def of(values):
        return tolok.evaluate(np.zeros(len(values)), values, task="regression", metrics="share")[
            "share"
        ].interval

    return of


@pytest.mark.parametrize("shape", [(0.3, 3), (2, 2), (8, 1), (40, 60)])
@pytest.mark.parametrize("size", [10, 100])
def test_the_bound_is_gaffkes(bounds, shape, size):
    rng = np.random.default_rng(0)
    values, weights = rng.beta(*shape, size), rng.dirichlet(np.ones(size + 1), 100_000)
    low, high = (
        np.quantile(weights @ np.append(values, end), share) for end, share in ((0, 0.025), (1, 0.975))
    )
    assert bounds(values) == pytest.approx((low, high), abs=0.03 * (high - low))


@pytest.mark.parametrize("size", [5, 30, 200])
@pytest.mark.parametrize(("low", "high"), [(0, 0.1), (0.02, 0.1), (0, 0.9), (0.25, 1), (0.4, 0.5)])
def test_two_values_never_pass_falsely_beyond_the_level(bounds, size, low, high):
    """Exactly, at every true mean: the chance of so many high values that their bound lies above it."""
    hits = np.arange(1, size + 1)
    lows = np.array([bounds(np.where(np.arange(size) < each, high, low))[0] for each in hits])
    assert stats.binom.sf(hits - 1, size, ((lows - low) / (high - low)).clip(0, 1)).max() <= 0.026


def test_precision_with_one_relevant_item_is_a_tenth_of_the_hit_rate():
    lists = [[int(user >= 190), *range(2, 11)] for user in range(200)]
    result = tolok.evaluate([[0]] * 200, lists, task="ranking", metrics=["precision@10", "hit_rate@10"])
    assert result["precision@10"].low == pytest.approx(result["hit_rate@10"].low / 10)
    assert (result["hit_rate@10"].guarantee, result["precision@10"].guarantee) == ("exact", "asymptotic")
