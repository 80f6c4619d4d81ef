"""Everything that a verdict rests on: the tally, its slices, and what it is set against."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from msgspec import structs

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.metric import BoundMetric
from tolok.core.slices import Slice, slices_of
from tolok.core.tally import Tally
from tolok.core.targets import Target, targets_of
from tolok.core.task import Task
from tolok.io.inputs import Inputs, Source
from tolok.tasks import measures, read_cases


@dataclass
class Evidence:
    tally: Tally
    targets: list[Target]
    inputs: Inputs
    slices: list[Slice] = field(default_factory=list)
    baseline: Tally | None = None  # on the same cases, in the same order
    rivals: dict[str, Tally] = field(default_factory=dict)  # likewise: the other models of `compare`
    compared: list[str] = field(default_factory=list)  # the metrics on which the models are compared
    notes: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)  # what reading in parts could not check

    @property
    def task(self) -> Task:
        return self.tally.task

    @property
    def settings(self) -> Settings:
        return self.task.settings

    @property
    def other_models(self) -> dict[str, Tally]:
        """The baseline or the compared models, by name."""
        if self.baseline is not None and self.inputs.baseline is not None:
            return {self.inputs.baseline.name: self.baseline}
        return self.rivals

    def measures(self) -> list[BoundMetric]:
        """Those of the targets, then those asked for or else the task's usual ones."""
        chosen = self.settings.metric or self.task.default_metrics()
        return measures(self.task, [*(target.metric for target in self.targets), *chosen])


def gather(inputs: Inputs, settings: Settings) -> Evidence:
    targets = targets_of(settings)
    cases = read_cases(inputs, settings, [*settings.metric, *(target.metric for target in targets)])
    evidence = Evidence(Tally.of(cases), targets, inputs)
    for by in slicings(settings, targets):
        slices, note = slices_of(cases, by)
        evidence.slices += slices
        evidence.notes += [note] if note else []
    cases.task.notes += cases.task.slice_notes({each.by: each.cut for each in evidence.slices})
    if inputs.baseline is not None:
        evidence.baseline = paired_tally(evidence, inputs.baseline, "the baseline", for_baseline(settings))
        relative = [target.metric for target in targets if target.factor is not None]
        evidence.compared = list(dict.fromkeys([*relative, *settings.metric])) or shared_metrics(
            [evidence.tally, evidence.baseline]
        )
        require_baseline_threshold(evidence.baseline, evidence.tally, evidence.compared)
        _require_metrics(evidence.baseline, evidence.tally, evidence.compared)
    return evidence


def _require_metrics(baseline: Tally, model: Tally, compared: list[str]) -> None:
    """Say so if it is only the baseline that lacks what a metric needs."""
    measures(model.task, compared)
    try:
        measures(baseline.task, compared)
    except InputError as error:
        raise InputError(f"In the baseline: {error}") from None


def slicings(settings: Settings, targets: list[Target]) -> list[str]:
    return list(dict.fromkeys([*settings.by, *(target.per for target in targets if target.per)]))


def paired_tally(evidence: Evidence, predictions: Source, name: str, settings: Settings) -> Tally:
    """Another model's predictions, laid on the first's cases. What was inferred for them alone is noted."""
    first = evidence.tally.cases
    assert first is not None
    cases = read_cases(evidence.inputs.with_predictions(predictions), settings, like=evidence.task)
    evidence.notes += [f"For {name}: {note}" for note in cases.task.notes if note not in evidence.task.notes]
    return Tally.of(replace(cases.paired_with(first), weight=first.weight, group=first.group))


def shared_metrics(tallies: list[Tally]) -> list[str]:
    first, *others = (tally.task.default_metrics() for tally in tallies)
    return [name for name in first if all(name in names for names in others)]


def for_baseline(settings: Settings) -> Settings:
    """The settings that the model to beat is read with. The new model's threshold is not its own."""
    return structs.replace(settings, threshold=settings.baseline_threshold)


def require_baseline_threshold(baseline: Tally, model: Tally, compared: list[str]) -> None:
    """Where the new model's threshold was chosen, no default may stand in for the baseline's."""
    settings, task = model.task.settings, baseline.task
    given = settings.baseline_threshold
    if given is not None:
        if getattr(task, "probabilities", False) and not 0 <= given <= 1:
            raise InputError(
                f"The baseline's scores lie between 0 and 1, so a threshold of {given:g} gives every case one"
                " label. Give the threshold that it is used at with --baseline-threshold."
            )
        return
    if not hasattr(task, "threshold"):
        return
    from tolok.engine.cutoffs import flags_nothing, has_own_decisions, needs_decisions

    cut = next(filter(needs_decisions, measures(model.task, compared)), None)
    if cut is None or has_own_decisions(baseline):
        return
    if settings.threshold is not None:
        why = f"--threshold {settings.threshold:g} is the new model's, and the baseline has only scores"
    elif not getattr(task, "labelled", True):
        why = "The baseline has only scores, which are not probabilities"
    elif flags_nothing(baseline):
        why = f"The baseline has only scores, and none reaches the default of {task.threshold:g}"
    else:
        return
    raise InputError(
        f"{cut} depends on the threshold. {why}. "
        "Give the threshold that it is used at with --baseline-threshold."
    )
