"""What a detector's figures hide: a misreading, boxes that cannot be found, detections left out, and ties."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

from tolok.common.parallel import in_parallel
from tolok.common.wording import plural
from tolok.core.findings import Finding
from tolok.tasks.detection import class_findings, misreadings
from tolok.tasks.detection.coverage import silent_images
from tolok.tasks.detection.matcher import CUT, FALSE_ALARM, HIT, Matcher

FEWEST_BOXES = 20
TIES_MATTER = 0.001  # of mAP: the last digit that is usually reported


def findings(matcher: Matcher, iou: float) -> Iterator[Finding]:
    matcher.outcomes(iou, True)  # the searches share this, so it is worked out before they part
    searches = _misread(matcher), _corners_as_sizes(matcher), _empty_boxes(matcher), silent_images(matcher)
    found = in_parallel(list, [*searches, _cut(matcher, iou), _ties(matcher, iou)], len(matcher.scene.found))
    return chain.from_iterable(found)


def _misread(matcher: Matcher) -> Iterator[Finding]:
    if not (len(matcher.scene.found.box) and len(matcher.scene.truth)):
        yield from class_findings.odd_classes(matcher, Counter())
        return
    found = misreadings.confident_sample(matcher)
    under = misreadings.objects_under(matcher, found)
    calls = class_findings.calls_of(matcher, found, under)
    yield from class_findings.odd_classes(matcher, calls)
    yield from class_findings.swapped_classes(matcher, calls)
    # Under inverted scores the most confident detections are the worst, which says nothing of their layout.
    inverted = list(misreadings.inverted_scores(matcher))
    yield from inverted or misreadings.misplaced_boxes(matcher, found, under)


def _empty_boxes(matcher: Matcher) -> Iterator[Finding]:
    truth = matcher.objects().side
    area = truth.box[:, 2] * truth.box[:, 3] if len(truth.box) else truth.area
    area = area if truth.shapes is None else truth.shapes.area
    if not matcher.extra and len(empty := np.flatnonzero((area == 0) & matcher.wanted())):
        what = f"{plural(len(empty), 'box', 'boxes')} without width or height"
        what = what if truth.shapes is None else f"{plural(len(empty), 'object')} without area"
        yield Finding(
            "empty_boxes",
            f"The truth has {what}, the first in the"
            f" image at place {truth.image[empty[0]] + 1:,}. No detection can match one, so each is a miss.",
            "Correct or remove them in the truth.",
            evidence={"boxes": len(empty)},
        )


def _corners_as_sizes(matcher: Matcher) -> Iterator[Finding]:
    """Find boxes whose sizes are really corners.

    Where both sides give corners in place of width and height, the swollen boxes overlap too well.
    """
    truth, attributes = matcher.scene.truth, matcher.scene.attributes
    box = truth.box
    if (
        truth.shapes is not None
        or len(box) < FEWEST_BOXES
        or not all((part[:, 2:] > part[:, :2]).all() for part in (box[:50], box))
    ):
        return
    extent = np.array([attributes.get(name, [None] * len(matcher.scene.ids)) for name in ("width", "height")])
    if extent.dtype.kind not in "iuf":
        return
    size = extent.T[truth.image]
    outside = int((box[:, :2] + box[:, 2:] > 1.1 * size).any(axis=1).sum())
    if outside >= len(box) / 4 and (box[:, 2:] <= 1.02 * size).all():
        yield Finding(
            "misplaced_boxes",
            f"{outside:,} of the {len(box):,} true boxes reach well outside their images. All would fit if"
            " their last two numbers were right and bottom, not width and height.",
            "Check the layout of the boxes. COCO's 'bbox' is [left, top, width, height].",
            "invalid",
            {"boxes": outside},
        )


def _cut(matcher: Matcher, iou: float) -> Iterator[Finding]:
    if len(cut := np.flatnonzero(matcher.outcomes(iou, True) == CUT)):
        hits = int((matcher.outcomes(iou, False)[cut] == HIT).sum())
        within = "image" if matcher.protocol.federated else "image and class"
        yield Finding(
            "detection_limit",
            f"The limit of {matcher.protocol.limit:,} per {within} leaves"
            f" {plural(len(cut), 'detection')} out of mAP and mAR; {hits:,} of them found an object.",
            "If images hold that many objects, raise --max-detections.",
            "warning" if hits else "note",
            {"detections": len(cut), "hits": hits},
        )


def _ties(matcher: Matcher, iou: float) -> Iterator[Finding]:
    ranking, outcome = matcher.ranking(), matcher.outcomes(iou, True)
    hits = np.flatnonzero(outcome == HIT)
    opens = np.zeros(len(outcome) + 1, bool)  # whether a run of equal scores starts here
    opens[runs := matcher.tie_starts()] = True
    if not matcher.scene.scored or (opens[hits] & opens[hits + 1]).all():
        return
    alarms = np.append(False, outcome == FALSE_ALARM).cumsum(dtype=np.int32)  # before each rank
    label = matcher.labels(hits)
    after, earlier = opens.cumsum(dtype=np.int32).take(hits), alarms[ranking.starts].take(label)
    best, worst = (
        matcher.mean_ap(label, alarms.take(edge) - earlier, matcher.objects_per_class())
        for edge in (runs[after - 1], runs[after])
    )
    if best - worst >= TIES_MATTER:
        yield Finding(
            "tied_scores",
            f"Hits and false alarms share confidences, so their order puts mAP at IoU {iou:g} anywhere from"
            f" {worst:.4f} to {best:.4f}. Ties are ranked by image, then as given.",
            "Save confidences with more digits.",
            evidence={"lowest": worst, "highest": best},
        )
