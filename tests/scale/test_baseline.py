"""A baseline and a separate truth, read in parts, against the same files loaded whole."""

import os
import tempfile

import numpy as np
import polars as pl
import pytest

import tolok
from tests.scale.tables import assert_same, assert_same_comparison, two_models, write_parts
from tolok.scale import files, gather, pairs, totals
from tolok.stats import pairing

METRICS = {
    "binary": "roc_auc average_precision recall@fpr=0.1 accuracy mcc lift@top=0.1 log_loss gap(recall,site)",
    "regression": "mae rmse r2 mape median_ae max_error smape pinball@0.9 within@1",
    "labels": "accuracy macro_f1 kappa recall[cat]",
    "scores": "accuracy@2 macro_roc_auc micro_roc_auc roc_auc[cat] brier",
    "multilabel": "accuracy f1[cat] macro_f1",
}


@pytest.fixture
def given(tmp_path):
    def written(truth, pred, baseline, suffix="parquet"):
        tables = {"truth": truth, "pred": pred, "baseline": baseline}
        return {
            role: write_parts(each, tmp_path / role, suffix, 2)
            for role, each in tables.items()
            if each is not None
        }

    return written


@pytest.fixture
def in_parts(monkeypatch):
    def evaluate(**options):
        with monkeypatch.context() as patch:
            patch.setattr(gather, "MOST_ROWS_LOADED", 0)
            patch.setattr(files, "BATCH_ROWS", 350)
            return tolok.evaluate(**options).to_dict()

    return evaluate


@pytest.fixture
def both_ways(in_parts):
    def evaluate(**options):
        found, expected = in_parts(**options), tolok.evaluate(**options).to_dict()
        assert found["tallied"]
        assert_same_comparison(found, expected)
        assert {each for each in expected["notes"] if "is cut into" not in each} <= set(found["notes"])
        return found

    return evaluate


@pytest.mark.parametrize(
    ("kind", "options"),
    [(kind, {"weight": "weight"}) for kind in METRICS]
    + [("labels", {}), ("binary", {"group": "team"}), ("regression", {"group": "team"})],
    ids=str,
)
def test_every_kind_of_state_is_paired_as_in_one_pass(given, both_ways, kind, options):
    both_ways(**given(*two_models(kind)), metrics=METRICS[kind].split(), **options)


@pytest.mark.parametrize("kind", ["binary", "regression", "labels"])
def test_the_usual_metrics_are_compared(given, both_ways, kind):
    both_ways(**given(*two_models(kind), "csv"))


def test_targets_with_factors_and_slices(given, both_ways):
    targets = [
        {"require": "recall >= baseline - 10%", "per": "site"},
        {"require": "brier <= 1.1 * baseline", "per": "age:2bins"},
        {"require": "roc_auc >= 0.99 * baseline"},
        {"require": "ece <= 50%"},
    ]
    both_ways(**given(*two_models("binary")), target=targets, by="site")


def test_a_baseline_that_is_a_column(given, both_ways):
    truth, new, old = two_models("binary")
    rows = truth.join(new, "id").join(old.select("id", old=pl.col("score") > 0.5), "id").drop("id")
    both_ways(
        **given(None, rows, None), baseline_col="old", require=["f1 >= baseline - 5%", "roc_auc >= 0.8"]
    )


@pytest.mark.parametrize("has_truth", [False, True])
def test_two_files_with_ids_of_different_types(given, both_ways, has_truth):
    truth, new, old = two_models("binary")
    old = old.join(truth.select("id", "truth"), "id") if has_truth else old
    both_ways(**given(None, new.join(truth, "id"), old.cast({"id": pl.String})))


def test_batches_that_each_lack_some_classes(given, both_ways):
    truth, new, old = two_models("labels")
    rows = truth.join(new, "id").join(old.rename({"pred": "old"}), "id").sort("truth", "pred")
    both_ways(**given(None, rows, None), baseline_col="old", metrics=["macro_f1", "recall[dog]"])


def test_ids_in_two_columns_and_rows_without_a_truth(given, both_ways):
    truth, new, old = (
        each.with_columns(shop=pl.col("id") % 30, week=pl.col("id") // 30)
        for each in two_models("regression")
    )
    truth = truth.filter(pl.col("id") % 7 > 0)
    tables = (each.drop("id") for each in (truth, new, old))
    both_ways(**given(*tables), id=["shop", "week"], unlabelled="skip", metrics="mae")


def test_dependence_that_only_the_baseline_shows(given, both_ways):
    truth, new, old = two_models("regression")
    truth = truth.with_columns(patient=pl.col("id") % 90)
    old = old.with_columns(pl.col("pred") + (pl.col("id") % 90).sin() * 3)
    found = both_ways(**given(truth, new, old), require="mae <= baseline")
    assert "90 groups in 'patient'" in str(found["notes"])


def test_a_design_in_time(given, both_ways):
    truth, new, old = two_models("binary")
    truth = truth.with_columns(day=pl.col("id") // 10)
    both_ways(**given(truth, new, old), time="day", metrics=["f1", "roc_auc"])


def test_a_misread_baseline_voids_the_verdict(given, both_ways):
    truth, new, old = two_models("binary")
    flipped = old.with_columns(score=1 - pl.col("score"))
    assert both_ways(**given(truth, new, flipped), require="roc_auc >= baseline")["verdict"] == "invalid"


@pytest.mark.parametrize(
    ("score", "target", "complaint"),
    [
        (pl.col("score") / 3, "recall >= baseline", "none reaches the default"),
        (pl.col("score") * 9 - 4, "recall >= baseline", "not probabilities"),
        ((pl.col("score") > 0.5).alias("pred"), "roc_auc >= baseline", "In the baseline"),
    ],
)
def test_what_the_baseline_lacks_is_refused(given, in_parts, score, target, complaint):
    truth, new, old = two_models("binary")
    with pytest.raises(tolok.InputError, match=complaint):
        in_parts(**given(truth, new, old.select("id", score)), require=target)


def test_a_baseline_given_as_text_is_a_column_or_else_a_path(given, in_parts):
    truth, new, old = two_models("regression")
    paths = given(None, truth.join(new, "id").join(old.rename({"pred": "old"}), "id"), old)
    column, path = (
        in_parts(data=paths["pred"], baseline=each, metrics="mae")["comparisons"][0]["low"]
        for each in ("old", str(paths["baseline"]))
    )
    assert column == pytest.approx(path)


def test_a_separate_truth(given, in_parts, tmp_path):
    truth, new, _ = two_models("scores")
    options = given(truth, new, None, "csv") | {"by": "site"}
    found = in_parts(**options, save_tally=tmp_path / "all.tally")
    assert found["tallied"]
    assert_same(found, tolok.evaluate(**options).to_dict())
    assert tolok.Evaluator.load(tmp_path / "all.tally").result().n == len(truth)


@pytest.mark.parametrize("side", range(3))
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda rows: rows.filter(pl.col("id") != 17), "the id '?17'? has no row"),
        (
            lambda rows: pl.concat([rows, rows[:1].with_columns(id=pl.lit(9999, pl.Int64))]),
            "9999'? has no row",
        ),
        (lambda rows: pl.concat([rows, rows.filter(id=17)]), r"part-1.csv, line 451.*17'? is a duplicate"),
    ],
    ids=["missing", "extra", "repeated"],
)
def test_ids_that_do_not_pair_are_found(given, in_parts, side, change, complaint):
    tables = two_models("binary")
    tables[side] = change(tables[side])
    with pytest.raises(tolok.InputError, match=complaint):
        in_parts(**given(*tables, "csv"))


def test_an_id_alone_in_its_bucket_is_named(given, in_parts, monkeypatch):
    monkeypatch.setattr(files, "bucket_rows", lambda join: 0.01)
    monkeypatch.setattr(files, "_with_progress", lambda _, own, *__: (each.table() for each in own))
    rows = pl.DataFrame({"id": [1, 2, 3], "truth": [1.5, 2.5, 4.5], "pred": [1.1, 2.2, 3.3]})
    with pytest.raises(tolok.InputError, match=r"3'? has no row"):
        in_parts(**given(None, rows[:2], rows))


def test_few_long_rows_are_loaded(given, monkeypatch):
    truth, new, _ = two_models("binary")
    monkeypatch.setattr(gather, "MOST_ROWS_LOADED", 2 * len(truth))
    options = given(truth.with_columns(text=pl.lit("word " * 100)), new, None, "csv")
    assert not tolok.evaluate(**options).record.tallied


def test_files_without_ids_are_loaded(given, in_parts):
    tables = (each.sort("id").drop("id") for each in two_models("binary"))
    assert not in_parts(**given(*tables)).get("tallied")


def test_rows_are_resampled_in_blocks(given, both_ways, monkeypatch):
    for module in pairs, pairing:
        monkeypatch.setattr(module, "MOST_UNITS", 10)
    both_ways(**given(*two_models("regression")), metrics="median_ae")


@pytest.mark.parametrize(
    ("kind", "metric", "module", "limit"),
    [("regression", "median_ae", pairs, "MOST_RESAMPLED"), ("binary", "roc_auc", totals, "MOST_EXACT")],
)
def test_past_a_limit_the_interval_is_wider(given, in_parts, monkeypatch, kind, metric, module, limit):
    options = given(*two_models(kind)) | {"metrics": metric}
    monkeypatch.setattr(module, limit, 200)
    (found,), (exact,) = (
        each["comparisons"] for each in (in_parts(**options), tolok.evaluate(**options).to_dict())
    )
    assert found["low"] < exact["low"] < exact["high"] < found["high"]


def test_a_file_that_changes_between_the_passes_is_refused(given, in_parts, monkeypatch):
    truth, new, old = two_models("binary")
    rows = truth.join(new, "id").join(old.rename({"score": "old"}), "id")
    options, paired = given(None, rows, None), files.paired

    def after_a_change(*arguments, **keywords):
        given(None, rows[:800], None)
        return paired(*arguments, **keywords)

    monkeypatch.setattr(files, "paired", after_a_change)
    with pytest.raises(tolok.InputError, match="read twice"):
        in_parts(**options, baseline_col="old")


def test_the_spill_has_no_name_and_so_cannot_be_left_behind(given, in_parts, monkeypatch, tmp_path):
    options, seen = given(*two_models("binary")), []
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def interrupted(*arguments, **keywords):
        seen.append(os.listdir(scratch))
        raise KeyboardInterrupt

    monkeypatch.setattr(files, "tallied", interrupted)
    with pytest.raises(KeyboardInterrupt):
        in_parts(**options)
    assert os.listdir(scratch) == []
    assert seen == [[]] or os.name == "nt"
    scratch.rmdir()
    with pytest.raises(tolok.InputError, match="Set TMPDIR"):
        in_parts(**options)


def test_the_difference_in_accuracy_has_the_textbook_variance(given, in_parts):
    truth, new, old = (each.sort("id") for each in two_models("labels", 3000))
    change = (new["pred"] == truth["truth"]).to_numpy() * 1.0 - (old["pred"] == truth["truth"]).to_numpy()
    (found,) = in_parts(**given(truth, new, old), metrics="accuracy")["comparisons"]
    assert found["difference"] == pytest.approx(change.mean())
    assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * change.std() / np.sqrt(3000), rel=0.08)
