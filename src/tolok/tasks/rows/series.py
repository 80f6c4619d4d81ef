"""Line up the series of a test set with their past in the training data."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError, quoted
from tolok.core.design import crossed
from tolok.core.factors import group_columns
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.roles import header_hints
from tolok.io.columns.times import to_times
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Table, table_from_columns
from tolok.tasks.rows.cases import RowCases


class Series(NamedTuple):
    table: Table  # the training data
    names: list[Column]  # the test set's columns that name them; none if there is only one
    test: Ints  # the series of each test row
    train: Ints  # and of each training row, in the same numbers
    time: Column | None  # of the training rows, if they have any

    @classmethod
    def of(cls, cases: RowCases, inputs: Inputs, train: Table) -> Series:
        """Each combination of the declared groups is a series. Periods such as date:week name none."""
        periods = {
            name
            for name in cases.task.settings.group_col
            if name not in cases.attribute_names() and ":" in name
        }
        names = [each for each in group_columns(cases, inputs) if each.name not in periods]
        codes = [np.zeros(len(cases) + len(train), np.int32)] * (not names)
        for ours in names:
            if (name := train.find(ours.name)) is None:
                raise InputError(
                    f"{train.name} (--train) has no column {quoted(ours.name)} to tell its series apart."
                )
            codes.append(np.concatenate([each.codes for each in encode_keys(ours, train[name])]))
        test, past = np.split(crossed(codes), [len(cases)])
        return cls(train, names, test, past, _time_of(train, cases.task.settings.time_col))

    def name(self, row: int) -> str:
        """The series of a test row, for a message."""
        keys = (quoted(encode_keys(each.take([row]))[0].names[0]) for each in self.names)
        return f"the series {' '.join(keys)}".rstrip()

    def follow_their_past(self, cases: RowCases) -> bool:
        """Whether every test row is later than all the training rows of its series."""
        known = self.time and next(
            iter(cases.attribute_names(self.time.name.__eq__)), cases.task.settings.time_col
        )
        if self.time is None or not known:
            return False
        now, before = to_times(cases.attribute(known, "--time-col")), to_times(self.time)
        if now is None or before is None:
            return False
        last = np.full(max(self.test.max(), self.train.max()) + 1, -np.inf)
        np.maximum.at(last, self.train, before)
        return bool((now > last[self.test]).all())

    def in_order(self) -> Ints:
        """The training rows by series, and within each by time."""
        if self.time is None:
            return np.argsort(self.train, kind="stable")
        times = _known_times(self.time)
        steps, later = np.diff(self.train), np.diff(times) > 0
        if ((steps > 0) | ((steps == 0) & later)).all():
            return np.arange(len(times))
        order = np.lexsort((times, self.train))
        if (again := (np.diff(self.train[order]) == 0) & (np.diff(times[order]) == 0)).any():
            raise InputError(
                f"{self.time.where(order[again.argmax() + 1])}: one series has this time twice. Name the "
                "column that tells the series apart with --group-col, or that of the dates with --time-col."
            )
        return order


def series_of(cases: RowCases, inputs: Inputs, source: Source) -> Series:
    """The series, lined up once for the metric and the audit."""
    if "series" not in inputs.cache:
        if source.is_tabular:
            train = source.table(header_hints(cases.task.settings))
        else:  # one series, as an array
            train = table_from_columns(source.name, {"truth": column_of(source.value, source.name)})
        inputs.cache["series"] = Series.of(cases, inputs, train)
    return inputs.cache["series"]


def _time_of(train: Table, declared: str | None) -> Column | None:
    """The declared column, or else the one that has a time's name and the most different times."""
    if declared:
        return train[train.find(declared) or declared]
    named = [
        (train[name], each) for name in train.names if (each := suspect_named(name)) and each.kind == "time"
    ]
    glances = {column: to_times(column.take(slice(5000)), each.takes_numbers) for column, each in named}
    counts = {column: len(np.unique(times)) for column, times in glances.items() if times is not None}
    return max(counts, key=counts.__getitem__, default=None)


def _known_times(column: Column) -> Floats:
    times = to_times(column)
    if times is None or np.isnan(times).any():
        row = 0 if times is None else int(np.isnan(times).argmax())
        raise InputError(
            f"{column.where(row)}: this is no date or number, so the series cannot be put in order."
        )
    return times
