"""Whether a column holds tags or spans, by a sample of its cells."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from tolok.io.columns.sequences import PADS, tag_among
from tolok.io.readers.table import Column
from tolok.tasks.spans.formats.cells import cells_of, is_single, is_span, items_of
from tolok.tasks.spans.formats.records import spans_in

GLANCE = 200  # sentences


def sample(values: Any) -> list[Any]:
    """Cells from all over a column, since many sentences in a row may have no entity."""
    values = values.values if isinstance(values, Column) else values
    with suppress(TypeError, LookupError):
        return cells_of(getattr(values, "iloc", values)[:: len(values) // GLANCE | 1])
    return []


def holds_entities(values: Any, has_ids: bool) -> bool:
    if getattr(getattr(values, "dtype", None), "kind", "O") in "biuf" and not has_ids:
        return False
    sentences = list(_lists(sample(values)))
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


def may_be_tokens(values: Any) -> bool:
    """Whether most rows hold O or another tag. The rest may be faulty tags, or types without B- and I-."""
    cells = sample(values)
    if not all(isinstance(each, str) for each in cells) or "O" not in cells:
        return False
    return 2 * sum(each == "O" or each in PADS or _is_typed(each) for each in cells) > len(cells)


def has_typed_tag(values: Any) -> bool:
    """Whether any row holds a tag such as B-PER. Entities may be too rare for a sample to show one."""
    cells = cells_of(values.values if isinstance(values, Column) else values)
    return any(map(_is_typed, {each for each in cells if isinstance(each, str)}))


def _is_typed(cell: str) -> bool:
    return bool(tag_among({cell, "O"}))


def _lists(cells: list[Any]) -> Iterator[Any]:
    for cell in (each for each in cells if not isinstance(each, int | float)):
        with suppress(ValueError, RecursionError):
            if not is_single(cell, items := items_of(cell)):
                yield items
