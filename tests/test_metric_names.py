"""Names as other tools spell them, and the hint for one that is no metric's."""

import pytest

import tolok

CLASSES = {"truth": [0, 1, 1, 0], "score": [0.1, 0.8, 0.4, 0.3]}
AMOUNTS = {"truth": [1.5, 2.5, 3.5], "pred": [1.0, 2.0, 4.0]}


def complaint(name, data):
    with pytest.raises(tolok.InputError) as error:
        tolok.evaluate(**data, metrics=name)
    return str(error.value)


@pytest.mark.parametrize(
    ("typed", "meant", "data"),
    [
        ("pr_auc", "average_precision", CLASSES),
        ("AUPRC", "average_precision", CLASSES),
        ("f1_macro", "macro_f1", CLASSES),
        ("f2", "fbeta@2", CLASSES),
        ("recal", "recall", CLASSES),
        ("acuracy", "accuracy", CLASSES),
        ("logloss", "log_loss", CLASSES),
        ("roc_auc_score", "roc_auc", CLASSES),
        ("neg_mean_absolute_error", "mae", AMOUNTS),
        ("rmes", "rmse", AMOUNTS),
    ],
)
def test_the_hint_names_the_same_metric(typed, meant, data):
    assert complaint(typed, data).endswith(f"Did you mean {meant!r}?")


@pytest.mark.parametrize(
    ("typed", "data"),
    [(name, CLASSES) for name in ("fdr", "f3", "macro_fdr", "partial_auc", "mce", "weighted_f05")]
    + [(name, AMOUNTS) for name in ("msle", "mpe", "mdape", "nrmse", "median_ape", "adjusted_r2", "rmspe")],
)
def test_another_metric_is_not_offered_as_a_misspelling(typed, data):
    assert "Did you mean" not in complaint(typed, data)


def test_map_as_detectors_print_it():
    truth = [{"boxes": [[0, 0, 10, 10]], "labels": [1]}]
    found = [{"boxes": [[0, 0, 10, 6]], "labels": [1], "scores": [0.9]}]  # an IoU of 0.6
    result = tolok.evaluate(truth, found, metrics=["mAP50", "AP75"], box_format="xyxy")
    assert (result["mAP50"].value, result["AP75"].value) == (pytest.approx(1), 0)
