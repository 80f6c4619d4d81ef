"""What a user meant by a name that is no metric's. It is never another metric with a like name."""

import re
from collections.abc import Collection

from tolok.core.metric import AVERAGES

# Tolok's names, and what other tools call the same metric.
ELSEWHERE = {
    "accuracy": "acc",
    "average_precision": "ap pr_auc prauc auprc aupr aucpr auc_pr avg_precision",
    "balanced_accuracy": "bacc bal_accuracy",
    "brier": "brier_class brier_score_loss",
    "f1": "f_measure f_meas fscore f_score",
    "fbeta@2": "f2",
    "hit_rate": "hr hits hit",
    "kappa": "cohen_kappa kap",
    "log_loss": "cross_entropy nll mn_log_loss",
    "mae": "mean_absolute_error l1",
    "mape": "mean_absolute_percentage_error",
    "mcc": "matthews_corrcoef matthews",
    "median_ae": "median_absolute_error medae",
    "mrr": "recip_rank reciprocal_rank",
    "mse": "mean_squared_error l2",
    "pinball@0.9": "mean_pinball_loss quantile_loss",
    "quadratic_kappa": "qwk",
    "rmsle": "root_mean_squared_log_error",
    "wape": "wmape",
    "r2": "r_squared rsq",
    "r_precision": "rprec",
    "rmse": "root_mean_squared_error",
    "roc_auc": "auroc aucroc",
}
NAMES = {other: own for own, others in ELSEWHERE.items() for other in others.split()}
LONG = 6  # letters. Shorter names that differ by one are different metrics: mse and msle, mape and smape


def meant(word: str, known: Collection[str]) -> str | None:
    """The metric that a word stands for, among the `known` names without their averages."""
    parts = word.removeprefix("neg_").split("_")
    average = next((each for each in parts if each in AVERAGES), None)
    word = "_".join(each for each in parts if each != average)
    found = _plain(word, known) or _plain(word.removesuffix("_score"), known)
    return f"{average}_{found}" if average and found else found


def did_you_mean(word: str, known: Collection[str]) -> str:
    if word == "weighted_kappa":
        return (
            " That name has several meanings. For classes with an order, ask for linear_kappa or"
            " quadratic_kappa; otherwise for kappa."
        )
    found = meant(word, known)
    return f" Did you mean {found!r}?" if found and found != word else ""


def _plain(word: str, known: Collection[str]) -> str | None:
    if word in known:
        return word
    if word in NAMES:
        return NAMES[word] if NAMES[word].partition("@")[0] in known else None
    from difflib import get_close_matches

    letters = sorted(word.replace("_", ""))
    jumbled = [name for name in known if len(letters) > 3 and sorted(name.replace("_", "")) == letters]
    long_ones = [name for name in known if len(name) >= LONG and _abbreviations(name) == _abbreviations(word)]
    close = get_close_matches(word[:200], long_ones, n=1, cutoff=0.82)
    return next(iter(jumbled + [name for name in close if abs(len(name) - len(word)) <= 2]), None)


def _abbreviations(name: str) -> list[str]:
    """The short parts of a name, in which a letter or a digit changes the meaning."""
    return [part for part in re.findall(r"[a-z]+|\d+", name) if len(part) <= 3]
