"""Fit a metric to the grade that it is asked of, and refuse what that grade cannot answer."""

from typing import Any, cast

from msgspec.structs import replace

from tolok.common.errors import InputError, listing, quoted
from tolok.core.metric import BoundMetric
from tolok.core.targets import targets_of
from tolok.tasks.graded.scales import require_direction
from tolok.tasks.graded.task import Graded, Scale


def task_of(measure: BoundMetric) -> Graded:
    return cast(Graded, measure.task)


def scale_of(measure: BoundMetric) -> Scale:
    return task_of(measure).scales[str(measure.label)]


def with_grade(measure: BoundMetric, **traits: Any) -> BoundMetric:
    """The measure with its grade named, and with these traits."""
    task = task_of(measure)
    if measure.label is None and len(task.classes) > 1:
        raise InputError(
            f"There are several grades: {listing(task.classes, 12)}. Say which, as in "
            f"{quoted(f'{measure}[{task.classes[0]}]')}, or read only one with --grade-col."
        )
    measure = replace(
        measure, label=measure.label or task.classes[0], metric=replace(measure.metric, **traits)
    )
    if task.failed:
        _refuse_flattering_failures(measure)
    return measure


def as_grade(measure: BoundMetric) -> BoundMetric:
    """For a metric on the scale of the grades."""
    measure = with_grade(measure, better="neither")
    task, scale = task_of(measure), scale_of(measure)
    counted = measure.metric.counted if scale.is_binary and not task.has_samples else None
    return with_grade(
        measure, range=scale.ends, percent=scale.ends == (0, 1), better=scale.better, counted=counted
    )


def as_share(measure: BoundMetric) -> BoundMetric:
    """For a share of answers that pass. Without a mark to reach, the grades must be pass or fail."""
    measure = with_grade(measure)
    task, scale = task_of(measure), scale_of(measure)
    require_direction(scale, task.settings, str(measure.label))
    mark = measure.parameter if measure.metric.name == "pass_rate" else None
    if mark is None and not scale.is_binary:
        raise InputError(
            f"{measure} needs grades that are pass or fail, and {quoted(measure.label)} holds others. "
            "For the share that reach a grade, write pass_rate@GRADE."
        )
    if mark is not None and not (
        scale.low <= mark < scale.high if scale.better == "lower" else scale.low < mark <= scale.high
    ):
        raise InputError(f"{measure}: the grades run {scale}, so {mark:g} cannot tell passes from failures.")
    return with_grade(measure, counted=None) if task.has_samples else measure


def uncorrected(measure: BoundMetric) -> BoundMetric:
    """For a metric that trusted grades cannot correct."""
    if task_of(measure).has_trusted:
        raise InputError(
            f"{measure} would rest on the judge alone. --trusted-col corrects mean and pass_rate: use those."
        )
    return measure


def _refuse_flattering_failures(measure: BoundMetric) -> None:
    """Refuse to count gaps as the worst grade where a target points towards that very grade."""
    better = measure.metric.better
    for target in targets_of(measure.task.settings):
        if target.metric == measure.text and better == ("lower" if target.at_least else "higher"):
            raise InputError(
                f"--ungraded fail would help {quoted(target.text)}, since it takes a {better} value to be "
                f"better. {'Leave out' if better == 'lower' else 'Give'} --lower-is-better, or turn "
                "the target round."
            )
