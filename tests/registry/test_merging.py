"""Split and merge equals the whole, for every metric."""

import pickle

import numpy as np
import pytest

import tolok
from tests.samples import ROW_TASKS, TASKS, sample, spellings
from tolok.api import feed

SIZE = 150


@pytest.fixture(params=["held", "tallied"])
def either_way(request, monkeypatch):
    """An Evaluator holds few rows as they are, and tallies many."""
    if request.param == "tallied":
        monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)


def in_parts(data, cuts, beside=None, **options):
    """An Evaluator for each part, of which the first has a single case and another has none."""
    order = np.random.default_rng(3).permutation(len(data))
    parts = []
    for index in np.split(order, cuts):
        part = tolok.Evaluator(task=data.task, metrics=spellings(data.task), **data.settings, **options)
        part.update(**data.take(index).cases, **{role: each[index] for role, each in (beside or {}).items()})
        parts.append(part)
    return parts


def assert_alike(merged, whole, resampled=0.35):
    assert merged.n == whole.n
    assert merged.metrics.keys() == whole.metrics.keys()
    for name, expected in whole.metrics.items():
        found = merged.metrics[name]
        assert found.value == pytest.approx(expected.value, rel=1e-10, abs=1e-12), name
        assert (found.method, found.hits, found.total) == (expected.method, expected.hits, expected.total), (
            name
        )
        if expected.low is not None:
            is_drawn = "bootstrap" in expected.method
            slack = resampled * (expected.high - expected.low) if is_drawn else 1e-6
            assert found.interval == pytest.approx(expected.interval, abs=slack), name


@pytest.mark.parametrize("task", TASKS)
def test_split_and_merge_equals_the_whole(task, either_way):
    data = sample(task, SIZE)
    first, *others = (pickle.loads(pickle.dumps(each)) for each in in_parts(data, [1, 1, 4, 60, 100]))
    assert_alike(first.merge(*others).result(), data.evaluate(metrics=spellings(task)), resampled=0.1)


@pytest.mark.parametrize("task", TASKS)
def test_saved_parts_equal_the_whole_with_groups_and_slices(task, tmp_path):
    data, rng = sample(task, SIZE), np.random.default_rng(4)
    beside = {"group": rng.integers(0, 60, SIZE), "by": rng.choice(["north", "south"], SIZE)}
    if task not in ("detection", "segmentation"):
        beside["weight"] = rng.integers(1, 4, SIZE) / 2
    for at, part in enumerate(in_parts(data, [2, 50, 100], beside)):
        part.save(tmp_path / f"{at}.tally")
    merged, whole = tolok.evaluate(data=tmp_path), data.evaluate(metrics=spellings(task), **beside)
    assert_alike(merged, whole, resampled=0.15)
    assert [each.value for each in merged.slices] == ["north", "south"]
    for found, expected in zip(merged.slices, whole.slices, strict=True):
        assert_alike(found, expected)


@pytest.mark.parametrize("task", ROW_TASKS)
def test_merging_needs_no_intervals(task, either_way):
    data = sample(task, SIZE)
    first, *others = in_parts(data, [7, 80], intervals=False)
    assert_alike(first.merge(*others).result(), data.evaluate(metrics=spellings(task), intervals=False))
