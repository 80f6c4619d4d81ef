"""The signs that a regressor's predictions are in another unit than the truth."""

import math

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.chance import FAR_BEYOND_CHANCE
from tolok.common.errors import InputError
from tolok.common.wording import number
from tolok.core.findings import Finding
from tolok.core.states.sums import Sums
from tolok.io.columns.cells import holds_lists, plain_values
from tolok.io.readers.table import Column
from tolok.tasks.regression.cases import JOINT_TERMS

FOLLOWS = 0.6  # a correlation
MIRRORS = -0.95  # an honest forecast of a trend that turns can be well below 0
OTHER_SIZE = 1.5  # times as large, or as small
LIKE_PERCENT = 20  # times as large as the shares that percentages stand for
SPELLINGS = (  # of one currency
    {"$", "US$", "USD"},
    *({"$", f"{country}$"} for country in ("R", "A", "C", "NZ", "HK", "S")),
    *({"kr", code} for code in ("SEK", "NOK", "DKK")),
    *({"€", "EUR"}, {"£", "GBP"}, {"¥", "JPY"}, {"₹", "INR"}, {"Rp", "IDR"}, {"zł", "PLN"}),
)


def require_one_unit(columns: tuple[Column, Column], numbers: tuple[Floats, Floats]) -> None:
    """Refuse two currencies, and 10% against 11. Against 0.11 it is in order."""
    units = list(map(_written_unit, columns))
    if units[0] == units[1]:
        return
    if all(units) and not any(set(units) <= each for each in SPELLINGS):
        raise InputError(
            f"{columns[0].label} is in {units[0]}, but {columns[1].label} is in {units[1]}. "
            "Convert them to one unit."
        )
    if "%" in units:
        marked = units.index("%")
        shares, plain = (float(np.abs(numbers[at]).mean()) for at in (marked, 1 - marked))
        if plain > LIKE_PERCENT * shares > 0:
            raise InputError(
                f"{columns[marked].label} has percent signs, so 10% is 0.1, but {columns[1 - marked].label} "
                "seems to hold percentages without the sign. Use it in both columns or in neither."
            )


def _written_unit(column: Column) -> str | None:
    values = plain_values(column)
    if (isinstance(values, np.ndarray) and values.dtype.kind in "biuf") or holds_lists(column):
        return None
    from tolok.io.columns.notation import unit_of

    return unit_of(column)


def other_unit(moments: Sums, units: float) -> list[Finding]:
    """For a model that does worse than the mean: whether it follows the truth, but on another scale."""
    x, y, xx, yy, xy, truth, pred, *logs = (float(moments.mean(name)) for name in JOINT_TERMS)
    if units < 8 or not (xx - x * x > 1e-12 * xx and yy - y * y > 1e-12 * yy):
        return []
    correlation = (xy - x * y) / math.sqrt(xx - x * x) / math.sqrt(yy - y * y)
    if abs(correlation) < max(FOLLOWS, min(FAR_BEYOND_CHANCE / units**0.5, 0.95)):
        return []
    if correlation < MIRRORS:
        message = f"The predictions fall as the truth rises (correlation {correlation:.2f})."
        advice = "Their sign is probably reversed. Give them in the truth's unit."
        return [Finding("other_unit", message, advice, "invalid", {"correlation": correlation})]
    # One wild error moves the mean size, and many near 0 move the geometric mean. A unit moves both.
    apart = math.log(pred / truth), logs[1] / logs[3] - logs[0] / logs[2]
    if correlation < 0 or apart[0] * apart[1] < 0 or min(map(abs, apart)) < math.log(OTHER_SIZE):
        return []
    return [
        Finding(
            "other_unit",
            f"The predictions rise and fall with the truth (correlation {correlation:.2f}), but their "
            f"typical size is {number(pred)} where the truth's is {number(truth)}.",
            "They are probably logarithms, standardised or in another unit. Convert them to the truth's.",
            "invalid",
            {"correlation": correlation, "prediction_size": pred, "truth_size": truth},
        )
    ]
