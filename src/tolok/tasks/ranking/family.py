"""Ranking, as the rest of Tolok sees it."""

from functools import partial

import numpy as np

from tolok.common.errors import InputError
from tolok.common.wording import count, number, plural
from tolok.core.design import CaseErrors
from tolok.core.family import Columns, Family
from tolok.core.guide import Advice, Guide, Problem
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.tasks.ranking import audits, tables
from tolok.tasks.ranking.cases import Users, users_of
from tolok.tasks.ranking.metrics import FORMULAS, formulas_shown, hit_rate, k_of, ndcg, precision
from tolok.tasks.ranking.reading import read
from tolok.tasks.ranking.states import per_user
from tolok.tasks.ranking.task import USUAL_K


def case_errors(users: Users) -> CaseErrors:
    return {"ndcg": (users.own(users.run.values(ndcg, USUAL_K)), None)}


FAULTS = {
    "coverage": "shows too little of the catalogue",
    "hit_rate": "leaves too many lists without a relevant item",
    "judged": "shows too many items that nobody has judged",
    "precision": "shows too many items that are not relevant",
    "recall": "leaves out too many relevant items",
}


def story(tally: Tally) -> list[str]:
    k = next((k for _, k in formulas_shown(tally.task).values() if k), USUAL_K)
    precisions, hits = (tally.state(per_user, formula, k) for formula in (precision, hit_rate))
    found, served = (
        k * np.average(precisions.value, weights=precisions.count),
        (hits.value * hits.count).sum(),
    )
    everyone = plural(tally.size, tally.task.unit, tally.task.units)
    return [
        f"On average {number(found, 2)} of the top {k:,} items are relevant, and {count(served)} of "
        f"{everyone} {'has' if served == 1 else 'have'} at least one there."
    ]


def changes(first: Tally, other: Tally) -> str | None:
    name, (formula, k) = next(iter(formulas_shown(first.task).items()))
    old, new = (users.own(users.run.values(formula, k)) for users in (users_of(first), users_of(other)))
    rose = users_of(first).task.counted((new > old).sum())
    return f"{name} rose for {rose} and fell for {count((new < old).sum())}"


def changed_cases(first: Tally, other: Tally, measure: BoundMetric) -> Columns:
    if measure.metric.name not in FORMULAS:
        raise InputError(f"{measure} has no value for each {first.task.unit}. Choose another metric.")
    return tables.changed(first, other, FORMULAS[measure.metric.name], k_of(measure))


def recommend(problem: Problem) -> list[Advice]:
    why = f"People see only the top {problem.k}, and this is the share of those that are relevant"
    return [Advice(f"precision@{problem.k}", ">=", "20%", why)]


GUIDE = Guide(
    predicts="a top-K list, as in search",
    false_negative="a good item is left out",
    false_positive="a bad item is shown",
    worries=(),
    layout="a row per listed item, with the columns user, item and score",
    recommend=recommend,
    alternatives=lambda problem: f"ndcg@{problem.k} also rewards putting the best items first.",
    has_lists=True,
    truth_apart=True,
)

FAMILY = Family(
    read=read,
    options=frozenset(
        {"query_col", "item_col", "rank_col", "score_col", "pred_col", "weight_col"}
        | {"min_relevance", "catalogue_size", "lower_is_better", "duplicates"}
    ),
    guides={"ranking": GUIDE},
    errors=case_errors,
    cases_are_rows=False,
    story=story,
    fault=lambda measure: FAULTS.get(measure.metric.name, "ranks the relevant items too low"),
    tables=lambda task: {name: partial(make, formulas_shown(task)) for name, make in tables.MAKERS.items()},
    review=audits.review,
    beside=audits.beside,
    changes=changes,
    changed_cases=changed_cases,
    handicaps=audits.handicapped,
)
