"""A check against a baseline compares within the slices of `by`, and says what it left open."""

import numpy as np
import pandas as pd
import pytest

import tolok
from tolok.scale import gather

TARGET = "accuracy >= baseline - 1%"


def regions(north_was=0.99):
    """The new model is 90% right everywhere. The old one was 80% right, except in the north."""
    rng = np.random.default_rng(0)
    region, truth = rng.choice(["east", "north", "south", "west"], 4000), rng.integers(2, size=4000)
    was = np.where(region == "north", north_was, 0.8)
    new, old = (truth ^ (rng.random(4000) > each) for each in (0.9, was))
    return pd.DataFrame({"region": region, "truth": truth, "pred": new, "old": old})


def test_a_slice_that_got_worse_is_named_though_it_is_level_with_the_whole():
    result = tolok.evaluate(data=regions(), baseline="old", by="region", require=TARGET)
    assert result.verdict == "pass"
    assert result.headline.endswith("But the model is worse than the baseline where region is north.")
    assert "Go ahead" not in str(result) and "accuracy by region" in str(result)


def test_the_differences_are_those_of_a_comparison():
    data = regions()
    checked = tolok.evaluate(data=data, baseline="old", by="region", require=TARGET)
    compared = tolok.compare(
        data.truth, {"old": data.old, "new": data.pred}, by={"region": data.region}, metrics="accuracy"
    )
    ours, theirs = (
        [(each.slice, each.difference, each.interval, each.p_value) for each in result.slice_comparisons]
        for result in (checked, compared)
    )
    north = data[data.region == "north"]
    assert ours == theirs
    assert ours[1][1] == pytest.approx((north.pred == north.truth).mean() - (north.old == north.truth).mean())


def test_a_pass_on_the_whole_says_that_it_is_one():
    result = tolok.evaluate(data=regions(0.8), baseline="old", by="region", require=TARGET)
    assert result.headline.endswith("That holds on the whole, and was not judged for each region.")


@pytest.mark.parametrize("metric", ["accuracy", "f1"])
def test_rows_that_are_read_in_parts_give_the_same(metric, tmp_path, monkeypatch):
    path, data = tmp_path / "*.parquet", regions()
    for at in range(2):
        data[at::2].to_parquet(tmp_path / f"{at}.parquet")
    asked = {"baseline_col": "old", "by": "region", "require": f"{metric} >= baseline - 1%"}
    whole = tolok.evaluate(path, **asked)
    monkeypatch.setattr(gather, "MOST_ROWS_LOADED", 10)
    parts = tolok.evaluate(path, **asked)
    assert parts.to_dict()["tallied"] and parts.headline == whole.headline
    for ours, theirs in zip(parts.slice_comparisons, whole.slice_comparisons, strict=True):
        assert (*ours.interval, ours.p_value) == pytest.approx((*theirs.interval, theirs.p_value))
