"""The truth or the lists of one part as plain data, and several such parts as one again."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec import Struct

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.core.layout import Layout
from tolok.io.columns.cells import holds_lists
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.hashes import for_storing
from tolok.io.columns.joined import joined_column, joined_origin, joined_series, series_of
from tolok.io.columns.keys import comparable_keys
from tolok.io.readers.table import Column, Origin, table_from_columns
from tolok.tasks.ranking.formats.rows import ItemRows


class StoredRows(Struct, frozen=True):
    """`ItemRows` as plain data."""

    name: str
    user_column: str
    users: pl.Series
    sizes: Ints | None
    items: pl.Series
    values: Floats
    are_ranks: bool
    by_position: bool
    names_items: bool
    columns: dict[str, pl.Series]
    notes: list[str]
    origins: tuple[Origin, Origin] | None = None
    are_distances: bool = False


def stored(rows: ItemRows, wanted: Sequence[str]) -> StoredRows:
    table = rows.table
    columns: dict[str, Column] = {}
    if table is not None:
        suspects = (name for name in table.names if suspect_named(name) and name not in rows.roles)
        columns = {name: for_storing(table[name]) for name in suspects if table.names.count(name) == 1}
        columns = {name: each for name, each in columns.items() if not holds_lists(each)}
        columns |= {name: table[name] for name in filter(None, map(table.find, wanted))}
    return StoredRows(
        name=rows.name,
        user_column=rows.users.name,
        users=_copied(comparable_keys(rows.users)[0]) if len(rows.users) else pl.Series(dtype=pl.Int64),
        sizes=rows.sizes,
        items=_copied(comparable_keys(rows.items)[0]) if len(rows.items) else pl.Series(dtype=pl.Int64),
        values=rows.values.copy(),
        are_ranks=rows.are_ranks,
        are_distances=rows.are_distances,
        by_position=rows.by_position and rows.users.name != "id" and rows.index is None,
        names_items=rows.names_items,
        columns={name: series_of(each) for name, each in columns.items()},
        notes=rows.notes,
        origins=(rows.users.origin or Origin(rows.name), rows.items.origin or Origin(rows.name)),
    )


def _copied(series: pl.Series) -> pl.Series:
    """Polars shares a NumPy array's memory, which the caller may fill again."""
    return (
        pl.Series(series.to_numpy().copy())
        if series.dtype.is_numeric() and not series.null_count()
        else series
    )


def joined_rows(sides: Sequence[StoredRows], role: str) -> ItemRows:
    sides = [side for side in sides if len(side.users)] or sides[:1]
    first, filled = sides[0], [side for side in sides if len(side.items)] or sides[:1]
    if (
        len({(side.by_position, side.sizes is None) for side in sides}) > 1
        or len({(side.are_ranks, side.are_distances, side.names_items) for side in filled}) > 1
    ):
        raise InputError(f"The parts of {role} come in different forms. Give them all in the same way.")
    name = first.name if len(sides) == 1 else role
    origins = [_origins(side, f" of part {at + 1}" * (len(sides) > 1)) for at, side in enumerate(sides)]
    users, items = (
        joined_column(
            [Column(label, values) for values in parts],
            joined_origin(name, [each[at] for each in origins], list(map(len, parts))),
        )
        for at, label, parts in (
            (0, first.user_column, [s.users for s in sides]),
            (1, name, [s.items for s in sides]),
        )
    )
    for column, is_counted in (users, first.by_position), (items, not filled[0].names_items):
        column.values = np.arange(len(column)) if is_counted else column.values
    assert users.origin is not None
    columns = joined_series([side.columns for side in sides], users.origin)
    return ItemRows(
        name=name,
        users=users,
        items=items,
        values=np.concatenate([side.values for side in sides]),
        sizes=None if first.sizes is None else np.concatenate([side.sizes for side in sides]),
        are_ranks=filled[0].are_ranks,
        are_distances=filled[0].are_distances,
        by_position=first.by_position,
        names_items=filled[0].names_items,
        table=table_from_columns(name, columns) if columns else None,
        notes=list(first.notes),
    )


def _origins(side: StoredRows, part: str) -> list[Origin]:
    known = side.origins or (Origin(side.name), Origin(side.name, "item"))
    return [each._replace(name=each.name + part) if type(each) is Origin else each for each in known]


def is_sound(side: StoredRows) -> bool:
    sizes = np.ones(len(side.users), np.int64) if side.sizes is None else side.sizes
    return bool(
        sizes.dtype.kind in "iu"
        and sizes.shape == (len(side.users),)
        and ((sizes >= 0) & (sizes <= len(side.items))).all()
        and side.values.dtype == np.float64
        and side.values.shape == (len(side.items),) == (sizes.sum(),)
        and not np.isnan(side.values).any()
        and all(isinstance(name, str) and len(each) == len(side.users) for name, each in side.columns.items())
    )


ROWS = Layout(
    "item rows",
    StoredRows,
    {"name": str, "user_column": str, "notes": list[str], "columns": dict[str, pl.Series]}
    | {"users": pl.Series, "sizes": np.ndarray | None, "items": pl.Series, "values": np.ndarray}
    | dict.fromkeys(("are_ranks", "are_distances", "by_position", "names_items"), bool),
)
