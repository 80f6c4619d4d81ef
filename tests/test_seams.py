"""What goes wrong only where two parts meet."""

import numpy as np
import pytest

import tolok
from tolok.common.wording import percent

LISTS = {"r.csv": "user,item,score\nu,a,2\nu,b,1\n", "t.csv": "user,item,rating\nu,a,1\n"}
BOXES = {"g/a.txt": "cat 0 0 9 9\n", "d/a.txt": "cat 0.9 0 0 9 9\n"}


def test_cells_that_may_hold_several_labels(cli):
    files = {"p.csv": "truth,pred\na|b,b|a\nb,b\n"}
    ran = cli("eval p.csv", files)
    assert ran.status == 2
    assert "--task multilabel" in ran.err
    for task, accuracy in ("multilabel", 1), ("multiclass", 0.5):
        assert cli(f"eval p.csv --task {task} --format json").json["metrics"]["accuracy"]["value"] == accuracy
    ran = cli("eval p.csv --format json", {"p.csv": "truth,pred\na;b,a;b\nc,a;b\n"})
    assert ran.json["metrics"]["accuracy"]["value"] == 0.5
    assert "--task multilabel" in ran.out


def scored_files(scores):
    rows = [(at, at % 2, scores[at % len(scores)]) for at in range(200)]
    return {
        "t.csv": "id,label\n" + "".join(f"{at},{label}\n" for at, label, _ in rows),
        "p.csv": "id,label,score\n" + "".join(f"{at},{label},{score}\n" for at, label, score in rows),
    }


def test_a_copy_of_the_truth_beside_scores_does_not_pass(cli):
    line = "check p.csv --truth t.csv --require 'recall >= 90%'"
    ran = cli(line, scored_files([0.1, 0.9, 0.6, 0.4]))
    assert ran.status == 2
    assert "--pred-col" in ran.err
    assert cli(f"{line} --metric roc_auc").status == 2
    assert cli(f"{line} --pred-col label").status == 0
    assert cli(f"{line} --threshold 0.5").status == 1
    ran = cli("eval p.csv --truth t.csv --metric roc_auc --format json")
    assert ran.json["metrics"]["roc_auc"]["value"] == 0.75
    assert cli(line, scored_files([0.1, 0.9])).status == 0


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("map60", "'map@0.6'"),
        ("AP_95", "'map@0.95'"),
        ("map@0.5:0.95", "written map,"),
        ("mAP50-95", "written map,"),
        ("map@[.5:.95]", "written map,"),
    ],
)
def test_other_spellings_of_map(cli, name, hint):
    assert hint in cli(f"eval d --truth g --box-format xyxy --metric {name}", BOXES).err


@pytest.mark.parametrize(
    ("name", "hint"), [("ndcg_cut_10", "'ndcg@10'"), ("map20", "'map@20'"), ("ncdg", "'ndcg'")]
)
def test_a_mistyped_metric_does_not_change_the_task(cli, name, hint):
    assert hint in cli(f"eval r.csv --truth t.csv --metric {name}", LISTS).err


def test_an_option_of_another_command(cli):
    ran = cli("eval p.csv --require 'recall >= 90%'")
    assert ran.status == 2
    assert "tolok check" in ran.err
    assert "Did you mean --metric" in cli("eval p.csv --metrc f1").err


def test_init_says_that_it_writes_the_config(cli):
    said = cli("init --help").out
    assert "The file to write." in said
    assert "--no-config" not in said


@pytest.mark.parametrize("role", ["baseline", "train", "reference"])
def test_a_batch_does_not_ignore_its_context(role):
    with pytest.raises(tolok.InputError, match=f"takes no {role}="):
        tolok.Evaluator().update([1, 0], [1, 0], **{role: [1, 1]})


def test_of_equally_precise_thresholds_the_one_that_finds_most(cli):
    rows = [f"{int(at >= 100)},{at / 200}\n" for at in range(200)]
    ran = cli("threshold p.csv --require 'recall >= 30%'", {"p.csv": "truth,score\n" + "".join(rows)})
    assert "Use the threshold 0.5:" in ran.out


def test_one_row_is_no_pilot(cli):
    ran = cli("plan p.csv --require 'rmse <= 3'", {"p.csv": "truth,pred\n2.5,2\n"})
    assert "cannot be planned" in ran.out + ran.err


def test_each_check_is_listed_once(cli):
    noise = np.random.default_rng(0).random((2, 200))
    files = {
        name: "x,truth,pred\n" + "".join(f"{x},{at % 2},{at % 2}\n" for at, x in enumerate(values))
        for name, values in zip(("p.csv", "t.csv"), noise, strict=True)
    }
    said = " ".join(cli("eval p.csv --train t.csv --reference t.csv", files).out.split())
    assert said.count("no single feature gives the answer") == 1


def test_a_difference_of_everything():
    assert percent(-1.0) == "-100%"


@pytest.mark.parametrize("option", ["--weight-col w", "--group-col w"])
def test_a_model_that_borrows_a_column_is_judged_by_its_scores(cli, option):
    files = {
        "a.csv": "id,w,truth,score\n1,1,1,0.9\n2,2,0,0.1\n3,1,1,0.2\n",
        "b.csv": "id,truth,score\n3,1,0.2\n1,1,0.9\n2,0,0.1\n",
        "c.csv": "id,truth,score\n3,0,0.2\n1,1,0.9\n2,0,0.1\n",
    }
    ran = cli(f"compare a.csv b.csv {option} --metric accuracy --format json", files)
    assert ran.json["comparisons"][0]["difference"] == 0
    assert "differs" in cli(f"compare a.csv c.csv {option}").err


def test_a_case_without_labels_is_not_dropped_as_an_empty_row(cli):
    line = "eval p.csv --task multilabel --format json"
    for text in "truth,pred\na,a\n,\nb,a\n", "truth,pred\r\nb,a\r\n,\r\n":
        assert "line 3: this could be an empty row" in cli(line, {"p.csv": text}).err
    files = {"p.txt": "a\n\nb\nc\n", "t.txt": "a\nb\n\nc\n"}
    assert cli("eval p.txt --truth t.txt --task multilabel", files).status == 2
    for text in "truth,pred\na,a\n[],[]\n\nb,a\n\n", "id,truth,pred\n1,a,a\n2,,\n,,\n3,b,a\n":
        assert cli(line, {"p.csv": text}).json["metrics"]["accuracy"]["value"] == pytest.approx(2 / 3)
    files = {"p.txt": "a\nb\n\n", "t.txt": "a\nb\n"}
    assert cli("eval p.txt --truth t.txt --task multilabel", files).status == 0


@pytest.mark.parametrize("title", ["# A title", "Export"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_titles_may_outnumber_the_rows(cli, title, separator):
    rows = "".join(f"{title} {at}\n" for at in range(5)) + "truth,pred\n1,1\n0,1\n".replace(",", separator)
    assert cli("eval p.csv --format json", {"p.csv": rows}).json["metrics"]["accuracy"]["value"] == 0.5


def test_a_limit_on_one_side_of_the_bias_asks_for_the_other():
    def advice(require):
        result = tolok.evaluate([1.5, 2.5, 4.5], [1.4, 2.7, 4.4], require=require)
        return [each.advice for each in result.findings if each.code == "backwards_target"]

    assert advice("bias <= 0.1") == ["Add bias >= -0.1."]
    assert advice(["bias <= 0.1", "bias >= -0.1"]) == []


def test_full_coverage_has_an_interval_with_some_width():
    lists = {user: [user, (user + 1) % 9] for user in range(9)}
    estimate = tolok.evaluate({user: [user] for user in lists}, lists, metrics="coverage@2")["coverage@2"]
    assert (estimate.low, estimate.value, estimate.high) == (0.9, 1, 1)
