"""Training or production rows, from a file of any size, a frame or arrays, and the roles of their columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from msgspec import Struct

from tolok.common.errors import InputError
from tolok.core.factors import group_columns
from tolok.core.review import SAMPLE
from tolok.io.columns.cells import distinct
from tolok.io.columns.compound_ids import with_compound_id
from tolok.io.columns.numbers import kind_of
from tolok.io.columns.roles import NAMES, header_hints, plain
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.files import read_batches
from tolok.io.readers.memory import check_aligned, column_of
from tolok.io.readers.table import Column, Table, table_from_columns, unnamed
from tolok.tasks.rows.cases import RowCases, RowTask
from tolok.tasks.rows.series import time_of

BATCH = 1 << 18


class CounterpartRoles(Struct, frozen=True):
    """The other table's names for the test set's columns."""

    truth: str | None
    pred: str | None
    scores: tuple[str, ...]
    id: str | None
    groups: dict[str, str | None]  # by the test set's name
    time: str | None
    features: list[str]

    @classmethod
    def find(cls, table: Table, cases: RowCases, inputs: Inputs, is_training: bool) -> CounterpartRoles:
        rows, settings = cases.view.rows, cases.task.settings
        taken = {table.find(name) for name in cases.attribute_names()}

        def claim(role: str, *names: Any) -> str | None:
            found = [table.find(name) for name in names if isinstance(name, str)]
            found += [name for name in table.names if plain(name) in NAMES.get(role, ())]
            name = next((name for name in found if name is not None and name not in taken), None)
            taken.add(name)
            return name

        truth = claim("truth", rows.truth.name, getattr(inputs.truth and inputs.truth.value, "name", None))
        scores = [claim("score" if len(rows.scores) == 1 else "", each.name) for each in rows.scores]
        pred = claim("pred", rows.pred and rows.pred.name)
        ids = claim("id" if len(settings.id_col) < 2 else "", rows.ids and rows.ids.name)
        weight = claim("", rows.weight and rows.weight.name)
        groups = {each.name: table.find(each.name) for each in group_columns(cases, inputs)}
        dated = time_of(table, cases) if settings.time_col and is_training else None
        time = None if dated is None else dated.name
        used = {truth, pred, *scores, claim("score"), ids, weight, *groups.values(), unnamed(0)}
        features = [name for name, times in Counter(table.names).items() if times == 1 and name not in used]
        return cls(
            truth, pred, tuple(filter(None, scores)) if all(scores) else (), ids, groups, time, features
        )


def batches(task: RowTask, source: Source, cases: RowCases) -> Iterator[Table]:
    """Read a table in batches, so that a file is never in memory as a whole."""
    for table in _batches(task, source, cases):
        yield with_compound_id(table, task.settings, required=False)


def _batches(task: RowTask, source: Source, cases: RowCases) -> Iterator[Table]:
    hints = header_hints(cases.task.settings) | {name.casefold() for name in cases.attribute_names()}
    if source.path is not None:
        for table in read_batches(source.value, hints=hints, rows=BATCH):
            is_list = not table.has_header and len(table.names) == 1 and len(table)
            yield _of_arrays(task, source, cases, [table[table.names[0]]]) if is_list else table
    elif source.is_tabular:
        yield source.table(hints)
    else:
        value = source.value
        several = isinstance(value, tuple) and value and all(_is_array(each) for each in value)
        yield _of_arrays(task, source, cases, list(value) if several else [value])


def _is_array(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _of_arrays(task: RowTask, source: Source, cases: RowCases, arrays: list[Any]) -> Table:
    """A matrix holds features. Flat arrays are the truth and then the predictions."""
    columns: dict[str, Column] = {}
    rows = cases.view.rows
    for array in arrays:
        if (part := Source(array, source.role)).is_tabular:
            columns |= {name: part.table()[name] for name in part.table().names}
            continue
        column = array if isinstance(array, Column) else column_of(array, source.role)
        if not len(column):
            raise InputError(f"{source.name} (--{source.role}) has no rows.")
        if getattr(column.values, "ndim", 1) == 2 and rows.truth.name not in columns:
            names, width = cases.attribute_names(), column.values.shape[1]
            names = names if len(names) == width else [f"x{at}" for at in range(width)]
            columns |= {name: Column(name, column.values[:, at]) for at, name in enumerate(names)}
        else:
            columns[_role_of(task, source, cases, column, rows.truth.name in columns)] = column
    check_aligned(*columns.values())
    return table_from_columns(source.name, columns)


def _role_of(task: RowTask, source: Source, cases: RowCases, column: Column, after_truth: bool) -> str:
    rows, kind = cases.view.rows, kind_of(column)
    if task.has_classes and kind == "fraction" and len(rows.scores) == 1:
        return rows.scores[0].name
    if after_truth:
        return "pred"
    if task.has_classes:
        codes, values = distinct(column, 2 * len(cases.task.classes) + 100)
        known = np.isin(task.class_names(values), cases.task.classes)
        is_truth = codes is not None and known[codes].mean() > 0.9
    else:
        is_truth = kind == "fraction" or (kind == "whole" and rows.ids is None)
    if is_truth:
        return rows.truth.name
    if rows.ids is not None and (task.has_classes or kind == "text"):
        return rows.ids.name
    raise InputError(
        f"It is not clear what the values in {source.name} are. Give them under their column's name, "
        f'as in {source.role}={{"id": ids, "truth": values}}, or as a file with a header.'
    )


class RandomRows:
    """A random part of a table that comes in batches: the rows that drew the lowest numbers."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        self.draws = np.empty(0)
        self.table: Table | None = None

    def add(self, batch: Table, names: list[str]) -> None:
        draws = np.append(self.draws, self.random.random(len(batch)))
        kept = draws <= (np.partition(draws, SAMPLE - 1)[SAMPLE - 1] if len(draws) > SAMPLE else 1)
        old, new = kept[: len(self.draws)], kept[len(self.draws) :]
        part = batch if new.all() else batch.take(new)
        if self.table is not None:
            before = self.table.take(old)
            part = table_from_columns(batch.name, {name: _joined(before[name], part[name]) for name in names})
        self.draws, self.table = draws[kept], part


def _joined(first: Column, second: Column) -> Column:
    origins = [each.take(slice(None)).origin for each in (first, second)]
    lines = np.concatenate([origin.numbers for origin in origins if origin and origin.numbers is not None])
    parts = [first.values, second.values]
    values = np.concatenate(parts) if isinstance(parts[0], np.ndarray) else pl.concat(parts, rechunk=True)
    return Column(first.name, values, origins[0] and origins[0]._replace(numbers=lines))
