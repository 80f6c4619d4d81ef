import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import f1_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

import tolok
from tolok.api.arguments import prepare
from tolok.engine.gather import gather
from tolok.stats.paired import difference
from tolok.stats.paired_tests import holm
from tolok.tasks.catalogue import measures


def compared(name, truth, old, new, role="pred", factor=1.0, **keywords):
    pred, keywords = (new, keywords) if role == "pred" else (None, keywords | {role: new})
    evidence = gather(*prepare(truth, pred, keywords | {"baseline": old})[:2])
    models = [(measures(tally.task, [name])[0], tally) for tally in (evidence.baseline, evidence.tally)]
    return difference(*models, factor)


def two_scores(rows, seed):
    rng = np.random.default_rng(seed)
    truth, shared = rng.random(rows) < 0.4, rng.normal(size=rows)
    return truth, *(
        expit(shared + rng.normal(size=rows) + skill * (truth - 0.5)).round(2) for skill in (2, 2.5)
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["accuracy", "recall"])
def test_mcnemar(name, seed):
    truth, *scores = two_scores(120, seed)
    old, new = (score >= 0.5 for score in scores)
    rows = truth | (name == "accuracy")
    table = stats.contingency.crosstab((old == truth)[rows], (new == truth)[rows]).count
    found = compared(name, truth, old, new)
    assert (found.test, found.p_value) == ("exact McNemar", pytest.approx(mcnemar(table).pvalue))


@pytest.mark.parametrize("seed", range(3))
def test_delong(seed):
    truth, old, new = two_scores(90, seed)
    before, after = (np.sign(score[truth, None] - score[~truth]) / 2 for score in (old, new))
    gain = after - before
    error = np.hypot(stats.sem(gain.mean(axis=0)), stats.sem(gain.mean(axis=1)))
    found = compared("roc_auc", truth, old, new, "score")
    assert (found.test, found.p_value) == (
        "DeLong",
        pytest.approx(2 * stats.norm.sf(abs(gain.mean()) / error)),
    )


@pytest.mark.parametrize("groups", [40, 10])
def test_paired_t_over_rows_and_groups(groups):
    truth, old, new = np.random.default_rng(0).normal(size=(3, 40))
    errors = [np.abs(pred - truth).reshape(groups, -1).mean(axis=1) for pred in (old, new)]
    found = compared("mae", truth, old, new, group=None if groups == 40 else np.arange(40) // 4)
    assert (found.test, found.p_value) == ("paired t", pytest.approx(stats.ttest_rel(*errors).pvalue))


def test_the_p_value_of_f1_agrees_with_a_bootstrap():
    truth, *scores = two_scores(300, 0)
    old, new = (score >= 0.5 for score in scores)

    def gain(truth, old, new, axis=-1):
        before, after = (
            2 * (truth * pred).sum(axis) / (truth.sum(axis) + pred.sum(axis)) for pred in (old, new)
        )
        return after - before

    error = stats.bootstrap((truth, old, new), gain, paired=True, method="basic", rng=0).standard_error
    found = compared("f1", truth, old, new)
    assert found.estimate.value == pytest.approx(f1_score(truth, new) - f1_score(truth, old))
    assert found.test == "paired t"
    assert stats.norm.isf(found.p_value / 2) == pytest.approx(abs(found.estimate.value) / error, rel=0.08)


@pytest.mark.parametrize("losses", [0, 1, 3, 10])
def test_few_discordant_pairs_get_the_exact_bound(losses):
    truth = np.arange(500) % 2
    found = compared("accuracy", truth, truth, truth ^ (np.arange(500) < losses)).estimate
    assert -found.low == pytest.approx(stats.binomtest(losses, 500).proportion_ci().high, rel=0.01)


@pytest.mark.parametrize("rows", [1, 3, 50])
@pytest.mark.parametrize("name", ["mae", "rmse", "bias", "median_ae", "max_error"])
def test_a_model_against_itself(name, rows):
    truth, pred = np.random.default_rng(0).normal(size=(2, rows))
    found = compared(name, truth, pred, pred, task="regression")
    assert found.estimate.low < found.estimate.value == 0 < found.estimate.high
    assert found.p_value == (None if name == "max_error" else 1)


def test_a_share_of_the_baseline():
    truth, old, new = two_scores(2000, 0)
    plain, share = (compared("roc_auc", truth, old, new, "score", factor).estimate for factor in (1, 0.9))
    assert plain.high < share.low < share.value < share.high


def test_holm():
    p_values = [0.04, 0.001, 0.3, 0.012, 0.012]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "log_loss"])
def test_a_small_steady_gain_is_shown(name):
    rng = np.random.default_rng(0)
    truth, noise = rng.random(400) < 0.4, rng.normal(size=400)
    old, new = (expit(noise + skill * (truth - 0.5)) for skill in (1.45, 1.5))
    found = compared(name, truth, old, new, "score")
    assert found.p_value < 1e-4
    assert found.estimate.low * found.estimate.high > 0


def test_labels_that_seldom_differ_still_allow_for_a_rare_class():
    truth = np.arange(1000) < 40
    found = compared("balanced_accuracy", truth, truth, truth | (np.arange(1000) >= 990)).estimate
    assert -found.low > stats.binomtest(0, 40).proportion_ci().high / 2


def test_p_values_are_plain_floats():
    truth, old, new = np.random.default_rng(2).integers(0, 3, (3, 5))
    models = {"old": old, "new": new}
    result = tolok.compare(truth, models, task="multiclass", metrics=["accuracy", "macro_f1"])
    assert {type(each.p_unadjusted) for each in result.comparisons} == {float}
