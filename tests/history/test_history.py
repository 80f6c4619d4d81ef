import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tolok
from tests.audits.helpers import codes, finding, labels
from tests.internals import evidence_of
from tests.samples import TASKS, sample
from tolok.engine.history.fingerprints import fingerprints
from tolok.engine.history.runs import read_runs

TRUTH, PRED = labels((1, 1, 92), (1, 0, 8), (0, 0, 190), (0, 1, 10))
FILES = {
    "p.csv": [("truth,pred", 1), ("1,1", 92), ("1,0", 8), ("0,0", 190), ("0,1", 10)],
    "tolok.toml": 'history = "runs.jsonl"\npredictions = "p.csv"\n[[target]]\nrequire = "recall >= 95%"\n',
}
# As the first release wrote it. Every later one must read it.
STORED = (
    '{"format":1,"time":"2027-01-02T09:00:00Z","version":"0.1.0","model":"old","task":"binary","n":300,'
    '"test_set":"a972ab5ad63ab8a9","predictions":"17304244a57c8b1c","confidence":0.95,'
    '"targets":[{"require":"recall >= 99%","status":"fail","metric":"recall","measure":"recall[1]",'
    '"rule":"prove","per":null}],"values":{"recall":{"value":0.92,"low":0.85,"high":0.96,"percent":true}},'
    '"verdict":"fail","accepted":[]}\n'
)


@pytest.fixture
def check(tmp_path):
    (tmp_path / "tolok.toml").write_text('history = "runs.jsonl"')

    def run(*targets, pred=PRED, **options):
        targets = [each if isinstance(each, dict) else {"require": each} for each in targets]
        by = {"site": np.arange(300) % 2}
        return tolok.check(tmp_path / "tolok.toml", pred, truth=TRUTH, target=targets, by=by, **options)

    return run


def test_each_check_adds_a_line_and_eval_adds_none(cli, tmp_path):
    for line in ("check", "eval", "check --model v2 --require 'recall >= 80%'"):
        cli(line, FILES)
    first, second = map(json.loads, (tmp_path / "runs.jsonl").read_text().splitlines())
    assert list(first) == [*json.loads(STORED), "tries", "sample", "grown_from"]
    assert [(each["model"], each["verdict"]) for each in (first, second)] == [
        ("p.csv", "fail"),
        ("v2", "pass"),
    ]
    assert first["values"]["recall"]["value"] == 0.92
    shown = cli("history").out
    assert "92.0%" in shown
    assert "recall >= 95% (fail then) is now recall >= 80%" in shown
    assert [each["code"] for each in cli("history --format json").json["changes"]] == ["target_loosened"]
    assert "Did you mean 'recall'" in cli("history --metric recal").err


def test_a_stored_line_still_counts(cli):
    ran = cli("check --format json", FILES | {"runs.jsonl": STORED})
    assert "target_loosened" in [each["code"] for each in ran.json["findings"]]
    assert "this test set has judged only 1 model" in ran.json["checked"]
    old, new = cli("history --format json").json["runs"]
    assert (new["test_set"], new["predictions"]) == (old["test_set"], old["predictions"])


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (["recall >= 95%"], ["recall >= 90%"], "target_loosened"),
        (["fpr <= 5%"], ["fpr <= 0.1"], "target_loosened"),
        (["recall >= 95%"], [{"require": "recall >= 95%", "rule": "observed"}], "target_loosened"),
        ([{"require": "recall >= 80%", "per": "site"}], ["recall >= 80%"], "target_loosened"),
        (["recall >= baseline"], ["recall >= baseline - 0.02"], "target_loosened"),
        (["recall >= baseline"], ["recall >= baseline * 0.9"], "target_loosened"),
        (["recall >= 95%", "fpr <= 5%"], ["fpr <= 5%"], "target_dropped"),
        (["recall >= 95%"], ["recall[0] >= 95%"], "target_dropped"),
        (["recall >= 95%"], ["sensitivity>=0.95"], None),
        (["recall >= 90%"], ["recall >= 95%", "fpr <= 5%"], None),
        (["recall >= 80%"], [{"require": "recall >= 80%", "per": "site"}], None),
    ],
)
def test_targets_do_not_change_quietly(check, before, after, code):
    check(*before, baseline=PRED)
    assert codes(check(*after, baseline=PRED)) & {"target_loosened", "target_dropped"} == {code} - {None}
    assert not codes(check(*after, baseline=PRED)) & {"target_loosened", "target_dropped"}


def test_a_lower_confidence_loosens_a_proof(check):
    check("recall >= 85%")
    assert "target_loosened" in codes(check("recall >= 85%", confidence=0.8))


def test_different_models_are_counted_and_reruns_are_not(check):
    for flipped in (0, 0, 1, 2, 1):
        result = check("f1 >= 0.5", pred=np.where(np.arange(300) == flipped, 0, PRED))
    assert finding(result, "many_tries").evidence["models"] == 3
    assert len(result.record.history) == 5


def test_a_line_cut_short_anywhere_loses_no_other(check, tmp_path):
    path = tmp_path / "runs.jsonl"
    for cut in (1, 7, 11, 150, len(STORED) - 2):
        for earlier in ("", STORED):
            path.write_text(earlier + STORED[:cut])
            assert "history_damaged" in codes(check("recall >= 99%"))
            assert path.read_text().startswith(earlier + STORED[:cut] + "\n")
            assert len(read_runs(path).runs) == 1 + bool(earlier)


def test_a_line_of_a_later_format_is_kept_and_skipped(check, tmp_path):
    (tmp_path / "runs.jsonl").write_text(STORED.replace('"format":1', '"format":2'))
    assert len(check("recall >= 50%").record.history) == 1


def test_parallel_writers_lose_nothing(tmp_path):
    (path := tmp_path / "runs.jsonl").write_text(STORED)
    script = (
        "import sys; from tolok.engine.history.runs import *; run = read_runs(sys.argv[1]).runs[0];"
        "[append_run(sys.argv[1], run) for _ in range(40)]"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, path]) for _ in range(4)]
    assert [each.wait() for each in writers] == [0] * 4
    past = read_runs(path)
    assert (len(past.runs), past.unreadable) == (161, [])


def test_another_file_is_left_alone(cli, tmp_path):
    ran = cli("check --history p.csv", FILES)
    assert (ran.status, "not a Tolok history" in ran.err) == (2, True)
    assert (tmp_path / "p.csv").read_text().endswith("0,1\n")


def test_history_without_runs(cli):
    assert "No history is kept" in cli("history").err
    assert "no run yet" in cli("history", FILES).out


def marks(*arguments, **options):
    return fingerprints(evidence_of(tolok.evaluate(*arguments, intervals=False, **options)).tally)


@pytest.mark.parametrize("task", TASKS)
def test_fingerprints_tell_test_sets_and_models_apart(task):
    first, again, better, other = (
        fingerprints(evidence_of(sample(task, 40, seed, skill).evaluate(intervals=False)).tally)
        for seed, skill in ((0, 1), (0, 1), (0, 3), (1, 1))
    )
    assert first == again
    assert first.test_set == better.test_set != other.test_set
    assert first.predictions != better.predictions


def test_fingerprints_ignore_the_files_format_and_order_and_a_stray_prediction(tmp_path):
    frame = pd.DataFrame({"id": range(300), "truth": TRUTH, "pred": PRED})
    frame.sample(frac=1, random_state=0).to_csv(tmp_path / "p.csv", sep=";")
    assert marks(data=frame) == marks(tmp_path / "p.csv")
    assert marks(data=frame).test_set == marks(data=frame.assign(pred=[-1, *PRED[1:]])).test_set
