"""Detections that a cluster of release 0.1.0 matched, and saved without their coordinates."""

import numpy as np

from tolok.common.errors import RowsNotKept
from tolok.tasks.detection.matcher import Matcher, remembered
from tolok.tasks.detection.matching import Matches
from tolok.tasks.detection.scene import Scene


class MatchedScene(Scene, frozen=True):
    """A scene that was saved with its matches in place of coordinates.

    A detection has its area, and as `flags` its place and, for each set of thresholds, its two masks.
    """

    thresholds: tuple[tuple[float, ...], ...] = ()


class StoredMatches(Matcher):
    scene: MatchedScene

    def require_boxes(self) -> None:
        raise RowsNotKept("This needs the boxes, and the cluster sent only their matches.")

    @remembered
    def matches(self, thresholds: tuple[float, ...]) -> Matches:
        if thresholds not in self.scene.thresholds:
            self.require_boxes()
        at, outcomes = 1 + 2 * self.scene.thresholds.index(thresholds), self.scene.found.flags
        place, hit, met = (outcomes[self.ranking().rows, column] for column in (0, at, at + 1))
        rank = np.flatnonzero(met)
        return Matches(place.astype(np.int32), rank, hit[rank], met[rank], np.full(len(rank), -1))
