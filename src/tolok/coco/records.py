"""Read COCO's records as pycocotools takes them: by their ids, with nothing inferred."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from msgspec.structs import replace

from tolok.coco.params import Params
from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.tasks.detection.formats.coco_shapes import shapes_of
from tolok.tasks.detection.formats.json_files import read_json
from tolok.tasks.detection.formats.parsed import Canvas, to_array
from tolok.tasks.detection.formats.shapes import COCO_FIELDS
from tolok.tasks.detection.geometry.base import Geometry, refuse, require_finite
from tolok.tasks.detection.geometry.masks import Masks
from tolok.tasks.detection.scene import CROWD, IGNORE, Side

Record: TypeAlias = Mapping[str, Any]


class Index:
    """A data set or a list of results, with the attributes of pycocotools' `COCO` that are needed here."""

    def __init__(self, content: Record | list[Record], source: str) -> None:
        self.is_results = isinstance(content, list)
        self.dataset: Record = {"annotations": content} if isinstance(content, list) else content
        self.imgToAnns: dict[Any, list[Record]] = {}
        try:
            self.imgs = {image["id"]: image for image in self.dataset.get("images", ())}
            self.cats = {category["id"]: category for category in self.dataset.get("categories", ())}
            for record in self.dataset["annotations"]:
                self.imgToAnns.setdefault(record["image_id"], []).append(record)
        except (KeyError, TypeError) as error:
            raise InputError(f"{source} is not laid out as COCO's data set or results ({error!r}).") from None


def indexed(value: Any, name: str) -> Any:
    """A `COCO` object as it is, and an `Index` of a file, a dict or a list."""
    if value is None or hasattr(value, "imgToAnns"):
        return value
    if isinstance(value, str | os.PathLike):
        name, any_json = str(value), list[Any] | dict[str, Any]
        value = read_json(name, any_json)  # type: ignore[arg-type]
    if not isinstance(value, Mapping | list):
        raise InputError(f"{name} must be pycocotools' COCO, a path, a data set's dict or a list of results.")
    return Index(value, name)


class Records:
    """The records of one side that are of the images and classes in `params`."""

    def __init__(self, coco: Any, name: str, params: Params, images: Mapping[Any, Record]) -> None:
        self.name, self.params, self.images = name, params, images
        labels = {key: at for at, key in enumerate(dict.fromkeys(np.asarray(params.catIds).tolist()))}
        own = [coco.imgToAnns.get(key, ()) for key in params.imgIds]
        self.records = [record for each in own for record in each]
        label = np.array([labels.get(key, -1) for key in self.field("category_id")], np.int32)
        # Without classes, pycocotools settles ties in the order of catIds.
        rows = np.argsort(label, kind="stable")[np.count_nonzero(label < 0) :]
        self.records = [self.records[row] for row in rows.tolist()]
        self.image = np.repeat(np.arange(len(own), dtype=np.int32), list(map(len, own)))[rows]
        self.label = label[rows] * np.int32(bool(params.useCats))

    def where(self, row: int) -> str:
        record = self.records[row]
        which = f"annotation {quoted(record['id'])}" if "id" in record else "a record"
        return f"{self.name}, {which} of image {quoted(record['image_id'])}"

    def field(self, name: str) -> list[Any]:
        try:
            return [record[name] for record in self.records]
        except KeyError:
            row = [name in record for record in self.records].index(False)
            raise InputError(f"{self.where(row)}: it has no '{name}'.") from None

    def numbers(self, name: str, *shape: int) -> Floats:
        array = to_array(self.field(name), f"In {self.name}, '{name}'", np.float64)
        if len(array) and array.shape[1:] != shape:
            raise InputError(f"{self.where(0)}: '{name}' has the shape {array.shape[1:]}, not {shape}.")
        require_finite(array, self.where, f"'{name}'")
        return array.reshape(-1, *shape)

    def areas(self, otherwise: Floats) -> Floats:
        given = to_array([each.get("area") for each in self.records], f"In {self.name}, 'area'", np.float64)
        return np.where(np.isnan(given.ravel()), otherwise, given.ravel())

    def shapes(self, iou_type: str) -> Geometry:
        images = [self.images.get(key, {}) for key in self.params.imgIds]
        size = np.array([[image.get("width"), image.get("height")] for image in images], np.float64)
        size = size.reshape(-1, 2)[self.image]
        sigmas = np.array(getattr(self.params, "kpt_oks_sigmas", Params("keypoints").kpt_oks_sigmas), float)
        values = [
            each.tolist() if hasattr(each, "tolist") else each for each in self.field(COCO_FIELDS[iou_type])
        ]
        return shapes_of(iou_type, values, sigmas, self.where)(Canvas(size, np.ones_like(size)))

    def side(self, sized_by: str) -> Side:
        """`sized_by` is 'area', or the geometry whose area stands for it."""
        iou_type = self.params.iouType
        shapes = {each: self.shapes(each) for each in COCO_FIELDS.keys() & {iou_type, sized_by}}
        if iou_type == "bbox" and sized_by in shapes:
            box = shapes[sized_by].box
        else:
            box = shapes[iou_type].box if iou_type in shapes else self.numbers("bbox", 4)
        if sized_by == "bbox":
            area = (box if iou_type == "bbox" else self.numbers("bbox", 4))[:, 2:].prod(axis=1)
        elif sized_by == "area":
            area = self.areas(shapes[iou_type].area if shapes else box[:, 2:].prod(axis=1))
        else:
            area = shapes[sized_by].area
        # A box that is turned inside out overlaps nothing.
        box = np.hstack([box[:, :2], box[:, 2:].clip(0)])
        return Side(self.image, self.label, box, area=area, shapes=shapes.get(iou_type))


def read_sides(truth: Any, found: Any, params: Params) -> tuple[Side, Side]:
    """The objects and the detections. An image is a place in `imgIds`, and a class one in `catIds`."""
    is_results = isinstance(found, Index) and found.is_results
    if is_results and (strays := [key for key in found.imgToAnns if key not in truth.imgs]):
        raise InputError(f"cocoDt has a result for image {quoted(strays[0])}, which is not in cocoGt.")
    theirs, ours = Records(truth, "cocoGt", params, truth.imgs), Records(found, "cocoDt", params, truth.imgs)
    objects = _objects(theirs)
    detections = ours.side(_sized_by(found.dataset["annotations"]) if is_results else "area")
    if isinstance(objects.shapes, Masks) and isinstance(detections.shapes, Masks):
        size = np.zeros((len(params.imgIds), 2), np.int64)
        sides = (ours, detections.shapes), (theirs, objects.shapes)
        for records, masks in sides:
            size[records.image] = masks.size
        for records, masks in sides:
            differs = (masks.size != size[records.image]).any(axis=1)
            refuse(differs, records.where, "the mask is not of the same size as the others in its image.")
    return objects, replace(detections, score=ours.numbers("score"))


def _sized_by(results: Sequence[Record]) -> str:
    """As in `loadRes`, the first result says what gives all their areas."""
    held = (name for name, field in COCO_FIELDS.items() if field in results[0])
    return "bbox" if not results or len(results[0].get("bbox", ())) else next(held, "bbox")


def _objects(records: Records) -> Side:
    side = records.side("area")
    flags = np.array([bool(each.get("iscrowd")) for each in records.records], bool) * np.uint8(CROWD)
    if side.shapes is None or records.params.iouType != "keypoints":
        return replace(side, flags=flags)
    box, area = records.numbers("bbox", 4), records.numbers("area")  # OKS depends on both
    flags |= (records.numbers("num_keypoints") == 0) * np.uint8(IGNORE)
    return replace(side, box=box, flags=flags, shapes=replace(side.shapes, box=box, area=area))
