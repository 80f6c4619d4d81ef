"""Types, sheets and layouts that other tools write."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import tolok
from tolok.io.readers.files import read_table
from tolok.io.readers.memory import collected_together, column_of

LABELS = {"truth": [0, 1] * 3, "pred": [0, 1, 1] * 2}
TIMES = pd.date_range("2024-01-31 21:00", periods=6, freq="h")


def doors(frame, folder):
    pq.write_table(table := pa.Table.from_pandas(frame), folder / "rows.parquet")
    return frame, table, table.to_pandas(types_mapper=pd.ArrowDtype), folder / "rows.parquet"


def sizes(data, by):
    slices = tolok.evaluate(data=data, by=by, intervals=False).to_dict()["slices"]
    return {each["value"]: each["n"] for each in slices}


@pytest.mark.parametrize("zone", ["+05:30", "-03:30", "Asia/Kolkata"])
def test_a_time_keeps_its_local_day(zone, tmp_path):
    for data in doors(pd.DataFrame({**LABELS, "at": TIMES.tz_localize(zone)}), tmp_path):
        assert tolok.evaluate(data=data).n == 6
        assert sizes(data, "at:month") == {"2024-01": 3, "2024-02": 3}


def test_the_hour_that_comes_twice_has_two_ids():
    times = pd.date_range("2024-10-26 22:30", periods=6, freq="h", tz="UTC").tz_convert("Europe/Berlin")
    assert any("the 6 groups" in note for note in tolok.evaluate(**LABELS, group=times).notes)


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "W", "W-WED", "D", "h", "min", "s"])
@pytest.mark.parametrize("start", ["1969-11-29", "2024-02-27"])
def test_periods_are_named_as_pandas_names_them(frequency, start, tmp_path):
    periods = pd.period_range(start, periods=6, freq=frequency).insert(2, pd.NaT)
    pd.DataFrame({"at": periods}).to_parquet(tmp_path / "rows.parquet")
    expected = [None if each is pd.NaT else str(each) for each in periods]
    assert read_table(tmp_path / "rows.parquet")["at"].values.to_list() == expected


@pytest.mark.parametrize("values", [pd.interval_range(0, 6, closed="left"), TIMES.to_period("M")])
def test_extension_types_slice_alike_through_every_door(values, tmp_path):
    for data in doors(pd.DataFrame({**LABELS, "x": values}), tmp_path):
        assert sizes(data, "x:each") == pd.Series(values).map(str).value_counts().to_dict()


def test_a_tensor_column_holds_scores():
    scores = np.array([[0.9, 0.1], [0.2, 0.8], [0.3, 0.7]] * 2)
    table = pa.table({"truth": LABELS["truth"], "score": pa.FixedShapeTensorArray.from_numpy_ndarray(scores)})
    expected = tolok.evaluate(LABELS["truth"], score=scores).to_dict()["metrics"]
    assert tolok.evaluate(data=table).to_dict()["metrics"] == expected


def test_bytes_reach_a_column_as_they_are():
    assert column_of(np.array([b"\xff\x01", b"\xfe\x01"]), "id").values.tolist() == [b"\xff\x01", b"\xfe\x01"]


def test_a_lazy_frame_is_run_once():
    keys = np.arange(100_000)
    rows = pl.LazyFrame({"user": keys, "truth": keys % 2, "pred": keys % 2}).unique()
    assert tolok.evaluate(data=rows, metrics="accuracy").to_dict()["metrics"]["accuracy"]["value"] == 1
    both = collected_together({name: rows.select(name) for name in ("truth", "pred")})
    assert both["truth"]["truth"].equals(both["pred"]["pred"])


def test_lazy_lists_line_up():
    users = np.arange(5000)
    lists = (
        pl.LazyFrame({"user": users, "item": users, "score": 1.0})
        .group_by("user", "item")
        .agg(pl.max("score"))
    )
    result = tolok.evaluate(pl.DataFrame({"user": users, "item": users}), lists, metrics="mrr")
    assert result.to_dict()["metrics"]["mrr"]["value"] == 1


def workbook(path, write, change=lambda sheet: sheet):
    with xlsxwriter.Workbook(made := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([("truth", "pred"), (1, 1), (0, 0), (1, 0), (0, 0)]):
            sheet.write_row(at, 0, row)
        write(sheet)
    with zipfile.ZipFile(made) as old, zipfile.ZipFile(path, "w") as new:
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if "worksheets" in part else old.read(part))
    return path


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?", ""])
@pytest.mark.parametrize("row", [2, 5])
def test_a_row_of_errors_is_an_error(error, row, tmp_path):
    def write(sheet):
        for column in range(2):
            sheet.write_formula(row, column, "=NA()", None, error)

    with pytest.raises(tolok.InputError, match=rf"row {row + 1}, column 'truth': the value is missing"):
        tolok.evaluate(data=workbook(tmp_path / "rows.xlsx", write))


def test_calculated_formulas_and_errors_in_other_columns_do_no_harm(tmp_path):
    def write(sheet):
        sheet.write_formula(1, 0, "=1", None, 1)
        sheet.write(0, 2, "note")
        sheet.write_formula(2, 2, "=NA()", None, "#N/A")

    assert tolok.evaluate(data=workbook(tmp_path / "rows.xlsx", write)).n == 4


@pytest.mark.parametrize("dimension", [b"", b'<dimension ref="A1:B5"/>'])
def test_a_far_cell_is_refused_whatever_the_dimension_says(dimension, tmp_path):
    path = workbook(
        tmp_path / "rows.xlsx",
        lambda sheet: sheet.write("XFD1048576", "x"),
        lambda sheet: re.sub(rb"<dimension[^>]*>", dimension, sheet),
    )
    with pytest.raises(tolok.InputError, match="reaches to XFD1048576"):
        tolok.evaluate(data=path)


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("names", [("truth", "pred"), ("animal", "guess")])
@pytest.mark.parametrize("values", [["cat", "big dog", "cat"], [1, 0, 10]])
def test_a_fixed_width_table_is_named_as_the_cause(index, names, values, tmp_path):
    frame = pd.DataFrame(dict(zip(names, (values * 4, values[::-1] * 4), strict=True)))
    (tmp_path / "rows.txt").write_text(frame.to_string(index=index))
    with pytest.raises(tolok.InputError, match="fixed-width"):
        tolok.evaluate(data=tmp_path / "rows.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("shift", range(3))
def test_json_is_known_in_any_encoding_wherever_the_first_look_ends(encoding, shift, tmp_path):
    text = " " * shift + '{"truth":"猫猫猫猫猫猫","pred":"犬犬犬犬犬犬"}\n' * 200
    (tmp_path / "rows").write_text(text, encoding=encoding)
    assert read_table(tmp_path / "rows").names == ("truth", "pred")
