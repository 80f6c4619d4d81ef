"""False alarms per image, against the matches that pycocotools makes."""

import pytest

import tolok
from tests.detection.scenes import random_scene, values
from tests.detection.test_coco import reference


@pytest.mark.parametrize("agnostic", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_it_counts_what_pycocotools_leaves_unmatched(seed, agnostic):
    truth, results = random_scene(seed)
    run = reference(truth, results, useCats=int(not agnostic))
    matched = [each for each in run.evalImgs if each and each["aRng"] == run.params.areaRng[0]]

    def per_image(step, category=None):
        return sum(
            score >= 0.5 and not partner
            for each in matched
            if category in (None, each["category_id"])
            for score, partner in zip(each["dtScores"], each["dtMatches"][step], strict=True)
        ) / len(truth["images"])

    expected = {"false_alarms_per_image": per_image(0), "false_alarms_per_image@0.75": per_image(5)}
    expected |= {} if agnostic else {"false_alarms_per_image[dog]": per_image(0, 2)}
    assert values(truth, results, list(expected), class_agnostic=agnostic) == pytest.approx(expected)


def flawless(images):
    truth = [{"boxes": [[0, 0, 40, 40]], "labels": ["cat"]}] * images
    return truth, [each | {"scores": [0.9]} for each in truth]


def test_seeing_none_proves_only_so_much():
    few, many = (
        tolok.evaluate(*flawless(images), metrics="false_alarms_per_image")["false_alarms_per_image"]
        for images in (40, 400)
    )
    assert few.value == many.value == 0
    # The exact bounds on the share of images with a burst of five, when none was seen.
    assert [few.high, many.high] == pytest.approx([5 * (1 - 0.025 ** (1 / n)) for n in (40, 400)], rel=0.05)


def test_a_pass_states_how_many_it_counts():
    result = tolok.evaluate(*flawless(400), require="false_alarms_per_image <= 0.1")
    assert "counting errors up to 5" in " ".join(str(result).split())
