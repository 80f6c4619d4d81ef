"""Memory grows with the labels that are present, and no answer depends on how they are held."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import tolok
from tests.internals import evidence_of
from tests.scale.tables import assert_same
from tolok.common import indicators
from tolok.engine.history.fingerprints import fingerprints


def tagged(rows, labels, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(labels, size=(rows, 2))
    pred = np.where(rng.random(truth.shape) < 0.7, truth, rng.integers(labels, size=truth.shape))
    sides = ([sorted({f"t{each}" for each in row}) for row in side] for side in (truth, pred))
    return pl.DataFrame(dict(zip(("truth", "pred"), sides, strict=True)) | {"site": np.arange(rows) % 2})


def test_30000_labels_take_little_memory():
    table = tagged(20_000, 30_000)
    tolok.evaluate(data=table[:50])
    tracemalloc.start()
    result = tolok.evaluate(data=table)
    str(result), result.worst_errors()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    binarizer = MultiLabelBinarizer(sparse_output=True).fit([*table["truth"], *table["pred"]])
    truth, pred = (binarizer.transform(table[name].to_list()) for name in ("truth", "pred"))
    assert result["macro_f1"].value == pytest.approx(f1_score(truth, pred, average="macro"))
    assert peak < 100e6


@pytest.mark.parametrize("options", [{}, {"group": np.arange(300) // 3}, {"weight": 1 + np.arange(300) % 3}])
def test_sparse_sets_give_what_dense_ones_do(options, monkeypatch, tmp_path):
    table = tagged(300, 100)
    given = {
        "data": table,
        "by": "site",
        "metrics": ["accuracy", "macro_f1", "micro_recall", "recall[t7]"],
        **options,
    }
    compared = {"baseline": table.with_columns(pred=pl.col("truth").list.head(1))}
    expected = tolok.evaluate(**given, **compared)
    monkeypatch.setattr(indicators, "MOST_DENSE", 0)
    found = tolok.evaluate(**given, **compared)
    assert indicators.is_sparse(evidence_of(found).tally.cases.truth)
    assert str(found) == str(expected)
    assert all(found.table(name).equals(expected.table(name)) for name in ("mistakes", "changed"))
    assert fingerprints(evidence_of(found).tally) == fingerprints(evidence_of(expected).tally)
    for at, rows in enumerate([slice(0, 3), slice(3, 150), slice(150, 300)]):
        part = {name: each[rows] if name in ("data", *options) else each for name, each in given.items()}
        tolok.evaluate(**part | {"metrics": given["metrics"][:3]}, save_tally=tmp_path / f"{at}.tally")
    merged = tolok.evaluate(data=tmp_path / "*.tally", metrics=given["metrics"])
    assert_same(merged.to_dict(), expected.to_dict())
