"""A detector at the threshold that meets a condition, with all classes together unless one is named."""

from typing import Any, cast

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.core.metric import BoundMetric
from tolok.core.operating import operating_point
from tolok.core.states.confusion import Counts
from tolok.core.states.outcomes import Outcomes, one_each
from tolok.core.tally import Tally
from tolok.tasks.detection.cases import Images
from tolok.tasks.detection.protocols import USUAL_IOU
from tolok.tasks.detection.states import confident, image_counts
from tolok.tasks.detection.task import Detection


class Detections(Outcomes, frozen=True, kw_only=True):
    """The scores and the images of the hits and of the false alarms. The outcomes are the images."""

    scores: tuple[Floats, Floats]
    images: tuple[Ints, Ints]
    objects: Ints  # in each image


def detections(cases: Images, label: int | None) -> Detections:
    matcher, ranking = cases.matcher, cases.matcher.ranking()
    hits, alarms = (
        ranks if label is None else ranks[matcher.labels(ranks) == label]
        for ranks in confident(matcher, USUAL_IOU, -np.inf)
    )
    return Detections(
        scores=(ranking.score[hits], ranking.score[alarms]),
        images=(ranking.image[hits], ranking.image[alarms]),
        objects=image_counts(cases, USUAL_IOU, np.inf, label).fn,
        **one_each(len(cases), None, cases.unit),
    )


class _Confidences:
    def curve(self, state: Detections) -> tuple[Floats, Counts]:
        # Without a hit, any threshold finds nothing.
        cuts = np.unique(state.scores[0])[::-1] if len(state.scores[0]) else np.array([-np.inf])
        tp, fp = (
            len(each) - np.searchsorted(np.sort(each), cuts).astype(np.float64) for each in state.scores
        )
        return cuts, Counts(tp, fp, state.objects.sum() - tp, np.nan)

    def by_outcome(self, state: Detections, threshold: float) -> Counts:
        pairs = zip(state.images, state.scores, strict=True)
        tp, fp = (np.bincount(image[score >= threshold], minlength=len(state)) for image, score in pairs)
        return Counts(tp, fp, state.objects - tp, np.nan)


def _needs(tally: Tally, measure: BoundMetric) -> Detections:
    return tally.state(
        detections, None if measure.label is None else measure.task.classes.index(measure.label)
    )


def _require_scores(measure: BoundMetric) -> BoundMetric:
    if not cast(Detection, measure.task).scored:
        raise InputError(f"{measure} needs confidences to set a threshold on, and the detections have none.")
    return measure


TRAITS: dict[str, Any] = {
    "sweep": _Confidences(),
    "tasks": ("detection",),
    "needs": _needs,
    "bind": _require_scores,
    "undefined": "there is no object to find",
}
operating_point(
    "precision",
    "recall",
    0.5,
    "The highest precision of any threshold with at least this recall, at IoU 0.5.",
    **TRAITS,
)
operating_point(
    "recall",
    "precision",
    0.9,
    "The highest recall of any threshold with at least this precision, at IoU 0.5.",
    **TRAITS,
)
