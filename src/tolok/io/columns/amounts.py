"""Refuse to infer classes where the truth may be amounts that are not written as bare numbers."""

import re

from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import spelled
from tolok.io.readers.table import Column

GLANCE = 200
FEW = 20
_NUMBER = r"-?\d+(?:\.\d+)?"
# Shapes, with # for each number.
_WITH_FRACTION = r"(?:.*[(\[{=:\s])?#[^#]*"  # Some(3.5), 3.5 kg
_WITH_UNIT = r"(?:# days?,? )?#:#(?::#)?|# ?[^\W\d_]+"  # 0:03:20, 12 days


def refuse_amounts_in_text(truth: Column) -> None:
    """Labels that differ only in their numbers, and seldom repeat, may be amounts."""
    cells = [spelled(cell) or "" for cell in truth.values[:: len(truth) // GLANCE | 1]]
    different = set(cells) - {""}
    if len(different) <= max(2, len(cells) / 2):
        return
    shapes = {re.sub(_NUMBER, "#", cell) for cell in different}
    has_fraction = any(re.search(r"\d\.\d", cell) for cell in different)
    if has_fraction and len(shapes) == 1 and re.fullmatch(_WITH_FRACTION, min(shapes)):
        raise _classes_or_amounts(truth, min(different), "multiclass")
    is_varied = has_fraction or len(different) > FEW
    if is_varied and len(shapes) <= 3 and all(re.fullmatch(_WITH_UNIT, shape) for shape in shapes):
        raise _classes_or_amounts(truth, min(different), "multiclass")


def refuse_amounts_in_lists(truth: Column) -> None:
    """Refuse lists of fractions, which are no sets of labels unless the user says so."""
    for cell in truth.values[:GLANCE]:
        text = str(cell.to_list() if hasattr(cell, "to_list") else cell)
        if re.search(r"\d\.\d*[1-9]", text) and re.fullmatch(r"[-+\d.e,\s\[\]()]+", text):
            raise _classes_or_amounts(truth, text, "multilabel")


def _classes_or_amounts(truth: Column, example: str, task: str) -> InputError:
    return InputError(
        f"Cells such as {quoted(example)} in {truth.label} could be classes or amounts. "
        f"Write an amount as one bare number, or say that these are classes with --task {task}."
    )
