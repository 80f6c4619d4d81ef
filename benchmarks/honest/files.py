"""Folders and files that are close to a copy, a stranger, a managed table or a fixed-width table."""

import numpy as np
import polars as pl

from benchmarks.honest import honest


def labelled(rng, truth, skill, classes=2):
    guesses = rng.integers(classes, size=len(truth))
    return pl.DataFrame({"truth": truth, "pred": np.where(rng.random(len(truth)) < skill, truth, guesses)})


def saved(folder, parts):
    for name, rows in parts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (rows.write_parquet if name.endswith(".parquet") else rows.write_csv)(folder / name)
    return {"data": folder}


@honest("copy: many tiny parts")
def tiny_parts(rng, folder, skill):
    return saved(
        folder, {f"part-{at}.csv": labelled(rng, rng.integers(2, size=8), skill) for at in range(20)}
    )


@honest("copy: stratified folds")
def stratified_folds(rng, folder, skill):
    truth = np.repeat(np.arange(10), 5)
    return saved(folder, {f"fold{at}.csv": labelled(rng, truth, skill**0.1, 10) for at in range(10)})


@honest("copy: two sites in two formats")
def two_sites(rng, folder, skill):
    truth = np.repeat([0, 1], 50)
    return saved(folder, {name: labelled(rng, truth, skill) for name in ("north.csv", "south.parquet")})


@honest("copy: the same days for each store")
def days_by_store(rng, folder, skill):
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 3, 1), eager=True)

    def store():
        truth, alarms = rng.random((2, len(days))) < 0.01
        pred = np.where(rng.random(len(days)) < skill, truth, alarms)
        return pl.DataFrame({"day": days, "truth": truth, "pred": pred}).with_row_index()

    return saved(folder, {f"store={at}/part-0.csv": store() for at in range(20)})


@honest("excerpt: a short last part of a tree's scores")
def short_last_part(rng, folder, skill):
    leaves = 0.5 + skill * (rng.random(150) - 0.5) + rng.normal(0, 0.01, 150)

    def part(size):
        score = rng.choice(leaves, size).clip(0, 1)
        return pl.DataFrame({"truth": rng.random(size) < score, "score": score})

    return saved(folder, {"part-0.csv": part(600), "part-1.csv": part(25)})


@honest("copy: one list for every user")
def popular_items(rng, folder, skill):
    lists = pl.DataFrame({"item": rng.permutation(40), "score": rng.random(40)})
    saved(folder / "lists", {f"user={at}/part-0.csv": lists for at in range(12)})
    best = lists.sort("score", descending=True)["item"][0]
    liked = np.where(rng.random(12) < skill, best, rng.integers(40, size=12))
    return {"truth": pl.DataFrame({"user": range(12), "item": liked}), "pred": folder / "lists"}


@honest("stranger or managed table: what lies beside the parts")
def beside_the_parts(rng, folder, skill):
    parts = {f"data/part-{at}.csv": labelled(rng, rng.integers(2, size=100), skill) for at in range(2)}
    saved(folder, parts | {"data/.ipynb_checkpoints/part-0-checkpoint.csv": parts["data/part-0.csv"]})
    (folder / "metadata").mkdir()
    for name in "metadata/model.metadata.json", "data/README.md", "data/.DS_Store", "data/run.log":
        (folder / name).write_text("{}")
    (folder / "data/_SUCCESS").touch()
    return {"data": folder / "data"}


@honest("fixed width: labels with blanks")
def labels_with_blanks(rng, folder, skill):
    rows = labelled(rng, rng.integers(3, size=90), skill, 3).select(pl.all().cast(pl.String) + " star hotel")
    saved(folder, {f"{name}.txt": rows.select(name) for name in rows.columns})
    return {name: folder / f"{name}.txt" for name in rows.columns}


@honest("several runs: days of a rare event, and folds in one regular order")
def alike_truths(rng, folder, skill):
    truths = [*(rng.random((5, 400)) < 0.005).astype(int), *[np.arange(400) % 2] * 2]
    return saved(folder, {f"run-{at}.csv": labelled(rng, each, skill) for at, each in enumerate(truths)})


@honest("mixed splits: test files of a training run, by means of transport")
def split_words(rng, folder, skill):
    names = ("train_run/test-bus.csv", "train_run/test-train.csv")
    return saved(folder, {name: labelled(rng, rng.integers(2, size=100), skill) for name in names})


@honest("copy: translations that share their truth")
def translations(rng, folder, skill):
    truth = rng.integers(2, size=100)
    return saved(folder, {name: labelled(rng, truth, skill) for name in ("bert_en.csv", "bert_fr.csv")})


@honest("stacked: a car's model as a feature, with as many rows of each")
def model_as_feature(rng, folder, skill):
    rows = labelled(rng, rng.integers(2, size=120), skill)
    return {"data": rows.with_columns(model=np.repeat(["Golf", "Polo", "Up"], 40))}


@honest("stacked: validation and test rows in one table")
def held_out_splits(rng, folder, skill):
    rows = labelled(rng, rng.integers(2, size=120), skill)
    return {"data": rows.with_columns(split=np.repeat(["val", "test"], 60))}
