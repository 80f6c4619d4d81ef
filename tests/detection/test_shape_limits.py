"""The stated limits of masks, and that memory follows their outlines and not their pixels."""

import tracemalloc

import numpy as np
import pytest

import tolok
from tests.detection.scenes import values
from tests.detection.shapes import masks_of
from tolok.tasks.detection.geometry.masks import MOST_PIXELS, MOST_RUNS
from tolok.tasks.detection.geometry.polygons import MOST_CROSSINGS, MOST_POINTS


def scored(mask, width, height, copies=1):
    """The mAP of a mask against itself in some images, and the peak of memory in MB."""
    images = [{"id": image, "width": width, "height": height} for image in range(copies)]
    records = [{"image_id": image, "category_id": 1, "segmentation": mask} for image in range(copies)]
    tracemalloc.start()
    try:
        truth, found = {"images": images, "annotations": records}, [each | {"score": 0.9} for each in records]
        return values(truth, found, "map")["map"], tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("mask", "width", "height"),
    [
        ({"size": [1, MOST_PIXELS], "counts": [5, MOST_PIXELS - 5]}, MOST_PIXELS, 1),
        ([[0, 0, 1000, 0, 1000, 2e6, 0, 2e6]], 1000, MOST_PIXELS // 1000),
    ],
)
def test_the_largest_masks_are_never_dense(mask, width, height):
    scored(mask, width, height)  # imports take memory too
    value, peak = scored(mask, width, height, copies=50)
    assert value == 1
    assert peak < 30


def test_too_many_pixels():
    with pytest.raises(tolok.InputError, match=r"annotation 1 .* 2,147,483,647 pixels"):
        scored([[0, 0, 9, 0, 9, 9]], 2**16, 2**15)


def test_a_polygon_that_crosses_too_many_columns():
    width = MOST_CROSSINGS // 2 + 1
    with pytest.raises(tolok.InputError, match=r"annotation 1 .* 10,000,000 columns"):
        scored([[0, 0, width, 0, width, 9]], width, 10)


def test_too_many_points():
    with pytest.raises(tolok.InputError, match=r"annotation 1 .* 1,000,000 points"):
        scored([np.zeros(MOST_POINTS), np.zeros(MOST_POINTS + 2)], 10, 10)


def test_too_many_runs():
    def stripes(runs):
        return masks_of(["111" + "0" * (runs - 3)], np.array([[1, runs]]))

    assert stripes(MOST_RUNS).area == MOST_RUNS / 2
    with pytest.raises(tolok.InputError, match="10,000,000 runs"):
        stripes(MOST_RUNS + 1)
