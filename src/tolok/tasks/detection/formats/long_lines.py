"""YOLO lines that hold more than a box: a polygon, keypoints, or a tracker's id."""

from typing import Any, NamedTuple

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.tasks.detection.formats.parsed import look_relative
from tolok.tasks.detection.formats.shapes import box_around
from tolok.tasks.detection.geometry.skeleton import PERSON_SIGMAS

KEYPOINTS, POLYGONS, TRACKS = "keypoints", "polygons", "tracker ids"
READ_AS = {
    KEYPOINTS: "Each line in {} is read as a box, and the keypoints after it are not scored.",
    POLYGONS: "Each polygon in {} is read as the upright box around it.",
    TRACKS: "The whole number that ends a line in {} is read as a tracker's id, not as a confidence.",
}
AFTER_CONFIDENCE = "only a tracker's id may follow the confidence."


class Shortened(NamedTuple):
    rows: list[Floats]  # centre, size and perhaps a confidence
    held: str
    is_tracked: bool  # a tracker's id followed a polygon or keypoints


def shorten(
    rows: list[Floats], image: Ints, source: str, is_truth: bool, keypoints: int | None
) -> Shortened | None:
    """The boxes of these lines, or None if YOLO does not write such lines.

    `keypoints` is how many numbers a data.yaml says follow each box, and None without one.
    """
    untracked = None if is_truth or min(map(len, rows)) <= 6 else without_tracker_ids(rows, image)
    rows = untracked or rows
    held = held_in(rows, image, source, is_truth, keypoints)
    if held == KEYPOINTS:
        end = 4 + (keypoints or _keypoint_triples(np.array(rows), is_truth))
        rows = [np.append(row[:4], row[end:]) for row in rows]
    elif held == TRACKS:
        rows = [row[:5] for row in rows]
    elif held:
        rows = [row if len(row) < 6 else _around_polygon(row) for row in rows]
    return Shortened(rows, held, bool(untracked)) if held else None


def held_in(
    rows: list[Floats], image: Ints, source: str, is_truth: bool, keypoints: int | None
) -> str | None:
    """What these lines hold besides a box, or None if YOLO does not write such lines."""
    widths = set(map(len, rows))
    if min(widths) < 4 or not look_relative(np.nan_to_num([row[:4] for row in rows])):
        return None
    if keypoints:
        return KEYPOINTS if widths <= {4, 4 + keypoints, 5 + keypoints} else None
    if not is_truth and widths <= {5, 6}:
        tracked = [len(row) == 6 for row in rows]
        if could_be_ids(np.array([row[5] for row in rows if len(row) == 6]), image[tracked]):
            return TRACKS
    if len(widths) == 1 and _keypoint_triples(table := np.array(rows), is_truth):
        return KEYPOINTS
    if len(widths) == 1 and keypoints is None and _could_be_poses(table):
        raise InputError(
            f"The lines in {source} could be polygons, or boxes with keypoints. Put the data.yaml that"
            " describes them in that folder, with 'kpt_shape' if they are keypoints, or give --iou-type segm"
            " or keypoints."
        )
    # A last, odd number is a confidence, which the truth does not have.
    odd = {width % 2 for width in widths}
    if odd not in ({0}, {0 if is_truth else 1}) or np.abs(np.concatenate(rows)).max() > 1.5:
        return None
    if not is_truth and widths == {6}:  # more likely a box, an angle and a confidence than only triangles
        return None
    return POLYGONS


def have_visibilities(rows: list[Floats]) -> bool:
    """Whether these are true poses: every third number after the box is 0, 1 or 2."""
    return len(set(map(len, rows))) == 1 and len(rows[0]) > 4 and _keypoint_triples(np.array(rows), True) > 0


def _around_polygon(row: Floats) -> Floats:
    end = len(row) // 2 * 2
    box = box_around(row[:end])
    return np.concatenate([box[:2] + box[2:] / 2, box[2:], row[end:]])


def _keypoint_triples(table: Floats, is_truth: bool) -> int:
    """How many numbers after the box are keypoints with a visibility each, if any are."""
    extra = table.shape[1] - 4
    count = extra // 3 * 3
    if count and extra - count <= (not is_truth):
        triples = table[:, 4 : 4 + count].reshape(len(table), -1, 3)
        are_flags = np.isin(triples[..., 2], (0, 1, 2)).all() and triples[..., 2].any()
        # A poor model's points stray from their box, but polygons seldom all have the length of a person's.
        are_people = count == 3 * len(PERSON_SIGMAS) and len(table) > 2
        may_be_detected = not is_truth and count > 6 and not _are_outlines(_pairs(table))
        if are_flags or (may_be_detected and (are_people or _surround_centre(table, triples[..., :2]))):
            return count
    return 0


def _could_be_poses(table: Floats) -> bool:
    """Whether lines of one length may be poses."""
    points = _pairs(table)
    is_around = points.shape[1] > 3 and _surround_centre(table, points[:, 2:])
    return is_around or (len(table) > 2 and not _are_outlines(points))


def _pairs(table: Floats) -> Floats:
    return table[:, : table.shape[1] // 2 * 2].reshape(len(table), -1, 2)


def _are_outlines(points: Floats) -> bool:
    """Polygons that share a length are convex, or finely traced."""
    x, y = (np.roll(points, 1, axis=1) - points).transpose(2, 0, 1)
    turns = x * np.roll(y, 1, axis=1) - y * np.roll(x, 1, axis=1)
    is_convex = (turns >= 0).all(axis=1) | (turns <= 0).all(axis=1)
    # In a pose the second pair of numbers is a size, which is seldom near the pairs beside it.
    is_fine = np.hypot(x, y)[:, 1:3].max(axis=1) < np.ptp(points, axis=1).max(axis=1) / 4
    return points.shape[1] > 3 and len(points) > 2 and bool((is_convex | is_fine).mean() >= 0.9)


def _surround_centre(table: Floats, points: Floats) -> bool:
    """Keypoints lie in their box and around its centre, whereas a polygon starts on its own edge."""
    offset, seen = points - table[:, None, :2], np.asarray(points.any(axis=2))
    inside = (np.abs(offset) <= 0.6 * table[:, None, 2:4]).all(axis=2)
    around: Any = ((offset > 0) & seen[..., None]).any(axis=1) & ((offset < 0) & seen[..., None]).any(axis=1)
    return bool(inside[seen].sum() >= 0.9 * seen.sum() and around.all(axis=1).mean() >= 0.6)


def could_be_ids(values: Floats, image: Ints) -> bool:
    """Whole numbers, none of them twice in one image."""
    if not (np.isfinite(values).all() and (values >= 0).all() and (values % 1 == 0).all()):
        return False
    return len(np.unique(np.column_stack([image, values]), axis=0)) == len(values)


def without_tracker_ids(rows: list[Floats], image: Ints) -> list[Floats] | None:
    """The rows without their last numbers, if those are a tracker's ids."""
    if not rows or min(map(len, rows)) < 6:
        return None
    ends = np.array([(*row[:4], row[-1]) for row in rows])
    is_one_track = len(rows) > 1 and (ends[:, 4] == 1).all() and (np.diff(image) > 0).all()
    follows_confidence = all(len(row) % 2 == 0 and 0 < row[-2] < 1 for row in rows)
    if is_one_track and follows_confidence:
        return [row[:-1] for row in rows]
    are_ids = could_be_ids(ends[:, 4], image) and ends[:, 4].max() > 1 >= ends[:, :4].max()
    return [row[:-1] for row in rows] if are_ids else None


def ends_in_tracker_ids(numbers: Floats, image: Ints, source: str) -> bool:
    """Whether the fifth numbers are what Ultralytics writes when it tracks without save_conf."""
    last = numbers[:, 4]
    if not (last.max() > 1 and look_relative(np.nan_to_num(numbers[:, :4])) and could_be_ids(last, image)):
        return False
    if last.min() > 1 and last.max() <= 100:  # a tracker counts from 1
        raise InputError(
            f"The lines in {source} end in whole numbers, which could be a tracker's ids or confidences in"
            " per cent. For ids, track again with save_conf=True. For confidences, give --threshold,"
            " such as 50."
        )
    return True
