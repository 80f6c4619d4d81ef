"""Estimate metrics on a tally, each with the kind of interval that suits it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tolok.core.metric import BoundMetric, quotient
from tolok.core.states.outcomes import Outcomes
from tolok.core.tally import Tally
from tolok.stats import deviations, ties
from tolok.stats.bounds import Widened
from tolok.stats.estimate import Estimate
from tolok.stats.methods import Method, by_moments, is_counted, without_resampling
from tolok.stats.resampling import resample, resamples_for


def estimate_all(tally: Tally, measures: Sequence[BoundMetric], siblings: int = 1) -> dict[str, Estimate]:
    """Estimate each measure, with its interval.

    `siblings` is how many tallies, such as slices, share the time allowed for resampling.
    """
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
            if method := without_resampling(estimate.value, measure, tally, state, raw):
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
                method = by_moments(estimate.value, measure, tally, state, spread)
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
    if is_counted(measure, state, raw):
        hits, total = round(float(raw.part)), round(float(raw.whole))
    if isinstance(state, Outcomes) and (ends := state.bracket()) is not None:
        error = max(abs(float(measure.value(end)) - value) for end in ends)
    return Estimate(measure.text, value, hits=hits, total=total, error=error, measure=measure)


def _bounded(estimate: Estimate, method: Method, confidence: float) -> Estimate:
    known = method.uncertainty
    if estimate.error:
        assert estimate.measure is not None
        known = Widened(known, estimate.error, estimate.measure.metric.range)
    low, high = map(float, known.bounds(confidence))
    return replace(
        estimate, low=low, high=high, method=method.name, caution=method.caution, uncertainty=known
    )
