"""Join a table of further columns to the cases, by their ids."""

from typing import NamedTuple

import polars as pl

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.core.cases import Cases
from tolok.io.columns.cells import first_row, holds_lists
from tolok.io.columns.compound_ids import compound_id
from tolok.io.columns.keys import key_text
from tolok.io.columns.roles import NAMES, header_hints, plain
from tolok.io.inputs import Source
from tolok.io.readers.table import Column, Table, folded

ID_NAMES = {
    *NAMES["query"],
    "image",
    "image_id",
    "file_name",
    "filename",
    "file",
    "image_name",
    "name",
    "path",
}


def with_attributes(cases: Cases, source: Source) -> Cases:
    """Every case needs exactly one row in the table, which may also describe other cases."""
    settings = cases.task.settings
    if not source.is_tabular:
        raise InputError("attributes= takes a frame or a file, with a column of ids.")
    table = source.table(header_hints(settings) | ID_NAMES)
    if not cases.id_spellings():
        raise InputError(
            f"{table.name} (--attributes) is joined by id, and the {cases.task.units} have none. Name their "
            "column with --id-col."
        )
    rows, used, keys = _by_parts(cases, table) if len(settings.id_col) > 1 else _by_id(cases, table)
    own = set(map(folded, cases.attribute_names()))
    added = [name for name in table.names if name not in used]
    if twice := [name for name in added if folded(name) in own and name not in keys]:
        raise InputError(
            f"Both the test set and {table.name} (--attributes) have a column {quoted(twice[0])}. Rename one."
        )
    added = [name for name in added if folded(name) not in own]
    return cases.with_columns(table.select(added).without_index().take(rows))


class Join(NamedTuple):
    rows: Ints  # of the table, for each case
    used: list[str]  # the columns that were joined by
    keys: list[str]  # and those that could have been


def _by_parts(cases: Cases, table: Table) -> Join:
    """Join by those columns of the id that the table has: one with a row per series needs no date."""
    asked = cases.task.settings.id_col
    if not (parts := {name: found for name in asked if (found := table.find(name))}):
        raise InputError(
            f"{table.name} (--attributes) has none of the columns {listing(asked)} to join by. Its columns "
            f"are {listing(table.names, 12)}."
        )
    keys = list(parts.values())
    ours = compound_id([cases.attribute(name, "--id-col") for name in parts])
    theirs = compound_id([table[name] for name in keys], "")
    return Join(_rows(ours.values, theirs.values, theirs, cases.task.unit), keys, keys)


def _by_id(cases: Cases, table: Table) -> Join:
    spellings, settings = cases.id_spellings(), cases.task.settings
    named = (settings.id_name, settings.query_col, spellings[0].name, "id")
    keys = [found for name in named if name and (found := table.find(name))]
    keys += [name for name in table.names if plain(name) in ID_NAMES and cases.task.unit != "row"]
    if not (keys := [name for name in keys if not holds_lists(table[name])]):
        raise InputError(
            f"{table.name} (--attributes) has no column {quoted(spellings[0].name)} or 'id' to join by. Its "
            f"columns are {listing(table.names, 12)}."
        )
    theirs = {name: key_text(table[name], "") for name in keys}
    pairs = [(key_text(each), name) for name in theirs for each in spellings]
    ours, key = max(pairs, key=lambda pair: pair[0].is_in(theirs[pair[1]].implode()).sum())
    return Join(_rows(ours, theirs[key], table[key], cases.task.unit), [keys[0], key], keys)


def _rows(ours: pl.Series, theirs: pl.Series, column: Column, unit: str) -> Ints:
    if (again := ~theirs.is_first_distinct() & theirs.is_in(ours.implode())).any():
        row = first_row(again)
        raise InputError(f"{column.where(row)}: the id {quoted(theirs[row])} has a second row. Keep one.")
    places = pl.DataFrame({"id": theirs}).with_row_index("row")
    rows = pl.DataFrame({"id": ours}).join(places, "id", "left", maintain_order="left")["row"]
    if count := rows.null_count():
        more = f", nor are {count - 1:,} more" if count > 1 else ""
        raise InputError(
            f"The {unit} {quoted(ours[first_row(rows.is_null())])} is not in {column.label} "
            f"(--attributes){more}. Add a row for each."
        )
    return rows.to_numpy()
