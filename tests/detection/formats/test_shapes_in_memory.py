"""Masks, keypoints and rotated boxes as arrays, and as the libraries' own objects hold them."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from pycocotools import mask as rle

import tolok
from tests.detection.formats.test_bad_input import refused
from tests.detection.formats.test_shape_files import centred, turned_scene
from tests.detection.formats.writers import corners
from tests.detection.scenes import NAMES, values
from tests.detection.shapes import HEIGHT, WIDTH, filled, mask_scene, pose_scene, reference
from tests.detection.test_geometries import figures


def dense(record):
    mask = record["segmentation"]
    mask = filled(mask) if isinstance(mask, list) else mask
    return rle.decode(rle.frPyObjects(mask, HEIGHT, WIDTH) if isinstance(mask["counts"], list) else mask) > 0


FIELDS = {
    "labels": ("category_id", lambda each: each["category_id"], ()),
    "scores": ("score", lambda each: each["score"], ()),
    "area": ("area", lambda each: each["area"], ()),
    "iscrowd": ("iscrowd", lambda each: each["iscrowd"], ()),
    "boxes": ("bbox", lambda each: corners(each["bbox"]), (4,)),
    "masks": ("segmentation", dense, (HEIGHT, WIDTH)),
    "keypoints": ("keypoints", lambda each: each["keypoints"], (17, 3)),
}


def arrays(truth, records, fields=FIELDS):
    images = []
    for image in truth["images"]:
        own = [each for each in records if each["image_id"] == image["id"]]
        held = {name: field for name, field in fields.items() if field[0] in records[0]}
        images.append(
            {name: np.reshape(list(map(get, own)), (-1, *shape)) for name, (_, get, shape) in held.items()}
            | {"image_id": image["id"]}
        )
    return images


class Tensor:
    """What is used of PyTorch's tensors."""

    def __init__(self, values):
        self.values, self.dtype, self.shape = values, values.dtype, values.shape

    def detach(self):
        return self

    cpu = detach

    def numpy(self):
        return self.values

    def __len__(self):
        return len(self.values)

    def __iter__(self):
        return map(Tensor, self.values)


@pytest.mark.parametrize(
    "form",
    [
        lambda masks: masks,
        lambda masks: list(masks.astype(np.uint8) * np.uint8(255)),
        lambda masks: Tensor(np.where(masks, 0.6, 0.4).astype(np.float32)[:, None]),
        lambda masks: [rle.encode(np.asfortranarray(each, np.uint8)) for each in masks],
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_masks(form, seed):
    truth, results = mask_scene(seed)
    objects, found = arrays(truth, truth["annotations"]), arrays(truth, results)
    found = [each | {"masks": form(each["masks"])} for each in found]
    assert figures(objects, found) == reference(truth, results, "segm")
    assert figures(truth, found) == reference(truth, results, "segm")
    assert figures(objects, found, iou_type="bbox") == reference(truth, results, "bbox")


def test_true_masks_without_boxes_give_the_boxes_around_them():
    mask = np.pad(np.ones((1, 4, 6), bool), [(0, 0), (2, 3), (5, 1)])
    found = [{"boxes": [[5, 2, 11, 6]], "labels": [1], "scores": [0.9]}]
    assert values([{"masks": mask, "labels": [1]}], found, "map") == {"map": 1}


@pytest.mark.parametrize(("iou_type", "scene"), [("segm", mask_scene), ("keypoints", pose_scene)])
@pytest.mark.parametrize("boxes", [False, True])
def test_whole_and_in_batches(iou_type, scene, boxes):
    truth, results = scene(3, boxes=boxes)
    results = [each for each in results if each["image_id"] != truth["images"][0]["id"]]
    sides = arrays(truth, truth["annotations"]), arrays(truth, results)
    expected, options = reference(truth, results, iou_type), {"iou_type": iou_type} if boxes else {}
    assert figures(*sides, **options) == expected
    batches = tolok.Evaluator(intervals=False, **options)
    for objects, found in zip(*sides, strict=True):
        batches.update([objects], [found])
        found["masks" if iou_type == "segm" else "keypoints"][:] = 0  # the caller may fill it again
    assert [each.value for each in batches.result().metrics.values()] == pytest.approx(expected, abs=1e-12)


def test_masks_are_never_dense_all_at_once():
    mask = np.pad(np.ones((100, 100), np.float32), 206)
    images = [{"masks": np.broadcast_to(mask, (10, 512, 512)), "labels": [1] * 10}] * 10
    found = [each | {"scores": np.linspace(0.1, 0.9, 10)} for each in images]
    values(images[:1], found[:1], "map")
    tracemalloc.start()
    assert values(images, found, "map") == {"map": 1}
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * mask.size / 4


@pytest.mark.parametrize(
    ("boxes", "more", "options"),
    [
        ((lambda each: each["poly"], (4, 2)), {}, {}),
        ((lambda each: each["poly"], (8,)), {}, {}),
        ((lambda each: [*centred(each), np.radians(each["degrees"])], (5,)), {}, {"angle_unit": "radians"}),
        (FIELDS["boxes"][1:], {"angles": ("bbox", lambda r: r["degrees"], ())}, {"angle_unit": "degrees"}),
    ],
)
def test_rotated_boxes(boxes, more, options):
    truth, results = turned_scene(2)
    fields, expected = FIELDS | {"boxes": ("bbox", *boxes)} | more, reference(truth, results, "obb")
    objects, found = arrays(truth, truth["annotations"], fields), arrays(truth, results, fields)
    assert figures(truth, found, **options) == expected
    batches = tolok.Evaluator(intervals=False, **options)
    for pair in zip(objects, found, strict=True):
        batches.update(*([each] for each in pair))
    assert [each.value for each in batches.result().metrics.values()] == pytest.approx(expected, abs=1e-12)


def ultralytics(image):
    """Its masks are of the model's input: here twice the image's size, with a margin on either side."""
    about = {"conf": image["scores"], "cls": image["labels"] - 1}
    result = {"orig_shape": (HEIGHT, WIDTH), "names": dict(enumerate(NAMES)), "masks": None}
    result["path"] = f"im{image['image_id']:02}.jpg"
    if "masks" in image and len(image["masks"]):
        masks = np.pad(image["masks"].repeat(2, 1).repeat(2, 2), [(0, 0), (0, 0), (15, 16)])
        result["masks"] = SimpleNamespace(data=Tensor(masks.astype(np.uint8)))
    if "keypoints" in image:
        result["keypoints"] = SimpleNamespace(data=Tensor(image["keypoints"]))
    if image["boxes"].ndim == 3:
        return SimpleNamespace(obb=SimpleNamespace(xyxyxyxy=image["boxes"], xywhr=..., **about), **result)
    return SimpleNamespace(boxes=SimpleNamespace(xyxy=image["boxes"], **about), **result)


def detectron2(image):
    boxes = image.get("anticlockwise", image["boxes"])
    fields = {"pred_boxes": SimpleNamespace(tensor=Tensor(boxes)), "scores": image["scores"]}
    fields |= {"pred_classes": image["labels"] - 1}
    if "masks" in image:
        fields["pred_masks"] = Tensor(image["masks"])
    if "keypoints" in image:
        fields["pred_keypoints"] = Tensor(np.add(image["keypoints"], [0.5, 0.5, 0]))
    instances = SimpleNamespace(image_size=(HEIGHT, WIDTH), get_fields=lambda: fields)
    return {"instances": instances, "image_id": image["image_id"]}


def mmdetection(image):
    fields = {"bboxes": image["boxes"], "labels": image["labels"] - 1, "masks": Tensor(image["masks"])}
    fields |= {"scores": 1 - image["scores"], "mask_scores": image["scores"]}
    return SimpleNamespace(pred_instances=SimpleNamespace(**fields), img_id=image["image_id"])


@pytest.mark.parametrize(
    ("library", "iou_type"),
    [(each, kind) for each in (ultralytics, detectron2) for kind in ("segm", "keypoints", "obb")]
    + [(mmdetection, "segm")],
)
def test_what_the_libraries_return(library, iou_type):
    fields, options = FIELDS, {"names": NAMES}
    if iou_type == "obb":
        truth, results = turned_scene(4)
        fields = fields | {"boxes": ("poly", lambda each: each["poly"], (4, 2))}
        fields["anticlockwise"] = "poly", lambda each: [*centred(each), -each["degrees"]], (5,)
    else:
        truth, results = (mask_scene if iou_type == "segm" else pose_scene)(4, boxes=True)
    found = list(map(library, arrays(truth, results, fields)))
    if iou_type != "obb":
        refused("--iou-type", truth, found, **options)
        options["iou_type"] = iou_type
    assert figures(truth, found, **options) == reference(truth, results, iou_type)


def test_the_masks_per_class_of_mmdetection_2():
    truth, results = mask_scene(5, boxes=True)
    found = {}
    for image in arrays(truth, results):
        rows, chosen = np.c_[image["boxes"], image["scores"]], [image["labels"] == at for at in range(1, 5)]
        found[image["image_id"]] = [rows[each] for each in chosen], [list(image["masks"][c]) for c in chosen]
    assert figures(truth, found, names=NAMES, iou_type="segm") == reference(truth, results, "segm")


def test_the_summary_of_ultralytics():
    points = {"x": [2, 12, 12, 2], "y": [2, 2, 8, 8]}
    record = {"name": "cat", "confidence": 0.9, "box": {"x1": 2, "y1": 2, "x2": 12, "y2": 8}}
    truth = {"labels": ["cat"], "boxes": [[2, 2, 12, 8]], "width": 20, "height": 10}
    truth |= {"masks": np.pad(np.ones((1, 6, 10)), [(0, 0), (2, 2), (2, 8)])}
    truth |= {"keypoints": [np.transpose([points["x"], points["y"]])]}
    assert values([truth], [[record | {"segments": points}]], "map", iou_type="segm") == {"map": 1}
    posed = [[record | {"keypoints": points | {"visible": [0.5] * 4}}]]
    assert values([truth], posed, "map", iou_type="keypoints", sigmas=[0.1] * 4) == {"map": 1}


@pytest.mark.parametrize(
    ("iou_type", "fault", "said"),
    [
        ("segm", {"masks": np.ones((2, 8, 9))}, r"predictions\[0\]\['masks'\] has 2 entries for 1 boxes"),
        ("segm", {"masks": np.ones((1, 9, 8))}, "box 0: the mask is 8 wide and 9 high"),
        ("segm", {"masks": np.ones((1, 8))}, r"box 0: .*\(objects, height, width\)"),
        ("segm", {"masks": np.linspace(-4, 4, 72).reshape(1, 8, 9)}, "box 0: .*logits"),
        ("segm", {"masks": np.arange(72).reshape(1, 8, 9)}, "box 0: .*from 0 to 71"),
        ("segm", {"masks": np.full((1, 8, 9), np.nan)}, "box 0: .*nan"),
        ("segm", {"segmentation": np.ones((1, 9, 8))}, "box 0: the mask is 8 wide"),
        ("segm", {"masks": 3}, "an entry for each object"),
        ("segm", {}, "No masks"),
        ("keypoints", {"keypoints": np.ones((1, 16, 3))}, r"\[0\]\['keypoints'\].*--sigmas"),
        ("keypoints", {"keypoints": np.full((1, 17, 3), np.nan)}, "box 0: .*NaN"),
        ("keypoints", {"keypoints": np.full((1, 17, 2), 0.5)}, "keypoints are relative"),
        (
            "keypoints",
            {"boxes": [[0, 0, 0.5, 0.5]], "keypoints": np.full((1, 17, 2), 7), "width": 9, "height": 8},
            "boxes are relative",
        ),
        (None, {"boxes": [[4, 4, 2, 2, 30]]}, "--angle-unit"),
        (None, {"boxes": [[0, 0, 9, 9, 9, 0, 0, 9]]}, "box 0: the sides of the box cross"),
    ],
)
def test_bad_shapes_name_their_record(iou_type, fault, said):
    found = {"boxes": [[0, 0, 9, 8]], "labels": [1], "scores": [0.9]}
    truth = {"boxes": [[0, 0, 9, 8]], "labels": [1], "masks": np.ones((1, 8, 9))}
    truth |= {"keypoints": np.ones((1, 17, 3))} | ({} if iou_type else {"boxes": [[0, 0, 9, 0, 9, 8, 0, 8]]})
    refused(said, [truth], [found | fault], iou_type=iou_type)


def test_masks_and_keypoints_without_boxes_are_asked_about():
    image = {"labels": [1], "masks": np.ones((1, 8, 9)), "keypoints": np.ones((1, 17, 3))}
    refused("several geometries", [image], [image | {"scores": [0.9]}])
    refused("need their objects' 'boxes'", [image], [image | {"scores": [0.9]}], iou_type="keypoints")
