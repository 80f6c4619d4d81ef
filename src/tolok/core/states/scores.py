"""Sorted scores: the state of ROC-AUC, average precision, the curves and the counts at any threshold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.elementwise import PerSlice
from tolok.common.parallel import SPAN, in_parallel, spans
from tolok.core.states.confusion import Counts
from tolok.core.states.outcomes import Outcomes, one_each
from tolok.kernels.ranks import split_scores, sweep


class Areas(NamedTuple):
    """What one sweep of the threshold gives, with the classes on the last axis."""

    ordered_pairs: Floats
    precisions: Floats
    positives: Floats
    negatives: Floats


@dataclass(frozen=True, kw_only=True)
class SortedScores(Outcomes):
    """Scores in order, class by class.

    Each class has a segment of `score`: its negatives in rising order, then its positives.
    """

    score: Floats
    segments: Ints  # per class: where it starts, where its positives start, where it ends

    @property
    def unit_weight(self) -> PerSlice:
        # A row is in every class's segment, and must count once.
        return super().unit_weight / (1 if self.unit is None else len(self.segments))

    @cached_property
    def areas(self) -> Areas:
        weight, segments = self.weight, self.segments.reshape(-1, 3)
        draws = weight[None] if weight.ndim == 1 else weight
        out = np.empty((4, *weight.shape[:-1], *self.segments.shape[:-1]))
        sweep(self.score, draws, segments, out.reshape(4, len(draws), len(segments)))
        return Areas(out[0], out[1], out[2], out[3])  # quicker than unpacking, which ends in an IndexError

    def sides(self, segment: int = 0) -> tuple[slice, slice]:
        """Where a class's negatives and its positives are."""
        start, split, end = self.segments[segment]
        return slice(start, split), slice(split, end)

    def thresholds(self, segment: int = 0) -> Floats:
        """Every distinct score, highest first."""
        start, _, end = self.segments[segment]
        return np.unique(self.score[start:end])[::-1]

    def weight_from(self, side: slice, cuts: Floats, strictly: bool = False) -> Floats:
        """The weight on one side that is at or above each cut."""
        above = np.append(np.cumsum(self.weight[side][::-1])[::-1], 0.0)
        return above[np.searchsorted(self.score[side], cuts, "right" if strictly else "left")]

    def counts_at(self, thresholds: Floats, segment: int = 0) -> Counts:
        cuts = np.append(thresholds, -np.inf)
        fp, tp = (self.weight_from(side, cuts) for side in self.sides(segment))
        return Counts(tp[:-1], fp[:-1], tp[-1] - tp[:-1], fp[-1] - fp[:-1])


class SlicedScores(SortedScores):
    """One class's scores in many slices, which follow one another. `segments` has a first axis for them."""

    def summed(self, values: Floats) -> Floats:
        if values is self.count:
            return (self.segments[:, 0, 2] - self.segments[:, 0, 0]).astype(float)
        return np.add.reduceat(values, self.segments[:, 0, 0])


def sort_scores_by_slice(
    positive: Bools, scores: Floats, weight: Floats | None, starts: Ints
) -> SlicedScores:
    ends = np.append(starts[1:], len(scores))
    splits = ends - np.add.reduceat(positive, starts, dtype=np.int64)
    segments = np.column_stack([starts, splits, ends]).astype(np.longlong)
    if weight is not None:
        order = np.empty(len(scores), np.int64)
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            rising = start + scores[start:end].argsort()
            order[start:end] = rising[positive[rising].argsort(kind="stable")]
        fields = one_each(len(scores), weight[order])
        return SlicedScores(score=scores[order].astype(np.float64), segments=segments[:, None], **fields)
    score, flags = np.empty(len(scores)), np.ascontiguousarray(positive).view(np.uint8)
    scores = np.ascontiguousarray(scores, np.float64)
    for start, split, end in segments.tolist():
        split_scores(flags[start:end], scores[start:end], start, split, score)
        score[start:split].sort()
        score[split:end].sort()
    return SlicedScores(score=score, segments=segments[:, None], **one_each(len(score)))


def sort_scores(
    columns: Sequence[tuple[Bools, Floats]], weight: Floats | None, unit: Ints | None
) -> SortedScores:
    """Sort the scores, into one segment per column of (is positive, finite score)."""
    rows = len(columns[0][1])
    score = np.empty(rows * len(columns))
    bounds = [
        (at * rows, (at + 1) * rows - int(np.count_nonzero(positive)), (at + 1) * rows)
        for at, (positive, _) in enumerate(columns)
    ]
    segments, work = np.array(bounds, np.longlong), 4 * len(score)  # a sort costs several passes
    if weight is None and unit is None:
        for (positive, scores), (start, split, _) in zip(columns, bounds, strict=True):
            _split(positive, scores, start, split, score)
        in_parallel(_sort, [part for a, b, c in bounds for part in (score[a:b], score[b:c])], work)
        return SortedScores(score=score, segments=segments, **one_each(len(score)))

    carried = [None if each is None else np.empty(len(score), each.dtype) for each in (weight, unit)]

    def sort_side(job: tuple[int, bool]) -> None:
        (positive, scores), side = columns[job[0]], job[1]
        place = slice(*segments[job[0], side : side + 2])
        members = np.flatnonzero(positive == side)
        order, score[place] = _in_order(scores[members].astype(np.float64, copy=False))
        members = members[order]
        for values, out in zip((weight, unit), carried, strict=True):
            if values is not None and out is not None:
                out[place] = values[members]

    in_parallel(sort_side, [(i, side) for i in range(len(columns)) for side in (False, True)], work)
    return SortedScores(score=score, segments=segments, **one_each(len(score), *carried))


def _in_order(values: Floats) -> tuple[Ints, Floats]:
    """The order that sorts the values, and the sorted values.

    NumPy sorts numbers several times as fast as it finds their order. So each value's last binary digits
    make way for its position, and the few values that only those digits tell apart are put right after.
    """
    positions, bits = (1 << len(values).bit_length()) - 1, values.view(np.int64)
    keys = bits >> 63
    keys &= np.iinfo(np.int64).max
    keys ^= bits  # whole numbers in the order of the floats, negative ones included
    keys &= ~positions
    keys |= np.arange(len(values))
    keys.sort()
    order = keys & positions
    values = values[order]
    if (values[1:] < values[:-1]).any():
        is_close = (keys[1:] ^ keys[:-1]).view(np.uint64) <= positions
        close = np.flatnonzero(np.append(is_close, False) | np.append(False, is_close))
        rising = close[np.argsort(values[close])]
        order[close], values[close] = order[rising], values[rising]
    return order, values


def _split(positive: Bools, score: Floats, low: int, high: int, out: Floats) -> None:
    flags, jobs = np.ascontiguousarray(positive).view(np.uint8), []
    for rows in spans(len(score), SPAN // 4):
        jobs.append((flags[rows], score[rows], low, high, out))
        found = int(np.count_nonzero(positive[rows]))
        low, high = low + rows.stop - rows.start - found, high + found
    # Widened a span at a time, so that float32 or strided scores need no whole copy.
    in_parallel(lambda job: split_scores(job[0], np.ascontiguousarray(job[1], np.float64), *job[2:]), jobs)


def _sort(part: Floats) -> None:
    """Files often come sorted by score, and NumPy's sort gains nothing from that."""
    if len(part) > 4096:
        glance = part[:: len(part) // 64]
        if all((each[:-1] <= each[1:]).all() for each in (glance, part)):
            return
        if all((each[:-1] >= each[1:]).all() for each in (glance, part)):
            part[:] = part[::-1].copy()
            return
    part.sort()
