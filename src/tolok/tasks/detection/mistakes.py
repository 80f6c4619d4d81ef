"""Why each false alarm is one, which objects were missed, and what each kind of error costs."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.tasks.detection import matching
from tolok.tasks.detection.geometry.base import offsets
from tolok.tasks.detection.matcher import FALSE_ALARM, HIT, Matcher, remembered
from tolok.tasks.detection.overlaps import Objects, nearest, paired_iou
from tolok.tasks.detection.scene import Side
from tolok.tasks.detection.states import confident

# The first four stand for the matcher's outcomes; a false alarm then gets one of the rest.
REASONS = (
    "",
    "match",
    "ignored object",
    "over the limit",
    "wrong class",
    "poor localisation",
    "duplicate",
    "background",
)
WRONG_CLASS, POOR_BOX, DUPLICATE, BACKGROUND = range(4, 8)
NEAR = 0.1  # a detection that overlaps no object by this much is on the background


class Diagnosis(Struct, frozen=True):
    """Per ranked detection, except `found`."""

    reason: Array
    target: Ints  # the object that it met or came closest to, or -1
    iou: Floats  # with that object
    found: Bools  # per object


def _partners(matcher: Matcher, iou: float) -> Ints:
    thresholds, steps = matcher.protocol.locate(iou)
    matches = matcher.matches(thresholds[steps] if steps.start else thresholds)
    partner = np.full(len(matches.place), -1)
    partner[matches.rank] = matches.partner
    return partner


def _only(matcher: Matcher, rows: Ints, label: Ints | None = None) -> Objects:
    side = matcher.objects().side.take(rows)
    return Objects(
        side if label is None else replace(side, label=label), np.searchsorted(rows, matcher.objects().starts)
    )


@remembered
def _closest(matcher: Matcher) -> list[tuple[Ints, Floats]]:
    """`nearest` of each ranked detection, among the objects that are to be found."""
    wanted, rows = np.flatnonzero(matcher.wanted()), matcher.ranking().rows
    found = nearest(matcher.scene.found, _only(matcher, wanted), matcher.extra)
    return [(np.append(wanted, -1).take(place).take(rows), iou.take(rows)) for place, iou in found]


def diagnose(matcher: Matcher, iou: float, limited: bool = True) -> Diagnosis:
    matcher.require_boxes()
    truth = matcher.objects().side
    outcome, partner = matcher.outcomes(iou, limited), _partners(matcher, iou)
    (own, own_iou), (other, other_iou) = _closest(matcher)
    near = min(NEAR, iou / 2)
    kind = np.select(
        [own_iou >= iou, other_iou >= iou, own_iou >= near, other_iou >= near],
        [DUPLICATE, WRONG_CLASS, POOR_BOX, WRONG_CLASS],
        BACKGROUND,
    )
    reason = np.where(outcome == FALSE_ALARM, kind, outcome)
    target = np.where(reason == WRONG_CLASS, other, own)
    overlap = np.where(reason == WRONG_CLASS, other_iou, own_iou)
    met = np.flatnonzero(partner >= 0)
    target[met] = partner[met]
    detections = matcher.scene.found.take(matcher.ranking().rows[met])
    overlap[met] = paired_iou(detections, truth.take(partner[met]), matcher.extra)
    found = np.zeros(len(truth), bool)
    found[partner[outcome == HIT]] = True
    return Diagnosis(reason, target, overlap, found)


def _mean_ap(matcher: Matcher, starts: Ints, hit: Bools, alarm: Bools, objects: Ints) -> float:
    """mAP if the detections of a ranking, whose classes begin at `starts`, had these outcomes."""
    hits, alarms = np.flatnonzero(hit), offsets(alarm)
    label = np.searchsorted(starts, hits, "right") - 1
    return matcher.mean_ap(label, alarms[hits] - alarms[starts[label]], objects)


def breakdown(matcher: Matcher, iou: float) -> dict[str, tuple[int, float]]:
    """The count of each kind of error, and the mAP that mending it alone would gain, after TIDE."""
    diagnosis, truth = diagnose(matcher, iou), matcher.objects().side
    reason, target = diagnosis.reason, diagnosis.target
    ranking, objects = matcher.ranking(), matcher.objects_per_class()

    def mended(kind: int, objects: Ints) -> float:
        """The most confident error on each object that was not found becomes its hit; the others go."""
        errors = np.flatnonzero(mendable & (reason == kind))
        errors = errors[np.argsort(-ranking.score[errors], kind="stable")]
        best = errors[np.unique(target[errors], return_index=True)[1]]
        hit, alarm = reason == HIT, (reason >= WRONG_CLASS) & (reason != kind)
        hit[best] = True
        if kind != WRONG_CLASS:
            return _mean_ap(matcher, ranking.starts, hit, alarm, objects)
        label = matcher.labels(np.arange(len(hit)))  # these change their class, and so their rank
        label[best] = truth.label[target[best]]
        moved = Side(ranking.image, label, np.empty((0, 4)), ranking.score)
        anew = matching.rank_detections(moved, matcher.scene.id_order(), len(objects))
        return _mean_ap(matcher, anew.starts, hit[anew.rows], alarm[anew.rows], objects)

    mendable = (reason == POOR_BOX) | ((reason == WRONG_CLASS) & (diagnosis.iou >= iou))
    mendable[mendable] = ~diagnosis.found[target[mendable]]
    missed = matcher.wanted() & ~diagnosis.found
    missed[target[mendable]] = False
    before = mended(FALSE_ALARM, objects)
    costs = {
        REASONS[kind]: (int((reason == kind).sum()), mended(kind, objects) - before)
        for kind in (WRONG_CLASS, POOR_BOX, DUPLICATE, BACKGROUND)
    }
    fewer = objects - np.bincount(truth.label[missed], minlength=len(objects))
    return costs | {"missed": (int(missed.sum()), mended(FALSE_ALARM, fewer) - before)}


def confusions(matcher: Matcher, iou: float, threshold: float) -> tuple[Ints, Ints]:
    """A true and a predicted class for every object and confident detection; one past the last is background.

    The hits keep their objects. What is left on both sides is then matched whatever its class.
    """
    matcher.require_boxes()
    ranking, truth, background = matcher.ranking(), matcher.objects().side, len(matcher.scene.classes)
    hits, alarms = confident(matcher, iou, threshold)
    left = matcher.wanted()
    left[_partners(matcher, iou)[hits]] = False
    rows = np.flatnonzero(left)
    strays = matcher.scene.found.take(ranking.rows[alarms])
    alike = replace(strays, label=np.zeros(len(strays), np.int32))
    order = matching.rank_detections(alike, matcher.scene.id_order(), 1)
    objects = _only(matcher, rows, np.zeros(len(rows), np.int32))
    matches = matching.match(alike, order, objects, matcher.protocol, (iou,), matcher.extra)
    paired = matches.partner >= 0
    true = np.full(len(strays), background)
    true[order.rows[matches.rank[paired]]] = truth.label[rows[matches.partner[paired]]]
    left[rows[matches.partner[paired]]] = False
    return (
        np.concatenate([matcher.labels(hits), true, truth.label[left]]),
        np.concatenate([matcher.labels(hits), strays.label, np.full(left.sum(), background)]),
    )
