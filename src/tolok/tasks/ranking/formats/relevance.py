"""Which column of a truth table holds the relevance, and what its cells mean."""

import re

import numpy as np
import polars as pl

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.columns.cells import text_of
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.columns.roles import NAMES, conventional_column, named_column, plain
from tolok.io.readers.table import Column, Table
from tolok.tasks.ranking.formats.rows import numbers_of

_WORDS = dict.fromkeys(("false", "no", "n", "f"), 0.0) | dict.fromkeys(("true", "yes", "y", "t"), 1.0)
_HIGHEST_GRADE = 10
_HINTS = NAMES["relevance"] | {"score", "label", "target"}
_BOOKKEEPING = re.compile(
    r"(.*_)?(id|index|idx|iter|iteration|rank|position|date|day|month|fold)|unnamed:_\d+"
)


def relevance_column(
    table: Table, settings: Settings, taken: tuple[str | None, ...], alone: bool
) -> str | None:
    """Find the column of relevance.

    In a truth of its own, as in BEIR, `score` is the relevance. Beside the lists it is the model's.
    """
    if settings.truth_col:
        return named_column(table, settings.truth_col, "--truth-col")
    roles = ("relevance", "truth") if alone else ("relevance", "truth", "score")
    found = (conventional_column(table, role, "--truth-col", taken) for role in roles)
    return next(filter(None, found), None)


def relevance_of(column: Column) -> Floats:
    """Numbers, or yes and no."""
    if kind_of(column) == "text" and (answers := _answers(column)) is not None:
        return answers
    return numbers_of(column)


def require_all_relevant(table: Table, users: Column, item: str, settings: Settings) -> None:
    """Every row counts as relevant only if no column could be a relevance under a name of its own."""
    used = {
        table.find(name)
        for name in (users.name, item, *settings.factor_columns, settings.weight_col, *settings.by)
        if name
    }
    others = [
        name
        for name in table.names
        if name not in used and table.names.count(name) == 1 and not _BOOKKEEPING.fullmatch(plain(name))
    ]
    table.load(others)
    for name in others:
        if _could_be_relevance(table[name], users):
            raise InputError(
                f"In {table.name}, {quoted(name)} could be the relevance. If so, name it with --truth-col. "
                f"If every row is relevant, give the items' column, {quoted(item)}, instead."
            )


def _answers(column: Column) -> Floats | None:
    answers = text_of(column).str.to_lowercase().replace_strict(_WORDS, default=None, return_dtype=pl.Float64)
    return None if answers.null_count() else answers.to_numpy()


def _could_be_relevance(column: Column, users: Column) -> bool:
    """Whether a column looks like relevance.

    Grades are few or include 0, which times and prices do not, and they differ among a user's items.
    """
    try:
        values = _answers(column) if kind_of(column) == "text" else floats_with_gaps(column)
    except InputError:  # lists, or numbers in doubt
        return False
    if values is None:
        return False
    known = values[~np.isnan(values)]
    if not len(known) or (len(known) == len(values) and known.min() == known.max()):
        return False
    if _HINTS & set(plain(column.name).split("_")):
        return True
    if known.min() > 0 and known.max() > _HIGHEST_GRADE:
        return False
    rows = pl.DataFrame({"user": text_of(users), "value": values})
    user_count = rows["user"].n_unique()
    return rows.n_unique() > user_count or (user_count == len(rows) and set(np.unique(known)) <= {-1, 0, 1})
