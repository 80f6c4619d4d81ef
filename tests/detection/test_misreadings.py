"""A probable misreading is invalid, and a weak detector is not."""

import numpy as np
import pytest

import tolok
from benchmarks.honest import INPUTS, SKILLS, boxes, false_alarm


def voiding(truth, found, **options):
    findings = tolok.evaluate(truth, found, intervals=False, **options).findings
    return {each.code: f"{each.message} {each.advice}" for each in findings if each.invalidates}


def box(change):
    return lambda each: {"bbox": change(*each["bbox"])}


@pytest.mark.parametrize("skill", [0.6, 0.95])
@pytest.mark.parametrize(
    ("change", "code", "said"),
    [
        (lambda r: {"category_id": r["category_id"] + 1}, "unknown_class", "--first-class-id 1"),
        (lambda r: {"category_id": r["category_id"] + 1}, "swapped_classes", "--first-class-id 1"),
        (lambda r: {"category_id": 3 - r["category_id"]}, "swapped_classes", "--names"),
        (lambda r: {"category_id": [1, 0, 2, 3][r["category_id"]]}, "swapped_classes", "--names"),
        (lambda r: {"score": 1 - r["score"]}, "inverted_scores", "--score-col"),
        (lambda r: {"image_id": r["image_id"] % 60 + 1}, "misplaced_boxes", "previous image"),
        (lambda r: {"image_id": r["image_id"] * 7 % 61}, "misplaced_boxes", "another image"),
        (box(lambda x, y, w, h: [x, y, x + w, y + h]), "misplaced_boxes", "--box-format"),
        (box(lambda x, y, w, h: [y, x, h, w]), "misplaced_boxes", "x and y"),
        (box(lambda x, y, w, h: [1.6 * x, 2 * y, 1.6 * w, 2 * h]), "misplaced_boxes", "resized"),
    ],
)
def test_a_misreading_is_invalid(change, code, said, skill):
    truth, results = boxes.scene(np.random.default_rng(0), skill, classes=4, images=60)
    assert not voiding(truth, results)
    assert said in voiding(truth, [each | change(each) for each in results])[code]


def test_a_baseline_that_counts_from_elsewhere_gives_no_pass():
    truth, from_zero = boxes.scene(np.random.default_rng(0), 0.9, images=30)
    from_one = [each | {"category_id": each["category_id"] + 1} for each in from_zero]
    options = {"require": "map >= baseline", "rule": "observed", "first_class_id": 1}
    assert tolok.evaluate(truth, from_one, baseline=from_one, **options).verdict == "pass"
    assert tolok.evaluate(truth, from_one, baseline=from_zero, **options).verdict == "invalid"


def test_a_true_box_without_area():
    truth = [{"boxes": [[0, 0, 9, 9], [20, 20, 20, 29]], "labels": [1, 1]}]
    result = tolok.evaluate(truth, [truth[0] | {"scores": [0.9, 0.8]}], metrics="recall")
    assert result["recall"].value == 0.5
    assert [each.evidence for each in result.findings if each.code == "empty_boxes"] == [{"boxes": 1}]


@pytest.mark.parametrize(
    "guard", [name for name, make in INPUTS.items() if make.__module__ == boxes.__name__]
)
def test_honest_detectors_are_not_voided(guard):
    assert [false_alarm(INPUTS[guard], skill, 0) for skill in SKILLS.values()] == [None] * len(SKILLS)
