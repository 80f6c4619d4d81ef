"""Each user's value against pytrec_eval, trec_eval's own output, and slow obvious formulas."""

import itertools
import math

import numpy as np
import polars as pl
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

import tolok
from tolok.tasks.ranking import lists as lists_module

TREC_NAMES = {
    "map": "map",
    "ndcg": "ndcg",
    "mrr": "recip_rank",
    "r_precision": "Rprec",
    **{f"hit_rate@{k}": f"success_{k}" for k in (1, 5, 10)},
    **{
        f"{ours}@{k}": f"{theirs}_{k}"
        for ours, theirs in {
            "precision": "P",
            "recall": "recall",
            "ndcg": "ndcg_cut",
            "map": "map_cut",
        }.items()
        for k in (5, 10, 30, 1000)
    },
}
SPELLINGS = {
    "numbers": lambda item: item,
    "negative": lambda item: item - 40,
    "huge": lambda item: item * 10**16 + 7,
    "text": lambda item: f"d{item}",
    "long text": lambda item: f"clueweb09-en0000-é-{item}",
}


def per_user(truth, lists, metrics, **options):
    result = tolok.evaluate(truth, lists, task="ranking", metrics=list(metrics), intervals=False, **options)
    table = result.table("per_user")
    for name in metrics:
        assert result[name].value == pytest.approx(table[name].mean())
    return {row[result.record.unit]: row for row in table.iter_rows(named=True)}


def random_run(seed, spell, users=40, levels=6):
    rng = np.random.default_rng(seed)
    truth, lists = {}, {}
    for user in map(str, range(users)):
        judged, listed = (
            rng.choice(150, rng.integers(1, most), replace=False).tolist() for most in (60, 120)
        )
        truth[user] = {spell(item): int(rng.integers(0, 4)) for item in judged}
        lists[user] = {spell(item): int(rng.integers(levels)) / 4 - 1 for item in listed}
    return truth, lists


def as_frame(entries, value, seed=0):
    rows = [(user, item, number) for user, own in entries.items() for item, number in own.items()]
    return pl.DataFrame(rows, schema=["user", "item", value], orient="row").sample(
        fraction=1, shuffle=True, seed=seed
    )


def by_pytrec_eval(truth, lists, level=1):
    truth, lists = (
        {u: {str(i): v for i, v in own.items()} for u, own in each.items()} for each in (truth, lists)
    )
    return pytrec_eval.RelevanceEvaluator(truth, set(TREC_NAMES.values()), relevance_level=level).evaluate(
        lists
    )


def assert_as_pytrec_eval(found, expected):
    assert found.keys() == expected.keys()
    for ours, theirs in TREC_NAMES.items():
        wanted = [expected[user][theirs] for user in found]
        assert [row[ours] for row in found.values()] == pytest.approx(wanted, abs=1e-12), ours


@pytest.mark.parametrize("levels", [1, 6, 10**6])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_user_equals_pytrec_eval(spelling, levels):
    truth, lists = random_run(levels, SPELLINGS[spelling], levels=levels)
    expected = by_pytrec_eval(truth, lists)
    assert_as_pytrec_eval(per_user(truth, lists, TREC_NAMES), expected)
    assert_as_pytrec_eval(per_user(as_frame(truth, "rating"), as_frame(lists, "score"), TREC_NAMES), expected)


@pytest.mark.parametrize("level", [2, 3])
def test_a_cut_off_is_trec_evals_relevance_level(level):
    truth, lists = random_run(1, str)
    assert_as_pytrec_eval(
        per_user(truth, lists, TREC_NAMES, min_relevance=level), by_pytrec_eval(truth, lists, level)
    )


@pytest.mark.parametrize("spelling", ["numbers", "text"])
def test_work_shared_between_threads_gives_the_same(monkeypatch, spelling):
    monkeypatch.setattr(lists_module, "SPAN", 50)
    monkeypatch.setattr(lists_module, "CORES", 7)
    truth, lists = random_run(2, SPELLINGS[spelling])
    found = per_user(as_frame(truth, "rating"), as_frame(lists, "score"), TREC_NAMES)
    assert_as_pytrec_eval(found, by_pytrec_eval(truth, lists))


def test_one_very_long_list():
    rng = np.random.default_rng(3)
    lists = {"q": dict(enumerate(rng.integers(0, 50, 150_000).astype(float).tolist()))}
    truth = {"q": dict.fromkeys(rng.choice(200_000, 30_000, replace=False).tolist(), 1)}
    assert_as_pytrec_eval(per_user(truth, lists, TREC_NAMES), by_pytrec_eval(truth, lists))


@pytest.mark.parametrize(
    "lists",
    [{"u": ["pot", "pan", "kettle"]}, {"u": ["pot", "x", "kettle"]}],
    ids=["in a list", "with the truth"],
)
def test_ids_that_share_a_hash_are_told_apart(monkeypatch, lists):
    honest = lists_module._keys

    def colliding(items, seed):
        return honest(items, seed) if seed else items.str.len_bytes().to_numpy().astype(np.int64)

    monkeypatch.setattr(lists_module, "_keys", colliding)
    assert per_user({"u": ["cup", "kettle"]}, lists, ["mrr"])["u"]["mrr"] == 1 / 3


@pytest.mark.parametrize(
    ("run", "output"), [("results.test", "out.test.aq"), ("results.trunc", "out.test.aqc")]
)
def test_each_query_equals_trec_evals_output(shared_data, run, output):
    folder = shared_data / "trec"
    lines = map(str.split, (folder / output).read_text().splitlines())
    printed = {(name, query): value for name, query, value in lines}
    found = per_user(folder / "qrels.test", folder / run, TREC_NAMES)
    assert list(found) == ["301", "302", "303"]
    for query, (ours, theirs) in itertools.product(found, TREC_NAMES.items()):
        assert found[query][ours] == pytest.approx(float(printed[theirs, query]), abs=5.1e-5), (query, ours)


def slowly(judged, listed, k):
    relevant = {item for item, grade in judged.items() if grade > 0}
    ranks = [rank for rank, item in enumerate(listed[:k], 1) if item in relevant]

    def gain(grades):
        return sum((2 ** max(grade, 0) - 1) / math.log2(rank + 1) for rank, grade in enumerate(grades[:k], 1))

    room = min(k, len(relevant)) or 1
    ideal = gain(sorted(judged.values(), reverse=True)) or 1
    return {
        f"map_capped@{k}": sum(nth / rank for nth, rank in enumerate(ranks, 1)) / room,
        f"recall_capped@{k}": len(ranks) / room,
        f"mrr@{k}": 1 / ranks[0] if ranks else 0,
        f"ndcg_exp@{k}": gain([judged.get(item, 0) for item in listed]) / ideal,
    }


grades = st.dictionaries(st.integers(0, 9), st.sampled_from([-1, 0, 0.5, 1, 2, 5]), max_size=6)
orders = st.lists(st.integers(0, 9), unique=True)


@given(st.lists(st.tuples(grades, orders), max_size=4), st.integers(1, 8))
def test_the_alternatives_follow_their_formulas(users, k):
    users = [({0: 1}, [0]), *users]
    truth, lists = ({user: each[side] for user, each in enumerate(users)} for side in (0, 1))
    found = per_user(truth, lists, slowly({}, [], k))
    for user, (judged, listed) in enumerate(users):
        for name, value in slowly(judged, listed, k).items():
            assert found[str(user)][name] == pytest.approx(value), name


def test_exponential_gain_survives_play_counts():
    found = per_user({"u": {"a": 5000, "b": 4999}}, {"u": ["b", "a"]}, ["ndcg_exp"])
    assert found["u"]["ndcg_exp"] == pytest.approx((0.5 + 1 / math.log2(3)) / (1 + 0.5 / math.log2(3)))


def test_scores_are_compared_in_float64():
    assert per_user({"u": ["a"]}, {"u": {"a": 1 + 1e-12, "b": 1.0}}, ["mrr"])["u"]["mrr"] == 1


def test_masked_and_signed_zero_scores():
    lists = {"u": {"a": -math.inf, "b": 0.0, "c": -0.0, "d": math.inf}}
    assert per_user({"u": ["a", "b"]}, lists, ["map"])["u"]["map"] == pytest.approx((1 / 3 + 2 / 4) / 2)


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 2)), min_size=2, max_size=5))
def test_ties_give_the_best_and_worst_of_all_orders(rows):
    truth = {"u": {item: grade for item, (_, grade) in enumerate(rows)}}
    scores = {item: score for item, (score, _) in enumerate(rows)}
    allowed = [
        o
        for o in itertools.permutations(scores)
        if all(scores[a] >= scores[b] for a, b in itertools.pairwise(o))
    ]
    names = ["ndcg@3", "map", "mrr", "precision@2"]
    every = per_user(dict.fromkeys(range(len(allowed)), truth["u"]), dict(enumerate(allowed)), names).values()
    result = tolok.evaluate(truth, {"u": scores}, metrics=names, intervals=False)
    moved = next((each.evidence for each in result.findings if each.code == "tied_scores"), {})
    for name in names:
        worst, best = min(row[name] for row in every), max(row[name] for row in every)
        if best - worst < 1e-12:
            assert name not in moved
        else:
            assert (moved[name]["worst"], moved[name]["best"]) == pytest.approx((worst, best))


@pytest.mark.parametrize("k", [1, 3, 200])
def test_coverage_counts_the_top_items_of_users_in_the_truth(k):
    truth, lists = random_run(4, str, users=12)
    del truth["5"]
    shown = {
        item for u in truth for item in sorted(lists[u], key=lambda i: (lists[u][i], i), reverse=True)[:k]
    }
    seen = {item for each in (truth, lists) for own in each.values() for item in own}
    name = f"coverage@{k}"
    assert tolok.evaluate(truth, lists, metrics=name)[name].value == len(shown) / len(seen)
    assert tolok.evaluate(truth, lists, metrics=name, catalogue_size=1000)[name].value == len(shown) / 1000
    with pytest.raises(tolok.InputError, match="catalogue-size is 5"):
        tolok.evaluate(truth, lists, catalogue_size=5)
