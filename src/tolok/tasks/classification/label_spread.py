"""How metrics on confusion counts vary with the sample."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats
from tolok.common.elementwise import column
from tolok.core.metric import BoundMetric, OfState, quotient
from tolok.core.spread import Influence, is_plain, once_per_state, unit_weights
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.states.merging import keys_of

MOST_CELLS = 1000  # beyond this, resampling is the cheaper way


def side_units(state: ConfusionCounts, index: int) -> Floats:
    """What one independent unit weighs among a class's negatives, its positives, and its mistakes."""
    if is_plain(state):
        return np.ones(3)
    actual = state.holds(state.truth, index)
    wrong = actual != state.holds(state.pred, index)
    return np.array([*unit_weights(state, actual, 2).T, unit_weights(state, wrong, 2).T[1]])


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
    if state.unit is not None or (index is not None and len(state) > MOST_CELLS):
        if index is not None:
            key = state.holds(state.truth, index) * 2 + state.holds(state.pred, index)
        else:
            (key,) = keys_of(state)
        _, first, cell = np.unique(key, return_index=True, return_inverse=True)
        sums: dict[str, Any] = {
            name: np.bincount(cell, getattr(state, name)) for name in ("count", "weight", "square")
        }
        state = replace(state, truth=state.truth[first], pred=state.pred[first], unit=None, **sums)
    if len(state) > MOST_CELLS or len(state) * state.effort > 10 * MOST_CELLS**2:
        return None
    row, less = _without_each(state)
    values = quotient(compute(less, measure))
    slope = (values[-1] - values[:-1]).T / row
    slope = np.where(np.isfinite(slope), slope, 0.0)
    drift = state.total(slope)
    return Influence((slope - column(drift / state.total()))[..., cell] * inflation, -drift)


@once_per_state
def _without_each(state: ConfusionCounts) -> tuple[Floats, ConfusionCounts]:
    """What a row of each cell weighs, and a resample without it. The last resample leaves nothing out."""
    row, cells = state.square / state.weight, np.arange(len(state))
    weights = np.repeat(state.weight[None], len(state) + 1, axis=0)
    left = state.weight - np.where(row > 0, row, 0.0)
    # Rounding must not leave a trace of a cell's only row.
    weights[cells, ..., cells] = np.where(left > 1e-12 * state.weight, left, 0.0).T
    return row, state.under(weights)


def _inflation(state: ConfusionCounts, index: int | None) -> Floats | float:
    """Mistakes that happened to fall on light rows are not taken as a sign that they always will."""
    if state.unit is not None or is_plain(state) or (index is None and state.truth.ndim == 2):
        return 1.0
    truth, pred = (each if index is None else state.holds(each, index) for each in (state.truth, state.pred))
    kind = truth.astype(np.int64)
    usual = unit_weights(state, kind, state.classes + 1)[..., kind]
    return np.sqrt(
        np.where((truth != pred) & (state.square > 0), usual * state.weight / state.square, 1).clip(1)
    )
