"""The one shape that every ranking input is brought into."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct, field

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.common.runs import rows_in_runs
from tolok.io.columns.numbers import floats_with_gaps, to_floats
from tolok.io.readers.table import Column, Table
from tolok.tasks.ranking.formats.cells import Split


class ItemRows(Struct, frozen=True, kw_only=True):
    """The truth or the lists, with ids as they came."""

    name: str
    users: Column
    items: Column
    values: Floats  # for each item: its relevance, score or rank
    sizes: Ints | None = None  # how many items each entry of `users` has, if not one
    are_ranks: bool = False
    are_distances: bool = False  # scores of which the lowest is best
    by_position: bool = False  # the input names no users, so `users` counts its rows
    index: Any = None  # the pandas index that such an input came with
    names_items: bool = True  # if not, `items` counts the rows
    separator: str | None = None  # what divided the items in a cell
    table: Table | None = None  # with one row for each entry of `users`
    roles: tuple[str, ...] = ()  # the table's columns that are in use
    notes: list[str] = field(default_factory=list)

    @property
    def sign(self) -> float:
        return -1.0 if self.are_ranks or self.are_distances else 1.0

    def for_items(self, per_user: Ints) -> Ints:
        return per_user if self.sizes is None else np.repeat(per_user, self.sizes)


def rows_of_cells(name: str, users: Column, cells: Split, is_truth: bool) -> ItemRows:
    """Each user's items in order, or each user's relevant items."""
    notes = [f"In {name}, -1 and empty cells at the end of a list are padding."] if cells.padded else []
    return ItemRows(
        name=name,
        users=users,
        items=cells.items,
        values=np.ones(len(cells.items)) if is_truth else rows_in_runs(1, cells.sizes).astype(np.float64),
        sizes=cells.sizes,
        are_ranks=not is_truth,
        separator=cells.separator,
        notes=notes,
    )


def numbers_of(column: Column, are_scores: bool = False) -> Floats:
    """One number for each row. A score may be infinite: that is how models mask an item."""
    numbers = floats_with_gaps(column) if are_scores else to_floats(column)
    if numbers.ndim != 1:
        raise InputError(f"{column.label} has several numbers in each row, where one is needed.")
    if are_scores and np.isnan(numbers.max(initial=0)):
        to_floats(column.take([int(np.isnan(numbers).argmax())]))  # raises, naming the cell
    return numbers
