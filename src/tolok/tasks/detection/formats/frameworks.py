"""One image's detections as Ultralytics, MMDetection, Detectron2 and Hugging Face return them.

Each becomes torchvision's dict. The libraries are known by the shape of their objects, and never imported.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Bools, Floats
from tolok.common.errors import InputError
from tolok.tasks.detection.formats.parsed import to_array
from tolok.tasks.detection.formats.rotation import corners_of
from tolok.tasks.detection.formats.shapes import OUTLINES

CORNER_KEYS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("x1", "y1", "x2", "y2"),
    ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"),
)
Image = Mapping[str, Any]


def is_image(value: Any) -> bool:
    """Whether this is what one of the libraries returns for an image."""
    if isinstance(value, Mapping):
        is_pose = "keypoints" in value and ("labels" in value or "scores" in value)
        is_named = any(key in value for key in ("boxes", "bboxes", "masks", "pred_instances"))
        return is_named or is_pose or _is_detectron(value.get("instances"))
    if isinstance(value, list | tuple):
        return bool(value) and (is_record(value[0]) or _is_by_class(value))
    return _is_detectron(value) or any(
        hasattr(value, name) for name in ("orig_shape", "pred_instances", "bboxes")
    )


def _is_detectron(value: Any) -> bool:
    return hasattr(value, "image_size") and hasattr(value, "get_fields")


def is_record(value: Any) -> bool:
    """One detection of a Hugging Face pipeline, or of Ultralytics' summary()."""
    return isinstance(value, Mapping) and isinstance(value.get("box"), Mapping)


def as_dict(image: Any, place: str) -> Any:
    """Anything that is not recognised comes back as it is."""
    if type(image) is dict and "boxes" in image and "text_labels" not in image:
        return image
    if isinstance(image, list | tuple):
        return _of_classes(image, place) if _is_by_class(image) else _of_records(image, place)
    if hasattr(image, "orig_shape"):
        return _of_ultralytics(image, place)
    if _is_detectron(image):
        return _of_detectron(image, place)
    if isinstance(image, Mapping) and _is_detectron(image.get("instances")):
        return {**image, **_of_detectron(image["instances"], place)}
    if (instances := _field(image, "pred_instances")) is not None:
        about = {"image_id": _field(image, "img_id"), "file_name": _field(image, "img_path")}
        return _of_instances(instances) | _given(about)
    if _field(image, "bboxes") is not None:
        return _of_instances(image)
    # A zero-shot detector numbers the prompts of each image anew.
    return image if (texts := _field(image, "text_labels")) is None else {**image, "labels": texts}


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def _given(fields: Image) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _of_instances(instances: Any) -> dict[str, Any]:
    names = instances if isinstance(instances, Mapping) else ("labels", "scores", "mask_scores", *OUTLINES)
    boxes = _field(instances, "bboxes")
    fields = {name: _field(instances, name) for name in names if name != "bboxes"}
    return _given(fields | {"boxes": getattr(boxes, "tensor", boxes)})


def _of_detectron(instances: Any, place: str) -> Image:
    """Read Detectron2's Instances."""
    own = {name: getattr(value, "tensor", value) for name, value in instances.get_fields().items()}
    height, width = instances.image_size
    fields = {
        "labels": own.get("pred_classes"),
        "scores": own.get("scores"),
        "width": width,
        "height": height,
    }
    if "pred_boxes" in own:
        boxes = to_array(own["pred_boxes"], place, np.float64)
        is_rotated = boxes.shape[1:] == (5,)  # by degrees, anticlockwise
        fields["boxes"] = (
            corners_of(boxes[:, :2], boxes[:, 2:4], -np.radians(boxes[:, 4])) if is_rotated else boxes
        )
    if "pred_keypoints" in own:  # its evaluator too shifts them, to COCO's indices of pixels
        fields["keypoints"] = to_array(own["pred_keypoints"], place, np.float64) - [0.5, 0.5, 0]
    return _given(fields | {"masks": own.get("pred_masks")})


def _is_by_class(value: Any) -> bool:
    """MMDetection 2 gives an array of corners and confidence for each class, perhaps paired with masks."""
    arrays = value[0] if isinstance(value, tuple) and value and isinstance(value[0], list) else value
    return bool(arrays) and all(getattr(each, "shape", ())[1:] == (5,) for each in arrays)


def _of_classes(value: Any, place: str) -> Image:
    arrays, *more = value if isinstance(value[0], list) else [value]
    rows = np.concatenate([to_array(each, place, np.float64) for each in arrays])
    labels = np.repeat(np.arange(len(arrays)), list(map(len, arrays)))
    fields: dict[str, Any] = {"boxes": rows[:, :4], "scores": rows[:, 4], "labels": labels}
    if more and isinstance(masks := more[0], tuple):  # Mask Scoring R-CNN's, with scores of their own
        masks, fields["mask_scores"] = masks[0], [score for own in masks[1] for score in own]
    return fields | ({"masks": [mask for own in masks for mask in own]} if more else {})


def _of_records(records: Any, place: str) -> Any:
    if not all(map(is_record, records)):
        return records
    if not records:
        return {"boxes": []}
    box = records[0]["box"]
    corners = next((keys for keys in CORNER_KEYS if box.keys() == set(keys)), None)
    if corners is None:
        raise InputError(f"{place}: a 'box' must have xmin, ymin, xmax and ymax, or x1 to y4, and no more.")
    names: dict[str, tuple[str, ...]] = {"labels": ("label", "name"), "scores": ("score", "confidence")}
    names |= {name: (name,) for name in OUTLINES}
    keys = {role: next((key for key in keys if key in records[0]), None) for role, keys in names.items()}
    fields = {role: [each.get(key) for each in records] for role, key in keys.items() if key}
    if "segments" in fields:
        fields["segmentation"] = [[_points(each, place).ravel().tolist()] for each in fields.pop("segments")]
    if isinstance(records[0].get("keypoints"), Mapping):
        fields["keypoints"] = [_points(each, place) for each in fields["keypoints"]]
    return fields | {"boxes": [[each["box"].get(key) for key in corners] for each in records]}


def _points(given: Any, place: str) -> Floats:
    """Ultralytics' summary() has a list for x, one for y, and for keypoints perhaps one for 'visible'."""
    columns = (
        [given[key] for key in ("x", "y", "visible") if key in given] if isinstance(given, Mapping) else []
    )
    return to_array(columns, f"{place}: the points", np.float64).T


def _of_ultralytics(result: Any, place: str) -> Image:
    """Read Ultralytics' Results, or their boxes alone."""
    boxes = result if hasattr(result, "xyxy") else _field(result, "boxes")
    boxes = _field(result, "obb") if boxes is None else boxes
    if boxes is None:
        raise InputError(f"{place} holds no boxes.")
    height, width = result.orig_shape[:2]
    fields = {
        "boxes": boxes.xyxyxyxy if hasattr(boxes, "xywhr") else boxes.xyxy,
        "scores": boxes.conf,
        "labels": boxes.cls,
        "width": width,
        "height": height,
    }
    if (masks := _field(result, "masks")) is not None:
        fields["masks"] = Letterboxed(masks.data, height, width)
    if (keypoints := _field(result, "keypoints")) is not None:
        fields["keypoints"] = keypoints.data
    return _given(fields | {"file_name": _field(result, "path"), "names": _field(result, "names")})


class Letterboxed(Struct):
    """Ultralytics' masks at the size of their image. They come with the model's size and margins."""

    masks: Any
    height: int
    width: int

    def __len__(self) -> int:
        return len(self.masks)

    def __iter__(self) -> Iterator[Bools]:
        from PIL import Image

        given, wanted = np.array(self.masks.shape[1:]), np.array([self.height, self.width])
        height, width = inner = np.maximum((wanted * (given / wanted).min()).round().astype(int), 1)
        top, left = (given - inner) // 2
        for mask in self.masks:
            inside = to_array(mask, "A mask")[top : top + height, left : left + width]
            picture = Image.fromarray(inside.astype(np.float32))
            yield np.asarray(picture.resize((self.width, self.height), Image.Resampling.BILINEAR)) > 0.5


def is_boxes_data(rows: Floats) -> bool:
    """Ultralytics' boxes.data: corners in pixels, a tracker's id if it tracks, confidence, class."""
    if rows.ndim != 2 or rows.shape[1] not in (6, 7) or not len(rows) or not np.isfinite(rows).all():
        return False
    confidence, whole = rows[:, -2], rows[:, 4:][:, ::-2]
    return bool(
        rows[:, 2].max() > 1.5
        and (rows[:, 2:4] >= rows[:, :2]).all()
        and ((confidence >= 0) & (confidence <= 1)).all()
        and not (whole % 1).any()
    )


def of_boxes_data(rows: Floats) -> Image:
    return (
        {"boxes": rows[:, :4], "scores": rows[:, -2], "labels": rows[:, -1]} if rows.size else {"boxes": []}
    )
