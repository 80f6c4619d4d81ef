"""Make up the daily demand for 60 products, and forecast the last four weeks of it in two ways.

The model multiplies a product's recent level by its usual pattern over the week. The naive baseline repeats
the last week.
"""

from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent
PRODUCTS, PAST, AHEAD, WEEK = 60, 84, 28, 7

rng = np.random.default_rng(7)
days = np.arange(PAST + AHEAD)
pattern = 1 + rng.uniform(0.1, 0.5, (PRODUCTS, 1)) * np.sin(2 * np.pi * days / WEEK)
sold = rng.poisson(rng.lognormal(3, 0.6, (PRODUCTS, 1)) * pattern)
past = sold[:, :PAST]

weekdays = past.reshape(PRODUCTS, -1, WEEK).mean(axis=1) / past.mean(axis=1, keepdims=True)
forecast = np.tile(past[:, -8 * WEEK :].mean(axis=1, keepdims=True) * weekdays, AHEAD // WEEK)
margin = 1.5 * np.sqrt(forecast)


def table(when, **columns):
    keys = {
        "product": np.repeat([f"p{at:02}" for at in range(PRODUCTS)], len(when)),
        "date": np.tile(np.datetime64("2026-01-05") + when, PRODUCTS),
    }
    return pl.DataFrame(keys | {name: values.ravel().round(1) for name, values in columns.items()})


table(days[:PAST], sold=past).write_csv(HERE / "past.csv")
table(
    days[PAST:],
    sold=sold[:, PAST:],
    forecast=forecast,
    low=(forecast - margin).clip(0),
    high=forecast + margin,
    naive=np.tile(past[:, -WEEK:], AHEAD // WEEK),
).write_csv(HERE / "predictions.csv")
