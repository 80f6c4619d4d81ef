"""A metric's slopes in a whole test set, by which each part works out the deviations of its own rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError
from tolok.core.metric import BoundMetric
from tolok.core.states import merging
from tolok.core.states.calibration import Calibration
from tolok.core.states.confusion import ConfusionCounts
from tolok.core.states.outcomes import Outcomes
from tolok.core.states.runs import digits_dropped
from tolok.core.states.sums import Sums
from tolok.stats.deviations import by_formula

CHANGED = "The rows were read twice, and were not the same. Wait until they are written, and run again."


class OutcomeSlopes(Struct, frozen=True):
    runs: list[tuple[Array, Floats]]  # the keys of the outcomes in rising order, and the slope in each
    dropped: int  # the binary digits that the whole's values lost in rounding

    def deviations(self, measure: BoundMetric, part: Outcomes, rows: int) -> Floats:
        """The deviation of each row of a part, whose units are its rows."""
        assert part.unit is not None
        found = []
        for (keys, slopes), own in zip(self.runs, merging.keys_of(part, self.dropped), strict=True):
            at = keys.searchsorted(own)
            if (at == len(keys)).any() or not np.array_equal(keys[at], own, equal_nan=True):
                raise InputError(CHANGED)
            found.append(slopes[at])
        return np.bincount(part.unit, np.concatenate(found) * part.weight, rows)


class TermSlopes(Struct, frozen=True):
    whole: Sums
    slopes: Floats  # in the total of each term

    def deviations(self, measure: BoundMetric, part: Sums, rows: int) -> Floats:
        # A merge brings the part's terms to those of the whole, as R² needs them about one centre.
        terms = merging.merged(replace(self.whole, by_unit=np.zeros_like(part.by_unit)), part).by_unit
        used = np.flatnonzero(self.slopes)  # a term that is not needed may have overflowed
        return np.einsum("ij,j", terms[:, used], self.slopes[used])


class CalibrationSlopes(Struct, frozen=True):
    whole: Calibration

    def deviations(self, measure: BoundMetric, part: Calibration, rows: int) -> Floats:
        """A slope varies within a band, so the part's outcomes are put beside the whole's, without weight."""
        whole, nothing = self.whole, np.zeros(len(part))
        fields: dict[str, Any] = {
            name: np.append(getattr(whole, name), getattr(part, name))
            for name in ("band", "happened", "probability")
        }
        fields |= {name: np.append(getattr(whole, name), nothing) for name in ("count", "weight", "square")}
        both = replace(whole, unit=None, **fields)
        spread = by_formula(measure, both, measure.raw(both))
        assert spread is not None and spread.slope is not None and part.unit is not None
        return np.bincount(part.unit, spread.slope[len(whole) :] * part.weight, rows)


Slopes = OutcomeSlopes | TermSlopes | CalibrationSlopes


def slopes_of(measure: BoundMetric, whole: Outcomes | Sums) -> Slopes | None:
    """None for a metric that has no formula, and must be resampled."""
    if isinstance(whole, Sums):
        assert whole.products is not None
        steps = np.nan_to_num(np.sqrt(whole.products.diagonal()), posinf=0.0)
        spread = by_formula(measure, replace(whole, by_unit=np.diag(steps)), None)
        assert spread is not None
        return TermSlopes(whole, spread.deviations / np.where(steps > 0, steps, 1.0))
    if isinstance(whole, ConfusionCounts):  # without units, a slope also allows for the weights of its rows
        whole = replace(whole, unit=np.arange(len(whole)))
    spread = by_formula(measure, whole, measure.raw(whole))
    if spread is None or spread.slope is None:
        return None
    if isinstance(whole, Calibration):
        return CalibrationSlopes(whole)
    runs = merging.keys_of(whole)
    slopes = np.split(spread.slope, np.cumsum([len(each) for each in runs[:-1]], dtype=int))
    return OutcomeSlopes(list(map(_in_order, runs, slopes)), digits_dropped(whole))


def _in_order(keys: Array, slopes: Floats) -> tuple[Array, Floats]:
    order = slice(None) if (keys[1:] >= keys[:-1]).all() else np.argsort(keys)
    return keys[order], slopes[order]
