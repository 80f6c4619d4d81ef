"""Line up the series of a test set with their past in the training data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError, quoted
from tolok.core.design import crossed
from tolok.core.factors import group_columns
from tolok.io.columns.cells import holds_lists, require_flat
from tolok.io.columns.date_parts import CYCLES, calendar
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.roles import header_hints, named_column
from tolok.io.columns.times import to_times
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import column_of, table_of
from tolok.io.readers.table import Column, Table, folded, table_from_columns
from tolok.tasks.rows.cases import RowCases
from tolok.tasks.rows.indexes import index_levels

GLANCE = 5000  # rows
LAST_PERIOD = 999_999  # a period such as 2024-01 is counted as 202401, and a date in seconds


class Series(Struct, frozen=True, dict=True):
    table: Table  # the training data
    names: list[Column]  # the test set's columns that name them; none if there is only one
    test: Ints  # the series of each test row
    train: Ints  # and of each training row, in the same numbers
    time: Column | None  # of the training rows, if they have any
    is_declared: bool  # that time

    @cached_property
    def times(self) -> Floats | None:
        return None if self.time is None else to_times(self.time)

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
            codes.append(_numbered(ours, train[name]))
        test, past = np.split(crossed(codes), [len(cases)])
        return cls(train, names, test, past, time_of(train, cases), bool(cases.task.settings.time_col))

    def name(self, row: int) -> str:
        """The series of a test row, for a message."""
        keys = (quoted(encode_keys(each.take([row]))[0].names[0]) for each in self.names)
        return f"the series {' '.join(keys)}".rstrip()

    def follow_their_past(self, cases: RowCases) -> bool:
        """Whether every test row is later than all the training rows of its series."""
        ours = self.time and self._time_of_test(cases, self.time)
        if self.time is None or ours is None:
            return False
        now, before = to_times(ours), self.times
        if now is None or before is None:
            return False
        last = np.full(max(self.test.max(), self.train.max()) + 1, -np.inf)
        np.maximum.at(last, self.train, before)
        return bool((now > last[self.test]).all())

    def _time_of_test(self, cases: RowCases, past: Column) -> Column | None:
        """The test set's time. Under another name than the training data's, both must hold dates."""
        if declared := cases.task.settings.time_col:
            ours: Column | None = cases.attribute(declared, "--time-col")
        elif past.name in cases.attribute_names():
            return cases.attribute(past.name, "")
        else:
            ours = _likeliest_time(
                cases.attribute_names(suspect_named), lambda name: cases.attribute(name, "")
            )
        if ours is None or folded(ours.name) == folded(past.name):
            return ours
        is_renamed = self.table.find(ours.name) is None
        return ours if is_renamed and _holds_dates(ours) and _holds_dates(past) else None

    def in_order(self) -> Ints | slice:
        """The training rows by series, and within each by time."""
        if self.time is None:
            return np.argsort(self.train, kind="stable")
        times = _known(self.times, self.time)
        steps, later = np.diff(self.train), np.diff(times) > 0
        if ((steps > 0) | ((steps == 0) & later)).all():
            return slice(None)
        order = np.lexsort((times, self.train))
        if (again := (np.diff(self.train[order]) == 0) & (np.diff(times[order]) == 0)).any():
            raise InputError(
                f"{self.time.where(order[again.argmax() + 1])}: one series has this time twice. Name the "
                "column that tells the series apart with --group-col, or that of the dates with --time-col."
            )
        if not self.is_declared and _may_start_again(self.time, times):
            in_file = times[np.argsort(self.train, kind="stable")]
            if (in_file != times[order]).any():
                raise InputError(
                    f"{self.time.label} does not rise within each series, so its numbers may start again, as "
                    "the days of a month do. Add the dates, or name it with --time-col if it is the time."
                )
        return order


def _numbered(*columns: Column) -> Ints:
    """The keys of all the columns in one numbering. A series' rows mostly lie together, and are read once."""
    starts = list(map(_run_starts, columns))
    coded = encode_keys(*(column.take(own) for column, own in zip(columns, starts, strict=True)))
    lengths = (np.diff(own, append=len(column)) for column, own in zip(columns, starts, strict=True))
    return np.concatenate([each.codes.repeat(own) for each, own in zip(coded, lengths, strict=True)])


def _run_starts(column: Column) -> Ints:
    values = column.values
    if holds_lists(column) or values.dtype == object:
        return np.arange(len(column))
    differs = (
        values[1:] != values[:-1] if isinstance(values, np.ndarray) else values[1:].ne_missing(values[:-1])
    )
    return np.flatnonzero(np.append(len(column) > 0, differs))


def series_of(cases: RowCases, inputs: Inputs, source: Source) -> Series:
    """The series, lined up once for the metric and the audit."""
    if "series" not in inputs.cache:
        inputs.cache["series"] = Series.of(cases, inputs, _past(source, cases))
    return inputs.cache["series"]


def _past(source: Source, cases: RowCases) -> Table:
    """The training data as a table. A pandas index counts, since it may give the rows' time and series."""
    if source.is_tabular:
        train = source.table(header_hints(cases.task.settings))
    elif (values := column_of(source.value, source.name)).index is None:
        require_flat(values)
        train = table_from_columns(source.name, {"truth": values})
    else:
        train = table_of(source.value.to_frame("truth"), source.name)
    if train.index is None or "index" in train:
        return train
    dates = index_levels([train[train.names[0]]], []).get("index")
    return train.with_columns({"index": lambda: dates}) if dates and _holds_dates(dates) else train


def time_of(train: Table, cases: RowCases) -> Column | None:
    """The training rows' time. Their only dates that the test set lacks may stand for the declared column."""
    if not (declared := cases.task.settings.time_col):
        return _likeliest_time(train.names, train.__getitem__)
    if train.find(declared) is None:
        shared = {train.find(name) for name in cases.attribute_names()}
        own = _named_times([name for name in train.names if name not in shared], train.__getitem__)
        dated = [each for each in own if _holds_dates(each)]
        if len(dated) == 1:
            return dated[0]
    return train[named_column(train, declared, "--time-col")]


def _likeliest_time(names: Sequence[str], column: Callable[[str], Column]) -> Column | None:
    """Of the columns that have a time's name, the one with the most different times."""
    found = _named_times(names, column)
    if joined := calendar(names, column):
        found = [joined[0], *(each for each in found if each.name not in joined[1])]

    def rank(each: Column) -> tuple[int, bool]:
        return len(np.unique(_glance(each))), _holds_dates(each)

    return max(found, key=rank, default=None)


def _named_times(names: Sequence[str], column: Callable[[str], Column]) -> list[Column]:
    """The columns that are named like a time and hold one. An index counts if it holds dates."""
    suspects = {name: each for name in names if (each := suspect_named(name))}
    named = [
        (column(name), each) for name, each in suspects.items() if each.kind == "time" or each.may_be_time
    ]
    return [own for own, each in named if len(_glance(own, each.takes_numbers and not each.may_be_time))]


def _glance(column: Column, takes_numbers: bool = True) -> Floats:
    """The times of rows from all over a column, or none if it holds something else."""
    rows = (
        np.random.default_rng(0).integers(len(column), size=GLANCE) if len(column) > GLANCE else slice(None)
    )
    times = to_times(column.take(rows), takes_numbers)
    return np.empty(0) if times is None else times


def _holds_dates(column: Column) -> bool:
    """Whole dates, as against numbers or periods, which are counted in other units."""
    times = _glance(column, takes_numbers=False)
    return bool(len(times)) and bool(np.nanmax(np.abs(times)) > LAST_PERIOD)


def _may_start_again(column: Column, times: Floats) -> bool:
    return folded(column.name) in CYCLES and times.max() <= 53


def _known(times: Floats | None, column: Column) -> Floats:
    if times is None or np.isnan(times).any():
        row = 0 if times is None else int(np.isnan(times).argmax())
        raise InputError(
            f"{column.where(row)}: this is no date or number, so the series cannot be put in order."
        )
    return times
