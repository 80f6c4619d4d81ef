"""The metrics of grades, against slow formulas and SciPy."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import tolok


def samples_of(questions):
    return {
        "grade": [grade for own in questions for grade in own],
        "id": [at for at, own in enumerate(questions) for _ in own],
    }


@given(st.integers(1, 200), st.floats(0, 1))
def test_right_or_wrong_has_the_exact_interval(size, share):
    passes = round(size * share)
    mean = tolok.evaluate(grade=np.arange(size) < passes)["mean"]
    assert (mean.hits, mean.total) == (passes, size)
    assert mean.interval == pytest.approx(tuple(stats.binomtest(passes, size).proportion_ci()))


@given(st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=4), min_size=1, max_size=12))
def test_each_question_weighs_the_same(questions):
    result = tolok.evaluate(**samples_of(questions), grade_range="1,5", metrics=["mean", "pass_rate@4"])
    assert result.n == len(questions)
    assert result["mean"].value == pytest.approx(np.mean([np.mean(own) for own in questions]))
    assert result["pass_rate@4"].value == pytest.approx(
        np.mean([np.mean(np.array(own) >= 4) for own in questions])
    )


@given(st.lists(st.lists(st.booleans(), min_size=3, max_size=6), min_size=1, max_size=8), st.integers(1, 3))
def test_pass_at_k_is_the_mean_over_every_choice_of_k_samples(questions, k):
    result = tolok.evaluate(**samples_of(questions), metrics=[f"pass@{k}", f"pass_all@{k}"])
    for name, passes in ("pass", any), ("pass_all", all):
        expected = np.mean([np.mean([passes(each) for each in combinations(own, k)]) for own in questions])
        assert result[f"{name}@{k}"].value == pytest.approx(expected)


def test_pass_at_k_is_undefined_with_fewer_samples():
    result = tolok.evaluate(**samples_of([[1, 0, 1], [1]] * 50), require="pass@2 >= 10%")
    assert result["pass@2"].value is None and "50 questions have fewer than 2" in result["pass@2"].reason
    assert result.verdict != "pass"


@given(st.lists(st.floats(0, 1e4), min_size=1, max_size=60), st.sampled_from([0.05, 0.5, 0.95]))
def test_quantiles_equal_numpys(grades, share):
    result = tolok.evaluate(grade=grades, metrics=["median", f"quantile@{share}"])
    assert result["median"].value == pytest.approx(np.median(grades))
    assert result[f"quantile@{share}"].value == pytest.approx(
        np.quantile(grades, share, method="averaged_inverted_cdf")
    )


def test_a_high_quantile_needs_enough_answers():
    """All of n answers lie below the 95th percentile with the chance 0.95^n, which is 2.5% at 72."""
    gate = {"require": "quantile@0.95 <= 100", "lower_is_better": True}
    verdicts = [tolok.evaluate(grade=np.linspace(2, 9, n), **gate).verdict for n in (71, 72)]
    assert verdicts == ["inconclusive", "pass"]


def test_copies_of_an_answer_add_no_evidence():
    grades = np.arange(40) < 36
    once = tolok.evaluate(grade=grades)["mean"]
    tenfold = tolok.evaluate(grade=grades.repeat(10), id=np.arange(40).repeat(10))["mean"]
    assert tenfold.value == pytest.approx(0.9) and tenfold.low == pytest.approx(once.low, abs=0.01)


def test_a_pass_on_an_unbounded_grade_states_its_cap():
    seconds = np.random.default_rng(0).gamma(2, 1.5, 500)
    result = tolok.evaluate(grade=seconds, lower_is_better=True, require="mean <= 4")
    assert result.verdict == "pass" and "counting grades up to" in result.headline
    capped = tolok.evaluate(grade=seconds, lower_is_better=True, grade_range="0,30", require="mean <= 4")
    assert capped.verdict == "pass" and "counting grades up to" not in capped.headline


def test_models_are_paired_by_question_whatever_their_samples():
    rng = np.random.default_rng(1)
    skill = rng.beta(2, 1, 80)
    old, new = (
        pd.DataFrame({"id": np.arange(80).repeat(n), "grade": rng.random(80 * n) < skill.repeat(n) + gain})
        for n, gain in ((2, 0), (5, 0.3))
    )
    shuffled = new.sample(frac=1, random_state=0)
    (found,) = tolok.compare(None, {"old": old, "new": shuffled}, grade_col="grade").comparisons
    assert found.difference == pytest.approx(new.grade.mean() - old.grade.mean())
    assert found.outcome == "better"
    with pytest.raises(tolok.InputError, match="79"):
        tolok.compare(None, {"old": old, "new": new[new.id < 79]}, grade_col="grade")


def test_a_plan_needs_no_pilot():
    planned, plain = (tolok.plan(f"{name} >= 80%", "90%") for name in ("mean", "accuracy"))
    assert planned.needed == plain.needed > 50


def test_the_mean_of_many_unbounded_grades():
    rewards = np.random.default_rng(0).normal(3, 2, 100_000)
    assert tolok.evaluate(grade=rewards, metrics="mean")["mean"].value == pytest.approx(rewards.mean())
