"""COCO JSON: a list of results, or a whole data set."""

import mmap
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import nan
from operator import attrgetter
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.io.readers.class_names import as_key, tidy
from tolok.io.readers.text import opened, read_bytes, read_text
from tolok.tasks.detection.formats.coco_plain import (
    NOT_JSON,
    OTHER_SCORES,
    Category,
    CocoLists,
    Kind,
    fields_to_inspect,
    read_plain,
    shape_fields,
)
from tolok.tasks.detection.formats.coco_shapes import FIELDS, shapes_of
from tolok.tasks.detection.formats.lvis import read_federated
from tolok.tasks.detection.formats.parsed import (
    Boxes,
    Canvas,
    columns_of,
    encode,
    image_key,
    is_set,
    scores_or_none,
    to_numbers,
)
from tolok.tasks.detection.formats.rotation import turn_as_cvat
from tolok.tasks.detection.formats.shapes import (
    BOXES_ONLY,
    Asked,
    box_around,
    holds_shape,
    telling_fields,
)
from tolok.tasks.detection.geometry.base import refuse
from tolok.tasks.detection.scene import FLAGS, IGNORE

Shape = TypeVar("Shape")
Flag = bool | Annotated[float, msgspec.Meta(ge=0, le=1, multiple_of=1)] | None  # a frame writes 1 as 1.0

GLANCE = 4096
RESULTS, DATA_SET = "COCO results", "a COCO data set"


XYWH_MODES = (None, 1, "XYWH_ABS", "BoxMode.XYWH_ABS")  # Detectron2's


class PlainAnnotation(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """A record with nothing in it that needs a closer look."""

    image_id: int | str
    category_id: int | str
    bbox: tuple[float, ...] | None = None
    score: float | None = None
    area: float | None = None
    iscrowd: Flag = None
    ignore: Flag = None
    difficult: Flag = None


class DataSet(CocoLists, Generic[Kind]):
    annotations: list[Kind] | None = None
    shapes: list[Any] | None = None  # marks a LabelMe file


def _further_fields(is_truth: bool, iou_type: str | None) -> list[str]:
    return list(dict.fromkeys([*fields_to_inspect(is_truth), *shape_fields(iou_type), "poly"]))


@cache
def _any_coco(is_truth: bool, iou_type: str | None) -> Any:
    """Results or a data set. What cannot matter, such as the polygons of true boxes, is skipped unparsed."""
    more = [(name, Any, None) for name in _further_fields(is_truth, iou_type)]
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


def read_coco(path: str, is_truth: bool, asked: Asked) -> Boxes | None:
    """Read a COCO file. None if it is a LabelMe file."""
    if os.path.isfile(path) and os.path.getsize(path):
        # Mapped, since taking fresh memory for a copy can cost as much as parsing it.
        with opened(path) as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as data:
            iou_type = asked.iou_type or _likely_type(data[:GLANCE])
            columns, lists = read_plain(data, is_truth, iou_type)
        # A guess stands only if no record has a box after all.
        if columns and (iou_type in (asked.iou_type, "bbox") or _are_only_shapes(columns)):
            return _boxes(columns, lists, path, is_truth, asked._replace(iou_type=iou_type))
    content = read_json(path, _any_coco(is_truth, asked.iou_type), read_bytes(path))
    if getattr(content, "shapes", None) is not None:
        return None
    return _from_records(content, path, is_truth, asked)


def _likely_type(head: bytes) -> str:
    held = (iou_type for iou_type, name in FIELDS.items() if f'"{name}"'.encode() in head)
    return "bbox" if b'"bbox"' in head else next(held, "bbox")


def _are_only_shapes(columns: dict[str, Any]) -> bool:
    return len(columns["bbox"]) > 0 and bool(np.isnan(columns["bbox"]).all())


def from_coco(content: Any, source: str, is_truth: bool, asked: Asked) -> Boxes:
    """Read the lists and dicts that a COCO file would hold."""
    with suppress(msgspec.ValidationError):
        return _from_records(
            msgspec.convert(content, list[PlainAnnotation], strict=False), source, is_truth, asked
        )
    return _from_records(
        convert(content, _any_coco(is_truth, asked.iou_type), source), source, is_truth, asked
    )


def _from_records(
    content: list[PlainAnnotation] | DataSet[PlainAnnotation], source: str, is_truth: bool, asked: Asked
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
        for name in _further_fields(is_truth, asked.iou_type)
        if records
        and hasattr(records[0], name)
        and any(each is not None for each in map(attrgetter(name), records))
    }
    if any(mode not in XYWH_MODES for mode in more.get("bbox_mode", ())):
        raise InputError(
            f"By its 'bbox_mode', {source} has boxes that are not COCO's [left, top, width, height]."
            " Convert them to XYWH_ABS."
        )
    held = [name for name in telling_fields(is_truth) if holds_shape(name, more.get(name, ()))]
    iou_type = asked.iou_type
    if iou_type not in FIELDS and not is_truth and not any(columns["bbox"]):
        iou_type = _only_type(more, held, iou_type)
    columns |= {name: more.get(name, [None] * len(records)) for name in shape_fields(iou_type)}
    if "poly" in more and iou_type in (None, "bbox"):  # Ultralytics gives a rotated box no 'bbox'
        held += ["poly"] * (not all(columns["bbox"]))
        columns["bbox"] = list(map(_box_or_around, columns["bbox"], more["poly"]))
    for flag, name in ("iscrowd", "is_crowd"), ("difficult", "difficult"):
        if any(values := _field(more, name)):
            columns[flag] |= np.array([is_set(str(each)) for each in values])
    other = None if is_truth or not np.isnan(columns["score"]).all() else _other_score(more)
    if other:
        columns["score"] = to_numbers(other[1], lambda row: f"{source}, record {row + 1}").ravel()
        if len(columns["score"]) != len(records):
            raise InputError(f"In {source}, {quoted(other[0])} must be one confidence for each box.")
    rotations = _field({"attributes": more.get("attributes", [])}, "rotation")
    is_cvat = (
        iou_type in (None, "bbox", "obb")
        and "poly" not in more
        and any(each is not None for each in rotations)
    )
    boxes = _boxes(columns, lists, source, is_truth, asked._replace(iou_type="bbox" if is_cvat else iou_type))
    boxes.iou_type = asked.iou_type or boxes.iou_type
    boxes.notes += [f"The confidences in {source} are {quoted(other[0])}."] if other else []
    boxes.beside = quoted(held[0]) if held and boxes.shapes is None else None
    if is_cvat:
        turn_as_cvat(boxes, rotations, iou_type, is_truth)
    if any(more.get("file_name", ())) and not boxes.attributes:
        _name_images(boxes, more["file_name"])
    return boxes


def _only_type(more: dict[str, list[Any]], held: list[str], asked: str | None) -> str | None:
    """The one geometry of results that have no boxes. Ultralytics' 'rbox' says again what 'poly' does."""
    types = [iou_type for iou_type, name in FIELDS.items() if any(more.get(name, ()))]
    if len(types) > 1:
        raise InputError(f"The results hold several geometries. Choose with --iou-type {' or '.join(types)}.")
    is_alone = set(held) <= {*FIELDS.values(), "rbox"}
    return types[0] if types and is_alone and (asked, *types) != ("bbox", "obb") else asked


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


def _boxes(
    columns: dict[str, Any], lists: CocoLists | None, source: str, is_truth: bool, asked: Asked
) -> Boxes:
    image, ids = encode(columns["image_id"], image_key)

    def where(row: int) -> str:
        return f"{source}, {'annotation' if lists else 'result'} {row + 1} (image {quoted(ids[image[row]])})"

    flags = [columns[name] * np.uint8(bit) for name, bit in FLAGS.items() if name in columns]
    iou_type, area, shapes = asked.iou_type or "bbox", columns.get("area"), None
    if iou_type in FIELDS:
        shapes = shapes_of(iou_type, columns[FIELDS[iou_type]], asked.sigmas, where)
    if shapes and iou_type == "obb":  # the corners say it all, and a 'bbox' beside them may hold an angle
        box = shapes(Canvas(*np.ones((2, len(image), 2)))).box
    else:  # the truth of keypoints is measured by its box
        box = _four_each(columns["bbox"], where, bool(shapes) and (iou_type, is_truth) != ("keypoints", True))
    if shapes:
        boxless = np.isnan(box).all(axis=1)
        box[boxless] = 0
        if not (is_truth or lists):  # as pycocotools does, size results by their boxes if they have them
            area = None if boxless.any() or iou_type == "obb" else np.abs(box[:, 2] * box[:, 3])
    if is_truth and "num_keypoints" in columns:
        flags.append(
            np.array([count == 0 for count in columns["num_keypoints"]], np.uint8) * np.uint8(IGNORE)
        )
    boxes = Boxes(
        *(source, DATA_SET if lists else RESULTS, where, image),
        *encode(columns["category_id"]),
        box,
        scores_or_none(columns["score"]),
        area,
        np.bitwise_or.reduce(flags) if flags else None,
        ids=ids,
        iou_type=iou_type,
        shapes=shapes,
    )
    if lists:
        _name_categories(boxes, lists.categories)
        if lists.images is not None:
            _list_images(boxes, lists.images)
            read_federated(
                boxes, lists.images, {as_key(each.id): each.frequency for each in lists.categories}
            )
    return boxes


def _four_each(values: Any, where: Callable[[int], str], is_optional: bool) -> Floats:
    """The boxes, NaN where an optional one is absent."""
    problem = "'bbox' must be [left, top, width, height]."
    if isinstance(values, list):
        values = [value or (nan,) * 4 for value in values] if is_optional else values
        if None in values or set(map(len, values)) - {4}:
            refuse(np.array([len(value or ()) != 4 for value in values]), where, f"{problem} {BOXES_ONLY}")
    box = np.asarray(values, np.float64).reshape(-1, 4)
    if not is_optional and not isinstance(values, list):
        refuse(np.isnan(box[:, 0]), where, problem)
    return box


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
