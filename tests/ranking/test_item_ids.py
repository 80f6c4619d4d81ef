"""Items that are whole numbers give one result, whether they come as numbers or as text."""

import re

import numpy as np
import polars as pl
import pytest

import tolok


def shifted_tables(step):
    """Each of 200 users is shown their three relevant items first."""
    items = 2 * np.random.default_rng(0).permutation(5000)[:2000].reshape(200, 10) + 1
    users = np.arange(200)
    truth = pl.DataFrame(
        {
            "user": users.repeat(4),
            "item": np.column_stack([items[:, :3], items[:, 4] + step * (users == 0)]).ravel(),
        }
    )
    lists = {"user": users.repeat(10), "item": items.ravel() + step, "rank": np.tile(np.arange(10), 200)}
    return truth, pl.DataFrame(lists)


def test_items_that_count_from_another_start_are_noticed_in_files_too(tmp_path):
    paths = tmp_path / "truth.csv", tmp_path / "lists.csv"
    for table, path in zip(shifted_tables(1), paths, strict=True):
        table.write_csv(path)
    for given in shifted_tables(1), paths:
        assert "similar_ids" in [each.code for each in tolok.evaluate(*given).findings]


@pytest.mark.parametrize("spelling", ["+7", "-7", "7x"])
def test_another_spelling_is_another_item(spelling):
    lists = {"a": dict.fromkeys(map(str, range(100, 300)), 0) | {spelling: 2, "8": 1}}
    assert tolok.evaluate({"a": {"7": 1, "8": 1}}, lists)["mrr"].value == 0.5


def test_the_fingerprint_follows_the_lists_and_not_their_rows():
    def fingerprints(truth, lists):
        return re.findall(r"\b[0-9a-f]{16}\b", tolok.evaluate(truth, lists).to_html())[-2:]

    truth, lists = shifted_tables(0)
    expected = fingerprints(truth, lists)
    for order in lists.reverse(), lists.sort(pl.col("rank") < 5, maintain_order=True):
        assert fingerprints(truth, order) == expected
    assert fingerprints(truth, lists.with_columns(rank=9 - pl.col("rank")))[1] != expected[1]


def test_a_score_that_python_saved_as_nan_is_named(tmp_path):
    (truth := tmp_path / "truth.json").write_text('{"a": {"1": 1}, "b": {"2": 1}}')
    (lists := tmp_path / "run.json").write_text('{"a": {"1": 0.5}, "b": {"2": NaN, "3": 0.1}}')
    with pytest.raises(tolok.InputError, match=r"run.json\['b'\].*missing"):
        tolok.evaluate(truth, lists)
