"""pycocotools' arrays of precision, recall and scores, from Tolok's matches."""

from collections.abc import Iterator

import numpy as np

from tolok.coco.batches import Batch
from tolok.common.arrays import Bools, Floats, Ints
from tolok.common.parallel import spans
from tolok.tasks.detection.matching import (
    OUTCOME_BITS,
    Matches,
    RankedDetections,
    in_range,
    match,
    rank_detections,
)
from tolok.tasks.detection.overlaps import sort_objects
from tolok.tasks.detection.protocols import COCO


def accumulate(batch: Batch) -> dict[str, Floats]:
    """By IoU, recall (except for `recall` itself), class, area range and limit; -1 without an object."""
    params, truth, found = batch.params, batch.truth, batch.found
    images, classes = len(params.imgIds), len(params.catIds) if params.useCats else 1
    levels, level_of = np.unique(np.asarray(params.iouThrs, float), return_inverse=True)
    sizes, points = [(low, high) for low, high in params.areaRng], np.asarray(params.recThrs, float)
    # Filled a class at a time, and turned to pycocotools' order of axes at the end.
    precision, scores = np.full((2, classes, len(sizes), len(params.maxDets), len(levels), len(points)), -1.0)
    recall = np.full(precision.shape[:-1], -1.0)
    ranking, objects = rank_detections(found, np.arange(images), classes), sort_objects(truth, images)
    area = found.area.take(ranking.rows)
    for steps in spans(len(levels), OUTCOME_BITS // len(sizes)):
        thresholds = tuple(levels[steps].tolist())
        matches = match(found, ranking, objects, COCO, thresholds, 0, sizes)
        for at, size in enumerate(sizes):
            wanted = truth.label[(truth.flags & COCO.ignored == 0) & in_range(truth.area, size)]
            bits = 1 << at * len(thresholds) + np.arange(len(thresholds))[:, None]
            for most, limit in enumerate(params.maxDets):
                curves = _curves(
                    ranking, matches, bits, in_range(area, size), limit, np.bincount(wanted), points
                )
                for label, *values in curves:
                    for array, value in zip((precision, recall, scores), values, strict=True):
                        array[label, at, most, steps] = value
    return {
        "precision": precision.transpose(3, 4, 0, 1, 2)[level_of],
        "recall": recall.transpose(3, 0, 1, 2)[level_of],
        "scores": scores.transpose(3, 4, 0, 1, 2)[level_of],
    }


def _curves(
    ranking: RankedDetections,
    matches: Matches,
    bits: Ints,
    sized: Bools,
    limit: int,
    objects: Ints,
    points: Floats,
) -> Iterator[tuple[int, Floats, Floats, Floats]]:
    """Each class that has objects, with its precisions, recall and scores at each threshold's bit."""
    counted = sized & (matches.place < limit)
    before = np.append(0, np.cumsum(counted))
    pairs = np.flatnonzero(matches.place[matches.rank] < limit)
    starts = np.searchsorted(matches.rank[pairs], ranking.starts)
    for label in np.flatnonzero(objects).tolist():
        own, (first, stop) = pairs[starts[label] : starts[label + 1]], ranking.starts[label : label + 2]
        rank = matches.rank[own]
        tp = np.cumsum(matches.hit[own] & bits != 0, axis=1)
        spared = np.cumsum((matches.met[own] & bits != 0) & counted[rank], axis=1)
        fp = before[rank + 1] - before[first] - spared
        # Precision peaks only at hits. One more column stands for the recalls that are never reached.
        best = np.zeros((len(bits), len(own) + 1))
        best[:, :-1] = np.maximum.accumulate((tp / (tp + fp + np.spacing(1)))[:, ::-1], axis=1)[:, ::-1]
        reached = np.array([np.searchsorted(row, points) for row in tp / objects[label]])
        score = np.append(ranking.score[rank], 0)[reached]
        score[:, points <= 0] = ranking.score[first] if stop > first else 0
        yield (
            label,
            np.take_along_axis(best, reached, axis=1),
            tp.max(axis=1, initial=0) / objects[label],
            score,
        )
