"""A design is the same through every door."""

import numpy as np
import polars as pl
import pytest

import tolok
from benchmarks import dependent
from tests.scale.conftest import no_rows_kept  # noqa: F401
from tests.scale.tables import box_tables, ranking_tables
from tests.scale.test_doors import DOORS, assert_one_answer, by_batches, by_tallies
from tolok.scale import summary

pytestmark = pytest.mark.usefixtures("no_rows_kept")

DATA = {
    "patients": (dependent.entities, "accuracy", 50, 20, 0.5),
    "independent": (dependent.independent, "mae", 50, True),
    "many times": (dependent.series, "mae", 0.95, 3000),
    "panel": (dependent.panel, "accuracy", 0.7, 0.3, 20, 80),
    "crossed": (dependent.crossed, "mae"),
    "folds": (dependent.folds, "accuracy"),
}


def table(name):
    make, *arguments = DATA[name]
    data = pl.DataFrame(make(np.random.default_rng(4), *arguments)[0]["data"])
    data = data.with_row_index("id").with_columns(region=pl.col("id") % 3)
    return data.sample(fraction=1, shuffle=True, seed=0) if name == "patients" else data


def about_design(result):
    return sorted(each for each in result.notes if "units of evidence" in each or "allow for" in each)


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in DATA),
        ("patients", {"independent": True}),
        ("independent", {"time_col": "date", "group_col": "shop_id"}),
        ("panel", {"group_col": ["series_id", "date:week"]}),
        ("panel", {"group_col": "series_id", "by": "date:month"}),
        ("crossed", {"by": "user_id:each", "metrics": ["median_ae", "rmse@cap=2"]}),
    ],
)
def test_rows(name, options, door, tmp_path):
    data, options = table(name), {"by": "region"} | options
    found, expected = door([data], tmp_path, options), tolok.evaluate(data=data, **options)
    assert_one_answer(found, expected)
    assert about_design(found) == about_design(expected)


def clustered(task):
    """Users or images in groups, of which some fail wholly."""
    truth, pred = ranking_tables() if task == "ranking" else box_tables()
    key = truth.columns[0]
    names = truth[key].unique(maintain_order=True)
    video = pl.col(key).replace_strict(names, np.arange(len(names)) // 5, default=0)
    spoilt = pl.col("item") if task == "ranking" else None
    if spoilt is None:
        pred = pred.filter((video % 2 == 0) | pl.col(key).is_first_distinct())
    else:
        pred = pred.with_columns(
            item=pl.when(video % 2 == 0).then(spoilt.cast(str)).otherwise(spoilt.cast(str) + "x")
        )
    return [truth.with_columns(session_id="secret" + video.cast(str)), pred]


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("task", ["ranking", "detection"])
def test_users_and_images(task, door, tmp_path):
    tables = clustered(task)
    options = {"metrics": "recall@10" if task == "ranking" else "recall", "task": task}
    found, expected = door(tables, tmp_path, options), tolok.evaluate(*tables, **options)
    assert_one_answer(found, expected)
    assert any("alike within 'session_id'" in each for each in found.notes)
    assert not any(b"secret" in each.read_bytes() for each in tmp_path.glob("*.tally"))


def test_a_tally_does_not_spell_out_the_entities(tmp_path):
    data = table("patients").with_columns(patient_id="secret" + pl.col("patient_id").cast(str))
    tolok.evaluate(data=data, save_tally=tmp_path / "a.tally")
    assert b"secret" not in (tmp_path / "a.tally").read_bytes()
    plain = tolok.evaluate(data=tmp_path / "a.tally", independent=True)
    assert plain["accuracy"] == tolok.evaluate(data=data, independent=True)["accuracy"]


def test_cells_that_matter_are_kept_however_many_they_are(monkeypatch, tmp_path):
    monkeypatch.setattr(summary, "MOST_IDLE_CELLS", 100)
    data = table("patients").with_columns(order_id=pl.col("id"))
    assert_one_answer(by_batches([data], tmp_path, {}), tolok.evaluate(data=data))


def test_dependence_that_shows_too_late_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(summary, "MOST_IDLE_CELLS", 100)
    data = pl.DataFrame(
        dependent.seeds(np.random.default_rng(0), "accuracy", runs=3)[0]["data"]
    ).with_row_index("id")
    with pytest.raises(tolok.InputError, match="again with --group-col 'sample_id'"):
        by_tallies([data], tmp_path, {})
