"""Intersection over union, for use by itself."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.kernels.box_overlap import overlaps
from tolok.tasks.detection.formats.memory import read_per_image


def box_iou(
    first: ArrayLike, second: ArrayLike, box_format: Literal["xyxy", "xywh", "cxcywh"] = "xyxy"
) -> Floats:
    """The IoU of each of n boxes with each of m others, as an n by m array. A box without area has 0."""
    if box_format not in ("xyxy", "xywh", "cxcywh"):
        raise InputError(f"box_format is xyxy, xywh or cxcywh, not {quoted(box_format)}.")
    a, b = (
        read_per_image({"boxes": boxes}, name, box_format).box
        for name, boxes in (("first", first), ("second", second))
    )
    iou = np.empty((len(a), len(b)))
    overlaps(a, b, iou)
    return iou
