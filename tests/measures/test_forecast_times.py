"""The time of a forecast is found however its files name and write it."""

import numpy as np
import pandas as pd
import pytest

import tolok

DAYS = pd.date_range("2024-01-16", periods=120)
ASKED = {"group_col": "unique_id", "require": "mase <= 1"}


def split(past=92):
    rng = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([[f"s{at}" for at in range(20)], DAYS], names=["unique_id", "ds"])
    rows = rows.to_frame(index=False).assign(y=np.tile(5.0 * np.arange(120), 20) + rng.normal(100, 9, 2400))
    test = rows[rows.ds >= DAYS[past]]
    return rows[rows.ds < DAYS[past]], test.assign(pred=test.y + rng.normal(0, 3, len(test)))


def in_parts(frame):
    return frame.assign(year=frame.ds.dt.year, month=frame.ds.dt.month, day=frame.ds.dt.day).drop(
        columns="ds"
    )


@pytest.mark.parametrize("declared", [{}, {"time_col": "ds"}])
def test_the_training_rows_may_call_their_time_otherwise(declared):
    train, test = split()
    honest, leaked = (
        tolok.evaluate(data=test, train=each.rename(columns={"ds": "date"}), **ASKED, **declared)
        for each in (train, split(100)[0])
    )
    assert (honest.verdict, leaked.verdict) == ("pass", "invalid")


def test_other_dates_or_numbers_do_not_stand_for_the_time():
    train, test = split()
    steps = train.assign(step=train.ds.dt.day_of_year).drop(columns="ds")
    assert tolok.evaluate(data=test, train=steps, **ASKED).verdict == "invalid"
    with pytest.raises(tolok.InputError, match="no column 'ds'"):
        launched = {"launch_date": train.ds - pd.Timedelta(days=900)}
        tolok.evaluate(
            data=test.assign(launch_date=DAYS[0]), train=steps.assign(**launched), time_col="ds", **ASKED
        )


@pytest.mark.parametrize("past", [28, 92])
def test_year_month_and_day_are_one_time(past):
    train, test = split(past)
    result = tolok.evaluate(
        data=in_parts(test), train=in_parts(train).sample(frac=1, random_state=0), **ASKED
    )
    scale = train.groupby("unique_id").y.agg(lambda each: each.diff().abs().mean())
    errors = (test.y - test.pred).abs().groupby(test.unique_id).mean()
    assert result.verdict == "pass" and result["mase"].value == pytest.approx((errors / scale).mean())


def test_a_lone_day_of_the_month_is_not_taken_for_the_time():
    train, test = (in_parts(each).drop(columns=["year", "month"]) for each in split(28))
    with pytest.raises(tolok.InputError, match="may start again"):
        tolok.evaluate(data=test, train=train, **ASKED)


def test_shared_series_get_advice_that_suits_a_forecast():
    train, test = split()
    asked = ASKED | {"require": "mae <= 5"}
    assert "--time-col" in tolok.evaluate(data=test, train=train, **asked).findings[0].advice
    assert tolok.evaluate(data=test, train=train, time_col="ds", **asked).verdict == "pass"


@pytest.mark.parametrize(
    ("name", "spelling"),
    [("month", each) for each in ("%Y-%m", "%Y-%m-%d", "%b %Y", "%Y %b", "%b-%y", "%m/%Y", "%Y%m")]
    + [(each, "%Y-%m-%d") for each in ("Week Ending", "month_start", "yearmonth", "cutoff", "bulan")],
)
def test_months_are_a_time_as_people_name_and_write_them(name, spelling):
    rng = np.random.default_rng(0)
    months = pd.date_range("2023-07-01", periods=12, freq="MS").repeat(200)
    truth = rng.normal(100, 30, 2400)
    rows = {"truth": truth, "pred": truth + rng.normal(0, 5, 12).repeat(200) + rng.normal(size=2400)}
    named = tolok.evaluate(data=rows | {name: list(months.strftime(spelling))})["mae"]
    usual = tolok.evaluate(data=rows | {"date": months})["mae"]
    assert named.interval == usual.interval and named.high > 1.2 * named.value


@pytest.mark.parametrize("require", ["mape <= 10", "wape < 15", "smape <= 1.5"])
def test_a_percentage_error_without_its_sign_is_refused(require):
    with pytest.raises(tolok.InputError, match="% sign"):
        tolok.evaluate(data=split()[1], require=require)


def test_melted_models_are_not_judged_as_one():
    wide = split()[1].assign(naive=100.0).rename(columns={"pred": "ets"})
    with pytest.raises(tolok.InputError, match="once for each of 'ets', 'naive'"):
        tolok.evaluate(data=wide.melt(["unique_id", "ds", "y"]), pred_col="value")
