"""How a metric varies with the sample, as deviations whose squares add up to its variance.

Two models' deviations on the same units line up, so their difference gives the paired variance.
"""

from typing import Any, NamedTuple

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.elementwise import PerSlice, column, smaller
from tolok.core.metric import BoundMetric
from tolok.core.spread import once_per_state, per_unit, size_of, sum_of_cubes, third_moment, variance_of
from tolok.core.states.outcomes import Outcomes, Ratio
from tolok.core.states.sums import Sums
from tolok.core.tuning import DRIFTS

NUDGE = 1e-4


class Spread(NamedTuple):
    deviations: Floats
    size: PerSlice  # how many independent units of equal weight the value is worth
    bias: PerSlice = 0.0
    binary: PerSlice = False  # every unit is a hit or a miss
    resampled: bool = False  # the deviations are of resamples, not of units
    drift: float = 0.0  # the part of the bias that resamples show, which is beyond doubt
    third: PerSlice = None  # the third central moment, if the metric is a mean
    shortfall: float = 0.0  # as in `Influence`
    slope: Floats | None = None  # of the metric in each outcome's weight


def by_formula(measure: BoundMetric, state: Any, raw: Any) -> Spread | None:
    """One deviation per unit, if the metric's slope is known. Otherwise it must be resampled."""
    if isinstance(state, Sums):
        up, down = measure.value(_nudged(state))
        change = (up - down).T / (2 * NUDGE)
        third = measure.metric.term and third_moment(state, measure.metric.term)
        return Spread(np.where(np.isfinite(change), change, 0.0), size_of(state), third=third)
    if isinstance(raw, Ratio):
        part, whole = per_outcome(measure, state)
        slope = (part - column(raw.part / raw.whole) * whole) / column(raw.whole)
        return Spread(
            per_unit(state, slope),
            1 / variance_of(state, per_unit(state, whole / column(raw.whole))),
            binary=state.unit is None and ((part == 0) | (part == whole) | (state.count == 0)).all(axis=-1),
            third=sum_of_cubes(state, slope),
            slope=slope,
        )
    influence = measure.metric.influence and measure.metric.influence(state, measure)
    if influence is None or influence.slope is None:
        return None
    return Spread(
        per_unit(state, influence.slope),
        effective_size(measure, state),
        influence.bias,
        shortfall=influence.shortfall,
        slope=influence.slope,
    )


@once_per_state
def _nudged(sums: Sums) -> Sums:
    """The sums with a little more, and a little less, of each unit in turn."""
    steps = NUDGE * sums.units()
    return sums.with_totals(sums.totals + np.array([steps, -steps]))


def from_draws(measure: BoundMetric, state: Outcomes, value: float, draws: Floats) -> Spread:
    """Resamples that left the metric undefined count for nothing."""
    defined, size = np.isfinite(draws), effective_size(measure, state)
    if defined.sum() < 2:
        return Spread(np.zeros(len(draws)), size, resampled=True)
    mean = draws[defined].mean()
    deviations = np.where(defined, draws - mean, 0.0) / np.sqrt(defined.sum() - 1)
    known = measure.metric.influence and measure.metric.influence(state, measure)
    drift = float(mean - value)
    return Spread(
        deviations, size, DRIFTS * drift + (known.bias if known else 0.0), resampled=True, drift=drift
    )


def per_outcome(measure: BoundMetric, state: Outcomes) -> Ratio:
    """What one unit of each outcome's weight adds to the part and to the whole."""
    return measure.raw(state.under(np.ones(len(state))).itemise())


def effective_size(measure: BoundMetric, state: Outcomes) -> PerSlice:
    support, size = measure.metric.support, size_of(state)
    return size if support is None else smaller(support(state, measure), size)
