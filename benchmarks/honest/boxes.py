"""Detections that come close to a refusal or to a finding of a misreading."""

import json

import numpy as np

from benchmarks.honest import honest

SIDE = 400
NAMES = ["helmet", "vest", "boot", "glove"]


def random_box(rng):
    size = rng.uniform(30, 120, 2)
    return np.concatenate([rng.uniform(0, SIDE - size), size])


def grid_box(rng):
    """As from a fixed camera, where a guess often lands on another image's object."""
    return np.array([*(40 * rng.integers(0, 9, 2)), 38, 38]) + rng.uniform(0, 1, 4)


def scene(rng, skill, classes=3, images=None, place=random_box, shares=None, guesses=None, aim=None):
    """COCO truth and results, with class ids from 0. `aim` is the skill at placing boxes, if it differs."""
    images, objects, results = images or int(rng.choice([4, 12, 60])), [], []
    for image in range(1, images + 1):
        for _ in range(rng.integers(1, 5)):
            label, box = int(rng.choice(classes, p=shares)), place(rng)
            objects.append({"image_id": image, "category_id": label, "bbox": box.tolist()})
            for _ in range(rng.integers(1, 3)):
                is_placed = rng.random() < (skill if aim is None else aim)
                guess = int(rng.choice(classes, p=guesses))
                results.append(
                    {
                        "image_id": image,
                        "category_id": label if rng.random() < skill else guess,
                        "bbox": (box * rng.uniform(0.98, 1.02, 4) if is_placed else place(rng)).tolist(),
                        "score": float((rng.random() + skill * is_placed) / 2),
                    }
                )
    truth = {
        "images": [
            {"id": at, "file_name": f"{at}.jpg", "width": SIDE, "height": SIDE} for at in range(1, images + 1)
        ],
        "categories": [{"id": at, "name": name} for at, name in enumerate(NAMES[:classes])],
        "annotations": objects,
    }
    return truth, results


def keywords(truth, pred, **more):
    return {"truth": truth, "pred": pred, "intervals": False, "task": "detection", **more}


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def yolo_lines(folder, truth, records, numbers=lambda box, record: box):
    for image in truth["images"]:
        lines = []
        for each in (each for each in records if each["image_id"] == image["id"]):
            left, top, width, height = np.array(each["bbox"]) / SIDE
            box = [left + width / 2, top + height / 2, width, height]
            lines.append(" ".join(map(str, [each["category_id"], *numbers(box, each)])))
        save(folder / ("night" if image["id"] % 2 else "") / f"{image['id']}.txt", "\n".join(lines))
    return folder


@honest("misplaced boxes, inverted scores")
def boxes_anywhere(rng, folder, skill):
    return keywords(*scene(rng, skill))


@honest("boxes of other images")
def boxes_on_a_grid(rng, folder, skill):
    return keywords(*scene(rng, skill, classes=1, place=grid_box))


@honest("swapped classes of boxes")
def well_placed_boxes_of_two_similar_classes(rng, folder, skill):
    return keywords(*scene(rng, skill, classes=2, aim=0.9))


@honest("class ids off by one")
def a_favourite_class_that_is_the_next(rng, folder, skill):
    return keywords(*scene(rng, skill, shares=[0.7, 0.2, 0.1], guesses=[0.05, 0.85, 0.1], aim=0.9))


@honest("a class id that the truth lacks")
def a_detector_of_more_classes(rng, folder, skill):
    truth, results = scene(rng, skill, classes=4, images=30)
    truth["categories"].pop()
    truth["annotations"] = [each for each in truth["annotations"] if each["category_id"] < 3]
    return keywords(truth, [each | {"file_name": f"val/{each['image_id']}.jpg"} for each in results])


@honest("masks and angles beside boxes")
def fields_that_say_nothing_more(rng, folder, skill):
    truth, results = scene(rng, skill)
    for each in truth["annotations"]:
        each |= {
            "segmentation": [[0, 0, 9, 1, 5, 7]],
            "keypoints": [1, 1, 2],
            "attributes": {"rotation": 0.0},
        }
    results = [each | {"segmentation": [], "keypoints": None, "angle": 0, "bbox_mode": 1} for each in results]
    return keywords(
        *(save(folder / f"{at}.json", json.dumps(each)) for at, each in enumerate([truth, results]))
    )


@honest("an angle column")
def the_angle_of_the_camera(rng, folder, skill):
    truth, results = scene(rng, skill, images=12)
    return keywords([each | {"angle": "front"} for each in truth["annotations"]], results)


@honest("unread files among labels, tracker ids")
def labels_among_other_files(rng, folder, skill):
    truth, results = scene(rng, skill)
    labels = yolo_lines(folder / "truth", truth, truth["annotations"])
    strays = {
        "README.md": "1 2 3 4 5",
        "val.cache": "0 1 2 3 4",
        "2.txt.bak": "0 .5 .5 .1 .1",
        "LICENSE": "MIT",
    }
    for name, text in strays.items():
        save(labels / name, text)
    found = yolo_lines(folder / "found", truth, results, lambda box, each: [*box, each["score"]])
    return keywords(labels, found, box_format="yolo")


@honest("polygons or keypoints")
def polygons_of_one_length(rng, folder, skill):
    def outline(box, _):
        angle = rng.uniform(0, 7) + np.linspace(0, 2 * np.pi, 8, endpoint=False)
        return (box[:2] + np.column_stack([np.cos(angle), np.sin(angle)]) * box[2:] / 2).ravel()

    truth, results = scene(rng, skill)
    found = yolo_lines(folder / "found", truth, results, lambda box, each: [*box, each["score"]])
    return keywords(
        yolo_lines(folder / "truth", truth, truth["annotations"], outline), found, box_format="yolo"
    )


@honest("LVIS")
def a_truth_converted_from_lvis(rng, folder, skill):
    truth, results = scene(rng, skill)
    for each in truth["images"]:
        each |= {"coco_url": each["file_name"], "category_ids": [0, 1]}
    for each in truth["categories"]:
        each |= {"frequency": "r", "synset": f"{each['name']}.n.01"}
    return keywords(save(folder / "lvis.json", json.dumps(truth)), results)


@honest("--split")
def one_split_of_several(rng, folder, skill):
    truth, results = scene(rng, skill)
    for split in "train", "val", "test":
        yolo_lines(folder / "set" / "labels" / split, truth, truth["annotations"][:: 1 + (split != "test")])
    found = yolo_lines(folder / "found", truth, results, lambda box, each: [*box, each["score"]])
    return keywords(folder / "set", found, box_format="yolo", split="test")


@honest("the encoding and rotation of XML")
def upright_boxes_in_a_declared_encoding(rng, folder, skill):
    truth, results = scene(rng, skill)
    names, encoding = ["año", "niño", "búho"], rng.choice(["ISO-8859-1", "windows-1252", "UTF-16", "utf-8"])
    upright = "<attributes><attribute><name>rotation</name><value>0.0</value></attribute></attributes>"
    for image in truth["images"]:
        text = f'<?xml version="1.0" encoding="{encoding}"?><annotation>'
        for each in (each for each in truth["annotations"] if each["image_id"] == image["id"]):
            left, top, width, height = each["bbox"]
            text += (
                f"<object><name>{names[each['category_id']]}</name>{upright}<bndbox><xmin>{left}</xmin>"
                f"<ymin>{top}</ymin><xmax>{left + width}</xmax><ymax>{top + height}</ymax></bndbox></object>"
            )
        (folder / f"{image['id']}.xml").write_bytes(f"{text}</annotation>".encode(encoding))
    return keywords(folder, results, names=names)


@honest("a run on a part of the images")
def a_shy_detector(rng, folder, skill):
    truth, results = scene(rng, skill, images=int(rng.choice([20, 60, 200])))
    share = rng.choice([0.03, 0.1, 0.3])
    return keywords(truth, [each for each in results if rng.random() < share])


@honest("a file that is cut short")
def a_new_class_in_the_last_images(rng, folder, skill):
    truth, results = scene(rng, skill, classes=2, images=60)
    truth["categories"].append({"id": 2, "name": NAMES[2]})
    for each in truth["annotations"]:
        each["category_id"] = 2 if each["image_id"] > 30 else each["category_id"]
    return keywords(truth, [each for each in results if each["image_id"] <= 30])


@honest("corners as width and height")
def close_ups_that_pass_the_edge(rng, folder, skill):
    def close_up(rng):
        return np.concatenate([rng.uniform(0, 60, 2), rng.uniform(280, 390, 2)])

    return keywords(*scene(rng, skill, classes=1, images=30, place=close_up))


@honest("frames of several videos, several confidences")
def frames_with_names_of_their_own(rng, folder, skill):
    truth, results = scene(rng, skill)
    rows = [
        f"{each['image_id']},{each['image_id'] // 5},v2,{each['category_id']},{each['score']},0.5,"
        + ",".join(map(str, each["bbox"]))
        for each in results
    ]
    header = "image_id,video,model,class,score,obj_conf,left,top,w,h"
    return keywords(truth, save(folder / "found.csv", "\n".join([header, *rows])))


@honest("the truth given twice")
def close_boxes_without_confidences(rng, folder, skill):
    truth, results = scene(rng, skill, aim=1)
    return keywords(truth, [each | {"score": None} for each in results])


@honest("a baseline with next to no detections")
def a_shy_baseline(rng, folder, skill):
    truth, results = scene(rng, skill, images=60)
    return keywords(truth, results, baseline=[each for each in results if rng.random() < 0.1])
