"""How many cases each target needs: exactly for a proportion, and otherwise from a pilot."""

from __future__ import annotations

import math
from collections.abc import Sequence

from msgspec.structs import replace

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.core.metric import METRICS, Metric
from tolok.core.misspellings import did_you_mean
from tolok.core.names import MetricName
from tolok.core.targets import Target, parse_number, targets_of
from tolok.engine.assess import estimates_for
from tolok.engine.gate.sizing import Size, counted_cases, exact_size, size_from_pilot
from tolok.engine.gather import gather
from tolok.io.inputs import Inputs
from tolok.tasks.catalogue import tasks_with


def sizes_for(
    inputs: Inputs, settings: Settings, expect: Sequence[float | str] | None, has_pilot: bool
) -> list[Size]:
    targets = targets_of(settings)
    if not targets:
        raise InputError("There is no target to plan for. Give one with --require 'recall >= 95%'.")
    expected = _expected(expect or [], targets)
    exact = [_proportion(*each, settings) for each in zip(targets, expected, strict=True)]
    configured = inputs.pred is not None and inputs.pred.path is not None and inputs.pred.path.exists()
    if has_pilot or (configured and not all(exact)):
        sizes = _from_pilot(inputs, settings, expected)
    else:
        sizes = [_exact(*each, settings) for each in zip(targets, exact, expected, strict=True)]
        if all(size.method is None for size in sizes):
            raise InputError(f"{sizes[0].require}: {sizes[0].sentence}")
    return sizes


def _expected(expect: Sequence[float | str], targets: list[Target]) -> list[float | None]:
    values = [parse_number(each, "--expect") for each in expect]
    if len(values) not in (0, 1, len(targets)):
        raise InputError(
            f"Give --expect once, or once for each of the {len(targets)} targets, in their order."
        )
    for target, value in zip(targets, values * len(targets), strict=False):
        if not target.met_by(value) or value == target.limit:
            each = " Repeat --expect to give each target its own." if len(targets) > 1 else ""
            raise InputError(
                f"A model whose true value is {value:g} does not clear {quoted(target.text)}, so no test set "
                f"can prove it. Give an --expect that is better than the target.{each}"
            )
    return [values[at % len(values)] if values else None for at in range(len(targets))]


def _proportion(target: Target, expect: float | None, settings: Settings) -> Metric | None:
    """The target's metric, if it is a share of independent cases."""
    metric_name = MetricName.parse(target.metric)
    owners = [
        task for task in tasks_with(metric_name) if metric_name.fits(task) and settings.task in (None, task)
    ]
    if not owners:
        hint = did_you_mean(metric_name.word, [name for _, name in METRICS])
        raise InputError(f"There is no metric {quoted(target.metric)}.{hint} `tolok metrics` lists them.")
    metric, average = metric_name.lookup(owners[0]) or (None, None)
    assert metric is not None
    if metric.takes_scale and (settings.grade_range or not 0 <= target.limit <= 1 or (expect or 0) > 1):
        return None
    target.check_against(metric)
    low, high = metric.range
    if expect is not None and target.factor is None and not low <= expect <= high:
        raise InputError(
            f"--expect {expect:g} is out of range: {target.metric} runs from {low:g} to {high:g}."
            + f" Did you mean {expect:g}%?" * (low <= expect / 100 <= high)
        )
    plain = average is None and target.factor is None and not settings.factor_columns
    is_independent = owners[0] != "spans"  # the entities of a sentence are not
    return metric if plain and is_independent and metric.counted else None


def _exact(target: Target, metric: Metric | None, expect: float | None, settings: Settings) -> Size:
    if metric is None:
        sentence = (
            "Only a proportion of independent cases can be planned without data. "
            "Give predictions on a small sample: tolok plan PILOT."
        )
        return Size(target.text, "cases", None, None, expect, None, sentence)
    label = MetricName.parse(target.metric).label or settings.positive
    of = counted_cases(metric.counted, label, target.metric) if isinstance(metric.counted, str) else "users"
    return exact_size(target, expect, settings.level, of)


def _from_pilot(inputs: Inputs, settings: Settings, expected: list[float | None]) -> list[Size]:
    evidence = gather(inputs, settings)
    sizes = []
    for target, expect in zip(evidence.targets, expected, strict=True):
        ((_, pilot),) = estimates_for(replace(target, per=None), evidence)
        size = size_from_pilot(target, pilot, evidence.tally, pilot.value if expect is None else expect)
        if size is None:
            why = pilot.reason or "its interval does not shrink in a way that a pilot can show"
            size = Size(target.text, "cases", None, None, expect, None, f"It cannot be planned: {why}.")
        elif size.method == "exact" and size.needed and pilot.total and pilot.total != evidence.tally.size:
            size = replace(size, rows=math.ceil(size.needed * evidence.tally.size / pilot.total))
        sizes.append(size)
    return sizes
