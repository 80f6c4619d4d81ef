"""Signs that the lists were misread: the wrong way up, or with ids that do not line up with the truth's.

A guessing model that shows everyone the same items can be unlucky with a few popular ones. So the evidence
must be beyond chance when the item is the unit, too.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from tolok.common.arrays import Floats
from tolok.common.wording import percent
from tolok.core.findings import Finding
from tolok.tasks.ranking.hits import is_relevant
from tolok.tasks.ranking.order import contenders, places
from tolok.tasks.ranking.run import Run
from tolok.tasks.ranking.spelling import folded
from tolok.tasks.ranking.training import far_beyond_popularity

BACKWARDS, WHOLLY_BACKWARDS = -0.05, -0.4  # of the lead in `_inverted`, which runs from -0.5 to 0.5
SURE = 2.6  # standard errors: one time in 200
SURE_OF_SEVERAL = 3  # where several readings of the ids are tried
TOP = 10
SAMPLE_USERS, SAMPLE_ROWS = 1000, 200_000
_PUNCTUATION = r"[\W_]+"


def misreads(run: Run, unit: str) -> Iterator[Finding]:
    yield from _inverted(run)
    if run.sources[1].names_items:
        yield from _mismatched_ids(run, unit)


def _inverted(run: Run) -> Iterator[Finding]:
    """Find lists that are in reverse order.

    A user's lead is how often a relevant item is ahead of another one, less the half of a guess.
    """
    found, lengths = run.hits.found, run.lengths[: len(run)].clip(1)
    users, gain = found.users, found.relevance.clip(0)
    ahead = (lengths[users] + 1 - run.hits.firsts - run.hits.lasts) / 2  # of the middle of the list
    mean = found.total(gain) / lengths
    above = found.total((gain - mean[users]).clip(0)) * lengths
    is_mixed = above > 1e-9 * lengths * mean
    scale = np.divide(1, above, out=np.zeros(len(above)), where=is_mixed)
    # Where every item has a gain, taking away the mean keeps the sum and spares each item's part its noise.
    leads = (gain - (mean * (found.total() == lengths))[users]) * ahead * scale[users]
    total, count = float(leads.sum()), int(is_mixed.sum())
    if total >= BACKWARDS * count:
        return
    squares = found.total(gain * gain) - lengths * mean * mean
    if -total < SURE * math.sqrt((squares * lengths * (lengths + 1) / 12 * scale * scale).sum()):
        return
    if total > WHOLLY_BACKWARDS * count and _errors_by_item(run.items_found(), -leads) < SURE:
        return
    share = min(0.5 - total / count, 1.0)
    yield Finding(
        "inverted_scores",
        f"The lists in {run.sources[1].name} look upside down: a relevant item is behind a less relevant one "
        f"{percent(share)} of the time, against 50% for a guess.",
        _how_to_turn(run),
        "invalid",
        {"behind": share, "lists": count},
    )


def _how_to_turn(run: Run) -> str:
    lists = run.sources[1]
    if lists.are_distances:
        return (
            "The scores were read as distances, lowest first. If they are similarities, leave out "
            "--lower-is-better, which holds for every model, and call their column score."
        )
    if lists.are_ranks:
        return (
            "The lowest rank, or the start of each list, was read as the best. If a higher number is better, "
            "name its column with --score-col; if the lists end with the best, reverse them."
        )
    return (
        "The scores were read highest first. If they are distances or ranks, give --lower-is-better or, for "
        "one model among several, name their column distance."
    )


class _Reading(NamedTuple):
    """Another way to read the ids, and how many times as much it must find to be believed."""

    truth: pl.DataFrame
    tops: pl.DataFrame
    factor: int
    change: str
    advice: str


def _mismatched_ids(run: Run, unit: str) -> Iterator[Finding]:
    """See whether the tops of some lists find far more under another reading of the ids."""
    may_be_respelt, may_be_shifted = _punctuation_differs(run), not far_beyond_popularity(run)
    if not (may_be_respelt or may_be_shifted):
        return
    truth, tops = _sample(run)
    readings = [_respelt(truth, tops)] if may_be_respelt else []
    readings += _shifted(truth, tops, unit) if may_be_shifted else []
    now = _credits(truth, tops)
    for reading in readings:
        then = _credits(reading.truth, reading.tops)
        is_more = then.sum() > reading.factor * now.sum()
        if is_more and _errors_by_item(truth["item"], then - now) > SURE_OF_SEVERAL:
            hits, others = int(np.count_nonzero(now)), int(np.count_nonzero(then))
            yield Finding(
                "similar_ids",
                f"The ids in {run.sources[1].name} seem not to line up with the truth's: the top {TOP} of a "
                f"sample of its lists hold {hits:,} relevant items, and would hold {others:,} if "
                f"{reading.change}.",
                reading.advice,
                "invalid",
                {"hits": hits, "hits_if_changed": others},
            )
            return


def _shifted(truth: pl.DataFrame, tops: pl.DataFrame, unit: str) -> list[_Reading]:
    advice = "Number them from the same start in both inputs: a row's position counts from 0."
    return [
        _Reading(truth, tops.with_columns(pl.col(name) + step), 2, f"each {word} id were one {way}", advice)
        for name, word in (("user", unit), ("item", "item"))
        for step, way in ((1, "higher"), (-1, "lower"))
        if tops[name].dtype.is_integer()
    ]


def _respelt(truth: pl.DataFrame, tops: pl.DataFrame) -> _Reading:
    truth, tops = (each.with_columns(item=_without_punctuation(each["item"])) for each in (truth, tops))
    change = "the item ids had the same spaces and punctuation"
    return _Reading(truth, tops, 1, change, "Spell the ids alike in both inputs.")


def _sample(run: Run) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The relevant items of the users whose ids come first, and the tops of their lists."""
    count = min(len(run), SAMPLE_USERS, max(30, int(np.searchsorted(np.cumsum(run.lengths), SAMPLE_ROWS))))
    truth = run.truth.take(
        np.flatnonzero((run.truth.users < count) & is_relevant(run.truth.values, run.hits.cutoff))
    )
    lists = run.lists.take(np.flatnonzero(run.lists.users < count))
    lists = lists.take(contenders(lists, run.lengths * (np.arange(len(run.lengths)) < count), TOP))
    placed = places(lists, np.arange(len(lists.users)))
    tops = pl.DataFrame({"user": lists.users, "item": lists.items})[placed.chosen]
    tops = tops.with_columns(rank=placed.ranks).filter(pl.col("rank") <= TOP)
    return pl.DataFrame({"user": truth.users, "item": truth.items}), tops


def _credits(truth: pl.DataFrame, tops: pl.DataFrame) -> Floats:
    """For each relevant item, 1 over its rank, or 0."""
    ranks = truth.join(tops.unique(["user", "item"]), ["user", "item"], "left", maintain_order="left")["rank"]
    return (1 / ranks).fill_null(0).to_numpy()


def _errors_by_item(items: pl.Series, gains: Floats) -> float:
    """How many standard errors the sum of the gains is above 0, if those of one item move together."""
    sums = pl.DataFrame({"item": items, "gain": gains}).group_by("item").sum()["gain"].to_numpy()
    return float(sums.sum() / math.sqrt(np.square(sums).sum())) if sums.any() else 0.0


def _punctuation_differs(run: Run) -> bool:
    if run.lists.items.dtype.is_integer():
        return False
    texts = ("".join(each.items.head(1000).to_list()) for each in (run.truth, run.lists))
    ours, theirs = ({mark for mark in set(text) if not mark.isalnum()} for text in texts)
    return ours != theirs


def _without_punctuation(ids: pl.Series) -> pl.Series:
    """Strip punctuation from ids. One space is left where it was, so that 1_12 and 11_2 stay apart."""
    return folded(ids).str.replace_all(_PUNCTUATION, " ").str.strip_chars()
