"""Lazy frames that are cut from one query line up, although the query gives its rows in any order."""

import numpy as np
import polars as pl

import tolok


def test_lazy_arguments_are_collected_together():
    k = np.arange(300_000)
    query = pl.LazyFrame({"truth": k % 2, "pred": k % 2, "other": 1 - k % 2, "k": k}).unique()
    truth, pred = query.select("truth"), query.select("pred")
    assert tolok.evaluate(truth, pred)["accuracy"].value == 1
    (compared,) = tolok.compare(truth, [pred, query.select(pred="other")], metrics="accuracy").comparisons
    assert (compared.before, compared.after) == (1, 0)
