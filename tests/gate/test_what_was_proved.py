"""A pass states its conditions, and they can be declared."""

import json

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import log_loss

import tolok
from benchmarks.scenes import as_coco, make_job
from tolok.common.wording import number

RNG = np.random.default_rng(0)
TRUTH = RNG.normal(50, 10, 400)
PRED = TRUTH + RNG.standard_t(3, 400)
ERRORS = np.abs(PRED - TRUTH)


@pytest.mark.parametrize("target", ["mae <= 9", "mse <= 900", "rmse <= 30", "r2 >= 0", "bias <= 9"])
def test_a_pass_on_a_loss_without_a_limit_states_its_cap(target):
    result = tolok.evaluate(TRUTH, PRED, require=target)
    cap = result.to_dict()["targets"][0]["cap"]
    caveat = "" if target.startswith(("mae", "bias")) else ", though a rare larger error could undo that"
    assert result.headline.endswith(f", counting errors up to {number(cap)}{caveat}.")
    assert 0.9 * ERRORS.max() <= cap <= 5 * ERRORS.max()
    assert result.targets[0].guarantee == "heuristic"


@pytest.mark.parametrize(
    ("target", "rule"), [("mae >= 0.1", "prove"), ("mae <= 9", "observed"), ("mae@cap=3 <= 2", "prove")]
)
def test_no_cap_is_stated_where_none_is_assumed(target, rule):
    result = tolok.evaluate(TRUTH, PRED, require=target, rule=rule)
    assert result.verdict == "pass" and "counting" not in result.headline


def test_declared_caps_have_their_definition():
    capped = ERRORS.clip(max=2)
    expected = {
        "mae@cap=2": capped.mean(),
        "mse@cap=2": (capped**2).mean(),
        "rmse@cap=2": np.sqrt((capped**2).mean()),
        "mape@cap=3%": (ERRORS / TRUTH).clip(max=0.03).mean(),
    }
    result = tolok.evaluate(TRUTH, PRED, metrics=list(expected))
    assert {name: each.value for name, each in result.metrics.items()} == pytest.approx(expected)
    assert result["rmse@cap=2"].interval == pytest.approx(np.sqrt(result["mse@cap=2"].interval))
    truth, score = [1, 0, 1, 0], [0.9, 0.2, 0.001, 0.4]
    found = tolok.evaluate(truth, score=score, metrics="log_loss@cap=3")["log_loss@cap=3"].value
    assert found == pytest.approx(log_loss(truth, [0.9, 0.2, np.exp(-3), 0.4]))


def test_a_truth_of_zero_counts_as_the_cap():
    result = tolok.evaluate([0.0, 0.0, 2.5], [1.0, 0.0, 2.0], metrics="mape@cap=1", task="regression")
    assert result["mape@cap=1"].value == pytest.approx((1 + 0 + 0.2) / 3)


def test_an_open_verdict_offers_a_cap():
    limit = 1.02 * np.sqrt((ERRORS**2).mean())
    assert "rmse@cap=SIZE" in tolok.evaluate(TRUTH, PRED, require=f"rmse <= {limit:.4f}").targets[0].advice
    with pytest.raises(tolok.InputError, match="write rmse@cap=50"):
        tolok.evaluate(TRUTH, PRED, metrics="rmse@50")


@pytest.mark.parametrize("metric", ["macro_f1", "macro_recall", "balanced_accuracy"])
def test_a_class_without_cases(metric):
    truth = list("abc") * 200
    seen = tolok.evaluate(truth, truth, require=f"{metric} >= 0.9")
    assert seen.headline.endswith("averaged over the 3 classes seen.")
    declared = tolok.evaluate(truth, truth, require=f"{metric} >= 0.9", classes=list("abcd"))
    assert declared.verdict == "inconclusive" and "declared class" in declared.targets[0].advice
    assert declared[metric].interval == pytest.approx((0.75 * seen[metric].low, 1))
    whole = tolok.evaluate(truth, truth, require=f"{metric} >= 0.9", classes=list("abc"))
    assert whole.verdict == "pass" and "seen" not in whole.headline


def test_a_class_that_one_slice_lacks():
    truth, by = list("abc") * 400 + list("ab") * 600, np.arange(8).repeat(300)
    result = tolok.evaluate(truth, truth, by=by, classes=list("abc"), metrics="macro_f1")
    assert [each.metrics["macro_f1"].low > 0.9 for each in result.slices] == [True] * 4 + [False] * 4


def test_tries_share_the_error_rate():
    result = tolok.evaluate([1] * 400, [1] * 380 + [0] * 20, tries=20, metrics="accuracy")
    assert result["accuracy"].interval == pytest.approx(
        tuple(stats.binomtest(380, 400).proportion_ci(1 - 0.05 / 20))
    )
    assert result["accuracy"].standard_error == pytest.approx(np.sqrt(0.95 * 0.05 / 400))
    assert "95% interval over 20 tries" in str(result)
    assert tolok.plan("accuracy >= 90%", tries=20).minimum == np.ceil(np.log(0.025 / 20) / np.log(0.9))


def looks(tmp_path, sizes, with_ids, seeds=None, **options):
    for at, size in enumerate(sizes):
        rng = np.random.default_rng(seeds[at] if seeds else 0)
        truth, wrong = rng.integers(2, size=1000)[:size], (rng.random(1000) < 0.1)[:size]
        order = np.random.default_rng(size).permutation(size) if with_ids else np.arange(size)
        ids = order if with_ids else None
        result = tolok.evaluate(
            truth[order],
            (truth ^ wrong)[order],
            id=ids,
            require="accuracy >= 50%",
            history=tmp_path / "h",
            **options,
        )
    return next((each for each in result.findings if each.code == "many_tries"), None)


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_test_set_that_has_grown_is_another_look(tmp_path, with_ids):
    assert looks(tmp_path, [200, 400, 400, 600], with_ids, tries=3) is None
    finding = looks(tmp_path, [800], with_ids, tries=3)
    assert finding.severity == "warning" and finding.evidence["tries"] == 4
    assert "only 3 tries were declared" in finding.message
    assert [json.loads(each)["tries"] for each in (tmp_path / "h").read_text().splitlines()] == [3] * 5


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_fresh_test_set_is_none(tmp_path, with_ids):
    assert looks(tmp_path, [200, 400], with_ids, seeds=[1, 2]) is None


def test_people_are_shown_no_p_value(tmp_path):
    result = tolok.compare(TRUTH, {"old": PRED, "new": (PRED + TRUTH) / 2}, metrics="mae")
    assert result.to_dict()["comparisons"][0]["p_value"] < 0.001
    assert "0.001" not in str(result) and " p " not in str(result)


def widths(evaluations):
    return [each.comparisons[0].high - each.comparisons[0].low for each in evaluations]


@pytest.mark.parametrize("metric", ["mae", "rmse", "r2", "roc_auc", "log_loss", "brier"])
@pytest.mark.parametrize("seed", range(5))
def test_a_model_that_is_more_like_its_baseline_has_no_wider_interval(metric, seed):
    rng, is_number = np.random.default_rng(seed), metric in ("mae", "rmse", "r2")
    truth = TRUTH if is_number else (TRUTH > 50) * 1
    old, new = (PRED, PRED + rng.normal(size=400)) if is_number else rng.beta(2 + 2 * truth, 3, (2, 400))
    models = (np.where(np.arange(400) < changed, new, old) for changed in (0, 1, 5, 50, 400))
    found = widths(tolok.compare(truth, [old, each], metrics=metric) for each in models)
    assert found[0] > 0 and found == sorted(found)


def test_an_unchanged_detector_passes_its_baseline():
    truth, old = as_coco(make_job(150, 5, 600, 1500), corners=3)
    moved = [each | {"bbox": [0, 0, 5, 5]} if at < 3 else each for at, each in enumerate(old)]
    results = [
        tolok.evaluate(truth, each, baseline=old, require="map >= baseline - 0.01", metrics="map")
        for each in (old, moved)
    ]
    assert results[0].verdict == "pass" and widths(results) == sorted(widths(results))


def test_r2_narrows_where_large_errors_go_with_a_large_truth():
    rng = np.random.default_rng(1)
    skill = rng.normal(size=10_000)
    truth = np.exp(0.4 * skill + 0.7 * rng.normal(size=10_000))
    found = tolok.evaluate(truth, np.exp(0.4 * skill + 0.245))["r2"]
    assert found.value - found.low < 6 * found.standard_error


@pytest.mark.parametrize("metric", ["hit_rate@1", "mrr"])
def test_an_unchanged_mean_may_yet_lose_a_whole_case(metric):
    truth, lists = [[0]] * 500, [[int(at >= 450)] for at in range(500)]
    (found,) = tolok.compare(truth, [lists, lists], task="ranking", metrics=metric).comparisons
    assert found.low == pytest.approx(0.025 ** (1 / 500) - 1, rel=0.01)


def test_a_pass_that_goes_by_the_differences_seen_says_so():
    result = tolok.evaluate(TRUTH > 50, score=PRED, baseline=PRED, require="roc_auc >= baseline - 0.01")
    assert result.headline.endswith("if no row differs from the baseline by much more than those seen.")


def test_under_groups_the_cap_is_on_their_errors():
    result = tolok.evaluate(TRUTH, PRED, group=np.arange(400) % 20, require="mae <= 9")
    assert "counting a group's typical error up to" in result.headline


@pytest.mark.parametrize(("shift", "target", "side"), [(3, "bias <= 1", "high"), (-3, "bias >= -1", "low")])
def test_a_bias_is_said_to_be_high_or_low(shift, target, side):
    truth = np.linspace(0, 100, 200)
    assert tolok.evaluate(truth, truth + shift, require=target).headline.startswith(
        f"The model is too {side} on"
    )
