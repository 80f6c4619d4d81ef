"""The entities of the truth and of the predictions, and how they are matched."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, quoted
from tolok.common.runs import rows_in_runs

OUTSIDE = "O"  # no entity. It is class 0, so that a miss or a false alarm is a pair of classes too


class Entities(NamedTuple):
    """The entities of one side. None is there twice."""

    sentence: Ints
    start: Ints
    end: Ints
    kind: Ints
    types: list[str]  # the name of each kind


class Sides(NamedTuple):
    """What was read."""

    truth: Entities
    pred: Entities
    tokens: Ints | None  # for tags: how many are right in each sentence, and how many there are
    prefixes: list[str]  # for tags: those that each side uses
    ignored: int  # tokens, or spans


class Matches(NamedTuple):
    """Every hit, miss and false alarm, in reading order. The class is 0 on the side that lacks it."""

    sentence: Ints
    start: Ints
    end: Ints
    truth: Ints
    pred: Ints

    def at(self, index: Ints) -> "Matches":
        return Matches(*(each[index] for each in self))

    def of_sentences(self, index: Ints) -> "Matches":
        """Those of some sentences, which are numbered afresh."""
        first, last = (np.searchsorted(self.sentence, index, side) for side in ("left", "right"))
        sentence = np.repeat(np.arange(len(index)), last - first)
        return self.at(rows_in_runs(first, last - first))._replace(sentence=sentence)


def classes_of(types: Iterable[str]) -> tuple[str, ...]:
    """O, and then the types in order."""
    names, seen = sorted(set(types) - {OUTSIDE}), dict[str, str]()
    for name in names:
        if (twin := seen.setdefault(name.casefold(), name)) != name:
            raise InputError(
                f"The entity types {quoted(twin)} and {quoted(name)} differ only in letter case. Spell them "
                "alike if they are one type, or give them distinct names."
            )
    return OUTSIDE, *names


def codes_in(classes: Sequence[str], names: Iterable[str]) -> Ints:
    index = {name: at for at, name in enumerate(classes)}
    return np.array([index[name] for name in names], np.int32)


def match(truth: Entities, pred: Entities, classes: Sequence[str]) -> Matches:
    """Sort both sides together. An entity that both have then comes twice in a row, the true one first."""
    sides = [(*each[:3], codes_in(classes, each.types)[each.kind]) for each in (truth, pred)]
    fields = [np.concatenate(pair) for pair in zip(*sides, strict=True)]
    try:
        key = np.ravel_multi_index(fields, [each.max(initial=0) + 1 for each in fields])
    except ValueError:  # too large for one number
        key = np.unique(np.column_stack(fields), axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(key, kind="stable")
    is_new = np.diff(key[order], prepend=-1) != 0
    at, is_hit = order[is_new], ~np.roll(is_new, -1)[is_new]
    sentence, start, end, kind = (each[at] for each in fields)
    is_true = at < len(truth.kind)
    return Matches(sentence, start, end, kind * is_true, kind * (is_hit | ~is_true))
