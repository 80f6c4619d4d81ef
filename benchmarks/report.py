"""The time to build the page from a finished result, in a fresh process, and the page's size."""

import sys
import time

import numpy as np
import polars as pl

import tolok
from benchmarks.harness import SCRATCH, Row, main, process

ROWS = 1_000_000


def binary(rng):
    truth = rng.random(ROWS) < 0.1
    score = 1 / (1 + np.exp(2 - 3 * truth - rng.normal(size=ROWS)))
    return tolok.evaluate(truth, score=score, require="recall >= 70%")


def regression(rng):
    truth = rng.gamma(4, 10, ROWS)
    return tolok.evaluate(truth, truth + rng.normal(size=ROWS) * 5, require="mae <= 5")


def forecast(rng):
    truth, day = rng.gamma(4, 10, ROWS), np.datetime64("2024-01-01") + np.arange(ROWS) % 500
    data = pl.DataFrame({"truth": truth, "pred": truth + rng.normal(size=ROWS) * 5, "date": day})
    return tolok.evaluate(data=data, time_col="date", require="mae <= 5")


def gaps(rng):
    truth = rng.integers(0, 10, ROWS)
    odds = np.exp(2 * np.eye(10)[truth] + rng.normal(size=(ROWS, 10)))
    score, by = odds / odds.sum(axis=1, keepdims=True), {"shop": np.arange(ROWS) % 20}
    return tolok.evaluate(truth, score=score, by=by, require="gap(accuracy, shop) <= 5%")


def many_labels(rng):
    truth = rng.integers(0, 1000, ROWS)
    pred = np.where(rng.random(ROWS) < 0.8, truth, rng.integers(0, 1000, ROWS))
    return tolok.evaluate(truth, pred, task="multiclass")


def many_scores(rng):
    truth, odds = np.arange(10_000) % 1000, rng.random((10_000, 1000))
    odds[np.arange(10_000), truth] += 0.5
    return tolok.evaluate(
        truth, score=odds / odds.sum(axis=1, keepdims=True), task="multiclass", intervals=False
    )


def detection(rng):
    def boxes(size):
        x, y = rng.random((2, size)) * 300
        corners = {"xmin": x, "ymin": y, "xmax": x + 200, "ymax": y + 200}
        return pl.DataFrame(
            {"image": np.arange(size) % 10_000, "class": rng.integers(0, 80, size), **corners}
        )

    return tolok.evaluate(boxes(70_000), boxes(ROWS).with_columns(score=rng.random(ROWS)), intervals=False)


JOBS = {
    "page: binary scores, 1M rows": binary,
    "page: regression, 1M rows": regression,
    "page: a forecast, 1M rows": forecast,
    "page: 10 classes with scores and a gap, 1M rows": gaps,
    "page: 1,000 classes, 1M rows": many_labels,
    "page: 1,000 classes with scores, 10,000 rows": many_scores,
    "page: detection, 1M detections": detection,
}


def build(work):
    """The clock includes importing and starting the chart library."""
    result, path = JOBS[work](np.random.default_rng(0)), SCRATCH / "report.html"
    started = time.perf_counter()
    result.save(path)
    print(time.perf_counter() - started, path.stat().st_size)


def rows():
    for work in JOBS:
        output, _ = process([sys.executable, "-c", f"from benchmarks.report import build; build({work!r})"])
        seconds, size = map(float, output.split())
        yield Row(work, seconds, note=f"{size / 1e3:.0f} kB; the limits are 2 s and 1,500 kB")


if __name__ == "__main__":
    main(rows)
