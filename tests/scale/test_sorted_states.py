"""Sorting scores and merging them, against a plain count of each score in each group."""

from collections import Counter

import numpy as np
import pytest

from tolok.core.states.merging import merged, pooled, regrouped
from tolok.core.states.sorting import sort_scores

SCORES = {
    "apart": lambda rng, size: rng.normal(size=size),
    "tied": lambda rng, size: rng.choice([-1.5, -0.0, 0.0, 5e-324, 0.25, 1e300], size),
    "apart only in their last digits": lambda rng, size: (
        rng.choice([-1, 1], size) * (1 - rng.integers(40, size=size) * 2.0**-53)
    ),
    "float32": lambda rng, size: rng.random(size, np.float32),
}


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("groups", [None, 1, 7, 1000])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("sizes", [(1, 1), (2, 300), (200, 150)])
def test_each_score_of_each_group_is_kept_once_and_in_order(kind, groups, is_weighted, sizes):
    rng, states, counts, weights = np.random.default_rng(sum(sizes)), [], Counter(), Counter()
    for size in sizes:
        columns = [(rng.random(size) < 0.3, SCORES[kind](rng, size)) for _ in range(3)]
        weight = rng.integers(1, 5, size).astype(float) if is_weighted else None
        unit, numbers = (rng.integers(groups, size=each) if groups else None for each in (size, groups))
        state = pooled(sort_scores(columns, weight, unit))
        states.append(regrouped(state, numbers, groups))
        for at, (positive, score) in enumerate(columns):
            for row in range(size):
                key = at, positive[row], float(score[row]), numbers[unit[row]] if groups else None
                counts[key] += 1
                weights[key] += weight[row] if is_weighted else 1

    whole = merged(*states)
    found = [
        (
            (at, side, whole.score[row], whole.unit[row] if groups else None),
            whole.count[row],
            whole.weight[row],
        )
        for at in range(3)
        for side, rows in enumerate(whole.sides(at))
        for row in range(rows.start, rows.stop)
    ]
    assert found == [(key, counts[key], weights[key]) for key in sorted(counts)]
