"""Compare a model with its baseline row by row, in a second pass over the parts.

The first pass gives each model's states, and so each metric's slopes. In the second, every part works out
its rows' deviations and sums their differences. A metric without slopes keeps its states by block instead,
to be resampled. Grouped states need neither, since they know their units.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.core.cases import Cases, TieOrder
from tolok.core.categories import categories
from tolok.core.contrasts import slices_by
from tolok.core.evidence import Evidence
from tolok.core.metric import BoundMetric
from tolok.core.paired import Change, Paired, PairedMetric
from tolok.core.slices import partition, request_of
from tolok.core.states.outcomes import Outcomes
from tolok.core.tally import Tally
from tolok.core.task import Task
from tolok.core.ties import in_order
from tolok.engine.comparison import compared_within_slices
from tolok.io.columns.settling import reading_a_part
from tolok.io.inputs import Inputs
from tolok.scale.job import Job
from tolok.scale.mergers import merger_of
from tolok.scale.models import baseline_beside, cases_of
from tolok.scale.slopes import CHANGED, Slopes, slopes_of
from tolok.scale.totals import Totals
from tolok.stats.paired_tests import discordant
from tolok.stats.pairing import BLOCKS, MOST_UNITS, Model, by_block, by_unit
from tolok.stats.ties import tie_orders
from tolok.tasks.catalogue import measures
from tolok.tasks.rows.left_out import NothingLabelled

MOST_RESAMPLED = 1 << 22  # outcomes of a state that is kept by block

Scope = tuple[str, str] | None  # what a slice is cut by, and its value; None for the whole test set
Orders = dict[TieOrder | None, Slopes | None]


class Wanted(NamedTuple):
    """What the second pass is to find out about one metric in one scope."""

    metric: str
    factors: set[float]
    slopes: tuple[Orders, Orders]  # of the baseline and of the model, under each order of ties that matters
    by_block: bool


class Plan(Struct, frozen=True):
    tasks: tuple[Task, Task]  # the baseline's and the model's
    cuts: dict[str, str] = field(default_factory=dict)
    sizes: dict[Scope, int] = field(default_factory=dict)
    wanted: dict[Scope, list[Wanted]] = field(default_factory=dict)


class Found(Struct, frozen=True):
    """What some parts show of one scope."""

    paired: Paired
    blocks: tuple[Totals, ...]  # the baseline's and the model's
    share_blocks: bool  # otherwise each row is a block of its own

    def merged(self, other: Found) -> Found:
        both = zip(self.blocks, other.blocks, strict=True)
        blocks = tuple(ours.merged(theirs, self.share_blocks) for ours, theirs in both)
        return Found(self.paired.merged(other.paired), blocks, self.share_blocks)


Pairs = dict[Scope, Found]


def pair_up(evidence: Evidence, second_pass: Callable[[Plan], Pairs]) -> None:
    """Give the tallies what their comparisons with the baseline will ask for."""
    if evidence.baseline is None or evidence.tally.has_groups or not evidence.settings.intervals:
        return
    plan = Plan((evidence.baseline.task, evidence.task))
    tallies: dict[Scope, tuple[Tally, Tally]] = {}
    for by, metrics in _compared(evidence).items():
        if by is not None:
            plan.cuts[by] = evidence.tally.state(slices_by, by).cut
        for value, (old, new) in evidence.beside_baseline(by).items():
            scope = None if by is None or value is None else (by, value)
            tallies[scope], plan.sizes[scope] = (old, new), new.size
            plan.wanted[scope] = [
                _wanted(name, factors, old, new, is_tested=scope is None) for name, factors in metrics.items()
            ]
    found = second_pass(plan)
    if {scope: each.blocks[0].size for scope, each in found.items()} != plan.sizes:
        raise InputError(CHANGED)
    for scope, both in tallies.items():
        both[1].paired = found[scope].paired
        for tally, blocks in zip(both, found[scope].blocks, strict=True):
            tally.keep(Tally(tally.task, tally.size, None, blocks.states), by_block)


def pairs_in(inputs: Inputs, job: Job, plan: Plan, place: Sequence[int]) -> Pairs:
    """The second pass over one part. Its `place` among the parts seeds its blocks."""
    baseline_task, task = plan.tasks
    merger = merger_of(task.name)
    with reading_a_part(job.known):
        try:
            cases = cases_of(inputs, job.settings, task)
        except NothingLabelled:
            return {}
        scopes = dict(_scopes(cases, plan))
        baseline = baseline_beside(cases, inputs, baseline_task)
    both = merger.as_part_of(baseline, baseline_task), merger.as_part_of(cases, task)
    random, found = np.random.default_rng([job.settings.seed, *place]), {}
    for scope, rows in scopes.items():
        if scope not in plan.wanted:
            raise InputError(CHANGED)
        own = both if rows is None else [each.take(rows) for each in both]
        with np.errstate(all="ignore"):
            found[scope] = _found(own, plan.wanted[scope], plan.sizes[scope] > MOST_UNITS, random)
    return found


def merged_pairs(parts: Iterable[Pairs]) -> Pairs:
    whole: Pairs = {}
    for part in parts:
        whole |= {scope: whole[scope].merged(own) if scope in whole else own for scope, own in part.items()}
    return whole


def _compared(evidence: Evidence) -> dict[str | None, dict[str, set[float]]]:
    """For the whole test set and for each slicing: the metrics to compare, with the baseline's factors."""
    asked: list[tuple[str | None, str, float]] = [(None, name, 1.0) for name in evidence.compared]
    asked += [(each.per, each.metric, each.factor) for each in evidence.targets if each.factor is not None]
    asked += [(by, name, 1.0) for by in evidence.settings.by for name in compared_within_slices(evidence)]
    found: dict[str | None, dict[str, set[float]]] = {None: {}}
    for by, name, factor in asked:
        (measure,) = measures(evidence.task, [name])
        if measure.inner is not None:  # a gap changes by no more than its slices do
            by, measure, factor = measure.by, measure.inner, 1.0
        if measure.metric.interval != "maximum":
            found.setdefault(by, {}).setdefault(measure.text, set()).add(factor)
    return found


def _wanted(name: str, factors: set[float], old: Tally, new: Tally, is_tested: bool) -> Wanted:
    models = [(measures(each.task, [name])[0], each) for each in (old, new)]
    before, after = map(_slopes, models)
    states = [measure.state(tally) for measure, tally in models]
    needs_draws = None in (*before.values(), *after.values())
    needs_draws |= is_tested and models[1][0].metric.paired_test is None
    fits = all(
        isinstance(each, Outcomes) and min(each.count.sum(), len(each) * BLOCKS) <= MOST_RESAMPLED
        for each in states
    )
    return Wanted(name, factors, (before, after), needs_draws and fits)


def _slopes(model: Model) -> Orders:
    measure, tally = model
    with np.errstate(all="ignore"):
        if not np.isfinite(measure.value(measure.state(tally))):
            return {}
        ordered = [measure, *(each for each, _ in tie_orders(measure, tally))]
        return {each.tie_order: slopes_of(each, each.state(tally)) for each in ordered}


def _scopes(cases: Cases, plan: Plan) -> Iterator[tuple[Scope, Ints | None]]:
    """The rows of a part in each scope. None stands for all."""
    yield None, None
    for by, cut in plan.cuts.items():
        coded, _ = categories(request_of(cases, by)[2], cut)
        members = zip(coded.names, partition(coded.codes, len(coded.names)), strict=True)
        yield from (((by, value), rows) for value, rows in members if len(rows))


def _found(
    both: Sequence[Cases], wanted: list[Wanted], share_blocks: bool, random: np.random.Generator
) -> Found:
    size, paired = len(both[0]), Paired()
    units = random.integers(0, BLOCKS, size) if share_blocks else np.arange(size)
    tallies = [Tally.of(each) for each in both]
    blocks = [Tally.of(replace(each, pairing=units)) for each in both]
    for name, factors, slopes, is_resampled in wanted:
        models = [(measures(each.task, [name])[0], each) for each in tallies]
        before, after = (_deviations(*model, own) for model, own in zip(models, slopes, strict=True))
        for factor, old, new in product(factors, before, after):
            paired.changes[PairedMetric(name, factor, old, new)] = Change.of(
                after[new] - factor * before[old]
            )
        if models[1][0].metric.paired_test == "mcnemar" and (counts := discordant(*models)):
            paired.discordant[name] = counts
        for (measure, _), tally, orders in zip(models, blocks, slopes, strict=True):
            for order in orders if is_resampled else ():
                in_order(measure, order).state(tally)
    return Found(paired, tuple(Totals.of(each, {}, {}) for each in blocks), share_blocks)


def _deviations(measure: BoundMetric, tally: Tally, slopes: Orders) -> dict[TieOrder | None, Floats]:
    found = {}
    for order, own in slopes.items():
        if own is not None:
            ordered = in_order(measure, order)
            found[order] = own.deviations(ordered, ordered.state(tally.state(by_unit)), tally.size)
    return found
