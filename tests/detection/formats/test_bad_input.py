import contextlib
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tolok
from tests.detection.formats import writers
from tests.detection.scenes import NAMES, random_scene, values

TRUTH, RESULTS = random_scene(7, flags=())
FIRST = TRUTH["images"][0]
STEM = FIRST["file_name"][:-4]


def refused(said, truth, found, **options):
    with pytest.raises(tolok.InputError, match=said):
        values(truth, found, **options)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"image_id": 4711}, r"result 3 .*image '4711' is not in truth"),
        ({"score": float("nan")}, r"result 3 .*confidence is missing, NaN"),
        ({"score": None}, r"result 3 .*confidence is missing"),
        ({"bbox": [0, 0, float("inf"), 1]}, r"result 3 .*NaN or huge"),
        ({"bbox": [0, 0, 1e200, 1e200]}, r"result 3 .*NaN or huge"),
        ({"bbox": [5, 5, -1, 3]}, r"result 3 .*negative width"),
        ({"bbox": [5, 5, 3, 3, 45]}, r"result 3 .*rotated boxes"),
        ({"bbox": None, "segmentation": {"counts": "x"}}, r"result 3 .*masks"),
        ({"category_id": 1.5}, r"\[2\].category_id"),
    ],
)
def test_a_bad_result_is_named(tmp_path, change, said):
    results = [*RESULTS[:2], RESULTS[2] | change, *RESULTS[3:]]
    refused(said, TRUTH, writers.save(tmp_path / "found.json", json.dumps(results)))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"images": TRUTH["images"][1:]}, "not in the file's own 'images'"),
        ({"images": [FIRST, *TRUTH["images"]]}, "lists image .* twice"),
        ({"categories": TRUTH["categories"][1:]}, r"annotation \d+ .*class is not among"),
        ({"categories": TRUTH["categories"] * 2}, "lists category .* twice"),
    ],
)
def test_a_data_set_at_odds_with_itself(change, said):
    refused(said, TRUTH | change, RESULTS)


@pytest.mark.parametrize(
    ("text", "layout", "said"),
    [
        ("cat 0.9 10 10 50 50", None, "in pixels. Say which layout"),
        ("cat 0.9 10 10 50 50", "yolo", "in pixels, not relative"),
        ("cat 0.5 0.5 0.5 0.2 0.2", None, "first or the last"),
        ("cat 0.5 0.5 0.5 0.2 0.2", "xywh", "are relative"),
        ("cat 0.2 0.2 0.1 0.1 0.95\n" * 5, "cxcywh", "Give --box-format yolo"),
        ("cat 10 10 50 50 0.9", "xywh", "confidence seems to come last"),
        ("cat 0.9 10 10 50 50\n\ncat 0.9 10 10 5 5", "xyxy", "txt, line 3: the box has a negative"),
        ("cat 0.9 10 10 50 50\ncat 10 10 50 50", "xyxy", "line 2: 4 numbers follow the class, but 5"),
        ("cat .5 .5 .2 .2 .9\n" * 9 + "cat 50 50 20 20 .9", "yolo", "line 10: this box is in pixels"),
        ("cat nan 10 10 50 50", "xyxy", "line 1: the confidence"),
        ("cat 0.9 10 10 1,250 50", "xyxy", "decimals or thousands"),
        ("0 .1 .1 .2 .1 .2 .2 .1 .2", "yolo", "no 'poly'.*--iou-type bbox"),
        ("Cat 0.9 10 10 50 50", "xyxy", "differ only in letter case"),
        ("traffic_light 0.9 10 10 50 50", "xyxy", "differ only in letter case, spacing"),
        ("shopping list", "xyxy", "move the file away"),
    ],
)
def test_text_files(tmp_path, text, layout, said):
    refused(said, TRUTH, writers.save(tmp_path / f"{STEM}.txt", text).parent, box_format=layout)


def test_the_confidence_is_placed_only_when_the_boxes_show_it(tmp_path):
    assert values(TRUTH, writers.bare_yolo(tmp_path, TRUTH, RESULTS), names=NAMES) == values(TRUTH, RESULTS)


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "e">]><annotation>&e;</annotation>', "entities"),
        ("a.xml", "<annotation><object>", "not valid XML"),
        ("a.xml", "<svg/>", "neither PASCAL VOC nor CVAT"),
        ("a.xml", "<annotation><object><name>a</name><bndbox/></object></annotation>", "object 1: .*missing"),
        ("a.xml", "<annotation><object><robndbox/></object></annotation>", "rotated"),
        ("a.xml", "<annotation><object><bndbox/><angle>3</angle></object></annotation>", "rotation of 3"),
        ("a.xml", '<annotations><image name="a"><polygon/></image></annotations>', "'polygon'"),
        ("a.xml", "<annotations><track/></annotations>", "CVAT for images"),
        ("a.json", '{"shapes": [{"label": "a", "points": []}]}', "not a box"),
        ("a.json", '{"images": []}', "no 'annotations'"),
        ("a.json", '{"annotations": [', "not valid JSON.*line 1"),
        ("a.json", '{"x":' * 100_000, "not valid JSON"),
        ("a.csv", "image,class,x,y,w,h\na,cat,5,5,2,2", "corner or by its centre"),
        ("a.csv", "image,class,x1,y1,x2,y2\na,cat,5,5,9,9\na,cat,5,,9,9", "line 3, column 'y1'"),
        ("a.csv", "image,class,x1,y1,x2,y2\na,,5,5,9,9", "line 2: the box has no class"),
        ("a.csv", "class,x1,y1,x2,y2\ncat,5,5,9,9", "--id-col"),
        ("a.yaml", "val: nowhere\nnames: [a]", "Cannot find the labels"),
    ],
    ids=lambda value: value[:30],
)
def test_other_files(tmp_path, name, text, said):
    refused(said, writers.save(tmp_path / name, text), [], task="detection")


def test_folders_that_are_not_one_test_set(tmp_path):
    assert values(TRUTH, tmp_path, "map", task="detection") == {"map": 0}
    refused("no label files", TRUTH, writers.save(tmp_path / "a.jpg", "").parent)
    for split in "train", "val":
        writers.bare_yolo(tmp_path / "labels" / split, TRUTH, TRUTH["annotations"])
    refused("several splits", tmp_path, [])
    refused("several kinds", writers.voc(tmp_path / "labels/val", TRUTH, TRUTH["annotations"]), [])


def test_sides_that_do_not_fit_each_other(tmp_path):
    truth = writers.voc(tmp_path / "truth", TRUTH, TRUTH["annotations"])
    found = writers.bare_yolo(tmp_path / "found", TRUTH, RESULTS)
    refused("Give --names", truth, found, box_format="yolo")
    refused("empty line", truth, found, names=str(writers.save(tmp_path / "names", "cat\n\ndog")))
    refused("wrong way round", found, truth)
    refused("wrong way round", RESULTS, TRUTH)


@pytest.mark.parametrize(
    ("found", "said"),
    [
        ([{"boxes": [[0, 0, 5, 5]], "labels": [1], "scores": [0.5, 0.4]}], "1 boxes but 2 'scores'"),
        ([{"boxes": [[0, 0, 5, 5, 9]]}], "rotated"),
        ([{"boxes": [[0, 0, 5, 5]], "scores": [0.9]}], "gives no classes"),
        ([{"masks": []}], "masks"),
        ([{"boxes": [[0, 0, 5, 5]], "labels": [0.9]}], "not a whole number"),
        ([{"boxes": []}] * 2, "pair by position"),
        ([np.ones((1, 6))], "Give box_format"),
        (np.ones((3, 2)), "Cannot read predictions as boxes"),
    ],
)
def test_objects_in_memory(found, said):
    refused(said, [{"boxes": [[0, 0, 5, 5]], "labels": [1]}], found)


WRITERS = [writers.coco, writers.voc, writers.cvat, writers.labelme, writers.yolo, writers.plain_table]
DAMAGE = [
    b"",
    b"-",
    b"0",
    b"1e999",
    b"NaN",
    b"null",
    b"[]",
    b'"',
    b"<",
    b",",
    b" ",
    b"\n",
    b"\0",
    b"\xff",
    b"9" * 30,
]


@pytest.mark.parametrize("write", WRITERS, ids=range(len(WRITERS)))
def test_damaged_files_give_a_result_or_an_input_error(tmp_path, write):
    sides = [
        write(tmp_path / str(at), TRUTH, side) for at, side in enumerate([TRUTH["annotations"], RESULTS])
    ]
    files = sorted(path for path in tmp_path.rglob("*.*") if path.stat().st_size)

    @settings(max_examples=40)
    @given(st.sampled_from(files), st.randoms(use_true_random=False), st.sampled_from(DAMAGE))
    def check(path, random, damage):
        data = path.read_bytes()
        start = random.randrange(len(data))
        path.write_bytes(data[:start] + damage + data[start + random.choice([0, 1, 3, 10**6]) :])
        try:
            with contextlib.suppress(tolok.InputError):
                figures = values(*sides, ["map", "f1"], task="detection", threshold=0.5)
                assert all(value is None or 0 <= value <= 1 for value in figures.values())
        finally:
            path.write_bytes(data)

    check()


def test_a_class_column_of_an_unknown_name_is_not_passed_over(tmp_path):
    rows = "image,species,score,x1,y1,x2,y2\na,{},0.9,0,0,9,9"
    truth, found = (writers.save(tmp_path / f"{name}.csv", rows.format(name)) for name in ("cat", "dog"))
    refused("If it is 'species'", truth, found)
    assert values(truth, found, "map", truth_col="species", pred_col="species") == {"map": 0}


@pytest.mark.parametrize("row", [[3, 10, 10, 50, 50, 0.9], [10, 10, 50, 50, 0.9, 3]])
def test_an_array_with_the_box_before_the_confidence(row):
    refused(
        "confidence seems to come last",
        [np.array([[3, 10, 10, 50, 50]])],
        [np.array([row])],
        box_format="xywh",
    )


def test_coco_files_the_wrong_way_round_or_with_a_layout():
    refused("wrong way round", [each | {"score": 0.5} for each in RESULTS], TRUTH)
    refused("does not apply to COCO JSON", TRUTH, RESULTS, box_format="xyxy")


def test_names_that_are_not_the_truths():
    refused("None of the --names", TRUTH, RESULTS, names=["car", "bus", "van", "tram", "cart"])
