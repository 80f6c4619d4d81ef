"""Tally partitions on Dask's workers, and merge the tallies in a tree."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from importlib.util import find_spec
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tolok.common.errors import InputError, quoted
from tolok.common.progress import steps
from tolok.common.settings import Settings
from tolok.io.columns.settling import Answers, Question
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.folders import DataFile, FileSet
from tolok.scale import workers
from tolok.scale.buckets import Join
from tolok.scale.choice import is_dask, is_parquet
from tolok.scale.files import bucket_rows, name_of, rows_to_join
from tolok.scale.job import Job, sides_of
from tolok.scale.mergers import merger_of
from tolok.scale.pairs import Pairs, Plan, merged_pairs
from tolok.scale.parts import Part
from tolok.scale.paths import rows_in
from tolok.scale.together import check_together
from tolok.scale.workers import Span

NO_TABLES = (".json", ".xml", ".yaml", ".yml")  # when given by themselves
FAN_IN = 8
SPAN_ROWS = 1 << 24  # of a Parquet file, for one worker
WORTH_SPLITTING = 16 << 20  # bytes
PATIENCE = 15  # seconds, for the scheduler to answer


class Cluster(Struct, frozen=True):
    """A test set whose parts are read by Dask's workers."""

    client: Any
    job: Job
    join: Join
    sides: list[list[Any]]  # the partitions of each table
    rows: int  # about how many the longest table has, if its files tell

    def tallied(self, known: Answers) -> Part | None:
        from dask import delayed

        job, join, partitions = self._work(known)
        like = delayed(workers.first_tasks)(job, join, partitions[0])
        parts = [delayed(workers.tally)(job, join, each, like) for each in partitions]
        return _computed(delayed(workers.finished)(job, _tree(workers.merge_all, parts)), self.client)

    def survey(self, question: Question) -> frozenset[str]:
        from dask import delayed

        job, asked = _constant(self.job), _constant(question)
        work = [delayed(workers.survey)(job, each, asked) for side in self.sides for each in side]
        return frozenset().union(*_computed(delayed(work), self.client))

    def paired(self, known: Answers, plan: Plan) -> Pairs:
        import dask

        (job, join, partitions), wanted = self._work(known), _constant(plan)
        parts = [
            dask.delayed(workers.pair)(job, join, each, wanted, at) for at, each in enumerate(partitions)
        ]
        # The slopes travel in the graph, since what is scattered would be lost with a worker.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            return _computed(_tree(merged_pairs, parts), self.client)

    def _work(self, known: Answers) -> tuple[Any, Any, list[Any]]:
        """The job and the join, and partitions that each hold all the rows of their cases."""
        job, join, keeper = _constant(replace(self.job, known=known)), _constant(self.join), self.join.keeper
        if len(self.sides) == 1 and (keeper is None or merger_of(keeper).cuts_anywhere):
            return job, join, self.sides[0]
        buckets = max(*map(len, self.sides), math.ceil(self.rows / bucket_rows(self.join)))
        return job, join, _shuffled(self.sides, job, join, buckets)


@contextmanager
def on_cluster(inputs: Inputs, files: Mapping[str, FileSet | None], settings: Settings) -> Iterator[Cluster]:
    """Connect to the cluster. `files` has those of each table, by its role."""
    if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
        raise InputError("A cluster needs Dask. Install it with: pip install 'tolok[dask]'")
    if beside := sorted({*inputs.arrays, *inputs.attributes} - {"names"}):
        raise InputError(f"On a cluster, {beside[0]} must be a column of the data. Give the column's name.")
    if inputs.described is not None and inputs.described.path is None:
        raise InputError("On a cluster, attributes must be a file that the workers can reach.")
    from dask import delayed

    job, given = Job.of(inputs, settings), [(each, files[role]) for role, each in sides_of(inputs).items()]
    with _connected(settings.scheduler) as client, _failures():
        sides = [_partitions(source, own, len(given)) for source, own in given]
        names = [name_of(own) if own else source.name for source, own in given]
        join = _computed(
            delayed(workers.plan_for)(_constant(job), names, [each[0] for each in sides]), client
        )
        _require_join(join, inputs)
        for own in filter(None, files.values()):
            check_together(_with_full_paths(own), settings, each=partial(_on_workers, client))
        yield Cluster(client, job, join, sides, rows_to_join(join, files.values()))


def _require_join(join: Join, inputs: Inputs) -> None:
    if inputs.baseline is not None and not join.compares:
        raise InputError(
            "A cluster compares with a baseline only in classification and regression. Leave the baseline "
            "out, or evaluate without a cluster."
        )
    if join.without_ids:
        raise InputError(
            f"On a cluster tables are joined by id, and {join.without_ids[0]} has none. "
            "Name it with --id-col."
        )


def _constant(value: Any) -> Any:
    from dask import delayed

    return delayed(value, traverse=False)


def _tree(merge: Callable[[list[Any]], Any], parts: list[Any]) -> Any:
    """The work of merging parts, a few at a time."""
    from dask import delayed

    while len(parts) > 1:
        parts = [delayed(merge)(parts[at : at + FAN_IN]) for at in range(0, len(parts), FAN_IN)]
    return parts[0]


def _on_workers(client: Any, work: Callable[[DataFile], Any], files: Iterable[DataFile]) -> list[Any]:
    from dask import delayed

    return _computed(delayed([delayed(partial(work, file))() for file in files]), client)


def _with_full_paths(files: FileSet) -> list[DataFile]:
    return [file._replace(path=os.path.abspath(file.path)) for file in files.files]


def _partitions(source: Source, files: FileSet | None, tables: int) -> list[Any]:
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
    most = SPAN_ROWS if tables == 1 else SPAN_ROWS // 4  # what is to be shuffled is all in memory at once
    return [_constant(span) for file in _with_full_paths(files) for span in _spans(file, most)]


def _spans(file: DataFile, most: int) -> list[Span]:
    if not (is_parquet(file.path) and os.path.getsize(file.path) > WORTH_SPLITTING):
        return [Span(file)]
    rows = rows_in(file.path)
    return [Span(file, range(start, min(start + most, rows))) for start in range(0, max(rows, 1), most)]


def _shuffled(sides: Sequence[Sequence[Any]], job: Any, join: Any, buckets: int) -> list[Any]:
    """Dask moves opaque parcels, so that no cell is retyped and each row keeps its file and line."""
    import dask
    import dask.dataframe as dd

    parcels = [
        dask.delayed(workers.parcels_of)(job, join, side, at, each, buckets)
        for side, partitions in enumerate(sides)
        for at, each in enumerate(partitions)
    ]
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_delayed(parcels, meta=workers.parcel_frame([]), verify_meta=False)
        frames = frame.set_index("bucket", divisions=list(range(buckets + 1))).to_delayed()
    return list(map(dask.delayed(workers.Bucket), frames))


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
