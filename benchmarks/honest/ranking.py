"""Rankers that are weak or oddly shaped, and are read as they were meant."""

import numpy as np
import polars as pl

from benchmarks.honest import honest

CHECK = {"require": "mrr >= 0.01", "intervals": False, "rule": "observed"}


def shop(rng, skill, users=200, items=100, length=10, one_order=False):
    """Each user likes three items, the first ids most often. Returns the truth and the scored lists."""
    chances = 1 / np.arange(1, items + 1)
    liked = np.array([rng.choice(items, 3, False, chances / chances.sum()) for _ in range(users)])
    scores = np.broadcast_to(rng.normal(size=(1 if one_order else users, items)), (users, items)).copy()
    scores[np.arange(users)[:, None], liked] += 4 * skill
    top = np.argsort(-scores)[:, :length]
    truth = pl.DataFrame({"user": np.repeat(np.arange(users), 3), "item": liked.ravel()})
    lists = {"user": np.repeat(np.arange(users), length), "item": top.ravel()}
    return truth, pl.DataFrame(lists | {"score": np.take_along_axis(scores, top, 1).ravel()})


def _both(truth, lists, **options):
    return {"truth": truth, "pred": lists} | CHECK | options


@honest("inverted_scores: the top of a ranking")
def top_ten(rng, folder, skill):
    return _both(*shop(rng, skill))


@honest("inverted_scores: one order for everyone")
def one_order(rng, folder, skill):
    return _both(*shop(rng, skill, users=1000, length=20, one_order=True))


@honest("inverted_scores: a few queries with graded candidates")
def graded(rng, folder, skill):
    grades = rng.integers(1, 6, 120)
    table = {
        "query": np.arange(120) // 8,
        "relevance": grades,
        "score": skill * grades + rng.normal(size=120),
    }
    return {"data": pl.DataFrame(table)} | CHECK


@honest("inverted_scores: a distance that is a feature")
def distance_as_feature(rng, folder, skill):
    truth, lists = shop(rng, skill)
    return _both(truth, lists.with_columns(distance=pl.col("score").exp()))


@honest("similar_ids: chunks whose neighbours are retrieved too")
def neighbours(rng, folder, skill):
    truth = {user: [50 * user + 25] for user in range(200)}
    near = np.exp(-np.abs(np.arange(50) - 25) / 3)
    lists = {user: (50 * user + np.argsort(-4 * skill * near - rng.normal(size=50))[:10]) for user in truth}
    return _both(truth, lists)


@honest("similar_ids: ids with punctuation on one side")
def punctuation(rng, folder, skill):
    truth, lists = shop(rng, skill)
    name = pl.format("{}_{}", pl.col("item") // 10, pl.col("item") % 10)
    strange = pl.when(pl.col("item").is_in(truth["item"].implode())).then(name).otherwise(name + "/new")
    return _both(truth.with_columns(item=name), lists.with_columns(item=strange))


@honest("missing_queries: mostly new users after a split in time")
def new_users(rng, folder, skill):
    truth, lists = shop(rng, skill, users=500)
    return _both(truth.filter(pl.col("user") < 250), lists.filter(pl.col("user") >= 200))


@honest("a classifier's table: one scored recommendation for each user")
def one_recommendation(rng, folder, skill):
    truth, lists = shop(rng, skill, length=1)
    return _both(truth.unique("user"), lists)


@honest("a classifier's table: lists in cells called truth and prediction")
def lists_in_cells(rng, folder, skill):
    truth, lists = (
        each.group_by("user").agg(pl.col("item").cast(pl.String).str.join(" ").alias(name))
        for each, name in zip(shop(rng, skill, one_order=True), ("truth", "prediction"), strict=True)
    )
    return {"data": truth.join(lists, "user").rename({"user": "customer_id"})} | CHECK
