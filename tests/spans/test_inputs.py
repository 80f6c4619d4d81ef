"""Tags and spans as people save them give one answer, or a message that names the cause."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tolok

TOKENS = [["#", "Ann", "Lee", "left"], ["#rain", "fell"], ["Oslo", "Bank", "Bo"]]
TRUTH = [["O", "B-PER", "I-PER", "O"], ["O", "O"], ["B-LOC", "B-ORG", "B-PER"]]
PRED = [["O", "B-PER", "I-PER", "O"], ["O", "O"], ["B-ORG", "I-ORG", "B-PER"]]
TRUE_SPANS = [[(2, 9, "PER")], [], [(0, 4, "LOC"), (5, 9, "ORG"), (10, 12, "PER")]]
PRED_SPANS = [[(2, 9, "PER")], [], [(0, 9, "ORG"), (10, 12, "PER")]]
NAMES = ["O", "B-PER", "I-PER", "B-LOC", "B-ORG", "I-ORG"]
F1 = 4 / 7


def conll(*columns, between=" ", end="\n", top=""):
    sentences = (map(between.join, zip(*each, strict=True)) for each in zip(*columns, strict=True))
    return top + "".join(end.join(lines) + end * 2 for lines in sentences)


def lines(**columns):
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return "".join(json.dumps(row) + "\n" for row in rows)


def filled(text):
    return [[text] * len(each) for each in TOKENS]


def ids(side, edge):
    return [[edge, *map(NAMES.index, each), edge] for each in side]


def f1_of(ran):
    assert ran.status == 0, ran.err
    assert (ran.json["task"], ran.json["n"]) == ("spans", 3)
    return ran.json["metrics"]["micro_f1"]["value"]


ONE_FILE = {
    "plain": conll(TOKENS, TRUTH, PRED),
    "windows": "\ufeff" + conll(TOKENS, TRUTH, PRED, between="\t", end="\r\n"),
    "2003": conll(TOKENS, filled("NN"), filled("B-NP"), TRUTH, PRED, top="-DOCSTART- -X- -X- O O\n\n"),
    "comments": conll(TOKENS, TRUTH, PRED, top="# made by hand\n# text = Plan B\n").rstrip(),
    "spaces in tokens": conll(TOKENS, TRUTH, PRED, between="\t").replace("Oslo", "New York"),
    "no tokens": conll(TRUTH, PRED),
    "old macs": conll(TOKENS, TRUTH, PRED, end="\r", top="token gold pred\r"),
    "a spreadsheet": conll(PRED, TRUTH, TOKENS, filled("d"), between=";", top="pred;gold;word;document\n"),
    "double spacing": conll(TOKENS, TRUTH, PRED, between=",", end="\n\n", top="token,gold,pred\n\n"),
    "notes of two lines": conll(
        TOKENS, TRUTH, PRED, filled("x"), between=",", top="token,gold,pred,note\n"
    ).replace("B-PER,x", 'B-PER,"x\ny"'),
    "a confidence": conll(TOKENS, TRUTH, PRED, filled("0.98")),
    "percentages": conll(TOKENS, TRUTH, PRED, filled("93%")),
    "joined files": "".join(
        conll(TOKENS[at], PRED[at], TRUTH[at], top="token pred gold\n")[:-1] for at in (slice(1), slice(1, 3))
    ),
    "two confidences": conll(TOKENS, TRUTH, filled("1.0"), PRED, filled("9e-05"), between="\t"),
    "a header": conll(TOKENS, PRED, TRUTH, between="\t", top="token\tpred\tgold\n"),
    "a header and a score": conll(TOKENS, TRUTH, PRED, filled("0.5"), top="Word true_tag pred_tag score\n\n"),
    "json lines": lines(tokens=TOKENS, ner_tags=TRUTH, pred_tags=PRED),
    "spans": lines(entities=TRUE_SPANS, predictions=PRED_SPANS),
    **{
        f"csv of {name}": pd.DataFrame({"truth": TRUTH, "pred": PRED}).map(write).to_csv()
        for name, write in {
            "lists": str,
            "json": json.dumps,
            "arrays": lambda tags: str(np.array(tags)),
            "numpy strings": lambda tags: str(list(np.array(tags))),
            "words": " ".join,
        }.items()
    },
    "csv of spans": pd.DataFrame({"truth": TRUE_SPANS, "pred": PRED_SPANS}).to_csv(),
}


@pytest.mark.parametrize("form", ONE_FILE)
def test_one_file(cli, form):
    assert f1_of(cli("eval p.txt --format json", {"p.txt": ONE_FILE[form]})) == pytest.approx(F1)


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        (conll(TOKENS, filled("NN"), filled("B-NP"), TRUTH), conll(TOKENS, PRED, between="\t")),
        (conll(TOKENS, TRUTH), conll(PRED)),
        (conll(TOKENS, TRUTH, top="token tag\n"), conll(TOKENS, PRED, filled("0.9"))),
        (conll(TOKENS, TRUTH), conll(TOKENS, TRUTH, PRED)),
        (conll(TOKENS, TRUTH), lines(tokens=TOKENS, predictions=PRED)),
        (lines(id=[1, 2, 3], ner_tags=TRUTH), lines(id=[3, 2, 1], ner_tags=PRED[::-1])),
    ],
)
def test_two_files(cli, truth, pred):
    assert f1_of(
        cli("eval p.txt --truth t.txt --format json", {"t.txt": truth, "p.txt": pred})
    ) == pytest.approx(F1)


def test_a_folder_of_conll_files(cli):
    parts = {f"all/{at}.conll": conll(*([each[at]] for each in (TOKENS, TRUTH, PRED))) for at in range(3)}
    assert f1_of(cli("eval all --format json", parts)) == pytest.approx(F1)


def test_three_columns_of_tags_are_named_by_number(cli):
    files = {"p.conll": conll(TOKENS, TRUTH, PRED, TRUTH)}
    assert "--truth-col" in cli("eval p.conll", files).err
    ran = cli("eval p.conll --truth-col 2 --pred-col 3 --baseline-col 4 --format json")
    assert f1_of(ran) == pytest.approx(F1) and ran.json["comparisons"][0]["before"] == 1


@pytest.mark.parametrize("baseline", [conll(TOKENS, TRUTH), conll(TOKENS, TRUTH, TRUTH), lines(pred=TRUTH)])
def test_a_baseline_may_borrow_the_truth(cli, baseline):
    ran = cli("eval p.txt --baseline b.txt --format json", {"p.txt": ONE_FILE["plain"], "b.txt": baseline})
    assert f1_of(ran) == pytest.approx(F1) and ran.json["comparisons"][0]["before"] == 1


SPELLINGS = {
    "spaCy": lambda spans: {"entities": spans},
    "Prodigy": lambda spans: [
        {"start": a, "end": b, "token_start": 0, "label": kind} for a, b, kind in spans
    ],
    "doccano": lambda spans: [{"start_offset": a, "end_offset": b, "label": kind} for a, b, kind in spans],
    "transformers": lambda spans: [
        {"entity_group": kind, "score": 0.9, "word": "w", "start": a, "end": b} for a, b, kind in spans
    ],
    "Label Studio": lambda spans: [
        {
            "result": [
                {"type": "labels", "value": {"start": a, "end": b, "labels": [kind]}} for a, b, kind in spans
            ]
        }
    ],
}


@pytest.mark.parametrize("tool", SPELLINGS)
def test_spans_as_tools_spell_them(cli, tmp_path, tool):
    truth, pred = (list(map(SPELLINGS[tool], side)) for side in (TRUE_SPANS, PRED_SPANS))
    assert tolok.evaluate(truth, pred)["micro_f1"].value == pytest.approx(F1)
    files = {"p.json": lines(annotations=truth, predictions=pred)}
    files["p.csv"] = pd.DataFrame({"truth": truth, "pred": pred}).to_csv()
    if tool != "spaCy":
        pl.DataFrame({"truth": truth, "pred": pred}).write_parquet(tmp_path / "p.parquet")
    for name in (*files, *["p.parquet"] * (tool != "spaCy")):
        assert f1_of(cli(f"eval {name} --format json", files)) == pytest.approx(F1)


def test_nested_spans_count_each_and_a_copy_needs_leave():
    truth, pred = [[(0, 9, "ORG"), (0, 4, "LOC")]], [[(0, 4, "LOC"), (0, 4, "LOC"), (0, 4, "ORG")]]
    with pytest.raises(tolok.InputError, match=r"pred, row 0.*listed twice"):
        tolok.evaluate(truth, pred)
    assert tolok.evaluate(truth, pred, duplicates="first")["micro_f1"].value == 0.5


def test_an_ignored_type_takes_the_predictions_in_its_place_along():
    for truth, pred in (TRUTH, PRED), (TRUE_SPANS, PRED_SPANS):
        result = tolok.evaluate(truth, pred, ignore_label="PER")
        assert (result["micro_recall"].total, result["micro_precision"].total) == (2, 1)


def test_tag_ids_need_their_names(cli, tmp_path):
    columns = {"labels": ids(TRUTH, -100), "predictions": ids(PRED, 1)}
    pl.DataFrame(columns).write_parquet(tmp_path / "p.parquet")
    config = json.dumps({"id2label": dict(enumerate(NAMES))})
    files = {"p.jsonl": lines(**columns), "names.txt": "\n".join(NAMES), "config.json": config}
    for options in "", "--task spans --ignore-label=-100":
        assert "--classes" in cli(f"eval p.jsonl {options}", files).err
    assert "--ignore-label=-100" in cli("eval p.jsonl --names names.txt").err
    for options in (
        "--names names.txt",
        "--names config.json",
        " ".join(f"--classes {each}" for each in NAMES),
    ):
        for name in "p.jsonl", "p.parquet":
            assert f1_of(cli(f"eval {name} {options} --ignore-label -100 --format json")) == pytest.approx(F1)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (lines(truth=TRUTH, pred=[*PRED[:2], ["O"]]), "", "line 3, column 'pred' has 1 tag,"),
        (lines(truth=TRUTH, pred=[*PRED[:2], None]), "", "line 3, column 'pred': the value is missing"),
        (lines(truth=TRUTH, pred=[*PRED[:2], ["O", "PER", "O"]]), "", "token 2: 'PER' is not a tag"),
        (lines(truth=TRUTH, pred=[*PRED[:2], ["O", None, "O"]]), "", "token 2"),
        (lines(truth=TRUTH, pred=[*PRED[:2], ["O", "B-per", "O"]]), "", "letter case"),
        (lines(truth=TRUTH, pred=PRED_SPANS), "", "holds tags, and the other spans"),
        (lines(truth=TRUE_SPANS, pred=[[(4, 2, "PER")]] * 3), "", "runs from"),
        (lines(truth=TRUE_SPANS, pred=[[{"start": 0, "label": "PER"}]] * 3), "", "has no end"),
        (
            lines(truth=TRUE_SPANS, pred=[[{"start": 0, "end": 1, "entity": "B-PER", "index": 1}]] * 3),
            "",
            "aggreg",
        ),
        (lines(spans=TRUE_SPANS, pred=PRED_SPANS, answer=["accept", "reject", "accept"]), "", "'reject'"),
        (ONE_FILE["plain"], "--ignore-label O", "hide the false alarms"),
        (ONE_FILE["plain"], "--classes PER --classes ORG", "lack the entity types 'LOC'"),
        (ONE_FILE["plain"].replace("Lee I-PER", "Lee"), "", "line 3: most lines have 3 columns"),
        (conll(TOKENS, filled("B-NP"), TRUTH), "", "no column looks like the prediction"),
        (ONE_FILE["plain"].replace("Lee", "Li"), "--truth t.txt", "'Lee' where"),
        (ONE_FILE["plain"], "--baseline other.txt", "The truth or its weight differs"),
        ("truth,pred\nB-PER,B-PER\nI-PER,O\n", "--task spans", "one tag in each row"),
    ],
)
def test_bad_input_names_its_cause(cli, text, options, message):
    files = {"p.txt": text, "t.txt": conll(TOKENS, TRUTH), "other.txt": conll(TOKENS, PRED, PRED)}
    ran = cli(f"eval p.txt {options}", files)
    assert ran.status == 2 and message in ran.err, ran.err


def test_scores_are_refused():
    with pytest.raises(tolok.InputError, match="no scores"):
        tolok.evaluate(TRUTH, PRED, score=[0.1, 0.2, 0.3], task="spans")


def test_a_second_column_that_is_not_the_truth_is_refused(cli):
    """With the prediction before the truth, the last column would score as a perfect model."""
    ran = cli(
        "eval p.txt --truth t.txt", {"p.txt": conll(TOKENS, PRED, TRUTH), "t.txt": conll(TOKENS, TRUTH)}
    )
    assert ran.status == 2 and "'B-LOC' where" in ran.err


def test_the_labels_of_boxes_are_no_tag_ids():
    boxes = [[[0, 0, 9, 9], [10, 10, 19, 19]], [[0, 0, 9, 9]]]
    truth = [{"boxes": own, "labels": [1, 2][: len(own)]} for own in boxes]
    pred = [{"bboxes": each["boxes"], "labels": each["labels"], "scores": each["labels"]} for each in truth]
    assert tolok.evaluate(truth, pred, names=["cat", "dog", "cow"]).task == "detection"


@pytest.mark.parametrize(
    ("task", "truth", "pred", "options"),
    [
        ("multilabel", [["B-cell", "T-cell"], ["E-commerce"]], [["B-cell"], ["T-cell"]], {}),
        ("multilabel", [[0, 1, 1], [1, 0, 0]], [[0, 1, 0], [1, 0, 0]], {}),
        ("multiclass", ["O", "B-PER", "I-PER"], ["O", "B-PER", "O"], {}),
        ("ranking", [["S-1"], ["L-1"]], [["S-1", "L-1"], ["S-1", "L-1"]], {"metrics": "ndcg@2"}),
        ("ranking", {"u": ["B-1", "O"], "v": ["O"]}, {"u": ["I-1", "O"], "v": ["O"]}, {}),
    ],
)
def test_other_tasks_keep_their_inputs(task, truth, pred, options):
    assert tolok.evaluate(truth, pred, **options).task == task


@pytest.mark.parametrize("given", ["parts", "pred.txt --truth gold.txt", "pred.txt --truth gold.conll"])
def test_a_folder_of_conll_files_and_a_sentence_on_each_line(given, cli):
    files = {
        "parts/1.txt": conll(TOKENS[:1], TRUTH[:1], PRED[:1]),
        "parts/2.txt": conll(TOKENS[1:], TRUTH[1:], PRED[1:]),
        "gold.conll": conll(TOKENS, TRUTH),
    }
    for name, tags in ("gold.txt", TRUTH), ("pred.txt", PRED):
        files[name] = "".join(" ".join(each) + "\n" for each in tags)
    assert cli(f"eval {given} --format json", files).json["metrics"]["micro_f1"]["value"] == pytest.approx(F1)


def test_tokens_do_not_meet_a_target_that_is_meant_for_entities(cli):
    files = {
        "a.tsv": conll(TOKENS, TRUTH, PRED, between="\t", top="token\ttruth\tpred\n").replace("\n\n", "\n")
    }
    gate = "check a.tsv --require 'micro_f1 >= 0.1'"
    assert "one tag in each row" in cli(gate, files).err
    assert cli(f"{gate} --task multiclass").status == 0


@pytest.mark.parametrize("is_divided", [True, False])
def test_rare_entities_do_not_turn_sentences_into_classes(is_divided, cli):
    """A sample of these rows holds only O."""
    rows = ["a,O,O\n"] * 3000
    rows[1:5] = ["a,B-PER,B-PER\n", "a,I-PER,O\n", "a,B-PER,B-PER\n", "a,O,O\n"]
    text = "token,gold,pred\n" + "".join(
        row + "\n" * (is_divided and at % 10 == 9) for at, row in enumerate(rows)
    )
    ran = cli("check a.csv --require 'micro_f1 >= 0.9' --format json", {"a.csv": text})
    if is_divided:
        assert ran.json["metrics"]["micro_f1"]["value"] == 0.5
    else:
        assert "one tag in each row" in ran.err


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("B-", "", "'PER' is not a tag"),
        ("Lee,I-PER", "Lee,PER", "'PER' is not a tag"),
        ("#rain,O,O", "token,gold,pred", "the header comes again"),
    ],
)
def test_sentences_with_other_tags_are_not_scored_by_token(old, new, message, cli):
    sentences = conll(TOKENS, TRUTH, PRED, between=",") + "a,O,O\n" * 5
    files = {"a.csv": "token,gold,pred\n" + sentences.replace(old, new)}
    assert message in cli("check a.csv --require 'micro_f1 >= 0.1'", files).err


@pytest.mark.parametrize("option", ["--task multiclass", "--metric accuracy", "--metric recall[B-PER]"])
def test_tokens_under_a_header_can_still_be_classified(option, cli):
    found = cli(f"eval a.tsv {option} --format json", {"a.tsv": ONE_FILE["a header"]}).json
    assert (found["task"], found["n"]) == ("multiclass", 9)


def test_a_first_tag_without_its_prefix_is_no_header(cli):
    ran = cli(
        "eval a.conll --task spans", {"a.conll": "Ann PER PER\nmet O O\nand O O\nor O O\n\nBo PER PER\n"}
    )
    assert "'PER' is not a tag" in ran.err


def test_two_models_in_one_table_are_refused():
    truth = [["B-PER"] * size + ["O"] for size in np.random.default_rng(0).integers(5, size=60)]
    data = {"model": ["a"] * 60 + ["b"] * 60, "truth": truth * 2, "pred": truth * 2}
    with pytest.raises(tolok.InputError, match="each case would count 2 times"):
        tolok.evaluate(data=data)


def test_batches_of_tags_are_copied_and_may_lack_entities():
    running, batch = tolok.Evaluator(), [list(each) for each in PRED]
    running.update([["O", "O"]], [["O", "O"]])
    running.update(TRUTH, batch)
    batch[0][1] = "O"
    result = running.result()
    assert (result.n, result["micro_f1"].value) == (4, pytest.approx(F1))


@pytest.mark.parametrize("between", ["\t", ","])
def test_a_column_under_a_header_may_group_the_sentences(between, cli):
    source = [[name] * len(each) for name, each in zip("aab", TOKENS, strict=True)]
    top = between.join(["source", "token", "truth", "pred\n"])
    files = {"a.txt": conll(source, TOKENS, TRUTH, PRED, between=between, top=top)}
    assert f1_of(cli("eval a.txt --group-col source --format json", files)) == pytest.approx(F1)


def test_the_sentences_of_several_tables_stay_sentences(cli):
    text = conll(TOKENS, TRUTH, PRED, between=",", top="token,gold,pred\n")
    found = cli("eval parts --format json", {"parts/a.csv": text, "parts/b.csv": text}).json
    assert (found["n"], found["metrics"]["micro_f1"]["value"]) == (6, pytest.approx(F1))


@pytest.mark.parametrize(
    ("comment", "recall"),
    [("# token pred gold", 2 / 4), ("# global.columns = FORM PRED GOLD", 2 / 4), ("# gold and pred", 2 / 3)],
)
def test_a_comment_may_name_the_columns(comment, recall, tmp_path):
    (path := tmp_path / "a.conll").write_text(conll(TOKENS, PRED, TRUTH, top=comment + "\n"))
    assert tolok.evaluate(data=path)["micro_recall"].value == pytest.approx(recall)


@pytest.mark.parametrize("line", ["Bob\tB-PER\tPER", 'Bob\t"B-\nPER"\tO', "Bob\tB-PER\t"])
def test_a_faulty_tag_under_a_header_does_not_make_tokens_into_classes(tmp_path, line):
    sentences = "Ann\tB-PER\tO\nis\tO\tO\nhere\tO\tO\n\n" * 10
    (tmp_path / "a.tsv").write_text(f"token\ttruth\tpred\n{sentences}{line}\n\n{sentences}")
    with pytest.raises(tolok.InputError, match="line 42"):
        tolok.evaluate(data=tmp_path / "a.tsv")


@pytest.mark.parametrize("form", [list, np.array, pd.Series, pl.Series])
def test_flat_tags_do_not_meet_a_target_that_is_meant_for_entities(form):
    truth, pred = (form(["B-PER", tag, "O", "O", "O"] * 100) for tag in ("I-PER", "O"))
    with pytest.raises(tolok.InputError, match="one tag in each row"):
        tolok.evaluate(truth, pred, require="micro_f1 >= 0.7")
    assert tolok.evaluate(truth, pred).task == "multiclass"


def test_entities_beside_a_label_for_each_sentence_need_a_choice(tmp_path):
    truth = pl.DataFrame({"id": range(90), "tags": [["B-PER", "O"]] * 90, "label": ["x", "y", "z"] * 30})
    pred = truth.with_columns(tags=pl.Series([["B-PER", "O"], ["O", "O"]] * 45))
    paths = tmp_path / "truth.jsonl", tmp_path / "pred.jsonl"
    truth.write_ndjson(paths[0]), pred.write_ndjson(paths[1])
    for sides in (truth, pred), paths:
        with pytest.raises(tolok.InputError, match="--truth-col 'tags' --pred-col 'tags'"):
            tolok.evaluate(*sides)
        assert tolok.evaluate(*sides, truth_col="tags", pred_col="tags")["micro_recall"].value == 0.5
        assert tolok.evaluate(*sides, truth_col="label", pred_col="label").task == "multiclass"
    with pytest.raises(tolok.InputError, match="--pred-col 'pred_tags'"):
        tolok.evaluate(data=truth.with_columns(pred="label", pred_tags=pred["tags"]))
    assert tolok.evaluate(truth, truth.with_columns(pred="label")).task == "multiclass"  # tags as a feature
