"""CSV and its kin. Polars parses the cells; a kernel checks the rows and numbers their lines."""

import csv
import io
import os
import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from tolok.common.arrays import Array
from tolok.common.errors import InputError, quoted
from tolok.common.parallel import in_parallel
from tolok.io.readers.frames import polars_errors
from tolok.io.readers.layout import NO_SEPARATOR, SAMPLE_ROWS, Heading, refuse_totals, sample_rows, sniff
from tolok.io.readers.table import Column, Origin, Table
from tolok.io.readers.text import (
    Content,
    MappedFile,
    PathLike,
    as_utf8,
    name_of,
    utf8_blocks,
    with_plain_line_ends,
)
from tolok.kernels import records

MOST_ROW_BYTES = 64 << 20
MOST_COLUMNS = 100_000
_SAMPLE_BYTES = 1 << 16
_PIECE_BYTES = 1 << 21
_WIDE = 8  # times as many columns as are wanted
_SEPARATORS = {"\t": "tabs", " ": "spaces", "\x01": "Ctrl-A"}


class Dialect(NamedTuple):
    name: str
    separator: str
    layout: Heading
    notes: list[str]


class Survey(NamedTuple):
    first_line: int
    rows: int
    lines: Array | None  # where each row starts, negated for an empty row; None if they just count up
    end: int  # the byte after the last whole row
    next_line: int
    has_quotes: bool
    loose_quotes: bool


def read_delimited(data: Content, name: str, hints: Collection[str]) -> Table:
    data, encoding = as_utf8(data, name)
    data = with_plain_line_ends(data)
    dialect = _dialect(data, name, hints, encoding)
    skipped = dialect.layout.lines_before_data
    table = _table(data, skipped, dialect, _survey(data, skipped, dialect, skipped + 1, last=True))
    _refuse_totals(data, dialect, table)
    return table


def delimited_batches(path: PathLike, hints: Collection[str], rows: int) -> Iterator[Table]:
    """Tables of whole rows, from blocks of a size that holds about `rows` short rows."""
    name, dialect, rest, line = name_of(path), None, b"", 1
    latest: tuple[bytes, Table] | None = None
    for block, encoding in utf8_blocks(path, min(max(32 * rows, _SAMPLE_BYTES), MOST_ROW_BYTES)):
        rest = with_plain_line_ends(rest + block)
        if dialect is None:
            dialect = _dialect(rest, name, hints, encoding)
            rest = rest[_after_lines(rest, dialect.layout.lines_before_data) :]
            line = dialect.layout.lines_before_data + 1
        survey = _survey(rest, 0, dialect, line, last=False)
        table = _table(rest[: survey.end], 0, dialect, survey)
        latest = (rest[max(survey.end - _SAMPLE_BYTES, 0) : survey.end], table) if len(table) else latest
        yield table
        rest, line = rest[survey.end :], survey.next_line
        if len(rest) > MOST_ROW_BYTES:
            raise InputError(
                f"{name}, line {line}: the row is longer than {MOST_ROW_BYTES >> 20} MiB, the limit."
                " Look for a quote that is never closed."
            )
    if dialect is None:
        raise InputError(f"{name} is empty.")
    table = _table(rest, 0, dialect, _survey(rest, 0, dialect, line, last=True))
    end, table_at_end = (rest, table) if len(table) or not latest else latest
    _refuse_totals(end, dialect, table_at_end)
    yield table


def _refuse_totals(data: Content, dialect: Dialect, table: Table) -> None:
    rows = sample_rows(data[-4096:].decode(errors="replace").replace('"', ""), dialect.separator, most=4096)
    if len(table) and rows:
        refuse_totals([row.cells for row in rows], table.where(len(table) - 1))


def _dialect(data: Content, name: str, hints: Collection[str], encoding: str | None) -> Dialect:
    end = min(max(_after_lines(data, SAMPLE_ROWS // 4), _SAMPLE_BYTES), MOST_ROW_BYTES >> 3)
    sample = data[:end] if end >= len(data) else data[: data.rfind(b"\n", 0, end) + 1 or end]
    separator, layout = sniff(sample.decode(errors="replace"), hints, name)
    if len(layout.names) > MOST_COLUMNS:
        raise InputError(
            f"{name} has more than {MOST_COLUMNS:,} columns, the limit. Keep those that you need."
        )
    inferred = []
    if encoding:
        inferred.append(f"read as {encoding}")
    if separator not in (",", NO_SEPARATOR) and not (separator == "\t" and ".tsv" in name.lower()):
        inferred.append(f"separated by {_SEPARATORS.get(separator, repr(separator))}")
    if layout.has_title and layout.header_line:
        inferred.append(f"header on line {layout.header_line}")
    elif layout.has_title:
        inferred.append(f"data from line {layout.lines_before_data + 1}")
    notes = [f"{name}: {', '.join(inferred)}"] if inferred else []
    return Dialect(name, separator, layout, notes)


def _after_lines(data: Content, count: int) -> int:
    end = 0
    for _ in range(count):
        end = data.find(b"\n", end) + 1 or len(data)
    return end


def _survey(data: Content, skipped: int, dialect: Dialect, line: int, last: bool) -> Survey:
    names = dialect.layout.names
    least = max((at + 1 for at, name in enumerate(names) if name), default=1)
    body = _after_lines(data, skipped)
    plain, start = _plain_rows(data, body, dialect)
    first, view = line, np.frombuffer(data, np.uint8)[start:]
    lines = np.empty(records.count_lines(view), np.int64)
    rows, end, line, cells, loose, fault = records.survey(
        view, ord(dialect.separator), least, len(names), first + plain, last, lines
    )
    if fault == records.OPEN_QUOTE:
        raise InputError(
            f"{dialect.name}, line {line}: a quote opens a cell and is not closed."
            ' Close it, and write a quote inside a cell as "".'
        )
    if fault == records.RAGGED:
        begins = view[end : end + 200].tobytes().decode(errors="replace").partition("\n")[0].rstrip()
        advice = (
            f"Is it cut short? It begins {quoted(begins, 30)}."
            if cells < least
            else f"Quote any cell that holds {dialect.separator!r}."
        )
        if dialect.separator == " ":
            advice += " If this is a fixed-width table, save it as CSV."
        raise InputError(
            f"{dialect.name}, line {line}: the row has {cells} cell{'s' * (cells != 1)},"
            f" but the table has {len(names)} columns. {advice}"
        )
    counts_up = line == first + plain + rows and lines[:rows].min(initial=1) > 0
    numbers = None if counts_up else np.append(np.arange(first, first + plain), lines[:rows])
    return Survey(first, plain + rows, numbers, start - body + end, line, data.find(b'"', start) >= 0, loose)


def _plain_rows(data: Content, start: int, dialect: Dialect) -> tuple[int, int]:
    """How many rows from `start` on need no closer look, and the byte after them."""
    view, pieces, rows = np.frombuffer(data, np.uint8), _whole_lines(data, start), 0
    separator, width = ord(dialect.separator), len(dialect.layout.names)
    found = in_parallel(
        lambda piece: records.plain_rows(view, piece.start, piece.stop, separator, width), pieces
    )
    for piece, (count, start) in zip(pieces, found, strict=True):
        rows += count
        if start < piece.stop:
            break
    return rows, start


def _whole_lines(data: Content, start: int) -> list[slice]:
    """The data from `start` on, in pieces that end with a line."""
    ends = [
        data.find(b"\n", at) + 1 or len(data) for at in range(start + _PIECE_BYTES, len(data), _PIECE_BYTES)
    ]
    return [slice(*bounds) for bounds in pairwise([start, *ends, len(data)])]


def _table(data: Content, skipped: int, dialect: Dialect, survey: Survey) -> Table:
    """The surveyed rows, which follow `skipped` lines of the data."""
    name, separator, layout, notes = dialect
    kept = None if survey.lines is None else survey.lines > 0
    lines = None if survey.lines is None else survey.lines[kept]
    origin = Origin(name, "line", lines, survey.first_line, separator, is_file=True)
    if survey.loose_quotes:
        data, skipped = _requoted(data[_after_lines(data, skipped) :], dialect), 0
    length = survey.rows if lines is None else len(lines)
    if data[:2] == b"x^":  # Polars would take this for the start of a zlib stream
        data, skipped = b"\n" + data[:], skipped + 1
    source = _source(data, name)

    def fetch(positions: list[int]) -> list[Column]:
        if not length:
            return [Column("", pl.Series(dtype=pl.String), origin) for _ in positions]
        text, parsed, lines_before, width = data, source(), skipped, len(layout.names)
        if width >= _WIDE * len(positions) and not survey.has_quotes:
            text = parsed = _only_cells(data, _after_lines(data, skipped), separator, positions)
            lines_before, width, positions = 0, len(positions) + 1, list(range(1, len(positions) + 1))
        has_blanks = text.find(b" ", _after_lines(text, lines_before)) >= 0
        with polars_errors(name):
            frame = _parse(parsed, lines_before, separator, width, positions, survey.has_quotes)
        if frame.height != survey.rows:
            raise InputError(f"{name} mixes kinds of line ending or quoting. Save it again as CSV.")
        if kept is not None:
            frame = frame.filter(kept)
        if has_blanks:
            frame = frame.select(pl.all().str.strip_chars())
        if has_blanks or survey.has_quotes:
            frame = frame.select(pl.when(pl.col(own) != "").then(pl.col(own)) for own in frame.columns)
        return [Column("", series, origin) for series in frame]

    table = Table(origin, layout.names, length, fetch, notes, layout.header_line is not None)
    if length < survey.rows:
        table.empty_line = lambda: _empty_line(data[_after_lines(data, skipped) :], dialect, survey)
    return table


def _only_cells(data: Content, start: int, separator: str, positions: list[int]) -> bytes:
    """The rows from `start` on, with an empty cell and then those at these positions."""
    view, wanted = np.frombuffer(data, np.uint8), np.array(positions, np.int64)

    def cut(piece: slice) -> bytes:
        text = view[piece]
        copied = np.empty(len(text) + records.count_lines(text) * (len(wanted) + 1), np.uint8)
        return copied[: records.copy_cells(text, ord(separator), wanted, copied)].tobytes()

    return b"".join(in_parallel(cut, _whole_lines(data, start)))


def _empty_line(body: bytes, dialect: Dialect, survey: Survey) -> int | None:
    """The first line with all of its cells, each empty. Blank lines at the end have none."""
    gaps = len(dialect.layout.names) - 1
    cells = b' *(?:"")? *'.join([b"", *[re.escape(dialect.separator.encode())] * gaps, b""])
    found = re.search(b"(?m)^" + cells + rb"\r?$", body if gaps else body.rstrip())
    return found and survey.first_line + body.count(b"\n", 0, found.start())


def _source(data: Content, name: str) -> Callable[[], bytes | str]:
    """What Polars reads. It maps a file by itself, which must then still be the one that was surveyed."""
    if not isinstance(data, MappedFile):
        return lambda: bytes(data)
    path, surveyed = data.path, os.stat(data.path)

    def unchanged() -> str:
        now = os.stat(path)
        if (now.st_size, now.st_mtime_ns) != (surveyed.st_size, surveyed.st_mtime_ns):
            raise InputError(f"{name} has changed since it was first read. Evaluate it again.")
        return path

    return unchanged


def _parse(
    data: bytes | str, skipped: int, separator: str, width: int, positions: list[int], has_quotes: bool
) -> pl.DataFrame:
    return (
        pl.scan_csv(
            data,
            skip_lines=skipped,
            has_header=False,
            separator=separator,
            quote_char='"' if has_quotes else None,
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            truncate_ragged_lines=True,
            extra_columns="ignore",
            missing_columns="insert",
            raise_if_empty=False,
            glob=False,
            credential_provider=None,
        )
        .select(map(str, positions))
        .collect()
        .rechunk()  # gathering text from several chunks is many times slower
    )


def _requoted(body: bytes, dialect: Dialect) -> bytes:
    """Rewrite loose quoting as strict quoting.

    Polars takes only strict quoting, so `12" disc` and `a, "b"` go through Python's lenient reader.
    """
    strict = io.StringIO()
    text = io.StringIO(body.decode(errors="surrogateescape"), newline="\n")
    try:
        rows = csv.reader(text, delimiter=dialect.separator, skipinitialspace=dialect.separator != " ")
        csv.writer(strict, delimiter=dialect.separator).writerows(rows)
    except csv.Error as error:
        raise InputError(f"{dialect.name} has a cell that is not quoted properly ({error}).") from None
    return strict.getvalue().encode(errors="surrogateescape")
