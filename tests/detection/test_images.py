"""The image is the unit: weights, slices, batches and comparison."""

import pickle

import numpy as np
import pytest

import tolok
from tests.detection.scenes import one_image, random_scene, tally_of, values
from tolok.core.tally import Tally
from tolok.tasks.catalogue import measures
from tolok.tasks.detection.concatenation import concat_scenes
from tolok.tasks.detection.findings import findings

METRICS = ["map", "map@0.3", "map_medium", "ap[cat]", "mar@2", "mar_large", "precision", "f1@0.75[cat]"]


def values_of(tally):
    return [measure.value(measure.state(tally)) for measure in measures(tally.task, METRICS)]


def joined(parts):
    return tally_of(concat_scenes([part.scene for part in parts]), [], task="detection")


def repeated(truth, results, times):
    """The scene written out with each image as many times as it is drawn."""
    copies = {image["id"]: range(count) for image, count in zip(truth["images"], times, strict=True)}

    def spread(records, key):
        return [each | {key: 100 * each[key] + copy} for each in records for copy in copies[each[key]]]

    images, objects = spread(truth["images"], "id"), spread(truth["annotations"], "image_id")
    return truth | {"images": images, "annotations": objects}, spread(results, "image_id")


@pytest.mark.parametrize("protocol", ["coco", "voc", "voc07"])
@pytest.mark.parametrize("seed", range(6))
def test_an_image_drawn_twice_counts_twice(seed, protocol):
    scene = random_scene(seed, ties=False)
    tally, draws = tally_of(*scene, protocol=protocol), np.random.default_rng(seed).poisson(1.2, (4, 6))
    found = [
        each.value(each.state(tally).under(draws.astype(float))) for each in measures(tally.task, METRICS)
    ]
    expected = [values_of(tally_of(*repeated(*scene, times), protocol=protocol)) for times in draws]
    np.testing.assert_allclose(np.transpose(found), expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_parts_in_any_order_give_the_whole(seed):
    scene = random_scene(seed)
    whole, order = tally_of(*scene), np.random.default_rng(seed).permutation(6)
    parts = [whole.cases.take(images) for images in np.split(order, [2, 2, 3])]
    alone = tally_of(*repeated(*scene, np.isin(range(6), order[3:]).astype(int)))
    np.testing.assert_array_equal(values_of(Tally.of(parts[-1])), values_of(alone))
    merged = joined(pickle.loads(pickle.dumps(parts)))
    np.testing.assert_array_equal(values_of(merged), values_of(whole))


def test_batches_without_ids_and_classes_that_come_late():
    first = one_image([("dog", [0, 0, 9, 9])], [("dog", 0.5, [0, 0, 9, 9]), ("cat", 0.9, [0, 0, 9, 9])])
    second = one_image([("cat", [0, 0, 9, 9])], [("cat", 0.8, [0, 0, 9, 9])])
    merged = joined([tally_of(*first).cases, tally_of(*second).cases])
    (measure,) = measures(merged.task, ["map"])
    assert measure.value(measure.state(merged)) == 0.75
    assert list(findings(merged.rows().matcher, 0.5)) == []


def test_an_image_in_two_batches_is_refused():
    cases = tally_of(*random_scene(0)).cases
    with pytest.raises(tolok.InputError, match="came in two batches"):
        joined([cases, cases.take(np.array([2]))])


def test_slices_by_an_attribute_of_the_images():
    truth, results = random_scene(2)
    for at, image in enumerate(truth["images"]):
        image["camera"] = "ab"[at % 2]
    expected = [values(*repeated(truth, results, times * 3), "map")["map"] for times in ([1, 0], [0, 1])]
    for by in "camera", {"camera": list("ababab")}:
        slices = tolok.evaluate(truth, results, by=by, metrics="map", intervals=False).to_dict()["slices"]
        assert [each["metrics"]["map"]["value"] for each in slices] == expected
    with pytest.raises(tolok.InputError, match="Did you mean 'camera'"):
        tolok.evaluate(truth, results, by="camra")


def test_grouped_images_prove_less():
    scene = repeated(*random_scene(4, ties=False), [20] * 6)
    alone = tolok.evaluate(*scene, metrics="map", independent=True)["map"]
    grouped = tolok.evaluate(*scene, metrics="map", group=np.repeat(range(6), 20))["map"]
    assert grouped.low < alone.low < alone.value < alone.high < grouped.high


def test_comparison():
    truth, results = repeated(*random_scene(4, ties=False), [10] * 6)
    perfect = [each | {"score": 0.9} for each in truth["annotations"]]
    (found,) = tolok.compare(
        truth, {"old": results, "new": perfect}, metrics="map", independent=True
    ).to_dict()["comparisons"]
    assert found["difference"] == pytest.approx(1 - values(truth, results, "map")["map"])
    assert 0 < found["low"] < found["difference"] < found["high"]


def test_pairing_needs_the_same_truth():
    truth, results = random_scene(4)
    first = tally_of(truth, results).cases
    turned = tally_of(truth | {"images": truth["images"][::-1]}, results).cases
    assert turned.paired_with(first).scene.ids == first.scene.ids
    with pytest.raises(tolok.InputError, match="different truths"):
        tally_of(truth | {"annotations": truth["annotations"][1:]}, results).cases.paired_with(first)
    with pytest.raises(tolok.InputError, match="Only one model"):
        first.take(np.arange(3)).paired_with(first)


def test_the_fingerprint_takes_the_boxes_by_image_class_and_left_edge():
    rng = np.random.default_rng(0)
    lefts, labels = rng.integers(0, 4, (2, 5, 40))
    found = [
        {"boxes": [[left, 0, 9, 9] for left in own], "labels": classes, "scores": rng.random(40)}
        for own, classes in zip(lefts, labels, strict=True)
    ]
    cases = tally_of(found, found).cases
    side = cases.scene.found
    *_, score = cases.content()[1]
    assert np.array_equal(score, side.score[np.lexsort((side.box[:, 0], side.label, side.image))])
