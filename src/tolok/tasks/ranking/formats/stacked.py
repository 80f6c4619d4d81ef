"""Refuse a table that holds several models' lists, one under the other."""

import polars as pl

from tolok.common.errors import InputError, listing
from tolok.io.columns.cells import holds_lists
from tolok.io.columns.keys import key_text
from tolok.io.columns.roles import plain
from tolok.io.readers.table import Table

RUN_WORDS = "model run system algorithm algo method recommender retriever ranker experiment epoch checkpoint"
RUN_NAMES = {plain(word + end) for word in RUN_WORDS.split() for end in ("", "_name", "_id", "_version")}
MOST_RUNS = 50


def refuse_stacked_runs(table: Table, user: str | None, item: str | None, rank: str | None) -> None:
    """Refuse a column such as `model` under whose every value each user has a list of one length.

    Where `rank` counts through all of a user's rows, the column only tells where each item came from.
    """
    if not user:
        return
    for name in table.names:
        if plain(name) not in RUN_NAMES or name in (user, item) or holds_lists(table[name]):
            continue
        runs = key_text(table[name], "")
        if not 1 < (count := runs.n_unique()) <= MOST_RUNS:
            continue
        rows = pl.DataFrame({"user": key_text(table[user], ""), "run": runs})
        lists = rows.group_by("user", "run").len()
        if (
            len(lists) < count * rows["user"].n_unique()
            or lists.n_unique(["user", "len"]) > len(lists) // count
        ):
            continue
        if rank is None or rows.select("user", rank=key_text(table[rank], "")).is_duplicated().any():
            raise InputError(
                f"{table[name].label} gives each user a list from each of {listing(runs.unique().sort(), 3)},"
                " which together would find more than any one does. Give each model a table, and use tolok"
                " compare. If the rows are one list, drop the column."
            )
