"""Regression in parts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.core.layout import Extent, Layout
from tolok.core.states.layouts import SUMS, sound_sums
from tolok.core.states.merging import merged, merged_sums
from tolok.core.states.sums import Sums
from tolok.core.tally import Tally
from tolok.io.columns.notation import unit_of
from tolok.io.columns.settling import note_answer
from tolok.io.readers.table import Column
from tolok.tasks.regression.audits import tally_for_review
from tolok.tasks.regression.cases import ERROR_TERMS, JOINT_TERMS, ErrorSums, JointMoments
from tolok.tasks.regression.mase import scaled_errors
from tolok.tasks.regression.task import Regression
from tolok.tasks.rows.merging import ROW_TASK, RowMerger


class RegressionMerger(RowMerger):
    compares = True

    def task_of(self, cases: Any) -> Any:
        if (nonzero := cases.truth != 0).any():  # 0 needs no unit
            _note_unit(cases.view.rows.truth.take([nonzero.argmax()]))
        return super().task_of(cases)

    def build(self, tally: Tally, names: Sequence[str]) -> None:
        super().build(tally, names)
        for season in tally.rows().scales:
            if len(tally.task.settings.group_col) > 1:
                raise InputError(
                    "To tally mase in parts, name the series by one column, with one --group-col."
                )
            tally.state(scaled_errors, season, False)
        tally_for_review(tally)


def _note_unit(cell: Column) -> None:
    """Note the unit of this part's truth, so that it does not merge with a part in another."""
    unit = None if isinstance(cell.values, np.ndarray) and cell.values.dtype.kind in "biuf" else unit_of(cell)
    note_answer("percent", cell, ["a percent sign" if unit == "%" else "no percent sign"])
    if unit not in (None, "%"):
        note_answer("currency", cell, [f"amounts in {unit}"])


MERGER = RegressionMerger()

Layout("regression", Regression, ROW_TASK | {"has_bounds": bool})
Layout(
    "error sums",
    ErrorSums,
    SUMS | {"centre": float},
    lambda state, extent: state.names == ERROR_TERMS and sound_sums(state, extent),
)
Layout(
    "joint moments",
    JointMoments,
    SUMS,
    lambda state, extent: state.names == JOINT_TERMS and sound_sums(state, Extent(intervals=False)),
)


@merged.register
def _error_sums(first: ErrorSums, *second: ErrorSums) -> Sums:
    return merged_sums(first, *(_about(state, first.centre) for state in second))


def _about(sums: ErrorSums, centre: float) -> ErrorSums:
    """Move the sums to another centre of the truth. The new terms are linear in the old ones."""
    shift, change = sums.centre - centre, np.eye(len(sums.totals))
    offset, square = (1 + sums.names.index(name) for name in ("offset", "offset_squared"))
    change[offset, 0], change[square, 0], change[square, offset] = shift, shift * shift, 2 * shift

    def moved(totals: np.ndarray) -> np.ndarray:
        result = totals.copy()  # the errors' terms stay as they are, even beside an infinite one
        for term in (offset, square):
            result[..., term] = sum(change[term, old] * totals[..., old] for old in (0, offset, square))
        return result

    peaks = sums.peaks.copy()
    peaks[offset] += shift
    with np.errstate(all="ignore"):
        peaks[square] = (np.sqrt(peaks[square]) + abs(shift)) ** 2  # a bound
        return replace(
            sums,
            centre=centre,
            peaks=peaks,
            totals=moved(sums.totals),
            products=None if sums.products is None else moved(moved(sums.products).T),
            by_unit=None if sums.by_unit is None else moved(sums.by_unit),
        )
