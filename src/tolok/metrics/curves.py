"""The ROC, precision-recall and detection error tradeoff curves."""

import numpy as np

from tolok.common.arrays import Array, Bools, Floats
from tolok.common.errors import InputError
from tolok.core.metric import quotient
from tolok.core.states.confusion import Counts
from tolok.core.states.sorting import sort_scores
from tolok.io.columns.cells import is_numeric, plain_values
from tolok.io.readers.table import Column
from tolok.metrics.reading import columns_of, flat_numbers, positive_class, targets_of, weights
from tolok.metrics.types import ArrayLike, Label
from tolok.metrics.undefined import warn, warn_undefined
from tolok.tasks.classification import label_metrics as formulas

NO_POSITIVES = "No positive class found in y_true, recall is set to one for all thresholds."


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """False positive rates, true positive rates, and the thresholds that give them, from infinity down."""
    cuts, counts = _read(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate:
        cuts, counts = _only(cuts, counts, (np.diff(counts.fp, 2) != 0) | (np.diff(counts.tp, 2) != 0))
    return *roc_of(counts), np.append(np.inf, cuts)


def roc_of(counts: Counts) -> tuple[Floats, Floats]:
    rates = []
    for side, formula, flagged in (
        ("negative", formulas.fpr, counts.fp),
        ("positive", formulas.recall, counts.tp),
    ):
        if not flagged[-1]:
            warn_undefined(f"No {side} samples in y_true, so their rate is undefined, and NaN.")
        rates.append(np.append(0.0 if flagged[-1] else np.nan, quotient(formula(counts))))
    return rates[0], rates[1]


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """Precision and recall at each rising threshold, followed by 1 and 0; and those thresholds."""
    cuts, counts = _read(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate:
        cuts, counts = _only(cuts, counts, counts.tp[2:] != counts.tp[:-2])
    precision, recall = quotient(formulas.precision(counts)), quotient(formulas.recall(counts))
    if not counts.tp[-1]:
        warn(NO_POSITIVES)
        recall = np.ones(len(cuts))
    return np.append(precision[::-1], 1.0), np.append(recall[::-1], 0.0), cuts[::-1]


def det_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """False positive rates, false negative rates, and the rising thresholds that give them.

    The curve runs from the last threshold that misses nothing to the first that raises no false alarm.
    """
    cuts, counts = _read(y_true, y_score, pos_label, sample_weight, two_classes=True)
    none_flagged = Counts(tp=0.0, fp=0.0, fn=counts.tp[-1], tn=counts.fp[-1])
    cuts, counts = np.append(np.inf, cuts), Counts(*map(np.append, none_flagged, counts))
    if drop_intermediate:
        cuts, counts = _only(cuts, counts, counts.tp[2:] != counts.tp[:-2])
    shown = slice(np.flatnonzero(counts.fp == 0)[-1], np.argmax(counts.tp == counts.tp[-1]) + 1)
    fpr, fnr = quotient(formulas.fpr(counts)), quotient(formulas.fnr(counts))
    return fpr[shown][::-1], fnr[shown][::-1], cuts[shown][::-1]


def auc(x: ArrayLike, y: ArrayLike) -> float:
    """The area under a curve, by trapezoids. `x` only rises or only falls."""
    across, up = map(_coordinates, columns_of(x=x, y=y))
    if len(across) < 2:
        raise InputError("At least 2 points are needed for the area under a curve.")
    steps = np.diff(across)
    if (steps < 0).any() and (steps > 0).any():
        raise InputError("x is neither increasing nor decreasing. Sort the points by x.")
    return float(np.trapezoid(up, across)) * (-1 if (steps < 0).any() else 1)


def _coordinates(column: Column) -> Floats:
    """One axis of a curve, as floats. An undefined curve is NaN, and so is its area."""
    numbers = np.asarray(column.values, np.float64)
    return numbers if numbers.ndim == 1 else flat_numbers(column)


def swept(positive: Bools, score: Floats, weight: Floats | None) -> tuple[Floats, Counts]:
    """Each distinct score of the rows that weigh anything, highest first, and the counts there."""
    if weight is not None and not weight.all():
        positive, score, weight = (values[weight > 0] for values in (positive, score, weight))
    state = sort_scores([(positive, score)], weight, None)
    cuts = state.thresholds()
    return cuts, state.counts_at(cuts)


def _read(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label | None,
    sample_weight: ArrayLike | None,
    two_classes: bool = False,
) -> tuple[Array, Counts]:
    truth, score = columns_of(y_true=y_true, y_score=y_score)
    targets = targets_of(truth)
    targets.require("binary", *([] if pos_label is None or two_classes else ["multiclass"]))
    if two_classes and len(targets.classes) < 2:
        raise InputError("Only one class is present in y_true. This curve needs rows of both classes.")
    positive = targets.holds(positive_class(targets, pos_label))
    cuts, counts = swept(positive, flat_numbers(score), weights(sample_weight, len(truth)))
    given = plain_values(score)
    return cuts.astype(given.dtype, copy=False) if is_numeric(given) else cuts, counts


def _only(cuts: Array, counts: Counts, inner: Bools) -> tuple[Array, Counts]:
    """The two ends, and these of the points between them."""
    kept = np.ones(len(cuts), bool)
    kept[1:-1] = inner
    return cuts[kept], Counts(*(values[kept] for values in counts))
