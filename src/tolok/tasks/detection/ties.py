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
    place = matcher.matches(thresholds).place
    cut = _cut_across_classes if matcher.protocol.federated else _cut_within_classes
    ranks, tie = cut(matcher, place, limit)
    if not len(ranks):
        return pairs, ranks
    hit, met = _outcomes(matcher, thresholds, size, ranks)
    if matcher.protocol.federated:
        # Which classes it is best to keep depends on all other images, so these are bounds: the tie's
        # false alarms without its hits, or its hits without its false alarms.
        hit, met = (hit, np.full_like(met, -1)) if matcher.tie_order == "best" else (np.zeros_like(hit), met)
        kept = np.ones(len(ranks), bool)
    else:
        hit, met = _sorted_outcomes(hit, met, tie, len(thresholds), matcher.tie_order == "best")
        kept = place[ranks] < limit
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


def _cut_within_classes(matcher: Matcher, place: Ints, limit: int) -> tuple[Ints, Ints]:
    """The ranks of the ties within an image that the limit cuts through, and the number of each one's tie."""
    opens: Bools = np.diff(matcher.ranking().image, prepend=-1) != 0
    opens[matcher.tie_starts()[:-1]] = True
    is_cut = (place == limit) & ~opens
    if not is_cut.any():
        return np.empty(0, np.int64), np.empty(0, np.int64)
    tie = np.cumsum(opens)
    ranks = np.flatnonzero(np.isin(tie, tie[is_cut]))
    return ranks, tie[ranks]


def _cut_across_classes(matcher: Matcher, place: Ints, limit: int) -> tuple[Ints, Ints]:
    """Likewise under a limit on all the classes of an image together."""
    ranking = matcher.ranking()
    last_kept, first_cut = np.full((2, len(matcher.scene.ids)), np.nan)
    for score, ranks in (last_kept, place == limit - 1), (first_cut, place == limit):
        score[ranking.image[ranks]] = ranking.score[ranks]
    ranks = np.flatnonzero(
        ranking.score == np.where(last_kept == first_cut, first_cut, np.nan)[ranking.image]
    )
    return ranks, ranking.image[ranks]


def _outcomes(matcher: Matcher, thresholds: tuple[float, ...], size: str, ranks: Ints) -> tuple[Ints, Ints]:
    """The `hit` and `met` bits at these ranks, under no limit. What cannot be false has met an object."""
    sized = matcher.can_be_false(size).view(np.uint8)
    pairs = matcher.pairs(thresholds, size, None, sized)
    hit, met = np.zeros((2, len(sized)), np.int64)
    hit[pairs.rank], met[pairs.rank] = pairs.hit, pairs.met
    return hit[ranks], np.where(sized[ranks], met[ranks], -1)


def _sorted_outcomes(old_hit: Ints, old_met: Ints, tie: Ints, steps: int, is_best: bool) -> tuple[Ints, Ints]:
    """The `hit` and `met` bits once each tie is sorted by its outcomes at each threshold."""
    hit, met = np.zeros((2, len(tie)), np.int64)
    for step in range(steps):
        outcome = np.where(old_hit >> step & 1, _HIT, np.where(old_met >> step & 1, _EXCUSED, _ALARM))
        outcome = outcome[np.argsort(3 * tie + (-outcome if is_best else outcome))]
        hit |= (outcome == _HIT).astype(np.int64) << step
        met |= (outcome != _ALARM).astype(np.int64) << step
    return hit, met
