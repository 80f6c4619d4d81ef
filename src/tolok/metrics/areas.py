"""ROC-AUC and average precision, for two classes or averaged over more."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Literal

import numpy as np

from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.errors import InputError
from tolok.core.states.sorting import areas_of
from tolok.io.columns.numbers import to_floats
from tolok.io.readers.table import Column
from tolok.metrics.curves import NO_POSITIVES, auc, roc_of, swept
from tolok.metrics.reading import (
    Targets,
    column_codes,
    columns_of,
    flat_numbers,
    require_one_of,
    score_labels,
    targets_of,
    weights,
)
from tolok.metrics.types import ArrayLike, Label, Score
from tolok.metrics.undefined import warn, warn_undefined
from tolok.tasks.classification import rank_metrics as formulas

Average = Literal["micro", "macro", "weighted", "samples"] | None
AVERAGES = ("micro", "macro", "weighted", "samples", None)
OneClass = Callable[[Bools, Floats, Floats | None], float]


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: Literal["raise", "ovr", "ovo"] = "raise",
    labels: ArrayLike | None = None,
) -> Score:
    """The chance that a positive case outscores a negative one. Of two classes, the greater is positive."""
    require_one_of("average", average, AVERAGES)
    require_one_of("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if max_fpr is not None and not 0 < max_fpr <= 1:
        raise InputError(f"max_fpr must be above 0 and at most 1, not {max_fpr!r}.")
    truth, score = columns_of(y_true=y_true, y_score=y_score)
    targets, weight = targets_of(truth), weights(sample_weight, len(truth))
    area = _roc_auc if max_fpr is None or max_fpr == 1 else partial(_partial_roc_auc, max_fpr=max_fpr)
    if targets.kind == "binary" and score.values.shape[1:] <= (2,):
        return area(targets.holds(targets.classes[-1]), flat_numbers(score), weight)
    if targets.kind == "multilabel-indicator":
        return _averaged(area, targets.codes[0], to_floats(score), weight, average)
    if area is not _roc_auc:
        raise InputError("Partial AUC computation not available in multiclass setting. Leave out max_fpr.")
    if multi_class == "raise":
        raise InputError("multi_class must be in ('ovo', 'ovr') when there are more than two classes.")
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'.")
    codes, chances = _probabilities(targets, score, labels)
    if multi_class == "ovr":
        require_one_of("average", average, ("micro", "macro", "weighted", None))
        return _averaged(area, _one_hot(codes, chances.shape[1]), chances, weight, average)
    require_one_of("average", average, ("macro", "weighted"))
    if weight is not None:
        raise InputError("sample_weight is not supported for multiclass one-vs-one ROC AUC. Use 'ovr'.")
    return _one_against_one(codes, chances, average == "weighted")


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average = "macro",
    pos_label: Label | None = 1,
    sample_weight: ArrayLike | None = None,
) -> Score:
    """Precision averaged over every level of recall, without interpolation."""
    require_one_of("average", average, AVERAGES)
    truth, score = columns_of(y_true=y_true, y_score=y_score)
    targets, weight = targets_of(truth), weights(sample_weight, len(truth))
    if targets.kind == "binary":
        targets.require_class(pos_label)
        return _average_precision(targets.holds(pos_label), flat_numbers(score), weight)
    if pos_label != 1:
        raise InputError(f"Parameter pos_label is fixed to 1 for {targets.kind} y_true. Leave it out.")
    codes = targets.codes[0]
    sets = codes if codes.ndim == 2 else _one_hot(column_codes(targets, None, score), len(targets.classes))
    return _averaged(_average_precision, sets, to_floats(score), weight, average)


def _roc_auc(positive: Bools, score: Floats, weight: Floats | None) -> float:
    areas = areas_of(positive, score, weight)
    return float(formulas.roc_auc(areas)) if areas.positives and areas.negatives else _no_auc()


def _no_auc() -> float:
    warn_undefined("Only one class is present in y_true, so ROC AUC is undefined, and NaN.")
    return math.nan


def _partial_roc_auc(positive: Bools, score: Floats, weight: Floats | None, max_fpr: float) -> float:
    """The area up to `max_fpr`, rescaled so that chance is 0.5 and perfection 1 (McClish, 1989)."""
    counts = swept(positive, score, weight)[1]
    if not (counts.tp[-1] and counts.fp[-1]):
        return _no_auc()
    fpr, tpr = roc_of(counts)
    stop = int(np.searchsorted(fpr, max_fpr, "right"))
    edge = np.interp(max_fpr, fpr[stop - 1 : stop + 1], tpr[stop - 1 : stop + 1])
    area, chance = auc(np.append(fpr[:stop], max_fpr), np.append(tpr[:stop], edge)), max_fpr**2 / 2
    return (1 + (area - chance) / (max_fpr - chance)) / 2


def _average_precision(positive: Bools, score: Floats, weight: Floats | None) -> float:
    areas = areas_of(positive, score, weight)
    if not areas.positives:
        warn(NO_POSITIVES)
        return 0.0
    return float(formulas.average_precision(areas))


def _averaged(area: OneClass, sets: Bools, score: Floats, weight: Floats | None, average: Average) -> Score:
    if score.shape != sets.shape:
        raise InputError(f"y_score needs a column per class: the shape {sets.shape}, not {score.shape}.")
    if average == "micro":
        return area(sets.ravel(), score.ravel(), None if weight is None else weight.repeat(sets.shape[1]))
    if average == "samples":
        values, shares = [area(*row, None) for row in zip(sets, score, strict=True)], weight
    else:
        shares = None
        if average == "weighted":
            shares = sets.sum(axis=0) if weight is None else np.einsum("ij,i->j", sets, weight)
            if not shares.any():
                return 0.0
        values = [area(*column, weight) for column in zip(sets.T, score.T, strict=True)]
    if average is None:
        return np.array(values)
    return float(np.average(values if shares is None else np.where(shares > 0, values, 0), weights=shares))


def _probabilities(targets: Targets, score: Column, labels: ArrayLike | None) -> tuple[Ints, Floats]:
    chances = to_floats(score)
    if chances.ndim != 2 or not np.allclose(1, chances.sum(axis=1)):
        raise InputError(
            "Target scores need to be probabilities for multiclass roc_auc: each row must add up to 1."
        )
    return column_codes(targets, score_labels(labels, targets), score), chances


def _one_hot(codes: Ints, classes: int) -> Bools:
    return (np.arange(classes, dtype=codes.dtype)[:, None] == codes).T  # each class's rows lie together


def _one_against_one(codes: Ints, chances: Floats, weighted: bool) -> float:
    """The mean over pairs of classes, each on its own rows (Hand and Till, 2001)."""
    members = {code: np.flatnonzero(codes == code) for code in np.unique(codes)}
    if len(members) < 2:
        return _no_auc()
    values, sizes = [], []
    for pair in combinations(members, 2):
        rows = np.concatenate([members[code] for code in pair])
        values.append(sum(_roc_auc(codes[rows] == code, chances[rows, code], None) for code in pair) / 2)
        sizes.append(len(rows))
    return float(np.average(values, weights=sizes if weighted else None))
