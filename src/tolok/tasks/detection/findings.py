"""What a detector's figures hide: a misreading, boxes that cannot be found, detections left out, and ties."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from tolok.common.wording import plural
from tolok.findings import Finding
from tolok.tasks.detection import class_findings, misreadings
from tolok.tasks.detection.board import CUT, FALSE_ALARM, HIT, Board
from tolok.tasks.detection.coverage import silent_images

FEWEST_BOXES = 20
TIES_MATTER = 0.001  # of mAP: the last digit that is usually reported


def findings(board: Board, iou: float) -> Iterator[Finding]:
    yield from _misread(board)
    yield from _corners_as_sizes(board)
    yield from _empty_boxes(board)
    yield from silent_images(board)
    yield from _cut(board, iou)
    yield from _ties(board, iou)


def _misread(board: Board) -> Iterator[Finding]:
    if not (len(board.scene.found.box) and len(board.scene.truth)):
        yield from class_findings.odd_classes(board, Counter())
        return
    found = misreadings.confident_sample(board)
    calls = class_findings.calls_of(board, found)
    yield from class_findings.odd_classes(board, calls)
    yield from class_findings.swapped_classes(board, calls)
    # Under inverted scores the most confident detections are the worst, which says nothing of their layout.
    yield from list(misreadings.inverted_scores(board)) or misreadings.misplaced_boxes(board, found)


def _empty_boxes(board: Board) -> Iterator[Finding]:
    truth = board.objects().side
    area = truth.box[:, 2] * truth.box[:, 3] if len(truth.box) else truth.area
    if not board.extra and len(empty := np.flatnonzero((area == 0) & board.wanted())):
        yield Finding(
            "empty_boxes",
            f"The truth has {plural(len(empty), 'box', 'boxes')} without width or height, the first in the"
            f" image at place {truth.image[empty[0]] + 1:,}. No detection can match one, so each is a miss.",
            "Correct or remove them in the truth.",
            evidence={"boxes": len(empty)},
        )


def _corners_as_sizes(board: Board) -> Iterator[Finding]:
    """Where both sides give corners in place of width and height, the swollen boxes overlap too well."""
    truth, attributes = board.scene.truth, board.scene.attributes
    box = truth.box
    if len(box) < FEWEST_BOXES or not all((part[:, 2:] > part[:, :2]).all() for part in (box[:50], box)):
        return
    extent = np.array([attributes.get(name, [None] * len(board.scene.ids)) for name in ("width", "height")])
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


def _cut(board: Board, iou: float) -> Iterator[Finding]:
    if len(cut := np.flatnonzero(board.outcomes(iou, True) == CUT)):
        hits = int((board.outcomes(iou, False)[cut] == HIT).sum())
        yield Finding(
            "detection_limit",
            f"The limit of {board.protocol.limit:,} per image and class leaves"
            f" {plural(len(cut), 'detection')} out of mAP and mAR; {hits:,} of them found an object.",
            "If images hold that many objects, raise --max-detections.",
            "warning" if hits else "note",
            {"detections": len(cut), "hits": hits},
        )


def _ties(board: Board, iou: float) -> Iterator[Finding]:
    ranking, outcome = board.ranking(), board.outcomes(iou, True)
    hits = np.flatnonzero(outcome == HIT)
    opens = np.ones(len(outcome) + 1, bool)  # whether a run of equal scores starts here
    np.not_equal(ranking.score[1:], ranking.score[:-1], out=opens[1:-1])
    opens[ranking.starts] = True
    if not board.scene.scored or (opens[hits] & opens[hits + 1]).all():
        return
    runs, alarms, label = np.flatnonzero(opens), np.flatnonzero(outcome == FALSE_ALARM), board.labels(hits)
    after = np.searchsorted(runs, hits, "right")
    earlier = np.searchsorted(alarms, ranking.starts)[label]
    best, worst = (
        board.mean_ap(label, np.searchsorted(alarms, edge) - earlier, board.objects_per_class())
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
