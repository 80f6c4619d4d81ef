"""Turn answers into questions, and settle those that have no grade."""

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.common.wording import plural
from tolok.io.columns.keys import encode_keys
from tolok.io.inputs import Inputs
from tolok.io.readers.table import Column
from tolok.tasks.graded.cases import Grades, Questions
from tolok.tasks.graded.formats.answers import Answers, answers_of
from tolok.tasks.graded.scales import require_direction, require_within, scales_of
from tolok.tasks.graded.task import Graded, Scale
from tolok.tasks.rows.weights import weighted


def read(inputs: Inputs, settings: Settings, name: str) -> Questions:
    answers = answers_of(inputs, settings)
    question, first_rows = _numbered(answers)
    task = Graded(
        name=name, settings=settings, notes=list(answers.notes), has_trusted=answers.trusted is not None
    )
    if task.has_trusted and (len(answers.grades) > 1 or inputs.column):
        raise InputError(
            "--trusted-col corrects one judge of one model. Give one --grade-col, and a file for each model."
        )
    scales = scales_of(answers.grades, settings)
    grades = {}
    for grade, (column, rows) in _by_variant(answers).items():
        task.scales[grade] = scale = scales[column.name]
        # A question that this model has no row for is an answer without a grade, in another model's row.
        absent = first_rows[np.bincount(question[rows], minlength=len(first_rows)) == 0]
        if len(first_rows) == len(question) or not answers.all_are_asked:
            absent = absent[:0]
        own = column.take(all_rows := np.append(rows, absent))
        own.values[len(rows) :] = np.nan
        trusted = _trusted(answers, rows, scale)
        values = _without_gaps(own, scale, task, grade)
        kept = ~np.isnan(values)
        if trusted is not None:
            trusted = np.pad(trusted, (0, len(absent)), constant_values=np.nan)[kept]
        rows = all_rows[kept]
        grades[grade] = Grades.of(question[rows], len(first_rows), rows, values[kept], trusted)
    task.classes = tuple(grades)
    task.has_samples = any(each.counts.max() > 1 for each in grades.values())
    task.notes += _notes(task, answers)
    cases = Questions(
        task=task,
        answers=answers,
        question=question,
        first_rows=first_rows,
        grades=grades,
        numbers=np.arange(len(first_rows)),
    )
    return weighted(cases, inputs)


def _numbered(answers: Answers) -> tuple[Ints, Ints]:
    """Each row's question, and the first row of each. Questions are in the order of their ids."""
    rows = np.arange(len(answers.table))
    if answers.ids is None:
        return rows, rows
    (coded,) = encode_keys(answers.ids)
    first_rows = np.empty(len(coded.names), np.int64)
    first_rows[coded.codes[::-1]] = rows[::-1]
    return coded.codes.astype(np.int64), first_rows


def _by_variant(answers: Answers) -> dict[str, tuple[Column, Ints]]:
    """Each grade's column and rows. Every model, prompt or filter in a table has grades of its own."""
    coded = answers.variant and encode_keys(answers.variant, missing="none")[0]
    variants = list(coded.names) if coded else []
    for _, wanted in answers.asked:
        if wanted not in (None, *variants):
            others = f" The rows are of {listing(variants)}." if variants else ""
            raise InputError(f"{answers.table.name} has no rows of {quoted(wanted)} (--grade-col).{others}")
    if not coded or len(variants) == 1:
        return {name: (each, np.arange(len(each))) for name, each in answers.grades.items()}
    return {
        f"{name},{variant}": (answers.grades[name], np.flatnonzero(coded.codes == code))
        for name, wanted in answers.asked
        for code, variant in enumerate(variants)
        if wanted in (None, variant)
    }


def _without_gaps(column: Column, scale: Scale, task: Graded, grade: str) -> Floats:
    """The grades under `--ungraded`, with NaN for an answer that is left out."""
    gaps, settings = np.flatnonzero(np.isnan(column.values)), task.settings
    if not len(gaps):
        return column.values
    share = f"{len(gaps):,} of {plural(len(column), 'answer')}"
    whose = f" in {quoted(grade)}" * (grade != column.name)
    if settings.ungraded == "error" or (len(gaps) == len(column) and settings.ungraded == "skip"):
        raise InputError(
            f"{share} errored or {'has' if len(gaps) == 1 else 'have'} no grade{whose}, first at "
            f"{column.where(gaps[0])}. Leaving them out would flatter the model. Grade them, or choose "
            "--ungraded fail to count each as the worst grade, or --ungraded skip to leave them out."
        )
    if settings.ungraded == "skip":
        task.skipped += len(gaps)
        task.notes.append(f"Left out for lack of a grade in {quoted(grade)}: {share}.")
        return column.values
    if not scale.is_bounded:
        raise InputError(
            f"--ungraded fail needs a worst grade, and {column.label} has no limits. "
            "Declare them with --grade-range."
        )
    require_direction(scale, settings, grade)
    worst = scale.high if scale.better == "lower" else scale.low
    task.failed += len(gaps)
    task.notes.append(f"Counted as {worst:g} for lack of a grade in {quoted(grade)}: {share}.")
    return np.nan_to_num(column.values, nan=worst)


def _trusted(answers: Answers, rows: Ints, scale: Scale) -> Floats | None:
    if answers.trusted is None:
        return None
    if not scale.is_bounded:
        raise InputError("--trusted-col needs the scale of the grades. Declare it, as in --grade-range 1,5.")
    require_within(answers.trusted, scale, "Trusted grades must be on the judge's scale.")
    if np.isnan(answers.trusted.values).all():
        raise InputError(
            f"{answers.trusted.label} (--trusted-col) holds no grade. Check a random part of the answers."
        )
    return answers.trusted.values[rows]


def _notes(task: Graded, answers: Answers) -> list[str]:
    notes = []
    if task.has_samples:
        notes.append("Answers with one id are samples of one question, and each question weighs the same.")
    if answers.variant is not None and len(task.classes) > len(answers.grades):
        notes.append(f"Each value of {quoted(answers.variant.name)} has grades of its own.")
    if unbounded := [name for name, each in task.scales.items() if not each.is_bounded]:
        notes.append(f"No limit is assumed for {listing(unbounded)}. Declare a scale with --grade-range 1,5.")
    if lower := [name for name, each in task.scales.items() if each.better == "lower"]:
        notes.append(f"Lower is better for {listing(lower)}.")
    return notes
