"""A team's own metric that takes further columns."""

import math

import numpy as np
import polars as pl
import pytest

import tolok
from tolok.api import feed


@pytest.fixture
def loans():
    @tolok.metric("binary", better="lower", range=(0, math.inf), per_row=True, columns=["amount"])
    def lost(truth, pred, amount):
        return amount * (truth > pred)

    @tolok.metric("binary", better="lower", range=(0, 1), columns=["amount", "region"])
    def share_lost(truth, pred, *, amount, region):
        assert set(region) <= {"north", "south"}
        return amount[truth > pred].sum() / amount.sum()

    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 400)
    pred, old = (np.where(rng.random(400) < right, truth, 1 - truth) for right in (0.9, 0.7))
    columns = {"id": np.arange(400), "truth": truth, "pred": pred, "old": old, "branch": np.arange(400) % 40}
    return pl.DataFrame(columns | {"amount": rng.gamma(3, 100, 400), "region": ["north", "south"] * 200})


def expected(frame, name="pred"):
    total = sum(row["amount"] for row in frame.iter_rows(named=True) if row["truth"] > row[name])
    return pytest.approx([total / len(frame), total / frame["amount"].sum()])


BOTH = ["lost", "share_lost"]


@pytest.mark.parametrize("group", [None, "branch"])
def test_values_slices_and_the_trivial_answer(loans, group):
    described = loans.select("id", "amount").reverse()
    for data, attributes in (loans, None), (loans.drop("amount"), described):
        result = tolok.evaluate(data=data, attributes=attributes, metrics=BOTH, by="region", group=group)
        assert [result[name].value for name in BOTH] == expected(loans)
        assert all(result[name].low < result[name].value < result[name].high for name in BOTH)
        assert [result.slices[1].metrics[name].value for name in BOTH] == expected(loans[1::2])
    result = tolok.evaluate(data=loans, require="lost <= 60", group=group)
    assert "weak_targets" in [each.code for each in result.findings]


def test_other_models_borrow_the_columns(loans):
    bare = loans.select("id", "truth", pred="old").reverse()
    for baseline in "old", loans["old"], bare, bare.drop("truth"):
        result = tolok.evaluate(data=loans, baseline=baseline, metrics=BOTH)
        assert [each.before for each in result.comparisons] == expected(loans, "old")
    result = tolok.compare(None, {"new": loans, "old": bare}, metrics=BOTH, by="region")
    assert [each.after for each in result.slice_comparisons[:2]] == expected(loans[::2], "old")


def test_a_model_with_the_column_uses_its_own(loans):
    old = loans.with_columns(pl.col("amount") * 2)
    result = tolok.evaluate(data=loans, baseline=old.drop("truth"), metrics=BOTH)
    assert [each.before for each in result.comparisons] == expected(old)


def test_batches_and_saved_tallies(loans, monkeypatch, tmp_path):
    monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)
    evaluator = tolok.Evaluator(metrics="lost", by="region")
    for part in loans.iter_slices(90):
        evaluator.update(data=part)
    evaluator.save(tmp_path / "a.tally")
    result = tolok.Evaluator.load(tmp_path / "a.tally").result()
    whole = tolok.evaluate(data=loans, metrics="lost", by="region")
    assert result["lost"].interval == pytest.approx(whole["lost"].interval)
    assert result.slices[0].metrics["lost"].value == pytest.approx(whole.slices[0].metrics["lost"].value)
    assert "scores on lost (its columns were not kept)" in " ".join(result.to_dict()["not_checked"])


def test_bad_columns(loans):
    gap = loans.with_columns(pl.col("amount").shift(1))
    for data, said in (loans.drop("amount"), r"'amount' \(for lost\)"), (gap, "row 0, column 'amount'"):
        with pytest.raises(tolok.InputError, match=said):
            tolok.evaluate(data=data, metrics="lost")
    with pytest.raises(tolok.InputError, match="must take 'amount' by name"):
        tolok.metric("binary", better="lower", columns="amount", name="price")(lambda truth, pred: 0)
    with pytest.raises(tolok.InputError, match="is for ranking"):
        tolok.metric("ranking", better="lower", range=(0, 1), columns="a", name="price")(lambda *_, a: 0)
