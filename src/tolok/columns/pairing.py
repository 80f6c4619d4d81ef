"""Bring the rows of two tables together: by id, or by position where nothing speaks against it."""

from collections.abc import Collection

import numpy as np
import polars as pl

from tolok.columns.cells import MISSING, first_row, holds_lists, text_of
from tolok.columns.dates import to_dates
from tolok.columns.keys import comparable_keys
from tolok.columns.numbers import floats_with_gaps, kind_of
from tolok.common.arrays import Array, Bools, Ints
from tolok.common.errors import InputError, quoted
from tolok.common.parallel import in_parallel, spans
from tolok.readers.memory import check_aligned
from tolok.readers.table import Column, Table, folded, unnamed


def pair_rows(
    first: Table, second: Table, id_names: tuple[str, str] | None, ignore: Collection[str] = ()
) -> Table:
    """`second`, with its rows in the order of those of `first`."""
    if id_names is None:
        _check_same_order(first, second, ignore)
        return second
    ours, theirs = first[id_names[0]], second[id_names[1]]
    left, right = comparable_keys(ours, theirs)
    if left.equals(right):
        _hash_order(ours, left)
        return second.without_index()
    orders = in_parallel(lambda side: _hash_order(*side), [(ours, left), (theirs, right)])
    if len(left) == len(right):
        rows = np.empty(len(left), np.int32)
        rows[orders[0]] = orders[1]
        if all(in_parallel(lambda part: right.gather(rows[part]).equals(left[part]), spans(len(rows)))):
            return second.without_index().take(rows)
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
    order = (packed & low).astype(np.int32)
    packed |= low
    tied = np.flatnonzero(packed[1:] == packed[:-1])
    tied = np.union1d(tied, tied + 1)
    alike = keys.gather(order[tied])
    if alike.is_duplicated().any():
        again = first_row(~keys.is_first_distinct())
        raise InputError(
            f"{column.where(again)}: the id {quoted(keys[again])} is a duplicate of"
            f" {column.where(first_row(keys == keys[again]))}. Name a column that tells all rows apart with"
            " --id-col. If this one names a patient, a user or the like with several rows, use --group-col."
        )
    order[tied] = order[tied][alike.arg_sort().to_numpy()]
    return order


def _hashes(keys: pl.Series) -> Array:
    return keys.hash().to_numpy()


def _no_partner(column: Column, keys: pl.Series, alone: pl.Series, other: Table) -> InputError:
    row, count = first_row(alone), int(alone.sum())
    more = f", nor have {count - 1:,} more" if count > 1 else ""
    return InputError(
        f"{column.where(row)}: the id {quoted(keys[row])} has no row in {other.name}{more}."
        " Both need the same ids, spelled alike."
    )


def _check_same_order(first: Table, second: Table, ignore: Collection[str]) -> None:
    if len(first) != len(second):
        raise InputError(
            f"{first.name} has {len(first):,} rows, but {second.name} has {len(second):,}. They need one row"
            " for each case. If they share a column of ids, name it with --id-col to see which are missing."
        )
    check_aligned(*(Column(table.name, range(len(table)), index=table.index) for table in (first, second)))
    _check_empty_lines(first, second)
    if not (first.has_header and second.has_header):
        return
    ignored = set(map(folded, ignore))
    _check_renamed_ids(first, second, ignored)
    partners = {folded(name): name for name in second.names}
    shared = {
        name: name if name in second else partners[folded(name)]
        for name in first.names
        if folded(name) in partners and folded(name) not in ignored
    }
    first.load(shared)
    second.load(shared.values())
    for name, partner in shared.items():
        ours, theirs = first[name], second[partner]
        if holds_lists(ours) or holds_lists(theirs):
            continue
        check_aligned(ours, theirs)
        differs = _differences(ours, theirs)
        if differs.any() and not (name == unnamed(0) and _is_renumbered(ours, theirs)):
            row = first_row(differs)
            option = name if name.replace("_", "").isalnum() else quoted(name)
            raise InputError(
                f"The rows may be in different orders: {ours.where(row)} is {quoted(ours.values[row])}, but"
                f" {theirs.where(row)} is {quoted(theirs.values[row])}. If this column tells the cases apart,"
                f" pass --id-col {option}; if not, remove it from one of the two."
            )


def _check_empty_lines(first: Table, second: Table) -> None:
    """In a single column an empty line may be a missing value. If both have one, the lengths hide it."""
    ours, theirs = first.origin.numbers, second.origin.numbers
    if ours is None or theirs is None or len(first.names) > 1 or len(second.names) > 1:
        return
    steps = np.diff(ours), np.diff(theirs)
    if all(np.unique(own).size > 1 for own in steps) and (differs := steps[0] != steps[1]).any():
        row = first_row(differs)
        table = first if steps[0][row] > steps[1][row] else second
        raise InputError(
            f"{table.where(row)} is followed by an empty line, and the other file has empty lines elsewhere."
            " Fill in the missing values, or remove those cases from both."
        )


def _check_renamed_ids(first: Table, second: Table, ignored: Collection[str]) -> None:
    """Ids under two names, such as id and key, show as the same distinct values in another order."""
    names = [table.find("id") or table.names[0] for table in (first, second)]
    if folded(names[0]) == folded(names[1]) or any(folded(name) in ignored for name in names):
        return
    ours, theirs = first[names[0]], second[names[1]]
    if holds_lists(ours) or holds_lists(theirs):
        return
    left, right = text_of(ours), text_of(theirs)
    if not left.equals(right) and left.is_unique().all() and left.sort().equals(right.sort()):
        others = [name for name in names if folded(name) != "id"]
        fix = f"Pass --id-col {quoted(others[0])}" if len(others) == 1 else "Call both 'id'"
        raise InputError(
            f"{ours.label} and {theirs.label} hold the same ids in different orders. {fix} to join on them."
        )


def _differences(ours: Column, theirs: Column) -> Bools:
    """The rows where two columns differ by more than spelling."""
    left, right = text_of(ours), text_of(theirs)
    if left.equals(right):
        return np.zeros(len(ours), bool)
    left, right = (text.set(text.is_in(list(MISSING)), None) for text in (left, right))
    differs = left.ne_missing(right).to_numpy()
    if left.sort().equals(right.sort()):  # the same spellings in another order
        return differs
    left, right = left.str.to_lowercase(), right.str.to_lowercase()
    differs = left.ne_missing(right).to_numpy()
    if kind_of(ours) != "text" and kind_of(theirs) != "text":
        a, b = floats_with_gaps(ours), floats_with_gaps(theirs)
        # Fractions may have passed through float32. Whole numbers may be ids, which must be equal.
        rounded = np.isclose(a, b, rtol=1e-6, atol=0) & (np.floor(a) < a) & (np.abs(a) < 1e5)
        return differs & ~(rounded | ((a == b) & (np.abs(a) < 2**53)))
    days = to_dates(ours), to_dates(theirs)
    if days[0] is None or days[1] is None:
        return differs
    clocks = [
        text.str.extract(r"[t ]0?([0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)").fill_null("0:00")
        for text in (left, right)
    ]
    clocks = [clock.str.replace(r"^([0-9]+:[0-9]+):00$", "${1}") for clock in clocks]
    return differs & ((days[0] != days[1]) | (clocks[0] != clocks[1]).to_numpy())


def _is_renumbered(ours: Column, theirs: Column) -> bool:
    """A test set keeps its old row numbers, while predictions made from it count afresh."""
    a, b = floats_with_gaps(ours), floats_with_gaps(theirs)
    counts = any((np.diff(numbers) == 1).all() and numbers[0] in (0, 1) for numbers in (a, b))
    return counts and not np.array_equal(np.sort(a), np.sort(b))
