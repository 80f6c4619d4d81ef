"""Read a test set whole, with its slices and the models that it is compared on."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec import structs
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.cases import Cases
from tolok.core.design import fold_slicings
from tolok.core.evidence import Evidence
from tolok.core.factors import group_columns
from tolok.core.slices import slices_of
from tolok.core.tally import Tally
from tolok.core.targets import asked_in, slicings, targets_of
from tolok.core.task import Task
from tolok.engine.baseline_threshold import require_baseline_threshold
from tolok.engine.designing import design_of
from tolok.io.inputs import Inputs, ModelColumn, Source
from tolok.tasks.catalogue import measures, read_cases

Rivals = Mapping[str, tuple[Source, Settings]]


def gather(inputs: Inputs, settings: Settings, rivals: Rivals | None = None) -> Evidence:
    """`rivals` are the other models of a comparison, each with the settings that it is read with."""
    targets = targets_of(settings)
    cases = read_cases(inputs, settings, asked_in(settings))
    evidence = Evidence(Tally.of(cases), targets, inputs)
    others = {} if inputs.baseline is None else {"the baseline": (inputs.baseline, for_baseline(settings))}
    read = {name: _read_beside(evidence, *each) for name, each in (rivals or others).items()}
    paired = {name: each.paired_with(cases) for name, each in read.items()}
    if design := design_of([cases, *paired.values()], inputs, evidence):
        evidence.tally = Tally.of(cases := replace(cases, design=design))
    for by in dict.fromkeys([*slicings(settings), *fold_slicings(design.levels if design else ())]):
        slices, note = slices_of(cases, by)
        evidence.slices += slices
        evidence.notes += [note] if note else []
    cases.task.notes += cases.task.conventions({each.by: each.cut for each in evidence.slices})
    if cases.group is not None and design is None:
        cases.task.notes.append(
            groups_note(int(cases.group.max()) + 1, next(group_columns(cases, inputs)).label)
        )
    for name, each in read.items():
        evidence.notes += notes_for(name, each.task, cases.task)
    tallies = {name: Tally.of(each.beside(cases)) for name, each in paired.items()}
    if rivals:
        evidence.rivals = tallies
    elif tallies:
        set_baseline(evidence, *tallies.values())
    return evidence


def set_baseline(evidence: Evidence, baseline: Tally) -> None:
    """Settle the metrics on which the model is compared with the baseline, which must have them."""
    evidence.baseline = baseline
    evidence.compared = named_for_baseline(evidence.settings) or shared_metrics([evidence.tally, baseline])
    require_baseline_threshold(baseline, evidence.tally, evidence.compared)
    _require_metrics(baseline, evidence.tally, evidence.compared)


def named_for_baseline(settings: Settings) -> list[str]:
    """The metrics of the targets against the baseline, and those of `--metric`."""
    relative = [target.metric for target in targets_of(settings) if target.factor is not None]
    return list(dict.fromkeys([*relative, *settings.metric]))


def notes_for(name: str, own: Task, first: Task) -> list[str]:
    """What was inferred for one model alone."""
    return [f"For {name}: {note}" for note in own.notes if note not in first.notes]


def inputs_beside(inputs: Inputs, predictions: Source, settings: Settings) -> tuple[Inputs, Settings]:
    """What to read for another model's predictions, on the truth of the first."""
    if isinstance(predictions, ModelColumn):  # the prediction intervals are the first model's
        settings = structs.replace(settings, lower_col=None, upper_col=None)
    return inputs.with_predictions(predictions), settings


def groups_note(groups: int, source: str) -> str:
    return f"The units of evidence are the {groups:,} groups in {source}."


def _require_metrics(baseline: Tally, model: Tally, compared: list[str]) -> None:
    """Say so if it is only the baseline that lacks what a metric needs."""
    measures(model.task, compared)
    try:
        measures(baseline.task, compared)
    except InputError as error:
        raise InputError(f"In the baseline: {error}") from None


def _read_beside(evidence: Evidence, predictions: Source, settings: Settings) -> Cases:
    cases = read_cases(*inputs_beside(evidence.inputs, predictions, settings), like=evidence.task)
    cases.task.notes += cases.task.conventions({})
    return cases


def shared_metrics(tallies: list[Tally]) -> list[str]:
    first, *others = (tally.task.default_metrics() for tally in tallies)
    return [name for name in first if all(name in names for names in others)]


def for_baseline(settings: Settings) -> Settings:
    """The settings that the model to beat is read with. The new model's threshold is not its own."""
    return structs.replace(settings, threshold=settings.baseline_threshold)
