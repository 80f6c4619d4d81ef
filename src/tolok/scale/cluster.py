"""Tally partitions on Dask's workers, and merge the tallies in a tree."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from tolok.common.errors import InputError, quoted
from tolok.common.progress import steps
from tolok.common.settings import Settings
from tolok.io.columns.settling import Answers, Question
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.folders import DataFile, FileSet
from tolok.scale import workers
from tolok.scale.choice import is_dask, is_parquet
from tolok.scale.mergers import merger_of
from tolok.scale.parts import Part
from tolok.scale.paths import rows_in
from tolok.scale.survey import settled
from tolok.scale.together import check_together
from tolok.scale.workers import Job, Span
from tolok.tasks.own.definition import DEFINITIONS

NO_TABLES = (".json", ".xml", ".yaml", ".yml")  # when given by themselves
FAN_IN = 8
SPAN_ROWS = 1 << 24  # of a Parquet file, for one worker
WORTH_SPLITTING = 16 << 20  # bytes
PATIENCE = 15  # seconds, for the scheduler to answer


def on_cluster(
    inputs: Inputs, truth: FileSet | None, pred: FileSet | None, settings: Settings
) -> Part | None:
    if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
        raise InputError("A cluster needs Dask. Install it with: pip install 'tolok[dask]'")
    if beside := sorted({*inputs.arrays, *inputs.attributes} - {"names"}):
        raise InputError(f"On a cluster, {beside[0]} must be a column of the data. Give the column's name.")
    if inputs.described is not None and inputs.described.path is None:
        raise InputError("On a cluster, attributes must be a file that the workers can reach.")
    from dask import delayed

    own = tuple({each.name: each for each in DEFINITIONS.values()}.values())
    start = Job(settings, inputs.arrays, own, keeps_ids=bool(inputs.train or settings.save_tally))
    job = delayed(start, traverse=False)
    with _connected(settings.scheduler) as client, _failures():
        given = (inputs.truth, truth), (inputs.pred, pred)
        sides = [_partitions(source, files) for source, files in given if source is not None]
        plan = _computed(delayed(workers.plan_for)(job, [side[0] for side in sides]), client)
        for files in filter(None, (truth, pred)):
            check_together(_with_full_paths(files), settings, each=partial(_on_workers, client))

        def tally(known: Answers) -> Part | None:
            return _computed(_tree(delayed(replace(start, known=known), traverse=False), plan, sides), client)

        def survey(question: Question) -> frozenset[str]:
            asked = delayed(question, traverse=False)
            work = [delayed(workers.survey)(job, each, asked) for side in sides for each in side]
            return frozenset().union(*_computed(delayed(work), client))

        return settled(tally, survey)


def _tree(job: Any, layouts: workers.Layouts, sides: Sequence[Sequence[Any]]) -> Any:
    """The work of tallying every partition, and of merging the tallies a few at a time."""
    from dask import delayed

    tally: Any
    if len(sides) == 1 and (layouts.task is None or merger_of(layouts.task).cuts_anywhere):
        partitions, tally = sides[0], workers.tally_rows
    else:
        partitions, tally = _shuffled(sides, job, layouts), workers.tally_cases
    plan = delayed(layouts, traverse=False)
    like = delayed(tally)(job, plan, partitions[0], None, only_task=True)
    parts = [delayed(tally)(job, plan, each, like) for each in partitions]
    while len(parts) > 1:
        parts = [delayed(workers.merge_all)(parts[at : at + FAN_IN]) for at in range(0, len(parts), FAN_IN)]
    return delayed(workers.finished)(job, parts[0])


def _on_workers(client: Any, work: Callable[[DataFile], Any], files: Iterable[DataFile]) -> list[Any]:
    from dask import delayed

    return _computed(delayed([delayed(partial(work, file))() for file in files]), client)


def _with_full_paths(files: FileSet) -> list[DataFile]:
    return [file._replace(path=os.path.abspath(file.path)) for file in files.files]


def _partitions(source: Source, files: FileSet | None) -> list[Any]:
    from dask import delayed

    if is_dask(source):
        frames = source.value.to_delayed()
        return [
            delayed(workers.Frame)(f"{source.role}, partition {at}", each) for at, each in enumerate(frames)
        ]
    if files is None or (files.paths == [source.name] and source.name.lower().endswith(NO_TABLES)):
        raise InputError(
            f"A cluster reads Dask frames, and CSV or Parquet files that its workers can reach; "
            f"{source.name} is neither. Save it as a table, or evaluate it without a cluster."
        )
    return [delayed(span, traverse=False) for file in _with_full_paths(files) for span in _spans(file)]


def _spans(file: DataFile) -> list[Span]:
    if not (is_parquet(file.path) and os.path.getsize(file.path) > WORTH_SPLITTING):
        return [Span(file)]
    rows = rows_in(file.path)
    return [
        Span(file, range(start, min(start + SPAN_ROWS, rows))) for start in range(0, max(rows, 1), SPAN_ROWS)
    ]


def _shuffled(sides: Sequence[Sequence[Any]], job: Any, plan: workers.Layouts) -> list[Any]:
    """Dask moves opaque parcels, so that no cell is retyped and each row keeps its file and line."""
    import dask
    import dask.dataframe as dd

    buckets, known = max(map(len, sides)), dask.delayed(plan, traverse=False)
    parcels = [
        dask.delayed(workers.parcels_of)(job, known, side, at, each, buckets)
        for side, partitions in enumerate(sides)
        for at, each in enumerate(partitions)
    ]
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_delayed(parcels, meta=workers.parcel_frame([]), verify_meta=False)
        return frame.set_index("bucket", divisions=list(range(buckets + 1))).to_delayed()


@contextmanager
def _connected(address: str | None) -> Iterator[Any]:
    """Connect to a scheduler.

    Without an address, Dask's current scheduler does the work, as for any other computation.
    """
    try:
        from distributed import Client

        client = Client(address, timeout=PATIENCE) if address else None
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(f"Cannot reach a Dask scheduler at {quoted(address)}: {reason}") from None
    with client or nullcontext():
        if client is not None:
            try:
                client.wait_for_workers(1, timeout=20 * PATIENCE)
            except TimeoutError:
                raise InputError(
                    f"The scheduler at {address} has no worker. Start one with: dask worker {address}"
                ) from None
        yield client


def _computed(work: Any, client: Any) -> Any:
    if client is None:
        return work.compute()
    future = client.compute(work)
    with steps("Tallying", None) as advance:
        while not future.done():
            time.sleep(0.01)
            advance()
    return future.result()


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".partition("\n")[0][:300]
        raise InputError(
            f"The cluster could not finish, so there is no result. {reason} If Dask cannot read a frame, "
            "give Tolok its files, and it names the one at fault."
        ) from error
