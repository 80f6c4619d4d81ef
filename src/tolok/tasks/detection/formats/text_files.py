"""Tell which layout a folder of text files has: plain boxes, one of YOLO's, or DOTA's."""

from tolok.io.readers.class_names import read_names
from tolok.tasks.detection.formats import dota, yolo_shapes
from tolok.tasks.detection.formats.lines import Lines, read_lines
from tolok.tasks.detection.formats.parsed import Boxes
from tolok.tasks.detection.formats.picture_sizes import measure_images
from tolok.tasks.detection.formats.shapes import Asked
from tolok.tasks.detection.formats.yolo import LabelFiles
from tolok.tasks.detection.formats.yolo_obb import are_rotated_boxes, read_rotated


def read_text_files(
    labels: LabelFiles, layout: str | None, is_truth: bool, asked: Asked, in_per_cent: bool
) -> Boxes:
    """Read a text file for each image. With `in_per_cent`, the confidences may be whole numbers."""
    boxes = _read(labels, layout, is_truth, asked, in_per_cent)
    _look_around(boxes, labels, is_truth)
    return boxes


def _read(labels: LabelFiles, layout: str | None, is_truth: bool, asked: Asked, in_per_cent: bool) -> Boxes:
    lines, source, keypoints = Lines.of(labels.files), labels.source, labels.keypoints
    iou_type, sigmas, _ = asked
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
    return read_lines(lines, source, layout, is_truth, keypoints, in_per_cent)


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
        measure_images(boxes, labels.pictures)
