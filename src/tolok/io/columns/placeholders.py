"""Words that stand for "no labels" in a column of label sets, such as none."""

import re
from collections.abc import Collection

import numpy as np

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import distinct, first_row
from tolok.io.columns.labels import label_name
from tolok.io.readers.table import Column

Members = tuple[Ints, Column]  # every label of every row: its row, and the label

_OFTEN_LABELS = ("empty", "nothing", "kosong")
_NO_LABELS = re.compile(
    rf"[(<\[_]*(?:none|nil|{'|'.join(_OFTEN_LABELS)}|tidak[ _]ada|-+|\u2013|\u2014|\u2205|character\(0"
    r"|no[ _-]?(?:label|tag|class|prediction|match)s?)[)>\]_]*\.?",
    re.IGNORECASE,
)


def without_placeholders(
    members: list[Members], named: Collection[str], truth_is_listed: bool
) -> tuple[list[Members], list[str]]:
    """Drop such a word where it is alone in its row, with a note. The truth comes first.

    The word is a label if it is among the `named`, or if the truth has it in a list or beside another label.
    """
    kept, notes, labels = [], [], set()
    for at, (rows, cells) in enumerate(members):
        codes, values = distinct(cells, len(cells))
        keep = np.ones(len(rows), bool)
        for code, word in enumerate(map(label_name, values)):
            if word.casefold() in labels or not _NO_LABELS.fullmatch(word):
                continue
            own = codes == code
            accompanied = own & (np.bincount(rows)[rows] > 1)
            is_used = at == 0 and (truth_is_listed or accompanied.any() or word.casefold() in _OFTEN_LABELS)
            if is_used or _is_named(word, named):
                labels.add(word.casefold())
                notes.append(f"{quoted(word)} in {cells.label} is read as a label; [] would mean no labels.")
            elif accompanied.any():
                raise InputError(
                    f"{cells.where(first_row(accompanied))}: {quoted(word)} stands beside a label, and is no"
                    " label in the truth. Take it out, or list it in classes if it is one."
                )
            else:
                keep &= ~own
                notes.append(f"{quoted(word)} in {cells.label} is read as no labels.")
        kept.append((rows, cells) if keep.all() else (rows[keep], cells.take(keep)))
    return kept, list(dict.fromkeys(notes))


def _is_named(word: str, names: Collection[str]) -> bool:
    """Whether a name is the word, or holds it as p_none does."""
    pattern = re.compile(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", re.IGNORECASE)
    return any(map(pattern.search, names))
