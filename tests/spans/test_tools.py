"""What spaCy and transformers really write. See tools/README.md."""

import json
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import tolok

TOOLS = Path(__file__).parent / "tools"
TRUTH = TOOLS / "spacy_truth.jsonl"
SCORER = {"micro_precision": 2 / 3, "micro_recall": 0.6, "f1[LOC]": 8 / 9}


def records(name):
    return list(map(json.loads, (TOOLS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()))


def assert_as_spacy_scores(result):
    assert {name: result[name].value for name in SCORER} == pytest.approx(SCORER)


@pytest.mark.parametrize("name", ["spacy_ents", "spacy_spans", "displacy"])
def test_spacy_s_json(name):
    assert_as_spacy_scores(tolok.evaluate(TRUTH, TOOLS / f"{name}.jsonl"))
    assert_as_spacy_scores(tolok.evaluate(records("spacy_truth"), records(name)))


def test_spacy_s_tags():
    assert_as_spacy_scores(tolok.evaluate(data=TOOLS / "spacy_biluo.jsonl"))
    with pytest.raises(tolok.InputError, match="cuts through a token"):
        tolok.evaluate([["-", "O", "U-LOC"]], [["U-PER", "O", "U-LOC"]], task="spans")


def test_spacy_s_training_data():
    pairs = [
        (doc["text"], {"entities": [tuple(each.values()) for each in doc["ents"]]})
        for doc in records("spacy_truth")
    ]
    assert_as_spacy_scores(tolok.evaluate(pairs, records("spacy_ents")))


class Doc(SimpleNamespace):
    def __len__(self):
        return 9


def as_doc(record):
    """A stand-in with the attributes of a Doc and its Spans, whose `start` and `end` count tokens."""
    spans = (
        SimpleNamespace(start=0, end=1, start_char=each["start"], end_char=each["end"], label_=each["label"])
        for each in record["ents"]
    )
    return Doc(ents=tuple(spans))


@pytest.mark.parametrize("form", [as_doc, lambda record: as_doc(record).ents])
def test_spacy_s_objects_are_not_compared_by_their_text(form):
    truth, pred = (list(map(form, records(name))) for name in ("spacy_truth", "spacy_ents"))
    assert_as_spacy_scores(tolok.evaluate(truth, pred))
    running = tolok.Evaluator(metrics=list(SCORER))
    for rows in slice(2), slice(2, 5):
        running.update(truth[rows], pred[rows])
    assert_as_spacy_scores(running.result())


@pytest.mark.parametrize("kind", ["csv", "json", "parquet"])
def test_an_aggregated_pipeline(kind, tmp_path):
    truth = [each["ents"] for each in records("spacy_truth")]
    pred = [each["entities"] for each in records("transformers_simple")]
    hits = sum(
        {"start": span["start"], "end": span["end"], "label": span["entity_group"]} in wanted
        for wanted, found in zip(truth, pred, strict=True)
        for span in found
    )
    getattr(pd.DataFrame({"truth": truth, "pred": pred}), f"to_{kind}")(path := tmp_path / f"a.{kind}")
    for result in tolok.evaluate(TRUTH, TOOLS / "transformers_simple.jsonl"), tolok.evaluate(data=path):
        assert result["micro_precision"].value == hits / sum(map(len, pred)) == 9 / 11


def test_pieces_of_words_are_refused():
    with pytest.raises(tolok.InputError, match="aggregation_strategy"):
        tolok.evaluate(TRUTH, TOOLS / "transformers_none.jsonl")


def test_one_file_is_not_both_sides():
    with pytest.raises(tolok.InputError, match="given as both"):
        tolok.evaluate(TRUTH, TRUTH)
