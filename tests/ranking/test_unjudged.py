"""bpref and the judged share against ir_measures and every order of ties, and the finding about them."""

import itertools
import pickle

import ir_measures
import numpy as np
import pytest

import tolok
from tests.ranking.test_metrics import SPELLINGS, as_frame, per_user, random_run
from tolok.tasks.ranking import run as run_module

NAMES = ["bpref", "judged@1", "judged@10", "judged@100"]


def with_negatives(truth):
    """Every fifth judgement becomes -1 or -2, but never a user's first."""
    return {
        user: {item: -1 - at % 2 if at % 5 == 4 else grade for at, (item, grade) in enumerate(own.items())}
        for user, own in truth.items()
    }


@pytest.mark.parametrize("level", [None, 2, 3])
@pytest.mark.parametrize("levels", [1, 6, 10**6])
@pytest.mark.parametrize("spelling", ["numbers", "text"])
def test_each_user_equals_ir_measures(spelling, levels, level):
    truth, lists = random_run(levels, SPELLINGS[spelling], levels=levels)
    truth = with_negatives(truth)
    del lists["3"]
    found = per_user(as_frame(truth, "rating"), as_frame(lists, "score"), NAMES, min_relevance=level)
    texts = [{u: {str(i): v for i, v in own.items()} for u, own in each.items()} for each in (truth, lists)]
    for name in NAMES:
        theirs = ir_measures.parse_measure(f"Bpref(rel={level or 1})" if name == "bpref" else name.title())
        expected = {each.query_id: each.value for each in ir_measures.iter_calc([theirs], *texts)}
        assert {user: row[name] for user, row in found.items()} == pytest.approx(expected, abs=1e-12), name


@pytest.mark.parametrize("seed", range(12))
def test_the_worst_and_best_orders_are_those_of_all_orders(seed):
    rng, names = np.random.default_rng(seed), ["bpref", "judged@2", "judged@4"]
    truth = dict(zip("abcdxy", [1, *rng.integers(-1, 3, 5).tolist()], strict=True))
    scores = dict(zip("abcdef", rng.integers(0, 2, 6).tolist(), strict=True))
    orders = [
        list(order)
        for order in itertools.permutations(scores)
        if all(scores[one] >= scores[other] for one, other in itertools.pairwise(order))
    ]
    every = per_user(dict.fromkeys(range(len(orders)), truth), dict(enumerate(orders)), names).values()
    result = tolok.evaluate({"u": truth}, {"u": scores}, metrics=names)
    moved = next((each.evidence for each in result.findings if each.code == "tied_scores"), {})
    for name in names:
        ends = moved.get(name, dict.fromkeys(("worst", "best"), result[name].value))
        values = [row[name] for row in every]
        assert (ends["worst"], ends["best"]) == pytest.approx((min(values), max(values))), name


def test_the_interval_spans_a_tie_that_holds_nothing_relevant():
    truth = {user: {"a": 1, "b": 0} for user in range(300)}
    lists = {user: {"a": 2.0, "b": 1.0, "c": 1.0} for user in truth}
    result = tolok.evaluate(truth, lists, metrics=["judged@2"])
    assert result["judged@2"].value == 1
    assert result["judged@2"].low < 0.5
    assert "tied_scores" in [each.code for each in result.findings]
    assert pickle.loads(pickle.dumps(result))["judged@2"] == result["judged@2"]


def test_the_curve_against_k_equals_the_metric_at_each_k():
    truth, lists = random_run(4, str)
    curve = tolok.evaluate(truth, lists, metrics=["judged@10"]).table("at_k").filter(metric="judged")
    each = tolok.evaluate(truth, lists, metrics=[f"judged@{k}" for k in curve["k"]], intervals=False)
    assert curve["value"].to_list() == pytest.approx([own.value for own in each.metrics.values()])


def test_other_metrics_never_look_for_the_items_that_are_not_relevant(monkeypatch):
    monkeypatch.setattr(run_module, "judged_hits", lambda *_: 1 / 0)
    truth, lists = random_run(0, str)
    assert tolok.evaluate(truth, lists).table("at_k").height
    with pytest.raises(ZeroDivisionError):
        tolok.evaluate(truth, lists, metrics=["bpref"])


def test_the_popular_items_are_scored_by_their_own_order():
    """Everyone likes one item, and the model puts a rejected one above it."""
    truth = {user: {"hit": 1, f"own{user}": 0} for user in range(40)}
    result = tolok.evaluate(truth, {user: [f"own{user}", "hit"] for user in truth}, metrics=["bpref"])
    (finding,) = (each for each in result.findings if each.code == "no_better_than_trivial")
    assert finding.evidence["bpref"] == {"model": 0, "trivial": 1}


def test_bpref_says_when_nothing_is_judged_not_relevant():
    result = tolok.evaluate({"u": {"a": 1, "b": -1}}, {"u": ["b", "a"]}, metrics=["bpref"])
    assert result["bpref"].value == 1
    assert "bpref is the recall of the whole list" in " ".join(result.record.notes)


def two_models(seed, users, skills, judge):
    """`judge` says which of 200 items are judged, given the relevant ones and each model's top 10."""
    rng = np.random.default_rng(seed)
    relevant = np.arange(200) < rng.integers(1, 20, (users, 1))
    tops = [np.argsort(-(rng.normal(size=relevant.shape) + skill * relevant))[:, :10] for skill in skills]
    shown = [(top[:, :, None] == np.arange(200)).any(axis=1) for top in tops]
    known = judge(relevant, *shown, rng.random(relevant.shape))
    truth = {
        user: {item: int(relevant[user, item]) for item in np.flatnonzero(row).tolist()}
        for user, row in enumerate(known)
    }
    return truth, *(dict(enumerate(top.tolist())) for top in tops)


def unjudged(result):
    return [each for each in result.findings if each.code == "unjudged_items"]


def test_a_model_outside_the_pool_is_pointed_out_once_from_either_side():
    truth, pooled, new = two_models(0, 50, (2, 2), lambda relevant, first, second, luck: first)
    share = tolok.evaluate(truth, new, metrics=["judged@10"])["judged@10"].value
    for model, other, shares in (new, pooled, (1, share)), (pooled, new, (share, 1)):
        for result in (
            tolok.evaluate(truth, model, baseline=other),
            tolok.compare(truth, {"a": model, "b": other}),
        ):
            (finding,) = unjudged(result)
            assert finding.severity == "warning"
            assert (finding.evidence["judged"], finding.evidence["judged_of_other"]) == pytest.approx(shares)


HONEST = {
    "both fed the pool": lambda relevant, first, second, luck: first | second,
    "only the relevant items": lambda relevant, first, second, luck: relevant,
    "a few others too": lambda relevant, first, second, luck: relevant | (luck < 0.03),
    "half of the others too": lambda relevant, first, second, luck: relevant | (luck < 0.5),
    "a random half": lambda relevant, first, second, luck: luck < 0.5,
}


@pytest.mark.parametrize("users", [10, 100])
@pytest.mark.parametrize("judge", HONEST)
def test_a_model_that_is_only_better_raises_no_alarm(judge, users):
    for seed in range(3):
        truth, poor, good = two_models(seed, users, (0.5, 3), HONEST[judge])
        assert not unjudged(tolok.evaluate(truth, good, baseline=poor, metrics=["ndcg@10"]))
