"""`tolok eval` and `tolok check`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from tolok.api.evaluate import run, run_check
from tolok.cli.options import prepared, takes
from tolok.cli.output import deliver
from tolok.common.settings import READING, Settings
from tolok.io.inputs import Inputs, Source

SHARED = (*READING, "Metrics", "Slices", "Context", "Intervals", "Scale", "Output")

Predictions = Annotated[
    str, Parameter(help="Files, folders or globs of predictions, .tally files, or - for standard input.")
]


@takes(*SHARED)
def evaluate(*predictions: Predictions, **given: Any) -> int:
    inputs, settings, notes = _prepared(predictions, given)
    deliver(run(inputs, settings, notes, judged=False), settings.format)
    return 0


@takes(*SHARED, "Targets", "Record")
def check(*predictions: Predictions, **given: Any) -> int:
    inputs, settings, notes = _prepared(predictions, given)
    result = run_check(inputs, settings, notes)
    deliver(result, settings.format)
    assert result.verdict is not None
    return result.verdict.exit_status


def _prepared(predictions: tuple[str, ...], given: dict[str, Any]) -> tuple[Inputs, Settings, list[str]]:
    inputs, settings, notes = prepared(predictions[0] if predictions else None, given)
    if len(predictions) > 1:
        inputs.pred = Source([Path(each) for each in predictions], "pred")
        inputs.also_read += predictions
    return inputs, settings, notes
