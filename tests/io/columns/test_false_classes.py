"""Placeholders, tags and padding never become classes, and real classes are not refused."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import tolok


def table(truth, pred):
    return {"p.csv": pd.DataFrame({"truth": truth, "pred": pred}).to_csv()}


@pytest.mark.parametrize("word", ["none", "None", "NONE", "no label", "no_labels", "-", "(none)", "['none']"])
@pytest.mark.parametrize("in_truth", [False, True])
def test_a_word_for_no_labels(cli, word, in_truth):
    empty = word if in_truth and "[" not in word else ""
    ran = cli(
        "eval p.csv --task multilabel --format json",
        table(["a|b", "a", "b", empty], ["a|b", word, "b", word]),
    )
    right = f1_score([[1, 1], [1, 0], [0, 1], [0, 0]], [[1, 1], [0, 0], [0, 1], [0, 0]], average="macro")
    assert ran.json["metrics"]["macro_f1"]["value"] == pytest.approx(right)
    assert "is read as no labels" in ran.out


@pytest.mark.parametrize("word", ["nan", "NA", "null", "a|none"])
def test_a_gap_among_predicted_sets_is_refused(cli, word):
    ran = cli("eval p.csv --task multilabel", table(["a|b", "a", "b"], ["a|b", word, "b"]))
    assert ran.status == 2 and "line 3" in ran.err


def test_none_is_a_label_where_the_truth_lists_it():
    result = tolok.evaluate(
        [["a", "b"], ["none"], ["a"]], [["a"], ["none"], ["none"]], metrics="recall[none]"
    )
    assert result.metrics["recall[none]"].value == 1


def test_none_is_a_label_where_it_has_scores():
    frame = pd.DataFrame({"truth": ["a", "none", "a"], "p_a": [0.9, 0.2, 0.8], "p_none": [0.1, 0.7, 0.3]})
    result = tolok.evaluate(
        data=frame, task="multilabel", score_col=["p_a", "p_none"], metrics="recall[none]"
    )
    assert result.metrics["recall[none]"].value == 1


SEQUENCES = [
    ([["DET", "NOUN", "DET"], ["VERB"]], [["NOUN", "DET", "DET"], ["VERB"]]),
    ([[1, 2, 0, 0], [0, 3]], [[0, 1, 2, 0], [3, 0]]),
    ([[1, 0, 0], [0, 1]], [[0, 1, 0], [1, 0]]),
    ([[1, 2, 0, 0], [0, 3, 0, 0]], [[0, 1, 2, 0], [3, 0, 0, 0]]),
    ([[1, 2, -100], [0, 3, 4]], [[2, 1, 0], [3, 0, 4]]),
    ([[1, 0, -100, -100], [0, 1, 1, 0]], [[0, 1, 0, 0], [1, 0, 1, 0]]),
]


@pytest.mark.parametrize(("truth", "pred"), SEQUENCES)
@pytest.mark.parametrize("form", ["jsonl", "python", "numpy", "semicolons"])
def test_sequences_are_no_sets(cli, truth, pred, form):
    if form == "jsonl":
        lines = (json.dumps({"truth": a, "pred": b}) + "\n" for a, b in zip(truth, pred, strict=True))
        files = {"p.jsonl": "".join(lines)}
    else:
        write = {
            "python": str,
            "numpy": lambda r: str(np.array(r)),
            "semicolons": lambda r: ";".join(map(str, r)),
        }
        files = table(*(list(map(write[form], side)) for side in (truth, pred)))
    ran = cli(f"eval {next(iter(files))} {'--task multilabel' * (form == 'semicolons')}", files)
    assert ran.status == 2 and "Sequences are not scored" in ran.err


@pytest.mark.parametrize(("truth", "pred"), SEQUENCES)
def test_sequences_in_memory_are_no_sets(truth, pred):
    with pytest.raises(tolok.InputError, match="Sequences are not scored"):
        tolok.evaluate(truth, pred, metrics="micro_f1")


def test_lists_of_tags_are_no_sets_even_on_request():
    with pytest.raises(tolok.InputError, match="--task spans"):
        tolok.evaluate([["B-PER", "O"], ["O"]], [["O", "B-PER"], ["O"]], task="multilabel")


@pytest.mark.parametrize("options", ["--task multilabel", "--task multiclass"])
def test_tags_between_blanks_are_a_sequence(cli, options):
    ran = cli(f"eval p.csv {options}", table(["B-PER O O", "O B-LOC"], ["O B-PER O", "O B-LOC"]))
    assert ran.status == 2 and "Sequences are not scored" in ran.err


@pytest.mark.parametrize(
    ("cells", "options"),
    [(["a b", "a", "b"], "--task multilabel"), (["a,b", "a", "b"], ""), (["[a]"] * 200 + ["[a, b]"], "")],
)
def test_several_labels_are_not_taken_for_one(cli, cells, options):
    ran = cli(f"eval p.csv {options}", table(cells, cells[::-1]))
    assert ran.status == 2 and "several labels or one" in ran.err


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        ([0, 1, 2, -100], [0, 1, 1, 0]),
        ([0, 1, 1, -100], [0.2, 0.7, 0.4, 0.5]),
        ([0.0, 1.0, 1.0, -100.0], [0, 1, 0, -100]),
        (["O", "B-PER", "O", "-100"], ["O", "O", "O", "O"]),
        (["tensor(0)", "tensor(1)", "tensor(1)", "tensor(-100)"], [0, 1, 0, 0]),
        ([*range(200), -100], [*range(200), 7]),
    ],
)
def test_padding_is_no_class(cli, truth, pred):
    task = "--task multiclass" * (len(truth) > 100)
    ran = cli(f"eval p.csv {task}", table(truth, pred))
    assert ran.status == 2 and "--ignore-label -100" in ran.err


def test_minus_100_as_an_amount_or_a_class():
    assert tolok.evaluate([-100, 3, 50, 7], [-90.5, 3, 50, 7]).metrics["mae"].value == 9.5 / 4
    assert tolok.evaluate([-100, 0, 1], [-98, 0, 1], task="regression").metrics["mae"].value == pytest.approx(
        2 / 3
    )
    named = tolok.evaluate([-100, 0, 1, 1], [-100, 0, 1, 0], classes=[-100, 0, 1])
    assert named.metrics["accuracy"].value == 0.75


@pytest.mark.parametrize(
    ("word", "options"), [("other", ""), ("other", "--task multiclass"), ("timeout", "--task multiclass")]
)
@pytest.mark.parametrize("side", [0, 1])
def test_one_word_among_status_codes(cli, word, options, side):
    columns = [[200, 404] * 20, [200, 404] * 20]
    columns[side][-1] = word
    ran = cli(f"eval p.csv --format json {options}", table(*columns))
    assert ran.json["metrics"]["accuracy"]["value"] == 39 / 40


def test_a_slip_among_numbers_names_the_way_out(cli):
    ran = cli("eval p.csv", table([200, 404] * 20, [200, 404] * 19 + [200, "4o4"]))
    assert ran.status == 2 and "--task multiclass" in ran.err


@pytest.mark.parametrize(
    "cells", [["a", "b", "c"], [0, 1, 2], [1.5, 2.5, 3.25], [120, 75, 33], ["['a']", "['a', 'b']", "[]"]]
)
def test_only_a_gap_in_the_truth_can_be_skipped(cli, cells):
    gapped, full = [*cells, "NaN"], [*cells, cells[0]]
    assert "--unlabelled skip" in cli("eval p.csv", table(gapped, full)).err
    ran = cli("eval p.csv", table(full, gapped))
    assert ran.status == 2 and "--unlabelled" not in ran.err


@pytest.mark.parametrize(
    ("cells", "options", "said"),
    [
        (["1 2 0 0", "0 3 1", "1 1 0"], "", "several labels or one"),
        (["DET NOUN DET", "VERB"], "--task multilabel", "several labels or one"),
        (["a/b", "a", "b"], "--task multilabel", "several labels or one"),
        (["[0.5]", "[1.5, 0.25]", "[]"], "", "classes or amounts"),
        ([f"{n} days" for n in range(30)], "", "classes or amounts"),
        ([f"0:{n}:00" for n in range(10, 40)], "", "classes or amounts"),
        (["10.5k", "25.5k", "1.2M"], "", "classes or amounts"),
        (["O", "B-PER", "[PAD]"], "", "--ignore-label '[PAD]'"),
        (["cat", "'cat'", "dog"], "", "look alike"),
    ],
)
def test_other_cells_that_would_be_false_classes(cli, cells, options, said):
    ran = cli(f"eval p.csv {options}", table(cells, cells[::-1]))
    assert ran.status == 2 and said in ran.err


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        (["frozenset({'a', 'b'})", "frozenset({'a'})"], ["frozenset({'b', 'a'})", "frozenset()"]),
        (['c("a", "b")', "a"], ['c("b", "a")', "character(0)"]),
        (["[ True  True]", "[ True False]"], ["[ True  True]", "[False False]"]),
        (["tensor([1., 1.])", "tensor([1., 0.])"], ["tensor([True, True])", "tensor([False, False])"]),
    ],
)
def test_sets_as_other_tools_print_them(cli, truth, pred):
    ran = cli("eval p.csv --task multilabel --format json", table(truth, pred))
    assert ran.json["metrics"]["micro_recall"]["value"] == pytest.approx(2 / 3)


def test_failed_predictions_do_not_turn_amounts_into_classes(cli):
    ran = cli("eval p.csv", table(range(100, 400, 3), [*range(101, 371, 3), *["error"] * 10]))
    assert ran.status == 2 and "'error' is not a number" in ran.err
