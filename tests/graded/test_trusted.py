"""A judge's grades, corrected by trusted ones."""

import numpy as np
import pytest

import tolok
from benchmarks import judges


def lenient(seed=0, size=2000, checked=200):
    rng = np.random.default_rng(seed)
    truth = rng.random(size) < 0.75
    judge = rng.random(size) < np.where(truth, 0.97, 0.4)
    return judge, truth, np.isin(np.arange(size), rng.choice(size, checked, replace=False))


def test_the_mean_is_stratified_by_the_judges_grade():
    judge, truth, is_checked = lenient()
    result = tolok.evaluate(grade=judge, trusted=np.where(is_checked, truth, np.nan))
    strata = [(judge == each).mean() * truth[is_checked & (judge == each)].mean() for each in (0, 1)]
    assert result["mean"].value == pytest.approx(sum(strata))
    assert result["judge_mean"].value == pytest.approx(judge.mean())
    assert (result["agreement"].hits, result["agreement"].total) == ((judge == truth)[is_checked].sum(), 200)
    assert not result.findings
    assert result.plots == ["grades", "agreement"]


def test_a_lenient_judge_passes_only_when_alone():
    judge, truth, is_checked = lenient()
    gate = {"grade": judge, "require": "mean >= 78%"}
    assert tolok.evaluate(**gate).verdict == "pass"
    assert tolok.evaluate(**gate, trusted=np.where(is_checked, truth, np.nan)).verdict != "pass"


def test_false_passes_are_rare_and_the_judge_narrows_the_interval():
    passes, _, margin, alone = judges.rates(*judges.pass_or_fail(0.75, 0.97, 0.3), checked=100, repeats=100)
    assert passes <= 0.05 and margin < 0.9 and alone > 0.9


def test_a_grade_that_was_never_checked_may_be_anything():
    judge = np.arange(1000) % 2
    trusted = np.where((judge == 0) & (np.arange(1000) % 10 == 0), 0.0, np.nan)
    assert tolok.evaluate(grade=judge, trusted=trusted)["mean"].low == 0


@pytest.mark.parametrize(
    ("choose", "sign"),
    [
        (lambda judge, truth: np.arange(2000) < 150, "earlier in the file"),
        (lambda judge, truth: ~judge & (np.arange(2000) % 2 == 0), "graded them lower"),
        (lambda judge, truth: judge != truth, "only corrections"),
    ],
)
def test_picked_answers_are_noticed(choose, sign):
    judge, truth, _ = lenient()
    (finding,) = tolok.evaluate(grade=judge, trusted=np.where(choose(judge, truth), truth, np.nan)).findings
    assert finding.code == "trusted_not_random" and sign in finding.message


def test_a_metric_that_cannot_be_corrected_is_refused():
    judge, truth, is_checked = lenient()
    with pytest.raises(tolok.InputError, match="judge alone"):
        tolok.evaluate(grade=judge, trusted=np.where(is_checked, truth, np.nan), metrics="median")


def test_corrections_alone_void_the_verdict():
    """Taken for a random part, they would fail a model that is right 98% of the time."""
    trusted = np.where(np.arange(600) % 50 == 7, 0.0, np.nan)
    assert tolok.evaluate(grade=np.ones(600), trusted=trusted, require="mean >= 85%").verdict == "invalid"


@pytest.mark.parametrize("start", [0, 925, 1850])
def test_checking_one_stretch_of_the_file_proves_nothing(start):
    """The judge passes everything, and is right only on an easy subject that fills a quarter of the file."""
    row = np.arange(2000)
    truth, is_checked = abs(row - start - 75) < 250, (start <= row) & (row < start + 150)
    gate = {"grade": np.ones(2000), "trusted": np.where(is_checked, truth, np.nan), "require": "mean >= 90%"}
    assert tolok.evaluate(**gate).verdict == "invalid"
    accept = [{"finding": "trusted_not_random", "reason": "The file is shuffled."}]
    assert tolok.evaluate(**gate, accept=accept).verdict == "pass"


@pytest.mark.parametrize("seed", range(10))
def test_a_random_draw_may_favour_a_grade_or_take_whole_questions(seed):
    rng = np.random.default_rng(seed)
    question = np.arange(2000) // 10
    judge = question >= 40  # the file is sorted by it
    is_checked = (rng.random(200) < np.where(judge[::10], 0.1, 0.5))[question]
    trusted = np.where(is_checked, judge, np.nan)
    assert tolok.evaluate(grade=judge, trusted=trusted, id=question, require="mean >= 30%").verdict == "pass"
