"""Files that are too large to load, a batch at a time."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tolok.common.parallel import CORES, in_parallel
from tolok.common.progress import steps
from tolok.common.settings import Settings
from tolok.core.task import Task
from tolok.io.columns.roles import header_hints
from tolok.io.columns.settling import Answers, Question
from tolok.io.inputs import Inputs
from tolok.io.readers.folders import DataFile, FileSet
from tolok.io.readers.table import Table
from tolok.scale.buckets import Join
from tolok.scale.job import Job
from tolok.scale.pairs import Pairs, Plan, merged_pairs, pairs_in
from tolok.scale.parts import Accumulator, Part
from tolok.scale.paths import rows_in
from tolok.scale.shards import Marks, mark_of
from tolok.scale.spill import Spill, spilled
from tolok.scale.summarising import summary_of
from tolok.scale.summary import Summary
from tolok.scale.survey import answers_in

BATCH_ROWS = 1 << 20
BUCKET_BYTES = 1 << 26
AT_ONCE = min(CORES + 1, 4)
GLANCE = 1000

Like = tuple[Task | None, Task | None]  # how earlier parts read the model, and the baseline


def marks_of(paths: Sequence[str]) -> Marks:
    """What tells a saved tally of these files from another of the same files."""
    return {mark: path for path in filter(os.path.isfile, paths) if (mark := mark_of(_blocks(path)))}


def _blocks(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        yield from iter(partial(file.read, 1 << 20), b"")


def batches_of(file: DataFile, settings: Settings, rows: int | None = None) -> Iterator[Table]:
    rows = rows or BATCH_ROWS // max(1, len(settings.score_col) // 2)
    return file.batches(header_hints(settings), rows)


def glance_at(file: DataFile, settings: Settings) -> Table:
    return next(batches_of(file, settings, GLANCE))


def join_of(job: Job, sides: Sequence[FileSet]) -> Join:
    firsts = [glance_at(side.files[0], job.settings) for side in sides]
    return Join.of(job, list(map(name_of, sides)), firsts)


def name_of(files: FileSet) -> str:
    """The name that the files have as one table."""
    return files.paths[0] if len(files.files) == 1 and not files.files[0].partition else files.name


def rows_to_join(join: Join, sides: Iterable[FileSet | None]) -> int:
    """About how many rows the longest table has, of those that lie in files."""
    both = ((side, files) for side, files in zip(join.sides, sides, strict=True) if files)
    return max(
        (sum(rows_in(path, side.row_bytes) for path in files.paths) for side, files in both), default=0
    )


def bucket_rows(join: Join) -> int:
    """How many cases are joined at once."""
    return min(BATCH_ROWS, max(1, BUCKET_BYTES // sum(side.row_bytes for side in join.sides)))


class Streamed(Struct, frozen=True):
    """Files that are read in this process: one table in batches, or several in buckets."""

    job: Job
    files: list[DataFile]
    buckets: tuple[Join, Spill] | None = None

    def tallied(self, known: Answers) -> Part | None:
        job = replace(self.job, known=known)
        return tallied(self._parts("Reading"), job, at_once=AT_ONCE, are_buckets=self.buckets is not None)

    def survey(self, question: Question) -> frozenset[str]:
        tables = (table for file in self.files for table in batches_of(file, self.job.settings))
        return answers_in(tables, question)

    def paired(self, known: Answers, plan: Plan) -> Pairs:
        return paired(self._parts("Comparing"), replace(self.job, known=known), plan, at_once=AT_ONCE)

    def _parts(self, activity: str) -> Iterator[Inputs]:
        if self.buckets is None:
            tables = _with_progress(activity, self.files, self.job.settings)
            yield from (self.job.inputs([each]) for each in tables if len(each))
            return
        join, spill = self.buckets
        with steps(activity, len(spill)) as advance:
            for parcels in spill:
                yield join.inputs(self.job, parcels)
                advance()


@contextmanager
def streamed(job: Job, sides: Sequence[FileSet]) -> Iterator[Streamed]:
    """Get the files of each table ready to be read in parts."""
    files = [file for side in sides for file in side.files]
    if len(sides) == 1:
        yield Streamed(job, files)
        return
    join, settings = join_of(job, sides), job.settings
    rows = bucket_rows(join)
    buckets = max(1, math.ceil(rows_to_join(join, sides) / rows))
    parcels = (
        parcel
        for at, side in enumerate(sides)
        for parcel in join.parcels(
            _with_progress("Joining", side.files, settings, rows), at, 0, buckets, settings
        )
    )
    with spilled(parcels) as spill:
        yield Streamed(job, files, (join, spill))


def tallied(
    parts: Iterable[Inputs], job: Job, like: Like = (None, None), at_once: int = 1, are_buckets: bool = False
) -> Part | None:
    """Tally parts and merge them.

    None if there are no rows. Some parts are read `at_once`, while those before them are merged.
    """

    def summary(inputs: Inputs, like: Like) -> Part:
        part = summary_of(inputs, job.settings, like[0], job.known, baseline_like=like[1])
        return part.checked() if are_buckets and not job.keeps_ids else part  # no id is in two buckets

    running, left = Accumulator(), iter(parts)
    read: list[Any] = []
    while wave := list(islice(left, at_once if like[0] else 1)):
        jobs: list[Any] = [partial(summary, inputs, like) for inputs in wave]
        _, *read = in_parallel(operator.call, [partial(running.add_all, read), *jobs])
        like = like if like[0] else tasks_of(read[0])
    running.add_all(read)
    return running.whole() if running.parts else None


def tasks_of(part: Part | None) -> Like:
    if not isinstance(part, Summary):
        return None, None
    return part.task, part.baseline.task if part.baseline else None


def paired(parts: Iterable[Inputs], job: Job, plan: Plan, partition: int = 0, at_once: int = 1) -> Pairs:
    """Compare the model with the baseline in each part, and merge what they show."""
    whole: Pairs = {}
    left = enumerate(parts)
    while wave := list(islice(left, at_once)):
        found = in_parallel(lambda part: pairs_in(part[1], job, plan, (partition, part[0])), wave)
        whole = merged_pairs([whole, merged_pairs(found)])
    return whole


def _with_progress(
    activity: str, files: Sequence[DataFile], settings: Settings, rows: int | None = None
) -> Iterator[Table]:
    expected = [max(1, rows_in(file.path)) for file in files]
    with steps(activity, sum(expected)) as advance:
        for file, left in zip(files, expected, strict=True):
            for table in batches_of(file, settings, rows):
                yield table
                advance(step := min(left, len(table)))
                left -= step
            advance(left)
