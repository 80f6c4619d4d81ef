"""Rows that a bad join has copied prove nothing more."""

import numpy as np
import pandas as pd
import pytest

import tolok


def table(size, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % 2
    pred = np.where(np.arange(size) % 30 == 0, 1 - truth, truth)
    return pd.DataFrame(
        {
            "truth": truth,
            "pred": pred,
            "income": rng.lognormal(10, 1, size),
            "age": rng.integers(18, 90, size),
        }
    )


def test_copies_do_not_turn_a_doubt_into_a_pass():
    few, gate = table(30), {"require": "accuracy >= 90%"}
    assert tolok.evaluate(data=few, **gate).verdict == "inconclusive"
    result = tolok.evaluate(data=pd.concat([few] * 20, ignore_index=True), **gate)
    assert result.verdict == "invalid" and "copies" in result.headline


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("columns", [["income", "age"], ["age"], []])
def test_rows_that_are_alike_by_chance_pass(columns, seed):
    result = tolok.evaluate(data=table(600, seed)[["truth", "pred", *columns]], require="accuracy >= 90%")
    assert (result.verdict, result.findings) == ("pass", [])


def test_rows_that_only_describe_the_same_shops_pass():
    rows = table(600).assign(income=table(31).income.to_numpy()[np.arange(600) % 31], age=0)
    assert tolok.evaluate(data=rows, require="accuracy >= 90%").verdict == "pass"


def test_copies_of_a_regression_in_a_file(tmp_path):
    rows = table(40).assign(truth=lambda rows: rows.income / 7, pred=lambda rows: rows.income / 7 + rows.age)
    pd.concat([rows] * 3).to_csv(tmp_path / "joined.csv", index=False)
    assert tolok.evaluate(data=tmp_path / "joined.csv", require="mae <= 90").verdict == "invalid"
