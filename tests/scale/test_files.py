import gzip
import shutil

import numpy as np
import polars as pl
import pytest

import tolok
from tests.scale.tables import (
    assert_same,
    box_tables,
    predicted_rows,
    ranking_tables,
    scored_rows,
    shuffled,
    write_parts,
)


@pytest.fixture(params=["loaded", "streamed"])
def either_way(request):
    if request.param == "streamed":
        request.getfixturevalue("no_rows_kept")
    return request.param


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("make", [scored_rows, predicted_rows])
def test_a_folder_a_glob_and_a_list_equal_one_table(make, suffix, either_way, tmp_path, tolok_json):
    rows = make().sort("truth")
    folder = write_parts(rows, tmp_path / "rows", suffix)
    (folder / "_SUCCESS").touch()
    (folder / ".part-0.csv.crc").write_bytes(b"\0")
    expected = tolok.evaluate(data=rows, by="site").to_dict()
    for given in [folder], [folder / "*"], [tmp_path / "**" / f"*.{suffix}"], sorted(folder.glob("part*")):
        status, found = tolok_json("eval", *given, "--by", "site")
        assert status == 0
        assert_same(found, expected)
    assert (tolok.evaluate(data=folder).record.tallied) == (either_way == "streamed")


def test_files_as_different_tools_save_them(either_way, tmp_path):
    rows = scored_rows()
    rows[:300].write_csv(tmp_path / "a.csv", separator=";", decimal_comma=True)
    (tmp_path / "b.csv.gz").write_bytes(
        gzip.compress(rows[300:600, ::-1].rename(str.upper).write_csv().encode(), mtime=0)
    )
    rows[600:].write_parquet(tmp_path / "c.parquet")
    rows.clear().write_csv(tmp_path / "d.csv")
    assert_same(
        tolok.evaluate(data=tmp_path, by="site").to_dict(), tolok.evaluate(data=rows, by="site").to_dict()
    )


def test_one_large_file_is_streamed_unless_its_rows_are_needed(no_rows_kept, tmp_path, monkeypatch):
    monkeypatch.setattr("tolok.scale.choice.SMALL_TEXT", 0)
    rows, path = scored_rows(), tmp_path / "all.csv"
    rows.write_csv(path)
    streamed = tolok.evaluate(data=path, group="patient")
    assert streamed.record.tallied
    assert_same(streamed.to_dict(), tolok.evaluate(data=rows, group="patient").to_dict())
    assert tolok.evaluate(data=path, train=path, require="f1 >= 0.1").verdict == "invalid"
    assert tolok.evaluate(data=path, baseline=path).comparisons


@pytest.mark.parametrize("extension", ["html", "md", "json", "xml"])
@pytest.mark.parametrize(
    ("make", "target"),
    [(scored_rows, "log_loss <= 0.9"), (scored_rows, "f1 >= 0.7"), (predicted_rows, "mae <= 0.81")],
)
def test_reports_need_no_rows(make, target, extension, no_rows_kept, tmp_path):
    result = tolok.evaluate(
        data=write_parts(make(), tmp_path / "rows"), require=target, by="site", metrics=target.split()[0]
    )
    result.save(tmp_path / f"report.{extension}")
    assert target.split()[0] in (tmp_path / f"report.{extension}").read_text(encoding="utf-8")
    assert str(result).startswith(result.verdict.upper())


def test_a_bad_cell_is_named_by_its_file_and_line(either_way, tmp_path):
    rows = scored_rows().with_columns(pl.when(pl.col("id") != "case-0-650").then("score"))
    with pytest.raises(tolok.InputError, match=r"part-2\.csv, line 202, column 'score'"):
        tolok.evaluate(data=write_parts(rows, tmp_path))


def test_a_file_without_the_column_is_named(either_way, tmp_path):
    scored_rows(seed=1).drop("score").write_csv(write_parts(scored_rows(), tmp_path) / "part-9.csv")
    with pytest.raises(tolok.InputError, match=r"part-9\.csv has no column"):
        tolok.evaluate(data=tmp_path)


def test_a_file_may_count_only_once(either_way, tmp_path, tolok_json):
    folder = write_parts(predicted_rows(), tmp_path)
    assert "is given twice" in tolok_json("eval", folder, folder / "part-1.csv")[1]
    shutil.copy(folder / "part-1.csv", folder / "part-1 (copy).csv")
    assert "hold the same cases" in tolok_json("eval", folder)[1]


def test_files_too_plain_to_tell_apart_are_no_copies(tmp_path):
    write_parts(pl.DataFrame({"truth": np.arange(40) % 2, "pred": 1}), tmp_path)
    assert tolok.evaluate(data=tmp_path).n == 40


def test_nothing_to_read(either_way, tmp_path, tolok_json):
    assert "No file matches" in tolok_json("eval", tmp_path / "*.csv")[1]
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("truth,pred\n")
    assert "no rows" in tolok_json("eval", tmp_path)[1]


def test_the_truth_may_be_in_parts_of_its_own(either_way, tmp_path):
    rows = scored_rows()
    truth, scores = (
        write_parts(rows.drop("score"), tmp_path / "a", parts=3),
        write_parts(shuffled(rows["id", "score"]), tmp_path / "b"),
    )
    assert_same(tolok.evaluate(truth, scores).to_dict(), tolok.evaluate(data=rows).to_dict())


@pytest.mark.parametrize("make", [ranking_tables, box_tables])
def test_users_and_images_may_span_files(make, either_way, tmp_path):
    folders = [write_parts(each, tmp_path / str(at), parts=3) for at, each in enumerate(make())]
    assert_same(tolok.evaluate(*folders).to_dict(), tolok.evaluate(*make()).to_dict())


def test_an_output_never_replaces_a_part(tmp_path, tolok_json):
    part = write_parts(scored_rows(), tmp_path) / "part-1.csv"
    before = part.read_bytes()
    assert tolok_json("eval", tmp_path / "*.csv", "--export", f"classes={part}")[0] == 2
    assert part.read_bytes() == before


@pytest.mark.parametrize("option", ["--train", "--reference"])
@pytest.mark.parametrize("given", ["other", "other/*.csv"])
def test_training_and_production_rows_may_lie_in_parts(tmp_path, monkeypatch, tolok_json, option, given):
    monkeypatch.chdir(tmp_path)
    scored_rows().write_csv("test.csv")
    other = pl.concat([scored_rows(seed=1), scored_rows().head(200)]).with_columns(site=pl.lit("north"))
    other.write_csv("other.csv")
    write_parts(other, tmp_path / "other")
    found, expected = (tolok_json("eval", "test.csv", option, each)[1] for each in (given, "other.csv"))
    assert expected["findings"]
    assert [each["message"].replace(given, "other.csv") for each in found["findings"]] == [
        each["message"] for each in expected["findings"]
    ]


def test_compare_takes_folders_and_globs(tmp_path, monkeypatch, tolok_json):
    monkeypatch.chdir(tmp_path)
    old = scored_rows()
    for name, rows in ("old", old), ("new", old.with_columns(pl.col("score") ** 2).reverse()):
        rows.write_csv(f"{name}.csv")
        write_parts(rows, tmp_path / name)
    found, expected = (tolok_json("compare", *each)[1] for each in (("old", "new/*"), ("old.csv", "new.csv")))
    assert_same(found, expected)
    assert [each["difference"] for each in found["comparisons"]] == [
        each["difference"] for each in expected["comparisons"]
    ]
