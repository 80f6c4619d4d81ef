"""Keypoints, whose overlap is COCO's object keypoint similarity (OKS)."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from tolok.common.arrays import Bools, Floats
from tolok.common.errors import InputError
from tolok.kernels import keypoints as kernel
from tolok.tasks.detection.geometry.base import Geometry, Pairs, Where, require_finite
from tolok.tasks.detection.geometry.skeleton import wrong_count

BOX_FILLED = 0.53  # the share of its box that a person covers, as MMPose and Ultralytics take it


class Keypoints(Geometry, frozen=True):
    """A true pose has the box and the area of its object; a detected one, those that its points span."""

    iou_type = "keypoints"
    noun = "keypoints"
    common = ("sigmas",)

    poses: Floats  # a row of x, y and visibility for each keypoint in turn
    sigmas: Floats

    @classmethod
    def from_points(cls, points: Floats, sigmas: Floats, where: Where) -> Self:
        """From an array of poses by keypoints by x, y and visibility, which is 0 where none is labelled."""
        if len(points) and points.shape[1:] != (len(sigmas), 3):
            raise InputError(f"{where(0)}: {wrong_count(math.prod(points.shape[1:]), sigmas)}")
        poses = np.ascontiguousarray(points, np.float64).reshape(len(points), 3 * len(sigmas))
        require_finite(poses, where, "a keypoint")
        box = np.empty((len(poses), 4))
        kernel.extents(poses, box)
        return cls(box, box[:, 2] * box[:, 3], poses, sigmas)

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        if not all(np.array_equal(part.sigmas, parts[0].sigmas) for part in parts):
            raise InputError("Some batches have other --sigmas than the rest. Give all the same.")
        return super().concat(parts)

    def reach(self, least: float) -> tuple[float, float]:
        return 0, math.inf

    def overlaps(self, truth: Self, pairs: Pairs) -> Floats:
        oks, weights = np.empty(len(pairs.found)), 1 / (8 * truth.sigmas**2)
        kernel.similarities(
            *(self.poses, pairs.found, truth.poses, truth.box, truth.area, pairs.truth),
            *(weights, pairs.least, np.empty_like(weights), oks),
        )
        return oks

    def digests(self) -> Floats:
        return self.poses

    def unlabelled(self) -> Bools:
        return self.poses[:, 2::3].max(axis=1) <= 0

    def points(self, row: int) -> Floats:
        pose = self.poses[row].reshape(-1, 3)
        return pose[pose[:, 2] > 0, :2]
