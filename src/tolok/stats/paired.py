"""The difference between two models on the same units: its interval and its p-value."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from tolok.common.arrays import Floats
from tolok.core.cases import Cases
from tolok.core.metric import BoundMetric
from tolok.core.spread import PseudoObservation, small_sample_margin, sum_of_squares, tail_inflation
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.states.outcomes import Outcomes, Ratio
from tolok.core.tally import Tally
from tolok.stats import cautions, deviations, ties
from tolok.stats.bounds import Apart, Fixed, Moments, apart
from tolok.stats.deviations import Spread
from tolok.stats.estimate import Estimate
from tolok.stats.intervals import estimate_all, point_estimate
from tolok.stats.methods import FEWEST, extremes
from tolok.stats.resampling import resample, resamples_for

BLOCKS = 4096  # beyond five times this, units are resampled in random blocks, which vary just as much
RESAMPLED_REACH = 3  # standard deviations of a unit, where resamples hide the units themselves

Model = tuple[BoundMetric, Tally]


@dataclass(frozen=True)
class Difference:
    """The test is run when it is first asked for: a target needs only the interval."""

    estimate: Estimate
    run_test: Callable[[], tuple[float, str]] | None = field(default=None, repr=False, compare=False)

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
    return replace(found, estimate=ties.spanning(estimate, ends, other[1].task.settings.confidence))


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
    if measure.metric.interval == "maximum":
        unknown = Fixed(-math.inf, math.inf)
        estimate = replace(estimate, uncertainty=unknown, method="maximum", caution=cautions.NO_MAXIMUM)
        return Difference(estimate.at(settings.confidence))
    with np.errstate(all="ignore"):
        spreads = _by_formula(first, other) or _by_resampling(first, other)
        moments, resampled = _moments(value, factor, first, other, *spreads), spreads[0].resampled
    usual = cautions.HEAVY_TAIL if isinstance(moments.extremes, PseudoObservation) else cautions.FEW_CHANGES
    estimate = replace(
        estimate,
        uncertainty=moments,
        method="paired-bootstrap" if resampled else "paired-moments",
        caution=cautions.of_moments(moments, tally, measure.metric, usual),
    )
    if measure.metric.interval == "median" and any(map(_mostly_tied, (first, other))):
        before, after = (estimate_all(its, [each])[each.text].uncertainty for each, its in (first, other))
        assert before is not None and after is not None
        known = Apart(before, after, factor)
        estimate = replace(estimate, uncertainty=known, method="order-statistics", caution=cautions.TIED)
    return Difference(
        estimate.at(settings.confidence), partial(_test, first, other, factor, moments, resampled)
    )


def holm(p_values: list[float]) -> list[float]:
    """Each p-value, raised so that the chance of any false claim stays at its level."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return raised[np.argsort(order)].tolist()


def by_unit(cases: Cases) -> Tally:
    """A tally that keeps each unit apart, so that another model's can be laid beside it."""
    return Tally.of(replace(cases, pairing=np.arange(len(cases)) if cases.group is None else cases.group))


def by_block(cases: Cases) -> Tally:
    units = np.arange(len(cases)) if cases.group is None else cases.group
    count = int(units.max()) + 1
    if count > 5 * BLOCKS:
        units = np.random.default_rng(cases.task.settings.seed).integers(0, BLOCKS, count)[units]
    return Tally.of(replace(cases, pairing=units))


def _mostly_tied(model: Model) -> bool:
    """Whether most values are tied. Such a median moves in jumps, which a variance does not describe."""
    values = model[0].state(model[1]).value
    return bool(2 * np.count_nonzero(np.diff(values) == 0) > len(values))


def _by_formula(*models: Model) -> list[Spread] | None:
    found = []
    for measure, tally in models:
        state = measure.state(tally)
        if isinstance(state, Outcomes) and not (
            measure.metric.influence or isinstance(measure.raw(state), Ratio)
        ):
            return None
        state = measure.state(tally.state(by_unit))
        if (spread := deviations.by_formula(measure, state, measure.raw(state))) is None:
            return None
        found.append(spread)
    return found


def _by_resampling(*models: Model) -> list[Spread]:
    states = [(measure, measure.state(tally.state(by_block))) for measure, tally in models]
    resamples, seed = resamples_for(sum(state.effort for _, state in states)), models[0][1].task.settings.seed
    draws = np.vstack([resample(state, [measure], resamples, seed) for measure, state in states])
    draws[:, ~np.isfinite(draws).all(axis=0)] = np.nan
    # The size is that of the units, not of the blocks.
    wholes = [(measure, measure.state(tally)) for measure, tally in models]
    return [
        deviations.from_draws(measure, state, float(measure.value(state)), row)
        for (measure, state), row in zip(wholes, draws, strict=True)
    ]


def _moments(
    value: float, factor: float, first: Model, other: Model, before: Spread, after: Spread
) -> Moments:
    change, size = after.deviations - factor * before.deviations, min(before.size, after.size)
    variance, limits = sum_of_squares(change), apart(factor, *[other[0].metric.range] * 2)
    old, new = (extremes(measure, measure.state(tally)) for measure, tally in (first, other))
    ends = apart(factor, *(np.clip(each, *other[0].metric.range).tolist() for each in (old, new)))
    # Two models' scores and errors are mostly alike, so go by how far they are seen to differ.
    reach = RESAMPLED_REACH * math.sqrt(size * variance) if after.resampled else _furthest(change, size)
    if math.isinf(ends[1]) or isinstance(new, PseudoObservation):
        reach = reach if reach > 1e-9 * abs(value) else (ends[1] - ends[0]) / 2
        ends = (
            PseudoObservation(*limits)
            if size + 1e-9 < FEWEST
            else PseudoObservation(value - reach, value + reach)
        )
    elif reach > 1e-9 and not isinstance(
        other[0].state(other[1]), ConfusionCounts
    ):  # a label can only flip wholly
        reach = max(reach, small_sample_margin(size) * max(value - ends[0], ends[1] - value))
        ends = max(ends[0], value - reach), min(ends[1], value + reach)
    third = 0.0 if after.resampled else float((change * change * change).sum())
    bias = after.bias - factor * before.bias
    return Moments(value, variance, size, limits, ends, bias=(max(0.0, bias), max(0.0, -bias)), third=third)


def _furthest(change: Floats, size: float) -> float:
    sizes = np.abs(change)
    worst, total = sizes.max(), sizes.sum()
    return float(
        total and size * worst * tail_inflation(worst / total, size * sum_of_squares(sizes / total), size)
    )


def _test(first: Model, other: Model, factor: float, moments: Moments, resampled: bool) -> tuple[float, str]:
    from scipy import special

    measure, cases = other[0], other[1].rows()
    named, variance, size = None if resampled else measure.metric.paired_test, moments.variance, moments.size
    plain = cases.group is None and (cases.weight is None or np.ptp(cases.weight) == 0)
    if named == "mcnemar" and plain and factor == 1 and (counts := _discordant(first, other)):
        return min(1.0, 2 * float(special.bdtr(min(counts), sum(counts), 0.5))), "exact McNemar"
    test = "DeLong" if named == "delong" else "paired t"
    if named is None and isinstance(measure.state(other[1]), Outcomes):
        test = "shared resamples"
        if not resampled:
            before, after = _by_resampling(first, other)
            variance = sum_of_squares(after.deviations - factor * before.deviations)
    if variance <= 1e-24 * moments.value**2 or size < 2:
        # Every unit moved alike, so only the signs are evidence.
        return (1.0 if moments.value == 0 else min(1.0, 2 ** (1 - size))), test
    score = abs(moments.value) / math.sqrt(variance)
    if test == "DeLong" and cases.group is None:
        return 2 * float(special.ndtr(-score)), test
    return 2 * float(special.stdtr(size - 1, -score * math.sqrt((size - 1) / size))), test


def _discordant(*models: Model) -> tuple[int, int] | None:
    """How many rows only the first model hit, and how many only the second, if each is a hit or a miss."""
    hits = []
    for measure, tally in models:
        state = measure.state(tally.state(by_unit))
        if not isinstance(measure.raw(state), Ratio):
            return None
        hits.append(np.bincount(state.unit, deviations.per_outcome(measure, state).part))
    if max(each.max() for each in hits) > 1:
        return None
    return int((hits[0] > hits[1]).sum()), int((hits[1] > hits[0]).sum())
