"""What a record may hold besides an upright box: a mask, keypoints or an angle."""

from collections.abc import Iterable, Sequence, Sized
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError

IOU_TYPES = {"bbox": "upright boxes", "segm": "masks", "keypoints": "keypoints", "obb": "rotated boxes"}
COCO_FIELDS = {"segm": "segmentation", "keypoints": "keypoints", "obb": "poly"}
BOXES_ONLY = "Only upright boxes are read in this form, not masks, keypoints or rotated boxes."
ANGLES = ("angle", "angles", "rotation", "theta")
# A true object may have these as well, since its box is still what a detector of boxes should find.
OUTLINES = (
    *("segmentation", "segments", "mask", "masks", "rle", "polygon", "polygons", "poly"),
    *("keypoints", "kpts", "kps", "landmarks", "pred_masks", "pred_keypoints"),
    *("rbox", "rboxes", "rbbox", "obb"),
)


class Asked(NamedTuple):
    """Which geometry to read."""

    iou_type: str | None  # None to take the only one that the detections hold
    sigmas: Floats
    angle_unit: str | None = None


def telling_fields(is_truth: bool) -> tuple[str, ...]:
    """The fields that show that a side may be about more than upright boxes."""
    return ANGLES if is_truth else (*OUTLINES, *ANGLES)


def holds_shape(field: str, values: Iterable[Any]) -> bool:
    """Whether any value of this field says more than its box does."""
    says_more = _is_angle if field in ANGLES else _is_outline
    return any(says_more(value) for value in values if value is not None)


def _is_angle(value: Any) -> bool:
    try:
        return bool(
            np.nan_to_num(np.asarray(value.tolist() if hasattr(value, "tolist") else value, float)).any()
        )
    except (TypeError, ValueError, OverflowError):  # a word, such as 'front'
        return False


def _is_outline(value: Any) -> bool:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        return bool(value[0]) and not _is_upright_rectangle(value[0])
    if isinstance(value, str):
        return any(map(str.isdigit, value))  # not a word, such as whether a face has a mask
    return isinstance(value, Sized) and getattr(value, "ndim", 1) > 0 and len(value) > 0


def _is_upright_rectangle(points: list[Any]) -> bool:
    """pycocotools' loadRes gives each box its own outline as a segmentation."""
    is_four_points = len(points) == 8 and all(isinstance(each, Real) for each in points)
    return is_four_points and len(set(points[::2])) <= 2 and len(set(points[1::2])) <= 2


def is_turned(degrees: object) -> bool:
    """Whether a labelling tool's rotation moves a box. Half a turn does not."""
    try:
        return float(str(degrees).replace(",", ".")) % 180 != 0
    except ValueError:
        return False


def refuse_rotation(place: str, degrees: object) -> NoReturn:
    raise InputError(
        f"{place} has a rotation of {str(degrees).strip()}, and its unit is not known. Export the"
        " boxes as CVAT XML, DOTA or YOLO OBB."
    )


def box_around(points: Sequence[float] | Floats) -> Floats:
    """Left, top, width and height of the upright box around x, y, x, y and so on."""
    pairs = np.asarray(points, np.float64).reshape(-1, 2)
    return np.concatenate([pairs.min(axis=0), np.ptp(pairs, axis=0)])
