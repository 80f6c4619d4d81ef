"""Is this model good enough, and can this test set prove it?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tolok.common import parallel  # noqa: F401 (it must be there to see a fork)
from tolok.common.errors import InputError
from tolok.common.version import VERSION as __version__

if TYPE_CHECKING:
    from tolok import coco as coco
    from tolok import metrics as metrics
    from tolok.api.compare import compare
    from tolok.api.custom import metric
    from tolok.api.estimator import evaluate_model, scorer
    from tolok.api.evaluate import check, evaluate
    from tolok.api.evaluator import Evaluator
    from tolok.api.plan import plan
    from tolok.api.result import Result, load
    from tolok.api.threshold import threshold
    from tolok.engine.gate.judge import Verdict
    from tolok.tasks.detection.iou import box_iou

# Each name is imported on first use, so that a program pays only for what it calls.
_HOMES = {
    "Evaluator": "api.evaluator",
    "Result": "api.result",
    "Verdict": "engine.gate.judge",
    "box_iou": "tasks.detection.iou",
    "check": "api.evaluate",
    "compare": "api.compare",
    "evaluate": "api.evaluate",
    "evaluate_model": "api.estimator",
    "load": "api.result",
    "metric": "api.custom",
    "scorer": "api.estimator",
    "plan": "api.plan",
    "threshold": "api.threshold",
}

__all__ = [
    "Evaluator",
    "InputError",
    "Result",
    "Verdict",
    "__version__",
    "box_iou",
    "check",
    "compare",
    "evaluate",
    "evaluate_model",
    "load",
    "metric",
    "plan",
    "scorer",
    "threshold",
]


def _import(name: str) -> Any:
    if name in ("coco", "metrics"):
        return import_module(f"tolok.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'tolok' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"tolok.{_HOMES[name]}"), name)
    return globals()[name]


if not TYPE_CHECKING:  # a type checker would take it to mean that every name exists
    __getattr__ = _import


def __dir__() -> list[str]:
    return [*__all__, "coco", "metrics"]
