"""Confusion counts: the state of every metric on predicted labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, reduce
from typing import Any, NamedTuple, Self

import numpy as np

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.indicators import is_sparse, label_column, row_sizes, set_cells
from tolok.common.parallel import SPAN, in_parallel, spans
from tolok.core.states.outcomes import Outcomes, distinct, one_each, powers, sum_by, sum_by_slice, totalled
from tolok.kernels.counts import count_pairs, weigh_pairs

DENSE_CELLS = 1 << 20


class Counts(NamedTuple):
    """One class against the rest. Where there are several classes, they are on the last axis."""

    tp: Any
    fp: Any
    fn: Any
    tn: Any

    @property
    def actual(self) -> Any:
        return self.tp + self.fn

    @property
    def predicted(self) -> Any:
        return self.tp + self.fp

    @property
    def total(self) -> Any:
        return self.tp + self.fp + self.fn + self.tn

    def with_rest(self) -> Counts:
        """The class and the rest as two classes, on a new last axis."""
        return Counts(*(np.stack(pair, axis=-1) for pair in zip(self, reversed(self), strict=True)))


class ConfusionCounts(Outcomes, frozen=True, kw_only=True):
    """The confusion matrix. Each outcome is a true and a predicted class."""

    truth: Array
    pred: Array
    classes: int

    @property
    def effort(self) -> int:
        return len(self) + self.classes

    @property
    def correct(self) -> Bools:
        return self.truth == self.pred

    def holds(self, labels: Array, index: int) -> Bools:
        return labels == index

    def entries(self) -> list[tuple[Ints, Ints]]:
        """The outcome and class of every hit, of every false alarm and of every miss."""
        right, wrong = np.flatnonzero(self.correct), np.flatnonzero(~self.correct)
        return [(right, self.truth[right]), (wrong, self.pred[wrong]), (wrong, self.truth[wrong])]

    @cached_property
    def _entries(self) -> list[tuple[Ints, Ints]]:
        return self.entries()

    def under(self, weight: Floats) -> Self:
        state = super().under(weight)
        vars(state)["_entries"] = self._entries  # they do not depend on the weights
        return state

    def of_class(self, index: int) -> Counts:
        actual, predicted = self.holds(self.truth, index), self.holds(self.pred, index)
        kinds = (actual & predicted, ~actual & predicted, actual & ~predicted, ~actual & ~predicted)
        return Counts(*map(self.total, kinds))

    def pooled(self) -> Counts:
        """The counts of all classes added up."""
        tp, fp, fn = self._per_outcome()
        return Counts(*map(self.total, (tp, fp, fn, self.classes - tp - fp - fn)))

    @cached_property
    def by_class(self) -> Counts:
        tp, fp, fn = self._per_class()
        total = self.weight.sum(axis=-1, keepdims=True)
        tn = total - tp - fp - fn
        # Rounding must not turn "no negatives" into a tiny number of them.
        return Counts(tp, fp, fn, np.where(tn > 1e-13 * total, tn, 0.0))

    def _per_outcome(self) -> Iterable[Array]:
        return (np.bincount(outcomes, minlength=len(self)) for outcomes, _ in self._entries)

    def _per_class(self) -> Iterable[Floats]:
        return (sum_by(label, self.weight, self.classes, at) for at, label in self._entries)


class LabelSetCounts(ConfusionCounts, frozen=True, kw_only=True):
    """Confusion counts of multilabel data. Each outcome is a true and a predicted row of `Indicators`."""

    @property
    def effort(self) -> int:
        return len(self) * self.classes

    @property
    def correct(self) -> Bools:
        return row_sizes(self.truth != self.pred) == 0

    def holds(self, labels: Array, index: int) -> Bools:
        return label_column(labels, index)

    def entries(self) -> list[tuple[Ints, Ints]]:
        return list(map(set_cells, self._kinds()))

    def _kinds(self) -> Iterator[Bools]:
        yield self.truth * self.pred
        yield self.pred > self.truth
        yield self.truth > self.pred

    def _per_outcome(self) -> Iterable[Array]:
        return self._sizes

    @cached_property
    def _sizes(self) -> list[Array]:
        return list(map(row_sizes, self._kinds()))

    def _per_class(self) -> Iterable[Floats]:
        # The entries of a dense matrix take much memory, and repay it only over many resamples.
        if self.weight.ndim > 1 or is_sparse(self.truth):
            return super()._per_class()
        return (np.einsum("i,ij->j", self.weight, kind) for kind in self._kinds())

    def under(self, weight: Floats) -> Self:
        state = super().under(weight)
        vars(state)["_sizes"] = self._sizes
        return state


def count_labels(
    truth: Ints, pred: Ints, classes: int, weight: Floats | None, unit: Ints | None
) -> ConfusionCounts:
    """Count each pair of a true and a predicted class.

    `truth` and `pred` are contiguous codes of one type, all below `classes`.
    """
    size = classes * classes
    fields: dict[str, Any]
    if unit is not None or size > min(DENSE_CELLS, 16 * len(truth)):
        keys, _, fields = distinct(truth.astype(np.int64) * classes + pred, size, weight, unit)
    else:
        dense = _pair_sums(truth, pred, classes, weight)
        keys = dense[0].nonzero()[0]
        fields = totalled(*dense.take(keys, axis=1))
    return ConfusionCounts(truth=keys // classes, pred=keys % classes, classes=classes, **fields)


def count_two_classes(truth: Ints, pred: Ints, weight: Floats | None) -> Counts:
    """The counts of class 1, from codes that are all 0 or 1."""
    sums = _pair_sums(truth, pred, 2, weight)[0 if weight is None else 1]
    return Counts(tp=sums[3], fp=sums[1], fn=sums[2], tn=sums[0])


def count_labels_by_slice(
    truth: Ints, pred: Ints, classes: int, weight: Floats | None, starts: Ints
) -> ConfusionCounts:
    dense = sum_by_slice(truth.astype(np.int64) * classes + pred, classes * classes, starts, *powers(weight))
    keys = np.flatnonzero(dense[0].any(axis=0))
    fields = totalled(*(each[:, keys] for each in dense))
    return ConfusionCounts(truth=keys // classes, pred=keys % classes, classes=classes, **fields)


def _pair_sums(truth: Ints, pred: Ints, classes: int, weight: Floats | None) -> Floats:
    """The sums of `powers`, with a column for each pair of classes."""
    size = 8 * SPAN if weight is None else max(SPAN, 2 * classes * classes)
    if len(truth) <= size:
        return _counted(truth, pred, classes) if weight is None else _weighed(truth, pred, weight, classes)

    def of_span(rows: slice) -> Floats:
        return _pair_sums(truth[rows], pred[rows], classes, None if weight is None else weight[rows])

    return reduce(np.add, in_parallel(of_span, spans(len(truth), size)))


def _counted(truth: Ints, pred: Ints, classes: int) -> Floats:
    if classes == 2:  # adding to the same few cells over and over stalls the processor
        actual, predicted, both = map(np.count_nonzero, (truth, pred, truth & pred))
        neither = len(truth) - actual - predicted + both
        return np.array([[neither, predicted - both, actual - both, both]], np.float64)
    cells = np.zeros(classes * classes, np.int64)
    count_pairs(truth, pred, classes, cells)
    return cells[None].astype(np.float64)


def _weighed(truth: Ints, pred: Ints, weight: Floats, classes: int) -> Floats:
    copies = np.zeros((4 if classes <= 8 else 1, classes * classes, 3))
    truth, pred = (
        np.ascontiguousarray(each, np.uint8 if classes <= 256 else np.int32) for each in (truth, pred)
    )
    weigh_pairs(truth, pred, np.ascontiguousarray(weight), classes, copies.reshape(-1, 3))
    return copies.sum(axis=0).T


def count_label_sets(truth: Bools, pred: Bools, weight: Floats | None, unit: Ints | None) -> LabelSetCounts:
    rows, classes = truth.shape
    if classes > 15:  # wider sets seldom repeat, and would not fit in a key
        return LabelSetCounts(truth=truth, pred=pred, classes=classes, **one_each(rows, weight, unit))
    bits = 1 << np.arange(2 * classes, dtype=np.int32)
    packed = np.einsum("ij,j->i", truth, bits[:classes])
    packed += np.einsum("ij,j->i", pred, bits[classes:])
    fields: dict[str, Any]
    if weight is None and unit is None:
        keys, count = np.unique(packed, return_counts=True)
        fields = totalled(count.astype(np.float64))
    else:
        keys, _, fields = distinct(packed, 1 << 2 * classes, weight, unit)
    truth, pred = (
        np.unpackbits(side.astype("<u4")[:, None].view(np.uint8), 1, classes, "little").view(bool)
        for side in (keys, keys >> classes)
    )
    return LabelSetCounts(truth=truth, pred=pred, classes=classes, **fields)
