"""The user as the unit of evidence: who counts, slices, comparison, tables and the training data."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import stats

import tolok
from tests.internals import estimate_of, evidence_of
from tolok.common.settings import Settings
from tolok.core.tally import Tally
from tolok.io.inputs import Inputs, Source
from tolok.tasks.catalogue import measures, read_cases
from tolok.tasks.ranking.formats.sources import interactions
from tolok.tasks.ranking.training import most_popular, shared_pairs


def table_of(result, name):
    return result.table(name)


def shop(seed, users=60):
    rng = np.random.default_rng(seed)
    chances = 1 / np.arange(1, 31)
    return {user: rng.choice(30, 5, False, chances / chances.sum()).tolist() for user in range(users)}


def test_users_on_one_side_are_counted():
    truth = {"found": {"a": 1}, "no list": {"a": 1}, "empty list": {"a": 1}, "likes nothing": {"a": 0}}
    lists = {"found": ["a"], "empty list": [], "likes nothing": ["a"], "stranger": ["a"]}
    result = tolok.evaluate(truth, lists, metrics=["mrr", "precision@4"])
    assert (result["mrr"].value, result["precision@4"].value) == (1 / 4, 1 / 16)
    evidence = {finding.code: finding.evidence for finding in result.findings}
    assert evidence["missing_queries"] == {"missing": 2, "total": 4}
    assert evidence["no_relevant_items"] == {"without": 1, "total": 4}
    assert evidence["extra_queries"] == {"left_out": 1}
    assert "trec_eval -c" in repr(result)


def test_repeated_purchases_count_once_and_gaps_are_closed():
    truth = {"user": ["u"] * 3, "item": ["a", "b", "a"]}
    result = tolok.evaluate(truth, {"user": ["u", "u"], "item": ["a", "x"], "rank": [9, 5]})
    assert result["map"].value == 1 / 2 / 2
    notes = " ".join(result.notes)
    assert "1 repeat" in notes and "Only their order" in notes


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ({"ann": ["café", "\uff4dug"]}, "Unicode form"),
        ({"ann": ["CAFÉ", "mug"]}, "letter case"),
        ({"ann": ["café", "MUG"]}, r"'mug' \(truth\['ann'\]\).*'MUG'.*letter case"),
        ({"ann": ["mug", "7"]}, "'007'.*'7'.*zeros"),
        ({"ann": ["mug", "7.0"]}, "zeros"),
        ({"ann": ["mug"], "Ann": ["café"]}, "letter case"),
        ({"Ann": ["mug"]}, "user 'ann'.*'Ann'.*letter case"),
        ({"ann": [*map(str, range(10, 70_000)), "Mug"]}, "letter case"),
    ],
)
def test_ids_that_differ_only_in_spelling_are_refused(lists, message):
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate({"ann": ["café", "mug", "007"]}, lists)


@pytest.mark.parametrize(
    ("lists", "mrr", "similar"),
    [
        ({"ann": ["Mug", "mug"], "bo": ["CAFÉ"]}, 1 / 2, False),
        ({"ann": ["x", "mug"], "Ann": ["mug"], "ANN": ["x"]}, 1 / 2, True),
        ({"ann": ["a_", "a\x7f", "mug"]}, 1 / 3, False),
        ({"ann": ["aB", "Ab", "Café", "mug"]}, 1 / 4, True),
    ],
)
def test_spelling_counts_where_an_input_shows_that_it_does(lists, mrr, similar):
    result = tolok.evaluate({"ann": {"café", "mug"}}, lists)
    assert result["mrr"].value == mrr
    assert ("similar_ids" in {finding.code for finding in result.findings}) == similar


@pytest.mark.parametrize("group", ["plan", ["pro", "free", "pro", "free"]])
def test_groups_are_laid_on_the_right_users(group):
    users = evidence_of(tolok.evaluate(TRUTH, LISTS, group=group)).tally.cases
    assert dict(zip(users.ids().values, users.group, strict=True)) == {"a": 0, "b": 0, "c": 1}


def test_the_order_of_rows_changes_nothing():
    truth = pl.DataFrame(
        [(f"u{u}", i) for u, own in shop(0).items() for i in own], ["user", "item"], orient="row"
    )
    lists = truth.with_columns(item=pl.col("item") + 1, score=pl.col("item") % 3)
    shuffled = (frame.sample(fraction=1, shuffle=True, seed=1) for frame in (truth, lists))
    assert tolok.evaluate(truth, lists).to_dict()["metrics"] == tolok.evaluate(*shuffled).to_dict()["metrics"]


def test_the_hit_rate_has_an_exact_interval_over_users():
    estimate = tolok.evaluate(shop(0), shop(1))["hit_rate@1"]
    hits = sum(shop(1)[user][0] in own for user, own in shop(0).items())
    assert (estimate.low, estimate.high) == pytest.approx(tuple(stats.binomtest(hits, 60).proportion_ci()))


TRUTH = {"user": ["c", "a", "c", "b"], "item": [1, 1, 2, 1], "plan": ["pro", "free", "pro", "free"]}
LISTS = {"user": ["a", "a", "c"], "item": [5, 1, 2], "rank": [1, 2, 1], "device": ["phone", "phone", "tv"]}


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("plan", {"free": 0.25, "pro": 1}),
        ("device", {"phone": 0.5, "tv": 1, "(missing)": 0}),
        ("relevant_count", {"1": 0.25, "2": 1}),
        ({"tier": [7, 8, 7, 7]}, {"7": 0.5, "8": 0.5}),
    ],
)
def test_slices_by_what_describes_a_user(by, expected):
    slices = tolok.evaluate(TRUTH, LISTS, by=by, metrics="mrr").to_dict()["slices"]
    assert {each["value"]: each["metrics"]["mrr"]["value"] for each in slices} == expected


def test_a_column_that_varies_within_a_user_is_refused():
    with pytest.raises(tolok.InputError, match=r"one value for each user.*'c'.*row 0.*row 2"):
        tolok.evaluate(TRUTH | {"genre": list("wxyz")}, LISTS, by="genre")


@pytest.mark.parametrize("weight", ["spend", [3, 1, 3, 0]])
def test_users_can_have_weights(weight):
    result = tolok.evaluate(TRUTH | {"spend": [3, 1, 3, 0]}, LISTS, weight=weight)
    assert result["mrr"].value == (3 + 0.5) / 4


def test_comparison_is_a_paired_t_test():
    truth, old, new = shop(0), shop(1), shop(2) | {"stranger": [1]}
    before, after = (
        [len(set(own) & set(lists[user])) / 5 for user, own in truth.items()] for lists in (old, new)
    )
    (comparison,) = tolok.compare(truth, {"old": old, "new": new}, metrics="precision@5").to_dict()[
        "comparisons"
    ]
    assert comparison["difference"] == pytest.approx(np.mean(after) - np.mean(before))
    assert comparison["p_value"] == pytest.approx(stats.ttest_rel(after, before).pvalue)


def test_tables_of_k_spread_and_the_worst_served():
    result = tolok.evaluate(shop(0), shop(1), metrics=["ndcg@3", "mrr"])
    at_k = table_of(result, "at_k").pivot("metric", index="k")
    assert at_k["k"].to_list() == [1, 2, 3, 4, 5]
    for name in ("precision", "recall", "ndcg", "hit_rate"):
        assert at_k[name].to_list() == pytest.approx([result[f"{name}@{k}"].value for k in at_k["k"]])
    spread, users = table_of(result, "spread").filter(metric="mrr"), table_of(result, "per_user")
    assert spread["cases"].sum() == 60 and spread["cases"][-1] == (users["mrr"] == 1).sum()
    assert table_of(result, "mistakes")["ndcg@3"].to_list() == sorted(users["ndcg@3"])


def training(result, rows):
    evidence = evidence_of(result)
    return interactions(Source(rows, "train"), evidence.inputs, evidence.settings)


def test_pairs_in_the_training_data_are_found_and_users_are_not():
    result = tolok.evaluate(TRUTH, LISTS)
    users = evidence_of(result).tally.cases
    assert shared_pairs(users, training(result, {"user": ["a", "z"], "item": [2, 1]})) == (0, 4)
    assert shared_pairs(users, training(result, {"c": ["2", "2", "7"]})) == (1, 4)


def favourites(baskets):
    counts = Counter(item for basket in baskets for item in basket)
    return sorted(counts, key=lambda item: (counts[item], str(item)), reverse=True)


@pytest.mark.parametrize("trained", [False, True])
def test_the_popular_baseline_equals_its_lists_written_out(trained):
    truth, train = shop(0), shop(5, users=80)
    result = tolok.evaluate(truth, shop(1))
    if trained:
        ranked = favourites(train.values())
        lists = {u: [i for i in ranked if i not in train[u] or i in truth[u]][:5] for u in truth}
    else:
        lists = {u: favourites(own for v, own in truth.items() if v % 2 != u % 2)[:5] for u in truth}
    popular = Tally.of(
        most_popular(evidence_of(result).tally.cases, training(result, train) if trained else None)
    )
    expected = tolok.evaluate(truth, lists)
    for name in result:
        estimate = estimate_of(result, name)
        assert estimate.measure.value(estimate.measure.state(popular)) == pytest.approx(expected[name].value)


@pytest.mark.parametrize("kept", [0, 1])
def test_a_part_of_a_test_set_may_have_nothing_in_common(kept):
    lists = pl.DataFrame({"user": ["z"], "item": [9], "rank": [1]}).head(kept)
    inputs = Inputs(Source(TRUTH, "truth"), Source(lists, "pred"), partial=True)
    tally = Tally.of(read_cases(inputs, Settings(task="ranking", min_relevance=3)))
    for measure in measures(tally.task, ["ndcg@3", "map", "coverage@2"]):
        assert measure.value(measure.state(tally)) == 0
