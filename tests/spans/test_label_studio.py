"""Label Studio's exports give the figures of their spans, or name the task that has none to give."""

import json

import pandas as pd
import pytest

TEXTS = ["Ann left Oslo", "It rained", "Bo came"]
TRUTH = [[(0, 3, "PER"), (9, 13, "LOC")], [], [(0, 2, "PER")]]
PRED = [[(0, 3, "PER")], [(0, 2, "LOC")], [(0, 2, "PER")]]
MODEL = json.dumps([{"id": at, "text": TEXTS[at], "pred": PRED[at]} for at in range(3)])


def values(spans):
    return [{"start": start, "end": end, "labels": [kind]} for start, end, kind in spans]


def tasks():
    def sets(spans):
        return [{"result": [{"type": "labels", "value": each} for each in values(spans)]}]

    return [
        {
            "id": at,
            "annotations": sets(TRUTH[at]),
            "predictions": sets(PRED[at]),
            "data": {"text": TEXTS[at], "source": "ab"[at // 2], "label": "news"},
        }
        for at in range(3)
    ]


def test_the_data_of_a_task_are_columns(cli):
    ran = cli("eval a.json --by source --show mistakes", {"a.json": json.dumps(tasks())})
    assert "found 2 of 3 entities" in ran.out and "By source" in ran.out and "Oslo" in ran.out
    files = {"p.json": MODEL.replace("Bo came", "Al came")}
    assert "'Al'" in cli("eval p.json --truth a.json", files).err


@pytest.mark.parametrize("side", ["annotations", "predictions"])
def test_a_task_that_nobody_looked_at_is_not_one_without_entities(side, cli):
    export = tasks()
    export[2][side] = []
    assert (
        f"record 3, column '{side}': this task was not"
        in cli("eval a.json", {"a.json": json.dumps(export)}).err
    )


def test_other_labels_are_not_dropped(cli):
    export = tasks()
    export[0]["annotations"][0]["result"][1]["type"] = "hypertextlabels"
    assert "'hypertextlabels' are no spans" in cli("eval a.json", {"a.json": json.dumps(export)}).err


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
@pytest.mark.parametrize("is_annotated", [True, False])
def test_short_exports_leave_out_an_empty_list(name, is_annotated, cli):
    rows = [{"id": at, "text": TEXTS[at], "annotator": 1, "annotation_id": at} for at in range(3)]
    for at in 0, 2:
        rows[at]["label"] = values(TRUTH[at])
    rows[1]["annotation_id"] = 1 if is_annotated else None
    files = {"a.json": json.dumps(rows), "a.csv": pd.DataFrame(rows).to_csv(index=False), "p.json": MODEL}
    ran = cli(f"eval p.json --truth {name} --format json", files)
    if is_annotated:
        assert ran.json["metrics"]["micro_f1"]["value"] == pytest.approx(2 / 3)
    else:
        assert "the value is missing" in ran.err
