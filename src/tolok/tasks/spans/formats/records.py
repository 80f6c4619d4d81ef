"""Entities from spans, as spaCy, Prodigy, Label Studio, doccano and the transformers pipeline write them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tolok.common.errors import InputError, quoted
from tolok.io.columns.labels import label_name
from tolok.io.readers.table import Column
from tolok.tasks.spans.entities import OUTSIDE, Entities, Sides

STARTS = ("start_char", "start_offset", "start")
ENDS = ("end_char", "end_offset", "end")
LABELS = ("label", "labels", "entity_group", "entity_type", "entity", "tag", "type")
LAST_OFFSET = 2**31 - 1

Span = tuple[int, int, str]


def read_spans(
    columns: Sequence[Column],
    sides: Sequence[list[Any]],
    names: Mapping[str, str],
    ignored: set[str],
    allows_repeats: bool,
) -> Sides:
    """True spans whose type is `ignored` are left out, with the predictions that lie within them."""
    for column, side in zip(columns, sides, strict=True):
        _require_every_task(column, side)
    truth, pred = (
        [_sentence(items, column, row, names, allows_repeats) for row, items in enumerate(side)]
        for column, side in zip(columns, sides, strict=True)
    )
    left_out = 0
    for row, spans in enumerate(truth if ignored else ()):
        gone = [span for span in spans if span[2].casefold() in ignored]
        truth[row] = [span for span in spans if span not in gone]
        pred[row] = [
            span
            for span in pred[row]
            if span in truth[row] or not any(start <= span[0] and span[1] <= end for start, end, _ in gone)
        ]
        left_out += len(gone)
    return Sides(_entities(truth), _entities(pred), None, [], left_out)


def spans_in(item: Any) -> Iterator[tuple[Any, Any, Any]]:
    """The start, end and label of each span that an item stands for. `ValueError` says why there is none."""
    if hasattr(item, "label_"):  # a Span of spaCy's
        yield item.start_char, item.end_char, item.label_
    elif not isinstance(item, Mapping):
        if not isinstance(item, list | tuple) or len(item) != 3:
            raise ValueError(f"{quoted(item)} is not a span. Give spans in every sentence, or tags in all")
        yield item[0], item[1], item[2]
    elif isinstance(item.get("result"), list):  # one annotation, or one model's answer, in Label Studio
        if item.get("was_cancelled"):
            raise ValueError("the annotation was skipped. Remove the task")
        for result in item["result"]:
            kind = str(result.get("type", "labels")) if isinstance(result, Mapping) else "labels"
            if kind == "labels":
                yield from spans_in(result)
            elif kind.endswith("labels"):  # unlike a choice or a relation, it marks something
                raise ValueError(f"{quoted(kind)} are no spans of plain text. Keep only the type 'labels'")
    else:
        record = item["value"] if isinstance(item.get("value"), Mapping) else item
        start, end, label = (_field(record, keys) for keys in (STARTS, ENDS, LABELS))
        if "index" in record and label == record.get("entity"):
            raise ValueError("these are pieces of words. Run the pipeline with an aggregation_strategy")
        for each in label if isinstance(label, list | np.ndarray) and len(label) else [label]:
            yield start, end, each


def _is_set(item: Any) -> bool:
    """Whether this is one annotation, or one model's answer, in Label Studio."""
    return isinstance(item, Mapping) and "result" in item


def _require_every_task(column: Column, side: list[Any]) -> None:
    """A task without a set of spans was never looked at, which differs from having no entity."""
    if not all(side) and _is_set(next(filter(None, side), [None])[0]):
        raise InputError(
            f"{column.where(list(map(bool, side)).index(False))}: this task was not annotated or predicted. "
            'Remove it, or give it [{"result": []}] if it has no spans.'
        )


def _field(record: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    for key in keys:
        if record.get(key) is not None:
            return record[key]
    raise ValueError(f"a span has no {keys[-1]}. Give each a start, an end and a label")


def _sentence(
    items: Any, column: Column, row: int, names: Mapping[str, str], allows_repeats: bool
) -> list[Span]:
    try:
        if len(items) > 1 and _is_set(items[0]):
            raise ValueError(f"there are {len(items)} sets of spans. Keep one annotator's, or one model's")
        spans = [_span(*each, names) for item in items for each in spans_in(item)]
        if not allows_repeats and len(set(spans)) < len(spans):
            raise ValueError("a span is listed twice. Remove the copy, or allow it with --duplicates first")
    except ValueError as error:
        raise InputError(f"{column.where(row)}: {error}.") from None
    return [span for span in dict.fromkeys(spans) if span[2] != OUTSIDE]


def _span(start: Any, end: Any, label: Any, names: Mapping[str, str]) -> Span:
    are_numbers = all(isinstance(each, int | float | np.number) for each in (start, end))
    if not (are_numbers and 0 <= start <= end <= LAST_OFFSET and start % 1 == end % 1 == 0):
        raise ValueError(
            f"a span runs from {quoted(start)} to {quoted(end)}. Give whole numbers from 0, the start first"
        )
    if not isinstance(label, str | int | np.integer) or not (name := label_name(label)):
        raise ValueError(f"{quoted(label)} is not the type of a span. Give a name such as PER")
    return int(start), int(end), names.get(name, name)


def _entities(sentences: list[list[Span]]) -> Entities:
    types = {OUTSIDE: 0}
    rows = [
        (row, start, end, types.setdefault(kind, len(types)))
        for row, spans in enumerate(sentences)
        for start, end, kind in spans
    ]
    sentence, start, end, kind = np.array(rows, np.int64).reshape(-1, 4).T
    return Entities(sentence, start, end, kind, list(types))
