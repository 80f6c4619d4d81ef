"""Truth and lists in tables: a row for each item, a row for each user, or a column for each rank."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from msgspec.structs import replace

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.columns.keys import key_text
from tolok.io.columns.roles import NAMES, conventional_column, plain
from tolok.io.readers.table import Column, Table
from tolok.tasks.ranking.formats.cells import is_bracketed, split
from tolok.tasks.ranking.formats.columns import (
    any_matches,
    cells_column,
    item_column,
    lists_items,
    no_column,
    numbered_columns,
    one_row_each,
    records_column,
    user_column,
)
from tolok.tasks.ranking.formats.from_records import holds_records, rows_of_records
from tolok.tasks.ranking.formats.order_column import Role, order_column
from tolok.tasks.ranking.formats.recognise import LIST_NAMES, RELEVANT_NAMES
from tolok.tasks.ranking.formats.relevance import relevance_column, relevance_of, require_all_relevant
from tolok.tasks.ranking.formats.rows import ItemRows, numbers_of, rows_of_cells
from tolok.tasks.ranking.formats.stacked import refuse_stacked_runs


def lists_of_table(table: Table, settings: Settings, alone: bool) -> ItemRows:
    """Read ranked lists from a table.

    `alone` says that the table holds the truth as well. Its rows then need no item.
    """
    user, item = user_column(table, settings), item_column(table, settings)
    row_per_item = item is not None or (alone and not one_row_each(table, user))
    if not row_per_item and (records := records_column(table, settings)):
        return _of_records(table, user, records, settings, False)
    order, role = order_column(table, settings, row_per_item)
    if row_per_item and order is not None:
        table.load(filter(None, [user, item, order]))
        if item is None or not is_bracketed(table[item]):
            refuse_stacked_runs(table, user, item, order if role == "rank" else None)
            return _long(table, user, item, order, role)
    cells = cells_column(table, settings.pred_col, "--pred-col", LIST_NAMES | NAMES["pred"], item, user)
    if cells is not None and holds_records(table[cells]):
        return _of_records(table, user, cells, settings, False)
    if cells is not None and order is not None and is_bracketed(table[order]):
        return _scored_cells(table, user, cells, order, role)
    if cells is not None and is_bracketed(table[cells]):
        return _of_cells(table, user, table[cells], False)
    if cells is not None and one_row_each(table, user):
        if cells != item or any_matches(table[cells], r"[\s|;,]"):
            return _of_cells(table, user, table[cells], False)
    elif cells is not None and order is not None:
        return _long(table, user, cells, order, role)
    if wide := numbered_columns(table, user):
        table.load(wide)
        lists = pl.select(pl.concat_list([key_text(table[name], "") for name in wide])).to_series()
        lists = lists.list.eval(pl.element().filter((pl.element() != "").cum_max(reverse=True)))
        return _of_cells(
            table, user, Column(f"{wide[0]} to {wide[-1]}", lists, table.origin), False, used=wide
        )
    if cells is None and not alone:
        raise no_column(table, "items", "--item-col (or, for a list in each row, --pred-col)")
    raise no_column(table, "ranks or scores (the order of rows is never used)", "--rank-col or --score-col")


def truth_of_table(table: Table, settings: Settings, lists: ItemRows, alone: bool) -> ItemRows:
    user, item = user_column(table, settings), item_column(table, settings)
    taken = lists.roles if alone else (user, item)
    is_long = lists.sizes is None if alone else not (item is None or lists_items(table, user, item, lists))
    if is_long:
        rating = relevance_column(table, settings, taken, alone)
        if rating is None and alone:
            raise no_column(table, "relevance", "--truth-col, or give the truth's file with --truth")
        if rating is None and user and item:
            require_all_relevant(table, table[user], item, settings)
        return _long(table, user, item, None if rating == item else rating, "relevance")
    names = RELEVANT_NAMES | NAMES["truth"] | (set() if alone else set(map(plain, lists.roles[1:])))
    cells = cells_column(table, settings.truth_col, "--truth-col", names, item, *taken)
    if cells is None:
        raise no_column(table, "relevant items", "--truth-col" if alone else "--item-col")
    if holds_records(table[cells]):
        return _of_records(table, user, cells, settings, True)
    rating = conventional_column(table, "relevance", "--truth-col", [cells, *taken])
    if rating is not None and is_bracketed(table[rating]):
        return _scored_cells(table, user, cells, rating, "relevance")
    return _of_cells(table, user, table[cells], True, lists.separator)


def pairs_of_table(table: Table, settings: Settings) -> ItemRows:
    user, item = user_column(table, settings), item_column(table, settings)
    if item is not None and not is_bracketed(table[item]):
        return _long(table, user, item, None, "relevance")
    cells = cells_column(table, None, "--item-col", RELEVANT_NAMES, item, user)
    if cells is None:
        raise no_column(table, "items", "--item-col")
    return _of_cells(table, user, table[cells], True)


def _long(table: Table, user: str | None, item: str | None, value: str | None, role: Role) -> ItemRows:
    if user is None:
        raise no_column(table, "users or queries", "--query-col")
    roles = {key: name for key, name in {"user": user, "item": item, role: value}.items() if name}
    table.load(roles.values())
    notes = [*table.notes, *_columns_note(table, roles)]
    if value is None:
        notes.append(f"Every row of {table.name} counts as relevant; --truth-col names a column of ratings.")
    return ItemRows(
        name=table.name,
        users=table[user],
        items=table[item] if item else Column("", np.arange(len(table)), table.origin),
        values=np.ones(len(table)) if value is None else _numbers(table[value], role),
        are_ranks=role == "rank",
        are_distances=role == "distance",
        table=table,
        roles=tuple(roles.values()),
        notes=notes,
        names_items=item is not None,
    )


def _of_cells(
    table: Table,
    user: str | None,
    cells: Column,
    is_truth: bool,
    separator: str | None = None,
    used: tuple[str, ...] = (),
) -> ItemRows:
    users = table[user] if user else Column(table.name, np.arange(len(table)), table.origin)
    rows = rows_of_cells(table.name, users, split(cells, separator), is_truth)
    role = "relevant items" if is_truth else "lists"
    notes = [*table.notes, *_columns_note(table, {"user": user, role: cells.name}), *rows.notes]
    if rows.separator:
        mark = "white space" if rows.separator == " " else quoted(rows.separator)
        notes.append(f"The items in {cells.label} are divided by {mark}.")
    return replace(
        rows, by_position=user is None, table=table, roles=(user or "", *(used or [cells.name])), notes=notes
    )


def _of_records(table: Table, user: str | None, cells: str, settings: Settings, is_truth: bool) -> ItemRows:
    users = table[user] if user else Column(table.name, np.arange(len(table)), table.origin)
    rows = rows_of_records(table.name, users, table[cells], settings, is_truth)
    notes = [*table.notes, *_columns_note(table, {"user": user, "records": cells}), *rows.notes]
    return replace(rows, by_position=user is None, table=table, roles=(user or "", cells), notes=notes)


def _scored_cells(table: Table, user: str | None, cells: str, numbers: str, role: Role) -> ItemRows:
    """A list of items beside a list of their scores or ratings."""
    rows = _of_cells(table, user, table[cells], role == "relevance", used=(cells, numbers))
    beside = split(table[numbers])
    assert rows.sizes is not None
    if beside.padded or (rows.sizes != beside.sizes).any():
        row = int((rows.sizes != beside.sizes).argmax())
        raise InputError(
            f"{table[numbers].where(row)}: it needs one number for each item in {quoted(cells)}."
        )
    rows.notes.append(f"The items' {role} comes from {table[numbers].label}.")
    values = _numbers(beside.items, role)
    return replace(rows, values=values, are_ranks=role == "rank", are_distances=role == "distance")


def _numbers(column: Column, role: Role) -> Floats:
    return relevance_of(column) if role == "relevance" else numbers_of(column, are_scores=role != "rank")


def _columns_note(table: Table, roles: Mapping[str, str | None]) -> list[str]:
    parts = [f"{role} {quoted(name)}" for role, name in roles.items() if name]
    return [f"Columns of {table.name}: {'; '.join(parts)}."] if table.has_header else []
