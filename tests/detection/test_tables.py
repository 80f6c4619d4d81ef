import numpy as np
import pytest

import tolok
from tests.detection.scenes import one_image, random_scene, table, tally_of, values
from tolok.tasks.detection.family import FAMILY


def at(left, width=10):
    return [left, 0, left + width, 10]


@pytest.fixture
def every_error():
    objects = [("cat", at(0)), ("cat", at(20)), ("cat", at(40)), ("cat", at(60)), ("dog", at(80))]
    detections = [
        ("cat", 0.95, at(200)),
        ("cat", 0.9, at(0)),
        ("cat", 0.8, at(0, 8)),
        ("cat", 0.7, at(20, 3)),
        ("dog", 0.6, at(40)),
        ("dog", 0.4, at(80)),
    ]
    return tally_of(*one_image(objects, detections), protocol="coco")


def test_the_ranked_table(every_error):
    found = table(every_error, "detections")
    assert found["reason"] == [
        "background",
        "match",
        "duplicate",
        "poor localisation",
        "wrong class",
        "match",
    ]
    assert found["outcome"] == ["FP", "TP", "FP", "FP", "FP", "TP"]
    assert found["iou"] == [0, 1, 0.8, 0.3, 1, 1]
    assert found["precision"] == [0, 1 / 2, 1 / 3, 1 / 4, 0, 1 / 2]
    assert found["recall"] == [0, 0.25, 0.25, 0.25, 0, 1]
    assert table(every_error, "pr")["interpolated"] == [0.5] * 6


def test_what_each_error_costs(every_error):
    found = table(every_error, "errors")
    assert found["error"] == ["wrong class", "poor localisation", "duplicate", "background", "missed"]
    assert found["count"] == [1] * 5
    # 26 of the 101 recall points lie in the first quarter and 25 in the second; 34 in the first third.
    cat, dog = 26 / 2 / 101, 1 / 2
    mended = [((13 + 25 * 2 / 5) / 101, 1), (51 / 2 / 101, dog), (cat, dog), (26 / 101, dog), (17 / 101, dog)]
    assert found["map_cost"] == pytest.approx([(sum(pair) - cat - dog) / 2 for pair in mended])


def test_confusion_and_mistakes(every_error):
    assert set(zip(*table(every_error, "confusion").values(), strict=True)) == {
        ("cat", "cat", 1),
        ("cat", "dog", 1),
        ("cat", "background", 2),
        ("dog", "background", 1),
        ("background", "cat", 3),
    }
    worst = table(every_error, "mistakes")
    assert worst["error"] == ["background", "duplicate", "poor localisation", "wrong class", *["missed"] * 4]
    assert worst["left"] == [200, 0, 20, 40, 20, 40, 60, 80]


def test_the_best_threshold(every_error):
    assert FAMILY.story(every_error) == [
        "At confidence 0.5 and IoU 0.5, the model found 1 of 5 objects and raised 4 false alarms.",
        "On these images F1 is best (0.364) from a confidence of about 0.4.",
    ]


@pytest.mark.parametrize("protocol", ["coco", "voc"])
@pytest.mark.parametrize("seed", range(8))
def test_tables_agree_with_the_metrics(seed, protocol):
    scene = random_scene(seed, flags=["iscrowd", "difficult"])
    tally = tally_of(*scene, protocol=protocol, threshold=0.5)
    classes, cells = table(tally, "classes"), list(zip(*table(tally, "confusion").values(), strict=True))
    for row, name in enumerate(classes["class"]):
        assert sum(n for true, called, n in cells if true == called == name) == classes["tp"][row]
        assert sum(n for true, _, n in cells if true == name) == classes["objects"][row]
        assert sum(n for _, called, n in cells if called == name) == classes["tp"][row] + classes["fp"][row]
    swept = table(tally, "thresholds")
    for row, threshold in enumerate(swept["threshold"]):
        found = values(*scene, ["precision", "recall", "f1"], protocol=protocol, threshold=threshold)
        assert found == {name: swept[name][row] for name in found}
    mean = values(*scene, "map", protocol=protocol)["map"]
    assert np.nanmean(classes["ap"]) == pytest.approx(mean) == np.mean(table(tally, "ap_by_iou")["map"])
    assert np.nanmin(table(tally, "errors")["map_cost"]) >= -1e-12
    if protocol == "voc":
        curve = table(tally, "pr")
        steps = np.diff(np.array(curve["recall"])[cat := np.equal(curve["class"], "cat")], prepend=0)
        assert steps @ np.array(curve["interpolated"])[cat] == pytest.approx(classes["ap"][0])


@pytest.mark.parametrize("objects", [[], [("a", at(0))]])
@pytest.mark.parametrize("detections", [[], [("b", 0.9, at(0))]])
def test_every_table_copes_with_an_empty_side(objects, detections):
    tally = tally_of(*one_image(objects, detections))
    for name in FAMILY.tables(tally.task):
        assert len(set(map(len, table(tally, name).values()))) == 1


def findings(*scene, **options):
    return {each.code: each for each in tolok.evaluate(*scene, intervals=False, **options).findings}


def test_ties_that_move_ap():
    scene = one_image([("a", at(0))], [("a", 0.5, at(50)), ("a", 0.5, at(0)), ("a", 0.5, at(70))])
    assert findings(*scene)["tied_scores"].evidence == pytest.approx({"lowest": 1 / 3, "highest": 1})
    harmless = one_image([("a", at(0)), ("a", at(20))], [("a", 0.5, at(0)), ("a", 0.5, at(20))])
    assert "tied_scores" not in findings(*harmless)


def test_the_limit_is_reported_and_spares_the_counts():
    objects = [("a", at(20 * i)) for i in range(120)]
    scene = one_image(objects, [("a", 0.9, box) for _, box in objects])
    assert findings(*scene)["detection_limit"].evidence == {"detections": 20, "hits": 20}
    assert values(*scene, ["mar", "mar@300", "recall"]) == {"mar": 100 / 120, "mar@300": 1, "recall": 1}
    assert "detection_limit" not in findings(*scene, max_detections=300)


def test_classes_that_do_not_line_up():
    truth, _ = random_scene(7)
    place = {"image_id": truth["images"][0]["id"]}
    truth["annotations"] = [
        place | {"category_id": max(1, i % 4), "bbox": [20 * i, 0, 9, 9]} for i in range(20)
    ]
    perfect = [each | {"score": 0.9} for each in truth["annotations"]]
    assert not {"unknown_class", "swapped_classes", "class_without_truth"} & findings(truth, perfect).keys()
    lower = findings(truth, [each | {"category_id": each["category_id"] - 1} for each in perfect])
    assert "off by one" in lower["unknown_class"].message
    higher = findings(truth, [each | {"category_id": each["category_id"] + 1} for each in perfect])
    assert "'cat' is called 'dog'" in higher["swapped_classes"].message
    assert higher["class_without_truth"].evidence["classes"] == ["never seen"]


def test_a_model_that_skipped_most_images():
    truth, found = one_image([("a", at(0))], [("a", 0.9, at(0))])
    skipped = findings(truth * 30, found * 10 + [{"boxes": []}] * 20)
    assert skipped["images_without_detections"].evidence == {"images": 20}


def test_scores_that_are_not_probabilities_or_are_absent():
    truth, found = one_image([("a", at(0))], [("a", 87, at(0)), ("a", 12, at(50))])
    assert values(truth, found, "precision", threshold=50) == {"precision": 1}
    with pytest.raises(tolok.InputError, match="Give --threshold"):
        values(truth, found, "precision")
    del found[0]["scores"]
    assert values(truth, found) == {"precision": 0.5, "recall": 1, "f1": 2 / 3}
    assert "no confidences" in tolok.evaluate(truth, found)["map"].reason


def test_the_pictures_with_the_most_mistakes(tmp_path):
    (tmp_path / "2.PNG").touch()
    truth = [{"boxes": [at(0), at(20)]}] * 3
    found = [
        {"boxes": boxes, "scores": [0.9, 0.8]} for boxes in ([at(0), at(20)], [at(0), at(0)], [at(50)] * 2)
    ]
    shown = table(tally_of(truth, found, images=str(tmp_path)), "pictures")
    assert shown["image"] == ["2"] * 4 + ["1"] * 3
    assert shown["file"] == [str(tmp_path / "2.PNG")] * 4 + [None] * 3
    assert shown["kind"][4:] == ["false alarm", "missed", "found"]
    assert not any(shown["relative"])
    assert table(tally_of(truth[:1], found[:1], images=str(tmp_path)), "pictures")["image"] == []
    with pytest.raises(tolok.InputError, match="not a folder"):
        tally_of(truth, found, images=str(tmp_path / "2.PNG"))
