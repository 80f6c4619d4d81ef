"""The rules of each benchmark, as settings of one matcher and one accumulator."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.tasks.detection.scene import CROWD, DIFFICULT, IGNORE

# Areas in square pixels. As in COCO, a box on a boundary belongs to both sides of it.
SIZES = {"all": (-np.inf, np.inf), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}
USUAL_IOU = 0.5


class Protocol(Struct, frozen=True):
    name: str
    described: str
    thresholds: tuple[float, ...]  # of IoU, rising
    points: tuple[float, ...]  # the recalls at which precision is read; none means at every one
    limit: int | None  # detections of one class in one image, or of all classes if `federated`
    next_best: bool  # a detection whose best object is taken may try another
    extra_pixel: bool  # a box includes both of its edges
    ignored: int  # flags of objects that need not be found
    reusable: int  # flags of objects that excuse any number of detections
    crowds: int  # flags of objects that a detection need only lie inside
    federated: bool = False  # a detection is false only where its class is fully labelled

    def locate(self, iou: float | None) -> tuple[tuple[float, ...], slice]:
        """The thresholds to match at for this IoU (None for all of the protocol's), and its place in them."""
        thresholds = self.thresholds
        if iou is None:
            return thresholds, slice(None)
        for step, threshold in enumerate(thresholds):
            if abs(threshold - iou) < 1e-12:
                return thresholds, slice(step, step + 1)
        return (iou,), slice(None)


def _voc(name: str, described: str, points: tuple[float, ...]) -> Protocol:
    flags = CROWD | IGNORE | DIFFICULT
    return Protocol(name, described, (USUAL_IOU,), points, None, False, True, flags, flags, crowds=0)


# COCO's figures depend on how linspace rounds; VOC 2007's tenths are exact.
COCO = Protocol(
    "coco",
    "IoU 0.50 to 0.95, 101 recall points",
    thresholds=tuple(np.linspace(0.5, 0.95, 10).tolist()),
    points=tuple(np.linspace(0, 1, 101).tolist()),
    limit=100,
    next_best=True,
    extra_pixel=False,
    ignored=CROWD | IGNORE,
    reusable=CROWD,
    crowds=CROWD,
)
COCO_KEYPOINTS = replace(COCO, described="OKS 0.50 to 0.95, 101 recall points", limit=20)
LVIS = replace(
    COCO,
    name="lvis",
    described=f"federated labels, {COCO.described}",
    limit=300,
    ignored=IGNORE,
    reusable=0,
    crowds=0,
    federated=True,
)
VOC = _voc("voc", "IoU 0.5, area under the interpolated curve", ())
VOC07 = _voc("voc07", "IoU 0.5, 11 recall points", tuple(tenth / 10 for tenth in range(11)))
PROTOCOLS = {protocol.name: protocol for protocol in (COCO, LVIS, VOC, VOC07)}
