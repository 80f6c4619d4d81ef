"""Boxes without their classes, against pycocotools with `useCats = 0`."""

import json

import numpy as np
import pytest

import tolok
from tests.detection.scenes import one_image, random_scene, values
from tests.detection.test_coco import mean, reference


def twelve(truth, results):
    run = reference(truth, results, useCats=0)
    run.summarize()
    return [mean(np.array([each])) for each in run.stats]


@pytest.mark.parametrize("seed", range(60))
def test_the_twelve_figures_equal_pycocotools(seed):
    truth, results = random_scene(seed, ties=seed % 4)
    for each in truth["categories"] if seed % 2 else ():  # ties go by the ids, whatever the names
        each["name"] = f"class {9 - each['id']}"
    assert list(values(truth, results, class_agnostic=True).values()) == twelve(truth, results)


def test_files_batches_and_saved_tallies_agree(tmp_path):
    truth, results = random_scene(1, images=12)
    expected = twelve(truth, results)
    for at, images in enumerate((truth["images"][:5], truth["images"][5:])):
        ids = {image["id"] for image in images}
        objects, found = (
            [b for b in side if b["image_id"] in ids] for side in (truth["annotations"], results)
        )
        part = tolok.Evaluator(class_agnostic=True)
        part.update(truth | {"images": images, "annotations": objects}, found)
        part.save(tmp_path / f"{at}.tally")
    assert [each.value for each in tolok.evaluate(data=tmp_path).metrics.values()] == expected

    paths = tmp_path / "truth.json", tmp_path / "found.json"
    for path, content in zip(paths, (truth, results), strict=True):
        path.write_text(json.dumps(content))
    assert list(values(*paths, class_agnostic=True).values()) == expected


def test_a_tally_with_classes_cannot_lose_them(tmp_path):
    part = tolok.Evaluator()
    part.update(*random_scene(1))
    part.save(tmp_path / "a.tally")
    with pytest.raises(tolok.InputError, match="class-agnostic"):
        tolok.evaluate(data=tmp_path, class_agnostic=True)


@pytest.mark.parametrize("labels", [{"labels": [7]}, {"labels": ["Cat"]}, {}])
def test_the_detections_may_have_other_classes_or_none(labels):
    truth, _ = one_image([("cat", [0, 0, 40, 40])], [])
    found = [{"boxes": [[0, 0, 40, 40]], "scores": [0.9]} | labels]
    assert values(truth, found, "map", class_agnostic=True) == {"map": 1}


def test_a_side_may_be_empty():
    assert values(*one_image([("cat", [0, 0, 40, 40])], []), "map", class_agnostic=True) == {"map": 0}
