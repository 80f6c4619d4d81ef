"""The weights of cases that span several rows, such as users and questions."""

from typing import TypeVar

from msgspec.structs import replace

from tolok.core.cases import Cases
from tolok.io.inputs import Inputs
from tolok.io.readers.memory import column_of
from tolok.tasks.rows.columns import weights_of

Same = TypeVar("Same", bound=Cases)


def weighted(cases: Same, inputs: Inputs) -> Same:
    """The cases with the weights that an array or a column gives, which all rows of a case must share."""
    if "weight" in inputs.arrays:
        column = cases.per_case(column_of(inputs.arrays["weight"], "weight"), "weight")
    elif name := cases.task.settings.weight_col:
        column = cases.attribute(name, "--weight-col")
    else:
        return cases
    return replace(cases, weight=weights_of(column))
