"""A ranking metric that is the mean of one value per user."""

from typing import Any

import numpy as np

from tolok.common.arrays import Floats
from tolok.core.tally import saved_as
from tolok.tasks.own.definition import Definition
from tolok.tasks.ranking.hits import Hits, Placed
from tolok.tasks.ranking.metrics import ANY_K, has_ties, k_of
from tolok.tasks.ranking.states import per_user


def traits(own: Definition) -> dict[str, Any]:
    def formula(hits: Hits, k: int | None) -> Floats:
        pairs = zip(_lists(hits.ideal), _lists(hits.found.top(k)), strict=True)
        return np.array([own.of_all(ideal, listed) for ideal, listed in pairs])

    saved_as(f"own {own.name}")(formula)
    return {
        "needs": lambda tally, measure: tally.state(per_user, formula, k_of(measure)),
        "compute": lambda values, measure: values.mean(),
        "parameter": ANY_K,
        "undefined": "its function gave NaN or infinity, or divided by zero, for some {unit}",
        "paired_test": "t",
        "has_ties": has_ties,
    }


def _lists(items: Placed) -> list[Floats]:
    """For each user, the relevance at every place down to the last of these items, with 0 between them."""
    lengths = np.zeros(items.user_count, np.int64)
    np.maximum.at(lengths, items.users, items.ranks)
    ends = np.cumsum(lengths)
    relevance = np.zeros(ends[-1])
    relevance[(ends - lengths)[items.users] + items.ranks - 1] = items.relevance
    return np.split(relevance, ends[:-1])
