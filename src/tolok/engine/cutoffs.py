"""Label metrics at every threshold at once, for any task that can sweep one."""

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.core.metric import BoundMetric
from tolok.core.names import MetricName
from tolok.core.states.confusion import ConfusionCounts, Counts
from tolok.core.states.outcomes import Ratio, one_each
from tolok.core.tally import Tally
from tolok.core.task import Task
from tolok.tasks.catalogue import as_binary, measures, sweep

WITHOUT_NEGATIVES = ("precision", "recall", "fnr", "f1", "fbeta", "cost")


class Cutoffs(Struct, frozen=True):
    """The first threshold lies above every score, and flags nothing."""

    thresholds: Floats
    counts: Counts
    task: Task  # stands in for the real task, so that each formula is the classifier's own

    @classmethod
    def of(cls, tally: Tally) -> "Cutoffs":
        thresholds, counts = sweep(tally)
        if not len(thresholds):
            raise InputError("There are no scores to choose a threshold from.")
        tn = np.broadcast_to(counts.tn, len(thresholds))
        nothing = (0.0, 0.0, counts.actual[0], tn[0] + counts.fp[0])
        columns = zip(nothing, counts._replace(tn=tn), strict=True)
        top = thresholds[0] + max(abs(thresholds[0]), 1e-3) * 1e-3
        return cls(
            np.append(top, thresholds), Counts(*(np.append(*pair) for pair in columns)), as_binary(tally.task)
        )

    @property
    def has_negatives(self) -> bool:
        return not np.isnan(self.counts.tn[0])

    def depends_on_threshold(self, name: str) -> bool:
        parsed = MetricName.parse(name)
        found = parsed.lookup("binary")
        if found is None or parsed.contrast or not parsed.fits("binary"):
            return False
        metric, average = found
        needs_negatives = metric.name not in WITHOUT_NEGATIVES or average or parsed.label
        return metric.on_decisions and not metric.own and (self.has_negatives or not needs_negatives)

    def measure(self, name: str) -> BoundMetric:
        return measures(self.task, [name])[0]

    def raw(self, name: str) -> Ratio | Floats:
        """The metric at each threshold, as its formula returns it."""
        tp, fp, fn, tn = self.counts
        if not self.has_negatives:  # any count will do that keeps the total, and so the order of costs, fixed
            tn = fp[-1] - fp
        cells = ConfusionCounts(
            truth=np.array([1, 0, 1, 0]), pred=np.array([1, 1, 0, 0]), classes=2, **one_each(4)
        )
        return self.measure(name).raw(cells.under(np.array([tp, fp, fn, tn]).T))
