"""Every format gives the same figures, in any pairing."""

import gzip
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image

import tolok
from tests.detection.formats import writers
from tests.detection.scenes import NAMES, random_scene, values
from tolok.tasks.detection.formats import coco_plain

TRUTH, RESULTS = random_scene(7, flags=())
OBJECTS = TRUTH["annotations"]
METRICS = ["map", "mar@10", "f1"]
TEXT = ["xyxy", "xywh", "cxcywh", "yolo"]
SIZED = ["coco", "voc", "cvat", "labelme", "plain_table"]
RELATIVE = {"cxcywh", "yolo", "open_images"}
FORMATS = [*TEXT, *SIZED, "open_images", "torchvision"]


def assert_same(truth, found, metrics=METRICS, **options):
    assert values(truth, found, metrics, **options) == values(TRUTH, RESULTS, metrics)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    return {
        name: [
            getattr(writers, name)(tmp_path_factory.mktemp(name), TRUTH, side) for side in (OBJECTS, RESULTS)
        ]
        for name in FORMATS
    }


@pytest.mark.parametrize("found", FORMATS)
@pytest.mark.parametrize("truth", FORMATS)
def test_any_pairing(saved, truth, found):
    options = {"box_format": found if found in TEXT else None}
    options["truth_box_format"] = truth if truth in TEXT else "xyxy"
    sized = truth in SIZED or found in SIZED
    if not sized and (truth in RELATIVE) != (found in RELATIVE):
        with pytest.raises(tolok.InputError, match=r"line \d+: this box is relative.*--images"):
            values(saved[truth][0], saved[found][1], **options)
    else:
        metrics = METRICS + ["map_medium"] * (sized or truth not in RELATIVE)
        assert_same(saved[truth][0], saved[found][1], metrics, **options)


def test_without_sizes_only_the_size_ranges_are_undefined(saved):
    result = tolok.evaluate(*saved["yolo"], box_format="yolo", intervals=False)
    assert result["map"].value > 0
    assert result["map_small"].value is None and "sizes of the images" in result["map_small"].reason


def test_a_relative_box_that_fills_its_image(tmp_path):
    truth = writers.save(tmp_path / "1.txt", "cat 0.5 0.5 1 1").parent
    found = [{"image_id": 1, "width": 64, "height": 48, "boxes": [[0, 0, 64, 48]], "labels": ["cat"]}]
    assert values(truth, found, "recall") == {"recall": 1}


def test_an_ultralytics_data_set_with_its_results(tmp_path):
    labels = writers.yolo(tmp_path, TRUTH, OBJECTS)
    (tmp_path / "images/val").mkdir(parents=True)
    turned = Image.Exif()
    turned[0x0112] = 6
    for image in TRUTH["images"]:
        Image.new("L", (512, 256)).save(tmp_path / "images/val" / image["file_name"], exif=turned)
    for path in labels.iterdir():
        if not path.read_text():
            path.unlink()
    results = [
        r | {"image_id": f"im{r['image_id']:02}", "category_id": r["category_id"] - 1} for r in RESULTS
    ]
    for truth in labels, tmp_path / "data.yaml":
        assert_same(truth, results, ["map", "map_medium", "ap[traffic light]"])
    moved = writers.bare_yolo(tmp_path / "elsewhere", TRUTH, OBJECTS)
    assert_same(moved, results, ["map_medium"], images=str(tmp_path / "images"))


def test_each_side_keeps_its_own_class_ids(tmp_path):
    truth = writers.yolo(tmp_path / "truth", TRUTH, OBJECTS)
    reversed_ids = [each | {"category_id": 5 - each["category_id"]} for each in RESULTS]
    found = writers.bare_yolo(tmp_path / "found", TRUTH, reversed_ids)
    path = writers.save(tmp_path / "model.names", "\r\n".join(NAMES[::-1]) + "\r\n\r\n")
    for names in str(path), NAMES[::-1], dict(enumerate(NAMES[::-1])):
        assert_same(truth, found, names=names, box_format="yolo")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-16"),
        lambda text: text.replace(" ", "\t").encode("utf-8-sig"),
        lambda text: text.replace(" ", ",").encode(),
        lambda text: text.replace(" ", ", ").encode(),
        lambda text: text.replace(".", ",").encode(),
        lambda text: text.replace(".", ",").replace(" ", ";").encode(),
        lambda text: ("# made by hand\n  " + text.replace("0 ", "0.0 ", 1 * text.startswith("0"))).encode(),
    ],
)
def test_text_files_as_people_save_them(tmp_path, change):
    found = writers.bare_yolo(tmp_path, TRUTH, RESULTS)
    for path in found.iterdir():
        path.write_bytes(change(path.read_text()))
    assert_same(TRUTH, found, names=NAMES, box_format="yolo")


@pytest.mark.parametrize("write", [writers.bare_yolo, writers.voc, writers.labelme])
def test_stray_files_are_left_out(tmp_path, write):
    write(tmp_path, TRUTH, OBJECTS)
    strays = {"classes.txt": "\n".join(NAMES), "README.txt": "Labelled in May.", "notes.json": "{}"}
    for name, text in (strays | {"._im00.txt": "\0\5", "Thumbs.db": "\0"}).items():
        writers.save(tmp_path / name, text)
    results = writers.coco(tmp_path / ".found", TRUTH, RESULTS)
    assert_same(tmp_path, results)
    assert tolok.evaluate(tmp_path, results, intervals=False).n == len(TRUTH["images"])


@pytest.mark.parametrize(
    "dump",
    [
        lambda results: json.dumps(results).encode(),
        lambda results: json.dumps(results, indent=2).encode("utf-8-sig"),
        lambda results: json.dumps(results).encode("utf-16"),
        lambda results: gzip.compress(json.dumps(results).encode(), mtime=0),
        lambda results: json.dumps([each | {"note": "}, {", "more": [{}, {}]} for each in results]).encode(),
        lambda results: json.dumps([each | {"image_id": str(each["image_id"])} for each in results]).encode(),
    ],
)
@pytest.mark.parametrize("chunk", [1, 500, 1 << 16])
def test_results_however_they_are_cut_into_chunks(tmp_path, monkeypatch, dump, chunk):
    monkeypatch.setattr(coco_plain, "CHUNK", chunk)
    (tmp_path / "found.json").write_bytes(dump(RESULTS))
    assert_same(TRUTH, tmp_path / "found.json")


@pytest.mark.parametrize("spell", [str, float])
def test_ids_as_text_or_floats_rank_ties_alike(spell):
    assert_same(TRUTH | {"images": [each | {"id": spell(each["id"])} for each in TRUTH["images"]]}, RESULTS)


def test_an_accent_in_either_form_is_one_class():
    truth, found = ([{"boxes": [[0, 0, 9, 9]], "labels": [name]}] for name in ("caf\u00e9", "cafe\u0301"))
    assert values(truth, found, "recall") == {"recall": 1}


def test_ids_too_long_for_a_float(tmp_path):
    def longer(records, key):
        return [each | {key: each[key] + 2**60} for each in records]

    truth = TRUTH | {"images": longer(TRUTH["images"], "id"), "annotations": longer(OBJECTS, "image_id")}
    assert_same(truth, writers.save(tmp_path / "found.json", json.dumps(longer(RESULTS, "image_id"))))


def test_coco_files_load_no_heavy_library(tmp_path):
    paths = [
        writers.save(tmp_path / f"{at}.json", json.dumps(each)) for at, each in enumerate([TRUTH, RESULTS])
    ]
    program = "import sys, tolok; tolok.evaluate(*sys.argv[1:], intervals=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program, *paths], text=True).split()
    assert not {"polars", "scipy", "rich", "chardet", "PIL", "yaml"} & set(loaded)


def test_objects_in_memory(saved):
    with_numpy = [{key: np.array(value)[()] for key, value in each.items()} for each in RESULTS]
    assert_same(SimpleNamespace(dataset=TRUTH), with_numpy)
    truth, found = saved["torchvision"]
    assert_same({each["image_id"]: each for each in truth}, found[::-1])
    assert_same(
        truth, [{key: np.array(each[key]) for key in ("boxes", "labels", "scores")} for each in found]
    )
    assert_same(pd.read_csv(saved["plain_table"][0]), pl.read_csv(saved["plain_table"][1]))
    assert_same(TRUTH, pd.DataFrame(RESULTS), box_format="xywh")
    rows = np.array(
        [[each["image_id"], each["category_id"], each["score"], *each["bbox"]] for each in RESULTS]
    )
    assert_same(TRUTH, rows, box_format="xywh")
    per_image = [rows[rows[:, 0] == image["id"], 1:] for image in TRUTH["images"]]
    assert_same(truth, per_image, box_format="xywh", truth_box_format="xyxy", names=["none", *NAMES])


def test_images_of_one_name_in_different_folders(tmp_path):
    for video, left in ("a", 0), ("b", 50):
        writers.save(tmp_path / f"truth/{video}/1.txt", f"cat {left} 0 9 9\ncat 100 100 9 9 difficult")
        writers.save(tmp_path / f"found/{video}/1.txt", f"cat 0.9 {left} 0 9 9")
    options = {"box_format": "xywh", "protocol": "voc"}
    assert values(tmp_path / "truth", tmp_path / "found", **options) == {"map": 1}
    with pytest.raises(tolok.InputError, match="cannot be told from another"):
        values(tmp_path / "truth", tmp_path / "found/a", **options)


VOC100 = ["coco_format_v1/instances_default.json", "coco_format_v2", "cvat_format", "labelme_format"]
VOC100 += ["openimages_format/all_bounding_boxes.csv", "pascalvoc_format", "yolo_format"]


@pytest.mark.parametrize("truth", VOC100)
@pytest.mark.parametrize(("found", "layout"), [("coco_format", None), ("rel_xywh", "cxcywh")])
def test_public_boxes_in_every_format(shared_data, truth, found, layout):
    folder = shared_data / "voc100"
    options = {"box_format": layout, "names": str(folder / "voc.names")}
    figures = values(folder / "gts" / truth, folder / "dets" / found, ["map@0.5", "map"], **options)
    assert figures["map@0.5"] == pytest.approx(0.6100296805315172, abs=1e-12)
    # Rounding a relative box can move an IoU that lies exactly on a threshold.
    rounded = layout or truth.startswith(("yolo", "open"))
    assert figures["map"] == pytest.approx(0.3469581862666092, abs=1e-3 if rounded else 1e-12)


@pytest.mark.parametrize(
    "change",
    [
        lambda truth: truth,
        lambda truth: dict(reversed(truth.items())),
        lambda truth: {"first": {"annotations": OBJECTS[:3] * 9}} | truth,
        lambda truth: {"first": '"annotations": [', "annotations": 0} | truth,
        lambda truth: truth | {"annotations": [each | {"parts": [{}, {}]} for each in OBJECTS]},
        lambda truth: truth | {"annotations": [each | {"iscrowd": False} for each in OBJECTS]},
    ],
)
@pytest.mark.parametrize("chunk", [1, 300])
def test_a_data_set_however_it_is_cut_into_chunks(tmp_path, monkeypatch, change, chunk):
    monkeypatch.setattr(coco_plain, "CHUNK", chunk)
    assert_same(writers.save(tmp_path / "truth.json", json.dumps(change(TRUTH))), RESULTS)


@pytest.mark.parametrize("flag", ["iscrowd", "ignore", "difficult"])
def test_marks_and_areas_in_a_file_count_as_in_memory(tmp_path, monkeypatch, flag):
    monkeypatch.setattr(coco_plain, "CHUNK", 200)
    truth, results = random_scene(3, flags=(flag,))
    truth["annotations"] = [each | {"area": each["id"] ** 3} for each in truth["annotations"]]
    path = writers.save(tmp_path / "truth.json", json.dumps(truth))
    for protocol in "coco", "voc":
        assert values(path, results, protocol=protocol) == values(truth, results, protocol=protocol)


def test_each_file_of_a_folder_may_have_its_own_encoding(tmp_path):
    encodings = ["utf-8", "utf-16", "utf-8-sig", "utf-8", "utf-16"]
    for number, encoding in enumerate(encodings):
        (tmp_path / f"{number}.txt").write_text(f"{'café' if number else 'tea'} 90% 0 0 1 10", encoding)
    truth = {n: {"boxes": [[0, 0, 1, 10]], "labels": ["café" if n else "tea"]} for n in range(5)}
    found = values(truth, tmp_path, "recall", box_format="xywh", threshold=0.9)
    assert found == {"recall": 1}
    assert values(truth, tmp_path, "recall", box_format="xywh", threshold=0.91) == {"recall": 0}


@pytest.mark.parametrize(("true", "predicted"), [("truth", "pred"), ("cls", "cls"), ("label", "prediction")])
def test_the_class_has_any_usual_name_and_a_table_may_be_alone_in_a_folder(tmp_path, true, predicted):
    rows = "id,{},prob,x1,y1,x2,y2\na,cat,0.9,0,0,9,9\nb,{},0.8,0,0,9,9"
    (tmp_path / "truth").mkdir()
    writers.save(tmp_path / "truth" / "boxes.csv", rows.format(true, "dog"))
    found = writers.save(tmp_path / "found.csv", rows.format(predicted, "cat"))
    assert values(tmp_path / "truth", found, "map") == {"map": 0.5}


def test_dicts_with_other_libraries_keys():
    truth = [{"boxes": [[0, 0, 9, 9], [20, 20, 29, 29]], "classes": [1, 2]}]
    found = [truth[0] | {"classes": [1, 1], "conf": [0.9, 0.8]}]
    assert values(truth, found, "map") == {"map": 0.5}


def test_a_frame_of_coco_results():
    assert_same(TRUTH, pl.DataFrame(RESULTS))


def test_models_with_and_without_image_sizes_compare_on_a_relative_truth(tmp_path):
    for name, line in ("truth", "0 0.5 0.5 0.2 0.2"), ("found", "0 0.5 0.5 0.2 0.2 0.9"):
        writers.save(tmp_path / name / "a.txt", line)
    sized = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 100, "height": 100}],
        "annotations": [{"image_id": 1, "category_id": 0, "bbox": [0, 0, 20, 20], "score": 0.9}],
    }
    models = {"relative": tmp_path / "found", "sized": sized}
    result = tolok.compare(tmp_path / "truth", models, box_format="yolo", metrics="map")
    assert result.to_dict()["comparisons"][0]["difference"] == -1


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("names.txt", "10 mph\n20 mph"),
        ("names.txt", "10 mph, 20 mph"),
        ("names.txt", "0 10 mph\n1 20 mph"),
        ("names.txt", "1: 20 mph\n0: 10 mph"),
        ("names.json", '["10 mph", "20 mph"]'),
        ("names.json", '{"1": "20 mph"}'),
    ],
)
def test_names_however_they_are_listed(tmp_path, file, text):
    truth, found = ([{"boxes": [[0, 0, 9, 9]], "labels": [label]}] for label in ("20 mph", 1))
    assert values(truth, found, "recall", names=writers.save(tmp_path / file, text)) == {"recall": 1}


def test_two_single_files_are_of_one_image(tmp_path):
    truth = writers.save(tmp_path / "truth.txt", "cat 0 0 9 9")
    found = writers.save(tmp_path / "found.txt", "cat 0.9 0 0 9 9")
    assert values(truth, found, "map", box_format="xyxy") == {"map": 1}


def test_coco_boxes_load_no_other_reader_or_geometry():
    program = (
        "import sys, tolok; tolok.evaluate(*sys.argv[1:], intervals=False);"
        "print(*(name.rpartition('.')[2] for name in sys.modules if '.detection.' in name))"
    )
    example = Path(__file__).parents[3] / "examples" / "digit_detector"
    command = [sys.executable, "-c", program, example / "truth.json", example / "detections.json"]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "coco_plain" in loaded
    assert loaded.isdisjoint({"masks", "keypoints", "rotated", "text_files", "markup", "memory", "tables"})


@pytest.mark.parametrize("box", [[], [1, 2, 3], [1, 2, 3, 4, 5], -7, [1, 2, 3, None]])
def test_a_bad_box_late_in_a_file_of_bare_results_is_refused(box, tmp_path, monkeypatch):
    monkeypatch.setattr(coco_plain, "CHUNK", 200)
    result = {"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5}
    (tmp_path / "found.json").write_text(json.dumps([result] * 90 + [result | {"bbox": box}] + [result] * 9))
    with pytest.raises(tolok.InputError, match=r"result 91|\[90\]"):
        tolok.evaluate({"images": [{"id": 1}], "annotations": [result]}, tmp_path / "found.json")
