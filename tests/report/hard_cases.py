"""Results that are hard to draw or to lay out, each made once."""

from functools import cache

import numpy as np

import tolok

SHELVES = ["Laptops", "Desktops", "Monitors", "Keyboards", "Printers", "Routers"]
NAMES = {
    "long": [
        f"Electronics > Computers & Accessories > {each} > Refurbished and open box" for each in SHELVES
    ],
    "Chinese and Japanese": [
        *("家用电器和厨房用品", "计算机及办公设备", "運動と屋外レジャー用品", "ベビー・マタニティ用品"),
        *("图书音像与电子书", "ファッション小物", "食品饮料与生鲜", "自動車とバイク用品"),
        *("美妆个护清洁", "おもちゃとホビー", "宠物生活用品"),
    ],
    "sixteen": [
        f"{kind} {part}"
        for kind in ("WORN", "CRACKED", "مكسور", "Ржавый")
        for part in ("HOUSING", "MOWER WHEEL", "shaft", "seal")
    ],
}


@cache
def named(which):
    """A classifier with counts of four digits, and scores for each class."""
    rng, names = np.random.default_rng(0), NAMES[which]
    truth = rng.integers(len(names), size=1500 * len(names))
    odds = np.exp(3 * np.eye(len(names))[truth] + rng.normal(size=(len(truth), len(names))))
    score = odds / odds.sum(axis=1, keepdims=True)
    return tolok.evaluate(np.array(names)[truth], score=score, classes=names, metrics="accuracy")


def wild_numbers(size=900, wild=(1e6,)):
    rng = np.random.default_rng(0)
    truth = rng.normal(100, 20, size)
    pred = truth + rng.normal(0, 5, size)
    pred[: len(wild)] = wild
    return truth, pred


@cache
def wild():
    return tolok.evaluate(*wild_numbers(), metrics="mae")


@cache
def crowded_scores():
    """Every score is above 0.9999."""
    rng = np.random.default_rng(0)
    truth = rng.random(2000) < 0.3
    return tolok.evaluate(
        truth, score=1 / (1 + np.exp(-14 - 3 * truth - rng.normal(size=2000))), metrics="roc_auc"
    )


@cache
def blind_detector():
    """It never sees the commonest class, and floods the images with faint boxes of rare ones."""
    truth, pred = [], []
    for image in range(20):
        boxes = np.array([[20 * at, 0, 20 * at + 10, 10] for at in range(10)])
        labels = ["person"] * 3 + [f"rare {at}" for at in range(7)]
        truth.append({"boxes": boxes, "labels": labels})
        scores = [0.9 if (image + at) % 3 else 0.2 for at in range(7)] + [0.1] * 7
        found = np.vstack([np.add(boxes[3:], [0, 0, 0, 30 * (image == 0)]), boxes[3:] + 500])
        pred.append({"boxes": found, "labels": labels[3:] * 2, "scores": scores})
    return tolok.evaluate(truth, pred, task="detection", threshold=0.5, intervals=False)


@cache
def unequal_groups():
    rng = np.random.default_rng(0)
    group = rng.choice(3, 900, p=[0.6, 0.3, 0.1])
    truth = rng.random(900) < 0.5
    data = {"truth": truth, "pred": truth ^ (rng.random(900) < 0.05 + 0.1 * group)}
    data["shelf"] = np.array(NAMES["long"])[group]
    return tolok.evaluate(data=data, require="gap(recall, shelf) <= 10%"), data


@cache
def three_grades():
    rng = np.random.default_rng(0)
    data = {
        "correct": rng.random(600) < 0.7,
        "style": rng.integers(1, 6, 600),
        "seconds": rng.gamma(2, 2, 600),
    }
    data["seconds"][0] = 900
    return tolok.evaluate(data=data, task="graded", grade_col=list(data), grade_range="style=1,5")


@cache
def lenient_judge():
    rng = np.random.default_rng(0)
    style = rng.integers(1, 6, 600)
    judge, trusted = (
        (style + rng.integers(0, 2, 600)).clip(1, 5),
        np.where(np.arange(600) < 200, style, np.nan),
    )
    return tolok.evaluate(grade=judge, trusted=trusted, grade_range="1,5")


@cache
def forecast():
    return tolok.check("examples/demand_forecast/tolok.toml")
