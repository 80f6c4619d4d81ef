"""Merge the states of two parts of a test set, whose classes and groups are numbered alike."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce, singledispatch
from typing import Any

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.indicators import alike, is_sparse
from tolok.core.states.calibration import STEPS, Calibration
from tolok.core.states.confusion import ConfusionCounts, LabelSetCounts
from tolok.core.states.outcomes import Outcomes, distinct, is_one_each, ones
from tolok.core.states.rounded import DIGITS, RoundedScores, RoundedValues
from tolok.core.states.scores import SortedScores
from tolok.core.states.sketch import Sketch
from tolok.core.states.sums import Sums
from tolok.core.states.values import Values
from tolok.kernels.pooling import merge_runs, round_values

Sorted = SortedScores | Values
NOTHING, NOWHERE = np.empty(0), np.empty(0, np.int64)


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
    places = _of_each(states, np.arange(size := sum(map(len, states))))
    unit = None if states[0].unit is None else np.concatenate([state.unit for state in states])
    truth, pred = (vstack(sides[at::2], "csr") for at in (0, 1))
    return LabelSetCounts(
        truth=truth, pred=pred, classes=states[0].classes, unit=unit, **_summed(states, places, size)
    )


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
    return _merged_runs(states, max(map(_dropped, states)))


def coarsened(state: Sorted, most: int) -> Sorted:
    """Rounded by the fewest digits that leave at most so many outcomes, which no order of merging changes."""
    if len(state) <= most or _dropped(state) == DIGITS:
        return state
    values, ends = _runs(state)

    def is_enough(dropped: int) -> bool:
        rounded = _rounded(values, dropped)
        is_last = np.append(rounded[1:] != rounded[:-1], True)
        is_last[ends - 1] = True
        return int(np.count_nonzero(is_last)) <= most

    return _merged_runs([state], bisect_left(range(DIGITS), True, _dropped(state) + 1, key=is_enough))


def is_rounded(state: Any) -> bool:
    return _dropped(state) > 0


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
        values, ends = _runs(state)
        return np.split(_rounded(values, dropped) if dropped else values, ends[:-1])
    if isinstance(state, LabelSetCounts):  # a hash of 64 bits
        salts = np.random.default_rng(0).integers(0, 2**64, (2, state.classes), np.uint64)
        return [state.truth @ salts[0] + state.pred @ salts[1]]
    assert isinstance(state, ConfusionCounts)
    return [state.truth.astype(np.int64) * state.classes + state.pred]


def outcomes_at(state: Outcomes, index: Ints) -> dict[str, Any]:
    count = ones(len(index)) if is_one_each(state.count) else state.count[index]
    weight, square = (count, count) if _is_unweighted(state) else (state.weight[index], state.square[index])
    fields = {"moved": state.moved[index]} if isinstance(state, RoundedScores | RoundedValues) else {}
    unit = None if state.unit is None else state.unit[index]
    return {"count": count, "weight": weight, "square": square, "unit": unit, **fields}


def _merged_runs(states: Sequence[Sorted], dropped: int) -> Sorted:
    states = list(map(_with_ties_by_unit, states))
    exact, ends = zip(*map(_runs, states), strict=True)
    rounded = [
        _rounded(own, dropped) if _dropped(each) < dropped else own
        for each, own in zip(states, exact, strict=True)
    ]
    units = [
        NOWHERE if states[0].unit is None else np.ascontiguousarray(each.unit, np.int64) for each in states
    ]
    values, edges, places = _distinct_values(rounded, units, ends)
    unit = None
    if states[0].unit is not None:
        unit = np.empty(len(values), np.int64)
        for own, place in zip(units, places, strict=True):
            unit[place] = own
    fields: dict[str, Any] = {**_summed(states, places, len(values)), "unit": unit}
    if dropped:
        fields |= {"dropped": dropped, "moved": np.zeros(len(values), bool)}
        for state, place, before, after in zip(states, places, exact, rounded, strict=True):
            fields["moved"][place[(before != after) | getattr(state, "moved", False)]] = True
    if isinstance(states[0], Values):
        return (RoundedValues if dropped else Values)(value=values, **fields)
    segments = np.column_stack([edges[:-1:2], edges[1::2], edges[2::2]]).astype(np.longlong)
    return (RoundedScores if dropped else SortedScores)(score=values, segments=segments, **fields)


def _distinct_values(
    values: Sequence[Floats], units: Sequence[Ints], ends: Sequence[Ints]
) -> tuple[Floats, Ints, list[Ints]]:
    """Of one or two states: each unit's distinct values, the runs' edges, and where each outcome went."""
    places = [np.empty(len(each), np.int64) for each in values]
    out, edges = np.empty(sum(map(len, values))), [0]

    def runs(at: int) -> Iterable[tuple[Floats, Ints, Ints]]:
        if at == len(values):
            return [(NOTHING, NOWHERE, NOWHERE)] * len(ends[0])
        fields = values[at], units[at], places[at]
        return zip(*(np.split(each, ends[at][:-1]) for each in fields), strict=True)

    for first, second in zip(runs(0), runs(1), strict=True):
        edges.append(merge_runs(*first, *second, out, edges[-1]))
    out.resize(edges[-1], refcheck=False)
    return out, np.array(edges), places


def _with_ties_by_unit(state: Sorted) -> Sorted:
    """Put the outcomes that have one value in the order of their units, as merging needs them."""
    if state.unit is None:
        return state
    values, ends = _runs(state)
    is_tied = np.zeros(len(values) + 1, bool)  # with the outcome before it
    np.equal(values[1:], values[:-1], out=is_tied[1:-1])
    is_tied[ends] = False
    tied = np.flatnonzero(is_tied[1:] | is_tied[:-1])
    keys = np.cumsum(~is_tied[tied]) * (int(state.unit.max(initial=0)) + 1) + state.unit[tied]
    if (keys[1:] >= keys[:-1]).all():
        return state
    order = np.arange(len(values))
    order[tied] = tied[np.argsort(keys)]
    return replace(state, **outcomes_at(state, order))


def _of_each(states: Sequence[Outcomes], values: Array) -> list[Array]:
    return np.split(values, np.cumsum([len(state) for state in states[:-1]], dtype=int))


def _runs(state: Sorted) -> tuple[Floats, Ints]:
    """The values, and where each rising run of them ends."""
    if isinstance(state, SortedScores):
        return state.score, state.segments[:, 1:].ravel()
    return np.ascontiguousarray(state.value), np.array([len(state)])


def _dropped(state: Any) -> int:
    return getattr(state, "dropped", 0)


def _rounded(values: Floats, dropped: int) -> Floats:
    out = np.empty(len(values))
    round_values(values, dropped, out)
    return out


def _by_key(states: Sequence[Outcomes], keys: Ints, size: int) -> tuple[Ints, Ints, dict[str, Any]]:
    unit = None if states[0].unit is None else np.concatenate([state.unit for state in states])
    keys, outcome, fields = distinct(keys, size, None, unit)
    return keys, outcome, fields | _summed(states, _of_each(states, outcome), len(keys))


def _summed(states: Sequence[Outcomes], places: Sequence[Ints], size: int) -> dict[str, Any]:
    def total(name: str) -> Array:
        sums = np.zeros(size)
        for state, place in zip(states, places, strict=True):
            np.add.at(sums, place, getattr(state, name))
        return sums

    are_apart = size == sum(map(len, states)) and all(is_one_each(state.count) for state in states)
    count = ones(size) if are_apart else total("count")
    if all(map(_is_unweighted, states)):
        return {"count": count, "weight": count, "square": count}
    return {"count": count, "weight": total("weight"), "square": total("square")}


def _is_unweighted(state: Outcomes) -> bool:
    return state.weight is state.count
