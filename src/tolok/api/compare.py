"""`tolok.compare`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from msgspec import structs

from tolok.api.arguments import prepare
from tolok.api.evaluate import refuse_bad_outputs, refuse_unknown_tables
from tolok.api.result import Result
from tolok.common.errors import InputError
from tolok.common.forks import fork_safe
from tolok.common.settings import Settings
from tolok.engine.assess import assess
from tolok.engine.baseline_threshold import require_baseline_threshold
from tolok.engine.comparison import compare_slices, compare_tallies, summary
from tolok.engine.gate.headline import cause
from tolok.engine.gather import for_baseline, gather, shared_metrics
from tolok.io.inputs import Inputs, ModelColumn, Source
from tolok.io.readers.memory import collected_together
from tolok.scale.choice import files_read
from tolok.scale.paths import as_whole
from tolok.tasks.catalogue import detected
from tolok.tasks.rows.model_columns import require_one_model_each
from tolok.tasks.rows.reading import rows_of

if TYPE_CHECKING:
    from tolok.api.keywords import CompareOptions
    from tolok.api.types import Data


@fork_safe
def compare(
    truth: Data | None, models: Mapping[str, Data] | Sequence[Data], **options: Unpack[CompareOptions]
) -> Result:
    """Compare each other model with the first, on the same cases.

    Args:
        truth: The truth, as for `evaluate`. Pass None if each model's table holds it.
        models: Predictions or scores by name: arrays, frames, paths or, with `data=`, column names.
        **options: The keywords of `Options`, without targets or a baseline. With `by`, the models are
            compared within each slice too.

    Returns:
        The first model's result, whose `comparisons` hold each difference with its interval and p-value.
    """
    return _compare(truth, models, dict(options))


def _compare(truth: Any, models: Mapping[str, Any] | Sequence[Any], options: dict[str, Any]) -> Result:
    if not isinstance(models, Mapping):
        models = {_name(each, at): each for at, each in enumerate(models)}
    if len(models) < 2:
        raise InputError("A comparison needs two models or more, with different names.")
    if options.get("require") or options.get("target"):
        raise InputError(
            "compare has no targets. Use evaluate(..., baseline=old, require='recall >= baseline - 1%')."
        )
    if options.get("baseline") is not None or options.get("baseline_col"):
        raise InputError(
            "In a comparison the first model is the baseline. Put that one first among the models."
        )
    if options.get("data") is not None and all(isinstance(each, str) for each in models.values()):
        if options.get("score") is not None or options.get("score_col") or options.get("pred_col"):
            raise InputError("Each model is one column of data=, with labels or scores. Name no others.")
        named = {str(name): column for name, column in models.items()}
        return compare_columns(*prepare(truth, None, threshold_for_all(options)), named).written()
    given = collected_together(
        {"truth": truth, **{f"model {at}": each for at, each in enumerate(models.values())}}
    )
    truth, models = given.pop("truth"), dict(zip(models, given.values(), strict=True))
    if options.get("data") is not None:
        from tolok.io.columns.roles import named_column

        table = Source(options.pop("data"), "data").table([str(truth).casefold()])
        columns = {
            name: table[named_column(table, each, "models")] if isinstance(each, str) else each
            for name, each in models.items()
        }
        options["truth_col"], truth, models = truth, table, columns
    sources = {str(name): Source(each, str(name)) for name, each in models.items()}
    inputs, settings, notes = prepare(truth, next(iter(models.values())), threshold_for_all(options))
    return run_comparison(inputs, settings, notes, sources).written()


def threshold_for_all(given: dict[str, Any]) -> dict[str, Any]:
    """Pass a comparison's threshold on to every model.

    A threshold given to a comparison is every model's, unlike the one in tolok.toml.
    """
    if given.get("threshold") is None or given.get("baseline_threshold") is not None:
        return given
    return given | {"baseline_threshold": given["threshold"]}


def compare_columns(
    inputs: Inputs, settings: Settings, notes: list[str], models: dict[str, str], are_scores: bool = False
) -> Result:
    """Compare models that are one column each of the predictions' table. `models` has each one's column."""
    assert inputs.pred is not None
    (name, first), *_ = models.items()
    inputs.model_columns = tuple(models.values())
    settings = structs.replace(
        settings, pred_col=None if are_scores else first, score_col=(first,) if are_scores else ()
    )
    sources: dict[str, Source] = {name: ModelColumn(column, name) for name, column in models.items()}
    return run_comparison(inputs, settings, notes, sources | {name: inputs.pred})


def run_comparison(inputs: Inputs, settings: Settings, notes: list[str], models: dict[str, Source]) -> Result:
    inputs.also_read += [source.name for source in models.values() if source.path]
    inputs.truth, inputs.baseline = inputs.truth and as_whole(inputs.truth, inputs, settings), None
    (first, inputs.pred), *others = (
        (name, as_whole(each, inputs, settings)) for name, each in models.items()
    )
    refuse_bad_outputs(inputs, settings)
    settings = settings.without_targets()
    if settings.baseline_col:
        notes = [*notes, "baseline-col is set aside: in a comparison the first model is the baseline."]
    if inputs.model_columns and settings.score_col and not detected(inputs, settings):
        rows = rows_of(inputs, settings)
        require_one_model_each(
            [rows.further(name, "--score-col") for name in inputs.model_columns], rows.truth
        )
    evidence = gather(inputs, for_baseline(settings), {name: (source, settings) for name, source in others})
    evidence.notes[:0] = [*notes, f"The metrics are those of {first}, the first model."]
    evidence.notes += files_read([inputs.truth, inputs.pred, *(source for _, source in others)])
    refuse_unknown_tables(evidence)
    evidence.compared = list(settings.metric) or shared_metrics([evidence.tally, *evidence.rivals.values()])
    if not evidence.compared:
        raise InputError(
            "These models share no metric: one gives labels and another only scores. Give --threshold."
        )
    for rival in evidence.rivals.values():
        require_baseline_threshold(evidence.tally, rival, evidence.compared)
    assessment = assess(evidence)
    assessment.comparisons = compare_tallies(first, evidence.tally, evidence.rivals, evidence.compared)
    assessment.slice_comparisons = compare_slices(first, evidence)
    assessment.headline = summary(assessment.comparisons, evidence.tally, evidence.rivals)
    if misread := next((each for each in assessment.findings if each.invalidates), None):
        assessment.headline = f"This comparison cannot be trusted: {cause(misread)}."
    return Result.of(assessment)


def _name(model: Any, position: int) -> str:
    return os.fspath(model) if isinstance(model, str | os.PathLike) else f"model {position + 1}"
