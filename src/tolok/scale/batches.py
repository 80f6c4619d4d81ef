"""Batches as they arrived, which are only copied until there are enough of them to be worth reading."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tolok.common.errors import InputError
from tolok.io.columns.cells import mark_as_truth
from tolok.io.columns.hashes import for_storing
from tolok.io.columns.joined import joined_column, joined_origin, joined_table
from tolok.io.columns.numbers import require_finite
from tolok.io.columns.sequences import copied_sequences
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import check_aligned, column_of, is_frame, table_of
from tolok.io.readers.table import Column, Origin, folded
from tolok.scale.shards import mark_of

NUMBERS = ("truth", "pred", "score", "weight")
LEAST_CELLS = 64  # what holding even the smallest batch costs
GLANCE = 2000


class Batch(NamedTuple):
    number: int
    frames: dict[str, Any]  # by the role of their source
    arrays: dict[str, Column]
    attributes: dict[str, Column]
    cells: int

    @property
    def form(self) -> tuple[tuple[Any, ...], ...]:
        width = getattr(self.arrays["score"].values, "shape", ())[1:] if "score" in self.arrays else ()
        return tuple(self.frames), tuple(self.arrays), tuple(self.attributes), width

    def mark(self) -> str | None:
        tables = [table_of(frame, role) for role, frame in self.frames.items()]
        columns = [*self.arrays.values(), *(table[name] for table in tables for name in table.names[:20])]
        heads = [np.asarray(column.values[:GLANCE]).ravel()[:GLANCE].tolist() for column in columns]
        return mark_of([repr(heads).encode()])


def held(inputs: Inputs, number: int, by_row: bool, gaps: bool = False) -> Batch:
    """Copy a batch, since the caller may fill its arrays again. What is cheap to refuse is refused now.

    With `gaps`, some rows will be left out, and what they hold does not matter.
    """
    frames, given, cells = {}, inputs.arrays.copy(), LEAST_CELLS
    for source in inputs.sources:
        if is_frame(source.value):
            frames[source.role] = _copied_frame(source.value)
        else:
            given[source.role] = source.value
    arrays = {
        role: copied_sequences(values, role) or column_of(values, role) for role, values in given.items()
    }
    attributes = {name: column_of(values, name) for name, values in inputs.attributes.items()}
    columns = [*arrays.values(), *attributes.values()]
    lengths = []
    for role, frame in frames.items():
        table = table_of(frame, role)
        lengths.append(Column(role, range(len(table))))
        cells += len(table) * len(table.names)
    try:
        check_aligned(*columns, *(lengths if by_row else lengths[:1]))
    except InputError as error:
        raise InputError(f"batch {number}: {error}") from None
    for named in arrays, attributes:
        for name, column in named.items():
            values = _copied(column.values)
            named[name] = Column(name, values, headers=column.headers)
            cells += getattr(values, "size", len(values))
    for name in () if gaps else filter(NUMBERS.__contains__, arrays):
        _require_finite(arrays[name], number)
    return Batch(number, frames, arrays, attributes, cells)


def joined(batches: Sequence[Batch]) -> Inputs:
    inputs, first = Inputs(), batches[0]
    for role in first.frames:
        tables = [table_of(batch.frames[role], f"{role} of batch {batch.number}") for batch in batches]
        setattr(inputs, "truth" if role == "truth" else "pred", Source(joined_table(role, tables), role))
    for kind in "arrays", "attributes":
        for name in getattr(first, kind):
            columns = [getattr(batch, kind)[name] for batch in batches]
            origins = [Origin(f"{name} of batch {batch.number}") for batch in batches]
            column = joined_column(columns, joined_origin(name, origins, list(map(len, columns))))
            if kind == "arrays" and name in ("truth", "pred") and first.frames.keys() - {"data"}:
                setattr(inputs, name, Source(column, name))
            else:
                getattr(inputs, kind)[name] = column
    return inputs


def with_only(batches: Sequence[Batch], names: Collection[str], as_written: Collection[str]) -> list[Batch]:
    """The batches without their frames' other columns. A frame that none is read from is a matrix.

    Entities are masked, except in the columns that are needed `as_written`.
    """
    wanted, plain = set(map(folded, names)), set(map(folded, as_written))

    def narrowed(frame: Any) -> Any:
        table = table_of(frame, "data")
        kept = {name: table[name] for name in table.names if folded(name) in wanted}
        return {
            name: (column if folded(name) in plain else for_storing(column)).values
            for name, column in kept.items()
        } or frame

    return [
        each._replace(frames={role: narrowed(own) for role, own in each.frames.items()}) for each in batches
    ]


def _require_finite(column: Column, batch: int) -> None:
    values = column.values
    if isinstance(values, np.ndarray) and values.dtype.kind == "f" and not np.isfinite(values).all():
        located = Column(column.name, values, Origin(f"batch {batch}"))
        require_finite(mark_as_truth(located) if column.name == "truth" else located)


def _copied(values: Any) -> Any:
    return values.copy() if isinstance(values, np.ndarray) else values.gather(np.arange(len(values)))


def _copied_frame(frame: Any) -> Any:
    if isinstance(frame, Mapping):
        table = table_of(frame, "data")
        return {name: _copied(table[name].values) for name in table.names}
    if isinstance(frame, list | tuple):
        return [dict(record) if isinstance(record, Mapping) else record for record in frame]
    if hasattr(frame, "copy"):
        return frame.copy()
    frame = frame.collect() if hasattr(frame, "collect") else frame
    return frame.take(np.arange(len(frame))) if hasattr(frame, "take") else frame[np.arange(len(frame))]
