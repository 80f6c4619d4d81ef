"""What is left of some cases once their rows are dropped: the states of the whole and of each slice."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tolok.common.errors import InputError, RowsNotKept, listing, quoted
from tolok.common.settings import Settings
from tolok.core.metric import BoundMetric
from tolok.core.slices import Slice, is_judged
from tolok.core.states.merging import is_rounded, regrouped
from tolok.core.tally import Cases, Tally
from tolok.core.targets import targets_of
from tolok.core.task import Task
from tolok.engine.gather import Evidence, slicings
from tolok.io.columns.keys import comparable_keys
from tolok.io.columns.labels import encode_keys
from tolok.io.inputs import Inputs
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column
from tolok.scale import bins as cuts
from tolok.scale import ids, totals
from tolok.scale.totals import Totals
from tolok.scale.unlabelled import Unlabelled
from tolok.tasks import read_cases
from tolok.tasks.merging import are_alike, merger_of
from tolok.tasks.rows.left_out import NothingLabelled


@dataclass(frozen=True)
class SliceBins:
    column: str
    slices: dict[str, Totals]  # the fine ones
    digits: int | None = None  # the significant ones that a measurement with many values was rounded down to

    def each(self, change: Callable[[Totals], Totals]) -> SliceBins:
        return replace(self, slices={value: change(totals) for value, totals in self.slices.items()})

    def merged(self, other: SliceBins, by: str, grouped: bool, judged: bool) -> SliceBins:
        both = self.slices, other.slices
        digits = min(filter(None, (self.digits, other.digits)), default=None)
        members, digits = cuts.coarser(self.column, by, self.slices | other.slices, digits, judged)
        slices = {
            value: _pooled([side[each] for each in fine for side in both if each in side], grouped)
            for value, fine in members.items()
        }
        return SliceBins(self.column, slices, digits)


@dataclass(frozen=True)
class Summary:
    task: Task
    whole: Totals
    cuts: dict[str, SliceBins]
    groups: Any  # the name of each group as a Polars series, if there are groups
    ids: ids.Ids

    @property
    def bulk(self) -> int:
        return self.whole.bulk + sum(each.bulk for cut in self.cuts.values() for each in cut.slices.values())

    def merged(self, other: Summary) -> Summary:
        merger = merger_of(self.task.name)
        if not are_alike(self.task, other.task):
            raise InputError(
                f"One part is read as {self.task.name}, and another as {other.task.name}. Set --task for all."
            )
        if (self.groups is None) != (other.groups is None):
            raise InputError("One part has groups and another has none. Give them to all, or to none.")
        if self.cuts.keys() != other.cuts.keys():
            ours, theirs = (listing(part.cuts) or "nothing" for part in (self, other))
            raise InputError(f"One part is sliced by {ours}, and another by {theirs}. Slice them all alike.")
        task, grouped = merger.merged(self.task, other.task), self.groups is not None
        first, second = (part._as(task) for part in (self, other))
        if grouped:
            first, second = _with_shared_groups(first, second)
        whole = first.whole.merged(second.whole, grouped)
        found = {
            by: cut.merged(second.cuts[by], by, grouped, is_judged(task.settings, by))
            for by, cut in first.cuts.items()
        }
        return Summary(task, whole, found, first.groups, self.ids.merged(other.ids))._bounded()

    def checked(self) -> Summary:
        """Without its ids, once they are known to be distinct."""
        return replace(self, ids=self.ids.checked())

    def evidence(self, inputs: Inputs, settings: Settings) -> Evidence:
        if self.whole.is_weightless:
            raise InputError("Every weight is 0, so nothing is left to evaluate.")
        groups = None if self.groups is None else len(self.groups)
        notes = [
            re.sub(r"(?<=evidence are the )[\d,]+", f"{groups or 0:,}", note) for note in self.task.notes
        ]
        task = replace(self.task, settings=settings, notes=notes)
        evidence = Evidence(self.whole.tally(task, groups), targets_of(settings), inputs)
        merger_of(task.name).finish(evidence.tally)
        evidence.not_checked += self.ids.checked().not_checked()
        for by in slicings(settings, evidence.targets):
            self._slice(evidence, by)
        task.notes += task.slice_notes({each.by: each.cut for each in evidence.slices})
        evidence.notes += _rounding(evidence)
        return evidence

    def _slice(self, evidence: Evidence, by: str) -> None:
        if by not in self.cuts:
            raise InputError(f"The tally was not sliced by {quoted(by)}. Tally the rows again with --by.")
        cut = self.cuts[by]
        sizes = {value: each.size for value, each in cut.slices.items()}
        judged = is_judged(evidence.settings, by)
        members, note, coded = cuts.final_cut(cut.column, by, sizes, cut.digits, judged)
        evidence.notes += [note] if note else []
        for value, fine in members.items():
            pooled = _pooled([cut.slices[each] for each in fine], self.groups is not None)
            tally = pooled.tally(evidence.task, evidence.tally.groups)
            evidence.slices.append(Slice(by, cut.column, value, tally, coded.unit, coded.cut))

    def _each(self, change: Any, **fields: Any) -> Summary:
        found = {by: cut.each(change) for by, cut in self.cuts.items()}
        return replace(self, whole=change(self.whole), cuts=found, **fields)

    def _as(self, task: Task) -> Summary:
        recoded = partial(merger_of(task.name).recoded, part=self.task, whole=task)
        return self._each(lambda each: Totals(each.size, recoded(each.states)), task=task)

    def _bounded(self) -> Summary:
        if self.groups is not None:  # an outcome belongs to one group, so rounding would pool next to nothing
            return self
        whole = self.whole.bounded()
        found = {
            by: cut.each(partial(Totals.like, whole=whole, slices=len(cut.slices)))
            for by, cut in self.cuts.items()
        }
        return replace(self, whole=whole, cuts=found)


def asked_in(settings: Settings) -> list[str]:
    return [*settings.metric, *(target.metric for target in targets_of(settings))]


def summary_of(inputs: Inputs, settings: Settings, like: Task | None = None) -> Summary | Unlabelled:
    """Read one part, `like` the earlier ones, and keep what the result will need."""
    inputs.partial, inputs.like = True, like
    try:
        cases = read_cases(inputs, settings, asked_in(settings), like)
    except NothingLabelled as nothing:
        return Unlabelled(nothing.left_out)
    task = merger_of(cases.task.name).task_of(cases, asked_in(settings))
    cases = replace(cases, task=task)
    names = [*asked_in(settings), *([] if settings.metric else task.default_metrics())]
    tally = Tally.of(cases)
    _build(tally, names)
    found = {}
    for by in slicings(settings, targets_of(settings)):
        column, members, digits = cuts.fine_members(cases, by)
        found[by] = SliceBins(
            column, {value: _sliced(tally, rows) for value, rows in members.items()}, digits
        )
    groups = None if cases.group is None else _group_names(cases, inputs, settings)
    return Summary(task, Totals.of(tally), found, groups, ids.Ids.of(cases.ids()))._bounded()


def _build(tally: Tally, names: Sequence[str]) -> None:
    task = tally.task
    for name in names:
        merger_of(task.name).build(tally, name)
    with np.errstate(all="ignore"):  # every weight of this part may be 0
        task.story(tally)
        for name in task.summary_tables():
            task.tables()[name](tally)


def _pooled(parts: list[Totals], grouped: bool) -> Totals:
    """In pairs, so that no outcome is merged more than a few times."""
    while len(parts) > 1:
        parts = [*parts[2:], parts[0].merged(parts[1], grouped)]
    return parts[0]


def _sliced(whole: Tally, rows: Any) -> Totals:
    tally = Tally.of(whole.rows().take(rows))
    for key in whole.states:
        tally.state(*key)  # type: ignore[arg-type]
    return Totals.of(tally)


def _group_names(cases: Cases, inputs: Inputs, settings: Settings) -> Any:
    assert cases.group is not None
    if "group" in inputs.arrays:
        column = cases.per_case(column_of(inputs.arrays["group"], "group"), "group")
    else:
        column = cases.attribute(str(settings.group_col), "--group-col")
    rows = np.empty(int(cases.group.max()) + 1, np.int64)
    rows[cases.group] = np.arange(len(cases))
    return comparable_keys(column.take(rows))[0]


def _with_shared_groups(first: Summary, second: Summary) -> list[Summary]:
    import polars as pl

    coded = encode_keys(Column("group", first.groups), Column("group", second.groups))
    names = pl.Series(getattr(coded[0].names, "values", coded[0].names))
    renumber = [partial(regrouped, numbers=own.codes.astype(np.int64), groups=len(names)) for own in coded]
    return [
        part._each(partial(Totals.each, change=change), groups=names)
        for part, change in zip((first, second), renumber, strict=True)
    ]


def _kept(measure: BoundMetric, tally: Tally) -> Any:
    try:
        return measure.state(tally)
    except RowsNotKept:
        raise InputError(
            f"{measure} was not tallied for every part. Tally the rows again, with it among the metrics."
        ) from None


def _rounding(evidence: Evidence) -> list[str]:
    errors = []
    for measure in evidence.measures():
        if is_rounded(state := _kept(measure, evidence.tally)):
            error = max(abs(float(measure.value(end) - measure.value(state))) for end in state.bracket())
            errors.append(f"{measure} by at most {1.05 * error:.2g}")
    if not errors:
        return []
    return [
        f"There are more than {totals.MOST_EXACT:,} distinct values to sort, so they were rounded. "
        f"That moves {', '.join(errors)}, and the intervals are wider by as much."
    ]
