import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_rel
from statsmodels.stats.multitest import multipletests

import tolok
from tests.samples import TASKS, sample

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(0, 2, 400)


def model(accuracy, seed):
    return np.where(np.random.default_rng(seed).random(400) < accuracy, TRUTH, 1 - TRUTH)


def mcnemar(a, b):
    gained, lost = ((b == TRUTH) & (a != TRUTH)).sum(), ((a == TRUTH) & (b != TRUTH)).sum()
    return binomtest(gained, gained + lost).pvalue


def test_several_models_are_holm_corrected():
    models = {
        name: model(accuracy, seed)
        for seed, (name, accuracy) in enumerate({"a": 0.8, "b": 0.86, "c": 0.95, "d": 0.7}.items())
    }
    found = tolok.compare(TRUTH, models, metrics="accuracy").comparisons
    raw = [mcnemar(models["a"], models[name]) for name in "bcd"]
    assert [each.p_unadjusted for each in found] == pytest.approx(raw)
    assert [each.p_value for each in found] == pytest.approx(multipletests(raw, method="holm")[1])
    assert found[1].outcome == "better"


def test_it_is_said_in_counts():
    truth = ["cancer"] * 20 + ["clear"] * 80
    old, new = list(truth), list(truth)
    old[20:26], new[0], new[20] = ["cancer"] * 6, "clear", "cancer"
    headline = tolok.compare(truth, {"old": old, "new": new}, positive="cancer", metrics="accuracy").headline
    assert "1 more cancer case missed, 5 fewer false alarms" in headline
    assert "could be chance" in headline


def test_columns_of_one_frame():
    truth = RNG.normal(size=50)
    frame = pd.DataFrame({"y": truth, "a": truth + RNG.normal(size=50), "b": truth + RNG.normal(size=50) / 2})
    (found,) = tolok.compare("y", {"a": "a", "b": "b"}, data=frame, metrics="mae").comparisons
    assert found.p_value == pytest.approx(
        ttest_rel(abs(frame.a - truth), abs(frame.b - truth)).pvalue, rel=1e-6
    )


@pytest.mark.parametrize("task", TASKS)
def test_a_target_against_the_baseline(task):
    poor, good = (sample(task, 200, skill=skill) for skill in (0.7, 6))
    role = "pred" if "pred" in good.cases else "score"
    require = {
        "regression": "mae <= baseline * 0.8",
        "segmentation": "miou >= baseline",
        "ranking": "map >= baseline",
        "detection": "map >= baseline",
        "graded": "mean >= baseline",
    }
    require = require.get(task, "macro_f1 >= baseline - 1%")
    assert good.evaluate(baseline=poor.cases[role], require=require).verdict == "pass"
    assert poor.evaluate(baseline=good.cases[role], require=require).verdict == "fail"


def test_a_target_against_the_baseline_on_each_slice():
    site = np.arange(400) // 200
    new = np.where(site == 0, model(0.97, 1), model(0.6, 2))
    target = {"require": "accuracy >= baseline", "per": "site", "rule": "guard"}
    result = tolok.evaluate(TRUTH, new, baseline=model(0.85, 3), by={"site": site}, target=[target])
    assert [each.status for each in result.targets[0].slices] == ["pass", "fail"]


FIRST = "id,truth,pred\na,1,1\nb,0,1\nc,1,0\n"


def test_files_are_joined_by_id(cli):
    ran = cli(
        "compare a.csv b.csv --metric accuracy --format json",
        {"a.csv": FIRST, "b.csv": "id,truth,pred\nc,1,1\nb,0,1\na,1,1\n"},
    )
    assert ran.json["comparisons"][0]["difference"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ("id,truth,pred\na,1,1\nb,0,1\nd,1,0\n", "'c'"),
        ("id,truth,pred\na,1,1\nc,1,0\nb,1,1\n", "b.csv, line 4"),
        ("truth,pred\n0,1\n1,1\n1,0\n", "truth"),
        ("truth,pred\n1,1\n0,1\n", "2"),
    ],
)
def test_other_cases_or_another_truth_are_refused(cli, other, words):
    ran = cli("compare a.csv b.csv", {"a.csv": FIRST, "b.csv": other})
    assert ran.status == 2
    assert words in ran.err


def test_a_model_may_predict_a_class_that_the_other_never_does():
    (found,) = tolok.compare(list("bbcc"), [list("bbcc"), list("abcc")], metrics="accuracy").comparisons
    assert found.difference == -0.25


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"require": "accuracy >= 99%"}, "no targets"),
        ({"target": [{"require": "accuracy >= 99%"}]}, "no targets"),
        ({"baseline": TRUTH}, "first model is the baseline"),
    ],
)
def test_what_a_comparison_would_ignore_is_refused(options, words):
    with pytest.raises(tolok.InputError, match=words):
        tolok.compare(TRUTH, [model(0.8, 1), model(0.9, 2)], **options)
