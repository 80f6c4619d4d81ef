"""Where each user's judged items stand in that user's list, and where they would stand in an ideal one."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.runs import rows_in_runs
from tolok.tasks.ranking.lists import Pairs, falling, find
from tolok.tasks.ranking.order import places


class Placed(Struct, frozen=True):
    """Judged items, by user and then by rank."""

    user_count: int
    users: Ints
    ranks: Ints  # from 1
    relevance: Floats

    def where(self, keep: Bools) -> "Placed":
        if keep.all():
            return self
        return Placed(self.user_count, self.users[keep], self.ranks[keep], self.relevance[keep])

    def top(self, k: int | None) -> "Placed":
        return self if k is None else self.where(self.ranks <= k)

    def total(self, values: "Floats | None" = None) -> Floats:
        """For each user, the sum of `values`, or the number of items."""
        return np.bincount(self.users, values, self.user_count).astype(np.float64, copy=False)

    def nth(self) -> Ints:
        """1 for a user's first item here, 2 for the second, and so on."""
        return rows_in_runs(1, np.bincount(self.users))


class Hits(Struct, frozen=True, dict=True):
    """All that the metrics need to know of the lists."""

    found: Placed
    ideal: Placed
    firsts: Ints  # for each item found, the ranks that ties would allow it
    lasts: Ints
    cutoff: float | None  # the lowest relevance that counts as relevant; without one, any above 0
    lengths: Ints  # of each user's list
    find_judged: "Callable[[], Hits] | None" = None  # None if no judged item was left out

    @cached_property
    def judged(self) -> "Hits":
        """The hits with the items that are not worth finding too. They can be many, and few metrics ask."""
        return self if self.find_judged is None else self.find_judged()

    @cached_property
    def relevant(self) -> Placed:
        """The relevant items that the lists hold."""
        return self.found.where(is_relevant(self.found.relevance, self.cutoff))

    @cached_property
    def relevant_counts(self) -> Floats:
        """How many relevant items each user has, listed or not."""
        return self.ideal.where(is_relevant(self.ideal.relevance, self.cutoff)).total()

    @cached_property
    def has_ties(self) -> bool:
        return bool((self.firsts < self.lasts).any())

    def top(self, k: int) -> "Hits":
        """The hits that can be in the top K, in some order of ties."""
        keep = self.firsts <= k
        found, firsts, lasts = self.found.where(keep), self.firsts[keep], self.lasts[keep]
        return replace(self, found=found, firsts=firsts, lasts=lasts, find_judged=self._later(Hits.top, k))

    def with_ties_broken(self, best: bool) -> "Hits":
        """The hits if every tie fell in the model's favour, or against it."""
        found, find_judged = self.found, self._later(Hits.with_ties_broken, best)
        if not self.has_ties:
            return replace(self, find_judged=find_judged)
        opens = (np.diff(found.users, prepend=-1) != 0) | (np.diff(self.firsts, prepend=0) != 0)
        ties = np.cumsum(opens, dtype=np.int32) - 1
        starts, order = falling(ties, found.relevance if best else -found.relevance, int(opens.sum()))
        sizes = np.diff(starts)
        ranks = rows_in_runs(1, sizes) + (self.firsts - 1 if best else self.lasts - sizes[ties])
        found = replace(found, ranks=ranks, relevance=found.relevance[order])
        return replace(self, found=found, firsts=ranks, lasts=ranks, find_judged=find_judged)

    def _later(self, change: "Callable[..., Hits]", argument: int) -> "Callable[[], Hits] | None":
        """A `find_judged` that makes the same change to the judged hits."""
        return None if self.find_judged is None else partial(self._changed_judged, change, argument)

    def _changed_judged(self, change: "Callable[..., Hits]", argument: int) -> "Hits":
        return change(self.judged, argument)


def is_relevant(relevance: Floats, cutoff: float | None) -> Bools:
    return relevance > 0 if cutoff is None else relevance >= cutoff


def is_rejected(relevance: Floats, cutoff: float | None) -> Bools:
    """Judged not relevant. To trec_eval, a negative relevance marks an item that nobody judged."""
    return (relevance >= 0) & ~is_relevant(relevance, cutoff)


def worth_finding(truth: Pairs, cutoff: float | None) -> Ints:
    """The rows of the truth that are relevant, or have a gain."""
    return np.flatnonzero((truth.values > 0) | is_relevant(truth.values, cutoff))


def hits_of(truth: Pairs, lists: Pairs, rows: Ints, lengths: Ints, cutoff: float | None) -> tuple[Hits, Ints]:
    """The hits of the users whose lists have these `lengths`, and the row of the truth that each of them is.

    `rows` has the row of the lists that holds each of the truth's.
    """
    user_count, listed = len(lengths), np.flatnonzero(rows >= 0)
    placed = places(lists, rows[listed])
    hit = listed[placed.chosen]
    starts, best_first = falling(truth.users, truth.values, user_count)
    hits = Hits(
        found=Placed(user_count, truth.users[hit], placed.ranks, truth.values[hit]),
        ideal=Placed(
            user_count, truth.users[best_first], rows_in_runs(1, np.diff(starts)), truth.values[best_first]
        ),
        firsts=placed.firsts,
        lasts=placed.lasts,
        cutoff=cutoff,
        lengths=lengths,
    )
    return hits, hit


def judged_hits(truth: Pairs, lists: Pairs, lengths: Ints, cutoff: float | None) -> Hits:
    """The hits of every row of the truth, whatever its relevance."""
    return hits_of(truth, lists, find(lists, truth).rows, lengths, cutoff)[0]
