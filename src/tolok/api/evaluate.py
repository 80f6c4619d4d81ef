"""`tolok.evaluate` and `tolok.check`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

from tolok.api.arguments import prepare
from tolok.api.result import Result
from tolok.common.errors import InputError
from tolok.common.forks import fork_safe
from tolok.common.settings import Rule, Settings
from tolok.core.evidence import Evidence
from tolok.engine.assess import assess
from tolok.engine.gather import gather
from tolok.io.inputs import Inputs
from tolok.scale.choice import may_be_in_parts

if TYPE_CHECKING:
    from tolok.api.keywords import EvaluateOptions, Options, TaskName
    from tolok.api.types import Column, Columns, Data, FilePath, Label


@fork_safe
def evaluate(
    truth: Data | None = None,
    pred: Data | None = None,
    *,
    score: Columns | None = None,
    grade: Columns | None = None,
    data: Data | None = None,
    task: TaskName | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    metrics: str | Sequence[str] | None = None,
    require: str | Sequence[str] | None = None,
    rule: Rule | None = None,
    weight: Column | None = None,
    group: Columns | None = None,
    time: Column | None = None,
    fold: Column | None = None,
    id: Columns | None = None,
    by: Columns | None = None,
    **options: Unpack[EvaluateOptions],
) -> Result:
    """Score predictions against the truth, with intervals and findings, and a verdict if there are targets.

    Args:
        truth: The true labels or numbers, as an array, a frame or a path. With `data`, it names a column.
        pred: The predictions, in any of the forms that `truth` takes.
        score: The positive class's score, or one per class as a matrix or a list of column names.
        grade: Each answer's grade, where there is no truth. `trusted=` corrects a judge's grades.
        data: A frame or a file that holds the columns.
        task: The kind of problem. It is inferred where the data leaves no doubt.
        positive: The class that counts as positive.
        threshold: A score of this or more is positive.
        metrics: Names such as `recall`, `ndcg@10` or `ap[person]`. By default, the task's usual ones.
        require: Targets such as "recall >= 95%".
        rule: How targets are judged: "prove" (the default), "observed" or "guard".
        weight: How much each row matters.
        group: The unit of evidence, such as the patient. Several are a list of names, or a dict of arrays.
        time: When each case happened, so that the intervals allow for errors that persist.
        fold: The fold of a cross-validation that each case was tested in.
        id: What names each case. Several columns that do so together are a list of names.
        by: What to slice by: column names, an array, or a dict of arrays.
        **options: Any other keyword of `Options`, such as `intervals=False`, `baseline=old_pred` or
            `train=frame`. Each option of the command line is one, with `_` in place of `-`.

    Raises:
        InputError: The input is bad or has two readings. The message says where, and what to do.
    """
    named = {name: value for name, value in locals().items() if name not in ("truth", "pred", "options")}
    return run(*prepare(truth, pred, named | options)).written()


@fork_safe
def check(
    config: FilePath = "tolok.toml",
    pred: Data | None = None,
    *,
    truth: Data | None = None,
    **options: Unpack[Options],
) -> Result:
    """Judge predictions against the targets in a `tolok.toml`.

    A target that is missed raises nothing. Read the result's `verdict`, or call its `assert_passed`.

    Args:
        config: The file of settings and targets.
        pred: The predictions, in place of those that the file names.
        truth: The truth, in place of the one that the file names.
        **options: Any keyword of `Options`. It overrides the file's setting.

    Raises:
        InputError: There is no target, or the file or the input is bad.
    """
    return run_check(*prepare(truth, pred, options, config)).written()


def run(inputs: Inputs, settings: Settings, notes: list[str], judged: bool = True) -> Result:
    """Gather the evidence and assess it.

    Unless `judged`, the targets only tell what a saved tally must keep.
    """
    require_predictions(inputs)
    if settings.baseline_threshold is not None and inputs.baseline is None:
        raise InputError(
            "--baseline-threshold needs the model to beat. Give its predictions with --baseline."
        )
    refuse_bad_outputs(inputs, settings)
    asked = settings if judged else settings.without_targets()
    if may_be_in_parts(inputs, settings):
        from tolok.scale.gather import gather_parts

        evidence = gather_parts(inputs, asked, saving=settings)
    else:
        evidence = gather(inputs, asked)
    evidence.notes[:0] = notes
    refuse_unknown_tables(evidence)
    assessment = assess(evidence)
    if settings.history and assessment.verdict is not None:
        from tolok.engine.remember import remember

        remember(assessment)
    return Result.of(assessment)


def run_check(inputs: Inputs, settings: Settings, notes: list[str]) -> Result:
    if not settings.target_entries:
        raise InputError(
            "There is no target to check. Give one with --require 'accuracy >= 90%', write them in "
            "tolok.toml (`tolok init` helps), or use `tolok eval` for the metrics alone."
        )
    return run(inputs, settings, notes)


def require_predictions(inputs: Inputs) -> None:
    if inputs.pred is None and not inputs.arrays and inputs.truth is None:
        raise InputError(
            'There are no predictions. Name their file, or set predictions = "FILE" in tolok.toml.'
        )


def refuse_bad_outputs(inputs: Inputs, settings: Settings) -> None:
    """Refuse output files that cannot be written, before any work is done."""
    if settings.output or settings.export:
        from tolok.report.files import check_outputs

        check_outputs(inputs, settings)


def refuse_unknown_tables(evidence: Evidence) -> None:
    """Their names depend on the task, so this has to wait until the inputs are read."""
    if evidence.settings.show or evidence.settings.export:
        from tolok.report.files import check_tables

        check_tables(evidence)
