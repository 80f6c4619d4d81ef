"""What people pass, what is refused, and how the functions fit into scikit-learn's own tools."""

import subprocess
import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import metrics as reference
from sklearn.datasets import make_classification
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import tolok
from tests.dropin.parity import agree
from tolok import metrics
from tolok.metrics.elsewhere import ONLY_IN_SCIKIT_LEARN


def read_only(values):
    values = np.array(values)
    values.flags.writeable = False
    return values


CONTAINERS = {
    "list": np.ndarray.tolist,
    "tuple": lambda values: tuple(values.tolist()),
    "column": lambda values: values[:, None],
    "strided": lambda values: np.repeat(values, 2)[::2],
    "read-only": read_only,
    "big-endian": lambda values: values.astype(values.dtype.newbyteorder(">")),
    "pandas": lambda values: pd.Series(values, index=np.argsort(values, kind="stable")),
    "pandas categorical": lambda values: pd.Series(values, dtype="category"),
    "pandas nullable": lambda values: pd.Series(values).convert_dtypes(),
    "pandas frame": lambda values: pd.DataFrame({"y": values}),
    "polars": pl.Series,
    "polars frame": lambda values: pl.DataFrame({"y": values}),
    "arrow": pa.array,
}


@pytest.mark.parametrize("contain", CONTAINERS.values(), ids=CONTAINERS)
def test_containers_pair_by_position(contain):
    rng = np.random.default_rng(0)
    truth, pred = rng.integers(0, 3, (2, 50))
    names, score, weight = np.array(["b", "NA", ""]), rng.random(50), rng.random(50)
    for name, data, options in [
        ("f1_score", (truth, pred), {"average": None}),
        ("f1_score", (names[truth], names[pred]), {"average": None}),
        ("roc_auc_score", (truth > 0, score), {}),
        ("log_loss", (truth > 0, score), {}),
        ("r2_score", (truth, score), {}),
        ("explained_variance_score", (truth, score), {}),
        ("mean_squared_log_error", (truth, score), {}),
        ("mean_pinball_loss", (truth, score), {"alpha": 0.9}),
        ("top_k_accuracy_score", (truth > 0, score), {"k": 1}),
        ("class_likelihood_ratios", (truth > 0, pred > 0), {}),
    ]:
        found = getattr(metrics, name)(*map(contain, data), sample_weight=contain(weight), **options)
        assert found == pytest.approx(getattr(reference, name)(*data, sample_weight=weight, **options))


@pytest.mark.parametrize("contain", [sparse.csr_array, sparse.coo_matrix, pd.DataFrame, np.asfortranarray])
def test_indicator_matrices(contain):
    truth, pred = np.random.default_rng(0).integers(0, 2, (2, 40, 4))
    assert agree("classification_report", contain(truth), contain(pred), output_dict=True)


@pytest.mark.parametrize("second", [bool, np.int8, np.uint64, np.float32])
@pytest.mark.parametrize("first", [bool, int, float])
def test_classes_are_named_as_in_the_truth(first, second):
    assert agree("classification_report", np.array([0, 1, 1], first), np.array([1, 0, 1], second))


def test_booleans_equal_numbers_among_other_numbers():
    assert agree("confusion_matrix", [0, 1, 1000, 1], [False, True, True, False])


def test_a_lone_class_is_positive_if_it_is_spelt_as_pos_label_is():
    assert agree("recall_score", ["1"], ["1"])
    assert agree("recall_score", [1], [1], pos_label="1")


def test_accuracy_matches_free_text():
    truth = [f"answer {at}" for at in range(120_000)]
    assert metrics.accuracy_score(truth, truth[:90_000] + ["?"] * 30_000) == 0.75
    with pytest.raises(tolok.InputError, match="too many for a square"):
        metrics.confusion_matrix(np.arange(120_000), np.arange(120_000))


def test_arithmetic_is_in_64_bits():
    assert metrics.mean_squared_error(np.uint8([10, 200]), np.uint8([30, 100])) == 5200
    assert metrics.median_absolute_error(np.uint8([10, 200]), np.uint8([30, 100])) == 60
    truth = np.array([1.0, 2, 3, 4])
    assert metrics.r2_score(truth + 1e9, truth + 1e9 + 0.5) == pytest.approx(0.8)
    assert metrics.explained_variance_score(truth, truth / 2 + 1e9) == pytest.approx(0.75)
    assert metrics.mean_pinball_loss(np.uint8([10, 200]), np.uint8([30, 100]), alpha=0.75) == 40
    assert metrics.root_mean_squared_log_error(np.uint8([255]), np.uint8([0])) == pytest.approx(np.log(256))


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_certain_mistake_costs_what_the_type_allows(kind):
    assert agree("log_loss", [0, 1, 1], np.array([1, 0, 0.5], kind), rtol=1e-6)
    assert agree("log_loss", np.eye(3), np.eye(3, dtype=kind)[::-1], rtol=1e-6)
    assert agree("log_loss", [0, 1], y_pred=np.array([0.2, 0.5], kind), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("accuracy_score", ([0, 1], [0]), {}, "inconsistent numbers of samples"),
        ("accuracy_score", ([], []), {}, "empty"),
        ("accuracy_score", ([0, 1], [0.2, 0.9]), {}, "continuous"),
        ("accuracy_score", ([0, 1], [0, np.nan]), {}, "y_pred, row 1"),
        ("accuracy_score", ([0, 1], [0, np.inf]), {}, "continuous"),
        ("accuracy_score", (["a", "b"], ["a", None]), {}, "y_pred, row 1"),
        ("accuracy_score", (["0", "1"], [0, 1]), {}, "Mix of label input types"),
        ("accuracy_score", ([0, 1], np.eye(2)), {}, "mix of shapes"),
        ("accuracy_score", (np.eye(2), np.eye(2) / 2), {}, "only 0 and 1"),
        ("accuracy_score", ([[0], [0, 1]], [[0], [1, 2]]), {}, "several values"),
        ("accuracy_score", ([0, 1], [0, 1]), {"sample_weight": [1]}, "sample_weight has 1"),
        ("accuracy_score", ([0, 1], [0, 1]), {"sample_weight": [1, np.nan]}, "sample_weight, row 1"),
        ("f1_score", ([0, 1], [0, 1]), {"average": "mean"}, "average must be"),
        ("f1_score", ([0, 1], [0, 1]), {"zero_division": 0.5}, "zero_division"),
        ("roc_auc_score", ([0, 1], [0.1, np.nan]), {}, "y_score, row 1"),
        ("roc_auc_score", ([0, 1], np.eye(2)), {}, "1d array"),
        ("roc_curve", ([0, 1], [0.1, np.inf]), {}, "y_score, row 1"),
        ("log_loss", ([0, 1], [0.1, 1.2]), {}, "outside 0 to 1"),
        ("max_error", ([0, 1], [np.nan, 1]), {}, "y_pred, row 0"),
        ("r2_score", ([0, np.inf], [0, 1]), {"sample_weight": [1, 0]}, "y_true, row 1"),
        ("median_absolute_error", ([0, 1, 2], [0, 1, np.nan]), {}, "y_pred, row 2"),
        ("mean_absolute_error", ([0, 1], ["a", "b"]), {}, "not a number"),
        ("mean_squared_log_error", ([0, 1], [-1, 1]), {}, "above -1, and y_pred holds -1"),
        ("root_mean_squared_log_error", ([0, np.nan], [0, 1]), {}, "y_true, row 1"),
        ("mean_pinball_loss", ([0, 1], [0, np.inf]), {"alpha": 1}, "y_pred, row 1"),
        ("mean_pinball_loss", ([0, 1], [0, 1]), {"alpha": "0.9"}, "alpha must be"),
        ("explained_variance_score", ([0, 1], [np.nan, 1]), {}, "y_pred, row 0"),
        ("det_curve", ([1, 1], [0.1, 0.2]), {}, "Only one class"),
        ("top_k_accuracy_score", ([0, 1], np.eye(2)), {}, "greater label's column"),
        ("top_k_accuracy_score", ([0, 1, 2], [0.1, 0.2, 0.3]), {}, "Number of classes"),
        ("ndcg_score", ([1, 0], [0.1, 0.2]), {}, "a row per query"),
        ("ndcg_score", ([[1, -1]], [[0.1, 0.2]]), {}, "0 or more"),
        ("dcg_score", ([[1, 0]], [[0.1, np.nan]]), {}, "y_score, row 0"),
        ("class_likelihood_ratios", ([1, 1], [1, 1]), {"labels": [0, 1, 2]}, "two classes"),
    ],
)
def test_what_scikit_learn_refuses_is_refused(name, data, options, message):
    assert not agree(name, *data, **options)
    with pytest.raises(tolok.InputError, match=message):
        getattr(metrics, name)(*data, **options)


def test_negative_weights_are_refused():
    with pytest.raises(tolok.InputError, match="negative"):
        metrics.accuracy_score([0, 1], [0, 1], sample_weight=[2, -1])


@pytest.mark.parametrize("category", [UndefinedMetricWarning, metrics.UndefinedMetricWarning])
def test_a_filter_on_either_class_catches_the_warning(category):
    with pytest.warns(category, match="^Precision is ill-defined") as caught:
        metrics.classification_report([0, 1], [0, 0])
    assert {each.filename for each in caught} == {__file__}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", category)
        assert metrics.precision_score([0, 1], [0, 0]) == 0


@pytest.mark.parametrize("name", sorted(set(reference.__all__) - set(metrics.__all__)))
def test_a_name_that_only_scikit_learn_has_says_where_it_is(name):
    advice = f"from sklearn.metrics import {name}$"
    with pytest.raises(AttributeError, match=advice):
        getattr(metrics, name)
    with pytest.raises(ImportError, match=advice):
        exec(f"from tolok.metrics import f1_score, {name}")


def test_a_name_that_neither_has_is_not_sent_to_scikit_learn():
    assert all(hasattr(reference, name) for name in ONLY_IN_SCIKIT_LEARN.split())
    assert not set(ONLY_IN_SCIKIT_LEARN.split()) & set(metrics.__all__)
    with pytest.raises(AttributeError, match="has no attribute 'hinge'"):
        _ = metrics.hinge
    with pytest.raises(ImportError, match="cannot import name 'hinge'"):
        exec("from tolok.metrics import hinge")


def test_no_heavy_library_is_imported():
    script = """
import sys, tolok
from tolok.metrics import precision_score
precision_score([0, 1], [0, 0]), tolok.scorer("mae"), hasattr(tolok.metrics, "hinge_loss")
print(*{"sklearn", "scipy", "pandas", "polars"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not done.stdout.strip()
    assert "UndefinedMetricWarning" in done.stderr


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("f1_score", {"pos_label": "a"}),
        ("roc_auc_score", {"response_method": "decision_function"}),
        ("average_precision_score", {"response_method": "predict_proba", "pos_label": "a"}),
        ("log_loss", {"response_method": "predict_proba", "greater_is_better": False}),
    ],
)
def test_make_scorer(name, options):
    X, y = make_classification(90, n_features=5, flip_y=0.3, random_state=0)
    ours, theirs = (
        cross_val_score(
            LogisticRegression(),
            X,
            np.array(["a", "b"])[y],
            scoring=reference.make_scorer(getattr(module, name), **options),
            cv=2,
            error_score="raise",
        )
        for module in (metrics, reference)
    )
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize("name", ["f1_score", "roc_auc_score", "average_precision_score", "r2_score"])
def test_many_rows_are_right_and_take_under_twice_their_size(name):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 300_000)
    pred = rng.permutation(truth) if name == "f1_score" else (rng.random(len(truth)) + truth / 3).round(3)
    assert agree(name, truth, pred)
    tracemalloc.start()
    getattr(metrics, name)(truth, pred)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * (truth.nbytes + pred.nbytes)
