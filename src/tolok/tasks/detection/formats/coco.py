"""COCO JSON: a list of results, or a whole data set."""

import mmap
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from operator import attrgetter
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.io.readers.text import opened, read_bytes, read_text
from tolok.tasks.detection.formats.coco_plain import (
    NOT_JSON,
    OTHER_SCORES,
    Category,
    CocoLists,
    Kind,
    fields_to_inspect,
    read_plain,
)
from tolok.tasks.detection.formats.parsed import (
    Boxes,
    columns_of,
    encode,
    image_key,
    is_set,
    scores_or_none,
    tidy,
    to_numbers,
)
from tolok.tasks.detection.formats.shapes import (
    BOXES_ONLY,
    box_around,
    holds_shape,
    is_turned,
    refuse_rotation,
    telling_fields,
)
from tolok.tasks.detection.scene import FLAGS

Shape = TypeVar("Shape")

RESULTS, DATA_SET = "COCO results", "a COCO data set"


XYWH_MODES = (None, 1, "XYWH_ABS", "BoxMode.XYWH_ABS")  # Detectron2's
LVIS_FIELDS = {"neg_category_ids", "not_exhaustive_category_ids"}


class PlainAnnotation(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """A record with nothing in it that needs a closer look."""

    image_id: int | str
    category_id: int | str
    bbox: tuple[float, ...] | None = None
    score: float | None = None
    area: float | None = None
    iscrowd: bool | None = None
    ignore: bool | None = None
    difficult: bool | None = None


class DataSet(CocoLists, Generic[Kind]):
    annotations: list[Kind] | None = None
    shapes: list[Any] | None = None  # marks a LabelMe file


@cache
def _any_coco(is_truth: bool) -> Any:
    """Results or a data set. What cannot matter, such as the truth's polygons, is skipped unparsed."""
    more = [(name, Any, None) for name in fields_to_inspect(is_truth)]
    kind: Any = msgspec.defstruct(
        "AnyRecord", more, bases=(PlainAnnotation,), forbid_unknown_fields=False, gc=False
    )
    return list[kind] | DataSet[kind]


def read_json(path: str, shape: type[Shape], data: Any) -> Shape:
    try:
        return msgspec.json.decode(data, type=shape, strict=False)
    except NOT_JSON:
        import json

    # Python writes NaN and Windows writes UTF-16, neither of which is JSON; `json` also gives the line.
    try:
        return convert(json.loads(read_text(path)), shape, path)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def convert(content: Any, shape: type[Shape], source: str) -> Shape:
    try:
        return msgspec.convert(content, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{source} is not laid out as COCO or LabelMe JSON: {error}.") from None


def read_coco(path: str, is_truth: bool) -> Boxes | None:
    """Read a COCO file. None if it is a LabelMe file."""
    if os.path.isfile(path) and os.path.getsize(path):
        # Mapped, since taking fresh memory for a copy can cost as much as parsing it.
        with opened(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as data:
            columns, lists = read_plain(data, is_truth)
        if columns:
            return _boxes(columns, lists, path)
    content = read_json(path, _any_coco(is_truth), read_bytes(path))
    return None if getattr(content, "shapes", None) is not None else _from_records(content, path, is_truth)


def from_coco(content: Any, source: str, is_truth: bool) -> Boxes:
    """Read the lists and dicts that a COCO file would hold."""
    with suppress(msgspec.ValidationError):
        return _from_records(msgspec.convert(content, list[PlainAnnotation], strict=False), source, is_truth)
    return _from_records(convert(content, _any_coco(is_truth), source), source, is_truth)


def _from_records(
    content: list[PlainAnnotation] | DataSet[PlainAnnotation], source: str, is_truth: bool
) -> Boxes:
    records, lists = (content, None) if isinstance(content, list) else (content.annotations, content)
    if records is None:
        raise InputError(f"{source} has no 'annotations', so it is not a COCO data set with boxes.")
    columns: dict[str, Any] = {
        name: list(map(attrgetter(name), records)) for name in PlainAnnotation.__struct_fields__
    }
    for name in "score", "area", *FLAGS:
        columns[name] = np.array(columns[name], bool if name in FLAGS else float)
    more = {
        name: list(map(attrgetter(name), records))
        for name in fields_to_inspect(is_truth)
        if records
        and hasattr(records[0], name)
        and any(each is not None for each in map(attrgetter(name), records))
    }
    if any(mode not in XYWH_MODES for mode in more.get("bbox_mode", ())):
        raise InputError(
            f"By its 'bbox_mode', {source} has boxes that are not COCO's [left, top, width, height]."
            " Convert them to XYWH_ABS."
        )
    if "poly" in more:  # Ultralytics gives a rotated box no 'bbox'
        columns["bbox"] = list(map(_box_or_around, columns["bbox"], more["poly"]))
    for flag, name in ("iscrowd", "is_crowd"), ("difficult", "difficult"):
        if any(values := _field(more, name)):
            columns[flag] |= np.array([is_set(str(each)) for each in values])
    other = None if is_truth or not np.isnan(columns["score"]).all() else _other_score(more)
    if other:
        columns["score"] = to_numbers(other[1], lambda row: f"{source}, record {row + 1}").ravel()
        if len(columns["score"]) != len(records):
            raise InputError(f"In {source}, {quoted(other[0])} must be one confidence for each box.")
    boxes = _boxes(columns, lists, source)
    boxes.notes += [f"The confidences in {source} are {quoted(other[0])}."] if other else []
    for row, attributes in enumerate(more.get("attributes", ())):
        if isinstance(attributes, dict) and is_turned(attributes.get("rotation")):
            refuse_rotation(boxes.where(row), attributes["rotation"])
    held = (quoted(name) for name in telling_fields(is_truth) if holds_shape(name, more.get(name, ())))
    boxes.beside = next(held, None)
    if any(more.get("file_name", ())) and not boxes.attributes:
        _name_images(boxes, more["file_name"])
    return boxes


def _field(more: dict[str, list[Any]], name: str) -> list[Any]:
    """A field of each record, or of its 'attributes', where CVAT and Datumaro keep theirs."""
    inner = (each.get(name) if isinstance(each, dict) else None for each in more.get("attributes", ()))
    return more.get(name) or list(inner)


def _other_score(more: dict[str, list[Any]]) -> tuple[str, list[Any]] | None:
    """The name and values of a confidence that is not the record's 'score'."""
    for name in "score", *OTHER_SCORES:
        if any(values := _field(more, name)):
            return name, values
    return None


def _box_or_around(box: Any, polygon: Any) -> Any:
    with suppress(TypeError, ValueError):
        return box or tuple(box_around(polygon))
    return None


def _name_images(boxes: Boxes, names: list[Any]) -> None:
    """Keep the file name that results give beside an id. One id with two names is two images."""
    ids, pairs = (
        boxes.images,
        list(zip(boxes.image.tolist(), (str(name or "") for name in names), strict=True)),
    )
    usual = {image: name for image, name in pairs if name}
    codes: dict[tuple[int, str], int] = {}
    image = [codes.setdefault((at, name or usual.get(at, "")), len(codes)) for at, name in pairs]
    boxes.image, boxes.ids = np.array(image, np.int32), [ids[at] for at, _ in codes]
    boxes.attributes = {"file_name": [name for _, name in codes]}


def _boxes(columns: dict[str, Any], lists: CocoLists | None, source: str) -> Boxes:
    image, ids = encode(columns["image_id"], image_key)

    def where(row: int) -> str:
        return f"{source}, {'annotation' if lists else 'result'} {row + 1} (image {quoted(ids[image[row]])})"

    flags = [columns[name] * np.uint8(bit) for name, bit in FLAGS.items() if name in columns]
    boxes = Boxes(
        *(source, DATA_SET if lists else RESULTS, where, image),
        *encode(columns["category_id"]),
        _four_each(columns["bbox"], where),
        scores_or_none(columns["score"]),
        columns.get("area"),
        np.bitwise_or.reduce(flags) if flags else None,
        ids=ids,
    )
    if lists:
        _name_categories(boxes, lists.categories)
        if lists.images is not None:
            _list_images(boxes, lists.images)
    return boxes


def _four_each(values: Any, where: Callable[[int], str]) -> Floats:
    if isinstance(values, list) and (None in values or set(map(len, values)) - {4}):
        row = next(row for row, value in enumerate(values) if len(value or ()) != 4)
        raise InputError(f"{where(row)}: 'bbox' must be [left, top, width, height]. {BOXES_ONLY}")
    return np.asarray(values, np.float64)


def _name_categories(boxes: Boxes, categories: list[Category]) -> None:
    codes, keys = encode(category.id for category in categories)
    if len(keys) < len(codes):
        raise InputError(f"{boxes.source} lists category {quoted(keys[np.bincount(codes).argmax()])} twice.")
    # Some exporters list a name twice; the id that has boxes keeps it.
    used, taken = set(boxes.labels), set()
    for key, category in sorted(zip(keys, categories, strict=True), key=lambda pair: pair[0] not in used):
        name = tidy(key if category.name in (None, "") else category.name)
        boxes.categories[key] = f"{name} (id {key})" if name in taken else name
        taken.add(name)


def _list_images(boxes: Boxes, images: list[dict[str, Any]]) -> None:
    """The data set's own list also has the images without boxes."""
    if None in (given := [image.get("id") for image in images]):
        raise InputError(f"{boxes.source}, image {given.index(None) + 1}: it has no 'id'.")
    if not all(map(LVIS_FIELDS.isdisjoint, images)):
        raise InputError(
            f"{boxes.source} is labelled as LVIS is: 'neg_category_ids' and 'not_exhaustive_category_ids' say"
            " which classes were looked for in each image. LVIS's rules are not scored, and COCO's would"
            " count unlabelled objects as false alarms. Use LVIS's own evaluator."
        )
    ids = list(map(image_key, given))
    index = {key: row for row, key in enumerate(ids)}
    if len(index) < len(ids):
        raise InputError(f"{boxes.source} lists image {quoted(Counter(ids).most_common(1)[0][0])} twice.")
    boxes.image = np.array([index.get(key, -1) for key in boxes.images], np.int32)[boxes.image]
    boxes.refuse(boxes.image < 0, "that image is not in the file's own 'images'.")
    boxes.ids, boxes.attributes = ids, columns_of(images)
    if all(files := boxes.attributes.get("file_name", [None])):
        boxes.files = list(map(str, files))
    sizes = [image.get(name) for image in images for name in ("width", "height")]
    boxes.size = to_numbers(sizes, lambda at: f"{boxes.source}, image {quoted(ids[at // 2])}").reshape(-1, 2)
