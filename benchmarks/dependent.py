"""Test sets whose rows depend on one another, evaluated as a user would: a frame, and default settings.

Each function makes one test set. It gives the keywords of `tolok.evaluate`, and the metric's true value.
"""

from functools import cache

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, ndtr, ndtri

from benchmarks.real_populations import fitted

MEAN_SIZE = np.sqrt(2 / np.pi)  # of a standard normal error


def days(count):
    return np.datetime64("2025-01-01") + np.arange(count)


def persistent(rng, rows, rho):
    """Standard normal values, each correlated with the one before."""
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=rows + 300))[300:]


def mixed(rng, shared, share):
    return np.sqrt(share) * shared + np.sqrt(1 - share) * rng.normal(size=len(shared))


def answers(rng, hardness, metric, columns, **options):
    """A model whose error on each row follows its standard normal `hardness`."""
    rows = len(hardness)
    if metric in ("mae", "rmse"):
        truth = rng.normal(100, 20, rows)
        data, value = {"truth": truth, "pred": truth + hardness}, MEAN_SIZE if metric == "mae" else 1.0
    else:
        truth, skill = rng.random(rows) < 0.4, ndtri(0.9)
        data = {"truth": truth, "score": expit((skill - hardness) * np.where(truth, 1, -1))}
        value = ndtr(skill * np.sqrt(2)) if metric == "roc_auc" else 0.9
    return {"data": data | columns, "metrics": metric, **options}, value


def entities(rng, metric, count, rows, share, column="patient_id", **options):
    entity = rng.permutation(np.arange(count).repeat(rows))
    return answers(
        rng, mixed(rng, rng.normal(size=count)[entity], share), metric, {column: entity}, **options
    )


def seeds(rng, metric, cases=200, runs=5):
    case = np.tile(np.arange(cases), runs)
    columns = {"sample_id": case, "seed": np.arange(runs).repeat(cases)}
    return answers(rng, mixed(rng, rng.normal(size=cases)[case], 0.9), metric, columns)


def series(rng, metric, rho, rows=1000, **options):
    return answers(rng, persistent(rng, rows, rho), metric, {"date": days(rows)}, **options)


def monthly(rng, metric, rho, count=12, rows=100, **options):
    """Months that are only numbered, each with a shock that is 30% of the variance."""
    month = np.arange(count).repeat(rows)
    hardness = mixed(rng, persistent(rng, count, rho)[month], 0.3)
    return answers(rng, hardness, metric, {"month": month + 1}, **options)


def cars(rng, metric, years, rows=1000):
    """Independent rows, with a year that is a feature."""
    return answers(rng, rng.normal(size=rows), metric, {"year": 2020 - rng.integers(years, size=rows)})


def panel(rng, metric, rho, own=0.0, count=40, length=60, **options):
    """Series that share a shock, which is 30% of the variance. A share of it is each series' `own`."""
    which, day = np.arange(count).repeat(length), np.tile(np.arange(length), count)
    rest = mixed(rng, rng.normal(size=count)[which], own / 0.7)
    hardness = np.sqrt(0.3) * persistent(rng, length, rho)[day] + np.sqrt(0.7) * rest
    return answers(rng, hardness, metric, {"series_id": which, "date": days(length)[day]}, **options)


def crossed(rng, metric, count=60, rows=1500):
    user, item = rng.integers(count, size=(2, rows))
    shared = (rng.normal(size=count)[user] + rng.normal(size=count)[item]) / np.sqrt(2)
    return answers(rng, mixed(rng, shared, 0.5), metric, {"user_id": user, "item_id": item})


def independent(rng, metric, count, dated=False, rows=1000, **options):
    columns = {"shop_id": rng.integers(count, size=rows)} if count else {}
    return answers(
        rng, rng.normal(size=rows), metric, columns | ({"date": days(rows)} if dated else {}), **options
    )


def folds(rng, metric, rows=200, features=20, count=5, **options):
    """Cross-validation of a nearest-centroid classifier. The truth is what such models score on new rows."""

    def draw():
        truth = rng.random(rows) < 0.5
        return truth, rng.normal(size=(rows, features)) + np.where(truth, 0.5, -0.5)[:, None] * apart

    apart = np.full(features, 0.5 / np.sqrt(features))
    (truth, x), fold, pred = draw(), np.arange(rows) % count, np.empty(rows, bool)
    for at in range(count):
        direction, offset = centroids(truth[fold != at], x[fold != at])
        pred[fold == at] = x[fold == at] @ direction > offset
    data = {"truth": truth, "pred": pred, "fold": fold}
    return {"data": data, "metrics": metric, **options}, usual_accuracy(rows - rows // count, tuple(apart))


def centroids(truth, x):
    ones, zeros = x[truth].mean(axis=0), x[~truth].mean(axis=0)
    return ones - zeros, (ones - zeros) @ (ones + zeros) / 2


@cache
def usual_accuracy(rows, apart):
    rng, apart, found = np.random.default_rng(0), np.array(apart), []
    for _ in range(5000):
        truth = rng.random(rows) < 0.5
        direction, offset = centroids(
            truth, rng.normal(size=(rows, len(apart))) + np.outer(truth - 0.5, apart)
        )
        found.append(
            ndtr((direction @ apart / 2 + np.array([-offset, offset])) / np.linalg.norm(direction)).mean()
        )
    return float(np.mean(found))


@cache
def real_groups(name, key):
    table, truth, _, pred = fitted(name)
    members = list(table.reset_index().groupby(key.split()).indices.values())
    return truth, pred, members, np.abs(pred - truth)[np.concatenate(members)].mean()


def real_entities(rng, metric, name, key, column, count):
    """Whole groups of a real population, drawn at random."""
    truth, pred, members, value = real_groups(name, key)
    drawn = [members[at] for at in rng.integers(len(members), size=count)]
    rows, group = np.concatenate(drawn), np.arange(count).repeat(list(map(len, drawn)))
    data = {
        "truth": truth[rows],
        "pred": pred[rows],
        column: days(count)[group] if column == "date" else group,
    }
    return {"data": data, "metrics": metric, "task": "regression"}, value
