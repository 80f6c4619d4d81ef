"""Rotated boxes that are given by their corners, or as an upright box and an angle."""

import math
import re
from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.tasks.detection.formats.parsed import Boxes, Canvas, to_numbers
from tolok.tasks.detection.formats.shapes import is_turned
from tolok.tasks.detection.geometry.rotated import RotatedBoxes

HALF_TURN = {"degrees": 180, "radians": math.pi}
ANGLE_NAME = re.compile(
    r"(?:bbox|box|rotation)?(?:angles?|rotation|rot|theta)(?:in)?"
    r"(?:(?P<degrees>deg(?:rees)?)|(?P<radians>rad(?:ians)?))?|r"
)
UNIT_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def corners_of(centre: Floats, size: Floats, radians: Floats) -> Floats:
    """The four corners of boxes that are turned about their centres, clockwise as an image is shown."""
    x, y = (UNIT_SQUARE * size[:, None]).transpose(2, 0, 1)
    cos, sin = np.cos(radians)[:, None], np.sin(radians)[:, None]
    return centre[:, None] + np.stack([x * cos - y * sin, x * sin + y * cos], axis=2)


@np.errstate(all="ignore")  # Boxes refuses what is not finite, and can say where it is
def boxes_around(corners: Floats) -> Floats:
    corners = corners.reshape(-1, 4, 2)
    return np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])


def give_corners(boxes: Boxes, corners: Floats, iou_type: str | None) -> None:
    """Make these rotated boxes, unless another geometry is asked for."""

    def shapes(canvas: Canvas) -> RotatedBoxes:
        return RotatedBoxes.from_corners(corners.reshape(-1, 4, 2) * canvas.scale[:, None], boxes.where)

    if iou_type in (None, "obb"):
        boxes.iou_type, boxes.shapes = "obb", shapes
    elif iou_type == "bbox" and len(corners):
        boxes.notes.append(f"Each rotated box in {boxes.source} is read as the upright box around it.")


def turn(boxes: Boxes, angles: Floats, unit: str, iou_type: str | None, is_truth: bool) -> None:
    """Turn each box about its centre."""
    half_turn = HALF_TURN[unit]
    boxes.refuse(~np.isfinite(angles), "the angle is missing, NaN or infinite.")
    boxes.refuse(np.abs(angles) > 4 * half_turn, f"the angle is over two full turns. Is it in {unit}?")
    radians = angles % half_turn * (math.pi / half_turn)
    if boxes.relative:
        boxes.refuse(radians > 0, "a relative box cannot be turned. Give it in pixels, or as four corners.")
    box = boxes.box
    corners = corners_of(box[:, :2] + box[:, 2:] / 2, box[:, 2:], radians)
    boxes.box = np.where(radians[:, None] > 0, boxes_around(corners), box)
    boxes.notes.append(f"The boxes in {boxes.source} are turned clockwise about their centres, in {unit}.")
    give_corners(boxes, corners, iou_type)
    if is_truth and iou_type == "bbox" and radians.any():
        boxes.beside = "a rotation"


def turn_as_cvat(boxes: Boxes, rotations: list[Any], iou_type: str | None, is_truth: bool) -> None:
    """Apply CVAT's `rotation`. Its coordinates are those from before the turn."""
    if iou_type == "obb" or any(map(is_turned, rotations)):
        degrees = to_numbers([each or 0 for each in rotations], boxes.where)
        turn(boxes, degrees, "degrees", iou_type, is_truth)


def stated_unit(name: str) -> str | None:
    """The unit in a name such as 'angle_deg' or 'Theta (rad)'."""
    match = ANGLE_NAME.fullmatch(re.sub("[^a-z]", "", name.lower()))
    return match and match.lastgroup


def require_unit(unit: str | None, angles: str) -> str:
    if unit is None:
        raise InputError(
            f"{angles} could be in degrees or in radians. To score rotated boxes, give --angle-unit. To score"
            " upright ones, leave the angles out or give --iou-type bbox."
        )
    return unit
