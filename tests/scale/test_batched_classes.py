"""Batches give the classes, the scores and the values that one call gives, whatever each of them lacks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import tolok
from tests.scale.feeding import agree, fed
from tests.scale.tables import assert_same

pytestmark = pytest.mark.usefixtures("either_way")


@given(st.lists(st.lists(st.tuples(*[st.sampled_from("abcde")] * 2), max_size=6), min_size=1, max_size=6))
def test_any_cut_of_any_labels_gives_the_reference_values(batches):
    pairs = [pair for batch in batches for pair in batch] + [("a", "b")]
    running = fed(
        [{"truth": [t for t, _ in each], "pred": [p for _, p in each]} for each in [*batches, pairs[-1:]]],
        intervals=False,
    )
    truth, pred = zip(*pairs, strict=True)
    result = running.result()
    assert result["accuracy"].value == pytest.approx(reference.accuracy_score(truth, pred))
    assert result["macro_f1"].value == pytest.approx(reference.f1_score(truth, pred, average="macro"))


@pytest.mark.parametrize(
    ("negative", "positive", "settings"),
    [
        (0, 1, {}),
        (-1, 1, {}),
        (False, True, {}),
        ("No", "Yes", {}),
        ("eel", "dog", {"positive": "dog"}),
        ("cat", "dog", {"positive": "dog"}),
    ],
)
def test_batches_with_one_class(negative, positive, settings):
    batches = [
        {"truth": [positive] * 3, "score": [0.9, 0.4, 0.7]},
        {"truth": [negative] * 4, "score": [0.1, 0.6, 0.4, 0.2]},
    ]
    assert agree(batches, **settings)["roc_auc"].value == pytest.approx(10.5 / 12)
    agree(
        batches,
        metrics=[f"average_precision[{negative}]", "macro_average_precision", f"brier[{negative}]"],
        **settings,
    )


def test_a_third_class_ends_the_convention():
    result = agree([{"truth": [0, 1, 1], "pred": [0, 1, 0]}, {"truth": [2, 1], "pred": [2, 2]}], task=None)
    assert result.task == "multiclass"
    assert not any("positive" in note for note in result.notes)


def test_the_positive_class_and_a_metrics_class_may_come_late():
    batches = [{"truth": ["a", "b"], "pred": ["a", "a"]}, {"truth": ["z", "z"], "pred": ["z", "b"]}]
    assert agree(batches, positive="z", metrics=["recall", "precision[z]"])["recall"].value == 0.5
    with pytest.raises(tolok.InputError, match="There is no class 'y'"):
        fed(batches, positive="y").result()


def test_labels_in_other_spellings_are_one_class_or_an_error():
    agree([{"truth": [True, False], "pred": [True, True]}, {"truth": [1, 0], "pred": [1.0, 0.0]}])
    with pytest.raises(tolok.InputError, match="letter case"):
        fed([{"truth": ["cat", "dog"], "pred": ["cat", "dog"]}, {"truth": ["Cat"], "pred": ["dog"]}]).result()


def test_scores_that_turn_out_not_to_be_probabilities():
    batches = [{"truth": [0, 1, 1], "score": [0.2, 0.7, 0.4]}, {"truth": [0, 1], "score": [-1.5, 3.0]}]
    assert set(agree(batches).metrics) == {"roc_auc", "average_precision"}
    assert agree(batches, metrics="log_loss")["log_loss"].value is None
    with pytest.raises(tolok.InputError, match="needs labels"):
        fed(batches, metrics="f1").result()


def test_scores_given_as_predictions_may_saturate_in_a_batch():
    batches = [{"truth": [0, 1, 1], "pred": [0.2, 0.7, 0.4]}, {"truth": [0, 1], "pred": [1.0, 1.0]}]
    assert fed(batches).result()["roc_auc"].value == pytest.approx(3.5 / 6)


def test_a_score_matrix_with_a_class_missing_from_a_batch():
    scores = [[0.5, 0.3, 0.2], [0.4, 0.4, 0.2], [0.1, 0.2, 0.7], [0.4, 0.4, 0.2]]
    agree([{"truth": [0, 1, 2, 0], "score": scores}, {"truth": [1, 1], "score": scores[:2]}])
    names = [{"truth": ["x", "y", "z", "x"], "score": scores}, {"truth": ["y", "y"], "score": scores[:2]}]
    assert (
        fed(names).result()["accuracy"].value
        == agree(names, classes=["x", "y", "z"])["accuracy"].value
        == 0.5
    )


def test_label_sets_of_any_length():
    batches = [
        {"truth": [["a", "b"], ["b", "c"]], "pred": [["a", "b"], ["b", "d"]]},
        {"truth": [["e"], []], "pred": [["e", "a"], []]},
        {"truth": [[], []], "pred": [[], []]},
    ]
    agree(batches, task="multilabel")
    numbered = [
        {"truth": [[2, 3], [4, 5]], "pred": [[2, 3], [4, 6]]},
        {"truth": [[2], [3, 4, 5]], "pred": [[2], []]},
    ]
    agree(numbered, task="multilabel")


def test_r2_keeps_its_precision_far_from_zero():
    rng = np.random.default_rng(0)
    offsets = np.sort(rng.normal(size=600))
    truth, pred = 1e9 + offsets, 1e9 + offsets + rng.normal(size=600) / 3
    result = fed(
        [{"truth": truth[at : at + 50], "pred": pred[at : at + 50]} for at in range(0, 600, 50)],
        task="regression",
    ).result()
    assert result["r2"].value == pytest.approx(reference.r2_score(truth - 1e9, pred - 1e9), rel=1e-11)
    assert_same(result.to_dict(), tolok.evaluate(truth, pred).to_dict())


def test_amounts_that_start_out_looking_like_classes(either_way):
    batches = [{"truth": [0, 1, 1], "pred": [0, 1, 0]}, {"truth": [2.5, 1.5], "pred": [2.0, 1.0]}]
    if either_way == "held":
        assert fed(batches).result().task == "regression"
    else:
        with pytest.raises(tolok.InputError, match="--task regression"):
            fed(batches)


def test_a_batch_of_zero_weights():
    agree(
        [
            {"truth": [0, 1], "pred": [1, 1], "weight": [0, 0]},
            {"truth": [0, 1], "pred": [0, 1], "weight": [1, 2]},
        ]
    )


@pytest.mark.parametrize("task", ["classification", "multiclass"])
def test_an_own_metric_waits_for_classes_that_come_late(no_rows_kept, task):
    tolok.metric(task, better="higher", per_row=True, name="hits")(lambda truth, pred: truth == pred)
    batches = [{"truth": list(a), "pred": list(b)} for a, b in [("aa", "aa"), ("ab", "bb"), ("cc", "ca")]]
    assert fed(batches, metrics="hits").result()["hits"].value == pytest.approx(4 / 6)
