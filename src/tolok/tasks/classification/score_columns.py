"""Find the score columns that nobody named: one for each class, or one beside the predicted labels."""

from tolok.common.errors import InputError, listing
from tolok.common.settings import Settings
from tolok.io.columns.cells import holds_lists
from tolok.io.columns.labels import Labels
from tolok.io.columns.roles import CONFIDENCE, column_listing, plain
from tolok.io.columns.wrappers import bare
from tolok.io.readers.table import Column
from tolok.tasks.classification.class_columns import class_columns, refuse_missing_class
from tolok.tasks.classification.column_families import class_key, families_of
from tolok.tasks.classification.conventions import CONVENTIONAL
from tolok.tasks.classification.spare_columns import Spare, are_shares, are_whole
from tolok.tasks.classification.task import Classification
from tolok.tasks.rows.columns import Rows


def score_columns(
    rows: Rows, labels: Labels, settings: Settings, notes: list[str], like: Classification | None
) -> tuple[Column, ...]:
    """Nothing, if the rows have their scores already or have only labels."""
    if not rows.tables or rows.is_one_column:
        return ()
    table, spare = rows.tables[-1], Spare(rows, settings)
    is_answered = rows.pred is not None or bool(rows.scores)
    if like is not None and all(map(table.find, like.score_columns)) and (is_answered or like.score_columns):
        names = [str(table.find(name)) for name in like.score_columns]
    elif len(rows.scores) > 1:
        refuse_missing_class(rows, labels, spare)
        return ()
    elif not spare.names or (rows.scores and (settings.score_col or holds_lists(rows.scores[0]))):
        names = []
    else:
        names = class_columns(rows, labels, spare, notes)
        names = names or ([] if rows.scores else _single(rows, labels, spare, settings))
    if not names and not is_answered:
        raise InputError(
            f"{table.name} has no column that looks like a prediction or a score. Name one with --pred-col "
            f"or --score-col (repeated, one score per class). The columns are {column_listing(table.names)}."
        )
    if len(names) > 1:
        notes.append(
            f"The columns that are named after the classes are read as their scores: {column_listing(names)}."
        )
    elif names:
        notes.append(f"The score is {listing(names)}.")
    table.load(names)
    return tuple(bare(table[name], notes) for name in names)


def _single(rows: Rows, labels: Labels, spare: Spare, settings: Settings) -> list[str]:
    """The positive class's probability, such as prob_1, or the confidence of the predicted label."""
    if labels.codes[0].ndim == 2:
        return []
    keys = set(map(class_key, labels.names))
    positives = (
        [class_key(settings.positive)]
        if settings.positive
        else [b for a, b in CONVENTIONAL if keys <= {a, b}]
    )
    families = [
        each
        for each in families_of(spare.names)
        if each.is_marked and len(each.columns) == 1 and len(keys) <= 2
    ]
    names = [name for each in families for key, name in each.columns.items() if key in positives]
    names = [
        name
        for name in dict.fromkeys(names)
        if are_shares(values := spare.numbers(name)) and not are_whole(values)
    ]
    if not names and rows.pred is not None:
        least = 0.5 if len(keys) <= 2 else 1e-9
        names = [
            name
            for name in spare.names
            if plain(name) in CONFIDENCE and are_shares(spare.numbers(name), least)
        ]
    return names if len(names) == 1 else []
