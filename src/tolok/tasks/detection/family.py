"""Detection, as the rest of Tolok sees it."""

from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.core.design import CaseErrors
from tolok.core.family import Family, TableMaker
from tolok.core.guide import Advice, Guide
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.tasks.detection import audits, metrics, operating, states, story  # noqa: F401 (two register metrics)
from tolok.tasks.detection.cases import Images, matcher_of
from tolok.tasks.detection.protocols import USUAL_IOU
from tolok.tasks.detection.reading import read
from tolok.tasks.detection.states import image_counts
from tolok.tasks.detection.task import Detection, detection_of


def case_errors(images: Images) -> CaseErrors:
    """The share of an image's objects that were missed, and its false alarms."""
    counts = image_counts(images, USUAL_IOU, images.task.cut_off, None)
    objects = counts.tp + counts.fn
    return {"missed": (counts.fn / objects.clip(1), objects > 0), "false alarms": (counts.fp**0.5, None)}


def _tables(task: Detection) -> dict[str, TableMaker]:
    from tolok.tasks.detection.tables import available

    return available(task)


def sweep(tally: Tally) -> tuple[Floats, Counts]:
    task = detection_of(tally)
    if not task.scored:
        raise InputError("Choosing a threshold needs confidences, and the detections have none.")
    return states.sweep(matcher_of(tally), task.iou)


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
    story=story.story,
    shows_counts=story.shows_counts,
    fault=story.fault,
    remedies={"precision": "Lower --threshold; `tolok threshold` finds one that suits the model."},
    tables=_tables,
    summaries=("classes",),
    sweep=sweep,
    profile=audits.profile,
    review=audits.review,
    beside=audits.beside,
    changes=story.changes,
    changed_cases=story.changed_cases,
    handicaps=audits.handicaps,
)
