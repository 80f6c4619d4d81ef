import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from tolok.common.errors import InputError
from tolok.io.columns.keys import encode_keys
from tolok.io.columns.labels import encode_labels
from tolok.io.columns.numbers import kind_of, to_floats
from tolok.io.readers.memory import check_aligned, column_of, is_frame, table_of


class Tensor:
    """What a framework's tensor does: no NumPy until it is detached, on the CPU and in a known type."""

    def __init__(self, values, needs=("detach", "cpu", "float")):
        self.values, self.needs, self.dtype = values, set(needs), "torch.bfloat16"

    def detach(self):
        return Tensor(self.values, self.needs - {"detach"})

    def cpu(self):
        return Tensor(self.values, self.needs - {"cpu"})

    def float(self):
        return Tensor(self.values, self.needs - {"float"})

    def numpy(self):
        assert not self.needs
        return np.array(self.values, np.float32)


NUMBERS = [2, 0, 1, 2]
WORDS = ["owl", "cat", "dog", "owl"]
EITHER = {
    "list": list,
    "tuple": tuple,
    "generator": iter,
    "array": np.array,
    "objects": lambda v: np.array(v, object),
    "strided": lambda v: np.repeat(v, 2)[::2],
    "read-only": lambda v: np.broadcast_to(np.array(v), 4),
    "column vector": lambda v: np.array(v)[:, None],
    "unmasked": np.ma.array,
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas objects": lambda v: pd.Series(v, dtype=object),
    "pandas nullable": lambda v: pd.Series(v).convert_dtypes(),
    "pandas arrow": lambda v: pd.Series(v).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda v: pd.Series(pd.Categorical(v, [*sorted(set(v), reverse=True), v[0] * 9])),
    "pandas frame": lambda v: pd.DataFrame({"x": v}),
    "polars": pl.Series,
    "polars categorical": lambda v: pl.Series(v).cast(pl.String).cast(pl.Categorical),
    "polars frame": lambda v: pl.DataFrame({"x": v}),
    "arrow": pa.array,
    "arrow chunks": lambda v: pa.chunked_array([v[:1], v[1:]]),
    "arrow dictionary": lambda v: pa.array(v).dictionary_encode(),
}
KINDS = ("i1", "u2", ">i4", "u8", "f2", "f4", ">f8", "g")
NUMERIC = {kind: lambda v, kind=kind: np.array(v, kind) for kind in KINDS} | {
    "tensor": Tensor,
    "sparse": lambda v: sparse.csr_array(np.array(v)[:, None]),
    "polars decimal": lambda v: pl.Series(v).cast(pl.Decimal(5, 2)),
}
TEXT = {
    "bytes": lambda v: np.array(v, "S"),
    "variable width": lambda v: np.array(v, np.dtypes.StringDType()),
    "pandas without arrow": lambda v: pd.Series(v, dtype="string[python]"),
}


@pytest.mark.parametrize("form", EITHER | NUMERIC)
def test_numbers_in_any_container(form):
    column = column_of((EITHER | NUMERIC)[form](NUMBERS), "pred")
    labels = encode_labels(column)
    assert (labels.codes[0].tolist(), labels.names) == (NUMBERS, ("0", "1", "2"))
    assert encode_keys(column)[0].names == ("0", "1", "2")
    assert to_floats(column).tolist() == NUMBERS
    assert kind_of(column) == "whole"


@pytest.mark.parametrize("form", EITHER | TEXT)
def test_words_in_any_container(form):
    column = column_of((EITHER | TEXT)[form](WORDS), "pred")
    labels = encode_labels(column)
    assert (labels.codes[0].tolist(), labels.names) == (NUMBERS, ("cat", "dog", "owl"))
    assert encode_keys(column)[0].codes.tolist() == NUMBERS
    assert kind_of(column) == "text"


@pytest.mark.parametrize(
    "values",
    [
        [1, None, 0],
        [1.0, float("nan"), 0.0],
        ["1", float("nan"), "0"],
        [1, pd.NA, 0],
        np.ma.array([1, 1, 0], mask=[0, 1, 0]),
        pd.Series([1, None, 0], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series([1, None, 0], dtype="category"),
        pd.Series(["1", None, "0"], dtype="category"),
        pd.Series(["1", None, "0"]),
        pl.Series([1, None, 0]),
        pa.array([1.0, None, 0.0]),
    ],
)
@pytest.mark.parametrize("read", [encode_labels, encode_keys, to_floats])
def test_every_kind_of_gap_is_named(values, read):
    with pytest.raises(InputError, match="pred, row 1: the value is missing"):
        read(column_of(values, "pred"))


@pytest.mark.parametrize(
    "make", [list, np.array, np.asmatrix, pd.DataFrame, sparse.csr_array, Tensor, pl.Series, pd.Series]
)
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_matrices_stay_matrices(make):
    scores = [[0.25, 0.75], [0.5, 0.5], [1.0, 0.0]]
    assert to_floats(column_of(make(scores), "score")).tolist() == scores


@pytest.mark.parametrize(
    "values",
    [3, None, "abc", {1, 2}, {"a": 1}, np.zeros((2, 2, 2)), np.array([1j]), [[1], 2], [1, [2]], [[[1]], [2]]],
)
def test_what_is_no_column_is_refused(values):
    with pytest.raises(InputError, match="pred"):
        column_of(values, "pred")


def test_large_ids_in_a_list_stay_exact():
    ids = [2**63 + 1, 2**63 + 2, -1]
    assert set(encode_keys(column_of(ids, "id"))[0].names) == set(map(str, ids))


DATA = {"Truth ": [1, 0], "pred": ["a", "b"]}


@pytest.mark.parametrize(
    "frame",
    [
        DATA,
        pd.DataFrame(DATA),
        pd.DataFrame(DATA).set_index("pred"),
        pl.DataFrame(DATA),
        pl.LazyFrame(DATA),
        pa.table(DATA),
        pa.record_batch(DATA),
        pl.DataFrame(DATA).to_dicts(),
        pd.DataFrame(DATA).to_records(index=False),
    ],
)
def test_any_frame_is_a_table(frame):
    table = table_of(frame, "data")
    assert is_frame(frame)
    assert (len(table), set(table.names), table.find("truth")) == (2, {"Truth", "pred"}, "Truth")
    assert to_floats(table["Truth"]).tolist() == [1, 0]
    assert table.take([1])["pred"].where(0) == "data, row 1, column 'pred'"
    with pytest.raises(InputError, match="Did you mean 'pred'"):
        table["prod"]


def test_a_column_that_is_not_asked_for_is_not_converted():
    assert len(table_of({"a": [1, 2], "junk": np.zeros((2, 2, 2))}, "data")["a"]) == 2


def test_rows_must_line_up():
    series = pd.Series([1, 0], index=[5, 3])
    check_aligned(column_of(series, "truth"), column_of([1, 1], "pred"), column_of(series + 1, "score"))
    with pytest.raises(InputError, match="different pandas indexes"):
        check_aligned(column_of(series, "truth"), column_of(series.sort_index(), "pred"))
    with pytest.raises(InputError, match="truth has 2 rows, but pred has 1"):
        check_aligned(column_of(series, "truth"), column_of([1], "pred"))
    with pytest.raises(InputError, match="has 2 rows, but"):
        table_of({"a": [1, 2], "b": [1]}, "data")


def test_numpy_input_loads_no_frame_library():
    script = """
import sys, numpy as np
from tolok.io.readers.memory import column_of
from tolok.io.columns import keys, labels, numbers
for values in (np.arange(3), ["a", "b"], np.array(["a", "b"]), [0.5, 1]):
    column = column_of(values, "x")
    labels.encode_labels(column), keys.encode_keys(column), numbers.kind_of(column)
print({"polars", "pandas", "chardet"} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
