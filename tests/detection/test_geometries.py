"""Masks, keypoints and rotated boxes, from the input to the result."""

import json

import numpy as np
import pytest

import tolok
from tests.detection.scenes import NAMES, table, tally_of, values
from tests.detection.shapes import HEIGHT, SCENES, WIDTH, mask_scene, pose_scene, reference, rotated_scene
from tolok.io.inputs import Source
from tolok.tasks.detection.family import FAMILY
from tolok.tasks.detection.formats import coco_plain
from tolok.tasks.detection.formats.shapes import box_around
from tolok.tasks.spans.formats import recognise as spans

every_geometry = pytest.mark.parametrize("iou_type", SCENES)


def saved(folder, truth, results, **layout):
    for name, content in ("truth.json", truth), ("found.json", results):
        (folder / name).write_text(json.dumps(content, **layout))
    return folder / "truth.json", folder / "found.json"


def figures(truth, found, **options):
    return pytest.approx(list(values(truth, found, **options).values()), abs=1e-12)


@every_geometry
@pytest.mark.parametrize("seed", range(12))
def test_the_inferred_geometry_equals_its_reference(iou_type, seed, tmp_path):
    scene = SCENES[iou_type](seed, ties=seed % 2)
    expected = reference(*scene, iou_type)
    assert figures(*scene) == expected
    assert figures(*saved(tmp_path, *scene)) == expected


@pytest.mark.parametrize("iou_type", ["segm", "keypoints"])
@pytest.mark.parametrize("seed", range(4))
def test_results_that_have_boxes_too_are_asked_about_and_sized_by_them(iou_type, seed, tmp_path):
    scene = SCENES[iou_type](seed, boxes=True)
    for given in scene, saved(tmp_path, *scene):
        with pytest.raises(tolok.InputError, match="--iou-type"):
            values(*given)
        for chosen in iou_type, "bbox":
            assert figures(*given, iou_type=chosen) == reference(*scene, chosen)


@every_geometry
@pytest.mark.parametrize("layout", [{"indent": 2, "sort_keys": True}, {"separators": (",", ":")}])
def test_a_large_file_is_lifted_in_parts(iou_type, layout, tmp_path, monkeypatch):
    monkeypatch.setattr(coco_plain, "CHUNK", 500)
    truth, results = SCENES[iou_type](4)
    truth["categories"][0]["keypoints"], truth["categories"][1]["keypoints"] = ["nose"], []
    paths = saved(tmp_path, truth, results, **layout)
    assert coco_plain.read_plain(paths[0].read_bytes(), True, iou_type)
    assert coco_plain.read_plain(paths[1].read_bytes(), False, iou_type)
    assert figures(*paths) == reference(truth, results, iou_type)


def test_keypoints_outside_the_records_are_not_taken_for_theirs(tmp_path):
    truth, results = pose_scene(4)
    truth["images"][0]["keypoints"] = [1, 1, 2] * 17
    assert figures(*saved(tmp_path, truth, results)) == reference(truth, results, "keypoints")
    del truth["annotations"][-1]["keypoints"]
    with pytest.raises(tolok.InputError, match="no 'keypoints'"):
        values(*saved(tmp_path, truth, results))


def test_the_boxes_around_masks():
    scene = mask_scene(1)
    assert figures(*scene, iou_type="bbox") == reference(*scene, "bbox")


def test_another_skeleton():
    scene, sigmas = pose_scene(2, points=4), [0.05, 0.1, 0.2, 0.08]
    assert figures(*scene, sigmas=sigmas) == reference(*scene, "keypoints", kpt_oks_sigmas=np.array(sigmas))
    with pytest.raises(tolok.InputError, match=r"annotation 1 .*--sigmas"):
        values(*scene)


def test_the_corners_of_a_rotated_box_are_read_whatever_its_bbox(tmp_path):
    truth, results = rotated_scene(0)
    expected = reference(truth, results, "obb")
    for each in *truth["annotations"], *results:
        each["bbox"] = [50, 50, 20, 10, 0.6]
    for given in (truth, results), saved(tmp_path, truth, results):
        assert figures(*given, iou_type="obb") == expected


def test_relative_corners(tmp_path):
    truth, results = rotated_scene(0)
    expected = reference(truth, results, "obb")
    for each in results:
        each["poly"] = np.divide(each["poly"], [WIDTH, HEIGHT] * 4).tolist()
    for given in (truth, results), saved(tmp_path, truth, results):
        assert figures(*given) == expected


def test_a_truth_of_corners_alone_gives_upright_boxes_when_asked(tmp_path):
    truth, results = rotated_scene(0)
    objects, upright = (
        [
            {key: each[key] for key in each if key != "poly"} | {"bbox": box_around(each["poly"]).tolist()}
            for each in side
        ]
        for side in (truth["annotations"], results)
    )
    expected = list(values(truth | {"annotations": objects}, upright).values())
    for found in upright, [ours | theirs for ours, theirs in zip(upright, results, strict=True)]:
        for given in (truth, found), saved(tmp_path, truth, found):
            with pytest.raises(tolok.InputError, match=r"has 'poly' .*--iou-type"):
                values(*given)
            assert figures(*given, iou_type="bbox") == expected


@pytest.mark.parametrize("seed", range(4))
def test_yolo_obb(seed, tmp_path):
    truth, results = rotated_scene(seed, ties=False)
    for name, records in ("truth", truth["annotations"]), ("found", results):
        (tmp_path / name).mkdir()
        for image in truth["images"]:
            rows = [
                [
                    each["category_id"] - 1,
                    *np.divide(each["poly"], [WIDTH, HEIGHT] * 4),
                    each.get("score", ""),
                ]
                for each in records
                if each["image_id"] == image["id"]
            ]
            text = "".join(" ".join(map(str, row)) + "\n" for row in rows)
            (tmp_path / name / image["file_name"]).with_suffix(".txt").write_text(text)
    expected = reference(truth, results, "obb")
    metrics = ["map", "map@0.5", "map@0.75"]
    assert figures(tmp_path / "truth", tmp_path / "found", metrics=metrics, names=NAMES) == expected[:3]
    assert figures(truth, tmp_path / "found", names=NAMES) == expected


def part(truth, results, images):
    ids = {image["id"] for image in images}
    objects = [each for each in truth["annotations"] if each["image_id"] in ids]
    return truth | {"images": images, "annotations": objects}, [
        each for each in results if each["image_id"] in ids
    ]


@every_geometry
@pytest.mark.parametrize("is_told", [True, False])
def test_batches_and_saved_tallies_give_the_same_result(iou_type, is_told, tmp_path):
    """The first image has no detection to infer the geometry from, and the last has nothing at all."""
    truth, results = SCENES[iou_type](3)
    truth["images"].append({"id": 99, "file_name": "bare.jpg", "width": WIDTH, "height": HEIGHT})
    options = {"iou_type": iou_type} if is_told else {}
    results = [each for each in results if each["image_id"] != truth["images"][0]["id"]]
    whole, merged = tolok.evaluate(truth, results), tolok.Evaluator(**options)
    for image in truth["images"]:
        shard = tolok.Evaluator(**options)
        shard.update(*part(truth, results, [image]))
        shard.save(tmp_path / "shard.tally")
        merged = merged.merge(tolok.Evaluator.load(tmp_path / "shard.tally", **options))
    assert merged.result().metrics == whole.metrics


@every_geometry
def test_a_slice_is_scored_as_its_images_alone(iou_type):
    truth, results = SCENES[iou_type](5, images=8)
    for at, image in enumerate(truth["images"]):
        image["light"] = ["day", "night"][at % 2]
    result = tolok.evaluate(truth, results, metrics=["map"], by="light", intervals=False)
    assert len(result.slices) == 2
    for each, start in zip(sorted(result.slices, key=lambda each: each.value), (0, 1), strict=True):
        expected = reference(*part(truth, results, truth["images"][start::2]), iou_type)[0]
        assert each.metrics["map"].value == pytest.approx(expected, abs=1e-12)


@every_geometry
def test_comparison_tables_and_the_page(iou_type, tmp_path):
    truth, results = SCENES[iou_type](7)
    result = tolok.evaluate(truth, results, baseline=results[::2], metrics=["map"])
    gain = reference(truth, results, iou_type)[0] - reference(truth, results[::2], iou_type)[0]
    assert result.comparisons[0].difference == pytest.approx(gain, abs=1e-12)
    result.save(tmp_path / "page.html")
    tally = tally_of(truth, results)
    for name in FAMILY.tables(tally.task):
        assert len(set(map(len, table(tally, name).values()))) == 1


@pytest.mark.parametrize(
    ("iou_type", "fault", "words"),
    [
        ("segm", {"segmentation": [[1, 2, 30, 40]]}, "at least three points"),
        ("segm", {"segmentation": [[1, 2, 30, 40, 5, 6, 7]]}, "at least three points"),
        ("segm", {"segmentation": [[1, 2, 30, 40, 5, 1e300]]}, "huge"),
        ("segm", {"segmentation": [[1, 2, 30, 40, 5, None]]}, "missing|number"),
        ("segm", {"segmentation": {"size": [4, 5], "counts": [10, 10]}}, "but its image is"),
        ("segm", {"segmentation": {"size": [HEIGHT, WIDTH], "counts": [10, 10]}}, "do not add up"),
        ("segm", {"segmentation": {"size": [HEIGHT, WIDTH], "counts": "a1é"}}, "damaged"),
        ("segm", {"segmentation": {"size": [1, 2], "counts": [0.5, 1.5]}}, "damaged|list of polygons"),
        ("segm", {"segmentation": {"size": [2**16, 2**15], "counts": [2**31]}}, "2,147,483,647 pixels"),
        ("segm", {"segmentation": "mask.png"}, "list of polygons"),
        ("segm", {"segmentation": []}, "no 'segmentation'"),
        ("keypoints", {"keypoints": [1, 2, 2] * 16}, "48 numbers"),
        ("obb", {"poly": [0, 0, 9, 9, 9, 0, 0, 9]}, "cross"),
        ("obb", {"poly": [0, 0, 9, 9, 9, 0]}, "four corners"),
    ],
)
@pytest.mark.parametrize("record", ["annotation", "result"])
def test_bad_geometry_names_its_record(iou_type, fault, words, record, tmp_path):
    truth, results = SCENES[iou_type](0)
    (results if record == "result" else truth["annotations"])[2].update(fault)
    for given in (truth, results), saved(tmp_path, truth, results):
        with pytest.raises(tolok.InputError, match=f"{record} 3 .*({words})"):
            values(*given)


@pytest.mark.parametrize("sides", [(0,), (1,), (0, 1)])
def test_relative_keypoints_in_coco_are_refused(sides, tmp_path):
    """Beside areas in pixels, any two of them would match."""
    truth, results = pose_scene(0)
    for side in sides:
        for each in (truth["annotations"], results)[side]:
            each["keypoints"] = (np.reshape(each["keypoints"], (-1, 3)) / [640, 480, 1]).ravel().tolist()
    for given in (truth, results), saved(tmp_path, truth, results):
        with pytest.raises(tolok.InputError, match="keypoints are relative"):
            tolok.evaluate(*given)


@every_geometry
def test_whole_numbers_that_were_saved_as_floats(iou_type, tmp_path):
    truth, results = SCENES[iou_type](1)
    as_floats = json.loads(json.dumps([truth, results]), parse_int=float)
    assert list(values(*saved(tmp_path, *as_floats)).values()) == figures(truth, results)


def test_a_point_at_the_origin_without_a_visibility_is_not_labelled():
    true, found = np.zeros((2, 1, 17, 2))
    true[0, 0], found[0, 0] = (20, 20), (90, 90)
    boxes = {"boxes": [[10, 10, 100, 100]], "labels": [1]}
    truth, pred = [boxes | {"keypoints": true}], [boxes | {"keypoints": found, "scores": [0.9]}]
    assert tolok.evaluate(truth, pred, iou_type="keypoints")["map"].value == 0


def test_masks_that_spell_a_tag_are_not_read_as_a_table(tmp_path):
    (path := tmp_path / "found.json").write_text(
        '[{"category_id": 1, "segmentation": {"counts": "3\\\\O;"}}]'
    )
    assert not spans._may_hold_entities(Source(path, "pred"), has_ids=False)
