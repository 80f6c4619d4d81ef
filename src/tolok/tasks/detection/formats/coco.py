"""COCO JSON: a list of results, or a whole data set."""

import mmap
import os

import numpy as np

from tolok.common.arrays import Floats
from tolok.io.readers.text import opened
from tolok.tasks.detection.formats.coco_columns import boxes_of
from tolok.tasks.detection.formats.coco_plain import (
    read_plain,
)
from tolok.tasks.detection.formats.parsed import (
    Boxes,
)
from tolok.tasks.detection.formats.shapes import (
    COCO_FIELDS,
    Asked,
)

GLANCE = 4096


def read_coco(path: str, is_truth: bool, asked: Asked) -> Boxes | None:
    """Read a COCO file, the quick way if it is plain. None if it is a LabelMe file."""
    if os.path.isfile(path) and os.path.getsize(path):
        # Mapped, since taking fresh memory for a copy can cost as much as parsing it.
        with opened(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as data:
            iou_type = asked.iou_type or _likely_type(data[:GLANCE])
            plain = read_plain(data, is_truth, iou_type)
        # A guess stands only if no record has a box after all.
        if plain and (iou_type in (asked.iou_type, "bbox") or _are_only_shapes(plain.columns["bbox"])):
            return boxes_of(*plain, path, is_truth, asked._replace(iou_type=iou_type))
    from tolok.tasks.detection.formats.coco_records import read_records

    return read_records(path, is_truth, asked)


def _likely_type(head: bytes) -> str:
    held = (iou_type for iou_type, name in COCO_FIELDS.items() if f'"{name}"'.encode() in head)
    return "bbox" if b'"bbox"' in head else next(held, "bbox")


def _are_only_shapes(box: Floats) -> bool:
    return len(box) > 0 and bool(np.isnan(box).all())
