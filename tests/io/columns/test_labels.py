import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import MultiLabelBinarizer

from tolok.common.errors import InputError
from tolok.common.parallel import SPAN
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.label_sets import encode_label_sets, holds_label_sets
from tolok.io.columns.labels import encode_labels, find_label, label_name
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Origin


def encode(truth, pred, how=encode_labels):
    return how(column_of(truth, "truth"), column_of(pred, "pred"))


def in_file(name, cells):
    return Column(name, pl.Series(cells), Origin("p.csv", "line", first=2, is_file=True))


def assert_like_unique(truth, pred):
    labels = encode(truth, pred)
    values, codes = np.unique(np.concatenate([truth, pred]), return_inverse=True)
    assert labels.values == tuple(values.tolist())
    assert np.array_equal(np.concatenate(labels.codes), codes)
    assert {own.dtype for own in labels.codes} == {np.dtype(np.uint8 if len(values) <= 256 else np.int32)}


@given(
    st.sampled_from([(0, 1), (-1, 1), (1, 2), (0, 4), (250, 258), (-300, 300), (-(2**24), 2**24)]).flatmap(
        lambda span: st.lists(st.tuples(st.integers(*span), st.integers(*span)), min_size=1, max_size=400)
    ),
    st.sampled_from(["i8", "i4", "f8", "f4", "O"]),
)
def test_numbers_are_coded_as_numpy_unique_does(pairs, kind):
    assert_like_unique(*np.array(pairs).astype(kind).T)


@given(
    st.lists(st.text("abé猫", min_size=1, max_size=6), min_size=2, max_size=400), st.sampled_from(["U", "O"])
)
def test_words_are_coded_as_numpy_unique_does(words, kind):
    assert_like_unique(np.array(words[:1], kind), np.array(words[1:], kind))


@pytest.mark.parametrize("late", [1, 7, -1, 255, 256, 2**40, 0.5])
def test_a_class_in_the_very_last_row_is_found(late):
    truth = np.zeros(2 * SPAN + 3, type(late))
    pred = truth.copy()
    pred[-1] = late
    assert_like_unique(truth, pred)


def test_a_word_that_appears_late_in_a_series_is_found():
    labels = encode_labels(column_of(pl.Series(["b"] * 500_000 + ["a"]), "truth"))
    assert (labels.names, labels.codes[0][-2:].tolist()) == (("a", "b"), [1, 0])


@pytest.mark.parametrize(
    ("truth", "pred", "names"),
    [
        ([1, 0], ["1.0", " 0"], ("0", "1")),
        (["1", "0"], ["1.000000000000000000e+00", "-0.0"], ("0", "1")),
        ([True, False], [1, 0], ("0", "1")),
        (["TRUE", "false"], ["1", "0"], ("0", "1")),
        ([True, False], ["True", "FALSE"], ("false", "true")),
        (["10", "9"], [10, 9], ("9", "10")),
        (["007", "7"], ["007", "7"], ("007", "7")),
        (["1.10", "1.1"], ["1.10", "1.1"], ("1.1", "1.10")),
        (np.float32([0.1, 0.3]), [0.1, 0.3], ("0.1", "0.3")),
        (["café", "a b"], ["cafe\u0301", "a\xa0b"], ("a b", "café")),
        (["None", "Mild"], ["None", "Mild"], ("Mild", "None")),
        (["+", "-"], ["+", "-"], ("+", "-")),
    ],
)
def test_spellings_of_one_class_agree(truth, pred, names):
    labels = encode(truth, pred)
    assert labels.names == names
    assert labels.codes[0].tolist() == labels.codes[1].tolist()


@pytest.mark.parametrize(
    ("truth", "pred", "message"),
    [
        (["cat", "dog"], ["dog", "Cat"], r"'cat' \(truth, row 0\) and 'Cat' \(pred, row 1\) differ only in"),
        (["cat", "dog"], ["cat.", "dog"], "look alike"),
        (["cat", "dog"], ["cat\u200b", "dog"], "look alike"),
        (["007", "008"], [7, 8], "are the same number"),
        (["cat", "dog"], ["cat", "NA"], "pred, row 1: the value is missing"),
        (["1", "NA"], ["1", "0"], "truth, row 1: the value is missing"),
        (["cat", "nan"], ["cat", "cat"], "truth, row 1: the value is missing"),
        (["cat", " "], ["cat", "cat"], "truth, row 1: the value is missing"),
        ([1.0, 0.0], [1.0, np.inf], "pred, row 1: 'inf'"),
        ([[1, 0], [0, 1]], [1, 0], "several values in each row"),
        (np.arange(100_001), np.zeros(100_001), "truth has more than 100,000"),
        ([1], np.random.default_rng(0).random(100_001), "pred has more than 100,000"),
        (pl.Series(np.arange(100_001)).cast(pl.String), ["1"], "truth has more than 100,000"),
    ],
)
def test_doubtful_labels_are_refused(truth, pred, message):
    with pytest.raises(InputError, match=message):
        encode(truth, pred)


def test_na_among_words_is_a_label_and_is_noted():
    labels = encode(["NA", "EU"], ["EU", "NA"])
    assert labels.names == ("EU", "NA")
    assert "'NA'" in labels.notes[0]


def test_an_alphabet_has_both_cases():
    letters = list("abcdefghijklmABCDEFGHIJKLM")
    assert len(encode(letters, letters).names) == 26


def test_one_word_among_numbered_classes_is_a_slip_but_a_repeated_one_is_a_class():
    with pytest.raises(InputError, match="line 4, column 'pred': 'oops' is not a number"):
        encode_labels(in_file("truth", ["1", "0", "1"]), in_file("pred", ["1", "0", "oops"]))
    cells = ["1", "0", "other"]
    assert encode_labels(in_file("truth", cells), in_file("pred", cells)).names == ("0", "1", "other")


@pytest.mark.parametrize("words", [("cat", "dog"), ("1", "0")])
def test_a_header_repeated_by_joining_files_is_no_class(words):
    with pytest.raises(InputError, match=r"line 4.*header"):
        encode_labels(in_file("truth", [*words, "truth"]), in_file("pred", [*words, "pred"]))


def test_a_user_finds_a_class_by_any_spelling():
    assert label_name(np.float32(1)) == label_name(" 1.0") == "1"
    assert find_label("TRUE", ("0", "1")) == "1"
    assert find_label(1, ("false", "true")) == "true"
    assert find_label("cat", ("Cat", "Dog")) == "Cat"
    assert find_label("owl", ("cat", "dog")) is None


@pytest.mark.parametrize("count", [5, 6000])
@pytest.mark.parametrize("spell", [int, float, str, "{}.0".format])
def test_keys_match_across_types_in_numeric_order(count, spell):
    ids = np.random.default_rng(0).permutation(count) * 1009 - 2000
    first, second = encode(ids, [spell(id) for id in ids.tolist()], encode_keys)
    assert list(first.names) == [str(id) for id in np.sort(ids)]
    assert first.codes.tolist() == second.codes.tolist() == np.argsort(np.argsort(ids)).tolist()


@pytest.mark.parametrize("count", [5, 6000])
def test_text_keys_are_exact(count):
    ids = ["007", "7", "NA", "a", "A", *[f"u{number}" for number in range(count)]]
    first, second = encode(ids, [7, " a ", 7.0], encode_keys)
    assert list(first.names) == sorted(ids)
    assert [first.names[code] for code in first.codes] == ids
    assert [second.names[code] for code in second.codes] == ["7", "a", "7"]


def test_missing_keys_can_be_named():
    (keys,) = encode_keys(column_of([10, None, 9], "site"), missing="(none)")
    assert (keys.names, keys.codes.tolist()) == (("9", "10", "(none)"), [1, 2, 0])


@given(
    st.lists(st.lists(st.sampled_from(["a", "b c", "d's", "e"]), unique=True), min_size=2, max_size=9).filter(
        any
    ),
    st.sampled_from([list, set, str, ";".join, "|".join, ", ".join, lambda row: str(np.array(row))]),
)
def test_label_sets_agree_with_scikit_learn(rows, spell):
    reference = MultiLabelBinarizer()
    expected = reference.fit_transform(rows)
    labels = encode([spell(row) for row in rows], rows[::-1], encode_label_sets)
    assert labels.names == tuple(reference.classes_)
    assert labels.codes[0].tolist() == expected.tolist() == labels.codes[1][::-1].tolist()


@pytest.mark.parametrize("pred", [[[0, 2], [1]], [{0, 2}, {1}], ["[1, 0, 1]", "[0 1 0]"], ["0;2", "1"]])
def test_an_indicator_matrix_meets_other_forms(pred):
    labels = encode(np.array([[1, 0, 1], [0, 1, 0]]), pred, encode_label_sets)
    assert labels.codes[0].tolist() == labels.codes[1].tolist() == [[1, 0, 1], [0, 1, 0]]


def test_indicator_frames_match_by_name():
    truth = pd.DataFrame({"a": [1, 0], "b": [1, 1]})
    labels = encode(truth, truth[["b", "a"]], encode_label_sets)
    assert labels.codes[0].tolist() == labels.codes[1].tolist()
    with pytest.raises(InputError, match=r"pred, row 0: 0\.5 is not 0 or 1"):
        encode(truth, truth / 2, encode_label_sets)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([["a"], []], True),
        (np.eye(2), True),
        (["['a']", "[]"], True),
        (["a;b"], False),
        (["[CLS]"], False),
        ([1], False),
    ],
)
def test_only_lists_are_taken_for_label_sets(values, expected):
    assert holds_label_sets(column_of(values, "truth")) == expected
