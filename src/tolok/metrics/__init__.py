"""scikit-learn's metrics, with its names, arguments and values, computed by Tolok's engine.

Here alone Tolok follows scikit-learn on the positive class, on what a label is and on undefined values.
"""

from typing import TYPE_CHECKING

from tolok.metrics.agreement import (
    accuracy_score,
    balanced_accuracy_score,
    class_likelihood_ratios,
    cohen_kappa_score,
    confusion_matrix,
    hamming_loss,
    matthews_corrcoef,
    zero_one_loss,
)
from tolok.metrics.areas import average_precision_score, roc_auc_score
from tolok.metrics.curves import auc, det_curve, precision_recall_curve, roc_curve
from tolok.metrics.per_class import (
    f1_score,
    fbeta_score,
    jaccard_score,
    multilabel_confusion_matrix,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from tolok.metrics.probabilities import brier_score_loss, log_loss
from tolok.metrics.ranks import dcg_score, ndcg_score, top_k_accuracy_score
from tolok.metrics.regression import (
    explained_variance_score,
    max_error,
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_pinball_loss,
    mean_squared_error,
    mean_squared_log_error,
    median_absolute_error,
    r2_score,
    root_mean_squared_error,
    root_mean_squared_log_error,
)
from tolok.metrics.report import classification_report
from tolok.metrics.undefined import UndefinedMetricWarning

__all__ = [
    "UndefinedMetricWarning",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "dcg_score",
    "det_curve",
    "explained_variance_score",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "max_error",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_pinball_loss",
    "mean_squared_error",
    "mean_squared_log_error",
    "median_absolute_error",
    "multilabel_confusion_matrix",
    "ndcg_score",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "r2_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "root_mean_squared_error",
    "root_mean_squared_log_error",
    "top_k_accuracy_score",
    "zero_one_loss",
]

if not TYPE_CHECKING:  # a type checker would take it to mean that every name exists
    from tolok.metrics.elsewhere import refuse as __getattr__  # noqa: F401
