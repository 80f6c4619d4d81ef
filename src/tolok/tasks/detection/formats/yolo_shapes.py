"""YOLO's polygons and poses, as shares of the image.

A detection may end in a confidence and a tracker's id.
"""

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.tasks.detection.formats import long_lines
from tolok.tasks.detection.formats.lines import Lines, words_of
from tolok.tasks.detection.formats.long_lines import READ_AS, TRACKS, without_tracker_ids
from tolok.tasks.detection.formats.parsed import Boxes, Canvas, encode, from_layout, to_numbers
from tolok.tasks.detection.geometry.base import offsets, refuse
from tolok.tasks.detection.geometry.keypoints import Keypoints
from tolok.tasks.detection.geometry.masks import Masks
from tolok.tasks.detection.geometry.polygons import Polygons


def are_polygons(lines: Lines, source: str) -> bool:
    """Whether these detections can only be polygons. Lines of one length may be poses or rotated boxes."""
    if not lines.texts or len(words_of(lines.texts[0])) < 7:
        return False
    try:
        rows = _rows(lines)[1]
        rows = without_tracker_ids(rows, lines.image) or rows
    except InputError:
        return False
    corners = {len(row) // 2 for row in rows}
    held = long_lines.held_in(rows, lines.image, source, is_truth=False, keypoints=None)
    return held == long_lines.POLYGONS and min(corners) > 2 and len(corners) > 1


def read_polygons(lines: Lines, source: str, is_truth: bool, keypoints: int | None) -> Boxes:
    """Read `class x1 y1 x2 y2 x3 y3 ... [confidence]`. `keypoints` is as in `long_lines.shorten`."""
    labels, rows = _rows(lines)
    if rows and (keypoints or (is_truth and long_lines.have_visibilities(rows))):
        raise InputError(f"{source} holds poses, not polygons. Give --iou-type keypoints or bbox.")
    tracked = None if is_truth else without_tracker_ids(rows, lines.image)
    rows, score = tracked or rows, None
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    refuse(
        lengths < 6,
        lines.where,
        "a polygon must have the x and y of at least three points. To score boxes, give --iou-type bbox.",
    )
    is_odd = lengths % 2 == 1
    if is_truth and len(rows) > 1 and is_odd.all():
        raise InputError(
            f"{lines.where(0)}: a polygon of the truth has an odd count of numbers. If the last is a"
            " confidence, the truth and the detections may be the wrong way round."
        )
    if not is_truth and is_odd.any():
        refuse(
            is_odd != (is_odd.mean() > 0.5),
            lines.where,
            "a number is missing or too many. Give a confidence on every line or on none.",
        )
        score, rows, lengths = np.array([row[-1] for row in rows]), [row[:-1] for row in rows], lengths - 1
    polygons = Polygons(np.concatenate([np.empty(0), *rows]), lengths, np.ones_like(lengths))
    polygons.require_sound(lines.where)
    points, starts = polygons.numbers.reshape(-1, 2), offsets(lengths // 2)[:-1]
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    _require_shares(high, lines)

    def shapes(canvas: Canvas) -> Masks:
        _require_sizes(canvas, lines, "polygon")
        return Masks.from_polygons(polygons.scaled(canvas.scale), canvas.size, lines.where)

    boxes = _boxes(lines, source, "polygons", labels, np.hstack([low, high - low]), score, bool(tracked))
    boxes.iou_type, boxes.shapes = "segm", shapes
    return boxes


def read_poses(lines: Lines, source: str, is_truth: bool, keypoints: int | None, sigmas: Floats) -> Boxes:
    """Read `class box x1 y1 [visibility] x2 y2 [visibility] ... [confidence]`."""
    labels, rows = _rows(lines)
    points, spare = len(sigmas), 0 if is_truth else 2
    extra = np.fromiter(map(len, rows), np.int64, len(rows)) - 4
    usual = int(np.sort(extra)[len(extra) // 2]) if rows else 3 * points
    depths = [depth for depth in (3, 2) if not keypoints or keypoints == depth * points]
    depth = next((depth for depth in depths if 0 <= usual - depth * points <= spare), 0)
    if rows:
        refuse(
            (extra != usual) | (depth == 0),
            lines.where,
            f"a pose is a class, a box, and the x, y and perhaps visibility of each of {points:,} keypoints,"
            " but this line has another count of numbers. For another skeleton give --sigmas, one for each"
            " keypoint. To score boxes, give --iou-type bbox.",
        )
    end = 4 + (depth or 3) * points
    tracked = without_tracker_ids(rows, lines.image) if usual + 4 > end else None
    table = np.array(tracked or rows).reshape(len(rows), 4 + usual - bool(tracked))
    is_tracked = table.shape[1] > end + 1
    refuse((table[:, end + 1 :] % 1 != 0).any(axis=1), lines.where, long_lines.AFTER_CONFIDENCE)
    poses = table[:, 4:end].reshape(len(rows), points, depth or 3)
    if depth == 2:  # Ultralytics takes a negative coordinate for a point that is not labelled
        poses = np.dstack([poses, (poses >= 0).all(axis=2)])
    _require_shares(table[:, :2], lines)
    if is_truth:  # a detector may put a point anywhere
        _require_shares((poses[..., :2] * (poses[..., 2:] > 0)).max(axis=1), lines)

    def shapes(canvas: Canvas) -> Keypoints:
        _require_sizes(canvas, lines, "pose")
        scale = np.column_stack([canvas.scale, np.ones(len(poses))])
        return Keypoints.from_points(poses * scale[:, None], sigmas, lines.where)

    score = table[:, end].copy() if table.shape[1] > end else None
    box = from_layout(table[:, :4], "yolo")
    boxes = _boxes(lines, source, "poses", labels, box, score, is_tracked or bool(tracked))
    boxes.iou_type, boxes.shapes = "keypoints", shapes
    return boxes


def _rows(lines: Lines) -> tuple[list[str], list[Floats]]:
    """The class of each line, and its numbers."""
    labels, rows = [], []
    for row, text in enumerate(lines.texts):
        label, *words = words_of(text) or [""]
        labels.append(label)
        rows.append(to_numbers(words, lambda _, row=row: lines.where(row)))  # type: ignore[misc]
    return labels, rows


def _boxes(
    lines: Lines, source: str, held: str, labels: list[str], box: Floats, score: Floats | None, tracked: bool
) -> Boxes:
    boxes = Boxes(
        *(source, f"text files ({held})", lines.where, lines.image, *encode(labels), box, score),
        files=list(lines.files),
        notes=[READ_AS[TRACKS].format(source)] if tracked else [],
    )
    boxes.relative = True  # even if every shape fills its image, and so has no fraction
    return boxes


def _require_shares(points: Floats, lines: Lines) -> None:
    problem = "YOLO's coordinates are shares of the image, and these are in pixels."
    refuse(points.max(axis=1) > 1.5, lines.where, problem)


def _require_sizes(canvas: Canvas, lines: Lines, shape: str) -> None:
    refuse(
        np.isnan(canvas.size[:, 0]),
        lines.where,
        f"this {shape} is relative, and the size of its image is not known. Give the folder of pictures with"
        " --images.",
    )
