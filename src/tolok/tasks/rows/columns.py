"""The columns of a table of rows, by role and not yet typed."""

from __future__ import annotations

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.errors import InputError, quoted, suggestion
from tolok.common.settings import Settings
from tolok.io.columns.numbers import extremes, require_finite, to_floats
from tolok.io.columns.roles import Tool, column_listing
from tolok.io.readers.memory import check_aligned
from tolok.io.readers.table import Column, Table, unnamed
from tolok.tasks.rows.left_out import LeftOut


class Rows(Struct, frozen=True):
    """Untyped columns by role, all in one order."""

    truth: Column
    pred: Column | None = None
    scores: tuple[Column, ...] = ()
    weight: Column | None = None
    ids: Column | None = None
    tables: tuple[Table, ...] = ()  # where the other columns are
    attributes: dict[str, Column] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    tool: Tool | None = None  # that wrote the predictions, if their form tells
    left_out: LeftOut = field(default_factory=LeftOut)
    kept: Bools | None = None  # which of the rows that were given these are, if some are left out
    rivals: tuple[str, ...] = ()  # the columns that hold other models' answers
    is_one_column: bool = False  # the model is one column among others', so no scores are looked for
    lent: Table | None = None  # the columns of --attributes, or of the first model

    @property
    def columns(self) -> list[Column]:
        return [
            each for each in (self.truth, self.pred, *self.scores, self.weight, self.ids) if each is not None
        ]

    def without(self, unlabelled: Bools, ignored: Bools, settings: Settings) -> Rows:
        """The other rows, with these ones counted."""
        gone = unlabelled | ignored
        if not gone.any():
            return self
        check_aligned(
            *(Column(each.label, each.values) for each in (*self.columns, *self.attributes.values()))
        )

        def values(name: str) -> Column | None:
            is_known = name in self.attributes or any(table.find(name) for table in self.tables)
            return self.other(name, "--by").take(gone) if is_known else None

        index = np.flatnonzero(~gone)
        kept = np.ones(len(gone), bool) if self.kept is None else self.kept.copy()
        kept[np.flatnonzero(kept)[gone]] = False
        pred, weight, ids = (
            None if own is None else own.take(index) for own in (self.pred, self.weight, self.ids)
        )
        return replace(
            self,
            truth=self.truth.take(index),
            pred=pred,
            scores=tuple(each.take(index) for each in self.scores),
            weight=weight,
            ids=ids,
            tables=tuple(table.take(index) for table in self.tables),
            attributes={name: each.take(index) for name, each in self.attributes.items()},
            left_out=self.left_out + LeftOut.of(int(unlabelled.sum()), int(ignored.sum()), values, settings),
            kept=kept,
        )

    def other_names(self) -> list[str]:
        used = {column.name for column in self.columns}
        used.update(found for name in self.rivals for table in self.tables if (found := table.find(name)))
        names = [*self.attributes, *(name for table in self.tables for name in table.names)]
        return [name for name in dict.fromkeys(names) if name not in used and name != unnamed(0)]

    def further(self, name: str, option: str) -> Column:
        """A column of the model's own table if it has one, and otherwise any other of that name."""
        for table in (*self.tables[-1:], self.lent):
            if table is not None and (found := table.find(name)):
                return table[found]
        return self.other(name, option)

    def other(self, name: str, option: str) -> Column:
        if name in self.attributes:
            return self.attributes[name]
        for table in self.tables:
            if found := table.find(name):
                return table[found]
        if not self.tables:
            raise InputError(
                f"There is no column {quoted(name)} ({option}). Pass its values, or a frame as data=."
            )
        known = list(dict.fromkeys(own for table in self.tables for own in table.names))
        where = " or ".join(table.name for table in self.tables)
        raise InputError(
            f"There is no column {quoted(name)} ({option}) in {where}."
            f"{suggestion(name, known)} The columns are {column_listing(known)}."
        )


class RowView(Struct, frozen=True):
    """Some of the rows. Slicing only narrows the index, so a thousand slices copy no table."""

    rows: Rows
    index: Ints | None = None

    def take(self, index: Ints) -> RowView:
        return RowView(self.rows, index if self.index is None else self.index[index])

    def pick(self, column: Column) -> Column:
        return column if self.index is None else column.take(self.index)


def weights_of(column: Column | None) -> Floats | None:
    if column is None:
        return None
    weight = to_floats(column, check=False)
    if weight.ndim != 1:
        raise InputError(f"{column.label} must hold one weight per row.")
    lowest, highest = extremes(weight)
    if not np.isfinite(lowest) or not np.isfinite(highest):
        require_finite(column)
    if lowest < 0:
        row = int(weight.argmin())
        raise InputError(f"{column.where(row)}: the weight {weight[row]:g} is negative.")
    if highest and not 1e-100 <= highest <= 1e100:
        raise InputError(f"The largest weight in {column.label} is {highest:g}. Give weights nearer 1.")
    return weight
