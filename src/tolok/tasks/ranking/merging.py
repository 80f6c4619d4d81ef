"""Ranking in parts. A user may span them, and the audits need every list, so the rows are kept."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.layout import Extent, Layout
from tolok.core.merging import Keeper
from tolok.core.states.merging import merged
from tolok.io.columns.joined import joined_series, series_of
from tolok.io.columns.keys import comparable_keys, key_text
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Table
from tolok.tasks.ranking.formats.columns import user_column
from tolok.tasks.ranking.formats.recognise import loaded
from tolok.tasks.ranking.formats.rows import ItemRows
from tolok.tasks.ranking.formats.sources import truth_and_lists
from tolok.tasks.ranking.states import Coverage
from tolok.tasks.ranking.stored_rows import ROWS, StoredRows, is_sound, joined_rows, stored
from tolok.tasks.ranking.task import Ranking, Search


class Lists(Struct, frozen=True):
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
        truth, lists = (stored(rows, columns) for rows in truth_and_lists(inputs, settings))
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
        truth, lists = joined_rows(truths, "truth"), joined_rows([piece.lists for piece in pieces], "pred")
        origin = truth.users.origin
        assert origin is not None
        filled = [piece for piece in pieces if len(piece.truth.users)] or pieces
        arrays, attributes = (
            joined_series([getattr(piece, kind) for piece in filled], origin)
            for kind in ("arrays", "attributes")
        )
        return Inputs(Source(truth, "truth"), Source(_by_item(lists), "pred"), dict(arrays), dict(attributes))

    def case_keys(self, table: Table, settings: Settings) -> pl.Series:
        name = user_column(table, settings) or table.find(settings.id_name or "id")
        if name is None:
            raise InputError(f"{table.name} has no column that looks like users. Name it with --query-col.")
        return key_text(table[name]).str.to_lowercase()  # so that look-alikes meet, and are refused


MERGER = RankingKeeper()


@merged.register
def _coverage(first: Coverage, *second: Coverage) -> Coverage:
    def union(*parts: pl.Series | None) -> pl.Series | None:
        if parts[0] is None:
            return None
        return pl.concat(
            [each.rename("item") for each in comparable_keys(*(Column("", own) for own in parts))]
        ).unique()

    states = first, *second
    return first._replace(
        shown=union(*(each.shown for each in states)), seen=union(*(each.seen for each in states))
    )


def _by_item(lists: ItemRows) -> ItemRows:
    """Scored items of one user may come in several parts. Two lists in order may not."""
    if lists.sizes is None or lists.are_ranks or lists.by_position:
        return lists
    if comparable_keys(lists.users)[0].is_unique().all():
        return lists
    rows = lists.for_items(np.arange(len(lists.users)))
    table = None if lists.table is None else lists.table.take(rows)
    return replace(lists, users=lists.users.take(rows), sizes=None, table=table)


def _is_sound_piece(piece: Lists, extent: Extent) -> bool:
    beside = [*piece.arrays.values(), *piece.attributes.values()]
    aligned = all(len(each) == len(piece.truth.users) for each in beside)
    return (
        aligned
        and all(isinstance(name, str) for name in (*piece.arrays, *piece.attributes))
        and is_sound(piece.truth)
        and is_sound(piece.lists)
        and bool(np.isfinite(piece.truth.values).all())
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
