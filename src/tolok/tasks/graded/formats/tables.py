"""Any other table of grades, whose columns are known by their names."""

from collections.abc import Sequence

import numpy as np

from tolok.common.arrays import Bools, Ints
from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.columns.cells import MISSING, distinct, first_row, text_of
from tolok.io.columns.compound_ids import compound_id
from tolok.io.columns.hashes import MASK, repeats
from tolok.io.columns.joined import file_numbers
from tolok.io.columns.keys import encode_keys, key_text
from tolok.io.columns.nested import is_nested
from tolok.io.columns.numbers import kind_of
from tolok.io.columns.roles import plain
from tolok.io.readers.table import Column, Table, folded
from tolok.tasks.graded.formats.grades import ERROR_STATES
from tolok.tasks.graded.formats.sheet import Sheet
from tolok.tasks.rows.stacked import RUN_NAMES, refuse_mixed_splits

# The first of these that a table has names its questions.
IDS = "question_id problem_id qid query_id id task_id doc_id example_id instance_id item_id test_id case_id"
QUESTIONS = ("question", "problem", "query", "input")
TEST_SETS = ("dataset", "benchmark", "task", "subset", "subject")
ID_NAMES = tuple(map(folded, (*IDS.split(), *QUESTIONS, "sample_id")))
# Rows of one question that differ in one of these are not samples of one thing.
CRITERIA = ("metric", "scorer", "criterion", "evaluator", "judge")
_VARIANTS = ("provider", "variant", "version", "llm", "engine", "filter", "temperature", *CRITERIA)
SAMPLES = ("run", "epoch", "seed", "rep")
SAMPLE_NAMES = (*SAMPLES, "sample", "trial", "repeat", "attempt")
VARIANT_NAMES = {name for name in RUN_NAMES if not name.startswith(SAMPLES)}
VARIANT_NAMES |= {word + end for word in _VARIANTS for end in ("", "_name", "_id")}
VARIANT_NAMES -= {"judge"}  # it holds the judge's grades or reasons as often as its name
PROMPT_NAMES = {
    word + end for word in ("prompt", "template", "system") for end in ("", "_name", "_id", "_version")
}
MOST_VARIANTS, MOST_PROMPTS = 100, 10
NO_NAME = rf"\s.*\s|.{{60}}|[^ -~]|\?|^{MASK}"  # a sentence, or a text that was hashed
ERRORS = ("error", "errored", "exception", "error_message")
NO_ERROR = {each.lower() for each in MISSING} | {"false", "no", "0", "ok", "[]", "{}"}
USUAL_GRADES = ("grade", "score", "passed", "pass", "correct", "is_correct", "success")


def sheet_of(table: Table, settings: Settings, ids: Column | None, grades: set[str]) -> Sheet:
    """`grades` are the columns that are known to hold those, and `ids` are given if the user named them."""
    names = [name for name in table.names if name not in grades]
    refuse_mixed_splits(table, grades, settings)
    notes = list(table.notes)
    if ids is None and (ids := _ids(table, names)) is not None:
        notes.append(named_by(ids))
    usual = [name for name in names if plain(name) in USUAL_GRADES]
    return Sheet(table, usual[:1] * (len(usual) == 1), ids, None, _errored(table, names), notes)


def named_by(ids: Column) -> str:
    return f"The questions are named by {quoted(ids.name)}."


def _ids(table: Table, names: list[str]) -> Column | None:
    found = [name for usual in ID_NAMES for name in names if folded(name) == usual]
    while found and is_nested(first := table[found[0]]):
        del found[0]
    if not found:
        return None
    others = [name for name in found[1:] if folded(name) in map(folded, IDS.split())]
    if folded(found[0]) == "id" and others and repeats(first):
        raise InputError(
            f"In {table.name}, {quoted(found[0])} and {quoted(others[0])} could each name the question. "
            "Choose with --id-col, and repeat it if they do so together."
        )
    return first


def may_be_variant(name: str) -> bool:
    return plain(name) in VARIANT_NAMES or plain(name) in PROMPT_NAMES


def tells_questions(name: str) -> bool:
    return plain(name) in (*QUESTIONS, "prompt", *TEST_SETS)


def variant_of(table: Table, names: Sequence[str], ids: Column | None) -> Column | None:
    """The model, prompt or criterion of each row, where a question has rows of several."""
    candidates = [name for name in names if may_be_variant(name)]
    if ids is not None and not repeats(ids):  # they number the rows, so only a text can name the question
        candidates = [name for name in candidates if plain(name) != "prompt"]
        if not candidates or (ids := sampled_questions(table, names)) is None:
            return None
    parts = []
    for name in candidates:
        most = MOST_PROMPTS if plain(name) in PROMPT_NAMES else MOST_VARIANTS
        if is_nested(table[name]) or (codes := distinct(table[name], most)[0]) is None or not codes.any():
            continue
        question = np.zeros_like(codes) if ids is None else encode_keys(ids, missing="")[0].codes
        if (ids is not None or repeats(table[name])) and _unlike_first(question, codes).any():
            parts.append(_short(table[name], codes))
    return compound_id(parts, "none") if parts else None


def refuse_reused_ids(table: Table, names: Sequence[str], ids: Column, has_variants: bool) -> None:
    """Refuse one id for two questions, as when each of several test sets is numbered from 1."""
    if not repeats(ids):
        return
    question = encode_keys(ids)[0].codes
    for name in filter(tells_questions, names):
        if is_nested(column := table[name]) or (has_variants and plain(name) == "prompt"):
            continue
        text = key_text(column, "")
        filled = np.flatnonzero((text != "").to_numpy())
        if (differs := _unlike_first(question[filled], text.hash().to_numpy()[filled])).any():
            raise InputError(
                f"{column.where(filled[first_row(differs)])} differs from an earlier row with the same id. "
                "If these are two questions, repeat --id-col for each column that tells them apart. If they "
                "are samples of one, name its id with --id-col."
            )


def refuse_models_as_files(table: Table, ids: Column) -> None:
    """Refuse files that answer the same questions, unless a column says that they are samples."""
    files = file_numbers(table)
    if files is None or any(plain(name).removesuffix("_id") in SAMPLE_NAMES for name in table.names):
        return
    if (is_again := _unlike_first(encode_keys(ids)[0].codes, files)).any():
        raise InputError(
            f"{ids.where(first_row(is_again))} answers a question that an earlier file answers too. If the "
            "files are two models, use `tolok compare`. If they are samples of one, add a column `sample`."
        )


def sampled_questions(table: Table, names: Sequence[str]) -> Column | None:
    """A column of questions or prompts that are too many to be templates, and each have several rows."""
    for name in names:
        if plain(name) in (*QUESTIONS, "prompt_id", "prompt") and not is_nested(column := table[name]):
            counts = key_text(column, "").unique_counts().to_numpy()
            if len(counts) > MOST_PROMPTS and counts.min() > 1:
                return column
    return None


def _unlike_first(question: Ints, codes: Ints) -> Bools:
    """Whether each row's code differs from that of its question's first row."""
    first = np.empty(question.max(initial=0) + 1, codes.dtype)
    first[question[::-1]] = codes[::-1]
    return first[question] != codes


def _short(column: Column, codes: Ints) -> Column:
    """Number the texts of prompts, which are no names and stay out of reports."""
    text = text_of(column)
    if plain(column.name) not in PROMPT_NAMES or not text.str.contains(NO_NAME).any():
        return column
    names = np.array([f"{column.name} {at + 1}" for at in range(codes.max() + 1)], object)
    return Column(column.name, names[codes], column.origin)


def _errored(table: Table, names: list[str]) -> Bools:
    errored = np.zeros(len(table), bool)
    for name in (name for name in names if plain(name) in (*ERRORS, "status")):
        is_status = plain(name) == "status"
        if is_nested(column := table[name]):  # such as a type and a message
            errored |= [not is_status and cell is not None and len(cell) > 0 for cell in column.values]
        elif kind_of(column) != "fraction":  # otherwise it is the size of an error
            text = text_of(column).str.to_lowercase().fill_null("")
            errored |= (text.is_in(ERROR_STATES) if is_status else ~text.is_in(NO_ERROR)).to_numpy()
    return errored
