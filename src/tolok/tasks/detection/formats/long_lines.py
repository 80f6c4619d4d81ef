"""YOLO lines that hold more than a box: a polygon, keypoints, or a tracker's id."""

from typing import Any, NamedTuple

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.tasks.detection.formats.parsed import look_relative
from tolok.tasks.detection.formats.shapes import box_around
from tolok.tasks.detection.geometry.keypoints import PERSON_SIGMAS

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


def shorten(
    rows: list[Floats], image: Ints, source: str, is_truth: bool, keypoints: int | None
) -> Shortened | None:
    """The boxes of these lines, or None if YOLO does not write such lines.

    `keypoints` is how many numbers a data.yaml says follow each box, and None without one.
    """
    held = held_in(rows, image, source, is_truth, keypoints)
    if held == KEYPOINTS:
        return _posed(rows, keypoints or _keypoint_triples(np.array(rows), is_truth))
    if held == TRACKS:
        return Shortened([row[:5] for row in rows], TRACKS)
    return Shortened([row if len(row) < 6 else _around_polygon(row) for row in rows], held) if held else None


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
    if len(widths) == 1 and keypoints is None:
        _refuse_keypoint_pairs(table, source)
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


def _posed(rows: list[Floats], count: int) -> Shortened:
    return Shortened([np.append(row[:4], row[4 + count :]) for row in rows], KEYPOINTS)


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
        if are_flags or (
            not is_truth and count > 6 and (are_people or _surround_centre(table, triples[..., :2]))
        ):
            return count
    return 0


def _refuse_keypoint_pairs(table: Floats, source: str) -> None:
    extra = table.shape[1] - 4
    if extra >= 4 and _surround_centre(table, table[:, 4 : 4 + extra // 2 * 2].reshape(len(table), -1, 2)):
        raise InputError(
            f"The lines in {source} could be polygons, or boxes with keypoints. Give the data.yaml that"
            " describes them, with 'kpt_shape' if they are keypoints, or give --iou-type segm or keypoints."
        )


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
