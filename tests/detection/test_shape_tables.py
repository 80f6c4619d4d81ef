"""The error breakdown and the tables of masks, keypoints and rotated boxes, against a slow matcher."""

from collections import Counter

import numpy as np
import pytest
from pycocotools import mask as rle
from pycocotools.cocoeval import Params

from tests.detection.scenes import NAMES, table, tally_of
from tests.detection.shapes import HEIGHT, SCENES, WIDTH, filled, polygon, polygon_iou, reference

SIGMAS = Params("keypoints").kpt_oks_sigmas


def mask_iou(found, true):
    given = true["segmentation"]
    if isinstance(given, list):
        given = filled(given)
    elif isinstance(given["counts"], list):
        given = rle.frPyObjects(given, HEIGHT, WIDTH)
    return rle.iou([found["segmentation"]], [given], [0])[0, 0]


def oks(found, true):
    ours, theirs = (np.reshape(each["keypoints"], (-1, 3)) for each in (found, true))
    squares = ((ours - theirs)[:, :2] ** 2).sum(axis=1)
    return np.exp(-squares / (2 * true["area"] * (2 * SIGMAS) ** 2))[theirs[:, 2] > 0].mean()


OVERLAPS = {
    "segm": mask_iou,
    "keypoints": oks,
    "obb": lambda found, true: polygon_iou(polygon(found["poly"]), polygon(true["poly"])),
}


def closest(found, objects, overlap):
    """The overlap with the closest object in the detection's image, and that object."""
    pairs = [(overlap(found, each), each) for each in objects if each["image_id"] == found["image_id"]]
    return max(pairs, key=lambda pair: pair[0], default=(0, None))


def judge(objects, results, overlap):
    """Give each result a reason, an overlap and a target. Returns the objects that were not found."""
    left = list(objects)
    for found in sorted(results, key=lambda each: -each["score"]):
        own = [each for each in objects if each["category_id"] == found["category_id"]]
        free = closest(found, [each for each in own if each in left], overlap)
        same, other = (closest(found, each, overlap) for each in (own, [e for e in objects if e not in own]))
        reasons = [
            (0.5, "match", *free),
            (0.5, "duplicate", *same),
            (0.5, "wrong class", *other),
            (0.1, "poor localisation", *same),
            (0.1, "wrong class", *other),
            (0, "background", *same),
        ]
        found["reason"], found["iou"], found["target"] = next(row[1:] for row in reasons if row[2] >= row[0])
        if found["reason"] == "match":
            left.remove(found["target"])
    return left


@pytest.fixture(scope="module", params=[(kind, seed) for kind in SCENES for seed in (0, 2, 7)], ids=str)
def judged(request):
    """A scene in which nothing is ignored or over the limit, its tally, and the objects that are left."""
    iou_type, seed = request.param
    truth, results = SCENES[iou_type](seed, ties=False, **({} if iou_type == "obb" else {"flags": ()}))
    truth["annotations"] = [each for each in truth["annotations"] if each.get("num_keypoints") != 0]
    tally = tally_of(truth, results, threshold=0)
    return iou_type, truth, results, tally, judge(truth["annotations"], results, OVERLAPS[iou_type])


def name(record):
    return NAMES[record["category_id"] - 1]


def test_each_detection_has_its_reason_and_overlap(judged):
    _, _, results, tally, _ = judged
    ranked, found = sorted(results, key=lambda each: (name(each), -each["score"])), table(tally, "detections")
    assert found["reason"] == [each["reason"] for each in ranked]
    assert found["iou"] == pytest.approx([each["iou"] for each in ranked], abs=1e-12)
    assert len(set(found["reason"])) >= 3


def test_each_error_costs_what_the_reference_gains_without_it(judged):
    iou_type, truth, results, tally, left = judged
    errors = table(tally, "errors")

    def map_of(objects, kept):
        return reference(truth | {"annotations": objects}, kept, iou_type)[1]

    def mendable(each):
        is_near = each["reason"] == "poor localisation" or (
            each["reason"] == "wrong class" and each["iou"] >= 0.5
        )
        return is_near and each["target"] in left

    objects, kinds = truth["annotations"], errors["error"][:-1]
    missed = [each for each in left if each not in [found["target"] for found in filter(mendable, results)]]
    assert errors["count"] == [*map([each["reason"] for each in results].count, kinds), len(missed)]
    mended = []
    for kind in kinds:
        rising = sorted(filter(mendable, results), key=lambda each: each["score"])
        best = {each["target"]["id"]: each for each in rising if each["reason"] == kind}.values()
        copies = [as_result(each["target"], each["score"]) for each in best]
        mended.append(map_of(objects, [each for each in results if each["reason"] != kind] + copies))
    mended.append(map_of([each for each in objects if each not in missed], results))
    assert errors["map_cost"] == pytest.approx(np.subtract(mended, map_of(objects, results)), abs=1e-12)


def as_result(true, score):
    """A detection that is the object itself."""
    result = {key: true[key] for key in true.keys() & {"image_id", "category_id", "keypoints", "poly"}}
    if mask := true.get("segmentation"):
        if isinstance(mask, list):
            mask = filled(mask)
        result["segmentation"] = (
            rle.frPyObjects(mask, HEIGHT, WIDTH) if isinstance(mask["counts"], list) else mask
        )
    return result | {"score": score}


def test_classes_confusion_and_mistakes(judged):
    iou_type, truth, results, tally, left = judged
    hits = Counter(name(each) for each in results if each["reason"] == "match")
    alarms = sorted((each for each in results if each["reason"] != "match"), key=lambda each: -each["score"])
    classes = table(tally, "classes")
    for column, counts in ("tp", hits), ("fp", Counter(map(name, alarms))), ("fn", Counter(map(name, left))):
        assert classes[column] == [counts[each] for each in classes["class"]]
    for each, ap in zip(classes["class"], classes["ap"], strict=True):
        expected = reference(truth, results, iou_type, catIds=[NAMES.index(each) + 1])[0]
        assert ap == pytest.approx(np.nan if expected is None else expected, abs=1e-12, nan_ok=True)
    assert table(tally, "ap_by_iou")["map"][::5] == pytest.approx(reference(truth, results, iou_type)[1:3])
    assert table(tally, "mistakes")["error"] == [each["reason"] for each in alarms] + ["missed"] * len(left)

    cells, free = Counter({(each, each): count for each, count in hits.items()}), list(left)
    for found in alarms:
        overlap, true = closest(found, free, OVERLAPS[iou_type])
        cells[name(free.pop(free.index(true))) if overlap >= 0.5 else "background", name(found)] += 1
    cells.update((name(each), "background") for each in free)
    assert {row[:2]: row[2] for row in zip(*table(tally, "confusion").values(), strict=True)} == cells
