"""Refuse a classifier's table, with a row for each customer, that a metric like precision@300 led here."""

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.cells import text_of
from tolok.io.columns.numbers import kind_of
from tolok.io.columns.roles import NAMES, plain
from tolok.io.readers.table import Column, Table
from tolok.tasks.ranking.formats.cells import is_bracketed
from tolok.tasks.ranking.formats.columns import numbered_columns, one_row_each, user_column
from tolok.tasks.ranking.formats.recognise import LIST_COLUMNS

FEWEST_ROWS = 10  # with fewer, real lists may look like labels
GLANCE = 1000


def require_lists(table: Table, truth: Table, settings: Settings) -> None:
    """Refuse single labels and scores, which would pass for lists of one item where no table names items."""
    names = {plain(name) for each in (table, truth) for name in each.names}
    if settings.item_col or settings.rank_col or names & (NAMES["item"] | LIST_COLUMNS):
        return
    if not one_row_each(table, user_column(table, settings)):
        return
    pred = _head(table, settings.pred_col, "pred")
    score = _head(table, next(iter(settings.score_col), None), "score")
    labels = _head(truth, settings.truth_col, "truth")
    if any(each is not None and is_bracketed(each) for each in (pred, score, labels)):
        return
    if pred is None:
        if score is not None and not numbered_columns(table, None):
            raise no_lists(table.name)
        return
    is_binary = labels is not None and len(labels) >= FEWEST_ROWS and text_of(labels).n_unique() <= 2
    is_single = kind_of(pred) != "text" or not text_of(pred).str.contains(r"[\s|;,]").any()
    if is_binary or (is_single and (settings.task != "ranking" or kind_of(pred) == "fraction")):
        raise no_lists(table.name)


def _head(table: Table, chosen: str | None, role: str) -> Column | None:
    usual = (name for name in table.names if plain(name) in NAMES[role])
    name = table.find(chosen) if chosen else next(usual, None)
    return None if name is None else table[name].take(slice(GLANCE))


def no_lists(name: str) -> InputError:
    return InputError(
        f"{name} has one row for each case and no list of items, so it looks like a classifier's table. A "
        "metric such as precision@K ranks the items of each user, not the rows of a table. For the precision "
        "among the K highest scores, ask for precision@top=K. If a column says which user or query a row "
        "belongs to, name it with --query-col. If each row holds a list of one item, give --task ranking."
    )
