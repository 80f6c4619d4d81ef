"""What the user handed over, before any task has looked at it."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from tolok.io.readers.memory import is_frame, table_of
from tolok.io.readers.table import Table

ANSWERS = ("pred", "score", "grade", "trusted")  # the roles of the arrays that belong to one model


class Source(Struct):
    """A path, a frame, an array or any other object that holds truth or predictions."""

    value: Any
    role: str
    _table: Table | None = None

    @property
    def path(self) -> Path | None:
        return Path(self.value) if isinstance(self.value, str | os.PathLike) else None

    @property
    def name(self) -> str:
        return self.role if self.path is None else os.fspath(self.value)

    @property
    def is_file(self) -> bool:
        """Whether this is one file, or standard input."""
        return self.path is not None and (os.path.isfile(self.path) or self.name == "-")

    @property
    def is_tabular(self) -> bool:
        return self.path is not None or isinstance(self.value, Table) or is_frame(self.value)

    def table(self, hints: Collection[str] = ()) -> Table:
        """The source as a table, read once. `hints` are column names that help to find a file's header."""
        if self._table is None:
            if isinstance(self.value, Table):
                self._table = self.value
            elif self.path is None:
                self._table = table_of(self.value, self.role)
            else:
                from tolok.io.readers.files import read_table

                self._table = read_table(self.value, hints)
        return self._table


class ModelColumn(Source):
    """A model whose answers are a column beside the first model's. `value` is the column's name."""

    @property
    def path(self) -> None:
        return None


class Inputs(Struct):
    """One model's predictions and their truth. With no `truth`, `pred` holds both."""

    truth: Source | None = None
    pred: Source | None = None
    arrays: dict[str, Any] = field(default_factory=dict)  # by role: truth, pred, score, weight, group, id
    attributes: dict[str, Any] = field(default_factory=dict)  # arrays to slice by, by name
    baseline: Source | None = None
    train: Source | None = None
    reference: Source | None = None
    described: Source | None = None  # the table of --attributes
    is_rival: bool = False  # another model, to be laid on the cases of the first
    first: Source | None = None  # the first model's table, which lends another the columns that it lacks
    model_columns: tuple[str, ...] = ()  # of all the models, where each is one column of `pred`
    column: str | None = None  # that another model's answers are in, on the rows of the first
    partial: bool = False  # one part of a test set, so what it lacks may be in another
    like: Any = None  # the task that earlier parts were read as
    folder: str = field(default_factory=os.getcwd)  # what relative paths start from
    also_read: list[str] = field(default_factory=list)  # other files, which no output may replace either
    cache: dict[str, Any] = field(default_factory=dict)  # what a first look already read

    @property
    def sources(self) -> list[Source]:
        return [source for source in (self.truth, self.pred) if source is not None]

    def values(self) -> list[Any]:
        """Every path, frame and array that was given."""
        sources = filter(None, [*self.sources, self.baseline, self.train, self.reference, self.described])
        return [*(each.value for each in sources), *self.arrays.values(), *self.attributes.values()]

    def with_predictions(self, other: Source) -> Inputs:
        """The same truth, with another model's predictions in place of these."""
        if isinstance(other, ModelColumn):
            return replace(self, column=other.value, is_rival=True)
        arrays = {role: values for role, values in self.arrays.items() if role not in ANSWERS}
        if self.truth is None and not other.is_tabular:  # the truth is in the table of predictions
            return Inputs(self.pred, other, arrays, is_rival=True)
        return Inputs(self.truth, other, arrays, is_rival=True, first=self.pred)


def source_of(value: Any, role: str) -> Source | None:
    return None if value is None else Source(value, role)
