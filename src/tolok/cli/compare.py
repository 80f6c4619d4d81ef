"""`tolok compare`."""

from typing import Annotated, Any

from cyclopts import Parameter

from tolok.api.compare import compare_columns, run_comparison, threshold_for_all
from tolok.api.evaluate import require_predictions
from tolok.api.result import Result
from tolok.cli.options import GROUPS, prepared, takes
from tolok.cli.output import deliver
from tolok.common.errors import InputError
from tolok.common.settings import READING, Settings
from tolok.io.inputs import Source

TWO_MODELS = (
    "A comparison needs two files or more, as in tolok compare old.csv new.csv, or two columns of one file,"
    " as in tolok compare both.csv --pred-col old --pred-col new."
)

PredictionColumns = Annotated[
    list[str] | None,
    Parameter(
        help="The predicted label or value. With one file, repeat it or --score-col for each model.",
        group=GROUPS["Columns"],
        metavar="COLUMN",
        negative=(),
        json_list=False,
    ),
]


@takes(*READING, "baseline_threshold", "Metrics", "by", "Intervals", "Output", without=("pred_col",))
def compare(
    *models: Annotated[str, Parameter(help="Each model's predictions; the first is the one to beat.")],
    pred_col: PredictionColumns = None,
    **given: Any,
) -> int:
    run = _of_files if len(models) > 1 else _of_columns
    result, settings = run(models, pred_col or [], threshold_for_all(given))
    deliver(result, settings.format)
    return 0


def _of_files(paths: tuple[str, ...], columns: list[str], given: dict[str, Any]) -> tuple[Result, Settings]:
    if len(columns) > 1:
        raise InputError("The models are several files, or several --pred-col of one file, but not both.")
    names = [path if path not in paths[:at] else f"{path} ({at + 1})" for at, path in enumerate(paths)]
    sources = {name: Source(path, name) for name, path in zip(names, paths, strict=True)}
    inputs, settings, notes = prepared(paths[0], given | {"pred_col": columns[0]} if columns else given)
    return run_comparison(inputs, settings, notes, sources), settings


def _of_columns(paths: tuple[str, ...], columns: list[str], given: dict[str, Any]) -> tuple[Result, Settings]:
    if columns and given.get("score_col"):
        raise InputError(
            "With one file, each model is one column. Repeat --pred-col or --score-col, not both."
        )
    inputs, settings, notes = prepared(paths[0] if paths else None, given)
    models = {name: name for name in columns or settings.score_col or settings.grade_col}
    if len(models) < 2:
        raise InputError(TWO_MODELS)
    require_predictions(inputs)
    are_scores = bool(settings.score_col) and not columns
    return compare_columns(inputs, settings, notes, models, are_scores), settings
