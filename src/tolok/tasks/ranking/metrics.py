"""Ranking metrics, as trec_eval and ir_measures define them. Each but coverage is a mean over users."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError
from tolok.core.metric import BoundMetric, Metric, Parameter, meaning_of, metric, register
from tolok.core.names import MetricName
from tolok.core.states.values import Values
from tolok.core.tally import Tally, saved_as
from tolok.core.targets import shown_for
from tolok.core.task import Task
from tolok.tasks.ranking.hits import Hits, Placed, is_rejected, is_relevant
from tolok.tasks.ranking.states import Coverage, covered, per_user

if TYPE_CHECKING:
    from tolok.tasks.ranking.run import Formula

K = Parameter("k", "K, the length of the list", 10, required=True, whole=True)
ANY_K = Parameter(K.key, K.meaning, K.example, whole=True)

Asked = dict[str, tuple["Formula", int | None]]  # the formula and K of each metric in the output

FORMULAS: dict[str, Formula] = {}


def k_of(measure: BoundMetric) -> int | None:
    return None if measure.parameter is None else int(measure.parameter)


def has_ties(tally: Tally, formula: Formula | None = None) -> bool:
    return tally.cases is None or ties_can_move(formula, tally.rows().run.hits)


def ties_can_move(formula: Formula | None, hits: Hits) -> bool:
    """Only the judged share depends on ties that hold nothing worth finding."""
    return (hits.judged if formula is judged else hits).has_ties


def measures_skill(measure: BoundMetric) -> bool:
    """Whether it has a value for each user that says how good the list is."""
    return FORMULAS.get(measure.metric.name) not in (None, judged)


def formulas_shown(task: Task) -> Asked:
    """The metrics of the result that have a value for each user."""
    found = ((name, name.lookup(task.name)) for name in map(MetricName.parse, shown_for(task)))
    return {
        name.text: (FORMULAS[own[0].name], None if name.parameter is None else int(name.parameter))
        for name, own in found
        if own and own[0].name in FORMULAS and not name.contrast
    } or {f"ndcg@{K.example}": (FORMULAS["ndcg"], int(K.example))}


def _require_items(measure: BoundMetric) -> BoundMetric:
    if not getattr(measure.task, "names_items", True):
        raise InputError(f"{measure} needs a column of items. Name it with --item-col.")
    return measure


def mean_over_users(name: str, parameter: Parameter | None, **traits: Any) -> Callable[[Any], Formula]:
    """Register a function of the hits and K that gives each user's value."""

    def decorate(formula: Formula) -> Formula:
        def values(tally: Tally, measure: BoundMetric) -> Values:
            return tally.state(per_user, formula, k_of(measure))

        FORMULAS[name] = saved_as(name)(formula)
        register(
            Metric(
                name=name,
                tasks=("ranking",),
                meaning=meaning_of(formula),
                needs=values,
                compute=lambda values, measure: values.mean(),
                parameter=parameter,
                paired_test="t",
                has_ties=partial(has_ties, formula=formula),
                **traits,
            )
        )
        return formula

    return decorate


@mean_over_users("precision", K, percent=True, aliases=("p",))
def precision(hits: Hits, k: int) -> Floats:
    """The share of the top K that is relevant. A list shorter than K is still divided by K."""
    return hits.relevant.top(k).total() / k


@mean_over_users("recall", K, percent=True, aliases=("r",))
def recall(hits: Hits, k: int) -> Floats:
    """The share of a user's relevant items that is in the top K."""
    return _ratio(hits.relevant.top(k).total(), hits.relevant_counts)


@mean_over_users("recall_capped", K, percent=True)
def recall_capped(hits: Hits, k: int) -> Floats:
    """Recall out of as many relevant items as fit into K places, so that a perfect list reaches 100%."""
    return _ratio(hits.relevant.top(k).total(), np.minimum(hits.relevant_counts, k))


@mean_over_users(
    "hit_rate", K, percent=True, aliases=("success",), counted=lambda _, measure: measure.task.units
)
def hit_rate(hits: Hits, k: int) -> Floats:
    """The share of users with at least one relevant item in the top K."""
    return np.minimum(hits.relevant.top(k).total(), 1)


@mean_over_users("r_precision", None, percent=True)
def r_precision(hits: Hits, k: None) -> Floats:
    """Precision in as many top places as the user has relevant items."""
    found = hits.relevant
    return _ratio(found.where(found.ranks <= hits.relevant_counts[found.users]).total(), hits.relevant_counts)


@mean_over_users("mrr", ANY_K, aliases=("rr", "recip_rank"))
def mrr(hits: Hits, k: int | None) -> Floats:
    """One over the rank of the first relevant item: 1 if it is on top, 0.5 if it is second, 0 if absent."""
    found = hits.relevant.top(k)
    return found.total((found.nth() == 1) / found.ranks)


@mean_over_users("map", ANY_K)
def mean_average_precision(hits: Hits, k: int | None) -> Floats:
    """The precision at each relevant item, averaged over all of a user's relevant items, listed or not."""
    return _ratio(_summed_precision(hits, k), hits.relevant_counts)


@mean_over_users("map_capped", K)
def map_capped(hits: Hits, k: int) -> Floats:
    """MAP divided by the smaller of K and the number of relevant items, so that a perfect list reaches 1."""
    return _ratio(_summed_precision(hits, k), np.minimum(hits.relevant_counts, k))


@mean_over_users("ndcg", ANY_K)
def ndcg(hits: Hits, k: int | None) -> Floats:
    """The relevance in a list, counting less the lower it stands, as a share of the best possible list's."""
    return _normalised(hits, k, lambda items: items.relevance)


@mean_over_users("ndcg_exp", ANY_K)
def ndcg_exp(hits: Hits, k: int | None) -> Floats:
    """NDCG with a gain of 2 to the relevance, minus 1, which favours the very best items."""
    best = hits.ideal.top(1)
    scale = best.total(best.relevance.clip(0))  # it cancels out, and keeps the powers from overflowing

    def gain(items: Placed) -> Floats:
        return -np.exp2(items.relevance - scale[items.users]) * np.expm1(-np.log(2) * items.relevance)

    return _normalised(hits, k, gain)


@mean_over_users("bpref", None)
def bpref(hits: Hits, k: int | None) -> Floats:
    """How seldom an item judged not relevant stands above a relevant one. Unjudged items do not count."""
    found, known, cutoff = hits.judged.found.top(k), hits.judged.ideal, hits.cutoff
    found = found.where(is_relevant(found.relevance, cutoff) | is_rejected(found.relevance, cutoff))
    is_hit = is_relevant(found.relevance, cutoff)
    relevant = found.where(is_hit)
    above = found.nth()[is_hit] - relevant.nth()
    most = np.minimum(hits.relevant_counts, known.total(is_rejected(known.relevance, cutoff) * 1.0))
    lost = np.minimum(_ratio(above, most[relevant.users]), 1)
    return _ratio(relevant.total(1 - lost), hits.relevant_counts)


@mean_over_users("judged", K, percent=True)
def judged(hits: Hits, k: int) -> Floats:
    """The share of the top K that the truth judges, as relevant or not. A shorter list counts as it is."""
    return _ratio(judged_in_top(hits, k).total(), np.minimum(hits.lengths, k))


def judged_in_top(hits: Hits, k: int) -> Placed:
    """The judged items in the top K. As in ir_measures, a tie is in the reverse of trec_eval's order."""
    every = hits.judged
    return every.found.where(every.firsts + every.lasts - every.found.ranks <= k)


@metric(
    "coverage",
    tasks=("ranking",),
    needs=lambda tally, measure: tally.state(covered, k_of(measure)),
    parameter=K,
    percent=True,
    interval="maximum",  # further users can only add items
    has_ties=lambda tally: True,  # also those among items that are not relevant
    bind=_require_items,
)
def coverage(state: Coverage, measure: BoundMetric) -> float:
    """The share of the catalogue that is in the top K of at least one user."""
    catalogue = state.catalogue_size if state.seen is None else len(state.seen)
    return len(state.shown) / catalogue if state.shown is not None and catalogue else np.nan


def _ratio(part: Array, whole: Array) -> Floats:
    """0 for a user with nothing to find."""
    return np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0)


def _summed_precision(hits: Hits, k: int | None) -> Floats:
    found = hits.relevant.top(k)
    return found.total(found.nth() / found.ranks)


def _normalised(hits: Hits, k: int | None, gain: Callable[[Placed], Floats]) -> Floats:
    def discounted(items: Placed) -> Floats:
        items = items.top(k)
        items = items.where(items.relevance > 0)
        return items.total(gain(items) / np.log2(items.ranks + 1.0))

    return np.minimum(_ratio(discounted(hits.found), discounted(hits.ideal)), 1)
