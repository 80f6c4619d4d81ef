"""A metric that is any function of all the rows. It is called again on resamples of them."""

from typing import Any

import numpy as np

from tolok.common.arrays import Array, Floats
from tolok.common.errors import InputError
from tolok.core.cases import Cases
from tolok.core.metric import BoundMetric
from tolok.core.states.outcomes import Outcomes, one_each
from tolok.core.tally import Tally
from tolok.tasks.own.arguments import arguments, class_asked, stands_in
from tolok.tasks.own.columns import further_columns
from tolok.tasks.own.definition import DEFINITIONS, Definition

PARTS = 12


class OwnRows(Outcomes, frozen=True, kw_only=True):
    truth: Array
    pred: Array
    columns: dict[str, Array]
    given_weight: Floats | None  # `weight` is this times how often the row is drawn

    @property
    def effort(self) -> int:
        return 20 * len(self) + 20_000  # a call of Python code costs far more than a kernel's step


def traits(own: Definition) -> dict[str, Any]:
    return {
        "needs": lambda tally, measure: needs(tally, measure, own),
        "compute": lambda sample, measure: compute(sample, own),
        "support": lambda sample, measure: support(sample, own),
        "undefined": "its function gave NaN or infinity, or divided by zero",
    }


def needs(tally: Tally, measure: BoundMetric, own: Definition) -> OwnRows:
    return tally.state(own_sample, own.name, class_asked(measure, own))


def own_sample(cases: Cases, name: str, label: str | None) -> OwnRows:
    own = DEFINITIONS[cases.task.name, name]
    given = cases.weight
    if given is not None and own.weight_keyword is None:
        if not stands_in(cases):
            raise InputError(
                f"The rows have weights, which {name} would ignore. Give its function a `weight`."
            )
        given = None  # these weights count rows
    truth, pred = arguments(cases, own, label)
    fields = one_each(len(cases), cases.weight, cases.unit)
    return OwnRows(truth=truth, pred=pred, columns=further_columns(cases, own), given_weight=given, **fields)


def support(sample: OwnRows, own: Definition) -> float:
    """One row, if the metric is a maximum or a minimum. Resamples cannot show what lies beyond those."""
    value, rows = compute(sample, own), np.arange(len(sample))

    def of_parts(count: int) -> Floats:
        parts = (sample.weight * (rows % count == part) for part in range(count))
        return np.array([_unless_failing(sample, weight, own) for weight in parts])

    if len(sample) < 2 * PARTS or value not in of_parts(2):
        return np.inf
    parts = of_parts(PARTS)
    is_extreme = value in (parts.min(), parts.max()) and np.count_nonzero(parts == value) <= PARTS / 2
    return 1.0 if is_extreme else np.inf


def compute(sample: OwnRows, own: Definition) -> float | Floats:
    if sample.weight.ndim == 1:
        return _value(sample, sample.weight, own)
    return np.array([_unless_failing(sample, weight, own) for weight in sample.weight])


def _unless_failing(sample: OwnRows, weight: Floats, own: Definition) -> float:
    try:
        return _value(sample, weight, own)
    except InputError:
        raise
    except (ValueError, IndexError):  # a resample may lack what the test set has, such as a rare class
        return np.nan


def _value(sample: OwnRows, weight: Floats, own: Definition) -> float:
    """A row that was drawn twice is passed twice, so the function need know nothing of resampling."""
    given = sample.given_weight
    times = weight if given is None else np.divide(weight, given, out=np.zeros(len(given)), where=given > 0)
    rows = np.repeat(np.arange(len(sample)), np.rint(times).astype(np.intp))
    if not len(rows):
        return np.nan
    columns = {name: values[rows] for name, values in sample.columns.items()}
    return own.of_all(sample.truth[rows], sample.pred[rows], None if given is None else given[rows], columns)
