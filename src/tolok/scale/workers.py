"""What a cluster's workers run. Each function depends on its arguments alone, so Dask may run it again."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from msgspec import Struct

from tolok.common.settings import Settings
from tolok.io.columns.settling import Question
from tolok.io.inputs import Inputs
from tolok.io.readers.files import scan
from tolok.io.readers.folders import DataFile
from tolok.io.readers.frames import table_of_polars
from tolok.io.readers.memory import table_of
from tolok.io.readers.table import Origin, Table
from tolok.scale import files
from tolok.scale.buckets import Join, Parcel
from tolok.scale.files import Like
from tolok.scale.job import Job
from tolok.scale.mergers import merger_of
from tolok.scale.pairs import Pairs, Plan
from tolok.scale.parts import Accumulator, Kept, Part
from tolok.scale.survey import answers_in


class Span(Struct, frozen=True):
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


class Frame(Struct, frozen=True):
    name: str
    frame: Any

    def tables(self, settings: Settings) -> Iterator[Table]:
        yield table_of(self.frame, self.name)


class Bucket(Struct, frozen=True):
    """Every row of some cases, as Dask's shuffle delivers them."""

    frame: Any


Partition = Span | Frame | Bucket


def plan_for(job: Job, names: Sequence[str], firsts: Sequence[Span | Frame]) -> Join:
    settings = job.begin()
    tables = [next(each.tables(settings)) for each in firsts]
    return Join.of(job, names, tables)


def first_tasks(job: Job, join: Join, partition: Partition) -> Like:
    """How the first rows are read, for all partitions to follow."""
    return files.tasks_of(
        None if join.keeper else files.tallied(islice(_parts(job, join, partition), 1), job)
    )


def tally(job: Job, join: Join, partition: Partition, like: Like) -> Part | None:
    parts = _parts(job, join, partition)
    if join.keeper is not None:
        return merge_all(Kept.of(merger_of(join.keeper), each, job.settings) for each in parts)
    return files.tallied(parts, job, like, are_buckets=isinstance(partition, Bucket))


def pair(job: Job, join: Join, partition: Partition, plan: Plan, place: int) -> Pairs:
    return files.paired(_parts(job, join, partition), job, plan, place)


def parcels_of(job: Job, join: Join, side: int, place: int, partition: Span | Frame, buckets: int) -> Any:
    """The partition's rows, bundled by the bucket of their case."""
    settings = job.begin()
    return parcel_frame(join.parcels(partition.tables(settings), side, place, buckets, settings))


def parcel_frame(parcels: Iterable[Parcel]) -> Any:
    # Not through Dask, whose constructors are not ready while a new worker is still importing it.
    import pandas as pd  # type: ignore[import-untyped]

    frame = pd.DataFrame(
        [(each.bucket, pickle.dumps(each)) for each in parcels], columns=["bucket", "parcel"]
    )
    return frame.astype({"bucket": np.int64, "parcel": object})


def merge_all(parts: Iterable[Part | None]) -> Part | None:
    running = Accumulator()
    running.add_all(filter(None, parts))
    return running.whole() if running.parts else None


def finished(job: Job, part: Part | None) -> Part | None:
    return part if part is None or job.keeps_ids else part.checked()


def survey(job: Job, partition: Span | Frame, question: Question) -> frozenset[str]:
    return answers_in(partition.tables(job.begin()), question)


def _parts(job: Job, join: Join, partition: Partition) -> Iterator[Inputs]:
    settings = job.begin()
    if not isinstance(partition, Bucket):
        yield from (job.inputs([each]) for each in partition.tables(settings) if len(each))
    elif len(partition.frame):
        yield join.inputs(job, map(pickle.loads, partition.frame["parcel"]))
