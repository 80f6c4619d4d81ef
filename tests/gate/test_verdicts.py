import numpy as np
import pytest
from scipy.stats import binom, binomtest
from statsmodels.stats.multitest import multipletests

import tolok


def right(hits, total):
    truth = np.arange(total) % 2
    return truth, np.where(np.arange(total) < hits, truth, 1 - truth)


@pytest.mark.parametrize(
    ("hits", "total", "prove", "observed", "guard"),
    [
        (990, 1000, "pass", "pass", "pass"),
        (19, 20, "inconclusive", "pass", "pass"),
        (20, 20, "inconclusive", "pass", "pass"),
        (72, 72, "pass", "pass", "pass"),
        (71, 71, "inconclusive", "pass", "pass"),
        (93, 100, "fail", "fail", "pass"),
        (87, 100, "fail", "fail", "fail"),
    ],
)
def test_the_three_rules(hits, total, prove, observed, guard):
    for rule, verdict in {"prove": prove, "observed": observed, "guard": guard}.items():
        result = tolok.evaluate(*right(hits, total), require="accuracy >= 95%", rule=rule)
        assert result.verdict == verdict
        if verdict == "pass" and rule != "prove":
            assert "not proof" in result.headline


@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
@pytest.mark.parametrize(("hits", "total"), [(0, 7), (51, 53), (90, 90)])
def test_a_proportion_has_the_exact_interval(hits, total, confidence):
    estimate = tolok.evaluate(*right(hits, total), confidence=confidence)["accuracy"]
    assert estimate.interval == pytest.approx(binomtest(hits, total).proportion_ci(confidence), abs=1e-10)


@pytest.mark.parametrize("rule", ["prove", "observed", "guard"])
def test_an_undefined_metric_is_inconclusive(rule):
    result = tolok.evaluate([0, 0], [0, 1], require="recall >= 50%", rule=rule)
    assert result.verdict == "inconclusive"
    assert "no case is truly" in result.headline


def test_the_worst_target_decides():
    targets = ["accuracy >= 50%", "accuracy >= 94%", "accuracy > 95%"]
    result = tolok.evaluate(*right(95, 100), require=targets)
    assert [each.status for each in result.targets] == ["pass", "inconclusive", "fail"]
    assert result.verdict == "fail"


def test_rounding_never_hides_a_miss():
    assert "94.99%" in tolok.evaluate(*right(9499, 10_000), require="accuracy >= 95%").headline


def test_an_inconclusive_verdict_says_how_many_cases_it_takes():
    truth = ["malignant"] * 53 + ["benign"] * 90
    result = tolok.evaluate(truth, ["benign"] * 2 + truth[2:], positive="malignant", require="recall >= 95%")
    assert result.headline == "There are too few malignant cases to be sure that recall is at least 95%."
    assert 2300 < tolok.plan("recall >= 95%", expect=51 / 53).needed - 53 <= 2400
    assert "Test about 2,400 more malignant cases" in result.targets[0].advice


def test_intervals_that_are_off_cannot_be_judged():
    with pytest.raises(tolok.InputError, match="--rule observed"):
        tolok.evaluate(*right(9, 10), require="accuracy >= 50%", intervals=False)


@pytest.mark.parametrize("seed", range(15))
def test_guard_fails_the_slices_that_holm_rejects(seed):
    hits = np.random.default_rng(seed).binomial(100, 0.85, 8)
    truth, pred = np.hstack([right(each, 100) for each in hits])
    target = {"require": "accuracy >= 90%", "per": "site", "rule": "guard"}
    result = tolok.evaluate(truth, pred, by={"site": np.arange(8).repeat(100)}, target=[target])
    rejected = multipletests(binom.cdf(hits, 100, 0.9), 0.025, "holm")[0]
    rulings = result.targets[0].slices
    assert (
        [each.status == "fail" for each in rulings] == [each.high < 0.9 for each in rulings] == list(rejected)
    )


def test_guard_lists_and_skips_an_undefined_slice():
    frame = {"truth": [1, 0, 0, 0], "pred": [1, 0, 0, 0], "site": ["a", "a", "b", "b"]}
    result = tolok.evaluate(data=frame, target=[{"require": "recall >= 90%", "per": "site", "rule": "guard"}])
    assert [each["status"] for each in result.to_dict()["targets"][0]["slices"]] == ["pass", "skipped"]
