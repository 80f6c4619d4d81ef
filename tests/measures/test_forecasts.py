"""Forecast metrics, against utilsforecast and scikit-learn."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk
from utilsforecast import losses

import tolok
from tests.scale.conftest import no_rows_kept  # noqa: F401
from tests.scale.test_doors import DOORS, assert_one_answer
from tolok.io.columns.cells import spelled, text_of
from tolok.io.readers.table import Column


def sales(seed=0, series=12):
    """The past and the test period of series that differ in level, in length and in their last day."""
    rng, parts = np.random.default_rng(seed), []
    for at in range(series):
        days = np.arange(60 + 3 * at)
        level = rng.lognormal(2, 1) * (1 + 0.4 * np.sin(days * 2 * np.pi / 7))
        own = {"unique_id": f"s{at}", "ds": pd.Timestamp("2026-01-01") + pd.to_timedelta(days, "D")}
        own |= {"y": rng.poisson(level).astype(float), "forecast": level * rng.lognormal(0, 0.1)}
        parts.append(pd.DataFrame(own).assign(is_past=days < 50 + at))
    both = pd.concat(parts, ignore_index=True)
    past, test = (
        both[both.is_past == side].drop(columns="is_past").reset_index(drop=True) for side in (True, False)
    )
    return past.drop(columns="forecast"), test.assign(lo=test.forecast * 0.6, hi=test.forecast * 1.5)


BOUNDS = {"lower_col": "lo", "upper_col": "hi"}


@pytest.mark.parametrize("seed", range(4))
def test_against_the_references(seed):
    test = sales(seed)[1]
    y, pred, pooled = test.y, test.forecast, test.assign(unique_id="all")
    expected = {
        "wape": losses.nd(pooled, ["forecast"]).forecast.item(),
        "smape": 2 * losses.smape(pooled, ["forecast"]).forecast.item(),
        "rmsle": sk.root_mean_squared_log_error(y, pred),
        "pinball@0.9": sk.mean_pinball_loss(y, pred, alpha=0.9),
        "within@2": ((y - pred).abs() <= 2).mean(),
        "interval_coverage": y.between(test.lo, test.hi).mean(),
        "interval_width": (test.hi - test.lo).mean(),
    }
    result = tolok.evaluate(data=test, metrics=list(expected), **BOUNDS)
    assert {name: each.value for name, each in result.metrics.items()} == pytest.approx(expected)
    assert tolok.evaluate(y, pred, lower=test.lo, upper=test.hi)["interval_width"].value == pytest.approx(
        expected["interval_width"]
    )


def mase(past, test, season=7):
    return losses.mase(test, ["forecast"], season, past).forecast.mean()


@pytest.mark.parametrize("time", ["ds", None])
@pytest.mark.parametrize("season", [1, 7])
def test_mase_in_any_order_of_rows_and_with_no_leak(season, time):
    past, test = sales()
    shuffled = partial(pd.DataFrame.sample, frac=1, random_state=0)
    result = tolok.evaluate(
        data=shuffled(test), train=shuffled(past), group="unique_id", time=time, require=f"mase@{season} <= 5"
    )
    assert result[f"mase@{season}"].value == pytest.approx(mase(past, test, season))
    assert result.verdict == "pass" and not {"train_overlap", "target_leak"} & {
        each.code for each in result.findings
    }


def test_mase_of_one_series_of_slices_and_of_a_baseline():
    past, test = sales()
    one = [each[each.unique_id == "s0"] for each in (past, test)]
    found = tolok.evaluate(one[1].y, one[1].forecast, train=one[0].y.to_numpy(), metrics="mase")
    assert found["mase"].value == pytest.approx(mase(*one, 1))
    test = test.assign(half=test.index % 2, old=test.forecast * 2)
    result = tolok.evaluate(
        data=test, train=past, group="unique_id", by="half", baseline="old", metrics="mase@7"
    )
    assert result.slices[1].metrics["mase@7"].value == pytest.approx(mase(past, test[test.half == 1]))
    assert result.comparisons[0].before == pytest.approx(mase(past, test.assign(forecast=test.old)))


def test_a_series_that_is_tested_on_its_past_is_a_leak():
    past, test = sales()
    test.loc[0, "ds"] = past.ds[10]
    assert (
        tolok.evaluate(data=test, train=past, group="unique_id", time="ds", require="mae <= 99").verdict
        == "invalid"
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda past: None, {"group": "unique_id"}, "--train"),
        (lambda past: past[past.unique_id != "s3"], {"group": "unique_id"}, "too few of the series 's3'"),
        (lambda past: past, {}, "this time twice.*--group-col"),
        (lambda past: past.drop(columns="ds"), {}, "may tell several series apart"),
        (lambda past: past.drop(columns="y"), {"group": "unique_id"}, "no column 'y'"),
    ],
)
def test_mase_refuses_a_past_that_does_not_fit(change, options, message):
    past, test = sales()
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate(data=test, train=change(past), metrics="mase@7", **options)


def test_a_constant_past_leaves_mase_undefined():
    past, test = sales()
    past.loc[past.unique_id == "s1", "y"] = 3
    assert (
        "never errs"
        in tolok.evaluate(data=test, train=past, group="unique_id", metrics="mase")["mase"].reason
    )


def test_mase_merges_where_a_series_is_in_several_tallies(tmp_path):
    past, test = sales()
    options = {"group": "unique_id", "metrics": "mase@7", "independent": True}
    for at, part in enumerate((test[test.index % 3 == 0], test[test.index % 3 > 0])):
        tolok.evaluate(data=part, train=past, save_tally=tmp_path / f"{at}.tally", **options)
    found, expected = (
        tolok.evaluate(data=tmp_path / "*.tally"),
        tolok.evaluate(data=test, train=past, **options),
    )
    assert found["mase@7"].value == pytest.approx(mase(past, test))
    assert found["mase@7"].interval == pytest.approx(expected["mase@7"].interval)
    with pytest.raises(tolok.InputError, match="nothing shows that each series follows its past"):
        tolok.evaluate(data=tmp_path / "*.tally", train=past)


@pytest.mark.usefixtures("no_rows_kept")
@pytest.mark.parametrize("door", DOORS)
def test_prediction_intervals_through_every_door(door, tmp_path):
    test = pl.from_pandas(sales()[1]).with_row_index("id")
    assert_one_answer(door([test], tmp_path, BOUNDS), tolok.evaluate(data=test, **BOUNDS))


def test_a_baseline_has_only_its_own_interval():
    test = sales()[1].drop(columns=["unique_id", "ds"]).reset_index(names="id")
    narrow = test.assign(lo=test.forecast, hi=test.forecast + 1)
    (found,) = tolok.evaluate(data=test, baseline=narrow, metrics="interval_width", **BOUNDS).comparisons
    assert found.before == pytest.approx(1)
    for baseline in test[["forecast"]], test.forecast.to_numpy():
        with pytest.raises(tolok.InputError, match=r"In the baseline: .*--lower-col"):
            tolok.evaluate(data=test, baseline=baseline, metrics="interval_width", **BOUNDS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lower_col": "hi", "upper_col": "lo"}, "is above the high end"),
        ({"lower_col": "lo"}, "Give both"),
        ({"metrics": "interval_coverage"}, "--lower-col and --upper-col"),
        ({"metrics": "within@5%"}, "no percentage"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate(data=sales()[1], **options)


def test_an_error_of_exactly_the_limit_is_within_it():
    assert tolok.evaluate([123.3, 0.1], [128.3, 5.2], metrics="within@5")["within@5"].value == 0.5


def test_a_high_quantile_is_not_taken_for_a_useless_model():
    rng = np.random.default_rng(0)
    spread = rng.lognormal(0, 1, 3000)
    result = tolok.evaluate(spread * rng.normal(size=3000), 1.645 * spread, require="pinball@0.95 <= 1")
    assert result.verdict == "pass"


@pytest.mark.parametrize("unit", ["D", "ms"])
def test_a_column_of_dates_is_spelled_as_its_cells_are(unit):
    days = np.array(["2025-03-01", "NaT", "0999-12-31", "2025-03-01"], f"datetime64[{unit}]")
    assert text_of(Column("ds", days)).to_list() == list(map(spelled, days))
    dates = pl.Series(days).cast(pl.Date)
    assert text_of(Column("ds", dates)).to_list() == list(map(spelled, dates))


@pytest.mark.parametrize("mark", [-999, "closed"])
def test_an_ignored_value_is_a_gap_in_the_past_too(mark):
    past = [10.5, 11.5, mark, 12.5, 15.5]
    result = tolok.evaluate(
        [14.5, mark, 16.5], [18.5, 15, 12.5], train=past, ignore_label=mark, metrics="mase"
    )
    assert result["mase"].value == pytest.approx(4 / 2)


@pytest.mark.parametrize("name", [None, "ds"])
@pytest.mark.parametrize("make", [pd.date_range, pd.period_range])
def test_a_shuffled_past_is_put_in_the_order_of_its_index(tmp_path, make, name):
    past = pd.Series(np.arange(50) / 2, make("2024-01-01", periods=50, freq="D", name=name), name="y")
    past = past.sample(frac=1, random_state=0)
    past.to_csv(tmp_path / "past.csv")
    for train in past, past.to_frame(), tmp_path / "past.csv":
        assert tolok.evaluate([25.5, 26], [26.5, 27], train=train, metrics="mase")["mase"].value == 2


def test_a_past_of_several_series_is_not_taken_for_one():
    past, test = sales()
    with pytest.raises(tolok.InputError, match="this time twice"):
        tolok.evaluate(data=test, train=past.set_index(["ds", "unique_id"]).y, metrics="mase")
    with pytest.raises(tolok.InputError, match="train has several values"):
        tolok.evaluate(data=test, train=np.ones((50, 3)), metrics="mase")


@pytest.mark.parametrize("rescaled", [lambda values: values / 1000, np.log, lambda values: values / 100_000])
def test_mase_refuses_a_past_in_another_unit(rescaled):
    sales = np.random.default_rng(0).normal(5000, 500, 300)
    truth, pred = sales[200:], sales[200:] + 2000
    assert tolok.evaluate(truth, pred, train=sales[:200], require="mase <= 1").verdict == "fail"
    with pytest.raises(tolok.InputError, match="in one unit"):
        tolok.evaluate(rescaled(truth), rescaled(pred), train=sales[:200], require="mase <= 1")


def test_mase_refuses_series_that_only_a_column_of_words_tells_apart():
    values = np.random.default_rng(0).normal(size=400) + np.tile([10, 1000], 200)
    rows = {"country": np.tile(["ID", "MY"], 200), "truth": values, "pred": values + 5}
    past, test = ({name: each[part] for name, each in rows.items()} for part in (np.s_[:300], np.s_[300:]))
    with pytest.raises(tolok.InputError, match=r"'country'.* several series"):
        tolok.evaluate(data=test, train=past, require="mase <= 1")
    assert tolok.evaluate(data=test, train=past, metrics="mase", group="country")["mase"].value > 4
