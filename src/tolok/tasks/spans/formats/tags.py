"""Entities from tags in BIO, IOBES or BILOU, read as conlleval and seqeval read them."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from tolok.common.arrays import Bools, Ints
from tolok.common.errors import InputError, quoted
from tolok.common.runs import rows_in_runs
from tolok.common.wording import plural
from tolok.io.columns.labels import label_name
from tolok.io.columns.sequences import PADS
from tolok.io.readers.table import Column
from tolok.kernels.encoding import number_objects
from tolok.tasks.spans.entities import OUTSIDE, Entities, Sides

TAG = re.compile(r"([BIESLU])(?:[-_]\s*(\S.*))?")
UNTYPED = "entity"  # the type of a bare B or I
_SAME_AS = {"L": "E", "U": "S"}


class Tokens(NamedTuple):
    """Every token of one side, end to end."""

    column: Column
    codes: Ints
    names: list[str]  # the tag of each code
    sentence: Ints
    place: Ints  # within its sentence

    def only(self, kept: Bools) -> "Tokens":
        return self._replace(codes=self.codes[kept], sentence=self.sentence[kept], place=self.place[kept])


def split_tag(tag: str) -> tuple[str, str] | None:
    """The prefix, in IOBES, and the type. None if this is no tag."""
    if match := TAG.fullmatch(tag):
        return _SAME_AS.get(match[1], match[1]), match[2] or UNTYPED
    return (OUTSIDE, OUTSIDE) if tag == OUTSIDE else None


def type_of(name: str) -> str:
    """The type in a tag. Any other name is a type already."""
    return (split_tag(name) or (name,))[-1]


def read_tags(
    columns: Sequence[Column], sides: Sequence[list[Any]], names: Mapping[str, str], ignored: set[str]
) -> Sides:
    """`names` gives the tag of each id. Tokens whose true tag, id or type is `ignored` leave both sides."""
    lengths, others = (np.fromiter(map(len, side), np.int64, len(side)) for side in sides)
    if (unequal := lengths != others).any():
        row = int(unequal.argmax())
        raise InputError(
            f"{columns[1].where(row)} has {plural(others[row], 'tag')}, but {columns[0].where(row)} has "
            f"{lengths[row]:,}. Give a tag for each token on both sides; a long sentence may have been cut."
        )
    sentence = np.repeat(np.arange(len(lengths)), lengths)
    place = rows_in_runs(0, lengths)
    truth, pred = (_tokens(*each, sentence, place) for each in zip(columns, sides, strict=True))
    if ignored:
        is_kept = [ignored.isdisjoint(_spellings(name, names)) for name in truth.names]
        kept = np.array(is_kept, bool)[truth.codes]
        truth, pred = truth.only(kept), pred.only(kept)
    tags = [_split(each, names) for each in (truth, pred)]
    same = {tag: at for at, tag in enumerate(tags[0])}
    ours, theirs = (np.array([same.get(tag, -1) for tag in own], np.int32) for own in tags)
    wrong = truth.sentence[ours[truth.codes] != theirs[pred.codes]]
    tokens, errors = (np.bincount(each, minlength=len(lengths)) for each in (truth.sentence, wrong))
    return Sides(
        _entities(truth, tags[0]),
        _entities(pred, tags[1]),
        np.column_stack([tokens - errors, tokens]),
        ["".join(sorted({prefix for prefix, _ in own})) for own in tags],
        len(sentence) - len(truth.codes),
    )


def _spellings(name: str, names: Mapping[str, str]) -> list[str]:
    tag = names.get(name, name)
    return [each.casefold() for each in (name, tag, type_of(tag))]


def _tokens(column: Column, sentences: list[Any], sentence: Ints, place: Ints) -> Tokens:
    flat, codes = list(chain.from_iterable(sentences)), np.empty(len(sentence), np.int32)
    try:
        values = number_objects(flat, len(flat) + 1, codes)
    except TypeError:
        raise InputError(
            f"{column.label} holds lists where tags should be. If these are logits, take their argmax."
        ) from None
    return Tokens(column, codes, list(map(label_name, values)), sentence, place)


def _split(tokens: Tokens, names: Mapping[str, str]) -> list[tuple[str, str]]:
    """The prefix and type of each code. A code that only ignored tokens have may be anything."""
    tags = [(OUTSIDE, OUTSIDE)] * len(tokens.names)
    for code in np.flatnonzero(np.bincount(tokens.codes)):
        name = names.get(tokens.names[code], tokens.names[code])
        if (tag := split_tag(name)) is None:
            at = int(np.argmax(tokens.codes == code))
            where = f"{tokens.column.where(tokens.sentence[at])}, token {tokens.place[at] + 1}"
            if name == tokens.column.name:
                raise InputError(f"{where}: the header comes again among the rows. Remove that row.")
            raise InputError(f"{where}: {quoted(name)} is not a tag. {_remedy(name, names)}")
        tags[code] = tag
    return tags


def _remedy(name: str, names: Mapping[str, str]) -> str:
    if name in PADS:
        return f"Leave out the tokens whose truth is padding with --ignore-label={name}."
    if name == "-":
        return "spaCy writes it where an entity cuts through a token. Mend its ends, or use --ignore-label=-."
    if name.isdigit() and names:
        return f"Only {len(names):,} ids are named. Repeat --classes for each tag, from id 0 on."
    if name.isdigit():
        return "Name the ids: repeat --classes for each tag, from id 0 on, or give their file with --names."
    return (
        "A tag is O, or B, I, E, S, L or U with a type, as in B-PER. --ignore-label leaves out a true one, "
        "and --task multiclass scores a table's tokens in place of entities."
    )


def _entities(tokens: Tokens, tags: list[tuple[str, str]]) -> Entities:
    """An entity begins at B or S, and wherever a tag cannot continue the one before it."""
    types = list(dict.fromkeys([OUTSIDE, *(kind for _, kind in tags)]))
    number = {kind: at for at, kind in enumerate(types)}
    kinds = np.array([number[kind] for _, kind in tags], np.int32)
    opens, closes = (np.array([prefix in own for prefix, _ in tags], bool) for own in ("BS", "ES"))
    at = np.flatnonzero((kinds > 0)[tokens.codes])
    codes, sentence = tokens.codes[at], tokens.sentence[at]
    kind, is_first = kinds[codes], opens[codes]
    is_first[:1] = True
    is_first[1:] |= closes[codes[:-1]] | (np.diff(at) > 1) | (np.diff(kind) != 0) | (np.diff(sentence) != 0)
    first, last = at[is_first], at[np.roll(is_first, -1)]
    return Entities(sentence[is_first], tokens.place[first], tokens.place[last] + 1, kind[is_first], types)
