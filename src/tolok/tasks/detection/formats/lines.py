"""One text file per image, a box to a line: `class [confidence] box`, or YOLO's `class box [confidence]`."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError, quoted
from tolok.io.readers.text import read_text
from tolok.tasks.detection.formats import long_lines
from tolok.tasks.detection.formats.folders import Files, read_texts
from tolok.tasks.detection.formats.parsed import Boxes, encode, from_layout, look_relative, to_numbers
from tolok.tasks.detection.scene import DIFFICULT

NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?%?|nan|inf)", re.IGNORECASE)
IN_PIXELS = ("xyxy", "xywh")
DESCRIBED = {
    "xyxy": "corners",
    "xywh": "corner and size",
    "cxcywh": "relative centre and size",
    "yolo": "relative centre and size, any confidence last",
}


class LongLine(InputError):
    """A line has more numbers than a box and its confidence."""


class Lines(NamedTuple):
    """The lines of some files that are neither empty nor comments."""

    files: Files
    texts: list[str]
    image: Ints  # the file of each

    @classmethod
    def of(cls, files: Files) -> "Lines":
        lines, counts = [], []
        for text in read_texts(files.values()):
            own = _box_lines(text.splitlines())
            lines += own
            counts.append(len(own))
        return cls(files, lines, np.repeat(np.arange(len(files), dtype=np.int32), counts))

    def where(self, row: int) -> str:
        path = list(self.files.values())[self.image[row]]
        numbers = [at for at, line in enumerate(read_text(path).splitlines(), 1) if _box_lines([line])]
        return f"{path}, line {numbers[row - np.searchsorted(self.image, self.image[row])]}"


def read_lines(
    given: Lines, source: str, layout: str | None, is_truth: bool, keypoints: int | None, in_per_cent: bool
) -> Boxes:
    """Read text files with a box on each line.

    `keypoints` is as in `long_lines.shorten`. With `in_per_cent`, no line ends in a tracker's id.
    """
    lines, image, where = given.texts, given.image, given.where
    held, is_tracked = None, False
    try:
        labels, numbers, flags = _fields(lines, where)
    except LongLine:
        if not (short := _shortened(lines, image, source, is_truth, keypoints)):
            raise
        texts, held, is_tracked = short
        labels, numbers, flags = _fields(texts, where)
    may_track = numbers.shape[1] == 5 and layout in (None, "yolo") and not (held or is_truth or in_per_cent)
    if may_track and long_lines.ends_in_tracker_ids(numbers, image, source):
        numbers, held = numbers[:, :4], long_lines.TRACKS
    if is_truth and numbers.shape[1] == 5:
        raise InputError(
            f"{where(0)}: the truth has five numbers where a box has four. If one is a confidence,"
            " the truth and the detections may be the wrong way round."
        )
    note: str | None
    if held:
        layout, note = "yolo", long_lines.READ_AS[held].format(source)
    else:
        layout, note = _settle_layout(numbers, layout, source, is_truth) if lines else ("xywh", None)
    box, score = split_confidence(numbers, layout)
    kind = f"text files ({DESCRIBED[layout]})" if lines else "empty text files"
    boxes = Boxes(
        *(source, kind, where, image, *encode(labels), box, score),
        flags=flags,
        files=list(given.files),
        notes=([note] if note else []) + [long_lines.READ_AS[long_lines.TRACKS].format(source)] * is_tracked,
        beside=None if is_truth or held == long_lines.TRACKS else held,
    )
    if layout not in IN_PIXELS:  # even if every box fills its image, and so has no fraction
        boxes.relative = True
    return boxes


def _shortened(
    lines: list[str], image: Ints, source: str, is_truth: bool, keypoints: int | None
) -> tuple[list[str], str, bool] | None:
    """The same lines with only their boxes, what else they held, and whether tracker ids too."""
    labels, rows = [], []
    for label, *numbers in map(str.split, lines):
        try:
            rows.append(np.array(numbers, np.float64))
        except ValueError:
            return None
        labels.append(label)
    if not (short := long_lines.shorten(rows, image, source, is_truth, keypoints)):
        return None
    texts = (" ".join(map(repr, row.tolist())) for row in short.rows)
    return (
        [f"{label} {text}" for label, text in zip(labels, texts, strict=True)],
        short.held,
        short.is_tracked,
    )


def split_confidence(numbers: Floats, layout: str) -> tuple[Floats, Floats | None]:
    if numbers.shape[1] == 4:
        return from_layout(numbers, layout), None
    if layout == "yolo":
        return from_layout(numbers[:, :4], layout), numbers[:, 4].copy()
    return from_layout(numbers[:, 1:], layout), numbers[:, 0].copy()


def refuse_late_confidence(numbers: Floats, source: str) -> None:
    """Refuse lines whose confidence stands in the wrong place.

    Many detectors write the box first. Then what should be the confidence is a coordinate.
    """
    if numbers.shape[1] == 5 and len(numbers) and numbers[:, 0].max() > 1 >= numbers[:, 3:].max(axis=0).min():
        raise InputError(
            f"In {source} the confidence seems to come last. For boxes in pixels the order is"
            " class, confidence, box."
        )


def _box_lines(lines: list[str]) -> list[str]:
    return [line for line in map(str.strip, lines) if line and line[0] != "#"]


def _fields(lines: list[str], where: Callable[[int], str]) -> tuple[list[str], Floats, Floats | None]:
    if not lines:
        return [], np.empty((0, 4)), None
    width = len(_split(lines[0], 0, where)[1])
    try:
        table = np.loadtxt(lines, [("label", object), ("numbers", np.float64, width)], comments=None, ndmin=1)
        return table["label"].tolist(), table["numbers"], None
    except ValueError:
        rows = [_split(line, row, where) for row, line in enumerate(lines)]
    for row, (_, values, _) in enumerate(rows):
        if len(values) != width:
            raise InputError(
                f"{where(row)}: {len(values)} numbers follow the class, but {width} in {where(0)}."
            )
    numbers = to_numbers([value for row in rows for value in row[1]], lambda at: where(at // width))
    flags = np.array([row[2] for row in rows], np.uint8)
    return [row[0] for row in rows], numbers.reshape(-1, width), flags


def words_of(line: str) -> list[str]:
    """A comma separates, unless the line has enough words without that and it marks decimals."""
    if "," not in line and ";" not in line:
        return line.split()
    words = re.sub(r",\s|;", " ", line).split()
    return words if len(words) >= 5 else re.sub(r"[,;]", " ", line).split()


def _split(line: str, row: int, where: Callable[[int], str]) -> tuple[str, list[str], int]:
    """A line as people write it: a class of several words, other separators, 'difficult' at the end."""
    words = words_of(line)
    flags = DIFFICULT if words and words[-1].lower() == "difficult" else 0
    start = end = len(words) - bool(flags)
    while start > 1 and NUMBER.fullmatch(words[start - 1]):
        start -= 1
    if end - start not in (4, 5):
        advice = (
            "For polygons, poses or rotated boxes, give --iou-type segm, keypoints or obb."
            if end - start > 5
            else "Correct it, or move the file away if it holds no boxes."
        )
        raise (LongLine if end - start > 5 else InputError)(
            f"{where(row)}: expected a class, four numbers and perhaps a confidence, but found"
            f" {quoted(line)}. {advice}"
        )
    return " ".join(words[:start]).strip("\"'"), words[start:end], flags


def _outside(numbers: Floats, layout: str) -> float:
    """The share of relative boxes that would reach well past the edge of the image."""
    with np.errstate(all="ignore"):
        box = split_confidence(numbers, layout)[0]
        return float(((box[:, :2] < -0.02) | (box[:, :2] + box[:, 2:] > 1.02)).any(axis=1).mean())


def _ruled_out(numbers: Floats, layout: str, rival: str) -> bool:
    share = _outside(numbers, layout)
    return share >= 0.2 and share * len(numbers) >= 5 and _outside(numbers, rival) <= share / 20


def _settle_layout(numbers: Floats, given: str | None, source: str, is_truth: bool) -> tuple[str, str | None]:
    """The layout that was given, if the numbers allow it, or the only one that they allow."""
    option = "--truth-box-format" if is_truth and given else "--box-format"
    # The middle three are coordinates wherever the confidence is. NaN is refused later, with its line.
    coordinates = numbers[:, -4:] if given in IN_PIXELS or numbers.shape[1] == 4 else numbers[:, 1:4]
    if look_relative(np.nan_to_num(coordinates)):
        return _relative_layout(numbers, given, source, is_truth)
    if given not in IN_PIXELS:
        said = f", not relative as {given!r} means" if given else ""
        raise InputError(
            f"The boxes in {source} are in pixels{said}. Say which layout they have: {option} xyxy"
            " (left, top, right, bottom) or xywh (left, top, width, height)."
        )
    refuse_late_confidence(numbers, source)
    return str(given), None


def _relative_layout(
    numbers: Floats, given: str | None, source: str, is_truth: bool
) -> tuple[str, str | None]:
    corners = numbers[:, -4:]
    if (corners[:, 2:] > corners[:, :2]).all():
        if given is None and _ruled_out(corners, "cxcywh", "xyxy"):
            raise InputError(
                f"The relative boxes in {source} look like corners. If so, give --box-format xyxy."
            )
        if given == "xyxy" and (not is_truth or _outside(corners, "cxcywh")):
            return given, None
    # A layout in pixels may have been meant for the detections alone.
    if is_truth and given in (None, *IN_PIXELS):
        if given and _outside(numbers, "yolo") > _outside(numbers, given):
            return given, None
        return "yolo", f"Every number in {source} is a fraction, so it is read as YOLO labels."
    if given in IN_PIXELS:
        raise InputError(
            f"The boxes in {source} are relative, not in pixels as {given!r} means. Give --box-format cxcywh"
            " (confidence first) or yolo (confidence last)."
        )
    return (given or "yolo", None) if numbers.shape[1] == 4 else _place_confidence(numbers, given, source)


def _place_confidence(numbers: Floats, given: str | None, source: str) -> tuple[str, str | None]:
    for layout, rival, place in ("yolo", "cxcywh", "last"), ("cxcywh", "yolo", "first"):
        if given != layout and _ruled_out(numbers, rival, layout):
            if given:
                raise InputError(
                    f"Read as {given!r}, {_outside(numbers, given):.0%} of the boxes in {source} leave the"
                    f" image; with the confidence {place} they fit. Give --box-format {layout}."
                )
            return (
                layout,
                f"The confidence in {source} is read {place}: only then do its boxes fit the image.",
            )
    if given is None:
        raise InputError(
            f"The confidence in {source} could be the first or the last number of each line. Give"
            " --box-format cxcywh (first) or yolo (last, as Ultralytics writes it)."
        )
    return given, None
