"""What a metric can tell `stats` about its own spread, and the arithmetic of independent units."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.elementwise import PerSlice, column, larger, smaller, where
from tolok.core.states.outcomes import Outcomes, is_one_each, sum_by
from tolok.core.states.scores import SlicedScores
from tolok.core.states.sums import Sums
from tolok.core.tuning import FURTHEST, NORMAL, SMALL, STRETCH

OfState = TypeVar("OfState", bound=Callable[..., Any])


class Influence(NamedTuple):
    slope: Floats | None  # of the metric in each outcome's weight; without it, the metric is resampled
    bias: PerSlice = 0.0  # by how much a test set of this size overstates the metric
    shortfall: float = 0.0  # and by how much it may understate it besides


class PseudoObservation(NamedTuple):
    """The value if every unit were as low, or as high, as the sample suggests that one can be."""

    low: PerSlice
    high: PerSlice


def once_per_state(function: OfState) -> OfState:
    """Cache a function's value on the state, since several metrics ask for it in every slice."""

    @wraps(function)
    def kept(state: Any, *arguments: Any) -> Any:
        found, key = vars(state).setdefault("_found", {}), (function.__name__, *arguments)
        if key not in found:
            found[key] = function(state, *arguments)
        return found[key]

    return cast(OfState, kept)


def per_unit(state: Outcomes, values: Floats) -> Floats:
    """Weighted values per group or, without groups, such that their squares add up as the rows' would."""
    if state.unit is None:
        return values if is_one_each(state.square) else values * np.sqrt(state.square)
    return np.bincount(state.unit, values * state.weight)


def sum_of_squares(values: Floats) -> float:
    return float(np.einsum("i,i", values, values))  # not BLAS, whose order depends on the number of cores


def variance_of(state: Outcomes | Sums, deviations: Floats) -> PerSlice:
    """The sum of the squared deviations, within each slice if the state has several."""
    if isinstance(state, SlicedScores):
        return state.summed(deviations * deviations)
    return np.einsum("...i,...i", deviations, deviations)


def sum_of_cubes(state: Outcomes, values: Floats) -> PerSlice:
    """The sum over units of their weighted values, cubed. Rows of one outcome are taken to weigh alike."""
    if state.unit is not None:
        return (per_unit(state, values) ** 3).sum()
    weights = state.count if is_plain(state) else np.nan_to_num(state.square**2 / state.weight)
    return (values * values * values * weights).sum(axis=-1)


def is_plain(state: Outcomes) -> bool:
    """Whether the weights are counts of independent rows."""
    return state.unit is None and state.is_unweighted


def squares_by(state: Outcomes, values: Floats | float, kind: Array, kinds: int, at: Ints | slice) -> Floats:
    """For the outcomes `at`, each of a `kind`: the sum over units of their weighted values, squared."""
    if state.unit is None:
        return sum_by(kind, state.square[..., at] * np.square(values), kinds)
    unit, weighted = state.unit[at], state.weight[at] * values
    units = int(unit.max(initial=0)) + 1
    keys = np.multiply(kind, units, dtype=np.int64)
    keys += unit
    if kinds * units < 8 * len(keys):
        sums = np.bincount(keys, weighted, kinds * units).reshape(kinds, units)
        return np.einsum("ij,ij->i", sums, sums)
    found, keys = np.unique(keys, return_inverse=True)
    return np.bincount(found // units, np.bincount(keys, weighted) ** 2, kinds)


def unit_weights(state: Outcomes, kind: Array, kinds: int, at: Ints | slice = slice(None)) -> Floats:
    """What one independent unit weighs among each kind of outcome. Their weight over this is their size."""
    weight = sum_by(kind, state.weight[..., at], kinds)
    return np.divide(
        squares_by(state, 1.0, kind, kinds, at), weight, out=np.full(weight.shape, 1e-300), where=weight > 0
    )


@once_per_state
def size_of(state: Outcomes | Sums) -> PerSlice:
    """How many independent units of equal weight all the cases are worth (Kish, 1965)."""
    if isinstance(state, Sums):
        return state.weight**2 / summed_squares(state, np.eye(len(state.names) + 1)[0])
    if state.unit is None:
        return state.summed(state.weight) ** 2 / state.summed(state.square)
    return state.weight.sum() ** 2 / sum_of_squares(np.bincount(state.unit, state.weight))


def summed_squares(sums: Sums, blend: Floats) -> PerSlice:
    """The sum over units of the square of a blend of their terms."""
    used = np.flatnonzero(np.atleast_2d(blend).any(axis=0))  # a term that is not needed may have overflowed
    blend = blend[..., used]
    if sums.by_unit is not None:
        return sum_of_squares(np.einsum("ij,j", sums.by_unit[:, used], blend))
    assert sums.products is not None
    return larger(0.0, np.einsum("...i,...ij,...j", blend, sums.products[..., used[:, None], used], blend))


def about_mean(sums: Sums, name: str) -> Floats:
    """The blend that gives a term's distance from its mean."""
    blend = np.zeros(sums.totals.shape)
    blend[..., 0], blend[..., 1 + sums.names.index(name)] = -sums.mean(name), 1
    return blend


def third_moment(sums: Sums, name: str) -> PerSlice:
    """The third central moment of a term's mean. None for a tally that was saved without it."""
    at, mean = 1 + sums.names.index(name), sums.mean(name)
    if sums.by_unit is not None:
        deviations = (sums.by_unit[:, at] - mean * sums.by_unit[:, 0]) / sums.weight
        return (deviations * deviations * deviations).sum()
    if sums.cubes is None or sums.products is None:
        return None
    squared_weights, first, second = (sums.products[..., *cell] for cell in ((0, 0), (0, at), (at, at)))
    central = sums.cubes[..., at] - mean * (3 * second - mean * (3 * first - mean * squared_weights))
    return central * squared_weights / sums.weight**4


def small_sample_margin(size: PerSlice) -> PerSlice:
    """1 for a sample too small to show how extreme a unit can be. It fades quickly in a larger one."""
    return smaller(1.0, SMALL / size) ** 2


def tail_inflation(
    share: PerSlice, unevenness: PerSlice, size: PerSlice, most: PerSlice = FURTHEST
) -> PerSlice:
    """How many times the worst unit an unseen one is taken to be.

    `share` is the worst unit's part of the total, and `unevenness` the units' mean square over their
    squared mean. Both are large when the tail is heavy.
    """
    factor = STRETCH * share * unevenness * larger(unevenness, NORMAL) + small_sample_margin(size)
    return smaller(most, larger(1.0, factor))


def worst_unit(sums: Sums, name: str) -> PerSlice:
    """The highest row or group in a term."""
    if sums.by_unit is None:
        return sums.peak(name)
    excess = np.einsum("ij,j", np.nan_to_num(sums.by_unit), about_mean(sums, name)).max()
    return sums.mean(name) + excess * size_of(sums) / sums.weight


def tail_inflation_of(sums: Sums, name: str, most: PerSlice = FURTHEST) -> PerSlice:
    """The `tail_inflation` of a term that is never negative."""
    return smaller(most, _unlimited_inflation(sums, name))


@once_per_state
def _unlimited_inflation(sums: Sums, name: str) -> PerSlice:
    mean, size = sums.mean(name), size_of(sums)
    with np.errstate(all="ignore"):
        unevenness = 1 + size * summed_squares(sums, about_mean(sums, name) / column(sums.total(name)))
        trusted = size if sums.by_unit is None else SMALL  # an unseen group may be larger as well as worse
        share = worst_unit(sums, name) / mean / size
        return where(mean > 0, tail_inflation(share, unevenness, trusted, np.inf), 1.0)


def furthest(sums: Sums, name: str, most: PerSlice = FURTHEST) -> PerSlice:
    return worst_unit(sums, name) * tail_inflation_of(sums, name, most)
