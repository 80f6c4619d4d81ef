"""Made-up detection jobs: long-tailed classes, polygons, crowds, and a detector that errs in every way."""

import json
from pathlib import Path

import numpy as np

WIDTH, HEIGHT = 640, 480


def random_boxes(rng, count, largest):
    size = np.exp(rng.uniform(np.log(8), np.log(largest), (count, 1))) * rng.uniform(0.6, 1.2, (count, 2))
    return np.hstack([rng.random((count, 2)) * ([WIDTH, HEIGHT] - size), size])


def make_job(images=5000, classes=80, objects=37_000, detections=500_000, largest=380, seed=0, model=0):
    """Truth and detections as dicts of arrays. Another `model` is another detector on the same truth."""
    rng = np.random.default_rng(seed)
    share = 1 / np.arange(1, classes + 1)
    ids = rng.choice(600_000, images, replace=False) + 1
    image = np.sort(rng.integers(images, size=objects))
    # An image is about a few classes, as photographs are.
    themes = rng.choice(classes, (images, 4), p=share / share.sum())
    truth = {
        "image": image,
        "label": themes[image, rng.integers(4, size=objects)],
        "box": random_boxes(rng, objects, largest).round(2),
        "crowd": rng.random(objects) < 0.01,
    }

    rng = np.random.default_rng([seed, model])
    aimed = rng.integers(objects, size=min(3 * objects, detections * 4 // 5))
    error = rng.gamma(2, 0.06, (len(aimed), 1))
    near = truth["box"][aimed]
    near = np.abs(near + rng.normal(size=near.shape) * error * np.tile(near[:, 2:], 2))
    stray = detections - len(aimed)
    image = np.concatenate([image[aimed], rng.integers(images, size=stray)])
    label = np.concatenate([truth["label"][aimed], themes[image[len(aimed) :], rng.integers(4, size=stray)]])
    confused = rng.random(detections) < np.repeat([0.1, 0.6], [len(aimed), stray])
    label[confused] = rng.choice(classes, confused.sum(), p=share / share.sum())
    logit = np.concatenate([2 - 22 * error[:, 0], np.full(stray, -3.0)]) + rng.normal(size=detections)
    order = np.lexsort([-logit, image])
    found = {
        "image": image[order],
        "label": label[order],
        "box": np.vstack([near, random_boxes(rng, stray, largest)])[order].round(3),
        "score": (1 / (1 + np.exp(-logit[order]))).round(5),
    }
    return {"ids": ids, "classes": classes, "truth": truth, "found": found}


def rows(side, *keys):
    return zip(*(side[key].tolist() for key in keys), strict=True)


def as_coco(job, corners=28):
    """A COCO data set and a list of results."""
    ids = job["ids"].tolist()
    angle = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    ring = (1 + np.column_stack([np.cos(angle), np.sin(angle)])) / 2
    box = job["truth"]["box"]
    polygons = (box[:, None, :2] + ring * box[:, None, 2:]).round(2).reshape(len(box), -1).tolist()
    annotations = [
        {
            "segmentation": [polygons[number]],
            "area": box[2] * box[3] * np.pi / 4,
            "iscrowd": int(crowd),
            "image_id": ids[image],
            "bbox": box,
            "category_id": label + 1,
            "id": number + 1,
        }
        for number, (image, label, box, crowd) in enumerate(
            rows(job["truth"], "image", "label", "box", "crowd")
        )
    ]
    truth = {
        "info": {},
        "images": [{"id": i, "file_name": f"{i:012}.jpg", "width": WIDTH, "height": HEIGHT} for i in ids],
        "annotations": annotations,
        "categories": [{"id": label + 1, "name": f"class{label}"} for label in range(job["classes"])],
    }
    results = [
        {"image_id": ids[image], "category_id": label + 1, "bbox": box, "score": score}
        for image, label, box, score in rows(job["found"], "image", "label", "box", "score")
    ]
    return truth, results


def write_coco(job, folder: Path):
    return write_json(as_coco(job), folder)


def write_json(sides, folder: Path):
    paths = folder / "instances.json", folder / "detections.json"
    for path, content in zip(paths, sides, strict=True):
        path.write_text(json.dumps(content))
    return paths


def write_per_image(job, folder: Path, records, suffix, frame="{}"):
    texts = [[] for _ in job["ids"]]
    for image, record in records:
        texts[image].append(record)
    folder.mkdir(parents=True)
    for name, lines in zip(job["ids"], texts, strict=True):
        (folder / f"{name:012}{suffix}").write_text(frame.format("".join(lines)))
    return folder


def write_yolo(job, side, folder: Path):
    """One file per image, as Ultralytics writes them."""
    boxes = job[side]
    box = boxes["box"]
    numbers = np.hstack([box[:, :2] + box[:, 2:] / 2, box[:, 2:]]) / [WIDTH, HEIGHT, WIDTH, HEIGHT]
    if "score" in boxes:
        numbers = np.column_stack([numbers, boxes["score"]])
    lines = (
        f"{label} {' '.join(f'{value:g}' for value in values)}\n"
        for label, values in zip(boxes["label"].tolist(), numbers.tolist(), strict=True)
    )
    return write_per_image(job, folder, zip(boxes["image"], lines, strict=True), ".txt")


def write_voc(job, folder: Path):
    records = (
        (
            image,
            f"<object><name>{label}</name><difficult>0</difficult><bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
            f"<xmax>{x + w:.2f}</xmax><ymax>{y + h:.2f}</ymax></bndbox></object>\n",
        )
        for image, label, (x, y, w, h) in rows(job["truth"], "image", "label", "box")
    )
    frame = f"<annotation><size><width>{WIDTH}</width><height>{HEIGHT}</height></size>\n{{}}</annotation>\n"
    return write_per_image(job, folder, records, ".xml", frame)
