"""Estimate metrics on a tally, each with the kind of interval that suits it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.core.design import Design, Partition
from tolok.core.metric import BoundMetric, quotient
from tolok.core.states.outcomes import Outcomes
from tolok.core.tally import Tally
from tolok.stats import deviations, ties
from tolok.stats.averages import over_all_classes
from tolok.stats.contrasts import contrast
from tolok.stats.designs import under_design
from tolok.stats.estimate import Estimate
from tolok.stats.methods import Method, by_moments, is_counted, without_resampling
from tolok.stats.resampling import resample, resamples_for
from tolok.stats.widening import Widened


def estimate_all(tally: Tally, measures: Sequence[BoundMetric], siblings: int = 1) -> dict[str, Estimate]:
    """Estimate each measure, with its interval.

    `siblings` is how many tallies, such as slices, share the time allowed for resampling.
    """
    if any(each.inner for each in measures):
        found = estimate_all(tally, [each for each in measures if not each.inner], siblings)
        return {
            each.text: contrast(each, tally, estimate_all) if each.inner else found[each.text]
            for each in measures
        }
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
        found[name] = ties.spanning(found[name], both, tally.task.settings.level)
    return found


def _as_ordered(tally: Tally, measures: Sequence[BoundMetric], siblings: int) -> dict[str, Estimate]:
    """The estimates under the one order of ties that each measure stands for."""
    settings = tally.task.settings
    with np.errstate(all="ignore"):
        states = [each.state(tally) for each in measures]
        raws = [each.raw(state) for each, state in zip(measures, states, strict=True)]
        found = {point.name: point for point in map(_point, measures, states, raws)}
        if not settings.intervals:
            return found
        alike: dict[Design | None, list[int]] = {}
        for at, measure in enumerate(measures):
            if found[measure.text].value is not None:
                alike.setdefault(tally.design and tally.design.of(measure.metric.on_mix), []).append(at)
        for design, places in alike.items():
            points = [found[measures[at].text] for at in places]
            if design is None:
                methods = _methods(tally, points, siblings, raws=[raws[at] for at in places])
            else:
                limits = [measures[at].metric.range for at in places]
                methods = under_design(design, points, limits, partial(_methods, tally, points, siblings))
            for at, point, method in zip(places, points, methods, strict=True):
                point.describe_units(tally, design)
                found[point.name] = _bounded(point, method, measures[at], states[at])
    return found


def _bounded(point: Estimate, method: Method, measure: BoundMetric, state: Any) -> Estimate:
    if point.error:
        method = method._replace(uncertainty=Widened(method.uncertainty, point.error, measure.metric.range))
    method = over_all_classes(method, measure, state, measure.metric.range)
    return method.applied(point, measure.task.settings.level)


def method_of(measure: BoundMetric, tally: Tally) -> Method:
    """How one defined metric's interval is found, with the tally's units as independent."""
    return _methods(tally, [point_estimate(measure, measure.state(tally))], 1)[0]


def _methods(
    tally: Tally,
    points: list[Estimate],
    siblings: int,
    units: Partition | None = None,
    raws: Sequence[Any] = (),
) -> list[Method]:
    """The interval of each estimate, with these units as independent. `raws` saves computing them again."""
    tally = tally.grouped(units)
    found: dict[str, Method] = {}
    waiting: dict[int, list[tuple[BoundMetric, float]]] = {}
    for at, point in enumerate(points):
        measure, value = point.measure, point.value
        assert measure is not None and value is not None
        state = measure.state(tally)
        raw = raws[at] if raws else measure.raw(state)
        if method := without_resampling(value, measure, tally, state, raw):
            found[measure.text] = method
        else:
            waiting.setdefault(id(state), []).append((measure, value))
    for sharing in waiting.values():
        state, measures = sharing[0][0].state(tally), [measure for measure, _ in sharing]
        draws = resample(state, measures, resamples_for(state.effort * siblings), tally.task.settings.seed)
        for (measure, value), values in zip(sharing, draws, strict=True):
            spread = deviations.from_draws(measure, state, value, values)
            found[measure.text] = by_moments(value, measure, tally, state, spread)
    return [found[each.name] for each in points]


def point_estimate(measure: BoundMetric, state: Any) -> Estimate:
    return _point(measure, state, measure.raw(state))


def _point(measure: BoundMetric, state: Any, raw: Any) -> Estimate:
    value = float(quotient(raw))
    if not math.isfinite(value):
        reason = measure.phrase(measure.metric.undefined, state)
        return Estimate(measure.text, None, reason=reason, measure=measure)
    hits = total = error = None
    if is_counted(measure, state, raw):
        hits, total = round(float(raw.part)), round(float(raw.whole))
    if isinstance(state, Outcomes) and (ends := state.bracket()) is not None:
        error = max(abs(float(measure.value(end)) - value) for end in ends)
    cut = measure.metric.threshold and measure.metric.threshold(state, measure)
    return Estimate(measure.text, value, hits=hits, total=total, error=error, threshold=cut, measure=measure)
