"""Fields and gaps that change what detections mean."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tolok

NAMES = ["cat", "dog"]
OBJECTS = [
    {"image_id": at, "category_id": at % 2, "bbox": [100 + 4 * at, 250 - 3 * at, 40, 30]} for at in range(60)
]
TRUTH = {
    "images": [{"id": at, "width": 400, "height": 300} for at in range(60)],
    "categories": [{"id": at, "name": name} for at, name in enumerate(NAMES)],
    "annotations": OBJECTS,
}
SCORES = [0.9, 0.2, 0.1] * 20  # a third reach the threshold
FOUND = [each | {"score": score} for each, score in zip(OBJECTS, SCORES, strict=True)]


def recall(truth, found):
    return tolok.evaluate(truth, found, metrics=["recall"], intervals=False)["recall"].value


def voided(truth, found, **options):
    result = tolok.evaluate(truth, found, intervals=False, **options)
    return {each.code for each in result.findings if each.invalidates}


def as_corners(records):
    return [each | {"bbox": [*(box := each["bbox"])[:2], box[0] + 40, box[1] + 30]} for each in records]


@pytest.mark.parametrize("field", [lambda s: {"confidence": s}, lambda s: {"attributes": {"score": s}}])
def test_a_coco_confidence_by_another_name(field, tmp_path):
    found = [each | field(score) for each, score in zip(OBJECTS, SCORES, strict=True)]
    (path := tmp_path / "found.json").write_text(json.dumps(found))
    assert recall(TRUTH, found) == recall(TRUTH, path) == pytest.approx(1 / 3)


def test_a_confidence_by_another_name_in_a_table_or_a_dict():
    table = pd.DataFrame(OBJECTS).assign(det_conf=SCORES)
    dicts = {
        each["image_id"]: {"boxes": [each["bbox"]], "labels": [each["category_id"]], "probs": [each["score"]]}
        for each in as_corners(FOUND)
    }
    assert recall(TRUTH, table) == recall(TRUTH, dicts) == pytest.approx(1 / 3)
    with pytest.raises(tolok.InputError, match="--score-col"):
        recall(TRUTH, table.assign(cls_conf=1))


def test_is_crowd_marks_a_crowd():
    objects = [each | {"is_crowd": score < 0.5} for each, score in zip(OBJECTS, SCORES, strict=True)]
    assert recall(TRUTH | {"annotations": objects}, FOUND) == 1


@pytest.mark.parametrize("more", [{"segmentation": {"size": [3, 4], "counts": "a1"}}, {"kpts": [1, 2, 1]}])
def test_shapes_in_a_table_stop_the_run(more):
    with pytest.raises(tolok.InputError, match="--iou-type"):
        recall(TRUTH, pd.DataFrame([each | more for each in FOUND]))


def test_frames_of_two_videos_are_not_one_image():
    truth = pd.DataFrame(OBJECTS).assign(video=np.arange(60) // 30, image_id=np.arange(60) % 30)
    with pytest.raises(tolok.InputError, match="differ in 'video'"):
        recall(truth, truth.assign(video=1 - truth.video, score=0.9))


def test_a_name_beside_a_class_id_decides():
    table = pd.DataFrame(FOUND)
    table = table.assign(name=np.take(NAMES, table.category_id), **{"class": 1 - table.category_id})
    assert recall(TRUTH, table) == pytest.approx(1 / 3)


@pytest.mark.parametrize("part", [FOUND[:2], FOUND[:6], FOUND[:45], FOUND[30:], FOUND[::5] * 4])
def test_a_baseline_that_was_run_on_a_part_is_invalid(part):
    assert voided(TRUTH, FOUND, baseline=part) == {"images_without_detections"}


def test_a_shy_baseline_is_valid():
    assert not voided(TRUTH, FOUND, baseline=FOUND[::5])


def test_corners_on_both_sides_are_invalid():
    assert voided(TRUTH | {"annotations": as_corners(OBJECTS)}, as_corners(FOUND)) == {"misplaced_boxes"}


def test_the_truth_given_twice_is_invalid():
    assert voided(TRUTH, TRUTH) == {"too_good"}


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pd.json_normalize])
def test_a_box_that_is_a_record(frame):
    keys = "x1", "y1", "x2", "y2"
    rows = [{"box": dict(zip(keys, each.pop("bbox"), strict=True))} | each for each in as_corners(FOUND)]
    assert recall(TRUTH, frame(rows)) == pytest.approx(1 / 3)


def test_difficult_among_the_attributes():
    objects = [each | {"attributes": {"difficult": at >= 3}} for at, each in enumerate(OBJECTS)]
    result = tolok.evaluate(TRUTH | {"annotations": objects}, FOUND[:3], protocol="voc", intervals=False)
    assert result["map"].value == 1


def test_the_bbox_mode_of_detectron2():
    assert recall(TRUTH, [each | {"bbox_mode": 1} for each in FOUND]) == pytest.approx(1 / 3)
    with pytest.raises(tolok.InputError, match="bbox_mode"):
        recall(TRUTH, [each | {"bbox_mode": 0} for each in as_corners(FOUND)])


def test_xml_in_a_namespace(tmp_path):
    (tmp_path / "0.xml").write_text(
        '<annotation xmlns="urn:voc"><object><name>cat</name><bndbox><xmin>100</xmin><ymin>250</ymin>'
        "<xmax>140</xmax><ymax>280</ymax></bndbox></object></annotation>"
    )
    assert recall(tmp_path, [FOUND[0] | {"category_id": "cat"}]) == 1


def test_an_empty_baseline_is_invalid_but_an_empty_model_is_only_bad(tmp_path):
    (empty := tmp_path / "empty.json").write_text("[]")
    assert voided(TRUTH, FOUND, baseline=empty) == {"images_without_detections"}
    assert not voided(TRUTH, empty)
