"""Estimate metrics on a tally, each with the kind of interval that suits it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tolok.core.metric import BoundMetric, quotient
from tolok.core.spread import PseudoObservation, per_unit, size_of, sum_of_squares
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.states.outcomes import Outcomes, Ratio
from tolok.core.states.values import Values
from tolok.core.tally import Tally
from tolok.stats import cautions, deviations, ties
from tolok.stats.bounds import Fixed, Median, Moments, Proportion, Uncertainty, Widened
from tolok.stats.deviations import Spread
from tolok.stats.estimate import Estimate
from tolok.stats.resampling import resample, resamples_for

UNKNOWN_REACH = 5  # standard deviations, for a unit of a metric that sets no limit to one
FEWEST = 6  # units; fewer say nothing of how large an error can be


class Method(NamedTuple):
    uncertainty: Uncertainty
    name: str
    caution: str | None = None


def estimate_all(tally: Tally, measures: Sequence[BoundMetric], siblings: int = 1) -> dict[str, Estimate]:
    """`siblings` is how many tallies, such as slices, share the time allowed for resampling."""
    found = _as_ordered(tally, measures, siblings)
    defined = (each for each in measures if found[each.text].value is not None)
    orders = {each.text: ends for each in defined if (ends := ties.tie_orders(each, tally))}
    if not orders:
        return found
    sides = []
    for side in zip(*orders.values(), strict=True):  # the worst orders, then the best
        near = {each.text: ties.moved(found[each.text], value) for each, value in side}
        sides.append(near | _as_ordered(tally, [each for each, _ in side if not near[each.text]], siblings))
    for name in orders:
        both = [replace(end, measure=found[name].measure) for side in sides if (end := side[name])]
        found[name] = ties.spanning(found[name], both, tally.task.settings.confidence)
    return found


def _as_ordered(tally: Tally, measures: Sequence[BoundMetric], siblings: int) -> dict[str, Estimate]:
    """The estimates under the one order of ties that each measure stands for."""
    settings, found = tally.task.settings, {}
    waiting: dict[int, list[BoundMetric]] = {}
    with np.errstate(all="ignore"):
        for measure in measures:
            state = measure.state(tally)
            raw = measure.raw(state)
            estimate = found[measure.text] = _point(measure, state, raw)
            if estimate.value is None or not settings.intervals:
                continue
            if method := _without_resampling(estimate, measure, tally, state, raw):
                found[measure.text] = _bounded(estimate, method, settings.confidence)
            else:
                waiting.setdefault(id(state), []).append(measure)
        for sharing in waiting.values():
            state = sharing[0].state(tally)
            draws = resample(state, sharing, resamples_for(state.effort * siblings), settings.seed)
            for measure, values in zip(sharing, draws, strict=True):
                estimate = found[measure.text]
                assert estimate.value is not None
                spread = deviations.from_draws(measure, state, estimate.value, values)
                method = _by_moments(estimate.value, measure, tally, state, spread)
                found[measure.text] = _bounded(estimate, method, settings.confidence)
    return found


def point_estimate(measure: BoundMetric, state: Any) -> Estimate:
    return _point(measure, state, measure.raw(state))


def _point(measure: BoundMetric, state: Any, raw: Any) -> Estimate:
    value = float(quotient(raw))
    if not math.isfinite(value):
        reason = measure.phrase(measure.metric.undefined, state)
        return Estimate(measure.text, None, reason=reason, measure=measure)
    hits = total = error = None
    if measure.metric.counted and isinstance(raw, Ratio) and _counts_rows(state):
        hits, total = round(float(raw.part)), round(float(raw.whole))
    if isinstance(state, Outcomes) and (ends := state.bracket()) is not None:
        error = max(abs(float(measure.value(end)) - value) for end in ends)
    return Estimate(measure.text, value, hits=hits, total=total, error=error, measure=measure)


def _counts_rows(state: Outcomes) -> bool:
    return state.weight is state.count or np.array_equal(state.weight, state.count)


def _bounded(estimate: Estimate, method: Method, confidence: float) -> Estimate:
    known = method.uncertainty
    if estimate.error:
        assert estimate.measure is not None
        known = Widened(known, estimate.error, estimate.measure.metric.range)
    low, high = map(float, known.bounds(confidence))
    bounded: dict[str, Any] = {
        "low": low,
        "high": high,
        "method": method.name,
        "caution": method.caution,
        "uncertainty": known,
    }
    return Estimate(**vars(estimate) | bounded)  # `replace` takes twice as long, which many slices feel


def _without_resampling(
    estimate: Estimate, measure: BoundMetric, tally: Tally, state: Any, raw: Any
) -> Method | None:
    metric, value = measure.metric, estimate.value
    assert value is not None
    if (
        estimate.total
        and isinstance(state, ConfusionCounts)
        and state.group is None
        and measure.average is None
    ):
        # The usual case, without the detour.
        return Method(Proportion(float(raw.part), float(raw.whole)), "clopper-pearson")
    if metric.interval == "maximum":
        # At its ceiling a coverage can still fall: one more user may bring an item that nobody is shown.
        low = value if value < metric.range[1] else value * tally.size / (tally.size + 1)
        return Method(Fixed(low, metric.range[1]), "maximum", cautions.NO_MAXIMUM)
    if metric.interval == "median":
        return _by_ranks(value, measure, tally, state)
    if (spread := deviations.by_formula(measure, state, raw)) is None:
        return None
    if not spread.binary or metric.range != (0, 1):
        return _by_moments(value, measure, tally, state, spread)
    size, variance = spread.size, sum_of_squares(spread.deviations)
    if variance * size > value * (1 - value) * (1 + 1e-9) > 0:
        size = value * (1 - value) / variance  # the heavier rows hold more than their share of the errors
    return Method(Proportion(value * size, size), "clopper-pearson", cautions.too_few(tally, size))


def _by_ranks(value: float, measure: BoundMetric, tally: Tally, state: Values) -> Method:
    """Under groups or weights, the size is that which the share of values below the median is worth."""
    size = size_of(state)
    if state.group is not None or not _counts_rows(state):
        side = np.sign(state.value - value) + (state.value == value)
        spread = sum_of_squares(per_unit(state, side / state.weight.sum()))
        size = (size + 1) ** 2 / (size**2 * spread + 4) - 1  # with one more unit, wholly on one side
    median = Median(state, size, measure.metric.range)
    low, high = median.ranked(tally.task.settings.confidence)
    few = cautions.too_few(tally, size, size + 1 if math.isinf(high) else cautions.FEW_GROUPS)
    return Method(median, "order-statistics", cautions.TIED if low == high else few)


def _by_moments(value: float, measure: BoundMetric, tally: Tally, state: Any, spread: Spread) -> Method:
    metric, size, variance = measure.metric, float(spread.size), sum_of_squares(spread.deviations)
    ends = extremes(measure, state)
    if metric.extreme is None and not all(map(math.isfinite, ends)):
        reach = UNKNOWN_REACH * math.sqrt(size * variance)
        ends = PseudoObservation(
            *(end if math.isfinite(end) else value + math.copysign(reach, end) for end in ends)
        )
    elif isinstance(state, Outcomes) and state.group is not None and not spread.resampled:
        # Groups differ in size, and the assumed one is to count no less than any that was seen.
        seen = value + size * spread.deviations
        ends = min(ends[0], seen.min()), max(ends[1], seen.max())
    bias = max(spread.bias, spread.drift), max(-spread.bias, -spread.drift)
    moments = Moments(value, variance, size, metric.range, ends, metric.power, bias)
    name = "bootstrap" if spread.resampled else "delong" if metric.paired_test == "delong" else "moments"
    if not isinstance(ends, PseudoObservation):
        return Method(moments, name, cautions.of_moments(moments, tally, metric, cautions.FEW_ERRORS))
    if few := cautions.too_few(tally, size + 1e-9, FEWEST):
        return Method(replace(moments, extremes=metric.range), name, few)
    return Method(moments, name, cautions.of_moments(moments, tally, metric, cautions.HEAVY_TAIL))


def extremes(measure: BoundMetric, state: Any) -> tuple[float, float]:
    """The ends of the range, unless the metric says how far one unit is taken to go."""
    metric = measure.metric
    return metric.range if metric.extreme is None else metric.extreme(state, measure)
