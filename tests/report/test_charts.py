"""What the charts and the slider say. test_layout.py measures how they are laid out."""

import html
import json
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as reference

import tolok
from tests.report import hard_cases
from tests.report.hard_cases import NAMES, SHELVES, wild_numbers
from tests.report.results import checked
from tests.samples import sample


def drawn(result, name, mark):
    """The rows that a chart draws with one kind of mark."""
    spec = result.plot(name).to_dict()
    data = (each.get("data") or spec["data"] for each in spec["layer"] if each["mark"]["type"] == mark)
    tables = (spec["datasets"][each["name"]] if "name" in each else each["values"] for each in data)
    return [row for table in tables for row in table]


def numbers(truth, pred, **options):
    return tolok.evaluate(truth, pred, task="regression", metrics="mae", intervals=False, **options)


@pytest.mark.parametrize("wild", [(1e6,), (-1e6,), (1e6, -1e9, 4e3), (-9999,) * 60])
def test_wild_predictions_are_set_apart(wild):
    result = numbers(*wild_numbers(wild=wild))
    for name in ("predicted", "residuals"):
        dots = drawn(result, name, "circle")
        assert len(dots) > 60 and all(0 < each["predicted"] < 200 for each in dots)
        assert sum(each["cases"] for each in drawn(result, name, "point")) == len(wild)
    assert all(-30 < each["low"] < 30 for each in drawn(result, "error_spread", "bar"))
    assert f"at the edge: {len(wild)} case" in result.to_html()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(-5, 5) | st.floats(-1e9, 1e9, width=32), min_size=1, max_size=60),
    st.sampled_from([1e-9, 1, 1e9]),
)
def test_binning_keeps_the_side_of_every_error(errors, scale):
    error = np.array(errors, float) * scale
    usual = numbers(np.zeros(len(error)), error).table("error_spread")
    assert usual["cases"].sum() == len(error) and len(usual) < 40
    for low, high, cases, outlier in usual.rows():
        assert outlier or low >= 0 or high <= 0
        if low == high == 0:
            assert cases == (error == 0).sum()
    if not usual["outlier"].any():
        assert usual.filter(pl.col("high") > 0)["cases"].sum() == (error > 0).sum()


def test_whole_errors_without_a_bias_are_drawn_evenly():
    error = np.repeat([-2, -1, 0, 1, 2], [5, 20, 100, 20, 5])
    result = numbers(np.full(150, 7), 7 + error)
    bars = result.table("error_spread")
    assert bars["cases"].to_list() == bars["cases"].to_list()[::-1]
    grid = result.table("residuals")
    assert np.average(grid["error"], weights=grid["cases"]) == pytest.approx(0)


def test_sales_that_are_mostly_zero_are_no_outliers():
    truth = np.append(np.zeros(950), np.arange(1, 51))
    assert not numbers(truth, truth * 0.9).table("predicted")["outlier"].any()


def test_a_case_without_weight_stretches_no_axis():
    table = numbers([1, 2, 3], [1.5, 2.5, 1e6], weight=[1, 1, 0]).table("error_spread")
    assert table["high"].max() < 1


def test_wild_grades_do_not_flatten_the_rest():
    seconds = np.append(np.random.default_rng(0).uniform(1, 5, 190), np.full(10, 900))
    assert tolok.evaluate(grade=seconds, intervals=False).table("grades")["answers"].max() < 45


@pytest.mark.parametrize("make", [hard_cases.blind_detector, lambda: checked("detection")])
def test_a_detectors_page_has_one_count_of_misses(make):
    result = make()
    counts, page = result.counts_at(0.5), result.to_html()
    bars = {each["name"]: each["value"] for each in drawn(result, "error_counts", "bar")}
    assert bars == dict.fromkeys(bars, 0) | dict(result.table("mistakes")["error"].value_counts().rows())
    assert bars.pop("missed") == counts.fn and sum(bars.values()) == counts.fp
    cells = result.table("confusion").filter(
        pl.col("truth") != "background", pl.col("truth") != pl.col("predicted")
    )
    assert cells["cases"].sum() == counts.fn and f"{counts.fn} objects in all" in page
    assert page.count(">missed</text>") == 1


def test_the_commonest_class_is_drawn_though_it_is_never_detected():
    result = hard_cases.blind_detector()
    assert "person" in {each["series"] for each in drawn(result, "pr", "line")}
    assert "Nothing is found of person" in result.to_html()


def slider_stops(result):
    return json.loads(html.unescape(re.search(r"data-stops='([^']*)'", result.to_html())[1]))


@pytest.mark.parametrize(
    "squeeze",
    [
        lambda logit: 1 / (1 + np.exp(-14 - logit)),
        lambda logit: 1 / (1 + np.exp(-27 - logit)),
        lambda logit: 1 / (1 + np.exp(40 - logit)),
        lambda logit: 0.5 + logit * 1e-9,
        lambda logit: np.append(logit[:-1], 1e12),
    ],
)
def test_the_slider_steps_through_crowded_scores(squeeze):
    rng = np.random.default_rng(0)
    truth = rng.random(20_000) < 0.02
    score = squeeze(3 * truth + rng.normal(size=len(truth)))
    stops = slider_stops(tolok.evaluate(truth, score=score, metrics="roc_auc", intervals=False))
    found = [int(each["tp"]) for each in stops]
    assert found == [(truth & (score >= float(each["threshold"]))).sum() for each in stops]
    assert max(more - fewer for more, fewer in pairwise([truth.sum(), *found, 0])) <= 0.025 * truth.sum()
    assert len(stops) < 450


def test_the_slider_has_the_one_threshold_that_parts_the_classes():
    score = np.append(np.linspace(0.9991, 0.99985, 5000), np.full(7, 0.9998501))
    stops = slider_stops(tolok.evaluate(np.arange(5007) >= 5000, score=score, metrics="roc_auc"))
    assert ("7", "0") in [(each["tp"], each["fp"]) for each in stops]


def test_thresholds_just_below_one_are_not_written_as_one():
    result = tolok.evaluate([0, 1, 1], score=1 - np.array([3e-9, 2e-9, 1e-9]), show="thresholds")
    assert "0.999999998" in str(result)
    box = {"boxes": [[0, 0, 9, 9]], "labels": [1]}
    assert "about 0.99998" in str(tolok.evaluate([box], [box | {"scores": [0.99998]}], task="detection"))
    assert "stretched" in hard_cases.crowded_scores().to_html()


@pytest.mark.parametrize("name", ["pr", "thresholds", "curves", "roc", "gains"])
def test_a_row_without_weight_leaves_no_point(name):
    truth, score, weight = np.array([[1, 1, 0, 0, 1], [0.9, 0.8, 0.6, 0.4, 0.3], [0, 2, 0, 1, 1]])
    whole, kept = (
        tolok.evaluate(truth[rows], score=score[rows], weight=weight[rows]).table(name)
        for rows in (slice(None), weight > 0)
    )
    assert whole.equals(kept)


def test_gains_are_the_positives_among_the_highest_scores():
    rng = np.random.default_rng(0)
    truth = rng.random(1000) < 0.2
    score = truth + rng.normal(size=1000)
    table = tolok.evaluate(truth, score=score, intervals=False).table("gains")
    found = np.cumsum(truth[np.argsort(-score)])[9::10]
    np.testing.assert_allclose(table["gain"], found / truth.sum())
    np.testing.assert_allclose(table["lift"], found / np.arange(10, 1001, 10) / truth.mean())


def test_tied_scores_have_no_lift():
    table = tolok.evaluate([1] * 5 + [0] * 15, score=[0.3] * 20, intervals=False).table("gains")
    np.testing.assert_allclose(table["lift"], 1)


def test_a_gap_is_drawn_from_its_groups():
    result, data = hard_cases.unequal_groups()
    table = result.table("gaps")
    for row in table.to_dicts():
        own = data["shelf"] == row["slice"]
        assert row["value"] == pytest.approx(reference.recall_score(data["truth"][own], data["pred"][own]))
        assert row["n"] == own.sum() and row["low"] < row["value"] < row["high"]
    (band,) = drawn(result, "gaps", "rect")
    assert band["high"] - band["value"] == pytest.approx(result["gap(recall, shelf)"].value)
    assert "Monitors" in drawn(result, "gaps", "circle")[0]["slice"]


def test_an_interval_without_an_end_is_still_drawn():
    result = tolok.evaluate([1.5] * 4, [2, 3, 5, 7.5], by={"shop": [*"xxyy"]}, metrics="gap(max_error, shop)")
    assert len(drawn(result, "gaps", "rule")) == 2 and "have no end" in result.to_html()


def test_each_gap_has_a_chart_and_each_model_its_own():
    data = {
        "truth": np.arange(40.0),
        "a": np.arange(40) * 1.1,
        "b": np.arange(40) * 0.7,
        "shop": [*"xy"] * 20,
    }
    asked = ["gap(mae, shop)", "ratio(mae, shop)", "gap(bias, shop)"]
    result = tolok.compare("truth", ["a", "b"], data=data, task="regression", metrics=asked)
    assert [name for name in result.plots if "gap" in name] == [
        "gaps[gap(mae, shop)]",
        "gaps[gap(bias, shop)]",
    ]
    assert result.to_html().count("<h3>The gap in") == 4


def test_a_forecasts_errors_by_day():
    days = pl.read_csv("examples/demand_forecast/predictions.csv").with_columns(
        error=pl.col("forecast") - pl.col("sold")
    )
    expected = (
        days.group_by("date").agg(pl.len(), mean=pl.mean("error"), median=pl.median("error")).sort("date")
    )
    table = hard_cases.forecast().table("over_time")
    assert table["from"].to_list() == expected["date"].to_list()
    np.testing.assert_allclose(table.select("cases", "mean", "median"), expected.drop("date"), atol=1e-9)


@pytest.mark.parametrize("spell", [lambda day: day, lambda day: f"{day % 28 + 1}/{day // 28 + 1}/2025"])
def test_a_drift_shows_whatever_the_order_of_rows_and_one_wild_error(spell):
    day = np.random.default_rng(0).permutation(300)
    data = {"truth": np.zeros(300), "pred": np.where(day == 7, 1e9, day / 10), "date": list(map(spell, day))}
    result = tolok.evaluate(data=data, task="regression", intervals=False)
    medians = [each["median"] for each in drawn(result, "over_time", "line")]
    assert len(medians) == 60 and medians == sorted(medians) and len(drawn(result, "over_time", "point")) == 1
    assert result.plot("over_time").to_dict()["layer"][2]["encoding"]["y"]["scale"]["domain"][1] < 31


def test_the_dates_of_a_pandas_index_are_times():
    truth = pd.Series(np.arange(30.0), pd.date_range("2025-01-01", periods=30))
    assert numbers(truth, truth + 1).table("over_time").row(0)[:4] == ("2025-01-01", "2025-01-03", 3, 1)


def test_every_grade_has_its_chart():
    result = hard_cases.three_grades()
    assert result.plots == ["grades[correct]", "grades[style]", "grades[seconds]"]
    assert [each["name"] for each in drawn(result, "grades[style]", "bar")] == [*"54321"]
    assert all(sum(each["value"] for each in drawn(result, name, "bar")) == 600 for name in result.plots)


def test_the_judges_agreement_is_a_confusion_matrix():
    rng = np.random.default_rng(0)
    judge, trusted = rng.integers(1, 6, (2, 300))
    result = tolok.evaluate(
        grade=judge, trusted=np.where(np.arange(300) < 99, trusted, np.nan), grade_range="1,5"
    )
    expected = reference.confusion_matrix(judge[:99], trusted[:99])
    assert result.table("agreement")["answers"].to_list() == expected.ravel().tolist()


@pytest.mark.parametrize(
    ("name", "mark", "field"),
    [("pr", "line", "series"), ("classes", "bar", "name"), ("confusion", "rect", "truth")],
)
def test_long_names_keep_the_part_that_differs_in_charts(name, mark, field):
    shown = {each[field] for each in drawn(hard_cases.named("long"), name, mark)}
    assert len(shown) == 6 and all(any(shelf in each[:15] for each in shown) for shelf in SHELVES)


def test_long_names_keep_the_part_that_differs_in_the_terminal():
    text = str(hard_cases.named("long"))
    assert all(text.count(shelf) >= 3 for shelf in SHELVES)  # a row and a column of the matrix, and its class
    assert re.search(rf"always '\.\.\.({'|'.join(SHELVES)})", text)


def test_long_names_keep_the_part_that_differs_in_sentences():
    first, second, *_ = (f"Home > All departments and shops > {each}" for each in NAMES["long"])
    truth = [first, second] * 50
    story = tolok.evaluate(truth, truth, positive=second).to_dict()["story"][0]
    assert "Desktops" in story and len(story) < 110
    swapped = tolok.evaluate(truth, truth[::-1], task="multiclass").findings[0].message
    assert "Laptops" in swapped and "Desktops" in swapped
    with pytest.raises(tolok.InputError, match=r"Desktops.*Laptops"):
        tolok.evaluate(truth, truth, positive="none")


def test_the_fullest_curves_of_three_models_stay_within_the_size_limit():
    rng = np.random.default_rng(0)
    odds = rng.random((3, 6000, 16))
    models = list(odds / odds.sum(axis=2, keepdims=True))
    result = tolok.compare(
        np.arange(6000) % 16, models, task="multiclass", metrics="accuracy", intervals=False
    )
    assert len(result.to_html().encode()) < 1_500_000


def test_a_regression_without_times_has_no_chart_along_them():
    assert "over_time" not in sample("regression").evaluate(intervals=False).plots
