"""A sample of the different pairs of answer and truth, which comes out the same however the rows were cut."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import astuple

from tolok.common.arrays import Array, Floats, Ints
from tolok.io.columns.cells import distinct_in_array
from tolok.io.columns.hashes import MIXER

MOST_PAIRS = 1 << 15


class AnswerSample(Struct, frozen=True):
    """The pairs whose answers have the lowest hashes, so that the rows of one answer stay together."""

    answer: Floats
    truth: Floats
    count: Ints  # of the rows that have each pair

    @classmethod
    def of(cls, answer: Array, truth: Array) -> AnswerSample:
        hashes, share = _hashed(answer), 2 * MOST_PAIRS / len(answer)
        while True:  # the lowest hashes may hold enough pairs, which spares sorting the others
            rows = np.flatnonzero(hashes < int(share * 2**64)) if share < 1 else slice(None)
            found = _lowest(answer[rows], truth[rows])
            if share >= 1 or len(found.count) == MOST_PAIRS:
                return found
            share *= 8

    def merged(self, other: AnswerSample) -> AnswerSample:
        both = zip(astuple(self), astuple(other), strict=True)
        return _lowest(*map(np.concatenate, both))


class Copied(Struct, frozen=True):
    """The copies that were found within parts of a test set. Unlike a sample, this holds no rows."""

    repeats: Annotated[int, Meta(ge=0)] = 0
    pairs: Annotated[int, Meta(ge=0)] = 0  # of a row and another that it is a copy of, both ways round

    def merged(self, other: Copied) -> Copied:
        return Copied(self.repeats + other.repeats, self.pairs + other.pairs)


def _hashed(values: Array) -> Array:
    hashes = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # without -0
    hashes *= MIXER
    return hashes


def _lowest(answer: Array, truth: Array, count: Ints | None = None) -> AnswerSample:
    """Pool equal pairs, and keep the first in the order of their hashes."""
    of_answer, of_truth = _hashed(answer), _hashed(truth)
    pair, firsts = distinct_in_array(of_answer + of_truth.byteswap(), len(answer))
    kept = np.lexsort((of_truth[firsts], of_answer[firsts]))[:MOST_PAIRS]
    answer, truth = (each[firsts[kept]].astype(np.float64) for each in (answer, truth))
    return AnswerSample(answer, truth, np.bincount(pair, count)[kept].astype(np.int64))
