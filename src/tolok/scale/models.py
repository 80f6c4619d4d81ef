"""Read one part's cases, and the baseline's answers to them."""

from msgspec.structs import replace

from tolok.common.settings import Settings
from tolok.core.cases import Cases
from tolok.core.targets import asked_in
from tolok.core.task import Task
from tolok.engine.gather import for_baseline, inputs_beside
from tolok.io.inputs import Inputs
from tolok.scale.mergers import merger_of
from tolok.tasks.catalogue import read_cases


def cases_of(inputs: Inputs, settings: Settings, like: Task | None) -> Cases:
    """Read a part `like` the earlier ones."""
    inputs.partial, inputs.like = True, like
    return _with_task_so_far(read_cases(inputs, settings, asked_in(settings), like))


def baseline_beside(cases: Cases, inputs: Inputs, like: Task | None) -> Cases:
    """Read the baseline `like` its own earlier parts, in the order of the model's cases."""
    assert inputs.baseline is not None
    own, settings = inputs_beside(inputs, inputs.baseline, for_baseline(cases.task.settings))
    own.partial, own.like = True, like
    return _with_task_so_far(read_cases(own, settings, like=cases.task)).paired_with(cases).beside(cases)


def _with_task_so_far(cases: Cases) -> Cases:
    return replace(cases, task=merger_of(cases.task.name).task_of(cases))
