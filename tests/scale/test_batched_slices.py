"""Slices of a test set in batches are those of one call."""

import numpy as np
import polars as pl
import pytest

import tolok
from tests.scale.feeding import fed
from tests.scale.tables import assert_same, scored_rows

pytestmark = pytest.mark.usefixtures("either_way")


@pytest.mark.parametrize(
    ("by", "make"),
    [
        ("x", lambda rng: np.sort(rng.integers(18, 90, 400))),
        ("x", lambda rng: np.sort(rng.normal(size=400).round(1))),
        (
            "x:3bins",
            lambda rng: np.where(rng.random(400) < 0.1, np.nan, np.sort(rng.normal(size=400).round(1))),
        ),
        ("x:-0.5,0,1.25", lambda rng: np.append(np.sort(rng.normal(size=300)), [np.nan] * 100)),
        ("x:each", lambda rng: np.sort(rng.integers(0, 25, 400))[::-1]),
        ("x", lambda rng: np.array([None] * 100 + list(rng.choice(["b", "a", "10"], 300)), object)),
        ("x", lambda rng: np.datetime64("2024-01-20") + np.sort(rng.integers(0, 10, 400))),
        ("x", lambda rng: np.datetime64("2024-01-20") + np.sort(rng.integers(0, 60, 400))),
        ("x", lambda rng: np.datetime64("2024-01-20") + np.sort(rng.integers(0, 500, 400))),
        ("x", lambda rng: np.datetime64("2021-12-31") + rng.integers(0, 1090, 400)),
        (
            "x:quarter",
            lambda rng: np.append(
                np.datetime64("2024-01-20") + rng.integers(0, 300, 300).astype("m8[D]"),
                [np.datetime64("NaT", "D")] * 100,
            ),
        ),
    ],
)
def test_slices_do_not_depend_on_the_batches(by, make):
    rng = np.random.default_rng(1)
    truth, pred, values = rng.integers(0, 2, 400), rng.integers(0, 2, 400), make(rng)
    batches = [
        {"truth": truth[at], "pred": pred[at], "by": {by: values[at]}} for at in np.split(np.arange(400), 4)
    ]
    expected = tolok.evaluate(truth, pred, by={by: values}, metrics="accuracy")
    assert len(expected.slices) > 2
    assert_same(fed(batches, metrics="accuracy").result().to_dict(), expected.to_dict())


@pytest.mark.parametrize(("centre", "by"), [(0, "x"), (40_000, "x:3bins")])
def test_bins_of_a_measurement_are_exact_and_do_not_depend_on_the_parts(no_rows_kept, centre, by):
    rng = np.random.default_rng(0)
    values, right = np.sort(rng.normal(centre, size=1500)), rng.random(1500) < 0.8
    values[::100], settings = np.nan, {"metrics": "accuracy", "intervals": False}
    truth = rng.random(1500) < 0.5
    pred = truth == right
    whole, parts = (
        fed(
            [{"truth": truth[at], "pred": pred[at], "by": {by: values[at]}} for at in cut], **settings
        ).result()
        for cut in ([slice(None)], [slice(1400, None), slice(300, 1400), slice(300)])
    )
    assert_same(parts.to_dict(), whole.to_dict())
    *bins, _missing = whole.to_dict()["slices"]
    assert all(each["n"] == pytest.approx(1485 / (3 if centre else 5), rel=0.2) for each in bins)
    edges = ",".join(each["value"].rpartition("<")[2] for each in bins[:-1])
    expected = tolok.evaluate(truth, pred, by={f"x:{edges}": values}, **settings)
    assert_same(whole.to_dict(), expected.to_dict())


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f,
        pl.DataFrame.to_pandas,
        pl.DataFrame.to_arrow,
        pl.DataFrame.to_dicts,
        lambda f: f.to_dict(as_series=False),
    ],
)
def test_frames_with_groups_slices_and_targets(convert):
    rows = scored_rows(300)
    settings = {"group": "patient", "by": "site", "require": "roc_auc >= 0.7", "metrics": "recall"}
    result = fed([{"data": convert(each)} for each in rows.iter_slices(70)], **settings).result()
    expected = tolok.evaluate(data=rows, **settings)
    assert_same(result.to_dict(), expected.to_dict())
    assert result.verdict == "pass"
    assert [note for note in result.notes if "groups" in note] == [
        note for note in expected.notes if "groups" in note
    ]
