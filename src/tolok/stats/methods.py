"""Choose how a metric's interval is found, and gather what that needs. Values may be one per slice."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from tolok.common.elementwise import PerSlice, larger, where
from tolok.core.metric import BoundMetric
from tolok.core.spread import PseudoObservation, is_plain, per_unit, size_of, sum_of_squares, variance_of
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.states.outcomes import Outcomes, Ratio
from tolok.core.states.values import Values
from tolok.core.tally import OneAtATime, Tally
from tolok.core.tuning import FEWEST, UNKNOWN_REACH
from tolok.stats import cautions, deviations
from tolok.stats.bounds import BoundedMean, Fixed, Moments, Proportion, Quantile
from tolok.stats.deviations import Spread
from tolok.stats.estimate import Estimate, Guarantee


class Method(NamedTuple):
    """How an interval is found. The fields after the first are those of `Estimate`, in its order."""

    uncertainty: Any
    name: str
    guarantee: Guarantee
    caution: cautions.Caution = None
    standard_error: PerSlice = None
    cap: PerSlice = None
    classes: PerSlice = None

    def applied(self, estimate: Estimate, confidence: float) -> Estimate:
        error, cap = (
            float(each) if each is not None and math.isfinite(each) else None
            for each in (self.standard_error, self.cap)
        )
        return replace(
            estimate,
            uncertainty=self.uncertainty,
            method=self.name,
            guarantee=self.guarantee,
            caution=self.caution,
            standard_error=error,
            cap=cap,
            classes=self.classes and int(self.classes),
        ).at(confidence)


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
        return _by_counts(Proportion(raw.part, raw.whole), "exact")
    if metric.interval == "maximum":
        # At its ceiling a coverage can still fall: one more user may bring an item that nobody is shown.
        low = where(value < metric.range[1], value, value * tally.size / (tally.size + 1))
        return Method(Fixed(low, metric.range[1]), "maximum", "exact", cautions.NO_MAXIMUM)
    if metric.interval == "quantile":
        return by_ranks(value, measure, tally, state)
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
    guarantee: Guarantee = "exact" if state.is_unweighted else "asymptotic"
    return _by_counts(Proportion(value * size, size), guarantee, cautions.too_few(tally, size))


def _by_counts(known: Proportion, guarantee: Guarantee, caution: cautions.Caution = None) -> Method:
    return Method(known, "clopper-pearson", guarantee, caution, known.variance**0.5)


def by_ranks(value: float, measure: BoundMetric, tally: Tally, state: Values) -> Method:
    """The interval of a quantile.

    Under groups or weights, the size is that which the share of values below it is worth.
    """
    metric, share, size = measure.metric, share_of(measure), size_of(state)
    binomial = share * (1 - share)
    variance = binomial / size
    if not is_plain(state):
        # Values that tie with the quantile go to the rarer side, which leaves the most doubt.
        side = (state.value <= value if share < 0.5 else state.value < value) - share
        variance = sum_of_squares(per_unit(state, side / state.weight.sum()))
        # With one more unit, wholly on one side. Never more than there are values.
        size = min(binomial * (size + 1) ** 2 / (size**2 * variance + 1) - 1, state.count.sum())
    known = Quantile(state, size, metric.range, variance, share, metric.better == "lower")
    low, high = known.ranked(tally.task.settings.level)
    few = cautions.too_few(tally, size, size + 1 if math.isinf(high - low) else cautions.FEW_GROUPS)
    below, above = (state.quantile(share + side * math.sqrt(variance)) for side in (-1, 1))
    guarantee: Guarantee = "exact" if is_plain(state) else "asymptotic"
    return Method(
        known, "order-statistics", guarantee, cautions.TIED if low == high else few, (above - below) / 2
    )


def share_of(quantile: BoundMetric) -> float:
    """The share of the values that lies below a quantile. Without a parameter it is the median."""
    return quantile.parameter or 0.5


def by_moments(value: PerSlice, measure: BoundMetric, tally: Tally, state: Any, spread: Spread) -> Method:
    metric, size, variance = measure.metric, spread.size, variance_of(state, spread.deviations)
    ends = extremes(measure, state)
    is_bounded = spread.third is not None and all(map(math.isfinite, ends))
    cap = cap_of(measure, state, ends)
    if metric.extreme is None and not all(map(math.isfinite, ends)):
        reach = UNKNOWN_REACH * np.sqrt(size * variance)
        ends = PseudoObservation(
            *(end if math.isfinite(end) else value + np.copysign(reach, end) for end in ends)
        )
    elif isinstance(state, Outcomes) and state.unit is not None and not spread.resampled:
        # Groups differ in size, and the assumed one is to count no less than any that was seen.
        seen = value + size * spread.deviations
        ends = min(ends[0], seen.min()), max(ends[1], seen.max())
    bias = larger(spread.bias, spread.drift), larger(-spread.bias, -spread.drift) + spread.shortfall
    kind, third = (BoundedMean, spread.third) if is_bounded else (Moments, None)
    outermost = metric.outermost and metric.outermost(state, measure)
    moments = kind(value, variance, size, metric.range, ends, metric.power, bias, third, outermost)
    name = "bootstrap" if spread.resampled else "gaffke" if is_bounded else "moments"
    is_tuned = (
        cap is not None
        or isinstance(ends, PseudoObservation)
        or (spread.resampled and metric.influence)
        or metric.threshold
    )
    guarantee: Guarantee = "heuristic" if is_tuned else "asymptotic"
    if isinstance(ends, PseudoObservation):
        is_few = size + 1e-9 < FEWEST
        heavy = cautions.of_moments(moments, tally, metric, cautions.HEAVY_TAIL)
        caution = where(is_few, cautions.too_few(tally, size, FEWEST), heavy)
        low, high = (where(is_few, *pair) for pair in zip(metric.range, ends, strict=True))
        moments = replace(moments, extremes=(low, high))
    else:
        caution = cautions.of_moments(moments, tally, metric, cautions.FEW_ERRORS)
    return Method(moments, name, guarantee, caution, np.sqrt(variance), cap)


def extremes(measure: BoundMetric, state: Any) -> tuple[float, float]:
    """The ends of the range, unless the metric says how far one unit is taken to go."""
    metric = measure.metric
    return metric.range if metric.extreme is None else metric.extreme(state, measure)


def cap_of(measure: BoundMetric, state: Any, ends: tuple[PerSlice, PerSlice]) -> PerSlice:
    """For a loss without a limit, the size of the error that the extreme on its open side stands for."""
    metric = measure.metric
    if metric.error_size is None:
        return None
    is_open = list(map(math.isinf, metric.range))
    worst = larger(abs(ends[0]), abs(ends[1])) if all(is_open) else ends[is_open[1]]
    return metric.error_size(state, worst, measure)
