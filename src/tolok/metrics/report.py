"""The per-class report, laid out as scikit-learn's is, since programs parse it."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from tolok.common.errors import InputError
from tolok.core.states.confusion import ConfusionCounts
from tolok.io.columns.cells import is_numeric, plain_values
from tolok.io.readers.table import Column
from tolok.metrics.per_class import F1, PRECISION, RECALL, Average, ZeroDivision, counted, places_of
from tolok.metrics.reading import columns_of, listed, targets_of, weights
from tolok.metrics.types import ArrayLike, Label
from tolok.metrics.undefined import warn

RATES = (PRECISION, RECALL, F1)
HEADERS = ("precision", "recall", "f1-score", "support")

Line = tuple[Any, ...]  # a name, and a value under each header


def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: Collection[str] | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[str, Any]:
    """Each class's precision, recall, F1 and support, and their averages, as text or as a dict."""
    if not isinstance(digits, int | np.integer) or digits < 0:
        raise InputError(f"digits must be a whole number from 0, not {digits!r}.")
    truth, pred = columns_of(y_true=y_true, y_pred=y_pred)
    targets = targets_of(truth, pred)
    state = targets.cells(weights(sample_weight, len(truth)))
    chosen = None if labels is None else listed(labels, targets)
    names = _names(chosen or _as_in_truth(targets.classes, truth, state), target_names, chosen is not None)
    places, multilabel = places_of(targets, chosen), targets.kind == "multilabel-indicator"

    each = counted(state, places, None)
    support = each.counts.actual
    if sample_weight is None and (multilabel or state.correct.any()):  # else scikit-learn too shows 3.0
        support = support.astype(np.int64)
    values = [np.asarray(each.score(rate, zero_division)).tolist() for rate in RATES]
    classes = list(zip(names, *values, support.tolist(), strict=False))

    def summary(average: Average) -> Line:
        found = counted(state, places, average)
        return f"{average} avg", *(found.score(rate, zero_division) for rate in RATES), support.sum()

    averages = [summary("micro"), summary("macro"), summary("weighted")]
    if multilabel:
        averages.append(summary("samples"))
    elif chosen is None or set(chosen) >= set(targets.classes):
        averages[0] = ("accuracy", *averages[0][1:])
    return _as_dict(classes, averages) if output_dict else _as_text(classes, averages, names, digits)


def _as_in_truth(classes: Sequence[Label], truth: Column, state: ConfusionCounts) -> Sequence[Label]:
    """Spell the classes as the truth does.

    Class 1 is named 1, 1.0 or True as the truth has it, unless the predictions add a class.
    """
    values = plain_values(truth)
    if is_numeric(values) and values.ndim == 1 and np.bincount(state.truth, minlength=state.classes).all():
        return np.array(classes, values.dtype).tolist()
    return classes


def _names(labels: Sequence[Label], target_names: Collection[str] | None, labels_given: bool) -> list[str]:
    if target_names is None:
        return list(map(str, labels))
    if len(target_names) != len(labels):
        mismatch = f"{len(labels)}, does not match size of target_names, {len(target_names)}."
        if not labels_given:
            raise InputError(f"Number of classes, {mismatch} List the class of each name in labels.")
        warn(f"labels size, {mismatch}")
    return list(target_names)


def _as_dict(classes: list[Line], averages: list[Line]) -> dict[str, Any]:
    report: dict[str, Any] = {
        name: {"precision": precision, "recall": recall, "f1-score": f1, "support": float(support)}
        for name, precision, recall, f1, support in classes + averages
    }
    if averages[0][0] == "accuracy":
        report["accuracy"] = averages[0][1]
    return report


def _as_text(classes: list[Line], averages: list[Line], names: list[str], digits: int) -> str:
    width = max(len("weighted avg"), digits, *(len(str(name)) for name in names))

    def row(name: Any, *cells: Any) -> str:
        return f"{name!s:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def figures(line: Line, blanks: int = 0) -> str:
        name, *rates, support = line
        return row(name, *[""] * blanks, *(f"{rate:.{digits}f}" for rate in rates[blanks:]), support)

    summaries = [figures(line, blanks=2 if line[0] == "accuracy" else 0) for line in averages]
    return "\n".join([row("", *HEADERS), "".join(map(figures, classes)), "".join(summaries)])
