"""Log loss and the Brier score."""

from typing import Literal

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError
from tolok.core.states.sums import Sums
from tolok.io.columns.cells import plain_values
from tolok.io.columns.numbers import to_floats
from tolok.io.readers.table import Column
from tolok.metrics.reading import (
    Targets,
    column_codes,
    columns_of,
    listed,
    positive_class,
    require_one_of,
    sorted_labels,
    targets_of,
    weights,
)
from tolok.metrics.types import ArrayLike, Label
from tolok.metrics.undefined import warn
from tolok.tasks.classification import cases


def log_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike | None = None,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    y_pred: ArrayLike = "deprecated",
) -> float:
    """The mean of minus the log of the truth's probability. Columns are the classes in sorted order."""
    if not isinstance(y_pred, str):
        if y_proba is not None:
            raise InputError("Cannot use both `y_pred` and `y_proba`, which is its new name.")
        warn("`y_pred` was renamed to `y_proba`. Use that.", FutureWarning)
        y_proba = y_pred
    truth, score = columns_of(y_true=y_true, y_proba=y_proba)
    chances, tiny = _chances(score), _precision(score)
    happened = _outcomes(targets_of(truth), labels, score, chances)
    if tiny > cases.TINY:
        chances = chances.clip(tiny, 1 - tiny)
    sums = _sums(happened, chances, weights(sample_weight, len(truth)))
    return float(sums.mean("log_loss") if normalize else sums.total("log_loss"))


def brier_score_loss(
    y_true: ArrayLike,
    y_proba: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label | None = None,
    labels: ArrayLike | None = None,
    scale_by_half: bool | Literal["auto"] = "auto",
) -> float:
    """The mean squared gap between probabilities and outcomes, summed over classes and, for two, halved."""
    require_one_of("scale_by_half", scale_by_half, ("auto", True, False))
    truth, score = columns_of(y_true=y_true, y_proba=y_proba)
    targets, chances = targets_of(truth), _chances(score)
    if chances.ndim == 2:
        happened = _outcomes(targets, labels, score, chances)
    else:
        targets.require("binary")
        if (
            pos_label is None
            and not isinstance(targets.classes[0], str)
            and targets.classes[-1] not in (-1, 0)
        ):
            pos_label = targets.classes[-1]
        happened = targets.holds(positive_class(targets, pos_label))
    brier = float(_sums(happened, chances, weights(sample_weight, len(truth))).mean("brier"))
    both_sides = brier if chances.ndim == 2 else 2 * brier
    halved = chances.shape[1:] <= (2,) if scale_by_half == "auto" else scale_by_half
    return both_sides / 2 if halved else both_sides


def _sums(happened: Array, chances: Floats, weight: Floats | None) -> Sums:
    return cases.loss_sums(happened, chances, weight, None, False)


def _chances(score: Column) -> Floats:
    chances = to_floats(score)
    if chances.min() < 0 or chances.max() > 1:
        raise InputError(
            f"y_proba contains values from {chances.min():g} to {chances.max():g}, outside 0 to 1."
        )
    return chances


def _precision(score: Column) -> float:
    """A probability of 0 counts as the smallest step that its own type can tell from 1."""
    values = plain_values(score)
    own_type = isinstance(values, np.ndarray) and values.dtype in (np.float16, np.float32)
    return float(np.finfo(values.dtype).eps) if own_type else cases.TINY


def _outcomes(targets: Targets, labels: ArrayLike | None, score: Column, chances: Floats) -> Array:
    """Each row's true column or, beside a single column, whether the row is of the greater class."""
    if targets.kind == "multilabel-indicator":
        sets = targets.codes[0]
        if (sets.sum(axis=1) != 1).any():
            raise InputError("As a matrix, y_true must mark exactly one class in each row.")
        targets, labels = Targets([sets.argmax(axis=1)], targets.classes), None
    classes = None if labels is None else listed(labels, targets)
    if classes and classes != sorted_labels(classes):
        warn(f"Labels passed were {classes}, but the columns of y_proba are taken to be in sorted order.")
    if classes is None and len(targets.classes) == 1:
        raise InputError("y_true contains only one label. List every class in labels.")
    codes = column_codes(targets, classes, score)
    if chances.ndim == 1:
        return codes == 1
    if np.abs(np.einsum("ij->i", chances) - 1).max() > _precision(score) ** 0.5 + 1e-8:
        warn("The y_prob values do not sum to one, as probabilities over the classes must.")
    return codes
