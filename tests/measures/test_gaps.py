"""Gaps and ratios between slices, against Fairlearn."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fairlearn.metrics import MetricFrame, selection_rate
from sklearn import metrics as sk
from statsmodels.stats.proportion import confint_proportions_2indep

import tolok
from tests.scale.conftest import no_rows_kept  # noqa: F401
from tests.scale.tables import ranking_tables
from tests.scale.test_doors import DOORS, assert_one_answer


def people(seed=0, kinds=3, size=3000):
    rng = np.random.default_rng(seed)
    kind, truth = rng.integers(kinds, size=size), rng.integers(2, size=size)
    pred = truth ^ (rng.random(size) < 0.1 + 0.2 * kind / kinds)
    return pd.DataFrame({"id": range(size), "truth": truth, "pred": pred, "kind": kind})


@pytest.mark.parametrize("kinds", [2, 5, 30])
@pytest.mark.parametrize(
    ("name", "function"),
    [("recall", sk.recall_score), ("selection_rate", selection_rate), ("f1", sk.f1_score)],
)
def test_against_fairlearn(kinds, name, function):
    data = people(kinds, kinds, 900)
    frame = MetricFrame(metrics=function, y_true=data.truth, y_pred=data.pred, sensitive_features=data.kind)
    result = tolok.evaluate(data=data, metrics=[f"gap({name}, kind)", f"ratio({name},kind)"])
    gap, ratio = result.metrics.values()
    assert (gap.value, ratio.value) == pytest.approx((frame.difference(), frame.ratio()))
    assert gap.between == (str(frame.by_group.idxmin()), str(frame.by_group.idxmax()))
    assert gap.low <= gap.value < gap.high and ratio.low < ratio.value <= ratio.high
    assert "lowest: {}; highest: {}".format(*gap.between) in str(result)


def test_two_slices_have_about_the_textbook_bounds():
    data = people(kinds=2)
    right = (data.truth == data.pred).groupby(data.kind).agg(["sum", "size"]).to_numpy()
    result = tolok.evaluate(data=data, metrics=["gap(accuracy, kind)", "ratio(accuracy, kind)"])
    gap, ratio = result.metrics.values()
    assert gap.high == pytest.approx(confint_proportions_2indep(*right[0], *right[1])[1], abs=0.002)
    assert ratio.low == pytest.approx(
        confint_proportions_2indep(*right[1], *right[0], compare="ratio")[0], abs=0.002
    )


def test_many_like_slices_show_no_gap():
    data = people(kinds=1).assign(kind=np.arange(3000) % 40)
    result = tolok.evaluate(data=data, require="gap(accuracy, kind) <= 1%", rule="guard")
    assert result.targets[0].value > 0.1 and result.verdict == "pass"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda data: data[(data.kind != 1) | (data.truth == 0)], "where kind is 1, no case is truly"),
        (lambda data: data[data.kind == 0], "kind has only one value"),
        (
            lambda data: data.assign(truth=data.truth.mask(data.kind == 2)),
            "no row has a truth yet where kind is 2",
        ),
    ],
)
def test_a_slice_that_cannot_be_measured_is_no_pass(change, reason):
    result = tolok.evaluate(data=change(people()), require="gap(recall, kind) <= 90%", unlabelled="skip")
    assert result.verdict == "inconclusive" and reason in result.headline


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gap(recall)", "a metric and a column"),
        ("gap(recall, knd)", "Did you mean 'kind'"),
        ("ratio(mcc, kind)", "Use gap"),
    ],
)
def test_a_name_that_does_not_fit(name, message):
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate(data=people(), metrics=name)


def test_any_metric_and_any_cut_within_slices():
    data = people().assign(
        score=lambda own: own.pred + np.random.default_rng(0).random(3000), age=np.arange(3000) % 70
    )
    name = "gap(recall@fpr=30%[1], age:30,50)"
    result = tolok.evaluate(data=data, require=f"{name} <= 50%", by="kind")
    alone = tolok.evaluate(data=data[data.kind == 1], metrics="recall@fpr=30%", by="age:30,50")
    assert result.slices[1].metrics[name].value == pytest.approx(
        np.ptp([each.metrics["recall@fpr=30%"].value for each in alone.slices])
    )


def test_against_a_baseline():
    data = people()
    same = tolok.evaluate(
        data=data.assign(old=data.pred), baseline="old", require="gap(recall, kind) <= baseline + 2%"
    )
    assert same.verdict == "pass" and same.targets[0].value == 0
    data = people(size=20_000)
    fair = data.assign(old=data.truth ^ (np.random.default_rng(1).random(20_000) < 0.1))
    assert (
        tolok.evaluate(data=fair, baseline="old", metrics="gap(recall, kind)").comparisons[0].outcome
        == "worse"
    )


def test_the_advice_says_how_many_more():
    data = people()
    limit = tolok.evaluate(data=data)["gap(recall, kind)"].value + 0.03
    assert (
        "more rows, then check again"
        in tolok.evaluate(data=data, require=f"gap(recall, kind) <= {limit:.3f}").targets[0].advice
    )


@pytest.mark.usefixtures("no_rows_kept")
@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("task", ["binary", "ranking"])
def test_through_every_door(door, task, tmp_path):
    tables = (
        [pl.from_pandas(people()).select("id", "truth", "pred", "kind")]
        if task == "binary"
        else ranking_tables()
    )
    options = {"require": "gap(recall, kind) <= 50%" if task == "binary" else "ratio(ndcg@5, plan) >= 10%"}
    expected = tolok.evaluate(*tables, **options)
    assert_one_answer(door(tables, tmp_path, options), expected)


def test_the_page_explains_a_gap_and_shows_where_values_were_found(cli, tmp_path):
    rows = {"truth": [1, 0] * 40, "score": [0.9, 0.2, 0.4, 0.1] * 20, "sex": ["f", "f", "m", "m"] * 20}
    pl.DataFrame(rows).write_csv(tmp_path / "p.csv")
    targets = '--require "gap(recall, sex) <= 10%" --require "recall@fpr=10% >= 50%"'
    cli(f"check {tmp_path / 'p.csv'} {targets} --output {tmp_path / 'r.html'}")
    page = (tmp_path / "r.html").read_text()
    for words in "minus the lowest. The metric is recall", "Lowest: m; highest: f.", "At a threshold of 0.4.":
        assert words in page
