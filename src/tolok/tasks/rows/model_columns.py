"""Several models whose answers are columns of one table."""

import re
from collections.abc import Sequence

import numpy as np

from tolok.common.errors import InputError, listing
from tolok.io.columns.cells import distinct, holds_lists
from tolok.io.columns.labels import label_name
from tolok.io.columns.numbers import kind_of, to_floats
from tolok.io.readers.table import Column

FEW_LABELS = 5  # beside two classes, more whole numbers than this are points on a scale
SPELLINGS = 20  # of two classes, at most: 1, 1.0, true...
NEARLY_ONE = 0.02


def are_points(column: Column, truth: Column) -> bool:
    """Whether whole numbers are scores, as a scorecard's are, and cannot be labels."""
    if holds_lists(column) or kind_of(column) != "whole":
        return False
    return len(_classes(truth)) == 2 and distinct(column, FEW_LABELS)[0] is None


def refuse_same_column(column: Column, others: Sequence[Column], option: str) -> None:
    """Refuse a model's column that is the truth's, or the other model's."""

    def place(each: Column) -> tuple[str, str | None]:
        return each.name, each.origin and each.origin.name

    if place(column) in map(place, others):
        role = "the truth" if place(column) == place(others[0]) else "the model's own answer"
        raise InputError(
            f"{column.label} ({option}) is given as both {role} and a model to compare. Name another."
        )


def require_one_model_each(scores: Sequence[Column], truth: Column) -> None:
    """Refuse score columns that may be one model's, with a score for each class."""
    names, classes = listing([each.name for each in scores]), _classes(truth)
    if len(classes) != 2:
        raise InputError(
            f"{names} (--score-col) can be one model each only if there are two classes, and {truth.label} "
            "does not hold two. Name each model's labels or values with --pred-col, or give each a file."
        )
    if all(any(_words(label) <= _words(each.name) for each in scores) for label in classes):
        why = "are named after the classes"
    elif np.allclose(sum(map(to_floats, scores)), 1, rtol=0, atol=NEARLY_ONE):
        why = "add up to 1"
    else:
        return
    raise InputError(
        f"{names} (--score-col) {why}, so they may be one model's score for each class. If they are, use "
        "tolok eval. If each is a model, name them with --pred-col."
    )


def _classes(truth: Column) -> set[str]:
    return set() if holds_lists(truth) else set(map(label_name, distinct(truth, SPELLINGS)[1]))


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", name.casefold()))
