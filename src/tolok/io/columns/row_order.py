"""Refuse to pair two tables by position if anything shows that their rows are in different orders."""

import re
from collections.abc import Collection
from itertools import product

import numpy as np
import polars as pl

from tolok.common.arrays import Bools, Floats
from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import MISSING, first_row, holds_lists, text_of
from tolok.io.columns.dates import to_dates
from tolok.io.columns.key_spelling import respelled
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.memory import check_aligned
from tolok.io.readers.table import Column, Table, folded, unnamed

_ID_NAME = r"(?i:(?:^|[\W_])(?:u?u?id|key|case|sample|image|(?:file)?(?:name|path)|file))$|[a-z]I[dD]$"
_PATH_PARTS = r"^.*[/\\]|\.[A-Za-z][A-Za-z0-9]{1,3}$"


def check_same_order(first: Table, second: Table, ignore: Collection[str]) -> None:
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
    """Refuse empty lines that may shift two files against each other.

    In a single column an empty line may be a missing value. If both have one, the lengths hide it.
    """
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
    for names in product(*(_possible_ids(table, ignored) for table in (first, second))):
        if folded(names[0]) == folded(names[1]):
            continue
        ours, theirs = first[names[0]], second[names[1]]
        if not (holds_lists(ours) or holds_lists(theirs)) and _are_reordered(ours, theirs):
            others = [name for name in names if folded(name) != "id"]
            fix = f"Pass --id-col {quoted(others[0])}" if len(others) == 1 else "Call both 'id'"
            raise InputError(
                f"{ours.label} and {theirs.label} hold the same ids in different orders."
                f" {fix} to join on them."
            )


def _possible_ids(table: Table, ignored: Collection[str]) -> list[str]:
    named = [name for name in table.names if re.search(_ID_NAME, name) and table.names.count(name) == 1]
    names = dict.fromkeys([table.find("id") or table.names[0], *named[:3]])
    return [name for name in names if folded(name) not in ignored]


def _are_reordered(ours: Column, theirs: Column) -> bool:
    """Whether two columns hold the same distinct keys in different orders. A path counts as its stem."""
    left, right = (respelled(text_of(column)) for column in (ours, theirs))
    if any(text.head(1).str.contains(_PATH_PARTS).any() for text in (left, right)) and not _is_shuffle(
        left, right
    ):
        left, right = (text.str.replace_all(_PATH_PARTS, "") for text in (left, right))
    return _is_shuffle(left, right)


def _is_shuffle(left: pl.Series, right: pl.Series) -> bool:
    return not left.equals(right) and left.is_unique().all() and left.sort().equals(right.sort())


def _differences(ours: Column, theirs: Column) -> Bools:
    """The rows where two columns differ by more than spelling."""
    left, right = text_of(ours), text_of(theirs)
    if left.equals(right):
        return np.zeros(len(ours), bool)
    left, right = (text.set(text.is_in(list(MISSING)), None) for text in (left, right))
    differs = left.ne_missing(right).to_numpy()
    if left.sort().equals(right.sort()):  # the same spellings in another order
        return differs
    differs = respelled(left).str.to_lowercase().ne_missing(respelled(right).str.to_lowercase()).to_numpy()
    if kind_of(ours) != "text" and kind_of(theirs) != "text":
        a, b = floats_with_gaps(ours), floats_with_gaps(theirs)
        # Fractions may have passed through float32. Whole numbers may be ids, which must be equal.
        rounded = np.isclose(a, b, rtol=1e-6, atol=0) & (np.floor(a) < a) & (np.abs(a) < 1e5)
        rounded &= not _is_same_set(a, b)  # then nothing was rounded
        return differs & ~(rounded | ((a == b) & (np.abs(a) < 2**53)))
    days = to_dates(ours), to_dates(theirs)
    if days[0] is None or days[1] is None:
        return differs
    clocks = _seconds_of_day(left), _seconds_of_day(right)
    # One file may have dropped the fractions of a second.
    slack = 0 if _is_same_set(*clocks) else 0.9999999
    return differs & ((days[0] != days[1]) | (np.abs(clocks[0] - clocks[1]) > slack))


def _is_same_set(ours: Floats, theirs: Floats) -> bool:
    return np.array_equal(np.sort(ours), np.sort(theirs), equal_nan=True)


def _seconds_of_day(text: pl.Series) -> Floats:
    pattern = r"[t ]([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}(?:\.[0-9]+)?))? ?([ap]m)?"
    *clock, half = text.str.to_lowercase().str.extract_groups(pattern).struct.unnest()
    hour, minute, second = (part.cast(pl.Float64).fill_null(0).to_numpy() for part in clock)
    hour = np.where(half.is_null(), hour, hour % 12 + 12 * (half == "pm").fill_null(False).to_numpy())
    return 3600 * hour + 60 * minute + second


def _is_renumbered(ours: Column, theirs: Column) -> bool:
    """A test set keeps its old row numbers, while predictions made from it count afresh."""
    a, b = floats_with_gaps(ours), floats_with_gaps(theirs)
    counts = any((np.diff(numbers) == 1).all() and numbers[0] in (0, 1) for numbers in (a, b))
    return counts and not _is_same_set(a, b)
