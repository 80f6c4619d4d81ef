"""Read ranked lists, and say what can be asked of them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.common.wording import count, number, plural
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.review import Auditor
from tolok.core.tally import Tally
from tolok.core.task import Columns, TableMaker, Task
from tolok.core.ties import TieOrder, in_both_orders
from tolok.io.columns.roles import plain
from tolok.io.inputs import Inputs
from tolok.io.readers.memory import column_of
from tolok.tasks.ranking import findings, tables
from tolok.tasks.ranking.attributes import Attributes
from tolok.tasks.ranking.auditor import RankingAuditor
from tolok.tasks.ranking.cases import Users, users_of
from tolok.tasks.ranking.formats.sources import truth_and_lists
from tolok.tasks.ranking.metrics import FORMULAS, Asked, hit_rate, k_of, precision
from tolok.tasks.ranking.misreads import misreads
from tolok.tasks.ranking.rows import ItemRows
from tolok.tasks.ranking.run import Run, run_of
from tolok.tasks.ranking.single_rows import require_rivals
from tolok.tasks.ranking.states import per_user
from tolok.tasks.rows.reading import weights_of

USUAL_K = 10
CONVENTION = (
    "Conventions are those of trec_eval -c: means are over the whole truth, precision@K divides by K and MAP "
    "by all relevant items, NDCG's gain is the relevance, and in a tie the last id as text comes first."
)
SEEN_ITEMS = (
    "Coverage is out of the items that the inputs name. Give --catalogue-size to count all that exist."
)


@dataclass(kw_only=True, eq=False)
class Ranking(Task):
    unit = "user"
    units = "users"
    options = frozenset(
        {"query_col", "item_col", "rank_col", "score_col", "pred_col", "weight_col"}
        | {"min_relevance", "catalogue_size", "lower_is_better", "duplicates"}
    )

    names_items: bool = True
    asked: Asked = field(default_factory=dict)

    def default_metrics(self) -> list[str]:
        cut = [f"{name}@{USUAL_K}" for name in ("precision", "recall", "ndcg", "hit_rate")]
        return [*cut, "map", "mrr"] + ([f"coverage@{USUAL_K}"] if self.settings.catalogue_size else [])

    def bind(self, measure: BoundMetric) -> BoundMetric:
        if formula := FORMULAS.get(measure.metric.name):
            self.asked[measure.text] = formula, k_of(measure)
        elif measure.metric.name == "coverage":
            if not self.names_items:
                raise InputError(f"{measure} needs a column of items. Name it with --item-col.")
            if not self.settings.catalogue_size and SEEN_ITEMS not in self.notes:
                self.notes.append(SEEN_ITEMS)
        return measure

    def tie_orders(self, tally: Tally, measure: BoundMetric) -> list[BoundMetric]:
        # Coverage also turns on ties among items that are not relevant.
        is_settled = tally.cases is not None and not users_of(tally).run.hits.has_ties
        return [] if is_settled and measure.metric.name != "coverage" else in_both_orders(measure)

    def break_ties(self, cases: Users, order: TieOrder) -> Users:
        return replace(cases, run=cases.run.with_ties_broken(order))

    def auditor(self) -> Auditor:
        return RankingAuditor(self)

    def tables(self) -> dict[str, TableMaker]:
        return {name: partial(make, self._shown()) for name, make in tables.MAKERS.items()}

    def story(self, tally: Tally) -> list[str]:
        k = next((k for _, k in self.asked.values() if k), USUAL_K)
        precisions, hits = (tally.state(per_user, formula, k) for formula in (precision, hit_rate))
        found, served = (
            k * np.average(precisions.value, weights=precisions.count),
            (hits.value * hits.count).sum(),
        )
        return [
            f"On average {number(found, 2)} of the top {k:,} items are relevant, and {count(served)} of "
            f"{self.counted(tally.size)} {'has' if served == 1 else 'have'} at least one there."
        ]

    def findings(self, tally: Tally) -> list[Finding]:
        users = users_of(tally)
        return [*misreads(users.run, self.unit), *findings.noticed(users, self._shown(), self.counted)]

    def changes(self, first: Tally, other: Tally) -> str | None:
        name, (formula, k) = next(iter(self._shown().items()))
        old, new = (users.own(users.run.values(formula, k)) for users in (users_of(first), users_of(other)))
        return f"{name} rose for {self.counted((new > old).sum())} and fell for {count((new < old).sum())}"

    def changed_cases(self, first: Tally, other: Tally, measure: BoundMetric) -> Columns:
        if measure.metric.name not in FORMULAS:
            raise InputError(f"{measure} has no value for each {self.unit}. Choose another metric.")
        return tables.changed(first, other, FORMULAS[measure.metric.name], k_of(measure))

    def counted(self, users: float) -> str:
        return plural(users, self.unit, self.units)

    def _shown(self) -> Asked:
        return self.asked or {f"ndcg@{USUAL_K}": (FORMULAS["ndcg"], USUAL_K)}


class Search(Ranking):
    """The same task, where the input speaks of queries."""

    unit = "query"
    units = "queries"


def read_users(inputs: Inputs, settings: Settings) -> Users:
    if settings.min_relevance is not None and not math.isfinite(settings.min_relevance):
        raise InputError("--min-relevance must be a finite number.")
    truth, lists = truth_and_lists(inputs, settings)
    run = run_of(truth, lists, settings, whole=not inputs.partial)
    _check(run, truth, settings, whole=not inputs.partial)
    kind = Search if plain(truth.users.name).startswith(("quer", "qid", "topic")) else Ranking
    task = kind(name="ranking", settings=settings, names_items=lists.names_items)
    task.notes += dict.fromkeys([*lists.notes, *truth.notes, *run.notes, *_conventions(run, settings)])
    given = {name: column_of(values, name) for name, values in inputs.attributes.items()}
    users = Users(task=task, run=run, attributes=Attributes(run, given), numbers=np.arange(len(run)))
    if "weight" in inputs.arrays:
        return replace(
            users, weight=weights_of(users.per_case(column_of(inputs.arrays["weight"], "weight"), "weight"))
        )
    if settings.weight_col:
        return replace(users, weight=weights_of(users.attribute(settings.weight_col, "--weight-col")))
    return users


def _check(run: Run, truth: ItemRows, settings: Settings, whole: bool) -> None:
    if whole:
        require_rivals(run)
    if whole and settings.min_relevance is not None and not run.hits.relevant_counts.any():
        raise InputError(
            f"Nothing is relevant at --min-relevance {settings.min_relevance:g}: the highest relevance in "
            f"{truth.name} is {truth.values.max():g}. Lower it, or name the ratings with --truth-col."
        )
    if settings.catalogue_size is not None and settings.catalogue_size < len(run.items_seen):
        raise InputError(
            f"--catalogue-size is {settings.catalogue_size:,}, but the inputs hold {len(run.items_seen):,} "
            "different items. Give the number of all items that exist."
        )


def _conventions(run: Run, settings: Settings) -> list[str]:
    notes = [CONVENTION]
    if settings.min_relevance is not None:
        notes.append(
            f"Items are relevant from {settings.min_relevance:g} up; NDCG counts every relevance above 0."
        )
    elif len(run.hits.ideal.relevance) and np.ptp(run.hits.ideal.relevance) > 0:
        notes.append("Any relevance above 0 counts as relevant; --min-relevance sets a cut-off.")
    if run.sources[1].are_distances:
        notes.append(f"The scores in {run.sources[1].name} are distances: the lowest comes first.")
    if not run.sources[1].names_items:
        notes.append("With no column of items, tied rows are put in the worst order.")
    return notes
