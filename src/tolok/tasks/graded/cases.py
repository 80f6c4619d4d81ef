"""The questions, which are the units of evidence, and the grades of their answers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, Self

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError, listing
from tolok.common.runs import rows_in_runs
from tolok.core.cases import Cases, Content
from tolok.io.columns.cells import first_row
from tolok.io.columns.keys import encode_keys, key_text
from tolok.io.columns.pairing import pair_rows
from tolok.io.readers.memory import check_aligned
from tolok.io.readers.table import Column, Table, folded, table_from_columns
from tolok.tasks.graded.formats.answers import UNNAMED, Answers
from tolok.tasks.graded.task import Graded
from tolok.tasks.rows.cases import POSITION


class Grades(NamedTuple):
    """One grade of each answer, with a question's answers next to one another."""

    counts: Ints  # of each question's answers; 0 if it has none with this grade
    starts: Ints
    rows: Ints  # in the table
    values: Floats
    trusted: Floats | None  # NaN where an answer was not checked

    @classmethod
    def of(cls, question: Ints, questions: int, rows: Ints, values: Floats, trusted: Floats | None) -> Grades:
        counts = np.bincount(question, minlength=questions)
        return cls(counts, counts.cumsum() - counts, rows, values, trusted)._at(
            np.argsort(question, kind="stable")
        )

    @property
    def question(self) -> Ints:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def take(self, questions: Ints) -> Grades:
        counts = self.counts[questions]
        at = rows_in_runs(self.starts[questions], counts)
        return self._replace(counts=counts, starts=counts.cumsum() - counts)._at(at)

    def _at(self, answers: Ints) -> Grades:
        trusted = None if self.trusted is None else self.trusted[answers]
        return self._replace(rows=self.rows[answers], values=self.values[answers], trusted=trusted)

    def totals(self, values: Floats) -> Floats:
        """For each question, the sum of one value per answer."""
        return np.bincount(self.question, values, len(self.counts)).astype(np.float64)

    def means_of(self, values: Floats) -> Floats:
        """For each question, the mean of one value per answer, or NaN if it has no answer."""
        return self.totals(values) / np.where(self.counts, self.counts, np.nan)

    @property
    def means(self) -> Floats:
        return self.means_of(self.values)


class Questions(Cases, frozen=True, kw_only=True):
    task: Graded
    answers: Answers
    question: Ints  # of each row of the answers
    first_rows: Ints  # of all the questions
    numbers: Ints  # of these questions among them
    grades: dict[str, Grades]  # of these questions

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, index: Ints) -> Self:
        grades = {name: each.take(index) for name, each in self.grades.items()}
        return self._taken(index, numbers=self.numbers[index], grades=grades)

    @property
    def rows(self) -> Ints:
        """The first row of each question."""
        return self.first_rows[self.numbers]

    def per_answer(self, grade: str) -> tuple[Floats | None, Ints | None]:
        """Each answer's share of its question's weight, and its unit. None where they are plain rows."""
        counts, question = self.grades[grade].counts, self.grades[grade].question
        if counts.max() <= 1:
            weight, unit = self.weight, self.unit
        else:
            weight = (1.0 if self.weight is None else self.weight) / np.maximum(counts, 1)
            unit = np.arange(len(self)) if self.unit is None else self.unit
        return None if weight is None else weight[question], None if unit is None else unit[question]

    def ids(self) -> Column | None:
        return self.answers.ids and self.answers.ids.take(self.rows)

    def _attribute_names(self, wanted: Callable[[str], object]) -> Iterable[str]:
        for name in filter(wanted, dict.fromkeys([*self.answers.attributes, *self.answers.described_by])):
            with suppress(InputError):
                if len(self.first_rows) < len(self.question):
                    self._attribute(name, "")
                yield name

    def _attribute(self, name: str, option: str) -> Column:
        return self.per_case(self.answers.column(name, option), option)

    def per_case(self, column: Column, option: str) -> Column:
        """A column with a value for each answer, which must be the same for all of a question's."""
        check_aligned(Column(self.answers.table.name, self.question), Column(column.label, column.values))
        if len(self.first_rows) < len(self.question):
            codes, firsts = encode_keys(column, missing="")[0].codes, self.first_rows[self.question]
            if (differs := codes != codes[firsts]).any():
                row, variant = first_row(differs), self.answers.variant
                raise InputError(
                    f"{option} needs one value for each question, but {column.where(row)} differs from "
                    f"{column.where(firsts[row])}. "
                    + (
                        f"Its values are grades of their own: {listing(self.task.classes)}."
                        if variant is not None and column.name in variant.name.split(" and ")
                        else "If these are two questions, repeat --id-col for what tells them apart."
                    )
                )
        return column.take(self.rows)

    def paired_with(self, first: Self) -> Self:
        """These questions in the order of another model's. Their numbers of samples may differ."""
        by_id = self.answers.ids is not None and first.answers.ids is not None
        shared = [] if by_id else sorted({*self.attribute_names()} & {*first.attribute_names()})
        ours, theirs = (each._keys(by_id, shared) for each in (self, first))
        paired = self.take(
            pair_rows(theirs, ours, ("id", "id") if by_id else None, [POSITION])[POSITION].values
        )
        if self.task.has_trusted != first.task.has_trusted:
            raise InputError("Only one model has trusted grades. Give each a table with its --trusted-col.")
        return paired._on_the_grades_of(first)

    def _on_the_grades_of(self, first: Self) -> Self:
        """Name and turn the grades as another model's are. Both need a grade in common, on one scale."""
        grades, scales = self.grades, dict(self.task.scales)
        ours, theirs = self.answers.table.name, first.answers.table.name
        if self._has_one_grade_with(first):
            grades = dict(zip(first.grades, grades.values(), strict=True))
            scales = dict(zip(first.grades, scales.values(), strict=True))
        if not (shared := [name for name in first.grades if name in grades]):
            raise InputError(
                f"{theirs} has the grades {listing(first.grades)}, and {ours} has {listing(grades)}. "
                "Compare the models on one grade, with --grade-col."
            )
        for name in shared:
            own, other = scales[name], first.task.scales[name]
            if own.ends != other.ends:
                raise InputError(
                    f"The grades run {own} in {ours} and {other} in {theirs}. Put them on one scale, and "
                    "declare it with --grade-range; 0,inf is one without an upper limit."
                )
            scales[name] = own._replace(better=other.better)
        return replace(self, grades=grades, task=replace(self.task, classes=tuple(grades), scales=scales))

    def _has_one_grade_with(self, first: Self) -> bool:
        """Whether each has a single grade, and those are the same one though their names may differ."""
        names = *self.grades, *first.grades
        is_given = self.answers.table is first.answers.table or UNNAMED in names
        return len(names) == 2 and (is_given or len({folded(name.partition(",")[0]) for name in names}) == 1)

    def _keys(self, by_id: bool, shared: list[str]) -> Table:
        ids = self.ids()
        columns = (
            {"id": ids} if by_id and ids is not None else {name: self.attribute(name, "") for name in shared}
        )
        return table_from_columns(
            self.answers.table.name, columns | {POSITION: Column(POSITION, np.arange(len(self)))}
        )

    def content(self) -> tuple[Content, Content]:
        ids = self.ids()
        names = [str(len(self))] if ids is None else [key_text(ids).str.join("\n").item()]
        return [names], [each.means for each in self.grades.values()]
