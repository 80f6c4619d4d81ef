"""Choices that work alike on one number and on an array with a number per slice.

NumPy's own take a microsecond on a single number, which is more than most formulas here do.
"""

from typing import Any, TypeAlias

import numpy as np

PerSlice: TypeAlias = Any  # a float, or an array of them


def where(condition: PerSlice, chosen: Any, otherwise: Any) -> Any:
    """`numpy.where`, which gives a plain value for a single condition."""
    if isinstance(condition, np.ndarray) and condition.ndim:
        # As objects, texts are shared and not copied for each slice.
        sides = (np.array(each, object) if isinstance(each, str) else each for each in (chosen, otherwise))
        return np.where(condition, *sides)
    return chosen if condition else otherwise


def larger(one: PerSlice, other: PerSlice) -> PerSlice:
    return where(other > one, other, one)


def smaller(one: PerSlice, other: PerSlice) -> PerSlice:
    return where(other < one, other, one)


def column(values: PerSlice) -> PerSlice:
    """Add a last axis of length 1, to go with arrays that have an outcome or a term on theirs."""
    return values[..., None] if isinstance(values, np.ndarray) else values
