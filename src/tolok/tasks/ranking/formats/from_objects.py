"""Truth and lists in Python objects: dicts by user, matrices, and a list for each user."""

from collections.abc import Collection, Mapping, Set
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, quoted
from tolok.common.runs import rows_in_runs
from tolok.common.settings import Settings
from tolok.io.columns.cells import holds_lists
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Origin
from tolok.kernels.lists import copy_numbers
from tolok.tasks.ranking.formats.cells import Split, is_bracketed, split
from tolok.tasks.ranking.formats.from_records import rows_of_records
from tolok.tasks.ranking.formats.record_lists import record_lists
from tolok.tasks.ranking.formats.rows import ItemRows, numbers_of, rows_of_cells

FEWEST_RECORDS = 10  # fewer real lists may all start with their first relevant item


class _Keyed(Origin):
    """Finds an entry by its user, where a row number would mean nothing."""

    users: list[Any]
    ends: Any

    def where(self, row: int) -> str:
        row = row if self.numbers is None else self.numbers[row]
        return f"{self.name}[{quoted(self.users[int(np.searchsorted(self.ends, row, side='right'))])}]"

    def take(self, rows: Any) -> Origin:
        taken = _Keyed(*super().take(rows))
        taken.users, taken.ends = self.users, self.ends
        return taken


def rows_of_dict(entries: Mapping[Any, Any], name: str, is_truth: bool) -> ItemRows:
    """{user: {item: number}}, as pytrec_eval takes it, or {user: [item, ...]}."""
    users, each = list(entries), list(entries.values())
    scored = any(isinstance(entry, Mapping) for entry in each)
    for at, entry in enumerate(each):
        if type(entry) is not dict or not scored:
            each[at] = _checked(entry, f"{name}[{quoted(users[at])}]", scored, is_truth)
    sizes = np.fromiter(map(len, each), np.int64, len(each))
    origin = _Keyed(name)
    origin.users, origin.ends = users, np.cumsum(sizes)
    items = Column(name, _items(each, sizes, name), origin)
    keys = Column(name, column_of(users, name).values, Origin(name, "key"))
    if not scored:
        return rows_of_cells(name, keys, Split(items, sizes), is_truth)
    values = numbers_of(Column(name, _values(each, name), origin), are_scores=not is_truth)
    return ItemRows(name=name, users=keys, items=items, values=values, sizes=sizes)


def rows_of_record_lists(value: Any, name: str, settings: Settings, is_truth: bool) -> ItemRows:
    """{user: [{"id": ..., "score": ...}, ...]}, or such a list for each user."""
    if not isinstance(value, Mapping):
        cells = Column(name, record_lists(value, name))
        rows = rows_of_records(name, Column(name, np.arange(len(value))), cells, settings, is_truth)
        return replace(rows, by_position=True, index=value.index if hasattr(value, "iloc") else None)
    origin = _Keyed(name)
    origin.users, origin.ends = list(value), np.arange(1, len(value) + 1)
    users = Column(name, column_of(origin.users, name).values, Origin(name, "key"))
    cells = Column(name, record_lists(list(value.values()), name), origin)
    return rows_of_records(name, users, cells, settings, is_truth)


def rows_of_array(value: Any, name: str, is_truth: bool) -> ItemRows:
    """A row for each user: a list of items, a row of a matrix of items or, in the truth, one item."""
    if hasattr(value, "tocoo"):
        return _of_sparse(value, name, is_truth)
    if isinstance(value, list | tuple) and any(isinstance(row, Mapping | Set) for row in value):
        return replace(rows_of_dict(dict(enumerate(value)), name, is_truth), by_position=True)
    column = column_of(value, name)
    users = Column(name, np.arange(len(column)))
    if is_bracketed(column):
        cells = split(column)
    elif is_truth or (hasattr(value, "__getitem__") and np.ndim(value[:1]) == 2):
        cells = Split(column, np.ones(len(column), np.int64))
    else:
        raise InputError(f"{name} holds one value for each user. Give a list of items for each, best first.")
    if holds_lists(column) and isinstance(column.values, np.ndarray):
        _require_ids(column)
    return replace(rows_of_cells(name, users, cells, is_truth), by_position=True, index=column.index)


def refuse_records(truth: Any, lists: Any) -> None:
    """Refuse rows of user, item and number. As lists of items, each would find its own user first."""
    sides = [_short_rows(each) for each in (truth, lists)]
    are_named = any(hasattr(rows[0], "_fields") for rows in sides if rows)
    ours, theirs = ([row[0] for row in rows] for rows in sides)
    start_alike = len(ours) >= FEWEST_RECORDS and ours == theirs
    # An exact search starts alike too, but it comes in no tuples and seldom repeats an item.
    if are_named or (start_alike and (type(sides[0][0]) is tuple or 2 * len(set(ours)) <= len(ours))):
        raise InputError(
            "These rows look like records of a user and an item, not a list of items for each user. Give "
            "them as a data frame with the columns user, item and score or relevance. If they are lists, "
            "give them in a dict by user."
        )


def _short_rows(value: Any) -> list[Any]:
    """The first rows, if each has the same few plain values."""
    rows = list(value[:200]) if isinstance(value, list | tuple | np.ndarray) and np.iterable(value) else []
    rows = [row.tolist() if isinstance(row, np.ndarray) else row for row in rows]
    are_short = all(isinstance(row, list | tuple) and 2 <= len(row) == len(rows[0]) <= 6 for row in rows)
    return rows if are_short and all(np.isscalar(row[0]) for row in rows) else []


def rows_of_matrix(value: Any, name: str, is_truth: bool) -> ItemRows:
    """Users by items: a relevance or a score in each cell."""
    if hasattr(value, "tocoo"):
        return _of_sparse(value, name, is_truth)
    column = column_of(value, name)
    if not holds_lists(column):
        raise InputError(
            f"{name} must have a row for each user and a column for each item. "
            "Give a row for each item as a table, with the columns query, relevance and score."
        )
    cells = split(column, padding=False)
    numbers = rows_in_runs(0, cells.sizes)
    is_frame = column.headers is not None and isinstance(column.values, np.ndarray)
    items = pl.Series(column.headers).gather(numbers) if is_frame else numbers
    return ItemRows(
        name=name,
        users=Column(name, np.arange(len(column))),
        items=Column(name, items, cells.items.origin),
        values=numbers_of(cells.items, are_scores=not is_truth),
        sizes=cells.sizes,
        by_position=True,
        index=column.index,
    )


def _of_sparse(matrix: Any, name: str, is_truth: bool) -> ItemRows:
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    sizes = np.diff(matrix.indptr).astype(np.int64)
    origin = Origin(name).take(np.repeat(np.arange(len(sizes)), sizes))
    return ItemRows(
        name=name,
        users=Column(name, np.arange(len(sizes))),
        items=Column(name, matrix.indices, origin),
        values=numbers_of(Column(name, matrix.data, origin), are_scores=not is_truth),
        sizes=sizes,
        by_position=True,
    )


def _checked(entry: Any, place: str, scored: bool, is_truth: bool) -> Collection[Any]:
    entry = entry.tolist() if hasattr(entry, "tolist") else entry
    if is_truth and not scored and isinstance(entry, str | int):
        return [entry]
    if isinstance(entry, str | bytes) or not isinstance(entry, Collection):
        raise InputError(f"{place} is {quoted(entry)}. Give a list of items, or a dict from item to number.")
    if scored and len(entry) and not isinstance(entry, Mapping):
        raise InputError(f"{place} is no dict, as other users' entries are. Give them all in one form.")
    if not scored and isinstance(next(iter(entry), None), tuple | list):
        raise InputError(f"{place} holds pairs. Give a dict from item to number, as dict(pairs) makes it.")
    if isinstance(entry, Set) and not is_truth and len(entry) > 1:
        raise InputError(f"{place} is a set, which has no order. Give a list, best first.")
    return entry


def _items(entries: list[Any], sizes: Ints, name: str) -> Any:
    """Joining each user's ids visits Python's scattered strings only once."""
    with suppress(TypeError, UnicodeError):
        joined = pl.Series(["\0".join(entry) for entry in entries if len(entry)], dtype=pl.String)
        items = joined.str.split("\0").explode()
        if len(items) == sizes.sum():
            return items
    return column_of(list(chain.from_iterable(entries)), name).values


def _values(entries: list[Any], name: str) -> Any:
    numbers = np.empty(sum(map(len, entries)))
    try:
        copy_numbers(entries, numbers)
    except (TypeError, ValueError, OverflowError):  # texts, gaps, or mappings that are no plain dicts
        return column_of([value for entry in entries if entry for value in entry.values()], name).values
    return numbers


def _require_ids(column: Column) -> None:
    """Refuse a users-by-items matrix of relevance or scores, which must not pass for lists of items."""
    head = column.values[:1000]
    if head.dtype.kind in "biuf" and (
        ((head == 0).sum(axis=1) > 1).any() or (np.floor(head * 1.0) < head).any()
    ):
        raise InputError(
            f"{column.label} has rows that repeat 0 or hold fractions, so they are not lists of items. "
            "Pad short lists with -1. A matrix with a column for each item must be sparse, or have the "
            "scores beside it as score=."
        )
