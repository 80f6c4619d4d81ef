"""Everything that a verdict rests on: the tally, its slices, and what it is set against."""

from __future__ import annotations

from typing import Any

from msgspec import Struct, field

from tolok.common.settings import Settings
from tolok.core.answers import AnswerSample, Copied
from tolok.core.contrasts import slices_by
from tolok.core.slices import Slice, for_slices, members_of, slice_of
from tolok.core.tally import Tally
from tolok.core.targets import Target
from tolok.core.task import Task
from tolok.io.inputs import Inputs


class Evidence(Struct):
    tally: Tally
    targets: list[Target]
    inputs: Inputs
    slices: list[Slice] = field(default_factory=list)
    baseline: Tally | None = None  # on the same cases, in the same order
    rivals: dict[str, Tally] = field(default_factory=dict)  # likewise: the other models of `compare`
    compared: list[str] = field(default_factory=list)  # the metrics on which the models are compared
    keys: dict[str, Any] = field(default_factory=dict)  # the ids and groups of rows that were not kept
    answers: AnswerSample | None = None  # and a sample of their answers, in which copies show
    copied: Copied = Copied()  # and the copies among them, as found before they were saved
    notes: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)  # while reading
    not_checked: list[str] = field(default_factory=list)

    @property
    def task(self) -> Task:
        return self.tally.task

    @property
    def settings(self) -> Settings:
        return self.task.settings

    @property
    def other_models(self) -> dict[str, Tally]:
        """The baseline or the compared models, by name."""
        if self.baseline is not None and self.inputs.baseline is not None:
            return {self.inputs.baseline.name: self.baseline}
        return self.rivals

    def beside_baseline(self, by: str | None) -> dict[str | None, tuple[Tally, Tally]]:
        """The baseline's tally and the model's, in each slice or, without `by`, in the whole test set."""
        assert self.baseline is not None
        if by is None:
            return {None: (self.baseline, self.tally)}
        if self.tally.cases is None:
            old, new = (each.state(slices_by, by).tallies for each in (self.baseline, self.tally))
            return {value: (old[value], new[value]) for value in new}
        members = members_of(self.tally.cases, by)[1]
        before, after = (for_slices(each.rows(), members.values()) for each in (self.baseline, self.tally))
        return {value: (slice_of(before, rows), slice_of(after, rows)) for value, rows in members.items()}
