"""A first look at the inputs: whether they hold tags or spans, and in which columns."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Settings
from tolok.core.targets import asked_in, targets_of
from tolok.io.columns.roles import NAMES, header_hints, plain
from tolok.io.columns.sequences import tag_among
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.table import Table
from tolok.io.readers.text import read_opening

LONG_OPENING = 1 << 16  # bytes
_KINDS = ("tags", "ner_tags", "spans", "entities", "ents", "labels", "tag", "ner_tag")
_EITHER = frozenset({*_KINDS, "ner", "annotations"})  # the truth in one file, and the predictions in another
OWN_NAMES = {
    "truth": _EITHER | {f"{word}_{kind}" for word in ("true", "gold") for kind in _KINDS},
    "pred": frozenset(f"{word}_{kind}" for word in ("pred", "predicted") for kind in _KINDS),
}
# A tag, or the start of a span. Files without one are left for other tasks to read in their own way.
_SIGN = re.compile(r"""\bO\b(?!')|\b[BI][-_]\w|ner_tags|start\w*\\?['"]+ ?:|\d, ?['"]+\w+['"]+[\])]""")
_COCO = r'"(?:bbox|images|category_id|segmentation)" ?:'
_BY_TOKEN = r"(?i:(balanced_)?accuracy|mcc|kappa)|.*\[(O\]|[BIESLU][-_])"  # metrics of classification
_AVERAGE = r"(?i)(micro|macro|weighted)_(f1|fbeta|precision|recall)"


def detect(inputs: Inputs, settings: Settings) -> bool:
    if settings.query_col or settings.item_col or settings.score_col or "score" in inputs.arrays:
        return False
    asks_for_tokens = any(re.match(_BY_TOKEN, each) for each in asked_in(settings))
    if any(map(has_header_and_sentences, inputs.sources)):
        return not asks_for_tokens
    has_ids = bool(settings.names or "names" in inputs.arrays or tag_among(settings.classes))
    columns = [inputs.arrays[role] for role in ("truth", "pred") if role in inputs.arrays]
    with suppress(InputError):  # whichever task it is will name the fault
        for source in inputs.sources:
            columns += _answers(source, settings, has_ids)
    if not columns:
        return False
    from tolok.tasks.spans.formats.glance import has_typed_tag, holds_entities, may_be_tokens

    if any(holds_entities(each, has_ids) for each in columns):
        return True
    if not (settings.truth_col or settings.pred_col or inputs.arrays.keys() & {"truth", "pred"}):
        _refuse_two_tasks(inputs, settings, has_ids)
    if not all(map(may_be_tokens, columns)):
        return False
    # With a token in each row, such a target would be met by tokens, though it is meant for entities.
    has_average = any(re.match(_AVERAGE, target.metric) for target in targets_of(settings))
    if has_average and any(map(has_typed_tag, columns)):
        return True
    from tolok.tasks.spans.formats.token_rows import sentence_starts

    tables = (table_in(each, settings) for each in inputs.sources if each.is_tabular)
    found = (sentence_starts(each, answer_columns(each.names, settings)) for each in tables)
    return not asks_for_tokens and any(starts is not None for starts in found)


def _refuse_two_tasks(inputs: Inputs, settings: Settings, has_ids: bool) -> None:
    """Refuse predicted entities beside a label for each sentence, since a target could mean either."""
    from tolok.tasks.spans.formats.glance import holds_entities

    def entities_in(source: Source | None, role: str) -> list[str]:
        with suppress(InputError):
            if source and source.is_tabular and (not source.path or _may_hold_entities(source, has_ids)):
                table = table_in(source, settings)
                own = [name for name in table.names if plain(name) in OWN_NAMES[role]]
                return [name for name in own if holds_entities(table[name], has_ids)]
        return []

    if inputs.pred is None or not (truth := entities_in(inputs.truth or inputs.pred, "truth")):
        return
    pred = entities_in(inputs.pred, "pred")
    if not pred and inputs.truth and (alike := entities_in(inputs.pred, "truth")):
        pred = [] if named_like("pred", table_in(inputs.pred, settings).names) else alike
    if pred:
        raise InputError(
            f"{inputs.pred.name} has entities as well as a label for each sentence. To score the entities, "
            f"give --truth-col {quoted(truth[0])} --pred-col {quoted(pred[0])}. To score the labels, name "
            "their columns in the same way."
        )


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
        return [value[name] for name in answer_columns(islice(value, 1000), settings)]
    if isinstance(value, list | tuple):  # and these may be each image's boxes
        records = [each for each in value[:: len(value) // 200 | 1] if isinstance(each, Mapping)]
        return [
            [each.get(name) for each in records] for name in answer_columns(islice(value[0], 1000), settings)
        ]
    if source.path is not None and not _may_hold_entities(source, has_ids):
        return []
    table = table_in(source, settings)
    table.load(names := table.names if len(table.names) == 1 else answer_columns(table.names, settings))
    return [table[name].values for name in names]


def answer_columns(keys: Iterable[Any], settings: Settings) -> list[str]:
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


def has_header_and_sentences(source: Source) -> bool:
    if not source.is_file or not re.search(r"\sO\s", opening := read_opening(source.name)):
        return False
    from tolok.io.readers.conll import is_conll_with_header

    return is_conll_with_header(opening)


def _may_hold_entities(source: Source, has_ids: bool) -> bool:
    if not source.is_file:
        return False
    opening = read_opening(source.name)
    if opening.count("\n") < 20:  # long texts come before their spans
        opening = read_opening(source.name, LONG_OPENING)
    return not opening or bool(not re.search(_COCO, opening) and (has_ids or _SIGN.search(opening)))
