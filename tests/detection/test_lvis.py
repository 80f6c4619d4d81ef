"""LVIS's rules, from the input to the result."""

import copy

import numpy as np
import pytest

import tolok
from tests.detection.federated import lvis_scene, reference
from tests.detection.scenes import table, tally_of, values
from tests.detection.test_geometries import part, saved
from tests.detection.test_images import repeated
from tolok.core.tally import Tally
from tolok.tasks.catalogue import measures
from tolok.tasks.detection.family import FAMILY

both_geometries = pytest.mark.parametrize("iou_type", ["bbox", "segm"])
FAR = [200, 200, 10, 10]


def found_at(label, score, box=(0, 0, 10, 10), image=1):
    return {"image_id": image, "category_id": label, "bbox": list(box), "score": score}


def street():
    """One cat and one of several dogs are labelled. There is no bird, and nobody looked for a fox."""
    names = {"cat": "f", "dog": "c", "bird": "r", "fox": "r"}
    return {
        "images": [{"id": 1, "neg_category_ids": [3], "not_exhaustive_category_ids": [2]}],
        "categories": [
            {"id": at, "name": name, "frequency": names[name]} for at, name in enumerate(names, 1)
        ],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [0, 0, 10, 10]},
            {"image_id": 1, "category_id": 2, "bbox": [50, 0, 10, 10]},
        ],
    }


STREET = [
    found_at(1, 0.6),
    found_at(2, 0.6, [50, 0, 10, 10]),
    *(found_at(at, 0.9, FAR) for at in range(1, 5)),
]


@both_geometries
@pytest.mark.parametrize("seed", range(12))
def test_the_figures_equal_the_rules_written_out(seed, iou_type, tmp_path):
    scene, limit = lvis_scene(seed, iou_type, ties=seed % 2 == 0), [300, 6, 2][seed % 3]
    given = saved(tmp_path, *scene) if seed % 4 else scene
    found = list(values(*given, max_detections=limit).values())
    assert found == pytest.approx(reference(*scene, iou_type, limit), abs=1e-12)


@pytest.mark.parametrize(
    ("iou_type", "limit", "recorded"),
    [
        ("bbox", 300, [0.513861386139, 1.0, None, 0.027722772277, 0.59]),
        ("bbox", 6, [0.508663366337, 1.0, None, 0.017326732673, 0.55]),
        ("segm", 300, [0.255430543054, 0.4, None, 0.110861086109, 0.27]),
        ("segm", 6, [0.25198019802, 0.4, None, 0.10396039604, 0.25]),
    ],
)
def test_the_figures_equal_those_of_the_lvis_api(iou_type, limit, recorded):
    """As lvis 0.5.3 gave them."""
    names = ["map", "map_rare", "map_common", "map_frequent", "mar"]
    found = values(*lvis_scene(4, iou_type), names, max_detections=limit)
    assert list(found.values()) == pytest.approx(recorded, abs=1e-11)


def test_a_detection_is_false_only_where_its_class_is_fully_labelled():
    names = ["map_frequent", "map_common", "map_rare", "precision", "false_alarms_per_image"]
    assert list(values(street(), STREET, names).values()) == [0.5, 1, None, 0.5, 2]
    tally = tally_of(street(), STREET)
    assert table(tally, "mistakes")["class"] == ["bird", "cat"]
    assert table(tally, "errors")["count"] == [0, 0, 0, 2, 0]
    assert table(tally, "classes")["frequency"] == ["rare", "frequent", "common", "rare"]
    assert sum(table(tally, "confusion")["cases"]) == 4
    assert table(tally, "detections")["reason"].count("class not fully labelled") == 2


def test_another_protocol_counts_them_all_and_says_so():
    result = tolok.evaluate(street(), STREET, protocol="coco", metrics=["map", "false_alarms_per_image"])
    assert [each.value for each in result.metrics.values()] == [0.5, 4]
    assert "leaves aside" in str(result)


def test_the_limit_is_300_for_all_classes_together():
    for foxes, expected in (299, 1), (300, 0):
        result = tolok.evaluate(street(), [found_at(4, 0.9)] * foxes + [found_at(1, 0.5)], metrics="ap[cat]")
        assert result["ap[cat]"].value == expected
    assert "limit of 300 per image leaves 1 detection" in " ".join(str(result).split())


@pytest.mark.parametrize("seed", range(8))
def test_the_orders_of_a_tie_at_the_limit_lie_between_the_worst_and_the_best(seed):
    truth, results = lvis_scene(seed)
    rng, names = np.random.default_rng(seed), ["map", "map_frequent", "mar"]
    # One detection to a class and image, since matching is not done again for each order.
    results = list(
        {(each["image_id"], each["category_id"]): each | {"score": 0.5} for each in results}.values()
    )
    cases = tally_of(truth, results, max_detections=2).cases
    worst, best = (
        np.array([each.value(each.state(tally)) for each in measures(tally.task, names)])
        for tally in (Tally.of(cases.with_ties_broken(order)) for order in ("worst", "best"))
    )
    for _ in range(8):
        found = list(values(truth, rng.permutation(results).tolist(), names, max_detections=2).values())
        assert (worst - 1e-12 <= found).all() and (found <= best + 1e-12).all()


def test_a_tie_between_classes_at_the_limit_proves_nothing():
    results = [found_at(1, 0.5), found_at(4, 0.5)]
    scene = street()
    truth = scene | {"images": [scene["images"][0] | {"id": at} for at in range(60)]}
    truth["annotations"] = [scene["annotations"][0] | {"image_id": at} for at in range(60)]
    results = [each | {"image_id": at, "score": 0.3 + at / 100} for at in range(60) for each in results]
    tied, whole = (tolok.evaluate(truth, results, metrics="map", max_detections=n)["map"] for n in (1, 2))
    assert tied.value == whole.value == 1 and tied.low == 0 and whole.low > 0.8


@pytest.mark.parametrize("seed", range(4))
def test_an_image_drawn_twice_counts_twice(seed):
    scene, names = lvis_scene(seed, ties=False), ["map", "map_frequent@0.5", "mar@3"]
    tally, times = tally_of(*scene), np.random.default_rng(seed).integers(1, 4, 6)
    found = [
        each.value(each.state(tally).under(times[None] * 1.0))[0] for each in measures(tally.task, names)
    ]
    assert found == pytest.approx(list(values(*repeated(*scene, times), names).values()))


@both_geometries
def test_batches_and_saved_tallies_give_the_same_result(iou_type, tmp_path):
    truth, results = lvis_scene(3, iou_type)
    merged = tolok.Evaluator(iou_type=iou_type)
    for image in truth["images"]:
        shard = tolok.Evaluator(iou_type=iou_type)
        shard.update(*part(truth, results, [image]))
        shard.save(tmp_path / "shard.tally")
        merged = merged.merge(tolok.Evaluator.load(tmp_path / "shard.tally", iou_type=iou_type))
    assert merged.result().metrics == tolok.evaluate(truth, results).metrics


@both_geometries
def test_slices_comparison_and_tables(iou_type):
    truth, results = lvis_scene(2, iou_type)
    slices = tolok.evaluate(truth, results, by={"side": list("ababab")}, metrics="map").to_dict()["slices"]
    expected = [reference(*part(truth, results, truth["images"][at::2]), iou_type)[0] for at in (0, 1)]
    assert [each["metrics"]["map"]["value"] for each in slices] == pytest.approx(expected)
    models = {"old": results[::2], "new": results}
    (found,) = tolok.compare(truth, models, metrics="map_frequent").to_dict()["comparisons"]
    old, new = (reference(truth, each, iou_type)[8] for each in models.values())
    assert found["low"] < found["difference"] == pytest.approx(new - old)
    tally = tally_of(truth, results)
    assert all(table(tally, name) for name in FAMILY.tables(tally.task))


def test_declared_classes_of_another_frequency_are_not_missing():
    scene = repeated(*lvis_scene(2, ties=False), [8] * 6)
    plain, declared = (
        tolok.evaluate(*scene, metrics="map_frequent", independent=True, **options)["map_frequent"].interval
        for options in ({}, {"classes": ["cat", "dog"]})
    )
    assert declared == plain


def test_dicts_of_images_may_carry_the_labels():
    truth = {"boxes": [[0, 0, 10, 10]], "labels": [1], "not_exhaustive_category_ids": []}
    found = {"boxes": [[0, 0, 10, 10]] * 3, "labels": [1, 2, 3], "scores": [0.9] * 3}
    assert values([truth | {"neg_category_ids": np.array([2])}], [found], "precision") == {"precision": 0.5}


def test_lists_may_name_classes_that_were_cut_from_the_data_set():
    truth = street()
    truth["images"][0]["neg_category_ids"] += [77]
    assert tally_of(truth, STREET).task.classes == ("bird", "cat", "dog", "fox")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            lambda truth: truth["images"][0].pop("neg_category_ids"),
            {},
            "image '?1'?: 'neg_category_ids' must",
        ),
        (lambda truth: truth["images"][0].update(neg_category_ids=[[1]]), {}, "a list of class ids"),
        (lambda truth: truth["categories"][1].pop("frequency"), {}, "'dog': its 'frequency'"),
        (lambda truth: truth.update(images=[{"id": 1}]), {"protocol": "lvis"}, "no 'neg_category_ids'"),
        (lambda truth: None, {"class_agnostic": True}, "add --protocol coco"),
    ],
)
def test_what_cannot_be_scored_is_refused(change, options, message):
    change(truth := street())
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate(truth, STREET, **options)


def test_batches_under_other_labels_do_not_merge():
    other = copy.deepcopy(street()) | {"annotations": []}
    other["categories"][0]["frequency"] = "r"
    for images, message in (
        ([{"id": 2}], "federated labels"),
        ([other["images"][0] | {"id": 2}], "frequencies"),
    ):
        evaluator = tolok.Evaluator()
        with pytest.raises(tolok.InputError, match=message):
            evaluator.update(street(), STREET)
            evaluator.update(other | {"images": images}, [found_at(1, 0.5, image=2)])
            evaluator.result()


@pytest.mark.parametrize("change", [{"neg_category_ids": [4]}, {"not_exhaustive_category_ids": []}])
def test_truths_that_differ_only_in_their_lists_are_different(change):
    changed = street() | {"images": [street()["images"][0] | change]}
    first, same, other = (tally_of(truth, STREET).cases for truth in (street(), street(), changed))
    assert same.paired_with(first) is same
    with pytest.raises(tolok.InputError, match="different truths"):
        other.paired_with(first)
    fingerprints = [repr(cases.content()[0]) for cases in (first, same, other)]
    assert fingerprints[0] == fingerprints[1] != fingerprints[2]
