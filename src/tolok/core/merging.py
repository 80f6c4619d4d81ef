"""How a task is read in parts. A family's module `merging` has its `MERGER`, and declares its layouts."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.cases import Cases
from tolok.core.names import MetricName
from tolok.core.states.merging import can_merge
from tolok.core.tally import Key, Tally
from tolok.core.task import Task
from tolok.core.ties import in_both_orders
from tolok.io.inputs import Inputs
from tolok.io.readers.table import Table

if TYPE_CHECKING:
    import polars as pl

States = dict[Key, Any]


class Merger:
    """Merges states. As it stands, it serves a task whose parts are whole cases and hold no classes."""

    compares: ClassVar[bool] = False  # whether a baseline can be compared in parts

    def task_of(self, cases: Cases) -> Task:
        """The task, with whatever a merge must know of this part."""
        return cases.task

    def build(self, tally: Tally, names: Sequence[str]) -> None:
        """Build the states of these metrics, and any that the audits will need."""
        for name in names:
            measure = MetricName.parse(name).bind(tally.task)
            for each in in_both_orders(measure, tally):
                each.state(tally)
            if not can_merge(measure.state(tally)):
                raise InputError(
                    f"{name} needs all the rows at once. Use one call, or write it with per_row=True."
                )

    def merged(self, first: Any, second: Any) -> Task:
        """The task that one reading of both parts would give."""
        return first

    def recoded(self, states: States, part: Any, whole: Any) -> States:
        """A part's states, with its classes numbered as the whole's."""
        return states

    def as_part_of(self, cases: Any, whole: Any) -> Cases:
        """A part's cases, with the task and the classes of the whole."""
        return replace(cases, task=whole)

    def finish(self, task: Any) -> None:
        """Refuse what was put off because a later part might have settled it."""


class Keeper(Merger, ABC):
    """Merges by concatenation, for a task whose cases may span parts or are all needed at the end."""

    name: ClassVar[str]
    reads_folders: ClassVar[bool] = False  # whether a folder means more to it than the tables in it
    cuts_anywhere: ClassVar[bool] = False  # whether a case's rows may lie in several pieces

    def waits_for_all(self, inputs: Inputs, settings: Settings) -> bool:
        """Whether batches like this are best read as one table."""
        return False

    @abstractmethod
    def piece_of(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> Any:
        """A part as plain data, with the `columns` that describe its cases."""

    @abstractmethod
    def inputs_of(self, pieces: Sequence[Any], notes: list[str]) -> Inputs:
        """What the task's `read` takes."""

    @abstractmethod
    def case_keys(self, table: Table, settings: Settings) -> pl.Series:
        """A text for each row, which is the same for all rows of one case."""
