"""Where the header is in the first rows of a text file or a sheet, and what separates the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from itertools import accumulate, islice
from typing import NamedTuple

from tolok.common.errors import InputError, quoted
from tolok.io.readers.table import folded

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 50
NO_SEPARATOR = "\x1f"  # the unit separator of ASCII, which no label holds

_NOT_NAMES = ("na", "n/a", "nan", "null", "none", "inf", "-inf", "#n/a", "true", "false")
_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "mean", "average")
_NUMBER = re.compile(r"[-+\u2212]?(?:\d[\d.,]*|\.\d+)(?:[eE][-+]?\d+)?\s?%?")
_DECIMAL_COMMA = re.compile(r"[-+\u2212]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?\s?%?")
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n', re.IGNORECASE)


class Row(NamedTuple):
    line: int  # where it starts, from 1
    last_line: int
    cells: list[str]


class Heading(NamedTuple):
    names: list[str]
    header_line: int | None
    lines_before_data: int
    has_title: bool = False


def sniff(text: str, hints: Collection[str], name: str) -> tuple[str, Heading]:
    """The separator and layout of a file that begins with this text."""
    hints = {folded(hint) for hint in hints}
    if declared := _DECLARED.match(text):
        if not declared[1].isascii() or declared[1] in '"\r':
            raise InputError(f"{name}, line 1: {quoted(declared[1])} cannot separate cells. Use ',' or ';'.")
        return declared[1], layout_of(sample_rows(text, declared[1])[1:], hints, name, text)
    readings = {separator: sample_rows(text, separator) for separator in "\x01\t;|," if separator in text}
    fits = {separator: _fit(rows, hints) for separator, rows in readings.items()}
    best = max(fits, key=fits.__getitem__, default=None)
    if best and any(fits[best]) and not (best == "," and _is_one_column_of_decimals(readings[best])):
        return best, layout_of(readings[best], hints, name, text)
    spaced = sample_rows(text, " ")
    is_named = bool(spaced) and _matches(spaced[0], hints) > 1
    if not (is_named and _is_cut_alike(spaced, text)) and _is_fixed_width(text):
        raise InputError(
            f"{name} is a fixed-width table: blanks line up its columns, and nothing marks where a cell ends."
            " Save it as CSV, or put commas or tabs between the cells."
        )
    if is_named and _usual_width(spaced) >= len(spaced[0].cells):
        return " ", layout_of(spaced, hints, name, text)
    return NO_SEPARATOR, layout_of(sample_rows(text, NO_SEPARATOR), hints, name, text)


def layout_of(rows: list[Row], hints: Collection[str], name: str, text: str = "") -> Heading:
    """The layout of a table that begins with these rows, none of them empty."""
    if not rows:
        raise InputError(f"{name} is empty.")
    hints = {folded(hint) for hint in hints}
    if all(len(row.cells) == 1 for row in rows):
        return _single_column(rows, hints, name)
    at = _named_header(rows, hints)
    if at is None:
        at = _first_full_row(rows)
        if _is_data(rows[at:]):
            names = [f"column {number + 1}" for number in range(len(rows[at].cells))]
            return Heading(names, None, rows[at].line - 1, at > 0)
    header, body = rows[at], rows[at + 1 :]
    names = [header.cells[0].removeprefix("# "), *header.cells[1:]]  # NumPy writes its header as a comment
    if _has_row_names(header, body, text):
        names.insert(0, "")
    return Heading(names, header.line, header.last_line, at > 0)


def refuse_totals(last_rows: list[list[str]], where: str) -> None:
    """Refuse a row of totals under a table, which would pass for one more case."""
    word, *others = [cell for cell in last_rows[-1] if cell] or [""]
    is_total = word.casefold().rstrip(": ") in _TOTALS and all(word not in row for row in last_rows[:-1])
    if is_total and others and all(any(map(str.isdigit, cell)) for cell in others):
        raise InputError(f"{where}: {quoted(word)} looks like a row of totals, not a case. Remove the row.")


def sample_rows(text: str, separator: str, most: int = SAMPLE_ROWS) -> list[Row]:
    """The first rows that are not empty."""
    reader = csv.reader(io.StringIO(text, newline="\n"), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in islice(reader, 100 * SAMPLE_ROWS):
            cells = list(map(str.strip, cells))
            if any(cells):
                rows.append(Row(line, reader.line_num, cells))
            if len(rows) == most:
                break
            line = reader.line_num + 1
    except csv.Error:
        pass  # a huge or broken cell ends the sample; the full read judges it
    return rows


def _is_cut_alike(rows: list[Row], text: str) -> bool:
    """Whether blanks cut every row into as many cells as the header has."""
    if _has_row_names(rows[0], rows[1:], text):
        return True
    is_ruled = len(rows) > 1 and not "".join(rows[1].cells).strip("-=")
    return not is_ruled and len({sum(map(bool, row.cells)) for row in rows}) == 1


def _is_fixed_width(text: str) -> bool:
    """Whether most lines are padded, and have text on both sides of a place that is blank in all."""
    lines = [line.rstrip() for line in text.splitlines()[:SAMPLE_ROWS] if line.strip(" -=+\t")]
    if len(lines) < 3 or any(line.lstrip()[0] in "[({" for line in lines):
        return False
    if 2 * sum("  " in line.strip() for line in lines) < len(lines) and "  " not in lines[0].strip():
        return False
    spans = [(len(line) - len(line.lstrip()), len(line)) for line in lines]
    return any(
        all(line[at : at + 1] in ("", " ") for line in lines)
        and 2 * sum(start < at < end for start, end in spans) > len(lines)
        for at in range(min(len(lines[0]), 1000))
    )


def _top(rows: list[Row]) -> list[Row]:
    """The rows that may be the header. Titles hold few cells, so in a wide file the search ends early."""
    sizes = accumulate((sum(map(bool, row.cells)) for row in rows), initial=0)
    return [row for row, above in zip(rows[:MOST_TITLE_ROWS], sizes, strict=False) if above < 1000]


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _matches(row: Row, hints: Collection[str]) -> int:
    return len({row.cells[column] for column in _named(row, hints)})


def _named(row: Row, hints: Collection[str]) -> list[int]:
    """The cells that hold an expected name."""
    return [at for at, cell in enumerate(row.cells) if folded(cell.removeprefix("# ")) in hints]


def _fit(rows: list[Row], hints: Collection[str]) -> tuple[int, int]:
    """How well a separator does: the expected names that it uncovers, then the rows that it cuts alike."""
    # Titles may outnumber the rows of a short table, so count from a header that names two columns.
    header = next((at for at, row in enumerate(_top(rows)) if _matches(row, hints) > 1), 0)
    rows = rows[header:]
    width = _usual_width(rows)
    cut = [row for row in _top(rows) if len(row.cells) > 1 and (width > 1 or row is rows[0])]
    named = max((_matches(row, hints) for row in cut), default=0)
    if width > 1 and not named and len(rows[0].cells) == 1 and _matches(rows[0], hints):
        return 0, 0  # one named column, whose cells hold this character
    return named, sum(len(row.cells) == width for row in rows) if width > 1 else 0


def _is_one_column_of_decimals(rows: list[Row]) -> bool:
    numbers = all(_DECIMAL_COMMA.fullmatch(",".join(row.cells)) for row in rows[1:])
    return numbers and len(rows[0].cells) == 1


def _named_header(rows: list[Row], hints: Collection[str]) -> int | None:
    """The row with most of the expected names. A name that comes again further down is a label."""
    best, most = None, 0
    for at, row in enumerate(_top(rows)):
        named = _named(row, hints)
        others = rows[:at] + rows[at + 1 :] if named else []
        found = sum(all(o.cells[c : c + 1] != [row.cells[c]] for o in others) for c in named)
        if found > most and len(row.cells) > 1 and (found > 1 or at <= _first_full_row(rows) + 3):
            best, most = at, found
    return best


def _first_full_row(rows: list[Row]) -> int:
    """A title fills few of the cells that the table's rows fill. A header may leave an index unnamed."""
    filled = [sum(map(bool, row.cells)) for row in rows]
    usual, width = sorted(filled)[len(filled) // 2], _usual_width(rows)
    for at, row in enumerate(rows[:MOST_TITLE_ROWS]):
        is_comment = row.cells[0].startswith("#") and len(row.cells) != width
        is_narrow = len(row.cells) < width and at + 1 < len(rows) and _is_all_words(rows[at + 1], width)
        is_caption = is_narrow and any(map(_NUMBER.fullmatch, rows[-1].cells))
        is_full = 2 * (filled[at] + (not row.cells[0])) > usual and len(row.cells) > 1
        if is_full and not is_comment and not is_caption:
            return at
    return 0


def _is_all_words(row: Row, width: int) -> bool:
    return len(row.cells) == width and not any(map(_NUMBER.fullmatch, row.cells))


def _is_data(rows: list[Row]) -> bool:
    """Whether the first row is data, and no header.

    A row of numbers is a header only where it numbers classes above their scores.
    """
    if not all(map(_NUMBER.fullmatch, rows[0].cells)):
        return False
    above_scores = len(rows) > 1 and not any(cell.isdigit() for cell in rows[1].cells)
    return not (above_scores and all(cell.isdigit() for cell in rows[0].cells))


def _has_row_names(header: Row, body: list[Row], text: str) -> bool:
    """R leaves the column of row names out of the header. They are unique, and quoted or counting up."""
    if not body or _usual_width(body) != len(header.cells) + 1 or not any(row.cells[-1] for row in body):
        return False
    names = [row.cells[0] for row in body]
    counting = len(names) > 2 and names == [str(number + 1) for number in range(len(names))]
    in_quotes = f'\n"{names[0]}"' in text and '"' in text.partition(f'\n"{names[0]}"')[0]
    return len(set(names)) == len(names) and (counting or in_quotes)


def _single_column(rows: list[Row], hints: Collection[str], name: str) -> Heading:
    values = [row.cells[0] for row in rows]
    counts = Counter(values)
    numbers = [bool(_NUMBER.fullmatch(value)) for value in values]
    for at, row in enumerate(rows[:3]):
        if counts[values[at]] > 1 or numbers[at]:
            break
        tops_numbers = (
            at == 0 and len(rows) > 1 and all(numbers[1:]) and values[0].casefold() not in _NOT_NAMES
        )
        if tops_numbers or _matches(row, hints):
            return Heading([values[at].removeprefix("# ")], row.line, row.last_line, at > 0)
    if len(rows) > 20 and counts[values[0]] == 1 and not numbers[0] and sorted(counts.values())[1] >= 5:
        raise InputError(
            f"{name}, line {rows[0].line}: {quoted(values[0])} may be a header or a rare label. If it is a"
            " header, name it with --truth-col or --pred-col. If not, put the line 'label' above it."
        )
    return Heading(["value"], None, 0)
