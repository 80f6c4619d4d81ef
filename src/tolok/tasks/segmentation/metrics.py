"""Overlap and accuracy over all pixels, and the Dice score of a typical image."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tolok.common.arrays import Bools, Floats
from tolok.common.errors import InputError
from tolok.core.metric import BoundMetric, Function, metric
from tolok.core.spread import Influence, per_unit, size_of, sum_of_squares
from tolok.core.states.confusion import ConfusionCounts, Counts
from tolok.core.states.outcomes import Ratio
from tolok.core.states.values import Values
from tolok.core.tuning import DAMPING
from tolok.tasks.segmentation.states import confusion_counts, image_scores

TASKS = ("segmentation",)


class Overlap(NamedTuple):
    """A class's hits over its hits and mistakes, with each kind of mistake at this weight."""

    false_alarm: float
    miss: float

    def ratio(self, counts: Counts) -> Ratio:
        return Ratio(counts.tp, counts.tp + self.false_alarm * counts.fp + self.miss * counts.fn)

    def by_class(self, state: ConfusionCounts) -> Floats:
        """NaN for a class that it cannot be measured on."""
        with np.errstate(invalid="ignore"):
            return np.divide(*self.ratio(state.by_class))[..., :-1]

    def compute(self, state: ConfusionCounts, measure: BoundMetric) -> Ratio | Floats:
        """The ratio of the measure's class, or else the mean over the classes that have one."""
        if measure.label is not None:
            return self.ratio(state.of_class(measure.task.classes.index(measure.label)))
        scores = self.by_class(state)
        return np.nansum(scores, axis=-1) / np.isfinite(scores).sum(axis=-1)

    def averaged(self, state: ConfusionCounts, measure: BoundMetric) -> Bools | None:
        return np.isfinite(self.by_class(state)) if measure.label is None else None

    def influence(self, state: ConfusionCounts, measure: BoundMetric) -> Influence:
        """How the mean moves with one more pixel of each outcome."""
        scores = np.append(np.nan_to_num(self.by_class(state)), 0.0)
        rates = self._rates(state, measure)
        slope = state.correct * rates[state.truth] - self._per_outcome(state, scores * rates)
        return Influence(slope, shortfall=0.0 if measure.label else self._shortfall(state))

    def _shortfall(self, state: ConfusionCounts) -> float:
        """How far the mean may be held down by classes that are predicted but happen to be in no true map.

        They count as 0. An unseen image could give each the usual score, unless its false alarms outweigh it.
        """
        counts, scores = state.by_class, self.by_class(state)
        is_true, is_counted = counts.actual[:-1] > 0, np.isfinite(scores)
        image = state.total() / size_of(state)
        reach = image / (image + counts.fp[:-1][is_counted & ~is_true])
        return float(scores[is_true].mean() * reach.sum() / is_counted.sum())

    def support(self, state: ConfusionCounts, measure: BoundMetric) -> float:
        """How many images of equal weight the value rests on."""
        return 1 / sum_of_squares(per_unit(state, self._per_outcome(state, self._rates(state, measure))))

    def extreme(
        self, state: ConfusionCounts, measure: BoundMetric, damping: float = DAMPING
    ) -> tuple[float, float]:
        """An unseen image may be wholly given to one small class, which costs more than a score of 0."""
        rates, images = self._rates(state, measure)[:-1], size_of(state)
        counted = np.count_nonzero(rates)
        flood = rates * counted * self.false_alarm * state.total() / images  # as a share of each one's whole
        falls = np.nan_to_num(self.by_class(state)) * flood / (1 + damping * flood) / counted
        return min(0.0, measure.value(state) - falls.max() * (self.support(state, measure) + 1)), 1.0

    def outermost(self, state: ConfusionCounts, measure: BoundMetric) -> tuple[float, float]:
        """The extreme of a test set so large that one such image is little beside a class's whole."""
        return self.extreme(state, measure, damping=0)

    def _rates(self, state: ConfusionCounts, measure: BoundMetric) -> Floats:
        """The part of the value that one pixel in each class's whole stands for."""
        is_wanted = [measure.label in (None, name) for name in measure.task.classes]
        whole = self.ratio(state.by_class).whole * np.append(is_wanted, False)
        return np.divide(1, whole * np.count_nonzero(whole), out=np.zeros(len(whole)), where=whole > 0)

    def _per_outcome(self, state: ConfusionCounts, rates: Floats) -> Floats:
        """What a pixel of each outcome adds to the classes' wholes, each at its rate."""
        wrong = self.miss * rates[state.truth] + self.false_alarm * rates[state.pred]
        return np.where(state.correct, rates[state.truth], wrong)


IOU, DICE, ACCURACY = Overlap(1, 1), Overlap(0.5, 0.5), Overlap(0, 1)


def _undefined(state: ConfusionCounts, measure: BoundMetric) -> str:
    return (
        f"no pixel is, or was predicted to be, {measure.label}" if measure.label else "every pixel is ignored"
    )


def of_pixels(name: str, overlap: Overlap | None = None, **traits: Any) -> Callable[[Function], Function]:
    """Register a metric over all pixels. An `overlap` says how it varies with the images."""
    if overlap is not None:
        parts = "influence", "support", "extreme", "outermost", "averaged"
        traits |= {part: getattr(overlap, part) for part in parts}
    return metric(
        name,
        tasks=TASKS,
        needs=lambda tally, _: tally.state(confusion_counts),
        undefined=_undefined,
        on_decisions=True,
        paired_test="t",
        **traits,
    )


def _require_class(measure: BoundMetric) -> BoundMetric:
    if measure.label is None:
        raise InputError(
            f"iou needs a class, as in iou[{measure.task.classes[-1]}]. Its mean over them is miou."
        )
    return measure


@of_pixels("miou", IOU, aliases=("mean_iou",))
def miou(state: ConfusionCounts, measure: BoundMetric) -> Ratio | Floats:
    """The mean over the classes of the overlap between a class's true and predicted pixels (IoU)."""
    return IOU.compute(state, measure)


@of_pixels("iou", IOU, per_class=True, bind=_require_class)
def iou(state: ConfusionCounts, measure: BoundMetric) -> Ratio | Floats:
    """Of the pixels that truly are, or were predicted to be, of a class, the share that are both."""
    return IOU.compute(state, measure)


@of_pixels("dice", DICE, per_class=True, aliases=("mdice",))
def dice(state: ConfusionCounts, measure: BoundMetric) -> Ratio | Floats:
    """Twice a class's right pixels over its true and predicted ones. Without a class, the mean over all."""
    return DICE.compute(state, measure)


@of_pixels("pixel_accuracy", percent=True)
def pixel_accuracy(state: ConfusionCounts, measure: BoundMetric) -> Ratio:
    """The share of all pixels that were given their true class."""
    return Ratio(state.total(state.correct), state.total())


@of_pixels("mean_accuracy", ACCURACY, percent=True)
def mean_accuracy(state: ConfusionCounts, measure: BoundMetric) -> Ratio | Floats:
    """The mean over the true classes of the share of a class's pixels that were found."""
    return ACCURACY.compute(state, measure)


@metric(
    "image_dice",
    tasks=TASKS,
    needs=lambda tally, measure: tally.state(image_scores, measure.label),
    per_class=True,
    undefined="every image is empty, in the truth and in the predictions",
    on_decisions=True,
    paired_test="t",
)
def image_dice(scores: Values, measure: BoundMetric) -> Ratio:
    """The mean of each image's own Dice score, without the background (0). Empty images are left out."""
    return scores.mean()
