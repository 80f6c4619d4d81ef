"""Metrics on the order of the scores within each row: top-k accuracy and discounted cumulative gain."""

import math
from numbers import Integral

import numpy as np

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.errors import InputError
from tolok.io.columns.numbers import to_floats
from tolok.metrics.reading import column_codes, columns_of, is_between, score_labels, targets_of, weights
from tolok.metrics.types import ArrayLike
from tolok.metrics.undefined import warn_undefined
from tolok.tasks.classification.top_k import places_of


def top_k_accuracy_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
) -> float:
    """The share of rows whose class is among the `k` highest scores or, without `normalize`, their number."""
    _require_k(k)
    truth, score = columns_of(y_true=y_true, y_score=y_score)
    targets, scores, weight = targets_of(truth), to_floats(score), weights(sample_weight, len(truth))
    targets.require("binary", "multiclass")
    codes = column_codes(targets, score_labels(labels, targets), score)
    if scores.shape[1:] == (2,):
        raise InputError("`y_true` is binary while y_score is 2d. Pass only the greater label's column.")
    classes = scores.shape[1] if scores.ndim == 2 else 2
    if k >= classes:
        warn_undefined(f"'k' ({k}) greater than or equal to 'n_classes' ({classes}) makes every row a hit.")
    hits = (places_of(codes, scores) if scores.ndim == 2 else _is_wrong(codes, scores)) < k
    total = float(np.count_nonzero(hits) if weight is None else weight[hits].sum())
    return total / float(len(hits) if weight is None else weight.sum()) if normalize else total


def _is_wrong(codes: Ints, score: Floats) -> Bools:
    """Whether the other of two classes comes first. Probabilities are cut at 0.5, and margins at 0."""
    cut = 0.5 if score.min() >= 0 and score.max() <= 1 else 0.0
    return (score > cut) != codes


def dcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    log_base: float = 2,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """The relevance in each row, counting less the lower its score ranks, averaged over the rows."""
    if not is_between(log_base, 0, math.inf) or log_base in (0, math.inf):
        raise InputError(f"log_base must be a finite number above 0, not {log_base!r}.")
    relevance, scores = _lists(y_true, y_score)
    gains = _gains(relevance, scores, _discounts(scores.shape[1], k, log_base), ignore_ties)
    return float(np.average(gains, weights=weights(sample_weight, len(gains))))


def ndcg_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    k: int | None = None,
    sample_weight: ArrayLike | None = None,
    ignore_ties: bool = False,
) -> float:
    """Each row's DCG as a share of the best order's, averaged. A row with nothing relevant counts as 0."""
    relevance, scores = _lists(y_true, y_score)
    if relevance.min() < 0:
        raise InputError(f"ndcg_score needs relevance of 0 or more, and y_true holds {relevance.min():g}.")
    discounts = _discounts(scores.shape[1], k, 2)
    gains = _gains(relevance, scores, discounts, ignore_ties)
    best = (np.sort(relevance)[:, ::-1] * discounts).sum(axis=1)
    shares = np.divide(gains, best, out=np.zeros(len(best)), where=best > 0)
    return float(np.average(shares, weights=weights(sample_weight, len(shares))))


def _lists(y_true: ArrayLike, y_score: ArrayLike) -> tuple[Floats, Floats]:
    relevance, scores = map(to_floats, columns_of(y_true=y_true, y_score=y_score))
    if relevance.ndim != 2 or relevance.shape[1] < 2 or relevance.shape != scores.shape:
        raise InputError(
            "y_true and y_score must be matrices of one shape, with a row per query and a column for each of "
            f"two or more documents. Their shapes are {relevance.shape} and {scores.shape}."
        )
    return relevance, scores


def _discounts(places: int, k: int | None, log_base: float) -> Floats:
    discounts = math.log(log_base) / np.log(np.arange(places) + 2)
    if k is not None:
        _require_k(k)
        discounts[k:] = 0
    return discounts


def _gains(relevance: Floats, scores: Floats, discounts: Floats, ignore_ties: bool) -> Floats:
    """Each row's discounted gain."""
    order = np.argsort(scores)[:, ::-1]
    ranked = np.take_along_axis(relevance, order, axis=1)
    if not ignore_ties:
        ranked = _shared_among_ties(ranked, np.take_along_axis(scores, order, axis=1))
    return (ranked * discounts).sum(axis=1)


def _shared_among_ties(relevance: Floats, scores: Floats) -> Floats:
    """Give each run of equal scores in a row its mean relevance, which averages over the run's orders."""
    begins = np.ones(scores.shape, bool)
    begins[:, 1:] = scores[:, 1:] != scores[:, :-1]
    starts = np.flatnonzero(begins)
    sizes = np.diff(starts, append=scores.size)
    return (np.add.reduceat(relevance.ravel(), starts) / sizes).repeat(sizes).reshape(scores.shape)


def _require_k(k: object) -> None:
    if not isinstance(k, Integral) or int(k) < 1:
        raise InputError(f"k must be a whole number of 1 or more, not {k!r}.")
