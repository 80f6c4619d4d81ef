"""Seeded random calls, small enough to hit every corner, against scikit-learn."""

import inspect

import numpy as np
import pytest
import sklearn.metrics

import tolok.metrics
from tests.dropin.parity import VOCABULARIES, agree, pick, some_labels, some_sets, some_weights

TRIALS = 120
FUNCTIONS = [name for name in tolok.metrics.__all__ if name.islower()]


def parameters(name, module=sklearn.metrics):
    return inspect.signature(getattr(module, name)).parameters


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_signature_is_the_same(name):
    ours, theirs = (
        [(each.name, each.kind, repr(each.default)) for each in parameters(name, module).values()]
        for module in (tolok.metrics, sklearn.metrics)
    )
    assert ours == theirs


def run(name, draw):
    """`draw` gives the data and a value for every option; each call takes most of those that it knows."""
    rng = np.random.default_rng(FUNCTIONS.index(name))
    compared = 0
    for _ in range(TRIALS):
        data, options = draw(rng)
        options["sample_weight"] = some_weights(rng, len(data[0]))
        if np.ndim(data[0]) == 2 and options["sample_weight"] is not None:
            options["sample_weight"] += 1  # scikit-learn calls a weightless row's precision undefined
        chosen = {
            key: value
            for key, value in options.items()
            if key in parameters(name) and (key == "beta" or rng.random() < 0.75)
        }
        compared += agree(name, *data, **chosen)
    assert compared > TRIALS / 5


def labels(rng):
    if rng.random() < 0.25:
        truth, pred = some_sets(rng)
        vocabulary, positive = np.arange(truth.shape[1]), 1
    else:
        vocabulary, truth, pred = some_labels(rng)
        positive = pick(rng, *vocabulary[:3].tolist())
    subset = rng.permutation(vocabulary)[: rng.integers(1, 6)]
    return (truth, pred), {
        "labels": pick(rng, None, subset, subset.tolist()),
        "pos_label": positive,
        "average": pick(rng, "binary", "micro", "macro", "weighted", "samples", None),
        "zero_division": pick(rng, "warn", 0, 1.0, np.nan),
        "beta": pick(rng, 0, 0.5, 2, np.inf),
        "warn_for": pick(rng, (), ("recall",), ["precision", "f-score"]),
        "samplewise": pick(rng, False, False, True),
        "adjusted": pick(rng, False, True),
        "weights": pick(rng, None, "linear", "quadratic"),
        "replace_undefined_by": pick(rng, 0.0, np.nan),
        "digits": pick(rng, 7, 13),
        "output_dict": pick(rng, False, True),
        "target_names": pick(rng, None, None, [f"a long name {at}" for at in range(len(subset))]),
    }


@pytest.mark.parametrize(
    "name",
    [
        "accuracy_score",
        "balanced_accuracy_score",
        "classification_report",
        "cohen_kappa_score",
        "confusion_matrix",
        "f1_score",
        "fbeta_score",
        "hamming_loss",
        "jaccard_score",
        "matthews_corrcoef",
        "multilabel_confusion_matrix",
        "precision_recall_fscore_support",
        "precision_score",
        "recall_score",
        "zero_one_loss",
    ],
)
def test_metrics_on_labels(name):
    def draw(rng):
        data, options = labels(rng)
        shares = (None, "true", "pred", "all") if name == "confusion_matrix" else (True, False)
        options["normalize"] = pick(rng, *shares)
        if name == "jaccard_score":
            options["zero_division"] = pick(rng, "warn", 0, 1)
        if name == "classification_report":
            options["digits"] = pick(rng, 2, 7)
        return data, options

    run(name, draw)


@pytest.mark.parametrize(
    "name",
    [
        "average_precision_score",
        "brier_score_loss",
        "det_curve",
        "log_loss",
        "precision_recall_curve",
        "roc_auc_score",
        "roc_curve",
    ],
)
def test_metrics_on_scores(name):
    def draw(rng):
        vocabulary, truth, _ = some_labels(rng)
        classes = pick(rng, np.unique(truth), np.unique(truth), np.sort(vocabulary))
        positive = pick(rng, *vocabulary[:2].tolist())
        if rng.random() < 0.25 and "average" in parameters(name):
            truth, positive = some_sets(rng)[0], 1
            score = rng.random(truth.shape).round(1)
        elif len(np.unique(truth)) > 1 and rng.random() < (
            0.1 if "curve" in name else 0.2 if len(classes) == 2 else 0.9
        ):
            score = rng.multinomial(8, np.ones(len(classes)) / len(classes), len(truth)) / 8
            positive = 1
        else:
            score = rng.random(len(truth)).round(pick(rng, 0, 1, 9))
        return (truth, score), {
            "labels": pick(rng, None, classes, classes, classes[::-1]),
            "pos_label": positive,
            "average": pick(rng, "micro", "macro", "weighted", "samples", None),
            "multi_class": pick(rng, "ovr", "ovr", "ovo"),
            "max_fpr": pick(rng, None, None, 1, 0.5, 0.13),
            "drop_intermediate": pick(rng, False, True),
            "normalize": pick(rng, False, True),
            "scale_by_half": pick(rng, "auto", False, True),
        }

    run(name, draw)


def test_likelihood_ratios():
    def draw(rng):
        vocabulary = np.array(pick(rng, *VOCABULARIES))
        data = rng.choice(vocabulary[: pick(rng, 1, 2, 2, 2, 2, 3)], (2, pick(rng, 2, 4, 30)))
        stand_ins = (np.nan, 1.0, 1, {"LR+": np.inf, "LR-": 0}, {"LR+": 2, "LR-": np.nan}, 0.0, {"LR+": 1})
        return data, {
            "labels": pick(rng, None, vocabulary[:2], vocabulary[1::-1], vocabulary[:3]),
            "replace_undefined_by": pick(rng, *stand_ins),
        }

    run("class_likelihood_ratios", draw)


def test_top_k_accuracy():
    def draw(rng):
        vocabulary, truth, _ = some_labels(rng)
        classes = pick(rng, np.unique(truth), np.unique(truth), np.sort(vocabulary))
        shape = (len(truth),) if len(classes) <= 2 and rng.random() < 0.8 else (len(truth), len(classes))
        score = pick(rng, rng.random(shape), rng.normal(size=shape)).round(pick(rng, 0, 1, 9))
        return (truth, score), {
            "k": pick(rng, 1, 1, 2, 3, 9, 0, 1.5),
            "labels": pick(rng, None, classes, classes, classes, classes[::-1]),
            "normalize": pick(rng, False, True),
        }

    run("top_k_accuracy_score", draw)


@pytest.mark.parametrize("name", ["dcg_score", "ndcg_score"])
def test_discounted_gain(name):
    def draw(rng):
        shape = (pick(rng, 1, 3, 20), *pick(rng, (), (1,), (2,), (5,), (5,), (40,)))
        truth = pick(rng, rng.random(shape) < 0.2, rng.integers(0, 4, shape), rng.normal(2, size=shape))
        return (truth, rng.normal(size=shape).round(pick(rng, 0, 1, 9))), {
            "k": pick(rng, None, 1, 3, 99, 0),
            "log_base": pick(rng, 2, 10, 0.5, np.e, 0),
            "ignore_ties": pick(rng, False, False, True),
        }

    run(name, draw)


@pytest.mark.parametrize("drop", [False, True])
def test_rounding_in_weights_does_not_move_the_ends_of_a_det_curve(drop):
    rng = np.random.default_rng(0)
    for _ in range(20):
        truth = rng.integers(0, 2, 200)
        score, weight = rng.normal(2 * truth).round(2), rng.random(200)
        assert agree("det_curve", truth, score, sample_weight=weight, drop_intermediate=drop)


ON_AMOUNTS = ["r2_score", "explained_variance_score", "mean_pinball_loss"]


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if "error" in name] + ON_AMOUNTS)
def test_regression_metrics(name):
    def draw(rng):
        shape = (pick(rng, 1, 2, 7, 40), *pick(rng, (), (), (1,), (3,)))
        truth = pick(rng, rng.normal(size=shape), rng.integers(0, 3, shape), np.full(shape, 4.0))
        pred = pick(rng, truth, truth + rng.normal(size=shape), rng.integers(0, 3, shape))
        averages = ("raw_values", "uniform_average", "variance_weighted", [1, 0.5, 2])
        return (truth, pred), {
            "multioutput": pick(rng, *averages),
            "force_finite": pick(rng, False, True),
            "alpha": pick(rng, 0, 0.1, 0.9, 1, 1.5),
        }

    run(name, draw)


@pytest.mark.parametrize("x", [[0, 0.5, 0.5, 1], [3, 2, 1, 0], [0, 2, 1, 3], [1], [np.nan] * 4])
def test_auc(x):
    agree("auc", x, [0.1, 0.7, 0.8, 1.0][: len(x)])
