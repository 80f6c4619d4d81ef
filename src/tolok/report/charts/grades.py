"""Charts of graded answers."""

from tolok.common.wording import count, number
from tolok.core.family import Columns
from tolok.report.charts.vega import Chart, amount, bars, guide, layer
from tolok.report.tables import Details, rows_of

BAR_HEIGHT = 24


def _of_first_grade(table: Columns) -> tuple[list[dict], str]:
    """The rows of the first grade, and its name for a title if there are others."""
    first = table["grade"][0]
    rows = [row for row in rows_of(table) if row["grade"] == first]
    return rows, "" if len(rows) == len(table["grade"]) else f": {first}"


def spread(table: Columns, details: Details) -> Chart:
    levels, name = _of_first_grade(table)
    rows = [
        {"name": _level(row["low"], row["high"]), "value": row["answers"], "text": count(row["answers"])}
        for row in reversed(levels)
    ]
    return Chart(
        f"Spread of grades{name}",
        "How many answers have each grade. A good mean can hide some very bad answers.",
        bars(rows, "Answers", axis={"tickMinStep": 1}),
        BAR_HEIGHT * len(rows) + 10,
    )


def _level(low: float, high: float) -> str:
    return f"{low:g}" if low == high else f"{number(low)} to {number(high)}"


def agreement(table: Columns, details: Details) -> Chart | None:
    if "checked" not in table:
        return None
    levels, name = _of_first_grade(table)
    rows = [
        {"judge": (row["low"] + row["high"]) / 2, "trusted": row["trusted_mean"], "checked": row["checked"]}
        for row in levels
        if row["checked"]
    ]
    low, high = min(table["low"]), max(table["high"])
    x, y = amount("judge", "The judge's grade"), amount("trusted", "Mean trusted grade")
    size = amount("checked", scale={"range": [30, 400]}, legend=None)
    return Chart(
        f"The judge against the trusted grades{name}",
        "Below the diagonal the judge grades too high, and above it too low. Larger dots hold more answers.",
        [guide(x, y, (low, low), (high, high)), layer(rows, "circle", x=x, y=y, size=size)],
    )
