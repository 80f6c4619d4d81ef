"""Tell which format a source is in, and read truth and detections into a scene."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.readers.class_names import read_names
from tolok.io.readers.memory import is_frame, table_of
from tolok.io.readers.text import read_opening
from tolok.tasks.detection.formats import dota, folders, memory, tables, yolo_shapes
from tolok.tasks.detection.formats.box_columns import HINTS
from tolok.tasks.detection.formats.classes import counts_from_one, name_classes
from tolok.tasks.detection.formats.coco import DATA_SET, RESULTS, read_coco
from tolok.tasks.detection.formats.join import join
from tolok.tasks.detection.formats.lines import Lines, read_lines
from tolok.tasks.detection.formats.lvis import federated_labels, with_federated_labels
from tolok.tasks.detection.formats.one_class import join_as_one_class
from tolok.tasks.detection.formats.pairing import look_up
from tolok.tasks.detection.formats.parsed import Boxes
from tolok.tasks.detection.formats.recognise import has_box_header, holds_boxes, suffix_of
from tolok.tasks.detection.formats.shapes import IOU_TYPES, Asked
from tolok.tasks.detection.formats.yolo import LabelFiles, described_keypoints, described_sigmas, labels_at
from tolok.tasks.detection.formats.yolo_obb import are_rotated_boxes, read_rotated
from tolok.tasks.detection.geometry.keypoints import read_sigmas
from tolok.tasks.detection.scene import Scene

MMDETECTION = re.compile(r'\s*\{\s*"(?:labels|scores|bboxes)"\s*:\s*\[\s*[-\d\[\]]')


def read_scene(truth: Any, found: Any, names: Any, settings: Settings, notes: list[str]) -> Scene:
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
        _measure(objects, folders.pictures_in(Path(settings.images)))
    notes.append(f"The truth is read as {objects.kind}, and the detections as {detections.kind}.")
    for side in objects, detections:
        notes += side.notes + _left_aside(side, settings)
    notes += _require_geometry(objects, detections, settings)
    federated = federated_labels(objects, settings, notes)
    if settings.class_agnostic:
        return join_as_one_class(objects, detections, notes)
    given, first = {} if names is None else read_names(names), settings.first_class_id
    if detections.kind == dota.RESULTS:
        dota.restore_spaces(detections, [*objects.labels, *objects.categories.values(), *given.values()])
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


def _read_both(truth: Any, found: Any, settings: Settings) -> tuple[Boxes, Boxes]:
    """The detections are read first, since they say what to read of the truth."""
    wants_boxes = settings.iou_type == "bbox" and isinstance(truth, str | os.PathLike)
    keypoints = described_keypoints(Path(truth)) if wants_boxes else 0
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


def _is_one_image(value: Any, boxes: Boxes) -> bool:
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


def read_boxes(
    value: Any, settings: Settings, is_truth: bool, split: str | None = None, keypoints: int = 0
) -> Boxes:
    layout = (settings.truth_box_format if is_truth else None) or settings.box_format
    is_path = isinstance(value, str | os.PathLike)
    if is_path and (labels := labels_at(Path(value), split, is_truth)):
        return _read_labels(replace(labels, true_keypoints=keypoints or None), settings, layout, is_truth)
    if split and is_truth:
        raise InputError("--split applies to a data.yaml or a folder, and the truth is neither.")
    if is_path:
        return _read_labels(_single_file(Path(value)), settings, layout, is_truth)
    source = "truth" if is_truth else "predictions"
    if memory.is_coco(value):
        return memory.read_coco_objects(value, source, is_truth, _asked(settings, is_truth))
    if memory.is_per_image(value):
        return memory.read_per_image(value, source, layout, is_truth, _asked(settings, is_truth))
    if memory.is_arrays_by_id(value):
        return memory.read_arrays_by_id(value, source, layout, is_truth)
    if is_frame(value):
        return tables.read_box_table(table_of(value, source), settings, layout, is_truth)
    return memory.read_arrays(value, source, layout, is_truth)


def _asked(settings: Settings, is_truth: bool) -> Asked:
    return Asked(
        settings.iou_type or ("bbox" if is_truth else None), read_sigmas(settings.sigmas), settings.angle_unit
    )


def _single_file(path: Path) -> LabelFiles:
    if holds_boxes(path):
        suffix = ".xml" if suffix_of(path) == ".xml" else ".json"
    else:
        suffix = "" if suffix_of(path) in folders.LABEL_SUFFIXES and has_box_header(path) else suffix_of(path)
    return LabelFiles(str(path), suffix, {path.stem: str(path)}, {}, None)


def _read_labels(labels: LabelFiles, settings: Settings, layout: str | None, is_truth: bool) -> Boxes:
    if labels.suffix == ".txt":
        boxes = _read_text(labels, settings, layout, is_truth)
        _look_around(boxes, labels, is_truth)
    else:
        boxes = _read_files(labels, settings, layout, is_truth)
    boxes.notes += labels.notes
    return boxes


def _read_text(labels: LabelFiles, settings: Settings, layout: str | None, is_truth: bool) -> Boxes:
    lines, source, keypoints = Lines.of(labels.files), labels.source, labels.keypoints
    iou_type, sigmas, _ = _asked(settings, is_truth)
    if dota.are_labels(lines):
        return dota.read_labels(lines, source, is_truth, iou_type)
    if (lines.texts or not is_truth) and dota.are_results(lines):
        return dota.read_results(lines, source, iou_type)
    must_infer = iou_type is None and not keypoints
    if iou_type == "obb" or (must_infer and are_rotated_boxes(lines)):
        return read_rotated(lines, source, is_truth)
    if iou_type == "segm" or (must_infer and yolo_shapes.are_polygons(lines, source)):
        return yolo_shapes.read_polygons(lines, source, is_truth, keypoints)
    if iou_type == "keypoints":
        return yolo_shapes.read_poses(lines, source, is_truth, keypoints, sigmas)
    return read_lines(lines, source, layout, is_truth, keypoints, in_per_cent=(settings.threshold or 0) > 1)


def _read_files(labels: LabelFiles, settings: Settings, layout: str | None, is_truth: bool) -> Boxes:
    files, source, suffix = labels.files, labels.source, labels.suffix
    first = next(iter(files.values()), source)
    asked = _asked(settings, is_truth)
    if suffix == ".json" and files and os.path.isfile(first) and MMDETECTION.match(read_opening(first)):
        return memory.read_saved_images(files, source, is_truth, asked)
    if suffix == ".json" and len(files) == 1 and (boxes := read_coco(first, is_truth, asked)):
        return boxes
    if suffix in (".json", ".xml"):
        from tolok.tasks.detection.formats.markup import read_labelme, read_xml

        return (
            read_labelme(files, source)
            if suffix == ".json"
            else read_xml(files, source, is_truth, asked.iou_type)
        )
    from tolok.io.readers.files import read_table

    return tables.read_box_table(read_table(Path(first), HINTS), settings, layout, is_truth)


def _look_around(boxes: Boxes, labels: LabelFiles, is_truth: bool) -> None:
    """YOLO keeps class names and image sizes outside the labels, and no file for an image without objects."""
    if labels.names and any(isinstance(label, int) for label in boxes.labels):
        boxes.categories = read_names(labels.names)
        boxes.notes.append(f"The class ids in {labels.source} are named by {labels.names}.")
    if not (is_truth and labels.pictures and boxes.files is not None):
        return
    if orphans := labels.files.keys() - labels.pictures.keys():
        boxes.notes.append(f"Label files without a picture count as images too: {len(orphans):,}.")
    if unlabelled := sorted(labels.pictures.keys() - labels.files.keys()):
        boxes.files += unlabelled
        boxes.notes.append(f"Pictures without a label file count as having no objects: {len(unlabelled):,}.")
    if boxes.relative:
        _measure(boxes, labels.pictures)


def _measure(boxes: Boxes, pictures: dict[str, Path]) -> None:
    """Fill in the sizes that the labels do not give."""
    if boxes.size is None:
        boxes.size = np.full((len(boxes.images), 2), np.nan)
    paths = list(pictures.values())
    places = look_up(boxes.files or boxes.images, list(pictures))
    for image in np.flatnonzero((places >= 0) & ~(boxes.size > 0).all(axis=1)):
        boxes.size[image] = folders.picture_size(paths[places[image]])
