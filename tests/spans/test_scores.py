"""Entities are scored as seqeval scores them, with the sentence as the unit."""

import runpy
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from seqeval.metrics.sequence_labeling import get_entities

import tolok
from tests.conftest import ROOT
from tests.samples import sample
from tolok.api import feed

TAGS = st.sampled_from(["O", "O", *(f"{prefix}-{kind}" for prefix in "BIES" for kind in ("PER", "A-B"))])
SENTENCES = st.lists(st.lists(st.tuples(TAGS, TAGS), max_size=8), min_size=1, max_size=6)
EVERY_TAG = ["B-PER", "E-PER", "S-A-B"]  # so that every figure is defined
EXAMPLE = ROOT / "examples" / "news_entities"


def sides(sentences):
    return ([EVERY_TAG, *([pair[at] for pair in each] for each in sentences)] for at in (0, 1))


def values(truth, pred, names, **options):
    result = tolok.evaluate(truth, pred, metrics=list(names), **options)
    return {name: result[name].value for name in names}


@given(SENTENCES)
def test_any_tags_give_seqevals_figures(sentences):
    truth, pred = sides(sentences)
    expected = {"token_accuracy": seqeval.accuracy_score(truth, pred)}
    for row, figures in seqeval.classification_report(truth, pred, output_dict=True).items():
        for name, theirs in {"precision": "precision", "recall": "recall", "f1": "f1-score"}.items():
            expected[f"{row[:-4]}_{name}" if row.endswith(" avg") else f"{name}[{row}]"] = figures[theirs]
    assert values(truth, pred, expected) == pytest.approx(expected)


@given(SENTENCES)
def test_bilou_and_spans_give_the_same_figures(sentences):
    truth, pred = sides(sentences)
    expected = pytest.approx({"micro_f1": seqeval.f1_score(truth, pred)})
    bilou = [[{"E": "L", "S": "U"}.get(tag[0], tag[0]) + tag[1:] for tag in each] for each in pred]
    assert values(truth, bilou, ["micro_f1"]) == expected
    spans = (
        [[(a, b + 1, kind) for kind, a, b in get_entities(each)] for each in side] for side in (truth, pred)
    )
    assert values(*spans, ["micro_f1"]) == expected


def test_two_schemes_change_no_entity_and_allow_no_token_accuracy():
    truth, pred = [["B-PER", "I-PER", "O", "B-LOC"]], [["B-PER", "L-PER", "O", "U-LOC"]]
    result = tolok.evaluate(truth, pred)
    assert result["micro_f1"].value == 1 and "token_accuracy" not in result.metrics
    with pytest.raises(tolok.InputError, match="one scheme"):
        tolok.evaluate(truth, pred, metrics="token_accuracy")


def test_more_entities_in_the_same_sentences_add_no_evidence():
    data = sample("spans").cases
    once, tenfold = (
        tolok.evaluate(*([[*each, "O"] * times for each in data[side]] for side in ("truth", "pred")))
        for times in (1, 10)
    )
    for name in "micro_f1", "micro_recall", "macro_f1":
        assert tenfold[name].interval == pytest.approx(once[name].interval, abs=0.005)


def test_sentences_without_entities_add_no_evidence():
    data = sample("spans", 40).cases
    once, padded = (
        tolok.evaluate(*(data[side] + [["O"]] * more for side in ("truth", "pred"))) for more in (100, 5000)
    )
    for name in "micro_f1", "micro_precision", "macro_f1":
        assert padded[name].interval == pytest.approx(once[name].interval, abs=0.002)


def test_without_any_entity_nothing_is_defined():
    result = tolok.evaluate([["O", "O"]], [["O", "O"]])
    assert result["micro_f1"].value is None and "no entity" in result["micro_f1"].reason
    assert result["token_accuracy"].value == 1


def test_a_listed_type_without_entities_widens_the_macro_average():
    data = sample("spans")
    wider = data.evaluate(classes=[*data.settings["classes"], "B-DATE"])["macro_f1"]
    usual = data.evaluate()["macro_f1"]
    assert usual.interval == data.evaluate(classes=None)["macro_f1"].interval
    assert wider.value == usual.value and wider.low < 0.8 * usual.low


def test_the_mistakes_are_told_apart():
    truth = ["B-PER I-PER O", "B-PER I-PER O", "B-PER I-PER O", "B-PER O O", "O O O", "B-PER O O"]
    pred = ["B-LOC I-LOC O", "B-PER O O", "O B-LOC I-LOC", "O O O", "O O B-LOC", "B-PER O O"]
    result = tolok.evaluate(data={"tokens": [["Ann", "Lee", "ran"]] * 6, "truth": truth, "pred": pred})
    found = result.table("mistakes").select("row", "mistake", "truth_text", "predicted_text").rows()
    assert found == [
        (1, "wrong type", "Ann Lee", "Ann Lee"),
        (2, "wrong boundary", "Ann Lee", "Ann"),
        (3, "wrong type and boundary", "Ann Lee", "Lee ran"),
        (4, "miss", "Ann", None),
        (5, "false alarm", None, "ran"),
    ]


@pytest.mark.parametrize(("metric", "message"), [("f1", "micro_f1"), ("recall[O]", "outside entities")])
def test_a_name_must_say_which_entities_count(metric, message):
    with pytest.raises(tolok.InputError, match=message):
        sample("spans").evaluate(metrics=metric)


@pytest.mark.parametrize(
    ("span", "code"), [((0, 3, "PER"), "unmatched_spans"), ((0, 4, "PERSON"), "unknown_class")]
)
def test_a_misread_baseline_voids_the_verdict(span, code):
    truth = [[(0, 4, "PER"), (6, 9, "LOC")]] * 60
    baseline = [[span, (6, 8 if code == "unmatched_spans" else 9, "LOC")]] * 60
    result = tolok.check(None, truth=truth, pred=truth, baseline=baseline, require="micro_f1 >= baseline")
    assert result.verdict == "invalid" and code in [each.code for each in result.findings]


def test_shifted_tags_fail_and_are_no_model_to_beat():
    truth, shifted = [["B-PER", "I-PER", "O"]] * 60, [["O", "B-PER", "I-PER"]] * 60
    assert tolok.evaluate(truth, shifted, require="micro_f1 >= 0.9").verdict == "fail"
    assert tolok.evaluate(truth, truth, baseline=shifted, require="micro_f1 >= baseline").verdict == "invalid"
    findings = tolok.compare(truth, {"old": shifted, "new": truth}).findings
    assert "unmatched_spans" in [each.code for each in findings if each.severity == "invalid"]


def test_batches_may_bring_new_types_and_ids_have_their_names(monkeypatch):
    monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)
    truth, pred = (
        [["O", "O"], ["B-PER", "O"], ["B-LOC", "B-PER"]],
        [["O", "O"], ["B-PER", "O"], ["B-LOC", "O"]],
    )
    evaluator = tolok.Evaluator(metrics=["macro_f1", "recall[PER]"])
    for at in range(3):
        evaluator.update(truth[at : at + 1], pred[at : at + 1])
    assert evaluator.result()["macro_f1"].value == pytest.approx(5 / 6)
    by_id = tolok.Evaluator(names={0: "O", 1: "B-PER"}, ignore_label=-100)
    by_id.update(np.array([[-100, 1, 0], [1, 1, -100]]), np.array([[1, 1, 0], [1, 0, 1]]))
    by_id.update(np.array([[0, 1]]), np.array([[0, 1]]))
    assert by_id.result()["micro_recall"].value == 3 / 4


def test_a_slice_equals_its_sentences_alone():
    data = sample("spans").cases
    table = tolok.evaluate(**data, by={"half": ["a", "b"] * 60}, metrics="micro_f1").table("slices")
    expected = [seqeval.f1_score(data["truth"][at::2], data["pred"][at::2]) for at in (0, 1)]
    assert table["value"].to_list() == pytest.approx(expected)


def test_copies_of_a_sentence_in_its_group_add_no_evidence():
    data = sample("spans").cases
    copied = tolok.evaluate(data["truth"] * 5, data["pred"] * 5, group=list(range(120)) * 5)
    once = tolok.evaluate(**data)
    for name in "micro_f1", "micro_recall", "token_accuracy":
        assert copied[name].interval == pytest.approx(once[name].interval, abs=0.005)


def test_a_comparison_is_paired_by_sentence():
    data = sample("spans").cases
    truth, old = data["truth"], data["pred"]
    new = truth[:60] + old[60:]
    result = tolok.check(None, truth=truth, pred=new, baseline=old, require="micro_f1 > baseline")
    gain = seqeval.f1_score(truth, new) - seqeval.f1_score(truth, old)
    assert result.verdict == "pass" and result.table("comparisons")["difference"][0] == pytest.approx(gain)
    wrong = [at + 1 for at in range(60) if get_entities(truth[at]) != get_entities(old[at])]
    assert result.table("changed").select("row", "change").rows() == [(row, "fixed") for row in wrong]


def test_a_plan_counts_sentences_once():
    data = sample("spans").cases
    (size,) = tolok.plan("recall[PER] >= 80%", 0.85, pilot=data["pred"], truth=data["truth"]).sizes
    assert size.of == "sentences" and size.needed > 120 and size.rows is None


def test_saved_tallies_equal_one_file(cli):
    sentences = (EXAMPLE / "predictions.conll").read_text().split("\n\n")
    parts = {"a": sentences[:30], "b": sentences[30:], "all": sentences}
    files = {f"{name}.conll": "\n\n".join(part) for name, part in parts.items()}
    for name in "ab":
        assert cli(f"eval {name}.conll --save-tally {name}.tally", files).status == 0
    merged, whole = (
        cli(f"eval {each} --format json").json["metrics"] for each in ("a.tally b.tally", "all.conll")
    )
    for name, figures in whole.items():
        for key in "value", "low", "high":
            assert merged[name][key] == pytest.approx(figures[key])


def test_a_dask_frame_equals_one_call():
    import dask
    import dask.dataframe as dd

    frame = pd.DataFrame(sample("spans").cases).map(" ".join)
    with dask.config.set(scheduler="synchronous"):
        parts = tolok.evaluate(data=dd.from_pandas(frame, npartitions=3))
    for name, whole in tolok.evaluate(data=frame).metrics.items():
        assert (parts[name].value, *parts[name].interval) == pytest.approx((whole.value, *whole.interval))


def test_the_example_passes_and_its_reports_hold_no_tokens(cli, tmp_path):
    runpy.run_path(shutil.copy(EXAMPLE / "make_tags.py", tmp_path))
    assert (tmp_path / "predictions.conll").read_text() == (EXAMPLE / "predictions.conll").read_text()
    shutil.copy(EXAMPLE / "tolok.toml", tmp_path)
    ran = cli("check --history runs.jsonl --output r.html --output r.json")
    assert ran.status == 0
    for text in ran.out, *((tmp_path / name).read_text() for name in ("r.html", "r.json", "runs.jsonl")):
        assert "micro_f1" in text and "Northwind" not in text
    assert "Northwind Rail" in cli("check --show mistakes").out


TAGS = ["O", "B-PER", "B-LOC", "I-LOC"]


@pytest.mark.parametrize(
    ("as_given", "options"),
    [
        (lambda ids: [TAGS[at] for at in ids], {"ignore_label": "LOC"}),
        (lambda ids: [TAGS[at] for at in ids], {"ignore_label": ["B-LOC", "I-LOC"], "classes": TAGS}),
        (lambda ids: [TAGS[at] for at in ids], {"ignore_label": "loc"}),
        (lambda ids: [TAGS[at] for at in ids], {"ignore_label": ["b-loc", "i-loc"], "classes": TAGS}),
        (lambda ids: ids, {"ignore_label": [2, 3], "classes": TAGS}),
        (
            lambda ids: [(at, at + 1, TAGS[own][2:]) for at, own in enumerate(ids) if own],
            {"ignore_label": "Loc"},
        ),
    ],
)
def test_an_ignored_type_is_left_out_of_averages(as_given, options, tmp_path):
    truth, pred = [as_given([1, 0, 2])] * 200, [as_given([1, 0, 2])] * 190 + [as_given([1, 2, 2])] * 10
    gate = {"require": "macro_f1 >= 0.9", **options}
    whole = tolok.evaluate(truth, pred, save_tally=tmp_path / "a.tally", **gate)
    for result in whole, tolok.evaluate(data=tmp_path / "a.tally", require=gate["require"]):
        assert (result["macro_f1"].value, result["macro_precision"].value, result.verdict) == (1, 1, "pass")
        assert result["micro_precision"].value == 200 / 210
        assert "unknown_class" not in [each.code for each in result.findings]


@pytest.mark.parametrize("classes", [None, list("abcd")])
def test_an_ignored_class_of_rows_is_left_out_of_averages(classes):
    from sklearn.metrics import f1_score

    truth, pred = list("abcd") * 200, list("abcd") * 197 + list("dbca") * 3
    result = tolok.evaluate(truth, pred, ignore_label="d", classes=classes, require="macro_f1 >= 0.9")
    kept = [pair for pair in zip(truth, pred, strict=True) if pair[0] != "d"]
    expected = f1_score(*zip(*kept, strict=True), labels=list("abc"), average="macro")
    assert (result["macro_f1"].value, result.verdict) == (pytest.approx(expected), "pass")


def test_entities_are_not_planned_as_if_they_were_independent():
    with pytest.raises(tolok.InputError, match="PILOT"):
        tolok.plan("recall[PER] >= 80%", 0.85, task="spans")
