"""What the audits ask of a detector."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from tolok.common.errors import RowsNotKept
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.review import Context, Profile, Review
from tolok.core.shared_findings import small_classes, too_few, too_good
from tolok.core.tally import Tally
from tolok.io.inputs import Inputs, Source
from tolok.tasks.detection.cases import Images, matcher_of
from tolok.tasks.detection.coverage import next_to_nothing
from tolok.tasks.detection.findings import findings
from tolok.tasks.detection.matcher import FALSE_ALARM, HIT
from tolok.tasks.detection.scene import Scene

FLAWLESS_OBJECTS = 100
COPIED_OBJECTS = 20


def review(
    tally: Tally, shown: Sequence[BoundMetric], judged: Sequence[BoundMetric], train: Context
) -> Review:
    """Audit a detector. No constant answer finds a box, so a detector has no trivial baseline."""
    found = Review(findings=too_few(tally))
    if not isinstance(tally.cases, Images):
        return found
    matcher = tally.cases.matcher
    if len(matcher.scene.found) and not len(matcher.scene.found.box):
        found.not_checked.append("misplaced boxes and swapped classes (the cluster sent only matches)")
    objects = _objects(tally.cases)
    found.findings = found.findings or small_classes(objects, "objects")
    total, outcomes = sum(objects.values()), matcher.outcomes(tally.cases.task.iou, True)
    if _is_the_truth_again(matcher.scene):
        shapes = matcher.scene.truth.shapes
        noun = "boxes" if shapes is None else "objects"
        message = f"The detections are the {total:,} true {noun} themselves, and have no confidences."
        advice = "Check that the model's output was given, and not the truth twice."
        found.findings.append(Finding("too_good", message, advice, "invalid", {"n": total}))
    elif np.count_nonzero(outcomes == HIT) == total >= FLAWLESS_OBJECTS and FALSE_ALARM not in outcomes:
        found.findings.append(too_good(f"All {total:,} objects are found, with no false alarm.", n=total))
    with suppress(RowsNotKept):  # as `not_checked` says
        found.findings += list(findings(matcher, tally.cases.task.iou))
    return found


def handicaps(tally: Tally, rival: Tally, compared: Sequence[BoundMetric]) -> list[Finding]:
    return list(next_to_nothing(matcher_of(tally), matcher_of(rival)))


def beside(tally: Tally, source: Source, inputs: Inputs, is_training: bool) -> Context:
    from tolok.tasks.detection.training import context_of

    matcher_of(tally).require_boxes()
    return context_of(tally.rows(), source, is_training)


def profile(tally: Tally) -> Profile:
    objects = _objects(tally.rows())
    total = sum(objects.values())
    return Profile({name: count / total for name, count in objects.items()})


def _is_the_truth_again(scene: Scene) -> bool:
    truth, found = scene.truth, scene.found
    return (
        not scene.scored
        and len(truth.box) >= COPIED_OBJECTS
        and np.array_equal(truth.geometry().digests(), found.geometry().digests())
        and np.array_equal(truth.label, found.label)
    )


def _objects(cases: Images) -> dict[str, int]:
    counts = cases.matcher.objects_per_class().tolist()
    return {name: count for name, count in zip(cases.scene.classes, counts, strict=True) if count}
