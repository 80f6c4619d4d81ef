"""Send each input to the code for its form, and give both the same users."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.roles import named_column
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import check_aligned, column_of
from tolok.io.readers.table import Table
from tolok.tasks.ranking.formats import from_tables
from tolok.tasks.ranking.formats.from_objects import (
    refuse_records,
    rows_of_array,
    rows_of_dict,
    rows_of_matrix,
    rows_of_record_lists,
)
from tolok.tasks.ranking.formats.from_records import are_record_lists
from tolok.tasks.ranking.formats.recognise import loaded
from tolok.tasks.ranking.formats.rows import ItemRows
from tolok.tasks.ranking.formats.single_rows import require_lists


def truth_and_lists(inputs: Inputs, settings: Settings) -> tuple[ItemRows, ItemRows]:
    if inputs.truth and inputs.pred and isinstance(inputs.pred.value, ItemRows):  # gathered from batches
        return inputs.truth.value, inputs.pred.value
    truth, lists = _as_given(inputs, settings)
    if settings.lower_is_better and not lists.are_ranks:
        lists = replace(lists, are_distances=True)
    return truth, lists


def _as_given(inputs: Inputs, settings: Settings) -> tuple[ItemRows, ItemRows]:
    truth, pred = (
        Source(inputs.arrays[role], role) if role in inputs.arrays else getattr(inputs, role)
        for role in ("truth", "pred")
    )
    if "score" in inputs.arrays and truth is not None and pred is None:
        scores = rows_of_matrix(inputs.arrays["score"], "score", False)
        return _paired(_truth_beside(scores, truth, settings), scores, inputs)
    if pred is None or "score" in inputs.arrays:
        raise InputError(
            "Ranking needs the truth, and either the lists or a users-by-items matrix as score=."
        )
    given = loaded(pred, inputs, settings, is_truth=False)
    judged = given if truth is None else loaded(truth, inputs, settings, is_truth=True)
    refuse_records(judged, given)
    tables = [each for each in (given, judged) if isinstance(each, Table)]
    _require_named_column(tables, settings.query_col, "--query-col")
    if len(tables) == 2:
        require_lists(given, judged, settings)
    if isinstance(given, Table):
        lists = from_tables.lists_of_table(given, settings, alone=truth is None)
    elif truth is None:
        raise InputError(f"{pred.name} holds ranked lists. Give the relevant items with --truth.")
    else:
        lists = _of_object(given, pred.name, settings, False)
    if lists.items.name.casefold() != str(settings.item_col).casefold():  # it may be a field of records
        _require_named_column(tables, settings.item_col, "--item-col")
    if isinstance(judged, Table):
        return _paired(
            from_tables.truth_of_table(judged, settings, lists, alone=truth is None), lists, inputs
        )
    return _paired(_of_object(judged, truth.name, settings, True), lists, inputs)


def interactions(source: Source, inputs: Inputs, settings: Settings) -> ItemRows:
    """The pairs of user and item in training data, which comes in any form that the truth can."""
    given = loaded(source, inputs, settings, is_truth=True)
    if isinstance(given, Table):
        return from_tables.pairs_of_table(given, settings)
    return _of_object(given, source.name, settings, True)


def _require_named_column(tables: list[Table], name: str | None, option: str) -> None:
    """Refuse a named column that neither table has.

    One of the two may use a conventional name instead, as a TREC file does.
    """
    if name and tables and not any(table.find(name) for table in tables):
        named_column(tables[0], name, option)


def _of_object(value: Any, name: str, settings: Settings, is_truth: bool) -> ItemRows:
    if isinstance(value, pl.Series) and value.dtype == pl.List(pl.Struct):
        value = value.to_list()
    entries = value.values() if isinstance(value, Mapping) else value
    if (isinstance(value, Mapping | list | tuple) or hasattr(value, "iloc")) and are_record_lists(entries):
        return rows_of_record_lists(value, name, settings, is_truth)
    return (rows_of_dict if isinstance(value, Mapping) else rows_of_array)(value, name, is_truth)


def _truth_beside(scores: ItemRows, source: Source, settings: Settings) -> ItemRows:
    """Read the truth that goes with a matrix of scores.

    A truth of the scores' shape is a matrix like them. Anything else lists the relevant columns.
    """
    value = source.value
    if isinstance(value, list | tuple) and all(isinstance(row, list | tuple | np.ndarray) for row in value):
        is_matrix = np.array_equal([len(row) for row in value], scores.sizes)  # type: ignore[arg-type]
    else:
        shape: Any = getattr(value, "shape", ())
        is_matrix = len(shape) == 2
        if is_matrix and not hasattr(value, "tocoo") and shape[0] * shape[1] != len(scores.values):
            raise InputError(f"{source.name} has the shape {tuple(shape)}, and needs that of the scores.")
    return (
        rows_of_matrix(value, source.name, True)
        if is_matrix
        else _of_object(value, source.name, settings, True)
    )


def _index_names_users(index: Any, beside_another: bool) -> bool:
    """The row numbers that pandas gives by default must not be matched with real ids."""
    return index is not None and (beside_another or index.name or type(index).__name__ != "RangeIndex")


def _paired(truth: ItemRows, lists: ItemRows, inputs: Inputs) -> tuple[ItemRows, ItemRows]:
    """Give users to an input that names none: `id=`, a pandas index, or row numbers on both sides."""
    both = [truth, lists]
    unnamed = [at for at in (0, 1) if both[at].by_position]
    for at in unnamed:
        if "id" in inputs.arrays:
            users = column_of(inputs.arrays["id"], "id")
            check_aligned(users, both[at].users)
        elif all(_index_names_users(both[other].index, len(unnamed) == 2) for other in unnamed):
            users = column_of(both[at].index, f"the index of {both[at].name}")
        elif len(unnamed) == 2:
            check_aligned(truth.users, lists.users)
            return truth, replace(lists, notes=[*lists.notes, "The truth and the lists are paired by row."])
        else:
            raise InputError(
                f"{both[1 - at].name} names its users, but {both[at].name} does not. "
                "Name them with --query-col, or in Python with id=."
            )
        both[at] = replace(both[at], users=users)
    return both[0], both[1]
