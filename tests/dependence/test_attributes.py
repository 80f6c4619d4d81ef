"""--attributes joins further columns by id."""

import numpy as np
import pandas as pd
import pytest

import tolok
from benchmarks import dependent
from tests.detection.test_images import random_scene, repeated


def rows():
    data = pd.DataFrame(dependent.entities(np.random.default_rng(0), "accuracy", 30, 10, 0.6)[0]["data"])
    return data.assign(id=[f"c{at}" for at in data.index], ward=data.patient_id % 2)


def test_rows_are_grouped_and_sliced_as_if_the_columns_were_theirs(cli):
    data = rows()
    more = pd.concat(
        [data[["id", "patient_id", "ward"]], pd.DataFrame({"id": ["other"], "patient_id": 1, "ward": 0})]
    )
    files = {"all.csv": data, "p.csv": data[["id", "truth", "score"]], "more.csv": more[::-1]}
    files = {name: each.to_csv(index=False) for name, each in files.items()}
    for options in "--by ward", "--group-col patient_id --baseline p.csv":
        expected = cli(f"eval all.csv {options} --format json", files).json
        found = cli(f"eval p.csv --attributes more.csv {options} --format json").json
        assert all(found[key] == expected[key] for key in ("metrics", "slices"))


def test_queries():
    truth, lists = {f"q{at}": ["a"] for at in range(6)}, {f"q{at}": ["ab"[at % 2]] for at in range(6)}
    more = pd.DataFrame({"query_id": list(truth)[::-1], "language": ["id", "en"] * 3})
    result = tolok.evaluate(truth, lists, attributes=more, by="language", metrics="mrr")
    assert {each.value: each.metrics["mrr"].value for each in result.slices} == {"en": 1, "id": 0}


@pytest.mark.parametrize("key", ["id", "file_name"])
def test_images_by_id_or_by_name(key):
    truth, results = repeated(*random_scene(4, ties=False), [5] * 6)
    for image in truth["images"]:
        image["file_name"] = f"frames/{image['id']}x.jpg"
    clips = np.arange(30) % 7
    more = pd.DataFrame({"image": [each[key] for each in truth["images"]], "take": clips})[::-1]
    found = tolok.evaluate(truth, results, attributes=more, group="take", metrics="map", independent=True)
    assert found["map"] == tolok.evaluate(truth, results, group=clips, metrics="map", independent=True)["map"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda more: more[2:], "'c0' is not in .*nor are 1 more"),
        (lambda more: pd.concat([more, more[:1]]), "'c0' has a second row"),
        (lambda more: more.rename(columns={"id": "key"}), "no column 'id'"),
        (lambda more: more.assign(ward=1), "Both .* have a column 'ward'"),
    ],
)
def test_a_table_that_does_not_fit_is_refused(change, message):
    data = rows()
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate(data=data.drop(columns="patient_id"), attributes=change(data[["id", "patient_id"]]))


def test_rows_without_ids_are_refused():
    with pytest.raises(tolok.InputError, match="--id-col"):
        tolok.evaluate(data=rows().drop(columns="id"), attributes=rows()[["id"]])
