"""Detection in parts. Average precision ranks the detections of all images together, so each one is kept."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Any, cast

import numpy as np
from msgspec import structs

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.layout import Extent, Layout, are_finite, has_shape
from tolok.core.merging import Keeper
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.hashes import for_storing
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Table, folded
from tolok.tasks.detection.formats.box_columns import ROLES
from tolok.tasks.detection.formats.shapes import IOU_TYPES
from tolok.tasks.detection.geometry.base import Geometry
from tolok.tasks.detection.geometry.keypoints import Keypoints
from tolok.tasks.detection.geometry.masks import MOST_PIXELS, Masks
from tolok.tasks.detection.geometry.rotated import RotatedBoxes
from tolok.tasks.detection.geometry.skeleton import LEAST_SIGMA
from tolok.tasks.detection.reading import read
from tolok.tasks.detection.scene import Scene, Side
from tolok.tasks.detection.stored_matches import MatchedScene

GROUP = "\0group"  # an attribute that no user's has the name of
ALWAYS_KEPT = (GROUP, "width", "height")  # the audits compare the boxes with the image's size


@dataclass(frozen=True)
class Pictures:
    scene: Scene
    notes: list[str]
    thresholds: tuple[tuple[float, ...], ...] = ()  # if 0.1.0 saved matches, without coordinates
    otherwise: Pictures | None = None  # the same as another geometry, where no detection tells which is meant

    def read_as(self, iou_type: str) -> Pictures | None:
        return (
            self if self.scene.iou_type == iou_type else self.otherwise and self.otherwise.read_as(iou_type)
        )


class DetectionKeeper(Keeper):
    name = "detection"
    reads_folders = True

    def piece_of(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> Pictures:
        """Keep one batch. Without detections it is kept in each geometry that its truth holds."""
        if settings.iou_type:
            return self._piece(inputs, settings, columns)
        try:
            piece = self._piece(inputs, settings, columns)
        except InputError:
            if shaped := self._without_detections(inputs, settings, columns):
                return shaped
            raise
        if len(piece.scene.found):
            return piece
        return replace(piece, otherwise=self._without_detections(inputs, settings, columns))

    def _without_detections(
        self, inputs: Inputs, settings: Settings, columns: Sequence[str]
    ) -> Pictures | None:
        """The batch in each geometry but boxes in which it can be read, and has no detection."""
        kept = None
        for iou_type in (each for each in reversed(IOU_TYPES) if each != "bbox"):
            with suppress(InputError):
                piece = self._piece(inputs, structs.replace(settings, iou_type=iou_type), columns)
                kept = kept if len(piece.scene.found) else replace(piece, otherwise=kept)
        return kept

    def _piece(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> Pictures:
        if "group" in inputs.arrays:
            inputs = replace(inputs, attributes={**inputs.attributes, GROUP: inputs.arrays["group"]})
        images = read(inputs, settings, self.name)
        scene = images.scene
        used = set(map(folded, (*columns, *ALWAYS_KEPT)))
        attributes = {
            name: list(
                map(_plain, values if folded(name) in used else for_storing(column_of(values, name)).values)
            )
            for name, values in scene.attributes.items()
            if folded(name) in used or (suspect_named(name) and not settings.independent)
        }
        # The caller may fill its arrays again.
        truth, found = Side.concat([scene.truth]), Side.concat([scene.found])
        return Pictures(replace(scene, attributes=attributes, truth=truth, found=found), images.task.notes)

    def inputs_of(self, pieces: Sequence[Pictures], notes: list[str]) -> Inputs:
        if len({piece.thresholds for piece in pieces}) > 1:
            raise InputError(
                "These parts were tallied in different ways, or for other metrics. Tally all alike."
            )
        settled = next((piece for piece in pieces if len(piece.scene.found)), pieces[0]).scene.iou_type
        pieces = [piece.read_as(settled) or piece for piece in pieces]
        scene = Scene.concat([piece.scene for piece in pieces])
        if pieces[0].thresholds:
            own = {each.name: getattr(scene, each.name) for each in fields(scene)}
            scene = MatchedScene(**own, thresholds=pieces[0].thresholds)
        notes += [note for note in pieces[0].notes if all(note in each.notes for each in pieces)]
        arrays = (
            {"group": column_of(scene.attributes.pop(GROUP), "group")} if GROUP in scene.attributes else {}
        )
        return Inputs(Source(scene, "truth"), Source(scene, "pred"), arrays)

    def case_keys(self, table: Table, settings: Settings) -> Any:
        """Name each row's image. One side may name an image by its path, and the other by its stem."""
        from tolok.io.columns.keys import key_text

        spelt = {folded(name): name for name in table.names}
        usual = (spelt[name] for name in ROLES["image"].split() if name in spelt)
        name = (settings.id_name and table.find(settings.id_name)) or next(usual, None)
        if name is None:
            raise InputError(f"{table.name} has no column for the image. Name it with --id-col.")
        stems = (
            key_text(table[name]).str.normalize("NFC").str.to_lowercase().str.extract(r"([^/\\.]*)[^/\\]*$")
        )
        return stems.str.strip_chars_start("0")


MERGER = DetectionKeeper()


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float | None) else str(value)


def _is_sound(side: Side, scene: Scene, shapes: list[Any]) -> bool:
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


def _is_sound_piece(piece: Pictures, extent: Extent) -> bool:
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
        and isinstance(piece.otherwise, Pictures | None)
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


def _arrays(names: str) -> dict[str, Any]:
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
    Pictures,
    {"scene": SCENE, "notes": list[str], "thresholds": tuple[tuple[float, ...], ...], "otherwise": Layout},
    _is_sound_piece,
)
