"""Kernels trust their indexes, so a tally from a file is checked before any of them sees it."""

from __future__ import annotations

from typing import Any

import numpy as np

from tolok.core.states.calibration import STEPS, Calibration
from tolok.core.states.confusion import ConfusionCounts, LabelSetCounts
from tolok.core.states.merging import can_merge
from tolok.core.states.outcomes import Outcomes
from tolok.core.states.rounded import DIGITS, RoundedScores, RoundedValues
from tolok.core.states.scores import SortedScores
from tolok.core.states.sums import Sums
from tolok.core.states.values import Values
from tolok.scale.bins import MOST_DIGITS
from tolok.scale.parts import Kept
from tolok.scale.summary import Summary
from tolok.scale.totals import Totals
from tolok.scale.unlabelled import Unlabelled
from tolok.tasks.merging import merger_of

MOST_BINS = 1000


def is_sound(part: Any, task: str) -> bool:
    """Where a value is of the wrong type altogether, this raises the error that using it would."""
    if isinstance(part, Unlabelled):
        return part.left_out.is_sound()
    if isinstance(part, Kept):
        return part.task == task and len(part.pieces) > 0 and all(map(merger_of(task).is_sound, part.pieces))
    slices = [[*cut.slices.values()] for cut in part.cuts.values()]
    names = [*part.cuts, *(name for cut in part.cuts.values() for name in (cut.column, *cut.slices))]
    return (
        isinstance(part, Summary)
        and part.task.name == task
        and merger_of(task).is_sound_task(part.task)
        and all(cut.digits in (None, *range(1, MOST_DIGITS + 1)) for cut in part.cuts.values())
        and all(isinstance(each, str) for each in (*names, *part.task.classes, *part.task.notes))
        and all(sum(each.size for each in cut) == part.whole.size for cut in slices)
        and all(_are_sound(each, part) for cut in ([part.whole], *slices) for each in cut)
        and all(each.null_count() == 0 for each in part.ids.parts)
    )


def _are_sound(totals: Totals, summary: Summary) -> bool:
    grouped = summary.groups is not None
    groups, classes = len(summary.groups) if grouped else totals.size, len(summary.task.classes)
    return (
        isinstance(totals.size, int)
        and totals.size > 0
        and all(isinstance(key, tuple) and can_merge(state) for key, state in totals.states.items())
        and all(_sums(each, key[0], summary) for key, each in totals.states.items() if isinstance(each, Sums))
        and all(
            _outcomes(each, groups, grouped) and _of_its_kind(each, classes)
            for each in totals.states.values()
            if isinstance(each, Outcomes)
        )
    )


def _sums(state: Sums, builder: Any, summary: Summary) -> bool:
    width, task = len(state.names) + 1, summary.task
    if state.names != merger_of(task.name).terms.get(builder, state.names):
        return False
    if not all(_is(each, np.float64, width) for each in (state.totals, state.peaks)):
        return False
    spread, unused = (state.products, state.by_group)[:: 1 if summary.groups is None else -1]
    if unused is not None or not 0 <= state.weight < np.inf:
        return False
    if spread is None:
        return not task.settings.intervals
    rows = width if summary.groups is None else min(len(summary.groups), len(spread))
    return _is(spread, np.float64, rows, width) and (state.weight > 0) == (spread[:, 0] > 0).any()


def _outcomes(state: Outcomes, groups: int, grouped: bool) -> bool:
    amounts = state.count, state.weight, state.square
    if not (len(state) and all(_are_finite(each, len(state)) and each.min() >= 0 for each in amounts)):
        return False
    if state.itemised is not False or state.count.min() < 1 or state.weight.any() != state.square.any():
        return False
    if state.group is None:
        return not grouped
    # Rows stand in for groups only while each has an outcome of its own.
    return _are_below(state.group, groups if grouped else min(groups, len(state)), len(state))


def _of_its_kind(state: Outcomes, classes: int) -> bool:
    length = len(state)
    if isinstance(state, RoundedScores | RoundedValues) and not (
        state.dropped in range(1, DIGITS + 1) and _is(state.moved, np.bool_, length)
    ):
        return False
    if isinstance(state, ConfusionCounts):
        sides = state.truth, state.pred
        if isinstance(state, LabelSetCounts):
            return state.classes == classes and all(_is(each, np.bool_, length, classes) for each in sides)
        return state.classes == classes and all(_are_below(each, classes, length) for each in sides)
    if isinstance(state, Calibration):
        return (
            state.bins in range(1, MOST_BINS + 1)
            and _are_below(state.band, state.bins * STEPS, length)
            and _is(state.happened, np.bool_, length)
            and _are_finite(state.probability, length)
        )
    if isinstance(state, SortedScores):
        starts, ends = state.segments[:, 0], state.segments[:, 2]
        return bool(
            len(starts) in (1, classes)
            and _is(state.segments, np.int64, len(starts), 3)
            and _are_below(state.segments.ravel(), length + 1, 3 * len(starts))
            and (np.diff(state.segments) >= 0).all()
            and np.array_equal(np.append(starts, length), np.append(0, ends))
            and _are_finite(state.score, length)
        )
    return isinstance(state, Values) and _is(state.value, np.float64, length)


def _is(array: Any, kind: type, *shape: int) -> bool:
    return bool(array.dtype == kind and array.shape == shape)


def _are_finite(array: Any, length: int) -> bool:
    return _is(array, np.float64, length) and bool(np.isfinite(array).all())


def _are_below(array: Any, limit: int, length: int) -> bool:
    return array.dtype.kind in "iu" and array.shape == (length,) and 0 <= array.min() <= array.max() < limit
