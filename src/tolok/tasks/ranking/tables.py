"""A ranker's tables."""

import numpy as np

from tolok.core.family import Columns
from tolok.core.tally import Tally
from tolok.tasks.ranking.cases import users_of
from tolok.tasks.ranking.metrics import FORMULAS, Asked
from tolok.tasks.ranking.run import Formula

CURVES = ("precision", "recall", "ndcg", "hit_rate")
KS = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 70, 100, 200, 500, 1000)
BINS = 10


def per_user(asked: Asked, tally: Tally) -> Columns:
    users = users_of(tally)
    run = users.run
    counts = {"listed": run.lengths, "relevant": run.hits.relevant_counts.astype(np.int64)}
    values = {name: run.values(formula, k) for name, (formula, k) in asked.items()}
    return {tally.task.unit: users.ids().values} | {
        name: users.own(each) for name, each in (counts | values).items()
    }


def worst_served(asked: Asked, tally: Tally) -> Columns:
    """The users who had something to find, from the lowest value of the first metric up."""
    table = per_user(asked, tally)
    order = np.lexsort((-table["relevant"], table[next(iter(asked))]))
    order = order[table["relevant"][order] > 0]
    return {name: column[order] for name, column in table.items()}


def at_k(asked: Asked, tally: Tally) -> Columns:
    """Each metric against K, up to the longest list."""
    users = users_of(tally)
    longest = max(1, int(users.own(users.run.lengths).max()))
    ks = sorted({min(k, longest) for k in KS} | {k for _, k in asked.values() if k})
    chosen = {formula for formula, k in asked.values() if k}
    formulas = {name: formula for name, formula in FORMULAS.items() if name in CURVES or formula in chosen}
    curves: dict[str, list[float]] = {name: [] for name in formulas}
    hits = users.run.hits
    for k in reversed(ks):
        hits = hits.top(k)
        for name, formula in formulas.items():
            curves[name].insert(0, float(np.average(users.own(formula(hits, k)), weights=users.weight)))
    return {
        "metric": [name for name in curves for _ in ks],
        "k": ks * len(curves),
        "value": [value for curve in curves.values() for value in curve],
    }


def spread(asked: Asked, tally: Tally) -> Columns:
    """For each metric, how many users have a value in each tenth of its range. The last tenth includes 1."""
    users = users_of(tally)
    edges = np.arange(BINS + 1) / BINS
    counts = [np.histogram(users.own(users.run.values(*each)), edges)[0] for each in asked.values()]
    return {
        "metric": [name for name in asked for _ in range(BINS)],
        "low": np.tile(edges[:-1], len(asked)),
        "high": np.tile(edges[1:], len(asked)),
        "cases": np.concatenate(counts),
    }


def changed(first: Tally, other: Tally, formula: Formula, k: int | None) -> Columns:
    """Those that got most worse come first."""
    old, new = (users.own(users.run.values(formula, k)) for users in (users_of(first), users_of(other)))
    at = np.flatnonzero(old != new)
    at = at[np.argsort((new - old)[at], kind="stable")]
    ids = users_of(first).ids().values.gather(at)
    return {first.task.unit: ids, "before": old[at], "after": new[at], "change": (new - old)[at]}


MAKERS = {"per_user": per_user, "mistakes": worst_served, "at_k": at_k, "spread": spread}
