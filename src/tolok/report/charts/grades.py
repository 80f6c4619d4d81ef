"""Charts of graded answers."""

from tolok.common.wording import count, number, plural
from tolok.core.family import Columns
from tolok.report.charts.vega import INK, Chart, bars, height_of, kind, layer, shaded
from tolok.report.tables import Details, rows_of


def spread(table: Columns, details: Details) -> Chart:
    """Of one grade."""
    levels = rows_of(table)[::-1]
    rows = [
        {"name": name, "value": row["answers"], "text": count(row["answers"])}
        for name, row in zip(_level_names([(row["low"], row["high"]) for row in levels]), levels, strict=True)
    ]
    title = "Spread of the judge's grades" if details.if_available("agreement") else "Spread of grades"
    if details.evidence and len(details.evidence.task.classes) > 1:
        title += f": {table['grade'][0]}"
    caption = "How many answers have each grade, highest first. A good mean can hide some very bad answers."
    return Chart(title, caption, bars(rows, "Answers", axis={"tickMinStep": 1}), height_of(len(rows)))


def agreement(table: Columns, details: Details) -> Chart:
    levels = sorted(set(zip(table["judge_low"], table["judge_high"], strict=True)))
    names = dict(zip(levels, _level_names(levels), strict=True))
    rows = [
        {side: names[row[f"{side}_low"], row[f"{side}_high"]] for side in ("judge", "trusted")}
        | {"cases": row["answers"], "text": count(row["answers"]) if row["answers"] else ""}
        for row in rows_of(table)
    ]
    rising = list(names.values())
    angle = 0 if max(map(len, rising)) <= 4 else -45
    x = kind("trusted", "Trusted grade", scale={"domain": rising}, axis={"labelAngle": angle})
    y = kind("judge", "The judge's grade", scale={"domain": rising[::-1]})
    agreed = (row for row in rows if row["judge"] == row["trusted"])
    frames = layer(agreed, "rect", {"filled": False, "color": INK, "strokeWidth": 1}, x=x, y=y)
    caption = (
        f"The {plural(sum(table['answers']), 'checked answer')}. In the framed cells the two agree. "
        "Above them the judge graded too high, and below them too low."
    )
    return Chart("The judge against the trusted grades", caption, [*shaded(rows, x, y), frames])


def _level_names(levels: list[tuple[float, float]]) -> list[str]:
    """With the fewest digits, from three, that keep their ends apart."""
    ends = {end for level in levels for end in level}
    digits = next((n for n in range(3, 17) if len({number(end, n) for end in ends}) == len(ends)), 17)
    short = {end: count(end) if end % 1 == 0 else number(end, digits) for end in ends}
    return [short[low] if low == high else f"{short[low]} to {short[high]}" for low, high in levels]
