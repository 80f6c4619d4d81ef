import csv
import gzip
import io
import pickle
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolok.common.errors import InputError
from tolok.io.readers import delimited, files, text
from tolok.io.readers.files import read_batches, read_table

HINTS = ("id", "truth", "pred", "score", "label")
CLEAN = "id,truth,pred\n007,café,dog\n7,dog,dog\n08,owl,café\n"
CELLS = {"id": ["007", "7", "08"], "truth": ["café", "dog", "owl"], "pred": ["dog", "dog", "café"]}


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("delimited")

    def save(content, name="p.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


def cells(table, names=None):
    return {name: table[name].values.to_list() for name in names or table.names}


def lines(table):
    return [int(table.where(row).rpartition(" ")[2]) for row in range(len(table))]


SAVED = {
    "semicolons": (CLEAN.replace(",", ";"), [2, 3, 4]),
    "tabs": (CLEAN.replace(",", "\t"), [2, 3, 4]),
    "bars": (CLEAN.replace(",", "|"), [2, 3, 4]),
    "blanks as separators": (CLEAN.replace(",", " "), [2, 3, 4]),
    "declared separator": ("sep=:\n" + CLEAN.replace(",", ":"), [3, 4, 5]),
    "crlf": (CLEAN.replace("\n", "\r\n"), [2, 3, 4]),
    "cr": (CLEAN.replace("\n", "\r"), [2, 3, 4]),
    "cr cr lf": (CLEAN.replace("\n", "\r\r\n"), [2, 3, 4]),
    "no last line end": (CLEAN.rstrip(), [2, 3, 4]),
    "bom": ("\ufeff" + CLEAN, [2, 3, 4]),
    "utf-16": (CLEAN.encode("utf-16"), [2, 3, 4]),
    "windows-1252": (CLEAN.encode("cp1252"), [2, 3, 4]),
    "gzip": (gzip.compress(CLEAN.encode(), mtime=0), [2, 3, 4]),
    "title": ("Results, final\n\n" + CLEAN, [4, 5, 6]),
    "padded title": ("Results,,\nRun:,17,\n,,\n" + CLEAN, [5, 6, 7]),
    "comment": ("# made by a script\n" + CLEAN, [3, 4, 5]),
    "numpy header": ("# " + CLEAN, [2, 3, 4]),
    "empty rows": (CLEAN.replace("\n", "\n\n,,\n"), [4, 7, 10]),
    "spaces": (CLEAN.replace(",", " , "), [2, 3, 4]),
    "spaces before quotes": (CLEAN.replace(",dog", ', "dog"'), [2, 3, 4]),
    "separator ends every row": (CLEAN.replace("\n", ",\n"), [2, 3, 4]),
    "separator ends the header": (CLEAN.replace("\n", ",\n", 1), [2, 3, 4]),
    "separator ends the data": (CLEAN.replace("\n", ",\n").replace("pred,", "pred"), [2, 3, 4]),
    "pandas index": (",id,truth,pred\n0,007,café,dog\n1,7,dog,dog\n2,08,owl,café\n", [2, 3, 4]),
    "r row names": ('"id","truth","pred"\n"a",007,café,dog\n"b",7,dog,dog\n"c",08,owl,café\n', [2, 3, 4]),
    "starts like zlib": ("x^2,id,truth,pred\n0,007,café,dog\n1,7,dog,dog\n4,08,owl,café\n", [2, 3, 4]),
}


@pytest.mark.parametrize("hints", [HINTS, ()], ids=["expected names", "other names"])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_cells_and_its_own_lines(save, form, hints):
    if not hints and form in ("blanks as separators", "padded title"):
        hints = ("truth", "pred")  # only the names can settle these
    content, expected = SAVED[form]
    table = read_table(save(content), hints)
    assert cells(table, CELLS) == CELLS
    assert lines(table) == expected
    batches = list(read_batches(save(content), CELLS, hints, rows=2))
    assert [cell for batch in batches for cell in batch["pred"].values] == CELLS["pred"]
    assert [line for batch in batches for line in lines(batch)] == expected


def test_notes_tell_what_was_inferred_and_nothing_else(save):
    assert read_table(save(CLEAN), HINTS).notes == []
    path = save(("Title\n\n" + CLEAN.replace(",", ";")).encode("cp1252"))
    assert read_table(path, HINTS).notes == [
        f"{path}: read as Windows-1252, separated by ';', header on line 3"
    ]


CELL = st.text(alphabet='ab1,;"\n\t|é ', max_size=5).map(lambda middle: f"x{middle}y")


@given(
    st.lists(st.lists(CELL, min_size=3, max_size=3) | st.sampled_from([[], ["", "", ""]]), max_size=12),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_cells_and_lines_agree_with_what_the_csv_module_wrote(save, rows, separator, quoting, ending):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, quoting=quoting, lineterminator=ending)
    writer.writerow(["id", "truth", "pred"])
    starts = []
    for row in rows:
        starts += [out.getvalue().count("\n") + 1] * any(row)
        writer.writerow(row)
    table = read_table(save(out.getvalue()), HINTS)
    assert [list(row) for row in zip(*cells(table).values(), strict=True)] == [
        row for row in rows if any(row)
    ]
    assert lines(table) == starts


@pytest.mark.parametrize("at", [0, 50, 99])
@pytest.mark.parametrize("row", ["1,1", "1,1,1,1", "123456789,123456789", '"1",1', "1,1,1,,1"])
def test_a_ragged_row_is_refused_with_its_line(save, at, row):
    rows = ["12345,1,0"] * 100
    rows[at] = row
    with pytest.raises(InputError, match=f"line {at + 2}: the row has"):
        read_table(save("id,truth,pred\n" + "\n".join(rows)), HINTS)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("truth,pred\n1,0,5\n2,0,7\n1,0,2\n", "line 2: the row has 3 cells"),
        ('truth,pred\na,a\nb,"b\na,a\n', "line 3: a quote opens"),
        ('truth\ttext\na\t"Well\nb\tfine\na\t"So" it is\n', "line 2: a quote opens"),
        ("id,truth,pred\na,1,2\nb,3,4\nTotal,4,6\n", "line 4: 'Total' looks like a row of totals"),
        (b"\x80\x04\x95abc", "pickle"),
        (b"\x93NUMPY\x01\x00", "NumPy"),
        (b"\x28\xb5\x2f\xfd\x00", "compressed"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(40), "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "damaged gzip"),
    ],
)
def test_bad_files_are_refused(save, content, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content), HINTS)
    with pytest.raises(InputError, match=message):
        list(read_batches(save(content), [], HINTS))


def test_a_quote_inside_a_cell_is_a_character(save):
    table = read_table(save('truth,pred\n12" disc,a\nb,7" disc\n'), HINTS)
    assert cells(table) == {"truth": ['12" disc', "b"], "pred": ["a", '7" disc']}


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ("cat\ndog\ndog\n", "value", ["cat", "dog", "dog"]),
        ("1\n0\n\n", "value", ["1", "0"]),
        ("label\ncat\n", "label", ["cat"]),
        ("label\nother\nlabel\n", "value", ["label", "other", "label"]),
        ("price\n1.5\n2\n", "price", ["1.5", "2"]),
        ("NaN\n1.5\n2\n", "value", ["NaN", "1.5", "2"]),
        ("score\n0,5\n0,25\n1\n", "score", ["0,5", "0,25", "1"]),
        ("label\na;b\nb;c\na\n", "label", ["a;b", "b;c", "a"]),
        ('label\ncat\n""\ndog\n', "label", ["cat", None, "dog"]),
        ("big cat\ndog, small\nowl\n", "value", ["big cat", "dog, small", "owl"]),
    ],
)
def test_one_column(save, content, name, expected):
    table = read_table(save(content), HINTS)
    assert cells(table) == {name: expected}
    assert table.has_header == (name != "value")


def test_a_first_line_that_may_be_header_or_label_is_refused_until_named(save):
    path = save("species\n" + "cat\ndog\n" * 15)
    with pytest.raises(InputError, match="header or a rare label"):
        read_table(path, HINTS)
    assert len(read_table(path, ["species"])) == 30


def test_numbers_without_a_header_lose_no_row(save):
    table = read_table(save("0,1\n1,1\n"), HINTS)
    assert (len(table), table.has_header) == (2, False)


def test_a_repeated_name_is_refused_only_when_used(save):
    table = read_table(save("truth,x,x\n1,2,3\n"), HINTS)
    assert cells(table, ["truth"]) == {"truth": ["1"]}
    with pytest.raises(InputError, match="2 columns named 'x'"):
        table["x"]


def test_lines_survive_reordering(save):
    table = read_table(save('Title\nid,truth\n1,"a\nb"\n\n2,c\n3,d\n'), HINTS)
    assert table.take([2, 1, 0]).take(slice(1, 3))["truth"].where(0).endswith("line 6, column 'truth'")
    assert table["truth"].take([False, False, True]).where(0).endswith("line 7, column 'truth'")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_batches_equal_the_whole_across_many_blocks(save, encoding, pack):
    rows = [f'{row},"two\nlines",a\n\n' if row % 7 else f"{row},b,c\n" for row in range(15_000)]
    path = save(pack(("id,truth,pred\n" + "".join(rows) + "-1,é,é\n".replace("é", "café")).encode(encoding)))
    whole, batches = read_table(path, HINTS), list(read_batches(path, ["id", "truth"], HINTS, rows=1000))
    assert max(map(len, batches)) <= 1000
    assert [cell for batch in batches for cell in batch["truth"].values] == whole["truth"].values.to_list()
    assert [line for batch in batches for line in lines(batch)] == lines(whole)
    assert len(whole) == 15_001


def test_a_header_alone_gives_one_empty_batch(save):
    (batch,) = read_batches(save("truth,pred\n"), ["truth"], HINTS)
    assert cells(batch) == {"truth": [], "pred": []}


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode(), mtime=0))))
    assert cells(read_table("-", HINTS)) == cells(read_table("-", HINTS)) == CELLS


@pytest.mark.parametrize("content", ["a ~{ab~} +AGE-", "a,b\n" * 100_000 + "é", '<meta charset="koi8-r">é'])
def test_utf8_is_never_misread(save, content):
    assert text.read_text(save(content)) == content


def test_paths_that_are_no_local_files(tmp_path):
    with pytest.raises(InputError, match="is a URL"):
        read_table("file:///p.csv")
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Cannot read"):
            read_table(path)


def test_limits(save, monkeypatch):
    monkeypatch.setattr(text, "MOST_DECOMPRESSED_BYTES", 1000)
    with pytest.raises(InputError, match="decompresses to more than"):
        read_table(save(gzip.compress(b"1,1\n" * 1000, mtime=0)))
    with pytest.raises(InputError, match="more than 100,000 columns"):
        read_table(save("a," * 100_001 + "\n"))
    monkeypatch.setattr(delimited, "MOST_ROW_BYTES", 1 << 17)
    with pytest.raises(InputError, match="line 2: the row is longer"):
        list(read_batches(save('truth,pred\n1,"' + "1,1\n" * 100_000), [], HINTS))


def test_a_table_pickles_with_the_columns_that_were_read(save):
    table = read_table(save("Title\n" + CLEAN), HINTS).take([2, 0])
    table.load(["pred"])
    copy = pickle.loads(pickle.dumps(table))
    assert (cells(copy), lines(copy), copy.notes) == ({"pred": ["café", "dog"]}, [5, 3], table.notes)


@pytest.mark.parametrize("saved", SAVED)
def test_a_large_file_is_read_in_place_with_the_same_result(save, monkeypatch, saved):
    monkeypatch.setattr(files, "MAPPED_BYTES", 0)
    content, numbers = SAVED[saved]
    table = read_table(save(content, "p[1].csv"), HINTS)
    assert (cells(table, CELLS), lines(table)) == (CELLS, numbers)


def test_a_file_that_is_read_in_place_may_not_change(save, monkeypatch):
    monkeypatch.setattr(files, "MAPPED_BYTES", 0)
    table = read_table(save(CLEAN), HINTS)
    save(CLEAN.replace("owl", "wren"))
    with pytest.raises(InputError, match="has changed"):
        table.load(["truth"])


@pytest.mark.parametrize("cells_in_row", [299, 301])
def test_a_ragged_row_among_wide_ones(save, cells_in_row):
    rows = [[f"c{at}" for at in range(300)], *[["0.25"] * 300] * 3, ["0.25"] * cells_in_row, ["0.25"] * 300]
    with pytest.raises(InputError, match=f"line 5: the row has {cells_in_row} cells"):
        read_table(save("\n".join(map(",".join, rows))))


@given(
    rows=st.lists(st.lists(st.text("ab 1é", max_size=9), min_size=40, max_size=40), min_size=1, max_size=6),
    wanted=st.sets(st.integers(0, 39), min_size=1, max_size=5),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
    is_ended=st.booleans(),
    piece=st.sampled_from([50, 700, 1 << 21]),
)
def test_a_few_columns_of_a_wide_file_are_the_cells_that_were_written(
    save, rows, wanted, ending, is_ended, piece
):
    rows = [["x", *row[1:]] for row in rows]
    names = ["truth", *(f"c{at}" for at in range(1, 40))]
    path = save(("\ufeff" + ending.join(map(",".join, [names, *rows])) + ending * is_ended).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_PIECE_BYTES", piece)
        table = read_table(path, HINTS)
        table.load(names[at] for at in wanted)
    for at in wanted:
        assert table[names[at]].values.to_list() == [row[at].strip() or None for row in rows]


@pytest.mark.parametrize("odd", ["1,2,3", '"a\nb",1\n1'])
def test_a_ragged_row_is_found_in_any_piece_of_a_large_file(save, monkeypatch, odd):
    monkeypatch.setattr(delimited, "_PIECE_BYTES", 64)
    for before in range(0, 60, 7):
        path = save("truth,pred\n" + "10,11\n" * before + odd + "\n" + "10,11\n" * 60)
        with pytest.raises(InputError, match=f"line {before + 2 + odd.count(chr(10))}:"):
            read_table(path, HINTS)
