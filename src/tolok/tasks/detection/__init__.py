"""Object detection under the COCO and PASCAL VOC protocols."""

from tolok.tasks.detection.formats.recognise import detect

__all__ = ["detect"]
