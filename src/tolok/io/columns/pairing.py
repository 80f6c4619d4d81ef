"""Bring the rows of two tables together: by id, or by position where nothing speaks against it."""

from collections.abc import Collection

import numpy as np
import polars as pl

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError, quoted
from tolok.common.parallel import in_parallel, spans
from tolok.io.columns.cells import first_row
from tolok.io.columns.keys import comparable_keys
from tolok.io.columns.row_order import check_same_order
from tolok.io.columns.settling import is_part
from tolok.io.readers.table import Column, Table


def pair_rows(
    first: Table, second: Table, id_names: tuple[str, str] | None, ignore: Collection[str] = ()
) -> Table:
    """`second`, with its rows in the order of those of `first`."""
    if id_names is None:
        check_same_order(first, second, ignore)
        return second
    ours, theirs = first[id_names[0]], second[id_names[1]]
    left, right = comparable_keys(ours, theirs)
    if left.head(100).equals(right.head(100)) and left.equals(right):  # Polars compares them to the end
        _hash_order(ours, left)
        return second.without_index()
    orders = in_parallel(lambda side: _hash_order(*side), [(ours, left), (theirs, right)])
    if len(left) == len(right):
        rows = np.empty(len(left), np.int32)
        rows[orders[0]] = orders[1]
        if all(in_parallel(lambda part: right.gather(rows[part]).equals(left[part]), spans(len(rows)))):
            return second.without_index().reordered(rows)
    if (alone := ~left.is_in(right.implode())).any():
        raise _no_partner(ours, left, alone, second)
    raise _no_partner(theirs, right, ~right.is_in(left.implode()), first)


def require_unique(column: Column) -> None:
    """Refuse an id that is missing or comes twice."""
    _hash_order(column, comparable_keys(column)[0])


def _hash_order(column: Column, keys: pl.Series) -> Ints:
    """The rows in an order that depends only on their ids, none of which may come twice.

    Each row's number rides in the low bits of its hash, since a plain sort is the fastest kind.
    """
    low = np.uint64(2 ** len(keys).bit_length() - 1)
    packed = _hashes(keys) & ~low
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    order = packed.astype(np.int32)
    order &= int(low)
    packed |= low
    repeats = np.flatnonzero(packed[1:] == packed[:-1])
    tied = np.unique_counts(np.append(repeats, repeats + 1)).values
    alike = keys.gather(order[tied])
    if alike.is_duplicated().any():
        again = first_row(~keys.is_first_distinct())
        raise InputError(
            f"{column.where(again)}: the id {quoted(keys[again])} is a duplicate of"
            f" {column.where(first_row(keys == keys[again]))}. Name a column that tells all rows apart with"
            " --id-col, or repeat it for several that do so together. If this one names a patient, a user or"
            " the like with several rows, use --group-col."
        )
    order[tied] = order[tied][alike.arg_sort().to_numpy()]
    return order


def _hashes(keys: pl.Series) -> Array:
    return keys.hash().to_numpy()


def _no_partner(column: Column, keys: pl.Series, alone: pl.Series, other: Table) -> InputError:
    row, count = first_row(alone), int(alone.sum())
    more = f", nor have {'at least ' * is_part()}{count - 1:,} more" if count > 1 else ""
    return InputError(
        f"{column.where(row)}: the id {quoted(keys[row])} has no row in {other.name}{more}."
        " Both need the same ids, spelled alike."
    )
