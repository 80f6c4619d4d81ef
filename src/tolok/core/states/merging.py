"""Merge the states of two parts of a test set, whose classes and groups are numbered alike."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce, singledispatch
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.indicators import alike, is_sparse
from tolok.core.states import runs
from tolok.core.states.calibration import STEPS, Calibration
from tolok.core.states.confusion import ConfusionCounts, LabelSetCounts
from tolok.core.states.outcomes import Outcomes, amounts_of, distinct, totalled
from tolok.core.states.runs import Sorted, outcomes_at
from tolok.core.states.scores import SortedScores
from tolok.core.states.sketch import Sketch
from tolok.core.states.sums import Sums
from tolok.core.states.values import Values


@singledispatch
def merged(first: Any, *second: Any) -> Any:
    """Merge states of one kind, pooling their equal outcomes. A task registers any kind that it adds."""
    raise NotImplementedError(type(first))


def can_merge(state: Any) -> bool:
    return merged.dispatch(type(state)) is not merged.registry[object]


def regrouped(state: Any, numbers: Ints, groups: int) -> Any:
    """Renumber group `g` as `numbers[g]`, out of so many. Several groups may become one."""
    if isinstance(state, Sums) and state.by_unit is not None:
        by_unit = np.zeros((groups, state.by_unit.shape[1]))
        np.add.at(by_unit, numbers[: len(state.by_unit)], state.by_unit)
        return replace(state, by_unit=by_unit)
    if isinstance(state, Outcomes) and state.unit is not None:
        return replace(state, unit=numbers[state.unit])
    return state


@merged.register
def merged_sums(first: Sums, *second: Sums) -> Sums:
    def added(name: str) -> Any:
        parts = [getattr(state, name) for state in (first, *second)]
        return None if any(each is None for each in parts) else np.add.reduce(parts)

    peaks = np.maximum.reduce([state.peaks for state in (first, *second)])
    return replace(
        first, peaks=peaks, **{name: added(name) for name in ("totals", "products", "by_unit", "cubes")}
    )


@merged.register
def _sketch(first: Sketch, *second: Sketch) -> Sketch:
    return reduce(Sketch.merged, second, first)


@merged.register
def _cells(first: ConfusionCounts, *second: ConfusionCounts) -> ConfusionCounts:
    states, classes = (first, *second), first.classes
    keys = np.concatenate([keys_of(state)[0] for state in states])
    keys, _, fields = _by_key(states, keys, classes * classes)
    return replace(first, truth=keys // classes, pred=keys % classes, **fields)


@merged.register
def _set_cells(first: LabelSetCounts, *second: LabelSetCounts) -> LabelSetCounts:
    states = first, *second
    if any(is_sparse(state.truth) for state in states):
        return _stacked(states)
    truth, pred = (np.concatenate([getattr(state, name) for state in states]) for name in ("truth", "pred"))
    packed = np.packbits(np.hstack([truth, pred, np.zeros((len(truth), 1), bool)]), axis=1)
    _, rows, keys = np.unique(
        packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True, return_inverse=True
    )
    keys, _, fields = _by_key(states, keys, len(rows))
    return LabelSetCounts(truth=truth[rows[keys]], pred=pred[rows[keys]], classes=first.classes, **fields)


def _stacked(states: Sequence[LabelSetCounts]) -> LabelSetCounts:
    """Put the outcomes end to end. Sets from so many labels seldom repeat, so they are not pooled."""
    from scipy.sparse import vstack

    sides = alike([side for state in states for side in (state.truth, state.pred)])
    truth, pred = (vstack(sides[at::2], "csr") for at in (0, 1))
    fields = totalled(*_amounts(states))
    return LabelSetCounts(truth=truth, pred=pred, classes=states[0].classes, unit=_units(states), **fields)


@merged.register
def _calibration(first: Calibration, *second: Calibration) -> Calibration:
    states = first, *second
    keys = np.concatenate([state.band * 2 + state.happened for state in states])
    keys, outcome, fields = _by_key(states, keys, first.bins * STEPS * 2)
    expected = np.bincount(outcome, np.concatenate([state.probability * state.weight for state in states]))
    mean = np.divide(expected, fields["weight"], out=np.zeros(len(keys)), where=fields["weight"] > 0)
    return Calibration(bins=first.bins, band=keys // 2, happened=keys % 2 == 1, probability=mean, **fields)


@merged.register(SortedScores)
@merged.register(Values)
def _sorted(*states: Sorted) -> Sorted:
    return runs.merged(states, max(map(runs.digits_dropped, states)))


def pooled(state: Any) -> Any:
    """A state as it was built, made ready to merge."""
    if isinstance(state, Values) and (state.value[1:] < state.value[:-1]).any():
        order = np.argsort(state.value)
        state = replace(state, value=state.value[order], **outcomes_at(state, order))
    if isinstance(state, SortedScores) and (state.score[1:] != state.score[:-1]).all():
        return state
    return merged(state) if isinstance(state, SortedScores | Values | LabelSetCounts) else state


def keys_of(state: Outcomes, dropped: int = 0) -> list[Array]:
    """A number for each outcome, which is the same in any part once values have `dropped` so many digits.

    They come in runs, since the same score is another outcome for another class or side.
    """
    if isinstance(state, SortedScores | Values):
        return [runs.rounded(run.value, dropped) for run in runs.runs_of(state)]
    if isinstance(state, LabelSetCounts):  # a hash of 64 bits
        salts = np.random.default_rng(0).integers(0, 2**64, (2, state.classes), np.uint64)
        return [state.truth @ salts[0] + state.pred @ salts[1]]
    assert isinstance(state, ConfusionCounts)
    return [state.truth.astype(np.int64) * state.classes + state.pred]


def _by_key(states: Sequence[Outcomes], keys: Ints, size: int) -> tuple[Ints, Ints, dict[str, Any]]:
    """Pool the outcomes of all the states by their keys, as `distinct` pools rows."""
    keys, outcome, fields = distinct(keys, size, None, _units(states))
    return keys, outcome, fields | totalled(*(np.bincount(outcome, each) for each in _amounts(states)))


def _units(states: Sequence[Outcomes]) -> Ints | None:
    return None if states[0].unit is None else np.concatenate([state.unit for state in states])


def _amounts(states: Sequence[Outcomes]) -> list[Floats]:
    return [np.concatenate([getattr(state, name) for state in states]) for name in amounts_of(states)]
