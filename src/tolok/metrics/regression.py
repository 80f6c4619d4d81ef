"""Regression metrics, for one output or several."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError
from tolok.common.parallel import SPAN
from tolok.core.states.sums import NO_WEIGHT, Sums, sums_of
from tolok.core.states.values import sorted_values_of
from tolok.io.columns.cells import is_numeric, plain_values
from tolok.io.columns.numbers import require_finite, to_floats
from tolok.io.readers.table import Column
from tolok.kernels.moments import error_totals
from tolok.metrics.reading import NO_MEASURE, columns_of, flat_numbers, is_between, require_one_of, weights
from tolok.metrics.types import ArrayLike, MultiOutput, Score
from tolok.metrics.undefined import warn_undefined
from tolok.tasks.regression import metrics as formulas
from tolok.tasks.regression.cases import ERROR_TERMS, error_sums, totals_of_errors
from tolok.tasks.regression.forecast_metrics import pinball_losses

TINY = float(np.finfo(np.float64).eps)
DOUBLE = np.dtype(np.float64)
UNIFORM = "uniform_average"
PLAIN_AVERAGES = ("raw_values", UNIFORM)
ABSOLUTE, SQUARED = (1 + ERROR_TERMS.index(name) for name in ("absolute", "squared"))  # among the totals


class Outputs(NamedTuple):
    """The truth and the predictions of each output, in the types that they came in, not yet checked."""

    columns: list[Column]
    pairs: list[tuple[Array, Array]]
    weight: Floats | None

    def check(self) -> None:
        for column in self.columns:
            require_finite(column)

    def sums(self, build: Callable[[Array, Array, Floats | None], Sums]) -> list[Sums]:
        found = [build(truth, pred, self.weight) for truth, pred in self.pairs]
        if not all(math.isfinite(sum(sums.totals.tolist())) for sums in found):  # any NaN shows in a total
            self.check()
        return found

    def logarithms(self) -> "Outputs":
        """The same outputs, with log(1 + value) for each value."""
        for column in self.columns:
            if (lowest := to_floats(column).min()) <= -1:
                raise InputError(
                    f"A logarithmic error needs values above -1, and {column.name} holds {lowest:g}. "
                    "Clip the values, or use a plain squared error."
                )
        log = partial(np.log1p, dtype=np.float64)
        return self._replace(pairs=[(log(truth), log(pred)) for truth, pred in self.pairs])


def _outputs(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None, mean_of: MultiOutput | None = None
) -> Outputs:
    """Read the truth and the predictions of each output.

    `mean_of` is `multioutput`, for a mean over rows: the plain mean of those is that of all cells.
    """
    columns = columns_of(y_true=y_true, y_pred=y_pred)
    truth, pred = map(_numbers, columns)
    if truth.shape != pred.shape:
        raise InputError(
            f"y_true and y_pred have different number of outputs: {truth.shape} and {pred.shape}."
        )
    if truth.ndim == 2 and sample_weight is None and isinstance(mean_of, str) and mean_of == UNIFORM:
        truth, pred = truth.ravel(), pred.ravel()
    pairs = [(truth, pred)] if truth.ndim == 1 else list(zip(truth.T, pred.T, strict=True))
    return Outputs(columns, pairs, weights(sample_weight, len(truth)))


def _numbers(column: Column) -> Array:
    values = plain_values(column)
    return values if is_numeric(values) else to_floats(column)


def _error_sums(truth: Array, pred: Array, weight: Floats | None) -> Sums:
    return error_sums(truth, pred, weight, None, spread=False)


def _combined(values: list[float], multioutput: MultiOutput) -> Score:
    if isinstance(multioutput, str):
        require_one_of("multioutput", multioutput, PLAIN_AVERAGES)
        return np.array(values) if multioutput == "raw_values" else sum(values) / len(values)
    shares = flat_numbers(*columns_of(multioutput=multioutput))
    if len(shares) != len(values) or len(values) == 1 or not shares.sum():
        raise InputError(
            "As weights, multioutput needs several outputs, one weight for each, and a sum that is not 0. "
            f"There are {len(shares)} for {len(values)}."
        )
    return float(np.average(values, weights=shares))


def _mean_losses(outputs: Outputs, loss: int) -> list[float]:
    """The mean absolute or squared error of each output."""
    found = [totals_of_errors(*pair, outputs.weight, losses_only=True) for pair in outputs.pairs]
    means = [totals[loss] / totals[0] for totals in found]
    if not math.isfinite(sum(means)):  # any NaN shows in a total
        outputs.check()
    return means


def _mean_loss(
    loss: int, y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None, multioutput: MultiOutput
) -> Score:
    # Reading the arguments takes ten times as long as adding up a thousand rows, so plain ones skip it.
    if (
        sample_weight is None
        and multioutput is UNIFORM
        and type(y_true) is np.ndarray
        and type(y_pred) is np.ndarray
        and y_true.dtype is y_pred.dtype is DOUBLE
        and y_true.ndim == y_pred.ndim == 1
        and 0 < len(y_true) == len(y_pred) <= SPAN
    ):
        mean = error_totals(y_true, y_pred, NO_WEIGHT, 0.0, True)[loss] / len(y_true)
        if math.isfinite(mean):
            return mean
    return _combined(_mean_losses(_outputs(y_true, y_pred, sample_weight, multioutput), loss), multioutput)


def _root_mean_squared(outputs: Outputs, multioutput: MultiOutput) -> Score:
    return _combined(list(map(math.sqrt, _mean_losses(outputs, SQUARED))), multioutput)


def mean_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = UNIFORM,
) -> Score:
    """The mean size of an error."""
    return _mean_loss(ABSOLUTE, y_true, y_pred, sample_weight, multioutput)


def mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = UNIFORM,
) -> Score:
    """The mean of the squared errors."""
    return _mean_loss(SQUARED, y_true, y_pred, sample_weight, multioutput)


def root_mean_squared_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = UNIFORM,
) -> Score:
    """The root of the mean of the squared errors."""
    return _root_mean_squared(_outputs(y_true, y_pred, sample_weight), multioutput)


def mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = UNIFORM,
) -> Score:
    """The mean squared gap between log(1 + truth) and log(1 + prediction)."""
    outputs = _outputs(y_true, y_pred, sample_weight, multioutput)
    return _combined(_mean_losses(outputs.logarithms(), SQUARED), multioutput)


def root_mean_squared_log_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = UNIFORM,
) -> Score:
    """The root of the mean squared gap between log(1 + truth) and log(1 + prediction)."""
    return _root_mean_squared(_outputs(y_true, y_pred, sample_weight).logarithms(), multioutput)


def max_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """The largest error of any row."""
    outputs = _outputs(y_true, y_pred, None)
    if len(outputs.pairs) > 1:
        raise InputError("Multioutput not supported in max_error. Pass one output at a time.")
    return float(formulas.max_error(outputs.sums(_error_sums)[0], NO_MEASURE))


def r2_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = UNIFORM,
    force_finite: bool = True,
) -> Score:
    """The share of the truth's variance that is explained. For a constant truth, 1 if exact and else 0."""
    outputs = _outputs(y_true, y_pred, sample_weight)
    found = outputs.sums(_error_sums)
    squared = [formulas.mse(sums, NO_MEASURE) for sums in found]
    result = _explained(found, squared, UNIFORM if multioutput is None else multioutput, force_finite)
    if len(outputs.columns[0]) < 2:
        warn_undefined("R^2 score is not well-defined with less than two samples, so it is NaN.")
        return math.nan
    return result


def explained_variance_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = UNIFORM,
    force_finite: bool = True,
) -> Score:
    """One minus the variance of the errors over that of the truth: R², but blind to a constant bias."""
    outputs = _outputs(y_true, y_pred, sample_weight)
    found = outputs.sums(_error_sums)
    errors = (np.subtract(pred, truth, dtype=np.float64) for truth, pred in outputs.pairs)
    # Summed as a truth is, the errors are centred first, so that a large bias costs no digits.
    variances = [_variance(_error_sums(each, each, outputs.weight)) for each in errors]
    return _explained(found, variances, multioutput, force_finite)


def _variance(sums: Sums) -> float:
    """The variance of the truth: 0 if it is constant, and infinite if it overflows."""
    if not math.isfinite(sums.total("offset_squared")):
        return math.inf
    variance = float(formulas.truth_variance(sums))
    return 0.0 if math.isnan(variance) else variance


def _explained(
    found: list[Sums], unexplained: list[float], multioutput: MultiOutput, force_finite: bool
) -> Score:
    """One minus each output's `unexplained` share of the truth's variance, combined over the outputs."""
    variances = np.array([_variance(sums) for sums in found])
    with np.errstate(all="ignore"):
        values = 1 - np.divide(unexplained, variances)
        if force_finite:
            values = np.where(variances == 0, np.equal(unexplained, 0), values)
        if isinstance(multioutput, str) and multioutput == "variance_weighted":
            return float(np.average(values, weights=variances if variances.any() else None))
        return _combined(values.tolist(), multioutput)


def mean_pinball_loss(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    alpha: float = 0.5,
    multioutput: MultiOutput = UNIFORM,
) -> Score:
    """The loss of a predicted quantile: each unit too low costs `alpha`, and each too high 1 - `alpha`."""
    if not is_between(alpha, 0, 1):
        raise InputError(f"alpha must be a number from 0 to 1, not {alpha!r}.")
    found = _outputs(y_true, y_pred, sample_weight, multioutput).sums(partial(_pinball_sums, float(alpha)))
    return _combined([float(sums.mean("pinball")) for sums in found], multioutput)


def _pinball_sums(alpha: float, truth: Array, pred: Array, weight: Floats | None) -> Sums:
    def terms(rows: slice) -> Floats:
        with np.errstate(all="ignore"):
            return pinball_losses(truth[rows], pred[rows], alpha)[None]

    return sums_of(("pinball",), terms, len(truth), weight, None, spread=False)


def mean_absolute_percentage_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    multioutput: MultiOutput = UNIFORM,
) -> Score:
    """The mean error as a share of the truth. A truth of 0 counts as a tiny number, which makes it huge."""
    found = _outputs(y_true, y_pred, sample_weight, multioutput).sums(_floored_relative_sums)
    return _combined([float(sums.mean("relative")) for sums in found], multioutput)


def _floored_relative_sums(truth: Array, pred: Array, weight: Floats | None) -> Sums:
    def terms(rows: slice) -> Floats:
        actual = truth[rows].astype(np.float64)
        with np.errstate(all="ignore"):
            return (np.abs(pred[rows] - actual) / np.maximum(np.abs(actual), TINY))[None]

    return sums_of(("relative",), terms, len(truth), weight, None, spread=False)


def median_absolute_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    multioutput: MultiOutput = UNIFORM,
    sample_weight: ArrayLike | None = None,
) -> Score:
    """The error that half of the rows stay below."""
    outputs = _outputs(y_true, y_pred, sample_weight)
    outputs.check()
    errors = (np.abs(np.subtract(pred, truth, dtype=np.float64)) for truth, pred in outputs.pairs)
    states = (sorted_values_of(each, outputs.weight, None) for each in errors)
    return _combined([float(formulas.median_ae(state, NO_MEASURE)) for state in states], multioutput)
