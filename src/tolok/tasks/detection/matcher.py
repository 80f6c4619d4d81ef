"""A scene under one protocol: what has been worked out about it so far, shared by every metric and table."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from msgspec import Struct, field

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.parallel import in_parallel
from tolok.core.cases import TieOrder
from tolok.kernels import box_precision as kernel
from tolok.tasks.detection import matching
from tolok.tasks.detection.matching import Matches, RankedDetections, in_range
from tolok.tasks.detection.overlaps import Objects, sort_objects
from tolok.tasks.detection.protocols import SIZES, Protocol
from tolok.tasks.detection.scene import UNVERIFIED, Scene, grouped, starts_of

Method = TypeVar("Method", bound=Callable[..., Any])

FALSE_ALARM, HIT, EXCUSED, CUT = range(4)


def remembered(method: Method) -> Method:
    """Keep a function's results in the `memo` of its first argument."""

    @wraps(method)
    def look_up(self: Any, *arguments: Hashable) -> Any:
        key = (method.__name__, *arguments)
        if key not in self.memo:
            self.memo[key] = method(self, *arguments)
        return self.memo[key]

    return cast(Method, look_up)


class ByClass(Struct, frozen=True):
    """Amounts that each belong to a class and an image, to be summed per class under weights per image."""

    starts: Ints
    image: Ints
    amount: Floats

    def totals(self, weights: Floats) -> Floats:
        sums = np.empty((len(weights), len(self.starts) - 1))
        kernel.totals(self.starts, self.image, self.amount, weights, sums)
        return sums


class MatchedPairs(Struct, frozen=True):
    """The detections within the limit that met an object, with the bits of one size range."""

    starts: Ints
    rank: Ints
    image: Ints
    hit: Ints
    met: Ints


class Matcher(Struct):
    scene: Scene
    protocol: Protocol
    memo: dict[Hashable, Any] = field(default_factory=dict)
    tie_order: TieOrder | None = None  # None for COCO's. Nothing in `memo` depends on it

    def __reduce__(self) -> tuple[type, tuple[Scene, Protocol]]:
        return type(self), (self.scene, self.protocol)

    @property
    def extra(self) -> float:
        """What is added to a box's width and height: 1 where VOC counts the last pixel, and else 0."""
        scene = self.scene
        return float(self.protocol.extra_pixel and not scene.given_relative and scene.iou_type == "bbox")

    def require_boxes(self) -> None:
        """Refuse if the coordinates were not kept, as in `StoredMatches`."""

    @remembered
    def ranking(self) -> RankedDetections:
        return matching.rank_detections(self.scene.found, self.scene.id_order(), len(self.scene.classes))

    @remembered
    def tie_starts(self) -> Ints:
        """The rank at which each run of one class and score starts, and then the number of detections."""
        ranking = self.ranking()
        opens = np.ones(len(ranking.score) + 1, bool)
        np.not_equal(ranking.score[1:], ranking.score[:-1], out=opens[1:-1])
        opens[ranking.starts] = True
        return np.flatnonzero(opens)

    @property
    def has_ties(self) -> bool:
        if len(self.tie_starts()) <= len(self.scene.found):
            return True
        # A limit on all classes together can also fall between equal scores of two classes.
        return self.protocol.federated and len(np.unique(self.ranking().score)) < len(self.scene.found)

    @remembered
    def objects(self) -> Objects:
        return sort_objects(self.scene.truth, len(self.scene.ids))

    @remembered
    def matches(self, thresholds: tuple[float, ...]) -> Matches:
        in_parallel(lambda build: build(), (self.ranking, self.objects), len(self.scene.found))
        return matching.match(
            self.scene.found, self.ranking(), self.objects(), self.protocol, thresholds, self.extra
        )

    def wanted(self, size: str = "all") -> Bools:
        """Which of the objects are to be found."""
        truth = self.objects().side
        return (truth.flags & self.protocol.ignored == 0) & in_range(truth.area, SIZES[size])

    @remembered
    def to_find(self, size: str) -> ByClass:
        """The objects of this size that are to be found, by class."""
        truth, rows = self.objects().side, np.flatnonzero(self.wanted(size))
        order, starts = grouped(truth.label.take(rows), len(self.scene.classes))
        return ByClass(starts, truth.image.take(rows.take(order)), np.ones(len(rows)))

    def pairs(
        self, thresholds: tuple[float, ...], size: str, limit: int | None, counted: Array | None = None
    ) -> MatchedPairs:
        """The hits and, of the `counted` detections, those that an ignored object excuses."""
        matches = self.matches(thresholds)
        shift, steps = list(SIZES).index(size) * len(thresholds), (1 << len(thresholds)) - 1
        matters = matches.hit & steps << shift != 0
        if counted is not None:
            matters |= counted.take(matches.rank).view(bool)
        if limit:
            matters &= matches.place.take(matches.rank) < limit
        kept = np.flatnonzero(matters)
        ranking, rank = self.ranking(), matches.rank.take(kept)
        hit, met = (bits.take(kept) >> shift & steps for bits in (matches.hit, matches.met))
        return MatchedPairs(np.searchsorted(rank, ranking.starts), rank, ranking.image.take(rank), hit, met)

    @remembered
    def _areas(self) -> Floats:
        return self.scene.found.areas()

    @remembered
    def verified(self) -> Bools:
        """Which of the ranked detections are of a class that is fully labelled in their image."""
        if not self.protocol.federated:
            return np.ones(len(self.scene.found), bool)
        return self.scene.found.flags.take(self.ranking().rows) & UNVERIFIED == 0

    def can_be_false(self, size: str) -> Bools:
        """Which of the ranked detections are verified, and in this range."""
        if size == "all":
            return self.verified()
        return self.verified() & in_range(self._areas(), SIZES[size]).take(self.ranking().rows)

    def counted(self, thresholds: tuple[float, ...], size: str) -> Array:
        """The detections that are false alarms unless they meet an object."""
        counted = self.matches(thresholds).place < (self.protocol.limit or len(self.scene.found))
        return (counted & self.can_be_false(size)).view(np.uint8)

    @remembered
    def outcomes(self, iou: float, limited: bool) -> Array:
        """What became of each ranked detection at one IoU, with or without the limit per image."""
        thresholds, steps = self.protocol.locate(iou)
        matches, bit = self.matches(thresholds), 1 << (steps.start or 0)
        if limited:
            is_cut = matches.place >= (self.protocol.limit or len(matches.place))
            return np.maximum(self.outcomes(iou, False), is_cut * np.uint8(CUT))
        outcome = ~self.verified() * np.uint8(EXCUSED)
        outcome[matches.rank.compress(matches.met & bit > 0)] = EXCUSED
        outcome[matches.rank.compress(matches.hit & bit > 0)] = HIT
        return outcome

    def labels(self, ranks: Ints) -> Ints:
        """The classes of some detections, whose ranks rise."""
        counts = np.diff(np.searchsorted(ranks, self.ranking().starts))
        return np.repeat(np.arange(len(counts), dtype=np.int32), counts)

    def objects_per_class(self) -> Ints:
        return np.diff(self.to_find("all").starts)

    def mean_ap(self, label: Ints, alarms: Ints, objects: Ints) -> float:
        """mAP of an imagined ranking, given each hit's class and the false alarms of that class before it."""
        starts = starts_of(label, len(objects))
        curve = np.column_stack([np.arange(1, len(label) + 1) - starts[label], alarms]).astype(np.float64)
        ap = np.zeros(len(objects))
        kernel.areas(
            starts, curve, objects.astype(np.float64), np.array(self.protocol.points, np.float64), ap
        )
        return float(ap[objects > 0].mean()) if objects.any() else np.nan
