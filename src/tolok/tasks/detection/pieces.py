"""One batch of images as it is kept, how a saved tally holds it, and the checks on reading that back."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
from msgspec import Struct

from tolok.core.layout import Extent, Layout, are_finite, has_shape
from tolok.tasks.detection.geometry.base import Geometry
from tolok.tasks.detection.geometry.keypoints import Keypoints
from tolok.tasks.detection.geometry.masks import MOST_PIXELS, Masks
from tolok.tasks.detection.geometry.rotated import RotatedBoxes
from tolok.tasks.detection.geometry.skeleton import LEAST_SIGMA
from tolok.tasks.detection.scene import Scene, Side


class Piece(Struct, frozen=True):
    scene: Scene
    notes: list[str]
    thresholds: tuple[tuple[float, ...], ...] = ()  # if 0.1.0 saved matches, without coordinates
    otherwise: Piece | None = None  # the same as another geometry, where no detection tells which is meant

    def read_as(self, iou_type: str) -> Piece | None:
        return (
            self if self.scene.iou_type == iou_type else self.otherwise and self.otherwise.read_as(iou_type)
        )


def _is_sound(side: Side, scene: Scene, shapes: list[tuple[int, ...]]) -> bool:
    codes = (side.image, len(scene.ids)), (side.label, len(scene.classes))
    return (
        all(
            own.dtype == np.int32 and own.shape == (len(side),) and ((own >= 0) & (own < most)).all()
            for own, most in codes
        )
        and [side.box.shape, side.score.shape, side.area.shape, side.flags.shape] == shapes
        and all(
            own.dtype == np.float64 and np.isfinite(own).all() for own in (side.box, side.score, side.area)
        )
    )


def _is_sound_piece(piece: Piece, extent: Extent) -> bool:
    scene, matched = piece.scene, len(piece.thresholds)
    objects, found, corners = len(scene.truth), len(scene.found), 0 if matched else 1
    shapes = {
        "truth": [(objects * corners, 4), (0,), (objects,), (objects,)],
        "found": [
            (found * corners, 4),
            (found,),
            (found * bool(not corners or len(scene.found.area)),),
            (found, 1 + 2 * matched) if matched else (found * scene.federated,),
        ],
    }
    return (
        all(_is_sound(getattr(scene, name), scene, each) for name, each in shapes.items())
        and _shapes_agree(scene)
        and all(len(each) == len(scene.ids) for each in (scene.names, *scene.attributes.values()))
        and all(isinstance(name, str) for name in (*scene.attributes, *scene.classes))
        and isinstance(piece.thresholds, tuple)
        and isinstance(piece.otherwise, Piece | None)
        and scene.known.shape == (len(scene.classes),)
        and len(set(scene.classes)) == len(scene.classes)
        and scene.truth.flags.dtype == np.uint8
        and scene.found.flags.dtype == (np.int64 if matched else np.uint8)
        and not (matched and scene.federated)
        and len(scene.exhaustive) == len(scene.ids) * scene.federated
    )


def _shapes_agree(scene: Scene) -> bool:
    truth, found = scene.truth.shapes, scene.found.shapes
    if not isinstance(truth, Geometry) or type(found) is not type(truth):
        return truth is None and found is None
    if isinstance(truth, Keypoints) and not np.array_equal(truth.sigmas, cast(Keypoints, found).sigmas):
        return False
    return (len(truth), len(found)) == (len(scene.truth), len(scene.found))


def _has_floats(shapes: Geometry, **widths: int) -> bool:
    sizes = {"area": (len(shapes),)} | {name: (len(shapes), width) for name, width in widths.items()}
    arrays = [(getattr(shapes, name), size) for name, size in sizes.items()]
    return all(has_shape(array, np.float64, *size) and np.isfinite(array).all() for array, size in arrays)


def _are_sound_masks(masks: Masks, extent: Extent) -> bool:
    size, span, text = masks.size, masks.span, masks.text
    return (
        _has_floats(masks, box=4)
        and all(has_shape(each, np.int64, len(masks), 2) for each in (size, span))
        and has_shape(text, np.uint8, text.size)
        and bool(((size > 0) & (size <= MOST_PIXELS) & (span >= 0) & (span <= len(text))).all())
        and bool((size.prod(axis=1) <= MOST_PIXELS).all())
        and np.array_equal(Masks.measured(text, span, size, str).area, masks.area)
    )


def _are_sound_keypoints(keypoints: Keypoints, extent: Extent) -> bool:
    sigmas = keypoints.sigmas
    return (
        _has_floats(keypoints, box=4, poses=3 * sigmas.size)
        and are_finite(sigmas, sigmas.size)
        and sigmas.min() >= LEAST_SIGMA
    )


def _are_sound_corners(boxes: RotatedBoxes, extent: Extent) -> bool:
    is_flag = has_shape(boxes.dented, np.uint8, len(boxes)) and boxes.dented.max(initial=0) <= 1
    return is_flag and _has_floats(boxes, box=4, corners=8)


def _arrays(names: str) -> dict[str, type]:
    return dict.fromkeys(names.split(), np.ndarray)


Layout("masks", Masks, _arrays("box area size span text"), _are_sound_masks)
Layout("keypoints", Keypoints, _arrays("box area poses sigmas"), _are_sound_keypoints)
Layout("rotated_boxes", RotatedBoxes, _arrays("box area corners dented"), _are_sound_corners)
BOXES = Layout("boxes", Side, _arrays("image label box score area flags") | {"shapes": Layout})
SCENE = Layout(
    "scene",
    Scene,
    {"ids": list[int | str], "names": list[str], "classes": list[str], "known": np.ndarray}
    | {"truth": BOXES, "found": BOXES, "attributes": dict[str, list[Any]], "hint": str}
    | {"given_relative": bool | None, "class_ids": dict[str, int], "class_places": dict[str, int]}
    | dict.fromkeys(("numbered", "in_pixels", "scored", "inferred_from_one", "federated"), bool)
    | {"frequencies": dict[str, str], "exhaustive": list[int]},
)
Layout(
    "pictures",
    Piece,
    {"scene": SCENE, "notes": list[str], "thresholds": tuple[tuple[float, ...], ...], "otherwise": Layout},
    _is_sound_piece,
)
