"""Resampling beside rapidstats, and what intervals, slices and comparisons add to a run."""

from functools import partial

import numpy as np
import polars as pl
import rapidstats
from scipy.special import expit, softmax

import tolok
from benchmarks.harness import SCRATCH, TOLOK, Row, duration, main, process, race, timed
from tolok.api.arguments import prepare
from tolok.engine.gather import gather
from tolok.stats.resampling import resample
from tolok.tasks.catalogue import measures

RESAMPLES = 1000
SLICES = 1000


def scored(rows):
    rng = np.random.default_rng(0)
    truth = rng.random(rows) < 0.3
    return truth, expit(2 * rng.normal(size=rows) + 4 * truth - 3), rng.integers(SLICES, size=rows)


def class_scores(rng, truth, classes, skill=2.0):
    return softmax(skill * np.eye(classes)[truth] + rng.normal(size=(len(truth), classes)), axis=1)


def comparisons():
    rng = np.random.default_rng(0)
    for kind, classes in ("a score", 2), ("10 scores", 10):
        truth = rng.integers(classes, size=20_000)
        matrices = {f"model {at}": class_scores(rng, truth, classes, 2 + at / 20) for at in range(10)}
        models = {name: each[:, 1] if classes == 2 else each for name, each in matrices.items()}
        _, seconds = timed(partial(tolok.compare, truth, models))
        yield Row(f"ten models compared on 20,000 rows of {kind}", seconds, note=f"goal: {duration(2)}")


def resampled(truth, score):
    """Tolok's own interval needs no resamples here, so this asks for them."""
    evidence = gather(*prepare(truth, None, {"score": score, "metrics": "average_precision"})[:2])
    (measure,) = measures(evidence.task, ["average_precision"])
    return np.quantile(resample(measure.state(evidence.tally), [measure], RESAMPLES, 0), [0.025, 0.975])


def rows():
    truth, score, _ = scored(100_000)
    peer = rapidstats.Bootstrap(iterations=RESAMPLES, method="percentile", seed=0)
    yield race(
        "1,000 resamples of average precision, 100,000 rows",
        lambda: resampled(truth, score),
        {"rapidstats": lambda: peer.average_precision(truth, score)[::2]},
        goal=20,
        tolerance=5e-4,
    )

    truth, score, store = scored(1_000_000)
    path = SCRATCH / "stores.csv"
    pl.DataFrame({"truth": truth.astype(int), "score": score, "store": store}).write_csv(path)
    command = [*TOLOK, "eval", path, "--format=json"]
    doors = {
        "command line": (lambda: process(command), lambda: process([*command, "--by=store"])),
        "arrays in Python": (
            lambda: tolok.evaluate(truth, score=score),
            lambda: tolok.evaluate(truth, score=score, by=store),
        ),
    }
    for door, runs in doors.items():
        whole, sliced = (timed(run)[1] for run in runs)
        yield Row(f"default metrics with intervals, 1M rows, {door}", whole, note=f"goal: {duration(2)}")
        note = f"{sliced / whole:.1f} times the unsliced run; goal: at most 5"
        yield Row(f"the same by 1,000 slices, {door}", sliced, note=note)
    yield from comparisons()


if __name__ == "__main__":
    main(rows)
