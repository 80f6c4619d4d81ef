"""Graded answers in parts. A question's samples may span them, so the grades are kept, without any text."""

from collections.abc import Sequence
from typing import Literal

import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.layout import Extent, Layout
from tolok.core.merging import Keeper
from tolok.io.columns.cells import text_of
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.hashes import for_storing, masked
from tolok.io.columns.joined import joined_origin, joined_series, series_of
from tolok.io.columns.keys import key_text
from tolok.io.columns.nested import is_nested
from tolok.io.columns.roles import plain
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Origin, Table, table_from_columns
from tolok.tasks.graded.formats.answers import NO_TRUTH, answers_of, found_in
from tolok.tasks.graded.formats.samples import (
    NOT_A_NAME,
    PROMPT_NAMES,
    may_be_variant,
    tells_questions,
    tells_samples,
)
from tolok.tasks.graded.formats.sheet import Sheet

Form = Literal["file", "table", "arrays"]


class StoredAnswers(Struct, frozen=True):
    """A `Sheet` as plain data."""

    columns: dict[str, pl.Series]
    grades: list[str]  # among the columns
    roles: dict[str, pl.Series]  # any of: id, variant, trusted, weight, group
    notes: list[str]
    is_log: bool
    form: Form
    name: str  # of the file
    first: int  # the number of its first row there

    def __len__(self) -> int:
        return len(self.columns[self.grades[0]])

    def continues(self, other: "StoredAnswers") -> bool:
        """Whether this is more of the same file. Arrays are all one table, since `id=` says what they are."""
        is_further_on = self.name == other.name and self.first > other.first
        return self.form == other.form and (self.form == "arrays" or (self.form == "file" and is_further_on))


class GradedKeeper(Keeper):
    name = "graded"
    cuts_anywhere = True

    def piece_of(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> StoredAnswers:
        answers = answers_of(replace(inputs, partial=True), settings)
        table, origin, ids = answers.table, answers.table.origin, answers.ids
        # A column of models may differ only between the parts, so it is looked at once they are joined.
        tests = suspect_named, may_be_variant, tells_questions, tells_samples
        others = (table[name] for name in answers.described_by if any(test(name) for test in tests))
        kept = {each.name: _stored(each) for each in others if not is_nested(each)}
        kept |= {each.name: each for each in (found_in(table, name) for name in columns) if each}
        roles: dict[str, Column | None] = {
            role: column_of(inputs.arrays[role], role)
            for role in ("weight", "group")
            if role in inputs.arrays
        }
        roles |= {
            "id": ids and _without_texts(ids),
            "variant": None if answers.described_by else answers.variant,
        }
        if answers.trusted and settings.trusted_col:
            kept[answers.trusted.name] = answers.trusted
        else:
            roles["trusted"] = answers.trusted
        return StoredAnswers(
            columns={
                name: series_of(each) for name, each in (kept | answers.attributes | answers.grades).items()
            },
            grades=list(answers.grades),
            roles={role: series_of(each) for role, each in roles.items() if each},
            notes=list(answers.notes),
            is_log=answers.is_log,
            form="arrays" if "id" in inputs.arrays else "file" if origin.is_file else "table",
            name=table.name,
            first=int(origin.first if origin.numbers is None else origin.numbers[0]),
        )

    def inputs_of(self, pieces: Sequence[StoredAnswers], notes: list[str]) -> Inputs:
        origin, first = _origin(pieces), pieces[0]
        table = table_from_columns(origin.name, joined_series([each.columns for each in pieces], origin))
        roles = joined_series([each.roles for each in pieces], origin)
        ids, variant = roles.pop("id", None), roles.pop("variant", None)
        sheet = Sheet(table, first.grades, ids, variant, notes=first.notes, is_log=first.is_log)
        return Inputs(pred=Source(sheet, "data"), arrays=dict(roles))

    def case_keys(self, table: Table, settings: Settings) -> pl.Series:
        raise InputError(NO_TRUTH)  # only two tables are joined


def _origin(pieces: Sequence[StoredAnswers]) -> Origin:
    """Tell each row's file or batch."""
    parts: list[Origin] = []
    lengths: list[int] = []
    for at, piece in enumerate(pieces):
        if not at or not piece.continues(pieces[at - 1]):
            name = {"file": piece.name, "table": f"batch {at + 1}", "arrays": "the answers"}[piece.form]
            parts.append(Origin(name, "answer", first=1, is_file=piece.form == "file"))
            lengths.append(0)
        lengths[-1] += len(piece)
    return joined_origin("the answers", parts, lengths)


def _stored(column: Column) -> Column:
    if plain(column.name) in PROMPT_NAMES:
        return _without_texts(column)
    if may_be_variant(column.name):
        return column
    return masked(column) if tells_questions(column.name) else for_storing(column)


def _without_texts(column: Column) -> Column:
    """Hash the cells that hold a prompt, and not a name."""
    text = key_text(column, "")
    if not (is_prompt := text.str.contains(NOT_A_NAME)).any():
        return column
    return Column(column.name, text_of(masked(column)).zip_with(is_prompt, text))


MERGER = GradedKeeper()


def _is_sound(piece: StoredAnswers, extent: Extent) -> bool:
    lengths = {len(each) for each in (*piece.columns.values(), *piece.roles.values())}
    return len(lengths) == 1 and set() < set(piece.grades) <= piece.columns.keys()


Layout(
    "graded answers",
    StoredAnswers,
    dict.fromkeys(("columns", "roles"), dict[str, pl.Series])
    | dict.fromkeys(("grades", "notes"), list[str])
    | {"is_log": bool, "form": Form, "name": str, "first": int},
    _is_sound,
)
