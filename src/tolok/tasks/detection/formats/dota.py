"""DOTA's rotated boxes: a label file for each image, and a file of results for each class."""

import re

import numpy as np

from tolok.common.errors import InputError, quoted
from tolok.tasks.detection.formats.lines import NUMBER, Lines, words_of
from tolok.tasks.detection.formats.parsed import DOTA_RESULTS, Boxes, encode, to_numbers
from tolok.tasks.detection.formats.rotation import boxes_around, give_corners
from tolok.tasks.detection.geometry.base import refuse
from tolok.tasks.detection.scene import DIFFICULT

HEADER = re.compile(r"['\"]?(imagesource|gsd|acquisition dates?)['\"]?\s*:", re.IGNORECASE)
RESULT_FILE = re.compile(r"(?:.*/)?task1_([^/]+)", re.IGNORECASE)
DIFFICULTIES = (0, 1, 2)  # DOTA's tool for cutting images gives 2 to an object that it cuts


def are_results(lines: Lines) -> bool:
    """Whether the files are called Task1_CLASS.txt. Pictures may be too, but they have other lines."""
    if not (lines.files and all(map(RESULT_FILE.fullmatch, lines.files))):
        return False
    if not lines.texts:
        return True
    words = words_of(lines.texts[0])
    if len(words) < 9 or not all(map(NUMBER.fullmatch, words[-8:])):
        return False
    return not words[0].isdecimal() or to_numbers(words[-8:], lambda _: lines.where(0)).max() > 1.5


def are_labels(lines: Lines) -> bool:
    """Whether the first line is DOTA's header, or has eight numbers and then a name."""
    if not lines.texts:
        return False
    is_number = [bool(NUMBER.fullmatch(word)) for word in words_of(lines.texts[0])[:9]]
    return bool(HEADER.match(lines.texts[0])) or is_number == [True] * 8 + [False]


def read_labels(lines: Lines, source: str, is_truth: bool, iou_type: str | None) -> Boxes:
    """Read `x1 y1 x2 y2 x3 y3 x4 y4 class [difficult]`. Detections may end in a confidence instead."""
    kept = [row for row, text in enumerate(lines.texts) if not HEADER.match(text)]

    def where(row: int) -> str:
        return lines.where(kept[row])

    labels = []
    values: list[str | None] = []
    for row in kept:
        words = words_of(lines.texts[row])
        last = words.pop() if len(words) > 9 and NUMBER.fullmatch(words[-1]) else None
        if len(words) < 9 or (len(words) > 9 and NUMBER.fullmatch(words[8])):
            raise InputError(
                f"{lines.where(row)}: DOTA's labels have the x and y of four corners, a class and perhaps"
                f" 'difficult', but this is {quoted(lines.texts[row])}."
            )
        labels.append(" ".join(words[8:]).strip("\"'"))
        values += *words[:8], last
    numbers = to_numbers(values, lambda at: where(at // 9)).reshape(-1, 9)
    corners, mark = numbers[:, :8], np.nan_to_num(numbers[:, 8])
    is_odd = ~np.isin(mark, DIFFICULTIES)
    refuse(is_odd & is_truth, where, "'difficult' must be 0, 1 or 2. Are these detections?")
    score = numbers[:, 8].copy() if is_odd.any() else None
    boxes = Boxes(
        *(source, "DOTA labels", where, lines.image[kept], *encode(labels), boxes_around(corners), score),
        flags=(mark > 0) * np.uint8(DIFFICULT) if is_truth else None,
        files=list(lines.files),
        notes=["DOTA's own mAP is that of --protocol voc07."] if is_truth else [],
    )
    give_corners(boxes, corners, iou_type)
    return boxes


def read_results(lines: Lines, source: str, iou_type: str | None) -> Boxes:
    """Read `image confidence x1 y1 x2 y2 x3 y3 x4 y4` from files called Task1_CLASS.txt."""
    names, values = [], []
    for row, text in enumerate(lines.texts):
        words = words_of(text)
        if len(words) < 10 or (len(words) > 10 and all(map(NUMBER.fullmatch, words[1:]))):
            raise InputError(
                f"{lines.where(row)}: DOTA's results have an image, a confidence and the x and y of four"
                f" corners, but this is {quoted(text)}."
            )
        names.append(" ".join(words[:-9]).strip("\"'"))
        values += words[-9:]
    numbers = to_numbers(values, lambda at: lines.where(at // 9)).reshape(-1, 9)
    image, files = encode(names, str)
    classes = np.array([RESULT_FILE.sub(r"\1", name) for name in lines.files], object)
    boxes = Boxes(
        *(source, DOTA_RESULTS, lines.where, image, *encode(classes[lines.image])),
        *(boxes_around(numbers[:, 1:]), numbers[:, 0].copy()),
        files=list(map(str, files)),
    )
    give_corners(boxes, numbers[:, 1:], iou_type)
    return boxes
