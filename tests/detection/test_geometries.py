"""Masks, keypoints and rotated boxes, from the input to the result."""

import json

import numpy as np
import pytest

import tolok
from tests.detection.scenes import NAMES, table, tally_of, values
from tests.detection.shapes import HEIGHT, SCENES, WIDTH, mask_scene, pose_scene, reference, rotated_scene
from tolok.tasks.detection.family import FAMILY

every_geometry = pytest.mark.parametrize("iou_type", SCENES)


def saved(folder, truth, results):
    for name, content in ("truth.json", truth), ("found.json", results):
        (folder / name).write_text(json.dumps(content))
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


def test_the_boxes_around_masks():
    scene = mask_scene(1)
    assert figures(*scene, iou_type="bbox") == reference(*scene, "bbox")


def test_another_skeleton():
    scene, sigmas = pose_scene(2, points=4), [0.05, 0.1, 0.2, 0.08]
    assert figures(*scene, sigmas=sigmas) == reference(*scene, "keypoints", kpt_oks_sigmas=np.array(sigmas))
    with pytest.raises(tolok.InputError, match=r"annotation 1 .*--sigmas"):
        values(*scene)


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
def test_batches_and_saved_tallies_give_the_same_result(iou_type, tmp_path):
    truth, results = SCENES[iou_type](3)
    results = [each for each in results if each["image_id"] != truth["images"][0]["id"]]
    whole, merged = tolok.evaluate(truth, results), tolok.Evaluator(iou_type=iou_type)
    for image in truth["images"]:
        shard = tolok.Evaluator(iou_type=iou_type)
        shard.update(*part(truth, results, [image]))
        shard.save(tmp_path / "shard.tally")
        merged = merged.merge(tolok.Evaluator.load(tmp_path / "shard.tally", iou_type=iou_type))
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
