"""Values that were saved in their wrappers are read as the values."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mean_absolute_error, roc_auc_score

import tolok
from tolok.io.columns.wrappers import unwrapped

TRUTH = [3.5, 1.25, -7.75, 4.0, 10.5, 0.125]
PRED = [3.0, 1.5, -7.0, 4.5, 9.25, 0.5]
FORMS = [
    "tensor({})",
    "tensor([{}])",
    "tensor([[{}]])",
    "tensor([{}], device='cuda:0', grad_fn=<SelectBackward0>)",
    "tensor({}, device='mps:0', dtype=torch.float16,\n       requires_grad=True)",
    "metatensor({})",
    "TensorBase({})",
    "np.float32({})",
    "array([{}], dtype=float32)",
    "array({})",
    "Array({}, dtype=float32, weak_type=True)",
    "tf.Tensor({}, shape=(), dtype=float32)",
    "tf.Tensor([{}], shape=(1,), dtype=float32)",
    "<tf.Tensor: shape=(), dtype=float32, numpy={}>",
    "<tf.Tensor: shape=(1,), dtype=float32, numpy=array([{}], dtype=float32)>",
    "Tensor(shape=[1], dtype=float32, place=Place(gpu:0), stop_gradient=True,\n       [{}])",
    "Decimal('{}')",
    "b'{}'",
    "[{}]",
    "[ {} ]",
    "[[{}]]",
    "({},)",
    "[np.float64({})]",
    "[tensor({})]",
]


def saved(folder, **columns):
    pd.DataFrame(columns).to_csv(folder / "p.csv", index=False)
    return folder / "p.csv"


def value(result, name):
    return result.metrics[name].value


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("sides", [("truth",), ("pred",), ("truth", "pred")])
def test_wrapped_amounts_are_amounts(tmp_path, form, sides):
    columns = {"truth": TRUTH, "pred": PRED}
    columns |= {side: list(map(form.format, columns[side])) for side in sides}
    result = tolok.evaluate(data=saved(tmp_path, **columns))
    assert value(result, "mae") == pytest.approx(mean_absolute_error(TRUTH, PRED))
    assert "read as the value inside" in str(result)


@pytest.mark.parametrize(
    ("labels", "form"),
    [
        (["cat", "dog", "fox"], "np.str_({!r})"),
        (["cat", "dog", "it's"], "b{!r}"),
        (["cat", "dog", "fox"], "[{!r}]"),
        (["cat", "dog", "fox"], "array([{!r}], dtype='<U3')"),
        (["cat", "dog", "fox"], "tf.Tensor(b{!r}, shape=(), dtype=string)"),
        ([0, 1, 2], "np.int64({})"),
        ([0, 1, 2], "tensor({}.)"),
        ([0, 1, 2], "[{}]"),
        ([True, False, False], "np.{}_"),
        ([True, False, False], "tensor({})"),
    ],
)
def test_a_wrapped_label_equals_the_bare_one(tmp_path, labels, form):
    truth, pred = labels * 4, labels * 3 + labels[::-1]
    result = tolok.evaluate(
        data=saved(tmp_path, truth=truth, pred=list(map(form.format, pred))), metrics="accuracy"
    )
    assert value(result, "accuracy") == np.mean([a == b for a, b in zip(truth, pred, strict=True)])


def test_a_few_wrapped_labels_among_many_bare_ones():
    truth = ["cat", "dog"] * 2000
    assert value(tolok.evaluate(truth, [*truth[:-1], "np.str_('dog')"], metrics="accuracy"), "accuracy") == 1


@pytest.mark.parametrize("column", ["pred", "score"])
@pytest.mark.parametrize(
    "form", ["tensor([{}, {}])", "tensor([[{}, {}]], device='cuda:0')", "[np.float32({}), np.float32({})]"]
)
def test_wrapped_scores_for_each_class(tmp_path, form, column):
    truth, score = [0, 1, 1, 0, 1, 0], [0.25, 0.75, 0.375, 0.5, 0.875, 0.125]
    path = saved(tmp_path, truth=truth, **{column: [form.format(1 - p, p) for p in score]})
    assert value(tolok.evaluate(data=path), "roc_auc") == pytest.approx(roc_auc_score(truth, score))


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_lists_of_one_in_typed_files(tmp_path, suffix):
    frame = pl.DataFrame({"truth": [[x] for x in TRUTH], "pred": [[x] for x in PRED]})
    path = tmp_path / f"p.{suffix}"
    (frame.write_parquet if suffix == "parquet" else frame.write_ndjson)(path)
    assert value(tolok.evaluate(data=path), "mae") == pytest.approx(mean_absolute_error(TRUTH, PRED))


def test_arrays_in_the_cells_of_a_frame():
    frame = pd.DataFrame({"truth": TRUTH, "pred": pd.Series([np.array(x) for x in PRED], dtype=object)})
    assert value(tolok.evaluate(data=frame), "mae") == pytest.approx(mean_absolute_error(TRUTH, PRED))


@pytest.mark.parametrize(
    ("truth", "pred", "options"),
    [
        ([[1], [2], [3]], [[1, 2], [2], []], ""),
        ([["a"], ["b"], ["c"]], [["a"], ["b"], ["b"]], ""),
        ([[1], [2], [3]], [[1], [2], [2]], "--task multilabel"),
    ],
)
def test_small_sets_stay_sets(cli, truth, pred, options):
    files = {"p.csv": pd.DataFrame({"truth": truth, "pred": pred}).to_csv()}
    assert cli(f"eval p.csv --format json {options}", files).json["task"] == "multilabel"


@pytest.mark.parametrize("form", ["Some({})", "{} kg", "<Quantity({}, 'meter')>"])
def test_amounts_in_an_unknown_wrapper_are_no_classes(form):
    with pytest.raises(tolok.InputError, match="classes or amounts"):
        tolok.evaluate(list(map(form.format, TRUTH)), list(map(form.format, PRED)))


def test_predicted_lists_are_no_classes(tmp_path):
    path = saved(tmp_path, truth=["cat", "dog", "dog"], pred=["['cat']", "['cat', 'dog']", "['dog']"])
    with pytest.raises(tolok.InputError, match="is a list"):
        tolok.evaluate(data=path, task="multiclass")


@pytest.mark.parametrize(
    "label", ["f(1)", "array(int)", "[CLS]", "(0, 10]", "(none)", "b'day", "np.mean", "5'"]
)
def test_labels_that_only_look_wrapped(label):
    assert unwrapped(label) == label


@given(st.floats(allow_nan=False, allow_infinity=False, width=32))
def test_numpy_scalars_as_numpy_prints_them(number):
    assert np.float32(unwrapped(repr(np.float32(number)))) == np.float32(number)
