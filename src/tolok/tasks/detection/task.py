"""What can be asked of a detector."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Self

from msgspec import field
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.core.metric import Parameter
from tolok.core.names import MetricName
from tolok.core.tally import Tally
from tolok.core.targets import shown_for
from tolok.core.task import Task
from tolok.tasks.detection.protocols import USUAL_IOU, Protocol
from tolok.tasks.detection.scene import FREQUENCIES, Scene

IOU = Parameter("iou", "the IoU threshold", 0.5, most=1)
ONE_IOU = replace(IOU, required=True, selects=True)
RATES = ["precision", "recall", "f1"]


class Detection(Task, kw_only=True):
    unit = "image"
    units = "images"

    protocol: Protocol
    scored: bool = True
    in_pixels: bool = True
    iou_type: str = "bbox"
    frequencies: dict[str, str] = field(default_factory=dict)

    def about(self, scene: Scene) -> Self:
        """The same question, asked of this scene."""
        score, threshold = scene.found.score, self.settings.threshold
        if not scene.scored and threshold is not None:
            raise InputError("--threshold needs confidences, and the detections have none.")
        if threshold is None and score.min(initial=0) >= 0 and score.max(initial=0) <= 1:
            threshold = 0.5
        classes = tuple(scene.classes)
        return replace(
            self,
            classes=classes,
            threshold=threshold,
            scored=scene.scored,
            has_decisions=not scene.scored,
            in_pixels=scene.in_pixels,
            iou_type=scene.iou_type,
            frequencies=scene.frequencies,
        )

    @property
    def cut_off(self) -> float:
        """The confidence from which a detection counts. Without a threshold, every one does."""
        return -math.inf if self.threshold is None else self.threshold

    @cached_property
    def iou(self) -> float:
        """The IoU of tables and findings: the usual one, unless the metrics only ask for others."""
        found = ((name, name.lookup(self.name)) for name in map(MetricName.parse, shown_for(self)))
        asked = [name.parameter or USUAL_IOU for name, own in found if own and own[0].parameter is IOU]
        return USUAL_IOU if USUAL_IOU in asked or not asked else asked[0]

    def default_metrics(self) -> list[str]:
        if not self.scored:
            return RATES
        names = ["map"]
        limit = self.protocol.limit if self.protocol.name in ("coco", "lvis") else None
        if limit and self.iou_type == "keypoints":
            names += ["map@0.5", "map@0.75", "map_medium", "map_large"]
            names += [f"mar@{limit}", "mar@iou=0.5", "mar@iou=0.75", "mar_medium", "mar_large"]
        elif limit:
            names += ["map@0.5", "map@0.75", "map_small", "map_medium", "map_large"]
            if not self.protocol.federated:
                names += [f"mar@{most}" for most in (1, 10) if most < limit]
            elif self.frequencies:
                names += [f"map_{frequency}" for frequency in FREQUENCIES]
            names += [f"mar@{limit}", "mar_small", "mar_medium", "mar_large"]
        return names + ([] if self.settings.threshold is None else RATES)


def detection_of(tally: Tally) -> Detection:
    assert isinstance(tally.task, Detection)
    return tally.task
