"""Averages over classes."""

from typing import Any

import numpy as np

from tolok.common.arrays import Bools, Floats
from tolok.common.elementwise import PerSlice, where
from tolok.common.errors import listing
from tolok.core.metric import BoundMetric


def average(values: Floats, actual: Floats, measure: BoundMetric, is_resampled: bool) -> Any:
    """Average a metric over the classes.

    An undefined class with no true cases is left out. One with true cases makes the average undefined.
    """
    defined = ~np.isnan(values)
    weights = defined * (actual if measure.average == "weighted" else 1.0)
    mean = (np.where(defined, values, 0.0) * weights).sum(axis=-1) / weights.sum(axis=-1)
    # A resample may well lose a rare class's predictions; only the test set itself is held to the rule.
    return mean if is_resampled else where(((actual > 0) & ~defined).any(axis=-1), np.nan, mean)


def without_ignored(values: Floats, actual: Floats, measure: BoundMetric) -> Floats:
    """Make the value of each ignored class undefined. With its true cases gone, it could only score 0."""
    if not (ignored := measure.task.ignored_classes):
        return values
    return np.where(np.isin(measure.task.classes, ignored) & (actual == 0), np.nan, values)


def undefined_classes(values: Floats, actual: Floats, measure: BoundMetric) -> str:
    failing = np.flatnonzero(np.isnan(values) & ((actual > 0) | ~actual.any()))
    return listing([measure.task.classes[at] for at in failing], 4)


def shares(counted: Bools, actual: Floats, measure: BoundMetric) -> Floats:
    """Each class's part in the average."""
    weights = counted * (actual if measure.average == "weighted" else 1.0)
    return weights / weights.sum(axis=-1, keepdims=True)


def average_support(sizes: Floats, actual: Floats, measure: BoundMetric) -> PerSlice:
    """How many units an average rests on.

    One more case moves an average most where a class's part in it is large for its size.
    """
    counted = (actual > 0) & (sizes > 0)
    least = (sizes / shares(counted, actual, measure)).min(axis=-1, where=counted, initial=np.inf)
    return where(counted.any(axis=-1), least, 1.0)
