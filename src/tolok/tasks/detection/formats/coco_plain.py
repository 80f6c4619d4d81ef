"""The quick way through a COCO file as most programs write it: in chunks, and no Python step per record."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from math import nan
from typing import Any, Generic, Literal, TypeVar

import msgspec
import numpy as np

from tolok.common.arrays import Array
from tolok.tasks.detection.formats.coco_shapes import FIELDS, MARK, lift_shapes
from tolok.tasks.detection.formats.shapes import telling_fields
from tolok.tasks.detection.scene import FLAGS

# Small enough that a chunk's Python objects stay in the processor's cache and their memory is reused.
CHUNK = 1 << 17
PART = 1 << 20  # of a file, for a thread to lift the shapes out of
SHORTEST_RECORD = len('{"image_id":0,"category_id":0}')
NOT_JSON = (msgspec.DecodeError, UnicodeError, RecursionError)
LIST, ANNOTATIONS = re.compile(rb"\s*\["), re.compile(rb'"annotations"\s*:\s*\[')
BETWEEN_RECORDS = re.compile(rb"\}\s*,(?=\s*\{)")
OTHER_SCORES = ("confidence", "conf", "scores", "probability", "prob", "det_score", "bbox_score")

Kind = TypeVar("Kind")
pack = msgspec.msgpack.encode


class Box(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True, gc=False):
    """Unlike a tuple, it does not wake the garbage collector."""

    left: float
    top: float
    width: float
    height: float


class PackedResult(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """One detection, as bytes.

    In MessagePack all records of a kind have one length, so NumPy can view them as columns.
    """

    image_id: float
    category_id: float
    bbox: Box
    score: float


class Object(PackedResult, forbid_unknown_fields=False, gc=False):
    score: float = nan
    area: float = nan
    iscrowd: Literal[0, 1] = 0
    ignore: Literal[0, 1] = 0
    difficult: Literal[0, 1] = 0


class Absent:
    """Nothing decodes as this, so a record that has a field of this type is not plain."""


def fields_to_inspect(is_truth: bool) -> tuple[str, ...]:
    """The fields that can change what a record means, and that only the slow way reads."""
    own = ("is_crowd",) if is_truth else ("file_name", *OTHER_SCORES)
    return ("attributes", "bbox_mode", *telling_fields(is_truth), *own)


def shape_fields(iou_type: str | None) -> tuple[str, ...]:
    """The fields of a geometry."""
    if iou_type not in FIELDS:
        return ()
    return ("keypoints", "num_keypoints") if iou_type == "keypoints" else (FIELDS[iou_type],)


@cache
def _plain_object(is_truth: bool, iou_type: str | None) -> Any:
    shapes = shape_fields(iou_type)
    more: list[Any] = [
        (name, Absent, msgspec.UNSET) for name in fields_to_inspect(is_truth) if name not in shapes
    ]
    more += [(name, float, nan) for name in shapes]
    if iou_type in FIELDS:
        more += [("bbox", Box, Box(nan, nan, nan, nan)), ("score", float, nan)]
    return msgspec.defstruct("PlainObject", more, bases=(Object,), gc=False)


class Category(msgspec.Struct):
    id: int | str
    name: int | str | None = None
    frequency: Any = None  # LVIS's


class CocoLists(msgspec.Struct, kw_only=True):
    images: list[dict[str, Any]] | None = None
    categories: list[Category] = []


class Remainder(CocoLists, Generic[Kind]):
    """A data set less its first records. The new name proves that they came from the top level."""

    last_annotations: list[Kind]


class Columns:
    """Memory that is never written costs nothing, so there is room for the shortest records."""

    def __init__(self, kind: type[PackedResult], room: int, shapes: Iterable[str]) -> None:
        self.sample, self.count = pack(kind(0.0, 0.0, Box(0.0, 0.0, 0.0, 0.0), 0.0)), 0
        self.arrays: dict[str, Array] = {}
        self.views = []
        for name in *(PackedResult if kind is PackedResult else Object).__struct_fields__, *shapes:
            array = np.empty((room, 4 if name == "bbox" else 1), np.uint8 if name in FLAGS else float)
            # A value follows its name. A list and a float each open with a byte, and 0 and 1 with none.
            start = self.sample.index(pack(name)) + len(pack(name)) + (name == "bbox") + (name not in FLAGS)
            for at, column in enumerate(array.T):
                self.views.append((column, array.dtype.newbyteorder(">"), start + at * len(pack(0.0))))
            self.arrays[name] = array

    def add(self, records: list[Any]) -> None:
        packed, rows, stride = pack(records), len(records), len(self.sample)
        first = len(packed) - rows * stride
        for column, dtype, start in self.views if rows else ():
            column[self.count : self.count + rows] = np.ndarray(rows, dtype, packed, first + start, stride)
        self.count += rows

    def finished(self) -> dict[str, Any] | None:
        """The columns that were gathered. None if an id is not a whole number that a float can hold."""
        arrays = {name: array[: self.count].ravel() for name, array in self.arrays.items()}
        for name in "image_id", "category_id":
            ids = arrays[name]
            if max(ids.max(initial=0), -ids.min(initial=0)) >= 2**53:
                return None
            arrays[name] = ids.astype(np.int64)
            if (arrays[name] != ids).any():
                return None
        return arrays


def read_plain(
    data: Any, is_truth: bool, iou_type: str | None
) -> tuple[dict[str, Any] | None, CocoLists | None]:
    """The columns of the records, or None if the file is not plain, and a data set's other lists."""
    shapes = shape_fields(iou_type)
    if not (is_truth or shapes) and LIST.match(data) and (bare := _read_as(PackedResult, data, ()))[0]:
        return bare
    if iou_type not in FIELDS:
        return _read_as(_plain_object(is_truth, iou_type), data, ())
    rest, lifted = lift_shapes(data, list(_parts(data)), iou_type)
    columns, lists = _read_as(_plain_object(is_truth, iou_type), rest, shapes)
    # Each record must have had one of the shapes, and nothing else in the file any.
    if not (columns and np.array_equal(columns[FIELDS[iou_type]], np.full(len(lifted.lists), float(MARK)))):
        return None, None
    return columns | {FIELDS[iou_type]: lifted}, lists


def _parts(data: Any) -> Iterator[slice]:
    start = 0
    while cut := BETWEEN_RECORDS.search(data, start + PART):
        yield slice(start, start := cut.end())
    yield slice(start, len(data))


def _read_as(kind: Any, data: Any, shapes: Iterable[str]) -> tuple[dict[str, Any] | None, CocoLists | None]:
    listed = LIST.match(data)
    if not (opening := listed or ANNOTATIONS.search(data)):
        return None, None
    columns, start = Columns(kind, len(data) // SHORTEST_RECORD, shapes), opening.end()
    decode = msgspec.json.Decoder(list[kind]).decode
    while cut := BETWEEN_RECORDS.search(data, start + CHUNK):
        try:
            columns.add(decode(b"[%b]" % data[start : cut.end() - 1]))
        except msgspec.ValidationError:
            if listed:
                return None, None
            break
        except NOT_JSON:  # also if the cut is inside a record or a string, or past the end of the list
            break
        start = cut.end()
    try:
        if listed:
            lists, last = None, decode(b"[" + data[start:])
        else:
            rest = b'%b"last_annotations":[%b' % (data[: opening.start()], data[start:])
            lists = msgspec.json.decode(rest, type=Remainder[kind])
            last = lists.last_annotations
    except NOT_JSON:
        return None, None
    columns.add(last)
    return columns.finished(), lists
