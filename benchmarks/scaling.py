"""More rows than memory: python -m benchmarks.scaling [MILLIONS of Parquet rows; the CSV has half as many]"""

import json
import os
import pickle
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import polars as pl

import tolok
from benchmarks.harness import SCRATCH, TOLOK, Row, duration, main, process, timed
from benchmarks.intervals import class_scores
from tolok.common.settings import Settings
from tolok.io.readers.folders import DataFile
from tolok.scale import files
from tolok.scale.cluster import FAN_IN
from tolok.scale.job import Job
from tolok.scale.workers import merge_all

ROWS = int(float(sys.argv[1]) * 1e6) if sys.argv[1:] else 100_000_000
FILES, WORKERS = 8, 2
PLANNED_ROWS, PLANNED_WORKERS, PLANNED_BYTES_PER_SECOND = 10**10, 100, 125e6
AUC = ["--metric", "roc_auc", "--no-intervals"]
RAPIDSTATS = """
import sys, polars, rapidstats
rows = polars.read_parquet(sys.argv[1])
print(rapidstats.metrics.roc_auc(rows["truth"], rows["score"]))
"""


def scored(rows, seed):
    """Every score differs from the others, which is the hardest case."""
    rng = np.random.default_rng(seed)
    truth = (rng.random(rows) < 0.3).astype(np.int8)
    return pl.DataFrame({"truth": truth, "score": 1 / (1 + np.exp(1 - 2 * truth + rng.normal(size=rows)))})


def written(rows, suffix):
    folder = SCRATCH / f"scaling-{rows}-{suffix}"
    if not (folder / "_done").exists():
        folder.mkdir(exist_ok=True)
        for at in range(FILES):
            getattr(scored(rows // FILES, at), f"write_{suffix}")(folder / f"part-{at}.{suffix}")
        (folder / "_done").touch()
    return folder


def program(*command):
    """Its output, its time, and its peak MB."""
    (output, peak), seconds = timed(lambda: process(command))
    return json.loads(output), seconds, peak


def evaluated(folder, *options):
    found, seconds, peak = program(*TOLOK, "eval", folder, "--no-config", "--format", "json", *options)
    return found["metrics"]["roc_auc"], seconds, peak


def updates():
    calls = 20_000
    batch = scored(256 * calls, 0)
    truth, score = (batch[name].to_numpy().reshape(calls, 256) for name in ("truth", "score"))
    yield update_row("labels", truth, "pred", (score > 0.5).astype(np.int8), 50)
    yield update_row("scores", truth, "score", score, 50)
    for calls in 3_000, 10_000:  # the second has so many scores that they are rounded
        rng = np.random.default_rng(0)
        truth = rng.integers(10, size=calls * 256)
        score = class_scores(rng, truth, 10)
        yield update_row("10 scores", truth.reshape(-1, 256), "score", score.reshape(-1, 256, 10), 100)


def update_row(work, truth, role, values, goal):
    def epoch():
        running = tolok.Evaluator()
        for each, own in zip(truth, values, strict=True):
            running.update(each, **{role: own})
        return running

    running, seconds = timed(epoch)
    note = f"tallying included; goal {goal} µs; then `result` {duration(timed(running.result)[1])}"
    return Row(f"Evaluator.update, {len(truth):,} times 256 rows of {work}", seconds / len(truth), note=note)


def csv():
    small, large = ROWS // 20, ROWS // 2
    _, before, peak = evaluated(written(small, "csv"))
    yield Row(f"tolok eval, {small:,} CSV rows", before, note=f"{peak:,.0f} MB")
    _, seconds, peak = evaluated(written(large, "csv"))
    note = f"{peak:,.0f} MB (goal 2,000); {seconds / before:.1f} times the time of a tenth (goal 12)"
    yield Row(f"tolok eval, {large:,} CSV rows", seconds, note=note)


@contextmanager
def cluster():
    from distributed import Client

    where = SCRATCH / f"scheduler-{os.getpid()}.json"
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        str(where),
    ]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * WORKERS]
    started = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *each, *local], cwd=SCRATCH, stderr=subprocess.DEVNULL
        )
        for each in commands
    ]
    try:
        with Client(scheduler_file=str(where)) as client:
            client.wait_for_workers(WORKERS, timeout=120)
            yield client
    finally:
        for each in started:
            each.kill()
        where.unlink(missing_ok=True)


def parquet():
    folder = written(ROWS, "parquet")
    exact, peer_seconds, peer_peak = program(sys.executable, "-c", RAPIDSTATS, folder / "*.parquet")
    auc, seconds, peak = evaluated(folder, *AUC)
    error, bound = abs(auc["value"] - exact), auc.get("error", 0)
    assert error <= bound + 1e-9
    note = f"{peak:,.0f} MB against {peer_peak:,.0f} (goal a quarter); off by {error:.1e}, bound {bound:.1e}"
    yield Row(f"ROC-AUC of {ROWS:,} Parquet rows, streamed", seconds, {"rapidstats": peer_seconds}, 2, note)
    _, seconds, peak = evaluated(folder)
    yield Row("the same rows, the usual metrics with intervals", seconds, note=f"{peak:,.0f} MB")

    with cluster() as client:
        found, seconds, peak = evaluated(folder, *AUC, "--scheduler", client.scheduler.address)
        peaks = client.run(lambda: __import__("resource").getrusage(0).ru_maxrss / 1024).values()
    assert abs(found["value"] - auc["value"]) < 1e-12
    note = f"{max(peaks):,.0f} MB a worker, {peak:,.0f} MB the client"
    yield Row(
        f"ROC-AUC on Dask, {WORKERS} workers of one thread", seconds, {"rapidstats": peer_seconds}, note=note
    )
    yield from partitions(folder)


def two_models(rows):
    """A file with the truth and a model's scores, and one with a baseline's scores in another order."""
    paths = [SCRATCH / f"scaling-{rows}-{name}.parquet" for name in ("new", "old")]
    if not paths[1].exists():
        rng, new = np.random.default_rng(1), scored(rows, 0).with_row_index("id").cast({"id": pl.Int64})
        new.write_parquet(paths[0])
        odds = (1 / new["score"] - 1) * np.exp(0.3 * rng.normal(size=rows))
        new.select("id", score=1 / (1 + odds))[rng.permutation(rows)].write_parquet(paths[1])
    return paths


def baseline():
    new, old = two_models(ROWS // 2)
    given = new, "--baseline", old, "--no-config", "--format", "json"
    for work, command in {
        "a target on recall": ["check", "--require", "recall >= baseline - 1%"],
        "all the usual metrics": ["eval"],
    }.items():
        found, seconds, peak = program(*TOLOK, *command, *given)
        assert found["n"] == ROWS // 2 and found["comparisons"]
        name = f"a baseline, two Parquet files of {ROWS // 2:,} rows joined by id: {work}"
        yield Row(name, seconds, note=f"{peak:,.0f} MB")


def partitions(folder):
    """What one worker does and sends, and from that an estimate for a large cluster.

    The estimate assumes one core per worker, links of 1 Gbit/s, and no overhead in the scheduler.
    """
    rows = ROWS // FILES
    for metric in "f1", "roc_auc":
        job, parts, started = Job(Settings(metric=(metric,), intervals=False)), [], time.process_time()
        for at in 0, 1:
            file = DataFile(str(folder / f"part-{at}.parquet"))
            parts.append(
                files.tallied((job.inputs([each]) for each in files.batches_of(file, job.settings)), job)
            )
        seconds, sent = (time.process_time() - started) / 2, len(pickle.dumps(parts[0]))
        _, merge = timed(lambda parts=parts: merge_all(parts))
        note = f"processor time; {sent:,} bytes sent; a merge of two takes {merge:.3f} s"
        yield Row(f"{metric}: one partition of {rows:,} rows", seconds, note=note)
        each = PLANNED_ROWS / rows / PLANNED_WORKERS
        step, levels = (
            merge + sent / PLANNED_BYTES_PER_SECOND,
            np.ceil(np.log(PLANNED_WORKERS) / np.log(FAN_IN)),
        )
        reading, merging = each * seconds, (each + levels * (FAN_IN - 1)) * step
        stored = each * (folder / "part-0.parquet").stat().st_size
        note = (
            f"{reading:.1f} s tallying and {merging:.1f} s merging at 1 Gbit/s; each worker also reads "
            f"{stored / 1e6:,.0f} MB, which over that link takes {stored / PLANNED_BYTES_PER_SECOND:.1f} s"
        )
        yield Row(
            f"ESTIMATE, {metric}: {PLANNED_ROWS:,} rows on {PLANNED_WORKERS} workers",
            reading + merging,
            note=note,
        )


def rows():
    yield from updates()
    yield from csv()
    yield from parquet()
    yield from baseline()


if __name__ == "__main__":
    main(rows)
