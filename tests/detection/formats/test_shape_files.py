"""Masks, keypoints and rotated boxes in the files of YOLO, DOTA, CVAT and MMDetection, and in tables."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image
from pycocotools import mask as rle

from tests.detection.formats import writers
from tests.detection.formats.test_bad_input import refused
from tests.detection.formats.test_unread_fields import voided
from tests.detection.formats.writers import by_image, name_of, relative, save, score_of, tags
from tests.detection.scenes import NAMES, random_scene, values
from tests.detection.shapes import HEIGHT, WIDTH, filled, mask_scene, pose_scene, reference, rotated_scene
from tests.detection.test_geometries import figures

seeds = pytest.mark.parametrize("seed", range(3))
TRIANGLE, POSE = "0 0.1 0.1 0.9 0.1 0.5 0.9", "0 0.5 0.5 0.4 0.4 0.4 0.4 2 0.6 0.6 2 0.4 0.6 1"


def shares(points, depth=2):
    return (np.reshape(points, (-1, depth)) / [WIDTH, HEIGHT, 1][:depth]).ravel().tolist()


def data_set(folder, truth, write, described=""):
    write(folder / "labels/val", truth, truth["annotations"])
    (folder / "images/val").mkdir(parents=True)
    for image in truth["images"]:
        Image.new("L", (WIDTH, HEIGHT)).save(folder / "images/val" / image["file_name"])
    return save(folder / "data.yaml", f"val: images/val\nnames: {NAMES}\n{described}")


def yolo_lines(numbers, tracked=False):
    ids = iter(range(1, 999))
    return writers.lines(
        lambda each: [each["category_id"] - 1, *numbers(each), *score_of(each), *[next(ids)] * tracked]
    )


def polygon_scene(seed):
    """One ring for each shape, and the area of its mask."""
    truth, results = rotated_scene(seed, ties=False)
    for at, each in enumerate([*truth["annotations"], *results]):
        each["ring"] = each.pop("poly")[: 8 - 2 * (at % 5 == 0)]
        each["segmentation"] = filled([each["ring"]])
        each["area"] = float(rle.area(each["segmentation"]))
    return truth, results


@seeds
def test_yolo_polygons(seed, tmp_path):
    truth, results = polygon_scene(seed)
    expected, write = reference(truth, results, "segm"), yolo_lines(lambda each: shares(each["ring"]))
    labels, found = data_set(tmp_path, truth, write), write(tmp_path / "found", truth, results)
    assert figures(labels, found) == expected
    assert figures(truth, found, names=NAMES, iou_type="segm") == expected
    named = [each | {"image_id": f"im{each['image_id']:02}"} for each in results]
    assert figures(labels, named, first_class_id=1) == expected
    tracked = yolo_lines(lambda each: shares(each["ring"]), tracked=True)(tmp_path / "ids", truth, results)
    assert figures(labels, tracked) == expected


@seeds
@pytest.mark.parametrize(("points", "depth", "tracked"), [(17, 3, False), (17, 3, True), (5, 2, False)])
def test_yolo_poses(seed, points, depth, tracked, tmp_path):
    truth, results = pose_scene(seed, points, boxes=True, flags=(), ties=False)
    for each in truth["annotations"]:
        each["area"] = 0.53 * each["bbox"][2] * each["bbox"][3]

    def numbers(each):
        pose = np.reshape(each["keypoints"], (-1, 3))
        pose = pose if depth == 3 else np.where(pose[:, 2:] > 0, pose[:, :2], -1)
        return [*relative(each["bbox"]), *shares(pose, depth)]

    if depth == 2:
        for each in truth["annotations"]:
            each["keypoints"] = np.abs(each["keypoints"]).tolist()
    sigmas = {} if points == 17 else {"kpt_oks_sigmas": np.linspace(0.05, 0.1, points)}
    described = f"kpt_shape: [{points}, {depth}]\n" + "".join(f"{k}: {v.tolist()}" for k, v in sigmas.items())
    labels = data_set(tmp_path, truth, yolo_lines(numbers), described)
    found = yolo_lines(numbers, tracked)(tmp_path / "found", truth, results)
    assert figures(labels, found, iou_type="keypoints") == reference(truth, results, "keypoints", **sigmas)
    refused("--iou-type", labels, found)


def test_stray_keypoints_are_not_a_polygon(tmp_path):
    points = np.random.default_rng(0).random((3, 51))
    text = "".join(
        f"0 0.{at + 2} 0.5 0.1 0.1 {' '.join(map(str, row))} 0.9\n" for at, row in enumerate(points)
    )
    truth = save(tmp_path / "truth/a.txt", "".join(f"0 0.{at + 2} 0.5 0.1 0.1\n" for at in range(3))).parent
    found = save(tmp_path / "found/a.txt", text).parent
    refused("has keypoints as well as boxes", truth, found)
    assert values(truth, found, "map", iou_type="bbox") == {"map": 1}


@pytest.mark.parametrize(
    ("iou_type", "truth", "found", "said"),
    [
        ("segm", TRIANGLE, f"{TRIANGLE} 0.9\n0 0.1 0.1 0.2 0.2 0.9", "line 2: .*at least three points"),
        ("segm", f"{TRIANGLE}\n{TRIANGLE} 0.4", f"{TRIANGLE} 0.9", "line 2: .*at least three points"),
        ("segm", TRIANGLE, f"{TRIANGLE} .9\n{TRIANGLE}\n{TRIANGLE} .8", "line 2: .*on every line"),
        ("segm", TRIANGLE, "0 10 10 90 10 50 90 0.9", "line 1: .*in pixels"),
        ("segm", TRIANGLE, "0 0.1 0.1 nan 0.1 0.5 0.9 0.9", "line 1: .*NaN"),
        ("segm", TRIANGLE, "0 0.1 0.1 x 0.1 0.5 0.9 0.9", "line 1: 'x' is not a number"),
        ("segm", POSE, f"{TRIANGLE} 0.9", "poses, not polygons"),
        ("segm", TRIANGLE, f"{TRIANGLE} 0.9", "line 1: .*--images"),
        ("keypoints", POSE, f"{POSE} 0.9", "--images"),
        ("keypoints", f"{POSE}\n{POSE[:-10]}\n{POSE}", f"{POSE} 0.9", "line 2: .*3 keypoints"),
        ("keypoints", POSE, "0 0.5 0.5 0.2 0.2 0.9", "line 1: .*--sigmas"),
        ("keypoints", POSE, f"{POSE} 0.9 0.5", "line 1: only a tracker's id"),
        ("keypoints", POSE.replace("0.6", "60"), f"{POSE} 0.9", "line 1: .*in pixels"),
        (None, TRIANGLE, "0 .1 .1 .9 .1 .9 .9 .4 .6 .9", "--iou-type"),
        ("obb", "gsd:1\n0 0 9 0 9 9 0 cat", "", "line 2: DOTA's labels"),
        ("obb", "gsd:1\n0 0 9 9 9 0 0 9 cat 0", "", "line 2: the sides of the box cross"),
        ("obb", "0 0 9 0 9 9 0 9 cat 0.7", "", "line 1: 'difficult'"),
    ],
)
def test_bad_lines(iou_type, truth, found, said, tmp_path):
    sides = (save(tmp_path / name / "a.txt", text).parent for name, text in [("t", truth), ("f", found)])
    refused(said, *sides, iou_type=iou_type, **({"sigmas": [0.1] * 3} if iou_type == "keypoints" else {}))


@pytest.mark.parametrize("iou_type", ["segm", "keypoints", "obb"])
def test_no_detections(iou_type, tmp_path):
    line = {"segm": TRIANGLE, "keypoints": POSE, "obb": "0 .1 .1 .9 .1 .9 .9 .1 .9"}[iou_type]
    truth = save(tmp_path / "truth/a.txt", line).parent
    Image.new("L", (40, 30)).save(truth / "a.png")
    options = {"iou_type": iou_type} | ({"sigmas": [0.1] * 3} if iou_type == "keypoints" else {})
    assert values(truth, save(tmp_path / "found/a.txt", "").parent, "map", **options) == {"map": 0}


def dota_labels(folder, truth):
    for stem, own in by_image(truth, truth["annotations"]):
        rows = [[*each["poly"], name_of(each), each.get("difficult", 0)] for each in own]
        text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
        save(folder / f"{stem}.txt", f"imagesource:GoogleEarth\r\ngsd:0.146\r\n{text}")
    return folder


def dota_results(folder, results):
    for name in NAMES:
        own = [each for each in results if name_of(each) == name]
        rows = [[f"im{each['image_id']:02}", each["score"], *each["poly"]] for each in own]
        text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
        save(folder / f"Task1_{name.replace(' ', '-')}.txt", text)
    return folder


@seeds
def test_dota(seed, tmp_path):
    truth, results = rotated_scene(seed, ties=False)
    labels, found = dota_labels(tmp_path / "labelTxt", truth), dota_results(tmp_path / "found", results)
    expected = reference(truth, results, "obb")
    assert figures(labels, found) == expected
    assert figures(truth, found) == expected
    by_picture = writers.lines(lambda each: [*each["poly"], name_of(each), each["score"]])
    assert figures(labels, by_picture(tmp_path / "by_picture", truth, results)) == expected
    for each in *truth["annotations"], *results:
        left, top, right, bottom = shapely.Polygon(np.reshape(each["poly"], (4, 2))).bounds
        each |= {"bbox": [left, top, right - left, bottom - top], "area": (right - left) * (bottom - top)}
    assert figures(labels, found, iou_type="bbox") == reference(truth, results, "bbox")


def test_sides_that_are_swapped_or_the_same(tmp_path):
    truth, results = rotated_scene(0, ties=False)
    truth["annotations"] *= 10
    labels = dota_labels(tmp_path / "labelTxt", truth)
    refused("wrong way round", dota_results(tmp_path / "dota", results), labels)
    truth, results = polygon_scene(0)
    truth["annotations"] *= 10
    write = yolo_lines(lambda each: shares(each["ring"]))
    polygons = data_set(tmp_path, truth, write)
    refused("wrong way round", write(tmp_path / "found", truth, results), polygons)
    assert voided(labels, labels) == voided(polygons, polygons) == {"too_good"}


def test_dota_difficult_objects_need_not_be_found(tmp_path):
    square = "0 0 9 0 9 9 0 9"
    truth = save(tmp_path / "truth/0001.txt", f"{square} ship\n20 0 29 0 29 9 20 9 ship 1").parent
    found = save(tmp_path / "found/Task1_ship.txt", f"0001 0.9 {square}")
    assert values(truth, found, "map", protocol="voc07") == {"map": 1}
    assert values(truth, found, "recall") == {"recall": 0.5}


def test_pictures_that_are_called_like_dota_results(tmp_path):
    truth = save(tmp_path / "truth/task1_a.txt", "cat 0 0 9 9").parent
    found = save(tmp_path / "found/task1_a.txt", "cat 0.9 0 0 9 9").parent
    assert values(truth, found, "map", box_format="xyxy") == {"map": 1}


def turned_scene(seed):
    """Boxes with an angle in degrees, and the corners that Shapely turns them to."""
    truth, results = random_scene(seed, flags=(), ties=False)
    rng = np.random.default_rng(seed)
    for each in *truth["annotations"], *results:
        each["bbox"] = (each["bbox"] + rng.random(4)).tolist()
        each["degrees"] = float(rng.choice([0, 20, 30, 205]))
        turned = shapely.affinity.rotate(shapely.box(*writers.corners(each["bbox"])), each["degrees"])
        each["poly"] = np.ravel(turned.exterior.coords[:4]).tolist()
    return truth, results


def cvat(folder, truth, records):
    images = ""
    for stem, own in by_image(truth, records):
        images += f'<image name="{stem}.jpg" width="{WIDTH}" height="{HEIGHT}">'
        for each in own:
            given = dict(zip(["xtl", "ytl", "xbr", "ybr"], writers.corners(each["bbox"]), strict=True))
            given |= {"label": name_of(each), "score": each.get("score"), "rotation": each["degrees"]}
            images += "<box " + " ".join(f'{key}="{value}"' for key, value in given.items() if value) + "/>"
        images += "</image>"
    return save(folder / "a.xml", tags(annotations=images))


def cvat_as_voc(folder, truth, records):
    for stem, own in by_image(truth, records):
        objects = ""
        for each in own:
            box = dict(zip(["xmin", "ymin", "xmax", "ymax"], writers.corners(each["bbox"]), strict=True))
            rotation = tags(attribute=tags(name="rotation", value=each["degrees"]))
            fields = tags(name=name_of(each), bndbox=tags(**box), attributes=rotation)
            objects += tags(object=fields + "".join(tags(score=score) for score in score_of(each)))
        save(folder / f"{stem}.xml", tags(annotation=objects))
    return folder


def cvat_as_coco(folder, truth, records):
    own = [
        {key: value for key, value in each.items() if key != "poly"}
        | {"segmentation": [], "attributes": {"rotation": each["degrees"]}}
        for each in records
    ]
    return save(folder / "a.json", json.dumps(truth | {"annotations": own}))


def table(columns, numbers):
    def write(folder, truth, records):
        rows = [
            {"image": stem, "class": name_of(each), "score": each.get("score")}
            | dict(zip(columns, numbers(each), strict=True))
            for stem, own in by_image(truth, records)
            for each in own
        ]
        bare = [{"image": stem} for stem, own in by_image(truth, records) if not own]
        return save(folder / "a.csv", pd.DataFrame(rows + bare).dropna(axis=1, how="all").to_csv(index=False))

    return write


def centred(each):
    left, top, width, height = each["bbox"]
    return [left + width / 2, top + height / 2, width, height]


in_degrees = table(["left", "top", "w", "h", "Angle (deg)"], lambda each: [*each["bbox"], each["degrees"]])
in_radians = table(["cx", "cy", "w", "h", "theta_rad"], lambda r: [*centred(r), np.radians(r["degrees"])])
by_corners = table([f"{axis}{at}" for at in range(1, 5) for axis in "xy"], lambda each: each["poly"])


@pytest.mark.parametrize("write", [cvat, cvat_as_voc, cvat_as_coco, in_degrees, in_radians, by_corners])
@seeds
def test_angles_turn_clockwise_about_the_centre(write, seed, tmp_path):
    truth, results = turned_scene(seed)
    expected = reference(truth, results, "obb")
    labels = write(tmp_path / "truth", truth, truth["annotations"])
    assert figures(labels, dota_results(tmp_path / "dota", results)) == expected
    assert figures(truth, write(tmp_path / "found", truth, results)) == expected


def test_the_upright_box_around_a_turned_one(tmp_path):
    truth, results = turned_scene(1)
    labels = cvat(tmp_path, truth, truth["annotations"])
    for each in *truth["annotations"], *results:
        left, top, right, bottom = shapely.Polygon(np.reshape(each.pop("poly"), (4, 2))).bounds
        each |= {"bbox": [left, top, right - left, bottom - top], "area": (right - left) * (bottom - top)}
    found = writers.xywh(tmp_path / "found", truth, results)
    refused("a rotation.*--iou-type", labels, found, box_format="xywh")
    assert figures(labels, found, box_format="xywh", iou_type="bbox") == reference(truth, results, "bbox")


def test_an_angle_needs_its_unit(tmp_path):
    truth, results = turned_scene(0)
    found = table(["cx", "cy", "w", "h", "angle"], lambda r: [*centred(r), r["degrees"]])(
        tmp_path, truth, results
    )
    refused("--iou-type", truth, found)
    refused("'angle'.*--angle-unit", truth, found, iou_type="obb")
    refused(r"line \d+: .*Is it in radians", truth, found, angle_unit="radians")
    assert figures(truth, found, angle_unit="degrees") == reference(truth, results, "obb")
    shares = save(tmp_path / "b.csv", "image,class,cx,cy,w,h,angle_deg\nim01,cat,0.5,0.5,0.2,0.1,30")
    refused("line 2: a relative box cannot be turned", truth, shares)


def test_the_files_of_mmdetections_inferencer(tmp_path):
    truth, results = mask_scene(1, boxes=True, ties=False)
    for stem, own in by_image(truth, results):
        content = {
            "labels": [each["category_id"] - 1 for each in own],
            "scores": [each["score"] for each in own],
            "bboxes": [writers.corners(each["bbox"]) for each in own],
            "masks": [each["segmentation"] for each in own],
        }
        save(tmp_path / f"{stem}.json", json.dumps(content))
    refused("'masks'.*--iou-type", truth, tmp_path)
    for iou_type in "segm", "bbox":
        assert figures(truth, tmp_path, names=NAMES, iou_type=iou_type) == reference(truth, results, iou_type)
