"""The outcomes of detections if tied confidences put every false alarm before the hits, or after them.

Each detection keeps the outcome that matching gave it, so this needs no boxes.
"""

import numpy as np

from tolok.common.arrays import Array, Bools, Ints
from tolok.tasks.detection.matcher import MatchedPairs, Matcher

_ALARM, _EXCUSED, _HIT = range(3)  # from worst to best


def cut_by_outcome(
    matcher: Matcher, pairs: MatchedPairs, thresholds: tuple[float, ...], size: str, limit: int | None
) -> tuple[MatchedPairs, Ints]:
    """The pairs if a limit inside a tie keeps its worst or best detections, and the ranks of those."""
    if matcher.tie_order is None or not limit:
        return pairs, np.empty(0, np.int64)
    ranks, tie = _cut_ties(matcher, matcher.matches(thresholds).place, limit)
    if not len(ranks):
        return pairs, ranks
    hit, met = _sorted_outcomes(matcher, thresholds, size, ranks, tie)
    kept = matcher.matches(thresholds).place[ranks] < limit
    ranks, others = ranks[kept], ~np.isin(pairs.rank, ranks)
    rank, hit, met = (
        np.concatenate([own[others], new])
        for own, new in ((pairs.rank, ranks), (pairs.hit, hit[kept]), (pairs.met, met[kept]))
    )
    order, ranking = np.argsort(rank), matcher.ranking()
    rank = rank[order]
    starts = np.searchsorted(rank, ranking.starts)
    return MatchedPairs(starts, rank, ranking.image[rank], hit[order], met[order]), ranks


def hits_at_the_edge(matcher: Matcher, pairs: MatchedPairs, counted: Array) -> tuple[MatchedPairs, Array]:
    """Move the hits of each tie to its end or its start. `counted` has a value for each pair.

    A detection can be a hit at one threshold and a false alarm at another. So a tied pair becomes two:
    one that finds the object, and one that is spared from being a false alarm.
    """
    edges, is_best = matcher.tie_starts(), matcher.tie_order == "best"
    tie = np.searchsorted(edges, pairs.rank, "right") - 1
    tied = edges[tie + 1] - edges[tie] > 1
    source = np.concatenate([np.arange(len(tie)), np.flatnonzero(tied)])
    only_spares = np.arange(len(source)) >= len(tie)
    order = np.argsort(2 * tie[source] + (only_spares == is_best), kind="stable")
    source, only_spares = source[order], only_spares[order]
    tie, tied = tie[source], tied[source]
    moved = MatchedPairs(
        np.searchsorted(edges[tie], matcher.ranking().starts),
        edges[tie + (tied & (not is_best))],
        pairs.image[source],
        pairs.hit[source] * ~only_spares,
        pairs.met[source],
    )
    return moved, counted[source] * (only_spares | ~tied)


def _cut_ties(matcher: Matcher, place: Ints, limit: int) -> tuple[Ints, Ints]:
    """The ranks of the ties within an image that the limit cuts through, and the number of each one's tie."""
    opens: Bools = np.diff(matcher.ranking().image, prepend=-1) != 0
    opens[matcher.tie_starts()[:-1]] = True
    is_cut = (place == limit) & ~opens
    if not is_cut.any():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    tie = np.cumsum(opens)
    ranks = np.flatnonzero(np.isin(tie, tie[is_cut]))
    return ranks, tie[ranks]


def _sorted_outcomes(
    matcher: Matcher, thresholds: tuple[float, ...], size: str, ranks: Ints, tie: Ints
) -> tuple[Ints, Ints]:
    """The `hit` and `met` bits at these ranks, once each tie is sorted by its outcomes at each threshold."""
    sized = matcher.of_size(size).view(np.uint8)
    pairs = matcher.pairs(thresholds, size, None, sized)
    old_hit, old_met = np.zeros((2, len(sized)), np.int64)
    old_hit[pairs.rank], old_met[pairs.rank] = pairs.hit, pairs.met
    old_hit, old_met = old_hit[ranks], np.where(sized[ranks], old_met[ranks], -1)
    hit, met = np.zeros((2, len(ranks)), np.int64)
    for step in range(len(thresholds)):
        outcome = np.where(old_hit >> step & 1, _HIT, np.where(old_met >> step & 1, _EXCUSED, _ALARM))
        outcome = outcome[np.argsort(3 * tie + (-outcome if matcher.tie_order == "best" else outcome))]
        hit |= (outcome == _HIT).astype(np.int64) << step
        met |= (outcome != _ALARM).astype(np.int64) << step
    return hit, met
