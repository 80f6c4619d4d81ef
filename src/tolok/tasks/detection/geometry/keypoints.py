"""Keypoints, whose overlap is COCO's object keypoint similarity (OKS)."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tolok.common.arrays import Bools, Floats
from tolok.common.errors import InputError, quoted
from tolok.kernels import keypoints as kernel
from tolok.tasks.detection.geometry.base import Geometry, Pairs, Where, require_finite

# COCO's tolerances for the nose, eyes, ears, shoulders, elbows, wrists, hips, knees and ankles.
PERSON_SIGMAS = np.repeat([0.026, 0.025, 0.035, 0.079, 0.072, 0.062, 0.107, 0.087, 0.089], 2)[1:]
BOX_FILLED = 0.53  # the share of its box that a person covers, as MMPose and Ultralytics take it
LEAST_SIGMA = 1e-6


@dataclass(frozen=True)
class Keypoints(Geometry):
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


def wrong_count(numbers: int, sigmas: Floats) -> str:
    return (
        f"it has {numbers:,} numbers for keypoints, where a skeleton of {len(sigmas):,} has"
        f" {3 * len(sigmas):,}: x, y and visibility for each. For another skeleton give --sigmas, one for"
        " each keypoint."
    )


def read_sigmas(given: Sequence[str]) -> Floats:
    """The numbers of `--sigmas`, or else COCO's."""
    words = re.findall(r"[^\s,;\[\]]+", " ".join(given))
    for word in words:
        if not re.fullmatch(r"\d*\.?\d+(e-\d+)?", word) or not LEAST_SIGMA <= float(word) <= 1:
            raise InputError(
                f"--sigmas are numbers above 0 and at most 1, such as 0.026,0.025,0.025, not {quoted(word)}."
            )
    return np.array(words, np.float64) if words else PERSON_SIGMAS
