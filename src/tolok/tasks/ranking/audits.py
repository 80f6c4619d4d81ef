"""What the audits ask of a ranker."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from tolok.common.chance import BEYOND_CHANCE
from tolok.common.errors import RowsNotKept
from tolok.common.wording import amount
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.review import SAMPLE, Answer, Context, Review, Sample, Variable
from tolok.core.shared_findings import FEW_CASES, overlap, too_few, too_good
from tolok.core.tally import Tally
from tolok.core.ties import in_both_orders
from tolok.io.columns.keys import key_text
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.table import Column
from tolok.tasks.ranking import training
from tolok.tasks.ranking.cases import Users, users_of
from tolok.tasks.ranking.findings import noticed
from tolok.tasks.ranking.formats.rows import ItemRows
from tolok.tasks.ranking.formats.sources import interactions
from tolok.tasks.ranking.handicaps import handicaps
from tolok.tasks.ranking.metrics import formulas_shown, k_of, measures_skill
from tolok.tasks.ranking.misreads import misreads
from tolok.tasks.ranking.run import Run
from tolok.tasks.ranking.task import USUAL_K
from tolok.tasks.ranking.unjudged import unevenly_judged

POPULAR = "the most popular items"


class Popularity(Struct, dict=True):
    """The baseline's lists, worked out at most once, for the test set and for any slice of it."""

    users: Users
    train: ItemRows | None

    @cached_property
    def run(self) -> Run:
        return training.most_popular(self.users, self.train).run

    def __call__(self, tally: Tally) -> Tally:
        own = tally.rows()
        return Tally.of(Users(**asdict(replace(own, run=self.run))))


def review(
    tally: Tally, shown: Sequence[BoundMetric], judged: Sequence[BoundMetric], train: Context
) -> Review:
    found, users = Review(findings=too_few(tally)), tally.cases
    if isinstance(users, Users):
        task = users.task
        found.findings += [
            *misreads(users.run, task.unit),
            *noticed(users, formulas_shown(task), task.counted),
        ]
    else:
        found.not_checked.append("what is particular to ranking (the rows were not kept)")
    if not isinstance(users, Users) or not users.task.names_items:
        why = "no --item-col" if users is not None else "the rows were not kept"
        found.not_checked.append(f"whether the model beats {POPULAR} ({why})")
        found.not_checked += _ties_not_tallied(tally, shown)
        return found
    popular, hits = Popularity(users, train.rows), users.run.hits
    found.answers.append(Answer(POPULAR, popular))
    measure = next((each for each in (*judged, *shown) if measures_skill(each)), None)
    if measure is not None:
        is_clear = train.rows is None and training.far_beyond_popularity(users.run)
        behind = [] if is_clear else _no_better(measure, tally, popular(tally))
        found.findings += behind
        found.checked += [] if behind else [f"the model beats {POPULAR}"]
    wanted = hits.ideal
    is_perfect = len(hits.found.ranks) == len(wanted.ranks) > 0 and (hits.found.ranks == wanted.ranks).all()
    if is_perfect and tally.size >= FEW_CASES and (hits.found.relevance == wanted.relevance).all():
        everyone = users.task.counted(tally.size)
        found.findings.append(too_good(f"The list is perfect for all {everyone}.", n=tally.size))
    return found


def handicapped(tally: Tally, rival: Tally, compared: Sequence[BoundMetric]) -> list[Finding]:
    per_user = list(filter(measures_skill, compared))
    found = [one for each in per_user for one in handicaps(tally.rows(), rival.rows(), each)]
    gravest = sorted(found, key=lambda each: not each.invalidates)[:1]
    k = next(filter(None, map(k_of, per_user)), USUAL_K)
    return [*gravest, *unevenly_judged(tally.rows(), rival.rows(), k)]


def beside(tally: Tally, source: Source, inputs: Inputs, is_training: bool) -> Context:
    cases = users_of(tally)
    if not cases.task.names_items:
        return Context(not_checked=[f"{source.name} (no --item-col)"])
    rows = interactions(source, inputs, cases.task.settings)
    users = len(rows.users) if rows.sizes is not None else key_text(rows.users).n_unique()
    test = _sample("the test set", Column("", cases.run.truth.items), len(cases))
    found = Context(test=test, other=_sample(source.name, rows.items, users), rows=rows)
    if is_training:
        shared, total = training.shared_pairs(cases, rows)
        found.apart, unit = not shared, cases.task.unit
        if found.apart:
            found.checked.append(f"no {unit}-item pair of the test set is in the training data")
        else:
            found.findings.append(overlap(source.name, shared, total, f"{unit}-item pairs"))
    return found


def _ties_not_tallied(tally: Tally, shown: Sequence[BoundMetric]) -> list[str]:
    try:
        for measure in shown if tally.cases is None else ():
            for ordered in in_both_orders(measure, tally):
                ordered.state(tally)
    except RowsNotKept:
        return ["what the order of tied scores could change (an earlier release saved the tally)"]
    return []


def _sample(name: str, items: Column, users: int) -> Sample:
    if len(items) > SAMPLE:
        items = items.take(np.random.default_rng(0).choice(len(items), SAMPLE, replace=False))
    return Sample(name, users, [Variable("item", key_text(items).to_numpy().astype(object))])


def _no_better(measure: BoundMetric, tally: Tally, popular: Tally) -> list[Finding]:
    ours, theirs = measure.state(tally), measure.state(popular)
    model, trivial = float(measure.value(ours)), float(measure.value(theirs))
    deviations = (ours.value - theirs.value - (model - trivial)) * ours.weight / ours.total()
    if model > training.CLEAR_LEAD * trivial or model - trivial > BEYOND_CHANCE * math.sqrt(
        np.square(deviations).sum()
    ):
        return []
    values = " against ".join(amount(each, measure.metric.percent) for each in (model, trivial))
    within = ", which is within chance" if model > trivial else ""
    return [
        Finding(
            "no_better_than_trivial",
            f"The model is no better than showing everyone {POPULAR}: {measure} is {values}{within}.",
            "Popularity needs no model. Make it the one to beat, with --baseline.",
            evidence={measure.text: {"model": model, "trivial": trivial}},
        )
    ]
