"""What classes without test cases do to an average over classes."""

from functools import lru_cache
from typing import Any

import numpy as np

from tolok.common.elementwise import where
from tolok.core.metric import BoundMetric
from tolok.io.columns.labels import find_label, label_name
from tolok.stats import cautions
from tolok.stats.bounds import Bounds
from tolok.stats.methods import Method
from tolok.stats.widening import PartlyUnseen


def over_all_classes(method: Method, measure: BoundMetric, state: Any, limits: Bounds) -> Method:
    """Let each declared class that the average leaves out lie anywhere within `limits`.

    Where no classes are declared, note how many the average is over.
    """
    counted = measure.metric.averaged and measure.metric.averaged(state, measure)
    if counted is None:
        return method
    seen, declared = counted.sum(axis=-1), measure.task.declared_classes
    if not declared:
        return method._replace(classes=seen)
    is_declared, unknown = _among(declared, measure.task.classes)
    unseen = unknown + (is_declared & ~counted).sum(axis=-1)
    if not np.any(unseen):
        return method
    return method._replace(
        uncertainty=PartlyUnseen(method.uncertainty, unseen / (seen + unseen), limits),
        caution=where(unseen > 0, cautions.UNSEEN_CLASS, method.caution),
    )


@lru_cache(maxsize=16)
def _among(declared: tuple[str, ...], classes: tuple[str, ...]) -> tuple[np.ndarray, int]:
    """Which of the task's classes are declared, and how many declared ones it does not know."""
    known = set(classes)
    names = {
        name if name in known else find_label(name, classes) or name for name in map(label_name, declared)
    }
    return np.array([name in names for name in classes]), len(names - known)
