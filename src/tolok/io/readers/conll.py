"""CoNLL files: a token and its tags on each line, and an empty line after each sentence."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from tolok.common.errors import InputError
from tolok.io.readers.table import Column, Origin, Table
from tolok.io.readers.text import as_utf8, with_plain_line_ends

EXTENSIONS = (".conll", ".conll03", ".conll2003", ".iob", ".iob2", ".bio")
_TAG = re.compile(r"O|[BIESLU](?:[-_](.+))?|-100")
_BLANKS, _TABS = re.compile(r"[ \t]+"), re.compile(r" *\t[ \t]*")
_METADATA = re.compile(r"# *[\w.-]+ = ")
_DOCUMENT = "-DOCSTART-"


def is_conll(start: str, extension: str) -> bool:
    """Whether a file that starts so has no header, and a tag at the end of each line."""
    if extension in EXTENSIONS:
        return True
    lines = [line.split() for line in start.splitlines()[:-1] if not line.startswith(("#", _DOCUMENT))]
    tokens = list(filter(None, lines))
    if not tokens or not all(_TAG.fullmatch(fields[-1]) for fields in tokens):
        return False
    # A bare column of tags without empty lines is a label for each row. So is one of B and O.
    if not all(_TAG.fullmatch(fields[0]) for fields in tokens):
        return any(fields[-1] == "O" or len(fields[-1]) > 2 for fields in tokens)
    return [] in lines[lines.index(tokens[0]) :] and any(len(fields[-1]) > 2 for fields in tokens)


def read_conll(data: bytes, name: str) -> Table:
    """A row for each sentence, with a list in each column. Its line is that of its first token."""
    text = with_plain_line_ends(as_utf8(data, name)[0]).decode()
    tokens: list[str] = []
    numbers: list[int] = []
    starts: list[int] = []
    documents: list[int] = []
    document, is_open = 0, False
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip(" \t\r")
        if not line or line.startswith(_DOCUMENT):
            document, is_open = document + bool(line), False
        elif not _is_comment(line):
            if not is_open:
                starts.append(len(tokens))
                documents.append(document)
            tokens.append(line)
            numbers.append(number)
            is_open = True
    if not tokens:
        raise InputError(f"{name} holds no tokens.")
    fields = _fields(tokens, numbers, name)
    origin = Origin(name, "the sentence at line", np.array(numbers)[starts], is_file=True)
    edges = list(zip(starts, [*starts[1:], len(tokens)], strict=True))

    def column(at: int) -> Column:
        if at == len(fields):
            return Column("", np.array(documents), origin)
        return Column("", pl.Series([fields[at][start:end] for start, end in edges]), origin)

    names = _names(fields) + ["document"] * (documents[0] != documents[-1])
    return Table(origin, names, len(starts), lambda positions: map(column, positions))


def _is_comment(line: str) -> bool:
    """A token may begin with # too, and then it has a tag."""
    return line[0] == "#" and bool(_METADATA.match(line) or not _TAG.fullmatch(line.split()[-1]))


def _fields(lines: list[str], numbers: list[int], name: str) -> list[tuple[str, ...]]:
    """The columns. Between tabs, a token may hold spaces."""
    for separator in (_BLANKS, _TABS) if "\t" in lines[0] else (_BLANKS,):
        rows = list(map(separator.split, lines))
        widths = Counter(map(len, rows))
        if len(widths) == 1:
            return list(zip(*rows, strict=True))
    usual = widths.most_common(1)[0][0]
    at = next(at for at, row in enumerate(rows) if len(row) != usual)
    raise InputError(
        f"{name}, line {numbers[at]}: most lines have {usual} columns, and this one has {len(rows[at])}. "
        "Give each token a line with all its tags, and use tabs if tokens hold spaces."
    )


def _names(fields: list[tuple[str, ...]]) -> list[str]:
    """The last two columns are the truth and the prediction, as for conlleval, if they tag the same thing.

    Of three such columns nobody can tell the roles, so they keep their numbers.
    """
    last, alike = _types(fields[-1]), 1
    for own in map(_types, fields[-2::-1]):
        if own is None or (own and last and not own & last):  # parts of speech, or chunks
            break
        alike, last = alike + 1, own | (last or set())
    names = [str(at + 1) if at or alike == len(fields) else "tokens" for at in range(len(fields))]
    return names[:-alike] + {1: ["tags"], 2: ["truth", "pred"]}.get(alike, names[-alike:])


def _types(cells: Sequence[str]) -> set[str] | None:
    """The entity types in a column. None if it is not mostly tags."""
    found = [(match, count) for cell, count in Counter(cells).items() if (match := _TAG.fullmatch(cell))]
    if 2 * sum(count for _, count in found) <= len(cells):
        return None
    return {match[1].casefold() for match, _ in found if match[1]}
