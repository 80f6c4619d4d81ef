"""Audits of rankers and detectors."""

import json

import numpy as np
import pytest

import tolok
from tests.audits.helpers import codes, finding
from tests.internals import is_apart
from tests.samples import sample


def tastes(seed, users=200):
    """Each user's five items, most of them hits that everyone likes."""
    random, chance = np.random.default_rng(seed), 1 / np.arange(1, 301) ** 1.3
    return {
        user: random.choice(300, 5, replace=False, p=chance / chance.sum()).tolist() for user in range(users)
    }


def test_popularity_is_shown_and_only_warned_of():
    truth = tastes(0)
    result = tolok.evaluate(
        truth, {user: list(range(10)) for user in truth}, task="ranking", require="precision@10 >= 10%"
    )
    assert (result.verdict, codes(result)) == ("pass", {"no_better_than_trivial", "weak_targets"})
    assert result.audit.trivial.values["precision@10"] == pytest.approx(
        result["precision@10"].value, abs=0.02
    )
    personal = {user: list(dict.fromkeys([*items[:4], *range(10)])) for user, items in truth.items()}
    assert codes(tolok.evaluate(truth, personal, task="ranking")) == set()
    assert "too_good" in codes(tolok.evaluate(truth, truth, task="ranking"))


def test_shared_users_are_no_leak_but_shared_pairs_are():
    cases = sample("ranking")
    train = {user: ["seen before"] for user in cases.cases["truth"]}
    assert is_apart(cases.evaluate(train=train))
    train["u3"] += list(cases.cases["truth"]["u3"])[:1]
    result = cases.evaluate(train=train, require="ndcg@10 >= 0.1")
    assert (result.verdict, finding(result, "train_overlap").evidence["shared"]) == ("invalid", 1)


def coco(names, seed, classes=(1, 2)):
    """Ids start from 1, as in every export."""
    random = np.random.default_rng(seed)
    return {
        "images": [
            {"id": at, "file_name": name, "width": 400, "height": 400} for at, name in enumerate(names, 1)
        ],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
        "annotations": [
            {
                "image_id": 1 + at // 2,
                "category_id": int(random.choice(classes)),
                "bbox": random.uniform(10, 190, 4).tolist(),
            }
            for at in range(2 * len(names))
        ],
    }


@pytest.fixture
def detect(tmp_path):
    def run(test, **context):
        found = [each | {"score": 0.9} for each in test["annotations"][::2]]
        for name, content in {"truth": test, "pred": found, **context}.items():
            if isinstance(content, dict) or name == "pred":
                (tmp_path / f"{name}.json").write_text(json.dumps(content))
                context[name] = tmp_path / f"{name}.json"
        return tolok.evaluate(**context, intervals=False)

    return run


NAMES = [f"street_{7 * at + 100}.jpg" for at in range(60)]
OTHERS = [f"park_{at}x.jpg" for at in range(60)]
NUMBERED = [f"{at:06}.jpg" for at in range(60)]


def test_ids_and_names_that_restart_are_no_leak(detect):
    for ours, theirs in ((NAMES, OTHERS), (NUMBERED, NUMBERED)):
        result = detect(coco(ours, 0), train=coco(theirs, 1))
        assert (codes(result), is_apart(result)) == (set(), True)
    assert is_apart(detect(coco(NUMBERED, 0), train=NUMBERED)) is None


@pytest.mark.parametrize(
    ("ours", "train", "shared"),
    [
        (NAMES, coco(OTHERS + NAMES[:3], 1), 3),
        (NAMES, ["images/STREET_100.JPG", "street_107_jpg.rf.0a1b2c.jpg", "park.jpg"], 2),
        (NUMBERED, coco(NUMBERED[:20], 0), 20),
        (NAMES, coco(OTHERS[:5], 0), 5),
        ([f"img{at}.jpg" for at in range(60)], ["img1.jpg"], 1),
    ],
    ids=["by name", "a list of names", "numbered, by their boxes", "renamed", "one name is no numbering"],
)
def test_shared_images(detect, ours, train, shared):
    assert finding(detect(coco(ours, 0), train=train), "train_overlap").evidence["shared"] == shared


def test_training_images_as_yolo_labels_a_list_or_pictures(detect, tmp_path):
    test = coco(NUMBERED, 0)
    for name in ("labels", "pictures"):
        (tmp_path / name).mkdir()
    for each in test["annotations"][:8]:
        x, y, w, h = np.array(each["bbox"]) / 400
        with open(tmp_path / "labels" / f"{each['image_id'] - 1:06}.txt", "a") as file:
            file.write(f"0 {x + w / 2:.6f} {y + h / 2:.6f} {w:.6f} {h:.6f}\n")
    assert finding(detect(test, train=tmp_path / "labels"), "train_overlap").evidence["shared"] == 4
    (tmp_path / "pictures" / NAMES[0]).touch()
    (tmp_path / "train.txt").write_text(f"./images/{NAMES[0]}\n")
    for train in ("pictures", "train.txt"):
        assert (
            finding(detect(coco(NAMES, 0), train=tmp_path / train), "train_overlap").evidence["shared"] == 1
        )


def test_images_without_detections_are_not_named():
    truth = coco(NAMES, 0)
    result = tolok.evaluate(truth, [truth["annotations"][0] | {"score": 0.9}], intervals=False)
    assert "street" not in finding(result, "images_without_detections").message


def test_another_mix_of_objects(detect):
    assert "'dog'" in finding(detect(coco(NAMES, 0), reference=coco(OTHERS, 1, [1])), "shift").message


def test_a_detector_that_returns_the_truth():
    truth = sample("detection").cases["truth"]
    found = [each | {"scores": np.ones(len(each["labels"]))} for each in truth]
    assert "too_good" in codes(tolok.evaluate(truth, found, intervals=False))
