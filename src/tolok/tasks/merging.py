"""How each family of tasks is read in parts. Every family has a `merging` module with a `MERGER`."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from typing import Any, ClassVar

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.core.metric import METRICS, MetricName
from tolok.core.misspellings import did_you_mean
from tolok.core.states.merging import can_merge
from tolok.core.tally import Cases, Key, Tally
from tolok.core.task import Task
from tolok.io.inputs import Inputs
from tolok.io.readers.table import Table
from tolok.tasks import FAMILIES, family, measures, tasks_with

States = dict[Key, Any]


class Merger:
    """As it stands, for a task whose parts are whole cases and hold no classes."""

    stored: ClassVar[dict[str, type]] = {}  # its own dataclasses, by their names in a saved tally
    terms: ClassVar[dict[str, tuple[str, ...]]] = {"own_sums": ("value", "negated", "size")}  # of its `Sums`
    reads_folders: ClassVar[bool] = False  # whether a folder means more to it than the tables in it

    def task_of(self, cases: Cases, asked: Sequence[str]) -> Task:
        """The task, with whatever a merge must know of this part."""
        return cases.task

    def build(self, tally: Tally, name: str) -> None:
        """Build the state of a metric, unless this part cannot tell whether that is possible."""
        (measure,) = measures(tally.task, [name])
        if not can_merge(measure.state(tally)):
            raise InputError(
                f"{name} needs all the rows at once. Use one call, or write it with per_row=True."
            )

    def merged(self, first: Any, second: Any) -> Task:
        """The task that one reading of both parts would give."""
        return first

    def recoded(self, states: States, part: Any, whole: Any) -> States:
        return states

    def is_sound_task(self, task: Any) -> bool:
        """Whether a task that came from a file agrees with itself."""
        return True

    def finish(self, tally: Tally) -> None:
        """Refuse what was put off because a later part might have settled it."""


class Keeper(Merger):
    """For a task whose cases may span parts, or whose metrics need each of them to the end."""

    name: ClassVar[str]
    summarises: ClassVar[bool] = False  # once a part holds its cases whole, their states are enough

    def waits_for_all(self, inputs: Inputs, settings: Settings) -> bool:
        """Whether batches like this are best read as one table."""
        return False

    def piece_of(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> Any:
        """A part as plain data, with the `columns` that describe its cases."""
        raise NotImplementedError

    def inputs_of(self, pieces: Sequence[Any], notes: list[str]) -> Inputs:
        """What the task's `read` takes."""
        raise NotImplementedError

    def is_sound(self, piece: Any) -> bool:
        """Whether a piece that came from a file can be handed to the kernels."""
        raise NotImplementedError

    def case_keys(self, table: Table, settings: Settings) -> Any:
        """A text for each row, which is the same for all rows of one case."""
        raise NotImplementedError

    def without_truth(self, settings: Settings, names: Sequence[str]) -> None:
        """Refuse the metrics that would miss predictions whose cases the truth lacks."""

    def reduced(self, piece: Any, settings: Settings, names: Sequence[str]) -> Any:
        """Only what these metrics need of a piece that holds its cases whole."""
        return piece


def merger_of(task: str) -> Any:
    return import_module(f"tolok.tasks.{FAMILIES.get(task, task)}.merging").MERGER


def are_alike(first: Task, second: Task) -> bool:
    """Whether two parts can be of one test set. A part of multiclass data may hold only two classes."""
    return first.name == second.name or {first.name, second.name} == {"binary", "multiclass"}


def keeper_for(inputs: Inputs, settings: Settings, asked: Sequence[str]) -> Keeper | None:
    """None where a case is a row."""
    name: str | None = settings.task
    if name is None and any(getattr(source.value, "ndim", None) != 1 for source in inputs.sources):
        name = next(
            (name for name in ("detection", "ranking") if family(name).claims(inputs, settings)), None
        )
        fitting = set(FAMILIES).intersection(*(_fitting(MetricName.parse(each)) for each in asked))
        name = name or (fitting.pop() if len(fitting) == 1 else None)
    merger = name and merger_of(name)
    return merger if isinstance(merger, Keeper) else None


def require_known(names: Sequence[str], task: str | None) -> None:
    """A mistyped metric should not wait for the end of an epoch."""
    for metric_name in map(MetricName.parse, names):
        owners = tasks_with(metric_name)
        if not owners or task not in (None, *owners):
            known = {name for owner, name in METRICS if task in (None, owner)}
            raise InputError(
                f"There is no metric {quoted(metric_name.word)}{f' for {task}' if task else ''}."
                f"{did_you_mean(metric_name.word, known)} `tolok metrics` lists them."
            )


def _fitting(metric_name: MetricName) -> list[str]:
    return [task for task in tasks_with(metric_name) if metric_name.fits(task)]
