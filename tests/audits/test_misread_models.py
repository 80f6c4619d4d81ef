"""A likely misreading of any model voids the verdict, and each model is cut at its own threshold."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

import tolok

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(0, 2, 600)
SCORE = 1 / (1 + np.exp(-(3 * TRUTH - 1.5 + RNG.normal(size=600))))
KINDS = RNG.integers(0, 5, 600)
GUESSED = np.where(RNG.random(600) < 0.8, KINDS, RNG.integers(0, 5, 600))
PRICE = np.exp(RNG.normal(5, 1, 600))
ESTIMATE = PRICE * np.exp(RNG.normal(0, 0.2, 600))

MISREADINGS = {
    "inverted scores": (TRUTH, SCORE, 1 - SCORE, "roc_auc >=", "inverted_scores"),
    "flipped labels": (TRUTH, SCORE > 0.5, SCORE <= 0.5, "accuracy >=", "swapped_classes"),
    "two of five swapped": (
        KINDS,
        GUESSED,
        np.array([0, 2, 1, 3, 4])[GUESSED],
        "accuracy >=",
        "swapped_classes",
    ),
    "classes in a circle": (KINDS, GUESSED, (GUESSED + 1) % 5, "accuracy >=", "swapped_classes"),
    "numbered from 1": (KINDS, GUESSED, GUESSED + 1, "accuracy >=", "unknown_class"),
    "logarithms": (PRICE, ESTIMATE, np.log(ESTIMATE), "mae <=", "other_unit"),
    "negated": (PRICE, ESTIMATE, -ESTIMATE, "mae <=", "other_unit"),
    "cents": (PRICE, ESTIMATE, 100 * ESTIMATE, "mae <=", "other_unit"),
}
each_misreading = pytest.mark.parametrize(
    ("truth", "right", "misread", "start", "code"), MISREADINGS.values(), ids=MISREADINGS
)


@each_misreading
def test_a_misread_model_is_invalid_and_is_not_told_to_improve(truth, right, misread, start, code):
    result = tolok.evaluate(truth, misread, require=f"{start} 0.7")
    assert (result.verdict, result.findings[0].code) == ("invalid", code)
    assert "Improve it" not in str(result)


@each_misreading
def test_a_misread_baseline_gives_no_pass_unless_accepted(truth, right, misread, start, code):
    given = {"baseline": misread, "require": f"{start} baseline", "rule": "observed"}
    result = tolok.evaluate(truth, right, **given)
    assert (result.verdict, result.findings[0].code) == ("invalid", code)
    assert "the baseline" in result.headline
    accept = [{"finding": code, "reason": "The old model really is that bad"}]
    assert tolok.evaluate(truth, right, accept=accept, **given).verdict == "pass"


@each_misreading
def test_every_compared_model_is_audited(truth, right, misread, start, code):
    result = tolok.compare(truth, {"a": right, "b": right, "c": misread})
    assert [(each.code, each.evidence["model"]) for each in result.findings if each.invalidates] == [
        (code, "c")
    ]
    assert result.headline.startswith("This comparison cannot be trusted: the predictions of c were")


def test_a_constant_baseline_is_honest_but_gets_a_warning():
    result = tolok.evaluate(TRUTH, SCORE > 0.5, baseline=0 * TRUTH, require="accuracy >= baseline")
    assert result.verdict == "pass"
    assert [(each.code, each.severity) for each in result.findings] == [("no_better_than_trivial", "warning")]


OLD = SCORE * 0.4  # as good as the new model, when cut at 0.2


def against(baseline, require="f1 >= baseline", **options):
    return tolok.evaluate(TRUTH, score=SCORE, threshold=0.8, baseline=baseline, require=require, **options)


def test_the_new_threshold_is_not_the_baselines():
    with pytest.raises(tolok.InputError, match="--baseline-threshold"):
        against(OLD)
    assert against(OLD, "roc_auc >= baseline - 0.05").verdict == "pass"


def test_a_default_threshold_that_flags_nothing_is_not_the_baselines():
    with pytest.raises(tolok.InputError, match="none reaches the default"):
        tolok.evaluate(TRUTH, score=SCORE, baseline=OLD, require="f1 >= baseline")


def test_a_comparison_shares_a_given_threshold_but_not_the_projects(cli):
    files = {
        f"{name}.csv": pl.DataFrame({"truth": TRUTH, "score": score}).write_csv()
        for name, score in (("old", OLD), ("new", SCORE))
    }
    ran = cli("compare old.csv new.csv --metric f1", files | {"tolok.toml": "threshold = 0.8"})
    assert ran.status == 2 and "--baseline-threshold" in ran.err
    (compared,) = cli("compare old.csv new.csv --metric f1 --threshold 0.3 --format json").json["comparisons"]
    assert compared["before"] == pytest.approx(f1_score(TRUTH, OLD >= 0.3))


def test_the_baseline_is_cut_at_its_own_threshold_or_keeps_its_labels():
    labelled = pl.DataFrame({"pred": (OLD >= 0.2).astype(int), "score": OLD})
    results = [
        against(OLD, baseline_threshold=0.2),
        against(labelled),
        against((OLD >= 0.2).astype(int)),
        tolok.compare(TRUTH, [OLD, SCORE], metrics="f1", threshold=0.8, baseline_threshold=0.2),
    ]
    for result in results:
        (compared,) = result.comparisons
        assert compared.before == pytest.approx(f1_score(TRUTH, OLD >= 0.2))
        assert compared.after == pytest.approx(f1_score(TRUTH, SCORE >= 0.8))
    assert results[0].verdict == "fail"
    assert "For the baseline: A score of 0.2 or more is positive." in results[0].notes


def test_a_baseline_threshold_that_would_be_ignored_is_refused():
    with pytest.raises(tolok.InputError, match="--baseline"):
        tolok.evaluate(TRUTH, score=SCORE, baseline_threshold=0.2)
    with pytest.raises(tolok.InputError, match="threshold does not apply"):
        tolok.evaluate(PRICE, ESTIMATE, baseline=ESTIMATE, baseline_threshold=0.2)


def test_a_detector_keeps_its_threshold_to_itself():
    truth = [{"boxes": [[0, 0, 10, 10]], "labels": [1]}] * 40
    new, old = ([truth[0] | {"scores": [score]}] * 40 for score in (0.9, 0.3))
    given = {"threshold": 0.8, "baseline": old, "require": "recall >= baseline", "box_format": "xyxy"}
    with pytest.raises(tolok.InputError, match="--baseline-threshold"):
        tolok.evaluate(truth, new, **given)
    assert tolok.evaluate(truth, new, baseline_threshold=0.25, **given).comparisons[0].before == 1


@pytest.mark.parametrize("step", [1, -1])
def test_a_baseline_that_was_sorted_without_its_truth_is_not_beaten(step):
    order = np.argsort(SCORE)[::step]
    given = {"baseline": SCORE[order], "require": "roc_auc >= baseline - 0.01"}
    result = tolok.evaluate(TRUTH, score=SCORE, **given)
    assert (result.verdict, result.findings[0].code) == ("invalid", "unrelated_scores")
    assert tolok.evaluate(TRUTH[order], score=SCORE[order], **given).verdict != "invalid"


def test_a_guessing_baseline_may_have_its_rows_in_another_order():
    result = tolok.evaluate(TRUTH, score=SCORE, baseline=np.roll(SCORE, 7), require="roc_auc >= baseline")
    (finding,) = (each for each in result.findings if each.code == "no_better_than_trivial")
    assert finding.severity == "warning" and "paired by position" in finding.advice
