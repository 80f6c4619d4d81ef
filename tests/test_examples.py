"""The examples give their published figures, and their scripts give their files."""

import runpy
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tolok

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


def check(name):
    return tolok.check(EXAMPLES / name / "tolok.toml")


def test_breast_cancer_proves_both_targets():
    result = check("breast_cancer")
    assert result.verdict == "pass"
    assert (result["recall"].hits, result["recall"].total) == (210, 212)
    assert (result["specificity"].hits, result["specificity"].total) == (306, 357)


def test_iris_has_too_few_flowers_for_its_target():
    result = check("iris")
    assert result.verdict == "inconclusive"
    assert result["accuracy"].value == pytest.approx(0.9)
    assert result["weighted_precision"].value == pytest.approx(0.9024, abs=5e-5)


def test_diabetes_gives_the_textbook_figures():
    result = check("diabetes")
    assert result.verdict == "pass"
    assert result["mae"].value == pytest.approx(42.794, abs=5e-4)
    assert result["mse"].value == pytest.approx(2900.19, abs=5e-3)
    assert result["r2"].value == pytest.approx(0.4526, abs=5e-5)


def test_the_demand_forecast_beats_its_baseline():
    result = check("demand_forecast")
    assert result.verdict == "pass" and not result.findings
    assert [each.outcome for each in result.comparisons] == ["better"]


def test_the_support_answers_pass_only_if_the_judge_is_believed(tmp_path):
    folder = EXAMPLES / "support_answers"
    assert check("support_answers").verdict == "fail"
    assert tolok.evaluate(data=folder / "answers.csv", grade="judge", require="mean >= 85%").verdict == "pass"
    runpy.run_path(shutil.copy(folder / "make_answers.py", tmp_path))
    assert (tmp_path / "answers.csv").read_text() == (folder / "answers.csv").read_text()


@pytest.mark.parametrize("name", ["breast_cancer", "iris", "diabetes", "demand_forecast"])
def test_the_script_makes_the_committed_predictions(name, tmp_path):
    runpy.run_path(shutil.copy(EXAMPLES / name / "predict.py", tmp_path))
    made, committed = (pl.read_csv(folder / "predictions.csv") for folder in (tmp_path, EXAMPLES / name))
    assert_frame_equal(made, committed, abs_tol=1e-4)
