import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolok.common.errors import InputError
from tolok.io.columns import pairing
from tolok.io.columns.numbers import to_floats
from tolok.io.columns.pairing import pair_rows, require_unique
from tolok.io.readers.memory import column_of, table_of


def pair(truth, pred, ids=("id", "id")):
    return pair_rows(table_of(truth, "truth"), table_of(pred, "pred"), ids, ["label"])


@given(
    st.permutations(range(30)), st.sampled_from([(int, int), (int, str), (float, str), ("u{}".format,) * 2])
)
def test_rows_follow_their_ids(order, spellings):
    ours, theirs = spellings
    paired = pair({"id": list(map(ours, range(30)))}, {"id": list(map(theirs, order)), "label": list(order)})
    assert paired["label"].values.tolist() == list(range(30))
    assert paired.where(0) == f"pred, row {order.index(0)}"


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        ("abc", "ab", "truth, row 2, column 'id': the id 'c' has no row in pred"),
        ("ab", "bca", "pred, row 1, column 'id': the id 'c' has no row in truth"),
        ("aba", "ab", "truth, row 2.*duplicate of truth, row 0"),
        ("ab", "bab", "pred, row 2.*duplicate of pred, row 0"),
        ("aa", "aa", "duplicate"),
        ("ab", "", "'a' has no row in pred, nor have 1 more"),
        ("ab", ["a", None], "pred, row 1.*missing"),
        (["007"], [7], "'007' has no row"),
    ],
)
def test_ids_must_match_one_to_one(ours, theirs, message):
    with pytest.raises(InputError, match=message):
        pair({"id": list(ours)}, {"id": list(theirs)})


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ([1, 2], ["1.0", "2"]),
        ([0.1, None], ["0.10000000149", "NA"]),
        (["2024-01-13", "2024-01-14"], ["13/01/2024", "14/01/2024"]),
        ([True, False], ["TRUE", "FALSE"]),
    ],
)
def test_without_ids_shared_columns_may_differ_in_spelling(ours, theirs):
    paired = pair({"x": ours, "label": [0, 1]}, {"X": theirs, "label": [1, 1]}, None)
    assert paired["label"].values.tolist() == [1, 1]


@pytest.mark.parametrize(
    "keys",
    [
        [892, 893],
        ["a", "b"],
        ["9007199254740992", "9007199254740993"],
        [1700000000.25, 1700000000.5],
        ["2024-01-13 10:00", "2024-01-13 11:00"],
        ["2024-01-13 10:00:00.1", "2024-01-13 10:00:00.2"],
        ["aB", "Ab"],
        ["007", "7"],
    ],
)
def test_without_ids_a_shared_column_in_another_order_is_refused(keys):
    with pytest.raises(InputError, match="--id-col Passenger"):
        pair({"Passenger": keys}, {"Passenger": keys[::-1]}, None)


def test_without_ids_lengths_and_pandas_indexes_must_agree():
    with pytest.raises(InputError, match="truth has 2 rows, but pred has 1"):
        pair({"label": [0, 1]}, {"label": [0]}, None)
    frame = pd.DataFrame({"label": [0, 1]})
    with pytest.raises(InputError, match="different pandas indexes"):
        pair(frame, frame[::-1], None)


def test_a_saved_index_that_counts_afresh_is_no_objection_but_a_shuffled_one_is():
    assert len(pair({"": [40, 7, 19]}, {"": [0, 1, 2]}, None)) == 3
    with pytest.raises(InputError, match="--id-col 'Unnamed: 0'"):
        pair({"": [2, 0, 1]}, {"": [0, 1, 2]}, None)


def test_require_unique():
    require_unique(column_of(["007", "7"], "id"))
    with pytest.raises(InputError, match="id, row 2: the id '5' is a duplicate of id, row 0"):
        require_unique(column_of([5, 6, 5, 7], "id"))


@pytest.mark.parametrize("ids", [[1, 2], [2, 1]])
def test_ids_overrule_pandas_indexes(ids):
    truth = pd.DataFrame({"id": [1, 2], "label": [0, 1]}, index=[40, 7])
    assert pair(truth, pd.DataFrame({"id": ids, "label": [0, 1]}))["label"].index is None


def test_ids_that_share_a_hash_are_still_told_apart(monkeypatch):
    monkeypatch.setattr(pairing, "_hashes", lambda keys: keys.hash().to_numpy() << 62)
    order = [7 * at % 30 for at in range(30)]
    paired = pair({"id": [f"u{at}" for at in range(30)]}, {"id": [f"u{at}" for at in order], "label": order})
    assert paired["label"].values.tolist() == list(range(30))


@pytest.mark.parametrize("cells", [["0.3", "0.1", "0.2"], ["30%", "10%", "20%"]])
def test_numbers_written_as_text_follow_their_ids(cells):
    paired = pair({"id": [1, 2, 3]}, pl.DataFrame({"id": [3, 1, 2], "label": cells}))
    assert to_floats(paired["label"]).tolist() == [0.1, 0.2, 0.3]
    assert to_floats(paired.take([2, 0, 0])["label"]).tolist() == [0.3, 0.1, 0.1]
