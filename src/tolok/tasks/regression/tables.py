"""A regressor's tables."""

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.core.family import Columns, TableMaker
from tolok.core.tally import Tally
from tolok.tasks.regression.cases import Predicted

SQUARES = 32  # along each axis: with more, the page of three models could pass 1.5 MB
TAIL = 0.001


def available() -> dict[str, TableMaker]:
    return {
        "predicted": predicted,
        "residuals": residuals,
        "error_spread": error_spread,
        "mistakes": mistakes,
    }


def predicted(tally: Tally) -> Columns:
    """The cases in each square of a grid of actual against predicted values."""
    cases: Predicted = tally.rows()
    edges = _edges(SQUARES, cases.truth, cases.pred)
    return _grid(cases, actual=(cases.truth, edges), predicted=(cases.pred, edges))


def residuals(tally: Tally) -> Columns:
    """Likewise for the prediction against its error, which is the prediction minus the truth."""
    cases: Predicted = tally.rows()
    error = cases.pred - cases.truth
    return _grid(
        cases, predicted=(cases.pred, _edges(SQUARES, cases.pred)), error=(error, _edges(SQUARES, error))
    )


def error_spread(tally: Tally) -> Columns:
    cases: Predicted = tally.rows()
    error = cases.pred - cases.truth
    edges = _edges(int(np.clip(1.5 * np.sqrt(len(error)), 5, SQUARES)), error)
    return {
        "low": edges[:-1],
        "high": edges[1:],
        "cases": np.bincount(_bin(error, edges), cases.weight, len(edges) - 1),
    }


def mistakes(tally: Tally) -> Columns:
    """Largest error first."""
    cases: Predicted = tally.rows()
    error = cases.pred - cases.truth
    at = np.argsort(-np.abs(error), kind="stable")[: np.count_nonzero(error)]
    return cases.identify(at) | {"truth": cases.truth[at], "predicted": cases.pred[at], "error": error[at]}


def _edges(bins: int, *values: Floats) -> Floats:
    """The edges of equal bins. The rarest extremes fall in the end bins, so that none flattens the rest."""
    beyond = int(len(values[0]) * TAIL)
    ends = np.array([np.partition(each, [beyond, -1 - beyond])[[beyond, -1 - beyond]] for each in values])
    low, high = ends.min(), ends.max()
    margin = 0.0 if high > low else max(abs(low) / 2, 0.5)
    return np.linspace(low - margin, high + margin, bins + 1)


def _bin(values: Floats, edges: Floats) -> Ints:
    share = (values.clip(edges[0], edges[-1]) - edges[0]) / (edges[-1] - edges[0])
    return np.minimum((share * (len(edges) - 1)).astype(np.int64), len(edges) - 2)


def _grid(cases: Predicted, **axes: tuple[Floats, Floats]) -> Columns:
    """The centre of each square that holds a case, and how many it holds."""
    across, up = (_bin(*axis) for axis in axes.values())
    held = np.bincount(across * SQUARES + up, cases.weight)
    used = np.flatnonzero(held)
    places = zip(axes.items(), np.divmod(used, SQUARES), strict=True)
    return {name: (edges[at] + edges[at + 1]) / 2 for (name, (_, edges)), at in places} | {
        "cases": held[used]
    }


def changed_cases(first: Tally, other: Tally) -> Columns:
    """Those that got most worse come first."""
    old, new = first.cases, other.cases
    assert isinstance(old, Predicted) and isinstance(new, Predicted)
    growth = np.abs(new.pred - old.truth) - np.abs(old.pred - old.truth)
    at = np.flatnonzero(old.pred != new.pred)
    at = at[np.argsort(-growth[at], kind="stable")]
    values = {"truth": old.truth, "before": old.pred, "after": new.pred, "error_change": growth}
    return old.identify(at) | {name: column[at] for name, column in values.items()}
