"""What a cluster's workers run. Each function depends on its arguments alone, so Dask may run it again."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.common.version import VERSION
from tolok.core.targets import asked_in
from tolok.core.task import Task
from tolok.io.columns.cells import text_of
from tolok.io.columns.compound_ids import with_compound_id
from tolok.io.columns.joined import joined_table
from tolok.io.columns.keys import key_text
from tolok.io.columns.roles import find_column
from tolok.io.columns.settling import Answers, Question
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.files import scan
from tolok.io.readers.folders import DataFile
from tolok.io.readers.frames import table_of_polars
from tolok.io.readers.memory import table_of
from tolok.io.readers.table import Column, Origin, Table
from tolok.scale import files
from tolok.scale.mergers import keeper_for, merger_of
from tolok.scale.parts import Accumulator, Kept, Part
from tolok.scale.summary import summary_of
from tolok.scale.survey import answers_in
from tolok.tasks.own.definition import Definition
from tolok.tasks.own.registration import enter


@dataclass(frozen=True)
class Job:
    settings: Settings
    arrays: dict[str, Any]
    own_metrics: tuple[Definition, ...]
    keeps_ids: bool  # whether the client needs them
    known: Answers = field(default_factory=dict)
    version: str = field(default_factory=lambda: VERSION)

    def begin(self) -> Settings:
        if self.version != VERSION:
            raise InputError(
                f"A worker has Tolok {VERSION}, and the client {self.version}. Install the same on all."
            )
        for each in self.own_metrics:
            enter(each)
        return self.settings

    def inputs(self, tables: Sequence[Table]) -> Inputs:
        *truth, pred = tables
        return Inputs(Source(truth[0], "truth") if truth else None, Source(pred, "pred"), dict(self.arrays))


@dataclass(frozen=True)
class Layouts:
    task: str | None  # None where a case is a row
    columns: list[tuple[str, tuple[str, ...]]]  # of each side, with its name


@dataclass(frozen=True)
class Span:
    """A file, or some rows of a Parquet file."""

    file: DataFile
    rows: range | None = None

    def tables(self, settings: Settings) -> Iterator[Table]:
        if self.rows is None:
            yield from files.batches_of(self.file, settings)
            return
        path = self.file.path
        frame = scan("parquet", path, path)
        for start in self.rows[:: files.BATCH_ROWS] or [0]:
            batch = frame.slice(start, min(files.BATCH_ROWS, self.rows.stop - start))
            yield self.file.with_partition(
                table_of_polars(batch, Origin(path, first=start + 1, is_file=True))
            )


@dataclass(frozen=True)
class Frame:
    name: str
    frame: Any

    def tables(self, settings: Settings) -> Iterator[Table]:
        yield table_of(self.frame, self.name)


def plan_for(job: Job, firsts: Sequence[Span | Frame]) -> Layouts:
    settings = job.begin()
    tables = [next(each.tables(settings)) for each in firsts]
    keeper = keeper_for(job.inputs(tables), settings, asked_in(settings))
    return Layouts(None if keeper is None else keeper.name, [(table.name, table.names) for table in tables])


def tally_rows(
    job: Job, plan: Layouts, partition: Span | Frame, like: Task | None, only_task: bool = False
) -> Any:
    """Tally one partition. With `only_task`, how the first rows are read, for all partitions to follow."""
    tables = partition.tables(settings := job.begin())
    if plan.task is not None:
        pieces = (Kept.of(merger_of(plan.task), job.inputs([each]), settings) for each in filter(len, tables))
        return None if only_task else merge_all(list(pieces))
    part: Any = files.tallied([next(tables)] if only_task else tables, job.settings, job.known, like)
    return part.task if part is not None and only_task else part


def parcels_of(job: Job, plan: Layouts, side: int, place: int, partition: Span | Frame, buckets: int) -> Any:
    """The partition's rows, bundled by the bucket of their case."""
    settings = job.begin()
    parcels: list[tuple[int, bytes]] = []
    for table in filter(len, partition.tables(settings)):
        bucket = (_keys(table, plan, settings).hash() % buckets).alias("\0bucket")
        table.load(table.names)
        frame = pl.DataFrame({name: _series(table[name]) for name in table.names}).with_row_index("\0row")
        for (number,), rows in frame.with_columns(bucket).partition_by("\0bucket", as_dict=True).items():
            origin = table.origin.take(rows["\0row"].to_numpy().astype(np.int64))
            parcel = side, (place, len(parcels)), origin, rows.drop("\0row", "\0bucket"), table.notes
            parcels.append((number, pickle.dumps(parcel)))
    return parcel_frame(parcels)


def parcel_frame(parcels: Sequence[tuple[int, bytes]]) -> Any:
    # Not through Dask, whose constructors are not ready while a new worker is still importing it.
    import pandas as pd  # type: ignore[import-untyped]

    frame = pd.DataFrame(list(parcels), columns=["bucket", "parcel"])
    return frame.astype({"bucket": np.int64, "parcel": object})


def tally_cases(job: Job, plan: Layouts, bucket: Any, like: Task | None, only_task: bool = False) -> Any:
    """A bucket holds every row of its cases."""
    settings, keeper = job.begin(), plan.task and merger_of(plan.task)
    if keeper and only_task:
        return None
    parcels = sorted(map(pickle.loads, bucket["parcel"]), key=lambda parcel: parcel[:2])
    if not parcels:
        return None
    tables = [
        _table(name, names, [each for each in parcels if each[0] == side])
        for side, (name, names) in enumerate(plan.columns)
    ]
    inputs = job.inputs(tables)
    if keeper:
        return Kept.of(keeper, inputs, settings)
    summary = summary_of(inputs, settings, like, job.known)
    return summary.task if only_task else finished(job, summary)


def merge_all(parts: Sequence[Part | None]) -> Part | None:
    running = Accumulator()
    running.add_all(filter(None, parts))
    return running.whole() if running.parts else None


def finished(job: Job, part: Part | None) -> Part | None:
    return part if part is None or job.keeps_ids else part.checked()


def survey(job: Job, partition: Span | Frame, question: Question) -> frozenset[str]:
    return answers_in(partition.tables(job.begin()), question)


def _keys(table: Table, plan: Layouts, settings: Settings) -> pl.Series:
    if plan.task is not None:
        return merger_of(plan.task).case_keys(table, settings)
    table = with_compound_id(table, settings)
    name = find_column(table, "id", settings.id_name, "--id-col")
    if name is None:
        raise InputError(
            f"On a cluster two tables are joined by id, and {table.name} has none. Name it with --id-col."
        )
    return key_text(table[name])


def _series(column: Column) -> pl.Series:
    values = column.values
    if not isinstance(values, np.ndarray):
        return values
    return pl.Series(values) if values.dtype.kind in "biuf" or values.ndim == 2 else text_of(column)


def _table(name: str, names: Sequence[str], parcels: Sequence[Any]) -> Table:
    tables = [table_of_polars(rows, origin) for _, _, origin, rows, _ in parcels]
    if not tables:
        return table_of_polars(pl.DataFrame(schema=dict.fromkeys(names, pl.String)), Origin(name))
    tables[0].notes = parcels[0][-1]
    return joined_table(name, tables)
