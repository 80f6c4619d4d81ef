"""What must hold for every metric. A new one is covered as soon as it is registered."""

from threading import Thread

import numpy as np
import pytest

import tolok
from tests.internals import estimate_of
from tests.samples import ROW_TASKS, TASKS, sample, spellings
from tolok.common import parallel
from tolok.core.metric import METRICS
from tolok.core.names import MetricName
from tolok.stats import resampling
from tolok.tasks.catalogue import register_all
from tolok.tasks.classification import label_spread
from tolok.tasks.ranking import lists


def bounds(result):
    return {
        (name, side): getattr(each, side) for name, each in result.metrics.items() for side in ("low", "high")
    }


def test_every_metric_explains_itself():
    register_all()
    for metric in METRICS.values():
        assert metric.meaning.endswith("."), metric.name
        assert metric.range[0] < metric.range[1]


@pytest.mark.parametrize("task", TASKS)
def test_a_name_is_read_as_its_parts_spell_it(task):
    """Spelt again from what it was bound to, with its parameter by name, it is the same metric."""
    result = sample(task).evaluate(metrics=spellings(task), intervals=False)
    for name, value in result.metrics.items():
        bound = estimate_of(result, name).measure
        again = "_".join(filter(None, [bound.average, bound.metric.name]))
        again += "" if bound.parameter is None else f"@{bound.metric.parameter.key}={bound.parameter:g}"
        again += f"[{bound.label}]" if "[" in name else ""
        assert result[again.upper() if "[" not in again else again] == value, again


@pytest.mark.parametrize("skill", [1, 40])
@pytest.mark.parametrize("size", [1, 2, 9, 150])
@pytest.mark.parametrize("task", TASKS)
def test_a_value_lies_in_a_real_interval_within_its_range_or_says_why_not(task, size, skill):
    data = sample(task, 150, skill=skill).take(np.arange(size))
    if task == "detection":  # a class that no image holds is unknown
        data = sample(task, 150, skill=skill).take(np.arange(max(size, 6)))
    for name, estimate in data.evaluate(metrics=spellings(task)).metrics.items():
        floor, ceiling = MetricName.parse(name).lookup(task)[0].range
        if estimate.value is None:
            assert estimate.reason, name
        else:
            assert floor <= estimate.low < estimate.high <= ceiling, name
            # Bounds are clamped to the value, so only a gap shows that they were right before that.
            is_at_an_end = min(estimate.value - floor, ceiling - estimate.value) < 1e-9
            if estimate.method not in ("maximum", "order-statistics") and not is_at_an_end and size > 2:
                assert estimate.low < estimate.value < estimate.high, name


@pytest.mark.parametrize("task", TASKS)
def test_the_order_of_cases_does_not_matter(task):
    data = sample(task)
    shuffled = data.take(np.random.default_rng(1).permutation(len(data)))
    assert shuffled.values() == pytest.approx(data.values(), rel=1e-11)


@pytest.mark.parametrize("task", TASKS)
def test_a_better_model_scores_better(task):
    poor, good = (
        sample(task, 300, skill=skill).evaluate(metrics=spellings(task), intervals=False)
        for skill in (0.7, 6)
    )
    for name, estimate in good.metrics.items():
        gain = estimate.value - poor[name].value
        if (
            not name.startswith(("coverage", "bias", "ece")) and "selection_rate" not in name
        ):  # these do not measure skill
            assert gain >= 0 if estimate.better == "higher" else gain <= 0, name


@pytest.mark.parametrize("task", ROW_TASKS)
def test_a_whole_weight_counts_like_repeated_rows(task):
    data = sample(task)
    times = np.random.default_rng(2).integers(0, 4, len(data))
    repeated = data.take(np.arange(len(data)).repeat(times))
    # A share of rows is rounded up to a whole row, and a share of weights is not.
    weighted, expected = (
        {name: value for name, value in values.items() if "@top=" not in name}
        for values in (data.values(weight=times), repeated.values())
    )
    assert weighted == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("task", ROW_TASKS)
def test_rescaling_weights_changes_no_value_and_no_bound(task):
    data, weight = sample(task), np.random.default_rng(3).lognormal(size=120)
    small, large = (data.evaluate(metrics=spellings(task), weight=weight * scale) for scale in (1e-3, 1e6))
    assert data.values(weight=weight * 1e-3) == pytest.approx(data.values(weight=weight * 1e6), rel=1e-11)
    assert bounds(small) == pytest.approx(bounds(large), rel=1e-6)


@pytest.mark.parametrize("task", TASKS)
def test_groups_change_no_value(task):
    data = sample(task)
    assert data.values(group=np.arange(len(data)) // 7) == pytest.approx(data.values(), rel=1e-11)


@pytest.mark.parametrize("task", ROW_TASKS)
def test_copies_within_a_group_add_no_evidence(task):
    data, rows = sample(task), np.arange(120)
    once = data.evaluate(metrics=spellings(task), group=rows)
    fivefold = data.take(rows.repeat(5)).evaluate(metrics=spellings(task), group=rows.repeat(5))
    for name, estimate in once.metrics.items():
        if np.isfinite(estimate.high):
            assert fivefold[name].high - fivefold[name].low > 0.9 * (estimate.high - estimate.low), name


@pytest.mark.parametrize("task", TASKS)
def test_a_slice_equals_its_cases_evaluated_alone(task):
    data, side = sample(task), np.arange(120) % 2
    sliced = data.evaluate(metrics=spellings(task), by={"side": side}, intervals=False)
    for each in sliced.slices:
        alone = data.take(np.flatnonzero(side == int(each.value))).values()
        assert each.n == 60
        assert {name: estimate.value for name, estimate in each.metrics.items()} == pytest.approx(
            alone, rel=1e-11
        )


@pytest.mark.parametrize("task", TASKS)
def test_a_model_does_not_differ_from_itself(task):
    data = sample(task, 60)
    model = data.cases.get("pred", data.cases.get("score"))
    metrics = [name for name in spellings(task) if not name.startswith("interval_")]  # they need bounds
    result = tolok.compare(
        data.cases.get("truth"), {"a": model, "b": model}, task=task, metrics=metrics, **data.settings
    )
    for each in result.comparisons:
        assert each.difference == 0, each.metric
        assert each.low < 0 < each.high, each.metric
        assert each.p_value in (1, None), each.metric


@pytest.mark.parametrize("task", TASKS)
def test_the_number_of_cores_changes_nothing(task, monkeypatch):
    """A comparison resamples, and its small chunks go to threads."""
    monkeypatch.setattr(resampling, "CHUNK", 1 << 12)
    data, other = sample(task, 200), sample(task, 200, skill=1).cases
    given = {"metrics": spellings(task)[:6], "baseline": other.get("pred", other.get("score"))}
    if task in ROW_TASKS:  # enough rows for several spans
        rows = np.tile(np.arange(200), 2 * parallel.SPAN // 200 + 1)
        data, given = data.take(rows), {}
    if task == "spans":  # as with very many types, where no formula is used
        monkeypatch.setattr(label_spread, "MOST_CELLS", 0)
    if task == "segmentation":  # its maps are small
        monkeypatch.setattr(parallel, "SPAN", 256)
    threads = []
    monkeypatch.setattr(Thread, "start", lambda thread, start=Thread.start: threads.append(start(thread)))
    monkeypatch.setattr(parallel, "CORES", 1)
    alone = data.evaluate(**given).to_dict()
    assert not threads
    monkeypatch.setattr(parallel, "CORES", 3)
    monkeypatch.setattr(lists, "SPAN", 256)
    monkeypatch.setattr(lists, "CORES", 3)
    assert data.evaluate(**given).to_dict() == alone
    assert threads


@pytest.mark.parametrize("relabel", [str, float, np.int8, lambda label: f"{label}.0"])
@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_the_type_of_the_labels_does_not_matter(task, relabel):
    data = sample(task)
    assert data.values(truth=[relabel(label) for label in data.cases["truth"]]) == data.values()
