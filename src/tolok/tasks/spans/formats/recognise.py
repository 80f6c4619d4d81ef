"""A first look at the inputs: whether they hold tags or spans, and in which columns."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.columns.roles import NAMES, header_hints, plain
from tolok.io.columns.sequences import tag_among
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.table import Column, Table
from tolok.io.readers.text import read_opening
from tolok.tasks.spans.formats.cells import cells_of, is_single, is_span, items_of
from tolok.tasks.spans.formats.records import spans_in

GLANCE = 200  # sentences
LONG_OPENING = 1 << 16  # bytes
_KINDS = ("tags", "ner_tags", "spans", "entities", "ents", "labels")
_EITHER = frozenset({*_KINDS, "ner", "annotations"})  # the truth in one file, and the predictions in another
OWN_NAMES = {
    "truth": _EITHER | {f"{word}_{kind}" for word in ("true", "gold") for kind in _KINDS},
    "pred": frozenset(f"{word}_{kind}" for word in ("pred", "predicted") for kind in _KINDS),
}
# A tag, or the start of a span. Files without one are left for other tasks to read in their own way.
_SIGN = re.compile(r"""\bO\b(?!')|\b[BI][-_]\w|ner_tags|start\w*\\?['"]+ ?:|\d, ?['"]+\w+['"]+[\])]""")
_COCO = re.compile(r'"(?:bbox|images)" ?:')


def detect(inputs: Inputs, settings: Settings) -> bool:
    if settings.query_col or settings.item_col or settings.score_col or "score" in inputs.arrays:
        return False
    has_ids = bool(settings.names or "names" in inputs.arrays or tag_among(settings.classes))
    columns = [inputs.arrays[role] for role in ("truth", "pred") if role in inputs.arrays]
    with suppress(InputError):  # whichever task it is will name the fault
        for source in inputs.sources:
            columns += _answers(source, settings, has_ids)
    return any(_holds_entities(each, has_ids) for each in columns)


def table_in(source: Source, settings: Settings) -> Table:
    return source.table(header_hints(settings).union(*OWN_NAMES.values()))


def named_like(role: str, names: Iterable[str]) -> list[str]:
    """The names that are usual for the truth or the prediction in any task, or else in this one."""
    found = ([name for name in names if plain(name) in usual[role]] for usual in (NAMES, OWN_NAMES))
    return next(filter(None, found), [])


def _answers(source: Source, settings: Settings, has_ids: bool) -> list[Any]:
    """The columns of a source that may be the truth or the predictions."""
    value = source.value
    if not source.is_tabular:
        return [value]
    if isinstance(value, Mapping):  # it may be a list for each of many users, which is no table
        return [value[name] for name in _candidates(islice(value, 1000), settings)]
    if isinstance(value, list | tuple):  # and these may be each image's boxes
        records = [each for each in _sample(value) if isinstance(each, Mapping)]
        return [
            [each.get(name) for each in records] for name in _candidates(islice(value[0], 1000), settings)
        ]
    if source.path is not None and not _may_hold_entities(source, has_ids):
        return []
    table = table_in(source, settings)
    table.load(names := _candidates(table.names, settings))
    return [table[name].values for name in names]


def _candidates(keys: Iterable[Any], settings: Settings) -> list[str]:
    names = [key for key in keys if isinstance(key, str)]
    if any(plain(name).endswith(("box", "boxes")) for name in names):  # then the labels are a detector's
        names = [name for name in names if "label" not in plain(name)]
    return [
        name
        for role, chosen in (("truth", settings.truth_col), ("pred", settings.pred_col))
        for name in (
            [own for own in names if plain(own) == plain(chosen)] if chosen else named_like(role, names)
        )
    ]


def _may_hold_entities(source: Source, has_ids: bool) -> bool:
    if not (os.path.isfile(source.name) or source.name == "-"):
        return False
    opening = read_opening(source.name)
    if opening.count("\n") < 20:  # long texts come before their spans
        opening = read_opening(source.name, LONG_OPENING)
    return not opening or (not _COCO.search(opening) and (has_ids or bool(_SIGN.search(opening))))


def _sample(values: Any) -> list[Any]:
    """Cells from all over a column, since many sentences in a row may have no entity."""
    values = values.values if isinstance(values, Column) else values
    with suppress(TypeError, LookupError):
        return cells_of(getattr(values, "iloc", values)[:: len(values) // GLANCE | 1])
    return []


def _holds_entities(values: Any, has_ids: bool) -> bool:
    if getattr(getattr(values, "dtype", None), "kind", "O") in "biuf" and not has_ids:
        return False
    sentences = list(_lists(_sample(values)))
    items = [item for each in sentences for item in each[:GLANCE]]
    if not items:
        return False
    if is_span(items[0]):
        with suppress(ValueError):
            return any(isinstance(span[2], str) for item in items[:GLANCE] for span in spans_in(item))
        return isinstance(items[0], Mapping) and items[0].keys() >= {"entity", "start", "end"}
    names = set(map(str, items if has_ids else (each for each in items if isinstance(each, str))))
    tags = {name for name in names if not name.removeprefix("-").isdigit()}
    if not tags:  # ids, unless they are a matrix of 0 and 1
        return has_ids and (len(set(map(len, sentences))) > 1 or not names <= {"0", "1"})
    if tags == {"O"}:
        return len(items) > len(sentences)
    return bool(tag_among(tags)) and any(tag[0] in "BIO" for tag in tags)  # S-1 and L-1 may be shirts


def _lists(cells: list[Any]) -> Iterator[Any]:
    for cell in (each for each in cells if not isinstance(each, int | float)):
        with suppress(ValueError, RecursionError):
            if not is_single(cell, items := items_of(cell)):
                yield items
