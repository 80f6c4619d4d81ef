"""The threshold at which the scores of the model to beat are cut."""

from tolok.common.errors import InputError
from tolok.core.tally import Tally
from tolok.tasks.catalogue import family, measures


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
