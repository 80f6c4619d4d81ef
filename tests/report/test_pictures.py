"""The pictures of a detector's page, in headless Chromium."""

import io

import numpy as np
import pytest
import shapely
from PIL import Image

import tolok
from tests.detection.shapes import encoded
from tests.report.test_browser import PHONE, browser, opened  # noqa: F401 (fixtures)

WIDTH, HEIGHT = 400, 300
HOSTILE = '</style><b id="c1">'
Y, X = np.mgrid[:HEIGHT, :WIDTH]


def shape(iou_type, x, y):
    """A ring, a diamond or three points, 80 pixels across, around this spot."""
    if iou_type == "segm":
        distance = np.hypot(X + 0.5 - x, Y + 0.5 - y)
        return {"segmentation": encoded((distance < 40) & (distance > 15))}
    if iou_type == "obb":
        return {"poly": [x - 40, y, x, y - 40, x + 40, y, x, y + 40]}
    points = {"keypoints": [x - 40, y - 40, 2, x, y, 2, x + 40, y + 40, 2]} if iou_type == "keypoints" else {}
    return {"bbox": [x - 40, y - 40, 80, 80], **points}


def park(iou_type, folder):
    """In image 1 a cat is found twice and a dog is missed. In image 2 a dog is seen where there is none."""
    for image in 1, 2:
        Image.new("RGB", (WIDTH, HEIGHT)).save(folder / f"{image}.png")

    def record(image, label, *spot):
        return {"image_id": image, "category_id": label, **shape(iou_type, *spot)}

    truth = {
        "images": [{"id": at, "file_name": f"{at}.png", "width": WIDTH, "height": HEIGHT} for at in (1, 2)],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": HOSTILE}],
        "annotations": [record(1, 1, 100, 100), record(1, 2, 300, 200)],
    }
    results = [record(*each) | {"score": 0.9} for each in [(1, 1, 100, 100)] * 2 + [(2, 2, 200, 150)]]
    options = {"sigmas": "0.05,0.05,0.05"} if iou_type == "keypoints" else {}
    return tolok.evaluate(truth, results, iou_type=iou_type, images=folder, intervals=False, **options)


@pytest.mark.parametrize(
    ("iou_type", "painted", "bare"),
    [
        ("bbox", [(160, 170), (240, 170)], [(200, 150), (180, 160)]),
        ("segm", [(228, 150), (200, 178)], [(200, 150), (236, 186)]),
        ("obb", [(200, 150), (220, 170)], [(236, 186), (164, 186)]),
        ("keypoints", [(200, 150), (240, 190)], [(220, 170), (180, 170)]),
    ],
)
def test_each_geometry_is_drawn_where_it_lies(opened, tmp_path, iou_type, painted, bare):  # noqa: F811
    with opened(park(iou_type, tmp_path)) as page:
        shot = Image.open(io.BytesIO(page.locator(".picture").nth(1).screenshot())).convert("RGB")
    red = np.array(shot.resize((WIDTH, HEIGHT)))[..., 0]
    assert all(red[y - 1 : y + 2, x - 1 : x + 2].max() > 20 for x, y in painted)
    assert all(red[y, x] < 10 for x, y in bare)


def test_the_filter_needs_no_script(opened, tmp_path):  # noqa: F811
    with opened(park("segm", tmp_path), java_script_enabled=False, viewport=PHONE) as page:

        def shown(label, outcome):
            page.select_option("[name=class]", label=label)
            page.select_option("[name=outcome]", label=outcome)
            figures, shapes = (page.locator(f"#pictures {tag}:visible").count() for tag in ("figure", "g"))
            assert page.locator(".nothing").is_visible() == (not figures)
            return figures, shapes, page.locator(".picture span:visible").all_inner_texts()

        assert shown("cat", "all") == (1, 2, ["cat: duplicate"])
        assert shown("cat", "found") == (1, 1, [])
        assert shown("cat", "missed") == (0, 0, [])
        assert shown(HOSTILE, "all") == (2, 2, [f"{HOSTILE}: missed", f"{HOSTILE}: background"])
        assert shown("all", "background") == (1, 1, [f"{HOSTILE}: background"])
        assert shown("all", "all")[:2] == (2, 4)
        assert page.locator("#pictures").bounding_box()["width"] <= PHONE["width"]


def test_an_outline_follows_its_mask(tmp_path):
    (outline,) = park("segm", tmp_path).table("pictures").filter(image="2.png")["outline"]
    outer, hole = (
        shapely.Polygon([point.split(",") for point in ring.strip("Z").split()])
        for ring in outline.split("M")[1:]
    )
    ring = shapely.Point(200, 150).buffer(40) - shapely.Point(200, 150).buffer(15)
    assert ((outer - hole) ^ ring).area < 0.05 * ring.area


def test_a_page_of_crowded_noisy_pictures_stays_small(tmp_path):
    rng, images, records = np.random.default_rng(0), range(13), []
    for image in images:
        Image.fromarray(rng.integers(256, size=(480, 640, 3), dtype=np.uint8)).save(tmp_path / f"{image}.bmp")
        for _ in range(100):
            turns = np.linspace(0, 2 * np.pi, 30, endpoint=False)
            ring = np.c_[np.cos(turns), np.sin(turns)] * rng.uniform(8, 20, (30, 1)) + rng.uniform(40, 440, 2)
            label = int(rng.integers(1203))
            records.append({"image_id": image, "category_id": label, "segmentation": [ring.ravel().tolist()]})
    truth = {
        "images": [{"id": image, "width": 640, "height": 480} for image in images],
        "categories": [{"id": label, "name": f"a long name {label}"} for label in range(1203)],
        "annotations": records[::10],
    }
    results = [each | {"score": rng.uniform(0.5, 1)} for at, each in enumerate(records) if at % 10]
    tolok.evaluate(truth, results, images=tmp_path, intervals=False).save(path := tmp_path / "report.html")
    page = path.read_text()
    assert page.count("data:image/jpeg") == 12 and page.count('<g class="missed"') == 120
    assert path.stat().st_size < 1_500_000
