"""Made-up populations to draw test sets from. Each function gives the keywords of `tolok.evaluate`.

A `baseline` among them makes the scenario a paired one.
"""

import numpy as np
from scipy.special import expit, logit, ndtri

from benchmarks.scenes import as_coco, federate, make_job
from benchmarks.shaped_scenes import as_shaped_coco

ROWS = 400_000
USERS = 40_000
IMAGES = 10_000

ERRORS = {
    "normal": lambda rng: rng.normal(size=ROWS),
    "skewed": lambda rng: rng.exponential(size=ROWS) - 1,
    "lognormal": lambda rng: rng.lognormal(size=ROWS),
    "t3": lambda rng: rng.standard_t(3, ROWS),
    "uneven": lambda rng: rng.normal(size=ROWS) * rng.uniform(0.2, 2, ROWS),
    "whole": lambda rng: rng.normal(0, 0.75, ROWS).round(),
    "outliers": lambda rng: rng.normal(size=ROWS) * np.where(rng.random(ROWS) < 0.01, 10, 1),
}


def groups(rng, unequal):
    """Ten rows each or, if unequal, lognormal numbers of them. Also each row's group's log size."""
    size = rng.normal(size=ROWS)
    rows = np.ceil(6 * np.exp(size)).astype(int) if unequal else np.full(ROWS, 10)
    group = np.repeat(np.arange(ROWS), rows)[:ROWS]
    return group, size[group] if unequal else rng.normal(size=ROWS)[group]


def design(rng, units):
    """The keywords for these units, and a standard normal hardness per row that goes with them."""
    if units == "rows":
        return {}, rng.normal(size=ROWS)
    if units == "weights":  # heavy rows are harder
        heft = rng.normal(size=ROWS)
        return {"weight": np.exp(heft)}, 0.3 * heft + np.sqrt(0.91) * rng.normal(size=ROWS)
    group, size = groups(rng, unequal=units == "unequal groups")
    shared = 0.3 * size + np.sqrt(0.91) * rng.normal(size=ROWS)[group]  # and so are large groups
    return {"group": group}, (shared + rng.normal(size=ROWS)) / np.sqrt(2)


def binary(rng, auc, prevalence=0.4, units="rows", sharpness=1.0, noise=0.0, baseline=None):
    """Normal scores with this AUC, calibrated if `sharpness` is 1. `noise` flips true labels."""
    keywords, hardness = design(rng, units)
    truth = rng.random(ROWS) < prevalence

    def probability(auc, hardness):
        apart = np.sqrt(2) * ndtri(auc)
        return expit(
            sharpness * (apart * (apart / 2 - hardness) * np.where(truth, 1, -1) + logit(prevalence))
        )

    keywords["score"] = probability(auc, hardness)
    if baseline:
        keywords["baseline"] = probability(baseline, 0.8 * hardness + 0.6 * rng.normal(size=ROWS))
    return keywords | {"truth": truth ^ (rng.random(ROWS) < noise)}


def regressed(rng, share, jitter=0.0):
    """The baseline with some `jitter` in its logits, and a `share` of cases that it now gets wholly wrong."""
    keywords = binary(rng, 0.98)
    old = keywords["score"]
    new = expit(logit(old) + jitter * rng.normal(size=ROWS)) if jitter else old
    return keywords | {"baseline": old, "score": np.where(rng.random(ROWS) < share, 1 - new, new)}


def impostors(rng, share):
    """A near-perfect model that gives a few negatives its very highest scores."""
    truth = rng.random(ROWS) < 0.1
    lift = np.where(truth, 5, 12 * (rng.random(ROWS) < share))
    return {"truth": truth, "score": expit(rng.normal(size=ROWS) + lift - 3)}


def multiclass(rng, classes, skill, tail=0.0):
    """With a `tail`, class k is as common as 1 / k**tail, and the rarer classes are harder."""
    rows = ROWS // 4
    share = 1 / np.arange(1, classes + 1) ** tail
    truth = rng.choice(classes, rows, p=share / share.sum())
    logits = skill * (rng.normal(size=(rows, classes)) + skill * np.eye(classes)[truth]) + np.log(share)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return {"truth": truth, "score": odds / odds.sum(axis=1, keepdims=True)}


def multilabel(rng, skill, units="rows", baseline=None):
    rows = ROWS // 4
    truth = rng.random((rows, 5)) < [0.5, 0.4, 0.3, 0.3, 0.2]
    keywords, of_row = ({}, rng.normal(size=rows)) if units == "rows" else design(rng, units)
    hardness = (of_row[:rows, None] + rng.normal(size=truth.shape)) / np.sqrt(2)
    keywords, side = {name: values[:rows] for name, values in keywords.items()}, np.where(truth, 2, -2)
    if baseline:
        keywords["baseline"] = expit((baseline - 0.8 * hardness - 0.6 * rng.normal(size=truth.shape)) * side)
    return keywords | {"truth": truth, "score": expit((skill - hardness) * side), "task": "multilabel"}


def regression(rng, errors, scale=0.5, units="rows", skewed_truth=False, baseline=False):
    keywords, hardness = design(rng, units)
    truth = 10 + (rng.lognormal(0, 0.75, ROWS) if skewed_truth else rng.normal(size=ROWS))
    error = ERRORS[errors](rng) if units == "rows" else np.exp(hardness / 2) * rng.normal(size=ROWS) / 1.3
    if errors == "whole":
        truth, scale = truth.round(), 1
    if baseline:
        keywords["baseline"] = truth + scale * (0.8 * error + 0.6 * ERRORS[errors](rng))
    return keywords | {"truth": truth, "pred": truth + scale * error, "task": "regression"}


def ranking(rng, skill, lost=0.0, baseline=None):
    """Each user has up to 5 relevant items among 30. A `lost` user's are at the bottom of the list."""
    relevant = np.arange(30) < rng.integers(1, 6, (USERS, 1))
    ease, luck = rng.normal(0, 0.5, (USERS, 1)), rng.normal(size=relevant.shape)

    def lists(skill, luck, lost):
        gain = np.where(rng.random((USERS, 1)) < lost, -9, skill + ease)
        return np.argsort(-(luck + gain * relevant), axis=1)

    keywords = {"truth": [np.flatnonzero(row).tolist() for row in relevant], "pred": lists(skill, luck, lost)}
    if baseline:
        keywords["baseline"] = lists(baseline, 0.8 * luck + 0.6 * rng.normal(size=luck.shape), 0)
    return keywords | {"task": "ranking"}


def pooled(rng, skill, judged):
    """Up to 5 relevant items among 30. A share of the rest is `judged`, except for 3% of users."""
    relevant = np.arange(30) < rng.integers(1, 6, (USERS, 1))
    known = relevant | (rng.random(relevant.shape) < judged * (rng.random((USERS, 1)) > 0.03))
    truth = {
        user: {item: int(relevant[user, item]) for item in np.flatnonzero(row).tolist()}
        for user, row in enumerate(known)
    }
    score = rng.normal(size=relevant.shape) + relevant * rng.normal(skill, 0.5, (USERS, 1))
    return {"truth": truth, "pred": dict(enumerate(np.argsort(-score)[:, :20].tolist())), "task": "ranking"}


def false_alarms(rng, share, burst):
    """A `share` of the images has false alarms, `burst` of them on average, with a geometric tail."""
    counts = (rng.random(IMAGES) < share) * rng.geometric(1 / burst, IMAGES)
    hit, alarm = [10, 10, 50, 50], [100, 100, 150, 150]
    pred = [
        {
            "boxes": [hit] + [alarm] * count,
            "labels": [1] * (count + 1),
            "scores": rng.uniform(0.5, 1, count + 1),
        }
        for count in counts.tolist()
    ]
    return {"truth": [{"boxes": [hit], "labels": [1]}] * IMAGES, "pred": pred, "task": "detection"}


def one_relevant(rng, found):
    """Each user has one relevant item, which is in the top ten for this share of them."""
    lists = np.arange(10) + (rng.random((USERS, 1)) > found)
    return {"truth": [[0]] * USERS, "pred": lists, "task": "ranking"}


def federated(rng, classes):
    """The same detector under LVIS's labels, with the last third of a long tail as its rare classes."""
    keywords = detection(rng, classes, 3, 12)
    return keywords | {"truth": federate(keywords["truth"], sought=0.1)}


def detection(rng, classes, objects=2, detections=5, missed=None, baseline=False, iou_type="bbox"):
    """A detector that errs in every way, or one whose only fault is a share of `missed` images."""
    sizes = IMAGES, classes, objects * IMAGES, detections * IMAGES
    jobs = [make_job(*sizes, model=model) for model in range(1 + baseline)]
    if missed:
        truth = jobs[0]["truth"]
        kept = np.flatnonzero(rng.random(IMAGES)[truth["image"]] > missed)
        jobs[0]["found"] = {name: truth[name][kept] for name in ("image", "label", "box")}
        jobs[0]["found"]["score"] = rng.uniform(0.5, 1, len(kept))
    (truth, pred), *others = (
        as_coco(job, corners=3) if iou_type == "bbox" else as_shaped_coco(job, iou_type) for job in jobs
    )
    return {"truth": truth, "pred": pred, "task": "detection"} | (
        {"baseline": others[0][1]} if others else {}
    )


def served(rng, accuracies, shares=None):
    """A classifier that is right this often for each kind of person."""
    kind, truth = rng.choice(len(accuracies), ROWS, p=shares), rng.random(ROWS) < 0.4
    return {
        "truth": truth,
        "pred": truth ^ (rng.random(ROWS) > np.array(accuracies)[kind]),
        "by": {"kind": kind},
    }


def grades(rng, noise, wild=0.0):
    """Five grades, mostly in the middle. A `wild` answer is the far end of the scale."""
    level = rng.normal(2, 1, ROWS)
    truth, pred = ((level + rng.normal(0, noise, ROWS)).round().clip(0, 4).astype(int) for _ in range(2))
    return {
        "truth": truth,
        "pred": np.where(rng.random(ROWS) < wild, 4 * (truth < 2), pred),
        "task": "multiclass",
    }


def demand(rng, spread, length=None, baseline=False):
    """Sales of very unequal products, with an 80% interval. With a `length`, they are series with a past."""
    level = rng.lognormal(3, spread, ROWS // (length or 1)).repeat(length or 1)
    truth = rng.poisson(level).astype(float)
    data = {
        "truth": truth,
        "pred": level * rng.lognormal(0, 0.1, ROWS),
        "old": level * rng.lognormal(0, 0.15, ROWS),
    }
    data |= {"low": data["pred"] - 1.3 * np.sqrt(level), "high": data["pred"] + 1.3 * np.sqrt(level)}
    keywords = {"truth": data, "task": "regression", "lower_col": "low", "upper_col": "high"}
    if length:
        data["series"] = np.arange(ROWS) // length
        past = rng.poisson(level) + np.arange(ROWS) % 2 * 0.1
        keywords |= {"group": "series", "train": {"series": data["series"], "truth": past}}
    return keywords | ({"baseline": data["old"]} if baseline else {})


def graded(rng, kind, samples=1, baseline=False):
    """Grades of questions that differ in hardness, each with up to this many samples."""
    question = np.arange(ROWS // 2).repeat(rng.integers(min(2, samples), samples + 1, ROWS // 2))
    hardness = rng.normal(size=ROWS // 2)[question]

    def grades():
        ease = rng.normal(size=len(question)) * 0.6 - 0.8 * hardness
        return {
            "80% pass": lambda: ease > -0.84,
            "98% pass": lambda: ease > -2.05,
            "fractions": lambda: expit(2 + 2 * ease),
            "1 to 5": lambda: np.rint(4.3 + ease).clip(1, 5),
            "latency": lambda: np.exp(1 + 0.8 * ease),
            "rewards": lambda: 2 - np.exp(-0.6 * ease),
        }[kind]()

    keywords = {"truth": None, "pred": grades(), "task": "graded", "id": question}
    keywords |= {"1 to 5": {"grade_range": "1,5"}, "latency": {"lower_is_better": True}}.get(kind, {})
    return keywords | ({"baseline": grades()} if baseline else {})
