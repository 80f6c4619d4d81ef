"""Labels and ids that look like wrappers, tags, padding or damaged numbers, and are none."""

import numpy as np
import polars as pl

from benchmarks.honest import honest

ROWS = 300


def answers(rng, skill, classes):
    truth = rng.choice(classes, ROWS)
    return truth, np.where(rng.random(ROWS) < skill, truth, rng.choice(classes, ROWS))


def label_sets(rng, skill, labels):
    truth = rng.random((ROWS, len(labels))) < 0.4
    pred = np.where(rng.random(truth.shape) < skill, truth, rng.random(truth.shape) < 0.4)
    return [[np.array(labels)[row].tolist() for row in side] for side in (truth, pred)]


def saved(folder, truth, pred, **others):
    pl.DataFrame({"truth": truth, "pred": pred, **others}).write_csv(folder / "p.csv")
    return {"data": folder / "p.csv"}


def listed(folder, sets):
    return saved(folder, *(list(map(str, side)) for side in sets))


@honest("labels that look like tags")
def cell_types(rng, folder, skill):
    return listed(folder, label_sets(rng, skill, ["B-cell", "E-commerce", "S-phase", "L-theanine"]))


@honest("one tag in each row")
def tokens(rng, folder, skill):
    return saved(folder, *answers(rng, skill, ["O", "B-PER", "I-PER"]))


@honest("numbered labels that never repeat in a list")
def numbered_sets(rng, folder, skill):
    return listed(folder, label_sets(rng, skill, [0, 1, 2, 3, 4]))


@honest("none as a real label")
def none_among_labels(rng, folder, skill):
    return listed(folder, label_sets(rng, skill, ["none", "mild", "severe"]))


@honest("labels of several words")
def phrases(rng, folder, skill):
    sets = label_sets(rng, skill, ["ice", "cream", "ice cream"])
    return saved(folder, *([";".join(row) or "[]" for row in side] for side in sets)) | {"task": "multilabel"}


@honest("classes with commas and brackets")
def intervals(rng, folder, skill):
    return saved(folder, *answers(rng, skill, ["[0,10]", "(10,20]", "(20,Inf]", "Paris, Texas", "Paris"]))


@honest("-100 on a scale")
def scale(rng, folder, skill):
    return saved(folder, *answers(rng, skill, [-100, 0, 100])) | {"task": "multiclass"}


@honest("-100 as an amount")
def balances(rng, folder, skill):
    truth = np.append(rng.integers(0, 500, ROWS - 1), -100)
    return saved(folder, truth, skill * truth + (1 - skill) * rng.uniform(0, 500, ROWS))


@honest("classes that differ only in a number")
def sizes(rng, folder, skill):
    return saved(folder, *answers(rng, skill, ["0.5 l", "1 l", "1.5 l", "2 l"]))


@honest("large groups that are exact")
def accounts(rng, folder, skill):
    groups = (2**52 + rng.integers(0, 100, ROWS)).astype(float)
    return saved(folder, *answers(rng, skill, [0, 1]), account=groups) | {"group_col": "account"}


@honest("many classes with numbers in their names")
def species(rng, folder, skill):
    kind = rng.choice(["{:03}.Bird", "class {}", "E11.{}", "n0{}", "{}-01"])
    return saved(folder, *answers(rng, skill, [kind.format(n) for n in range(1, 500)]))


@honest("many numbered classes and a word")
def codes(rng, folder, skill):
    truth, pred = answers(rng, skill, list(map(str, range(60))))
    return saved(folder, truth, np.where(rng.random(ROWS) < 0.15, "other", pred))


@honest("two files in one order, with a rank beside the row numbers")
def ranked(rng, folder, skill):
    truth, pred = answers(rng, skill, [0, 1])
    names, numbers = [f"{n}.png" for n in rng.permutation(ROWS) + 1000], np.arange(ROWS)
    pl.DataFrame({"number": numbers, "truth": truth, "file": names}).write_csv(folder / "t.csv")
    columns = {"pred": pred, "place": rng.permutation(numbers), "path": [f"val/{name}" for name in names]}
    pl.DataFrame(columns).write_csv(folder / "p.csv")
    return {"truth": folder / "t.csv", "pred": folder / "p.csv"}


@honest("dates with the day first and a short year")
def short_years(rng, folder, skill):
    days = np.datetime64("2023-06-01") + rng.integers(0, rng.integers(20, 4000), ROWS)
    written = [f"{day:%d-%m-%y}" for day in days.tolist()]
    return saved(folder, *answers(rng, skill, [0, 1]), day=written) | {"by": "day"}
