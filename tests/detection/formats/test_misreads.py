"""Whatever could change what boxes mean is used, or stops the run."""

import json
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from PIL import Image

import tolok
from tests.detection.formats import writers
from tests.detection.formats.test_bad_input import refused
from tests.detection.formats.writers import corners, save
from tests.detection.scenes import NAMES, random_scene, values
from tolok.tasks.detection.formats import coco_plain

TRUTH, RESULTS = random_scene(7, flags=(), ties=False)
OBJECTS, IMAGES = TRUTH["annotations"], TRUTH["images"]
FILE_OF = {each["id"]: each["file_name"] for each in IMAGES}
RIGHT = values(TRUTH, RESULTS, "map")
LINE = "0 0.5 0.5 0.2 0.4"
HIT = {"category_id": 0, "bbox": [40, 30, 20, 40], "score": 0.9}


@pytest.fixture(params=["file", "memory"])
def door(request, tmp_path, monkeypatch):
    monkeypatch.setattr(coco_plain, "CHUNK", 200)
    paths = (tmp_path / f"{at}.json" for at in range(9))
    return lambda content: save(next(paths), json.dumps(content)) if request.param == "file" else content


def with_last(records, **fields):
    return [*records[:-1], records[-1] | fields]


@pytest.mark.parametrize(
    "field",
    [
        {"segmentation": {"size": [9, 9], "counts": "x"}},
        {"segmentation": [[0, 0, 9, 1, 5, 7]]},
        {"keypoints": [1, 2, 1]},
        {"rbox": [5, 5, 2, 2, 0.3]},
        {"obb": [5, 5, 2, 2, 0.3]},
        {"poly": [0, 1, 1, 0, 2, 1, 1, 2]},
        {"angle": 30},
    ],
)
def test_results_with_more_than_boxes(door, field):
    found = door(with_last(RESULTS, **field))
    refused(f"'{next(iter(field))}'.*--iou-type bbox", TRUTH, found)
    assert values(TRUTH, found, "map", iou_type="bbox") == RIGHT


def test_fields_that_say_no_more_than_the_box(door):
    truth = TRUTH | {
        "annotations": with_last(OBJECTS, segmentation=[[0, 0, 9, 1, 5, 7]], keypoints=[1, 1, 2])
    }
    assert values(door(truth), door(with_last(RESULTS, segmentation=[], angle=0, id=3)), "map") == RIGHT
    as_pycocotools_adds = with_last(RESULTS, segmentation=[[0, 0, 0, 9, 5, 9, 5, 0]])
    assert values(TRUTH, door(as_pycocotools_adds), "map") == RIGHT


def test_ultralytics_rotated_results_have_no_bbox(door):
    def diamond(x, y, w, h):
        return [x, y + h / 2, x + w / 2, y, x + w, y + h / 2, x + w / 2, y + h]

    found = door([each | {"bbox": None, "poly": diamond(*each["bbox"])} for each in RESULTS])
    refused("--iou-type", TRUTH, found)
    assert values(TRUTH, found, "map", iou_type="bbox") == RIGHT


@pytest.mark.parametrize(
    "extra", [{"masks": np.ones((1, 1, 4, 4))}, {"keypoints": [[[1, 2, 1]]]}, {"angles": [9]}]
)
def test_dicts_with_more_than_boxes(extra):
    truth = [{"boxes": [[0, 0, 9, 9]], "labels": [1], "masks": np.ones((1, 4, 4))}]
    found = [{"boxes": [[0, 0, 9, 9]], "labels": [1], "scores": [0.9]} | extra]
    refused("--iou-type", truth, found)
    assert values(truth, found, "map", iou_type="bbox") == {"map": 1}


@pytest.mark.parametrize(
    ("header", "cells"),
    [("angle", "9,9,30"), ("Theta_rad", "9,9,0.2"), ("rle", "9,9,3 1 7 2"), ("x3,y3,x4,y4", "9,0,9,9,0,9")],
)
def test_tables_with_more_than_boxes(tmp_path, header, cells):
    truth = save(
        tmp_path / "truth.csv", "image,class,x1,y1,x2,y2,angle\na,cat,0,0,9,9,5\na,cat,20,20,29,29,5"
    )
    found = save(tmp_path / "found.csv", f"image,class,score,x1,y1,x2,y2,{header}\na,cat,0.9,0,0,{cells}")
    refused("--iou-type", truth, found)
    assert values(truth, found, "recall", iou_type="bbox") == {"recall": 0.5}


def test_cvat_rotation_stops_the_run(door):
    for degrees in 0.0, 180.0:
        upright = TRUTH | {"annotations": with_last(OBJECTS, attributes={"rotation": degrees})}
        assert values(door(upright), RESULTS, "map") == RIGHT
    turned = TRUTH | {"annotations": with_last(OBJECTS, attributes={"rotation": 45.0})}
    refused("a rotation.*--iou-type", door(turned), RESULTS)


def voc(name, more=""):
    box = writers.tags(xmin=0, ymin=0, xmax=9, ymax=9)
    return writers.tags(annotation=writers.tags(object=writers.tags(name=name, bndbox=box) + more))


def test_cvat_rotation_in_voc(tmp_path):
    rotation = writers.tags(attributes=writers.tags(attribute=writers.tags(name="rotation", value="30.0")))
    refused("has a rotation.*--iou-type", save(tmp_path / "a.xml", voc("cat", rotation)), [])


@pytest.mark.parametrize(
    ("declared", "real", "name"),
    [
        ("ISO-8859-1", "latin-1", "año"),
        ("windows-1250", "cp1250", "ańo"),
        ("GBK", "gbk", "猫"),
        ("UTF-16", "utf-16", "año"),
        ("utf-16", "utf-8", "año"),
        ("utf-8", "utf-8-sig", "año"),
    ],
)
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, declared, real, name):
    (tmp_path / "a.xml").write_text(f'<?xml version="1.0" encoding="{declared}"?>{voc(name)}', real)
    assert values(tmp_path, {"a": {"boxes": [[0, 0, 9, 9]], "labels": [name]}}, "recall") == {"recall": 1}


def test_file_names_overrule_ids(door):
    wrong_id = dict(zip(FILE_OF, [*FILE_OF][::-1], strict=True))
    found = [r | {"image_id": wrong_id[r["image_id"]], "file_name": FILE_OF[r["image_id"]]} for r in RESULTS]
    assert values(door(TRUTH), door(found), "map") == RIGHT
    assert values(TRUTH, pl.DataFrame(found), "map") == RIGHT
    refused("'other.jpg' is not in", TRUTH, door(with_last(found, file_name="other.jpg")))


def test_ids_tell_apart_pictures_of_one_name():
    truth = TRUTH | {"images": [each | {"file_name": f"{each['id']}/a.jpg"} for each in IMAGES]}
    assert values(truth, [each | {"file_name": "a.jpg"} for each in RESULTS], "map") == RIGHT


def data_set(root, names, described="val: images/val"):
    """One object in each picture, which is 100 pixels square."""
    for name in names:
        save(root / "labels" / f"{name}.txt", LINE)
        (root / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (100, 100)).save(root / "images" / f"{name}.png")
    return save(root / "data.yaml", f"{described}\nnames: [cat, dog]")


def recall(truth, *images, **options):
    return values(truth, [HIT | {"image_id": name} for name in images], "recall", **options)["recall"]


def test_labels_in_subfolders_linked_ones_too(tmp_path):
    described = data_set(tmp_path, ["val/a", "val/night/b", "elsewhere/c", "elsewhere/d"])
    for kind in "images", "labels":
        (tmp_path / kind / "val/linked").symlink_to(tmp_path / kind / "elsewhere")
        (tmp_path / kind / "val/circle").symlink_to(tmp_path / kind / "val")
    assert recall(described, "a") == recall(tmp_path / "labels/val", "c") == 0.25


def test_a_bare_name_that_two_folders_have(tmp_path):
    refused("cannot be told", data_set(tmp_path, ["val/a", "val/night/a"]), [HIT | {"image_id": "a"}])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.xml", voc("cat")),
        ("b.csv", "b,0,1,1,5,5"),
        ("more/b", LINE),
        ("b.parquet", ""),
        ("b.txt.bak", LINE),
    ],
)
def test_a_file_that_could_hold_boxes_is_not_passed_over(tmp_path, name, text):
    data_set(tmp_path, ["val/a", "val/c"])
    save(tmp_path / "labels/val" / name, text)
    refused(name, tmp_path / "data.yaml", [])


@pytest.mark.parametrize(
    ("described", "split", "images"),
    [
        ("val: [images/val, images/more]", None, 3),
        ("val: listed.txt", None, 2),
        ("val: [listed.txt, images/val]", None, 3),
        ("validation: images/val", None, 2),
        ("val: images/more\ntest: images/val", "test", 2),
    ],
)
def test_splits(tmp_path, described, split, images):
    save(tmp_path / "listed.txt", "./images/val/a.png\n/content/set/images/more/c.png\n")
    path = data_set(tmp_path, ["val/a", "val/b", "more/c", "train/d"], described)
    assert recall(path, "a", split=split) == 1 / images


def test_splits_that_are_not_there(tmp_path):
    path = data_set(tmp_path, ["val/a"], "val: listed.txt")
    save(tmp_path / "listed.txt", "./images/val/a.png\n./images/val/gone.png")
    refused("line 2", path, [])
    refused("no split 'test'", path, [], split="test")
    refused("no split 'test'", tmp_path / "labels", [], split="test", task="detection")
    refused("--split applies", TRUTH, RESULTS, split="test")


def test_a_folder_that_holds_images_and_labels(tmp_path):
    data_set(tmp_path / "flat", ["a", "b"])
    assert recall(tmp_path / "flat", "a") == 0.5
    path = data_set(tmp_path / "whole", ["val/a", "val/b", "test/a"], "val: images/val\ntest: images/test")
    assert (recall(path.parent, "a"), recall(path.parent, "a", split="test")) == (0.5, 1)
    path.unlink()
    refused("several splits.*--split", path.parent, [])
    assert recall(path.parent, "a", split="val") == 0.5


@pytest.mark.parametrize(
    ("line", "described"),
    [
        ("0 0.4 0.5 0.5 0.3 0.6 0.5 0.5 0.7", ""),
        (f"0 0.4 0.3 0.6 0.4 0.5 0.7\n{LINE}", ""),
        (f"{LINE} 0.45 0.4 2 0.55 0.6 1", ""),
        (f"{LINE} 0.45 0.4 0.55 0.6", "kpt_shape: [2, 2]"),
    ],
)
def test_polygons_and_poses_as_the_truth_of_boxes(tmp_path, line, described):
    path = data_set(tmp_path, ["val/a"], f"val: images/val\n{described}")
    save(tmp_path / "labels/val/a.txt", line)
    found = [HIT | {"image_id": "a"}] * len(line.splitlines())
    assert values(path, found, "map") == {"map": 1}


@pytest.mark.parametrize(
    "line", ["0 0.4 0.3 0.6 0.4 0.5 0.7 0.9", f"{LINE} 0.45 0.4 0.9 0.55 0.6 0.8 0.5 0.5 0.7 0.9"]
)
def test_polygons_and_poses_as_detections(tmp_path, line):
    sides = data_set(tmp_path, ["val/a"]), save(tmp_path / "found/a.txt", line).parent
    refused("--iou-type", *sides)
    assert values(*sides, "map", iou_type="bbox") == {"map": 1}


def test_tracker_ids_are_not_confidences(tmp_path):
    truth, found = data_set(tmp_path, ["val/a"]), tmp_path / "found"
    save(found / "a.txt", f"{LINE} 1\n0 0.1 0.1 0.1 0.1 2")
    assert values(truth, found, box_format="yolo") == {"precision": 0.5, "recall": 1, "f1": 2 / 3}
    save(found / "a.txt", f"{LINE} 0.9 1\n0 0.1 0.1 0.1 0.1 0.3 2")
    assert values(truth, found, "map") == {"map": 1}
    save(found / "a.txt", f"{LINE} 90\n0 0.1 0.1 0.1 0.1 30")
    refused("tracker's ids or confidences", truth, found, box_format="yolo")
    assert values(truth, found, "precision", box_format="yolo", threshold=50) == {"precision": 1}


def test_class_ids_from_one(tmp_path):
    truth = writers.yolo(tmp_path, TRUTH, OBJECTS)
    (tmp_path / "images/val").mkdir(parents=True)
    for name in FILE_OF.values():
        Image.new("L", (writers.WIDTH, writers.HEIGHT)).save(tmp_path / "images/val" / name)
    named = [each | {"file_name": FILE_OF[each["image_id"]]} for each in RESULTS]
    assert values(truth, named, "map") == RIGHT
    without_the_last = [each for each in named if each["category_id"] < len(NAMES)]
    assert values(truth, without_the_last, "map", first_class_id=1) == RIGHT
    batches = tolok.Evaluator(metrics="map", intervals=False)
    with pytest.raises(tolok.InputError, match="--first-class-id"):
        for image, label in (1, 1), (2, 2):
            part = {"images": [{"id": image}], "categories": [{"id": 0}, {"id": 1}]}
            record = HIT | {"image_id": image}
            batches.update(
                part | {"annotations": [record]}, [record | {"category_id": label, "file_name": "a"}]
            )
        batches.result()


def test_positions_in_a_list_whose_ids_have_gaps():
    truth = TRUTH | {
        "categories": [each | {"id": each["id"] ** 2} for each in TRUTH["categories"]],
        "annotations": [each | {"category_id": each["category_id"] ** 2} for each in OBJECTS],
    }
    from_zero = [each | {"category_id": each["category_id"] - 1} for each in RESULTS]
    assert values(truth, from_zero, "map", first_class_id=0) == RIGHT


def rows_of(image):
    own = [each for each in RESULTS if each["image_id"] == image["id"]]
    return np.array([[*corners(r["bbox"]), r["score"], r["category_id"] - 1] for r in own]).reshape(-1, 6)


def instances(rows):
    return {"bboxes": rows[:, :4], "scores": rows[:, 4], "labels": rows[:, 5].astype(int)}


def ultralytics(rows, image):
    boxes = SimpleNamespace(xyxy=rows[:, :4], conf=rows[:, 4], cls=rows[:, 5])
    about = {"orig_shape": (512, 256), "names": dict(enumerate(NAMES)), "path": f"/a/{image['file_name']}"}
    return SimpleNamespace(boxes=boxes, masks=None, **about)


def pipeline(rows, image):
    keys = "xmin", "ymin", "xmax", "ymax"
    return [{"score": r[4], "label": NAMES[int(r[5])], "box": dict(zip(keys, r, strict=False))} for r in rows]


def mmdetection(rows, image):
    return SimpleNamespace(
        pred_instances=SimpleNamespace(**instances(rows)), img_id=0, img_path=image["file_name"]
    )


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows, image: rows,
        lambda rows, image: np.insert(rows, 4, np.arange(len(rows)), axis=1),
        lambda rows, image: instances(rows),
        lambda rows, image: {"pred_instances": instances(rows)},
        lambda rows, image: [rows[rows[:, 5] == label, :5] for label in range(len(NAMES))],
        ultralytics,
        pipeline,
        mmdetection,
    ],
)
def test_what_detectors_return(shape):
    found = [shape(rows_of(image), image) for image in IMAGES]
    assert values(writers.torchvision(None, TRUTH, OBJECTS), found, "map", names=NAMES) == RIGHT


@pytest.mark.parametrize("shape", [ultralytics, mmdetection])
def test_results_that_name_their_pictures_come_in_any_order(shape):
    assert (
        values(TRUTH, [shape(rows_of(image), image) for image in IMAGES[::-1]], "map", names=NAMES) == RIGHT
    )


def test_boxes_data_by_image_id():
    assert (
        values(TRUTH, {image["id"]: rows_of(image) for image in IMAGES[::-1]}, "map", first_class_id=0)
        == RIGHT
    )


@pytest.mark.parametrize("shape", [lambda rows, image: rows, ultralytics, pipeline, mmdetection])
def test_what_detectors_return_in_batches(shape):
    batches = tolok.Evaluator(metrics="map", names=NAMES, intervals=False)
    for truth, image in zip(writers.torchvision(None, TRUTH, OBJECTS), IMAGES, strict=True):
        found = shape(rows_of(image), image)
        batches.update([truth | {"image_id": image["id"], "file_name": image["file_name"]}], [found])
    assert batches.result()["map"].value == RIGHT["map"]


def test_open_images_groups_are_said_to_be_crowds(cli):
    rows = "ImageID,LabelName,XMin,XMax,YMin,YMax,IsGroupOf\na,cat,.1,.2,.1,.2,0\na,cat,.5,.9,.5,.9,1"
    assert "scored as crowds" in cli("eval a.csv --truth a.csv --format json", {"a.csv": rows}).out


@pytest.mark.parametrize("depth", [2, 3])
@pytest.mark.parametrize("points", [1, 2, 3, 4, 5, 21])
def test_poses_of_any_skeleton_are_never_read_as_polygons(tmp_path, points, depth):
    rng, names = np.random.default_rng(points), [f"p{at}" for at in range(12)]
    path = data_set(tmp_path, [f"val/{name}" for name in names])
    for name in names:
        pose = " ".join(map(str, rng.random(points * depth).round(3)))
        save(tmp_path / "found" / f"{name}.txt", f"{LINE} {pose} 0.9")
    refused("polygons, or boxes with keypoints", path, tmp_path / "found", iou_type="bbox")
    save(path, f"{path.read_text()}\nkpt_shape: [{points}, {depth}]")
    assert values(path, tmp_path / "found", "map", iou_type="bbox", box_format="yolo") == {"map": 1}


@pytest.mark.parametrize(
    "shape", [f"{LINE} 0.45 0.4 0.9 0.55 0.6 0.8 0.5 0.5 0.7", "0 0.4 0.3 0.6 0.4 0.5 0.7"]
)
def test_the_boxes_of_tracked_shapes(tmp_path, shape):
    sides = data_set(tmp_path, ["val/a"]), tmp_path / "found"
    save(sides[1] / "a.txt", f"{shape} 0.9 1\n{shape} 0.3 7")
    assert values(*sides, "precision", iou_type="bbox") == {"precision": 1}
    save(sides[1] / "a.txt", f"{LINE} 0.45 0.4 0.9 0.55 0.6 0.8 0.5 0.5 0.7 7")
    assert values(*sides, "map", iou_type="bbox") == {"map": None}  # an id is no confidence


def test_dented_polygons_of_one_length_need_no_data_yaml(tmp_path):
    angle = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    outline = 0.5 + np.c_[0.1 * np.cos(angle), 0.2 * np.sin(angle)] * (0.9 + 0.1 * np.cos(4 * angle))[:, None]
    truth = data_set(tmp_path, [f"val/{name}" for name in "abc"])
    for name in "abc":
        save(tmp_path / "found" / f"{name}.txt", f"0 {' '.join(map(str, outline.ravel()))} 0.9")
    assert values(truth, tmp_path / "found", "map", iou_type="bbox") == {"map": 1}
