"""Columns along which errors are alike are found by default, and others cost nothing."""

import calendar

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tolok
from benchmarks import dependent, error_rates, scenarios
from tolok.io.columns.factor_names import suspect_named
from tolok.stats.dependence import likeness, power_sums


def patients(seed=0, column="patient_id", share=0.6, count=50, metric="accuracy"):
    keywords, _ = dependent.entities(np.random.default_rng(seed), metric, count, 20, share, column)
    return pd.DataFrame(keywords["data"])


def series(rho=0.9):
    return pd.DataFrame(dependent.series(np.random.default_rng(1), "mae", rho)[0]["data"])


def bounds(result):
    return {name: pytest.approx(each.interval) for name, each in result.metrics.items()}


def says(result, words):
    return any(words in note for note in result.notes)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (
            "groups",
            "patient_id|SubjectID|video|userId|Patient No.|id_pasien|patientid|speaker_name|sku"
            "|unique_id|patient_nbr|USUBJID|PTID|video_path|user_hash|test_index|val_idx",
        ),
        (
            "time",
            "date|ds|Order Date|created_at|timestamp|eventTime|t|week|tanggal|date_captured"
            "|Time (UTC)|dteday",
        ),
        ("folds", "fold|cv_fold|Fold ID|kfold"),
        (
            None,
            "class_id|label_id|valid|grid|age|date_of_birth|sex|region|threshold|fold_change|user_age|uv_index",
        ),
    ],
)
def test_names(kind, names):
    found = {name: (suspect := suspect_named(name)) and suspect.kind for name in names.split("|")}
    assert found == dict.fromkeys(found, kind)


@pytest.mark.parametrize("metric", ["accuracy", "mae"])
@pytest.mark.parametrize("column", ["patient_id", "SubjectID", "video"])
def test_a_found_column_is_as_a_declared_one(column, metric):
    data = patients(column=column, metric=metric)
    found = tolok.evaluate(data=data)
    assert bounds(found) == {
        name: each.interval for name, each in tolok.evaluate(data=data, group=column).metrics.items()
    }
    assert says(found, f"Errors are alike within '{column}'") and says(found, "--independent")


def test_independent_turns_it_off():
    data = patients()
    plain = tolok.evaluate(data=data.drop(columns="patient_id"))
    assert tolok.evaluate(data=data, independent=True).metrics == plain.metrics


def test_a_column_that_errors_ignore_changes_nothing():
    data = patients(share=0)
    found = tolok.evaluate(data=data)
    assert found.metrics == tolok.evaluate(data=data, independent=True).metrics
    assert "no dependence shows along 'patient_id'" in found.to_dict()["checked"]


def test_row_order_alone_is_no_sign():
    data = series().drop(columns="date")
    assert tolok.evaluate(data=data)["mae"].method == "moments"


def test_missing_names_are_no_group():
    data = patients().astype({"patient_id": object})
    data.loc[data.patient_id > 25, "patient_id"] = None
    apart = data.patient_id.fillna(-1 - data.index.to_series()).astype(int)
    expected = tolok.evaluate(data=data.assign(patient_id=apart), group="patient_id")["accuracy"]
    assert tolok.evaluate(data=data)["accuracy"].interval == pytest.approx(expected.interval)


def test_a_column_that_only_mirrors_a_finer_one_is_left_out():
    data = patients(count=200)
    expected = tolok.evaluate(data=data)
    for group in None, "patient_id":
        found = tolok.evaluate(data=data.assign(site_id=data.patient_id % 3), group=group)
        assert {name: each.interval for name, each in found.metrics.items()} == bounds(expected)


def test_a_few_kinds_are_no_sample_of_many():
    data = patients(column="customer", count=3)
    result = tolok.evaluate(data=data)
    assert result["accuracy"].method == "clopper-pearson"
    assert any("its 3 values are taken to be all" in each for each in result.to_dict()["not_checked"])
    assert (
        tolok.evaluate(data=data.rename(columns={"customer": "customer_id"}))["accuracy"].method == "gaffke"
    )


def test_a_flawless_model_does_not_show_that_rows_are_independent():
    data = {"truth": [0, 1] * 500, "pred": [0, 1] * 500, "patient_id": np.arange(1000) // 100}
    result = tolok.evaluate(data=data, require="accuracy >= 95%")
    assert result.verdict == "inconclusive" and says(result, "may yet fail together")
    assert result["accuracy"].low == pytest.approx(0.025 ** (1 / 10))


def test_a_truth_that_is_alike_widens_only_what_depends_on_its_mix():
    rng, patient = np.random.default_rng(3), np.arange(4000) // 100
    truth = patient % 2
    data = {"truth": truth, "pred": truth ^ (rng.random(4000) < 0.1), "patient_id": patient}
    found, plain = (tolok.evaluate(data=data, independent=each) for each in (False, True))
    assert found["accuracy"] == plain["accuracy"]
    assert found["precision"].standard_error > 2 * plain["precision"].standard_error


def test_the_errors_of_the_baseline_count_too():
    data, rng = patients(metric="mae", share=0.9), np.random.default_rng(0)
    data = data.assign(old=data.pred, pred=data.truth + rng.normal(size=len(data)))
    assert says(tolok.evaluate(data=data, baseline="old"), "alike within 'patient_id'")


def test_each_slice_of_the_column_itself_rests_on_its_rows():
    data = patients()
    found, plain = (
        tolok.evaluate(data=data, by="patient_id:each", independent=each) for each in (False, True)
    )
    assert found.slices == plain.slices and found["accuracy"] != plain["accuracy"]


def test_seeds_of_the_same_cases_are_judged_together():
    rng = np.random.default_rng(0)
    truth, wrong = rng.integers(2, size=200), rng.random(200) < 0.1
    data = {"seed": np.arange(5).repeat(200), "truth": np.tile(truth, 5), "pred": np.tile(truth ^ wrong, 5)}
    with pytest.raises(tolok.InputError, match="count 5 times"):
        tolok.evaluate(data=data)
    found = tolok.evaluate(data=data | {"sample_id": np.tile(np.arange(200), 5)})["accuracy"]
    assert found.interval == pytest.approx(tolok.evaluate(truth, truth ^ wrong)["accuracy"].interval)


@pytest.mark.parametrize(
    "spell",
    [
        lambda days: days.dt.strftime("%Y-%m-%d"),
        lambda days: days.dt.strftime("%d/%m/%Y"),
        lambda days: days.dt.strftime("%m/%d/%y %I:%M %p"),
        lambda days: days.dt.strftime("%b %d, %Y"),
        lambda days: days.dt.strftime("%Y-%m-%dT%H:%M:%S.%f+02:00"),
        lambda days: days.dt.strftime("%Y%m%d").astype(int),
        lambda days: days.dt.tz_localize("Asia/Jakarta"),
        lambda days: days.dt.date,
        lambda days: days.dt.strftime("%Y_%m_%d"),
        lambda days: days.dt.strftime("%a %b %d %H:%M:%S %Y"),
        lambda days: pd.date_range("1900-01-01", periods=len(days), freq="MS").strftime("%b %Y"),
        lambda days: (days - days[0]).dt.total_seconds(),
        lambda days: [f"{1900 + at // 12}-{1 + at % 12:02}" for at in range(len(days))],
        lambda days: [f"2025-01-01 00:00:00.{at:03}" for at in range(len(days))],
        lambda days: [f"{at // 60 % 12 or 12}:{at % 60:02} {'AP'[at // 720]}M" for at in range(len(days))],
    ],
)
def test_times_of_any_spelling_in_any_order(spell):
    data = series()
    expected = tolok.evaluate(data=data, time="date")["mae"]
    found = tolok.evaluate(data=data.assign(date=spell(data.date)).sample(frac=1, random_state=0))
    assert found["mae"].interval == pytest.approx(expected.interval) and says(found, "persist along 'date'")


def test_the_index_of_a_pandas_series_is_looked_at(tmp_path):
    data = series().set_index("date").rename_axis(None)
    assert tolok.evaluate(data.truth, data.pred)["mae"].method == "time-blocks"
    for save in data.to_csv, data.to_parquet:
        save(path := tmp_path / save.__name__.replace("to_", "p."))
        assert tolok.evaluate(path)["mae"].interval == pytest.approx(
            tolok.evaluate(data=data)["mae"].interval
        )
    data = patients(metric="mae").set_index("patient_id")
    assert says(tolok.evaluate(data.truth, data.pred), "alike within 'patient_id'")


@pytest.mark.parametrize(
    "draw",
    [lambda rng: rng.normal(size=600), lambda rng: 1.0 * (rng.random(600) < 0.03)],
    ids=["normal", "rare"],
)
@pytest.mark.parametrize("levels", [3, 30, 300])
def test_the_score_is_normal_under_shuffling(draw, levels):
    rng = np.random.default_rng(levels)
    values, level = draw(rng), rng.integers(levels, size=600)
    scores = [likeness(power_sums({"": (rng.permutation(values), None)}, level)[""]) for _ in range(3000)]
    assert 0.004 < np.mean(np.array(scores) > stats.norm.isf(0.02)) < 0.035


@pytest.mark.parametrize(
    "name", ["50 patients, 20 rows each", "AR 0.9, 1,000 days", "40 series, a shock each day", "5-fold"]
)
def test_false_passes_are_rare(name):
    design = next(each for each in scenarios.DESIGNS["dependent"] if each[0].startswith(name))
    assert error_rates.design_rates(design, 150)[0] <= stats.binom.isf(0.01, 150, 0.04) / 150


def test_a_year_and_a_month_are_one_time():
    data, months = series(), np.arange(1000)
    found = tolok.evaluate(
        data=data.drop(columns="date").assign(month=1 + months % 12, Year=1900 + months // 12)
    )
    assert found["mae"].interval == pytest.approx(tolok.evaluate(data=data)["mae"].interval)


def months(share=0.5):
    """Twelve months of 200 rows, and a shock to the errors in each."""
    rng, month = np.random.default_rng(0), np.arange(2400) // 200
    hardness = dependent.mixed(rng, rng.normal(size=12)[month], share)
    return pd.DataFrame(dependent.answers(rng, hardness, "mae", {})[0]["data"]), month + 1


def spelt(pattern):
    return lambda month: list(map(pattern.format, month))


PERIODS = {
    "month": lambda month: month,
    "Month": lambda month: np.array(calendar.month_name)[month],
    "mon": lambda month: np.array(calendar.month_abbr)[month],
    "sale_month": lambda month: month - 1,
    "year": lambda month: 2010 + month,
    "fiscal_year": spelt("FY20{:02}"),
    "wk": spelt("W{:02}"),
    "week_of_year": lambda month: month,
    "day_of_year": lambda month: month,
    "origin": lambda month: 100 + month,
    "start": spelt("2024-{:02}-01"),
}


@pytest.mark.parametrize("name", PERIODS)
def test_a_lone_period_is_a_time(name):
    data, month = months()
    expected = tolok.evaluate(data=data.assign(date=PERIODS["start"](month)), time="date")["mae"]
    found = tolok.evaluate(data=data.assign(**{name: PERIODS[name](month)}))["mae"]
    assert found.interval == pytest.approx(expected.interval)
    assert expected.standard_error > 3 * tolok.evaluate(data=data)["mae"].standard_error


@pytest.mark.parametrize("name", PERIODS)
def test_a_period_that_only_the_truth_follows_is_a_feature(name):
    data, month = months(share=0)
    data = data.add(0 if name == "start" else 10 * month, axis=0)  # a date is never a feature
    found = tolok.evaluate(data=data.assign(**{name: PERIODS[name](month)}))
    assert found.metrics == tolok.evaluate(data=data).metrics


def test_quarters_and_month_names_beside_a_year():
    data, month = months()
    assert says(tolok.evaluate(data=data.assign(quarter=spelt("Q{}")((month + 2) // 3))), "4 stretches")
    named = data.assign(month=PERIODS["mon"](month))
    declared = tolok.evaluate(data=named, time="month")["mae"]
    assert tolok.evaluate(data=named.assign(year=2024))["mae"].interval == declared.interval


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("year_built", lambda month: 1990 + month),
        ("hours_per_week", lambda month: 30 + month),
        ("spend_month", lambda month: 100 * month),
        ("month_12", lambda month: 1 * (month > 6)),
        ("origin", lambda month: np.array(list("ABCDEFGHIJKLM"))[month]),
        ("origin", lambda month: month % 3),
        ("hour", lambda month: month),
    ],
)
def test_a_feature_is_no_period(name, spell):
    data, month = months()
    assert (
        tolok.evaluate(data=data.assign(**{name: spell(month)})).metrics == tolok.evaluate(data=data).metrics
    )


def test_a_month_adds_nothing_to_its_dates():
    data = series()
    assert (
        tolok.evaluate(data=data.assign(month=data.date.dt.month)).metrics
        == tolok.evaluate(data=data).metrics
    )


def test_a_lone_month_is_found_in_saved_tallies(tmp_path):
    data, month = months()
    data = data.assign(month=PERIODS["mon"](month))
    for at in range(2):
        tolok.evaluate(data=data[at * 1200 : (at + 1) * 1200], save_tally=tmp_path / f"{at}.tally")
    found = tolok.evaluate(tmp_path / "*.tally")["mae"]
    assert found.interval == pytest.approx(tolok.evaluate(data=data)["mae"].interval)


def test_a_few_bursts_of_errors_seldom_pass_falsely():
    (design,) = (
        each for each in scenarios.DESIGNS["short series"] if each[:2] == ("AR 0.9, 200 days", "accuracy")
    )
    assert error_rates.design_rates(design, 200)[0] <= 0.07


def test_missing_dates_do_not_hide_the_others():
    data = series()
    result = tolok.evaluate(
        data=data.assign(date=data.date.mask(np.random.default_rng(0).random(1000) < 0.55))
    )
    assert result["mae"].method == "time-blocks"
    assert any("count as the earliest" in each for each in result.to_dict()["not_checked"])


def test_dates_that_cannot_be_read_are_named():
    result = tolok.evaluate(data=series().assign(date="soon"))
    assert any(each.startswith("dependence along date") for each in result.to_dict()["not_checked"])


def test_repeats_of_a_cross_validation():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=200)
    once = pd.DataFrame({"truth": truth, "pred": truth ^ (rng.random(200) < 0.2)})
    data = pd.concat(once.sample(frac=1, random_state=at).assign(repeat=at) for at in range(10))
    assert tolok.evaluate(data=data)["accuracy"].interval == pytest.approx(
        tolok.evaluate(data=once)["accuracy"].interval
    )
    with pytest.raises(tolok.InputError, match="count 10 times"):
        tolok.evaluate(data=data.reset_index(drop=True))


@pytest.mark.parametrize(
    ("name", "spell", "is_time"),
    [
        ("sale_month", lambda month: month, True),
        ("fiscal_quarter", lambda month: (month + 2) // 3, True),
        ("sale_month", lambda month: np.where(month == 5, np.nan, month), True),
        ("date", lambda month: [None if each == 5 else f"2024-{each:02}-15" for each in month], True),
        ("week", lambda month: [f"W{each} 2024" for each in month], True),
        ("quarter", lambda month: [f"Q{(each - 1) % 4 + 1}-{22 + (each - 1) // 4}" for each in month], True),
        (
            "quarter",
            lambda month: [f"FY{22 + each // 4} Q{each % 4 + 1}" for each in month],
            True,
        ),
        ("month_12", lambda month: (month == 12) * 1, False),
        ("closed_at", lambda month: np.nan * month, False),
    ],
)
def test_a_file_for_each_month_gives_the_interval_of_one_pass(tmp_path, monkeypatch, name, spell, is_time):
    data, month = months()
    data = data.assign(**{name: spell(month)})
    for at, part in data.groupby(month):
        part.to_csv(tmp_path / f"{at:02}.csv", index=False)
        tolok.evaluate(data=part, save_tally=tmp_path / f"{at:02}.tally")
    whole = tolok.evaluate(data=data)["mae"]
    assert (whole.method == "time-blocks") == is_time
    monkeypatch.setattr("tolok.scale.gather.MOST_ROWS_LOADED", 10)
    for parts in "*.csv", "*.tally":
        assert tolok.evaluate(tmp_path / parts)["mae"].interval == pytest.approx(whole.interval)


def test_a_part_of_an_id_is_an_entity_under_any_name():
    data = patients(column="country")
    data["line"] = data.groupby("country").cumcount()
    declared = tolok.evaluate(data=data, group_col="country")["accuracy"].interval
    assert bounds(tolok.evaluate(data=data, id_col=["country", "line"]))["accuracy"] == declared


def test_a_column_named_id_may_hold_the_folds():
    data = patients().drop(columns="patient_id").assign(id=[f"Fold{at % 5}" for at in range(1000)])
    named = tolok.evaluate(data=data.rename(columns={"id": "fold"}))
    assert bounds(tolok.evaluate(data=data, fold_col="id"))["accuracy"] == named["accuracy"].interval
