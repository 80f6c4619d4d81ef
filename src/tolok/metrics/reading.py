"""Arguments as scikit-learn reads them: rows pair by position, and a label is exactly the value given."""

from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.common.parallel import in_parallel
from tolok.core.states.confusion import ConfusionCounts, count_label_sets, count_labels
from tolok.io.columns.byte_codes import byte_codes
from tolok.io.columns.cells import (
    distinct,
    first_row,
    is_missing,
    missing_error,
    number_integers,
    plain_values,
)
from tolok.io.columns.labels import MOST_CLASSES, code_type
from tolok.io.columns.numbers import to_floats
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column
from tolok.metrics.types import ArrayLike, Label
from tolok.tasks.rows.columns import weights_of

NO_MEASURE: Any = None  # for the formulas that do not look at how they were asked for


def columns_of(**arguments: ArrayLike | None) -> list[Column]:
    """The arguments as columns of one length."""
    columns = list(map(_column, arguments.values(), arguments))
    rows = len(columns[0].values)
    for column in columns:
        _require_rows(column, rows)
    return columns


def _column(values: Any, name: str) -> Column:
    if type(values) is not np.ndarray:
        if hasattr(values, "tocsr"):
            values = _compact(values.tocsr())
        elif hasattr(values, "to_numpy") and len(getattr(values, "shape", ())) == 2:
            values = values.to_numpy()  # a frame's names and index mean nothing here
    return column_of(values, name)


def _compact(sparse: Any) -> Any:
    """Make sparse indicators dense, at a byte each."""
    return sparse.astype(bool) if np.isin(sparse.data, (0, 1)).all() else sparse


def _require_rows(column: Column, rows: int) -> None:
    if len(column.values) != rows:
        raise InputError(
            f"Found input variables with inconsistent numbers of samples: {column.name} has "
            f"{len(column):,} rows where {rows:,} are needed."
        )
    if not rows:
        raise InputError(f"Found empty input array: {column.name} needs at least one row.")


def weights(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    column = _column(sample_weight, "sample_weight")
    _require_rows(column, rows)
    weight = weights_of(column)
    if weight is not None and not (weight[0] or weight.any()):
        raise InputError("Sample weights must contain at least one non-zero number.")
    return weight


def flat_numbers(column: Column) -> Floats:
    numbers = to_floats(column)
    if numbers.ndim != 1:
        raise InputError(f"{column.name} should be a 1d array, and its shape is {numbers.shape}.")
    return numbers


def require_one_of(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def is_between(value: object, low: float, high: float) -> bool:
    """Whether this is a number from `low` to `high`."""
    return isinstance(value, Real) and low <= float(value) <= high


class Targets(NamedTuple):
    """Columns of labels as positions among the sorted `classes` or, if multilabel, as rows of booleans."""

    codes: list[Array]
    classes: Sequence[Label]

    @property
    def kind(self) -> str:
        if self.codes[0].ndim == 2:
            return "multilabel-indicator"
        return "binary" if len(self.classes) <= 2 else "multiclass"

    def require(self, *kinds: str) -> None:
        if self.kind not in kinds:
            raise InputError(f"{self.kind} is not supported here; the labels must be {' or '.join(kinds)}.")

    def require_class(self, pos_label: Label | None) -> None:
        """Refuse a `pos_label` that is not a class.

        A sample with one class may well lack the positive one.
        """
        if len(self.classes) > 1 and pos_label not in self.classes:
            raise InputError(
                f"pos_label={pos_label!r} is not a valid label. The classes are {listing(self.classes)}."
            )

    def positions(self, labels: Sequence[Label]) -> Ints:
        """Where each label is among the classes; -1 if the data does not hold it."""
        index = {label: at for at, label in enumerate(self.classes)}
        return np.array([index.get(label, -1) for label in labels], np.intp)

    def holds(self, label: Label | None) -> Bools:
        """Which rows of the first column have this label."""
        codes = self.codes[0]
        if label not in self.classes:
            return np.zeros(len(codes), bool)
        at = self.classes.index(label)
        return codes.view(bool) if at == 1 and len(self.classes) == 2 else codes == at

    def cells(self, weight: Floats | None) -> ConfusionCounts:
        truth, pred = self.codes
        if truth.ndim == 2:
            return count_label_sets(truth, pred, weight, None)
        return count_labels(truth, pred, len(self.classes), weight, None)


def labelled(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Targets, Floats | None]:
    columns = columns_of(y_true=y_true, y_pred=y_pred)
    return targets_of(*columns), weights(sample_weight, len(columns[0]))


def targets_of(*columns: Column) -> Targets:
    arrays = list(map(plain_values, columns))
    if small := byte_codes(arrays):
        return Targets(*small)
    if any(len(values.shape) == 2 for values in arrays):
        return _indicators(columns)
    if numbered := number_integers(columns):
        codes, found = numbered
        kind = float if any(values.dtype.kind == "f" for values in arrays) else int
        return Targets([own.astype(code_type(len(found))) for own in codes], found.astype(kind).tolist())
    return _any_labels(columns)


def _indicators(columns: Sequence[Column]) -> Targets:
    shapes = [column.values.shape for column in columns]
    if len(set(shapes)) > 1:
        raise InputError(
            f"Classification metrics can't handle a mix of shapes, {shapes[0]} and {shapes[1]}. "
            "Give one label per row in both, or indicator matrices of one width."
        )
    sets = []
    for column in columns:
        values = column.values if column.values.dtype.kind in "biuf" else to_floats(column)
        sets.append(values if values.dtype == bool else values == 1)
        if np.count_nonzero(sets[-1]) != np.count_nonzero(values):
            raise InputError(
                f"Multioutput targets are not supported: {column.name} is a matrix, which must hold only 0 "
                "and 1. If it holds scores, apply a threshold or argmax first."
            )
    return Targets(sets, range(shapes[0][1]))


def _any_labels(columns: Sequence[Column]) -> Targets:
    found = in_parallel(_distinct, columns, len(columns[0]))
    classes = sorted_labels({label for _, labels in found for label in labels})
    index = {label: at for at, label in enumerate(classes)}
    kind = code_type(len(classes))
    codes: list[Array] = [np.array([index[label] for label in labels], kind)[own] for own, labels in found]
    return Targets(codes, classes)


def _distinct(column: Column) -> tuple[Ints, list[Label]]:
    codes, labels = distinct(column, MOST_CLASSES)
    for at, label in enumerate(labels):
        if isinstance(label, str):
            continue
        if is_missing(label):
            raise missing_error(column, first_row(distinct(column, len(column))[0] == at), label)
        if isinstance(label, float | np.floating) and not float(label).is_integer():
            raise InputError(
                f"Classification metrics can't handle continuous values, such as {quoted(label)} in "
                f"{column.name}. If these are scores, apply a threshold first."
            )
    if codes is None:  # free text, say, which accuracy can still match
        codes, labels = distinct(column, len(column))
    assert codes is not None
    return codes, labels


def sorted_labels(labels: Collection[Any]) -> list[Label]:
    try:
        return sorted(labels)
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in labels}))
        raise InputError(f"Mix of label input types ({kinds}). Convert the labels to one type.") from None


def listed(labels: ArrayLike, targets: Targets) -> list[Label]:
    """The `labels` argument as plain values, of the same kind as the data's."""
    found = np.asarray(labels).ravel().tolist()
    if not found:
        raise InputError("'labels' should contain at least one label.")
    sorted_labels({*found, targets.classes[0]})
    return found


def score_labels(labels: ArrayLike | None, targets: Targets) -> list[Label] | None:
    """The `labels` argument where it names the columns of a score matrix, so that it must be sorted."""
    if labels is None:
        return None
    found = listed(labels, targets)
    if found != sorted_labels(set(found)):
        raise InputError(
            "Parameter 'labels' must be unique and in sorted order, as the columns of y_score are."
        )
    return found


def positive_class(targets: Targets, pos_label: Label | None) -> Label:
    """Unnamed, it is 1 for the labels 0 and 1, or -1 and 1."""
    if pos_label is not None:
        return pos_label
    if set(targets.classes) <= {0, 1} or set(targets.classes) <= {-1, 1}:
        return 1
    raise InputError(
        f"y_true takes value in {listing(targets.classes)} and pos_label is not specified. "
        "Name the positive class with pos_label."
    )


def column_codes(targets: Targets, labels: Sequence[Label] | None, score: Column) -> Ints:
    """Each row's true class as a column of the score matrix, whose classes are in sorted order."""
    classes = targets.classes if labels is None else sorted_labels(set(labels))
    width = score.values.shape[1] if len(score.values.shape) == 2 else 2
    if len(classes) != width:
        source = "y_true" if labels is None else "labels"
        raise InputError(
            f"Number of classes in {source}, {len(classes)}, is not the {width} that {score.name} has scores "
            "for. List the class of every column in labels."
        )
    if labels is None:
        return targets.codes[0]
    columns = Targets(targets.codes, classes).positions(targets.classes)
    if columns.min() < 0:
        raise InputError(
            f"y_true contains {quoted(targets.classes[first_row(columns < 0)])}, which is not in labels."
        )
    return columns[targets.codes[0]]


def counts_like(counts: Floats, sample_weight: ArrayLike | None) -> Array:
    """Give counts scikit-learn's type: whole numbers, unless the weights are floats."""
    whole = sample_weight is None or np.asarray(sample_weight).dtype.kind in "biu"
    return counts.astype(np.int64) if whole else counts
