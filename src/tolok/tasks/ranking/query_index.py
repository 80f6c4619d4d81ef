"""Number the users of the two inputs: those of the truth first, each part in the natural order of its ids."""

from functools import cached_property

import numpy as np
import polars as pl
from msgspec import Struct

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import plain_values
from tolok.io.columns.keys import encode_keys
from tolok.io.readers.table import Column
from tolok.tasks.ranking.formats.rows import ItemRows
from tolok.tasks.ranking.spelling import Alike, alike_users


class QueryIndex(Struct, frozen=True, dict=True):
    keys: pl.Series  # the ids, as numbers if they came so
    judged: int  # how many are in the truth
    of_rows: tuple[Ints, Ints]  # the user of each entry of the truth's `users`, and of the lists'
    lengths: Ints  # of every user's list
    alike: Alike | None

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def ids(self) -> pl.Series:
        return self.keys.cast(pl.String)


def query_index_of(truth: ItemRows, lists: ItemRows) -> QueryIndex:
    runs = [_runs(rows.users) if rows.sizes is None else (rows.users, None) for rows in (truth, lists)]
    coded = encode_keys(*(column for column, _ in runs))
    keys = pl.Series(getattr(coded[0].names, "values", coded[0].names))
    judged = np.bincount(coded[0].codes, minlength=len(keys)) > 0
    alike = None
    if not judged.all():
        listed = np.bincount(coded[1].codes, minlength=len(keys)) > 0
        sides = pl.DataFrame({"id": keys.cast(pl.String), "judged": judged, "listed": listed})
        alike = alike_users(sides, truth.name, lists.name)
    order = np.argsort(~judged, kind="stable")
    number = np.argsort(order).astype(np.int32)
    truth_users, list_users = (
        number[each.codes] if sizes is None else np.repeat(number[each.codes], sizes)
        for each, (_, sizes) in zip(coded, runs, strict=True)
    )
    keys = keys.gather(order)
    if lists.sizes is not None:
        _require_one_row_each(lists, list_users, keys)
    lengths = np.bincount(coded[1].codes, runs[1][1] if lists.sizes is None else lists.sizes, len(keys))
    return QueryIndex(
        keys, int(judged.sum()), (truth_users, list_users), lengths[order].astype(np.int64), alike
    )


def _runs(users: Column) -> tuple[Column, Ints | None]:
    """A user's rows usually stand together, and then only the first of them needs looking up."""
    values = plain_values(users)
    if isinstance(values, np.ndarray):
        if values.ndim != 1 or values.dtype == object:
            return users, None
        changes = values[1:] != values[:-1]
    else:
        changes = values[1:].ne_missing(values[:-1]).to_numpy()
    if np.count_nonzero(changes) >= len(values) / 2:
        return users, None
    firsts = np.append(0, np.flatnonzero(changes) + 1)
    return users.take(firsts), np.diff(firsts, append=len(values))


def _require_one_row_each(lists: ItemRows, users: Ints, keys: pl.Series) -> None:
    counts = np.bincount(users)
    if counts.max(initial=0) > 1:
        user = int(counts.argmax())
        first, second = (lists.users.where(row) for row in np.flatnonzero(users == user)[:2])
        raise InputError(
            f"{second}: {quoted(str(keys[user]))} already has a list at {first}. "
            "If another column tells the lists apart, name it with --query-col."
        )
