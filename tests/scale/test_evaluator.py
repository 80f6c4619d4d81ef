"""What an `Evaluator` takes, refuses, keeps and merges."""

import copy

import numpy as np
import pytest

import tolok
from tests.scale.feeding import fed
from tests.scale.tables import scored_rows

pytestmark = pytest.mark.usefixtures("either_way")


def test_weights_that_are_all_zero_are_refused(either_way):
    batch = {"truth": [0.5, 1.5], "pred": [1.0, 2.5], "weight": [0, 0]}
    with pytest.raises(tolok.InputError, match="Every weight is 0"):
        fed([batch]).result()
    assert fed([batch, batch | {"weight": [1, 3]}]).result()["mae"].value == 0.875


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


def test_a_batch_of_one_row_may_be_squeezed(either_way):
    batches = [{"truth": [0, 1], "score": [0.2, 0.7]}, {"truth": np.array(1), "score": np.float32(0.4)}]
    assert fed([*batches, {"truth": 1, "score": 0.9}]).result()["recall"].value == pytest.approx(2 / 3)


def test_a_batch_with_more_scores_costs_no_other(either_way):
    running = fed([{"truth": [0, 1], "score": np.eye(2)}])
    with pytest.raises(tolok.InputError, match="another number of scores"):
        running.update([0, 1, 2], score=np.eye(3))
    assert running.result().n == 2
