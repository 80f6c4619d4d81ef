"""An id in several columns, such as a series and a date, as one further column of its table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tolok.common.settings import Settings
from tolok.io.columns.dates import with_iso_days
from tolok.io.columns.keys import number_keys
from tolok.io.columns.roles import named_column
from tolok.io.readers.table import Column, Table

if TYPE_CHECKING:
    import polars as pl


def with_compound_id(table: Table, settings: Settings, required: bool = True) -> Table:
    """The table with the column `settings.id_name`, if the id has several parts. They stay as they are.

    Unless the id is `required`, the table may lack its columns, and they may have gaps.
    """
    if len(settings.id_col) < 2 or not (required or all(map(table.find, settings.id_col))):
        return table
    parts = [named_column(table, name, "--id-col") for name in settings.id_col]

    def whole() -> Column:
        table.load(parts)
        return compound_id([table[name] for name in parts], None if required else "")

    return table.with_columns({str(settings.id_name): whole})


def compound_id(parts: Sequence[Column], missing: str | None = None) -> Column:
    """Each row's parts as one text: sku7 | 2024-01-31. A gap is an error, unless `missing` names it."""
    import polars as pl

    text = pl.select(pl.concat_str([_spelled(each, missing) for each in parts], separator=" | ")).to_series()
    return Column(" and ".join(each.name for each in parts), text, parts[0].origin, parts[0].index)


def _spelled(part: Column, missing: str | None) -> pl.Series:
    import polars as pl

    if not len(part):
        return pl.Series(dtype=pl.String)
    (codes,), found = number_keys([part], missing)
    names = pl.Series(getattr(found, "values", found)).cast(pl.String)
    names = with_iso_days(names.str.strip_suffix(" 00:00:00+00:00"))
    # Escaped, so that no two ids become one text.
    return names.str.replace_all(r"[\\|]", r"\$0").gather(codes)
