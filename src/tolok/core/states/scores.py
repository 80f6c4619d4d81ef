"""Sorted scores: the state of ROC-AUC, average precision, the curves and the counts at any threshold."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.elementwise import PerSlice
from tolok.core.states.confusion import Counts
from tolok.core.states.outcomes import Outcomes
from tolok.kernels.ranks import sweep


class Areas(NamedTuple):
    """What one sweep of the threshold gives, with the classes on the last axis."""

    ordered_pairs: Floats
    precisions: Floats
    positives: Floats
    negatives: Floats


def swept(score: Floats, weight: Floats, segments: Ints) -> Floats:
    """The fields of `Areas` on a first axis, for each row of `weight` and each segment."""
    draws, flat = weight[None] if weight.ndim == 1 else weight, segments.reshape(-1, 3)
    out = np.empty((4, *weight.shape[:-1], *segments.shape[:-1]))
    sweep(score, draws, flat, out.reshape(4, len(draws), len(flat)))
    return out


class SortedScores(Outcomes, frozen=True, kw_only=True):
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
        return Areas(*swept(self.score, self.weight, self.segments))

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


class SlicedScores(SortedScores, frozen=True):
    """One class's scores in many slices, which follow one another. `segments` has a first axis for them."""

    def summed(self, values: Floats) -> Floats:
        if values is self.count:
            return (self.segments[:, 0, 2] - self.segments[:, 0, 0]).astype(float)
        return np.add.reduceat(values, self.segments[:, 0, 0])
