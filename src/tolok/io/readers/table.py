"""Columns and tables that remember where each of their rows came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError, listing, quoted, suggestion


class Origin(NamedTuple):
    """The source of some rows, and the number by which a user finds each of them there."""

    name: str
    unit: str = "row"
    numbers: Array | None = None  # without these, rows count up from `first`
    first: int = 0
    separator: str | None = None  # of a text file: it hints at how numbers are written
    is_file: bool = False

    def where(self, row: int) -> str:
        number = self.first + int(row) if self.numbers is None else int(self.numbers[row])
        return f"{self.name}, {self.unit} {number}"

    def take(self, rows: Array) -> Origin:
        return self._replace(numbers=rows + self.first if self.numbers is None else self.numbers[rows])


class Column:
    """The values of one role or field: a NumPy array of one or two dimensions, or a Polars series."""

    __slots__ = ("cache", "headers", "index", "name", "origin", "values")

    def __init__(
        self,
        name: str,
        values: Any,
        origin: Origin | None = None,
        index: Any = None,
        headers: tuple[str, ...] | None = None,
    ) -> None:
        self.name = name
        self.values = values
        self.origin = origin  # None for an argument that was passed by itself
        self.index = index  # the pandas index that it came with
        self.headers = headers  # the column names of a frame
        self.cache: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<{self.label}: {len(self):,} rows>"

    @property
    def label(self) -> str:
        if self.origin is None or not self._in_table:
            return self.name
        return f"column {quoted(self.name)} of {self.origin.name}"

    @property
    def _in_table(self) -> bool:
        return self.origin is not None and self.origin.name != self.name

    def where(self, row: int) -> str:
        place = (self.origin or Origin(self.name)).where(row)
        return f"{place}, column {quoted(self.name)}" if self._in_table else place

    def take(self, rows: Any) -> Column:
        """The rows given by positions, a mask or a slice."""
        rows = _positions(rows, len(self))
        return self._take(rows, (self.origin or Origin(self.name)).take(rows))

    def _take(self, rows: Array, origin: Origin) -> Column:
        values = self.values[rows] if isinstance(self.values, np.ndarray) else self.values.gather(rows)
        index = None if self.index is None else self.index[rows]
        return Column(self.name, values, origin, index, self.headers)


Fetch = Callable[[list[int]], Iterable[Column]]


class Table:
    """Named columns of equal length. `fetch` reads the columns at some positions, once they are wanted."""

    def __init__(
        self,
        origin: Origin,
        names: Iterable[object],
        length: int,
        fetch: Fetch,
        notes: Iterable[str] = (),
        has_header: bool = True,
    ) -> None:
        self.origin = origin
        self.name = origin.name
        self.names = tuple(str(name).strip() or unnamed(at) for at, name in enumerate(names))
        self.notes = list(notes)
        self.has_header = has_header
        self.index: Any = None  # the pandas index that it came with
        self.empty_line: Callable[[], int | None] | None = None  # finds a row that was left out as empty
        self._length = length
        self._fetch = fetch
        self._loaded: dict[str, Column] = {}
        self._positions: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            self._positions.setdefault(name, []).append(at)

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return f"<{self.name}: {len(self):,} rows of {listing(self.names)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled table keeps the columns that were read, and offers no others."""
        fetch = partial(_copies, list(self._loaded.values()))
        return Table, (self.origin, list(self._loaded), len(self), fetch, self.notes, self.has_header)

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __getitem__(self, name: str) -> Column:
        self.load([name])
        return self._loaded[name]

    @property
    def loaded(self) -> list[str]:
        """The names of the columns that have been read."""
        return list(self._loaded)

    def load(self, names: Iterable[str]) -> None:
        """Read these columns in one pass."""
        wanted = sorted({self._position(name) for name in names if name not in self._loaded})
        if wanted:
            for at, column in zip(wanted, self._fetch(wanted), strict=True):
                column.name = self.names[at]
                self._loaded[column.name] = column

    def find(self, name: str) -> str | None:
        """The column of this name, or else the one that differs only in letter case and spaces."""
        if name in self._positions:
            return name
        found = [own for own in self._positions if folded(own) == folded(name)]
        if len(found) > 1:
            raise InputError(f"{self.name}: {quoted(name)} could be {listing(found)}. Give the exact name.")
        return found[0] if found else None

    def where(self, row: int) -> str:
        return self.origin.where(row)

    def take(self, rows: Any) -> Table:
        """The rows given by positions, a mask or a slice."""
        rows = _positions(rows, len(self))
        origin = self.origin.take(rows)

        def fetch(positions: list[int]) -> list[Column]:
            columns = self._columns(positions)
            return [c._take(rows, origin) if c.origin is self.origin else c.take(rows) for c in columns]

        return Table(origin, self.names, len(rows), fetch, self.notes, self.has_header)

    def reordered(self, order: Array) -> Table:
        """Every row once, in this order. Each column remembers how its values lay before."""
        taken = self.take(order)

        def fetch(positions: list[int]) -> list[Column]:
            columns = taken._columns(positions)
            for column, before in zip(columns, self._columns(positions), strict=True):
                column.cache["reordered from"] = before.values, order
            return columns

        return Table(taken.origin, self.names, len(self), fetch, self.notes, self.has_header)

    def without_index(self) -> Table:
        """The same rows, once something better than a pandas index has paired them."""

        def fetch(positions: list[int]) -> list[Column]:
            return [Column(c.name, c.values, c.origin, headers=c.headers) for c in self._columns(positions)]

        return Table(self.origin, self.names, len(self), fetch, self.notes, self.has_header)

    def select(self, names: Sequence[str]) -> Table:
        """Only these columns."""

        def fetch(positions: list[int]) -> list[Column]:
            return self._columns([self._position(names[at]) for at in positions])

        return Table(self.origin, names, len(self), fetch)

    def with_columns(self, makers: Mapping[str, Callable[[], Column]]) -> Table:
        """The table with further columns, each made when it is first asked for."""
        further, width = list(makers.values()), len(self.names)

        def fetch(positions: list[int]) -> list[Column]:
            own = [at for at in positions if at < width]
            return [*self._columns(own), *(further[at - width]() for at in positions[len(own) :])]

        wider = Table(self.origin, [*self.names, *makers], len(self), fetch, self.notes, self.has_header)
        wider.index, wider.empty_line = self.index, self.empty_line
        return wider

    def _columns(self, positions: list[int]) -> list[Column]:
        names = [self.names[at] for at in positions]
        self.load(names)
        return [self._loaded[name] for name in names]

    def _position(self, name: str) -> int:
        found = self._positions.get(name)
        if not found:
            raise InputError(
                f"{self.name} has no column {quoted(name)}.{suggestion(name, self.names)}"
                f" Its columns are {listing(self.names, 20)}."
            )
        if len(found) > 1:
            raise InputError(
                f"{self.name} has {len(found)} columns named {quoted(name)}. Rename all but one."
            )
        return found[0]


def table_from_columns(name: str, columns: Mapping[str, Column]) -> Table:
    """A table of columns that are already read. Each keeps its own origin."""
    parts = list(columns.values())
    origins = [part.origin for part in parts if part.origin and part.origin.name == name]
    origin = origins[0] if origins else Origin(name)
    return Table(origin, columns, len(parts[0]) if parts else 0, partial(_copies, parts))


def _copies(columns: list[Column], positions: list[int]) -> list[Column]:
    chosen = [columns[at] for at in positions]
    return [Column(c.name, c.values, c.origin, c.index, c.headers) for c in chosen]


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A column name without what people vary freely: case, and spaces or the marks that stand for them."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split()) or name


def unnamed(position: int) -> str:
    """The name of a column without one. pandas uses the same, so a file saved again keeps it."""
    return f"Unnamed: {position}"


def _positions(rows: slice | Sequence[int] | Array, length: int) -> Array:
    if isinstance(rows, slice):
        return np.arange(*rows.indices(length))
    rows = np.asarray(rows)
    return np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp, copy=False)
