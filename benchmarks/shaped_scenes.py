"""Made-up jobs of masks, keypoints and rotated boxes: each box of a detection job is given a shape."""

import numpy as np
from pycocotools import mask as rle

from benchmarks.scenes import HEIGHT, WIDTH, as_coco

CORNERS = 28  # about as many as a polygon of COCO has
# A standing person's 17 keypoints, as shares of the box: the nose, then left and right of each pair.
PAIRS = [
    (0.04, 0.06),
    (0.1, 0.08),
    (0.25, 0.22),
    (0.4, 0.38),
    (0.45, 0.52),
    (0.16, 0.55),
    (0.2, 0.75),
    (0.2, 0.95),
]
PERSON = np.array([(0.5, 0.09), *((0.5 + side * x, y) for x, y in PAIRS for side in (1, -1))])


def outlines(box, rng):
    """A ragged ellipse in each box."""
    angle = np.linspace(0, 2 * np.pi, CORNERS, endpoint=False)
    ring = np.column_stack([np.cos(angle), np.sin(angle)]) * rng.uniform(0.85, 1, (len(box), CORNERS, 1))
    return (box[:, None, :2] + (1 + ring) / 2 * box[:, None, 2:]).round(2).reshape(len(box), -1).tolist()


def add_masks(job, objects, results, rng):
    """As in COCO: objects are polygons, crowds are plain RLE, and detections are compressed RLE."""
    rings = outlines(job["truth"]["box"], rng)
    for each, ring, mask in zip(objects, rings, rle.frPyObjects(rings, HEIGHT, WIDTH), strict=True):
        each |= {"segmentation": [ring], "area": float(rle.area(mask))}
        if each["iscrowd"]:
            edges = np.flatnonzero(np.diff(rle.decode(mask).ravel("F"), prepend=0))
            each["segmentation"] = mask | {"counts": np.diff([0, *edges, WIDTH * HEIGHT]).tolist()}
    masks = rle.frPyObjects(outlines(job["found"]["box"], rng), HEIGHT, WIDTH)
    for each, mask in zip(results, masks, strict=True):
        each["segmentation"] = mask | {"counts": mask["counts"].decode()}


def add_keypoints(job, objects, results, rng):
    """As in COCO: true keypoints are whole pixels, some are not labelled, and many people have none."""

    def poses(box):
        return (
            box[:, None, :2] + (PERSON + rng.normal(0, 0.015, (len(box), *PERSON.shape))) * box[:, None, 2:]
        )

    shape = len(objects), len(PERSON), 1
    is_labelled = (rng.random(len(objects)) < 0.6) & ~job["truth"]["crowd"]
    visible = rng.choice(3, shape, p=[0.3, 0.1, 0.6]) * is_labelled[:, None, None]
    points = np.dstack([poses(job["truth"]["box"]).round() * (visible > 0), visible]).astype(int)
    for each, pose in zip(objects, points, strict=True):
        each |= {"keypoints": pose.ravel().tolist(), "num_keypoints": int(np.count_nonzero(pose[:, 2]))}
    points = np.dstack([poses(job["found"]["box"]).round(2), rng.random((len(results), *shape[1:])).round(3)])
    for each, pose in zip(results, points.reshape(len(results), -1).tolist(), strict=True):
        each["keypoints"] = pose


def add_corners(job, objects, results, rng):
    """Long boxes, as of ships. Those of an image lie at one angle, which a detection misses by a little."""
    heading = rng.uniform(0, np.pi, len(job["ids"]))
    for records, side, error in (objects, job["truth"], 0), (results, job["found"], 0.05):
        left, top, width, height = side["box"].T[..., None]
        turn = np.exp(1j * rng.normal(heading[side["image"]], error))[:, None]
        corners = (width * [-0.7, 0.7, 0.7, -0.7] + 1j * height * [-0.3, -0.3, 0.3, 0.3]) * turn
        corners += left + width / 2 + 1j * (top + height / 2)
        for each, poly in zip(records, corners.round(2).view(float).tolist(), strict=True):
            each["poly"] = poly
    for each in objects:
        del each["bbox"], each["area"]


def as_shaped_coco(job, iou_type):
    """A COCO data set, and a list of results that hold this geometry alone."""
    truth, results = as_coco(job)
    add = {"segm": add_masks, "keypoints": add_keypoints, "obb": add_corners}[iou_type]
    add(job, truth["annotations"], results, np.random.default_rng(0))
    for each in results:
        del each["bbox"]
    return truth, results
