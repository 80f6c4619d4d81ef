"""Threads, forks, and input past the limits under a cap on memory and time."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

import tolok
from tests.conftest import ROOT
from tests.samples import TASKS, sample
from tolok.common.parallel import in_parallel

JOBS = [*TASKS, str(ROOT / "examples/breast_cancer/predictions.csv")]

posix = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and resource limits")


def evaluated(task):
    if task.endswith(".csv"):
        return tolok.evaluate(
            data=task, positive="malignant", score="p_malignant", truth="diagnosis"
        ).to_dict()
    return sample(task, 300_000 if task in ("binary", "regression") else 100).evaluate().to_dict()["metrics"]


def test_calls_from_several_threads_agree():
    alone = [evaluated(task) for task in JOBS]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(evaluated, JOBS * 2)) == alone * 2


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_calls_after_a_fork_agree():
    before = [evaluated(task) for task in JOBS]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(evaluated, JOBS).get(60) == before


def with_text_beside_numbers(keyword):
    truth, names = np.arange(400) % 2, [f"case {at // 2}" for at in range(400)]
    calls = {
        "groups": lambda: tolok.evaluate(truth, truth, groups=pl.Series(names)),
        "grade": lambda: tolok.evaluate(grade=pl.Series(["pass", "fail"] * 200), id=np.arange(400)),
        "attributes": lambda: tolok.evaluate(
            truth, truth, id=np.arange(400), attributes={"id": list(range(400)), "site": names}
        ),
    }
    return calls[keyword]().to_dict()["metrics"]


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_data_under_any_keyword_is_read_after_a_fork():
    keywords = ["groups", "grade", "attributes"]
    before = list(map(with_text_beside_numbers, keywords))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(with_text_beside_numbers, keywords).get(60) == before


def read_in_every_way(task):
    result = RESULTS[task]
    other = {"ranking": "ndcg@3", "binary": "npv"}[task]
    tables = [result.table(name).height for name in ("metrics", "mistakes")]
    return result.to_json(), repr(result), result[other].value, result.plot().title, tables


RESULTS = {}  # a forked worker inherits them, unread


@posix
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_result_is_first_read_after_a_fork():
    RESULTS.update({task: sample(task, 100).evaluate() for task in ("ranking", "binary")})
    with multiprocessing.get_context("fork").Pool(1) as pool:
        forked = pool.map_async(read_in_every_way, RESULTS).get(60)
    assert forked == [read_in_every_way(task) for task in RESULTS]


def test_parallel_work_keeps_its_order_and_raises_its_first_error():
    assert in_parallel(lambda at: in_parallel(abs, [-at, at]), range(50)) == [[at, at] for at in range(50)]
    with pytest.raises(IndexError):
        in_parallel(lambda at: [1, 2][at] if at < 5 else 1 / 0, range(9))
