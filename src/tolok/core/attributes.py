"""Join a table of further columns to the cases, by their ids."""

from dataclasses import replace

import polars as pl

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.core.cases import Cases
from tolok.io.columns.cells import first_row, holds_lists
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
    spellings, settings = cases.id_spellings(), cases.task.settings
    if not source.is_tabular:
        raise InputError("attributes= takes a frame or a file, with a column of ids.")
    table = source.table(header_hints(settings) | ID_NAMES)
    if not spellings:
        raise InputError(
            f"{table.name} (--attributes) is joined by id, and the {cases.task.units} have none. Name their "
            "column with --id-col."
        )
    named = (settings.first_id, settings.query_col, spellings[0].name, "id")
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
    rows = _rows(ours, theirs[key], table[key], cases.task.unit)
    own = set(map(folded, cases.attribute_names()))
    added = [name for name in table.names if name not in (keys[0], key)]
    if twice := [name for name in added if folded(name) in own and name not in keys]:
        raise InputError(
            f"Both the test set and {table.name} (--attributes) have a column {quoted(twice[0])}. Rename one."
        )
    added = [name for name in added if folded(name) not in own]
    return replace(cases, joined=_only(table, added).without_index().take(rows))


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


def _only(table: Table, names: list[str]) -> Table:
    def fetch(positions: list[int]) -> list[Column]:
        table.load(names[at] for at in positions)
        return [table[names[at]] for at in positions]

    return Table(table.origin, names, len(table), fetch)
