"""The slow way through COCO's records, which inspects every field that could change their meaning."""

from contextlib import suppress
from functools import cache
from operator import attrgetter
from typing import Annotated, Any, Generic

import msgspec
import numpy as np

from tolok.common.errors import InputError, quoted
from tolok.tasks.detection.formats.coco_columns import boxes_of
from tolok.tasks.detection.formats.coco_plain import (
    OTHER_SCORES,
    CocoLists,
    Kind,
    fields_to_inspect,
    shape_fields,
)
from tolok.tasks.detection.formats.json_files import convert, read_json
from tolok.tasks.detection.formats.parsed import (
    Boxes,
    is_set,
    to_numbers,
)
from tolok.tasks.detection.formats.rotation import turn_as_cvat
from tolok.tasks.detection.formats.shapes import (
    COCO_FIELDS,
    Asked,
    box_around,
    holds_shape,
    telling_fields,
)
from tolok.tasks.detection.scene import FLAGS

Flag = bool | Annotated[float, msgspec.Meta(ge=0, le=1, multiple_of=1)] | None  # a frame writes 1 as 1.0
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


def read_records(path: str, is_truth: bool, asked: Asked) -> Boxes | None:
    """Read any COCO file. None if it is a LabelMe file."""
    content = read_json(path, _any_coco(is_truth, asked.iou_type))
    is_labelme = getattr(content, "shapes", None) is not None
    return None if is_labelme else _from_records(content, path, is_truth, asked)


def from_coco(content: Any, source: str, is_truth: bool, asked: Asked) -> Boxes:
    """Read the lists and dicts that a COCO file would hold."""
    with suppress(msgspec.ValidationError):
        return _from_records(
            msgspec.convert(content, list[PlainAnnotation], strict=False), source, is_truth, asked
        )
    return _from_records(
        convert(content, _any_coco(is_truth, asked.iou_type), source), source, is_truth, asked
    )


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
    if iou_type not in COCO_FIELDS and not is_truth and not any(columns["bbox"]):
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
    boxes = boxes_of(
        columns, lists, source, is_truth, asked._replace(iou_type="bbox" if is_cvat else iou_type)
    )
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
    types = [iou_type for iou_type, name in COCO_FIELDS.items() if any(more.get(name, ()))]
    if len(types) > 1:
        raise InputError(f"The results hold several geometries. Choose with --iou-type {' or '.join(types)}.")
    is_alone = set(held) <= {*COCO_FIELDS.values(), "rbox"}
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
    ids = boxes.images
    pairs = list(zip(boxes.image.tolist(), (str(name or "") for name in names), strict=True))
    usual = {image: name for image, name in pairs if name}
    codes: dict[tuple[int, str], int] = {}
    image = [codes.setdefault((at, name or usual.get(at, "")), len(codes)) for at, name in pairs]
    boxes.image, boxes.ids = np.array(image, np.int32), [ids[at] for at, _ in codes]
    boxes.attributes = {"file_name": [name for _, name in codes]}
