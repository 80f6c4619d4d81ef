"""`tolok threshold`."""

from typing import Annotated, Any

from cyclopts import Parameter

from tolok.api import threshold as api
from tolok.cli.options import PlainFormat, config_of, takes
from tolok.cli.terminal import say_plain
from tolok.common.settings import READING


@takes(
    *READING,
    "Targets",
    "metric",
    "confidence",
    "tries",
    "seed",
    without=("threshold", "query_col", "item_col", "rank_col", "min_relevance", "catalogue_size"),
)
def threshold(
    validation: Annotated[str, Parameter(help="Scored predictions on a validation set, not the test set.")],
    /,
    *,
    format: PlainFormat = "text",
    **given: Any,
) -> int:
    config = config_of(given)
    choice = api.threshold(given.pop("truth", None), validation, config=config, **given)
    say_plain(choice, format)
    return choice.verdict.exit_status
