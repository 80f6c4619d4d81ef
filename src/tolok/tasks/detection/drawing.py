"""Shapes as short text to draw from: outlines as SVG path data, and keypoints as a list of x,y."""

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.core.tuning import MOST_SHAPES
from tolok.tasks.detection.geometry.base import Geometry

NUMBERS_PER_PICTURE = 3600  # coordinates, which keeps the page small
MOST_CORNERS = 150  # of one shape
MOST_RINGS = 8


def in_turns(error: Array) -> Ints:
    """An order in which the kinds of error take turns, so that each is drawn. The hits come last."""
    turn = np.zeros(len(error), np.int64)
    for kind in set(error.tolist()):
        turn[error == kind] = np.arange(np.count_nonzero(error == kind))
    return np.lexsort([turn, error == ""])


def drawings(shapes: Geometry, rows: Ints) -> list[tuple[str, str]]:
    """The outline and the points of each shape in one picture. Those past `MOST_SHAPES` get none."""
    drawn = rows[:MOST_SHAPES].tolist()
    corners = min(MOST_CORNERS, NUMBERS_PER_PICTURE // 2 // len(drawn))
    reach = np.abs(shapes.box[drawn]).max()
    digits = 4 if reach < 10 else int(reach < 400)  # relative, or in the pixels of a small or a large picture

    def spelt(points: Floats) -> str:
        return " ".join(f"{x:g},{y:g}" for x, y in points.round(digits).tolist())

    def drawing(row: int) -> tuple[str, str]:
        points = shapes.points(row)
        outline = "".join(f"M{spelt(ring)}Z" for ring in _simplified(shapes.outlines(row), corners))
        return outline, spelt(points[:: len(points) // (corners + 1) + 1])

    return [*map(drawing, drawn), *[("", "")] * (len(rows) - len(drawn))]


def _simplified(rings: list[Floats], corners: int) -> list[Floats]:
    """The largest rings, with about this many corners among them."""
    rings = sorted(rings, key=lambda ring: -np.ptp(ring, axis=0).prod())[: min(MOST_RINGS, corners // 8)]
    total = sum(map(len, rings))
    return [_thinned(ring, max(4, corners * len(ring) // total)) for ring in rings]


def _thinned(ring: Floats, corners: int) -> Floats:
    """Drop the corners that cut off the least area, after Visvalingam, but never two neighbours at once."""
    while len(ring) > corners:
        before, after = np.roll(ring, 1, axis=0) - ring, np.roll(ring, -1, axis=0) - ring
        area = np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])
        every_other = np.arange(1, len(ring), 2)
        least = every_other[np.argsort(area[every_other])[: min(len(ring) - corners, len(ring) // 4)]]
        ring = np.roll(np.delete(ring, least, axis=0), 1, axis=0)
    return ring
