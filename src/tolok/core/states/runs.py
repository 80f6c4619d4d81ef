"""Merge sorted states, which are rising runs of values, and round them to bound their size."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.parallel import SPAN, in_parallel, spans
from tolok.core.states.outcomes import EVERY, Outcomes, amounts_of, is_one_each, ones, totalled
from tolok.core.states.rounded import DIGITS, RoundedScores, RoundedValues
from tolok.core.states.scores import SortedScores
from tolok.core.states.values import Values
from tolok.kernels.counts import add_by
from tolok.kernels.pooling import mark_moved, merge_runs, round_values

Sorted = SortedScores | Values
NO_UNITS, NO_MARKS = np.empty(0, np.int64), np.empty(0, bool)
_NO_RUN = np.empty(0), NO_UNITS, NO_UNITS  # values, units and places


class Run(NamedTuple):
    """Outcomes in rising order: a class's negatives or its positives, or all of `Values`."""

    value: Floats
    unit: Ints  # empty without units
    amounts: Sequence[Floats]  # the count and, if there are weights, the weight and its square
    moved: Bools  # empty without rounding
    dropped: int

    def part(self, start: int, end: int) -> Run:
        at = slice(start, end)
        return Run(
            self.value[at], self.unit[at], [each[at] for each in self.amounts], self.moved[at], self.dropped
        )


def digits_dropped(state: object) -> int:
    return state.dropped if isinstance(state, RoundedScores | RoundedValues) else 0


def is_rounded(state: object) -> bool:
    return digits_dropped(state) > 0


def rounded(values: Floats, dropped: int) -> Floats:
    if not dropped:
        return values
    out = np.empty(len(values))
    round_values(values, dropped, out)
    return out


def runs_of(state: Sorted, amounts: Sequence[str] = ()) -> list[Run]:
    """The runs of a state, each with these of its amounts."""
    if isinstance(state, SortedScores):
        value, edges = state.score, [0, *state.segments[:, 1:].ravel().tolist()]
    else:
        value, edges = np.ascontiguousarray(state.value), [0, len(state)]
    unit = NO_UNITS if state.unit is None else np.ascontiguousarray(state.unit, np.int64)
    moved = state.moved if isinstance(state, RoundedScores | RoundedValues) else NO_MARKS
    whole = Run(value, unit, [getattr(state, name) for name in amounts], moved, digits_dropped(state))
    return [whole.part(*ends) for ends in pairwise(edges)]


def outcomes_at(state: Outcomes, index: Ints) -> dict[str, Any]:
    """The fields of these outcomes, apart from their values."""
    amounts = (getattr(state, name) for name in amounts_of([state]))
    fields = totalled(*(ones(len(index)) if is_one_each(each) else each[index] for each in amounts))
    if isinstance(state, RoundedScores | RoundedValues):
        fields["moved"] = state.moved[index]
    return fields | {"unit": None if state.unit is None else state.unit[index]}


def merged(states: Sequence[Sorted], dropped: int) -> Sorted:
    """Pool the equal outcomes of one state or two, once their values have lost so many binary digits."""
    (has_units,) = {state.unit is not None for state in states}
    amounts, most = amounts_of(states), sum(map(len, states))
    alike = list(zip(*(runs_of(state, amounts) for state in states), strict=True))
    # Each run gets all the room that it may need, so that runs can be merged at the same time.
    room = np.cumsum([0, *(sum(len(run.value) for run in runs) for runs in alike)]).tolist()
    out = Run(
        value=np.empty(most),
        unit=np.empty(most if has_units else 0, np.int64),
        amounts=[np.empty(most) for _ in amounts],
        moved=np.empty(most if dropped else 0, bool),
        dropped=dropped,
    )
    sizes = in_parallel(lambda at: _merge(alike[at], out.part(*room[at : at + 2])), range(len(alike)), most)
    edges = np.cumsum([0, *sizes])
    if edges[-1] < most:
        columns = [each for each in (out.value, out.unit, out.moved, *out.amounts) if len(each)]
        in_parallel(partial(_close_gaps, starts=room[:-1], sizes=sizes), columns, most)
    elif all(is_one_each(state.count) for state in states):
        out = out._replace(amounts=[ones(most), *out.amounts[1:]])
    fields: dict[str, Any] = {**totalled(*out.amounts), "unit": out.unit if has_units else None}
    if dropped:
        fields |= {"dropped": dropped, "moved": out.moved}
    if isinstance(states[0], Values):
        return (RoundedValues if dropped else Values)(value=out.value, **fields)
    segments = np.column_stack([edges[:-1:2], edges[1::2], edges[2::2]]).astype(np.longlong)
    return (RoundedScores if dropped else SortedScores)(score=out.value, segments=segments, **fields)


def coarsened(state: Sorted, most: int) -> Sorted:
    """Rounded by the fewest digits that leave at most so many outcomes, which no order of merging changes."""
    if len(state) <= most or digits_dropped(state) == DIGITS:
        return state
    runs = [run.value for run in runs_of(state) if len(run.value)]
    blocks = [run[rows.start : rows.stop + 1] for run in runs for rows in spans(len(run), SPAN // 8)]

    def is_enough(dropped: int) -> bool:
        return len(runs) + sum(in_parallel(partial(_rises, dropped=dropped), blocks, len(state))) <= most

    fewest = digits_dropped(state) + 1
    if is_rounded(state) and is_enough(fewest):  # as it mostly is, for a state that grew a little
        return merged([state], fewest)
    return merged([state], bisect_left(range(DIGITS), True, fewest, key=is_enough))


def _rises(values: Floats, dropped: int) -> int:
    values = rounded(values, dropped)
    return int(np.count_nonzero(values[1:] != values[:-1]))


def _merge(runs: Sequence[Run], out: Run) -> int:
    """Merge one run or two into the start of `out`, and return how many outcomes that gives."""
    runs = list(map(_with_ties_by_unit, runs))
    values = [run.value if run.dropped == out.dropped else rounded(run.value, out.dropped) for run in runs]
    places = [np.empty(len(run.value), np.int64) for run in runs]
    first, second, *_ = *zip(values, (run.unit for run in runs), places, strict=True), _NO_RUN
    size = merge_runs(*first, *second, out.value, out.unit)
    for each in (out.moved, *out.amounts):
        each[:size] = 0
    for run, value, place in zip(runs, values, places, strict=True):
        for amount, sums in zip(run.amounts, out.amounts, strict=True):
            add_by(place, amount[None], EVERY, sums[None])
        if out.dropped:
            mark_moved(run.value, value, run.moved.view(np.uint8), place, out.moved.view(np.uint8))
    return size


def _close_gaps(values: Array, starts: Sequence[int], sizes: Sequence[int]) -> None:
    """Move the runs together, and give back the memory after them."""
    end = 0
    for start, size in zip(starts, sizes, strict=True):
        values[end : end + size] = values[start : start + size]
        end += size
    values.resize(end, refcheck=False)


def _with_ties_by_unit(run: Run) -> Run:
    """Put the outcomes that have one value in the order of their units, as merging needs them."""
    if not len(run.unit):
        return run
    is_tied = run.value[1:] == run.value[:-1]
    if not (is_tied.any() and (is_tied & (run.unit[1:] < run.unit[:-1])).any()):
        return run
    tie = np.append(0, np.cumsum(~is_tied))
    order = np.argsort(tie * (int(run.unit.max()) + 1) + run.unit, kind="stable")
    amounts = [each if is_one_each(each) else each[order] for each in run.amounts]
    return run._replace(
        unit=run.unit[order], amounts=amounts, moved=run.moved[order] if run.dropped else NO_MARKS
    )
