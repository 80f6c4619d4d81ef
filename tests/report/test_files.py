import csv
import json
import multiprocessing
import os
from pathlib import Path

import polars as pl
import pytest

import tolok
from tests.report.results import screening
from tolok.engine.paths import short_names

DATA = {"p.csv": [("truth,pred", 1), ("1,1", 40), ("0,0", 50), ("0,1", 5), ("1,0", 5)]}
AS_JSON = json.dumps([{"truth": 1, "pred": 1}, {"truth": 0, "pred": 1}])


def test_one_run_writes_every_format_and_keeps_its_exit_status(cli):
    outputs = "--output out/r.JSON --output r.md --output r.xml --export mistakes=m.csv"
    ran = cli(f"check p.csv --require 'accuracy >= 95%' --format markdown {outputs}", DATA)
    assert ran.status == 1
    assert ran.out == Path("r.md").read_text("utf-8")
    assert json.loads(Path("out/r.JSON").read_text())["verdict"] == "fail"
    assert pl.read_csv("m.csv")["row"].to_list() == list(range(91, 101))
    assert sorted(os.listdir()) == ["m.csv", "out", "p.csv", "r.md", "r.xml"]


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--output r.pdf", ".html"),
        ("--output r.csv", "--export"),
        ("--output p.csv/r.html", "not a folder"),
        ("--output r.md --output ./r.md", "two outputs"),
        ("--export m.csv", "mistakes=worst.csv"),
        ("--export mistakes=m.html", ".parquet"),
        (f"--output {'x' * 300}.md", "cannot be written"),
    ],
)
def test_a_bad_output_is_refused_before_the_input_is_read(cli, option, said):
    ran = cli(f"eval p.csv {option}", {"p.csv": "no,usable\ncolumns,here\n"})
    assert ran.status == 2 and said in ran.err


def test_an_unknown_table_names_the_known_ones_and_writes_nothing(cli):
    ran = cli("eval p.csv --output r.md --export classes=c.csv --show mistake", DATA)
    assert ran.status == 2 and "Did you mean 'mistakes'" in ran.err and os.listdir() == ["p.csv"]


@pytest.mark.parametrize(
    "line",
    [
        "eval a.json --output a.json",
        "eval a.json --output link.json",
        "eval a.json --output hard.json",
        "eval a.json --baseline b.json --output b.json",
        "eval a.json --train b.json --output sub/../b.json",
        "eval a.json --config settings.json --output settings.json",
        "eval p.csv --export mistakes=p.csv",
        "eval *.csv --export mistakes=p.csv",
        "eval sub --output sub/c.json",
        "compare a.json b.json --output b.json",
        "check a.json --require 'accuracy > 0' --history new.jsonl --export metrics=new.jsonl",
    ],
)
def test_no_output_replaces_an_input(cli, tmp_path, line):
    cli(
        "--version", DATA | dict.fromkeys(["a.json", "b.json", "sub/c.json"], AS_JSON) | {"settings.json": ""}
    )
    os.symlink("a.json", "link.json")
    os.link("a.json", "hard.json")

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before, ran = contents(), cli(line)
    assert ran.status == 2 and "input" in ran.err and contents() == before


def test_save_spares_the_input_after_a_change_of_folder(tmp_path, monkeypatch):
    (tmp_path / "a.json").write_text(AS_JSON)
    monkeypatch.chdir(tmp_path)
    result = tolok.evaluate("a.json")
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(tolok.InputError, match="is an input"):
        result.save(tmp_path / "a.json")


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "r.md").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(tolok.InputError, match="No space left"):
        screening().save(path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "r.md").touch(0o600)
    screening().save(path)
    assert path.stat().st_mode & 0o777 == 0o600 and "INCONCLUSIVE" in path.read_text()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_can_save_a_page(tmp_path):
    page = screening().to_html()  # starts the threads that a child lacks
    worker = multiprocessing.get_context("fork").Process(target=screening().save, args=[tmp_path / "r.html"])
    worker.start()
    worker.join(60)
    worker.kill()
    assert (tmp_path / "r.html").read_text("utf-8") == page


def test_python_honours_the_output_option(tmp_path):
    tolok.evaluate([0, 1], [0, 1], output=tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text())["n"] == 2


def test_a_label_is_no_formula_in_csv_and_is_exact_in_parquet(tmp_path):
    labels = ["=1+1", "@SUM(A1)", "-1", "+cmd", "a,b"]
    result = tolok.evaluate(labels, labels[::-1])
    result.export("classes", tmp_path / "c.csv")
    result.export("classes", tmp_path / "c.parquet")
    with open(tmp_path / "c.csv", newline="") as file:
        assert {row["class"] for row in csv.DictReader(file)} == {"'=1+1", "'@SUM(A1)", "-1", "'+cmd", "a,b"}
    assert set(pl.read_parquet(tmp_path / "c.parquet")["class"]) == set(labels)


@pytest.mark.parametrize("extension", ["html", "json", "md", "xml"])
def test_a_report_holds_raw_rows_only_on_request(tmp_path, extension):
    screening().save(path := tmp_path / f"r.{extension}")
    assert "patient-" not in path.read_text("utf-8")
    tolok.evaluate([0, 1], [1, 1], id=["patient-0", "patient-1"], show="mistakes").save(path)
    assert "patient-0" in path.read_text("utf-8")


@pytest.mark.parametrize(
    "line",
    [
        "compare {0}/a/p.csv {0}/b/p.csv",
        "check --config {0}/tolok.toml --baseline {0}/b/p.csv --train {0}/b/p.csv --reference {0}/b/p.csv",
        "eval '{0}/*/p.csv'",
        "eval {0}/lists.csv --truth {0}/held.csv --task ranking",
    ],
)
def test_no_report_names_a_folder_of_the_machine(cli, tmp_path, line):
    files = {"a/p.csv": DATA["p.csv"], "b/p.csv": DATA["p.csv"]}
    files |= {"lists.csv": "user,item,rank\nu,i,1\n", "held.csv": "user,item\nu,i\n"}
    files["tolok.toml"] = 'predictions = "a/p.csv"\nrequire = "recall >= baseline"'
    outputs = [f"r.{extension}" for extension in ("html", "json", "md", "xml")]
    ran = cli(" --output ".join([line.format(tmp_path.as_posix()), *outputs]), files)
    assert ran.status != 2, ran.err
    for name in outputs:
        assert tmp_path.parent.name not in Path(name).read_text("utf-8")


def test_short_names_still_tell_the_inputs_apart(tmp_path):
    paths = [str(tmp_path / each) for each in ("old/p.csv", "new/p.csv", "data/truth.csv", "x/q.csv")]
    names = short_names([*paths, "q.csv"])
    assert [Path(each).as_posix() for each in names.values()] == [
        "old/p.csv",
        "new/p.csv",
        "truth.csv",
        "x/q.csv",
    ]


def test_an_unknown_table_is_refused_before_the_check_is_recorded(cli):
    ran = cli("check p.csv --require 'accuracy > 50%' --history h.jsonl --export roc=r.csv", DATA)
    assert ran.status == 2 and "no table 'roc'" in ran.err and os.listdir() == ["p.csv"]


def test_an_output_that_cannot_be_made_leaves_no_other(cli):
    scores = {"p.csv": "truth,score\n1,3\n0,-2\n", "q.csv": "truth,score\n1,5\n0,6\n"}
    ran = cli("compare p.csv q.csv --export metrics=m.csv --export changed=c.csv", scores)
    assert ran.status == 2 and "--threshold" in ran.err and sorted(os.listdir()) == ["p.csv", "q.csv"]


def test_a_table_without_rows_keeps_its_header(tmp_path):
    tolok.evaluate([0, 1], [0, 1]).export("mistakes", tmp_path / "m.csv")
    assert (tmp_path / "m.csv").read_text() == "row,truth,predicted\n"


def test_a_report_of_leaked_cases_names_none_of_them(cli):
    rows = "id,truth,pred\n" + "".join(f"patient-{at},{at % 2},{at % 2}\n" for at in range(60))
    outputs = "--output r.html --output r.json --output r.md --output r.xml"
    ran = cli(f"check p.csv --train t.csv --require 'f1 > 0.5' {outputs}", {"p.csv": rows, "t.csv": rows})
    assert ran.status == 4
    assert not any("patient-" in path.read_text("utf-8") for path in Path().glob("r.*"))
