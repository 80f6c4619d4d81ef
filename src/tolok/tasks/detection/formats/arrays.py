"""Boxes as bare arrays: one for each image, or one for all with the image's id in front."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError
from tolok.tasks.detection.formats import frameworks
from tolok.tasks.detection.formats.lines import refuse_late_confidence, split_confidence
from tolok.tasks.detection.formats.memory import image_id_of, read_per_image
from tolok.tasks.detection.formats.parsed import (
    Boxes,
    encode,
    to_array,
)


def is_arrays_by_id(value: Any) -> bool:
    is_filled = isinstance(value, Mapping) and bool(value)
    return is_filled and all(getattr(each, "ndim", 0) == 2 for each in value.values())


def read_arrays_by_id(value: Mapping[Any, Any], source: str, layout: str | None, is_truth: bool) -> Boxes:
    boxes = read_arrays(list(value.values()), source, layout, is_truth)
    boxes.ids, boxes.numbered = [image_id_of(key, source) for key in value], False
    return boxes


def read_arrays(value: Any, source: str, layout: str | None, is_truth: bool) -> Boxes:
    """Rows as in a text file: an array for each image, or one array with the image's id in front."""
    per_image = isinstance(value, list | tuple) and not (value and _is_row(value[0]))
    parts: Sequence[Floats] = [
        to_array(part, source, np.float64) for part in (value if per_image else [value])
    ]
    if not is_truth and layout in (None, "xyxy") and _are_boxes_data(parts, per_image):
        boxes = read_per_image(list(map(frameworks.of_boxes_data, parts)), source, "xyxy")
        boxes.notes = [
            f"The rows of {source} are read as Ultralytics' boxes.data: corners, confidence, class."
        ]
        return boxes
    width = (5 if is_truth else 6) + (not per_image)
    if any(part.size and part.shape[1:] != (width,) for part in parts):
        row = "class, box" if is_truth else "class, confidence, box"
        raise InputError(
            f"Cannot read {source} as boxes. Give a list of dicts with 'boxes', 'labels' and 'scores', a"
            f" table, an array for each image with rows of {row}, or one array with rows of image, {row}."
        )
    if layout is None and any(part.size for part in parts):
        raise InputError(
            f"An array does not tell the layout of {source}. Give box_format: xyxy, xywh, cxcywh or yolo."
        )
    rows = [part.reshape(-1, width) for part in parts]
    if layout != "yolo" and rows:
        refuse_late_confidence(np.concatenate(rows)[:, 1 + (not per_image) :], source)
    boxes = read_per_image(
        [_fields(part if per_image else part[:, 1:], layout) for part in rows], source, "xywh"
    )
    boxes.notes = []
    if per_image:
        return boxes
    boxes.kind, boxes.numbered, boxes.where = "an array", False, lambda row: f"{source}, row {row}"
    boxes.refuse(rows[0][:, 0] != np.floor(rows[0][:, 0]), "the image's id is not a whole number.")
    boxes.image, boxes.ids = encode(rows[0][:, 0])
    return boxes


def _are_boxes_data(parts: Sequence[Floats], per_image: bool) -> bool:
    """Whether these are Ultralytics' `boxes.data`. In a single array, a seventh column is the image's id."""
    filled = [part for part in parts if part.size]
    return bool(filled) and all(
        frameworks.is_boxes_data(part) and (per_image or part.shape[1] == 6) for part in filled
    )


def _is_row(value: Any) -> bool:
    return (array := to_array(value, "Each image's boxes")).ndim == 1 and array.size > 0


def _fields(rows: Floats, layout: str | None) -> dict[str, Array]:
    box, score = split_confidence(rows[:, 1:], layout or "xywh")
    return {"labels": rows[:, 0], "boxes": box} | ({} if score is None else {"scores": score})
