"""The sign that a regressor's predictions are in another unit than the truth."""

import numpy as np

from tolok.common.chance import FAR_BEYOND_CHANCE
from tolok.common.wording import number
from tolok.findings import Finding
from tolok.tasks.regression.cases import Predicted

FOLLOWS = 0.6  # a rank correlation
OTHER_SIZE = 1.5  # times as large, or as small


def other_unit(cases: Predicted) -> list[Finding]:
    """For a model that does worse than the mean: whether it follows the truth, but on another scale."""
    truth, pred = (
        float(np.sqrt(np.mean(np.square(each, dtype=float)))) for each in (cases.truth, cases.pred)
    )
    if max(truth, pred) < OTHER_SIZE * min(truth, pred) or not np.ptp(cases.pred):
        return []
    correlation = float(np.corrcoef(_ranks(cases.truth), _ranks(cases.pred))[0, 1])
    if correlation < max(FOLLOWS, min(FAR_BEYOND_CHANCE / len(cases) ** 0.5, 0.95)) or len(cases) < 8:
        return []
    return [
        Finding(
            "other_unit",
            f"The predictions rise and fall with the truth (rank correlation {correlation:.2f}), but their "
            f"typical size is {number(pred)} where the truth's is {number(truth)}.",
            "They are probably logarithms, standardised or in another unit. Convert them to the truth's.",
            "invalid",
            {"rank_correlation": correlation, "prediction_size": pred, "truth_size": truth},
        )
    ]


def _ranks(values: np.ndarray) -> np.ndarray:
    """Twice the rank of each value, which equal values share."""
    ordered = np.sort(values)
    return ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
