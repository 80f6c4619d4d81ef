"""Tables of grades as people write them."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

import tolok


def lines(*records):
    return "".join(json.dumps(each) + "\n" for each in records)


@pytest.mark.parametrize(
    "words",
    [
        "1 0",
        "1.0 0.0",
        "TRUE false",
        "Pass FAIL",
        "passed failed",
        "yes no",
        "C I",
        "P F",
        "100% 0%",
        "✅ ❌",
    ],
)
def test_pass_and_fail_in_any_spelling(words, cli):
    good, bad = words.split()
    ran = cli("eval a.csv --grade-col Grade --format json", {"a.csv": [("grade", 1), (good, 3), (bad, 1)]})
    assert ran.json["metrics"]["mean"]["value"] == 0.75


def test_nested_grades_have_dotted_paths(cli):
    records = [{"id": at, "scores": {"judge": {"value": at / 4}, "faithful": at > 0}} for at in range(4)]
    options = "--grade-col scores.judge.value --grade-col scores.faithful --format json"
    found = cli(f"eval a.jsonl {options}", {"a.jsonl": lines(*records)}).json["metrics"]
    assert [each["value"] for each in found.values()] == [0.375, 0.75]
    assert "dotted path" in cli("eval a.jsonl --grade-col scores").err


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("id,grade\n1,pass\n2,maybe\n", "", "line 3"),
        ("id,grade\n1,A\n2,C\n", "", "is no grade"),
        ("id,grade\n1,5\n2,6\n", "--grade-range 1,5", "outside the scale"),
        ("id,grade\n1,5\n2,4\n", "--grade-range 5,1", "lowest and the highest"),
        ("id,grade\n1,5\n2,4\n", "--metric pass@1", "pass or fail"),
        ("id,grade\n1,1\n2,0\n", "--metric pass_rate@4", "cannot tell passes from failures"),
        ("id,grade\n1,1\n2,\n", "", "1 of 2 answers"),
        ("id,grade,error\n1,1,\n2,1,timeout\n", "", "1 of 2 answers"),
        ("id,grade\n1,7\n2,\n", "--ungraded fail", "needs a worst grade"),
        ("id,grade\n1,0\n2,\n", "--ungraded fail --require 'mean <= 5%'", "--lower-is-better"),
        ("id,grade,topic\n1,1,a\n1,0,b\n", "--by topic", "one value for each question"),
        ("id,grade,human\n1,1,\n2,0,\n", "--trusted-col human", "holds no grade"),
    ],
)
def test_an_error_names_its_cause(text, options, cause, cli):
    command = "check" if "--require" in options else "eval"
    ran = cli(f"{command} a.csv --grade-col grade {options}", {"a.csv": text})
    assert ran.status == 2 and cause in " ".join(ran.err.split())


def test_ungraded_answers_are_counted_aloud():
    grades = [1.0] * 90 + [None] * 10
    skipped, failed = (
        tolok.evaluate(grade=grades, ungraded=how, require="mean >= 90%") for how in ("skip", "fail")
    )
    assert (skipped["mean"].value, failed["mean"].value) == (1, 0.9)
    assert "among the answers that have a grade" in skipped.headline
    assert all("10 of 100 answers" in " ".join(each.notes) for each in (skipped, failed))


def test_the_worst_grade_is_the_highest_where_lower_is_better():
    result = tolok.evaluate(grade=[0, 0, 0, None], ungraded="fail", lower_is_better=True)
    assert result["mean"].value == 0.25


def test_two_models_in_one_table_are_not_samples_of_one():
    table = {"id": [1, 2, 1, 2], "model": ["a", "a", "b", "b"], "grade": [1, 1, 0, 1]}
    result = tolok.evaluate(data=table, grade_col="grade")
    assert {name: each.value for name, each in result.metrics.items()} == {
        "mean[grade,a]": 1,
        "mean[grade,b]": 0.5,
    }


def test_two_columns_are_compared_as_models(cli):
    files = {"a.csv": [("old,new", 1), ("1,1", 50), ("0,1", 20), ("0,0", 30)]}
    (found,) = cli("compare a.csv --grade-col old --grade-col new --format json", files).json["comparisons"]
    assert (found["difference"], found["outcome"]) == (pytest.approx(0.2), "better")


def test_a_questions_samples_may_span_batches():
    running = tolok.Evaluator(metrics="pass@2")
    for grades in [1, 0, 0], [0, 0, 1]:
        running.update(grade=grades, id=["a", "b", "c"])
    assert running.result()["pass@2"].value == pytest.approx(2 / 3)


def test_the_mistakes_table_holds_the_texts():
    table = {"id": [1, 2, 3], "answer": ["x", "y", "z"], "grade": [3, 5, 1]}
    mistakes = tolok.evaluate(data=table, grade_col="grade", grade_range="1,5").table("mistakes")
    assert mistakes.select("answer", "grade").rows() == [("z", 1), ("x", 3)]


@pytest.mark.parametrize("role", ["grade", "trusted"])
def test_grades_beside_a_truth_and_predictions_are_not_ignored(role):
    with pytest.raises(tolok.InputError, match=f"{role}= does not apply"):
        tolok.evaluate(np.array([0, 1]), np.array([0, 1]), **{role: [1, 0]})


@pytest.mark.parametrize("name", ["latency", "latencyMs", "Cost (USD)", "response_time", "total_tokens"])
def test_a_time_or_a_cost_is_better_when_lower_beside_a_quality(name):
    data = {"ok": [1, 1, 1, 0], name: [0.1, 0.5, 0.6, 0.9]}
    asked = [f"pass_rate@0.2[{name}]", "pass_rate[ok]"]
    result = tolok.evaluate(data=data, grade_col=list(data), metrics=asked)
    assert [result[each].value for each in asked] == [0.25, 0.75]
    with pytest.raises(tolok.InputError, match="meant for 'ok' too"):
        tolok.evaluate(data=data, grade_col=list(data), metrics=asked, lower_is_better=True)


@pytest.mark.parametrize("name", ["latency_score", "tokens_per_second", "time_management"])
def test_a_mark_for_speed_is_no_time(name):
    result = tolok.evaluate(data={name: [0.1, 0.5, 0.6, 0.9]}, grade_col=name, metrics="pass_rate@0.2")
    assert result["pass_rate@0.2"].value == 0.75


def test_small_costs_are_no_shares_of_1():
    costs = np.linspace(0.001, 0.009, 300)
    assert tolok.evaluate(data={"cost": costs}, grade_col="cost", require="mean <= 0.006").verdict == "pass"
    with pytest.raises(tolok.InputError, match="-1 is outside the scale"):
        tolok.evaluate(data={"cost": [*costs, -1]}, grade_col="cost")


def test_a_baseline_is_better_in_the_model_s_direction():
    data = {"latency": [5, 6] * 50, "old": [2, 3] * 50}
    gate = {"baseline_col": "old", "require": "pass_rate@4 >= baseline"}
    assert tolok.evaluate(data=data, grade_col="latency", **gate).verdict == "fail"


def test_a_part_of_a_dotted_path_names_its_grade():
    data = [{"scores": {"faithfulness": {"value": at % 2}, "style": 1}} for at in range(4)]
    paths = ["scores.faithfulness.value", "scores.style"]
    result = tolok.evaluate(data=data, grade_col=paths, metrics="mean[faithfulness]")
    assert result["mean[faithfulness]"].value == 0.5


@pytest.mark.parametrize("column", ["dataset", "question", "prompt", "input"])
def test_test_sets_that_are_each_numbered_from_1_are_not_samples(column, tmp_path):
    parts = [
        {"id": range(12), column: [f"{word} secret {at}" for at in range(12)], "grade": [grade] * 12}
        for word, grade in (("a", 1), ("b", 0))
    ]
    data = {name: [*parts[0][name], *parts[1][name]] for name in parts[0]}
    with pytest.raises(tolok.InputError, match="repeat --id-col"):
        tolok.evaluate(data=data, grade_col="grade")
    assert tolok.evaluate(data=data, grade_col="grade", id_col=["id", column]).n == 24
    assert tolok.evaluate(data=data, grade_col="grade", id_col="id").n == 12
    for at, part in enumerate(parts):
        tolok.evaluate(data=part, grade_col="grade", save_tally=tmp_path / f"{at}.tally")
    with pytest.raises(tolok.InputError, match="repeat --id-col"):
        tolok.evaluate(data=tmp_path)


def test_a_question_may_be_written_only_beside_its_first_sample():
    data = {"id": [1, 1, 2, 2], "question": ["a", None, "b", ""], "grade": [1, 0, 1, 1]}
    assert tolok.evaluate(data=data, grade_col="grade").n == 2


@pytest.mark.parametrize("column", ["model", "version"])
def test_models_are_told_apart_where_the_id_only_numbers_the_rows(column):
    data = {"id": range(40), "prompt": [f"what is {at % 20}" for at in range(40)]}
    data |= {column: ["big"] * 20 + ["small"] * 20, "grade": [1] * 20 + [0] * 20}
    found = tolok.evaluate(data=data, grade_col="grade").metrics
    assert {name: each.value for name, each in found.items()} == {
        "mean[grade,big]": 1,
        "mean[grade,small]": 0,
    }


def test_a_status_may_mark_an_answer_as_errored():
    data = {"status": ["ok", "failed", "Timeout"], "latency": [2.0, 4.0, 0.0]}
    with pytest.raises(tolok.InputError, match="1 of 3 answers errored"):
        tolok.evaluate(data=data, grade_col="latency")


def test_partial_credit_has_inspect_s_letter():
    assert tolok.evaluate(grade=["C", "P", "I", "C"])["mean"].value == 0.625


@pytest.mark.parametrize(
    ("options", "targets"),
    [
        ("--grade-col judge --grade-range 1,5", ["mean >= 4.2"]),
        ("--grade-col ok --grade-col latency", ["mean[ok] >= 80%", "mean[latency] <= 1500"]),
    ],
)
def test_init_writes_targets_that_check_can_judge(options, targets, cli):
    cli(f"init a.csv {options}", {"a.csv": [("ok,judge,latency", 1), ("1,5,1000", 20), ("0,2,2000", 20)]})
    written = tomllib.loads(Path("tolok.toml").read_text())
    assert [each["require"] for each in written["target"]] == targets
    assert cli("check").status == 1


def test_a_row_that_one_model_lacks_is_an_answer_without_a_grade():
    data = {"id": [1, 2, 3, 4, 1, 2], "model": [*"aaaabb"], "grade": [1, 1, 1, 0, 1, 1]}
    with pytest.raises(tolok.InputError, match="2 of 4 answers errored or have no grade in 'grade,b'"):
        tolok.evaluate(data=data, grade_col="grade")
    for how, value in ("fail", 0.5), ("skip", 1):
        found = tolok.evaluate(data=data, grade_col="grade", ungraded=how).metrics
        assert [each.value for each in found.values()] == [0.75, value]
    data["criterion"] = data.pop("model")
    assert tolok.evaluate(data=data, grade_col="grade")["mean[grade,b]"].value == 1


def test_skipping_the_hard_questions_does_not_beat_a_baseline():
    gate = {"ungraded": "skip", "require": "mean >= baseline"}
    result = tolok.evaluate(grade=[1, 1, None] * 100, baseline=[1, 1, 0] * 100, **gate)
    assert result.verdict == "invalid"
    assert [each.code for each in result.findings].count("unpaired_questions") == 1


@pytest.mark.parametrize("beside", [{"judge": [5, 5, 1]}, {"prompt": ["a b c", "d e f", "g h i"]}])
def test_a_judge_s_grades_and_single_prompts_are_no_variants(beside):
    assert tolok.evaluate(data={"ok": [1, 1, 0]} | beside, grade_col="ok")["mean"].value == 2 / 3


@pytest.mark.parametrize("column", ["prompt", "prompt_id"])
def test_many_prompts_with_several_samples_each_are_the_questions(column):
    data = {column: [f"p{at // 2}" for at in range(40)], "ok": [1, 0] * 20}
    result = tolok.evaluate(data=data, grade_col="ok", metrics="pass@2")
    assert (result.n, result["pass@2"].value) == (20, 1)
    batches = tolok.Evaluator(grade_col="ok", metrics="pass@2")
    for rows in slice(24), slice(24, 25), slice(25, 40):
        batches.update(data={name: values[rows] for name, values in data.items()})
    assert batches.result().n == 20


def test_prompts_without_spaces_are_no_names():
    data = {"id": [1, 1, 2, 2], "prompt": ["请简短回答", "请详细回答"] * 2, "ok": [1, 0, 1, 1]}
    assert list(tolok.evaluate(data=data, grade_col="ok").metrics) == [
        "mean[ok,prompt 1]",
        "mean[ok,prompt 2]",
    ]


@pytest.mark.parametrize("length", [1, 100])
def test_questions_about_one_passage_depend_on_it(length):
    passages = [f"{at // 10} " + "word " * length + " " * (at % 10) for at in range(300)]
    data = {"context": passages, "ok": np.arange(300) // 10 % 5 > 0}
    assert tolok.evaluate(data=data, grade_col="ok", require="mean >= 72%").verdict == "inconclusive"


def test_poor_grades_are_not_skipped_for_a_named_kind_of_mistake():
    table = {"grade": [5, 5, 1, 2], "error": [None, None, "made up", "off topic"]}
    with pytest.raises(tolok.InputError, match="would drop real grades"):
        tolok.evaluate(data=table, grade_col="grade", grade_range="1,5", ungraded="skip")


@pytest.mark.parametrize("mapped_from", [0, 1 << 30])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_long_lines_in_any_encoding(encoding, mapped_from, tmp_path, monkeypatch):
    monkeypatch.setattr("tolok.io.readers.files.MAPPED_BYTES", mapped_from)
    records = [{"topic": "café", "answer": "très bien à côté " * 20, "ok": at % 4 > 0} for at in range(400)]
    text = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records)
    (path := tmp_path / "a.jsonl").write_text(text, encoding=encoding)
    result = tolok.evaluate(data=path, grade_col="ok", by="topic")
    assert result["mean"].value == 0.75 and "café" in json.dumps(result.to_dict(), ensure_ascii=False)
    if encoding == "utf-8":
        path.write_bytes(text.encode() + text.encode("cp1252"))
        with pytest.raises(tolok.InputError, match="line 401 mixes encodings"):
            tolok.evaluate(data=path, grade_col="ok", by="topic")
