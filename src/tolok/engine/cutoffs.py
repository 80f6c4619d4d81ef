"""Label metrics at every threshold at once, for any task that can sweep one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.core.metric import BoundMetric, MetricName
from tolok.core.states.confusion import ConfusionCounts, Counts
from tolok.core.states.outcomes import one_each
from tolok.core.tally import Tally
from tolok.tasks import measures
from tolok.tasks.classification.label_metrics import needs_counts
from tolok.tasks.classification.task import Classification
from tolok.tasks.detection.metrics import needs_counts as needs_image_counts
from tolok.tasks.detection.task import Detection
from tolok.tasks.own.definition import DEFINITIONS

WITHOUT_NEGATIVES = ("precision", "recall", "fnr", "f1", "fbeta", "cost")


def needs_decisions(measure: BoundMetric) -> bool:
    """Whether a metric judges what the model decided, and so depends on where its scores are cut."""
    if measure.metric.own:
        own = DEFINITIONS[measure.task.name, measure.metric.name]
        return isinstance(measure.task, Classification) and not own.scores
    return measure.metric.needs in (needs_counts, needs_image_counts)


def flags_nothing(tally: Tally) -> bool:
    """Whether a model's scores differ, and yet all lie below its threshold."""
    task, cases = tally.task, tally.rows()
    if not isinstance(task, Classification | Detection) or task.threshold is None:
        return False
    score = cases.score if isinstance(task, Classification) else cases.scene.found.score
    return bool(len(score) and score.min() < score.max() < task.threshold)


def has_own_decisions(tally: Tally) -> bool:
    """Whether a model came with its labels, or with boxes that have no confidence to cut at."""
    if isinstance(tally.task, Classification):
        return tally.rows().view.rows.pred is not None
    return isinstance(tally.task, Detection) and not tally.task.scored


@dataclass(frozen=True)
class Cutoffs:
    """The first threshold lies above every score, and flags nothing."""

    thresholds: Floats
    counts: Counts
    task: Classification  # stands in for the real task, so that each formula is the classifier's own

    @classmethod
    def of(cls, tally: Tally) -> "Cutoffs":
        thresholds, counts = tally.task.sweep(tally)
        if not len(thresholds):
            raise InputError("There are no scores to choose a threshold from.")
        tn = np.broadcast_to(counts.tn, len(thresholds))
        nothing = (0.0, 0.0, counts.actual[0], tn[0] + counts.fp[0])
        columns = zip(nothing, counts._replace(tn=tn), strict=True)
        top = thresholds[0] + max(abs(thresholds[0]), 1e-3) * 1e-3
        positive = getattr(tally.task, "positive", None) or "object"
        rest = [name for name in tally.task.classes if name != positive]
        classes = (rest[0] if len(rest) == 1 else f"not {positive}", positive)
        task = Classification(
            name="binary", settings=tally.task.settings, classes=classes, positive=positive, labelled=True
        )
        return cls(np.append(top, thresholds), Counts(*(np.append(*pair) for pair in columns)), task)

    @property
    def has_negatives(self) -> bool:
        return not np.isnan(self.counts.tn[0])

    def depends_on_threshold(self, name: str) -> bool:
        metric_name = MetricName.parse(name)
        found = metric_name.lookup("binary")
        if found is None or not metric_name.fits("binary") or found[0].needs is not needs_counts:
            return False
        return self.has_negatives or (
            found[0].name in WITHOUT_NEGATIVES and not found[1] and not metric_name.label
        )

    def measure(self, name: str) -> BoundMetric:
        return measures(self.task, [name])[0]

    def raw(self, name: str) -> Any:
        """The metric at each threshold, as its formula returns it."""
        tp, fp, fn, tn = self.counts
        if not self.has_negatives:  # any count will do that keeps the total, and so the order of costs, fixed
            tn = fp[-1] - fp
        cells = ConfusionCounts(
            truth=np.array([1, 0, 1, 0]), pred=np.array([1, 1, 0, 0]), classes=2, **one_each(4)
        )
        return self.measure(name).raw(cells.under(np.array([tp, fp, fn, tn]).T))
