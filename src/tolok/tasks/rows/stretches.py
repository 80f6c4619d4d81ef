"""Recognise runs that answer the same cases by the stretches of truth that they share.

A few missing rows spoil only the stretches that they lie in. The sample, which is the smallest hashes,
merges across parts.
"""

from collections.abc import Sequence

import numpy as np

from tolok.common.arrays import Array, Bools, Ints
from tolok.io.columns.hashes import MIXER, stable_hashes
from tolok.io.columns.keys import key_text
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column

Stretches = list[tuple[int, int]]  # the hash of each, and its run

STREAKS = 16  # of equal values, in a stretch
SAMPLE = 1024
FEWEST_SHARED, LEAST_SHARE = 8, 0.1
BEYOND_CHANCE = 5


def truth_hashes(truth: Column) -> Array:
    """A hash of each value, made once for all the columns that may name runs."""
    if "truth hashes" not in truth.cache:
        values = stable_hashes(truth)[0] if kind_of(truth) == "text" else floats_with_gaps(truth)
        truth.cache["truth hashes"] = _mixed(values.view(np.uint64))
    return truth.cache["truth hashes"]


def sample_stretches(truth: Column, run: Ints, names: Sequence[int], may_be_design: bool) -> Stretches:
    """`run` gives each row's place in `names`. A design repeats sorted stretches, so those are left out."""
    order = np.argsort(run.astype(np.uint16), kind="stable")
    hashes, run = truth_hashes(truth)[order], run[order]
    starts = np.flatnonzero(np.r_[True, (hashes[1:] != hashes[:-1]) | (run[1:] != run[:-1])])
    if len(starts) < STREAKS:
        return []
    stretches, width = _mixed(hashes[starts] + np.diff(starts, append=len(run)).astype(np.uint64)), 1
    while width < STREAKS:
        stretches, width = _mixed(stretches[:-width] * MIXER + stretches[width:]), 2 * width
    first, last = run[starts[: len(stretches)]], run[starts[STREAKS - 1 :]]
    is_telling = first == last
    if may_be_design:
        is_telling &= _are_unsorted(truth.take(order[starts]))
    stretches, run = stretches[is_telling], first[is_telling]
    kept = np.argpartition(stretches, SAMPLE)[:SAMPLE] if len(run) > SAMPLE else slice(None)
    return sorted(zip(stretches[kept].tolist(), (names[each] for each in run[kept]), strict=True))


def merge_stretches(first: Stretches, second: Stretches) -> Stretches:
    return sorted(first + second)[:SAMPLE]


def are_shared(stretches: Stretches, runs: int) -> bool:
    """Whether stretches recur between runs far more than within one, as chance or a design has them."""
    distinct = set(stretches)
    within, between = len(stretches) - len(distinct), len(distinct) - len({each for each, _ in distinct})
    return between >= max(FEWEST_SHARED, LEAST_SHARE * len(stretches), BEYOND_CHANCE * (runs - 1) * within)


def _are_unsorted(streaks: Column) -> Bools:
    """Whether each stretch both rises and falls more than once. A countdown that starts again rises once."""
    values = (
        key_text(streaks, "").rank().to_numpy() if kind_of(streaks) == "text" else floats_with_gaps(streaks)
    )
    so_far = np.r_[0, np.cumsum(values[1:] > values[:-1])]
    rises = so_far[STREAKS - 1 :] - so_far[: 1 - STREAKS]
    return np.asarray(np.minimum(rises, STREAKS - 1 - rises) > 1)


def _mixed(values: Array) -> Array:
    values = (values ^ values >> np.uint64(32)) * MIXER
    return values ^ values >> np.uint64(29)
