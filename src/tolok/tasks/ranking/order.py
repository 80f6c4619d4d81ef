"""The rank of chosen rows in their lists: one more than the number of rows ahead of them.

Only the chosen rows are sorted. Of rows with equal scores, trec_eval puts first the one whose id comes
last as text, byte by byte, and so does this module.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from tolok.common.arrays import Array, Ints
from tolok.common.parallel import SPAN, in_parallel, spans
from tolok.kernels.lists import count_by_score, count_by_text
from tolok.tasks.ranking.lists import Pairs, falling, grouped, joined_bytes, shares

POWERS_OF_TEN = 10 ** np.arange(18)


class Places(NamedTuple):
    """Chosen rows, by user and then by rank."""

    chosen: Ints  # the position of each among the rows that were asked for
    ranks: Ints
    firsts: Ints  # the first and last rank of the rows that share its score
    lasts: Ints


def places(lists: Pairs, rows: Ints) -> Places:
    scores = lists.sign * lists.values[rows]
    starts, chosen = falling(lists.users[rows], scores, lists.user_count)
    rows, marks = rows[chosen], scores[chosen]
    ties = np.empty(len(lists.users), np.int32)

    def count(share: slice) -> Ints:
        counts = np.zeros(2 * len(rows), np.int32)
        users, values = lists.users[share], lists.values[share]
        count_by_score(users, values, lists.sign, starts, marks, counts, ties[share])
        return counts

    ahead, level = np.sum(in_parallel(count, shares(len(ties))), axis=0).reshape(-1, 2).T
    tie = ties[rows]
    lasts = _running_total(ahead + level, starts[lists.users[rows]])
    firsts = lasts - level[tie] + 1
    ranks = firsts.copy()
    tied = np.flatnonzero(firsts < lasts)
    if len(tied):
        by_id, behind = _break_ties(lists.items, ties, len(rows), rows[tied])
        chosen[tied] = chosen[tied][by_id]
        ranks[tied] += behind
    return Places(chosen, ranks, firsts, lasts)


def contenders(lists: Pairs, lengths: Ints, k: int) -> Ints:
    """The rows that no K others of their list outscore."""
    starts, rows = grouped(lists.users, lists.user_count)
    least = np.full(lists.user_count, -np.inf)
    long = np.flatnonzero(lengths > k)
    # Lists of one length are a matrix, whose rows NumPy partitions in one call.
    by_length = long[np.argsort(lengths[long])]
    for users in np.split(by_length, np.flatnonzero(np.diff(lengths[by_length])) + 1) if len(long) else ():
        length = lengths[users[0]]
        for run in spans(len(users), max(1, SPAN // length)):
            scores = lists.sign * lists.values[rows[starts[users[run], None] + np.arange(length)]]
            least[users[run]] = np.partition(scores, length - k, axis=1)[:, length - k]
    return np.flatnonzero(lists.sign * lists.values >= least[lists.users])


def in_reading_order(lists: Pairs, user_order: Ints) -> Ints:
    """The rows by user and then best first. Of tied rows, the id that is first as text comes first."""
    position = np.argsort(user_order).astype(np.int32)[lists.users]
    values, is_first = lists.values, position[1:] != position[:-1]
    is_behind = values[1:] < values[:-1] if lists.sign > 0 else values[1:] > values[:-1]
    starts, rows = grouped(position, lists.user_count)
    # In most files a list's rows stand together and in order.
    if (is_first | is_behind).all() and np.count_nonzero(is_first) < np.count_nonzero(np.diff(starts)):
        return rows
    place = -lists.sign * values
    frame = pl.DataFrame({"user": position, "place": place, "item": lists.items.cast(pl.String)})
    return frame.select(pl.arg_sort_by(frame.columns)).to_series().to_numpy()


def _running_total(counts: Ints, firsts: Ints) -> Ints:
    """The sum of `counts` from position `firsts[i]` to position i."""
    totals = np.cumsum(counts)
    return totals - (totals - counts)[firsts]


def _break_ties(items: pl.Series, ties: Ints, tie_count: int, rows: Ints) -> tuple[Ints, Ints]:
    """The order of `rows`, which come tie by tie, and how many rows of its tie are ahead of each."""
    numbers = items.dtype.is_integer() and items.is_between(0, POWERS_OF_TEN[-1] - 1).all()
    names, firsts, sizes = np.unique(ties[rows], return_index=True, return_counts=True)
    # From here on a tie goes by the position of its first row in `rows`. The spare place takes tie -1.
    renamed = np.full(tie_count + 1, -1, np.int32)
    renamed[names] = firsts
    own = renamed[ties[rows]]
    ids = _sortable(items.gather(rows), numbers)
    falling_ids = ids.arg_sort(descending=True).to_numpy()
    by_id = falling_ids[grouped(own[falling_ids], len(rows))[1]]
    marks = _as_bytes(ids.gather(by_id))
    ends = np.repeat(firsts + sizes, sizes)

    def count(share: slice) -> Ints:
        ahead = np.zeros(len(rows), np.int32)
        # Short runs keep the copied text small.
        for run in spans(share.stop - share.start, 1 << 16):
            run = slice(share.start + run.start, share.start + run.stop)
            tie = renamed[ties[run]]
            rivals = np.flatnonzero(tie >= 0)
            text, cuts = _as_bytes(_sortable(items[run].gather(rivals), numbers))
            count_by_text(tie[rivals], text, cuts, ends, *marks, ahead)
        return ahead

    return by_id, _running_total(np.sum(in_parallel(count, shares(len(ties))), axis=0), own)


def _sortable(items: pl.Series, numbers: bool) -> pl.Series:
    """Values that sort as the ids do when written out, where 9 comes after 10."""
    if not numbers:
        return items.cast(pl.String)
    values = items.to_numpy()
    digits = np.searchsorted(POWERS_OF_TEN, values, side="right")
    return pl.Series(values * POWERS_OF_TEN[17 - digits] * 18 + digits)


def _as_bytes(ids: pl.Series) -> tuple[Array | bytes, Ints]:
    """All ids in one run of bytes with one to spare, and where each starts and ends."""
    if ids.dtype.is_integer():
        return np.append(ids.to_numpy(), 0).astype(">i8").view(np.uint8), np.arange(0, 8 * len(ids) + 1, 8)
    cuts = np.append(0, np.cumsum(ids.str.len_bytes().to_numpy(), dtype=np.int64))
    return joined_bytes(ids), cuts
