"""Truth and lists that give each item as a record, such as `{"id": "d7", "score": 0.8}`."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from msgspec import structs
from msgspec.structs import replace

from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.io.columns.cells import is_missing
from tolok.io.columns.roles import conventional_column
from tolok.io.readers.table import Column, Origin, Table, table_from_columns
from tolok.tasks.ranking.formats.cells import Split
from tolok.tasks.ranking.formats.order_column import order_column
from tolok.tasks.ranking.formats.record_lists import record_lists
from tolok.tasks.ranking.formats.relevance import relevance_column, relevance_of, require_all_relevant
from tolok.tasks.ranking.formats.rows import ItemRows, numbers_of, rows_of_cells

_LISTS = (list, tuple, np.ndarray)
_RECORDS = re.compile(r"""\s*\[\s*\{\s*['"]""")


def are_record_lists(rows: Any) -> bool:
    """Whether the first of these lists that is not empty starts with a record."""
    filled = (row for row in rows if row is not None and not (isinstance(row, _LISTS) and not len(row)))
    return isinstance(first := next(filled, None), _LISTS) and isinstance(first[0], Mapping)


def holds_records(column: Column) -> bool:
    """Real lists of records, or the text that JSON or Python makes of them."""
    if isinstance(dtype := column.values.dtype, pl.List | pl.Array):
        return isinstance(dtype.inner, pl.Struct)
    head = column.values[:1000]
    return are_record_lists(head) or any(isinstance(cell, str) and _RECORDS.match(cell) for cell in head)


def rows_of_records(name: str, users: Column, cells: Column, settings: Settings, is_truth: bool) -> ItemRows:
    """The fields play the roles that columns would. With no rank or score, a list is best first."""
    lists = cells.values if isinstance(cells.values.dtype, pl.List | pl.Array) else _parsed(cells)
    lists = lists.arr.to_list() if isinstance(lists.dtype, pl.Array) else lists
    sizes = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    origin = (cells.origin or Origin(name)).take(owners)
    fields = {
        each.name: Column(each.name, each, origin)
        for each in lists.filter(sizes > 0).explode().struct.unnest()
    }
    table = table_from_columns(cells.label, fields)
    item = _item_field(table, settings)
    rows = rows_of_cells(name, users, Split(table[item], sizes), is_truth)
    if is_truth:
        value, role = _relevance_field(table, item, Column("", owners), settings), "relevance"
        rows = rows if value is None else replace(rows, values=relevance_of(table[value]))
    else:
        value, role = order_column(table, structs.replace(settings, pred_col=None), True)
        if value is not None:
            values = numbers_of(table[value], are_scores=role != "rank")
            rows = replace(rows, values=values, are_ranks=role == "rank", are_distances=role == "distance")
    otherwise = "every record counts as relevant" if is_truth else "each list is best first"
    used = otherwise if value is None else f"{role} {quoted(value)}"
    return replace(rows, notes=[f"Fields of the records in {cells.label}: item {quoted(item)}; {used}."])


def _item_field(table: Table, settings: Settings) -> str:
    found = table.find(settings.item_col) if settings.item_col else None
    found = found or conventional_column(table, "item", "--item-col")
    identifier = conventional_column(table, "id", "--item-col")
    if found and identifier and found.casefold() in ("doc", "document") and not settings.item_col:
        return identifier  # beside an id, that is the document's text
    if found := found or identifier:
        return found
    raise InputError(
        f"The records in {table.name} have no field that looks like an item's id. Name it with --item-col. "
        f"The fields are {listing(table.names, 12)}."
    )


def _relevance_field(table: Table, item: str, owners: Column, settings: Settings) -> str | None:
    if settings.truth_col and not table.find(settings.truth_col):  # it names the column of the records
        settings = structs.replace(settings, truth_col=None)
    rating = relevance_column(table, settings, (item,), alone=False)
    if rating is None:
        require_all_relevant(table, owners, item, settings)
    return None if rating == item else rating


def _parsed(cells: Column) -> pl.Series:
    rows: list[Sequence[Any] | None] = []
    for at, cell in enumerate(cells.values):
        try:
            rows.append(None if is_missing(cell) else _decoded(cell))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise InputError(
                f"{cells.where(at)}: {quoted(cell)} is not a whole list of records. Save the lists in full, "
                "for instance as Parquet or JSON."
            ) from None
    return record_lists(rows, cells.label)


def _decoded(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    try:
        return json.loads(cell.strip() or "null")
    except ValueError:
        return ast.literal_eval(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", cell.strip()))
