"""Intervals that are made from others, to take in what those leave out."""

from __future__ import annotations

import math
from typing import Any, Protocol, runtime_checkable

from msgspec import Struct
from msgspec.structs import replace

from tolok.common.elementwise import PerSlice, where
from tolok.core.tuning import BURSTS
from tolok.stats.bounds import Bounds, Moments, Proportion, Sampled, Uncertainty


class Spanning(Struct, frozen=True):
    """An interval from the lowest bound of several to the highest."""

    parts: tuple[Uncertainty, ...]

    def bounds(self, confidence: float) -> Bounds:
        lows, highs = zip(*(each.bounds(confidence) for each in self.parts), strict=True)
        return min(lows), max(highs)


class Widened(Struct, frozen=True):
    """Takes in a known error of the value itself."""

    inner: Uncertainty
    error: float
    range: Bounds

    def bounds(self, confidence: float) -> Bounds:
        low, high = self.inner.bounds(confidence)
        return max(self.range[0], low - self.error), min(self.range[1], high + self.error)


class PartlyUnseen(Struct, frozen=True):
    """An average of which a `share` has no cases, and so may lie anywhere in the range."""

    inner: Uncertainty
    share: PerSlice
    range: Bounds

    def bounds(self, confidence: float) -> Bounds:
        low, high = (
            where(self.share > 0, (1 - self.share) * bound + self.share * end, bound)
            for bound, end in zip(self.inner.bounds(confidence), self.range, strict=True)
        )
        return low, high


class FromBlocks(Struct, frozen=True):
    """An interval whose variance is taken from a few large blocks, and so needs Student's t.

    It is never narrower than `inner`, which has the units within the blocks as independent.
    """

    inner: Sampled
    effect: float  # the blocks' variance over that of `inner`
    freedom: float
    bursts: float  # of errors, which the effect was measured on

    def bounds(self, confidence: float) -> Bounds:
        from scipy.special import ndtri, stdtrit

        level = (1 + confidence) / 2
        doubt = (stdtrit(self.freedom, level) / ndtri(level)) ** 2
        unseen = BURSTS * math.sqrt(max(0.0, self.effect - 1)) / max(1.0, self.bursts)
        return self.inner.inflated(max(1.0, (self.effect + unseen) * doubt)).bounds(confidence)

    def grown(self, factor: float, value: float) -> FromBlocks:
        return replace(self, inner=grown(self.inner, factor, value), bursts=self.bursts * factor)


class Crossed(Struct, frozen=True):
    """An interval under several factors at once (Cameron, Gelbach and Miller, 2011).

    Squared margins add up, less what each has counted again: that of the `cells` where all factors meet.
    """

    value: float
    parts: tuple[Uncertainty, ...]
    cells: Uncertainty
    range: Bounds

    def bounds(self, confidence: float) -> Bounds:
        sides = zip(*(each.bounds(confidence) for each in (self.cells, *self.parts)), strict=True)
        below, above = (
            math.sqrt(crossed_variance(*((bound - self.value) ** 2 for bound in side))) for side in sides
        )
        return max(self.range[0], self.value - below), min(self.range[1], self.value + above)

    def grown(self, factor: float, value: float) -> Crossed:
        cells, *parts = (grown(each, factor, value) for each in (self.cells, *self.parts))
        return Crossed(value, tuple(parts), cells, self.range)


def crossed_variance(of_cells: float, *of_factors: float) -> float:
    """The largest factor's variance, and what each other has beyond that of the cells."""
    largest, *others = sorted(of_factors, reverse=True)
    return largest + sum(each - of_cells for each in others if each > of_cells)


@runtime_checkable
class GrowsByParts(Protocol):
    """An interval that is made from others, and narrows as they do."""

    @property
    def parts(self) -> tuple[Uncertainty, ...]: ...

    def grown(self, factor: float, value: float) -> Uncertainty: ...


def limits_of(known: Uncertainty | None) -> Bounds:
    """The range of the value that an uncertainty is about."""
    return limits_of(known.inner) if isinstance(known, FromBlocks) else getattr(known, "range", (0.0, 1.0))


def can_grow(known: Uncertainty | None) -> bool:
    """Whether it is known how the interval narrows as the test set grows."""
    if isinstance(known, GrowsByParts):
        return all(map(can_grow, known.parts))
    if isinstance(known, Moments):  # unless there are too few units to show how large an error can be
        return all(map(math.isfinite, known.extremes))
    return can_grow(known.inner) if isinstance(known, FromBlocks) else isinstance(known, Proportion)


def grown(known: Any, factor: float, value: float) -> Any:
    """The uncertainty of a test set `factor` times the size that gave `value`, for one that `can_grow`."""
    return known.grown(factor, value)
