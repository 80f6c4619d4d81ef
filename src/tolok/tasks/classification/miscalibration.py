"""A sign that scores from 0 to 1 are not the probabilities that they seem to be."""

from __future__ import annotations

from tolok.common.chance import chi_square_errors, surprise
from tolok.common.wording import percent
from tolok.core.findings import Finding
from tolok.core.states.calibration import Calibration
from tolok.tasks.classification.skill import (
    unit_of,
)

MISCALIBRATED = 0.05


def miscalibrated(state: Calibration) -> list[Finding]:
    bins = [each for each in zip(*(part.tolist() for part in state.by_bin()), strict=True) if each[0] > 0]
    total, events = sum(weight for weight, _, _ in bins), sum(seen for _, _, seen in bins)
    gap = sum(abs(expected - seen) for _, expected, seen in bins) / total
    if gap < min(MISCALIBRATED, max(events / total / 2, 0.005)):  # for a rare event, a small gap is large
        return []
    unit = unit_of(state)
    surprises = [
        surprise(weight / unit, seen / weight, min(max(expected / weight, 0.001), 0.999))
        for weight, expected, seen in bins
    ]
    if chi_square_errors(2 * sum(surprises), len(bins)) < 2.6:
        return []
    weight, expected, seen = bins[surprises.index(max(surprises))]
    return [
        Finding(
            "miscalibrated",
            f"The scores are not true probabilities: where they say {percent(expected / weight)}, it is so "
            f"{percent(seen / weight)} of the time (ece {gap:.3f}).",
            "Calibrate them on data apart from this test set, or use them only to rank.",
            evidence={"ece": gap, "stated": expected / weight, "observed": seen / weight},
        )
    ]
