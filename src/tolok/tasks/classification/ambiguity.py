"""Rows that could be read in a second way, with another result."""

import re

import numpy as np

from tolok.common.errors import InputError, quoted
from tolok.core.shared_findings import FEW_CASES
from tolok.io.columns.label_sets import holds_label_sets
from tolok.io.columns.sequences import is_sequence
from tolok.io.inputs import Inputs
from tolok.tasks.classification.cases import Classified
from tolok.tasks.rows.columns import Rows

_SEPARATOR = re.compile(r"[;|]")


def joined_labels(names: tuple[str, ...], source: str) -> list[str]:
    """Look for labels that may be several.

    A label such as 'a;b' may be two. That gets a note, or an error if 'a' is a label by itself too.
    """
    joined = [name for name in names if ";" in name or "|" in name]
    known = set(names)
    for name in names:
        if _may_be_several(name, known):
            raise InputError(
                f"{quoted(name)}, in {source} or its predictions, could be several labels or one. "
                "Say which with --task multilabel or --task multiclass."
            )
    return [f"{quoted(joined[0])} is read as one class; --task multilabel would split it."] if joined else []


def _may_be_several(name: str, known: set[str]) -> bool:
    if is_sequence(name):
        return True
    if ";" in name or "|" in name:
        return any(part.strip() in known for part in _SEPARATOR.split(name))
    if "," not in name:
        return False
    if name.startswith("[") and name.endswith("]"):  # a list, unless it is an interval such as [0, 10]
        return any(map(str.isalpha, name.replace("Inf", "").replace("inf", "").replace("e+", "")))
    return all(part.strip() in known for part in name.split(","))  # one class may well have a comma


def refuse_empty_rows(inputs: Inputs, rows: Rows) -> None:
    """Refuse empty rows that may be cases.

    In a file of nothing but sets of labels, an empty row may be a case that has none.
    """
    if rows.pred is None or holds_label_sets(rows.truth):
        return
    for table in (source.table() for source in inputs.sources if source.is_tabular):
        only_labels = set(table.names) <= {rows.truth.name, rows.pred.name}
        if only_labels and table.empty_line and (line := table.empty_line()):
            raise InputError(
                f"{table.name}, line {line}: this could be an empty row, or a case without labels. "
                "Write [] for no labels, add a column of ids, or remove the row."
            )


def refuse_copy_of_truth(cases: Classified) -> None:
    """Refuse predictions that may be the truth.

    Labels named like the truth, and always right where their own scores are not, may be a copy.
    """
    rows, truth, score = cases.view.rows, cases.truth, cases.score
    if rows.pred is None or score is None or rows.pred.name.casefold() != rows.truth.name.casefold():
        return
    if cases.task.threshold is not None or len(truth) < FEW_CASES or not (truth == cases.pred).all():
        return
    if score.ndim == 2:
        explained = np.array_equal(truth, score >= 0.5 if truth.ndim == 2 else score.argmax(axis=1))
    else:
        low, high = sorted((score[truth == 0], score[truth == 1]), key=lambda part: part.min(initial=np.inf))
        explained = len(cases.task.classes) > 2 or low.max(initial=-np.inf) < high.min(initial=np.inf)
    if not explained:
        raise InputError(
            f"{rows.pred.label} equals the truth in every row, although the scores beside it do not. If it "
            "is a copy of the truth, take it out or leave out --truth. If it is the model's answer, name it "
            "with --pred-col."
        )
