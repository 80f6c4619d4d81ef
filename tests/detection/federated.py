"""Small scenes with LVIS's federated labels, and its rules written out on top of pycocotools."""

import copy

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tests.detection.scenes import random_scene
from tests.detection.shapes import HEIGHT, WIDTH, encoded, mask_scene


def lvis_scene(seed, iou_type="bbox", **options):
    """With a crowd flag, an empty object and an empty detection, each of which LVIS treats in its own way."""
    make = mask_scene if iou_type == "segm" else random_scene
    truth, results = make(seed, flags=("iscrowd", "ignore"), **options)
    rng = np.random.default_rng(seed)
    for category, letter in zip(truth["categories"], "fcrr", strict=True):
        category["frequency"] = letter
    for each in truth["annotations"]:
        each.setdefault("area", each["bbox"][2] * each["bbox"][3])
    for image in truth["images"]:
        present = {each["category_id"] for each in truth["annotations"] if each["image_id"] == image["id"]}
        image["neg_category_ids"] = [at for at in range(1, 5) if at not in present and rng.random() < 0.5]
        image["not_exhaustive_category_ids"] = [at for at in sorted(present) if rng.random() < 0.3]
    truth["annotations"][-1]["area"] = 0
    nothing = {"segmentation": encoded(np.zeros((HEIGHT, WIDTH)))}
    results[-1] |= nothing if iou_type == "segm" else {"bbox": [5, 5, 0, 9]}
    return truth, results


class FederatedEval(COCOeval):
    def evaluateImg(self, image, label, *rest):
        found = super().evaluateImg(image, label, *rest)
        about = self.cocoGt.imgs[image]
        was_sought = self._gts[image, label] or label in about["neg_category_ids"]
        if found and (not was_sought or label in about["not_exhaustive_category_ids"]):
            found["dtIgnore"] |= found["dtMatches"] == 0
        return found


def reference(truth, results, iou_type, limit=300):
    """The LVIS API's thirteen figures, with None for the undefined."""
    known, kept = COCO(), []
    objects = [each | {"iscrowd": 0} for each in truth["annotations"] if each["area"]]
    known.dataset = copy.deepcopy(truth | {"annotations": objects})
    for each in known.dataset["annotations"]:
        each["area"] = -1 if each["ignore"] else each["area"]  # outside every range, so ignored
    known.createIndex()
    for image in truth["images"]:
        own = [each for each in copy.deepcopy(results) if each["image_id"] == image["id"]]
        kept += sorted(own, key=lambda each: -each["score"])[:limit]
    found = known.loadRes(kept)
    found.dataset["annotations"] = [each for each in kept if each["area"]]
    found.createIndex()
    run = FederatedEval(known, found, iou_type)
    run.params.maxDets = [limit]
    run.evaluate()
    run.accumulate()
    ap, ar = run.eval["precision"][..., 0], run.eval["recall"][..., 0]
    letters = np.array([each["frequency"] for each in truth["categories"]])
    parts = [ap[..., 0], ap[0, ..., 0], ap[5, ..., 0], *(ap[..., size] for size in (1, 2, 3))]
    parts += [ap[:, :, letters == letter, 0] for letter in "rcf"] + [ar[..., size] for size in range(4)]
    return [part[part > -1].mean() if (part > -1).any() else None for part in parts]
