"""Set the test rows beside the training data or a sample of production, in one pass over that."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Array
from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.core.factors import group_columns
from tolok.core.findings import Finding
from tolok.core.review import Context, Performance
from tolok.io.columns.keys import key_text
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.table import Table, table_from_columns
from tolok.tasks.rows.audits import leaks
from tolok.tasks.rows.audits.features import (
    alone,
    own_duplicates,
    own_features,
    tells_rows_apart,
    without_fresh_keys,
)
from tolok.tasks.rows.audits.overlap import OverlapSearch, Shared
from tolok.tasks.rows.audits.sources import CounterpartRoles, RandomRows, batches
from tolok.tasks.rows.audits.values import form_of, outcome_form
from tolok.tasks.rows.audits.variables import describe, holds_dates
from tolok.tasks.rows.cases import RowCases, RowTask
from tolok.tasks.rows.series import series_of

# A customer or a patient may honestly return in a later period. A case may not.
CASE_NAME = re.compile(r"(sample|case|row|record|example|instance|image|img)[\W_]?id|[ug]uid", re.I)

Reader = Callable[[Inputs, Settings, str], Any]
Scorer = Callable[[Any], Performance | None]


def context_of(
    cases: RowCases, source: Source, inputs: Inputs, is_training: bool, read: Reader, performance: Scorer
) -> Context:
    """Compare the test set with training or production rows.

    `read` and `performance` are the task's own, to score the model on its training rows.
    """
    task = cases.task
    found, parts = Context(), batches(task, source, cases)
    first = next(parts)
    if not len(first):
        raise InputError(f"{source.name} (--{source.role}) has no rows.")
    roles = CounterpartRoles.find(first, cases, inputs, is_training)
    names = [roles.truth, roles.pred, *roles.scores, roles.id, *roles.groups.values(), *roles.features]
    wanted = [name for name in dict.fromkeys(names) if name]
    first.load(wanted)
    own = own_features(cases, [name for name in cases.attribute_names() if name not in roles.groups])
    shared = [
        Shared(column, name, form)
        for column in own
        if (name := first.find(column.name)) in roles.features and (form := form_of(column, first[name]))
    ]
    content = [each for each in shared if tells_rows_apart(task, each, first[each.name])]
    content = without_fresh_keys(task, content, first)
    if task.has_classes and len(content) == 1 and holds_dates(content[0].ours):
        content = []  # two sites each have a row for every day
    if is_training and _continues_its_series(cases, source, inputs, roles):
        found.checked.append("each series is tested only after its training rows")
        roles = replace(roles, groups={}, time=None)
    keys = _case_names(shared, first) | _keys(task, cases, inputs, roles, first)
    search = OverlapSearch(task, content, keys, cases.view.rows.truth)

    random, size, latest = RandomRows(), 0, []
    for batch in chain([first], parts):
        batch.load(wanted)
        search.add(batch)
        random.add(batch, wanted or list(batch.names[:1]))
        size += len(batch)
        if roles.time:
            latest.append(np.fmax.reduce(leaks.times_of(batch[roles.time]), keepdims=True))
    sample = random.table
    assert sample is not None

    search.report(found, sample, is_training)
    if not (task.has_classes or task.settings.time_col):
        found.findings = list(map(_with_advice_for_forecasts, found.findings))
    if not content:
        found.findings += own_duplicates(task, alone(own), cases.view.rows.truth)
    describe(found, task, cases, sample, roles, shared or alone(own))
    if is_training:
        _leaks(found, cases, sample, roles, latest)
        _overfitting(found, cases, sample, roles, read, performance)
    return found


def _continues_its_series(cases: RowCases, source: Source, inputs: Inputs, roles: CounterpartRoles) -> bool:
    """Whether this is a forecast, whose series may be in the training data as long as that is their past."""
    if not (cases.task.may_be_forecast and roles.groups and all(roles.groups.values()) and source.is_tabular):
        return False
    return series_of(cases, inputs, source).follow_their_past(cases)


def _with_advice_for_forecasts(finding: Finding) -> Finding:
    """A forecast cannot be split by series, so it needs another remedy for shared groups."""
    if finding.code != "train_overlap" or finding.evidence.get("kind") != "groups":
        return finding
    advice = f"{finding.advice} For a forecast of later periods, name the dates with --time-col instead."
    return replace(finding, advice=advice)


def _keys(
    task: RowTask, cases: RowCases, inputs: Inputs, roles: CounterpartRoles, first: Table
) -> dict[str, Shared]:
    keys, truth = {}, cases.view.rows.truth
    if roles.truth and (form := outcome_form(task, truth, first[roles.truth])):
        keys["truth"] = Shared(truth, roles.truth, form)
    if roles.id and (ids := cases.ids()) is not None:
        keys["id"] = Shared(ids, roles.id)
    for at, ours in enumerate(group_columns(cases, inputs)):
        if theirs := roles.groups.get(ours.name):
            keys[f"group {at}"] = Shared(ours, theirs)
    return keys


def _case_names(features: list[Shared], first: Table) -> dict[str, Shared]:
    """A column such as sample_id as the id, if it never repeats on either side."""
    for each in features:
        sides = each.ours, first[each.name]
        if CASE_NAME.fullmatch(each.name) and all(key_text(own, "").n_unique() == len(own) for own in sides):
            return {"id": Shared(each.ours, each.name)}
    return {}


def _leaks(
    found: Context, cases: RowCases, sample: Table, roles: CounterpartRoles, latest: list[Array]
) -> None:
    for ours in (ours for ours, theirs in roles.groups.items() if theirs is None):
        which = "of them" if len(roles.groups) == 1 else quoted(ours)
        found.not_checked.append(f"shared groups ({sample.name} has no column {which})")
    if roles.time and (time := cases.task.settings.time_col):
        leaks.from_the_past(found, leaks.times_of(cases.attribute(time, "--time-col")), latest, sample.name)


def _overfitting(
    found: Context, cases: RowCases, sample: Table, roles: CounterpartRoles, read: Reader, performance: Scorer
) -> None:
    assert found.test and found.other
    if not roles.truth or not (roles.pred or roles.scores):
        found.not_checked.append(f"overfitting ({sample.name} needs both truth and predictions)")
        return
    try:
        found.other.performance = performance(_training_cases(cases.task, sample, roles, read))
    except InputError as error:
        found.not_checked.append(f"overfitting ({str(error).rstrip('.')})")
    else:
        found.test.performance = performance(cases)


def _training_cases(task: RowTask, sample: Table, roles: CounterpartRoles, read: Reader) -> RowCases:
    columns = {name: sample[name] for name in (roles.truth, roles.pred, *roles.scores) if name}
    settings = replace(
        task.settings,
        truth_col=roles.truth,
        pred_col=roles.pred,
        score_col=roles.scores,
        positive=task.positive,
        threshold=task.settings.threshold if roles.scores else None,
        id_col=(),
        baseline_col=None,
        lower_col=None,
        upper_col=None,
        group_col=(),
        weight_col=None,
        by=(),
    )
    table = Source(table_from_columns(sample.name, columns), "train")
    name = "classification" if task.name in ("binary", "multiclass") else task.name
    return read(Inputs(pred=table), settings, name)
