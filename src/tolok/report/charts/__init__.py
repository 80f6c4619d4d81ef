"""Charts follow from the tables that a task offers, by name."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.core.family import Columns
from tolok.report import tables
from tolok.report.charts import classes, curves, grades, numbers, variation
from tolok.report.charts.vega import Chart
from tolok.report.tables import Details
from tolok.report.thresholds import trade_off

if TYPE_CHECKING:
    import altair


MOST_OF_A_KIND = 6


class Recipe(NamedTuple):
    draw: Callable[[Columns, Details], Chart | None]
    tables: tuple[str, ...]  # it is drawn from the first of these that the task offers
    each: str | None = None  # a column whose values each get a chart


RECIPES = {
    "roc": Recipe(curves.roc, ("curves",)),
    "pr": Recipe(curves.precision_recall, ("curves", "pr")),
    "gains": Recipe(curves.gains, ("gains",)),
    "lift": Recipe(curves.lift, ("gains",)),
    "calibration": Recipe(curves.calibration, ("calibration",)),
    "thresholds": Recipe(curves.thresholds, ("trade_off",)),
    "predicted": Recipe(numbers.predicted, ("predicted",)),
    "residuals": Recipe(numbers.residuals, ("residuals",)),
    "error_spread": Recipe(numbers.error_spread, ("error_spread",)),
    "over_time": Recipe(numbers.over_time, ("over_time",)),
    "at_k": Recipe(curves.at_k, ("at_k",)),
    "spread": Recipe(variation.spread, ("spread",)),
    "ap_by_iou": Recipe(curves.ap_by_iou, ("ap_by_iou",)),
    "error_counts": Recipe(classes.error_counts, ("error_counts",)),
    "errors": Recipe(classes.error_costs, ("errors",)),
    "confusion": Recipe(classes.confusion, ("confusion",)),
    "classes": Recipe(classes.weakest, ("classes",)),
    "grades": Recipe(grades.spread, ("grades",), each="grade"),
    "agreement": Recipe(grades.agreement, ("agreement",)),
    "gaps": Recipe(variation.gaps, ("gaps",), each="gap"),
    "history": Recipe(variation.history, ("targets",)),
}


class ChartMaker(Details):
    """Draws one model's charts."""

    def source(self, name: str) -> Columns | None:
        if name == "trade_off":
            return self._trade_off
        return self.if_available(name)

    @cached_property
    def _trade_off(self) -> Columns | None:
        return trade_off(self)

    def charts(self, kind: str) -> dict[str, Chart]:
        """Those of one kind that the data allows. One of several has a name such as `grades[style]`."""
        draw, sources, each = RECIPES[kind]
        table = next(filter(None, map(self.source, sources)), None)
        if not table or not tables.length(table):
            return {}
        values = list(dict.fromkeys(table[each]))[:MOST_OF_A_KIND] if each else []
        parts = {kind: table}
        if each and len(values) > 1:
            parts = {f"{kind}[{value}]": tables.where(table, each, value) for value in values}
        return {name: chart for name, part in parts.items() if (chart := draw(part, self))}

    def offered(self) -> list[str]:
        return [name for kind in RECIPES for name in self.charts(kind)]


def chart_names(details: Details) -> list[str]:
    return ChartMaker(details.record, details.evidence).offered()


def to_altair(details: Details, name: str | None) -> altair.TopLevelMixin:
    import altair

    maker = ChartMaker(details.record, details.evidence)
    name = next(iter(maker.offered()), "") if name is None else name
    kind = name.partition("[")[0]
    drawn = maker.charts(kind).get(name) if kind in RECIPES else None
    if drawn is None:
        names = maker.offered()
        others = f"The charts are {listing(names, 20)}." if names else "It allows none."
        raise InputError(f"There is no chart {quoted(name)} for this data.{suggestion(name, names)} {others}")
    # Altair puts a chart's text into a <script> as it is. An invisible joiner keeps a label from ending that.
    spec = re.sub(r"<(?=[/!])", "<\u2060", json.dumps(drawn.spec() | {"title": drawn.title}))
    return altair.Chart.from_json(spec)


def to_svg(drawn: Chart) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(drawn.spec() | {"background": None}, allowed_base_urls=[])
