"""The inputs as `Answers`, whichever form they came in."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from tolok.common.errors import InputError, quoted, suggestion
from tolok.common.settings import Settings
from tolok.io.columns.compound_ids import compound_id
from tolok.io.columns.nested import column_at
from tolok.io.columns.roles import column_listing, header_hints, plain
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.memory import check_aligned, column_of
from tolok.io.readers.table import Column, Table, table_from_columns
from tolok.tasks.graded.formats import lm_eval, promptfoo, samples, tables
from tolok.tasks.graded.formats.grades import refuse_dropping_grades, without_errored
from tolok.tasks.graded.formats.recognise import harness_of, log_of
from tolok.tasks.graded.formats.sheet import Sheet

UNNAMED = "grade"
NO_TRUTH = (
    "These are read as graded answers, which have a grade and neither a truth nor a prediction. Name the "
    "grade with --grade-col, and join another table with --attributes; or set --task."
)
WITHIN = ("", "metadata.", "doc.", "vars.", "testCase.", "namedScores.")  # where harnesses keep fields


class Answers(Struct, frozen=True):
    """Columns with a row for each answer. Grades are floats, and NaN where there is none."""

    grades: dict[str, Column]
    ids: Column | None
    variant: Column | None  # which model, prompt or filter each row is of
    trusted: Column | None
    table: Table
    attributes: dict[str, Column]  # passed beside the table
    described_by: Sequence[str]  # the table's columns that may describe a question
    notes: Sequence[str]
    is_log: bool
    asked: Sequence[tuple[str, str | None]]  # each grade's name, and its variant if only one is wanted

    @property
    def all_are_asked(self) -> bool:
        """Whether each variant owes every question an answer. A model does, but a criterion may not apply."""
        if self.variant is None:
            return False
        return not any(word in plain(self.variant.name) for word in samples.CRITERIA)

    def column(self, name: str, option: str) -> Column:
        return self.attributes[name] if name in self.attributes else named(self.table, name, option)


def answers_of(inputs: Inputs, settings: Settings) -> Answers:
    source, given = _table_and_arrays(inputs, settings)
    attributes = {name: column_of(values, name) for name, values in inputs.attributes.items()}
    sheet = _sheet(source, given, inputs, settings)
    table, trusted = sheet.table, given.get("trusted")
    asked: list[tuple[Column, str | None]]
    if "grade" in given:
        asked, errored = [(given["grade"], None)], None
    else:
        names = [inputs.column] if inputs.column else inputs.model_columns[:1] or settings.grade_col or [""]
        asked, errored = [each for name in names for each in _grades_named(name, sheet)], sheet.errored
    grades = {column.name: column for column, _ in asked}
    if settings.trusted_col:
        trusted = named(table, settings.trusted_col, "--trusted-col")
    if trusted is not None and trusted.name in grades:
        raise InputError(f"{trusted.label} is given as both the judge's grade and the trusted one.")
    check_aligned(*given.values(), *attributes.values(), Column(table.name, range(len(table))))
    used = {*grades, *_grade_columns(table, inputs, settings), sheet.ids and sheet.ids.name}
    others = [] if sheet.is_log else [name for name in table.names if name not in used]
    sheet = _with_questions(sheet, others, inputs, settings)
    if errored is not None and settings.ungraded == "skip" and not sheet.is_log:
        for column in grades.values():
            refuse_dropping_grades(column, errored)
    return Answers(
        grades={name: without_errored(each, errored, not sheet.is_log) for name, each in grades.items()},
        ids=sheet.ids,
        variant=sheet.variant,
        trusted=trusted and without_errored(trusted),
        table=table,
        attributes=attributes,
        described_by=[name for name in others if sheet.ids is None or name != sheet.ids.name],
        notes=sheet.notes,
        is_log=sheet.is_log,
        asked=[(column.name, variant) for column, variant in asked],
    )


def _with_questions(sheet: Sheet, names: list[str], inputs: Inputs, settings: Settings) -> Sheet:
    """Find each row's question and variant among these columns, and refuse rows that are no samples."""
    table, ids, notes = sheet.table, sheet.ids, sheet.notes
    if ids is None and not inputs.partial and (ids := samples.sampled_questions(table, names)):
        names, notes = [name for name in names if name != ids.name], [*notes, tables.named_by(ids)]
    variant = sheet.variant or samples.variant_of(table, names, ids)
    if ids is not None and not settings.id_col and "id" not in inputs.arrays:
        samples.refuse_reused_ids(table, names, ids, variant is not None)
    if ids is not None and not (sheet.is_log and settings.id_col):
        samples.refuse_models_as_parts(table, names, ids, variant)
    return replace(sheet, ids=ids, variant=variant, notes=notes)


def found_in(table: Table, path: str) -> Column | None:
    return next((found for start in WITHIN if (found := column_at(table, start + path)) is not None), None)


def named(table: Table, path: str, option: str) -> Column:
    if (found := found_in(table, path)) is not None:
        return found
    raise InputError(
        f"{table.name} has no column {quoted(path)} ({option}).{suggestion(path, table.names)} "
        f"Its columns are {column_listing(table.names)}."
    )


def _table_and_arrays(inputs: Inputs, settings: Settings) -> tuple[Source | None, dict[str, Column]]:
    """The one table, if there is one, and the arrays by role."""
    given = {role: column_of(values, role) for role, values in inputs.arrays.items()}
    tabular = [each for each in inputs.sources if each.is_tabular or isinstance(each.value, Sheet)]
    bare = [each for each in inputs.sources if not any(each is own for own in tabular)]
    bare = bare[-1:] if inputs.is_rival else bare  # after the first model's grades
    grades = len(bare) + ("grade" in given)
    names_others = settings.truth_col or (settings.pred_col and not inputs.model_columns)
    if len(tabular) > 1 or grades > 1 or names_others or given.keys() & {"truth", "pred", "score"}:
        raise InputError(NO_TRUTH)
    if not tabular and not grades:
        raise InputError("There are no grades. Pass them as grade=, or a table as data=.")
    if bare:
        given["grade"] = column_of(bare[0].value, UNNAMED)
    return next(iter(tabular), None), given


def _sheet(source: Source | None, given: dict[str, Column], inputs: Inputs, settings: Settings) -> Sheet:
    if source is None:
        if settings.id_col and "id" not in given:
            raise InputError(f"The ids are in the column {quoted(settings.id_col[0])}. Pass them as id=.")
        return Sheet(table_from_columns("the answers", {UNNAMED: given["grade"]}), ids=given.get("id"))
    if isinstance(source.value, Sheet):  # from parts
        return source.value
    if (key := f"graded {source.name}") not in inputs.cache:
        inputs.cache[key] = _of_harness(source, settings)
    sheet = inputs.cache[key]
    table = sheet.table if sheet else source.table()
    if not len(table):
        raise InputError(f"{table.name} has no rows.")
    parts = [named(table, name, "--id-col") for name in settings.id_col]
    ids = compound_id(parts) if len(parts) > 1 else next(iter(parts), given.get("id"))
    if sheet:
        return sheet if ids is None else replace(sheet, ids=ids)
    return tables.sheet_of(table, settings, ids, _grade_columns(table, inputs, settings))


def _grade_columns(table: Table, inputs: Inputs, settings: Settings) -> set[str]:
    """The columns that were named as holding any model's grades."""
    names = (*settings.grade_col, *inputs.model_columns, settings.baseline_col, settings.trusted_col)
    return {found for name in names if name and (found := table.find(name))}


def _of_harness(source: Source, settings: Settings) -> Sheet | None:
    if (log := log_of(source)) == "Inspect":
        from tolok.tasks.graded.formats.inspect_logs import read_log

        return read_log(source.value, bool(settings.grade_col))
    if log:
        return promptfoo.read_output(source.value)
    table = source.table(header_hints(settings) | set(tables.USUAL_GRADES))
    if (harness := harness_of(table)) == "lm-eval":
        return lm_eval.sheet_of(table, bool(settings.id_col))
    return harness and promptfoo.sheet_of(table)


def _grades_named(asked: str, sheet: Sheet) -> list[tuple[Column, str | None]]:
    """What a `--grade-col` stands for: a column, a harness's variant, or both with a comma between."""
    table, (name, _, variant) = sheet.table, asked.partition(",")
    if asked and (column := found_in(table, asked)) is not None:
        return [(column, None)]
    if variant:
        return [(named(table, name.strip(), "--grade-col"), variant.strip())]
    if asked and (sheet.variant is None or asked not in map(str, sheet.variant.values)):
        return [(named(table, asked, "--grade-col"), None)]
    if not sheet.grades:
        raise InputError(f"Name the grade with --grade-col. The columns are {column_listing(table.names)}.")
    return [(table[name], asked or None) for name in sheet.grades]
