"""`--ignore-label` and `--unlabelled skip`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tolok

rng = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {"id": np.arange(200), "site": rng.choice(["a", "b"], 200), "truth": rng.integers(3, size=200)}
)
ROWS["pred"] = np.where(rng.random(200) < 0.7, ROWS.truth, 0)
KNOWN = (ROWS.id >= 50) & (ROWS.id % 10 > 0)
GAPPED = ROWS.assign(truth=ROWS.truth.where(KNOWN))
ACCURACY = (ROWS.truth == ROWS.pred)[KNOWN].mean()


def assert_skipped(result):
    assert result.n == 135
    assert result.metrics["accuracy"].value == pytest.approx(ACCURACY)
    assert "Left out: 65 rows whose truth is not known yet." in result.notes
    counts = ROWS.site[~KNOWN].value_counts()
    assert f"Left out, by site: {counts['a']} in 'a', {counts['b']} in 'b'." in result.notes


def test_padding_on_the_command_line(cli):
    files = {"p.csv": [("truth,pred", 1), ("0,0", 4), ("1,0", 2), ("2,2", 2), ("-100,1", 9), ("-1,", 1)]}
    ran = cli("eval p.csv --ignore-label -100 --ignore-label -1 --format json", files)
    assert (ran.json["n"], ran.json["metrics"]["accuracy"]["value"]) == (8, 0.75)
    assert "Left out: 10 rows whose truth is ignored ('-100', '-1')." in ran.json["notes"]


@pytest.mark.parametrize("mark", ["", "NA", "nan", "?", "NULL", "#N/A"])
@pytest.mark.parametrize(
    ("rows", "metric", "value"), [("1.5,2\n2.5,2.5", "mae", 0.25), ("cat,cat\ndog,cat", "accuracy", 0.5)]
)
def test_marks_of_an_unknown_truth(cli, mark, rows, metric, value):
    files = {"p.csv": f"actual,predicted\n{mark},{rows.split(',')[-1]}\n{rows}\n"}
    ran = cli("eval p.csv --unlabelled skip --format json", files)
    assert (ran.json["n"], ran.json["metrics"][metric]["value"]) == (2, value)


@pytest.mark.parametrize("truth", [[1.5, None, 2.5], ["a", None, "b"]])
def test_the_default_is_an_error_that_names_the_option(truth):
    with pytest.raises(tolok.InputError, match="--unlabelled skip"):
        tolok.evaluate(truth, [truth[0]] * 3)


def test_a_class_that_looks_like_a_gap_is_not_dropped():
    assert tolok.evaluate(["None", "Mild", ""], ["Mild"] * 3, unlabelled="skip").n == 2
    with pytest.raises(tolok.InputError, match="could be a class"):
        tolok.evaluate(["NA", "EU", ""], ["NA"] * 3, unlabelled="skip")
    assert tolok.evaluate(["NA", "EU", ""], ["NA"] * 3, ignore_label="").n == 2


def test_the_task_is_inferred_from_the_rows_that_stay():
    result = tolok.evaluate([1.5, "pending", "pending", "pending", 2.5], [2.0] * 5, ignore_label="pending")
    assert (result.task, result.metrics["mae"].value) == ("regression", 0.5)
    assert tolok.evaluate(np.float32([1.5, -999.9]), [2, 2], ignore_label=-999.9).n == 1


def test_an_empty_set_of_labels_is_a_truth(cli):
    assert tolok.evaluate([["a"], [], None], [["a", "b"]] * 3, unlabelled="skip").n == 2
    files = {"p.csv": "id,truth,pred\n1,a;b,a\n2,,a\n3,nan,b\n"}
    assert cli("eval p.csv --task multilabel --unlabelled skip --format json", files).json["n"] == 2


def test_nothing_left():
    with pytest.raises(tolok.InputError, match="No row is left"):
        tolok.evaluate([-100, -100], [0, 1], ignore_label=-100)


@given(st.lists(st.booleans(), min_size=20, max_size=20))
def test_every_array_loses_the_same_rows(padded):
    rows, keep = ROWS[:30], ~np.array([*padded, *[False] * 10])
    arrays = {"pred": rows.pred, "weight": rows.id + 1, "group": rows.id // 2, "by": rows.site}
    arrays["baseline"] = rows.id % 3
    ours = tolok.evaluate(rows.truth.where(keep, -100), **arrays, ignore_label=-100).to_dict()
    theirs = tolok.evaluate(rows.truth[keep], **{role: each[keep] for role, each in arrays.items()}).to_dict()
    assert all(ours[part] == theirs[part] for part in ("n", "metrics", "slices", "comparisons"))


def test_mistakes_keep_their_row_numbers():
    result = tolok.evaluate([-100, 0, 1], [0, 0, 0], ignore_label=-100)
    assert list(result.table("mistakes")["row"]) == [3]


@pytest.mark.parametrize("form", ["gaps", "no row", "no prediction"])
def test_two_files_and_a_baseline(tmp_path, form):
    truth = GAPPED[KNOWN | (form != "no row")][["id", "truth", "site"]]
    pred = ROWS[KNOWN | (form != "no prediction")][["id", "pred", "site"]][::-1]
    for name, table in {"t": truth, "p": pred, "old": ROWS[["id"]].assign(pred=1)}.items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    given = {"truth": tmp_path / "t.csv", "pred": tmp_path / "p.csv", "baseline": tmp_path / "old.csv"}
    assert_skipped(tolok.evaluate(**given, unlabelled="skip", by="site"))
    with pytest.raises(tolok.InputError):
        tolok.evaluate(**given)


def test_a_known_truth_still_needs_its_prediction():
    with pytest.raises(tolok.InputError, match="has no row"):
        tolok.evaluate(GAPPED[["id", "truth"]], ROWS[["id", "pred"]][:-1], unlabelled="skip")


def test_a_baseline_borrows_the_truth(tmp_path):
    GAPPED.to_csv(tmp_path / "p.csv", index=False)
    ROWS[["id", "pred"]][::-1].to_csv(tmp_path / "old.csv", index=False)
    assert_skipped(
        tolok.evaluate(data=tmp_path / "p.csv", baseline=tmp_path / "old.csv", unlabelled="skip", by="site")
    )


@pytest.mark.parametrize("classes", [None, ["cat", "dog", "Background"]])
def test_an_ignored_label_may_be_typed_in_another_letter_case(classes):
    truth = ["Background"] * 900 + ["cat", "dog"] * 50
    pred = ["Background"] * 900 + ["cat", "cat"] * 25 + ["cat", "dog"] * 25
    result = tolok.evaluate(
        truth, pred, ignore_label="background", classes=classes, require="accuracy >= 0.9"
    )
    assert (result.n, result["accuracy"].value, result.verdict) == (100, 0.75, "fail")


def test_a_short_word_is_ignored_in_any_letter_case():
    labels = ["OK", "dent", "crack"] * 10
    assert tolok.evaluate(labels, labels, ignore_label="ok").n == 20


def test_ignoring_a_letter_keeps_its_capital():
    letters = list("abcdefghijklmnopqrstA")
    assert tolok.evaluate(letters, letters, ignore_label="a").n == 20


def test_ignoring_a_missing_mark_keeps_the_symbol_that_is_spelled_like_it():
    result = tolok.evaluate(["Na", "Ca", "NA", "Fe"] * 30, ["Ca", "Ca", "Fe", "Fe"] * 30, ignore_label="NA")
    assert (result.n, result["accuracy"].hits) == (90, 60)
