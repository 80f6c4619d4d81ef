"""Read one part of a test set, and reduce it to a `Summary`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.audits.repeats import copied_in, sample_of
from tolok.common.arrays import Ints
from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.cases import Cases
from tolok.core.design import Factor, fold_slicings
from tolok.core.factors import Levels, group_columns, read_factors
from tolok.core.names import MetricName
from tolok.core.tally import Tally
from tolok.core.targets import contrasted, shown_for, slicings
from tolok.core.task import Task
from tolok.engine.designing import errors_of
from tolok.engine.gather import named_for_baseline
from tolok.io.columns.keys import comparable_keys
from tolok.io.columns.settling import Answers, reading_a_part
from tolok.io.inputs import Inputs
from tolok.io.readers.table import Column
from tolok.scale import bins, ids
from tolok.scale.mergers import merger_of
from tolok.scale.models import baseline_beside, cases_of
from tolok.scale.summary import SliceBins, Summary
from tolok.scale.totals import Totals, built_like
from tolok.scale.unlabelled import Unlabelled
from tolok.scale.watch import Watch
from tolok.tasks.catalogue import family, measures
from tolok.tasks.rows.left_out import NothingLabelled
from tolok.tasks.rows.stacked_parts import Stacking


def summary_of(
    inputs: Inputs,
    settings: Settings,
    like: Task | None = None,
    known: Answers | None = None,
    reads_once: bool = False,
    baseline_like: Task | None = None,
    is_saved: bool = False,
) -> Summary | Unlabelled:
    """Read one part `like` the earlier ones, with what is `known` of its columns, and keep its states.

    A source that `reads_once` keeps them by cell too, in case a suspected column turns out to matter.
    """
    with reading_a_part(known or {}) as answers:
        try:
            cases = cases_of(inputs, settings, like)
        except NothingLabelled as nothing:
            return Unlabelled(nothing.left_out)
        factors, unread = read_factors(cases, inputs)
        slicing = dict.fromkeys([*slicings(settings), *contrasted(settings), *fold_slicings(factors)])
        members = {by: bins.fine_members(cases, by) for by in slicing}
        source = next(group_columns(cases, inputs), None)
    with reading_a_part(known or {}) as baseline_answers:
        others = [baseline_beside(cases, inputs, baseline_like)] if inputs.baseline else []
    errors = {} if all(each.is_declared for each in factors) else errors_of([cases, *others])
    watch = Watch.of(factors, errors, known or {}, unread)
    if not (reads_once or settings.save_tally):
        factors = {
            each: own for each, own in factors.items() if each.is_declared or each.name in watch.pinned
        }
    if len(factors) == 1 and source is not None:  # the states have these groups already
        factors = {}
    groups, label = (None, "") if source is None else (_group_names(cases, source), source.label)

    def summary(tally: Tally, named: ids.Ids, answers: Answers) -> Summary:
        cuts = {
            by: SliceBins(
                name, {value: _sliced(tally, rows, factors) for value, rows in fine.items()}, digits
            )
            for by, (name, fine, digits) in members.items()
        }
        whole = Totals.of(tally, factors, errors)
        found = Summary(tally.task, whole, cuts, groups, named, label, answers, watch)
        return found._without_idle_cells()._bounded()

    model = summary(_with_states(cases), ids.Ids.of(cases.ids()), answers)
    model = replace(model, sample=sample_of(cases), stacking=Stacking.of(cases))
    if settings.save_tally or is_saved:
        model = replace(model, copied=copied_in(cases))
    if not others:
        return model
    return replace(model, baseline=summary(_with_states_to_compare(*others), ids.Ids(), baseline_answers))


def _with_states(cases: Cases) -> Tally:
    """A tally with every state that the result will ask for."""
    tally, task, own = Tally.of(cases), cases.task, family(cases.task.name)
    names = [MetricName.parse(each).inner for each in shown_for(task)]
    measures(task, [name for name in names if not MetricName.parse(name).lookup(task.name)])
    with np.errstate(all="ignore"):  # every weight of this part may be 0
        merger_of(task.name).build(tally, names)
        own.story(tally)
        for name, make in own.tables(task).items():
            if name in own.summaries:
                make(tally)
    return tally


def _with_states_to_compare(cases: Cases) -> Tally:
    """A tally of the baseline. What it lacks for a metric is refused in the end, as it is in one pass."""
    tally, task, sweep = Tally.of(cases), cases.task, family(cases.task.name).sweep
    with np.errstate(all="ignore"):
        for name in named_for_baseline(task.settings) or task.default_metrics():
            with suppress(InputError):
                merger_of(task.name).build(tally, [MetricName.parse(name).inner])
        if sweep and not task.has_decisions and task.settings.threshold is None:
            with suppress(InputError):  # to see whether any score reaches the default threshold
                sweep(tally)
    return tally


def _sliced(whole: Tally, rows: Ints, factors: Mapping[Factor, Levels]) -> Totals:
    own = {factor: Levels.of(each.keys[each.level[rows]], each.exponent) for factor, each in factors.items()}
    return Totals.of(built_like(whole, whole.rows().take(rows)), own, {})


def _group_names(cases: Cases, column: Column) -> Any:
    assert cases.group is not None
    rows = np.empty(int(cases.group.max()) + 1, np.int64)
    rows[cases.group] = np.arange(len(cases))
    return comparable_keys(column.take(rows))[0]
