"""Encode the labels of the truth and the predictions, as far as the settings vouch for them."""

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.io.columns.cells import first_row
from tolok.io.columns.label_sets import encode_label_sets
from tolok.io.columns.labels import Labels, encode_labels, label_name
from tolok.io.columns.sequences import PADDING, PADS
from tolok.tasks.classification.task import Classification
from tolok.tasks.rows.columns import Rows


def read_labels(rows: Rows, settings: Settings, multilabel: bool, like: Classification | None) -> Labels:
    columns = [rows.truth] if rows.pred is None else [rows.truth, rows.pred]
    named = [label_name(name) for name in (*settings.classes, settings.positive) if name]
    named += like.classes if like else ()
    if multilabel:
        headers = [name for column in rows.scores for name in column.headers or [column.name]]
        return encode_label_sets(
            *columns, named=[*named, *headers], sparse=rows.pred is not None and not rows.scores
        )
    labels = encode_labels(*columns, any_words=settings.task == "multiclass")
    for pad in sorted(PADS.intersection(labels.names).difference(named)):
        padded = labels.codes[0] == labels.names.index(pad)
        if padded.any() and not (pad == PADDING and _is_scale(labels.names)):
            option = pad if pad == PADDING else quoted(pad)
            raise InputError(
                f"{rows.truth.where(first_row(padded))}: {option} usually marks padding, and would count as a"
                f" class. Leave those rows out with --ignore-label {option}. If it is a class, list it in"
                " classes; if these are amounts, use --task regression."
            )
    return labels


def _is_scale(names: tuple[str, ...]) -> bool:
    """Whether -100 is one step of a scale, such as -100, -50, 0 or -100, 0, 100."""
    others = set(names) - {PADDING, "-1"}
    has_negatives = any(name[0] == "-" and name[1:].isdigit() for name in others)
    return has_negatives or ("100" in others and others <= {"0", "50", "100"})
