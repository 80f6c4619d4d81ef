"""The quick way through a COCO file as most programs write it: in chunks, and no Python step per record."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from math import nan
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

import msgspec
import numpy as np

from tolok.common.arrays import Array
from tolok.common.parallel import ahead
from tolok.io.readers.text import Content
from tolok.tasks.detection.formats.coco_lifting import MARK, Lifter
from tolok.tasks.detection.formats.json_files import NOT_JSON
from tolok.tasks.detection.formats.shapes import COCO_FIELDS, telling_fields
from tolok.tasks.detection.scene import FLAGS

# Small enough that a chunk's Python objects stay in the processor's cache and their memory is reused.
CHUNK = 1 << 17
CHUNKS_LIFTED_AT_ONCE = 4  # so that the two threads seldom hand over the GIL
SHORTEST_RECORD = len('{"image_id":0,"category_id":0}')
LIST, ANNOTATIONS = re.compile(rb"\s*\["), re.compile(rb'"annotations"\s*:\s*\[')
BETWEEN_RECORDS = re.compile(rb"\}\s*,(?=\s*\{)")
OTHER_SCORES = ("confidence", "conf", "scores", "probability", "prob", "det_score", "bbox_score")

Kind = TypeVar("Kind")
Mark: TypeAlias = Literal[-7]  # the `MARK` of a lifted value
pack = msgspec.msgpack.encode


class Box(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True, gc=False):
    """Unlike a tuple, it does not wake the garbage collector."""

    left: float
    top: float
    width: float
    height: float


class Record(msgspec.Struct, kw_only=True, gc=False):
    """In MessagePack all records of a kind have one length, so NumPy can view them as columns."""

    image_id: float
    category_id: float


class BareResult(Record, forbid_unknown_fields=True, gc=False):
    bbox: Mark
    score: float


class Object(Record, kw_only=True, gc=False):
    bbox: Box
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
    if iou_type not in COCO_FIELDS:
        return ()
    return ("keypoints", "num_keypoints") if iou_type == "keypoints" else (COCO_FIELDS[iou_type],)


@cache
def _plain_object(is_truth: bool, iou_type: str | None) -> type[Record]:
    shapes = shape_fields(iou_type)
    more: list[Any] = [
        (name, Absent, msgspec.UNSET) for name in fields_to_inspect(is_truth) if name not in shapes
    ]
    if shapes:
        more += [("bbox", Box, Box(nan, nan, nan, nan)), (shapes[0], Mark)]
        more += [(name, float, nan) for name in shapes[1:]]
    kind: Any = msgspec.defstruct("PlainObject", more, bases=(Object,), kw_only=True, gc=False)
    return kind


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


class Plain(NamedTuple):
    columns: dict[str, Any]  # by the name of the field
    lists: CocoLists | None  # of a data set


class Columns:
    """Memory that is never written costs nothing, so there is room for the shortest records."""

    def __init__(self, kind: type[Record], room: int, lifted: str | None) -> None:
        least = {"image_id": 0, "category_id": 0, "score": 0, "bbox": [0] * 4}
        record = msgspec.convert(least | ({lifted: MARK} if lifted else {}), kind)
        self.sample, self.count = pack(record), 0
        self.arrays: dict[str, Array] = {}
        self.views = []
        for name in kind.__struct_fields__:
            if name == lifted or getattr(record, name) is msgspec.UNSET:
                continue
            array = np.empty((room, 4 if name == "bbox" else 1), np.uint8 if name in FLAGS else float)
            # A value follows its name. A list and a float each open with a byte, and 0 and 1 with none.
            start = self.sample.index(pack(name)) + len(pack(name)) + (name == "bbox") + (name not in FLAGS)
            for at, column in enumerate(array.T):
                self.views.append((column, array.dtype.newbyteorder(">"), start + at * len(pack(0.0))))
            self.arrays[name] = array

    def add(self, records: list[Record]) -> None:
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


def read_plain(data: Content, is_truth: bool, iou_type: str) -> Plain | None:
    """The columns of the records, and a data set's other lists. None if the file is not plain."""
    is_bare = not is_truth and iou_type == "bbox" and LIST.match(data)
    if is_bare and (bare := _read_as(BareResult, data, "bbox")):
        boxes = bare.columns["bbox"]
        return Plain(bare.columns | {"bbox": boxes.numbers}, None) if (boxes.lengths == 4).all() else None
    return _read_as(_plain_object(is_truth, iou_type), data, COCO_FIELDS.get(iou_type))


def _read_as(kind: type[Record], data: Content, lifted: str | None) -> Plain | None:
    """msgspec holds the GIL, so a second thread takes the field `lifted` out of the text ahead of it."""
    if not (opening := LIST.match(data) or ANNOTATIONS.search(data)):
        return None
    head = data[: opening.start()] if opening.re is ANNOTATIONS else None
    columns = Columns(kind, len(data) // SHORTEST_RECORD, lifted)
    try:
        if lifted is None:
            lists, shapes = _decode(kind, head, _chunks(data, opening.end()), columns), {}
        else:
            parts = list(_between_records(data, opening.end(), CHUNKS_LIFTED_AT_ONCE * CHUNK))
            lifter = Lifter(data, parts, lifted)
            with ahead(lifter.lift, parts) as texts:
                lists = _decode(kind, head, chain.from_iterable(map(_chunks, texts)), columns)
            shapes = {lifted: lifter.lifted()}
    except NOT_JSON:
        return None
    # Each record had a mark. If there are more values, something else in the file had one too.
    if any(len(each.lists) != columns.count for each in shapes.values()):
        return None
    arrays = columns.finished()
    return None if arrays is None else Plain(arrays | shapes, lists)


def _between_records(data: Content, start: int, size: int) -> Iterator[slice]:
    """Cut a text into stretches of about this size, each after what looks like a record and its comma."""
    while cut := BETWEEN_RECORDS.search(data, start + size):
        yield slice(start, start := cut.end())
    yield slice(start, len(data))


def _chunks(data: Content, start: int = 0) -> Iterator[bytes]:
    return map(data.__getitem__, _between_records(data, start, CHUNK))


def _decode(kind: Any, head: bytes | None, chunks: Iterator[bytes], columns: Columns) -> CocoLists | None:
    """Add the records to the columns. `head` is a data set's text before them, and None for a bare list."""
    decode = msgspec.json.Decoder(list[kind]).decode
    while (chunk := next(chunks, b"")).endswith(b","):
        try:
            columns.add(decode(b"[%b]" % chunk[:-1]))
        except NOT_JSON as error:  # also if the cut is inside a record or a string, or past the list's end
            if head is None and isinstance(error, msgspec.ValidationError):
                raise
            break
    if head is None:
        columns.add(decode(b"".join([b"[", chunk, *chunks])))
        return None
    rest = b"".join([head, b'"last_annotations":[', chunk, *chunks])
    lists = msgspec.json.decode(rest, type=Remainder[kind])
    columns.add(lists.last_annotations)
    return lists
