"""Batches of the tasks that keep their cases: ranking and detection."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tolok
from tests.samples import sample
from tests.scale.feeding import fed
from tests.scale.tables import assert_same, box_tables, ranking_tables

pytestmark = pytest.mark.usefixtures("either_way")


def test_a_users_rows_may_span_batches():
    truth, lists = ranking_tables()
    parts = [each.iter_slices(-(-len(each) // 5)) for each in (truth, lists)]
    batches = [{"truth": a, "pred": b} for a, b in zip(*parts, strict=True)]
    batches += [{"truth": truth.clear(), "pred": pl.DataFrame({"user": ["u7"], "item": [3], "score": [0.5]})}]
    first, second = fed(batches[:2], by="plan"), fed(batches[2:], by="plan", task=None)
    expected = tolok.evaluate(truth, pl.concat([lists, batches[-1]["pred"]]), by="plan")
    assert_same(pickle.loads(pickle.dumps(first)).merge(second).result().to_dict(), expected.to_dict())


def test_lists_without_users_are_numbered_as_they_arrive():
    relevant, lists = [[1, 2], [3], [], [9]], np.array([[1, 5, 2], [4, 3, 1], [1, 2, 3], [1, 2, 3]])
    batches = [{"truth": relevant[at : at + 2], "pred": lists[at : at + 2]} for at in (0, 2)]
    assert_same(
        fed(batches, task="ranking").result().to_dict(),
        tolok.evaluate(relevant, lists, task="ranking").to_dict(),
    )
    with pytest.raises(tolok.InputError, match="already has a list"):
        fed([batch | {"id": [5, 6]} for batch in batches], task="ranking").result()


def test_a_matrix_of_scores_for_each_batch_of_users():
    rng = np.random.default_rng(0)
    relevant, scores = (rng.random((12, 20)) < 0.2).astype(int), rng.random((12, 20))
    batches = [{"truth": relevant[at : at + 4], "score": scores[at : at + 4]} for at in (0, 4, 8)]
    expected = tolok.evaluate(relevant, score=scores, task="ranking")
    assert_same(fed(batches, task="ranking").result().to_dict(), expected.to_dict())


def test_images_are_numbered_or_caught_twice():
    data = sample("detection", 12)
    halves = [data.take(range(at, at + 6)).cases for at in (0, 6)]
    assert_same(
        fed([*halves, {"truth": [], "pred": []}]).result().to_dict(), tolok.evaluate(**data.cases).to_dict()
    )
    named = [
        {role: [each | {"image_id": at} for at, each in enumerate(images)] for role, images in half.items()}
        for half in halves
    ]
    with pytest.raises(tolok.InputError, match="Image '0' came in two batches"):
        fed(named).result()


def test_tables_of_boxes():
    truth, found = box_tables()
    batches = [
        {
            role: frame.filter(pl.col("image").str.len_chars() == length).to_pandas()
            for role, frame in (("truth", truth), ("pred", found))
        }
        for length in (8, 9)
    ]
    assert isinstance(batches[0]["truth"], pd.DataFrame)
    assert_same(
        fed(batches, by="camera").result().to_dict(), tolok.evaluate(truth, found, by="camera").to_dict()
    )


def test_batches_without_objects_or_without_detections():
    cases = sample("detection", 6).cases
    cases["truth"][0] = {"boxes": np.empty((0, 4)), "labels": []}
    cases["pred"][1] = {"boxes": np.empty((0, 4)), "labels": [], "scores": []}
    batches = [{role: images[at : at + 1] for role, images in cases.items()} for at in range(6)]
    assert_same(
        fed(batches, threshold=0.4).result().to_dict(), tolok.evaluate(**cases, threshold=0.4).to_dict()
    )


def test_a_users_scores_may_span_dicts_and_plain_columns():
    dicts = [
        {"truth": {"a": {"x": 1}}, "pred": {"a": {"x": 0.9, "z": 0.1}}},
        {"truth": {"a": {"y": 1}}, "pred": {"a": {"y": 0.8}}},
    ]
    assert fed(dicts, task="ranking").result()["recall@2"].value == 1
    with pytest.raises(tolok.InputError, match="twice in the list"):
        fed([dicts[0], dicts[0]], task="ranking").result()
    rows = pl.DataFrame(
        {"query": np.arange(60) % 6, "relevance": np.arange(60) % 7 // 4, "score": np.sin(np.arange(60))}
    )
    batches = [{"data": each.to_dict(as_series=False)} for each in rows.iter_slices(4)]
    assert_same(fed(batches, task="ranking").result().to_dict(), tolok.evaluate(data=rows).to_dict())
