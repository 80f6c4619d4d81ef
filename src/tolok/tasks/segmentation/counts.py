"""Count the pixels of label maps. Nothing else of a map is kept."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError
from tolok.common.parallel import spans
from tolok.core.states.outcomes import distinct
from tolok.kernels.pixels import count_pixels

MOST_PIXELS = 150_000_000  # in one map
MOST_CLASSES = 4096
PIXELS_AT_ONCE = 1 << 21
LARGEST_VALUE = 10**9
PLAIN = {"|u1", "<u2", "<u4", "<u8", "<i2", "<i4", "<i8"}  # whose lowest byte is the value, if the rest are 0


class PixelCounts(Struct, frozen=True, kw_only=True, dict=True):
    """How many pixels of each image have each pair of a true and a predicted value, sorted by all three."""

    size: int  # in images
    image: Ints
    truth: Ints
    pred: Ints
    pixels: Ints
    names: list[str] = field(default_factory=list)  # of the images, if they have any
    attributes: dict[str, list[Any]] = field(default_factory=dict)
    class_names: dict[int, str] = field(default_factory=dict)
    is_cut: bool = False  # the predictions were scores, and a threshold made them 0 and 1
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, images: Sequence[Ints], **fields: Any) -> PixelCounts:
        """Join the `pairs_in` of each image."""
        image = np.repeat(np.arange(len(images)), [each.shape[1] for each in images])
        truth, pred, pixels = np.hstack([np.empty((3, 0), np.int64), *images])
        return cls(size=len(images), image=image, truth=truth, pred=pred, pixels=pixels, **fields)

    @cached_property
    def starts(self) -> Ints:
        return np.searchsorted(self.image, np.arange(self.size + 1))

    def name_of(self, image: int) -> str:
        return self.names[image] if self.names else f"image {image}"

    def only(self, entries: Array, **changes: Any) -> PixelCounts:
        kept = {name: getattr(self, name)[entries] for name in ("image", "truth", "pred", "pixels")}
        return replace(self, **kept | changes)

    def take(self, index: Ints) -> PixelCounts:
        lengths = self.starts[index + 1] - self.starts[index]
        image = np.repeat(np.arange(len(index)), lengths)
        return self.only(
            np.arange(len(image)) + (self.starts[index] - np.cumsum(lengths) + lengths)[image],
            size=len(index),
            image=image,
            names=self.names and [self.names[at] for at in index],
            attributes={name: [values[at] for at in index] for name, values in self.attributes.items()},
        )


def require_within_limit(pixels: int, name: str) -> None:
    if pixels > MOST_PIXELS:
        raise InputError(f"{name} has more than {MOST_PIXELS:,} pixels, the limit. Cut it into tiles.")


def pairs_in(truth: Array, pred: Array, name: str) -> Ints:
    """Three lines: the true value, the predicted value and the number of pixels of each pair that occurs.

    The maps hold whole numbers, and have one shape.
    """
    truth, pred = truth.ravel(), pred.ravel()
    if truth.dtype.str in PLAIN and pred.dtype.str in PLAIN:
        cells, found = np.zeros(1 << 16, np.int32), np.empty(1 << 16, np.int32)
        if count := count_pixels(*_as_bytes(truth), *_as_bytes(pred), cells, found):
            used = np.sort(found[:count])
            return np.array([used >> 8, used & 255, cells[used]], np.int64)
    parts = [_by_runs(truth[part], pred[part], name) for part in spans(len(truth), PIXELS_AT_ONCE)]
    return joined(parts, name)


def _by_runs(truth: Array, pred: Array, name: str) -> Ints:
    starts = np.append(0, np.flatnonzero((truth[1:] != truth[:-1]) | (pred[1:] != pred[:-1])) + 1)
    return _pooled(truth[starts], pred[starts], np.diff(starts, append=len(truth)), name)


def joined(parts: Sequence[Ints], name: str) -> Ints:
    """The `pairs_in` of a map, from those of its parts."""
    truth, pred, pixels = np.hstack(parts)
    return parts[0] if len(parts) == 1 else _pooled(truth, pred, pixels, name)


def _as_bytes(values: Array) -> tuple[Array, int]:
    return values.view(np.uint8), values.itemsize.bit_length() - 1


def _pooled(truth: Array, pred: Array, pixels: Ints, name: str) -> Ints:
    """Add up the pixels of like pairs, into the lines of `pairs_in`."""
    low, high = min(truth.min().item(), pred.min().item()), max(truth.max().item(), pred.max().item())
    if max(-low, high) > LARGEST_VALUE:
        raise InputError(
            f"{name} holds {max(low, high, key=abs):,}, and a class is at most {LARGEST_VALUE:,}."
        )
    low, width = int(low), int(high - low) + 1
    keys = (truth.astype(np.int64) - low) * width + (pred.astype(np.int64) - low)
    keys, _, sums = distinct(keys, width * width, pixels.astype(np.float64), None)
    pairs = np.array([keys // width + low, keys % width + low, sums["weight"].astype(np.int64)])
    require_few_classes(len(np.unique(pairs[:2])), name)
    return pairs


def require_few_classes(count: int, name: str) -> None:
    if count > MOST_CLASSES:
        raise InputError(
            f"There are {count:,} different values in {name}, and the limit is {MOST_CLASSES:,} classes. "
            "Give each pixel the number of its class."
        )
