"""Lay each side's masks, keypoints or rotated boxes on their images, once those are paired."""

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.common.wording import plural
from tolok.tasks.detection.formats.parsed import RELATIVE_REACH, Boxes, Canvas, are_shares
from tolok.tasks.detection.geometry.base import Geometry
from tolok.tasks.detection.geometry.keypoints import BOX_FILLED, Keypoints
from tolok.tasks.detection.geometry.masks import Masks
from tolok.tasks.detection.scene import IGNORE, Scene, Side


def with_shapes(scene: Scene, truth: Boxes, found: Boxes, size: Floats, notes: list[str]) -> Scene:
    """The scene with what its sides hold beyond boxes. `size` is of each image, NaN where unknown."""
    size = size.copy()
    theirs = _placed(truth, scene.truth.image, size, scene.in_pixels)
    ours = _placed(found, scene.found.image, size, scene.in_pixels)
    detections = scene.found
    if ours is not None:
        area = _area(found, ours.area)
        if found.relative and isinstance(ours, Keypoints):  # sized by their boxes, which are in pixels by now
            area = np.where(detections.box.any(axis=1), detections.box[:, 2:].prod(axis=1), area)
        detections = replace(detections, box=ours.box, area=area)
        if found.iou_type == "bbox":  # they were wanted only for the boxes around them
            return replace(scene, found=detections)
    objects = scene.truth if theirs is None else _objects(scene.truth, truth, theirs, notes)
    either = ours if objects.shapes is None else objects.shapes
    assert either is not None
    none = either.take(np.empty(0, np.int64))  # for a side without a record
    return replace(
        scene,
        truth=replace(objects, shapes=none) if theirs is None else objects,
        found=replace(detections, shapes=none if ours is None else ours),
    )


def _placed(side: Boxes, image: Ints, size: Floats, in_pixels: bool) -> Geometry | None:
    if side.shapes is None:
        return None
    own = size.take(image, axis=0)
    scale = own if side.relative and in_pixels else np.ones_like(own)
    shapes = side.shapes(Canvas(own, scale))
    if isinstance(shapes, Keypoints):
        _require_one_unit((shapes.box[:, :2] + shapes.box[:, 2:]) / scale, side, in_pixels)
    if isinstance(shapes, Masks):
        _require_fit(shapes, side, image, size)
    return shapes


def _require_one_unit(reach: Floats, side: Boxes, in_pixels: bool) -> None:
    """Keypoints must be in the unit of their boxes. `reach` is each pose's highest x and y, as given."""
    # Relative points all lie within a pixel of each other, and so would all match.
    if not side.relative and are_shares(reach):
        raise InputError(
            f"In {side.source} the keypoints are relative, but the boxes and areas are taken as pixels."
            " Multiply x and y by the width and height of the image."
        )
    if side.relative and (reach > RELATIVE_REACH).sum() > (reach > 0).sum() / 2:
        raise InputError(f"In {side.source} the boxes are relative, but the keypoints are in pixels.")
    if not in_pixels:
        raise InputError(
            "Relative keypoints need the sizes of their images. Give the pictures with --images."
        )


def _require_fit(masks: Masks, side: Boxes, image: Ints, size: Floats) -> None:
    """Each mask must be as large as its image, which has the size of its masks if none is given."""
    unknown = np.flatnonzero(np.isnan(size[image, 0]))[::-1]
    size[image[unknown]] = masks.size[unknown]
    wanted = size.take(image, axis=0)
    if (differs := masks.size != wanted).any():
        row = differs.argmax() // 2
        side.refuse(
            differs.any(axis=1),
            "the mask is {:,} wide and {:,} high, but its image is {:,g} by {:,g}. Give masks at the size of"
            " the image; RLE's 'size' is [height, width].".format(*masks.size[row], *wanted[row]),
        )


def _area(side: Boxes, otherwise: Floats) -> Floats:
    if side.area is None or side.relative:
        return otherwise
    return np.where(np.isnan(side.area), otherwise, side.area)


def _objects(objects: Side, truth: Boxes, shapes: Geometry, notes: list[str]) -> Side:
    box = np.where(objects.box.any(axis=1, keepdims=True), objects.box, shapes.box)
    area = _area(truth, shapes.area)
    if isinstance(shapes, Keypoints):
        if guessed := int(np.isnan(_area(truth, np.full(len(box), np.nan))).sum()):
            notes.append(
                f"OKS needs an area. For {plural(guessed, 'object')} it is {BOX_FILLED} of the box's."
            )
        area = _area(truth, BOX_FILLED * box[:, 2] * box[:, 3])
        shapes = replace(shapes, box=box, area=area)
    flags = objects.flags | shapes.unlabelled() * np.uint8(IGNORE)
    return replace(objects, box=box, area=area, flags=flags, shapes=shapes)
