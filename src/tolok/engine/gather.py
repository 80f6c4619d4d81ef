"""Read a test set whole, with its slices and the models that it is compared on."""

from __future__ import annotations

from dataclasses import replace

from msgspec import structs

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.evidence import Evidence
from tolok.core.slices import slices_of
from tolok.core.tally import Tally
from tolok.core.targets import asked_in, slicings, targets_of
from tolok.io.inputs import Inputs, Source
from tolok.tasks.catalogue import family, group_column, measures, read_cases


def gather(inputs: Inputs, settings: Settings) -> Evidence:
    targets = targets_of(settings)
    cases = read_cases(inputs, settings, asked_in(settings))
    evidence = Evidence(Tally.of(cases), targets, inputs)
    for by in slicings(settings):
        slices, note = slices_of(cases, by)
        evidence.slices += slices
        evidence.notes += [note] if note else []
    cases.task.notes += cases.task.conventions({each.by: each.cut for each in evidence.slices})
    if cases.group is not None and (column := group_column(cases, inputs)) is not None:
        cases.task.notes.append(groups_note(int(cases.group.max()) + 1, column.label))
    if inputs.baseline is not None:
        evidence.baseline = paired_tally(evidence, inputs.baseline, "the baseline", for_baseline(settings))
        relative = [target.metric for target in targets if target.factor is not None]
        evidence.compared = list(dict.fromkeys([*relative, *settings.metric])) or shared_metrics(
            [evidence.tally, evidence.baseline]
        )
        require_baseline_threshold(evidence.baseline, evidence.tally, evidence.compared)
        _require_metrics(evidence.baseline, evidence.tally, evidence.compared)
    return evidence


def groups_note(groups: int, source: str) -> str:
    return f"The units of evidence are the {groups:,} groups in {source}."


def _require_metrics(baseline: Tally, model: Tally, compared: list[str]) -> None:
    """Say so if it is only the baseline that lacks what a metric needs."""
    measures(model.task, compared)
    try:
        measures(baseline.task, compared)
    except InputError as error:
        raise InputError(f"In the baseline: {error}") from None


def paired_tally(evidence: Evidence, predictions: Source, name: str, settings: Settings) -> Tally:
    """Another model's predictions, laid on the first's cases. What was inferred for them alone is noted."""
    first = evidence.tally.cases
    assert first is not None
    cases = read_cases(evidence.inputs.with_predictions(predictions), settings, like=evidence.task)
    cases.task.notes += cases.task.conventions({})
    evidence.notes += [f"For {name}: {note}" for note in cases.task.notes if note not in evidence.task.notes]
    return Tally.of(replace(cases.paired_with(first), weight=first.weight, group=first.group))


def shared_metrics(tallies: list[Tally]) -> list[str]:
    first, *others = (tally.task.default_metrics() for tally in tallies)
    return [name for name in first if all(name in names for names in others)]


def for_baseline(settings: Settings) -> Settings:
    """The settings that the model to beat is read with. The new model's threshold is not its own."""
    return structs.replace(settings, threshold=settings.baseline_threshold)


def require_baseline_threshold(baseline: Tally, model: Tally, compared: list[str]) -> None:
    """Refuse to cut the baseline's scores at a threshold that nobody chose.

    Where the new model's threshold was chosen, no default may stand in for the baseline's.
    """
    settings, task = model.task.settings, baseline.task
    given = settings.baseline_threshold
    if given is not None:
        if getattr(task, "probabilities", False) and not 0 <= given <= 1:
            raise InputError(
                f"The baseline's scores lie between 0 and 1, so a threshold of {given:g} gives every case one"
                " label. Give the threshold that it is used at with --baseline-threshold."
            )
        return
    cut = next((each for each in measures(model.task, compared) if each.metric.on_decisions), None)
    if cut is None or task.has_decisions:
        return
    if settings.threshold is not None:
        why = f"--threshold {settings.threshold:g} is the new model's, and the baseline has only scores"
    elif task.threshold is None:
        if getattr(task, "labelled", False):  # the highest of several scores decides
            return
        why = "The baseline has only scores, which are not probabilities"
    elif _flags_nothing(baseline, task.threshold):
        why = f"The baseline has only scores, and none reaches the default of {task.threshold:g}"
    else:
        return
    raise InputError(
        f"{cut} depends on the threshold. {why}. "
        "Give the threshold that it is used at with --baseline-threshold."
    )


def _flags_nothing(tally: Tally, threshold: float) -> bool:
    """Whether a model's scores differ, and yet all lie below the threshold."""
    sweep = family(tally.task.name).sweep
    if sweep is None or tally.task.name == "multilabel":
        return False
    scores = sweep(tally)[0]
    return len(scores) > 1 and bool(scores[0] < threshold)
