"""One image's detections as Ultralytics, MMDetection and Hugging Face return them, as torchvision's dict.

The libraries are known by the shape of their objects, and never imported.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.tasks.detection.formats.parsed import to_array
from tolok.tasks.detection.formats.shapes import BOXES_ONLY, OUTLINES

CORNER_KEYS = ("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2")
Image = Mapping[str, Any]


def is_image(value: Any) -> bool:
    """Whether this is what one of the libraries returns for an image."""
    if isinstance(value, Mapping):
        return any(key in value for key in ("boxes", "bboxes", "masks", "pred_instances"))
    if isinstance(value, list | tuple):
        return bool(value) and (is_record(value[0]) or _is_by_class(value))
    return any(hasattr(value, name) for name in ("orig_shape", "pred_instances", "bboxes"))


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
    names = instances if isinstance(instances, Mapping) else ("labels", "scores", *OUTLINES)
    boxes = _field(instances, "bboxes")
    fields = {name: _field(instances, name) for name in names if name != "bboxes"}
    return _given(fields | {"boxes": getattr(boxes, "tensor", boxes)})


def _is_by_class(value: Any) -> bool:
    """MMDetection 2 gives an array of corners and confidence for each class, perhaps paired with masks."""
    arrays = value[0] if isinstance(value, tuple) and value and isinstance(value[0], list) else value
    return bool(arrays) and all(getattr(each, "shape", ())[1:] == (5,) for each in arrays)


def _of_classes(value: Any, place: str) -> Image:
    arrays, *more = value if isinstance(value[0], list) else [value]
    rows = np.concatenate([to_array(each, place, np.float64) for each in arrays])
    labels = np.repeat(np.arange(len(arrays)), list(map(len, arrays)))
    return {"boxes": rows[:, :4], "scores": rows[:, 4], "labels": labels, "masks": more}


def _of_records(records: Any, place: str) -> Any:
    if not all(map(is_record, records)):
        return records
    if not records:
        return {"boxes": []}
    box = records[0]["box"]
    corners = next((keys for keys in CORNER_KEYS if box.keys() == set(keys)), None)
    if corners is None:
        raise InputError(f"{place}: a 'box' must have xmin, ymin, xmax and ymax, and no more. {BOXES_ONLY}")
    names: dict[str, tuple[str, ...]] = {"labels": ("label", "name"), "scores": ("score", "confidence")}
    names |= {name: (name,) for name in OUTLINES}
    keys = {role: next((key for key in keys if key in records[0]), None) for role, keys in names.items()}
    fields = {role: [each.get(key) for each in records] for role, key in keys.items() if key}
    return fields | {"boxes": [[each["box"].get(key) for key in corners] for each in records]}


def _of_ultralytics(result: Any, place: str) -> Image:
    """Read Ultralytics' Results, or their boxes alone."""
    boxes = result if hasattr(result, "xyxy") else _field(result, "boxes")
    boxes = _field(result, "obb") if boxes is None else boxes
    if boxes is None:
        raise InputError(f"{place} holds no boxes. {BOXES_ONLY}")
    height, width = result.orig_shape[:2]
    fields = {
        "boxes": boxes.xyxy,
        "scores": boxes.conf,
        "labels": boxes.cls,
        "width": width,
        "height": height,
    }
    fields |= {name: _field(result, name) for name in ("masks", "keypoints", "names")}
    return _given(fields | {"file_name": _field(result, "path"), "obb": _field(boxes, "xywhr")})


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
