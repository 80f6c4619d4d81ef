"""A record as one offline page. Charts are drawn here, as SVG, so only the slider needs a script."""

import base64
import hashlib
import operator
import re
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any

import jinja2
from markupsafe import Markup, escape

from tolok.common.parallel import in_parallel
from tolok.common.wording import printable, shortened
from tolok.engine.record import Record
from tolok.report import charts, figures, grids, outline, slices, tables
from tolok.report.charts.vega import Chart
from tolok.report.decision import decision
from tolok.report.page import parts
from tolok.report.page.gauges import against_zero, gauges
from tolok.report.page.matrix import matrix
from tolok.report.relevance import relevant_metrics
from tolok.report.tables import Details

LONGEST_TEXT = 2000
ELSEWHERE = ("confusion", "history")  # charts that the page shows in another place or form


def to_html(details: Details) -> str:
    record, evidence = details.record, details.evidence
    script = _asset("slider.js")
    models = parts.models(details)
    passes_over_the_rows: list[Callable[[], Any]] = [
        lambda: _charts(models),
        lambda: parts.methods(record, models),
        lambda: {name: matrix(model) for name, model in models.items()},
    ]
    drawn, methods, matrices = in_parallel(operator.call, passes_over_the_rows)
    return (
        _environment()
        .get_template("page.html")
        .render(
            record=record,
            decided=decision(record),
            errors=evidence and evidence.settings.errors,
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
            models=models,
            charts=drawn,
            methods=methods,
            matrices=matrices,
            trend=charts.ChartMaker(record, evidence).charts("history").get("history"),
            pictures=_pictures(details),
        )
    )


def to_fragment(record: Record) -> str:
    """The top of the page and its metrics, for a notebook."""
    return _environment().get_template("fragment.html").render(record=record, decided=decision(record))


def _charts(models: dict[str, charts.ChartMaker]) -> list[dict[str, Chart]]:
    """Each kind of chart, by the name of the model that it shows."""
    classes = next(iter(models.values())).source("classes")
    two_classes = classes is None or tables.length(classes) <= 2
    kinds = [
        name for name in charts.RECIPES if name not in ELSEWHERE and not (name == "classes" and two_classes)
    ]
    found: dict[str, dict[str, Chart]] = {}
    for kind, (model, maker) in product(kinds, models.items()):
        for name, chart in maker.charts(kind).items():
            found.setdefault(name, {})[model] = chart
    return list(found.values())


def _pictures(details: Details) -> object:
    if (table := details.if_available("pictures")) is None or not tables.length(table):
        return None
    from tolok.report.page.pictures import Gallery

    return Gallery(table)


def _asset(name: str) -> Markup:
    return Markup(files(__name__).joinpath(name).read_text("utf-8"))


def _shown(value: Any) -> Any:
    """Users' text on its way into the page, where it is then escaped."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(shortened(value, LONGEST_TEXT))


def _commands(text: str) -> Markup:
    """Set Tolok's commands and options as code."""
    return Markup(
        re.sub(
            r"`(tolok \w+|why)`|(?<![^\s(])(--[a-z-]+(?: mistakes| changed)?)",
            r"<kbd>\1\2</kbd>",
            str(escape(_shown(text))),
        )
    )


def _sections(body: Markup) -> list[tuple[str, Markup]]:
    """The id and the title of each section. Both are the page's own markup, and so already escaped."""
    found = re.findall(r'<section[^>]* id="([\w-]+)"[^>]*>\s*<h2>([^<]*)', body)
    return [(name, Markup(title)) for name, title in found]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # a template is rendered about once, so compiling it quickly matters more
    )
    environment.filters.update(commands=_commands, sections=_sections, shortened=shortened)
    environment.globals.update(
        figures=figures,
        grids=grids,
        outline=outline,
        slices=slices,
        relevant_metrics=relevant_metrics,
        parts=parts,
        gauges=gauges,
        against_zero=against_zero,
        zip=zip,
        style=_asset("page.css"),
        svg=lambda chart: Markup(charts.to_svg(chart)),  # Vega escapes the text that it draws
    )
    return environment
