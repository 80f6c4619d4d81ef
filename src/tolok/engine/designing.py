"""Settle how the cases depend on one another, and say so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import listing, quoted
from tolok.core.cases import Cases
from tolok.core.design import MIX, CaseErrors, Design, Factor, stretches
from tolok.core.evidence import Evidence
from tolok.core.factors import read_factors
from tolok.core.task import Task
from tolok.core.tuning import BLOCKS
from tolok.io.inputs import Inputs
from tolok.stats.dependence import chosen, is_testable, power_sums, too_few_kinds
from tolok.tasks.catalogue import family

OFF = "--independent turns this off."


def design_of(models: Sequence[Cases], inputs: Inputs, evidence: Evidence) -> Design | None:
    """The design of the first model's cases. The errors of any of the models can show a factor."""
    factors, unread = read_factors(models[0], inputs)
    evidence.not_checked += unread
    design = Design({factor: each.level for factor, each in factors.items()})
    sizes = {factor: np.bincount(each.level) for factor, each in factors.items() if not factor.is_declared}
    tested = [factor for factor, own in sizes.items() if is_testable(factor, own)]
    errors = errors_of(models) if tested else {}
    with np.errstate(all="ignore"):
        found = chosen(design, lambda level: power_sums(errors, level))
    found = beyond_groups(found)
    describe(found, sizes, evidence)
    return found


def errors_of(models: Sequence[Cases]) -> CaseErrors:
    """Every model's errors. The mix of the truth is the same for all, and comes once."""
    return {
        f"{name} {at}" if at else name: each
        for at, cases in enumerate(models)
        for name, each in family(cases.task.name).errors(cases).items()
        if not at or name != MIX
    }


def beyond_groups(design: Design | None) -> Design | None:
    """None for a design that is only the one declared kind of group, which the states have already."""
    factors = [(each.kind, each.is_declared) for each in design.levels] if design else []
    return None if factors == [("groups", True)] else design


def describe(design: Design | None, suspects: Mapping[Factor, Floats], evidence: Evidence) -> None:
    """Note each factor in use, and what became of the other suspects, whose levels have these sizes."""
    levels = design.levels if design else {}
    evidence.notes += notes_on(design, evidence.task)
    if cleared := [
        each.name for each, own in suspects.items() if is_testable(each, own) and each not in levels
    ]:
        evidence.checked.append(f"no {'further ' * bool(levels)}dependence shows along {listing(cleared, 6)}")
    evidence.not_checked += too_few_kinds(suspects)


def notes_on(design: Design | None, task: Task) -> list[str]:
    if design is None:
        return []
    notes = []
    for factor, level in design.levels.items():
        units = stretches(level, design.cases, BLOCKS) if factor.kind == "time" else level
        notes.append(_note(factor, int(np.count_nonzero(np.bincount(units))), task, len(design.levels) > 1))
    return notes


def _note(factor: Factor, count: int, task: Task, is_one_of_several: bool) -> str:
    name = quoted(factor.name)
    units = {
        "groups": f"the {count:,} groups in {name}",
        "time": f"{count:,} stretches of {name}",
        "folds": f"the {count:,} folds in {name}, with Nadeau and Bengio's correction",
    }[factor.kind]
    effect = f"intervals allow for {units}" if is_one_of_several else f"units of evidence are {units}"
    if factor.is_declared:
        return f"The {effect}."
    if factor.kind == "folds":
        return f"The {task.units} are taken to be from cross-validation, so the {effect}. {OFF}"
    along = f"along {name}" if factor.kind == "time" else f"within {name}"
    cause = {
        "errors": f"Errors {'persist' if factor.kind == 'time' else 'are alike'} {along}, so the",
        "mix": f"The truth is alike {along}, so for the metrics that depend on its mix, the",
        "doubt": f"With no error in sight, the {task.units} {along} may yet fail together, so the",
    }[factor.found_by or "errors"]
    return f"{cause} {effect}. {OFF}"
