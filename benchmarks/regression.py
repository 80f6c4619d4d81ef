"""Regression, beside rapidstats, polars-ds and scikit-learn.

The first two are handed Polars columns that were made before the clock started. rapidstats has no MAE, so
Polars computes that one for it. Whoever has MSE takes its root for RMSE.
"""

import math

import numpy as np
import polars as pl
import polars_ds as pds
from rapidstats import metrics as rapid
from sklearn import metrics as sk

from benchmarks.both_ways import both_ways, evaluated
from benchmarks.harness import main, race, scaled
from tolok import metrics as ours


def predicted(rows):
    rng = np.random.default_rng(0)
    truth = rng.normal(100, 20, rows)
    return truth, truth + rng.normal(0, 5, rows)


def with_root(mae, mse, r2):
    return [mae, mse, math.sqrt(mse), r2]


def errors(work, truth, pred, goal=None, weight=None):
    frame = pl.DataFrame({"truth": truth, "pred": pred})
    columns = frame.get_columns()

    def by_names(module):
        functions = (module.mean_absolute_error, module.mean_squared_error, module.r2_score)
        return with_root(*(each(truth, pred, sample_weight=weight) for each in functions))

    def by_rapidstats():
        mae = frame.select((pl.col("truth") - pl.col("pred")).abs().mean()).item()
        return with_root(mae, rapid.mean_squared_error(*columns), rapid.r2(*columns))

    def by_polars_ds():
        queries = {
            each.__name__: each("truth", "pred") for each in (pds.query_l1, pds.query_l2, pds.query_r2)
        }
        return with_root(*frame.select(**queries).row(0))

    unweighted = {"rapidstats": by_rapidstats, "polars-ds": by_polars_ds}
    return both_ways(
        f"MAE, MSE, RMSE and R², {work}",
        lambda: evaluated(["mae", "mse", "rmse", "r2"], truth, pred, weight=weight),
        lambda: by_names(ours),
        {"scikit-learn": lambda: by_names(sk)} | (unweighted if weight is None else {}),
        [each for each in (truth, pred, weight) if each is not None],
        goal,
        tolerance=1e-9 if truth.dtype == np.float64 else 1e-3,  # the peers add float32 in float32
    )


def squared_errors(work, truth, pred):
    """Only what rapidstats has functions for."""
    columns = pl.Series(truth), pl.Series(pred)

    def by_rapidstats():
        mse = rapid.mean_squared_error(*columns)
        return [mse, math.sqrt(mse), rapid.r2(*columns)]

    return race(
        f"MSE, RMSE and R², {work}: `evaluate`",
        lambda: evaluated(["mse", "rmse", "r2"], truth, pred),
        {"rapidstats": by_rapidstats},
        goal=3,
    )


def small_call():
    truth, pred = predicted(1000)
    frame = pl.DataFrame({"truth": truth, "pred": pred})
    columns, query = frame.get_columns(), pds.query_l2("truth", "pred")
    return race(
        "one call of `mean_squared_error`, 1,000 rows",
        lambda: ours.mean_squared_error(truth, pred),
        {
            "rapidstats": lambda: rapid.mean_squared_error(*columns),
            "polars-ds": lambda: frame.select(query).item(),
            "scikit-learn": lambda: sk.mean_squared_error(truth, pred),
        },
        goal=10,
    )


def rows():
    size = scaled(10_000_000)
    yield from errors(f"{size:,} rows", *predicted(size), goal=3)
    yield squared_errors(f"{size:,} rows", *predicted(size))
    yield small_call()


if __name__ == "__main__":
    main(rows)
