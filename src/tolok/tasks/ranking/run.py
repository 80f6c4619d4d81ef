"""One model's lists set against the truth: the ids matched, the rows checked, the hits found."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.common.runs import rows_in_runs
from tolok.common.settings import Settings
from tolok.common.wording import plural
from tolok.core.cases import TieOrder
from tolok.io.columns.keys import comparable_keys
from tolok.io.readers.table import Column
from tolok.tasks.ranking.formats.rows import ItemRows
from tolok.tasks.ranking.hits import Hits, hits_of, judged_hits, worth_finding
from tolok.tasks.ranking.lists import Pairs, RepeatedItemError, find
from tolok.tasks.ranking.order import contenders, places
from tolok.tasks.ranking.query_index import QueryIndex, query_index_of
from tolok.tasks.ranking.spelling import Alike, alike_items, as_integers

MOST_ROWS = 1_000_000_000  # twice this fits the kernels' 32-bit numbers

Formula = Callable[[Hits, int | None], Floats]


class Run(Struct, frozen=True, eq=False, dict=True):
    sources: tuple[ItemRows, ItemRows]  # the truth and the lists, as they came
    query_index: QueryIndex
    truth: Pairs
    lists: Pairs
    lengths: Ints  # of every user's list
    hits: Hits
    found_rows: Ints  # the row of `truth` for each of `hits.found`, in trec_eval's order
    notes: list[str]
    alike: Alike | None  # ids that were kept apart although they differ only in spelling
    tie_order: TieOrder | None = None  # None for trec_eval's

    # These are no fields, so that a changed copy starts without them.
    @cached_property
    def _ordered(self) -> dict[TieOrder, Run]:
        return {}

    @cached_property
    def _values(self) -> dict[tuple[Formula, int | None], Floats]:
        return {}

    @cached_property
    def _tops(self) -> dict[int, tuple[Ints, pl.Series]]:
        return {}

    def __len__(self) -> int:
        return self.hits.ideal.user_count

    @property
    def ids(self) -> pl.Series:
        """The id of every user, those outside the truth included."""
        return self.query_index.ids

    def values(self, formula: Formula, k: int | None) -> Floats:
        """One value for each user, computed once for all slices."""
        if (formula, k) not in self._values:
            self._values[formula, k] = formula(self.hits, k)
        return self._values[formula, k]

    def with_ties_broken(self, order: TieOrder) -> Run:
        if order not in self._ordered:
            hits = self.hits.with_ties_broken(order == "best")
            self._ordered[order] = replace(self, hits=hits, tie_order=order)
        return self._ordered[order]

    def judgements(self) -> pl.DataFrame:
        """The truth in a form that does not depend on the order of its rows or the type of its ids."""
        users, relevance = self.ids.gather(self.truth.users), self.truth.values
        items = self.truth.items.cast(pl.String) if self.sources[1].names_items else ""
        return pl.DataFrame({"user": users, "item": items, "relevance": relevance}).sort(pl.all())

    def items_found(self) -> pl.Series:
        return self.truth.items.gather(self.found_rows)

    def items_shown(self, users: Ints, k: int) -> pl.Series | None:
        """The different items that these users have in their top K.

        Under the worst order of ties, those that are there in every order; under the best, in any.
        """
        if k not in self._tops:
            rows = contenders(self.lists, self.lengths, k)
            placed = places(self.lists.take(rows), np.arange(len(rows)))
            ranks = {None: placed.ranks, "worst": placed.lasts, "best": placed.firsts}[self.tie_order]
            rows = rows[placed.chosen[ranks <= k]]
            counts = np.bincount(self.lists.users[rows], minlength=self.lists.user_count)
            self._tops[k] = np.append(0, np.cumsum(counts)), self.lists.items.gather(rows)
        starts, items = self._tops[k]
        return items.gather(rows_in_runs(starts[users], starts[users + 1] - starts[users])).unique()

    @cached_property
    def items_seen(self) -> pl.Series:
        return pl.concat([self.truth.items.unique(), self.lists.items.unique()]).unique()


def run_of(truth: ItemRows, lists: ItemRows, settings: Settings, whole: bool = True) -> Run:
    """Join the lists to the truth.

    Unless the rows are the `whole` test set, what they lack may be in another part of it.
    """
    for rows in (truth, lists):
        if whole and not len(rows.items):
            raise InputError(f"{rows.name} holds no items.")
        if len(rows.items) > MOST_ROWS:
            raise InputError(
                f"{rows.name} has more than {MOST_ROWS:,} items, the limit. Evaluate it in parts."
            )
    query_index = query_index_of(truth, lists)
    if whole and query_index.of_rows[1].min() >= query_index.judged:
        raise _nothing_in_common("user", truth.users, lists.users)
    judged, listed = (
        Pairs(len(query_index), rows.for_items(users), items, rows.values, rows.sign)
        for rows, users, items in zip((truth, lists), query_index.of_rows, _items(truth, lists), strict=True)
    )
    kept, notes = _distinct_rows(judged, truth, query_index)
    judged = judged.take(kept)
    useful = worth_finding(judged, settings.min_relevance)
    wanted, alike, lengths, items = judged.take(useful), query_index.alike, query_index.lengths, lists.items
    try:
        found = find(listed, wanted)
    except RepeatedItemError:
        if settings.duplicates != "first":
            raise _listed_twice(listed, lists, query_index) from None
        best = listed.best_rows()
        left_out = plural(len(items) - len(best), "repeat") if whole else "the repeats"
        notes.append(
            f"An item counts at its best place in a list. That leaves {left_out} out of {lists.name}."
        )
        listed, items = listed.take(best), items.take(best)
        found, lengths = find(listed, wanted), np.bincount(listed.users, minlength=len(query_index))
    if found.has_look_alikes:
        ours, theirs = (pl.DataFrame({"user": each.users, "id": each.items}) for each in (wanted, listed))
        alike = alike_items(ours, theirs, truth.items.take(kept[useful]), items) or alike
    hits, hit_rows = hits_of(
        wanted, listed, found.rows, lengths[: query_index.judged], settings.min_relevance
    )
    if len(useful) < len(kept):
        hits = replace(hits, find_judged=partial(judged_hits, judged, listed, hits.lengths, hits.cutoff))
    if whole and not len(hits.firsts) and not listed.items.is_in(judged.items.unique().implode()).any():
        raise _nothing_in_common("item", truth.items, lists.items)
    notes += _gaps_note(lists, query_index.lengths)
    return Run((truth, lists), query_index, judged, listed, lengths, hits, useful[hit_rows], notes, alike)


def _items(truth: ItemRows, lists: ItemRows) -> list[pl.Series]:
    if lists.names_items:
        both = as_integers(truth.items, lists.items) or comparable_keys(truth.items, lists.items)
        return [items.rename("item") for items in both]
    # In a tie these put the less relevant row first, so that the order of the rows gains nothing.
    items = np.empty(len(truth.values), np.int64)
    items[np.argsort(-truth.values)] = 10**12 + np.arange(len(items))
    return [pl.Series("item", items)] * 2


def _distinct_rows(judged: Pairs, truth: ItemRows, query_index: QueryIndex) -> tuple[Ints, list[str]]:
    """A log of purchases repeats itself harmlessly. Two relevances for one pair are a contradiction."""
    try:
        find(judged, judged.take(np.arange(0)))
    except RepeatedItemError:
        first = judged.first_rows()
    else:
        return np.arange(len(judged.values)), []
    if (differs := judged.values != judged.values[first]).any():
        row = int(differs.argmax())
        raise InputError(
            f"{truth.items.where(row)}: the item {quoted(judged.items[row])} has the relevance "
            f"{judged.values[row]:g} for {quoted(query_index.ids[int(judged.users[row])])}, but "
            f"{judged.values[first[row]]:g} at {truth.items.where(int(first[row]))}. "
            "If these are different items, name their ids with --item-col; if not, give both one relevance."
        )
    kept = np.flatnonzero(first == np.arange(len(first)))
    repeats = plural(len(first) - len(kept), "repeat")
    return kept, [f"{truth.name} has {repeats} of a user's item; each such item counts once."]


def _listed_twice(listed: Pairs, lists: ItemRows, query_index: QueryIndex) -> InputError:
    first = listed.first_rows()
    row = int((first != np.arange(len(first))).argmax())
    return InputError(
        f"{lists.items.where(row)}: the item {quoted(listed.items[row])} is twice in the list of "
        f"{quoted(query_index.ids[int(listed.users[row])])}, first at {lists.items.where(int(first[row]))}. "
        "If these are chunks of one document, --duplicates first counts it once, at its best place. "
        "If they are different items, name their ids with --item-col."
    )


def _gaps_note(lists: ItemRows, lengths: Ints) -> list[str]:
    from_one = float((lengths * (lengths + 1) // 2).sum())
    if not lists.are_ranks or lists.values.sum() in (from_one, from_one - lengths.sum()):
        return []
    return [f"The ranks in {lists.name} do not count up one by one. Only their order is used."]


def _nothing_in_common(kind: str, truth: Column, lists: Column) -> InputError:
    ours, theirs = (keys.unique(maintain_order=True).head(3) for keys in comparable_keys(truth, lists))
    return InputError(
        f"No {kind} is in both inputs: {truth.label} starts with {listing(ours)}, and {lists.label} with "
        f"{listing(theirs)}. Check that the columns are the right ones and spell their ids alike."
    )
