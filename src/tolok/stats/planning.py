"""How large a test set must be to prove a target."""

import math
from collections.abc import Callable

import numpy as np

from tolok.core.tuning import PILOT_DOUBT, TAIL_DOUBT
from tolok.stats.bounds import Moments
from tolok.stats.estimate import Estimate
from tolok.stats.widening import grown, limits_of

POWER = 0.8
LARGEST = 10**9


def proportion_sizes(target: float, expected: float | None, confidence: float) -> tuple[int, int | None]:
    """To prove a proportion of at least `target`: the size with no errors, and the size for 80% power.

    Power is a sawtooth in the size, so the second is where it reaches 80% and never falls below again.
    """
    from scipy.special import betainc, ndtri

    tail = (1 - confidence) / 2
    minimum = max(1, math.ceil(math.log(tail) / math.log(target) - 1e-9)) if target > 0 else 1
    if expected is None or expected <= target:
        return minimum, None
    at_target, at_expected = (math.sqrt(each * (1 - each)) for each in (target, expected))
    spread = ndtri(POWER) * at_expected - ndtri(tail) * at_target
    rough = (spread / (expected - target)) ** 2
    if rough > LARGEST:
        return minimum, None
    likely = rough * (1 - target)
    window = 40 * math.sqrt(likely) + 40
    errors = np.arange(max(0, int(likely - window)), int(likely + window))

    def at_most(allowed: np.ndarray, size: np.ndarray, rate: float) -> np.ndarray:
        return betainc(size - allowed, allowed + 1, rate)

    # The smallest size at which each number of errors still passes.
    short, enough = errors.astype(np.float64), (errors + 1.0) * minimum + errors
    while (enough - short > 1).any():
        middle = np.ceil((short + enough) / 2)
        passes = at_most(errors, middle, target) <= tail
        short, enough = np.where(passes, short, middle), np.where(passes, middle, enough)
    weak = np.flatnonzero(at_most(errors[:-1], enough[1:] - 1, expected) < POWER)
    return minimum, int(enough[weak[-1] + 1 if len(weak) else 0])


def growth_needed(
    pilot: Estimate, units: float, expected: float, passes: Callable[[float, float], bool], confidence: float
) -> float | None:
    """The factor by which a pilot of so many `units` must grow for an 80% chance that it `passes`.

    `expected` is the true value.
    """
    from scipy.special import ndtri

    def enough(factor: float) -> bool:
        luck = ndtri(POWER) * (pilot.standard_error or 0.0) / math.sqrt(factor)
        values = np.clip([expected - luck, expected + luck], *limits_of(pilot.uncertainty))
        return all(passes(*grown(pilot.uncertainty, factor, value).bounds(confidence)) for value in values)

    short, large = 1 / units, LARGEST / units
    if not enough(large):
        return None
    while large > short * 1.001:
        middle = math.sqrt(short * large)
        short, large = (short, middle) if enough(middle) else (middle, large)
    return large * (1 + max(PILOT_DOUBT / math.sqrt(units), min(1.0, TAIL_DOUBT * _share_of_worst(pilot))))


def _share_of_worst(pilot: Estimate) -> float:
    """For a loss without a limit, the variance that the assumed error brings, over that of the rest."""
    known = pilot.uncertainty
    if pilot.cap is None or not isinstance(known, Moments) or not known.variance:
        return 0.0
    known = known if known.power == 1 else known.squared()
    return max((end - known.value) ** 2 for end in known.extremes) / (known.size + 1) ** 2 / known.variance
