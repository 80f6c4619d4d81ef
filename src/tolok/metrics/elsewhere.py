"""The names of `sklearn.metrics` that Tolok lacks, and the error that says where they are."""

import sys
from typing import NoReturn

ONLY_IN_SCIKIT_LEARN = """
    ConfusionMatrixDisplay DetCurveDisplay DistanceMetric PrecisionRecallDisplay PredictionErrorDisplay
    RocCurveDisplay adjusted_mutual_info_score adjusted_rand_score calinski_harabasz_score check_scoring
    cluster completeness_score confusion_matrix_at_thresholds consensus_score coverage_error
    d2_absolute_error_score d2_brier_score d2_log_loss_score d2_pinball_score d2_tweedie_score
    davies_bouldin_score euclidean_distances fowlkes_mallows_score get_scorer get_scorer_names hinge_loss
    homogeneity_completeness_v_measure homogeneity_score label_ranking_average_precision_score
    label_ranking_loss make_scorer mean_gamma_deviance mean_poisson_deviance mean_tweedie_deviance
    metric_at_thresholds mutual_info_score nan_euclidean_distances normalized_mutual_info_score
    pair_confusion_matrix pairwise pairwise_distances pairwise_distances_argmin
    pairwise_distances_argmin_min pairwise_distances_chunked pairwise_kernels rand_score silhouette_samples
    silhouette_score v_measure_score
"""


def refuse(name: str) -> NoReturn:
    """Raise the error for a name that `tolok.metrics` does not have."""
    if name not in ONLY_IN_SCIKIT_LEARN.split():
        raise AttributeError(f"module 'tolok.metrics' has no attribute {name!r}")
    message = f"tolok.metrics has no {name}. Take it from scikit-learn: from sklearn.metrics import {name}"
    # `from ... import` would replace an AttributeError's message with its own, while `hasattr` needs one.
    if sys._getframe(1).f_code.co_name == "_handle_fromlist":
        raise ImportError(message, name="tolok.metrics")
    raise AttributeError(message)
