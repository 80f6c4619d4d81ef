"""Object detection under the COCO and PASCAL VOC protocols."""

from tolok.tasks.detection.formats.recognise import detect
from tolok.tasks.detection.formats.recognise import holds_boxes as may_claim

__all__ = ["detect", "may_claim"]
