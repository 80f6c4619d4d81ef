"""The difference between two models on the same units: its interval."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.core.design import Partition
from tolok.core.metric import BoundMetric
from tolok.core.spread import PseudoObservation, size_of, small_sample_margin
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.tuning import FEW_PAIRS, FEWEST, FEWEST_BEYOND, HIDING_PAIRS, RESAMPLED_REACH, SQUARED_PAIRS
from tolok.stats import cautions, ties
from tolok.stats.averages import over_all_classes
from tolok.stats.bounds import Apart, Bounds, Fixed, Moments, apart
from tolok.stats.contrasts import ChangeOfContrast, spread_of
from tolok.stats.designs import under_design
from tolok.stats.deviations import Spread
from tolok.stats.estimate import Estimate
from tolok.stats.intervals import estimate_all, method_of, point_estimate
from tolok.stats.methods import Method, by_ranks, extremes, share_of
from tolok.stats.paired_tests import paired_test
from tolok.stats.pairing import Model, Pair, paired
from tolok.stats.widening import Widened

UNPAIRED = "unpaired"


class Difference(Struct, frozen=True, dict=True):
    """The test is run when it is first asked for: a target needs only the interval."""

    estimate: Estimate
    run_test: Callable[[], tuple[float, str]] | None = None

    @cached_property
    def _tested(self) -> tuple[float, str] | tuple[None, None]:
        if self.run_test is None:
            return None, None
        with np.errstate(all="ignore"):
            p_value, name = self.run_test()
        return float(p_value), name

    @property
    def p_value(self) -> float | None:
        return self._tested[0]

    @property
    def test(self) -> str | None:
        return self._tested[1]


def difference(first: Model, other: Model, factor: float = 1.0) -> Difference:
    """`other` minus `factor` times `first`. Their cases are in one order."""
    if other[0].inner is not None:
        return _of_contrasts(first, other, factor)
    found = _as_ordered(first, other, factor)
    estimate, (old, new) = found.estimate, (ties.tie_orders(*model) for model in (first, other))
    if estimate.value is None or not (old or new):
        return found
    # Each model's ties may fall either way. The same ties, as an unchanged model has them, fall alike.
    are_same = _value(first) == _value(other) and [end for _, end in old] == [end for _, end in new]
    old, new = (ends or [(model[0], _value(model))] * 2 for ends, model in ((old, first), (new, other)))
    ends = []
    for (before, was), (after, now) in zip(old if are_same else old[::-1], new, strict=True):
        end = ties.moved(estimate, now - factor * was)
        end = end or _as_ordered((before, first[1]), (after, other[1]), factor).estimate
        ends.append(replace(end, measure=estimate.measure))
    return replace(found, estimate=ties.spanning(estimate, ends, other[1].task.settings.level))


def _of_contrasts(first: Model, other: Model, factor: float) -> Difference:
    measure, settings = other[0], other[1].task.settings
    old, new = (estimate_all(its, [each])[each.text] for each, its in (first, other))
    if old.value is None or new.value is None:
        return Difference(Estimate(measure.text, None, reason=old.reason or new.reason, measure=measure))
    estimate = Estimate(measure.text, new.value - factor * old.value, measure=measure, in_time=new.in_time)
    if old.uncertainty is None or new.uncertainty is None:
        return Difference(estimate)
    changes = None
    if measure.metric.name == "gap" and factor == 1 and first[0].inner and measure.inner:
        before, after = (each.state(its).tallies.values() for each, its in (first, other))
        pairs = zip(before, after, strict=True)
        changes = spread_of(
            [difference((first[0].inner, was), (measure.inner, now)).estimate for was, now in pairs]
        )
    known = ChangeOfContrast(old.uncertainty, new.uncertainty, factor, changes)
    return Difference(
        Method(known, "extreme-slices", new.guarantee or "asymptotic").applied(estimate, settings.level)
    )


def _value(model: Model) -> float:
    return float(model[0].value(model[0].state(model[1])))


def _as_ordered(first: Model, other: Model, factor: float) -> Difference:
    """The difference under the one order of ties that each measure stands for."""
    measure, tally = other
    settings = tally.task.settings
    old, new = (point_estimate(each, each.state(its)) for each, its in (first, other))
    if old.value is None or new.value is None:
        return Difference(Estimate(measure.text, None, reason=old.reason or new.reason, measure=measure))
    value = new.value - factor * old.value
    estimate = Estimate(measure.text, value, measure=measure)
    if not settings.intervals:
        return Difference(estimate)
    design = tally.design and tally.design.of(measure.metric.on_mix)
    limits = apart(factor, measure.metric.range, measure.metric.range)

    def method_under(units: Partition | None) -> list[Method]:
        return [_method(value, factor, *((each, its.grouped(units)) for each, its in (first, other)))]

    with np.errstate(all="ignore"):
        (method,) = (
            method_under(None) if design is None else under_design(design, [estimate], [limits], method_under)
        )
        estimate.describe_units(tally, design)
        if error := (new.error or 0.0) + abs(factor) * (old.error or 0.0):  # of rounded scores
            estimate.error = error
            method = method._replace(uncertainty=Widened(method.uncertainty, error, limits))
        whole = over_all_classes(method, measure, measure.state(tally), limits)
        estimate = whole.applied(estimate, settings.level)
    if measure.metric.interval == "maximum" or estimate.method == UNPAIRED:
        return Difference(estimate)
    return Difference(estimate, partial(paired_test, first, other, factor, estimate))


def _method(value: float, factor: float, first: Model, other: Model) -> Method:
    """The interval of the difference, with the units of the tallies as independent."""
    measure, tally = other
    if measure.metric.interval == "maximum":
        return Method(Fixed(-math.inf, math.inf), "maximum", "exact", cautions.NO_MAXIMUM)
    if (pair := paired(first, other, factor)) is None:
        old, new = method_of(*first), method_of(*other)
        error = (new.standard_error or 0.0) + abs(factor) * (old.standard_error or 0.0)
        known = Apart(old.uncertainty, new.uncertainty, factor)
        return Method(known, UNPAIRED, new.guarantee, cautions.UNPAIRED, error)
    moments = _moments(value, factor, first, other, pair)
    error = math.sqrt(moments.variance)
    if measure.metric.interval == "quantile" and any(map(_moves_in_jumps, (first, other))):
        old, new = (by_ranks(_value(model), *model, model[0].state(model[1])) for model in (first, other))
        known = Apart(old.uncertainty, new.uncertainty, factor)
        return Method(known, "order-statistics", new.guarantee, cautions.TIED, error)
    is_seen = isinstance(moments.extremes, PseudoObservation)
    usual = cautions.HEAVY_TAIL if math.isinf(moments.range[1]) else cautions.FEW_CHANGES
    return Method(
        moments,
        "paired-bootstrap" if pair.after.resampled else "paired-moments",
        "heuristic" if is_seen else "asymptotic",
        cautions.of_moments(moments, tally, measure.metric, usual),
        error,
        _cap(measure, measure.state(tally), moments.extremes[1]),
    )


def _moves_in_jumps(model: Model) -> bool:
    """Whether most values are tied, or few lie beyond a quantile in the tail. No variance describes that."""
    state, share = model[0].state(model[1]), share_of(model[0])
    if share != 0.5 and size_of(state) * min(share, 1 - share) < FEWEST_BEYOND:
        return True
    return bool(2 * (1 + np.count_nonzero(np.diff(state.value))) < state.count.sum())


def _moments(value: float, factor: float, first: Model, other: Model, pair: Pair) -> Moments:
    before, after, change = pair
    size, variance, metric = min(before.size, after.size), change.variance, other[0].metric
    limits = apart(factor, metric.range, metric.range)
    # The baseline alone sets the scale, so that a model that is more like it never gets a wider interval.
    state = first[0].state(first[1])

    def between(farthest: Bounds) -> Bounds:
        own = np.clip(farthest, *metric.range)
        if metric.outermost:  # what lies beyond the range is measured in the baseline's units
            own += (farthest - own) * size / before.size
        return apart(factor, own.tolist(), own.tolist())

    ends = between(extremes(first[0], state))
    is_open = math.isinf(limits[1]) and (metric.extreme is None or metric.error_size is not None)
    may_hide_a_mistake = metric.hinges and size < HIDING_PAIRS
    if is_open and size + 1e-9 < FEWEST:
        ends = PseudoObservation(*limits)
    elif not may_hide_a_mistake and (is_open or not _takes_whole_unit(other, after)):
        # There is no limit to go by, or none that a unit comes near. So go by how far the models differ.
        if after.resampled:
            seen = abs(value) + RESAMPLED_REACH * math.sqrt(size * variance)
        else:
            largest = max(abs(value + size * end) for end in (change.lowest, change.highest))
            seen = largest * (1 + FEW_PAIRS / size + SQUARED_PAIRS * metric.squares)
        scale = ends[1] - ends[0] if math.isfinite(ends[1] - ends[0]) else abs(_value(first)) or 1.0
        reach = max(seen, small_sample_margin(size) * scale / 2)
        ends = PseudoObservation(max(limits[0], -reach), min(limits[1], reach))
    third = 0.0 if after.resampled else change.third
    bias = after.bias - factor * before.bias
    moments = Moments(
        value, variance, size, limits, ends, bias=(max(0.0, bias), max(0.0, -bias)), third=third
    )
    if metric.outermost and not isinstance(ends, PseudoObservation):
        return replace(moments, outermost=between(metric.outermost(state, first[0])))
    return moments


def _takes_whole_unit(model: Model, spread: Spread) -> bool:
    """Whether the extra unit is one that a model gets wholly right, and the other wholly wrong."""
    return spread.third is not None or isinstance(model[0].state(model[1]), ConfusionCounts)


def _cap(measure: BoundMetric, state: Any, reach: float) -> float | None:
    """For a loss without a limit, the error by which one unit would move it as far as `reach`."""
    metric = measure.metric
    if metric.error_size is None:
        return None
    if metric.power == 2:  # the slope of a root
        return math.sqrt(2 * float(measure.value(state)) * reach)
    ceiling = metric.range[1]
    return metric.error_size(state, ceiling - reach if math.isfinite(ceiling) else reach, measure)
