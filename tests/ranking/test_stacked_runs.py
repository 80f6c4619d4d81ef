"""Two models' lists in one table are not one longer list."""

import polars as pl
import pytest

import tolok

TRUTH = {user: ["c"] for user in "uvw"}
ROWS = pl.DataFrame(
    {"user": sorted("uvw" * 4), "item": list("abcd" * 3), "Model": ["als", "als", "pop", "pop"] * 3}
)


@pytest.mark.parametrize("order", [{"rank": [1, 2] * 6}, {"score": [0.9, 0.5, 0.8, 0.1] * 3}])
@pytest.mark.parametrize("duplicates", [{}, {"duplicates": "first"}])
def test_stacked_runs_are_refused(order, duplicates):
    with pytest.raises(tolok.InputError, match="a list from each of 'als'"):
        tolok.evaluate(TRUTH, ROWS.hstack(pl.DataFrame(order)), **duplicates)


@pytest.mark.parametrize(
    "columns",
    [
        {"rank": [1, 2, 3, 4] * 3},
        {"score": [4.5, 3, 2, 1] * 3, "Model": ["als"] * 4 + ["pop"] * 8},
        {"score": [4.5, 3, 2, 1] * 3, "Model": ["als", "als", "als", "pop"] * 3},
    ],
)
def test_a_list_may_name_the_source_of_its_items(columns):
    lists = ROWS.with_columns(**pl.DataFrame(columns, strict=False).to_dict())
    assert float(tolok.evaluate(TRUTH, lists, metrics="mrr")["mrr"]) == pytest.approx(1 / 3)
