import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit
from sklearn import metrics as sk

import tolok
from benchmarks import error_rates, populations, scenarios
from tests.internals import estimate_of
from tolok.api.arguments import prepare
from tolok.common import parallel
from tolok.engine.gather import gather
from tolok.stats.bounds import Moments, Proportion
from tolok.stats.resampling import resample
from tolok.tasks.catalogue import measures

SCORED = [
    *("accuracy", "precision", "f1", "mcc", "kappa", "balanced_accuracy", "macro_f1", "micro_f1"),
    *("weighted_recall", "roc_auc", "average_precision", "log_loss", "brier", "ece"),
]
ERRORS = ["mae", "mse", "rmse", "r2", "bias", "mape", "median_ae"]


def scored(rows, seed=0, classes=None):
    rng = np.random.default_rng(seed)
    if classes:
        truth = rng.integers(classes, size=rows)
        odds = np.exp(rng.normal(size=(rows, classes)) + 1.5 * np.eye(classes)[truth])
        return truth, odds / odds.sum(axis=1, keepdims=True)
    truth = rng.random(rows) < 0.4
    return truth, expit(rng.normal(size=rows) + 1.5 * truth - 1)


def state_of(name, truth, **keywords):
    tally = gather(*prepare(truth, None, keywords)[:2]).tally
    (measure,) = measures(tally.task, [name])
    return measure, measure.state(tally)


@pytest.mark.parametrize(("hits", "size"), [(0, 1), (0, 20), (7, 20), (20, 20), (998, 1000)])
def test_one_more_unit_is_clopper_pearson_for_a_proportion(hits, size):
    exact, share = stats.binomtest(hits, size).proportion_ci(), hits / size
    assert Proportion(hits, size).bounds(0.95) == pytest.approx(exact)
    assert Moments(share, share * (1 - share) / size, size).bounds(0.95) == pytest.approx(exact)


@pytest.mark.parametrize("rows", [6, 7, 30, 101])
def test_the_median_lies_between_the_exact_order_statistics(rows):
    errors = np.random.default_rng(rows).exponential(size=rows)
    found = tolok.evaluate(np.zeros(rows), errors, task="regression", metrics="median_ae")["median_ae"]
    assert found.interval == pytest.approx(stats.quantile_test(errors).confidence_interval())


@pytest.mark.parametrize(
    ("name", "classes"),
    [("roc_auc", None), ("average_precision", None), ("macro_roc_auc", 3), ("weighted_average_precision", 3)],
)
def test_slopes_are_those_of_the_metric(name, classes):
    truth, score = scored(60, classes=classes)
    weight = np.random.default_rng(1).uniform(0.5, 2, 60)
    measure, state = state_of(name, truth, score=score if classes else score.round(1), weight=weight)
    nudged = measure.value(state.under(state.weight + 1e-6 * np.eye(len(state))))
    slope = (nudged - measure.value(state)) / 1e-6
    # Apart from Bessel's correction, which is a few percent here.
    assert measure.metric.influence(state, measure).slope == pytest.approx(slope, rel=0.04, abs=2e-4)


@pytest.mark.parametrize(
    ("name", "reference"),
    [("mcc", sk.matthews_corrcoef), ("macro_f1", lambda *labels: sk.f1_score(*labels, average="macro"))],
)
def test_label_metrics_have_the_variance_and_bias_of_leaving_each_row_out(name, reference):
    truth, score = scored(40, classes=3)
    pred = score.argmax(axis=1)
    found = estimate_of(tolok.evaluate(truth, pred, metrics=name), name)
    without = np.array([reference(np.delete(truth, row), np.delete(pred, row)) for row in range(40)])
    assert found.uncertainty.variance == pytest.approx(40 * without.var())
    assert np.subtract(*found.uncertainty.bias) == pytest.approx((without - found.value).sum())


@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "f1", "ece"])
def test_formulas_agree_with_resampling(name):
    truth, score = scored(3000)
    measure, state = state_of(name, truth, score=score)
    variance = estimate_of(tolok.evaluate(truth, score=score, metrics=name), name).uncertainty.variance
    assert math.sqrt(variance) == pytest.approx(resample(state, [measure], 2000, 0).std(), rel=0.1)


@st.composite
def units(draw):
    rows = draw(st.sampled_from([1, 2, 3, 8, 40]))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    keywords = {}
    if draw(st.booleans()):
        keywords["weight"] = np.append(0.7, rng.choice([0, 0.3, 1, 50], rows - 1))
    if draw(st.booleans()):
        keywords["group"] = rng.integers(draw(st.sampled_from([1, 3, 20])), size=rows)
    return rows, rng, keywords


def check(truth, keywords, names):
    result = tolok.evaluate(truth, metrics=names, **keywords)
    scaled = keywords | {"weight": keywords.get("weight", np.ones(len(truth))) * 1e4}
    rescaled = tolok.evaluate(truth, metrics=names, **scaled)
    for found in (estimate_of(result, name) for name in names if result[name].value is not None):
        floor, ceiling = found.measure.metric.range
        assert floor <= found.low <= found.value <= found.high <= ceiling, found
        assert found.low < found.high, found
        assert rescaled[found.name].interval == pytest.approx(found.interval, rel=1e-4, abs=1e-6), found
        assert found.caution or math.isfinite(found.high - found.low), found


@given(units(), st.sampled_from([0, 0.1, 0.5]), st.sampled_from([-40, 0, 1, 40]))
def test_any_classifier_gets_a_sound_interval(drawn, prevalence, skill):
    rows, rng, keywords = drawn
    truth = rng.random(rows) < prevalence
    score = expit(rng.normal(size=rows) + skill * (2 * truth - 1)).round(2)
    check(truth, keywords | {"score": score, "task": "binary"}, SCORED)


@given(units(), st.sampled_from([0, 1e-6, 1]), st.sampled_from([0, 2]), st.sampled_from([0, 9]))
def test_any_regressor_gets_a_sound_interval(drawn, noise, offset, digits):
    rows, rng, keywords = drawn
    truth = rng.integers(1, 9, rows).astype(float)
    pred = truth + offset + (noise * rng.normal(size=rows)).round(digits)
    check(truth, keywords | {"pred": pred, "task": "regression"}, ERRORS)


def test_weighting_a_whole_class_leaves_the_auc_as_sure():
    truth, score = scored(200)
    plain, weighted = (
        tolok.evaluate(truth, score=score, weight=weight) for weight in (None, np.where(truth, 1, 50))
    )
    for name in ("roc_auc", "recall", "balanced_accuracy"):
        assert weighted[name].interval == pytest.approx(plain[name].interval, abs=1e-3)


def test_copies_within_a_group_add_no_evidence():
    truth, score = scored(150)
    copied = tolok.evaluate(truth.repeat(10), score=score.repeat(10), group=np.arange(150).repeat(10))
    once = tolok.evaluate(truth, score=score)
    for name in ("accuracy", "recall", "f1", "roc_auc", "log_loss"):
        assert copied[name].interval == pytest.approx(once[name].interval, abs=0.005)


def test_resamples_do_not_depend_on_the_cores(monkeypatch):
    truth, score = scored(2000)
    measure, state = state_of("average_precision", truth, score=score)
    draws = []
    for cores in (1, 3):
        monkeypatch.setattr(parallel, "CORES", cores)
        draws.append(resample(state, [measure], 300, seed=7))
    assert np.array_equal(*draws)
    assert not np.array_equal(draws[0], resample(state, [measure], 300, seed=8))


def test_clearly_good_models_pass_on_small_test_sets():
    rng = np.random.default_rng(0)
    truth = np.arange(60) % 2
    score = expit(rng.normal(size=60) + 10 * truth - 5)
    targets = ["roc_auc >= 0.85", "f1 >= 0.9", "mcc >= 0.85", "log_loss <= 0.4"]
    assert tolok.evaluate(truth, score=score, require=targets).verdict == "pass"
    values = rng.normal(0, 10, 30)
    for pred in (values + rng.normal(size=30), values):
        assert (
            tolok.evaluate(values, pred, require=["rmse <= 4", "mae <= 1.5", "r2 >= 0.8"]).verdict == "pass"
        )


def test_a_wide_interval_says_why():
    rng = np.random.default_rng(0)
    truth, score = scored(500)
    assert tolok.evaluate(truth, score=score)["f1"].caution is None
    grouped = tolok.evaluate(truth, score=score, group=np.arange(500) % 5)
    assert grouped["accuracy"].caution == "its evidence is worth only 5 independent groups"
    assert "few errors" in tolok.evaluate(truth, score=truth * 0.8 + 0.1)["roc_auc"].caution
    values = rng.normal(size=500)
    wild = tolok.evaluate(values, values + rng.standard_cauchy(500))
    assert "larger ones" in wild["rmse"].caution
    assert wild["max_error"].high == math.inf
    few = tolok.evaluate(values[:4], values[:4] + 0.1)["mae"]
    assert (few.high, few.caution) == (math.inf, "its evidence is worth only 4 rows")


def test_a_tied_median_reaches_to_its_better_neighbour():
    errors = np.repeat([0.0, 1, 3], [20, 60, 20])
    found = tolok.evaluate(np.zeros(100), errors, task="regression", metrics="median_ae")["median_ae"]
    assert found.interval == (0, 1)
    assert "same" in found.caution


def test_a_plain_interval_has_no_caution():
    truth, score = scored(2000)
    assert [each.name for each in tolok.evaluate(truth, score=score).metrics.values() if each.caution] == []


def test_normal_errors_cost_little_more_than_the_chi_squared_bound():
    errors = stats.norm.ppf((np.arange(100) + 0.5) / 100)
    found = tolok.evaluate(np.zeros(100), errors, task="regression", metrics="rmse")["rmse"]
    exact = found.value * math.sqrt(100 / stats.chi2.ppf(0.025, 100))
    assert exact < found.high < 1.06 * exact


def test_rare_classes_are_charged_about_what_they_flatter_map():
    case = scenarios.scenario("rare", "map", populations.detection, 80, 7, 20)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(populations, "IMAGES", 2000)
        population = error_rates.Population(case)
    found = [estimate for _ in range(10) for estimate in population.estimates(100)]
    bias = np.mean([each.value for each in found]) - population.truth[0]
    untied = [each.tie_ends[0] if each.tie_ends else each for each in found]
    assert bias < np.mean([each.uncertainty.bias[0] for each in untied]) < 2.5 * bias
    assert all("flatter" in each.caution for each in found)
