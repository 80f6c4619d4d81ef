"""Classification, beside rapidstats, polars-ds and scikit-learn.

The first two are handed Polars columns that were made before the clock started.
"""

import json
import sys

import numpy as np
import polars as pl
import polars_ds as pds
from rapidstats import metrics as rapid
from sklearn import metrics as sk

import tolok
from benchmarks.both_ways import both_ways, evaluated
from benchmarks.harness import SCRATCH, TOLOK, main, process, race, scaled
from tolok import metrics as ours

RATES = ["accuracy", "precision", "recall", "f1"]

SCRIPT = """
import json, sys, pandas
from sklearn import metrics
rows = pandas.read_csv(sys.argv[1])
truth, pred = rows.truth, rows.score >= 0.5
rates = metrics.precision_recall_fscore_support(truth, pred, average="binary")[:3]
print(json.dumps([metrics.accuracy_score(truth, pred), *rates, metrics.roc_auc_score(truth, rows.score)]))
"""


def scored(rows):
    """30% positive, and an AUC near 0.86."""
    rng = np.random.default_rng(0)
    truth = (rng.random(rows) < 0.3).astype(np.int64)
    return truth, 1 / (1 + np.exp(0.75 - 1.5 * truth - rng.normal(size=rows)))


def many_classes(rows, classes):
    rng = np.random.default_rng(0)
    truth, guess = rng.integers(classes, size=(2, rows))
    return truth, np.where(rng.random(rows) < 0.8, truth, guess)


def roc_auc(work, truth, score, goal=None, weight=None):
    frame = pl.DataFrame({"truth": truth == 1, "score": score.astype(np.float64)})
    weights = None if weight is None else pl.Series(weight)
    peers = {
        "rapidstats": lambda: [rapid.roc_auc(frame["truth"], frame["score"], weights)],
        "scikit-learn": lambda: [sk.roc_auc_score(truth, score, sample_weight=weight)],
    }
    if weight is None:
        peers["polars-ds"] = lambda: [frame.select(pds.query_roc_auc("truth", "score")).item()]
    return both_ways(
        f"ROC-AUC, {work}",
        lambda: evaluated(["roc_auc"], truth, score=score, weight=weight),
        lambda: [ours.roc_auc_score(truth, score, sample_weight=weight)],
        peers,
        [each for each in (truth, score, weight) if each is not None],
        goal,
    )


def average_precision(work, truth, score, goal):
    frame = pl.DataFrame({"truth": truth == 1, "score": score})
    combined = pds.query_binary_metrics("truth", "score").struct.field("avg_precision")
    return both_ways(
        f"average precision, {work}",
        lambda: evaluated(["average_precision"], truth, score=score),
        lambda: [ours.average_precision_score(truth, score)],
        {
            "rapidstats": lambda: [rapid.average_precision(frame["truth"], frame["score"])],
            "polars-ds": lambda: [frame.select(combined).item()],
            "scikit-learn": lambda: [sk.average_precision_score(truth, score)],
        },
        (truth, score),
        goal,
        tolerance=1e-5,
    )


def four_rates(module, truth, pred, weight=None):
    rates = module.precision_recall_fscore_support(truth, pred, average="binary", sample_weight=weight)
    return [module.accuracy_score(truth, pred, sample_weight=weight), *rates[:3]]


def rates(work, truth, pred, goal=None, weight=None):
    frame = pl.DataFrame({"truth": truth, "pred": pred})
    weights = None if weight is None else pl.Series(weight)

    def by_rapidstats():
        found = rapid.confusion_matrix(frame["truth"], frame["pred"], sample_weight=weights)
        return [found.acc, found.precision, found.tpr, found.fbeta]

    def by_polars_ds():
        found = frame.select(pds.query_confusion_matrix("truth", "pred", all_metrics=True)).item()
        return [found[name] for name in ("acc", "precision", "tpr", "f1")]

    peers = {"rapidstats": by_rapidstats, "scikit-learn": lambda: four_rates(sk, truth, pred, weight)}
    return both_ways(
        f"accuracy, precision, recall and F1, {work}",
        lambda: evaluated(RATES, truth, pred, weight=weight),
        lambda: four_rates(ours, truth, pred, weight),
        peers | ({"polars-ds": by_polars_ds} if weight is None else {}),
        [each for each in (truth, pred, weight) if each is not None],
        goal,
    )


def report(work, truth, pred, goal=None):
    def by_evaluate():
        result = tolok.evaluate(truth, pred, task="multiclass", metrics="accuracy", intervals=False)
        table = result.record.tables["classes"].columns
        return np.column_stack([table[name] for name in ("precision", "recall", "f1", "support")])

    def by_report(module):
        lines = list(module.classification_report(truth, pred, output_dict=True).values())[:-3]
        return [list(line.values()) for line in lines]

    return both_ways(
        f"per-class report, {work}",
        by_evaluate,
        lambda: by_report(ours),
        {"scikit-learn": lambda: by_report(sk)},
        (truth, pred) if isinstance(truth, np.ndarray) else (),
        goal,
    )


def named(codes):
    return np.array([f"class_{at:05}" for at in range(codes.max() + 1)])[codes]


def small_calls():
    truth, score = scored(1000)
    pred = (score >= 0.5).astype(np.int64)
    frame = pl.DataFrame({"truth": truth == 1, "pred": pred == 1, "score": score})
    columns = frame.get_columns()
    f1 = pds.query_confusion_matrix("truth", "pred", all_metrics=True).struct.field("f1")
    auc = pds.query_roc_auc("truth", "score")
    yield race(
        "one call of `f1_score`, 1,000 rows",
        lambda: ours.f1_score(truth, pred),
        {
            "rapidstats": lambda: rapid.confusion_matrix(*columns[:2]).fbeta,
            "polars-ds": lambda: frame.select(f1).item(),
            "scikit-learn": lambda: sk.f1_score(truth, pred),
        },
        goal=10,
    )
    yield race(
        "one call of `roc_auc_score`, 1,000 rows",
        lambda: ours.roc_auc_score(truth, score),
        {
            "rapidstats": lambda: rapid.roc_auc(*columns[::2]),
            "polars-ds": lambda: frame.select(auc).item(),
            "scikit-learn": lambda: sk.roc_auc_score(truth, score),
        },
        goal=10,
    )


def by_command(names, *arguments):
    found = json.loads(process([*TOLOK, "eval", *arguments, "--format", "json"])[0])["metrics"]
    return [found[name]["value"] for name in names]


def by_script(script, *arguments):
    return json.loads(process([sys.executable, "-c", script, *arguments])[0])


def whole_process():
    path = SCRATCH / "500-rows.csv"
    pl.DataFrame(dict(zip(("truth", "score"), scored(500), strict=True))).write_csv(path)
    return race(
        "`tolok eval` on 500 rows, whole process",
        lambda: by_command([*RATES, "roc_auc"], path),
        {"pandas and scikit-learn": lambda: by_script(SCRIPT, path)},
        goal=2,
        note="Tolok gives 12 metrics with intervals; the script 5 without",
    )


def rows():
    for size in (scaled(1_000_000), scaled(10_000_000)):
        truth, score = scored(size)
        yield from roc_auc(f"{size:,} rows", truth, score, goal=4)
        yield from average_precision(f"{size:,} rows", truth, score, goal=4)
    yield from rates(f"{size:,} int64 labels", truth, (score >= 0.5).astype(np.int64), goal=2)
    yield from rates(f"{size:,} boolean labels", truth == 1, score >= 0.5, goal=2)
    truth, pred = many_classes(scaled(1_000_000), 100)
    yield from report(f"{len(truth):,} rows, 100 numbered classes", truth, pred, goal=20)
    yield from report(f"{len(truth):,} rows, 100 named classes", named(truth), named(pred), goal=20)
    yield from small_calls()
    yield whole_process()


if __name__ == "__main__":
    main(rows)
