"""The columns that tell test rows apart, and the copies that they show within the test set."""

from __future__ import annotations

import re

import numpy as np
import polars as pl

from tolok.common.arrays import Array, Bools, Ints
from tolok.core.findings import Finding
from tolok.core.review import SAMPLE
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column, Table
from tolok.tasks.rows.audits import copies
from tolok.tasks.rows.audits.overlap import Shared, duplicates, rarity_among, repeated
from tolok.tasks.rows.audits.values import combined, counts_rows, form_of, has_many_digits, hashed, read_as
from tolok.tasks.rows.cases import RowCases, RowTask

KEY = re.compile(r"(.*[\W_])?(id|no|nr|number|key|uuid|guid)|.*[a-z](?-i:I[dD]|No)", re.I)
FEWEST_ORIGINALS = 10
MOST_FEATURES = 20  # enough to tell rows apart, and a wide file is not read whole


def own_features(cases: RowCases, names: list[str]) -> list[Column]:
    tables = cases.view.rows.tables
    names = [name for name in names if all(table.names.count(name) < 2 for table in tables)]
    for table in tables:
        table.load(name for name in names if name in table)
    columns = [cases.attribute(name, "") for name in names]
    return [column for column in columns if len(column) == len(cases)]


def tells_rows_apart(task: RowTask, shared: Shared, theirs: Column) -> bool:
    """Row numbers, marks such as split = "train", and a category coded otherwise would hide every copy."""
    ours = shared.ours.take(slice(None, None, len(shared.ours) // SAMPLE + 1))
    other = read_as(theirs, shared.form, task)
    if shared.form != "date" and (counts_rows(other) or counts_rows(read_as(shared.ours, shared.form, task))):
        return False
    here, there = shared.hashes(task, ours), hashed(other)
    kinds = len(np.unique(here))
    if kinds == 1 or (there == there[0]).all():
        return False
    return kinds > len(here) / 4 or copies.among(here, there).mean() > 0.5


def without_fresh_keys(task: RowTask, features: list[Shared], first: Table) -> list[Shared]:
    """Leave out the features that are keys in disguise.

    A copy under a new claim_no is still a copy, if the other columns tell the rows apart.
    """

    def is_fresh(each: Shared) -> bool:
        return not copies.among(each.hashes(task, each.ours), each.hashes(task, first[each.name])).any()

    rest = [each for each in features if not (KEY.fullmatch(each.name) and is_fresh(each))]
    if len(rest) in (0, len(features)):
        return features
    hashes = pl.Series(_row_hashes(task, rest))
    return rest if hashes.n_unique() > 0.9 * len(hashes) else features


def _row_hashes(task: RowTask, features: list[Shared]) -> Array:
    return combined((each.hashes(task, each.ours) for each in features), len(features[0].ours))


def alone(columns: list[Column]) -> list[Shared]:
    """Features that the other table has no name for."""
    return [Shared(column, "", form) for column in columns if (form := form_of(column))]


def repeated_rows(cases: RowCases) -> list[Finding]:
    """Copies among the test rows, judged by their first few other columns."""
    task, rows = cases.task, cases.view.rows
    features = alone(own_features(cases, list(cases.attribute_names())[:MOST_FEATURES]))
    if not features:
        return []
    hashes = _row_hashes(task, features)
    again = ~pl.Series(hashes).is_first_distinct().to_numpy()
    if not again.any():
        return []
    # Rows that repeat may describe a few shops or categories. Then their outcomes still differ.
    if outcomes := alone([each for each in rows.columns if getattr(each.values, "ndim", 1) == 1]):
        of_outcomes = _row_hashes(task, outcomes)
        suspects = _suspects(features, again, of_outcomes)
        whole_again = ~pl.Series(combined([hashes, of_outcomes], len(hashes))).is_first_distinct().to_numpy()
        if len(suspects) and whole_again[suspects].all():
            return [repeated(suspects, hashes, rows.truth)]
    return own_duplicates(task, features, rows.truth)


def _suspects(features: list[Shared], again: Bools, outcomes: Array) -> Ints:
    """Of the rows whose features come `again`, those that are copies if all their outcomes do too."""
    measured = [each for each in features if each.form == "number" and kind_of(each.ours) == "fraction"]
    rows = np.flatnonzero(again)
    if not measured:
        return rows[:0]
    if FEWEST_ORIGINALS <= len(again) - len(rows) <= len(rows):
        return rows
    rows = rows[np.any([has_many_digits(floats_with_gaps(each.ours)[rows]) for each in measured], axis=0)]
    by_luck = np.square(pl.Series(outcomes).unique_counts().to_numpy() / len(outcomes)).sum()
    return rows if by_luck ** len(rows) < copies.SURE else rows[:0]


def own_duplicates(task: RowTask, features: list[Shared], rows: Column) -> list[Finding]:
    if [each.form for each in features] == ["date"]:  # which any two rows may share
        return []
    features = [each for each in features if tells_rows_apart(task, each, each.ours)]
    if not features:
        return []
    hashes = _row_hashes(task, features)
    rarity = rarity_among(task, features, [each.ours for each in features])
    return duplicates(copies.twins_of(hashes, hashes[:0]), rarity, rows)
