"""Sorting scores and merging them, against a plain count of each score in each group."""

from collections import Counter

import numpy as np
import pytest

import tolok
from tests.scale.tables import assert_same
from tolok.core.states import sorting
from tolok.core.states.merging import merged, pooled, regrouped
from tolok.core.states.sorting import sort_scores
from tolok.tasks.classification.rank_metrics import _unit_weights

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


@pytest.mark.parametrize("scores", [[0.5], [-0.0, 0.0, 0.3, 0.9], np.linspace(0, 1, 60)])
@pytest.mark.parametrize("skill", [0, 0.5])
def test_scores_that_are_counted_give_the_result_of_scores_that_are_sorted(monkeypatch, scores, skill):
    rng = np.random.default_rng(0)
    score = np.where(rng.random(3000) < 0.7, scores[len(scores) // 3], rng.choice(scores, 3000))
    truth = rng.random(3000) < 0.2 + skill * score
    names = ["roc_auc", "average_precision", "ks", "recall@fpr=10%", "precision@top=5%", "recall@top=100"]
    expected = tolok.evaluate(truth, score=score, metrics=names)
    tables = {name: expected.table(name) for name in ("thresholds", "gains")}
    monkeypatch.setattr(sorting, "FEWEST_COUNTED", 0)
    assert len(sort_scores([(truth, score)], None, None)) <= 2 * len(scores)
    found = tolok.evaluate(truth, score=score, metrics=names)
    assert_same(found.to_dict(), expected.to_dict())
    assert [each.message for each in found.findings] == [each.message for each in expected.findings]
    assert all(found.table(name).equals(table) for name, table in tables.items())


@pytest.mark.parametrize("groups", [1, 7, 200])
def test_what_a_unit_weighs_on_each_side_of_each_class(groups):
    rng = np.random.default_rng(groups)
    columns = [(rng.random(200) < 0.3, rng.random(200)) for _ in range(3)]
    weight, unit = rng.random(200), rng.integers(groups, size=200, dtype=np.int32)
    by_unit = [[np.bincount(unit, weight * (positive == side)) for positive, _ in columns] for side in (0, 1)]
    expected = np.square(by_unit).sum(axis=-1) / np.sum(by_unit, axis=-1)
    np.testing.assert_allclose(_unit_weights(sort_scores(columns, weight, unit)), expected, rtol=1e-12)
