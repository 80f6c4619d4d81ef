"""A result is plain data: it reopens, pickles small, and never describes arrays that have since changed."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tolok
from tests.report.results import EVERY
from tests.samples import sample

VERSION_1 = Path(__file__).with_name("version_1")


@pytest.mark.parametrize("name", EVERY)
def test_a_saved_result_reopens_and_renders(name, tmp_path):
    result = EVERY[name]()
    result.save(tmp_path / "result.json")
    again = tolok.load(tmp_path / "result.json")
    assert (again.to_dict(), str(again), again.to_markdown()) == (
        result.to_dict(),
        str(result),
        result.to_markdown(),
    )
    assert again.metrics == result.metrics
    for suffix in ".html", ".xml":
        again.save(tmp_path / f"again{suffix}")
    assert all(name in (tmp_path / "again.html").read_text() for name in result)


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], each) for key, each in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("path", sorted(VERSION_1.glob("*.json")), ids=lambda path: path.stem)
def test_a_result_of_the_first_release_opens_whole(path):
    """That release also printed each one. Its tables of figures come out the same."""
    result = tolok.load(path)
    assert holds(result.to_dict(), json.loads(path.read_text()))
    figures = [
        line for line in path.with_suffix(".txt").read_text().splitlines() if " - " in line and "%" in line
    ]
    now = [set(line.split()) for line in str(result).splitlines()]
    assert [line for line in figures if not any(set(line.split()) <= words for words in now)] == []
    assert result.to_html().startswith("<!doctype html>")


def test_what_a_file_does_not_hold_is_an_error(tmp_path):
    result = tolok.load(VERSION_1 / "regression.json")
    with pytest.raises(tolok.InputError, match="without 'median_ae'"):
        result["median_ae"]
    for content, complaint in (
        ("[1]", "is not a result"),
        ("{", "is not a result"),
        ('{"format": 2}', "Upgrade"),
    ):
        (tmp_path / "other.json").write_text(content)
        with pytest.raises(tolok.InputError, match=complaint):
            tolok.load(tmp_path / "other.json")


def test_pickles_leave_unused_columns_behind():
    frame = pd.DataFrame(
        sample("binary", 5000).cases | {"email": [f"u{at}@example.com" for at in range(5000)]}
    )
    result, running = tolok.evaluate(data=frame), tolok.Evaluator()
    running.update(data=frame)
    assert len(pickle.dumps(result)) < 10_000
    assert b"example.com" not in pickle.dumps(running)
    copy = pickle.loads(pickle.dumps(running))
    copy.update(data=frame)
    assert copy.result()["roc_auc"].value == pytest.approx(result["roc_auc"].value)


@pytest.mark.parametrize("rows", [slice(None), slice(1001, 1002)], ids=["all", "one"])
@pytest.mark.parametrize("holder", [np.asarray, lambda values: pd.Series(values, copy=False)])
def test_changed_arrays_give_the_right_answer_or_an_error(rows, holder):
    cases = sample("regression", 5000).cases
    before = tolok.evaluate(**cases)
    right, story = before["median_ae"], before.record.story
    result = tolok.evaluate(cases["truth"], holder(cases["pred"]))
    cases["pred"][rows] += 50
    with pytest.raises(tolok.InputError, match="arrays have changed"):
        result["median_ae"]
    with pytest.raises(tolok.InputError, match="arrays have changed"):
        result.worst_errors()
    assert (result.record.story, before["median_ae"]) == (story, right)


def test_a_replaced_file_changes_no_answer(tmp_path):
    frame, path = pd.DataFrame(sample("regression", 200_000).cases), tmp_path / "rows.parquet"
    frame.to_parquet(path)
    expected, result = tolok.evaluate(data=frame)["median_ae"], tolok.evaluate(data=path)
    frame.assign(pred=0.0).to_parquet(path)
    assert result["median_ae"] == expected


def test_a_metric_is_a_float_and_takes_its_parameter_by_name():
    result = sample("detection").evaluate(require="map@iou=50% >= 0.1")
    assert float(result["map@iou=50%"]) == result["map@0.5"].value == result.targets[0].value
    with pytest.raises(tolok.InputError, match="has no parameter k"):
        result["map@k=0.5"]
    with pytest.raises(ValueError, match="undefined"):
        float(tolok.evaluate([0, 1], [0, 0])["precision"])
