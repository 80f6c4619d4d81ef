"""The masks, keypoints and rotated boxes of COCO's records."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, compress
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel, spans
from tolok.kernels import json_numbers
from tolok.tasks.detection.formats.parsed import Canvas, Shapes, to_array
from tolok.tasks.detection.geometry.base import Where, refuse
from tolok.tasks.detection.geometry.keypoints import Keypoints, wrong_count
from tolok.tasks.detection.geometry.masks import Masks
from tolok.tasks.detection.geometry.polygons import Polygons
from tolok.tasks.detection.geometry.rotated import RotatedBoxes

FIELDS = {"segm": "segmentation", "keypoints": "keypoints", "obb": "poly"}
LISTS_PER_RUN = 2048
TENS = np.array([10**power for power in range(16)], np.float64)


class Size(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    height: float
    width: float


class Rle(msgspec.Struct, gc=False):
    size: Size
    counts: str | list[int]


def shapes_of(iou_type: str, values: list[Any], sigmas: Floats, where: Where) -> Shapes:
    """The shapes in each record's field. Lists of numbers may be JSON that is not parsed yet."""

    def build(canvas: Canvas) -> Masks | Keypoints | RotatedBoxes:
        refuse(
            ~np.fromiter(map(bool, values), bool, len(values)),
            where,
            f"it has no '{FIELDS[iou_type]}'. To score the upright boxes alone, give --iou-type bbox.",
        )
        if iou_type == "segm":
            return _masks(values, canvas, where)
        numbers, lengths = _numbers(values, where)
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


def _masks(values: list[Any], canvas: Canvas, where: Where) -> Masks:
    if not set(map(type, values)) <= {list, Rle}:
        values = [_segmentation(value, row, where) for row, value in enumerate(values)]
    kinds = np.array([0 if type(each) is list else 1 + (type(each.counts) is str) for each in values])

    def of_kind(kind: int, chosen: Bools) -> Masks:
        rows, own = np.flatnonzero(chosen), list(compress(values, chosen.tolist()))

        def place(row: int) -> str:
            return where(rows[row])

        if kind == 0:
            rings = np.fromiter(map(len, own), np.int64, len(own))
            numbers = _numbers(list(chain.from_iterable(own)), lambda at: where(np.repeat(rows, rings)[at]))
            polygons = Polygons(*numbers, rings)
            polygons.require_sound(place)
            return Masks.from_polygons(polygons.scaled(canvas.scale[rows]), canvas.size[rows], place)
        size = [
            np.fromiter(map(attrgetter(name), own), float, len(own)) for name in ("size.width", "size.height")
        ]
        read = Masks.from_text if kind == 2 else Masks.from_counts
        return read([each.counts for each in own], np.column_stack(size), place)

    parts = [of_kind(kind, kinds == kind) for kind in sorted(set(kinds.tolist())) or [0]]
    return (
        parts[0]
        if len(parts) == 1
        else Masks.concat(parts).take(np.argsort(np.argsort(kinds, kind="stable")))
    )


def _segmentation(value: Any, row: int, where: Where) -> list[Any] | Rle:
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
    if lists and isinstance(lists[0], msgspec.Raw):
        parts = in_parallel(lambda run: _parsed(lists[run]), spans(len(lists), LISTS_PER_RUN))
        if all(parts):
            numbers, lengths = map(np.concatenate, zip(*filter(None, parts), strict=True))
            return numbers, lengths
        lists = list(map(msgspec.json.Decoder(float_hook=float).decode, lists))
    if set(map(type, lists)) <= {list, tuple}:
        with suppress(TypeError, ValueError, OverflowError):
            return np.fromiter(chain.from_iterable(lists), float), np.fromiter(map(len, lists), np.int64)
    arrays = [to_array(each, f"{where(at)}: the points", np.float64).ravel() for at, each in enumerate(lists)]
    return np.concatenate(arrays), np.fromiter(map(len, arrays), np.int64)


def _parsed(lists: Sequence[Any]) -> tuple[Floats, Ints] | None:
    text = b"\0".join([*lists, b""])
    numbers, ends = np.empty(len(text) // 2), np.zeros(len(lists) + 1, np.int64)
    return (numbers[: ends[-1]], np.diff(ends)) if json_numbers.parse(text, TENS, numbers, ends[1:]) else None
