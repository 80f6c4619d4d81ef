"""YOLO's rotated boxes: `class x1 y1 x2 y2 x3 y3 x4 y4 [confidence]`, as shares of the image."""

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.tasks.detection.formats.lines import Lines, words_of
from tolok.tasks.detection.formats.long_lines import AFTER_CONFIDENCE, READ_AS, TRACKS
from tolok.tasks.detection.formats.parsed import Boxes, encode, to_numbers
from tolok.tasks.detection.formats.rotation import boxes_around, give_corners
from tolok.tasks.detection.geometry.base import refuse, require_finite

ROUNDING = 2e-3  # of corners that were saved with three decimals or more


def are_rotated_boxes(lines: Lines) -> bool:
    """Whether every line is a rectangle. As shares of an oblong image, that is a parallelogram."""
    if not lines.texts or len(words_of(lines.texts[0])) not in (9, 10, 11):
        return False
    try:
        corners = _fields(lines, False)[1][:, :8].reshape(-1, 4, 2)
    except InputError:
        return False
    skew = corners[:, 0] + corners[:, 2] - corners[:, 1] - corners[:, 3]
    return bool((np.abs(skew) <= ROUNDING).all())


def read_rotated(lines: Lines, source: str, is_truth: bool) -> Boxes:
    labels, numbers = _fields(lines, is_truth)
    corners = numbers[:, :8].reshape(-1, 4, 2)
    score = numbers[:, 8].copy() if numbers.shape[1] > 8 else None
    if score is not None:
        refuse(
            score > 1, lines.where, "the confidence is above 1. If it is a tracker's id, use save_conf=True."
        )
    box = boxes_around(corners)
    boxes = Boxes(
        *(source, "text files (four corners)", lines.where, lines.image, *encode(labels), box, score),
        files=list(lines.files),
        notes=[READ_AS[TRACKS].format(source)] if numbers.shape[1] > 9 else [],
    )
    give_corners(boxes, corners, "obb")
    if len(box) and np.abs(corners).max() <= 1:  # even if every box fills its image, and so has no fraction
        boxes.relative = True
    return boxes


def _fields(lines: Lines, is_truth: bool) -> tuple[list[str], Floats]:
    """The class of each line, and its numbers."""
    rows = list(map(words_of, lines.texts))
    width = len(rows[0]) - 1 if rows else 8
    for row, words in enumerate(rows):
        if len(words) != width + 1 or not 8 <= width <= (8 if is_truth else 10):
            more = "" if is_truth else ", with a confidence on every line or on none"
            raise InputError(
                f"{lines.where(row)}: a rotated box is a class and the x and y of four corners{more}, but"
                f" this is {quoted(lines.texts[row])}. For polygons give --iou-type segm, and for upright"
                " boxes --iou-type bbox."
            )
    numbers = to_numbers([word for words in rows for word in words[1:]], lambda at: lines.where(at // width))
    numbers = numbers.reshape(-1, width)
    require_finite(numbers, lines.where, "the line")
    refuse((numbers[:, 9:] % 1 != 0).any(axis=1), lines.where, AFTER_CONFIDENCE)
    return [words[0] for words in rows], numbers
