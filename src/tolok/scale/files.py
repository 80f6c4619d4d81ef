"""Files that are too large to load, a batch at a time."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from tolok.common.parallel import CORES, in_parallel
from tolok.common.progress import steps
from tolok.common.settings import Settings
from tolok.core.task import Task
from tolok.io.columns.roles import header_hints
from tolok.io.columns.settling import Answers, Question
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.folders import DataFile
from tolok.io.readers.table import Table
from tolok.scale.parts import Accumulator, Part
from tolok.scale.paths import rows_in
from tolok.scale.shards import Marks, mark_of
from tolok.scale.summary import summary_of
from tolok.scale.survey import answers_in, settled

BATCH_ROWS = 1 << 20
MOST_AT_ONCE = 4
GLANCE = 1000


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


def streamed(files: Sequence[DataFile], settings: Settings) -> Part | None:
    def survey(question: Question) -> frozenset[str]:
        return answers_in((table for file in files for table in batches_of(file, settings)), question)

    return settled(partial(_streamed, files, settings), survey)


def _streamed(files: Sequence[DataFile], settings: Settings, known: Answers) -> Part | None:
    expected = [max(1, rows_in(file.path)) for file in files]
    with steps("Reading", sum(expected)) as advance:

        def tables() -> Iterator[Table]:
            for file, left in zip(files, expected, strict=True):
                for table in batches_of(file, settings):
                    yield table
                    advance(step := min(left, len(table)))
                    left -= step
                advance(left)

        return tallied(tables(), settings, known, at_once=min(CORES + 1, MOST_AT_ONCE))


def tallied(
    tables: Iterable[Table], settings: Settings, known: Answers, like: Task | None = None, at_once: int = 1
) -> Part | None:
    """Tally tables and merge them.

    None if there are no rows. Some batches are read `at_once`, while those before them are merged.
    """
    running, left = Accumulator(), filter(len, tables)
    read: list[Any] = []
    while wave := list(islice(left, at_once if like else 1)):
        jobs: list[Any] = [
            partial(summary_of, Inputs(pred=Source(table, "data")), settings, like, known) for table in wave
        ]
        _, *read = in_parallel(lambda job: job(), [partial(running.add_all, read), *jobs])
        like = like or read[0].task
    running.add_all(read)
    return running.whole() if running.parts else None
