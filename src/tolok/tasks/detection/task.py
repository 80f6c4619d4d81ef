"""What can be asked of a detector."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, listing
from tolok.common.wording import plural
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric, MetricName
from tolok.core.review import Auditor
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.core.task import Columns, TableMaker, Task
from tolok.core.ties import TieOrder, in_both_orders
from tolok.tasks.detection import states, tables
from tolok.tasks.detection.auditor import DetectionAuditor
from tolok.tasks.detection.cases import Images, matcher_of
from tolok.tasks.detection.findings import findings
from tolok.tasks.detection.metrics import IOU, needs_counts
from tolok.tasks.detection.protocols import USUAL_IOU, Protocol
from tolok.tasks.detection.scene import Scene

RATES = ["precision", "recall", "f1"]


@dataclass(kw_only=True, eq=False)
class Detection(Task):
    unit = "image"
    units = "images"
    options = frozenset(
        {"protocol", "box_format", "truth_box_format", "names", "images", "max_detections", "iou_type"}
        | {"threshold", "pred_col", "score_col", "first_class_id", "split"}
    )

    protocol: Protocol
    threshold: float | None = None
    scored: bool = True
    in_pixels: bool = True
    asked: list[float] = field(default_factory=list)  # the IoU of each metric that has been bound

    def about(self, scene: Scene) -> Self:
        """The same question, asked of this scene."""
        score, threshold = scene.found.score, self.settings.threshold
        if not scene.scored and threshold is not None:
            raise InputError("--threshold needs confidences, and the detections have none.")
        if threshold is None and score.min(initial=0) >= 0 and score.max(initial=0) <= 1:
            threshold = 0.5
        classes = tuple(scene.classes)
        return replace(
            self, classes=classes, threshold=threshold, scored=scene.scored, in_pixels=scene.in_pixels
        )

    @property
    def iou(self) -> float:
        """The IoU of tables and findings: the usual one, unless the metrics only ask for others."""
        return USUAL_IOU if USUAL_IOU in self.asked or not self.asked else self.asked[0]

    def default_metrics(self) -> list[str]:
        if not self.scored:
            return RATES
        names = ["map"]
        if limit := self.protocol.limit if self.protocol.name == "coco" else None:
            names += ["map@0.5", "map@0.75", "map_small", "map_medium", "map_large"]
            names += [f"mar@{most}" for most in (1, 10) if most < limit]
            names += [f"mar@{limit}", "mar_small", "mar_medium", "mar_large"]
        return names + ([] if self.settings.threshold is None else RATES)

    def bind(self, measure: BoundMetric) -> BoundMetric:
        if measure.label is None and (word := MetricName.parse(measure.text).word).startswith("a"):
            raise InputError(
                f"{measure} is of one class. Ask for m{word}, the mean over classes, or for"
                f" {measure}[NAME] with one of {listing(self.classes)}."
            )
        if measure.metric.needs is needs_counts and self.threshold is None:
            raise InputError(
                f"{measure} needs a cut-off, and these confidences are not from 0 to 1. Give --threshold."
            )
        if measure.metric.parameter is IOU:
            self.asked.append(measure.parameter or USUAL_IOU)
        return super().bind(measure)

    def tie_orders(self, tally: Tally, measure: BoundMetric) -> list[BoundMetric]:
        is_ranked = measure.metric.needs is not needs_counts
        return in_both_orders(measure) if is_ranked and matcher_of(tally).has_ties else []

    def break_ties(self, cases: Images, order: TieOrder) -> Images:
        return replace(cases, matcher=replace(cases.matcher, tie_order=order))

    def tables(self) -> dict[str, TableMaker]:
        makers: dict[str, TableMaker] = {"classes": tables.classes, "mistakes": tables.worst}
        if self.threshold is not None:
            makers["confusion"] = tables.confusion
        if self.settings.images:
            makers["pictures"] = tables.pictures
        if self.scored:
            makers |= {"pr": tables.precision_recall, "ap_by_iou": tables.ap_by_iou, "errors": tables.errors}
            makers |= {"thresholds": tables.thresholds, "detections": tables.detections}
        return makers

    def summary_tables(self) -> list[str]:
        return ["classes"]

    def _threshold_of(self, tally: Tally) -> float | None:
        """A compared model may have a threshold of its own."""
        assert isinstance(tally.task, Detection)
        return self.threshold if tally.task.threshold is None else tally.task.threshold

    def _counts(self, tally: Tally) -> states.ImageCounts:
        return tally.state(states.image_counts, self.iou, self._threshold_of(tally), None)

    def story(self, tally: Tally) -> list[str]:
        told = []
        if self.threshold is not None:
            counts = self._counts(tally)
            tp, fp, fn = (int(each.sum()) for each in (counts.tp, counts.fp, counts.fn))
            at = f"confidence {self.threshold:g} and " if self.scored else ""
            told.append(
                f"At {at}IoU {self.iou:g}, the model found {tp:,} of {plural(tp + fn, 'object')} and raised"
                f" {plural(fp, 'false alarm')}."
            )
        cuts, swept = states.sweep(matcher_of(tally), self.iou, at_hits=True)
        if self.scored and len(cuts):
            f1 = tables.rates(swept)["f1"]
            best = f"from a confidence of about {cuts[f1.argmax()]:.3g}"
            told.append(f"On these images F1 is best ({f1.max():.3f}) {best}.")
        return told

    def findings(self, tally: Tally) -> list[Finding]:
        return list(findings(matcher_of(tally), self.iou))

    def auditor(self) -> Auditor:
        return DetectionAuditor(self)

    def changes(self, first: Tally, other: Tally) -> str | None:
        if self.threshold is None:
            return None
        old, new = self._counts(first), self._counts(other)
        parts = []
        for change, one, several in (
            (int(new.fn.sum() - old.fn.sum()), "object missed", "objects missed"),
            (int(new.fp.sum() - old.fp.sum()), "false alarm", "false alarms"),
        ):
            way = "more" if change > 0 else "fewer"
            parts.append(
                plural(abs(change), f"{way} {one}", f"{way} {several}") if change else f"as many {several}"
            )
        is_shared = self.scored and self._threshold_of(first) == self._threshold_of(other)
        return ", ".join(parts) + (f" at confidence {self._threshold_of(first):g}" if is_shared else "")

    def changed_cases(self, first: Tally, other: Tally, measure: BoundMetric) -> Columns:
        if self.threshold is None:
            raise InputError("Listing the images that changed needs a cut-off. Give --threshold.")
        old, new = self._counts(first), self._counts(other)
        at = np.flatnonzero((old.fn != new.fn) | (old.fp != new.fp))
        return {
            "image": np.array(matcher_of(first).scene.names, object)[at],
            "missed_before": old.fn[at],
            "missed_after": new.fn[at],
            "false_alarms_before": old.fp[at],
            "false_alarms_after": new.fp[at],
        }

    def sweep(self, tally: Tally) -> tuple[Floats, Counts]:
        if not self.scored:
            raise InputError("Choosing a threshold needs confidences, and the detections have none.")
        return states.sweep(matcher_of(tally), self.iou)
