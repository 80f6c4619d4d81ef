"""The parameters of a `COCOeval`, under pycocotools' names."""

from typing import Any

import numpy as np

from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.tasks.detection.geometry.skeleton import LEAST_SIGMA, PERSON_SIGMAS
from tolok.tasks.detection.matching import OUTCOME_BITS
from tolok.tasks.detection.protocols import COCO, SIZES

IOU_TYPES = ("bbox", "segm", "keypoints")
AREAS = {name: (max(low, 0), min(high, 1e10)) for name, (low, high) in SIZES.items()}
NAMES = (
    *("iouType", "imgIds", "catIds", "useCats", "iouThrs", "recThrs", "maxDets", "areaRng", "areaRngLbl"),
    *("kpt_oks_sigmas", "useSegm"),
)


class Params:
    """What to evaluate. A name that would have no effect cannot be set."""

    def __init__(self, iouType: str = "segm") -> None:
        is_pose = iouType == "keypoints"
        self.iouType = iouType
        self.imgIds: Any = []
        self.catIds: Any = []
        self.useCats = 1
        self.iouThrs = np.array(COCO.thresholds)
        self.recThrs = np.array(COCO.points)
        self.maxDets = [20] if is_pose else [1, 10, 100]
        self.areaRngLbl = [name for name in AREAS if not (is_pose and name == "small")]
        self.areaRng = [list(AREAS[name]) for name in self.areaRngLbl]
        self.useSegm = None
        if is_pose:
            self.kpt_oks_sigmas = PERSON_SIGMAS.copy()

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in NAMES:
            raise AttributeError(f"COCOeval has no parameter {quoted(name)}.{suggestion(name, NAMES)}")
        if name == "iouType" and value not in IOU_TYPES:
            raise InputError(f"iouType is one of {listing(IOU_TYPES)}, not {quoted(value)}.")
        if name == "useSegm" and value is not None:
            raise InputError("params.useSegm is not read. Give iouType 'segm' or 'bbox'.")
        super().__setattr__(name, value)

    def settle(self) -> None:
        """Sort the lists as pycocotools does, and refuse what cannot be evaluated."""
        self.imgIds, self.maxDets = np.unique(self.imgIds).tolist(), sorted(map(int, self.maxDets))
        if self.useCats:
            self.catIds = np.unique(self.catIds).tolist()
        iou, recall, areas = (np.asarray(each, float) for each in (self.iouThrs, self.recThrs, self.areaRng))
        sigmas, labels = np.asarray(getattr(self, "kpt_oks_sigmas", []), float), len(self.areaRngLbl)
        rules = {
            "iouThrs must be a list of numbers above 0": iou.ndim == 1 and iou.size and iou.min() > 0,
            "recThrs must be a rising list": recall.ndim == 1 and (np.diff(recall) >= 0).all(),
            "maxDets must be a list of numbers from 1": min(self.maxDets, default=0) >= 1,
            "areaRng must have two areas for each of areaRngLbl": areas.shape == (labels, 2),
            f"areaRng can hold up to {OUTCOME_BITS} ranges": labels <= OUTCOME_BITS,
            "useCats must be 1 for keypoints": self.useCats or not sigmas.size,
            "kpt_oks_sigmas must be set for iouType 'keypoints', and for no other": (
                bool(sigmas.size) == (self.iouType == "keypoints")
            ),
            "kpt_oks_sigmas must be a list of numbers above 0": sigmas.ndim == 1
            and all(sigmas >= LEAST_SIGMA),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"params.{rule}.")

    def differences(self, other: "Params") -> list[str]:
        """The names of the parameters that are not the same in both."""
        pairs = {name: (getattr(self, name, ()), getattr(other, name, ())) for name in NAMES}
        return [name for name, pair in pairs.items() if not np.array_equal(*pair)]
