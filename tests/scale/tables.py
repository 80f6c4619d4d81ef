"""Test sets as tables, cut into files, and what it means for two results to agree."""

import numpy as np
import polars as pl
import pytest


def scored_rows(size=900, seed=0):
    rng = np.random.default_rng(seed)
    truth = (rng.random(size) < 0.3).astype(int)
    return pl.DataFrame(
        {
            "id": [f"case-{seed}-{at}" for at in range(size)],
            "truth": truth,
            "score": (1 / (1 + np.exp(1 - 2 * truth + rng.normal(size=size)))).round(3),
            "site": rng.choice(["north", "south", "east"], size),
            "patient": rng.integers(0, size // 3, size),
        }
    )


def predicted_rows(size=900, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(50, 10, size)
    return pl.DataFrame(
        {"truth": truth, "pred": truth + rng.normal(size=size), "site": rng.choice(["a", "b"], size)}
    )


def ranking_tables(users=60, seed=0):
    rng = np.random.default_rng(seed)
    pairs = pl.DataFrame({"user": np.repeat(np.arange(users), 30), "item": np.tile(np.arange(30), users)})
    pairs = pairs.with_columns(pl.format("u{}", "user").alias("user"), plan=pl.col("user") % 3)
    relevant = rng.random(len(pairs)) < 0.15
    lists = (
        pairs.drop("plan")
        .with_columns(score=relevant + rng.normal(size=len(pairs)))
        .filter(pl.col("user") != "u7")
    )
    return shuffled(pairs.filter(relevant)), shuffled(lists)


def box_tables(images=40, seed=0):
    rng = np.random.default_rng(seed)
    image, corner = np.repeat(np.arange(images), 4), rng.uniform(0, 200, (4 * images, 2))
    boxes = np.hstack([corner, corner + rng.uniform(10, 130, (4 * images, 1))])
    names = {"image": [f"img{at}.jpg" for at in image], "class": rng.choice(["cat", "dog"], len(image))}
    corners = ["xmin", "ymin", "xmax", "ymax"]
    truth = pl.DataFrame({**names, **dict(zip(corners, boxes.T, strict=True)), "camera": image % 2})
    found = [
        pl.DataFrame(
            {**names, **dict(zip(corners, (boxes + rng.uniform(-4, 4, boxes.shape)).T, strict=True))}
        )
        for _ in range(2)
    ]
    found = pl.concat(found).with_columns(score=rng.random(2 * len(image)).round(2))
    return truth, found.filter(pl.col("image") != "img3.jpg")


def shuffled(frame):
    return frame[np.random.default_rng(9).permutation(len(frame))]


def write_parts(frame, folder, suffix="csv", parts=4):
    folder.mkdir(parents=True, exist_ok=True)
    for at, part in enumerate(frame.iter_slices(-(-len(frame) // parts))):
        getattr(part, f"write_{suffix}")(folder / f"part-{at}.{suffix}")
    return folder


def assert_same(found, expected, loose=0):
    """Results as dicts. Resampled bounds may differ by simulation error.

    Between releases, whose methods differ, bounds may move by a `loose` share of their width.
    """
    assert (found["n"], found.get("task"), found.get("verdict")) == (
        expected["n"],
        expected.get("task"),
        expected.get("verdict"),
    )
    assert found["metrics"].keys() == expected["metrics"].keys()
    for name, metric in expected["metrics"].items():
        ours = found["metrics"][name]
        value = metric["value"]
        assert ours["value"] == (None if value is None else pytest.approx(value, rel=1e-9, abs=1e-12)), name
        assert loose or ours.get("method") == metric.get("method"), name
        if metric.get("low") is not None and metric.get("high") is not None:
            slack = (loose or (0.2 if "bootstrap" in metric["method"] else 1e-5)) * (
                metric["high"] - metric["low"]
            )
            assert (ours["low"], ours["high"]) == pytest.approx((metric["low"], metric["high"]), abs=slack), (
                name
            )
    for ours, theirs in zip(found.get("slices", ()), expected.get("slices", ()), strict=True):
        assert (ours["column"], ours["value"]) == (theirs["column"], theirs["value"])
        assert_same(ours, theirs, loose)


def two_models(kind, size=900, seed=0):
    """The truth, a model and a baseline that is much like it: three tables with ids, in different orders."""
    rng = np.random.default_rng(seed)
    cases = {"site": rng.choice(["north", "south", "east"], size), "weight": rng.uniform(0.2, 3, size)}
    cases |= {"team": rng.integers(0, size // 4, size), "age": rng.uniform(18, 90, size).round(1)}
    if kind == "regression":
        truth = rng.normal(50, 10, size)
        shared = truth + rng.normal(size=size)
        models = [{"pred": shared + spread * rng.normal(size=size)} for spread in (0.3, 0.5)]
    elif kind == "binary":
        truth = (rng.random(size) < 0.3).astype(int)
        shared = 2 * truth - 1 + rng.normal(size=size)
        logits = [shared + spread * rng.normal(size=size) for spread in (0.2, 0.4)]
        models = [{"score": (1 / (1 + np.exp(-each))).round(3)} for each in logits]
    else:
        names = np.array(["ant", "bee", "cat", "dog"])
        truth = names[codes := rng.integers(0, 4, size)]
        shared = 1.5 * np.eye(4)[codes] + rng.normal(size=(size, 4))
        odds = [np.exp(shared + spread * rng.normal(size=(size, 4))) for spread in (0.2, 0.4)]
        if kind == "scores":
            shares = [(each / each.sum(axis=1, keepdims=True)).round(2) for each in odds]
            models = [{f"p_{name}": own for name, own in zip(names, each.T, strict=True)} for each in shares]
        elif kind == "multilabel":
            truth = [list(names[row]) for row in shared + rng.normal(size=(size, 4)) > 1]
            models = [{"pred": [list(names[row]) for row in each > np.e]} for each in odds]
        else:  # each has a class that few parts hold
            models = [{"pred": names[each.argmax(axis=1)]} for each in odds]
            truth[7], models[0]["pred"][7], models[1]["pred"][300] = "bat", "bat", "ape"
    frames = [pl.DataFrame({"id": np.arange(size), **each}) for each in ({"truth": truth, **cases}, *models)]
    return [each[rng.permutation(size)] for each in frames]


def assert_same_comparison(found, expected):
    """Results as dicts, which also agree on the baseline: in every difference, target and finding."""
    assert_same(found, expected)
    assert [each["message"] for each in found["findings"]] == [
        each["message"] for each in expected["findings"]
    ]
    assert expected["comparisons"]
    for ours, theirs in zip(found["comparisons"], expected["comparisons"], strict=True):
        _assert_same_interval(ours, theirs, "difference")
        assert [ours.get(key) for key in ("metric", "test")] == [
            theirs.get(key) for key in ("metric", "test")
        ]
        if theirs.get("test") not in (None, "shared resamples") and theirs["method"] != "paired-bootstrap":
            assert ours["p_value"] == pytest.approx(theirs["p_value"], rel=1e-3), theirs["metric"]
    for ours, theirs in zip(found["targets"], expected["targets"], strict=True):
        for own, other in zip([ours, *ours["slices"]], [theirs, *theirs["slices"]], strict=True):
            assert (own["status"], own.get("slice")) == (other["status"], other.get("slice"))
            _assert_same_interval(own, other, "value")


def _assert_same_interval(ours, theirs, value):
    name = theirs.get("metric")
    assert [ours.get(value)] == pytest.approx([theirs.get(value)], abs=1e-9), name
    assert ours.get("method") == theirs.get("method"), name
    ends = [[each.get("low"), each.get("high")] for each in (ours, theirs)]
    width = 0 if None in ends[1] else ends[1][1] - ends[1][0]
    share = 0.2 if "bootstrap" in str(theirs.get("method")) else 1e-4
    assert ends[0] == pytest.approx(ends[1], abs=share * width), name
