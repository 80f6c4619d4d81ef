"""Any other table of grades, whose columns are known by their names."""

import numpy as np

from tolok.common.arrays import Bools
from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.columns.cells import MISSING, text_of
from tolok.io.columns.hashes import repeats
from tolok.io.columns.nested import is_nested
from tolok.io.columns.numbers import kind_of
from tolok.io.columns.roles import plain
from tolok.io.readers.table import Column, Table, folded
from tolok.tasks.graded.formats.grades import ERROR_STATES
from tolok.tasks.graded.formats.samples import QUESTIONS
from tolok.tasks.graded.formats.sheet import Sheet
from tolok.tasks.rows.stacked import refuse_mixed_splits

# The first of these that a table has names its questions.
IDS = "question_id problem_id qid query_id id task_id doc_id example_id instance_id item_id test_id case_id"
ID_NAMES = tuple(map(folded, (*IDS.split(), *QUESTIONS, "sample_id")))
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
