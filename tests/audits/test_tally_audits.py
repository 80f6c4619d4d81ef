"""The audits that run in every evaluation."""

import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference

import tolok
from tests.audits.helpers import codes, finding, labels
from tests.conftest import ROOT
from tests.internals import evidence_of
from tests.samples import ROW_TASKS, TASKS, sample, spellings
from tolok.common.chance import chi_square_errors, surprise
from tolok.core.findings import CODES
from tolok.tasks.classification.cases import class_scores, confusion_counts
from tolok.tasks.classification.skill import ClassMix, label_skill, score_skill

ALWAYS_NO = labels((0, 0, 9900), (1, 0, 100))
USEFUL = labels((0, 0, 9850), (0, 1, 50), (1, 1, 70), (1, 0, 30))


@pytest.mark.parametrize(
    ("target", "verdict", "severity"),
    [
        ("accuracy >= 95%", "invalid", "invalid"),
        ("accuracy >= 98.9%", "inconclusive", "warning"),
        ("recall >= 50%", "fail", "warning"),
        (None, None, "warning"),
    ],
)
def test_a_useless_model_spoils_only_a_pass(target, verdict, severity):
    result = tolok.evaluate(*ALWAYS_NO, require=target)
    assert (result.verdict, finding(result, "no_better_than_trivial").severity) == (verdict, severity)


def test_a_useful_model_under_weak_targets_passes_with_a_warning():
    result = tolok.evaluate(*USEFUL, require="accuracy >= 95%")
    assert result.verdict == "pass"
    assert codes(result) == {"weak_targets", "imbalanced"}
    assert "recall" in finding(result, "weak_targets").advice


def test_a_rare_class_model_is_useful_though_less_accurate_than_a_constant():
    result = tolok.evaluate(
        *labels((0, 0, 9000), (0, 1, 900), (1, 1, 40), (1, 0, 60)), require="recall >= 25%"
    )
    assert result.verdict == "pass"


@pytest.mark.parametrize(
    ("targets", "counter"),
    [
        (["recall >= 50%"], "specificity"),
        (["fpr <= 5%"], "recall"),
        (["recall >= 50%", "specificity >= 90%"], None),
        (["recall >= 50%", "precision >= 30%"], None),
        (["precision >= 30%"], None),
    ],
)
def test_counter_targets(targets, counter):
    result = tolok.evaluate(*USEFUL, require=targets)
    assert (
        finding(result, "weak_targets").advice.count(counter)
        if counter
        else "weak_targets" not in codes(result)
    )


def test_a_constant_must_meet_a_target_in_every_slice():
    truth, pred = labels((0, 0, 900), (1, 1, 45), (1, 0, 5), (0, 0, 50))
    target = [{"require": "accuracy >= 80%", "per": "site"}]
    site = ["a"] * 900 + ["b"] * 100
    assert "weak_targets" not in codes(tolok.evaluate(truth, pred, by={"site": site}, target=target))


def test_good_scores_under_a_bad_threshold():
    random = np.random.default_rng(0)
    truth = (random.random(5000) < 0.02).astype(int)
    score = (truth * 0.2 + random.random(5000) * 0.25).round(3)
    for metrics in (None, ["accuracy"]):
        assert "poor_threshold" in codes(result := tolok.evaluate(truth, score=score, metrics=metrics))
        assert "no_better_than_trivial" not in codes(result)
    assert tolok.evaluate(truth, score=score, require="roc_auc >= 0.8").verdict == "pass"
    spoilt = tolok.evaluate(truth, score=score, require="accuracy >= 95%")
    assert spoilt.verdict == "invalid"
    assert "tolok threshold" in finding(spoilt, "no_better_than_trivial").advice


def test_a_saved_tally_is_audited_without_its_rows(cli):
    files = {"p.csv": [("truth,score", 1), ("0,0.01", 990), ("1,0.3", 10)]}
    for target, status in (("accuracy >= 95%", 4), ("log_loss <= 1", 0)):
        options = f"--metric log_loss --require '{target}'"
        assert cli(f"check p.csv {options} --save-tally {status}.tally", files).status == status
        assert cli(f"check {status}.tally {options}").status == status


def test_a_few_sure_flags_among_tied_scores_are_skill():
    truth, score = labels((0, 0.0, 9900), (1, 0.0, 95), (1, 0.9, 5))
    assert "no_better_than_trivial" not in codes(tolok.evaluate(truth, score=score, metrics="roc_auc"))


def test_four_right_answers_are_few_but_not_trivial():
    result = tolok.evaluate([0, 0, 1, 1], [0, 0, 1, 1], require="accuracy >= 90%", rule="observed")
    assert (result.verdict, codes(result)) == ("pass", {"too_few"})


@pytest.mark.parametrize("task", ROW_TASKS)
def test_guessing_is_caught_and_skill_is_not(task):
    def caught(seed, shuffled):
        cases = sample(task, 300, seed)
        truth = (
            np.random.default_rng(seed).permutation(cases.cases["truth"])
            if shuffled
            else cases.cases["truth"]
        )
        return "no_better_than_trivial" in codes(cases.evaluate(truth=truth, intervals=False))

    assert sum(caught(seed, True) for seed in range(100)) >= 93
    assert not any(caught(seed, False) for seed in range(20))


def test_the_error_of_a_guess_is_that_of_shuffling():
    random = np.random.default_rng(0)
    truth, pred = (random.choice(3, 300, p=p) for p in ([0.7, 0.2, 0.1], [0.3, 0.3, 0.4]))
    skill = label_skill(
        ClassMix(evidence_of(tolok.evaluate(truth, pred, intervals=False)).tally.state(confusion_counts))
    )
    shuffles = [
        np.mean(np.bincount(truth, truth == random.permutation(pred)) / np.bincount(truth))
        for _ in range(3000)
    ]
    assert skill.value == pytest.approx(reference.balanced_accuracy_score(truth, pred))
    assert skill.error == pytest.approx(np.std(shuffles), rel=0.05)

    truth, score = truth == 2, np.where(random.random(300) < 0.8, 0, random.random(300))
    skill = score_skill(
        evidence_of(tolok.evaluate(truth, score=score, intervals=False)).tally.state(class_scores, "true")
    )
    test = stats.mannwhitneyu(score[truth], score[~truth], use_continuity=False)
    assert abs(skill.value - 0.5) / skill.error == pytest.approx(stats.norm.isf(test.pvalue / 2), rel=0.01)


@given(st.integers(1, 500), st.floats(0, 1), st.floats(0.001, 0.999))
def test_surprise_bounds_the_binomial_tail(trials, share, expected):
    seen = round(share * trials)
    tail = (
        stats.binom.sf(seen - 1, trials, expected)
        if seen / trials > expected
        else stats.binom.cdf(seen, trials, expected)
    )
    assert tail <= np.exp(-surprise(trials, seen / trials, expected)) * (1 + 1e-9) + 1e-300


@pytest.mark.parametrize("freedom", [1, 3, 10])
def test_chi_square_errors(freedom):
    assert chi_square_errors(stats.chi2.isf(0.005, freedom), freedom) == pytest.approx(2.576, abs=0.03)


def test_the_trivial_classifier_is_scikit_learns_dummy():
    cases = sample("multiclass")
    truth, weight = cases.cases["truth"], np.random.default_rng(0).random(120)
    trivial = cases.evaluate(weight=weight).audit.trivial
    shares = np.bincount(truth, weight) / weight.sum()
    pred, score = np.full(120, shares.argmax()), np.tile(shares, (120, 1))
    assert trivial.answer == f"always '{shares.argmax()}' with the base rate as its score"
    assert trivial.values["accuracy"] == pytest.approx(shares.max())
    assert trivial.values["macro_f1"] == pytest.approx(
        reference.f1_score(truth, pred, average="macro", sample_weight=weight)
    )
    assert trivial.values["log_loss"] == pytest.approx(reference.log_loss(truth, score, sample_weight=weight))
    assert (trivial.values["macro_roc_auc"], trivial.values["mcc"]) == (pytest.approx(0.5), None)


def test_the_trivial_regressor_is_the_mean():
    cases = sample("regression")
    truth, values = cases.cases["truth"], cases.evaluate().audit.trivial.values
    assert values["mae"] == pytest.approx(np.abs(truth - truth.mean()).mean())
    assert values["rmse"] == pytest.approx(truth.std())
    assert (values["r2"], values["bias"]) == (0, 0)


@pytest.mark.parametrize("task", TASKS)
def test_every_metric_is_audited_alone_and_survives_pickling(task):
    cases = sample(task, 60)
    for name in spellings(task):
        audit = cases.evaluate(metrics=name, intervals=False).audit
        assert audit.trivial is None or name in audit.trivial.values
    assert pickle.loads(pickle.dumps(audit)) == audit


def test_a_teams_own_metric_is_asked_about_a_constant():
    @tolok.metric("binary", better="higher", range=(0, 1))
    def agreement(truth, pred):
        return np.mean(truth == pred)

    @tolok.metric("binary", better="higher", range=(0, 1))
    def purity(truth, pred):
        return int(truth[pred == 1].sum()) / int(pred.sum())

    result = tolok.evaluate(
        *USEFUL, metrics="purity", require="agreement >= 0.9", rule="observed", intervals=False
    )
    assert result.audit.trivial.values == {"agreement": 0.99, "purity": None}
    assert "weak_targets" in codes(result)


def test_regression_against_the_mean():
    truth = np.random.default_rng(0).normal(50, 10, 400)
    assert tolok.evaluate(truth, np.full(400, truth.mean()), require="mae <= 20").verdict == "invalid"
    one_wild_error = np.append(truth[:-1] + 0.5, 2000)
    result = tolok.evaluate(truth, one_wild_error, require="median_ae <= 1", rule="observed")
    assert result["r2"].value < 0
    assert result.verdict == "pass"


def test_classes_that_are_numbered_otherwise():
    found = finding(tolok.evaluate([-1, 1] * 20, [0, 1] * 20), "unknown_class")
    assert found.evidence == {"only_predicted": ["0"], "never_predicted": ["-1"]}
    assert "unknown_class" not in codes(tolok.evaluate([*[0, 1] * 20, 2], [*[0, 1] * 20, 3]))


@pytest.mark.parametrize(("task", "target"), [("binary", "accuracy >= 1%"), ("regression", "mae <= 99")])
def test_a_slice_that_weighs_nothing(task, target):
    site = np.arange(120) % 2
    result = sample(task).evaluate(
        weight=site, by={"site": site}, target=[{"require": target, "per": "site"}]
    )
    assert "weak_targets" in codes(result)


def test_one_class_cannot_be_set_against_a_constant():
    result = tolok.evaluate([1] * 100, [1] * 100, require="recall >= 90%")
    assert (result.verdict, codes(result)) == ("pass", {"weak_targets", "too_few"})
    assert any("one class" in each for each in result.audit.not_checked)


def test_a_failing_class_behind_a_weighted_average():
    truth, pred = labels(("a", "a", 480), ("b", "b", 480), ("c", "c", 10), ("c", "a", 30))
    found = finding(tolok.evaluate(truth, pred, metrics="weighted_f1"), "imbalanced")
    assert found.evidence == {"class": "c", "share": 0.04, "recall": 0.25, "overall_recall": 0.97}
    assert "imbalanced" not in codes(tolok.evaluate(truth, pred, metrics="macro_f1"))


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_scale_of_weights_changes_no_finding(scale):
    weight = np.random.default_rng(0).random(10_000)
    plain, scaled = (
        tolok.evaluate(*USEFUL, weight=each, intervals=False) for each in (weight, weight * scale)
    )
    assert [each.message for each in plain.findings] == [each.message for each in scaled.findings] != []


def test_inverted_miscalibrated_and_perfect_scores():
    random = np.random.default_rng(0)
    chance = random.random(2000)
    truth = random.random(2000) < chance
    assert codes(tolok.evaluate(truth, score=chance, intervals=False)) == set()
    assert codes(tolok.evaluate(truth, score=chance**2, intervals=False)) == {"miscalibrated"}
    for metric in ("roc_auc", "accuracy"):
        assert "inverted_scores" in codes(tolok.evaluate(truth, score=1 - chance, metrics=metric))
    assert "too_good" in codes(tolok.evaluate(truth, truth))
    assert "too_good" in codes(tolok.evaluate(chance, chance + 1e-5))
    assert "too_good" not in codes(tolok.evaluate(truth[:50], truth[:50]))


@pytest.mark.parametrize("metric", ["f1", "roc_auc"])
def test_a_class_of_few_cases(metric):
    truth, score = labels((0, 0.1, 200), (1, 0.9, 3), (1, 0.2, 1))
    found = finding(tolok.evaluate(truth, score=score, metrics=metric), "too_few")
    assert found.evidence == {"classes": 1, "smallest": "1", "n": 4}


@pytest.mark.parametrize(
    ("targets", "is_backwards"),
    [
        (["recall <= 95%"], True),
        (["fpr >= 1%"], True),
        (["fpr <= 9%"], False),
        (["recall <= 99%", "recall >= 9%"], False),
    ],
)
def test_a_target_that_points_the_wrong_way(targets, is_backwards):
    assert ("backwards_target" in codes(tolok.evaluate(*USEFUL, require=targets))) == is_backwards


def test_an_accepted_finding_stays_visible(cli):
    config = '[[target]]\nrequire = "accuracy >= 95%"\n[[accept]]\nfinding = "{}"\nreason = "A smoke test"\n'
    files = {"p.csv": [("truth,pred", 1), ("0,0", 990), ("1,0", 10)]}
    ran = cli("check p.csv", files | {"tolok.toml": config.format("no_better_than_trivial")})
    assert ran.status == 0
    assert "A smoke test" in ran.out
    ran = cli("check p.csv", {"tolok.toml": config.format("imbalance")})
    assert ran.status == 2
    assert "Did you mean 'imbalanced'?" in ran.err


def test_the_checklist_is_answered_or_open(cli):
    example = ROOT / "examples" / "insurance_claims" / "tolok.toml"
    items = cli(f"check --config '{example}' --format json").json["checklist"]
    assert len(items) == 10
    assert [each["question"] for each in items if each["answer"] is None] == [
        "Is the test data apart from the training data?"
    ]
    assert "Which metric?" in cli(f"check --config '{example}' --checklist").out


def test_every_code_is_listed_and_documented():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    assert set(re.findall(r'Finding\(\s*"(\w+)"', source)) <= CODES
    manual = (ROOT / "docs" / "audits.md").read_text(encoding="utf-8")
    assert [code for code in CODES if f"`{code}`" not in manual] == []


def test_audits_build_no_state_and_load_no_library():
    cases = sample("binary")
    assert len(evidence_of(cases.evaluate(metrics="roc_auc", intervals=False)).tally.states) == 1
    assert len(evidence_of(cases.evaluate(metrics="accuracy", intervals=False)).tally.states) == 1
    script = (
        "import sys, numpy as np, tolok; y = np.arange(99) % 2;"
        "tolok.evaluate(y, score=np.linspace(0, 1, 99), intervals=False).to_dict();"
        "tolok.evaluate(y + 0.5, y * 0.1, intervals=False).to_dict();"
        "assert not {'scipy', 'polars'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
