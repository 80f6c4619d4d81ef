"""Tell which format a source is in, and read it. A reader is imported only when its format is met."""

import os
import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.readers.memory import is_frame, table_of
from tolok.io.readers.text import read_opening
from tolok.tasks.detection.formats import folders
from tolok.tasks.detection.formats.box_columns import HINTS
from tolok.tasks.detection.formats.coco import read_coco
from tolok.tasks.detection.formats.parsed import Boxes
from tolok.tasks.detection.formats.recognise import has_box_header, holds_boxes, suffix_of
from tolok.tasks.detection.formats.shapes import Asked
from tolok.tasks.detection.formats.yolo import LabelFiles, labels_at
from tolok.tasks.detection.geometry.skeleton import read_sigmas

MMDETECTION = re.compile(r'\s*\{\s*"(?:labels|scores|bboxes)"\s*:\s*\[\s*[-\d\[\]]')


def read_boxes(
    value: object, settings: Settings, is_truth: bool, split: str | None = None, keypoints: int = 0
) -> Boxes:
    """Read one side. `keypoints` is how many numbers the truth's data.yaml says follow each box."""
    path = Path(value) if isinstance(value, str | os.PathLike) else None
    if path is not None and (labels := labels_at(path, split, is_truth)):
        boxes = _read_files(replace(labels, true_keypoints=keypoints or None), settings, is_truth)
        boxes.notes += labels.notes
        return boxes
    if split and is_truth:
        raise InputError("--split applies to a data.yaml or a folder, and the truth is neither.")
    if path is not None:
        return _read_files(_single_file(path), settings, is_truth)
    return _read_objects(value, settings, is_truth)


def _layout(settings: Settings, is_truth: bool) -> str | None:
    return (settings.truth_box_format if is_truth else None) or settings.box_format


def _asked(settings: Settings, is_truth: bool) -> Asked:
    iou_type = settings.iou_type or ("bbox" if is_truth else None)
    return Asked(iou_type, read_sigmas(settings.sigmas), settings.angle_unit)


def _single_file(path: Path) -> LabelFiles:
    if holds_boxes(path):
        suffix = ".xml" if suffix_of(path) == ".xml" else ".json"
    else:
        suffix = "" if suffix_of(path) in folders.LABEL_SUFFIXES and has_box_header(path) else suffix_of(path)
    return LabelFiles(str(path), suffix, {path.stem: str(path)}, {}, None)


def _read_files(labels: LabelFiles, settings: Settings, is_truth: bool) -> Boxes:
    files, source, suffix = labels.files, labels.source, labels.suffix
    first = next(iter(files.values()), source)
    layout, asked = _layout(settings, is_truth), _asked(settings, is_truth)
    if suffix == ".txt":
        from tolok.tasks.detection.formats.text_files import read_text_files

        return read_text_files(labels, layout, is_truth, asked, in_per_cent=(settings.threshold or 0) > 1)
    if suffix == ".json" and files and os.path.isfile(first) and MMDETECTION.match(read_opening(first)):
        from tolok.tasks.detection.formats.memory import read_saved_images

        return read_saved_images(files, source, is_truth, asked)
    if suffix == ".json" and len(files) == 1 and (boxes := read_coco(first, is_truth, asked)):
        return boxes
    if suffix in (".json", ".xml"):
        from tolok.tasks.detection.formats.markup import read_labelme, read_xml

        if suffix == ".json":
            return read_labelme(files, source)
        return read_xml(files, source, is_truth, asked.iou_type)
    from tolok.io.readers.files import read_table
    from tolok.tasks.detection.formats.tables import read_box_table

    return read_box_table(read_table(Path(first), HINTS), settings, layout, is_truth)


def _read_objects(value: Any, settings: Settings, is_truth: bool) -> Boxes:
    from tolok.tasks.detection.formats import arrays, memory, tables

    source = "truth" if is_truth else "predictions"
    layout, asked = _layout(settings, is_truth), _asked(settings, is_truth)
    if memory.is_coco(value):
        return memory.read_coco_objects(value, source, is_truth, asked)
    if memory.is_per_image(value):
        return memory.read_per_image(value, source, layout, is_truth, asked)
    if arrays.is_arrays_by_id(value):
        return arrays.read_arrays_by_id(value, source, layout, is_truth)
    if is_frame(value):
        return tables.read_box_table(table_of(value, source), settings, layout, is_truth)
    return arrays.read_arrays(value, source, layout, is_truth)
