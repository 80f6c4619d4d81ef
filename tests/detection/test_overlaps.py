"""The kernels that fill, decode and intersect shapes, against pycocotools and Shapely."""

import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as rle

import tolok
from tests.detection.shapes import encoded, filled, masks_of, polygon, polygon_iou, run_lengths
from tolok.tasks.detection.formats.coco_lifting import MARK, Lifter
from tolok.tasks.detection.formats.shapes import COCO_FIELDS
from tolok.tasks.detection.geometry.base import Pairs
from tolok.tasks.detection.geometry.masks import Masks
from tolok.tasks.detection.geometry.polygons import Polygons
from tolok.tasks.detection.geometry.rotated import RotatedBoxes

sides = st.integers(1, 40)
coordinates = st.integers(-100, 500).map(lambda tenths: tenths / 10) | st.floats(-20, 60)
rings = st.integers(3, 8).flatmap(
    lambda points: st.lists(coordinates, min_size=2 * points, max_size=2 * points)
)


def texts(masks):
    return [masks.text[start:end].tobytes().decode() for start, end in masks.span]


def all_overlaps(shapes, crowd):
    rows, others = np.indices((len(shapes),) * 2, np.int32).reshape(2, -1)
    return shapes.overlaps(shapes, Pairs(rows, others, np.array(crowd, np.uint8))).reshape(len(shapes), -1)


@given(st.lists(st.lists(rings, min_size=1, max_size=3), min_size=1, max_size=3), sides, sides)
def test_polygons_get_the_pixels_that_pycocotools_gives_them(shapes, width, height):
    flat = [ring for shape in shapes for ring in shape]
    polygons = Polygons(np.concatenate(flat), *(np.array(list(map(len, each))) for each in (flat, shapes)))
    masks = Masks.from_polygons(polygons, np.array([[width, height]] * len(shapes)), str)
    assert texts(masks) == [filled(shape, width, height)["counts"] for shape in shapes]


@given(arrays(bool, st.tuples(st.just(3), sides, sides)))
def test_masks_in_every_form_equal_pycocotools(dense):
    theirs, size = list(map(encoded, dense)), np.array([dense.shape[:0:-1]] * 3)
    for masks in (
        Masks.from_dense(dense, str),
        masks_of([each["counts"] for each in theirs], size),
        Masks.from_counts([run_lengths(each)["counts"] for each in dense], size, str),
    ):
        assert texts(masks) == [each["counts"] for each in theirs]
        assert masks.area.tolist() == dense.sum(axis=(1, 2)).tolist()
        assert masks.box.tolist() == rle.toBbox(theirs).tolist()
        assert all_overlaps(masks, [0, 1, 0]).tolist() == rle.iou(theirs, theirs, [0, 1, 0]).tolist()


def slowly_decoded(text):
    """The run lengths, or None if the text is not RLE."""
    runs, digits = [], []
    for digit in (ord(letter) - 48 for letter in text):
        digits.append(digit)
        if not 0 <= digit < 64 or len(digits) > 7:
            return None
        if digit < 32:
            value = sum(each % 32 << 5 * at for at, each in enumerate(digits)) - (
                digit // 16 << 5 * len(digits)
            )
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            digits = []
    return None if digits or min(runs, default=-1) < 0 else runs


@given(
    st.text("0123456789:?@NOPQ_`no", max_size=12) | st.text(max_size=12), st.sampled_from([0, 0, 0, 1, -1])
)
def test_any_text_is_decoded_or_refused(text, excess):
    runs = slowly_decoded(text)
    size = np.array([[1, sum(runs or [9]) + excess]])
    if runs and not excess and 0 < sum(runs) < 2**31:
        masks = masks_of([text], size)
        assert masks.area == sum(runs[1::2])
        assert all_overlaps(masks, [0]) == bool(masks.area)
    else:
        with pytest.raises(tolok.InputError):
            masks_of([text], size)


@given(arrays(float, (2, 8), elements=st.integers(0, 40), fill=st.nothing()))
def test_quadrilaterals_overlap_as_in_shapely(corners):
    shapes = list(map(polygon, corners))
    assume(all(each.is_valid for each in shapes))
    expected = np.array([[polygon_iou(first, second) for second in shapes] for first in shapes])
    assert all_overlaps(RotatedBoxes.from_corners(corners, str), [0, 0]) == pytest.approx(expected, abs=1e-12)


numbers = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-(10**20), 10**20) | coordinates


def lifted(text, iou_type):
    whole = slice(0, len(text.encode()))
    lifter = Lifter(text.encode(), [whole], COCO_FIELDS[iou_type])
    return lifter.lift(whole), lifter.lifted()


@given(st.lists(st.lists(numbers, min_size=1, max_size=6), max_size=4), st.sampled_from([None, 2]))
def test_json_numbers_are_read_exactly(lists, indent):
    rest, found = lifted(json.dumps([{"poly": each} for each in lists], indent=indent), "obb")
    assert found.numbers.tolist() == [float(number) for each in lists for number in each]
    assert found.lengths.tolist() == list(map(len, lists))
    assert json.loads(rest) == [{"poly": float(MARK)}] * len(lists)


def test_long_numbers_are_rounded_as_python_rounds_them():
    rng = np.random.default_rng(0)
    words = [*map(repr, (rng.lognormal(3, 4, 50_000).astype(np.float32)).tolist())]
    wholes, points = rng.integers(10**15, 10**18, 50_000).astype(str), rng.integers(1, 16, 50_000)
    words += [f"{whole[:point]}.{whole[point:]}" for whole, point in zip(wholes, points, strict=True)]
    words += [f"{2**52 + step}.5" for step in range(4)] + [str(2**53 + step) for step in range(6)]  # ties
    words += ["9" * digits for digits in range(15, 23)]
    assert lifted(f'"poly":[{",".join(words)}]', "obb")[1].numbers.tolist() == list(map(float, words))


MASKS = [
    "[[1,2.5,-3e2],[ 4 , 0.12345678901234567 ]]",
    '{"size":[3,4],"counts":"0a\\\\2"}',
    '{ "counts" : [5,7] , "size" : [3,4] }',
]


@given(st.sampled_from(MASKS), st.integers(0, 45), st.integers(0, 45), st.text('[]{}",:\\ 1-ex', max_size=2))
def test_a_damaged_mask_is_lifted_as_json_reads_it_or_left_in_place(mask, start, length, inserted):
    given = mask[:start] + inserted + mask[start + length :]
    rest, found = lifted(f'"segmentation":{given}', "segm")
    if not len(found.lists):
        assert given not in MASKS
        assert rest.decode() == f'"segmentation":{given}'
        return
    tail = rest.partition(b"%d " % MARK)[2]
    shape = json.loads(given[: len(given) - len(tail)], parse_int=float)
    if isinstance(shape, dict):
        assert found.size.tolist() == [shape["size"][::-1]]
        shape = shape["counts"] if isinstance(shape["counts"], str) else [shape["counts"]]
    if isinstance(shape, str):
        assert found.text.tobytes().decode() == shape
    else:
        assert found.numbers.tolist() == [number for each in shape for number in each]
        assert found.lengths.tolist() == list(map(len, shape))
