"""Whether a ranker was trained on test pairs, and how popularity alone does."""

from functools import partial

import numpy as np
import polars as pl
from msgspec.structs import asdict, replace

from tolok.common.arrays import Ints
from tolok.io.columns.keys import comparable_keys
from tolok.io.readers.table import Column
from tolok.tasks.ranking.cases import Users
from tolok.tasks.ranking.formats.rows import ItemRows
from tolok.tasks.ranking.hits import Hits, Placed, is_relevant, worth_finding
from tolok.tasks.ranking.lists import Pairs, falling
from tolok.tasks.ranking.run import Run

TOP = 10
GLANCE = 4000  # rows of the truth
CLEAR_LEAD = 2  # times the baseline's hits or value


def shared_pairs(users: Users, train: ItemRows) -> tuple[int, int]:
    """How many of the test set's pairs are in training, and of how many. A user on both sides is no leak."""
    test, seen = _with_training(users.run, train)
    return len(test.join(seen, ["user", "item"], "semi")), len(test)


def most_popular(users: Users, train: ItemRows | None = None) -> Users:
    """The same users, each shown the most popular items in a list as long as the model's longest.

    With training data, popularity comes from there, and a user's training items are skipped. Without, each
    half of the users gets the favourites of the other half, so that nobody's own answers count.
    """
    run = users.run
    depth = int(run.lengths[: len(run)].max())
    ranks = _ranks_by_halves(run, depth) if train is None else _ranks_from_training(run, train, depth)
    hits = _at_ranks(run.hits, run.truth, worth_finding(run.truth, run.hits.cutoff), ranks, depth)
    hits = replace(hits, find_judged=partial(_judged_at_ranks, run, ranks, depth))
    popular = replace(run, lengths=np.full(len(run.query_index), depth), hits=hits, notes=[])
    return replace(users, run=_PopularRun(**asdict(popular)))


def far_beyond_popularity(run: Run) -> bool:
    """A glance at the truth bounds what any one list could find, which saves building the baseline."""
    step = len(run.truth.values) // GLANCE + 1
    items = run.truth.items.gather_every(step).filter(is_relevant(run.truth.values[::step], run.hits.cutoff))
    if not len(items):
        return True
    best = np.sort(items.unique_counts().to_numpy())[-TOP:].sum() / len(items)
    found = np.count_nonzero(run.hits.relevant.ranks <= TOP) / run.hits.relevant_counts.sum()
    return bool(found > CLEAR_LEAD * best)


class _PopularRun(Run, frozen=True):
    """The baseline that recommends the most popular items.

    Its lists are never written out, so only its hits are known.
    """

    def items_shown(self, users: Ints, k: int) -> None:
        return None


def _at_ranks(hits: Hits, truth: Pairs, rows: Ints, ranks: Ints, depth: int) -> Hits:
    """The hits if lists of this depth held these rows of the truth at their ranks."""
    user_count, rows = len(hits.lengths), rows[ranks[rows] > 0]
    rows = rows[falling(truth.users[rows], -ranks[rows], user_count)[1]]
    found = Placed(user_count, truth.users[rows], ranks[rows], truth.values[rows])
    return Hits(found, hits.ideal, found.ranks, found.ranks, hits.cutoff, np.full(user_count, depth))


def _judged_at_ranks(run: Run, ranks: Ints, depth: int) -> Hits:
    return _at_ranks(run.hits.judged, run.truth, np.arange(len(ranks)), ranks, depth)


def _with_training(run: Run, train: ItemRows) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The test pairs and the training pairs. A user who is only in training has no number."""
    ours, theirs = comparable_keys(Column("", run.query_index.keys), train.users)
    numbered = pl.DataFrame({"id": ours, "user": np.arange(len(ours), dtype=np.int32)})
    user = theirs.to_frame("id").join(numbered, "id", "left", maintain_order="left")["user"]
    user = user if train.sizes is None else user.gather(train.for_items(np.arange(len(user))))
    items = comparable_keys(Column("", run.truth.items), train.items)
    return pl.DataFrame({"user": run.truth.users, "item": items[0]}), pl.DataFrame(
        {"user": user, "item": items[1]}
    )


def _favourites(pairs: pl.DataFrame, most: int) -> pl.DataFrame:
    counts = pairs["item"].value_counts(name="len")
    order = pl.col("len"), pl.col("item").cast(pl.String)
    return counts.top_k(most, by=order).sort(order, descending=True).select("item").with_row_index("rank", 1)


def _ranks_by_halves(run: Run, depth: int) -> Ints:
    """The rank of each row of the truth, or 0."""
    truth = run.truth
    pairs = pl.DataFrame({"half": truth.users & 1, "item": truth.items}).with_row_index("row")
    liked = pairs.filter(is_relevant(truth.values, run.hits.cutoff))
    ranks = np.zeros(len(pairs), np.int64)
    for half in (0, 1):
        favourites = _favourites(liked.filter(pl.col("half") != half), depth)
        listed = pairs.filter(pl.col("item").is_in(favourites["item"].implode()), half=half).join(
            favourites, "item"
        )
        ranks[listed["row"].to_numpy()] = listed["rank"].to_numpy()
    return ranks


def _ranks_from_training(run: Run, train: ItemRows, depth: int) -> Ints:
    test, seen = _with_training(run, train)
    own = seen.drop_nulls("user")
    favourites = _favourites(seen, depth + int(np.bincount(own["user"].to_numpy(), minlength=1).max()))
    own = own.join(test, ["user", "item"], "anti").join(favourites, "item")
    listed = test.with_row_index("row").join(favourites, "item")

    def keys(pairs: pl.DataFrame) -> Ints:
        return (pairs["user"].to_numpy().astype(np.int64) << 32) + pairs["rank"].to_numpy()

    skipped, wanted = pl.Series(keys(own)).unique().sort().to_numpy(), keys(listed)
    ahead = np.searchsorted(skipped, wanted) - np.searchsorted(skipped, wanted >> 32 << 32)
    ranks = np.zeros(len(test), np.int64)
    ranks[listed["row"].to_numpy()] = listed["rank"].to_numpy() - ahead
    return np.where(ranks <= depth, ranks, 0)
