"""float32 and strided inputs are widened a block at a time."""

import tracemalloc

import numpy as np
import pytest

import tolok
from tests.scale.tables import assert_same


def inputs(task, size):
    rng = np.random.default_rng(0)
    scores = rng.dirichlet(np.ones(3), size).round(2).astype(np.float32)
    return {
        "regression": {"truth": scores[:, 0] + 1000, "pred": scores[:, 1]},
        "binary": {"truth": rng.random(size) < scores[:, 0], "score": scores[:, 0]},
        "multiclass": {"truth": rng.integers(0, 3, size), "score": scores},
        "multilabel": {"truth": rng.random((size, 3)) < scores, "score": scores},
    }[task]


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("regression", {"metrics": ["mae", "r2", "mape", "median_ae", "max_error"]}),
        ("binary", {"threshold": 0.7}),  # as float32, 0.7 is a little less
        ("binary", {"metrics": ["log_loss[false]", "ece[false]", "roc_auc[false]"]}),
        ("multiclass", {}),
        ("multilabel", {"threshold": 0.7}),
    ],
)
def test_the_values_are_those_of_float64(task, settings):
    narrow = inputs(task, 1000)
    wide = {role: each.astype(float) if each.dtype == np.float32 else each for role, each in narrow.items()}
    assert_same(*(tolok.evaluate(**each, **settings).to_dict() for each in (narrow, wide)))


def test_a_gap_is_still_named():
    with pytest.raises(tolok.InputError, match="pred, row 1"):
        tolok.evaluate(np.float32([0.5, 1.5]), np.float32([0.5, np.nan]))


def test_regression_copies_no_column():
    data = inputs("regression", 2_000_000)
    tolok.evaluate(**inputs("regression", 10), intervals=False)
    tracemalloc.start()
    tolok.evaluate(**data, intervals=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data["pred"].nbytes
