"""How metrics on confusion counts vary with the sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.core.metric import BoundMetric, OfState, quotient
from tolok.core.spread import Influence, is_plain, unit_weights
from tolok.core.states.confusion import ConfusionCounts

MOST_CELLS = 1000  # beyond this, resampling is the cheaper way


def side_units(state: ConfusionCounts, index: int) -> Floats:
    """What one independent unit weighs among a class's negatives, its positives, and its mistakes."""
    if is_plain(state):
        return np.ones(3)
    actual = state.holds(state.truth, index)
    wrong = actual != state.holds(state.pred, index)
    return np.append(unit_weights(state, actual, 2), unit_weights(state, wrong, 2)[1])


def class_units(state: ConfusionCounts) -> Floats:
    """What one independent unit weighs among the true cases of each class."""
    if is_plain(state):
        return np.ones(state.classes)
    hits, _, misses = state.entries()
    at, label = map(np.concatenate, zip(hits, misses, strict=True))
    return unit_weights(state, label, state.classes, at)


def jackknife(
    state: ConfusionCounts, measure: BoundMetric, index: int | None, compute: OfState
) -> Influence | None:
    """Leave out one row of each cell in turn. `index` is the class, if the metric is about one."""
    cell, inflation = np.arange(len(state)), _inflation(state, index)
    if state.group is not None or (index is not None and len(state) > MOST_CELLS):
        if index is not None:
            key = state.holds(state.truth, index) * 2 + state.holds(state.pred, index)
        elif state.truth.ndim == 1:
            key = state.truth * state.classes + state.pred
        else:
            key = cell
        _, first, cell = np.unique(key, return_index=True, return_inverse=True)
        sums: dict[str, Any] = {
            name: np.bincount(cell, getattr(state, name)) for name in ("count", "weight", "square")
        }
        state = replace(state, truth=state.truth[first], pred=state.pred[first], group=None, **sums)
    if len(state) > MOST_CELLS or len(state) * state.effort > 10 * MOST_CELLS**2:
        return None
    row = state.square / state.weight
    # The last line leaves nothing out. Rounding must not leave a trace of a cell's only row.
    weights = np.vstack([state.weight - np.diag(np.where(row > 0, row, 0.0)), state.weight])
    values = quotient(compute(state.under(np.where(weights > 1e-12 * state.weight, weights, 0.0)), measure))
    slope = (values[-1] - values[:-1]) / row
    slope = np.where(np.isfinite(slope), slope, 0.0)
    drift = float((slope * state.weight).sum())
    return Influence((slope - drift / state.weight.sum())[cell] * inflation, -drift)


def _inflation(state: ConfusionCounts, index: int | None) -> Floats | float:
    """Mistakes that happened to fall on light rows are not taken as a sign that they always will."""
    if state.group is not None or is_plain(state) or (index is None and state.truth.ndim == 2):
        return 1.0
    truth, pred = (each if index is None else state.holds(each, index) for each in (state.truth, state.pred))
    kind = truth.astype(np.int64)
    usual = unit_weights(state, kind, state.classes + 1)[kind]
    return np.sqrt(
        np.where((truth != pred) & (state.square > 0), usual * state.weight / state.square, 1).clip(1)
    )
