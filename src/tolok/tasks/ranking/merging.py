"""Ranking in parts. A user may span them, and the audits need every list, so the rows are kept."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.layout import Extent, Layout
from tolok.core.merging import Keeper
from tolok.core.states.merging import merged
from tolok.io.columns.cells import holds_lists
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.hashes import for_storing
from tolok.io.columns.joined import joined_column, joined_origin, joined_series, series_of
from tolok.io.columns.keys import comparable_keys, key_text
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Origin, Table, table_from_columns
from tolok.tasks.ranking.formats import from_tables
from tolok.tasks.ranking.formats.recognise import loaded
from tolok.tasks.ranking.formats.rows import ItemRows
from tolok.tasks.ranking.formats.sources import truth_and_lists
from tolok.tasks.ranking.states import Coverage
from tolok.tasks.ranking.task import Ranking, Search


@dataclass(frozen=True)
class StoredRows:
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


@dataclass(frozen=True)
class Lists:
    truth: StoredRows
    lists: StoredRows
    arrays: dict[str, pl.Series]  # these and the attributes have a value for each row of the truth
    attributes: dict[str, pl.Series]


class RankingKeeper(Keeper):
    name = "ranking"

    def waits_for_all(self, inputs: Inputs, settings: Settings) -> bool:
        """Whether to hold batches until all have come.

        A few rows may not show whether a table has a row for each item or for each user.
        """
        given = (loaded(each, inputs, settings, each is inputs.truth) for each in inputs.sources)
        return "score" not in inputs.arrays and all(isinstance(each, Table) for each in given)

    def piece_of(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> Lists:
        truth, lists = (_side(rows, columns) for rows in truth_and_lists(inputs, settings))
        arrays = {role: inputs.arrays[role] for role in ("weight", "group") if role in inputs.arrays}
        beside = [
            {name: series_of(column_of(each, name)) for name, each in given.items()}
            for given in (arrays, inputs.attributes)
        ]
        for name, values in (*beside[0].items(), *beside[1].items()):
            if len(values) != len(truth.users):
                raise InputError(
                    f"{name} has {len(values):,} values, and the truth has {len(truth.users):,} rows."
                )
        return Lists(truth, lists, *beside)

    def inputs_of(self, pieces: Sequence[Lists], notes: list[str]) -> Inputs:
        truths = [piece.truth for piece in pieces]
        truth, lists = _rows(truths, "truth"), _rows([piece.lists for piece in pieces], "pred")
        origin = truth.users.origin
        assert origin is not None
        filled = [piece for piece in pieces if len(piece.truth.users)] or pieces
        arrays, attributes = (
            joined_series([getattr(piece, kind) for piece in filled], origin)
            for kind in ("arrays", "attributes")
        )
        return Inputs(Source(truth, "truth"), Source(_by_item(lists), "pred"), dict(arrays), dict(attributes))

    def case_keys(self, table: Table, settings: Settings) -> pl.Series:
        name = from_tables.user_column(table, settings) or table.find(settings.id_name or "id")
        if name is None:
            raise InputError(f"{table.name} has no column that looks like users. Name it with --query-col.")
        return key_text(table[name]).str.to_lowercase()  # so that look-alikes meet, and are refused


MERGER = RankingKeeper()


@merged.register
def _coverage(first: Coverage, *second: Coverage) -> Coverage:
    def union(*parts: Any) -> Any:
        if parts[0] is None:
            return None
        return pl.concat(
            [each.rename("item") for each in comparable_keys(*(Column("", own) for own in parts))]
        ).unique()

    states = first, *second
    return first._replace(
        shown=union(*(each.shown for each in states)), seen=union(*(each.seen for each in states))
    )


def _side(rows: ItemRows, wanted: Sequence[str]) -> StoredRows:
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
        users=_own(comparable_keys(rows.users)[0]) if len(rows.users) else pl.Series(dtype=pl.Int64),
        sizes=rows.sizes,
        items=_own(comparable_keys(rows.items)[0]) if len(rows.items) else pl.Series(dtype=pl.Int64),
        values=rows.values.copy(),
        are_ranks=rows.are_ranks,
        are_distances=rows.are_distances,
        by_position=rows.by_position and rows.users.name != "id" and rows.index is None,
        names_items=rows.names_items,
        columns={name: series_of(each) for name, each in columns.items()},
        notes=rows.notes,
        origins=(rows.users.origin or Origin(rows.name), rows.items.origin or Origin(rows.name)),
    )


def _own(series: pl.Series) -> pl.Series:
    """Polars shares a NumPy array's memory, which the caller may fill again."""
    return (
        pl.Series(series.to_numpy().copy())
        if series.dtype.is_numeric() and not series.null_count()
        else series
    )


def _rows(sides: Sequence[StoredRows], role: str) -> ItemRows:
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


def _by_item(lists: ItemRows) -> ItemRows:
    """Scored items of one user may come in several parts. Two lists in order may not."""
    if lists.sizes is None or lists.are_ranks or lists.by_position:
        return lists
    if comparable_keys(lists.users)[0].is_unique().all():
        return lists
    rows = lists.for_items(np.arange(len(lists.users)))
    table = None if lists.table is None else lists.table.take(rows)
    return replace(lists, users=lists.users.take(rows), sizes=None, table=table)


def _is_sound(side: StoredRows) -> bool:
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


def _is_sound_piece(piece: Lists, extent: Extent) -> bool:
    beside = [*piece.arrays.values(), *piece.attributes.values()]
    aligned = all(len(each) == len(piece.truth.users) for each in beside)
    return (
        aligned
        and all(isinstance(name, str) for name in (*piece.arrays, *piece.attributes))
        and _is_sound(piece.truth)
        and _is_sound(piece.lists)
        and bool(np.isfinite(piece.truth.values).all())
    )


ROWS = Layout(
    "item rows",
    StoredRows,
    {"name": str, "user_column": str, "notes": list[str], "columns": dict[str, pl.Series]}
    | {"users": pl.Series, "sizes": np.ndarray | None, "items": pl.Series, "values": np.ndarray}
    | dict.fromkeys(("are_ranks", "are_distances", "by_position", "names_items"), bool),
)
Layout(
    "lists",
    Lists,
    {"truth": ROWS, "lists": ROWS, "arrays": dict[str, pl.Series], "attributes": dict[str, pl.Series]},
    _is_sound_piece,
)
# A cluster of release 0.1.0 saved a ranking's states, and not its lists.
Layout("ranking", Ranking, {"name": str, "notes": list[str], "names_items": bool})
Layout("search", Search, {"name": str, "notes": list[str], "names_items": bool})
Layout(
    "coverage", Coverage, {"shown": pl.Series | None, "seen": pl.Series | None, "catalogue_size": int | None}
)
