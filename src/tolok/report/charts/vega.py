"""The house style of a chart, and short ways to write its Vega-Lite."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct

from tolok.common.short_names import short_names, width
from tolok.common.wording import printable, shortened

Spec = dict[str, Any]

# The page's style sheet finds these colours by value, and changes them in the dark.
INK, MUTED, GRID = "#1b2430", "#5b6675", "#e3e7ec"
COLOURS = ["#1f63b5", "#c4560c", "#12805c", "#9447b0", "#8a6d00", "#5b6675"]
DASHES = [[1, 0], [7, 3], [2, 2], [9, 3, 2, 3], [4, 4], [1, 4]]  # so that lines differ without colour too
WIDTH, HEIGHT, AXIS = 330, 250, 60
LONGEST_LABEL, LONGEST_NAME, LONGEST_TITLE = 80, 26, 40
LETTER = 6  # pixels
BAR_HEIGHT = 26

_LABELS = {"labelColor": MUTED, "titleColor": INK, "labelFontSize": 12, "titleFontSize": 12}
CONFIG = {
    "font": "Arial, Liberation Sans, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "mark": {"color": COLOURS[0]},
    "axis": _LABELS
    | {"gridColor": GRID, "domain": False, "ticks": False, "labelPadding": 6, "labelLimit": 0},
    "axisQuantitative": {"tickCount": 5},
    "legend": _LABELS
    | {"orient": "bottom", "labelLimit": 0, "columnPadding": 16, "symbolStrokeWidth": 2, "symbolSize": 300},
    "title": {"color": INK, "anchor": "start"},
}
SHARE: Spec = {"scale": {"domain": [0, 1]}, "axis": {"format": ".0%"}}
APART: Spec = {"shape": "triangle", "filled": True, "color": COLOURS[1], "size": 90, "opacity": 1}
FREE: Spec = {"scale": {"zero": False}}


class Chart(Struct, frozen=True):
    title: str
    caption: str
    layers: list[Spec]
    height: int = HEIGHT
    stacked: bool = False  # the layers go one below another, each of this height

    def spec(self) -> Spec:
        size = {"width": WIDTH, "height": self.height}
        if self.stacked:
            return {"vconcat": [each | size for each in self.layers], "spacing": 10, "config": CONFIG}
        return {"layer": self.layers, **size, "width": WIDTH + AXIS, "autosize": "fit-x", "config": CONFIG}


def layer(rows: Iterable[dict[str, Any]], mark: str, look: Spec | None = None, **channels: Spec) -> Spec:
    values = [{name: _datum(each) for name, each in row.items()} for row in rows]
    return {"data": {"values": values}, "mark": {"type": mark, **(look or {})}, "encoding": channels}


def _datum(value: Any) -> Any:
    if isinstance(value, str):
        return label(value)
    return value if value is not None and math.isfinite(value) else None


def label(text: str) -> str:
    return printable(shortened(text, LONGEST_LABEL))


def amount(field: str, title: str | None = None, **more: Any) -> Spec:
    return {
        "field": field,
        "type": "quantitative",
        "title": title and label(shortened(title, LONGEST_TITLE)),
        **more,
    }


def kind(field: str, title: str | None = None, **more: Any) -> Spec:
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def labels(names: Iterable[str], most: int = LONGEST_NAME) -> dict[str, str]:
    """Each name as a chart shows it. Vega would cut its end, where long names tend to differ."""
    spelt = {name: printable(name) for name in names}
    short = short_names(spelt.values(), most)
    return {name: short[each] for name, each in spelt.items()}


def down_the_side(field: str, names: Iterable[str], title: str | None = None, **more: Any) -> Spec:
    """An axis of names. It keeps room for them even if this machine has no font to measure them with."""
    return kind(field, title, axis={"minExtent": LETTER * (1 + max(map(width, names)))}, **more)


def in_order(field: str, title: str, names: Sequence[str]) -> Spec:
    """An axis of evenly spaced steps, of which as many are named as fit."""
    most = max(1, min(4, WIDTH // (LETTER * (3 + max(map(width, names))))))
    named = dict.fromkeys(names[len(names) * (2 * at + 1) // (2 * most)] for at in range(most))
    axis = {"values": list(named), "labelAngle": 0, "labelFlush": True, "grid": True}
    return kind(field, title, axis=axis, scale={"type": "point", "domain": list(names), "padding": 0})


def lines(rows: list[dict[str, Any]], series: str, x: Spec, y: Spec, **look: Any) -> Spec:
    """One line per value of `series`, through the rows in their own order."""
    short = labels(dict.fromkeys(row[series] for row in rows))
    names, widest = list(short.values()), max(map(width, short.values()), default=0)
    legend = {"columns": 3 if widest <= 7 else 2 if widest <= 14 else 1} if len(names) > 1 else None
    return layer(
        (
            {
                "series": short[row[series]],
                "step": at,
                **{each["field"]: row[each["field"]] for each in (x, y)},
            }
            for at, row in enumerate(rows)
        ),
        "line",
        {"strokeWidth": 2, "strokeJoin": "round", **look},
        x=x,
        y=y,
        order=amount("step"),
        color=kind("series", scale={"domain": names, "range": COLOURS}, legend=legend),
        strokeDash=kind("series", scale={"domain": names, "range": DASHES}, legend=legend),
    )


def guide(x: Spec, y: Spec, start: tuple[float, float], end: tuple[float, float]) -> Spec:
    """A thin dashed line to read the data against."""
    rows = [{x["field"]: across, y["field"]: up} for across, up in (start, end)]
    return layer(rows, "line", {"color": MUTED, "strokeWidth": 1, "strokeDash": [3, 3]}, x=x, y=y)


def bars(rows: list[dict[str, Any]], title: str, **scale: Any) -> list[Spec]:
    """Level bars from each row's `name` and `value`, each with its `text` beside it."""
    short = labels(row["name"] for row in rows)
    rows = [row | {"name": short[row["name"]]} for row in rows]
    channels = {"y": down_the_side("name", short.values()), "x": amount("value", title, **scale)}
    words = {"align": "left", "dx": 5, "color": INK, "fontSize": 12}
    return [
        layer(rows, "bar", {"height": {"band": 0.65}, "cornerRadiusEnd": 2}, **channels),
        layer(rows, "text", words, text={"field": "text"}, **channels),
    ]


def shaded(rows: list[dict[str, Any]], x: Spec, y: Spec) -> list[Spec]:
    """A grid of cells, each with its `text`, and darker for more `cases`."""
    shade = amount("cases", scale={"range": [0.05, 0.6]}, legend=None)
    return [
        layer(rows, "rect", x=x, y=y, opacity=shade),
        layer(rows, "text", {"color": INK}, x=x, y=y, text={"field": "text"}),
    ]


def height_of(bar_count: int) -> int:
    return max(BAR_HEIGHT * bar_count, min(HEIGHT, 60 * bar_count))
