"""A leak is found under the usual names of an id, and a check that cannot be made stops the run."""

import numpy as np
import pytest

import tolok


def rows(name, ids, seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=len(ids))
    return {name: ids, "truth": truth, "pred": truth ^ (rng.random(len(ids)) < 0.1)}


def verdict(name, test_ids, train_ids):
    given = {"data": rows(name, test_ids, 0), "train": rows(name, train_ids, 1)}
    return tolok.evaluate(**given, require="accuracy >= 70%").verdict


@pytest.mark.parametrize("name", ["sample_id", "CaseID", "uuid", "image id"])
def test_two_shared_cases_are_a_leak(name):
    ids = [f"k{at * 7919}" for at in range(600)]
    assert verdict(name, ids[:200], ids[198:]) == "invalid"
    assert verdict(name, ids[:200], ids[200:]) == "pass"


def test_row_numbers_name_no_case():
    assert verdict("row_id", np.arange(200), np.arange(400)) == "pass"


def test_the_order_in_time_of_a_ranking_is_refused():
    pairs = {"user": ["a", "b"], "item": ["x", "y"]}
    with pytest.raises(tolok.InputError, match="--time-col cannot be checked"):
        tolok.evaluate(pairs | {"ts": [1, 2]}, {"a": ["x", "z"], "b": ["z", "y"]}, train=pairs, time_col="ts")


def test_a_reversed_sign_is_found_among_tiny_numbers():
    truth = np.arange(20.0) * 1e-100
    assert tolok.evaluate(truth, -truth, task="regression").findings[0].code == "other_unit"
