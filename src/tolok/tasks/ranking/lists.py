"""Ranked lists as rows in any order, and the search for given items in them."""

from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from tolok.common.arrays import Floats, Ints
from tolok.common.parallel import CORES, SPAN, in_parallel, spans
from tolok.kernels.lists import find_items, group_rows, hash_loosely
from tolok.tasks.ranking.spelling import folded


class Pairs(Struct, frozen=True):
    """Rows of a user, an item and a number: a relevance, or what orders the user's list."""

    user_count: int
    users: Ints  # int32, from 0
    items: pl.Series  # Int64 or String
    values: Floats
    sign: float = 1.0  # -1 where the lowest value comes first, as with ranks

    def take(self, rows: Ints) -> "Pairs":
        """`rows` rise, so as many as there are means all of them."""
        if len(rows) == len(self.users):
            return self
        return Pairs(self.user_count, self.users[rows], self.items.gather(rows), self.values[rows], self.sign)

    def best_rows(self) -> Ints:
        """For each user and item, the row that stands highest in the list. They come in rising order."""
        by_place = np.argsort(-self.sign * self.values, kind="stable")
        pairs = pl.DataFrame({"user": self.users, "item": self.items})[by_place]
        return np.sort(by_place[pairs.to_struct().is_first_distinct().to_numpy()])

    def first_rows(self) -> Ints:
        """For each row, the first one with the same user and item."""
        frame = pl.DataFrame({"user": self.users, "item": self.items}).with_row_index("row")
        return frame.select(pl.col("row").min().over("user", "item")).to_series().to_numpy()


class RepeatedItemError(Exception):
    """A user has an item twice. The caller knows where the rows came from, so it words the message."""


def grouped(keys: Ints, key_count: int) -> tuple[Ints, Ints]:
    """Where each key's rows start and end, and the rows in that order. Equal keys keep their order."""
    starts, rows = np.zeros(key_count + 2, np.int64), np.empty(len(keys), np.int32)
    group_rows(keys, starts, rows)
    return starts[:-1], rows


def falling(users: Ints, values: Floats, user_count: int) -> tuple[Ints, Ints]:
    """As `grouped`, with each user's highest value first."""
    by_value = np.argsort(values)[::-1]
    starts, rows = grouped(users[by_value], user_count)
    return starts, by_value[rows]


def shares(rows: int) -> list[slice]:
    """One run of rows for each core, for work whose scratch space is too large to repeat more often."""
    return spans(rows, max(SPAN, -(-rows // CORES)))


class Lookup(NamedTuple):
    rows: Ints  # for each wanted pair, the row of the lists that holds it, or -1
    has_look_alikes: bool  # some ids may differ only in spelling


def find(lists: Pairs, wanted: Pairs) -> Lookup:
    """Text is compared by a hash, at first one that ignores spelling, and the matches are then confirmed.

    Should two texts share a hash, the search starts over with another.
    """
    wanted_starts, wanted_rows = grouped(wanted.users, lists.user_count)
    starts, rows = grouped(lists.users, lists.user_count)
    for seed in count():
        keys = _keys(wanted.items, seed)[wanted_rows]
        in_order = _search(starts, rows, _keys(lists.items, seed), wanted_starts, keys)
        if in_order is None:
            if (lists.first_rows() != np.arange(len(rows))).any():
                raise RepeatedItemError
            continue
        found = np.empty_like(in_order)
        found[wanted_rows] = in_order
        hit = np.flatnonzero(found >= 0)
        if lists.items.dtype.is_integer() or lists.items.gather(found[hit]).equals(wanted.items.gather(hit)):
            break
    return Lookup(found, seed > 0)


def _keys(items: pl.Series, seed: int) -> Ints:
    if items.dtype.is_integer():
        return np.ascontiguousarray(items.to_numpy(), np.int64)
    if seed:
        return items.hash(seed).to_numpy().view(np.int64)
    keys = np.empty(len(items), np.int64)

    def hashed(ids: pl.Series, out: Ints) -> bool:
        return hash_loosely(joined_bytes(ids), ids.str.len_bytes().to_numpy().view(np.int32), out)

    def work(rows: slice) -> bool:
        return hashed(items[rows], keys[rows]) or hashed(folded(items[rows]), keys[rows])

    in_parallel(work, spans(len(items), 1 << 16))
    return keys


def joined_bytes(ids: pl.Series) -> bytes:
    """The texts one after the other, and 8 bytes to spare."""
    return (ids.str.join("").cast(pl.Binary).item() or b"") + bytes(8)


def _search(starts: Ints, rows: Ints, keys: Ints, wanted_starts: Ints, wanted: Ints) -> "Ints | None":
    found = np.full(len(wanted), -1, np.int32)

    def search(share: slice) -> bool:
        first, last = np.searchsorted(starts, [share.start, share.stop])
        own = starts[first : last + 1]
        longest = int(np.diff(own).max(initial=1))
        listed, table = np.empty(longest, np.int64), np.empty(max(4096, 2 << longest.bit_length()), np.int32)
        return find_items(own, rows, keys, wanted_starts[first : last + 1], wanted, found, listed, table)

    return found if all(in_parallel(search, shares(len(rows)))) else None
