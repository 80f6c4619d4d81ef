"""Upright boxes."""

from typing import Self

import numpy as np

from tolok.common.arrays import Floats
from tolok.kernels import box_overlap as kernel
from tolok.tasks.detection.geometry.base import Geometry, Pairs


class UprightBoxes(Geometry, frozen=True):
    iou_type = "bbox"
    noun = "upright boxes"
    common = ("extra",)

    extra: float = 0  # the last pixel, which VOC counts

    def reach(self, least: float) -> tuple[float, float]:
        return 0.99 * least, self.extra  # clear of rounding

    def overlaps(self, truth: Self, pairs: Pairs) -> Floats:
        iou = np.empty(len(pairs.found))
        kernel.paired(self.box, pairs.found, truth.box, pairs.truth, pairs.crowd, self.extra, iou)
        return iou

    def digests(self) -> Floats:
        return self.box

    def outlines(self, row: int) -> list[Floats]:
        return [self.box[row, :2] + self.box[row, 2:] * [[0, 0], [1, 0], [1, 1], [0, 1]]]
