"""The masks, keypoints and rotated boxes of COCO's records."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from math import nan
from typing import Annotated, Any

import msgspec
import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.tasks.detection.formats.coco_lifting import ShapeColumns
from tolok.tasks.detection.formats.parsed import Canvas, Shapes, to_array
from tolok.tasks.detection.formats.shapes import COCO_FIELDS
from tolok.tasks.detection.geometry.base import Where, offsets, refuse
from tolok.tasks.detection.geometry.keypoints import Keypoints
from tolok.tasks.detection.geometry.masks import Masks
from tolok.tasks.detection.geometry.polygons import Polygons
from tolok.tasks.detection.geometry.rotated import RotatedBoxes
from tolok.tasks.detection.geometry.skeleton import wrong_count

Length = Annotated[float, msgspec.Meta(ge=0)]  # which NaN is not


class Rle(msgspec.Struct, gc=False):
    size: tuple[Length, Length]  # height and width
    counts: str | list[int]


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
        f"it has no '{COCO_FIELDS[iou_type]}'. To score the upright boxes alone, give --iou-type bbox.",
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
