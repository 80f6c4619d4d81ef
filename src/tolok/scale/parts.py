"""A part of a test set, as a `Summary` or as `Kept` pieces, and a running merge of many."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import Any

from msgspec import Struct, field, structs
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.categories import split_request
from tolok.core.evidence import Evidence
from tolok.core.merging import Keeper
from tolok.core.targets import asked_in, contrasted, slicings
from tolok.core.task import Task
from tolok.engine.gather import gather
from tolok.io.columns.settling import Answers, combined
from tolok.io.inputs import Inputs
from tolok.scale.mergers import keeper_for, merger_of
from tolok.scale.summarising import summary_of
from tolok.scale.summary import Summary
from tolok.scale.unlabelled import Unlabelled


class Kept(Struct, frozen=True):
    """Users' lists or images' boxes, which are evaluated in one pass at the end."""

    task: str
    pieces: tuple[Any, ...]

    @classmethod
    def of(cls, keeper: Keeper, inputs: Inputs, settings: Settings) -> Kept:
        return cls(keeper.name, (keeper.piece_of(inputs, settings, described_by(settings)),))

    @property
    def bulk(self) -> int:
        return len(self.pieces)

    def merged(self, other: Kept) -> Kept:
        if self.task != other.task:
            raise InputError(f"One part is read as {self.task}, and another as {other.task}.")
        return Kept(self.task, self.pieces + other.pieces)

    def checked(self) -> Kept:
        return self

    def evidence(self, inputs: Inputs, settings: Settings) -> Evidence:
        notes: list[str] = []
        joined = merger_of(self.task).inputs_of(self.pieces, notes)
        joined = replace(
            joined,
            baseline=inputs.baseline,
            train=inputs.train,
            reference=inputs.reference,
            described=inputs.described,
        )
        joined.also_read = [*inputs.also_read, *(each.name for each in inputs.sources if each.path)]
        evidence = gather(joined, structs.replace(settings, task=self.task))
        evidence.notes += notes
        return evidence


Part = Summary | Kept | Unlabelled


def part_of(inputs: Inputs, settings: Settings) -> Part:
    keeper = keeper_for(inputs, settings, asked_in(settings))
    return (
        summary_of(replace(inputs, baseline=None), settings)
        if keeper is None
        else Kept.of(keeper, inputs, settings)
    )


def merged(first: Part, second: Part) -> Part:
    if isinstance(first, Unlabelled):
        return first.merged(second)
    if isinstance(second, Unlabelled):
        return second.merged(first)
    if type(first) is not type(second):
        raise InputError(
            "These parts were tallied for different tasks, or in different ways. Tally all alike."
        )
    return first.merged(second)  # type: ignore[arg-type]


def described_by(settings: Settings) -> list[str]:
    """The columns that are needed beside the truth and the predictions."""
    slices = [
        name for by in (*slicings(settings), *contrasted(settings)) for name in (by, split_request(by)[0])
    ]
    return list(dict.fromkeys(filter(None, [*slices, *settings.factor_columns, settings.weight_col])))


class Accumulator(Struct):
    """Merges parts as they arrive.

    Parts wait for others of like bulk, so that a small one never pays for a pass over a large one.
    """

    parts: list[Part] = field(default_factory=list)

    @property
    def like(self) -> Task | None:
        return self.parts[0].task if self.parts and isinstance(self.parts[0], Summary) else None

    @property
    def answers(self) -> Answers:
        """How the parts so far have read their columns."""
        return reduce(combined, (each.answers for each in self.parts if isinstance(each, Summary)), {})

    def add(self, part: Part) -> None:
        """Take in a part. After an error, the accumulator is as it was."""
        waiting = len(self.parts)
        while waiting and 4 * part.bulk >= self.parts[waiting - 1].bulk:
            waiting -= 1
            part = merged(self.parts[waiting], part)
        self.parts[waiting:] = [part]

    def add_all(self, parts: Iterable[Part]) -> None:
        for part in parts:
            self.add(part)

    def whole(self) -> Part:
        while len(self.parts) > 1:
            self.parts[-2:] = [merged(*self.parts[-2:])]
        return self.parts[0]
