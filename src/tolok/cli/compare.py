"""`tolok compare`."""

from typing import Annotated, Any

from cyclopts import Parameter

from tolok.api.compare import run_comparison, threshold_for_all
from tolok.cli.options import prepared, takes
from tolok.cli.output import deliver
from tolok.common.errors import InputError
from tolok.common.settings import READING
from tolok.io.inputs import Source


@takes(*READING, "baseline_threshold", "Metrics", "Intervals", "Output")
def compare(
    *models: Annotated[str, Parameter(help="Each model's predictions; the first is the one to beat.")],
    **given: Any,
) -> int:
    if len(models) < 2:
        raise InputError("A comparison needs two files or more: tolok compare old.csv new.csv")
    names = [path if path not in models[:at] else f"{path} ({at + 1})" for at, path in enumerate(models)]
    sources = {name: Source(path, name) for name, path in zip(names, models, strict=True)}
    inputs, settings, notes = prepared(models[0], threshold_for_all(given))
    deliver(run_comparison(inputs, settings, notes, sources), settings.format)
    return 0
