"""What the harnesses really write gives the means that they report."""

import json
import shutil
from pathlib import Path

import pytest

import tolok
from tolok.tasks.graded.formats import inspect_logs

LOGS = Path(__file__).parent / "harnesses"
REPORTED = {
    "samples_choice.jsonl": (4, {"mean[acc]": 0.75, "mean[acc_norm]": 0.75}),
    "samples_written.jsonl": (4, {"mean[exact_match,strict]": 0.25, "mean[exact_match,upper]": 0.5}),
    "inspect.eval": (4, {"mean": 0.75}),
    "inspect.json": (4, {"mean": 0.75}),
    "promptfoo.json": (3, {"mean[success,prompt 1]": 4 / 6, "mean[success,prompt 2]": 2 / 6}),
    "promptfoo.jsonl": (3, {"mean[success,prompt 1]": 4 / 6, "mean[success,prompt 2]": 2 / 6}),
}


def values(result):
    return {name: each.value for name, each in result.metrics.items()}


@pytest.mark.parametrize("name", REPORTED)
def test_a_log_needs_no_option(name, tmp_path):
    questions, means = REPORTED[name]
    result = tolok.evaluate(data=LOGS / name, save_tally=tmp_path / "saved.tally")
    assert (result.task, result.n) == ("graded", questions)
    assert values(result) == pytest.approx(means)
    assert values(tolok.evaluate(data=tmp_path / "saved.tally")) == pytest.approx(means)


def test_one_filter_is_chosen_by_its_name():
    log = LOGS / "samples_written.jsonl"
    assert tolok.evaluate(data=log, grade_col="upper")["mean"].value == 0.5
    assert tolok.evaluate(data=log, metrics="mean[strict]")["mean[strict]"].value == 0.25
    with pytest.raises(tolok.InputError, match="several grades"):
        tolok.evaluate(data=log, require="mean >= 10%")


@pytest.mark.parametrize(
    ("name", "skipped", "failed"),
    [("inspect_error.eval", 2 / 3, 2 / 4), ("promptfoo_error.json", 1 / 2, 1 / 3)],
)
def test_an_answer_that_errored_must_be_settled(name, skipped, failed):
    with pytest.raises(tolok.InputError, match="--ungraded"):
        tolok.evaluate(data=LOGS / name)
    assert tolok.evaluate(data=LOGS / name, ungraded="skip")["mean"].value == pytest.approx(skipped)
    assert tolok.evaluate(data=LOGS / name, ungraded="fail")["mean"].value == pytest.approx(failed)


def test_samples_that_a_stopped_run_never_reached_are_ungraded():
    with pytest.raises(tolok.InputError, match="3 of 4 answers"):
        tolok.evaluate(data=LOGS / "inspect_stopped.eval")


@pytest.mark.parametrize("name", ["samples_choice.jsonl", "inspect.eval"])
def test_what_describes_a_question_can_slice(name):
    assert [each.n for each in tolok.evaluate(data=LOGS / name, by="topic").slices] == [2, 2]


@pytest.mark.parametrize("name", REPORTED)
def test_prompts_and_answers_stay_out_of_what_is_written(name, cli, tmp_path):
    shutil.copy(LOGS / name, tmp_path)
    ran = cli(f"eval {name} --output page.html --save-tally saved.tally --format json")
    written = ran.out.encode() + b"".join(
        (tmp_path / each).read_bytes() for each in ("page.html", "saved.tally")
    )
    assert ran.status == 0
    for text in b"2 * 3", b"Question 2", b"Default output", b"Shout", b"plum":
        assert text not in written


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json", "promptfoo.json", "samples_choice.jsonl"])
def test_a_log_that_was_cut_short_is_refused(name, tmp_path):
    (tmp_path / name).write_bytes((LOGS / name).read_bytes()[:-200])
    with pytest.raises(tolok.InputError, match=name):
        tolok.evaluate(data=tmp_path / name)


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_SAMPLES"])
def test_a_log_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(inspect_logs, limit, 5)
    with pytest.raises(tolok.InputError, match="the limit"):
        tolok.evaluate(data=LOGS / "inspect.eval")


def test_a_strict_reducer_is_not_replaced_by_the_mean_unasked(tmp_path):
    log = json.loads((LOGS / "inspect.json").read_text())
    log["eval"]["config"]["epochs_reducer"] = ["at_least_2"]
    (path := tmp_path / "log.json").write_text(json.dumps(log))
    with pytest.raises(tolok.InputError, match=r"at_least_2.*--grade-col includes"):
        tolok.evaluate(data=path)
    assert tolok.evaluate(data=path, grade_col="includes")["mean"].value == 0.75


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json", "promptfoo.json"])
def test_a_folder_may_hold_one_log(name, tmp_path):
    shutil.copy(LOGS / name, tmp_path / f"a_{name}")
    assert values(tolok.evaluate(data=tmp_path)) == pytest.approx(REPORTED[name][1])
    shutil.copy(LOGS / name, tmp_path / f"b_{name}")
    with pytest.raises(tolok.InputError, match="is a whole run"):
        tolok.evaluate(data=tmp_path)


def test_two_runs_of_lm_eval_are_pooled_only_on_request(tmp_path):
    text = (LOGS / "samples_choice.jsonl").read_text()
    (tmp_path / "old.jsonl").write_text(text)
    (tmp_path / "new.jsonl").write_text(text.replace('"acc": 1.0', '"acc": 0.0'))
    with pytest.raises(tolok.InputError, match="several runs"):
        tolok.evaluate(data=tmp_path)
    assert tolok.evaluate(data=tmp_path, id_col="doc_hash")["mean[acc]"].value == 0.375
