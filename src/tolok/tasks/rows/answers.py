"""Predictions that hold more than a label or a number in a cell: Hugging Face's records, and Weka's codes."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import holds_lists, text_of
from tolok.io.columns.labels import label_name
from tolok.io.columns.numbers import kind_of, to_floats
from tolok.io.readers.table import Column, Table

_WRITTEN_RECORD = re.compile(r"""[\[ ]*\{(?=.*['"]labels?['"] *:)(?=.*['"]scores?['"] *:)""", re.DOTALL)
_NUMBERED = r"^LABEL_([0-9]+)$"  # Hugging Face's name for a class that was given none
NUMBERED_NOTE = "LABEL_0, LABEL_1 and so on are read as the classes 0, 1 and so on."


class Answers(NamedTuple):
    """Labels with the confidence of each, or else a score per class."""

    pred: Column | None
    score: Column


def holds_records(column: Column) -> bool:
    values = column.values
    if not len(values) or getattr(values, "ndim", 1) > 1:
        return False
    first = values[:1].to_list()[0] if hasattr(values, "to_list") else values[0]
    if isinstance(first, str):
        return bool(_WRITTEN_RECORD.match(first))
    is_list = isinstance(first, list | tuple) or getattr(first, "ndim", 0) == 1
    first = next(iter(first), None) if is_list else first
    return isinstance(first, Mapping) and (first.keys() >= {"label", "score"} or "labels" in first)


def from_records(column: Column) -> Answers:
    """Read one {label, score} in each row, a list of them, or {labels, scores}."""
    cells = column.values.to_list() if hasattr(column.values, "to_list") else column.values
    return _answers(column, [_scores_in(cell, column, row) for row, cell in enumerate(cells)])


def from_parallel_lists(labels: Column, scores: Column) -> Answers:
    """Read a list of labels and a list of scores in each row.

    Each row's scores are in the order of its own list of labels, as in zero-shot classification.
    """
    lists = [
        each.values.to_list() if hasattr(each.values, "to_list") else each.values for each in (labels, scores)
    ]
    cells = [{"labels": ours, "scores": theirs} for ours, theirs in zip(*lists, strict=True)]
    return _answers(scores, [_scores_in(cell, scores, row) for row, cell in enumerate(cells)])


def _scores_in(cell: Any, column: Column, row: int) -> dict[str, Any]:
    try:
        cell = _literal(cell)
        if isinstance(cell, Mapping) and "labels" in cell:
            pairs = list(zip(_literal(cell["labels"]), _literal(cell["scores"]), strict=True))
        else:
            pairs = [
                (each["label"], each["score"]) for each in ([cell] if isinstance(cell, Mapping) else cell)
            ]
        scores = {label_name(label): float(score) for label, score in pairs}
        if 0 < len(scores) == len(pairs) and "" not in scores and np.isfinite(sum(scores.values())):
            return scores
    except (ValueError, SyntaxError, TypeError, LookupError, RecursionError, MemoryError):
        pass
    raise InputError(f"{column.where(row)}: {quoted(cell)} must give one score for each of its labels.")


def _literal(cell: Any) -> Any:
    return ast.literal_eval(cell.strip()) if isinstance(cell, str) else cell


def _answers(column: Column, rows: list[dict[str, float]]) -> Answers:
    def beside(values: Any, headers: tuple[str, ...] | None = None) -> Column:
        return Column(column.name, values, column.origin, column.index, headers)

    classes = tuple(sorted(rows[0]))
    if len(classes) > 1 and all(row.keys() == rows[0].keys() for row in rows):
        return Answers(None, beside(np.array([[row[name] for name in classes] for row in rows]), classes))
    labels = np.array([max(row, key=row.__getitem__) for row in rows], object)
    return Answers(beside(labels), beside(np.array([max(row.values()) for row in rows])))


def without_label_prefix(column: Column, truth: Column) -> Column:
    """LABEL_1 as 1, where the truth is numbered. Any other column is returned as it is."""
    names = column.headers or (() if holds_lists(column) else column.values[:1])
    if not len(names) or not all(isinstance(each, str) and re.match(_NUMBERED, each) for each in names):
        return column
    if "LABEL_" in str(truth.values[:100]) or (kind_of(truth) == "text" and not holds_lists(truth)):
        return column
    if column.headers:
        headers = tuple(each.removeprefix("LABEL_") for each in column.headers)
        return Column(column.name, column.values, column.origin, column.index, headers)
    return Column(column.name, text_of(column).str.replace(_NUMBERED, "$1"), column.origin, column.index)


def weka_labels(column: Column) -> Column:
    """Weka writes the second class, yes, as 2:yes, and an unknown one as 1:?."""
    text = text_of(column).str.replace(r"^[0-9]+:", "")
    return Column(column.name, text.set(text == "?", None), column.origin, column.index)


def weka_confidence(table: Table) -> Column:
    """Read the cell of each distribution that has a star."""
    import polars as pl

    first = table["distribution"]
    names = table.names[table.names.index(first.name) :]
    table.load(names)
    starred = pl.select(pl.coalesce([text_of(table[name]).str.extract(r"^\*(.+)") for name in names]))
    return Column(first.name, to_floats(Column(first.name, starred.to_series(), first.origin)), first.origin)
