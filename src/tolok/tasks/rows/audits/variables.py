"""The test rows and the other table's as variables: what can shift, and what can give the answer away."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError
from tolok.core.review import SAMPLE, Context, Sample, Variable
from tolok.io.columns.dates import to_dates
from tolok.io.readers.table import Column, Table
from tolok.tasks.rows.audits import leaks
from tolok.tasks.rows.audits.overlap import Shared
from tolok.tasks.rows.audits.sources import CounterpartRoles
from tolok.tasks.rows.audits.values import Form, as_array, counts_rows, form_of, outcome_form, read_as
from tolok.tasks.rows.cases import RowCases, RowTask

# Columns that are meant to differ between two sets.
BOOKKEEPING = re.compile(r"(.*[\W_])?(id|index|row|split|set|subset|fold|partition)|.*[a-z](?-i:I[dD])", re.I)


def describe(
    found: Context,
    task: RowTask,
    cases: RowCases,
    sample: Table,
    roles: CounterpartRoles,
    own: list[Shared],
) -> None:
    """Add the variables that the test for shift compares.

    `own` are the test set's features, and `sample` is a random part of the other table.
    """
    rows, size = cases.view.rows, len(cases)
    chosen = np.random.default_rng(0).choice(size, SAMPLE, replace=False) if size > SAMPLE else slice(None)
    pred = rows.pred and rows.pred.take(chosen)
    ours = list(_outcomes(task, rows.truth.take(chosen), pred, [each.take(chosen) for each in rows.scores]))
    truth, pred = (sample[name] if name else None for name in (roles.truth, roles.pred))
    theirs = list(_outcomes(task, truth, pred, [sample[name] for name in roles.scores]))
    truths = [next((each.values for each in side if each.role == "truth"), None) for side in (ours, theirs)]

    forms = {each.name: each.form for each in own}
    here = {each.name or each.ours.name: _feature(task, each.ours.take(chosen), each.form) for each in own}
    there = {name: _feature(task, sample[name], forms.get(name)) for name in roles.features}
    for name in filter(None, forms):
        test, other = here[name], there[name]
        if test is None or other is None or _is_bookkeeping(name, test, other):
            continue
        if name != cases.task.settings.time_col and not holds_dates(sample[name]):
            ours.append(Variable(name, test))
            theirs.append(Variable(name, other))
    # Rows of one group are alike, so a set is only as large as its number of groups.
    per_row = 1.0 if cases.group is None else (cases.group.max() + 1) / size
    found.test = Sample("the test set", round(size * per_row), ours)
    found.other = Sample(sample.name, max(round(len(sample) * per_row), 1), theirs)
    # In a file sorted by class, row numbers would give the answer.
    sides = [
        {name: each for name, each in side.items() if each is not None and not counts_rows(each)}
        for side in (here, there)
    ]
    leaks.telling_features(found, list(zip(truths, sides, strict=True)))


def _feature(task: RowTask, column: Column, form: Form | None) -> Array | None:
    """A column as a variable. None for names and free text, of which no statistic can be taken."""
    if (form := form or form_of(column)) is None:
        return None
    values = read_as(column, "text" if form == "date" else form, task)  # a trend is no leak
    is_free = not isinstance(values, np.ndarray) and values.n_unique() > max(len(values) / 2, 20)
    return None if is_free else as_array(values)


def _is_bookkeeping(name: str, *sides: Array) -> bool:
    """Row numbers no longer count up once they are sampled."""
    counting = [counts_rows(each) for each in sides if len(each) < SAMPLE]
    return bool(BOOKKEEPING.fullmatch(name) or (counting and all(counting)))


def holds_dates(column: Column) -> bool:
    try:
        return to_dates(column) is not None
    except InputError:  # they are dates, of a doubtful spelling
        return True


def _outcomes(
    task: RowTask, truth: Column | None, pred: Column | None, scores: Sequence[Column]
) -> Iterator[Variable]:
    if truth is not None and (form := outcome_form(task, truth)):
        yield Variable("truth", as_array(read_as(truth, form, task)), "truth")
    numbers = [as_array(read_as(each, "number", task)) for each in scores if form_of(each) == "number"]
    if len(numbers) == 1 and (decided := task.decisions(numbers[0])) is not None:
        yield Variable("prediction", decided, "prediction")
    elif pred is not None and (form := outcome_form(task, pred)):
        yield Variable("prediction", as_array(read_as(pred, form, task)), "prediction")
    yield from (Variable(f"score {at}", values, "score") for at, values in enumerate(numbers))
