"""What one pass would refuse or report, parts do too."""

import pickle

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import tolok
from tests.scale.tables import box_tables, predicted_rows, scored_rows


def saved(folder, *tables, **options):
    for at, table in enumerate(tables):
        running = tolok.Evaluator(**options)
        running.update(data=table)
        running.save(folder / f"{at}.tally")
    return folder / "*.tally"


@pytest.mark.parametrize("tallied", [False, True])
def test_training_data_in_a_dask_frame_is_checked(tallied, tmp_path):
    table = scored_rows()
    train = dd.from_pandas(table[400:410].to_pandas(), npartitions=2)
    data = saved(tmp_path, table) if tallied else table
    assert tolok.evaluate(data=data, train=train, require="roc_auc >= 0.6").verdict == "invalid"


def test_training_data_without_rows_is_refused(tmp_path):
    with pytest.raises(tolok.InputError, match="--train cannot be checked"):
        tolok.evaluate(data=saved(tmp_path, scored_rows()), train=scored_rows().head(0))


def test_a_merge_does_not_lose_the_training_data():
    other = tolok.Evaluator(train=scored_rows())
    other.update(data=scored_rows())
    with pytest.raises(tolok.InputError, match="Only the other Evaluator has train="):
        tolok.Evaluator(require="roc_auc >= 0.6").merge(other)


@pytest.mark.parametrize("cells", [("10%", "11"), ("$10", "€11")])
def test_parts_in_different_units_do_not_merge(cells, tmp_path):
    parts = (pl.DataFrame({"truth": [cell] * 3, "pred": [cell] * 3}) for cell in cells)
    with pytest.raises(tolok.InputError, match="one unit throughout"):
        tolok.evaluate(data=saved(tmp_path, *parts, task="regression"))


@pytest.mark.parametrize("cells", [("10%", "0"), ("$10", "11")])
def test_parts_merge_where_one_column_could_hold_both(cells, tmp_path):
    parts = (pl.DataFrame({"truth": [cell] * 3, "pred": [cell] * 3}) for cell in cells)
    assert tolok.evaluate(data=saved(tmp_path, *parts, task="regression")).n == 6


def test_joined_labels_that_come_late_are_no_class(no_rows_kept):
    running = tolok.Evaluator()
    running.update(["a", "b"], ["a", "b"])
    running.update(["a;b", "b"], ["a;b", "a"])
    with pytest.raises(tolok.InputError, match="several labels or one"):
        running.result()


def test_a_shard_without_any_label_opens(tmp_path):
    parts = [pl.DataFrame({"truth": [cell] * 3, "pred": [cell] * 3}) for cell in ("a;b", "[]")]
    result = tolok.evaluate(data=saved(tmp_path, *parts, task="multilabel"))
    assert (result.n, result["micro_f1"].value) == (6, 1)


def test_a_tally_of_boxes_holds_no_unused_column(tmp_path, no_rows_kept):
    truth, pred = box_tables()
    truth = truth.with_columns(email=pl.lit("someone@example.org"))
    result = tolok.evaluate(truth, pred, by="camera", save_tally=tmp_path / "a.tally")
    running = tolok.Evaluator(by="camera")
    running.update(truth, pred)
    assert b"someone@" not in (tmp_path / "a.tally").read_bytes() + pickle.dumps(running)
    assert len(tolok.evaluate(data=tmp_path / "a.tally").slices) == len(result.slices) == 2


def test_a_result_guesses_no_trivial_values_once_the_arrays_change():
    truth, pred = (predicted_rows()[name].to_numpy().copy() for name in ("truth", "pred"))
    result = tolok.evaluate(truth, pred)
    pred += 50
    assert result.audit.trivial.values == {}
    assert "mae" in str(result)
    assert "mae" in result.to_html()


@pytest.mark.parametrize("changed", ["id", "score"])
def test_a_change_that_moves_no_count_is_noticed(changed):
    truth, score = (scored_rows()[name].to_numpy().copy() for name in ("truth", "score"))
    arrays = {"score": score, "id": np.arange(len(truth))}
    result = tolok.evaluate(truth, **arrays, metrics="accuracy")
    if changed == "id":
        arrays["id"] += 1000
    else:
        score[1] = score[1].round()
    with pytest.raises(tolok.InputError, match="have changed"):
        result.worst_errors()


def test_the_separator_of_labels_is_settled_once(tmp_path):
    cells = ["a,b"] * 40 + ["a,b;c"] * 20
    table = pl.DataFrame({"truth": cells, "pred": cells[:50] + ["c"] * 10})
    whole = tolok.evaluate(data=table, task="multilabel")
    assert float(whole["micro_recall"]) == pytest.approx(70 / 80)
    frame = dd.from_pandas(table.to_pandas(), npartitions=3)
    assert tolok.evaluate(data=frame, task="multilabel").metrics == whole.metrics
    with pytest.raises(tolok.InputError, match="one separator throughout"):
        tolok.evaluate(data=saved(tmp_path, table[:40], table[40:], task="multilabel"))


def test_logits_and_probabilities_do_not_merge(tmp_path):
    tables = (
        pl.DataFrame({"truth": [0, 1, 1], "s0": own, "s1": other})
        for own, other in (([2.0, -1, 3], [-1.0, 2, 5]), ([0.8, 0.3, 0.4], [0.2, 0.7, 0.6]))
    )
    with pytest.raises(tolok.InputError, match="read as logits in one part"):
        tolok.evaluate(data=saved(tmp_path, *tables, score_col=["s0", "s1"], metrics="roc_auc"))
