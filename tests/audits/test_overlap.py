"""Test cases in the training data, and what only looks like them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tolok
from tests.audits.helpers import codes, finding, rows, stack, take, without
from tests.internals import is_apart
from tolok.tasks.rows.audits import sources

TRAIN, TEST = rows(600, 0), rows(200, 1)


def audit(test, train, **options):
    return tolok.evaluate(
        data=test, train=train, require="accuracy >= 70%", rule="observed", intervals=False, **options
    )


def coarse(size, seed, levels, features=3):
    random = np.random.default_rng(seed)
    columns = {f"x{at}": random.zipf(1.5, size) % levels for at in range(features)}
    return columns | without(rows(size, seed, features=0))


def test_an_honest_split():
    result = audit(TEST, TRAIN)
    assert (result.verdict, codes(result), is_apart(result)) == ("pass", set(), True)


@settings(max_examples=15)
@given(st.sets(st.integers(0, 199), min_size=1))
def test_each_copy_is_counted(copied):
    result = audit(TEST, stack(TRAIN, take(TEST, sorted(copied))))
    assert result.verdict == "invalid"
    assert finding(result, "train_overlap").evidence == {"kind": "rows", "shared": len(copied), "total": 200}


@pytest.mark.parametrize("form", ["csv", "parquet", "float32", "polars", "semicolons", "renamed", "arrays"])
def test_copies_are_found_in_any_form(form, tmp_path):
    train = pd.DataFrame(stack(TRAIN, take(TEST, slice(30))))
    if form in ("csv", "semicolons"):
        train.to_csv(
            path := tmp_path / "train.csv", **({} if form == "csv" else {"sep": ";", "decimal": ","})
        )
        train = path
    elif form == "parquet":
        train.to_parquet(train := tmp_path / "train.parquet")
    elif form == "renamed":
        train = (
            train.assign(truth=train.truth.map({0: "no way", 1: "sure"}))
            .rename(columns=str.upper)
            .iloc[:, ::-1]
        )
    elif form == "arrays":
        train = (train.iloc[:, :6].to_numpy(), train.truth.to_numpy())
    else:
        train = train.astype(np.float32) if form == "float32" else pl.from_pandas(train)
    assert finding(audit(TEST, train), "train_overlap").evidence["shared"] == 30


def test_a_file_is_searched_across_its_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BATCH", 100)
    monkeypatch.setattr(sources, "SAMPLE", 250)
    pd.DataFrame(stack(take(TEST, slice(5)), TRAIN, take(TEST, slice(5, 9)))).to_csv(tmp_path / "train.csv")
    result = audit(TEST, tmp_path / "train.csv")
    assert (codes(result), finding(result, "train_overlap").evidence["shared"]) == ({"train_overlap"}, 9)


def test_bookkeeping_columns_do_not_hide_copies():
    train = stack(TRAIN, take(TEST, slice(20))) | {"split": ["train"] * 620, "n": np.arange(620)}
    assert codes(audit(TEST | {"split": ["test"] * 200, "n": np.arange(200)}, train)) == {"train_overlap"}


@pytest.mark.parametrize("written", [("Ko\u0308ln", "Cafe\u0301"), (0, 1), (None, None)])
def test_a_category_that_is_written_otherwise_does_not_hide_copies(written):
    train = stack(TRAIN, take(TEST, slice(20))) | {"shop": written * 310}
    assert (
        finding(audit(TEST | {"shop": ["Köln", "Café"] * 100}, train), "train_overlap").evidence["shared"]
        == 20
    )


def test_oversampling_before_the_split():
    table = stack(TRAIN, *[take(TRAIN, slice(100))] * 4)
    order = np.random.default_rng(0).permutation(1000)
    result = audit(take(table, order[:300]), take(table, order[300:]))
    assert result.verdict == "invalid"
    assert "duplicate_rows" in codes(result)


def test_one_copied_text():
    def texts(table, start):
        return {
            "text": [
                f"A long account of claim {start + at}, in the driver's own words"
                for at in range(len(table["truth"]))
            ],
            "truth": table["truth"],
            "pred": table["pred"],
        }

    test, train = texts(TEST, 1000), texts(TRAIN, 0)
    assert audit(test, train).verdict == "pass"
    assert audit(test, stack(train, take(test, [7]))).verdict == "invalid"


@pytest.mark.parametrize("levels", [2, 5, 20, 100, 1000])
def test_rows_that_repeat_by_chance(levels):
    results = [audit(coarse(200, seed, levels), coarse(600, 100 + seed, levels)) for seed in range(12)]
    assert {each.verdict for each in results} == {"pass"}
    assert sum(bool(codes(each) & {"train_overlap", "duplicate_rows"}) for each in results) <= 1


def test_rows_of_few_values_cannot_show_that_the_sets_are_apart():
    assert is_apart(audit(coarse(200, 0, 2), coarse(600, 1, 2))) is None


def test_a_copied_test_set_shows_even_among_chance_repeats():
    test = coarse(200, 0, 20)
    assert audit(test, stack(coarse(600, 1, 20), test)).verdict == "invalid"


def test_many_columns_that_describe_one_shop_are_no_copy():
    shops = np.random.default_rng(0).normal(size=(400, 8))

    def sales(table, seed):
        at = np.random.default_rng(seed).integers(400, size=len(table["truth"]))
        return {f"x{n}": shops[at, n] for n in range(8)} | {name: table[name] for name in ("truth", "pred")}

    assert "train_overlap" not in codes(audit(sales(TEST, 1), sales(TRAIN, 2)))


def numbered(table, start=0, prefix=""):
    return table | {"id": [f"{prefix}{start + at}" for at in range(len(table["truth"]))]}


@pytest.mark.parametrize(("start", "prefix"), [(0, ""), (1, ""), (1, "row_")])
@pytest.mark.parametrize("features", [0, 6])
def test_row_numbers_that_restart(start, prefix, features):
    test, train = (numbered(rows(size, size, features=features), start, prefix) for size in (200, 600))
    result = audit(test, train)
    assert (result.verdict, is_apart(result)) == ("pass", True if features else None)
    assert any("row numbers" in each for each in result.audit.not_checked)


@pytest.mark.parametrize("truth", [np.arange(200) // 100, np.arange(200) % 2])
def test_row_numbers_of_files_in_one_regular_order(truth):
    table = numbered({"truth": truth, "pred": truth})
    assert audit(table, table).verdict == "pass"


def test_a_numbered_file_tested_on_itself():
    table = numbered(rows(200, 0, features=0))
    assert audit(table, table).verdict == "invalid"


@pytest.mark.parametrize("form", ["table", "list", "file"])
def test_one_shared_id(form, tmp_path):
    train = numbered(TRAIN, 5000)
    (tmp_path / "ids.txt").write_text("\n".join(train["id"]))
    train = {"table": train, "list": list(map(int, train["id"])), "file": tmp_path / "ids.txt"}[form]
    assert finding(audit(numbered(TEST, 5599), train), "train_overlap").evidence["shared"] == 1
    assert audit(numbered(TEST, 5600), train).verdict == "pass"


def test_no_id_gets_into_a_report():
    table = numbered(TEST, 500, "SECRET")
    result = audit(table, table)
    assert result.verdict == "invalid"
    assert "SECRET" not in str(result.to_dict())


def test_shared_groups():
    test, train = TEST | {"patient": np.arange(200) // 4}, TRAIN | {"patient": np.arange(600) // 4 + 45}
    found = finding(audit(test, train, group="patient"), "train_overlap")
    assert found.evidence == {"kind": "groups", "shared": 5, "total": 50}
    assert any("groups" in each for each in audit(test, TRAIN, group="patient").audit.not_checked)


def test_what_cannot_be_compared_is_not_called_apart():
    result = tolok.evaluate(TEST["truth"], TEST["pred"], train=np.ones((50, 3)))
    assert is_apart(result) is None
    assert any("shares no id or feature" in each for each in result.audit.not_checked)


def test_repeated_test_rows():
    test = stack(TEST, take(TEST, slice(12)))
    for train in (TRAIN, TRAIN["truth"]):
        assert finding(audit(test, train), "duplicate_rows").evidence == {
            "repeats": 12,
            "total": 212,
            "effect": pytest.approx(236 / 212),
        }


@pytest.mark.parametrize(
    ("content", "words"), [(None, "train.csv"), ("", "empty"), ("truth,x0\n", "no rows")]
)
def test_a_bad_training_file(cli, content, words):
    files = {"p.csv": "truth,pred\n1,1\n0,0\n"} | ({} if content is None else {"train.csv": content})
    ran = cli("eval p.csv --train train.csv", files)
    assert ran.status == 2
    assert words in ran.err
