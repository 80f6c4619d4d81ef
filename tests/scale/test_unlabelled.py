"""Rows that are left out add up over parts, of which the first has no truth at all."""

import numpy as np
import pandas as pd
import pytest

import tolok

rng = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {"id": np.arange(800), "site": rng.choice(["a", "b"], 800), "truth": rng.integers(3, size=800)}
)
ROWS["pred"] = np.where(rng.random(800) < 0.7, ROWS.truth, 0)
ROWS["truth"] = ROWS.truth.where((ROWS.id >= 200) & (ROWS.id % 10 > 0)).mask(ROWS.id % 25 == 1, -100)
PARTS = [ROWS[start : start + 200] for start in range(0, 800, 200)]


@pytest.fixture(params=["multiclass", "regression"])
def settings(request):
    return {"task": request.param, "unlabelled": "skip", "ignore_label": -100, "by": "site"}


def assert_as_whole(result, settings):
    whole = tolok.evaluate(data=ROWS, **settings)
    counts = [[note for note in each.notes if note.startswith("Left out")] for each in (result, whole)]
    assert counts[0] == counts[1]
    assert counts[0][0] == f"Left out: {ROWS.truth.isna().sum()} rows whose truth is not known yet."
    assert result.n == (ROWS.truth >= 0).sum()
    for name, estimate in whole.metrics.items():
        assert result.metrics[name].value == pytest.approx(estimate.value)


def test_a_streamed_file(no_rows_kept, tmp_path, settings):
    (tmp_path / "parts").mkdir()
    for at, part in enumerate(PARTS):
        part.to_csv(tmp_path / "parts" / f"{at}.csv", index=False)
    assert_as_whole(tolok.evaluate(data=tmp_path / "parts", **settings), settings)


@pytest.mark.parametrize("step", [1, -1])
def test_batches(no_rows_kept, settings, step):
    evaluator = tolok.Evaluator(**settings)
    for part in PARTS[::step]:
        evaluator.update(part.truth, part.pred, by=part.site)
    assert_as_whole(evaluator.result(), settings)


def test_saved_tallies(tmp_path, settings):
    for at, part in enumerate(PARTS):
        evaluator = tolok.Evaluator(**settings)
        evaluator.update(data=part)
        evaluator.save(tmp_path / f"{at}.tally")
    assert_as_whole(tolok.evaluate(data=tmp_path / "*.tally"), settings)
    with pytest.raises(tolok.InputError, match="No row is left"):
        tolok.evaluate(data=tmp_path / "0.tally")


def test_dask(settings):
    dd = pytest.importorskip("dask.dataframe")
    assert_as_whole(tolok.evaluate(data=dd.from_pandas(ROWS, npartitions=4), **settings), settings)
    truth, pred = ROWS[["id", "truth", "site"]].dropna(), ROWS[["id", "pred", "site"]]
    frames = (dd.from_pandas(each, npartitions=3) for each in (truth, pred))
    assert_as_whole(tolok.evaluate(*frames, **settings), settings)
