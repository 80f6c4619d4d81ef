"""Detection beside ultrafast-pycocotools, hotcoco and pycocotools: python -m benchmarks.detection"""

import contextlib
import importlib
import io
import json
import shutil
import sys

import hotcoco
import numpy as np
from msgspec.structs import replace

import tolok
from benchmarks.harness import SCRATCH, Row, main, process, race, timed
from benchmarks.scenes import make_job, write_coco, write_voc, write_yolo
from tolok.api.arguments import prepare
from tolok.core.tally import Tally
from tolok.stats.intervals import estimate_all
from tolok.stats.resampling import resample
from tolok.tasks.catalogue import measures, read_cases
from tolok.tasks.detection.findings import findings
from tolok.tasks.detection.matcher import Matcher

# The modules that hold each peer's COCO and COCOeval.
PEERS = {
    "ultrafast-pycocotools": ("ultrafast_pycocotools", "ultrafast_pycocotools"),
    "hotcoco": ("hotcoco", "hotcoco"),
    "pycocotools": ("pycocotools.coco", "pycocotools.cocoeval"),
}
FAST_PEERS = ["ultrafast-pycocotools", "hotcoco"]
OUR_PROGRAM = """import sys, tolok
print([each.value for each in tolok.evaluate(*sys.argv[1:], intervals=False).metrics.values()])"""
PEER_PROGRAM = """import sys
from {} import COCO
from {} import COCOeval
truth = COCO(sys.argv[1])
run = COCOeval(truth, truth.loadRes(sys.argv[2]), "{}")
run.evaluate(), run.accumulate(), run.summarize()
print([float(each) for each in run.stats[:12]])"""


def folder(name):
    shutil.rmtree(SCRATCH / name, ignore_errors=True)
    (SCRATCH / name).mkdir()
    return SCRATCH / name


def load(paths):
    inputs, settings, _ = prepare(*paths, {"intervals": False})
    return read_cases(inputs, settings)


def summary(cases):
    """From shapes in arrays, with nothing sorted or matched yet, and with the findings."""
    tally = Tally.of(replace(cases, matcher=Matcher(cases.scene, cases.matcher.protocol)))
    found = estimate_all(tally, measures(tally.task, tally.task.default_metrics()))
    list(findings(tally.cases.matcher, 0.5))
    return [-1 if each.value is None else each.value for each in found.values()]


def loaded_peer(name, paths, iou_type="bbox"):
    loader, evaluator = map(importlib.import_module, PEERS[name])
    truth = loader.COCO(str(paths[0]))
    found = truth.loadRes(str(paths[1]))

    def evaluate():
        run = evaluator.COCOeval(truth, found, iou_type)
        run.evaluate(), run.accumulate(), run.summarize()
        return run

    return evaluate


def from_loaded(work, paths, peers, goal=None, iou_type="bbox"):
    cases = load(paths)
    with contextlib.redirect_stdout(io.StringIO()):
        runs = {name: lambda run=loaded_peer(name, paths, iou_type): run().stats[:12] for name in peers}  # noqa: B008
        return race(f"{work}: loaded to the summary", lambda: summary(cases), runs, goal, 1e-12)


def from_files(work, paths, peers, goal=None, iou_type="bbox"):
    peaks = {}

    def contestant(name, program):
        def run():
            output, peaks[name] = process([sys.executable, "-c", program, *paths])
            return json.loads(output.splitlines()[-1].replace("None", "-1"))

        return run

    runs = {name: contestant(name, PEER_PROGRAM.format(*PEERS[name], iou_type)) for name in peers}
    row = race(
        f"{work}: files to the summary, whole process", contestant("Tolok", OUR_PROGRAM), runs, goal, 1e-12
    )
    row.note = "peak MB: " + ", ".join(f"{name} {peak:.0f}" for name, peak in peaks.items())
    return row


def one_resample(models):
    """hotcoco resamples all 12 figures of both models, so Tolok does too."""
    shared = {}
    for tally in (Tally.of(load(paths)) for paths in models):
        for measure in measures(tally.task, tally.task.default_metrics()):
            state = measure.state(tally)
            shared.setdefault(id(state), (state, []))[1].append(measure)
    _, ours = timed(lambda: [resample(state, sharing, 200, 0) for state, sharing in shared.values()])
    with contextlib.redirect_stdout(io.StringIO()):
        runs = [loaded_peer("hotcoco", paths)() for paths in models]
    fixed, whole = (timed(lambda n=n: hotcoco.compare(*runs, n_bootstrap=n))[1] for n in (0, 20))
    return Row(
        "COCO val size: one resample, 12 figures, two models",
        ours / 200,
        {"hotcoco": (whole - fixed) / 20},
        30,
    )


def small_files():
    job, root = make_job(images=20_000, objects=100_000, detections=200_000), folder("small-files")
    expected = tolok.evaluate(*write_coco(job, root), metrics="map@0.5", intervals=False)["map@0.5"].value
    found = write_yolo(job, "found", root / "found")
    for name, truth in (
        ("YOLO", write_yolo(job, "truth", root / "yolo")),
        ("VOC", write_voc(job, root / "voc")),
    ):
        result, seconds = timed(lambda t=truth: tolok.evaluate(t, found, box_format="yolo", intervals=False))
        # These formats have no crowds, and round their boxes.
        np.testing.assert_allclose(result["map@0.5"].value, expected, atol=0.01)
        yield Row(f"20,000 {name} files against 20,000 YOLO files", seconds, note="no peer reads them")


def rows():
    usual = write_coco(make_job(), folder("coco"))
    yield from_loaded("COCO val size", usual, PEERS, 2.5)
    yield from_files("COCO val size", usual, PEERS, 2)
    yield one_resample([usual, write_coco(make_job(model=1), folder("coco-other"))])
    jobs = {
        "300 objects an image": make_job(
            images=1000, classes=2, objects=300_000, detections=400_000, largest=60
        ),
        "1,200 classes": make_job(classes=1200),
    }
    for work, job in jobs.items():
        paths = write_coco(job, folder("shape"))
        yield from_loaded(work, paths, FAST_PEERS)
        yield from_files(work, paths, FAST_PEERS)
    yield from small_files()


if __name__ == "__main__":
    main(rows)
