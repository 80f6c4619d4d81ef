"""Check the rows of delimited text, and cut cells from wide ones.

Polars pads short rows in silence, does not tell their lines, and parses every cell of a row.
"""

import cython
from cython.cimports.libc.string import memchr
from cython.cimports.tolok.kernels.arrays import Bits, Bytes, BytesOut, Index, Int, Ints, IntsOut

RAGGED = 1
OPEN_QUOTE = 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _line_end(text: Bytes, start: Index) -> Index:
    line = cython.address(text[start])
    found = cython.cast(cython.p_uchar, memchr(line, 10, text.shape[0] - start))
    return start + (found - line) if found else text.shape[0]


def count_lines(text: Bytes) -> int:
    """How many lines there are, with a last one that has no line break."""
    count: Index = 0
    start: Index = 0
    with cython.nogil:
        while start < text.shape[0]:
            count, start = count + 1, _line_end(text, start) + 1
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _marks(word: Bits, byte: Bits) -> Bits:
    """A 1 in each of a word's eight bytes that equals `byte`."""
    ones: Bits = 0x0101010101010101
    differs: Bits = word ^ (byte * ones)
    return ~((((differs & 127 * ones) + 127 * ones) | differs) >> 7) & ones


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _plain_row_end(text: Bytes, at: Index, separator: Index, width: Index) -> Index:
    """The end of the row at `at` if it has `width` cells and no quote, else 0. Takes eight bytes a step."""
    ones: Bits = 0x0101010101010101
    cells: Index = 1
    if text[at] <= 32 or text[at] == separator:  # it may be an empty row
        return 0
    while width > 20 and at + 64 <= text.shape[0]:  # the compiler vectorises these longer steps
        block = cython.address(text[at])
        separators: cython.uchar = 0
        stops: cython.uchar = 0
        for byte in range(64):
            separators += block[byte] == cython.cast(cython.uchar, separator)
            stops += (block[byte] == 10) | (block[byte] == 34)
        if stops:
            break
        cells, at = cells + separators, at + 64
    while at + 8 <= text.shape[0]:
        word: Bits = 0
        for byte in range(8):
            word |= cython.cast(Bits, text[at + byte]) << 8 * byte
        breaks: Bits = _marks(word, 10)
        in_row: Bits = (breaks - 1) & ~breaks & ones
        if _marks(word, 34) & in_row:
            return 0
        cells += (_marks(word, separator) & in_row) * ones >> 56
        if breaks:
            return at + cython.cast(Index, in_row * ones >> 56) + 1 if cells == width else 0
        at += 8
    return 0


def plain_rows(text: Bytes, start: Index, stop: Index, separator: Index, width: Index) -> tuple:
    """Count the rows from `start` that are a line of `width` cells and no quote. Also gives their end."""
    rows: Index = 0
    with cython.nogil:
        while start < stop:
            after: Index = _plain_row_end(text, start, separator, width)
            if not after:
                break
            rows, start = rows + 1, after
    return rows, start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_cells(text: Bytes, at: Index, end: Index, separator: Index, count: Index) -> Index:
    """The byte after the next `count` separators, or one past `end` if there are fewer."""
    while at + 64 <= end:
        block = cython.address(text[at])
        separators: cython.uchar = 0
        for byte in range(64):
            separators += block[byte] == cython.cast(cython.uchar, separator)
        if separators >= count:
            break
        count, at = count - separators, at + 64
    while count and at < end:
        count, at = count - (text[at] == separator), at + 1
    return end + 1 if count else at


def copy_cells(text: Bytes, separator: Index, positions: Ints, copied: BytesOut) -> int:
    """Copy the cells at these rising positions from text without quotes. Returns the bytes written.

    Each cell is written after a separator, so that no row is blank. `copied` needs room for the text and,
    in each row, a byte for each position and one more.
    """
    size: Index = 0
    start: Index = 0
    with cython.nogil:
        while start < text.shape[0]:
            end: Index = _line_end(text, start)
            at: Index = start
            cell: Index = 0
            for wanted in range(positions.shape[0]):
                at, cell = _skip_cells(text, at, end, separator, positions[wanted] - cell), positions[wanted]
                copied[size], size = separator, size + 1
                while at < end and text[at] != separator:
                    copied[size], size, at = text[at], size + 1, at + 1
            copied[size], size, start = 10, size + 1, end + 1
    return size


def survey(
    text: Bytes, separator: Index, least: Index, most: Index, line: Int, last: cython.bint, lines: IntsOut
) -> tuple:
    """Write each row's first line to `lines`, negated if the row is empty, and stop at the first fault.

    A row needs `least` cells, and those past `most` must be empty. Unless this is the `last` of the text,
    an unfinished row is left alone. Returns the rows, the byte and line after them, the cells of the
    latest row, whether any quoting is loose, and the fault.
    """
    size: Index = text.shape[0]
    rows: Index = 0
    end: Index = 0
    cells: Index = 0
    loose: cython.bint = False
    fault: Index = 0
    with cython.nogil:
        while end < size:
            at: Index = end
            after: Index = _plain_row_end(text, at, separator, most)
            if after:
                lines[rows] = line
                rows, line, end = rows + 1, line + 1, after
                continue
            breaks: Index = 0
            filled: Index = 0  # the number of the last cell that holds anything
            closed: Index = -1  # the number of the last quoted cell
            cells = 1
            while at < size and text[at] != 10:
                byte: Index = text[at]
                at += 1
                if byte != 34:
                    cells += byte == separator
                    filled = cells if (byte > 32) & (byte != separator) else filled
                    continue
                if filled == cells or closed == cells:  # a quote within a cell is only a character
                    loose = True
                    continue
                loose |= at - 1 > end and text[at - 2] != separator
                closed = cells
                opened: Index = at
                before: Index = breaks
                while at < size and (text[at] != 34 or (at + 1 < size and text[at + 1] == 34)):
                    breaks += text[at] == 10
                    at += 2 if text[at] == 34 else 1
                if at == size:
                    fault = 2 if last else 0
                    break
                if at > opened or most == 1:  # in a single column, "" is how a missing value is written
                    filled = cells
                at += 1
                if at < size and text[at] != separator and text[at] != 10 and text[at] != 13:
                    loose = True
                    if breaks > before:  # two stray quotes would swallow the rows between them
                        fault = 2
                        break
            if fault or (at == size and not last):
                break
            if filled and (cells < least or filled > most):
                fault = 1
                break
            lines[rows] = line if filled else -line
            rows += 1
            line += breaks + 1
            end = min(at + 1, size)
    return rows, end, line, cells, loose, fault
