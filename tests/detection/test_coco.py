import copy

import numpy as np
import pytest
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import tolok
from benchmarks.scenes import as_coco, make_job
from tests.detection.scenes import NAMES, one_image, random_scene, values

TWELVE = ["map", "map@0.5", "map@0.75", "map_small", "map_medium", "map_large"]
TWELVE += ["mar@1", "mar@10", "mar@100", "mar_small", "mar_medium", "mar_large"]


def reference(truth, results, **parameters):
    known = COCO()
    known.dataset = copy.deepcopy(truth)
    for each in known.dataset["annotations"]:
        each.setdefault("iscrowd", 0)
        # pycocotools overwrites `ignore`, but does ignore an object that is in no size range.
        each["area"] = -1 if each.get("ignore") else each.get("area", each["bbox"][2] * each["bbox"][3])
    known.createIndex()
    run = COCOeval(known, known.loadRes(copy.deepcopy(results)), "bbox")
    vars(run.params).update(parameters)
    run.evaluate()
    run.accumulate()
    return run


def mean(array):
    return pytest.approx(array[array > -1].mean(), abs=1e-12) if (array > -1).any() else None


def assert_twelve(truth, results):
    run = reference(truth, results)
    run.summarize()
    found = values(truth, results)
    assert list(found) == TWELVE
    assert list(found.values()) == [mean(np.array([each])) for each in run.stats]


@pytest.mark.parametrize("seed", range(80))
def test_the_twelve_figures_equal_pycocotools(seed):
    assert_twelve(
        *random_scene(seed, ties=seed % 4, flags=[(), ("iscrowd",), ("iscrowd", "ignore")][seed % 3])
    )


@pytest.mark.parametrize("job", [(600, 3, 900, 4000), (2, 1, 300, 700)], ids=["many images", "dense"])
def test_larger_jobs_equal_pycocotools(job):
    assert_twelve(*as_coco(make_job(*job)))


@pytest.mark.parametrize("seed", range(12))
def test_other_thresholds_limits_and_single_classes(seed):
    truth, results = random_scene(seed)
    run = reference(truth, results, iouThrs=np.array([0.3, 1.0]), maxDets=[3]).eval["precision"]
    found = values(truth, results, ["map@0.3", "map@1", "map_medium@0.3"], max_detections=3)
    assert list(found.values()) == [mean(run[0, :, :, 0]), mean(run[1, :, :, 0]), mean(run[0, :, :, 2])]

    run = reference(truth, results, maxDets=[2, 100]).eval
    expected = {"mar@2": mean(run["recall"][:, :, 0, 0]), "map@0.9": mean(run["precision"][8, :, :, 0, 1])}
    for label, name in enumerate(NAMES):
        expected[f"ap[{name}]"] = mean(run["precision"][:, :, label, 0, 1])
        expected[f"ap@0.75[{name}]"] = mean(run["precision"][5, :, label, 0, 1])
        expected[f"ar[{name}]"] = mean(run["recall"][:, label, 0, 1])
    assert values(truth, results, list(expected)) == expected


@pytest.mark.parametrize(
    "scale", [lambda s: 1 - (1 - s) * 1e-13, lambda s: 80 * (s - 0.5), lambda s: s * 1e-300]
)
def test_only_the_order_of_scores_matters(scale):
    truth, results = random_scene(3)
    rescaled = [each | {"score": scale(each["score"])} for each in results]
    assert values(truth, rescaled) == values(truth, results)


def test_negative_zero_ties_with_zero():
    scene = one_image([("a", [0, 0, 9, 9])], [("a", -0.0, [0, 0, 9, 9]), ("a", 0.0, [50, 50, 60, 60])])
    assert values(*scene, "map") == {"map": 1}


def test_text_ids_and_id_zero():
    truth, results = random_scene(5)
    expected = values(truth, results)
    for image in truth["images"]:
        image["id"] = f"frame-{image['id']:02}"
    for each in [*truth["annotations"], *results]:
        each.update(image_id=f"frame-{each['image_id']:02}", id=0)
    assert values(truth, results) == expected


def test_no_detections_score_zero_and_no_objects_are_undefined():
    truth, results = random_scene(1)
    assert values(truth, [], ["map", "recall", "precision"]) == {"map": 0, "recall": 0, "precision": None}
    empty = truth | {"annotations": []}
    assert values(empty, results, ["map", "mar", "precision"]) == {"map": None, "mar": None, "precision": 0}


def test_published_figures(shared_data):
    found = values(shared_data / "coco100/gt.json", shared_data / "coco100/dt.json")
    assert found["map"] == pytest.approx(0.5045806987249628, abs=1e-12)
    assert found["mar_small"] == pytest.approx(0.6398109626113442, abs=1e-12)


def test_box_iou():
    first, second = np.random.default_rng(0).uniform(0, 50, (2, 20, 4))
    expected = mask.iou(first, second[:7], [0] * 7)
    np.testing.assert_allclose(tolok.box_iou(first, second[:7], "xywh"), expected, atol=1e-15)
    assert tolok.box_iou([0, 0, 2, 2], [[1, 1, 3, 3], [1, 1, 1, 1]]).tolist() == [[1 / 7, 0]]
    assert tolok.box_iou([], [[0, 0, 1, 1]]).shape == (0, 1)
    with pytest.raises(tolok.InputError, match="box 1: the box has a negative"):
        tolok.box_iou([[0, 0, 2, 2], [5, 5, 2, 2]], [])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"iou_type": "segm"}, "no 'segmentation'"),
        ({"iou_type": "mask"}, "is one of"),
        ({"sigmas": [0.1]}, "applies to keypoints"),
        ({"metrics": "ap"}, "Ask for map"),
        ({"metrics": "ap[cow]"}, "no class 'cow'"),
        ({"metrics": "map@50"}, "at most 1"),
        ({"max_detections": 0}, "max-detections"),
        ({"weight": [1] * 6}, "does not apply"),
    ],
)
def test_refusals(options, said):
    with pytest.raises(tolok.InputError, match=said):
        tolok.evaluate(*random_scene(0), **options)


def test_an_image_with_too_many_pairs_is_refused():
    boxes = np.tile([0, 0, 9, 9], (50_000, 1))
    with pytest.raises(tolok.InputError, match="cut the image into tiles"):
        values([{"boxes": boxes}], [{"boxes": boxes, "scores": np.ones(len(boxes))}])


@pytest.mark.parametrize("seed", range(3))
def test_a_dense_image_equals_pycocotools(seed):
    job = make_job(images=2, classes=2, objects=300, detections=260, largest=200, seed=seed)
    assert_twelve(*as_coco(job, corners=3))


def test_a_pile_of_identical_boxes():
    box = [10, 10, 50, 50]
    truth, found = one_image([("cat", box)] * 1500, [("cat", 0.9, box)] * 2000)
    assert values(truth, found, ["precision", "recall"]) == {"precision": 0.75, "recall": 1}


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda x, y, w, h: [x, y, w, h], None),
        (lambda x, y, w, h: [x, y, x + w, y + h], "left, top, right and bottom"),
        (lambda x, y, w, h: [x + w / 2, y + h / 2, w, h], "a centre and a size"),
        (lambda x, y, w, h: [2 * x, 2 * y, 2 * w, 2 * h], "scaled, as from a resized picture"),
    ],
)
def test_boxes_in_another_layout_or_scale_are_noticed(change, said):
    truth, results = as_coco(make_job(images=20, classes=3, objects=60, detections=300, largest=90))
    results = [each | {"bbox": change(*each["bbox"])} for each in results]
    findings = tolok.evaluate(truth, results, intervals=False).findings
    assert [said in each.message for each in findings if each.code == "misplaced_boxes"] == [True] * bool(
        said
    )
