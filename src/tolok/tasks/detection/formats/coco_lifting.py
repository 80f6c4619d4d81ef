"""Take the long lists of numbers and the masks out of COCO's text, without holding the GIL."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.parallel import in_parallel
from tolok.io.readers.text import Content
from tolok.kernels import json_shapes as kernel
from tolok.tasks.detection.formats.shapes import COCO_FIELDS

MARK = -7  # stands in the text where a value was lifted out
TENS = np.array([float(10**power) for power in range(20)])


class ShapeColumns(NamedTuple):
    """What the records give as their shapes, not yet checked."""

    numbers: Floats  # list after list
    lengths: Ints  # how many numbers each list has
    text: Array  # uint8: the compressed RLE
    # The rest are per record.
    lists: Ints
    letters: Ints
    size: Floats  # the width and height of RLE, or NaN

    def numbers_of(self, chosen: Bools) -> tuple[Floats, Ints]:
        """The numbers and the lengths of some records' lists."""
        if (lists := np.repeat(chosen, self.lists)).all():
            return self.numbers, self.lengths
        return self.numbers[np.repeat(lists, self.lengths)], self.lengths[lists]


class Lifter:
    """Gathers the values of one field from the parts of a text, in turn. No part may end inside a value."""

    def __init__(self, data: Content, parts: Sequence[slice], field: str) -> None:
        self.data, self.key, self.are_masks = data, f'"{field}"'.encode(), field == COCO_FIELDS["segm"]
        # Memory that is never written costs nothing, so there is room for the shortest values.
        room = sum(in_parallel(self._most_numbers, parts)) + 1
        self.numbers, self.ends = np.empty(room), np.empty(room, np.int64)
        self.text = np.empty(len(data) * self.are_masks, np.uint8)
        self.masks = np.empty((min(room, len(data) // len(self.key)) * self.are_masks, 4))
        self.rest = np.empty(max(part.stop - part.start for part in parts), np.uint8)
        self.used = np.zeros(4, np.int64)

    def _most_numbers(self, part: slice) -> int:
        with memoryview(self.data)[part] as view:
            return kernel.most_numbers(view)

    def lift(self, part: slice) -> bytes:
        """The part's text, with a `MARK` in the place of each value."""
        with memoryview(self.data)[part] as view:
            kept = kernel.lift(
                *(view, self.key, self.are_masks, b"%d " % MARK, TENS, self.rest),
                *(self.numbers, self.ends, self.text, self.masks, self.used),
            )
        return self.rest[:kept].tobytes()

    def lifted(self) -> ShapeColumns:
        numbers, lists, letters, values = self.used.tolist()
        # A value that is no mask is one list.
        masks = self.masks[:values] if self.are_masks else np.broadcast_to([1, 0, 0, 0], (values, 4))
        lengths, counts = np.diff(self.ends[:lists], prepend=0), masks[:, :2].T.astype(np.int64, copy=False)
        return ShapeColumns(
            self.numbers[:numbers], lengths, self.text[:letters], counts[0], counts[1], masks[:, 2:]
        )
