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
from tolok.core.states.outcomes import Outcomes, amounts_of, is_one_each, ones, sum_into, totalled
from tolok.core.states.rounded import DIGITS, RoundedScores, RoundedValues
from tolok.core.states.scores import SortedScores
from tolok.core.states.values import Values
from tolok.kernels.pooling import mark_moved, merge_runs, round_values

Sorted = SortedScores | Values
NO_UNITS, NO_MARKS = np.empty(0, np.int64), np.empty(0, bool)


class Run(NamedTuple):
    """Outcomes in rising order: a class's negatives or its positives, or all of `Values`."""

    value: Floats
    unit: Ints = NO_UNITS
    amounts: Sequence[Floats] = ()  # the count and, if there are weights, the weight and its square
    moved: Bools = NO_MARKS
    dropped: int = 0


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
    columns, dropped = [getattr(state, name) for name in amounts], digits_dropped(state)
    return [
        Run(value[at], unit[at], [each[at] for each in columns], moved[at], dropped)
        for at in (slice(*ends) for ends in pairwise(edges))
    ]


def outcomes_at(state: Outcomes, index: Ints) -> dict[str, Any]:
    """The fields of these outcomes, apart from their values."""
    amounts = (getattr(state, name) for name in amounts_of([state]))
    fields = totalled(*(ones(len(index)) if is_one_each(each) else each[index] for each in amounts))
    if isinstance(state, RoundedScores | RoundedValues):
        fields["moved"] = state.moved[index]
    return fields | {"unit": None if state.unit is None else state.unit[index]}


def merged(states: Sequence[Sorted], dropped: int) -> Sorted:
    """Pool the equal outcomes of one state or two, once their values have lost so many binary digits."""
    assert len({state.unit is None for state in states}) == 1
    amounts, size = amounts_of(states), sum(map(len, states))
    alike = zip(*(runs_of(state, amounts) for state in states), strict=True)
    runs = in_parallel(partial(_merged_run, dropped=dropped), alike, size)
    edges = np.cumsum([0, *(len(run.value) for run in runs)])
    columns = zip(*((run.value, run.unit, run.moved, *run.amounts) for run in runs), strict=True)
    value, unit, moved, *sums = in_parallel(_joined, columns, size)
    fields: dict[str, Any] = {**totalled(*sums), "unit": None if states[0].unit is None else unit}
    if dropped:
        fields |= {"dropped": dropped, "moved": moved}
    if isinstance(states[0], Values):
        return (RoundedValues if dropped else Values)(value=value, **fields)
    segments = np.column_stack([edges[:-1:2], edges[1::2], edges[2::2]]).astype(np.longlong)
    return (RoundedScores if dropped else SortedScores)(score=value, segments=segments, **fields)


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


def _merged_run(runs: Sequence[Run], dropped: int) -> Run:
    runs = list(map(_with_ties_by_unit, runs))
    values = [run.value if run.dropped == dropped else rounded(run.value, dropped) for run in runs]
    places = [np.empty(len(run.value), np.int64) for run in runs]
    most = sum(map(len, values))
    value, unit = np.empty(most), np.empty(sum(len(run.unit) for run in runs), np.int64)
    sides = [*zip(values, (run.unit for run in runs), places, strict=True), (value[:0], NO_UNITS, NO_UNITS)]
    size = merge_runs(*sides[0], *sides[1], value, unit)
    amounts = [
        ones(size) if size == most and all(map(is_one_each, each)) else sum_into(size, places, each)
        for each in zip(*(run.amounts for run in runs), strict=True)
    ]
    moved = np.zeros(size if dropped else 0, np.uint8)
    for run, after, place in zip(runs, values, places, strict=True) if dropped else ():
        mark_moved(run.value, after, run.moved.view(np.uint8), place, moved)
    return Run(value[:size], unit[:size], amounts, moved.view(bool), dropped)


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


def _joined(parts: Sequence[Array]) -> Array:
    return ones(sum(map(len, parts))) if all(map(is_one_each, parts)) else np.concatenate(parts)
