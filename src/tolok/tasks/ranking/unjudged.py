"""Two models whose lists were not judged alike, as when only one of them fed the pool of judgements."""

import math
from collections.abc import Iterator

import numpy as np

from tolok.common.arrays import Bools
from tolok.common.chance import BEYOND_CHANCE
from tolok.core.findings import Finding
from tolok.tasks.ranking.cases import Users
from tolok.tasks.ranking.hits import is_relevant
from tolok.tasks.ranking.metrics import judged, judged_in_top

WIDE_GAP = 0.15  # between two judged shares
FEWEST_USERS = 5


def unevenly_judged(users: Users, rival: Users, k: int) -> Iterator[Finding]:
    """Compare the judged shares of the top K, for the users that both models serve."""
    run = users.run
    served = (users.own(run.lengths) > 0) & (rival.own(rival.run.lengths) > 0)
    if served.sum() < FEWEST_USERS or is_relevant(run.truth.values, run.hits.cutoff).all():
        return
    ours, theirs = (each.own(each.run.values(judged, k))[served] for each in (users, rival))
    gaps = ours - theirs
    if abs(gaps.mean()) < max(WIDE_GAP, BEYOND_CHANCE * gaps.std(ddof=1) / math.sqrt(len(gaps))):
        return
    # A better model has more judged items because it has more relevant ones, so the rest must differ too.
    of_the_rest = _judged_among_misses(users, served, k) - _judged_among_misses(rival, served, k)
    if np.sign(gaps.mean()) * of_the_rest >= WIDE_GAP:
        yield Finding(
            "unjudged_items",
            f"The truth judges {ours.mean():.0%} of its top {k:,}, and {theirs.mean():.0%} of the other "
            "model's. An unjudged item counts as not relevant, which may understate "
            f"{'this' if gaps.mean() < 0 else 'the other'} model.",
            "Judge the missing items of both models. Until then, also compare bpref, which leaves them out.",
            evidence={"k": k, "judged": float(ours.mean()), "judged_of_other": float(theirs.mean())},
        )


def _judged_among_misses(users: Users, served: Bools, k: int) -> float:
    """Of the items in the top K that do not count as relevant, the share that is judged."""
    hits = users.run.hits
    found = judged_in_top(hits, k)
    relevant = found.where(is_relevant(found.relevance, hits.cutoff))
    shown, known, right = (
        users.own(each)[served].sum()
        for each in (np.minimum(hits.lengths, k), found.total(), relevant.total())
    )
    return (known - right) / (shown - right) if shown > right else math.nan
