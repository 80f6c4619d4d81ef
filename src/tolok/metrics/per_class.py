"""Precision, recall and their kin: one value per class, and then an average."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.errors import InputError
from tolok.core.metric import quotient
from tolok.core.states.confusion import ConfusionCounts, Counts, count_two_classes
from tolok.core.states.outcomes import Ratio
from tolok.metrics.reading import Targets, counts_like, labelled, listed, require_one_of
from tolok.metrics.types import ArrayLike, Label, Score
from tolok.metrics.undefined import warn, warn_undefined
from tolok.tasks.classification import label_metrics as formulas

Average = Literal["binary", "micro", "macro", "weighted", "samples"] | None
ZeroDivision = Literal["warn"] | float
AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)


class Rate(NamedTuple):
    name: str
    formula: Callable[[Counts], Any]
    lacking: str  # what there is none of where it is undefined


PRECISION = Rate("precision", formulas.precision, "predicted")
RECALL = Rate("recall", formulas.recall, "true")
F1 = Rate("f-score", formulas.f1, "true nor predicted")
JACCARD = Rate("jaccard", lambda c: Ratio(c.tp, c.actual + c.fp), "true or predicted")


def f_score(beta: float) -> Rate:
    if not beta >= 0:
        raise InputError(f"beta must be 0 or more, not {beta!r}.")
    if beta in (0, math.inf):
        return (RECALL if beta else PRECISION)._replace(name="")  # these two never warn as an F-score
    return F1._replace(formula=partial(formulas.fbeta, beta=beta))


class Counted(NamedTuple):
    """The counts of each class, or of each row, and how to average over them."""

    counts: Counts
    average: Average
    weights: Floats | None = None

    def score(self, rate: Rate, zero_division: ZeroDivision, warns: bool = True) -> Score:
        stand_in = 0.0 if zero_division == "warn" else zero_division
        if stand_in not in (0, 1) and stand_in == stand_in:
            raise InputError(f"zero_division must be 'warn', 0, 1 or NaN, not {zero_division!r}.")
        with np.errstate(all="ignore"):
            values = quotient(rate.formula(self.counts))
        if math.isnan(values.sum()):
            values = np.where(np.isnan(values), stand_in, values)
            if warns and rate.name and zero_division == "warn":
                self._warn(rate, values.size)
        if self.average is None:
            return values
        return float(values) if values.ndim == 0 else self._mean(values)

    def _mean(self, values: Floats) -> float:
        kept = ~np.isnan(values)
        weights = kept if self.weights is None else kept * self.weights
        weights = weights if weights.any() else kept
        return float((values * weights)[kept].sum() / weights.sum()) if kept.any() else math.nan

    def _warn(self, rate: Rate, size: int) -> None:
        each, members = ("samples", "labels") if self.average == "samples" else ("labels", "samples")
        warn_undefined(
            f"{rate.name.capitalize()} is ill-defined and being set to 0.0 "
            f"{'due to' if size == 1 else f'in {each} with'} no {rate.lacking} {members}. "
            "Choose another value with zero_division."
        )


def counted(state: ConfusionCounts, places: Ints | None, average: Average) -> Counted:
    """The counts of the chosen classes.

    `places` picks classes by position; -1 is one that the data does not hold.
    """
    if average == "samples":
        return Counted(_by_row(state.truth, state.pred, places), average, state.weight)
    counts = state.by_class
    if places is not None:
        absent = (0.0, 0.0, 0.0, state.total())
        counts = Counts(*(np.append(own, last)[places] for own, last in zip(counts, absent, strict=True)))
    if average in ("micro", "binary"):
        counts = Counts(*(own.sum() for own in counts))
    return Counted(counts, average, counts.actual if average == "weighted" else None)


def _by_row(truth: Array, pred: Array, places: Ints | None) -> Counts:
    if truth.ndim == 1:
        raise InputError("Samplewise metrics are not available outside of multilabel classification.")
    if places is not None:
        truth, pred = truth[:, places], pred[:, places]
    tp, actual, predicted = (np.count_nonzero(sets, axis=1) for sets in (truth & pred, truth, pred))
    return Counts(tp, predicted - tp, actual - tp, truth.shape[1] - actual - predicted + tp)


def places_of(targets: Targets, labels: Sequence[Label] | None) -> Ints | None:
    if labels is None:
        return None
    places = targets.positions(labels)
    if places.min() < 0 and targets.kind == "multilabel-indicator":
        raise InputError(f"All labels must be in [0, {len(targets.classes)}): they number the columns.")
    return places


def _count(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    labels: ArrayLike | None,
    pos_label: Label | None,
    average: Average,
    sample_weight: ArrayLike | None,
) -> Counted:
    require_one_of("average", average, AVERAGES)
    targets, weight = labelled(y_true, y_pred, sample_weight)
    if average != "binary":
        if pos_label not in (None, 1):
            warn(
                f"Note that pos_label ({pos_label!r}) is ignored unless average='binary'. Use labels instead."
            )
        chosen = None if labels is None else listed(labels, targets)
        return counted(targets.cells(weight), places_of(targets, chosen), average)
    if targets.kind != "binary":
        raise InputError(
            f"Target is {targets.kind} but average='binary'. Choose 'micro', 'macro', 'weighted' or None."
        )
    targets.require_class(pos_label)
    counts = count_two_classes(targets.codes[0], targets.codes[1], weight)
    first = targets.classes[0]
    is_first = pos_label == first or str(pos_label) == str(first)  # scikit-learn takes 1 for a lone "1"
    return Counted(Counts(*reversed(counts)) if is_first else counts, average)


def precision_recall_fscore_support(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Score, Score, Score, Array | None]:
    """Precision, recall, F-score and, unless they are averaged, the true cases of each class."""
    found = _count(y_true, y_pred, labels, pos_label, average, sample_weight)
    precision, recall, f = (
        found.score(rate, zero_division, rate.name in warn_for) for rate in (PRECISION, RECALL, f_score(beta))
    )
    return precision, recall, f, None if average else counts_like(found.counts.actual, sample_weight)


def precision_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Score:
    """Of the cases that the model flagged, the share that really are positive."""
    return _count(y_true, y_pred, labels, pos_label, average, sample_weight).score(PRECISION, zero_division)


def recall_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Score:
    """Of the cases that really are positive, the share that the model found."""
    return _count(y_true, y_pred, labels, pos_label, average, sample_weight).score(RECALL, zero_division)


def f1_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Score:
    """The harmonic mean of precision and recall."""
    return _count(y_true, y_pred, labels, pos_label, average, sample_weight).score(F1, zero_division)


def fbeta_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Score:
    """Like F1, with recall counting `beta` times as much as precision."""
    return _count(y_true, y_pred, labels, pos_label, average, sample_weight).score(
        f_score(beta), zero_division
    )


def jaccard_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> Score:
    """Of the cases that are positive or were flagged, the share that are both."""
    return _count(y_true, y_pred, labels, pos_label, average, sample_weight).score(JACCARD, zero_division)


def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    samplewise: bool = False,
) -> Array:
    """[[tn, fp], [fn, tp]] for each class against the rest or, `samplewise`, for each row."""
    targets, weight = labelled(y_true, y_pred, sample_weight)
    places = places_of(targets, None if labels is None else listed(labels, targets))
    if samplewise:
        c, scale = _by_row(targets.codes[0], targets.codes[1], places), 1 if weight is None else weight
    else:
        c, scale = counted(targets.cells(weight), places, None).counts, 1
    return counts_like((np.stack([c.tn, c.fp, c.fn, c.tp]) * scale).T.reshape(-1, 2, 2), sample_weight)
