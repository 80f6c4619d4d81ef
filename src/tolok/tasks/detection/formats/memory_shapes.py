"""The boxes, masks and keypoints in a dict for each image."""

import math
from collections.abc import Iterator, Mapping, Sequence, Sized
from typing import Any

import numpy as np

from tolok.common.arrays import Array, Bools, Floats
from tolok.common.errors import InputError
from tolok.tasks.detection.formats.coco_shapes import shapes_of
from tolok.tasks.detection.formats.parsed import Boxes, Canvas, Shapes, are_shares, to_array
from tolok.tasks.detection.formats.shapes import Asked
from tolok.tasks.detection.geometry.keypoints import Keypoints
from tolok.tasks.detection.geometry.masks import Masks
from tolok.tasks.detection.geometry.skeleton import wrong_count

SHAPE_KEYS = {"masks": "segm", "segmentation": "segm", "keypoints": "keypoints"}


def _count_of(shapes: Any, place: str) -> int:
    """How many masks or poses an image has."""
    if shapes is None:
        return 0
    if not isinstance(shapes, Sized) or isinstance(shapes, str | Mapping) or getattr(shapes, "ndim", 1) == 0:
        raise InputError(f"{place} must be an array or a list, with an entry for each object.")
    return len(shapes)


def _rows_of_image(image: Any, place: str) -> Floats | None:
    """Four numbers for each box, five with an angle, or eight for its corners. None if it has only shapes."""
    if not isinstance(image, Mapping) or image.keys().isdisjoint(("boxes", *SHAPE_KEYS)):
        raise InputError(f"{place} must be a dict with 'labels', and 'boxes', 'masks' or 'keypoints'.")
    if "boxes" not in image:
        if getattr(image.get("masks"), "ndim", 3) == 2:
            raise InputError(f"{place}['masks'] has two dimensions. Give it as (objects, height, width).")
        return None
    box = to_array(image["boxes"], f"{place}['boxes']", np.float64)
    if box.shape[1:] in ((4,), (5,), (8,), (4, 2)):
        return box.reshape(len(box), math.prod(box.shape[1:]))
    if box.size and box.shape != (4,):
        raise InputError(
            f"{place}['boxes'] has the shape {box.shape}, not (n, 4). Rotated boxes have (n, 5) or (n, 4, 2)."
        )
    return box.reshape(-1, 4)


def box_rows(images: list[Any], places: list[str]) -> tuple[Floats, list[int], bool]:
    """The rows of all images, how many each has, and whether they say anything. Zeros stand in for none."""
    given = list(map(_rows_of_image, images, places))
    stated = [rows for rows in given if rows is not None]
    width = next(
        (rows.shape[1] for rows in stated if len(rows)), max((rows.shape[1] for rows in stated), default=4)
    )
    parts = []
    for image, place, rows in zip(images, places, given, strict=True):
        if rows is None:
            key = next(key for key in SHAPE_KEYS if key in image)
            rows = np.zeros((_count_of(image[key], f"{place}[{key!r}]"), width))
            if len(rows) and any(map(len, stated)):
                raise InputError(
                    f"{place} has no 'boxes', where other images have. Give them to all or none."
                )
        if len(rows) and rows.shape[1] != width:
            raise InputError(f"{place} has {rows.shape[1]} numbers for a box, where others have {width}.")
        parts.append(rows.reshape(-1, width))
    whole = np.concatenate([np.empty((0, width)), *parts])
    return whole, list(map(len, parts)), bool(whole.any() if len(whole) else stated)


def add_shapes(
    boxes: Boxes, images: list[Any], places: list[str], asked: Asked, is_truth: bool, has_boxes: bool
) -> None:
    """Read the masks or keypoints that are asked for, or the only ones of images without boxes."""
    held = {iou_type: key for key, iou_type in SHAPE_KEYS.items() if any(key in each for each in images)}
    iou_type = asked.iou_type
    if iou_type in (None, "bbox"):
        if has_boxes or not held:
            return
        if len(held) > 1 and iou_type is None:
            raise InputError(f"{boxes.source} holds several geometries. Give --iou-type segm or keypoints.")
        iou_type = next(iter(held))
    if iou_type == "obb" or (iou_type not in held and len(boxes.box)):
        return
    key = held.get(iou_type, "masks")
    given = [() if each.get(key) is None else each[key] for each in images]
    places = [f"{place}[{key!r}]" for place in places]
    for place, own, count in zip(places, given, np.bincount(boxes.image, minlength=len(images)), strict=True):
        if _count_of(own, place) != count:
            raise InputError(f"{place} has {len(own):,} entries for {count:,} boxes.")
    if iou_type == "segm":
        shapes = _masks(boxes, given, key, asked)
    elif is_truth and not has_boxes and len(boxes.box):
        raise InputError(f"The true keypoints in {boxes.source} need their objects' 'boxes' too.")
    else:
        shapes = _keypoints(boxes, given, places, asked.sigmas, has_boxes)

    boxes.beside = None
    if is_truth and asked.iou_type == "bbox":
        size = np.full((len(images), 2), np.nan) if boxes.size is None else boxes.size
        boxes.box = shapes(Canvas(size[boxes.image], np.ones((len(boxes.box), 2)))).box
        boxes.relative = False if len(boxes.box) else None
        return
    boxes.iou_type, boxes.shapes = asked.iou_type or iou_type, shapes
    if has_boxes and not is_truth:  # as pycocotools does, size detections by their boxes if they have them
        boxes.area = boxes.box[:, 2] * boxes.box[:, 3]


def _masks(boxes: Boxes, given: list[Any], key: str, asked: Asked) -> Shapes:
    listed = [each for own in given if isinstance(own, list | tuple) for each in own]
    as_in_coco = (Mapping, list) if key == "segmentation" else Mapping  # under 'masks', a list is of pixels
    if len(listed) == len(boxes.box) and all(isinstance(each, as_in_coco) for each in listed):
        return shapes_of("segm", listed, asked.sigmas, boxes.where)

    def dense() -> Iterator[Bools]:
        for row, mask in enumerate(mask for own in given for mask in own):
            place = boxes.where(row)
            yield _binary(to_array(mask, f"{place}: the mask"), place)

    return lambda canvas: Masks.from_dense(dense(), boxes.where)


def _binary(mask: Array, place: str) -> Bools:
    """The pixels of one object. Probabilities are cut at a half, as torchvision's own evaluation does."""
    mask = mask[0] if mask.ndim == 3 and len(mask) == 1 else mask
    if mask.ndim != 2 or mask.dtype.kind not in "biuf":
        raise InputError(
            f"{place}: a mask must be numbers of the shape (height, width), and this has the shape"
            f" {mask.shape}. Give 'masks' as (objects, height, width)."
        )
    if mask.dtype == bool:
        return mask
    low, high = mask.min(initial=0), mask.max(initial=0)
    if low == 0 and high <= 1:
        return mask > (0.5 if mask.dtype.kind == "f" else 0)
    if low == 0 and np.count_nonzero(mask) == np.count_nonzero(inside := mask == high):
        return inside
    raise InputError(
        f"{place}: the mask has values from {low:g} to {high:g}. Give true and false, 0 and 255, or"
        " probabilities; for logits, masks > 0."
    )


def _keypoints(
    boxes: Boxes, given: list[Any], places: Sequence[str], sigmas: Floats, has_boxes: bool
) -> Shapes:
    parts = [_poses(own, place, sigmas) for own, place in zip(given, places, strict=True) if len(own)]
    poses = np.concatenate([np.empty((0, len(sigmas), 3)), *parts])
    if not has_boxes and poses[..., :2].any():
        boxes.relative = are_shares(poses[..., :2])

    def shapes(canvas: Canvas) -> Keypoints:
        scale = np.column_stack([canvas.scale, np.ones(len(poses))])
        return Keypoints.from_points(poses * scale[:, None], sigmas, boxes.where)

    return shapes


def _poses(given: Any, place: str, sigmas: Floats) -> Floats:
    """One image's keypoints, as objects by points by x, y and visibility."""
    poses = to_array(given, place, np.float64)
    if poses.ndim == 3 and poses.shape[2] == 2:
        poses = np.dstack([poses, (poses > 0).any(axis=2)])  # tools put a missing point at 0, 0 or at -1, -1
    if poses.shape[1:] not in ((len(sigmas), 3), (3 * len(sigmas),)):
        raise InputError(f"{place}, of the shape {poses.shape}: {wrong_count(poses[0].size, sigmas)}")
    return poses.reshape(-1, len(sigmas), 3)
