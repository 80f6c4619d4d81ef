"""pycocotools' summary: its figures, and its lines, which scripts parse."""

from collections.abc import Iterator, Mapping

import numpy as np

from tolok.coco.params import Params
from tolok.common.arrays import Floats
from tolok.common.errors import InputError

TITLES = {"precision": "Average Precision  (AP)", "recall": "Average Recall     (AR)"}


def summary(arrays: Mapping[str, Floats], params: Params) -> Iterator[tuple[float, str]]:
    """Each figure with its line. It is -1 where there is no object, or `params` lack what it is read at."""
    thresholds = np.asarray(params.iouThrs, float)
    for kind, iou, size, limit in _rows(params):
        values = arrays[kind] if iou is None else arrays[kind][thresholds == iou]
        values = values[..., np.equal(params.maxDets, limit)][..., np.array(params.areaRngLbl) == size, :]
        mean = float(values[values > -1].mean()) if (values > -1).any() else -1.0
        ious = f"{thresholds[0]:.2f}:{thresholds[-1]:.2f}" if iou is None else f"{iou:.2f}"
        yield mean, f" {TITLES[kind]} @[ IoU={ious:<9} | area={size:>6} | maxDets={limit:>3} ] = {mean:.3f}"


def _rows(params: Params) -> list[tuple[str, float | None, str, int]]:
    if params.iouType == "keypoints":
        parts = (None, "all"), (0.5, "all"), (0.75, "all"), (None, "medium"), (None, "large")
        return [(kind, iou, size, 20) for kind in TITLES for iou, size in parts]
    if len(params.maxDets) < 3:
        raise InputError("summarize() needs three limits in params.maxDets, such as [1, 10, 100].")
    limits, sizes = params.maxDets[:3], ("small", "medium", "large")
    return [
        ("precision", None, "all", 100),  # whatever the limits are
        *(("precision", iou, "all", limits[2]) for iou in (0.5, 0.75)),
        *(("precision", None, size, limits[2]) for size in sizes),
        *(("recall", None, "all", limit) for limit in limits),
        *(("recall", None, size, limits[2]) for size in sizes),
    ]
