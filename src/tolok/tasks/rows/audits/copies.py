"""Tell rows that were copied from rows that are equal by chance.

Two things give a copy away. A row may be so particular that no other could equal it by luck. Or there may be
too many pairs: of the rows that occur exactly twice, an honest split parts a share that its sizes decide.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import bdtrc

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.core.shared_findings import FEW_CASES

SURE = 1e-4  # a p-value
NO_LUCK = math.log(1e-7)  # far below any error that treating columns as independent makes on a few of them
LITTLE_LUCK = math.log(1e-3)
PARTS = 16
VARIED = 0.2  # distinct rows per row

# The log of the chance that a row equals each of these test rows, by a cautious estimate or a bold one.
Rarity = Callable[[Ints, bool], Floats]


class Twins(NamedTuple):
    """Equal rows, in the test set and the other one."""

    hashes: Array  # of the test rows
    shared: Bools  # per test row: the other set has it too
    repeated: Bools  # per test row: an earlier test row equals it
    pairs: tuple[int, int, int]  # rows that occur exactly twice: in the test set, parted, in the other
    share: float  # the test set's, of all rows
    others: int
    variety: float  # distinct rows per row
    others_repeat: bool  # whether the other set's own rows often do

    @property
    def suspicious(self) -> float:
        """The p-value that is worth a warning. Where rows often repeat, a few more mean little."""
        return 0.05 if self.variety >= 0.85 else 0.002


class Copies(NamedTuple):
    rows: Ints
    is_sure: bool


def among(test: Array, other: Array) -> Bools:
    """Which test hashes the other set has. Only the test set, the smaller, goes into a hash table."""
    ours, theirs = pl.Series(test), pl.Series(other)
    return ours.is_in(theirs.filter(theirs.is_in(ours.implode())).implode()).to_numpy()


def twins_of(test: Array, other: Array) -> Twins:
    """Pair equal rows by their hashes, in time that grows as the rows do."""
    ours, theirs = pl.Series("row", test), pl.Series("row", other)
    shared, repeated = theirs.is_in(ours.implode()), ~ours.is_first_distinct().to_numpy()
    in_test, parted = ours.value_counts(), theirs.filter(shared).value_counts()
    is_shared = ours.is_in(parted["row"].implode()).to_numpy()
    pairs, kinds, others_repeat = (0, 0, 0), len(test) + len(other), False
    if len(parted) or repeated.any():
        here, there = in_test.join(parted, "row", "left").fill_null(0).select("count", "count_right")
        alone = _repeats(other[~shared.to_numpy()])
        pairs = (
            int(((here == 2) & (there == 0)).sum()),
            int(((here == 1) & (there == 1)).sum()),
            int(alone[2]),
        )
        kinds = len(in_test) + int(alone.sum())
        others_repeat = len(parted) + alone.sum() < 0.98 * len(other)
    rows = len(test) + len(other)
    return Twins(test, is_shared, repeated, pairs, len(test) / rows, len(other), kinds / rows, others_repeat)


def _repeats(hashes: Array) -> Ints:
    """How many values occur once, twice, and more often. In parts, to keep the hash tables small."""
    parts = 1 if len(hashes) < 1 << 20 else PARTS
    part = (hashes % np.uint64(parts)).astype(np.uint8)
    counts = (pl.Series(hashes[part == at]).unique_counts().to_numpy() for at in range(parts))
    return np.sum([np.bincount(each.clip(0, 3), minlength=4) for each in counts], axis=0)


def _chance(count: int, pairs: int, share: float) -> float:
    """The chance of this many among the pairs, or 1 unless their odds are twice what they should be."""
    if count < 3 or count * (1 - share) < 2 * (pairs - count) * share:
        return 1.0
    return float(bdtrc(count - 1, pairs, share))


def _particular(rows: Ints, twins: Twins, comparisons: float, rarity: Rarity, bold: bool = False) -> Ints:
    if twins.variety < VARIED or not len(rows):
        return rows[:0]
    return rows[rarity(rows, bold) + math.log(comparisons) < (LITTLE_LUCK if bold else NO_LUCK)]


def copied_across(twins: Twins, rarity: Rarity, agreement: float) -> Copies | None:
    """Find test rows that are copies of training rows.

    `agreement` is the share of rows with equal features that have an equal truth, as copies do.
    """
    rows, tests = np.flatnonzero(twins.shared), len(twins.shared)
    if not len(rows):
        return None
    chance = _chance(twins.pairs[1], sum(twins.pairs), 2 * twins.share * (1 - twins.share))
    # Where rows also repeat within a set, they may only describe the same thing, such as a shop.
    never_repeat, comparisons = twins.pairs[0] + twins.pairs[2] == 0, tests * twins.others
    if chance < (10 * SURE if never_repeat and not twins.others_repeat else SURE):
        return Copies(rows, True)
    particular = _particular(rows, twins, comparisons, rarity)
    if len(particular) and (agreement >= 0.99 or never_repeat):
        return Copies(particular, never_repeat or len(particular) >= tests / 100)
    if never_repeat and len(unlikely := _particular(rows, twins, comparisons, rarity, bold=True)):
        return Copies(unlikely, chance < twins.suspicious)
    return Copies(rows, False) if chance < twins.suspicious else None


def copied_within(twins: Twins, rarity: Rarity) -> Ints:
    rows = np.flatnonzero(twins.repeated)
    if twins.others and _chance(twins.pairs[0], sum(twins.pairs), twins.share**2) < twins.suspicious / 5:
        return rows
    # One row many times over, where the other set's rows never repeat.
    if twins.others >= FEW_CASES and not twins.others_repeat:
        alone = rows[~twins.shared[rows]]
        if len(alone) > 2 * twins.pairs[0] + 2 and twins.share ** (len(alone) - twins.pairs[0]) < SURE:
            return alone
    return _particular(rows, twins, len(twins.repeated) ** 2, rarity)
