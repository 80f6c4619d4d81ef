"""Confusion counts: the state of every metric on predicted labels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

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


@dataclass(frozen=True, kw_only=True)
class ConfusionCounts(Outcomes):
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
        return (np.bincount(outcomes, minlength=len(self)) for outcomes, _ in self.entries())

    def _per_class(self) -> Iterable[Floats]:
        return (sum_by(label, self.weight[..., at], self.classes) for at, label in self.entries())


@dataclass(frozen=True, kw_only=True)
class LabelSetCounts(ConfusionCounts):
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
        return self._entries

    @cached_property
    def _entries(self) -> list[tuple[Ints, Ints]]:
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

    def under(self, weight: Floats) -> LabelSetCounts:
        state = super().under(weight)
        state.__dict__.update(_entries=self._entries, _sizes=self._sizes)  # they do not depend on the weights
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
    elif weight is None:
        dense = _added(lambda rows: _counted(truth[rows], pred[rows], classes), spans(len(truth), 8 * SPAN))
        keys = dense.nonzero()[0]
        fields = totalled(dense[keys].astype(np.float64))
    else:
        runs = spans(len(truth), max(SPAN, 2 * size))
        dense = _added(lambda rows: _weighed(truth[rows], pred[rows], weight[rows], classes), runs)
        keys = dense[:, 0].nonzero()[0]
        fields = totalled(*dense[keys].T.copy())
    return ConfusionCounts(truth=keys // classes, pred=keys % classes, classes=classes, **fields)


def count_labels_by_slice(
    truth: Ints, pred: Ints, classes: int, weight: Floats | None, starts: Ints
) -> ConfusionCounts:
    dense = sum_by_slice(truth.astype(np.int64) * classes + pred, classes * classes, starts, *powers(weight))
    keys = np.flatnonzero(dense[0].any(axis=0))
    fields = totalled(*(each[:, keys] for each in dense))
    return ConfusionCounts(truth=keys // classes, pred=keys % classes, classes=classes, **fields)


def _added(of_span: Callable[[slice], Array], runs: list[slice]) -> Array:
    return reduce(np.add, in_parallel(of_span, runs))


def _counted(truth: Ints, pred: Ints, classes: int) -> Ints:
    if classes == 2 and len(truth) > 4096:  # adding to the same few cells over and over stalls the processor
        actual, predicted, both = (np.count_nonzero(each) for each in (truth, pred, truth & pred))
        return np.array([len(truth) - actual - predicted + both, predicted - both, actual - both, both])
    cells = np.zeros(classes * classes, np.int64)
    count_pairs(truth, pred, classes, cells)
    return cells


def _weighed(truth: Ints, pred: Ints, weight: Floats, classes: int) -> Floats:
    cells = np.zeros((classes * classes, 3))
    truth, pred = (
        np.ascontiguousarray(each, np.uint8 if classes <= 256 else np.int32) for each in (truth, pred)
    )
    weigh_pairs(truth, pred, np.ascontiguousarray(weight), classes, cells)
    return cells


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
