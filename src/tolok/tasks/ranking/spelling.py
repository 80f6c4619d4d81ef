"""Ids that fail to match only because the two inputs spell them differently.

That is an error, unless the inputs show that such ids are meant to differ, as short codes and page titles do.
Then the two ids are returned, for a warning.
"""

import numpy as np
import polars as pl

from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import cast_text
from tolok.io.readers.table import Column

GLANCE = 100
Alike = tuple[str, str]  # an id of the truth and one of the lists


def folded(ids: pl.Series) -> pl.Series:
    return ids.str.normalize("NFKC").str.to_lowercase()


def as_integers(*columns: Column) -> list[pl.Series] | None:
    """Texts as whole numbers, which are much quicker to match, if every one is written as Python would."""
    found = []
    for text in (each.values for each in columns):
        if not isinstance(text, pl.Series) or text.dtype != pl.String or not len(text):
            return None
        if text.head(GLANCE).cast(pl.Int64, strict=False).null_count():
            return None
        numbers, _ = cast_text(text, pl.Int64, -1, np.int64)
        powers = range(1, len(str(numbers.max())))
        digits = len(numbers) + sum(np.count_nonzero(numbers >= 10**power) for power in powers)
        # Any other spelling, such as 007 or +7, is longer.
        if numbers.min() < 0 or digits != text.str.len_bytes().to_numpy().sum(dtype=np.int64):
            return None
        found.append(pl.Series(numbers))
    return found


def alike_users(users: pl.DataFrame, truth: str, lists: str) -> Alike | None:
    """Find users whose ids differ only in spelling.

    `users` has each `id` once, and says whether it is `judged` and whether it is `listed`.
    """
    users = _keyed(users)
    pairs = users.filter("judged").join(users.filter("listed"), "key")
    pairs = pairs.filter(~(pl.col("listed") & pl.col("judged_right")))
    if pairs.is_empty():
        return None
    first = pairs.sort("row", "row_right").row(0, named=True)
    if not _has_twins(users, "judged", "listed"):
        raise _in_doubt("user", first["id"], truth, first["id_right"], lists)
    return first["id"], first["id_right"]


def alike_items(judged: pl.DataFrame, listed: pl.DataFrame, truth: Column, lists: Column) -> Alike | None:
    """The frames have a `user` and an `id` for each row of the columns."""
    judged, listed = _keyed(judged), _keyed(listed)
    pairs = judged.join(listed, ["user", "id"], "anti").join(listed, ["user", "key"])
    if pairs.is_empty():
        return None
    first = pairs.sort("row", "row_right").row(0, named=True)
    if not (_has_twins(judged, "user") or _has_twins(listed, "user")):
        places = truth.where(first["row"]), lists.where(first["row_right"])
        raise _in_doubt("item", first["id"], places[0], first["id_right"], places[1])
    return first["id"], first["id_right"]


def _keyed(ids: pl.DataFrame) -> pl.DataFrame:
    """The key leaves out what the kernel `hash_loosely` does."""
    key = folded(ids["id"]).str.replace(r"\.0?$", "").str.strip_chars_start("0")
    return ids.with_row_index("row").with_columns(key=key)


def _has_twins(ids: pl.DataFrame, *within: str) -> bool:
    return ids.n_unique([*within, "key"]) < ids.n_unique([*within, "id"])


def _in_doubt(kind: str, ours: str, in_truth: str, theirs: str, in_lists: str) -> InputError:
    if ours.lower() == theirs.lower():
        cause = "letter case"
    elif (ours + theirs).isascii():
        cause = "zeros or full stops"
    else:
        cause = f"Unicode form ({ours[:40]!a} and {theirs[:40]!a})"
    return InputError(
        f"The {kind} {quoted(ours)} ({in_truth}) and the {kind} {quoted(theirs)} ({in_lists}) differ only "
        f"in {cause}. If they are one, spell them alike in both inputs. If not, rename one."
    )
