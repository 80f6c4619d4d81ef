"""Encode the labels of the truth and the predictions, as far as the settings vouch for them."""

from tolok.columns.cells import first_row
from tolok.columns.label_checks import PADDING
from tolok.columns.labels import Labels, encode_label_sets, encode_labels, label_name
from tolok.common.errors import InputError
from tolok.readers.table import Column
from tolok.settings import Settings
from tolok.tasks.classification.task import Classification
from tolok.tasks.rows import Rows


def read_labels(rows: Rows, settings: Settings, multilabel: bool, like: Classification | None) -> Labels:
    columns = [rows.truth] if rows.pred is None else [rows.truth, rows.pred]
    named = [label_name(name) for name in (*settings.classes, settings.positive) if name]
    named += like.classes if like else ()
    if multilabel:
        headers = [name for column in rows.scores for name in column.headers or [column.name]]
        return encode_label_sets(*columns, named=[*named, *headers])
    labels = encode_labels(*columns, any_words=settings.task == "multiclass")
    if PADDING in labels.names and PADDING not in named:
        _refuse_padding(rows.truth, labels)
    return labels


def _refuse_padding(truth: Column, labels: Labels) -> None:
    """-100 marks what a loss ignores. On a scale such as -100, -50, 0 or -100, 0, 100 it is a class."""
    others = set(labels.names) - {PADDING, "-1"}
    if any(name[0] == "-" for name in others) or ("100" in others and others <= {"0", "50", "100"}):
        return
    padded = labels.codes[0] == labels.names.index(PADDING)
    if padded.any():
        raise InputError(
            f"{truth.where(first_row(padded))}: -100 usually marks padding, and would count as a class. "
            "Leave those rows out with --ignore-label -100. If it is a class, list it in classes; if these "
            "are amounts, use --task regression."
        )
