"""Search the other columns for slices on which the model is worse than it is overall.

A slice is reported only if its whole interval is worse, at a level that is corrected for every slice and
every pair that could have been tried. So choosing the promising pairs after a look costs no validity.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Ints
from tolok.common.errors import InputError
from tolok.common.progress import steps
from tolok.common.wording import amount, plural
from tolok.core.cases import Cases
from tolok.core.categories import categories
from tolok.core.findings import Finding
from tolok.core.slices import for_slices, partition, slice_of
from tolok.core.targets import shown_for
from tolok.engine.assessment import Assessment
from tolok.engine.record import SliceResult, value_of
from tolok.io.columns.labels import Coded
from tolok.stats.estimate import Estimate
from tolok.stats.intervals import estimate_all, point_estimate
from tolok.tasks.catalogue import measures

SMALLEST = 10  # cases in a slice
MOST_VALUES = 1000  # in a column; more are ids or free text
PROMISING = 8  # slices that are cut again by each other column
MOST_REPORTED = 10


class Candidate(Struct, frozen=True):
    conditions: tuple[tuple[str, str], ...]  # column and value
    rows: Ints
    estimate: Estimate
    shortfall: float  # how much worse than overall, in half-widths of its interval


def add_weak_slices(assessment: Assessment) -> None:
    """Add the weak slices to the assessment, each with a finding."""
    evidence = assessment.evidence
    if not evidence.settings.intervals:
        raise InputError("--find-slices judges intervals, so it cannot be used with --no-intervals.")
    cases, asked = evidence.tally.rows(), measures(evidence.task, shown_for(evidence.task))
    named = {target.metric for target in evidence.targets} or set(evidence.settings.metric) or {asked[0].text}
    searched = [
        each for each in asked if each.text in named and assessment.metrics[each.text].value is not None
    ]
    columns = _columns(cases)
    if not columns:
        assessment.audit.not_checked.append("weak slices (no other column to cut by)")
        return
    weak = [
        each
        for measure in searched
        for each in _search(cases, columns, assessment.metrics[measure.text], len(searched))
    ]
    shown: dict[tuple[tuple[str, str], ...], Candidate] = {}
    for candidate in sorted(weak, key=lambda each: -each.shortfall):
        if len(shown) < MOST_REPORTED:
            shown.setdefault(candidate.conditions, candidate)
    for conditions, candidate in shown.items():
        metrics = estimate_all(slice_of(cases, candidate.rows), asked)
        column, value = (" & ".join(parts) for parts in zip(*conditions, strict=True))
        assessment.slices.append(
            SliceResult(
                column, value, len(candidate.rows), {name: value_of(each) for name, each in metrics.items()}
            )
        )
        assessment.findings.append(_finding(candidate, assessment))
    if not shown:
        assessment.audit.checked.append(f"no slice of {plural(len(columns), 'column')} is weak beyond chance")


def _columns(cases: Cases) -> dict[str, Coded]:
    columns: dict[str, Coded] = {}
    for name in cases.attribute_names():
        try:
            coded, _ = categories(cases.attribute(name, "--find-slices"))
        except InputError:  # lists, or dates with two readings: `--by` names the cause
            continue
        if len(coded.names) <= MOST_VALUES and SMALLEST <= np.bincount(coded.codes).max() < len(cases):
            columns[name] = coded
    return columns


def _search(cases: Cases, columns: dict[str, Coded], overall: Estimate, metrics: int) -> list[Candidate]:
    sizes = np.array([(np.bincount(coded.codes) >= SMALLEST).sum() for coded in columns.values()], float)
    risk = (1 - cases.task.settings.level) / metrics
    if overall.measure is not None and overall.measure.metric.better == "nearer zero":
        risk /= 2  # worse lies on both sides
    # Only one side of an interval can raise an alarm, so singles and pairs each spend half the risk.
    single_level, pair_level = (
        1 - risk / max(tries, 1) for tries in (sizes.sum(), (sizes.sum() ** 2 - (sizes**2).sum()) / 2)
    )
    with steps("Searching slices", 1 + PROMISING) as advance:
        singles = sorted(
            _cut(cases, np.arange(len(cases)), (), columns, overall), key=lambda each: -each.shortfall
        )
        weak = [each for each in singles if _is_worse(each.estimate.at(single_level), overall)]
        advance()
        pairs = {}
        for parent in singles[:PROMISING]:
            for pair in _cut(cases, parent.rows, parent.conditions, columns, overall):
                # A pair is news only if it is also worse than each weak slice that it is part of.
                bars = [overall, *(each.estimate for each in weak if each.conditions[0] in pair.conditions)]
                if all(_is_worse(pair.estimate.at(pair_level), bar) for bar in bars):
                    pairs[frozenset(pair.conditions)] = pair
            advance()
    return [*weak, *pairs.values()]


def _cut(
    cases: Cases,
    rows: Ints,
    conditions: tuple[tuple[str, str], ...],
    columns: dict[str, Coded],
    overall: Estimate,
) -> Iterator[Candidate]:
    """The slices of `rows` whose value is worse than the overall one."""
    measure = overall.measure
    assert measure is not None and overall.value is not None
    for name, coded in columns.items():
        parts = partition(coded.codes[rows], len(coded.names))
        within = for_slices(cases, (rows[each] for each in parts if len(each)))
        for value, members in zip(coded.names, parts, strict=True):
            if not SMALLEST <= len(members) < len(rows):
                continue
            tally = slice_of(within, rows[members])
            seen = point_estimate(measure, measure.state(tally)).value
            if seen is None:
                continue
            if (gap := measure.metric.badness(seen) - measure.metric.badness(overall.value)) > 0:
                estimate = estimate_all(tally, [measure], siblings=len(columns))[measure.text]
                reach = min(abs(seen - bound) or np.inf for bound in estimate.interval)
                yield Candidate((*conditions, (name, value)), rows[members], estimate, gap / reach)


def _is_worse(estimate: Estimate, bar: Estimate) -> bool:
    measure, (low, high) = estimate.measure, estimate.interval
    assert measure is not None and bar.value is not None
    best = min(measure.metric.badness(value) for value in (low, high, min(max(0.0, low), high)))
    return best > measure.metric.badness(bar.value)


def _finding(candidate: Candidate, assessment: Assessment) -> Finding:
    estimate = candidate.estimate
    overall = assessment.metrics[estimate.name].value
    assert estimate.measure is not None and estimate.value is not None and overall is not None
    here, there = (amount(value, estimate.measure.metric.percent) for value in (estimate.value, overall))
    where = " and ".join(f"{column} is {value}" for column, value in candidate.conditions)
    cases = plural(len(candidate.rows), assessment.evidence.task.unit)
    return Finding(
        "weak_slice",
        f"Where {where} ({cases}), {estimate.name} is {here} against {there} overall: beyond chance.",
        f'Look at those cases, and guard them by a target with per = "{candidate.conditions[0][0]}".',
        evidence={
            "slice": dict(candidate.conditions),
            "metric": estimate.name,
            "value": estimate.value,
            "overall": overall,
        },
    )
