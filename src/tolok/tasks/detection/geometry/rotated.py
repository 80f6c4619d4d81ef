"""Rotated boxes, kept as their four corners. Any quadrilateral whose sides do not cross will do."""

from typing import Self

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.kernels import quadrilaterals as kernel
from tolok.tasks.detection.geometry.base import Geometry, Pairs, Where, refuse, require_finite, share_of


class RotatedBoxes(Geometry, frozen=True):
    iou_type = "obb"
    noun = "rotated boxes"

    corners: Floats  # a row of x and y for each in turn, in the order that the kernel needs
    dented: Array  # uint8

    @classmethod
    def from_corners(cls, corners: Floats, where: Where) -> Self:
        """From the x and y of four corners each, in order either way round."""
        corners = np.array(corners, np.float64).reshape(-1, 4, 2)
        require_finite(corners, where, "a corner")
        area = _cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]) / 2
        corners[area < 0] = corners[area < 0, ::-1]
        lowest = corners.min(axis=1)
        extent = corners.max(axis=1) - lowest
        sides = np.roll(corners, -1, axis=1) - corners
        turns = _cross(np.roll(sides, 1, axis=1), sides)
        dents = turns < -1e-12 * (extent**2).sum(axis=1, keepdims=True)  # clear of rounding
        refuse(
            dents.sum(axis=1) > 1, where, "the sides of the box cross. Give its corners in order round it."
        )
        order = (dents.argmax(axis=1)[:, None] + np.arange(4)) % 4
        corners = np.take_along_axis(corners, order[..., None], axis=1).reshape(-1, 8)
        return cls(np.hstack([lowest, extent]), np.abs(area), corners, dents.any(axis=1).astype(np.uint8))

    def overlaps(self, truth: Self, pairs: Pairs) -> Floats:
        shared = np.empty(len(pairs.found))
        kernel.intersect(
            self.corners, pairs.found, truth.corners, truth.dented, pairs.truth, np.empty((64, 4)), shared
        )
        smaller = np.minimum(self.area.take(pairs.found), truth.area.take(pairs.truth))
        return share_of(shared.clip(0, smaller), self, truth, pairs)

    def digests(self) -> Floats:
        return self.corners

    def outlines(self, row: int) -> list[Floats]:
        return [self.corners[row].reshape(4, 2)]


def _cross(first: Floats, second: Floats) -> Floats:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
