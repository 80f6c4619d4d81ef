"""The states of detection metrics. Their outcomes are the images, so a resample only reweights matches."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from tolok.common.arrays import Array, Floats, Ints
from tolok.core.states.confusion import Counts
from tolok.core.states.outcomes import Outcomes, one_each
from tolok.core.states.sums import Sums, sums_of
from tolok.kernels import box_precision as kernel
from tolok.tasks.detection import ties
from tolok.tasks.detection.cases import Images
from tolok.tasks.detection.matcher import (
    EXCUSED,
    FALSE_ALARM,
    HIT,
    ByClass,
    MatchedPairs,
    Matcher,
    remembered,
)


class PerClass(Outcomes, frozen=True, kw_only=True):
    objects: ByClass

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """What has been computed under these weights."""
        return {}

    @property
    def draws(self) -> Floats:
        return np.ascontiguousarray(np.atleast_2d(self.weight))

    def _shaped(self, values: Floats) -> Floats:
        return values if self.weight.ndim == 2 else values[0]

    def images_per_class(self) -> Ints:
        """How many images have an object of each class."""
        starts, image = self.objects.starts, self.objects.image
        is_new = np.diff(image, prepend=-1) != 0
        is_new[starts[starts < len(image)]] = True
        return np.diff(np.concatenate([[0], np.cumsum(is_new)])[starts])


class Precisions(PerClass, frozen=True, kw_only=True):
    starts: Ints  # per class, in `image`
    image: Ints  # of each detection that is a false alarm unless it met an object
    pairs: MatchedPairs
    before: Ints  # per pair: how many of those detections come before it
    counted: Array  # per pair: whether it is one of them
    steps: int
    points: Floats

    @property
    def effort(self) -> int:
        return len(self) + len(self.image) + self.steps * (len(self.before) + len(self.starts))

    @remembered
    def values(self) -> Floats:
        """AP by class and threshold, NaN for a class without objects."""
        weights, pairs = self.draws, self.pairs
        objects = self.objects.totals(weights)
        room = int(np.diff(pairs.starts).max(initial=0)) + 1
        ap = np.zeros((len(weights), objects.shape[1] * self.steps))
        kernel.average_precision(
            *(self.starts, self.image, pairs.starts, self.before, pairs.image, self.counted),
            *(pairs.hit, pairs.met, self.steps, self.points, weights, objects),
            np.empty(np.diff(self.starts).max(initial=0) + 1),
            *(np.empty(room, np.int64), np.empty((room, 3)), np.empty((room, 2)), ap),
        )
        return self._shaped(np.where(objects[..., None] > 0, ap.reshape(*objects.shape, self.steps), np.nan))


class Recalls(PerClass, frozen=True, kw_only=True):
    found: ByClass  # the share of the thresholds at which each detection is a hit

    @property
    def effort(self) -> int:
        return len(self) + len(self.objects.image) + len(self.found.image) + len(self.found.starts)

    def values(self) -> Floats:
        """Recall by class, averaged over the thresholds."""
        return self._shaped(self.found.totals(self.draws) / self.objects.totals(self.draws))[..., None]


class ImageCounts(Outcomes, frozen=True, kw_only=True):
    tp: Ints
    fp: Ints
    fn: Ints


def _images(cases: Images) -> dict[str, Any]:
    return one_each(len(cases), None, cases.unit)


def precisions(cases: Images, thresholds: tuple[float, ...], size: str) -> Precisions:
    matcher = cases.matcher
    counted, ranking = matcher.counted(thresholds, size), matcher.ranking()
    pairs = matcher.pairs(thresholds, size, matcher.protocol.limit, counted)
    pairs, resorted = ties.cut_by_outcome(matcher, pairs, thresholds, size, matcher.protocol.limit)
    counted[resorted] = 1
    is_counted = counted.take(pairs.rank)
    if matcher.tie_order is not None:
        pairs, is_counted = ties.hits_at_the_edge(matcher, pairs, is_counted)
    # The starts of the classes and the pairs, as one rising list of ranks.
    is_start = np.insert(np.zeros(len(pairs.rank), bool), pairs.starts, True)
    ranks = np.insert(pairs.rank, pairs.starts, ranking.starts)
    image, before = np.empty(len(counted), np.int32), np.empty_like(ranks)
    kernel.keep_counted(ranking.image, counted, ranks, image, before)
    return Precisions(
        objects=matcher.to_find(size),
        starts=before[is_start],
        image=image[: before[-1]],
        pairs=pairs,
        before=before[~is_start],
        counted=is_counted,
        steps=len(thresholds),
        points=np.array(matcher.protocol.points, np.float64),
        **_images(cases),
    )


def recalls(cases: Images, size: str, limit: int | None, iou: float | None = None) -> Recalls:
    matcher = cases.matcher
    thresholds, steps = matcher.protocol.locate(iou)
    bits = [1 << step for step in range(len(thresholds))[steps]]
    pairs, _ = ties.cut_by_outcome(matcher, matcher.pairs(thresholds, size, limit), thresholds, size, limit)
    found = ByClass(pairs.starts, pairs.image, np.bitwise_count(pairs.hit & sum(bits)) / len(bits))
    return Recalls(objects=matcher.to_find(size), found=found, **_images(cases))


def confident(matcher: Matcher, iou: float, threshold: float) -> tuple[Ints, Ints]:
    """The ranks of the hits and of the false alarms from `threshold` up. A model in use has no limit."""
    ranks = np.flatnonzero(matcher.ranking().score >= threshold)
    outcome = matcher.outcomes(iou, False)[ranks]
    return ranks[outcome == HIT], ranks[outcome == FALSE_ALARM]


def image_counts(cases: Images, iou: float, threshold: float, label: int | None) -> ImageCounts:
    matcher = cases.matcher
    hits, alarms = confident(matcher, iou, threshold)
    objects = matcher.to_find("all")
    wanted = objects.image
    if label is not None:
        hits, alarms = (ranks[matcher.labels(ranks) == label] for ranks in (hits, alarms))
        wanted = wanted[objects.starts[label] : objects.starts[label + 1]]
    image = matcher.ranking().image
    tp, fp, total = (np.bincount(each, minlength=len(cases)) for each in (image[hits], image[alarms], wanted))
    return ImageCounts(tp=tp, fp=fp, fn=total - tp, **_images(cases))


def false_alarms(cases: Images, iou: float, threshold: float, label: int | None) -> Sums:
    alarms = image_counts(cases, iou, threshold, label).fp.astype(np.float64)
    return sums_of(["alarms"], lambda rows: alarms[None, rows], len(cases), None, cases.unit, spread=True)


def class_counts(matcher: Matcher, iou: float, threshold: float) -> Counts:
    tp, fp = (
        np.diff(np.searchsorted(ranks, matcher.ranking().starts))
        for ranks in confident(matcher, iou, threshold)
    )
    return Counts(tp, fp, matcher.objects_per_class() - tp, np.nan)


def sweep(matcher: Matcher, iou: float, at_hits: bool = False) -> tuple[Floats, Counts]:
    """The counts of all classes at each distinct score, or only at those of hits, where F1 can peak."""
    score, outcome = matcher.ranking().score, matcher.outcomes(iou, False)
    hits, alarms = np.sort(score[outcome == HIT]), np.sort(score[outcome == FALSE_ALARM])
    cuts = hits if at_hits else np.sort(score[outcome != EXCUSED])
    cuts = cuts[cuts > np.append(-np.inf, cuts[:-1])]
    tp, fp = (
        len(scores) - np.searchsorted(scores, cuts)[::-1].astype(np.float64) for scores in (hits, alarms)
    )
    return cuts[::-1], Counts(tp, fp, matcher.objects_per_class().sum() - tp, np.full(len(tp), np.nan))
