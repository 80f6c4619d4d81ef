"""Operating points, gaps between slices and forecasts, beside scikit-learn, Fairlearn and utilsforecast."""

import numpy as np
import polars as pl
from fairlearn.metrics import MetricFrame
from sklearn import metrics as sk
from utilsforecast import losses

import tolok
from benchmarks.both_ways import evaluated
from benchmarks.harness import main, race, scaled

SERIES = 10_000


def operating_points(truth, score):
    def by_roc():
        fpr, tpr, _ = sk.roc_curve(truth, score, drop_intermediate=False)
        return [tpr[fpr <= 0.01].max()]

    def by_precision():
        precision, recall, _ = sk.precision_recall_curve(truth, score)
        return [precision[recall >= 0.9].max()]

    for name, peer in ("recall@fpr=1%", by_roc), ("precision@recall=90%", by_precision):
        yield race(
            f"`{name}`, 1M rows",
            lambda name=name: evaluated([name], truth, score=score),
            {"scikit-learn": peer},
            10,
        )


def gap(truth, pred, kind):
    name = "gap(recall, kind)"
    frame = pl.DataFrame({"truth": truth, "pred": pred, "kind": kind})
    return race(
        "the gap in recall between 5 groups, 1M rows",
        lambda: [tolok.evaluate(data=frame, metrics=name)[name].value],
        {
            "Fairlearn": lambda: [
                MetricFrame(
                    metrics=sk.recall_score, y_true=truth, y_pred=pred, sensitive_features=kind
                ).difference()
            ]
        },
        20,
        note="Tolok with its interval",
    )


def sales(rng, rows, start):
    length = rows // SERIES
    level = np.random.default_rng(1).lognormal(3, 1, SERIES).repeat(length)
    return pl.DataFrame(
        {
            "unique_id": pl.Series([f"sku{at:05}" for at in range(SERIES)]).gather(np.arange(rows) // length),
            "ds": np.datetime64("2025-01-01") + start + np.arange(rows) % length,
            "y": rng.poisson(level) + rng.random(rows),
            "forecast": level * rng.lognormal(0, 0.1, rows),
        }
    )


def forecasts(past, test):
    def pooled():
        """Its losses are per series. These are equally long, so their mean is that of all rows."""
        smape, mae = (each(test, ["forecast"])["forecast"].mean() for each in (losses.smape, losses.mae))
        pinball = losses.quantile_loss(test, {"forecast": "forecast"}, q=0.9)["forecast"].mean()
        return [mae / test["y"].mean(), 2 * smape, pinball]

    yield race(
        "WAPE, sMAPE and pinball loss, 10,000 series, 1M rows",
        lambda: evaluated(["wape", "smape", "pinball@0.9"], data=test),
        {"utilsforecast": pooled},
        2,
    )
    yield race(
        "MASE, the same with 1M training rows",
        lambda: evaluated(["mase@7"], data=test, train=past, group="unique_id", time="ds"),
        {"utilsforecast": lambda: [losses.mase(test, ["forecast"], 7, past)["forecast"].mean()]},
        2,
        note="Tolok also checks for leaks and drift",
    )


def rows():
    rng, size = np.random.default_rng(0), scaled(1_000_000)
    truth = (rng.random(size) < 0.1).astype(np.int64)
    score = 1 / (1 + np.exp(2 - 2 * truth - rng.normal(size=size)))
    yield from operating_points(truth, score)
    yield gap(truth, (score > 0.3).astype(np.int64), rng.choice(list("abcde"), size))
    yield from forecasts(sales(rng, size, -(size // SERIES)), sales(rng, size, 0))


if __name__ == "__main__":
    main(rows)
