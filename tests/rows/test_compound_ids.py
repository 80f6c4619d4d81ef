"""An id in several columns."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tolok
from tolok.api import feed

ID = ["unique_id", "ds"]


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    days = [datetime.date(2024, 1, 13) + datetime.timedelta(each) for each in range(15)]
    frame = pl.DataFrame([(f"s{at}", day) for at in range(30) for day in days], ID, orient="row")
    y = rng.normal(50, 20, len(frame))
    return frame.with_columns(y=y, forecast=y + np.repeat(rng.normal(0, 4, 30), 15) + rng.normal(size=len(y)))


def mae(frame):
    return pytest.approx((frame["y"] - frame["forecast"]).abs().mean())


def shuffled(frame):
    return frame.sample(fraction=1, shuffle=True, seed=1)


@pytest.mark.parametrize(
    "spell",
    [
        lambda frame: frame,
        lambda frame: frame.with_columns(pl.col("ds").cast(pl.Datetime)),
        lambda frame: frame.with_columns(pl.col("ds").cast(pl.Datetime).dt.replace_time_zone("UTC")),
        lambda frame: pd.DataFrame(frame.to_dict(as_series=False)).astype({"ds": "datetime64[ns]"}),
        *(
            lambda frame, form=form: frame.with_columns(pl.col("ds").dt.to_string(form))
            for form in ("%F", "%FT00:00:00", "%Y/%m/%d", "%d %b %Y", "%m/%d/%Y")
        ),
    ],
)
def test_a_day_matches_in_any_form(sales, spell):
    result = tolok.evaluate(sales.drop("forecast"), spell(shuffled(sales.drop("y"))), id=ID, metrics="mae")
    assert result["mae"].value == mae(sales)


def test_the_parts_stay_ordinary_columns(sales):
    for options in ({}, {"group": "unique_id", "time": "ds"}):
        options |= {"metrics": "mae", "by": "unique_id"}
        joined = tolok.evaluate(sales.drop("forecast"), shuffled(sales.drop("y")), id=ID, **options)
        plain = tolok.evaluate(data=sales, **options)
        assert joined["mae"].interval == pytest.approx(plain["mae"].interval)
        assert len(joined.slices) == 30 and "30 groups in 'unique_id'" in " ".join(joined.notes)


def test_parts_never_run_together():
    table = {"a": ["x | y", "x"], "b": ["z", "y | z"], "truth": [1.5, 2.5], "pred": [1.0, 2.0]}
    assert tolok.evaluate(data=table, id=["a", "b"], metrics="mae")["mae"].value == 0.5


def test_bad_ids(sales):
    truth, pred = sales.drop("forecast"), sales.drop("y")
    gap = pred.with_columns(pl.col("ds").shift(1))
    for bad, said in (
        (pl.concat([pred, pred[:1]]), r"s0 \| 2024-01-13' is a duplicate"),
        (pred[1:], "has no row in"),
        (pred.drop("ds"), "no column 'ds'"),
        (gap, "column 'ds': the value is missing"),
    ):
        with pytest.raises(tolok.InputError, match=said):
            tolok.evaluate(truth, bad, id=ID)
    for task in "ranking", "detection":
        with pytest.raises(tolok.InputError, match="an id is one column"):
            tolok.evaluate(truth, pred, id=ID, task=task)


def test_a_baseline_is_paired(sales):
    old = sales.with_columns(pl.col("forecast") + 5)
    for table in old, old.drop("y"):
        result = tolok.evaluate(data=sales, baseline=shuffled(table), id=ID, metrics="mae")
        assert result.comparisons[0].before == mae(old)


def test_attributes_by_all_parts_or_some(sales):
    described = sales.select(*ID, shop=pl.col("unique_id").str.len_chars())
    for table in shuffled(described), described.drop("ds").unique():
        result = tolok.evaluate(data=sales, id=ID, attributes=table, by="shop", metrics="mae")
        assert result.slices[0].metrics["mae"].value == mae(sales[:150])


def test_leaks_with_rows_and_with_a_tally(sales, tmp_path):
    earlier = sales.drop("forecast").with_columns(pl.col("ds") - datetime.timedelta(100), pl.col("y") + 1)
    tolok.evaluate(data=sales, id=ID, save_tally=tmp_path / "a.tally")
    for train, verdict in ((earlier, "pass"), (pl.concat([earlier, sales.drop("forecast")[:9]]), "invalid")):
        train.write_csv(tmp_path / "train.csv")
        for data in sales, tmp_path / "a.tally":
            result = tolok.evaluate(data=data, id=ID, train=tmp_path / "train.csv", require="mae <= 20")
            assert result.verdict == verdict


def test_a_case_in_two_batches(sales, monkeypatch):
    monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)
    evaluator = tolok.Evaluator(id=ID, metrics="mae")
    for part in sales.iter_slices(100):
        evaluator.update(data=part)
    assert evaluator.result()["mae"].value == mae(sales)
    evaluator.update(data=sales[:1].with_columns(pl.col("ds").cast(pl.Datetime)))
    with pytest.raises(tolok.InputError, match="in two parts"):
        evaluator.result()


def test_dask_joins_on_all_parts(sales):
    dd = pytest.importorskip("dask.dataframe")
    sides = sales.drop("forecast"), shuffled(sales.drop("y")).with_columns(pl.col("ds").cast(pl.String))
    truth, pred = (dd.from_pandas(pd.DataFrame(each.to_dict(as_series=False)), 3) for each in sides)
    assert tolok.evaluate(truth, pred, id=ID, metrics="mae")["mae"].value == mae(sales)


def test_the_history_knows_a_shuffled_test_set(sales, tmp_path):
    for frame in sales, shuffled(sales).with_columns(pl.col("ds").cast(pl.Datetime)):
        result = tolok.evaluate(data=frame, id=ID, require="mae <= 20", history=tmp_path / "history.jsonl")
    first, second = result.to_dict()["history"]
    assert first["test_set"] == second["test_set"]
