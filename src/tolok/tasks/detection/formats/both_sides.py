"""Read the truth and the detections, check that they belong together, and join them into a scene."""

import os
from pathlib import Path

import numpy as np
from msgspec import structs
from msgspec.structs import replace

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.readers.class_names import read_names
from tolok.tasks.detection.formats import folders
from tolok.tasks.detection.formats.classes import counts_from_one, name_classes, restore_spaces
from tolok.tasks.detection.formats.join import join
from tolok.tasks.detection.formats.lvis import federated_labels, with_federated_labels
from tolok.tasks.detection.formats.one_class import join_as_one_class
from tolok.tasks.detection.formats.parsed import DATA_SET, DOTA_RESULTS, RESULTS, Boxes
from tolok.tasks.detection.formats.picture_sizes import measure_images
from tolok.tasks.detection.formats.shapes import IOU_TYPES
from tolok.tasks.detection.formats.sources import read_boxes
from tolok.tasks.detection.formats.yolo import described_keypoints, described_sigmas
from tolok.tasks.detection.scene import Scene


def read_scene(truth: object, found: object, names: object, settings: Settings, notes: list[str]) -> Scene:
    """Read the truth and the detections into one scene. `notes` gains every inference that is made."""
    if isinstance(truth, Scene):  # joined from batches already
        return truth
    if settings.images and not os.path.isdir(settings.images):
        raise InputError(
            f"--images is the folder of pictures, and {quoted(settings.images)} is not a folder."
        )
    needs_sigmas = settings.iou_type == "keypoints" and not settings.sigmas
    if needs_sigmas and isinstance(truth, str | os.PathLike) and (sigmas := described_sigmas(Path(truth))):
        settings = structs.replace(settings, sigmas=sigmas)
        notes.append("The data set's 'kpt_oks_sigmas' are taken as --sigmas.")
    objects, detections = _read_both(truth, found, settings)
    _refuse_mix_ups(objects, detections, settings)
    if _is_one_image(truth, objects) and _is_one_image(found, detections):
        detections.files = objects.files
    if settings.images and (objects.relative or detections.relative):
        measure_images(objects, folders.pictures_in(Path(settings.images)))
    notes.append(f"The truth is read as {objects.kind}, and the detections as {detections.kind}.")
    for side in objects, detections:
        notes += side.notes + _left_aside(side, settings)
    notes += _require_geometry(objects, detections, settings)
    federated = federated_labels(objects, settings, notes)
    if settings.class_agnostic:
        return join_as_one_class(objects, detections, notes)
    given, first = {} if names is None else read_names(names), settings.first_class_id
    if detections.kind == DOTA_RESULTS:
        restore_spaces(detections, [*objects.labels, *objects.categories.values(), *given.values()])
    if is_inferred := first is None and counts_from_one(objects, detections, given):
        first = 1
        notes.append(
            "The detections are laid out as Ultralytics' are, and their class ids fit only from one."
        )
    named = name_classes(objects, detections, given, first, notes)
    scene = join(objects, detections, named, notes)
    if federated:
        scene = with_federated_labels(scene, federated, named.truth, notes)
    return replace(scene, inferred_from_one=is_inferred)


def _read_both(truth: object, found: object, settings: Settings) -> tuple[Boxes, Boxes]:
    """The detections are read first, since they say what to read of the truth."""
    keypoints = 0
    if settings.iou_type == "bbox" and isinstance(truth, str | os.PathLike):
        keypoints = described_keypoints(Path(truth))
    try:
        detections = read_boxes(found, settings, is_truth=False, split=settings.split, keypoints=keypoints)
    except InputError:
        read_boxes(truth, settings, is_truth=True, split=settings.split)  # its fault may be the cause
        raise
    _left_aside(detections, settings)  # a truth without boxes is not at fault before a geometry is chosen
    settings = structs.replace(settings, iou_type=settings.iou_type or detections.iou_type)
    return read_boxes(truth, settings, is_truth=True, split=settings.split), detections


def _require_geometry(objects: Boxes, detections: Boxes, settings: Settings) -> list[str]:
    """Both sides must hold what is scored. Returns the note that says what that is."""
    iou_type = settings.iou_type or detections.iou_type
    for side in objects, detections:
        if side.iou_type != iou_type and len(side.box):
            raise InputError(
                f"No {IOU_TYPES[iou_type]} (--iou-type {iou_type}) can be read from {side.source}, which is"
                f" {side.kind}. To score the upright boxes alone, give --iou-type bbox."
            )
    if iou_type != "bbox" and not (objects.shapes or detections.shapes):
        raise InputError(f"Neither side holds {IOU_TYPES[iou_type]} (--iou-type {iou_type}).")
    if settings.sigmas and iou_type != "keypoints":
        raise InputError("--sigmas applies to keypoints. Give --iou-type keypoints, or leave it out.")
    if iou_type == "bbox":
        return ["The boxes around the detections' shapes are scored."] if detections.shapes else []
    skeleton = "the given --sigmas" if settings.sigmas else "COCO's sigmas for a person (--sigmas)"
    how = f" OKS under {skeleton} takes the place of IoU." if iou_type == "keypoints" else ""
    return [f"{IOU_TYPES[iou_type].capitalize()} are scored (--iou-type {iou_type}).{how}"]


def _left_aside(side: Boxes, settings: Settings) -> list[str]:
    """The note that masks, keypoints or angles are left aside, which the user must have asked for."""
    if side.beside and settings.iou_type is None:
        raise InputError(
            f"{side.source} has {side.beside} as well as boxes, and the score of upright boxes says nothing"
            " about masks, keypoints or angles. Say what to score: --iou-type bbox, segm, keypoints or obb."
        )
    is_told = side.beside and settings.iou_type == "bbox"
    return [f"{side.source} also has {side.beside}; only upright boxes are scored."] if is_told else []


def _is_one_image(value: object, boxes: Boxes) -> bool:
    """A label file by itself. Two of them are about one image, whatever they are called."""
    return (
        isinstance(value, str | os.PathLike) and os.path.isfile(value) and boxes.files == [Path(value).stem]
    )


def _refuse_mix_ups(objects: Boxes, detections: Boxes, settings: Settings) -> None:
    is_ranked = (
        objects.score is not None
        and len(objects.score)
        and (objects.kind == RESULTS or np.ptp(objects.score) > 0)
    )
    if is_ranked and detections.score is None and len(detections.box):
        raise InputError(
            f"{objects.source} has confidences and {detections.source} has none. Are the truth and the"
            " detections the wrong way round?"
        )
    if settings.box_format not in (None, "xywh") and {objects.kind, detections.kind} <= {RESULTS, DATA_SET}:
        raise InputError(
            f"--box-format {settings.box_format} does not apply to COCO JSON, whose 'bbox' is always [left,"
            " top, width, height]. Leave it out, and convert the boxes if they are not."
        )
