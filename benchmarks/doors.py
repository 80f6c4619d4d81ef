"""Every task through every interface, with default settings: intervals and audits on.

Name jobs to run only those: python -m benchmarks.doors ranking spans
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

import tolok
from benchmarks.harness import SCRATCH, SECONDS, TOLOK, Row, duration, main, process, scaled, timed
from benchmarks.ranking import recommendations
from benchmarks.scenes import make_job, write_coco, write_json
from benchmarks.segmentation import saved, streets
from benchmarks.sentences import tagged
from benchmarks.shaped_scenes import as_shaped_coco
from tolok import metrics

BATCHES = 20


def table_of(task, size):
    rng = np.random.default_rng(size)
    if task == "regression":
        truth = rng.gamma(3, 20, size)
        return pl.DataFrame({"truth": truth, "pred": truth + rng.standard_t(5, size) * 8})
    if task == "binary":
        truth = (rng.random(size) < 0.2).astype(np.int64)
        return pl.DataFrame(
            {"truth": truth, "score": 1 / (1 + np.exp(3.4 - 4 * truth - 2 * rng.normal(size=size)))}
        )
    truth = rng.integers(0, 30, size)
    names = pl.Series([f"kind {at}" for at in range(30)])
    pred = np.where(rng.random(size) < 0.8, truth, rng.integers(0, 30, size))
    return pl.DataFrame({"truth": names.gather(truth), "pred": names.gather(pred)})


class Job(NamedTuple):
    data: dict  # the keywords of `evaluate`
    command: list  # what follows `tolok eval`
    batches: list[dict]
    settings: dict  # `evaluate` is left to infer the task
    function: Callable | None = None  # of `tolok.metrics`


def in_parts(**data):
    """Cut each of the data into batches."""
    steps = {role: -(-len(each) // BATCHES) for role, each in data.items()}
    parts = (
        [each[at : at + steps[role]] for at in range(0, len(each), steps[role])]
        for role, each in data.items()
    )
    return [dict(zip(data, batch, strict=True)) for batch in zip(*parts, strict=True)]


def row_job(task, size):
    table = table_of(task, size)
    table.write_csv(SCRATCH / "doors.csv")
    function = {"binary": metrics.roc_auc_score, "regression": metrics.r2_score}.get(
        task, metrics.classification_report
    )
    call = partial(function, *table.get_columns())
    return Job({"data": table}, [SCRATCH / "doors.csv"], in_parts(data=table), {"task": task}, call)


def graded_job(_, size):
    """Four answers to each question, with their texts."""
    rng, question = np.random.default_rng(size), np.arange(size) // 4
    texts = pl.Series([" ".join(rng.choice(["the", "answer", "is", "because"], 30)) for _ in range(500)])
    table = pl.DataFrame(
        {
            "id": question,
            "response": texts.gather(rng.integers(500, size=size)),
            "grade": rng.binomial(4, rng.beta(4, 2, size)[question]) / 4,
        }
    )
    table.write_ndjson(path := SCRATCH / "doors.jsonl")
    return Job({"data": table}, [path, "--grade-col=grade"], in_parts(data=table), {"grade_col": "grade"})


def spans_job(task, size):
    data = tagged(np.random.default_rng(size), 0.1, sentences=size)
    sentences = (
        "".join(
            f"word{at} {true} {predicted}\n" for at, (true, predicted) in enumerate(zip(*pair, strict=True))
        )
        for pair in zip(data["truth"], data["pred"], strict=True)
    )
    (path := SCRATCH / "doors.conll").write_text("\n".join(sentences))
    return Job(data, [path], in_parts(**data), {"task": task})


def ranking_job(task, size):
    data = dict(zip(("truth", "pred"), recommendations(size, 100), strict=True))
    data["truth"].write_csv(truth := SCRATCH / "doors-truth.csv")
    data["pred"].write_csv(pred := SCRATCH / "doors.csv")
    return Job(data, [pred, "--truth", truth], in_parts(**data), {"task": task})


def segmentation_job(task, size):
    data = dict(zip(("truth", "pred"), streets(size, step=2), strict=True))
    truth, pred = (saved(maps, role, palette=False) for role, maps in data.items())
    command = [pred, "--truth", truth, "--ignore-label=255"]
    return Job(data, command, in_parts(**data), {"task": task, "ignore_label": 255})


def masks_job(_, size):
    """COCO's records, as pycocotools takes them."""
    truth, pred = as_shaped_coco(make_job(images=size, objects=7 * size, detections=30 * size), "segm")
    paths = write_json((truth, pred), SCRATCH)
    command = [paths[1], "--truth", paths[0], "--iou-type=segm"]
    return Job({"truth": truth, "pred": pred}, command, [], {"task": "detection", "iou_type": "segm"})


def detection_job(task, size):
    job = make_job(images=size, objects=7 * size, detections=100 * size)
    paths = write_coco(job, SCRATCH)

    def by_image(side):
        fields = {
            "boxes": np.hstack([side["box"][:, :2], side["box"][:, :2] + side["box"][:, 2:]]),
            "labels": side["label"],
        }
        fields |= {"scores": side["score"]} if "score" in side else {}
        ends = np.searchsorted(side["image"], np.arange(1, size))
        return [
            dict(zip(fields, each, strict=True))
            for each in zip(*(np.split(v, ends) for v in fields.values()), strict=True)
        ]

    data = {"truth": by_image(job["truth"]), "pred": by_image(job["found"])}
    return Job(data, [paths[1], "--truth", paths[0]], in_parts(**data), {"task": task})


JOBS = {
    "binary": (row_job, "rows", (500, 500_000, 5_000_000)),
    "multiclass": (row_job, "rows", (500, 500_000, 5_000_000)),
    "regression": (row_job, "rows", (500, 500_000, 5_000_000)),
    "graded": (graded_job, "answers", (400, 20_000, 200_000)),
    "spans": (spans_job, "sentences", (100, 5_000, 50_000)),
    "ranking": (ranking_job, "users", (100, 10_000, 100_000)),
    "detection": (detection_job, "images", (100, 1_000, 10_000)),
    "masks": (masks_job, "images", (100, 500, 5_000)),
    "segmentation": (segmentation_job, "maps of 256 by 512", (20, 200, 2_000)),
}


def measured(name, size):
    make, unit, _ = JOBS[name]
    job = make(name, size)
    time = partial(timed, seconds=SECONDS / 8)  # there are over a hundred timings
    evaluate = partial(tolok.evaluate, **job.data, **job.settings | {"task": None})

    def in_batches():
        running = tolok.Evaluator(**job.settings)
        for batch in job.batches:
            running.update(**batch)
        return running.result()

    result, seconds = time(evaluate)
    others = {"`tolok eval`": time(lambda: process([*TOLOK, "eval", *job.command, "--no-config"]))[1]}
    if job.batches:
        merged, others[f"`Evaluator`, {BATCHES} batches"] = time(in_batches)
        for each, estimate in result.metrics.items():
            np.testing.assert_allclose(merged[each].value or 0, estimate.value or 0, rtol=1e-9, err_msg=each)
    others["`evaluate` and the page"] = time(lambda: evaluate().to_html())[1]
    if job.function:
        others["one `tolok.metrics` call"] = time(job.function)[1]
    note = "; ".join(f"{door} {duration(each)}" for door, each in others.items())
    return Row(f"{name}, {size:,} {unit}: `evaluate`", seconds, note=note)


def rows(names=()):
    for name in names or JOBS:
        smallest, *_ = sizes = JOBS[name][2]
        for size in sizes:
            yield measured(name, max(min(100, smallest), scaled(size)))


if __name__ == "__main__":
    main(partial(rows, sys.argv[1:]))
