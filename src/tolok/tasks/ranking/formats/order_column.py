"""Which column of a table orders the lists, and which way."""

from typing import Literal

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.columns.numbers import kind_of
from tolok.io.columns.roles import NAMES, conventional_column, find_column, named_column, plain
from tolok.io.readers.table import Table
from tolok.tasks.ranking.formats.cells import is_bracketed

Role = Literal["rank", "score", "distance", "relevance"]


def order_column(table: Table, settings: Settings, row_per_item: bool) -> tuple[str | None, Role]:
    """The column and what it holds. Each table speaks for itself, so a baseline may differ from the model."""
    if len(settings.score_col) > 1 or (settings.score_col and settings.rank_col):
        raise InputError("One column orders the lists. Give --rank-col or --score-col, once.")
    if settings.score_col:
        name: str | None = named_column(table, settings.score_col[0], "--score-col")
    elif rank := find_column(table, "rank", settings.rank_col, "--rank-col"):
        return rank, "rank"
    else:
        name = _score_column(table, settings, row_per_item)
    return name, "distance" if name and plain(name) in NAMES["distance"] else "score"


def _score_column(table: Table, settings: Settings, row_per_item: bool) -> str | None:
    """Beside a score or a prediction, a distance may be a mere feature of the item."""
    score = None if settings.pred_col else conventional_column(table, "score", "--score-col")
    if score is None and row_per_item:
        pred = find_column(table, "pred", settings.pred_col, "--pred-col")
        if pred is not None and not is_bracketed(table[pred]) and kind_of(table[pred]) != "text":
            score = pred
    if settings.pred_col:
        return score
    score = score or conventional_column(table, "similarity", "--score-col")
    if score is None:
        return conventional_column(table, "distance", "--score-col")
    if settings.lower_is_better and (distance := conventional_column(table, "distance", "--score-col")):
        raise InputError(
            f"In {table.name}, --lower-is-better could mean {quoted(score)} or {quoted(distance)}. "
            "Choose one with --score-col."
        )
    return score
