"""Polygons, and the runs of pixels that they cover."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel
from tolok.kernels import polygons as kernel
from tolok.tasks.detection.geometry.base import Where, offsets, refuse, require_finite

Done = TypeVar("Done")

CROSSINGS_AT_ONCE = 1 << 16
MOST_CROSSINGS = 10_000_000  # of one shape
MOST_CROSSINGS_IN_ALL = 500_000_000  # each takes memory, however few points there are
MOST_POINTS = 1_000_000


class Polygons(NamedTuple):
    """Shapes that are each the union of some rings."""

    numbers: Floats  # x, y, x, y and so on, ring after ring
    lengths: Ints  # how many numbers each ring has
    rings: Ints  # how many rings each shape has

    def require_sound(self, where: Where) -> None:
        owner = np.repeat(np.arange(len(self.rings)), self.rings)
        refuse(
            (self.lengths < 6) | (self.lengths % 2 == 1),
            lambda ring: where(owner[ring]),
            "a polygon must be a list of x and y for at least three points.",
        )
        points = np.bincount(owner, self.lengths / 2)
        refuse(
            points > MOST_POINTS,
            where,
            f"the polygons have over {MOST_POINTS:,} points, the limit. Give RLE.",
        )
        require_finite(self.numbers, lambda at: where(np.repeat(owner, self.lengths)[at]), "a polygon")

    def scaled(self, scale: Floats) -> "Polygons":
        """With each shape's x and y multiplied by its row of `scale`. The polygons must be sound."""
        if (scale == 1).all():
            return self
        factors = np.repeat(np.repeat(scale, self.rings, axis=0), self.lengths // 2, axis=0)
        return self._replace(numbers=self.numbers * factors.ravel())


def in_batches(
    polygons: Polygons, size: Ints, where: Where, keep: Callable[[Ints, Ints, Ints], Done]
) -> list[Done]:
    """Fill a few shapes at a time. `keep` gets their edges, where each one's start, and their sizes."""
    polygons.require_sound(where)
    corners = np.empty((len(polygons.numbers) // 2, 2), np.int64)
    kernel.snap(np.ascontiguousarray(polygons.numbers, np.float64), corners.ravel())
    corner_starts, ring_starts = offsets(polygons.lengths // 2), offsets(polygons.rings)
    ring_size, counts = np.repeat(size, polygons.rings, axis=0), np.empty(len(polygons.lengths), np.int64)
    kernel.count_crossings(corners, corner_starts, ring_size, counts)
    key_starts = offsets(counts)[ring_starts]
    refuse(
        np.diff(key_starts) > MOST_CROSSINGS,
        where,
        f"the polygon's sides span over {MOST_CROSSINGS:,} columns of pixels, the limit. Give it as RLE.",
    )
    if key_starts[-1] > MOST_CROSSINGS_IN_ALL:
        first_over = int((key_starts[1:] > MOST_CROSSINGS_IN_ALL).argmax())
        raise InputError(
            f"{where(first_over)}: the sides of the polygons up to here span over {MOST_CROSSINGS_IN_ALL:,}"
            " columns of pixels in all, the limit. Give them as RLE."
        )

    def fill(batch: tuple[int, int]) -> Done:
        first, last = batch
        rings = slice(ring_starts[first], ring_starts[last])
        starts = key_starts[first : last + 1] - key_starts[first]
        keys = np.empty(starts[-1], np.int64)
        kernel.crossings(corners, corner_starts[rings.start :], ring_size[rings], keys)
        keys.sort()
        keys[1::2] |= 1
        if (polygons.rings[first:last] > 1).any():  # sort the rings of each shape together
            keys &= (1 << 33) - 1
            keys |= np.repeat(np.arange(last - first) << 33, np.diff(starts))
            keys.sort(kind="stable")
        edges, ends = np.empty_like(keys), np.zeros_like(starts)
        kernel.unite(keys, starts, edges, ends[1:])
        return keep(edges[: ends[-1]], ends, size[first:last])

    cuts = np.flatnonzero(np.diff(key_starts[:-1] // CROSSINGS_AT_ONCE, prepend=-1))
    return in_parallel(fill, pairwise([*cuts.tolist(), len(size)]))
