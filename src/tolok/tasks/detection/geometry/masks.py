"""Masks, kept as COCO's compressed run lengths and decoded a pair at a time."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel, spans
from tolok.kernels import run_lengths as kernel
from tolok.tasks.detection.geometry.base import Geometry, Pairs, Where, offsets, refuse, share_of
from tolok.tasks.detection.geometry.contours import contours
from tolok.tasks.detection.geometry.polygons import Polygons, in_batches

MOST_PIXELS = 2**31 - 1
MOST_RUNS = 10_000_000
MASKS_PER_RUN = 4096
TRACED_SIDE = 128  # a larger mask is traced on a coarser grid
LONGEST_COUNT = 7  # characters
FIRST_CONTINUED = ord("P")  # a character below it ends a count
MISFIT = "the mask's run lengths are damaged, or do not add up to its size."


class Masks(Geometry, frozen=True):
    """A `size` is a row of width and height for each mask."""

    iou_type = "segm"
    noun = "masks"
    common = ("text",)

    size: Ints
    span: Ints  # where each mask starts and ends in `text`
    text: Array  # uint8

    @classmethod
    def from_letters(cls, text: Array, lengths: Ints, size: Array, where: Where) -> Self:
        """From the 'counts' of compressed RLE, as the bytes of one mask after another."""
        return cls.measured(text, _spans(lengths), _whole_size(size, where), where)

    @classmethod
    def from_counts(cls, counts: Sequence[Sequence[int] | Array], size: Array, where: Where) -> Self:
        """From the 'counts' of plain RLE: runs down the columns, background first."""
        size, runs = _whole_size(size, where), [np.array(each, np.float64) for each in counts]
        fits = [
            each.min(initial=0) >= 0 and each.max(initial=0) <= pixels == each.sum() and not (each % 1).any()
            for each, pixels in zip(runs, size.prod(axis=1), strict=True)
        ]
        refuse(~np.array(fits, bool), where, MISFIT)
        return cls._from_texts(
            [_compressed(np.cumsum(each), own) for each, own in zip(runs, size, strict=True)], size, where
        )

    @classmethod
    def from_dense(cls, masks: Iterable[Bools], where: Where) -> Self:
        """From arrays of height by width. Each is compressed before the next is asked for."""
        texts, sizes = [], []
        for row, mask in enumerate(masks):
            sizes.append(_whole_size(np.array([mask.shape[::-1]]), lambda _, row=row: where(row))[0])  # type: ignore[misc]
            texts.append(_compressed(np.flatnonzero(np.diff(mask.ravel("F") != 0, prepend=False)), sizes[-1]))
        return cls._from_texts(texts, np.array(sizes, np.int64).reshape(-1, 2), where)

    @classmethod
    def from_polygons(cls, polygons: Polygons, size: Array, where: Where) -> Self:
        """From outlines in pixels, filled as pycocotools fills them."""
        size = _whole_size(size, where)
        return cls._from_texts(in_batches(polygons, size, where, _compress), size, where)

    @classmethod
    def _from_texts(cls, parts: Sequence[tuple[Array, Ints]], size: Ints, where: Where) -> Self:
        text = np.concatenate([np.empty(0, np.uint8), *(text for text, _ in parts)])
        lengths = np.concatenate([np.empty(0, np.int64), *(lengths for _, lengths in parts)])
        return cls.measured(text, _spans(lengths), size, where)

    @classmethod
    def measured(cls, text: Array, span: Ints, size: Ints, where: Where) -> Self:
        """Check each mask's text, and find its box and its area."""
        for row in np.flatnonzero(span[:, 1] - span[:, 0] > MOST_RUNS).tolist():
            if np.count_nonzero(text[slice(*span[row])] < FIRST_CONTINUED) > MOST_RUNS:
                raise InputError(
                    f"{where(row)}: the mask has over {MOST_RUNS:,} runs, the limit. Scale the image down."
                )
        box, area = np.zeros((len(span), 4)), np.empty(len(span))

        def measure(run: slice) -> None:
            kernel.measure(text, span[run], size[run], _room(span[run]), box[run], area[run])

        in_parallel(measure, spans(len(span), MASKS_PER_RUN))
        refuse(area < 0, where, MISFIT)
        return cls(box, area, size, span, text)

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Also drops the text of masks that `take` left behind."""
        whole = super().concat(parts)
        span = _spans(whole.span[:, 1] - whole.span[:, 0])
        text, at = np.empty(span.max(initial=0), np.uint8), 0
        for part in parts:
            at += kernel.gather(part.text, part.span, text[at:])
        return replace(whole, span=span, text=text)

    def _texts(self) -> Iterable[memoryview]:
        return map(self.text.data.__getitem__, map(slice, *self.span.T.tolist()))

    def overlaps(self, truth: Self, pairs: Pairs) -> Floats:
        ours, theirs = self.box.take(pairs.found, axis=0), truth.box.take(pairs.truth, axis=0)
        sides = np.minimum(ours[:, :2] + ours[:, 2:], theirs[:, :2] + theirs[:, 2:])
        sides = (sides - np.maximum(ours[:, :2], theirs[:, :2])).clip(0)
        areas = self.area.take(pairs.found), truth.area.take(pairs.truth)
        most = np.minimum(sides[:, 0] * sides[:, 1], np.minimum(*areas))
        close = np.flatnonzero((most > 0) & (share_of(most, self, truth, pairs) >= pairs.least))
        close = close.take(np.argsort(pairs.truth.take(close)))
        rows, others = pairs.found.take(close), pairs.truth.take(close)
        shared, counted = np.zeros(len(most)), np.empty(len(close))
        kernel.intersect(
            *(self.text, self.span, rows, truth.text, truth.span, others),
            *(self.size[rows].prod(axis=1), _room(self.span[rows]), _room(truth.span[others]), counted),
        )
        shared[close] = counted
        return share_of(shared, self, truth, pairs)

    def digests(self) -> Array:
        return np.column_stack([np.fromiter(map(zlib.crc32, self._texts()), np.int64, len(self)), self.size])

    def cropped(self, row: int, step: int = 1) -> Bools:
        """The pixels inside one mask's box, as height by width; with a `step`, only every so many."""
        (left, top, width, height), column = self.box[row].astype(np.int64), self.size[row, 1]
        edges = _room(self.span[row : row + 1])
        edges = edges[: kernel.decode(self.text, *self.span[row], self.size[row].prod(), edges)]
        pixels = np.arange(top, top + height, step)[:, None] + column * np.arange(left, left + width, step)
        return np.searchsorted(edges, pixels, "right") % 2 == 1

    def outlines(self, row: int) -> list[Floats]:
        corner, extent = self.box[row].reshape(2, 2)
        step = int(extent.max()) // TRACED_SIDE + 1
        return [corner + np.minimum(step * ring, extent) for ring in contours(self.cropped(row, step))]


def _whole_size(size: Array, where: Where) -> Ints:
    size = np.asarray(size, np.float64).reshape(-1, 2)
    width, height = size.T
    refuse(
        np.isnan(width + height),
        where,
        "a polygon needs the size of its image. Give the truth's images a 'width' and a 'height'.",
    )
    is_sound = (np.minimum(width, height) >= 1) & (width * height <= MOST_PIXELS)
    refuse(~is_sound, where, f"a mask must have from 1 to {MOST_PIXELS:,} pixels.")
    return size.astype(np.int64)


def _spans(lengths: Ints) -> Ints:
    starts = offsets(lengths)
    return np.column_stack([starts[:-1], starts[1:]])


def _room(span: Ints) -> Ints:
    """Space for the edges of any one of these masks."""
    return np.empty((span[:, 1] - span[:, 0]).max(initial=0), np.int64)


def _compress(edges: Ints, starts: Ints, size: Ints) -> tuple[Array, Ints]:
    """The text of some masks, and the length of each one's."""
    text = np.empty(LONGEST_COUNT * (len(edges) + len(size)), np.uint8)
    ends = np.zeros(len(size) + 1, np.int64)
    kernel.compress(edges, starts, size[:, 0] * size[:, 1], text, ends[1:])
    return text[: ends[-1]].copy(), np.diff(ends)


def _compressed(edges: Array, size: Ints) -> tuple[Array, Ints]:
    return _compress(edges.astype(np.int64), np.array([0, len(edges)], np.int64), size[None])
