"""Answers in several files, tallies or batches: two models are refused, and samples of one are pooled."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tolok
from tolok.common.settings import Settings
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.files import read_batches
from tolok.tasks.graded.merging import MERGER
from tolok.tasks.graded.reading import read

HARNESSES = Path(__file__).parent / "harnesses"


def written(tables, folder):
    paths = [folder / f"{name}.csv" for name in "ab"[: len(tables)]]
    for table, path in zip(tables, paths, strict=True):
        table.write_csv(path)
    return paths


def whole(tables, folder):
    return tolok.evaluate(data=written(tables, folder), grade_col="grade")


def tallies(tables, folder):
    """Each job gives its file the same name."""
    for at, table in enumerate(tables):
        tolok.evaluate(data=written([table], folder), grade_col="grade", save_tally=folder / f"{at}.tally")
    return tolok.evaluate(data=folder / "*.tally")


def batches(tables, folder, size=25):
    running = tolok.Evaluator(grade_col="grade")
    for table in tables:
        for batch in table.iter_slices(size):
            running.update(data=batch)
    return running.result()


def evaluators(tables, folder):
    running = [tolok.Evaluator(grade_col="grade") for _ in tables]
    for each, table in zip(running, tables, strict=True):
        each.update(data=table)
    return running[0].merge(*running[1:]).result()


DOORS = [whole, tallies, batches, evaluators]


def model(period, beside=None):
    """100 questions, of which every `period`th fails. Each has a row for each value `beside` it."""
    table = pl.DataFrame({"id": np.arange(100), "grade": 1 * (np.arange(100) % period > 0)})
    return table.join(pl.DataFrame(beside), how="cross", maintain_order="left") if beside else table


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize(
    "beside", [None, {"sample": [0, 1]}, {"seed": [42]}, {"criterion": ["tone", "facts"]}]
)
def test_two_models_are_not_samples_of_one(door, beside, tmp_path):
    with pytest.raises(tolok.InputError, match=r"earlier (file|batch) answers too.*tolok compare"):
        door([model(50, beside), model(2, beside)[:-1]], tmp_path)


@pytest.mark.parametrize("sizes", [(32, 8), (1, 1), (200, 16), (7, 200)])
@pytest.mark.parametrize("beside", [None, {"other": [0, 1]}])
def test_two_models_are_refused_whatever_their_batches(sizes, beside):
    running = tolok.Evaluator(grade_col="grade")
    tables = model(50, beside), model(2).sample(fraction=0.8, shuffle=True, seed=0)
    for table, size in zip(tables, sizes, strict=True):
        for batch in table.select("id", "grade").iter_slices(size):
            running.update(data=batch)
    with pytest.raises(tolok.InputError, match="earlier batch answers too"):
        running.result()


@pytest.mark.parametrize("door", DOORS)
def test_a_column_says_that_parts_are_samples(door, tmp_path):
    result = door([model(50, {"seed": [1]}), model(2, {"seed": [2]})], tmp_path)
    assert (result.n, result["mean"].value) == (100, pytest.approx(0.74))


@pytest.mark.parametrize("door", DOORS)
def test_a_column_says_that_parts_are_models(door, tmp_path):
    result = door([model(50, {"model": ["a"]}), model(2, {"model": ["b"]})], tmp_path)
    assert [each.value for each in result.metrics.values()] == [0.98, 0.5]


@pytest.mark.parametrize("size", [7, 100, 200, 390])
@pytest.mark.parametrize("shuffle", [False, True])
def test_batches_may_cut_through_samples(size, shuffle):
    table = model(4, {"other": range(4)}).sample(fraction=1, shuffle=shuffle, seed=size)
    result = batches([table], None, size)
    assert (result.n, result["mean"].value) == (100, 0.75)


@pytest.mark.parametrize("log", ["samples_choice.jsonl", "promptfoo.jsonl", "inspect.json"])
def test_the_tallies_of_two_runs_of_a_harness_are_refused(log, tmp_path):
    for at in range(2):
        (path := tmp_path / f"{at}{log}").write_text((HARNESSES / log).read_text() + "\n" * at)
        tolok.evaluate(data=path, save_tally=tmp_path / f"{at}.tally")
    with pytest.raises(tolok.InputError, match="tolok compare"):
        tolok.evaluate(data=tmp_path / "*.tally")


def test_a_file_that_is_read_in_pieces_stays_one_file(tmp_path):
    """As on a cluster."""
    (path,) = written([pl.concat([model(50), model(2)])], tmp_path)
    settings = Settings(grade_col=("grade",))
    pieces = [
        MERGER.piece_of(Inputs(pred=Source(table, "data")), settings, [])
        for table in read_batches(path, rows=100)
    ]
    assert len(pieces) == 2 and len(read(MERGER.inputs_of(pieces, []), settings, "graded")) == 100


@pytest.mark.parametrize("given", ["run/results.json", "run", "run/results.json --grade-col acc"])
def test_a_harness_s_summary_points_to_its_samples(given, cli):
    files = {
        f"run/{name}": (HARNESSES / name).read_text() for name in ("results.json", "samples_choice.jsonl")
    }
    ran = cli(f"eval {given}", files)
    assert ran.status == 2 and "samples_*.jsonl" in ran.err and "--log_samples" in ran.err


def answer_files(folder, grades, **beside):
    return {
        f"{folder}/q{at}.json": json.dumps(
            {"answer": "yes", "scores": {"judge": grade}, "ok": grade, **beside}, indent=1
        )
        for at, grade in grades.items()
    }


@pytest.mark.parametrize("given", ["new --grade-col ok", "new/*.json --grade-col scores.judge"])
@pytest.mark.parametrize("beside", [{}, {"tags": ["a", "b"], "messages": [{"role": "user"}]}])
def test_a_file_for_each_answer(given, beside, cli):
    found = cli(
        f"eval {given} --format json", answer_files("new", dict(enumerate([1, 1, 0, 1])), **beside)
    ).json
    assert (found["n"], found["metrics"]["mean"]["value"]) == (4, 0.75)


def test_the_names_of_the_files_are_the_questions(cli):
    files = answer_files("new", {1: 1, 2: 0}) | answer_files("old", {1: 1, 3: 0})
    assert "'q" in cli("eval new --baseline old --grade-col ok", files).err
    assert "tolok compare" in " ".join(cli("eval */*.json --grade-col ok").err.split())


def test_a_file_without_its_grade_is_named(cli):
    files = answer_files("new", {1: 1, 2: 0}) | {"new/q0.json": '{"error": "timeout"}'}
    assert "q0.json" in cli("eval new --grade-col ok", files).err


def test_files_with_a_mean_beside_their_answers_are_tables(cli):
    parts = [{"ok": 0.5, "answers": [{"id": 2 * at + own, "ok": own} for own in (0, 1)]} for at in (0, 1)]
    files = {f"new/{at}.json": json.dumps(each) for at, each in enumerate(parts)}
    assert cli("eval new --grade-col ok --format json", files).json["n"] == 4


def test_an_empty_file_is_not_left_out(cli):
    ran = cli("eval new --grade-col ok", answer_files("new", {1: 1, 2: 1}) | {"new/q0.json": ""})
    assert ran.status == 2 and "q0.json is empty" in " ".join(ran.err.split())


def test_the_first_answers_may_all_have_errored(cli):
    files = {f"new/q{at}.json": '{"error": "timeout"}' for at in range(4)} | answer_files("new", {4: 1})
    found = cli("eval new --grade-col ok --ungraded fail --format json", files).json
    assert (found["n"], found["metrics"]["mean"]["value"]) == (5, 0.2)


def test_a_folder_for_each_answer(cli):
    files = {f"new/q{at}/result.json": json.dumps({"ok": at > 0}) for at in range(4)}
    found = cli("eval new --grade-col ok --format json", files).json
    assert (found["n"], found["metrics"]["mean"]["value"]) == (4, 0.75)


@pytest.mark.parametrize("name", ["summary", "Results", "eval_metrics"])
def test_a_summary_is_not_one_more_answer(cli, name):
    files = answer_files("new", {1: 1, 2: 0}) | {f"new/{name}.json": '{"ok": 0.5}'}
    ran = cli("eval new --grade-col ok", files)
    assert ran.status == 2 and "named like a summary" in " ".join(ran.err.split())
