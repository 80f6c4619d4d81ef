"""The masks, keypoints and rotated boxes of COCO's records."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from math import nan
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel
from tolok.kernels import json_shapes
from tolok.tasks.detection.formats.parsed import Canvas, Shapes, to_array
from tolok.tasks.detection.geometry.base import Where, offsets, refuse
from tolok.tasks.detection.geometry.keypoints import Keypoints, wrong_count
from tolok.tasks.detection.geometry.masks import Masks
from tolok.tasks.detection.geometry.polygons import Polygons
from tolok.tasks.detection.geometry.rotated import RotatedBoxes

FIELDS = {"segm": "segmentation", "keypoints": "keypoints", "obb": "poly"}
MARK = b"-7 "  # stands in the text where a shape was lifted out
TENS = np.array([float(10**power) for power in range(20)])


Length = Annotated[float, msgspec.Meta(ge=0)]  # which NaN is not


class Rle(msgspec.Struct, gc=False):
    size: tuple[Length, Length]  # height and width
    counts: str | list[int]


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


def lift_shapes(data: Any, parts: Sequence[slice], iou_type: str) -> tuple[bytes, ShapeColumns]:
    """JSON text with a `MARK` in the place of each shape, and those shapes. No part may end inside one."""
    key = f'"{FIELDS[iou_type]}"'.encode()

    def room(part: slice) -> int:
        with memoryview(data)[part] as view:
            return json_shapes.most_numbers(view)

    # Each part writes to its own stretch of these, since a second copy would cost as much as the parsing.
    starts = offsets(np.array(in_parallel(room, parts)))
    numbers, text = np.empty(starts[-1]), np.empty(len(data), np.uint8)

    def lift(at: int) -> tuple[Any, ...]:
        part, own, used = parts[at], numbers[starts[at] : starts[at + 1]], np.zeros(3, np.int64)
        with memoryview(data)[part] as view:
            rest, ends = np.empty(len(view), np.uint8), np.empty(len(own) + 1, np.int64)
            shapes = np.empty((len(view) // len(key), 4))
            kept, count = json_shapes.lift(
                view, key, iou_type == "segm", MARK, TENS, rest, own, ends, text[part], shapes, used
            )
        lengths = np.diff(ends[: used[1]], prepend=0)
        return rest[:kept].tobytes(), own[: used[0]], lengths, text[part][: used[2]], shapes[:count].copy()

    rests, own_numbers, lengths, own_text, own_shapes = zip(
        *in_parallel(lift, range(len(parts))), strict=True
    )
    shapes = np.concatenate(own_shapes)
    lists, letters = shapes[:, :2].T.astype(np.int64)
    numbers, text = _closed_up(numbers, own_numbers), _closed_up(text, own_text)
    return b"".join(rests), ShapeColumns(
        numbers, np.concatenate(lengths), text, lists, letters, shapes[:, 2:]
    )


def _closed_up(whole: Array, stretches: Sequence[Array]) -> Array:
    """Move some stretches of an array, which are in order, together at its start."""
    end = 0
    for stretch in stretches:
        whole[end : end + len(stretch)] = stretch
        end += len(stretch)
    return whole[:end]


def shapes_of(iou_type: str, values: list[Any] | ShapeColumns, sigmas: Floats, where: Where) -> Shapes:
    """The shapes in each record's field."""

    def build(canvas: Canvas) -> Masks | Keypoints | RotatedBoxes:
        columns = values if isinstance(values, ShapeColumns) else _columns(values, iou_type, where)
        if iou_type == "segm":
            return _masks(columns, canvas, where)
        numbers, lengths = columns.numbers, columns.lengths
        if iou_type == "obb":
            refuse(lengths != 8, where, "'poly' must be the x and y of four corners.")
            return RotatedBoxes.from_corners(numbers.reshape(-1, 4, 2) * canvas.scale[:, None], where)
        if (wrong := lengths != 3 * len(sigmas)).any():
            refuse(wrong, where, wrong_count(lengths[wrong.argmax()], sigmas))
        points = numbers.reshape(-1, len(sigmas), 3)
        if (canvas.scale != 1).any():
            points[..., :2] *= canvas.scale[:, None]
        return Keypoints.from_points(points, sigmas, where)

    return build


def _masks(columns: ShapeColumns, canvas: Canvas, where: Where) -> Masks:
    forms = np.select([columns.lists == 0, np.isnan(columns.size[:, 0])], [0, 1], 2)

    def of_form(form: int) -> Masks:
        rows = np.flatnonzero(forms == form)

        def place(row: int) -> str:
            return where(rows[row])

        if form == 0:
            return Masks.from_letters(columns.text, columns.letters[rows], columns.size[rows], place)
        numbers, lengths = columns.numbers_of(forms == form)
        if form == 2:
            return Masks.from_counts(np.split(numbers, offsets(lengths)[1:-1]), columns.size[rows], place)
        polygons = Polygons(numbers, lengths, columns.lists[rows])
        polygons.require_sound(place)
        return Masks.from_polygons(polygons.scaled(canvas.scale[rows]), canvas.size[rows], place)

    parts = [of_form(form) for form in np.flatnonzero(np.bincount(forms)).tolist() or [0]]
    if len(parts) == 1:
        return parts[0]
    return Masks.concat(parts).take(np.argsort(np.argsort(forms, kind="stable")))


def _columns(values: list[Any], iou_type: str, where: Where) -> ShapeColumns:
    """From fields that are Python objects already."""
    refuse(
        ~np.fromiter(map(bool, values), bool, len(values)),
        where,
        f"it has no '{FIELDS[iou_type]}'. To score the upright boxes alone, give --iou-type bbox.",
    )
    shapes = [
        _segmentation(value, row, where) if iou_type == "segm" else [value]
        for row, value in enumerate(values)
    ]
    given = [each.counts if isinstance(each, Rle) else "" for each in shapes]
    texts = [each.encode(errors="surrogatepass") if isinstance(each, str) else b"" for each in given]
    lists = [
        each if isinstance(each, list) else [each.counts] * isinstance(each.counts, list) for each in shapes
    ]
    size = [each.size[::-1] if isinstance(each, Rle) else (nan, nan) for each in shapes]
    counts, letters = (np.fromiter(map(len, each), np.int64, len(each)) for each in (lists, texts))
    numbers = _numbers(
        list(chain.from_iterable(lists)), lambda at: where(np.repeat(range(len(lists)), counts)[at])
    )
    text = np.frombuffer(b"".join(texts), np.uint8)
    return ShapeColumns(*numbers, text, counts, letters, np.array(size).reshape(-1, 2))


def _segmentation(value: Any, row: int, where: Where) -> list[Any] | Rle:
    if isinstance(value, list):
        return value
    if isinstance(value, dict) and isinstance(value.get("counts"), bytes):  # as pycocotools encodes
        value = value | {"counts": value["counts"].decode("latin-1")}
    try:
        return msgspec.convert(value, list[Any] | Rle, strict=False)
    except msgspec.ValidationError:
        raise InputError(
            f"{where(row)}: 'segmentation' must be a list of polygons, or RLE with 'size' and 'counts'."
        ) from None


def _numbers(lists: Sequence[Any], where: Where) -> tuple[Floats, Ints]:
    """All the numbers of some lists, and how many each has."""
    if set(map(type, lists)) <= {list, tuple}:
        with suppress(TypeError, ValueError, OverflowError):
            return np.fromiter(chain.from_iterable(lists), float), np.fromiter(map(len, lists), np.int64)
    arrays = [to_array(each, f"{where(at)}: the points", np.float64).ravel() for at, each in enumerate(lists)]
    return np.concatenate(arrays), np.fromiter(map(len, arrays), np.int64)
