"""Detection, as the rest of Tolok sees it."""

import math

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.common.wording import exact, plural, score
from tolok.core.design import CaseErrors
from tolok.core.family import Columns, Family, TableMaker
from tolok.core.guide import Advice, Guide
from tolok.core.metric import BoundMetric
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.core.targets import asked_in, judges_decisions
from tolok.tasks.detection import audits, metrics, operating, states, tables  # noqa: F401 (two register metrics)
from tolok.tasks.detection.cases import Images, matcher_of
from tolok.tasks.detection.protocols import USUAL_IOU
from tolok.tasks.detection.reading import read
from tolok.tasks.detection.states import image_counts
from tolok.tasks.detection.task import Detection, detection_of

NEAR_BEST = 0.5  # of the best F1


def case_errors(images: Images) -> CaseErrors:
    """The share of an image's objects that were missed, and its false alarms."""
    threshold = images.task.threshold
    counts = image_counts(images, USUAL_IOU, -math.inf if threshold is None else threshold, None)
    objects = counts.tp + counts.fn
    return {"missed": (counts.fn / objects.clip(1), objects > 0), "false alarms": (counts.fp**0.5, None)}


def available(task: Detection) -> dict[str, TableMaker]:
    makers: dict[str, TableMaker] = {"classes": tables.classes, "mistakes": tables.worst}
    if task.threshold is not None:
        makers |= {"confusion": tables.confusion, "error_counts": tables.error_counts}
    if task.settings.images:
        makers["pictures"] = tables.pictures
    if task.scored:
        makers |= {"pr": tables.precision_recall, "ap_by_iou": tables.ap_by_iou, "errors": tables.errors}
        makers |= {"thresholds": tables.thresholds, "detections": tables.detections}
    return makers


def fault(measure: BoundMetric) -> str:
    objects = "objects" if measure.label is None else f"objects of the class {measure.label}"
    if measure.metric.name in ("precision", "false_alarms_per_image"):
        return "raises too many false alarms"
    if measure.metric.name.startswith(("recall", "mar")):
        return f"misses too many {objects}"
    return f"does not find and place {objects} well enough"


def _best_threshold(tally: Tally) -> tuple[float, float] | None:
    """The confidence from which F1 is best, and that F1."""
    task = detection_of(tally)
    cuts, swept = states.sweep(matcher_of(tally), task.iou, at_hits=True)
    if not (task.scored and len(cuts)):
        return None
    f1 = tables.rates(swept)["f1"]
    return float(cuts[f1.argmax()]), float(f1.max())


def _totals(task: Detection, tally: Tally, threshold: float | None) -> tuple[int, int, int]:
    counts = tally.state(states.image_counts, task.iou, threshold, None)
    return int(counts.tp.sum()), int(counts.fp.sum()), int(counts.fn.sum())


def shows_counts(tally: Tally) -> bool:
    """Whether the threshold was asked about, or suits the detector. Far from its best, counts mislead."""
    return _is_asked(detection_of(tally)) or _is_near(tally, _best_threshold(tally))


def _is_asked(task: Detection) -> bool:
    return task.settings.threshold is not None or bool(asked_in(task.settings) and judges_decisions(task))


def _is_near(tally: Tally, best: tuple[float, float] | None) -> bool:
    task = detection_of(tally)
    if task.threshold is None or best is None:
        return True
    tp, fp, fn = _totals(task, tally, task.threshold)
    return 2 * tp >= NEAR_BEST * best[1] * (2 * tp + fp + fn)


def story(tally: Tally) -> list[str]:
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


def changes(first: Tally, other: Tally) -> str | None:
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


def sweep(tally: Tally) -> tuple[Floats, Counts]:
    task = detection_of(tally)
    if not task.scored:
        raise InputError("Choosing a threshold needs confidences, and the detections have none.")
    return states.sweep(matcher_of(tally), task.iou)


def _threshold_of(task: Detection, tally: Tally) -> float | None:
    """The model's threshold. A compared model may have one of its own."""
    return task.threshold if tally.task.threshold is None else tally.task.threshold


def _counts(task: Detection, tally: Tally) -> states.ImageCounts:
    return tally.state(states.image_counts, task.iou, _threshold_of(task, tally), None)


WHY_MAP = "It rewards finding each object with a tight box and few false ones, and every class counts alike"
GUIDE = Guide(
    predicts="boxes around objects in images",
    false_negative="an object is missed",
    false_positive="a box holds nothing",
    worries=(),
    layout="COCO results, or a folder of YOLO or VOC files",
    recommend=lambda problem: [Advice("map", ">=", "0.4", WHY_MAP)],
    alternatives=lambda problem: (
        "map@0.5 forgives loose boxes; recall[CLASS] guards a class that must not be missed."
    ),
    truth_apart=True,
    file="detections.json",
)

FAMILY = Family(
    read=read,
    options=frozenset(
        {"protocol", "box_format", "truth_box_format", "names", "images", "max_detections", "iou_type"}
        | {"threshold", "baseline_threshold", "pred_col", "score_col", "first_class_id", "split", "classes"}
        | {"class_agnostic", "sigmas", "angle_unit"}
    ),
    guides={"detection": GUIDE},
    errors=case_errors,
    cases_are_rows=False,
    story=story,
    shows_counts=shows_counts,
    fault=fault,
    remedies={"precision": "Lower --threshold; `tolok threshold` finds one that suits the model."},
    tables=available,
    summaries=("classes",),
    sweep=sweep,
    profile=audits.profile,
    review=audits.review,
    beside=audits.beside,
    changes=changes,
    changed_cases=changed_cases,
    handicaps=audits.handicaps,
)
