"""Classified rows, and the states that are built from them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.indicators import alike, label_column, relabelled, row_sizes
from tolok.common.parallel import SPAN, in_parallel, spans
from tolok.core.caps import capped_sums
from tolok.core.cases import Content, TieOrder
from tolok.core.states.calibration import Calibration, calibration_of
from tolok.core.states.confusion import ConfusionCounts, count_label_sets, count_labels, count_labels_by_slice
from tolok.core.states.scores import SortedScores
from tolok.core.states.sorting import sort_scores, sort_scores_by_slice
from tolok.core.states.sums import Sums, sums_by_slice, sums_of
from tolok.core.tally import OneAtATime, saved_as
from tolok.io.columns.labels import code_type
from tolok.tasks.classification.task import Classification
from tolok.tasks.rows.cases import RowCases

TINY = float(np.finfo(np.float64).eps)  # where scikit-learn also stops a log loss from being infinite
FEW_CLASSES = 10  # with more, most cells of a slice are empty and cost more than they save
LOSS_TERMS = ("log_loss", "brier", "loss_if_wrong")


class Classified(RowCases, frozen=True, kw_only=True):
    """Rows with their true classes and a model's answers.

    `truth` and `pred` are class codes or, for multilabel data, rows of booleans.
    """

    task: Classification
    pred: Array | None
    score: Floats | None  # the positive class's, or a column per class; it may be float32
    confidence: Floats | None = None  # the probability of the predicted label, if the model gave just that
    place: Ints | None = None  # of the truth among the predicted labels, if the model gave a list
    tie_order: TieOrder | None = None

    def take(self, index: Ints) -> Self:
        answers = {"pred": self.pred, "score": self.score, "confidence": self.confidence, "place": self.place}
        taken = {name: values[index] for name, values in answers.items() if values is not None}
        return self._taken(index, view=self.view.take(index), truth=self.truth[index], **taken)

    def with_ties_broken(self, order: TieOrder) -> Self:
        return replace(self, tie_order=order)

    def truth_differs(self, other: Self) -> Bools:
        if self.truth.ndim == 2:
            index = {label: at for at, label in enumerate({*self.task.classes, *other.task.classes})}
            ours, theirs = alike(
                [
                    relabelled(
                        each.truth, np.array([index[label] for label in each.task.classes]), len(index)
                    )
                    for each in (self, other)
                ]
            )
            return row_sizes(ours != theirs) > 0
        recode = np.array([other.task.index.get(label, -1) for label in self.task.classes])
        return recode[self.truth] != other.truth

    def answers(self, order: Ints | slice) -> tuple[Content, Content]:
        classes = self.task.classes
        predicted = [] if self.pred is None else list(_by_name(self.pred[order], classes))
        if self.score is not None:
            score = self.score[order]
            predicted.append(score if score.ndim == 1 else score[:, np.argsort(classes)])
        return _by_name(self.truth[order], classes), predicted

    def is_class(self, label: str) -> Bools:
        index = self.task.index.get(label)
        if index is None:
            return np.zeros(len(self), bool)
        if index == 1 and len(self.task.classes) == 2 and self.truth.dtype == np.uint8:
            return self.truth.view(bool)
        return label_column(self.truth, index) if self.truth.ndim == 2 else self.truth == index

    def score_of(self, label: str) -> Floats:
        """Higher means more likely this class."""
        assert self.score is not None
        if self.score.ndim == 2:
            at = self.task.index[label]
            if self.task.by_margin:
                return np.subtract(self.score[:, at], self.score[:, 1 - at], dtype=np.float64)
            return self.score[:, at]
        return self.score if label == self.task.positive else -self.score

    def probability_of(self, label: str) -> Floats:
        assert self.score is not None
        flipped = self.score.ndim == 1 and label != self.task.positive
        return np.subtract(1, self.score, dtype=np.float64) if flipped else self.score_of(label)


def top_class(score: Floats) -> tuple[Ints, Floats]:
    """The column of each row's highest score, the first among equals, and that score."""
    top = np.empty(len(score), np.intp)
    blocks = spans(len(score), SPAN // score.shape[1] + 1)
    in_parallel(lambda rows: score[rows].argmax(axis=1, out=top[rows]), blocks, score.size)
    return top, score[np.arange(len(score)), top]  # several times as fast as `max` along short rows


@saved_as("confusion counts", by_slice=True)
def confusion_counts(cases: Classified, starts: Ints | None = None) -> ConfusionCounts:
    assert cases.pred is not None
    if starts is not None:
        if cases.truth.ndim == 2 or len(cases.task.classes) > FEW_CLASSES:
            raise OneAtATime
        return count_labels_by_slice(cases.truth, cases.pred, len(cases.task.classes), cases.weight, starts)
    if cases.truth.ndim == 2:
        return count_label_sets(cases.truth, cases.pred, cases.weight, cases.unit)
    return count_labels(cases.truth, cases.pred, len(cases.task.classes), cases.weight, cases.unit)


@saved_as("class scores", by_slice=True)
def class_scores(cases: Classified, label: str, starts: Ints | None = None) -> SortedScores:
    if starts is not None:
        return sort_scores_by_slice(cases.is_class(label), cases.score_of(label), cases.weight, starts)
    return sort_scores([(cases.is_class(label), cases.score_of(label))], cases.weight, cases.unit)


@saved_as("scores by class")
def scores_by_class(cases: Classified) -> SortedScores:
    columns = [(cases.is_class(label), cases.score_of(label)) for label in cases.task.classes]
    return sort_scores(columns, cases.weight, _row_units(cases))


@saved_as("pooled scores")
def pooled_scores(cases: Classified) -> SortedScores:
    """Every pair of a row and a class as one case."""
    labels = cases.task.classes
    score_of = cases.probability_of if cases.task.probabilities else cases.score_of
    column = (
        np.concatenate([cases.is_class(each) for each in labels]),
        np.concatenate(list(map(score_of, labels))),
    )
    weight, unit = (
        None if each is None else np.tile(each, len(labels)) for each in (cases.weight, _row_units(cases))
    )
    return sort_scores([column], weight, unit)


def _row_units(cases: Classified) -> Ints | None:
    """The unit of each row, where a state has several outcomes per row.

    A row's outcomes for different classes must be resampled together.
    """
    return np.arange(len(cases)) if cases.unit is None and cases.task.settings.intervals else cases.unit


@saved_as("losses", by_slice=True)
def losses(cases: Classified, label: str | None, starts: Ints | None = None) -> Sums:
    """Log loss and Brier score of one class against the rest or, without a label, of all classes."""
    truth, score = _stated(cases, label)
    if starts is not None:
        return sums_by_slice(
            LOSS_TERMS, _loss_terms(truth, score, slice(None)), cases.weight, starts, skew=True
        )
    return loss_sums(truth, score, cases.weight, cases.unit, cases.task.settings.intervals)


@saved_as("capped log loss", by_slice=True)
def capped_log_loss(cases: Classified, label: str | None, cap: float, starts: Ints | None = None) -> Sums:
    truth, score = _stated(cases, label)
    return capped_sums(cases, lambda rows: _loss_terms(truth, score, rows)[0].clip(max=cap), starts)


def _stated(cases: Classified, label: str | None) -> tuple[Array, Floats]:
    """What happened, and the probabilities that the model gave."""
    assert cases.score is not None
    return (
        (cases.truth, cases.score) if label is None else (cases.is_class(label), cases.probability_of(label))
    )


def loss_sums(truth: Array, score: Floats, weight: Floats | None, unit: Ints | None, spread: bool) -> Sums:
    return sums_of(
        LOSS_TERMS, partial(_loss_terms, truth, score), len(truth), weight, unit, spread, skew=True
    )


def _loss_terms(truth: Array, score: Floats, rows: slice) -> Floats:
    stated = score[rows].astype(np.float64, copy=False)
    if score.ndim == truth.ndim:
        given = np.where(truth[rows], stated, 1 - stated).reshape(len(stated), -1)
        brier, doubt = ((1 - given) ** 2).mean(axis=1), np.minimum(given, 1 - given).mean(axis=1)
    else:
        given = np.take_along_axis(stated, truth[rows, None], axis=1)
        brier = np.einsum("ij,ij->i", stated, stated) - 2 * given[:, 0] + 1
        doubt = 1 - top_class(stated)[1]
    log_loss = -np.log(given.clip(TINY, 1 - TINY)).mean(axis=1)
    return np.stack([log_loss, brier.clip(0), -np.log(doubt.clip(TINY, 1))])


@saved_as("calibration", by_slice=True)
def calibration(cases: Classified, label: str | None, bins: int, starts: Ints | None = None) -> Calibration:
    """Band one class's probability or, without a label, the probability of the most likely class."""
    weight, unit = cases.weight, cases.unit
    if cases.confidence is not None and (label is None or cases.score is None):
        return calibration_of(cases.truth == cases.pred, cases.confidence, bins, weight, unit, starts)
    assert cases.score is not None
    if label is not None:
        happened, probability = cases.is_class(label), cases.probability_of(label)
    elif cases.truth.ndim == 1:
        likeliest, probability = top_class(cases.score)
        happened = likeliest == cases.truth
    elif starts is not None:
        raise OneAtATime
    else:
        happened, probability = cases.truth.ravel(), cases.score.ravel()
        width = cases.truth.shape[1]
        weight, unit = (None if each is None else each.repeat(width) for each in (weight, _row_units(cases)))
    return calibration_of(happened, probability, bins, weight, unit, starts)


def _by_name(labels: Array, classes: tuple[str, ...]) -> Iterator[Any]:
    """Numbered by the names that occur, since the other side's classes can shift the codes."""
    seen = np.flatnonzero(labels.sum(axis=0) if labels.ndim == 2 else np.bincount(labels)).tolist()
    seen.sort(key=classes.__getitem__)
    yield [classes[at] for at in seen]
    codes: Ints = np.zeros(len(classes), code_type(len(seen)))
    codes[seen] = np.arange(len(seen))
    yield labels[:, seen] if labels.ndim == 2 else codes[labels]
