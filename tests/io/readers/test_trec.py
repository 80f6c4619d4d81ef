import contextlib
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tolok
from tolok.tasks.ranking.formats import trec
from tolok.tasks.ranking.formats.trec import QRELS, RUN, read_trec, trec_layout

CLEAN = 'q1 Q0 doc#1 1 2.5 tag\nq1 Q0 "é,; 2 1e-3 tag\nq#2 Q0 007 1 -4 tag\n'
ROWS = [("q1", "doc#1", 2.5), ("q1", '"é,;', 0.001), ("q#2", "007", -4.0)]
JUDGED = "q1 0 doc#1 1\nq#2 0 007 2\n"

SAVED = {
    "clean": CLEAN.encode(),
    "tabs and spaces": CLEAN.replace(" ", "\t  ").encode(),
    "indented": (" " + CLEAN.replace("\n", " \n\t")).encode(),
    "Windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "old Mac": CLEAN.replace("\n", "\r").encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "no last line feed": CLEAN.strip().encode(),
    "no tags": CLEAN.replace(" tag", "").encode(),
    "extra fields": CLEAN.replace("tag", "tag 1 more # words", 2).encode(),
    "comments and gaps": ("# a run\n\n" + CLEAN.replace("\n", "\n \n  # next\n")).encode(),
    "a header": ("qid Q0 docno rank score tag\n" + CLEAN).encode(),
    "a header below a comment": ("# a run\nqid Q0 docno rank score tag\n" + CLEAN).encode(),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


def saved(folder, content, name="run"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def rows_of(table):
    query, item, value = (table[name].values for name in table.names)
    return list(zip(query, item, map(float, value), strict=True))


@pytest.mark.parametrize("block", [32, trec.BLOCK])
@pytest.mark.parametrize("way", SAVED)
def test_a_run_however_it_was_saved(tmp_path, monkeypatch, way, block):
    monkeypatch.setattr(trec, "BLOCK", block)
    path = saved(tmp_path, SAVED[way])
    assert trec_layout(path, RUN) is RUN
    assert rows_of(read_trec(path, RUN)) == ROWS


def test_the_score_orders_a_run_and_never_its_rank(tmp_path):
    run = saved(tmp_path, "q1 Q0 x 1 0,1 t\nq1 Q0 doc#1 2 0,9 t\n")
    assert tolok.evaluate(saved(tmp_path, "q1 0 doc#1 1\n", "qrels"), run)["mrr"].value == 1


@pytest.mark.parametrize(
    ("text", "expected", "layout"),
    [
        ("1 0 d 1\n", QRELS, QRELS),
        ("1 Q0 d -1\n", QRELS, QRELS),
        ("1 4.5 d 2\n1 0.5 e 0\n", QRELS, QRELS),
        ("1 0 d 1 0.5 judge\n", QRELS, QRELS),
        ("1 0 d 1 0.5 tag\n", RUN, RUN),
        ("1 Q0 d 1 0.5 tag\n", QRELS, RUN),
        ("196\t242\t3\t881250949\n", QRELS, None),
        ("user item rank score\n1 0 1 0.5\n", RUN, None),
        ("truth,pred\n1,0\n", RUN, None),
        ("Results of run 2\ntruth,pred\n1,0\n", RUN, None),
        ("", RUN, None),
    ],
)
def test_the_first_lines_tell_the_kind(tmp_path, text, expected, layout):
    assert trec_layout(saved(tmp_path, text), expected) is layout


@pytest.mark.parametrize("block", [32, trec.BLOCK])
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("q1 Q0 d 3", "line 6: too few fields"),
        ("q1 Q0 d 3 high tag", "line 6.*'high' is not a number"),
        ("q1 Q0 d 3 nan tag", "line 6.*missing"),
        ("q1 Q0 doc#1 3 1 tag", "line 6.*'doc#1' is twice.*line 2"),
    ],
)
def test_errors_give_the_true_line(tmp_path, monkeypatch, line, message, block):
    monkeypatch.setattr(trec, "BLOCK", block)
    run = saved(tmp_path, f"# comment\r\n{CLEAN}\n{line}\n")
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate(saved(tmp_path, JUDGED, "qrels"), run)


def test_swapped_files_are_named(tmp_path):
    with pytest.raises(tolok.InputError, match="qrels go with --truth"):
        tolok.evaluate(saved(tmp_path, CLEAN), saved(tmp_path, JUDGED, "qrels"))


words = st.text("ab#'\"\\,é7", min_size=1, max_size=4)
gaps = st.text(" \t\v\f", min_size=1, max_size=3)


@given(st.lists(st.tuples(words, words, st.floats(allow_nan=False), gaps, st.sampled_from(["\n", "\r\n\n"]))))
def test_fields_are_those_that_python_splits(tmp_path, lines):
    text = CLEAN + "".join(
        gap.join([q, "Q0", doc, "1", repr(score), "t"]) + end for q, doc, score, gap, end in lines
    )
    expected = [line[:3] for line in lines if not line[0].startswith("#")]
    assert rows_of(read_trec(saved(tmp_path, text), RUN)) == ROWS + expected


@given(st.booleans(), st.integers(0, 70), st.integers(0, 9), st.binary(max_size=4))
def test_damage_gives_a_result_or_an_input_error(tmp_path, in_run, at, lost, added):
    files = [JUDGED.encode(), CLEAN.encode()]
    files[in_run] = files[in_run][:at] + added + files[in_run][at + lost :]
    with contextlib.suppress(tolok.InputError):
        result = tolok.evaluate(
            saved(tmp_path, files[0], "qrels"), saved(tmp_path, files[1]), intervals=False
        )
        assert 0 <= result["map"].value <= 1


@given(st.lists(st.from_regex(r"-?([0-9]{1,17}\.?[0-9]{0,17}|\.[0-9]{1,17})", fullmatch=True), min_size=1))
def test_scores_are_rounded_as_python_rounds_them(tmp_path, scores):
    path = saved(tmp_path, "".join(f"q Q0 d 1 {score} t\n" for score in scores))
    assert [row[2] for row in rows_of(read_trec(path, RUN))] == list(map(float, scores))


@pytest.mark.parametrize("numbers", [(1, 2, 1), (0, 1, 0), (2.5, 1, 7)])
def test_a_run_of_three_columns(tmp_path, numbers):
    run = saved(tmp_path, "1\t70\t{}\n1\t8\t{}\n2\t9\t{}\n".format(*numbers))
    assert tolok.evaluate(saved(tmp_path, "1\t0\t8\t1\n2\t0\t9\t1\n", "qrels"), run)["mrr"].value == 0.75
    assert tolok.evaluate({1: [8], 2: [9]}, run, task="ranking")["mrr"].value == 0.75


def test_a_third_column_of_falling_whole_numbers_is_in_doubt(tmp_path):
    with pytest.raises(tolok.InputError, match="ranks or scores"):
        tolok.evaluate(saved(tmp_path, "1 0 8 1\n", "qrels"), saved(tmp_path, "1 7 2\n1 8 1\n"))
