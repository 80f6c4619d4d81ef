"""How surprising a count is. Plain arithmetic, since audits run where SciPy is too slow to load."""

import math

BEYOND_CHANCE = 1.96  # standard errors: one time in 40
WELL_BEYOND_CHANCE = 2.33  # one time in 100
FAR_BEYOND_CHANCE = 3.1  # one time in 1,000


def surprise(trials: float, seen: float, expected: float) -> float:
    """How unlikely a share is, in nats.

    A share this far from the expected one has a chance of at most exp(-surprise), by Chernoff's bound.
    """
    expected = min(max(expected, 1e-12), 1 - 1e-12)
    pairs = ((seen, expected), (1 - seen, 1 - expected))
    return trials * sum(share * math.log(share / usual) for share, usual in pairs if share > 0)


def chi_square_errors(statistic: float, freedom: int) -> float:
    """A chi-square statistic in standard errors of a normal one (Wilson and Hilferty, 1931)."""
    spread = 2 / (9 * freedom)
    return ((max(statistic, 0) / freedom) ** (1 / 3) - 1 + spread) / math.sqrt(spread)


def normal_quantile(share: float) -> float:
    """The z-score below which this share of a normal distribution lies."""
    from statistics import NormalDist

    return NormalDist().inv_cdf(share)
