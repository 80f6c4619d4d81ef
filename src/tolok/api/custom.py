"""`tolok.metric`."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from tolok.common.errors import InputError, listing
from tolok.common.families import FOLDERS
from tolok.tasks.own.definition import Definition
from tolok.tasks.own.registration import enter

Function = TypeVar("Function", bound=Callable[..., Any])

TASKS = ("classification", "binary", "multiclass", "multilabel", "regression", "ranking")
DIRECTIONS = ("higher", "lower", "nearer zero")


def metric(
    task: Literal["classification", "binary", "multiclass", "multilabel", "regression", "ranking"],
    *,
    better: Literal["higher", "lower", "nearer zero"],
    range: tuple[float, float] = (-math.inf, math.inf),
    per_row: bool = False,
    scores: bool = False,
    columns: str | Sequence[str] = (),
    percent: bool = False,
    name: str | None = None,
) -> Callable[[Function], Function]:
    """Register a function of `(truth, pred)` as a metric, with intervals, slices, targets and comparison.

    The function is returned unchanged. Its docstring's first paragraph is the metric's plain meaning.

    Args:
        task: The task that it measures. "classification" means both binary and multiclass.
        better: Whether a higher value, a lower one or one nearer zero is better.
        range: The lowest and highest value that it can take. Knowing them improves the intervals.
        per_row: It returns a value for each row, and the metric is their weighted mean. Otherwise it
            returns one number, and is also given `weight` (or `sample_weight`) if it has that parameter.
        scores: It takes a classifier's scores in place of its predicted labels.
        columns: Further columns of the test set, such as an amount, which it takes by keyword.
        percent: Show the value as a percentage.
        name: The metric's name. By default it is the function's.
    """
    if task not in TASKS:
        raise InputError(f"The task of a metric is one of {listing(TASKS)}, not {task!r}.")
    if better not in DIRECTIONS:
        raise InputError(f"better is one of {listing(DIRECTIONS)}, not {better!r}.")
    if len(range) != 2 or not range[0] < range[1]:
        raise InputError(f"range is the lowest and the highest value, as in (0, math.inf), not {range!r}.")

    def decorate(function: Function) -> Function:
        enter(
            Definition(
                name=name or getattr(function, "__name__", "").lower(),
                function=function,
                tasks=(task,) if task in FOLDERS else ("binary", "multiclass"),
                better=better,
                range=(float(range[0]), float(range[1])),
                per_row=per_row,
                scores=scores,
                percent=percent,
                columns=(columns,) if isinstance(columns, str) else tuple(columns),
            )
        )
        return function

    return decorate
