"""What is left of some cases once their rows are dropped: the states of the whole and of each slice."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from tolok.common.errors import InputError, RowsNotKept, listing, quoted
from tolok.common.settings import Settings
from tolok.core.answers import AnswerSample, Copied
from tolok.core.contrasts import Slices, slices_by
from tolok.core.design import Design, Factor, factors_within, fold_slicings
from tolok.core.evidence import Evidence
from tolok.core.metric import BoundMetric
from tolok.core.slices import Slice, is_judged
from tolok.core.states.merging import regrouped
from tolok.core.states.runs import is_rounded
from tolok.core.tally import Tally
from tolok.core.targets import contrasted, shown_for, slicings, targets_of
from tolok.core.task import Task
from tolok.engine.designing import beyond_groups, describe
from tolok.engine.gather import for_baseline, groups_note, notes_for, set_baseline
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.settling import Answers, combined
from tolok.io.inputs import Inputs
from tolok.io.readers.table import Column
from tolok.scale import bins, ids, totals
from tolok.scale.cells import shared
from tolok.scale.mergers import are_alike, merger_of
from tolok.scale.totals import Totals
from tolok.scale.watch import Watch
from tolok.tasks.catalogue import measures
from tolok.tasks.own.columns import unchecked_without_rows
from tolok.tasks.rows.stacked_parts import Stacking

MOST_IDLE_CELLS = 1 << 19


class SliceBins(Struct, frozen=True):
    column: str
    slices: dict[str, Totals]  # the fine ones
    digits: int | None = None  # the significant ones that a measurement with many values was rounded down to

    def each(self, change: Callable[[Totals], Totals]) -> SliceBins:
        return replace(self, slices={value: change(totals) for value, totals in self.slices.items()})

    def merged(self, other: SliceBins, by: str, grouped: bool, judged: bool) -> SliceBins:
        both = self.slices, other.slices
        digits = min(filter(None, (self.digits, other.digits)), default=None)
        members, digits = bins.coarser(self.column, by, self.slices | other.slices, digits, judged)
        slices = {
            value: _pooled([side[each] for each in fine for side in both if each in side], grouped)
            for value, fine in members.items()
        }
        return SliceBins(self.column, slices, digits)


class Summary(Struct, frozen=True):
    task: Task
    whole: Totals
    cuts: dict[str, SliceBins]
    groups: Any  # the name of each group as a Polars series, if there are groups
    ids: ids.Ids
    group_source: str = ""  # the column that named the groups
    answers: Answers = field(default_factory=dict)  # how its columns were read
    watch: Watch = field(default_factory=Watch)
    baseline: Summary | None = None  # of the same cases, so its slices, groups and cells stay in step
    sample: AnswerSample | None = None  # in which copies show. It holds rows, so it is never saved
    stacking: Stacking = field(default_factory=Stacking)
    copied: Copied = Copied()  # what is saved in the sample's place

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
        answers = combined(self.answers, other.answers)
        task, grouped = merger.merged(self.task, other.task), self.groups is not None
        first, second = (part._as(task) for part in (self, other))
        if grouped:
            first, second = _with_shared_groups(first, second)
        whole = first.whole.merged(second.whole, grouped)
        found = {
            by: cut.merged(second.cuts[by], by, grouped, is_judged(task.settings, by))
            for by, cut in first.cuts.items()
        }
        return (
            Summary(
                task,
                whole,
                found,
                first.groups,
                self.ids.merged(other.ids),
                self.group_source,
                answers,
                self.watch.merged(other.watch),
                self.baseline and other.baseline and self.baseline.merged(other.baseline),
                self.sample and other.sample and self.sample.merged(other.sample),
                self.stacking.merged(other.stacking),
                self.copied.merged(other.copied),
            )
            ._without_idle_cells()
            ._bounded()
        )

    def checked(self) -> Summary:
        """Refuse repeated ids, and drop the ids."""
        self.ids.distinct()
        return replace(self, ids=ids.Ids(unchecked=self.ids.unchecked))

    def evidence(self, inputs: Inputs, settings: Settings) -> Evidence:
        if self.whole.is_weightless:
            raise InputError("Every weight is 0, so nothing is left to evaluate.")
        self.stacking.check(settings)
        groups = None if self.groups is None else len(self.groups)
        task = replace(self.task, settings=settings)
        merger_of(task.name).finish(task)
        design = beyond_groups(self._design(settings))
        factors = list(design.levels) if design else []
        evidence = Evidence(self.whole.tally(task, groups, factors), targets_of(settings), inputs)
        if settings.intervals and not settings.independent:
            evidence.not_checked += self.watch.unread
        describe(design, {} if settings.independent else self.watch.sizes, evidence)
        names = self.ids.distinct()
        evidence.keys = {"id": names if names is not None and len(names) == self.whole.size else None}
        evidence.keys["group"], evidence.answers, evidence.copied = self.groups, self.sample, self.copied
        evidence.not_checked += unchecked_without_rows(measures(task, shown_for(task)))
        if self.ids.unchecked:
            evidence.not_checked.append("repeated ids (an earlier release saved the tally without them)")
        for by in dict.fromkeys([*slicings(settings), *fold_slicings(factors)]):
            evidence.slices += self._slices(evidence, by, factors)
        self._keep_slices(evidence, factors)
        task.notes = task.notes + task.conventions({each.by: each.cut for each in evidence.slices})
        task.notes += [] if groups is None or design else [groups_note(groups, self.group_source)]
        evidence.notes += _rounding(evidence)
        if self.baseline is not None:
            self.baseline._set_beside(evidence, factors)
        return evidence

    def _set_beside(self, evidence: Evidence, factors: list[Factor]) -> None:
        """Make this the baseline of the evidence."""
        task = replace(self.task, settings=for_baseline(evidence.settings))
        merger_of(task.name).finish(task)
        task.notes = task.notes + task.conventions({})
        evidence.notes += notes_for("the baseline", task, evidence.task)
        own = Evidence(self.whole.tally(task, evidence.tally.groups, factors), [], evidence.inputs)
        self._keep_slices(own, factors)
        set_baseline(evidence, own.tally)

    def _keep_slices(self, evidence: Evidence, factors: list[Factor]) -> None:
        """Keep the slices that are set against one another, or against the baseline's."""
        relative = [
            each.per for each in targets_of(evidence.settings) if each.per and each.factor is not None
        ]
        relative += evidence.settings.by if evidence.inputs.baseline else ()
        for by in dict.fromkeys([*contrasted(evidence.settings), *relative]):
            evidence.tally.keep(Slices.of(self._slices(evidence, by, factors), evidence.tally), slices_by, by)

    def _design(self, settings: Settings) -> Design | None:
        cells = self.whole.cells
        if not settings.intervals:
            return None
        if not settings.independent:
            return self.watch.design(cells)
        return (
            None
            if cells is None
            else cells.design.only(
                [each for each in cells.levels if each.is_declared and each.kind != "time"]
            )
        )

    def _slices(self, evidence: Evidence, by: str, factors: list[Factor]) -> list[Slice]:
        if by not in self.cuts:
            raise InputError(f"The tally was not sliced by {quoted(by)}. Tally the rows again with --by.")
        cut = self.cuts[by]
        sizes = {value: each.size for value, each in cut.slices.items()}
        judged = is_judged(evidence.settings, by)
        members, note, coded = bins.final_cut(cut.column, by, sizes, cut.digits, judged)
        evidence.notes += [note] if note else []
        exponents = {} if self.whole.cells is None else shared(self.whole.cells, among=factors)
        found = {
            value: _pooled([cut.slices[each] for each in fine], self.groups is not None).only(exponents)
            for value, fine in members.items()
        }
        kept = factors_within(each.cells.design for each in found.values() if each.cells is not None)
        shared_by_all = evidence.task, evidence.tally.groups, [each for each in factors if each in kept]
        return [
            Slice(by, cut.column, value, own.size, partial(own.tally, *shared_by_all), coded.unit, coded.cut)
            for value, own in found.items()
        ]

    def _each(self, change: Any, **fields: Any) -> Summary:
        found = {by: cut.each(change) for by, cut in self.cuts.items()}
        return replace(self, whole=change(self.whole), cuts=found, **fields)

    def _as(self, task: Task) -> Summary:
        recoded = partial(merger_of(task.name).recoded, part=self.task, whole=task)
        return self._each(partial(Totals.recoded, change=recoded), task=task)

    def _without_idle_cells(self) -> Summary:
        """Once there are many cells, keep only those of the factors that are needed so far."""
        cells = self.whole.cells
        if cells is None or len(cells) <= MOST_IDLE_CELLS:
            return self
        alarms = self.watch.alarms()
        needed = [
            each
            for each in cells.levels
            if each.is_declared or each.name in self.watch.pinned or each in alarms
        ]
        return self._each(partial(Totals.only, exponents=shared(cells, among=needed)))

    def _bounded(self) -> Summary:
        if self.groups is not None:  # an outcome belongs to one group, so rounding would pool next to nothing
            return self
        whole = self.whole.bounded()
        found = {
            by: cut.each(partial(Totals.like, whole=whole, slices=len(cut.slices)))
            for by, cut in self.cuts.items()
        }
        return replace(self, whole=whole, cuts=found)


def _pooled(parts: list[Totals], grouped: bool) -> Totals:
    """Merge totals in pairs, so that no outcome is merged more than a few times."""
    while len(parts) > 1:
        parts = [*parts[2:], parts[0].merged(parts[1], grouped)]
    return parts[0]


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
    for measure in (each.inner or each for each in measures(evidence.task, shown_for(evidence.task))):
        if is_rounded(state := _kept(measure, evidence.tally)):
            error = max(abs(float(measure.value(end) - measure.value(state))) for end in state.bracket())
            errors.append(f"{measure} by at most {1.05 * error:.2g}")
    if not errors:
        return []
    return [
        f"There are more than {totals.MOST_EXACT:,} distinct values to sort, so they were rounded. "
        f"That moves {', '.join(errors)}, and the intervals are wider by as much."
    ]
