"""Calls that mypy checks, and that nothing runs. Each `type: ignore` marks an error that it must find."""

from pathlib import Path
from typing import assert_type

import numpy as np
import polars as pl

import tolok


def accepted(model: tolok.Evaluator, frame: pl.LazyFrame) -> None:
    truth, score = [1, 0], np.array([0.9, 0.2])
    costs = {"false-negative": {"cost": 20}}
    assert_type(tolok.evaluate(truth, score=score, positive=1, errors=costs), tolok.Result)
    tolok.evaluate(truth, (each for each in truth), confidence="99%", seed=None)
    tolok.evaluate("y", data=frame, by=["age", "sex"], output=[Path("a.html"), "a.json"], classes=score)
    tolok.evaluate({"ann": {"pan": 3}}, {"ann": ["pan"]}, task="ranking", duplicates="first")
    tolok.check(Path("tolok.toml"), baseline=score, target=[{"require": "recall >= 90%"}])
    tolok.compare(truth, {"old": score, "new": [0.8, 0.1]}, metrics="roc_auc")
    assert_type(tolok.plan("recall >= 95%", 0.98, tries=3).needed, int | None)
    assert_type(tolok.threshold(truth, score=score, metric="f1").threshold, float | None)
    tolok.Evaluator(truth="y", score=["a", "b"], train=frame).merge(model).update(1, score=score)
    tolok.scorer("cost", threshold=0.05, errors={"false_negative": 20})
    assert_type(tolok.metrics.accuracy_score(truth, truth), float)


def rejected(truth: list[int]) -> None:
    tolok.evalute(truth, truth)  # type: ignore[attr-defined]
    tolok.evaluate(truth, truth, confidnce=0.9)  # type: ignore[call-arg]
    tolok.evaluate(truth, truth, task="binry")  # type: ignore[arg-type]
    tolok.evaluate(truth, truth, weight=2.0)  # type: ignore[arg-type]
    tolok.check(intervals="no")  # type: ignore[arg-type]
    tolok.compare(truth, [truth, truth], require="recall >= 90%")  # type: ignore[call-arg]
    tolok.plan("recall >= 95%", tries=1.5)  # type: ignore[arg-type]
    tolok.threshold(truth, rule="proof")  # type: ignore[arg-type]
    tolok.evaluate_model(truth, truth, truth)  # type: ignore[arg-type]
    tolok.Evaluator(baseline=truth)  # type: ignore[call-arg]
    tolok.Evaluator().update(truth, truth, train=truth)  # type: ignore[call-arg]
    tolok.scorer("f1", weight=truth)  # type: ignore[call-arg]
