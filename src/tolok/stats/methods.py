"""Choose how a metric's interval is found, and gather what that needs. Values may be one per slice."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tolok.common.elementwise import PerSlice, larger, where
from tolok.core.metric import BoundMetric
from tolok.core.spread import PseudoObservation, is_plain, per_unit, size_of, sum_of_squares, variance_of
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.states.outcomes import Outcomes, Ratio
from tolok.core.states.values import Values
from tolok.core.tally import OneAtATime, Tally
from tolok.stats import cautions, deviations
from tolok.stats.bounds import Fixed, Median, Moments, Proportion, Uncertainty
from tolok.stats.deviations import Spread

UNKNOWN_REACH = 5  # standard deviations, for a unit of a metric that sets no limit to one
FEWEST = 6  # units; fewer say nothing of how large an error can be


class Method(NamedTuple):
    uncertainty: Uncertainty
    name: str
    caution: cautions.Caution = None


def is_counted(measure: BoundMetric, state: Any, raw: Any) -> bool:
    """Whether the value is so many rows out of so many."""
    return bool(measure.metric.counted) and isinstance(raw, Ratio) and state.is_unweighted


def without_resampling(
    value: PerSlice, measure: BoundMetric, tally: Tally, state: Any, raw: Any
) -> Method | None:
    """The interval by a formula, or None if the metric must be resampled."""
    metric = measure.metric
    is_simple = isinstance(state, ConfusionCounts) and state.unit is None and measure.average is None
    if is_simple and is_counted(measure, state, raw):  # the usual case, without the detour
        return Method(Proportion(raw.part, raw.whole), "clopper-pearson")
    if metric.interval == "maximum":
        # At its ceiling a coverage can still fall: one more user may bring an item that nobody is shown.
        low = where(value < metric.range[1], value, value * tally.size / (tally.size + 1))
        return Method(Fixed(low, metric.range[1]), "maximum", cautions.NO_MAXIMUM)
    if metric.interval == "median":
        return _by_ranks(value, measure, tally, state)
    if (spread := deviations.by_formula(measure, state, raw)) is None:
        return None
    if not np.any(spread.binary) or metric.range != (0, 1):
        return by_moments(value, measure, tally, state, spread)
    if not np.all(spread.binary):
        raise OneAtATime
    variance, binomial = variance_of(state, spread.deviations), value * (1 - value)
    # The heavier rows may hold more than their share of the errors.
    is_wider = (variance * spread.size > binomial * (1 + 1e-9)) & (binomial > 0)
    size = where(is_wider, binomial / variance, spread.size)
    return Method(Proportion(value * size, size), "clopper-pearson", cautions.too_few(tally, size))


def _by_ranks(value: float, measure: BoundMetric, tally: Tally, state: Values) -> Method:
    """The interval of a median.

    Under groups or weights, the size is that which the share of values below the median is worth.
    """
    size = size_of(state)
    if not is_plain(state):
        side = np.sign(state.value - value) + (state.value == value)
        spread = sum_of_squares(per_unit(state, side / state.weight.sum()))
        size = (size + 1) ** 2 / (size**2 * spread + 4) - 1  # with one more unit, wholly on one side
    median = Median(state, size, measure.metric.range)
    low, high = median.ranked(tally.task.settings.confidence)
    few = cautions.too_few(tally, size, size + 1 if math.isinf(high) else cautions.FEW_GROUPS)
    return Method(median, "order-statistics", cautions.TIED if low == high else few)


def by_moments(value: PerSlice, measure: BoundMetric, tally: Tally, state: Any, spread: Spread) -> Method:
    metric, size, variance = measure.metric, spread.size, variance_of(state, spread.deviations)
    ends = extremes(measure, state)
    if metric.extreme is None and not all(map(math.isfinite, ends)):
        reach = UNKNOWN_REACH * np.sqrt(size * variance)
        ends = PseudoObservation(
            *(end if math.isfinite(end) else value + np.copysign(reach, end) for end in ends)
        )
    elif isinstance(state, Outcomes) and state.unit is not None and not spread.resampled:
        # Groups differ in size, and the assumed one is to count no less than any that was seen.
        seen = value + size * spread.deviations
        ends = min(ends[0], seen.min()), max(ends[1], seen.max())
    bias = larger(spread.bias, spread.drift), larger(-spread.bias, -spread.drift)
    moments = Moments(value, variance, size, metric.range, ends, metric.power, bias)
    name = "bootstrap" if spread.resampled else "delong" if metric.paired_test == "delong" else "moments"
    if not isinstance(ends, PseudoObservation):
        return Method(moments, name, cautions.of_moments(moments, tally, metric, cautions.FEW_ERRORS))
    is_few = size + 1e-9 < FEWEST
    few, heavy = (
        cautions.too_few(tally, size, FEWEST),
        cautions.of_moments(moments, tally, metric, cautions.HEAVY_TAIL),
    )
    low, high = (where(is_few, *pair) for pair in zip(metric.range, ends, strict=True))
    return Method(replace(moments, extremes=(low, high)), name, where(is_few, few, heavy))


def extremes(measure: BoundMetric, state: Any) -> tuple[float, float]:
    """The ends of the range, unless the metric says how far one unit is taken to go."""
    metric = measure.metric
    return metric.range if metric.extreme is None else metric.extreme(state, measure)
