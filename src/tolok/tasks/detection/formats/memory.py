"""Boxes that are already in Python: a dict for each image, as torchvision has them, and COCO's dicts."""

from collections.abc import Mapping, Sized
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError, quoted
from tolok.io.readers.class_names import read_names
from tolok.tasks.detection.formats import frameworks
from tolok.tasks.detection.formats.coco_records import from_coco
from tolok.tasks.detection.formats.folders import Files
from tolok.tasks.detection.formats.json_files import read_json
from tolok.tasks.detection.formats.lvis import read_federated
from tolok.tasks.detection.formats.memory_shapes import add_shapes, box_rows
from tolok.tasks.detection.formats.parsed import (
    NO_CLASS,
    PER_IMAGE,
    Boxes,
    columns_of,
    confidence_among,
    encode,
    from_layout,
    image_key,
    to_array,
)
from tolok.tasks.detection.formats.rotation import boxes_around, give_corners, require_unit, turn
from tolok.tasks.detection.formats.shapes import ANGLES, Asked, holds_shape, telling_fields
from tolok.tasks.detection.scene import FLAGS, Key

UPRIGHT = Asked("bbox", np.empty(0))
PER_BOX = {"boxes", "labels", "scores", "area", *FLAGS}
IMAGE_KEYS = ("image", "image_id", "file_name", "filename")
# What other libraries call them.
OTHER_KEYS = {
    "labels": ("classes", "class_labels", "class_id", "class_ids", "cls", "pred_classes", "label", "class"),
    "scores": ("confidence", "confidences", "conf", "score"),
    "iscrowd": ("is_crowd",),
}


def _first(value: Any) -> Any:
    if isinstance(value, Mapping):
        return next(iter(value.values()), None)
    return value[0] if isinstance(value, list | tuple) and value else None


def is_coco(value: Any) -> bool:
    if isinstance(value := getattr(value, "__dict__", {}).get("dataset", value), Mapping):
        return "annotations" in value
    first = _first(value)
    return isinstance(first, Mapping) and {"image_id", "category_id"} <= first.keys()


def _images_of(value: Any) -> Any:
    """A list or a dict with an entry for each image, given that or one image by itself."""
    if isinstance(value, Mapping) and {"predictions", "visualization"} <= value.keys():  # MMDetection's
        return value["predictions"]
    if isinstance(value, list | tuple):
        is_one = bool(value) and frameworks.is_record(value[0]) and value[0].keys().isdisjoint(IMAGE_KEYS)
        return [value] if is_one else value
    return [value] if frameworks.is_image(value) else value


def is_per_image(value: Any) -> bool:
    """The boxes of each image, in a list or by id, or those of one image by itself."""
    if isinstance(value, Mapping) and frameworks.is_image(value):
        return "image" not in value and to_array(value.get("image_id", 0), "image_id").size == 1
    if not isinstance(images := _images_of(value), Mapping | list | tuple):
        return False
    # An image without detections may be an empty list.
    each = images.values() if isinstance(images, Mapping) else images
    return frameworks.is_image(next((one for one in each if not isinstance(one, list) or one), None))


def read_coco_objects(value: Any, source: str, is_truth: bool, asked: Asked) -> Boxes:
    def plain(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else str(item)

    content = msgspec.to_builtins(getattr(value, "dataset", value), builtin_types=[bytes], enc_hook=plain)
    return from_coco(content, source, is_truth, asked)


def image_id_of(value: Any, place: str) -> Key:
    array = to_array(value, place)
    if array.size != 1 or array.dtype.kind not in "iufU":
        raise InputError(f"{place}: 'image_id' must be one whole number or one text, not {quoted(value)}.")
    return image_key(array.item())


def _about(image: Mapping[str, Any]) -> dict[str, Any]:
    more = {str(key): value for key, value in image.items() if key not in PER_BOX}
    return {key: value.item() if getattr(value, "ndim", None) == 0 else value for key, value in more.items()}


def _own_ids(images: list[Any]) -> list[Any]:
    """MMDetection's inference_detector gives every picture the id 0, and then only their names count."""
    ids = [image["image_id"] for image in images if "image_id" in image]
    is_dummy = all(type(each) is int and each == 0 for each in ids)
    return [] if len(ids) > 1 and is_dummy else ids


def _shape_key(images: list[Any], names: list[str]) -> str | None:
    """The first key that holds masks, keypoints or angles. A single number is about the image."""
    for name in names:
        if holds_shape(name, (each[name] for each in images if isinstance(each.get(name), Sized))):
            return quoted(name)
    return None


class PerBoxFields:
    """The keys of the images' dicts that have a value for each box."""

    def __init__(self, images: list[Mapping[str, Any]], places: list[str], counts: list[int]) -> None:
        self.images, self.places, self.counts = images, places, counts
        self.keys = set(chain.from_iterable(images))

    def key_for(self, role: str) -> str | None:
        return next((key for key in (role, *OTHER_KEYS.get(role, ())) if key in self.keys), None)

    def values(self, key: str, dtype: type | None = np.float64, absent: float | None = None) -> Array:
        """The values of all images. `absent` stands in for those of an image without the key."""
        parts = []
        for place, image, count in zip(self.places, self.images, self.counts, strict=True):
            given = image.get(key, [] if absent is None else [absent] * count)
            part = to_array(given, f"{place}[{key!r}]", dtype).ravel()
            if len(part) != count:
                raise InputError(f"{place} has {count:,} boxes but {len(part):,} {key!r}.")
            parts += [part] if count else []
        return np.concatenate(parts) if parts else np.empty(0, dtype)

    def column(self, role: str, dtype: type | None = np.float64, absent: float | None = None) -> Array | None:
        """`values` under any of a role's names. None if no image has one of them."""
        return self.values(key, dtype, absent) if (key := self.key_for(role)) else None

    def flags(self) -> Array:
        flags = np.zeros(sum(self.counts), np.uint8)
        for name, bit in FLAGS.items():
            if (marked := self.column(name, absent=0)) is not None:
                flags[marked > 0] |= bit
        return flags

    def score_key(self, iou_type: str | None) -> str | None:
        """MMDetection ranks masks by scores of their own."""
        return "mask_scores" if iou_type == "segm" and "mask_scores" in self.keys else self.key_for("scores")

    def named_like_confidence(self, source: str) -> str | None:
        per_box = {str(key) for each in self.images for key in each if isinstance(each[key], Sized)}
        return confidence_among(per_box, source, "Call the right one 'scores'.")


def read_per_image(
    value: Any, source: str, layout: str | None, is_truth: bool = False, asked: Asked = UPRIGHT
) -> Boxes:
    """Read one dict or array per image.

    Boxes are corners, as in torchvision, unless `layout` says otherwise.
    Five numbers are a centre, a size and an angle.
    """
    value = _images_of(value)
    by_id = isinstance(value, Mapping)
    places = [f"{source}[{key!r}]" for key in (value if by_id else range(len(value)))]
    images = list(map(frameworks.as_dict, value.values() if by_id else value, places))
    rows, counts, has_boxes = box_rows(images, places)
    has_angle, are_corners = rows.shape[1] == 5, rows.shape[1] == 8
    layout = layout or ("cxcywh" if has_angle else "xyxy")
    fields = PerBoxFields(images, places, counts)
    ids = list(value) if by_id else _own_ids(images)
    if 0 < len(ids) < len(images):
        raise InputError(f"Only some images of {source} have an 'image_id'. Give one to all, or to none.")
    image = np.repeat(np.arange(len(images), dtype=np.int32), counts)
    labels = fields.column("labels", None)
    notes = [f"The boxes in {source} are read as {layout}."] if has_boxes and not are_corners else []
    score_key = fields.score_key(asked.iou_type)
    if score_key is None and not is_truth and (score_key := fields.named_like_confidence(source)):
        notes.append(f"The confidences in {source} are {quoted(score_key)}.")
    attributes = columns_of([_about(each) for each in images])
    extent = [attributes.get(name) for name in ("width", "height")]
    boxes = Boxes(
        source,
        PER_IMAGE,
        lambda row: f"{places[image[row]]}, box {row - np.searchsorted(image, image[row])}",
        image,
        *encode([NO_CLASS] * len(image) if labels is None else labels),
        boxes_around(rows) if are_corners else from_layout(rows[:, :4], layout),
        fields.values(score_key) if score_key else None,
        fields.column("area", absent=np.nan),
        fields.flags(),
        ids=list(map(image_id_of, ids, places)) or range(len(images)),
        size=None if None in extent else to_array(extent, f"The sizes in {source}", np.float64).T,
        attributes=attributes,
        numbered=bool(images) and not ids,
        notes=notes,
    )
    reads_angles = asked.angle_unit or asked.iou_type == "obb"
    angle = next((name for name in ANGLES if name in fields.keys and reads_angles), None)
    if asked.iou_type in (None, "bbox"):
        unread = [name for name in telling_fields(is_truth) if name in fields.keys - {angle}]
        boxes.beside = _shape_key(images, unread)
    if are_corners or (asked.iou_type == "obb" and not len(rows)):
        give_corners(boxes, rows, asked.iou_type)
    elif has_angle or angle:
        unit = require_unit(asked.angle_unit, f"The angles of the rotated boxes in {source}")
        turn(boxes, rows[:, 4] if has_angle else fields.values(str(angle)), unit, asked.iou_type, is_truth)
    add_shapes(boxes, images, places, asked, is_truth, has_boxes)
    if images and not is_truth and isinstance(names := images[0].get("names"), Mapping):
        boxes.categories = read_names(names)
    if is_truth:
        read_federated(boxes, images, {})
    if labels is not None and labels.dtype.kind == "f":
        boxes.refuse(
            labels != np.floor(labels), "the class is not a whole number. Is it a score or a coordinate?"
        )
    return boxes


def read_saved_images(files: Files, source: str, is_truth: bool, asked: Asked) -> Boxes:
    """Read the JSON file that MMDetection's inferencer saves for each image."""
    images = {name: read_json(path, dict[str, Any]) for name, path in files.items()}
    boxes = read_per_image(images, source, None, is_truth, asked)
    boxes.kind, boxes.ids, boxes.files = "MMDetection's JSON", None, list(files)
    return boxes
