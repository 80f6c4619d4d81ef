"""A detector's counts in words, by itself and beside another model's."""

import numpy as np

from tolok.common.errors import InputError
from tolok.common.wording import exact, plural, score
from tolok.core.family import Columns
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.core.targets import asked_in, judges_decisions
from tolok.tasks.detection import states
from tolok.tasks.detection.cases import matcher_of
from tolok.tasks.detection.task import Detection, detection_of

NEAR_BEST = 0.5  # of the best F1


def story(tally: Tally) -> list[str]:
    """What the model found and raised at its threshold, and where F1 is best."""
    task, best = detection_of(tally), _best_threshold(tally)
    overlap = f"{'OKS' if task.iou_type == 'keypoints' else 'IoU'} {task.iou:g}"

    def found(threshold: float | None) -> str:
        tp, fp, fn = _totals(task, tally, threshold)
        return (
            f"the model found {tp:,} of {plural(tp + fn, 'object')} and raised {plural(fp, 'false alarm')}."
        )

    if best and not (_is_asked(task) or _is_near(tally, best)):
        return [f"At its best confidence, about {score(best[0], 3)}, and {overlap}, {found(best[0])}"]
    told = []
    if task.threshold is not None:
        at = f"confidence {exact(task.threshold)} and " if task.scored else ""
        told.append(f"At {at}{overlap}, {found(_threshold_of(task, tally))}")
    if best:
        told.append(
            f"On these images F1 is best ({best[1]:.3f}) from a confidence of about {score(best[0], 3)}."
        )
    return told


def shows_counts(tally: Tally) -> bool:
    """Whether the threshold was asked about, or suits the detector. Far from its best, counts mislead."""
    return _is_asked(detection_of(tally)) or _is_near(tally, _best_threshold(tally))


def fault(measure: BoundMetric) -> str:
    objects = "objects" if measure.label is None else f"objects of the class {measure.label}"
    if measure.metric.name in ("precision", "false_alarms_per_image"):
        return "raises too many false alarms"
    if measure.metric.name.startswith(("recall", "mar")):
        return f"misses too many {objects}"
    return f"does not find and place {objects} well enough"


def changes(first: Tally, other: Tally) -> str | None:
    """How the misses and the false alarms of another model differ from those of the first."""
    task = detection_of(first)
    if task.threshold is None or not (shows_counts(first) and shows_counts(other)):
        return None
    old, new = _counts(task, first), _counts(task, other)
    parts = []
    for change, one, several in (
        (int(new.fn.sum() - old.fn.sum()), "object missed", "objects missed"),
        (int(new.fp.sum() - old.fp.sum()), "false alarm", "false alarms"),
    ):
        way = "more" if change > 0 else "fewer"
        parts.append(
            plural(abs(change), f"{way} {one}", f"{way} {several}") if change else f"as many {several}"
        )
    is_shared = task.scored and _threshold_of(task, first) == _threshold_of(task, other)
    return ", ".join(parts) + (
        f" at confidence {score(_threshold_of(task, first) or 0)}" if is_shared else ""
    )


def changed_cases(first: Tally, other: Tally, measure: BoundMetric) -> Columns:
    """The images in which two models have different numbers of misses or of false alarms."""
    task = detection_of(first)
    if task.threshold is None:
        raise InputError("Listing the images that changed needs a cut-off. Give --threshold.")
    old, new = _counts(task, first), _counts(task, other)
    at = np.flatnonzero((old.fn != new.fn) | (old.fp != new.fp))
    return {
        "image": np.array(matcher_of(first).scene.names, object)[at],
        "missed_before": old.fn[at],
        "missed_after": new.fn[at],
        "false_alarms_before": old.fp[at],
        "false_alarms_after": new.fp[at],
    }


def _best_threshold(tally: Tally) -> tuple[float, float] | None:
    """The confidence from which F1 is best, and that F1."""
    task = detection_of(tally)
    cuts, swept = states.sweep(matcher_of(tally), task.iou, at_hits=True)
    if not (task.scored and len(cuts)):
        return None
    f1 = 2 * swept.tp / (2 * swept.tp + swept.fp + swept.fn)
    return float(cuts[f1.argmax()]), float(f1.max())


def _totals(task: Detection, tally: Tally, threshold: float | None) -> tuple[int, int, int]:
    counts = tally.state(states.image_counts, task.iou, threshold, None)
    return int(counts.tp.sum()), int(counts.fp.sum()), int(counts.fn.sum())


def _is_asked(task: Detection) -> bool:
    return task.settings.threshold is not None or bool(asked_in(task.settings) and judges_decisions(task))


def _is_near(tally: Tally, best: tuple[float, float] | None) -> bool:
    task = detection_of(tally)
    if task.threshold is None or best is None:
        return True
    tp, fp, fn = _totals(task, tally, task.threshold)
    return 2 * tp >= NEAR_BEST * best[1] * (2 * tp + fp + fn)


def _threshold_of(task: Detection, tally: Tally) -> float | None:
    """The model's threshold. A compared model may have one of its own."""
    return task.threshold if tally.task.threshold is None else tally.task.threshold


def _counts(task: Detection, tally: Tally) -> states.ImageCounts:
    return tally.state(states.image_counts, task.iou, _threshold_of(task, tally), None)
