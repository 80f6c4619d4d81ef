"""`tolok plan`."""

from typing import Annotated, Any

from cyclopts import Parameter

from tolok.api.plan import Plan
from tolok.cli.options import GROUPS, PlainFormat, prepared, takes
from tolok.cli.terminal import say_plain
from tolok.common.settings import READING
from tolok.engine.planning import sizes_for

Expect = Annotated[
    list[str] | None,
    Parameter(
        help="The true value that you expect, such as 98%; repeat for one per target.",
        group=GROUPS["Targets"],
        negative=(),
    ),
]


@takes(*READING, "require", "baseline", "baseline_col", "baseline_threshold", "confidence", "tries", "seed")
def plan(
    pilot: Annotated[
        str | None, Parameter(help="Predictions on a small sample; proportions need none.")
    ] = None,
    /,
    *,
    expect: Expect = None,
    format: PlainFormat = "text",
    **given: Any,
) -> None:
    inputs, settings, _ = prepared(pilot, given)
    say_plain(Plan(sizes_for(inputs, settings, expect, pilot is not None), settings.confidence), format)
