"""Metrics on the whole confusion matrix."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError
from tolok.core.metric import quotient
from tolok.core.states.confusion import ConfusionCounts, Counts
from tolok.metrics.reading import (
    NO_MEASURE,
    Targets,
    counts_like,
    is_between,
    labelled,
    listed,
    require_one_of,
)
from tolok.metrics.types import ArrayLike, Label
from tolok.metrics.undefined import warn, warn_undefined
from tolok.tasks.classification import label_metrics as formulas

MOST_CELLS = 2_500_000_000  # 50,000 classes; more than that is a column of ids


def accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """The share of rows that are wholly right or, without `normalize`, their number."""
    right, rows = _right(y_true, y_pred, sample_weight)
    return right / rows if normalize else right


def zero_one_loss(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """The share of rows that are not wholly right or, without `normalize`, their number."""
    right, rows = _right(y_true, y_pred, sample_weight)
    return 1 - right / rows if normalize else rows - right


def _right(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None) -> tuple[float, float]:
    targets, weight = labelled(y_true, y_pred, sample_weight)
    right, rows = formulas.accuracy(targets.cells(weight), NO_MEASURE)
    return float(right), float(rows)


def hamming_loss(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """The share of labels that are wrong."""
    targets, weight = labelled(y_true, y_pred, sample_weight)
    state = targets.cells(weight)
    wrong = (state.truth != state.pred).reshape(len(state), -1).mean(axis=1)
    return float(state.total(wrong) / state.total())


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: Literal["true", "pred", "all"] | None = None,
) -> Array:
    """Counts with a row per true class and a column per predicted one, sorted or in the order of `labels`."""
    require_one_of("normalize", normalize, ("true", "pred", "all", None))
    matrix = _square(_cells(y_true, y_pred, labels, sample_weight))
    if normalize is None:
        return counts_like(matrix, sample_weight)
    totals = matrix.sum(axis={"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
    return np.divide(matrix, totals, out=matrix, where=totals != 0)


def balanced_accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None, adjusted: bool = False
) -> float:
    """The mean of each true class's recall. `adjusted` rescales it so that chance is 0."""
    counts = _cells(y_true, y_pred, None, sample_weight).by_class
    present = np.count_nonzero(counts.actual)
    if present < len(counts.tp):
        warn("y_pred contains classes not in y_true")
    with np.errstate(all="ignore"):
        value = formulas.balanced_accuracy(counts)
        return float((value * present - 1) / (present - 1) if adjusted else value)


def matthews_corrcoef(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The correlation between predictions and truth; 0 if either holds one class."""
    counts = _cells(y_true, y_pred, None, sample_weight).by_class
    if min(np.count_nonzero(counts.actual), np.count_nonzero(counts.predicted)) < 2:
        return 0.0
    return float(formulas.mcc(counts))


def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Agreement beyond chance. With `weights`, classes that lie further apart disagree more."""
    require_one_of("weights", weights, ("linear", "quadratic", None))
    if abs(replace_undefined_by) > 1:
        raise InputError(f"replace_undefined_by must be from -1 to 1, or NaN, not {replace_undefined_by!r}.")
    state = _cells(y1, y2, labels, sample_weight)
    counts = state.by_class
    if np.count_nonzero(counts.actual + counts.predicted) < 2:
        warn_undefined(
            "`y1`, `y2` and `labels` have only one label in common, or none, so kappa is undefined. "
            f"It is set to replace_undefined_by, which is {replace_undefined_by}."
        )
        return replace_undefined_by
    if weights is None:
        return float(formulas.kappa(counts))
    place = np.arange(state.classes)
    distance = np.abs(place[:, None] - place) ** (1 if weights == "linear" else 2)
    by_chance = (distance * np.outer(counts.actual, counts.predicted)).sum() / state.total()
    return float(1 - state.total(distance[state.truth, state.pred]) / by_chance)


def class_likelihood_ratios(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float | dict[str, float] = np.nan,
) -> tuple[float, float]:
    """By how much a positive prediction, and a negative one, multiply the odds of the positive class.

    That class is the greater label, or the second of `labels`.
    """
    plus, minus = _stand_ins(replace_undefined_by)
    state = _cells(y_true, y_pred, labels, sample_weight, kinds=("binary",))
    if state.classes != 2:
        raise InputError(
            f"Likelihood ratios need two classes, not {state.classes}. Give labels=[negative, positive]."
        )
    (tn, fp), (fn, tp) = _square(state)
    counts = Counts(tp=tp, fp=fp, fn=fn, tn=tn)
    if not counts.actual:
        warn_undefined("No samples of the positive class are present in `y_true`, so no ratio is defined.")
    if fp:
        plus = quotient(formulas.recall(counts)) / quotient(formulas.fpr(counts))
    else:
        cause = "" if tp else "No samples were predicted for the positive class and "
        warn_undefined(f"{cause}`positive_likelihood_ratio` is ill-defined and set to {plus}.")
    if tn:
        minus = quotient(formulas.fnr(counts)) / quotient(formulas.specificity(counts))
    else:
        warn_undefined(f"`negative_likelihood_ratio` is ill-defined and set to {minus}.")
    return float(plus), float(minus)


def _stand_ins(given: float | dict[str, float]) -> tuple[Any, Any]:
    """The values that `replace_undefined_by` gives to the positive and the negative likelihood ratio."""
    plus, minus = (given.get("LR+"), given.get("LR-")) if isinstance(given, dict) else (given, given)
    for value, low, high in ((plus, 1, math.inf), (minus, 0, 1)):
        if not (is_between(value, low, high) or (isinstance(value, float) and math.isnan(value))):
            raise InputError(
                "replace_undefined_by must be NaN, 1.0, or a dict with 'LR+' (1 or more, or NaN) and 'LR-' "
                f"(0 to 1, or NaN), not {given!r}."
            )
    return plus, minus


def _cells(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike | None,
    sample_weight: ArrayLike | None,
    kinds: Sequence[str] = ("binary", "multiclass"),
) -> ConfusionCounts:
    targets, weight = labelled(y_true, y_pred, sample_weight)
    targets.require(*kinds)
    state = targets.cells(weight)
    if labels is not None:
        state = _among(state, targets, listed(labels, targets))
    if state.classes == 1:
        warn("A single label was found in 'y_true' and 'y_pred'. List every known class in labels.")
    return state


def _among(state: ConfusionCounts, targets: Targets, labels: Sequence[Label]) -> ConfusionCounts:
    """The cells of these classes alone, numbered in their order."""
    places = targets._replace(classes=labels).positions(targets.classes)
    truth, pred = places[state.truth], places[state.pred]
    if truth.max() < 0:
        raise InputError("At least one label specified must be in y_true.")
    kept = (truth >= 0) & (pred >= 0)
    return ConfusionCounts(
        truth=truth[kept],
        pred=pred[kept],
        classes=len(labels),
        count=state.count[kept],
        weight=state.weight[kept],
        square=state.square[kept],
    )


def _square(state: ConfusionCounts) -> Floats:
    if state.classes**2 > MOST_CELLS:
        raise InputError(
            f"{state.classes:,} classes are too many for a square matrix. If these are ids, pass the labels "
            "instead; otherwise choose some with labels=, or use multilabel_confusion_matrix."
        )
    matrix = np.zeros((state.classes, state.classes))
    matrix[state.truth, state.pred] = state.weight
    return matrix
