"""Turn the inputs into sentences."""

import numpy as np

from tolok.common.errors import InputError, listing
from tolok.common.settings import Settings
from tolok.io.columns.labels import label_name
from tolok.io.inputs import Inputs
from tolok.tasks.rows.columns import RowView, weights_of
from tolok.tasks.rows.left_out import LeftOut
from tolok.tasks.spans.cases import Sentences, Spans
from tolok.tasks.spans.entities import classes_of, match
from tolok.tasks.spans.formats.columns import rows_of, sides_of
from tolok.tasks.spans.formats.tag_names import names_of
from tolok.tasks.spans.formats.tags import type_of


def read(inputs: Inputs, settings: Settings, name: str) -> Sentences:
    rows, names = rows_of(inputs, settings), names_of(inputs, settings)
    sides = sides_of(rows, settings, names)
    listed = set(map(type_of, names.values()))
    tags = [names.get(each, each) for each in map(label_name, settings.ignore_label)]
    ignored = {type_of(spelled).casefold() for tag in tags for spelled in (tag, tag.upper())}
    declared = classes_of([each for each in listed if each.casefold() not in ignored])[1:]
    classes = classes_of([*declared, *sides.truth.types, *sides.pred.types])
    if names and (unknown := set(classes[1:]) - listed):
        raise InputError(f"--classes or --names lack the entity types {listing(sorted(unknown))}. Add them.")
    task = Spans(
        name=name,
        settings=settings,
        classes=classes,
        declared=declared,
        ignored=tuple(sorted(ignored)),
        prefixes=sides.prefixes,
        notes=list(rows.notes),
        left_out=LeftOut(ignored=sides.ignored),
    )
    return Sentences(
        task=task,
        view=RowView(rows),
        truth=np.bincount(sides.truth.sentence, minlength=len(rows.truth)),
        matches=match(sides.truth, sides.pred, classes),
        tokens=sides.tokens,
        weight=weights_of(rows.weight),
    )
