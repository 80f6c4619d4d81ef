"""What a team says about its metric, and how its function is called."""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError
from tolok.core.metric import Better


class Definition(Struct, frozen=True, kw_only=True, dict=True):
    name: str
    function: Callable[..., Any]
    tasks: tuple[str, ...]
    better: Better
    range: tuple[float, float]
    per_row: bool
    scores: bool
    percent: bool
    columns: tuple[str, ...] = ()  # further ones, which the function takes by keyword

    @cached_property
    def weight_keyword(self) -> str | None:
        names = inspect.signature(self.function).parameters.keys() - self.columns
        return next((name for name in ("weight", "sample_weight") if name in names), None)

    def of_rows(self, truth: Array, pred: Array, columns: Mapping[str, Array]) -> Floats:
        values = self._called(truth, pred, columns)
        if values.shape != (len(truth),):
            raise InputError(
                f"{self.name} must return one number per row, and for {len(truth):,} rows it gave the shape "
                f"{values.shape}. If it gives one number for all rows, leave out per_row=True."
            )
        return values

    def of_all(
        self,
        truth: Array,
        pred: Array,
        weight: Floats | None = None,
        columns: Mapping[str, Array] | None = None,
    ) -> float:
        keywords = dict(columns or {})
        if self.weight_keyword is not None:
            keywords[self.weight_keyword] = np.ones(len(truth)) if weight is None else weight
        try:
            value = self._called(truth, pred, keywords)
        except ZeroDivisionError:
            return np.nan
        if value.ndim:
            raise InputError(
                f"{self.name} must return one number, and it gave the shape {value.shape}. "
                "If that is a value for each row, register it with per_row=True."
            )
        return float(value)

    def _called(self, truth: Array, pred: Array, keywords: Mapping[str, Array]) -> Floats:
        further = {name: _guarded(values) for name, values in keywords.items()}
        return self._numbers(self.function(_guarded(truth), _guarded(pred), **further))

    def _numbers(self, returned: Any) -> Floats:
        values = np.asarray(returned)
        if values.dtype.kind not in "biuf":
            raise InputError(f"{self.name} must return numbers, not {type(returned).__name__}.")
        values = values.astype(np.float64, copy=False)
        (floor, ceiling), slack = self.range, 1e-9
        outside = np.isfinite(values) & ((values < floor - slack) | (values > ceiling + slack))
        if outside.any():
            raise InputError(
                f"{self.name} gave {values[outside].flat[0]:g}, outside its range, {floor:g} to {ceiling:g}. "
                "Its interval relies on the range, so correct one or the other."
            )
        return np.where(np.isfinite(values), values.clip(floor, ceiling), np.nan)


def _guarded(values: Array) -> Array:
    """Other metrics read the same array, and it may be the caller's own."""
    view = values.view()
    view.flags.writeable = False
    return view


DEFINITIONS: dict[tuple[str, str], Definition] = {}  # by task and name
