import copy
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import tolok
from tests.internals import evidence_of
from tests.samples import sample
from tests.scale.tables import assert_same, box_tables, ranking_tables, scored_rows
from tolok.api import feed


@pytest.fixture(params=["held", "tallied"], autouse=True)
def either_way(request, monkeypatch):
    if request.param == "tallied":
        monkeypatch.setattr(feed, "MOST_CELLS_HELD", 0)
    return request.param


def fed(batches, **settings):
    running = tolok.Evaluator(**settings)
    for batch in batches:
        running.update(**batch)
    return running


def agree(batches, **settings):
    """In either order, batches give what one call gives."""
    whole = {role: [value for batch in batches for value in batch[role]] for role in batches[0]}
    expected = tolok.evaluate(**whole, **settings)
    for order in batches, batches[::-1]:
        result = fed(order, **settings).result()
        assert_same(result.to_dict(), expected.to_dict())
        assert result.record.story == expected.record.story
        assert evidence_of(result).task.classes == evidence_of(expected).task.classes
        assert {note for note in result.notes if "positive" in note} == {
            note for note in expected.notes if "positive" in note
        }
    return result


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


@pytest.mark.parametrize(
    ("by", "make"),
    [
        ("x", lambda rng: np.sort(rng.integers(18, 90, 400))),
        ("x", lambda rng: np.sort(rng.normal(size=400).round(1))),
        (
            "x:3bins",
            lambda rng: np.where(rng.random(400) < 0.1, np.nan, np.sort(rng.normal(size=400).round(1))),
        ),
        ("x:-0.5,0,1.25", lambda rng: np.append(np.sort(rng.normal(size=300)), [np.nan] * 100)),
        ("x:each", lambda rng: np.sort(rng.integers(0, 25, 400))[::-1]),
        ("x", lambda rng: np.array([None] * 100 + list(rng.choice(["b", "a", "10"], 300)), object)),
        ("x", lambda rng: np.datetime64("2024-01-20") + np.sort(rng.integers(0, 10, 400))),
        ("x", lambda rng: np.datetime64("2024-01-20") + np.sort(rng.integers(0, 60, 400))),
        ("x", lambda rng: np.datetime64("2024-01-20") + np.sort(rng.integers(0, 500, 400))),
        ("x", lambda rng: np.datetime64("2021-12-31") + rng.integers(0, 1090, 400)),
        (
            "x:quarter",
            lambda rng: np.append(
                np.datetime64("2024-01-20") + rng.integers(0, 300, 300).astype("m8[D]"),
                [np.datetime64("NaT", "D")] * 100,
            ),
        ),
    ],
)
def test_slices_do_not_depend_on_the_batches(by, make):
    rng = np.random.default_rng(1)
    truth, pred, values = rng.integers(0, 2, 400), rng.integers(0, 2, 400), make(rng)
    batches = [
        {"truth": truth[at], "pred": pred[at], "by": {by: values[at]}} for at in np.split(np.arange(400), 4)
    ]
    expected = tolok.evaluate(truth, pred, by={by: values}, metrics="accuracy")
    assert len(expected.slices) > 2
    assert_same(fed(batches, metrics="accuracy").result().to_dict(), expected.to_dict())


@pytest.mark.parametrize(("centre", "by"), [(0, "x"), (40_000, "x:3bins")])
def test_bins_of_a_measurement_are_exact_and_do_not_depend_on_the_parts(no_rows_kept, centre, by):
    rng = np.random.default_rng(0)
    values, right = np.sort(rng.normal(centre, size=1500)), rng.random(1500) < 0.8
    values[::100], settings = np.nan, {"metrics": "accuracy", "intervals": False}
    truth = rng.random(1500) < 0.5
    pred = truth == right
    whole, parts = (
        fed(
            [{"truth": truth[at], "pred": pred[at], "by": {by: values[at]}} for at in cut], **settings
        ).result()
        for cut in ([slice(None)], [slice(1400, None), slice(300, 1400), slice(300)])
    )
    assert_same(parts.to_dict(), whole.to_dict())
    *bins, _missing = whole.to_dict()["slices"]
    assert all(each["n"] == pytest.approx(1485 / (3 if centre else 5), rel=0.2) for each in bins)
    edges = ",".join(each["value"].rpartition("<")[2] for each in bins[:-1])
    expected = tolok.evaluate(truth, pred, by={f"x:{edges}": values}, **settings)
    assert_same(whole.to_dict(), expected.to_dict())


def test_weights_that_are_all_zero_are_refused(either_way):
    batch = {"truth": [0.5, 1.5], "pred": [1.0, 2.5], "weight": [0, 0]}
    with pytest.raises(tolok.InputError, match="Every weight is 0"):
        fed([batch]).result()
    assert fed([batch, batch | {"weight": [1, 3]}]).result()["mae"].value == 0.875


@pytest.mark.parametrize("task", ["classification", "multiclass"])
def test_an_own_metric_waits_for_classes_that_come_late(no_rows_kept, task):
    tolok.metric(task, better="higher", per_row=True, name="hits")(lambda truth, pred: truth == pred)
    batches = [{"truth": list(a), "pred": list(b)} for a, b in [("aa", "aa"), ("ab", "bb"), ("cc", "ca")]]
    assert fed(batches, metrics="hits").result()["hits"].value == pytest.approx(4 / 6)


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f,
        pl.DataFrame.to_pandas,
        pl.DataFrame.to_arrow,
        pl.DataFrame.to_dicts,
        lambda f: f.to_dict(as_series=False),
    ],
)
def test_frames_with_groups_slices_and_targets(convert):
    rows = scored_rows(300)
    settings = {"group": "patient", "by": "site", "require": "roc_auc >= 0.7", "metrics": "recall"}
    result = fed([{"data": convert(each)} for each in rows.iter_slices(70)], **settings).result()
    expected = tolok.evaluate(data=rows, **settings)
    assert_same(result.to_dict(), expected.to_dict())
    assert result.verdict == "pass"
    assert [note for note in result.notes if "groups" in note] == [
        note for note in expected.notes if "groups" in note
    ]


def test_a_useless_model_is_invalid_without_its_rows():
    truth = (np.arange(3000) % 100 == 0).astype(int)
    batches = [{"truth": part, "pred": 0 * part} for part in np.split(truth, 3)]
    assert fed(batches, require="accuracy >= 95%").result().verdict == "invalid"


def test_the_caller_may_fill_its_arrays_again():
    running, truth, pred = tolok.Evaluator(), np.zeros(4, int), np.zeros(4, int)
    for true, predicted in (0, 0), (1, 1), (1, 0):
        truth[:], pred[:] = true, predicted
        running.update(truth, pred)
    assert running.result()["accuracy"].hits == 8


def test_a_result_may_be_read_between_batches_and_reset():
    running = fed([{"truth": [0, 1], "pred": [0, 1]}])
    first = running.result()
    running.update([], [])
    running.update([1, 1], [0, 0])
    assert (first.n, first["accuracy"].value, running.result()["accuracy"].value) == (2, 1, 0.5)
    running.reset()
    with pytest.raises(tolok.InputError, match="nothing to evaluate"):
        running.result()


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"truth": ["a", "b"], "pred": ["a"]}, "batch 2: .* 2 rows"),
        ({"truth": ["a", "b"], "pred": np.array([1, np.nan])}, "batch 2, row 1"),
        ({"truth": ["a", "b"], "pred": ["a", None]}, "batch 2, row 1.*missing"),
        ({"truth": ["a", "b"], "score": [0.1, 0.2]}, "batch 2 has other arguments"),
    ],
)
def test_a_bad_batch_is_named_and_spoils_nothing(bad, message):
    running = fed([{"truth": ["a", "b"], "pred": ["a", "a"]}])
    with pytest.raises(tolok.InputError, match=message):
        running.update(**bad)
        running.result()
    running.update(["b"], ["b"])
    assert (running.result().n, running.result()["accuracy"].hits) == (3, 2)


def test_a_padded_id_is_caught():
    ranks = [fed([{"truth": [0, 1], "pred": [0, 1], "id": each}]) for each in ([7, 9], ["8", "7"])]
    with pytest.raises(tolok.InputError, match="'7'"):
        ranks[0].merge(ranks[1]).result()


def test_merging_refuses_other_settings_and_the_same_shard():
    rows = scored_rows(300)
    ours, twin, other = (fed([{"data": each}]) for each in (rows, rows, scored_rows(300, seed=1)))
    for again in ours, copy.deepcopy(ours), twin:
        with pytest.raises(tolok.InputError, match="twice"):
            ours.merge(again)
    with pytest.raises(tolok.InputError, match=r"threshold is not set in this Evaluator, but 0\.3"):
        ours.merge(fed([{"data": rows}], threshold=0.3))
    assert tolok.Evaluator().merge(ours, tolok.Evaluator(), other).result().n == 600
    assert ours.result().n == 300


def test_a_mistake_in_the_settings_shows_at_once():
    with pytest.raises(tolok.InputError, match="Did you mean 'recall'"):
        tolok.Evaluator(metrics="recal")
    with pytest.raises(tolok.InputError, match="--baseline"):
        tolok.Evaluator(baseline=[0, 1])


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


def test_a_batch_of_one_row_may_be_squeezed(either_way):
    batches = [{"truth": [0, 1], "score": [0.2, 0.7]}, {"truth": np.array(1), "score": np.float32(0.4)}]
    assert fed([*batches, {"truth": 1, "score": 0.9}]).result()["recall"].value == pytest.approx(2 / 3)


def test_a_batch_with_more_scores_costs_no_other(either_way):
    running = fed([{"truth": [0, 1], "score": np.eye(2)}])
    with pytest.raises(tolok.InputError, match="another number of scores"):
        running.update([0, 1, 2], score=np.eye(3))
    assert running.result().n == 2
