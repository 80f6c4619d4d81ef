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
from tolok.report.charts import counts, curves, grades
from tolok.report.charts.vega import Chart
from tolok.report.tables import Details
from tolok.report.thresholds import trade_off

if TYPE_CHECKING:
    import altair


class Recipe(NamedTuple):
    draw: Callable[[Columns, Details], Chart | None]
    tables: tuple[str, ...]  # it is drawn from the first of these that the task offers


RECIPES = {
    "roc": Recipe(curves.roc, ("curves",)),
    "pr": Recipe(curves.precision_recall, ("curves", "pr")),
    "calibration": Recipe(curves.calibration, ("calibration",)),
    "thresholds": Recipe(curves.thresholds, ("trade_off",)),
    "predicted": Recipe(counts.predicted, ("predicted",)),
    "residuals": Recipe(counts.residuals, ("residuals",)),
    "error_spread": Recipe(counts.error_spread, ("error_spread",)),
    "at_k": Recipe(curves.at_k, ("at_k",)),
    "spread": Recipe(counts.spread, ("spread",)),
    "ap_by_iou": Recipe(curves.ap_by_iou, ("ap_by_iou",)),
    "errors": Recipe(counts.errors, ("errors",)),
    "confusion": Recipe(counts.confusion, ("confusion",)),
    "classes": Recipe(counts.classes, ("classes",)),
    "grades": Recipe(grades.spread, ("grades",)),
    "agreement": Recipe(grades.agreement, ("grades",)),
    "history": Recipe(counts.history, ("targets",)),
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

    def chart(self, name: str) -> Chart | None:
        """Nothing where the data does not allow it."""
        draw, sources = RECIPES[name]
        table = next(filter(None, map(self.source, sources)), None)
        return draw(table, self) if table and tables.length(table) else None

    def offered(self) -> list[str]:
        return [name for name in RECIPES if self.chart(name) is not None]


def chart_names(details: Details) -> list[str]:
    return ChartMaker(details.record, details.evidence).offered()


def to_altair(details: Details, name: str | None) -> altair.TopLevelMixin:
    import altair

    maker = ChartMaker(details.record, details.evidence)
    name = next(iter(maker.offered()), "") if name is None else name
    drawn = maker.chart(name) if name in RECIPES else None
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
