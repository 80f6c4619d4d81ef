"""What every part of one test set is read with, in this process or on a cluster's workers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, field

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.common.version import VERSION
from tolok.io.columns.settling import Answers
from tolok.io.inputs import Inputs, ModelColumn, Source
from tolok.io.readers.table import Table
from tolok.tasks.own.definition import DEFINITIONS, Definition
from tolok.tasks.own.registration import enter


def sides_of(inputs: Inputs) -> dict[str, Source]:
    """The inputs that are tables of their own, by role. The only one is always the predictions."""
    sides = dict(zip(("truth", "pred")[-len(inputs.sources) :], inputs.sources, strict=False))
    is_apart = inputs.baseline is not None and not isinstance(inputs.baseline, ModelColumn)
    return sides | ({"baseline": inputs.baseline} if inputs.baseline and is_apart else {})


class Job(Struct, frozen=True):
    settings: Settings
    roles: tuple[str, ...] = ("pred",)  # of the tables that make up a part
    arrays: dict[str, Any] = field(default_factory=dict)
    own_metrics: tuple[Definition, ...] = ()
    keeps_ids: bool = False  # whether they are needed once repeats are ruled out
    known: Answers = field(default_factory=dict)
    version: str = field(default_factory=lambda: VERSION)

    @classmethod
    def of(cls, inputs: Inputs, settings: Settings) -> Job:
        own = tuple({each.name: each for each in DEFINITIONS.values()}.values())
        keeps_ids = bool(inputs.train or settings.save_tally)
        return cls(settings, tuple(sides_of(inputs)), inputs.arrays, own, keeps_ids)

    def begin(self) -> Settings:
        """Make a worker ready."""
        if self.version != VERSION:
            raise InputError(
                f"A worker has Tolok {VERSION}, and the client {self.version}. Install the same on all."
            )
        for each in self.own_metrics:
            enter(each)
        return self.settings

    def inputs(self, tables: Sequence[Table]) -> Inputs:
        """One part, from a table for each role."""
        given = {role: Source(table, role) for role, table in zip(self.roles, tables, strict=True)}
        column = self.settings.baseline_col
        baseline = ModelColumn(column, column) if column else given.get("baseline")
        return Inputs(given.get("truth"), given["pred"], dict(self.arrays), baseline=baseline)
