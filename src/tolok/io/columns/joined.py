"""Columns and tables laid end to end. Each row still knows its own file or batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import holds_lists, plain_values, text_of
from tolok.io.columns.numbers import kind_of, to_floats
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Origin, Table

if TYPE_CHECKING:
    import polars as pl


class _Joined(Origin):
    parts: Sequence[Origin]
    starts: Array

    def where(self, row: int) -> str:
        row = row if self.numbers is None else self.numbers[row]
        part = int(np.searchsorted(self.starts, row, "right")) - 1
        return self.parts[part].where(row - self.starts[part])

    def take(self, rows: Array) -> Origin:
        taken = _Joined(*super().take(rows))
        taken.parts, taken.starts = self.parts, self.starts
        return taken


def part_numbers(table: Table) -> Array | None:
    """Which file or batch each row is from, if the table was joined from several."""
    origin = table.origin
    if not isinstance(origin, _Joined):
        return None
    rows = np.arange(len(table)) if origin.numbers is None else origin.numbers
    return np.searchsorted(origin.starts, rows, "right") - 1


def parts_of(origin: Origin) -> Sequence[tuple[Origin, int]]:
    """The files or batches that rows were joined from, each with its first row."""
    if isinstance(origin, _Joined) and origin.numbers is None:
        return list(zip(origin.parts, origin.starts, strict=True))
    return [(origin, 0)]


def joined_origin(name: str, parts: Sequence[Origin], lengths: Sequence[int]) -> Origin:
    separators = {part.separator for part in parts}
    separator = separators.pop() if len(separators) == 1 else None
    origin = _Joined(name, separator=separator, is_file=all(part.is_file for part in parts))
    origin.parts, origin.starts = parts, np.cumsum([0, *lengths[:-1]])
    return origin


def joined_column(columns: Sequence[Column], origin: Origin) -> Column:
    first = columns[0]
    for at, column in enumerate(columns):
        if column.headers != first.headers:
            where = origin.where(sum(map(len, columns[:at])))
            raise InputError(f"{where}: the columns of {first.name} are not the same as before.")
    filled = [column for column in columns if len(column)] or [first]
    if len({column.origin and column.origin.separator for column in filled}) > 1:
        filled = list(map(_in_one_notation, filled))
    return Column(first.name, _joined_values(filled), origin, headers=first.headers)


def joined_table(name: str, tables: Sequence[Table]) -> Table:
    """Put tables end to end. Columns are matched by name, so their order may differ."""
    tables = [table for table in tables if len(table)] or tables[:1]
    origin = joined_origin(name, [table.origin for table in tables], list(map(len, tables)))
    names: dict[str, None] = {}
    for table in tables:
        names |= dict.fromkeys(tables[0].find(own) or own for own in table.names)
    known = list(names)

    def fetch(positions: list[int]) -> list[Column]:
        parts = [_columns(table, [known[at] for at in positions]) for table in tables]
        return [joined_column(columns, origin) for columns in zip(*parts, strict=True)]

    notes = dict.fromkeys(note for table in tables[:3] for note in table.notes)
    return Table(origin, known, sum(map(len, tables)), fetch, notes, tables[0].has_header)


def _columns(table: Table, names: list[str]) -> list[Column]:
    found = [table.find(name) for name in names]
    if None in found:
        raise InputError(
            f"{table.name} has no column {quoted(names[found.index(None)])}, as the others have."
        )
    table.load(filter(None, found))
    return [table[name] for name in filter(None, found)]


def _in_one_notation(column: Column) -> Column:
    """Read one file's numbers in its own notation.

    A file with semicolons may have decimal commas, where the next has points.
    """
    with suppress(InputError):  # a bad cell is named when the column is used
        if kind_of(column) == "fraction":
            return Column(column.name, to_floats(column))
    return column


def _is_beyond_floats(values: Array) -> bool:
    return values.dtype.kind in "iu" and max(int(values.max(initial=0)), -int(values.min(initial=0))) > 2**53


def _joined_values(columns: Sequence[Column]) -> Any:
    parts = [column.values for column in columns]
    if len(parts) == 1:
        return parts[0]
    if all(isinstance(part, np.ndarray) for part in parts) and len({part.shape[1:] for part in parts}) == 1:
        kinds = {part.dtype.kind for part in parts}
        is_alike = len(kinds) == 1 or (kinds <= set("biuf") and not any(map(_is_beyond_floats, parts)))
        return np.concatenate(parts, dtype=None if is_alike else object)
    import polars as pl

    if all(isinstance(part, pl.Series) and part.dtype == parts[0].dtype for part in parts):
        return pl.concat([part.rename("") for part in parts], rechunk=True)
    if not any(map(holds_lists, columns)):
        if all(isinstance(part, pl.Series) and part.dtype.is_float() for part in parts):
            return pl.concat([part.rename("").cast(pl.Float64) for part in parts], rechunk=True)
        return pl.concat([text_of(column).rename("") for column in columns], rechunk=True)
    # Lists that happen to be of one length in a batch were read as a matrix, or as single values.
    rows = [
        row for part in parts for row in (part.tolist() if isinstance(part, np.ndarray) else part.to_list())
    ]
    return column_of(
        [row if isinstance(row, list | tuple | None) else [row] for row in rows], columns[0].name
    ).values


def series_of(column: Column) -> pl.Series:
    """A copy of a column as plain numbers or text, to be stored and joined later."""
    import polars as pl

    values = plain_values(column)
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "if":
        return pl.Series(values.astype(np.float64 if values.dtype.kind == "f" else np.int64))
    return text_of(column)


def joined_series(parts: Sequence[Mapping[str, pl.Series]], origin: Origin) -> dict[str, Column]:
    """Put stored columns end to end. Every part must have the same ones."""
    for part in parts:
        if missing := part.keys() ^ parts[0].keys():
            raise InputError(f"Only some parts have {min(missing)}. Give it to all, or to none.")
    return {name: joined_column([Column(name, part[name]) for part in parts], origin) for name in parts[0]}
