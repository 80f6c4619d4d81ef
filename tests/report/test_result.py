import math
import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn import metrics as reference

import tolok
from tests.report.results import BOX, DEGENERATE, EVERY, awkward, checked, compared, screening
from tests.samples import TASKS, sample


def test_assert_passed_fails_with_the_verdict_table():
    with pytest.raises(AssertionError, match=r"(?s)INCONCLUSIVE.*96\.2% \(51/53\)"):
        screening().assert_passed()
    with pytest.raises(AssertionError, match="no target"):
        compared("binary").assert_passed()
    checked("binary").assert_passed()


@pytest.mark.parametrize("name", EVERY | DEGENERATE)
def test_every_table_is_a_frame_and_exports(name, tmp_path):
    result = (EVERY | DEGENERATE)[name]()
    for table in result.tables:
        result.export(table, tmp_path / "t.csv")
        assert (tmp_path / "t.csv").read_text("utf-8").startswith(",".join(result.table(table).columns))
    assert result.table()["value"].to_list() == [each.value for each in result.metrics.values()]


@pytest.mark.parametrize("name", EVERY)
def test_a_result_pickles(name):
    result = EVERY[name]()
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict() and str(copy) == str(result)


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.integers(1, 3)), min_size=1), st.integers(-1, 12)
)
def test_counts_at_any_threshold(rows, halves):
    truth, score, weight = map(np.array, zip(*rows, strict=True))
    result = tolok.evaluate(truth, score=score / 1, weight=weight, metrics="roc_auc", intervals=False)
    matrix = reference.confusion_matrix(
        truth, score >= halves / 2, labels=[False, True], sample_weight=weight
    )
    counts = result.counts_at(halves / 2)
    assert [counts.tn, counts.fp, counts.fn, counts.tp] == matrix.ravel().tolist()


def test_a_detectors_counts_agree_with_its_recall():
    result = checked("detection")
    counts = result.counts_at(0.5)
    assert (counts.tp, counts.actual) == (result["recall"].hits, result["recall"].total) and math.isnan(
        counts.tn
    )


def test_the_roc_table_is_scikit_learns_and_the_drawn_curve_lies_on_it():
    rng = np.random.default_rng(0)
    truth = rng.random(5000) < 0.2
    score = truth + rng.normal(size=5000)
    result = tolok.evaluate(truth, score=score, intervals=False)
    fpr, tpr, cuts = reference.roc_curve(truth, score, drop_intermediate=False)
    np.testing.assert_allclose(result.table("roc").select("fpr", "tpr", "threshold"), np.c_[fpr, tpr, cuts])
    drawn = result.table("curves")
    assert len(drawn) < 500 and set(drawn["threshold"]) <= set(cuts)
    assert reference.auc(drawn["fpr"], drawn["recall"]) == pytest.approx(result["roc_auc"].value, abs=1e-3)


@pytest.mark.parametrize(
    ("truth", "given", "rows"),
    [
        ([1, 0, 1, 0], {"score": [0.4, 0.95, 0.2, 0.1]}, [2, 3, 1]),
        ([1, 0, 1, 0, 1], {"score": [-7, 3, 9, -2, 0]}, [1, 2, 5, 4]),
        ([0, 1, 2], {"score": [[0.3, 0.4, 0.3], [0.1, 0.8, 0.1], [0.9, 0.1, 0]]}, [3, 1]),
        ([[1, 0], [1, 1], [0, 1]], {"pred": [[1, 1], [0, 0], [0, 1]], "task": "multilabel"}, [2, 1]),
        ([1.5, 2.5, 3.5], {"pred": [2.0, 2.5, 0.5]}, [3, 1]),
    ],
)
def test_worst_errors_come_worst_first(truth, given, rows):
    assert tolok.evaluate(truth, **given).worst_errors()["row"].to_list() == rows


def test_regression_grids_hold_every_case_near_its_place():
    cases = sample("regression", 5000).cases
    cases["pred"][0] = 1e9
    result = tolok.evaluate(**cases, intervals=False)
    grid, spread = result.table("predicted"), result.table("error_spread")
    assert grid["cases"].sum() == spread["cases"].sum() == result.table("residuals")["cases"].sum() == 5000
    assert np.average(grid["actual"], weights=grid["cases"]) == pytest.approx(cases["truth"].mean(), abs=0.3)
    assert spread.filter(outlier=False)["high"].max() < 30


def test_changed_cases_of_several_models():
    result = tolok.compare([0, 1, 1], {"a": [0, 0, 1], "b": [0, 1, 1], "c": [1, 0, 1]})
    assert result.table("changed").select("model", "row", "change").rows() == [
        ("b", 2, "fixed"),
        ("c", 1, "broken"),
    ]


CHARTS = {
    "binary": {"roc", "pr", "gains", "lift", "calibration", "thresholds", "confusion", "classes"},
    "multiclass": {"roc", "pr", "gains", "lift", "calibration", "confusion", "classes"},
    "multilabel": {"roc", "pr", "gains", "lift", "calibration", "classes"},
    "regression": {"predicted", "residuals", "error_spread"},
    "segmentation": {"confusion", "classes"},
    "ranking": {"at_k", "spread"},
    "detection": {"pr", "thresholds", "ap_by_iou", "error_counts", "errors", "confusion", "classes"},
    "graded": {"grades"},
    "spans": {"classes"},
}


@pytest.mark.parametrize("task", TASKS)
def test_each_task_has_its_charts(task):
    assert set(checked(task).plots) == CHARTS[task]


@pytest.mark.parametrize("task", ["binary", "regression", "ranking", "detection"])
def test_every_chart_is_valid_vega_lite(task):
    for name in checked(task).plots:
        assert checked(task).plot(name).title  # Altair checks it against the Vega-Lite schema


def test_undefined_costs_are_not_drawn():
    nothing = {"boxes": np.zeros((0, 4)), "labels": []}
    assert "errors" not in tolok.evaluate([nothing], [BOX | {"scores": [0.9]}], task="detection").plots


def test_a_chart_saves_as_png_and_svg(tmp_path):
    chart = screening().plot("roc")
    chart.save(tmp_path / "roc.png")
    chart.save(tmp_path / "roc.svg")
    assert Image.open(tmp_path / "roc.png").width > 300 and "ROC curve" in (tmp_path / "roc.svg").read_text()
    with pytest.raises(tolok.InputError, match="'predicted'"):
        checked("regression").plot("roc")


def test_a_label_cannot_end_the_script_that_shows_a_chart():
    page = awkward().plot("classes").to_html()
    assert "<img src=x>" in page and page.count("</script>") == page.count("<script")


def test_long_labels_that_begin_alike_stay_apart_in_a_chart():
    labels = ["x" * 200 + end for end in "abc"]
    drawn = tolok.evaluate(labels, labels).plot("classes").to_json()
    assert all(f'xx{end}"' in drawn for end in "abc")


def test_the_flat_dict_is_finite_numbers_under_safe_names():
    flat = screening().to_flat_dict("test/")
    assert (flat["test/recall"], flat["test/passed"], flat["test/n"]) == (51 / 53, 0, 143)
    assert "precision_at_10_low" in checked("ranking").to_flat_dict()
    assert "max_error_high" not in checked("regression").to_flat_dict()
    for make in EVERY.values():
        for name, value in make().to_flat_dict().items():
            assert re.fullmatch(r"[\w.-]{1,80}(/[\w.-]{1,80}){0,2}", name) and ".." not in name
            assert type(value) is float and math.isfinite(value)


def test_names_that_collide_keep_both_values():
    flat = tolok.evaluate(
        ["a b", "a|b", "c"], ["a b", "c", "c"], metrics=["recall[a b]", "recall[a|b]"]
    ).to_flat_dict()
    assert (flat["recall_a_b"], flat["recall_a_b_2"]) == (1, 0)


def test_a_notebook_gets_the_verdict_without_scripts():
    shown = awkward()._repr_html_()
    assert "FAIL" in shown and "<script" not in shown and "<img" not in shown and "<html" not in shown
