"""`tolok history`."""

import os
from typing import Annotated, Any

from cyclopts import Parameter

from tolok.cli.options import PlainFormat, config_of, takes
from tolok.cli.terminal import say
from tolok.common.errors import InputError
from tolok.engine.history.runs import read_runs
from tolok.io.config import load
from tolok.report.trend import trend_json, trend_text


@takes("metric")
def history(
    file: Annotated[
        str | None, Parameter(help="The history; by default the one that tolok.toml names.")
    ] = None,
    /,
    *,
    last: Annotated[int, Parameter(help="How many of the latest runs to show; 0 for all.")] = 20,
    format: PlainFormat = "text",
    **given: Any,
) -> None:
    config = config_of(given)
    path = file or load(config, {})[0].history
    if not path:
        raise InputError('No history is kept. Put history = "tolok-history.jsonl" at the top of tolok.toml.')
    if file and not os.path.exists(file):
        raise InputError(f"{file} does not exist.")
    if last < 0:
        raise InputError("--last is a whole number from 0 up.")
    past = read_runs(path)
    say(trend_json(past) if format == "json" else trend_text(past, path, last, given.get("metric") or ()))
