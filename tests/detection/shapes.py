"""Small scenes of masks, keypoints and rotated boxes in COCO's form, and the references that score them."""

import copy

import numpy as np
import shapely
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tests.detection.scenes import random_scene
from tolok.tasks.detection.geometry.masks import Masks

WIDTH, HEIGHT = 256, 512


def encoded(dense):
    mask = rle.encode(np.asfortranarray(dense, np.uint8))
    return mask | {"counts": mask["counts"].decode()}


def run_lengths(dense):
    edges = np.flatnonzero(np.diff(dense.ravel("F") != 0, prepend=False))
    return {"size": list(dense.shape), "counts": np.diff([0, *edges, dense.size]).tolist()}


def filled(rings, width=WIDTH, height=HEIGHT):
    mask = rle.merge(rle.frPyObjects(rings, height, width))
    return mask | {"counts": mask["counts"].decode()}


def _rings(box, rng):
    """A rough ellipse in the box, at times with a second part."""
    half = np.array(box[2:]) / 2
    turns = np.linspace(0, 2 * np.pi, rng.integers(5, 12), endpoint=False)
    ring = box[:2] + half * (1 + np.c_[np.cos(turns), np.sin(turns)] * rng.uniform(0.9, 1.1, (len(turns), 1)))
    return [each.round(2).ravel().tolist() for each in [ring, ring + 9][: rng.choice([1, 1, 2])]]


def mask_scene(seed, boxes=False, **options):
    truth, results = random_scene(seed, **options)
    rng = np.random.default_rng(seed)
    for each in truth["annotations"]:
        rings = _rings(each["bbox"], rng)
        mask = filled(rings)
        each["area"] = float(rle.area(mask)) * rng.choice([1, 1.1])
        form = rng.choice(["polygons", "polygons", "text", "counts"])
        mask = run_lengths(rle.decode(mask)) if form == "counts" else mask
        each["segmentation"] = rings if form == "polygons" else mask
    for each in results:
        each["segmentation"] = filled(_rings(each["bbox"] if boxes else each.pop("bbox"), rng))
    return truth, results


def pose_scene(seed, points=17, boxes=False, **options):
    truth, results = random_scene(seed, **options)
    rng = np.random.default_rng(seed)
    figure = rng.random((points, 2))

    def pose(box, visible):
        spots = box[:2] + (figure + rng.normal(0, 0.02, figure.shape)) * box[2:]
        return np.c_[spots.round(2) * (visible > 0)[:, None], visible].ravel().tolist()

    for each in truth["annotations"]:
        visible = rng.integers(0, 3, points) * (rng.random() < 0.85)
        each["keypoints"], each["num_keypoints"] = pose(each["bbox"], visible), int((visible > 0).sum())
        each["area"] = 0.75 * each["bbox"][2] * each["bbox"][3]
    for each in results:
        each["keypoints"] = pose(each["bbox"] if boxes else each.pop("bbox"), np.ones(points))
    return truth, results


def rotated_scene(seed, **options):
    truth, results = random_scene(seed, flags=(), **options)
    rng = np.random.default_rng(seed)
    for each in *truth["annotations"], *results:
        left, top, width, height = each.pop("bbox")
        corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
        corners = (corners.real * width + 1j * corners.imag * height) * rng.uniform(0.45, 0.5)
        corners = corners * np.exp(1j * rng.normal(0.6, 0.1)) + complex(left + 100, top + 100)
        each["poly"] = np.c_[corners.real, corners.imag][:: rng.choice([1, -1])].ravel().tolist()
    return truth, results


SCENES = {"segm": mask_scene, "keypoints": pose_scene, "obb": rotated_scene}


def polygon(corners):
    return shapely.Polygon(np.reshape(corners, (-1, 2)))


def polygon_iou(first, second):
    shared = first.intersection(second).area
    return shared / (first.area + second.area - shared)


class RotatedEval(COCOeval):
    """COCO's evaluation, with Shapely's overlaps."""

    def computeIoU(self, image, label):
        found = sorted(self._dts[image, label], key=lambda each: -each["score"])[:100]
        truth = self._gts[image, label]
        return np.array([[polygon_iou(polygon(a["poly"]), polygon(b["poly"])) for b in truth] for a in found])


def reference(truth, results, iou_type, **parameters):
    """The summary's figures, with None for the undefined."""
    known, results = COCO(), copy.deepcopy(results)
    known.dataset = copy.deepcopy(truth)
    for each in known.dataset["annotations"]:
        each.setdefault("iscrowd", 0)
    known.createIndex()
    if iou_type == "obb":
        found = known.loadRes([each | {"bbox": [0, 0, 1, 1]} for each in results])
        for each in *known.anns.values(), *found.anns.values():
            each["area"] = polygon(each["poly"]).area
        run = RotatedEval(known, found, "bbox")
    else:
        run = COCOeval(known, known.loadRes(results), iou_type)
    vars(run.params).update(parameters)
    run.evaluate()
    run.accumulate()
    run.summarize()
    return [None if figure == -1 else figure for figure in run.stats]


def masks_of(texts, size):
    """Tolok's masks from the 'counts' of compressed RLE."""
    letters = [each.encode(errors="surrogatepass") for each in texts]
    lengths = np.array(list(map(len, letters)), np.int64)
    return Masks.from_letters(np.frombuffer(b"".join(letters), np.uint8), lengths, size, str)
