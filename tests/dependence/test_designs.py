"""Intervals under time, folds and crossed groups, against their textbook formulas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.sandwich_covariance import cov_cluster_2groups

import tolok
from benchmarks import dependent


def frame(make, *arguments, **options):
    return pd.DataFrame(make(np.random.default_rng(2), *arguments, **options)[0]["data"])


def test_time_gives_the_spread_of_ten_block_means():
    data = frame(dependent.series, "mae", 0.9)
    means = (data.pred - data.truth).abs().to_numpy().reshape(10, -1).mean(axis=1)
    found = tolok.evaluate(data.truth, data.pred, time=data.date)["mae"]
    assert found.standard_error == pytest.approx(stats.sem(means), rel=1e-6)
    low, high = stats.t.interval(0.95, 9, means.mean(), stats.sem(means))
    assert found.interval == pytest.approx((low, high), abs=0.25 * (high - low)) and found.high > high


def test_time_never_narrows_an_interval():
    data = {"truth": [1] * 1000, "pred": [0, *[1] * 9] * 100, "when": range(1000)}
    found = tolok.evaluate(data=data, time="when", metrics="accuracy")["accuracy"]
    assert found.interval == pytest.approx(tuple(stats.binomtest(900, 1000).proportion_ci()))


def test_a_pass_in_time_speaks_of_like_periods():
    result = tolok.evaluate(data=frame(dependent.series, "accuracy", 0.9), require="accuracy >= 50%")
    assert result.headline.endswith("at least 50%, in periods like the one tested.")


def test_one_time_proves_nothing_of_others():
    data = {"truth": [1, 0] * 200, "pred": [1, 0] * 200, "day": ["2025-03-01"] * 400}
    result = tolok.evaluate(data=data, time="day", require="accuracy >= 50%")
    assert result.verdict == "inconclusive" and "of one time" in result.targets[0].advice


def test_a_time_that_is_none_is_refused():
    with pytest.raises(tolok.InputError, match="neither dates nor numbers"):
        tolok.evaluate([1, 0, 1], [1, 0, 0], time=["early", "late", "later"])


def test_folds_have_nadeau_and_bengios_variance_and_are_listed():
    data = frame(dependent.folds, "accuracy")
    scores = (data.truth == data.pred).groupby(data.fold).mean()
    found = tolok.evaluate(data=data.rename(columns={"fold": "part"}), fold="part", metrics="accuracy")
    assert found["accuracy"].standard_error == pytest.approx(np.sqrt((1 / 5 + 1 / 4) * scores.var()))
    assert [each.metrics["accuracy"].value for each in found.slices] == pytest.approx(list(scores))
    assert f"standard deviation of {scores.std():.1%}" in str(found).replace("\n    ", " ")
    assert tolok.evaluate(data=data, metrics="accuracy").metrics == found.metrics


def test_crossed_groups_have_the_two_way_clustered_variance():
    data = frame(dependent.crossed, "mae").rename(columns={"user_id": "a", "item_id": "b"})
    fit = sm.OLS((data.pred - data.truth).abs().to_numpy(), np.ones(len(data))).fit()
    variance = cov_cluster_2groups(fit, data.a.to_numpy(), data.b.to_numpy(), use_correction=False)[0]
    found = tolok.evaluate(data=data, group=["a", "b"])["mae"]
    assert found.standard_error == pytest.approx(np.sqrt(variance.item()), rel=1e-6)
    for name in "ab":
        alone = tolok.evaluate(data=data, group=name)["mae"]
        assert found.low <= alone.low and alone.high <= found.high
    arrays = tolok.evaluate(data.truth, data.pred, group={"b": data.b, "a": data.a})["mae"]
    assert arrays.interval == pytest.approx(found.interval)


def test_groups_within_groups_add_nothing():
    data = frame(dependent.entities, "accuracy", 60, 10, 0.5, "a").assign(b=lambda own: own.a // 3)
    expected = tolok.evaluate(data=data, group="b")["accuracy"].interval
    assert tolok.evaluate(data=data, group=["a", "b"])["accuracy"].interval == pytest.approx(expected)


def test_a_period_is_a_group(cli):
    data = frame(dependent.series, "mae", 0)
    data["g"] = data.date.dt.strftime("%G%V")
    files = {"p.csv": data.to_csv(index=False)}
    found, expected = (
        cli(f"eval p.csv --group-col {by} --independent --format json", files).json
        for by in ("date:week", "g")
    )
    assert found["metrics"] == expected["metrics"]


def test_a_leak_by_any_kind_of_group_is_found():
    data = frame(dependent.crossed, "mae")
    train = data.assign(user_id=data.user_id + 1000, truth=data.truth + 1).drop(columns="pred")
    assert (
        tolok.evaluate(data=data, group=["user_id", "item_id"], train=train, require="mae < 9").verdict
        == "invalid"
    )


def test_a_comparison_allows_for_time():
    data = frame(dependent.series, "mae", 0.9)
    data["old"] = data.truth + dependent.persistent(np.random.default_rng(5), 1000, 0.9)
    gain = (
        ((data.pred - data.truth).abs() - (data.old - data.truth).abs())
        .to_numpy()
        .reshape(10, -1)
        .mean(axis=1)
    )
    (found,) = tolok.evaluate(data=data, baseline="old", metrics="mae").comparisons
    assert found.standard_error == pytest.approx(stats.sem(gain), rel=1e-6)
    assert found.p_value == pytest.approx(stats.ttest_1samp(gain, 0).pvalue, abs=0.03)


@pytest.mark.parametrize(
    ("make", "arguments", "more"),
    [
        (dependent.entities, (50, 20, 0.5), "more groups in 'patient_id'"),
        (dependent.series, (0.9,), "more rows from further periods"),
    ],
)
def test_the_advice_asks_for_what_is_short(make, arguments, more):
    data = frame(make, "accuracy", *arguments)
    limit = tolok.evaluate(data=data)["accuracy"].value - 0.015
    assert more in tolok.evaluate(data=data, require=f"accuracy >= {limit:.3f}").targets[0].advice
