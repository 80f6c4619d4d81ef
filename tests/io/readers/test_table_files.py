import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from tolok.common.errors import InputError
from tolok.io.columns.dates import to_dates
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.label_sets import encode_label_sets, holds_label_sets
from tolok.io.columns.labels import encode_labels
from tolok.io.columns.numbers import kind_of, to_floats
from tolok.io.readers.files import read_batches, read_table

HINTS = ("id", "truth", "score")
DATA = {"id": ["007", "7", "a", "b"], "truth": [1, 0, 0, 1], "score": [0.25, 1.2345678901234e-12, 3.0, -0.1]}
FRAME = pl.DataFrame(DATA)


def written(write):
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def workbook(*sheets, hidden=()):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        for at, (corner, rows) in enumerate(sheets):
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(corner[0] + number, corner[1], row)
            if at in hidden:
                sheet.hide()
    return out.getvalue()


ROWS = [list(DATA), *FRAME.rows()]
FILES = {
    "p.csv": FRAME.write_csv().encode(),
    "p.csv.gz": gzip.compress(FRAME.write_csv().encode(), mtime=0),
    "p[1]*.parquet": written(FRAME.write_parquet),
    "p.parquet.gz": gzip.compress(written(FRAME.write_parquet), mtime=0),
    "p.arrow": written(FRAME.write_ipc),
    "p.feather": written(pd.DataFrame(DATA).to_feather),
    "p.arrows": written(FRAME.write_ipc_stream),
    "p.jsonl": FRAME.write_ndjson().encode(),
    "lists.json": json.dumps(DATA, indent=1).encode("utf-16"),
    "wrapped.json": json.dumps({"model": "m", "rows": FRAME.to_dicts()}).encode(),
    "p.xlsx": workbook(((0, 0), ROWS)),
} | {
    f"{orient}.json": pd.DataFrame(DATA)
    .to_json(orient=orient, double_precision=15)
    .encode()
    .replace(b"0.000000000001235", b"1.2345678901234e-12")
    for orient in ("records", "columns", "index", "split", "table")
}


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save(content, name):
        (folder / name).write_bytes(content)
        return folder / name

    return save


@pytest.mark.parametrize("named", [True, False], ids=["own name", "no extension"])
@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_columns(save, name, named):
    table = read_table(save(FILES[name], name.replace("*", "") if named else "data"), HINTS)
    (ids,) = encode_keys(table["id"])
    assert [ids.names[code] for code in ids.codes] == DATA["id"]
    assert encode_labels(table["truth"]).codes[0].tolist() == DATA["truth"]
    assert to_floats(table["score"]).tolist() == DATA["score"]


@pytest.mark.parametrize("write", [pl.DataFrame.write_parquet, pl.DataFrame.write_ipc])
def test_batches_of_binary_files_know_their_rows(tmp_path, write):
    write(pl.DataFrame({"score": np.arange(25.0), "other": 1}), tmp_path / "p")
    batches = list(read_batches(tmp_path / "p", ["score"], rows=10))
    assert np.concatenate([to_floats(batch["score"]) for batch in batches]).tolist() == list(range(25))
    assert batches[2]["other"].where(1).endswith("p, row 22, column 'other'")


def test_json_lines_name_the_line(save):
    table = read_table(save(b'{"score": 1}\n\n{"score": NaN}\n', "p.jsonl"))
    with pytest.raises(InputError, match="line 3, column 'score'"):
        to_floats(table["score"])
    with pytest.raises(InputError, match="line 3: this is not valid JSON"):
        read_table(save(b'{"score": 1}\n\n{"score": \n', "p.jsonl"))


def test_a_json_key_that_appears_late_is_a_column(save):
    table = read_table(save(json.dumps([{"a": 1}] * 500 + [{"a": 0.5, "b": 2}]).encode(), "p.json"))
    assert table.names == ("a", "b")
    assert to_floats(table["a"])[-1] == 0.5


def test_json_that_maps_ids_to_labels(save):
    table = read_table(save(b'{"a.png": "cat", "b.png": "dog"}', "p.json"))
    assert [list(table[name].values) for name in ("id", "label")] == [["a.png", "b.png"], ["cat", "dog"]]


def test_deep_json_is_refused(save):
    with pytest.raises(InputError, match="nested too deeply"):
        read_table(save(b"[" * 100_000, "p.json"))


def test_a_sheet_is_found_behind_notes_and_below_a_title(save):
    rows = [["Results"], [], ROWS[0], ROWS[1], [], *ROWS[2:]]
    path = save(workbook(((0, 0), [["Read me"]]), ((2, 1), rows), ((0, 0), ROWS), hidden=[2]), "p.xlsx")
    table = read_table(path, HINTS)
    assert to_floats(table["score"]).tolist() == DATA["score"]
    assert table.where(1) == f"{path}, row 8"
    assert table.notes == [f"{path}: sheet 'Sheet2', header on row 5"]


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ([((0, 0), ROWS), ((0, 0), ROWS)], "several sheets"),
        ([((0, 0), [])], "is empty"),
        ([((0, 0), [*ROWS, ["Total", 2, 3.15]])], "row 6: 'Total'"),
        ([((100_000, 1000), ROWS)], "the limit"),
    ],
)
def test_doubtful_workbooks_are_refused(save, sheets, message):
    with pytest.raises(InputError, match=message):
        read_table(save(workbook(*sheets), "p.xlsx"), HINTS)


PIECES = [
    b"",
    b'"',
    b",",
    b";",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"[",
    b"{}",
    b"[[1]]",
    b"null",
    b"1e999",
    b" ",
    b"%",
]


def use(column):
    for read in (
        kind_of,
        to_floats,
        to_dates,
        encode_labels,
        encode_keys,
        holds_label_sets,
        encode_label_sets,
    ):
        try:
            read(column)
        except InputError as error:
            assert str(error)


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(FILES)),
    st.lists(
        st.tuples(st.floats(0, 1), st.sampled_from([0, 0, 1, 3, 10_000]), st.sampled_from(PIECES)), max_size=3
    ),
)
def test_a_damaged_file_gives_columns_or_an_input_error(save, name, damage):
    data = FILES[name]
    for place, cut, piece in damage:
        at = int(place * len(data))
        data = data[:at] + piece + data[at + cut :]
    try:
        table = read_table(save(data, name.replace("*", "")), HINTS)
        columns = [table[name] for name in table.names]
    except InputError:
        return
    for column in columns:
        assert len(column) == len(table)
        use(column)
