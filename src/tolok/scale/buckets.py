"""Sort the rows of several tables into buckets by a hash of their case, so that each joins by itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from tolok.common.settings import Settings
from tolok.core.merging import Keeper
from tolok.core.targets import asked_in
from tolok.io.columns.cells import text_of
from tolok.io.columns.compound_ids import with_compound_id
from tolok.io.columns.joined import joined_table
from tolok.io.columns.keys import key_text
from tolok.io.columns.pairing import pair_rows
from tolok.io.columns.settling import reading_a_part
from tolok.io.inputs import Inputs
from tolok.io.readers.frames import table_of_polars
from tolok.io.readers.table import Column, Origin, Table
from tolok.scale.job import Job
from tolok.scale.mergers import merger_for, merger_of
from tolok.scale.paths import BYTES_PER_ROW
from tolok.tasks.rows.left_out import leaves_rows_out
from tolok.tasks.rows.roles import id_names

BUCKET, NUMBER = "\1bucket", "\1number"  # no user's column has these names


class Side(NamedTuple):
    """One of the tables."""

    name: str
    columns: tuple[str, ...]
    id: str | None  # the column by which it is joined
    row_bytes: int  # about


class Parcel(NamedTuple):
    """The rows of one batch that go to one bucket. They keep their types, and their file and line."""

    bucket: int
    side: int
    place: tuple[int, int]  # of the batch: its partition, and its number in that
    origin: Origin
    notes: list[str]
    rows: bytes  # as Arrow


class Join(Struct, frozen=True):
    """How the tables of a test set come together."""

    keeper: str | None  # the task, unless a case is a row
    compares: bool  # whether the task can be compared with a baseline in parts
    sides: list[Side]

    @classmethod
    def of(cls, job: Job, names: Sequence[str], firsts: Sequence[Table]) -> Join:
        """Settle the join by the first rows of each table."""
        settings = job.settings
        merger = merger_for(job.inputs(firsts), settings, asked_in(settings))
        keeper = merger.name if isinstance(merger, Keeper) else None
        ids: list[str | None] = [None] * len(firsts)
        if keeper is None and len(firsts) > 1:
            wider = [with_compound_id(each, settings) for each in firsts]
            found = [id_names([wider[0], each], settings) for each in wider]
            ids = [each and each[1] for each in found]
        sides = [
            Side(name, table.names, own, _row_bytes(table) if len(firsts) > 1 else BYTES_PER_ROW)
            for name, table, own in zip(names, firsts, ids, strict=True)
        ]
        return cls(keeper, merger is None or merger.compares, sides)

    @property
    def without_ids(self) -> list[str]:
        """The tables that would have to be paired by position."""
        is_joined = self.keeper is None and len(self.sides) > 1
        return [each.name for each in self.sides if is_joined and each.id is None]

    def parcels(
        self, tables: Iterable[Table], side: int, partition: int, buckets: int, settings: Settings
    ) -> Iterator[Parcel]:
        """Split the batches of one partition."""
        for batch, table in enumerate(filter(len, tables)):
            frame, origin = _frame(table), table.origin
            numbers = np.arange(len(table)) + origin.first if origin.numbers is None else origin.numbers
            bucket = self._keys(table, side, settings).hash() % buckets
            frame = frame.with_columns(bucket.alias(BUCKET), pl.Series(NUMBER, numbers))
            for (number,), rows in frame.partition_by(BUCKET, as_dict=True, include_key=False).items():
                packed = rows.write_ipc_stream(None, compression="lz4").getvalue()
                yield Parcel(
                    number, side, (partition, batch), origin._replace(numbers=None), table.notes, packed
                )

    def inputs(self, job: Job, parcels: Iterable[Parcel]) -> Inputs:
        """One bucket as a part of the test set, with each table's rows in their first order."""
        parcels = sorted(parcels, key=lambda each: each.place)
        tables = [
            _table(side, [each for each in parcels if each.side == at]) for at, side in enumerate(self.sides)
        ]
        if self.keeper is None and not leaves_rows_out(job.settings):
            self._refuse_empty_side(tables, job.settings)
        return job.inputs(tables)

    def _keys(self, table: Table, side: int, settings: Settings) -> pl.Series:
        if self.keeper is not None:
            return merger_of(self.keeper).case_keys(table, settings)
        return key_text(with_compound_id(table, settings)[str(self.sides[side].id)])

    def _refuse_empty_side(self, tables: list[Table], settings: Settings) -> None:
        """Name an id that has no partner, where a reader would only say that a table has no rows."""
        sizes = list(map(len, tables))
        if not min(sizes):
            places = sizes.index(max(sizes)), sizes.index(0)
            full, empty = (with_compound_id(tables[at], settings) for at in places)
            ours, theirs = (str(self.sides[at].id) for at in places)
            with reading_a_part({}):
                pair_rows(full, empty, (ours, theirs))


def _row_bytes(table: Table) -> int:
    return len(table.names) + int(_frame(table).estimated_size()) // max(1, len(table))


def _frame(table: Table) -> pl.DataFrame:
    table.load(table.names)
    return pl.DataFrame({name: _series(table[name]) for name in table.names})


def _series(column: Column) -> pl.Series:
    values = column.values
    if not isinstance(values, np.ndarray):
        return values
    return pl.Series(values) if values.dtype.kind in "biuf" or values.ndim == 2 else text_of(column)


def _table(side: Side, parcels: Sequence[Parcel]) -> Table:
    tables = []
    for parcel in parcels:
        rows = pl.read_ipc_stream(parcel.rows)
        origin = parcel.origin._replace(numbers=rows.drop_in_place(NUMBER).to_numpy())
        tables.append(table_of_polars(rows, origin))
    if not tables:
        return table_of_polars(pl.DataFrame(schema=dict.fromkeys(side.columns, pl.String)), Origin(side.name))
    tables[0].notes = parcels[0].notes
    return joined_table(side.name, tables)
