"""Small scenes in COCO's form, full of what evaluators get wrong."""

import numpy as np

import tolok
from tolok.api.arguments import prepare
from tolok.core.tally import Tally
from tolok.tasks.catalogue import read_cases
from tolok.tasks.detection.family import FAMILY

NAMES = ["cat", "dog", "traffic light", "never seen"]


def random_scene(seed, ties=True, flags=("iscrowd",), images=6):
    """On a coarse grid, so that IoUs tie and land on thresholds, and areas on the bounds of the sizes."""
    rng = np.random.default_rng(seed)
    ids = rng.permutation(30)[:images].tolist()

    def box():
        return [*(16 * rng.integers(0, 4, 2)).tolist(), *rng.choice([16, 32, 32, 48, 96, 112], 2).tolist()]

    objects = [
        {"id": number + 1, "image_id": ids[rng.integers(images - 1)], "bbox": box()}
        | {"category_id": int(rng.choice([1, 1, 1, 2, 3]))}
        | {flag: int(number > 0 and rng.random() < 0.15) for flag in flags}
        for number in range(rng.integers(4, 30))
    ]
    results = []
    for _ in range(rng.integers(5, 90)):
        aim = objects[rng.integers(len(objects))]
        near = (aim["bbox"] + rng.choice([0, 0, 0, 4, 8, 16], 4)).tolist()
        results.append(
            {
                "image_id": aim["image_id"] if rng.random() < 0.8 else ids[rng.integers(images)],
                "category_id": aim["category_id"] if rng.random() < 0.8 else int(rng.integers(1, 5)),
                "bbox": near if rng.random() < 0.8 else box(),
                "score": int(rng.integers(1, 9)) / 8 if ties else float(rng.random()),
            }
        )
    truth = {
        "info": {},
        "images": [{"id": i, "file_name": f"im{i:02}.jpg", "width": 256, "height": 512} for i in ids],
        "categories": [{"id": number + 1, "name": name} for number, name in enumerate(NAMES)],
        "annotations": objects,
    }
    return truth, results


def one_image(objects, detections):
    """From (class, corners) and (class, score, corners)."""
    truth = {"labels": [row[0] for row in objects], "boxes": [row[1] for row in objects]}
    found = {key: [row[at] for row in detections] for at, key in enumerate(["labels", "scores", "boxes"])}
    return [truth], [found]


def values(truth, found, metrics=None, **options):
    result = tolok.evaluate(truth, found, metrics=metrics, intervals=False, **options)
    return {name: estimate.value for name, estimate in result.metrics.items()}


def tally_of(truth, found, **options):
    inputs, settings, _ = prepare(truth, found, options)
    return Tally.of(read_cases(inputs, settings))


def table(tally, name):
    return {
        key: np.asarray(column).tolist() for key, column in FAMILY.tables(tally.task)[name](tally).items()
    }
