"""What every format is read into: one side's boxes, with images and classes still as it spells them."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct, field

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.io.readers.class_names import as_key
from tolok.tasks.detection.geometry.base import FARTHEST, Geometry, refuse
from tolok.tasks.detection.scene import Key

NO_CLASS = "object"
# The kinds of input that the joining of two sides must tell apart, as notes call them.
PER_IMAGE, DOTA_RESULTS = "a list of images", "DOTA results"
RESULTS, DATA_SET = "COCO results", "a COCO data set"
# A detector that does not clip its boxes can go well past the edge of the image.
RELATIVE_REACH = 5
CONFIDENCE = re.compile(r"(score|conf|confidence|prob|proba|probability|certainty|objectness)s?$", re.I)


class Canvas(NamedTuple):
    """What is known of each record's image once the two sides are paired, as rows of width and height."""

    size: Floats  # NaN where unknown
    scale: Floats  # to multiply coordinates by: the size where they are relative and it is known, or else 1


Shapes: TypeAlias = Callable[[Canvas], Geometry]


class Federated(NamedTuple):
    """LVIS's labels. Each array has a row of images and a row of labels."""

    absent: Ints  # the class was looked for, and is not there
    partial: Ints  # only some of its objects are labelled
    frequencies: dict[str, str]  # by the name of the class


class Boxes(Struct):
    """One side as it was read. Making it checks its numbers, and tells whether they are relative."""

    source: str
    kind: str
    where: Callable[[int], str]  # names the record of a box
    image: Ints  # index into `ids`, `files`, `aliases` and `size`
    label: Ints  # index into `labels`
    labels: list[Key]
    box: Floats  # left, top, width, height; zeros where only `shapes` tell
    score: Floats | None = None
    area: Floats | None = None  # NaN where it is not given
    flags: Array | None = None
    ids: Sequence[Key] | None = None
    files: list[str] | None = None
    aliases: list[str] | None = None  # the name that a label file gives for its picture, often out of date
    size: Floats | None = None  # width and height, NaN where unknown
    attributes: dict[str, list[Any]] = field(default_factory=dict)
    categories: dict[Key, str] = field(default_factory=dict)  # the name of each label that it declares
    numbered: bool = False  # `ids` are positions
    notes: list[str] = field(default_factory=list)
    beside: str | None = None  # what it holds besides upright boxes and is not read, as a message calls it
    iou_type: str = "bbox"  # what it is read as
    shapes: Shapes | None = None  # makes its masks, keypoints or rotated boxes
    federated: Federated | None = None
    relative: bool | None = None  # found from the boxes; None where no box tells

    def __post_init__(self) -> None:
        box = self.box = np.ascontiguousarray(self.box, np.float64).reshape(-1, 4)
        self.relative = None
        if not len(box):
            return
        largest = max(box.max(), -box.min())
        if not largest <= FARTHEST:
            self.refuse(~(np.abs(box) <= FARTHEST).all(axis=1), "the box has a missing, NaN or huge number.")
        if min(box[:, 2].min(), box[:, 3].min()) < 0:
            self.refuse(
                (box[:, 2:] < 0).any(axis=1),
                "the box has a negative width or height. Correct it, or check the layout (--box-format).",
            )
        if self.score is not None:
            self.refuse(~np.isfinite(self.score), "the confidence is missing, NaN or infinite.")
        if self.area is not None:
            self.refuse((self.area < 0) | np.isinf(self.area), "the area is negative or infinite.")
        if not look_relative(box):
            self.relative = False
        elif (box != np.floor(box)).any():
            self.relative = True
            in_pixels = (np.abs(box) > RELATIVE_REACH).any(axis=1)
            self.refuse(in_pixels, "this box is in pixels, and most of the others are relative.")

    def refuse(self, bad: Bools | np.bool_, problem: str) -> None:
        """Stop at the first bad box, if there is one."""
        refuse(np.asarray(bad), self.where, problem, "boxes" if self.shapes is None else "records")

    @property
    def images(self) -> Sequence[Key]:
        return self.ids if self.ids is not None else self.files or []


def look_relative(numbers: Floats) -> bool:
    """Whether a sample of the boxes are mostly fractions. Zeros, which pad some arrays, say nothing."""
    sample = np.abs(numbers[:: len(numbers) // 1000 + 1])
    largest = sample.max(axis=1)
    return bool((largest > 1.5).sum() <= (largest > 0).sum() / 4) and (
        numbers.max() <= 1.5 or bool((sample % 1).any())
    )


def are_shares(points: Floats) -> bool:
    """Whether all these coordinates are shares of an image, and not pixels."""
    return bool(np.abs(points).max(initial=0) <= 1.5 and (points % 1).any())


@np.errstate(all="ignore")  # Boxes refuses what is not finite, and can say where it is
def from_layout(numbers: Floats, layout: str) -> Floats:
    """Four numbers a row, as left, top, width and height."""
    box = np.array(numbers, np.float64).reshape(-1, 4)
    if layout == "xyxy":
        box[:, 2:] -= box[:, :2]
    elif layout != "xywh":
        box[:, :2] -= box[:, 2:] / 2
    return box


def image_key(value: object) -> Key:
    """Likewise for an image, except that '007' is a name."""
    if type(value) is int:
        return value
    key, text = as_key(value), str(value).strip()
    return key if str(key) == text.removesuffix(".0") else text


def encode(values: Iterable[Any], key: Callable[[Any], Key] = as_key) -> tuple[Ints, list[Key]]:
    """A code for each value, and the distinct keys that the codes stand for."""
    if isinstance(values, np.ndarray):
        if values.dtype.kind == "i" and len(values) and values.min() >= 0 and values.max() < 1 << 22:
            seen = np.zeros(values.max() + 1, bool)
            seen[values] = True
            distinct = np.flatnonzero(seen)
            code = np.empty(len(seen), np.int32)
            code[distinct] = np.arange(len(distinct))
            return code.take(values), [*distinct.tolist()]
        values = values.tolist()
    values = list(values)
    keys: dict[Key, int] = {}
    codes = {value: keys.setdefault(key(value), len(keys)) for value in dict.fromkeys(values)}
    return np.fromiter(map(codes.__getitem__, values), np.int32, len(values)), list(keys)


def to_numbers(values: Sequence[Any], where: Callable[[int], str]) -> Floats:
    """Numbers or their spellings; an absent one is NaN."""
    try:
        return np.array(values, np.float64)
    except (ValueError, TypeError, OverflowError):
        return np.array([_number(value, index, where) for index, value in enumerate(values)])


def to_array(value: Any, place: str, dtype: Any = None) -> Array:
    """A list, an array or a tensor on any device."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if "bfloat16" in str(value.dtype) else value).numpy()
    try:
        return np.asarray(value, dtype)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{place} must be an array of numbers, with rows of one length.") from None


def _number(value: Any, index: int, where: Callable[[int], str]) -> float:
    text = "" if value is None else str(value).strip()
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"{where(index)}: the comma in {quoted(text)} may mark decimals or thousands.")
    try:
        return float(text.replace(",", ".").replace("%", "e-2") or "nan")
    except ValueError:
        raise InputError(f"{where(index)}: {quoted(text)} is not a number.") from None


def is_set(value: str | None) -> bool:
    return value is not None and value.strip().lower() in ("1", "1.0", "true", "yes")


def confidence_among(names: Iterable[str], source: str, remedy: str) -> str | None:
    """The one field that is named like a confidence. Left unread, every faint detection would count."""
    found = sorted(name for name in names if CONFIDENCE.search(name))
    if len(found) > 1:
        raise InputError(f"In {source}, any of {listing(found)} could be the confidence. {remedy}")
    return found[0] if found else None


def scores_or_none(score: Floats) -> Floats | None:
    return None if np.isnan(score).all() else score


def columns_of(records: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """The plain fields of some records, to slice by."""
    names = dict.fromkeys(chain.from_iterable(records))
    columns = {name: [record.get(name) for record in records] for name in names}
    plain = {str, int, float, bool, type(None)}
    return {name: values for name, values in columns.items() if set(map(type, values)) <= plain}
