"""TREC run and qrels files, read as trec_eval reads them: fields by position, in any white space."""

import os
import re
import threading
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError
from tolok.common.parallel import CORES, in_parallel
from tolok.common.wording import plural
from tolok.io.readers.frames import polars_errors, table_of_polars
from tolok.io.readers.table import Origin, Table
from tolok.io.readers.text import (
    MOST_DECOMPRESSED_BYTES,
    PathLike,
    name_of,
    read_opening,
    too_large,
    utf8_blocks,
)
from tolok.kernels.fields import cut_fields

BLOCK = 1 << 20
_HEAD = 1 << 16
_EXACT_DIGITS = 15
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)", re.IGNORECASE)
_GRADE = re.compile(r"[-+]?\d{1,3}([.,]\d+)?")  # a longer number is a timestamp, in a file of another kind


class TrecLayout(NamedTuple):
    """The query is field 0. Two more fields are used."""

    kind: str
    fields: str
    value: str
    item_field: int
    value_field: int


RUN = TrecLayout("TREC run", "query Q0 document rank score tag", "score", 2, 4)
QRELS = TrecLayout("TREC qrels", "query 0 document relevance", "relevance", 2, 3)
RANKS = TrecLayout("three-column run", "query document rank", "rank", 1, 2)  # as MS MARCO has it
SCORES = TrecLayout("three-column run", "query document score", "score", 1, 2)


def trec_layout(path: PathLike, expected: TrecLayout) -> TrecLayout | None:
    """The kind of TREC file that its first lines show, or None. `expected` settles lines that fit both."""
    rows = _first_rows(path)
    rows = rows[1:6] if rows and _is_header(rows[0]) else rows[:5]
    if not rows or len(rows[0]) < 4:
        return None
    marker = rows[0][1].upper()
    # Other markers are rare, so then every line has to fit.
    rows = rows[:1] if marker in ("0", "Q0") else rows
    is_run = all(len(row) > 4 and _NUMBER.fullmatch(row[4]) and _NUMBER.fullmatch(row[3]) for row in rows)
    is_qrels = all(len(row) > 3 and _GRADE.fullmatch(row[3]) for row in rows)
    if is_run and (expected is RUN or marker == "Q0"):
        return RUN
    if marker == "Q0" and expected is RUN and len(rows[0]) > 4:
        return RUN
    return QRELS if is_qrels or (marker in ("0", "Q0") and expected is QRELS) else None


def three_column_layout(path: PathLike) -> TrecLayout | None:
    """The kind of a run without a header whose lines hold a query, a document and a number, or None."""
    rows = _first_rows(path)
    if not rows or not all(len(row) == 3 and _NUMBER.fullmatch(row[2]) for row in rows):
        return None
    if any(mark in row[0] for row in rows for mark in ",;|"):
        return None
    if not all(row[2].isdecimal() for row in rows):
        return SCORES
    if rows[0][2] in ("0", "1") and all(
        row[2] == (str(int(above[2]) + 1) if row[0] == above[0] else rows[0][2])
        for above, row in pairwise(rows)
    ):
        return RANKS
    raise InputError(
        f"The third column of {name_of(path)} could hold ranks or scores. "
        "Add the header 'query item rank' or 'query item score'."
    )


def read_trec(path: PathLike, layout: TrecLayout) -> Table:
    """A table of `query`, `item` and the layout's value. A TREC run's rank field is ignored."""
    name, as_text = name_of(path), False
    with polars_errors(name):
        try:
            blocks = _parsed_blocks(path, layout, as_text)
        except pl.exceptions.InvalidOperationError:
            as_text = True  # what is no plain number is for the caller to read, or to name in an error
            blocks = _parsed_blocks(path, layout, as_text)
    starts = np.cumsum([1, *(block.lines for block in blocks)])
    for block, line in zip(blocks, starts[1:], strict=True):
        if block.short:
            raise InputError(
                f"{name}, line {line}: too few fields. Each line of a {layout.kind} file is "
                f"'{layout.fields}'. If the file was cut short, copy it again."
            )
    queries = pl.concat([block.queries for block in blocks])
    sizes = np.concatenate([block.sizes for block in blocks])
    if 2 * len(sizes) < sizes.sum():
        queries = queries.cast(pl.Enum(queries.unique()))
    columns = {
        "query": queries.gather(np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes)),
        "item": pl.concat([block.items for block in blocks]),
        layout.value: (pl.concat if as_text else np.concatenate)([block.values for block in blocks]),
    }
    frame, numbers = pl.DataFrame(columns), None
    if len(frame) < starts[-1] - 1:
        numbers = np.concatenate([block.numbers(start) for block, start in zip(blocks, starts, strict=False)])
    table = table_of_polars(frame, Origin(name, "line", numbers, first=1, is_file=True))
    if any(map(_is_header, _first_rows(path)[:1])):
        table = table.take(slice(1, None))
    table.has_header = False
    skipped = int(starts[-1]) - 1 - len(table)
    note = f", without {plural(skipped, 'empty, comment or header line')}" if skipped else ""
    fields = "" if layout in (RUN, QRELS) else f" ({layout.fields})"
    table.notes.append(f"{name} is read as a {layout.kind} file{fields}{note}.")
    return table


class _Block(NamedTuple):
    queries: pl.Series
    sizes: Ints  # how many rows in a row have each query
    items: pl.Series
    values: Any  # floats, or a series of their texts
    places: "Ints | None"  # each row's line in the block, if any line was skipped
    lines: int
    short: bool  # the line after these has too few fields

    def numbers(self, first: int) -> Ints:
        return first + (np.arange(self.lines) if self.places is None else self.places)


def _first_rows(path: PathLike) -> list[list[str]]:
    """Split as bytes, since only ASCII's white space divides fields."""
    lines = read_opening(path, _HEAD).encode().splitlines()
    rows = (fields for line in lines if (fields := line.split()) and not fields[0].startswith(b"#"))
    return [[field.decode() for field in fields] for fields in islice(rows, 6)]


def _is_header(fields: list[str]) -> bool:
    is_marked = len(fields) > 3 and fields[1].casefold() in ("q0", "0", "iter", "iteration")
    return is_marked and not any(character.isdigit() for character in "".join([fields[0], *fields[2:]]))


def _parsed_blocks(path: PathLike, layout: TrecLayout, as_text: bool) -> list[_Block]:
    """The threads take turns to read, so the file is never in memory as a whole."""
    texts, turn = enumerate(_whole_lines(path)), threading.Lock()
    blocks: dict[int, _Block] = {}

    def work(_: int) -> None:
        space = _space(0)
        while True:
            with turn:
                at, text = next(texts, (0, None))
            if text is None:
                return
            if len(text) > len(space[0]):
                space = _space(2 * len(text))
            blocks[at] = _parse(text, layout, as_text, space)

    in_parallel(work, range(CORES))
    return [blocks[at] for at in range(len(blocks))]


def _whole_lines(path: PathLike) -> Iterator[bytes]:
    """Blocks of text that each end in a line feed."""
    rest: list[bytes] = []
    size, most = 0, max(MOST_DECOMPRESSED_BYTES, os.path.getsize(path) if os.path.isfile(path) else 0)
    for block, _ in utf8_blocks(path, BLOCK):
        if (size := size + len(block)) > most:
            raise too_large(name_of(path))
        if end := block.rfind(b"\n") + 1:
            yield b"".join([*rest, memoryview(block)[:end]])
            rest = []
        rest.append(block[end:])
    if any(rest) or not size:
        yield b"".join([*rest, b"\n"])


def _space(size: int) -> list[Array]:
    """Room for what `cut_fields` writes. Using it again is much quicker than asking for fresh memory."""
    texts = [np.empty(size, np.uint8) for _ in range(3)]
    return texts + [np.empty(size // 6, kind) for kind in (np.int32, np.int32, np.float64)]


def _parse(text: bytes, layout: TrecLayout, as_text: bool, space: list[Array]) -> _Block:
    texts, firsts, places, numbers, lines, short = cut_fields(
        text, layout.item_field, layout.value_field, 0 if as_text else _EXACT_DIGITS, *space
    )
    queries, items, odd = (_lines(bytes(each)) for each in texts)
    numbers = np.array(numbers)
    if len(odd) and not as_text:
        numbers[np.isnan(numbers)] = odd.cast(pl.Float64).to_numpy()
    values, sizes = odd if as_text else numbers, np.diff(firsts, append=len(items))
    return _Block(
        queries, sizes, items, values, np.array(places) if lines > len(items) else None, lines, short
    )


def _lines(text: bytes) -> pl.Series:
    return pl.Series([text[:-1]]).cast(pl.String).str.split("\n")[0] if text else pl.Series(dtype=pl.String)
