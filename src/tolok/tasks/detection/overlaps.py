"""Which detections overlap which objects, and by how much. Boxes narrow the search; the geometry measures."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Array, Floats, Ints
from tolok.kernels import box_overlap
from tolok.kernels.box_matching import keep_closest
from tolok.tasks.detection.geometry.base import Pairs
from tolok.tasks.detection.scene import Side, grouped, starts_of

PAIRS_AT_ONCE = 1 << 15


class Objects(Struct, frozen=True):
    """The truth by image and class, otherwise as given."""

    side: Side
    starts: Ints  # per image

    def most_in_an_image(self) -> int:
        return int(np.diff(self.starts).max(initial=0))


def sort_objects(truth: Side, images: int) -> Objects:
    rows = by_image_and_class(truth, np.arange(len(truth), dtype=np.int32))
    return Objects(truth.take(rows), starts_of(truth.image, images))


def by_image_and_class(side: Side, rows: Ints) -> Ints:
    """Stable sort by image, then class."""
    for keys in side.label, side.image:
        own = keys.take(rows)
        own -= own.min() if len(own) else 0  # the cost must depend on these rows alone
        rows = rows.take(grouped(own, own.max(initial=0) + 1)[0])
    return rows


class NeighbourSearch:
    """Finds the objects of a detection's own class that may overlap it by `least`."""

    def __init__(self, found: Side, objects: Objects, extra: float, crowd: Array, least: float) -> None:
        self.found, self.objects, self.crowd, self.least = found, objects, crowd, least
        self.ours, self.theirs = found.geometry(extra), objects.side.geometry(extra)
        self.room = objects.most_in_an_image()

    def overlaps(self, rows: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Pairs, a bounded number at a time: a place in `rows`, an object, and their overlap.

        `rows` are detections by image and class.
        """
        edges, start, by_left = np.empty((self.room, 5)), 0, self._by_left(self.found.image.take(rows))
        while start < len(rows):
            places, others = np.empty((2, PAIRS_AT_ONCE + self.room), np.int32)
            done, count = box_overlap.neighbours(
                *(rows[start:], self.found.image, self.found.label, self.ours.box),
                *(self.objects.starts, self.objects.side.label, self.theirs.box, by_left),
                *(*self.ours.reach(self.least), edges, places, others),
            )
            places, others = places[:count] + start, others[:count]
            pairs = Pairs(rows.take(places), others, self.crowd, self.least)
            yield places, others, self.ours.overlaps(self.theirs, pairs)
            start += done

    def _by_left(self, images: Ints) -> Ints:
        """The objects with each class of an image from left to right. Only these images are filled in."""
        by_left, starts = np.empty(len(self.objects.side), np.int32), self.objects.starts
        own = slice(starts[images[0]], starts[images[-1] + 1]) if len(images) else slice(0, 0)
        rows = (own.start + self.theirs.box[own, 0].argsort()).astype(np.int32)
        by_left[own] = by_image_and_class(self.objects.side, rows)
        return by_left


def paired_iou(found: Side, truth: Side, extra: float) -> Floats:
    """The overlap of each detection with the object in the same row."""
    rows = np.arange(len(found), dtype=np.int32)
    pairs = Pairs(rows, rows, np.zeros(len(rows), np.uint8))
    return found.geometry(extra).overlaps(truth.geometry(extra), pairs)


def nearest(found: Side, objects: Objects, extra: float) -> list[tuple[Ints, Floats]]:
    """Each detection's closest object (or -1) and their overlap: in its own class, then in the others."""
    truth = objects.side
    ours, theirs = found.geometry(extra), truth.geometry(extra)
    best, iou = np.full(2 * len(found), -1, np.int64), np.zeros(2 * len(found))
    room = np.empty((2, PAIRS_AT_ONCE + objects.most_in_an_image()), np.int32)
    no_crowd, start = np.zeros(len(truth), np.uint8), 0
    while start < len(found):
        done, count = box_overlap.touching(
            found.image[start:], ours.box[start:], objects.starts, theirs.box, ours.reach(0)[1], *room
        )
        rows, others = room[0, :count] + start, room[1, :count]
        slots = rows + np.int64(len(found)) * (found.label.take(rows) != truth.label.take(others))
        keep_closest(slots, others, ours.overlaps(theirs, Pairs(rows, others, no_crowd)), best, iou)
        start += done
    return list(zip(best.reshape(2, -1), iou.reshape(2, -1), strict=True))
