"""A skeleton is a sigma for each keypoint: how far from the true point a detected one may lie."""

import re
from collections.abc import Sequence

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted

# COCO's tolerances for the nose, eyes, ears, shoulders, elbows, wrists, hips, knees and ankles.
PERSON_SIGMAS = np.repeat([0.026, 0.025, 0.035, 0.079, 0.072, 0.062, 0.107, 0.087, 0.089], 2)[1:]
LEAST_SIGMA = 1e-6


def read_sigmas(given: Sequence[str]) -> Floats:
    """The numbers of `--sigmas`, or else COCO's."""
    words = re.findall(r"[^\s,;\[\]]+", " ".join(given))
    for word in words:
        if not re.fullmatch(r"\d*\.?\d+(e-\d+)?", word) or not LEAST_SIGMA <= float(word) <= 1:
            raise InputError(
                f"--sigmas are numbers above 0 and at most 1, such as 0.026,0.025,0.025, not {quoted(word)}."
            )
    return np.array(words, np.float64) if words else PERSON_SIGMAS


def wrong_count(numbers: int, sigmas: Floats) -> str:
    return (
        f"it has {numbers:,} numbers for keypoints, where a skeleton of {len(sigmas):,} has"
        f" {3 * len(sigmas):,}: x, y and visibility for each. For another skeleton give --sigmas, one for"
        " each keypoint."
    )
