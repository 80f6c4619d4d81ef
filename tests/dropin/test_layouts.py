"""Arrays of any type and layout in memory give scikit-learn's values, whether short or cut among threads."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

import tolok
from tests.dropin.parity import agree
from tolok import metrics
from tolok.common.parallel import SPAN


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def packed_field(values):
    """Neither the start nor the stride is a multiple of the item's size."""
    records = np.zeros(len(values), [("flag", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "plain": lambda values: values,
    "read-only": read_only,
    "a column": lambda values: np.column_stack([values] * 3)[:, 1],
    "backwards": lambda values: values[::-1].copy()[::-1],
    "a packed field": packed_field,
    "the other byte order": lambda values: values.astype(values.dtype.newbyteorder()),
}
layouts = st.sampled_from(list(LAYOUTS)).map(LAYOUTS.get)
seeds, sizes = st.integers(0, 2**32), st.sampled_from([2, 3, 31, 33, 200, 2049, 5000])
label_types = st.sampled_from(["i8", "i4", "i2", "i1", "u1", "u4", "f8", "f4", "f2"])
float_types = st.sampled_from(["f8", "f4"])
LONG = 2 * SPAN + 77


def some_weights(rng, size, layout):
    """None, or weights of which a third are 0."""
    weight = rng.random(size) * (rng.random(size) > 1 / 3)
    weight[:2] = 1
    return layout(weight) if rng.random() < 0.5 else None


@given(seeds, sizes, st.sampled_from([(0, 1), (-1, 1), (1, 2), (0, 3, 100), range(12)]), label_types, layouts)
def test_labels(seed, size, classes, kind, layout):
    rng = np.random.default_rng(seed)
    truth, pred = (layout(each) for each in rng.choice(classes, (2, size)).astype(kind))
    weight = some_weights(rng, size, layout)
    assert agree("confusion_matrix", truth, pred, sample_weight=weight)
    for label in classes[:2]:
        agree(
            "precision_recall_fscore_support",
            truth,
            pred,
            average="binary",
            pos_label=label,
            sample_weight=weight,
        )


@pytest.mark.parametrize("kind", ["f4", "f8"])
@pytest.mark.parametrize("layout", ["plain", "a column"])
@pytest.mark.parametrize("stray", [np.nan, np.inf, 0.5, 1e-30, 1 + 2**-23, -1e-30])
def test_a_label_that_is_no_whole_number_is_refused_wherever_it_is(kind, layout, stray):
    for size, row in (5, 4), (5000, 4999), (LONG, SPAN + 1):
        truth = (np.arange(size) % 2).astype(kind)
        pred = truth.copy()
        pred[row] = stray
        with pytest.raises(tolok.InputError):
            metrics.accuracy_score(truth, LAYOUTS[layout](pred))


@pytest.mark.parametrize("kind", ["f4", "f8", "i8"])
@pytest.mark.parametrize("large", [256, -256, 2**22, 2**23, -(2**23) * 1.5, 2**24, 2**32, 2**52])
def test_a_large_label_is_not_taken_for_a_small_one(kind, large):
    assert metrics.accuracy_score(np.array([0, 1, 0], kind), np.array([0, 1, large], kind)) == 2 / 3


SCORES = {
    "apart": lambda rng, size: rng.normal(size=size),
    "tied": lambda rng, size: rng.choice([-1.5, -0.0, 0.0, 0.25], size),
    "rounded": lambda rng, size: rng.random(size).round(3),
    "apart only in their last digits": lambda rng, size: -1 + rng.integers(size, size=size) * 2.0**-53,
    "sorted": lambda rng, size: np.sort(rng.normal(size=size))[:: rng.choice([-1, 1])],
}


@given(seeds, sizes, st.sampled_from(list(SCORES)), float_types, layouts)
def test_scores(seed, size, shape, kind, layout):
    rng = np.random.default_rng(seed)
    truth, score = np.append([False, True], rng.random(size - 2) < 0.3), SCORES[shape](rng, size).astype(kind)
    weight = some_weights(rng, size, layout)
    for name in "roc_auc_score", "average_precision_score":
        assert agree(name, layout(truth), layout(score), sample_weight=weight)


@given(seeds, sizes, float_types, float_types, layouts)
def test_errors(seed, size, truth_type, pred_type, layout):
    rng = np.random.default_rng(seed)
    truth, pred = rng.normal(size=size).astype(truth_type), rng.normal(size=size).astype(pred_type)
    weight = some_weights(rng, size, layout)
    for name in "mean_absolute_error", "mean_squared_error", "root_mean_squared_error", "r2_score":
        expected = getattr(reference, name)(truth.astype(float), pred.astype(float), sample_weight=weight)
        found = getattr(metrics, name)(layout(truth), layout(pred), sample_weight=weight)
        assert type(found) is float and found == pytest.approx(expected, rel=1e-9)


@given(sizes, st.data(), st.sampled_from([np.nan, np.inf, -np.inf]), float_types, layouts, st.booleans())
def test_a_number_that_is_not_finite_is_refused_even_without_weight(
    size, data, stray, kind, layout, is_weighted
):
    row = data.draw(st.integers(0, size - 1))
    truth, values = (np.arange(size) % 2).astype(kind), np.ones(size, kind)
    values[row] = stray
    weight = (np.arange(size) != row).astype(float) if is_weighted else None
    for function in metrics.mean_absolute_error, metrics.mean_squared_error, metrics.roc_auc_score:
        with pytest.raises(tolok.InputError, match=f"row {row}"):
            function(truth, layout(values), sample_weight=weight)
    with pytest.raises(tolok.InputError, match=f"row {row}"):
        metrics.accuracy_score(truth, truth, sample_weight=layout(values))


@pytest.mark.parametrize("stray", [np.nan, -1.0])
def test_a_bad_weight_is_found_in_the_last_of_many_rows(stray):
    with pytest.raises(tolok.InputError, match=f"row {LONG}"):
        metrics.f1_score(*np.ones((2, LONG + 1), int), sample_weight=np.append(np.ones(LONG), stray))


@pytest.mark.parametrize("shape", ["apart", "rounded", "few, then many"])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_long_columns(shape, is_weighted):
    rng = np.random.default_rng(0)
    truth, score = rng.random(LONG) < 0.3, SCORES.get(shape, SCORES["tied"])(rng, LONG)
    if shape == "few, then many":  # too few rows for a sample to show them
        score[-5000:] = rng.normal(size=5000)
    columns = [LAYOUTS["a column"](each.astype(np.float32)) for each in (truth, score, score > 0.2)]
    weight = rng.random(LONG) if is_weighted else None
    assert agree("roc_auc_score", columns[0], columns[1], sample_weight=weight)
    assert agree("confusion_matrix", columns[0], columns[2], sample_weight=weight)
    expected = np.average(np.abs(truth - columns[1].astype(float)), weights=weight)
    assert metrics.mean_absolute_error(*columns[:2], sample_weight=weight) == pytest.approx(
        expected, rel=1e-9
    )
