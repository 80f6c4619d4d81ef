"""`tolok.coco.COCOeval` against pycocotools, used as training scripts use it."""

import copy
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from pycocotools import cocoeval
from pycocotools.coco import COCO

import tolok
from tests.detection.scenes import random_scene
from tests.detection.shapes import encoded, mask_scene, pose_scene
from tolok.coco import COCOeval

SCENES = {"bbox": random_scene, "segm": mask_scene, "keypoints": pose_scene}
every_type = pytest.mark.parametrize("iou_type", SCENES)


def scene(iou_type, seed, **options):
    truth, results = SCENES[iou_type](seed, flags=("iscrowd", "ignore"), **options)
    for each in truth["annotations"]:
        each.setdefault("area", each["bbox"][2] * each["bbox"][3])
    return truth, results


def loaded(truth, results):
    known = COCO()
    known.dataset = copy.deepcopy(truth)
    known.createIndex()
    return known, known.loadRes(copy.deepcopy(results)) if results else COCO()


def run(kind, truth, found, iou_type, **params):
    job = kind(truth, found, iou_type)
    for name, value in params.items():
        setattr(job.params, name, copy.deepcopy(value))
    job.evaluate()
    job.accumulate()
    job.summarize()
    return job


def assert_same(ours, theirs):
    assert ours.eval["counts"] == theirs.eval["counts"]
    for name in "precision", "recall", "scores":
        np.testing.assert_allclose(ours.eval[name], theirs.eval[name], rtol=0, atol=1e-12, err_msg=name)
    np.testing.assert_allclose(ours.stats, theirs.stats, rtol=0, atol=1e-12)


def assert_agrees(truth, results, iou_type, **params):
    theirs = run(cocoeval.COCOeval, *loaded(truth, results), iou_type, **params)
    for given in loaded(truth, results), (truth, results):
        assert_same(run(COCOeval, *given, iou_type, **params), theirs)


@every_type
@pytest.mark.parametrize("seed", range(6))
def test_the_arrays_and_the_summary_equal_pycocotools(seed, iou_type, capsys):
    assert_agrees(*scene(iou_type, seed, ties=seed % 2), iou_type)
    lines = [line for line in capsys.readouterr().out.splitlines() if "Average" in line]
    assert len(lines) >= 30 and lines == lines[: len(lines) // 3] * 3


@pytest.mark.parametrize(
    "params",
    [
        {"imgIds": list(range(29, 5, -1)) * 2, "catIds": [3, 1, 9]},
        {"maxDets": [100, 300, 1000], "iouThrs": np.array([0.5])},  # MMDetection
        {"maxDets": [100, 300, 1000], "useCats": 0},  # its proposals
        {"useCats": 0, "catIds": [3, 1]},
        {"maxDets": [2, 1, 3]},
        {"iouThrs": np.linspace(1, 0.05, 20), "recThrs": np.linspace(0, 1, 11)},
        {"areaRng": [[0, 1e10], [0, 600], [500, 2000]], "areaRngLbl": ["all", "small", "odd"]},
    ],
)
@every_type
def test_every_parameter_has_its_effect(iou_type, params):
    if iou_type == "keypoints" and "useCats" in params:  # pycocotools then matches nothing
        with pytest.raises(tolok.InputError, match="useCats"):
            run(COCOeval, *scene(iou_type, 7), iou_type, **params)
    else:
        assert_agrees(*scene(iou_type, 7), iou_type, **params)


def test_another_skeleton():
    sigmas = np.array([0.03, 0.1, 0.05, 0.2])
    assert_agrees(*scene("keypoints", 1, points=4), "keypoints", kpt_oks_sigmas=sigmas)


@every_type
def test_no_results(iou_type):
    assert_agrees(scene(iou_type, 1)[0], [], iou_type)


@pytest.mark.parametrize(
    ("held", "boxes", "iou_type"),
    [
        ("segm", True, "segm"),
        ("segm", True, "bbox"),
        ("segm", False, "bbox"),
        ("keypoints", True, "keypoints"),
    ],
)
def test_results_are_sized_as_loadres_sizes_them(held, boxes, iou_type):
    assert_agrees(*scene(held, 2, boxes=boxes), iou_type)


def test_a_missing_area_is_that_of_the_box():
    bare = random_scene(3, flags=("iscrowd", "ignore"))
    assert_same(run(COCOeval, *bare, "bbox"), run(cocoeval.COCOeval, *loaded(*scene("bbox", 3)), "bbox"))


def test_boxes_of_an_untrained_model():
    truth, results = scene("bbox", 3)
    for each, size in zip(results, [(-9, 20), (-40, -40), (0, 0), (0.2, 0.1)], strict=False):
        each["bbox"][2:] = size
    assert_agrees(truth, results, "bbox")


@every_type
def test_paths_and_objects_are_left_as_they_are(iou_type, tmp_path):
    truth, results = scene(iou_type, 4)
    (tmp_path / "gt.json").write_text(json.dumps(truth))
    (tmp_path / "dt.json").write_text(json.dumps(results))
    known, found = loaded(truth, results)
    ours = run(COCOeval, known, found, iou_type)
    assert known.dataset == truth
    assert_same(run(COCOeval, tmp_path / "gt.json", str(tmp_path / "dt.json"), iou_type), ours)


@every_type
def test_batches_are_gathered_as_torchvision_gathers_them(iou_type):
    """Two workers, one of which repeats an image, and a batch without detections."""
    truth, results = scene(iou_type, 5)
    ids = [image["id"] for image in truth["images"]]
    results = [each for each in results if each["image_id"] != ids[2]]

    def gather(kind):
        seen, parts = [], []
        for batches in [ids[:2], ids[2:3]], [ids[3:5], [ids[5], ids[0]]]:
            job, own = kind(loaded(truth, [])[0], iouType=iou_type), []
            for batch in batches:
                job.cocoDt = loaded(truth, [each for each in results if each["image_id"] in batch])[1]
                job.params.imgIds = list(np.unique(batch))
                job.evaluate()
                seen += job.params.imgIds
                own.append(np.asarray(job.evalImgs).reshape(-1, len(job.params.areaRng), len(batch)))
            parts.append(pickle.loads(pickle.dumps(np.concatenate(own, 2))))
        merged, first = np.unique(seen, return_index=True)
        job.evalImgs = list(np.concatenate(parts, 2)[..., first].flatten())
        job.params.imgIds = list(merged)
        job._paramsEval = copy.deepcopy(job.params)
        job.accumulate()
        job.summarize()
        return job

    assert_same(gather(COCOeval), gather(cocoeval.COCOeval))


def test_a_subclass_may_summarize_in_its_own_way_but_not_match():
    class Longer(COCOeval):  # as Detectron2's COCOevalMaxDets does
        def summarize(self):
            self.last = self.eval["precision"][..., 0, -1]
            self.stats = [self.last[self.last > -1].mean()]

    given = scene("bbox", 1)
    assert run(Longer, *given, "bbox", maxDets=[1, 10, 500]).stats == [run(COCOeval, *given, "bbox").stats[0]]
    with pytest.raises(AttributeError, match="computeIoU"):
        type("Rotated", (COCOeval,), {"computeIoU": lambda self, image, label: []})


def test_what_would_be_ignored_is_refused():
    job = run(COCOeval, *scene("bbox", 1), "bbox")
    for owner, name in (job.params, "maxDet"), (job, "maxDets"), (job, "computeIoU"):
        with pytest.raises(AttributeError, match=name):
            setattr(owner, name, 1)
    with pytest.raises(AttributeError, match="needs pycocotools"):
        len(job.ious)
    with pytest.raises(TypeError, match="not read"):
        job.evalImgs[0]["dtMatches"]
    job.evalImgs[-1] = None
    with pytest.raises(tolok.InputError, match="what evaluate"):
        job.accumulate()
    job.params.catIds = [1]
    with pytest.raises(tolok.InputError, match=r"catIds.* changed after evaluate"):
        job.accumulate()


@pytest.mark.parametrize(
    "params",
    [{"useSegm": 1}, {"kpt_oks_sigmas": [0.1]}, {"iouThrs": [0]}, {"maxDets": [100]}, {"areaRng": [[0, 9]]}],
)
def test_parameters_that_cannot_be_used(params):
    with pytest.raises(tolok.InputError, match=next(iter(params))):
        run(COCOeval, *scene("bbox", 1), "bbox", **params)


@pytest.mark.parametrize(
    ("iou_type", "change", "message"),
    [
        ("bbox", {"image_id": 99}, "not in cocoGt"),
        ("bbox", {"score": float("nan")}, "'score' has a missing"),
        ("bbox", {"bbox": [1, 2, 3]}, "'bbox'"),
        ("segm", {"segmentation": encoded(np.ones((3, 3)))}, "same size"),
        ("keypoints", {"keypoints": [1, 2, 1]}, "skeleton of 17"),
    ],
)
def test_bad_results(iou_type, change, message):
    truth, results = scene(iou_type, 1)
    results[-1] |= {key: truth["annotations"][0][key] for key in ("image_id", "category_id")} | change
    with pytest.raises(tolok.InputError, match=message):
        run(COCOeval, truth, results, iou_type)


def test_pycocotools_is_not_imported():
    code = "import sys, tolok; tolok.coco.COCOeval; assert 'pycocotools' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
