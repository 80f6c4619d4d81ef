"""Agreement on classes that have an order, such as grades, where a near miss is better than a far one."""

from functools import lru_cache
from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.elementwise import PerSlice
from tolok.common.errors import InputError, listing
from tolok.core.metric import BoundMetric, Metric, register
from tolok.core.states.confusion import ConfusionCounts
from tolok.io.columns.labels import find_label, label_name
from tolok.tasks.classification.binding import OVER_ALL_CLASSES, bind
from tolok.tasks.classification.label_metrics import ON_LABELS
from tolok.tasks.classification.label_spread import jackknife

MOST_GRADES = 2000


@lru_cache(maxsize=16)
def _ranks(classes: tuple[str, ...], declared: tuple[str, ...]) -> Floats:
    """The place of each class in the order that was declared, or else in that of their values."""
    if declared:
        order = tuple(map(label_name, declared))
        found = [name if name in order else find_label(name, order) for name in classes]
        if missing := [name for name, own in zip(classes, found, strict=True) if own is None]:
            raise InputError(f"classes gives the order of the classes, and lacks {listing(missing, 4)}.")
        return np.array([order.index(str(each)) for each in found], np.float64)
    if len(classes) <= 2:
        return np.arange(float(len(classes)))
    try:
        return np.array(classes, np.float64).argsort().argsort().astype(np.float64)
    except ValueError:
        raise InputError(
            f"The classes {listing(classes)} are no numbers, so their order is not known. Repeat --classes "
            "to list them from the lowest to the highest."
        ) from None


def _bind(measure: BoundMetric) -> BoundMetric:
    task = measure.task
    if len(task.classes) > MOST_GRADES:
        raise InputError(
            f"{measure} takes up to {MOST_GRADES:,} classes. For amounts, use --task regression."
        )
    _ranks(task.classes, task.settings.classes)
    return bind(measure)


def _register(name: str, power: int, how: str) -> None:
    def distances(state: ConfusionCounts, measure: BoundMetric) -> tuple[PerSlice, PerSlice, float]:
        """The mean distance between truth and prediction, that which chance would give, and the largest."""
        ranks, counts = _ranks(measure.task.classes, measure.task.settings.classes), state.by_class
        apart, total = np.abs(ranks[:, None] - ranks) ** power, state.total()
        by_chance = (counts.actual @ apart * counts.predicted).sum(axis=-1) / total**2
        return state.total(apart[state.truth, state.pred]) / total, by_chance, apart.max()

    def compute(state: ConfusionCounts, measure: BoundMetric) -> Any:
        seen, by_chance, _ = distances(state, measure)
        return 1 - seen / by_chance

    def extreme(state: ConfusionCounts, measure: BoundMetric) -> tuple[PerSlice, PerSlice]:
        """One case from the first class to the last, or one that is right at the end of the scale."""
        seen, by_chance, largest = distances(state, measure)
        value, reach = 1 - seen / by_chance, largest / by_chance
        return value - reach, value + (1 - value) * reach

    traits: dict[str, Any] = ON_LABELS | {"tasks": ("binary", "multiclass"), "bind": _bind}
    OVER_ALL_CLASSES.add(name)
    register(
        Metric(
            name=name,
            meaning=f"Cohen's kappa for ordered classes, in which an error counts by {how}.",
            compute=compute,
            influence=lambda state, measure: jackknife(state, measure, None, compute),
            extreme=extreme,
            range=(-1.0, 1.0),
            on_mix=True,
            undefined="the truth and the predictions hold one and the same class",
            **traits,
        )
    )


_register("linear_kappa", 1, "how many classes it is off")
_register("quadratic_kappa", 2, "the square of how many classes it is off")
