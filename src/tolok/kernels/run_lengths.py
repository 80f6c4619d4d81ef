"""Masks as COCO's compressed run lengths.

Pixels are numbered down each column in turn. A mask's edges are the pixels at which a run ends, starting
with a run of background. The text gives each run's length five bits to a character, lowest bits first, and
from the fourth run on as the difference from the last run of its kind.
"""

import cython
from cython.cimports.tolok.kernels.arrays import (
    Bits,
    Bytes,
    BytesOut,
    FloatRowsOut,
    FloatsOut,
    Index,
    Int,
    Int32s,
    IntRows,
    Ints,
    IntsOut,
)


def compress(edges: Ints, starts: Ints, pixels: Ints, text: BytesOut, ends: IntsOut) -> None:
    """Write each mask's stretch of `edges` as text. Needs seven characters an edge, and seven a mask."""
    at: Index = 0
    with cython.nogil:
        for mask in range(pixels.shape[0]):
            first, last = starts[mask], starts[mask + 1]
            position: Int = 0
            older: Int = 0
            newer: Int = 0
            runs: Index = last - first
            if last == first or edges[last - 1] < pixels[mask]:
                runs += 1
            for run in range(runs):
                length: Int = (edges[first + run] if first + run < last else pixels[mask]) - position
                value: Int = length - older
                position, older, newer = position + length, newer, length if run else 0
                while value < -16 or value > 15:
                    text[at] = 48 + 32 + (value & 31)
                    at, value = at + 1, value >> 5
                text[at] = 48 + (value & 31)
                at += 1
            ends[mask] = at


@cython.ccall
@cython.nogil
@cython.exceptval(-2, check=False)
def decode(text: Bytes, at: Index, end: Index, pixels: Int, edges: IntsOut) -> Index:
    """Fill in one mask's edges and count them; -1 unless the text is sound and covers just the `pixels`."""
    count: Index = 0
    position: Int = 0
    older: Int = 0
    newer: Int = 0
    while at < end:
        value: Int = 0
        scale: Int = 1
        digit: Int = text[at] - 48
        at += 1
        while cython.cast(Bits, digit) > 31:
            if cython.cast(Bits, digit) > 63 or at == end or scale >> 30:
                return -1
            value, scale, digit = value + (digit - 32) * scale, scale * 32, text[at] - 48
            at += 1
        length: Int = older + value + ((digit ^ 16) - 16) * scale  # the last character has the sign
        if cython.cast(Bits, length) > cython.cast(Bits, pixels):
            return -1
        position, older, newer = position + length, newer, length if count else 0
        edges[count] = position
        count += 1
    return count if position == pixels else -1


def gather(text: Bytes, span: IntRows, gathered: BytesOut) -> int:
    """Copy the text of each mask in turn, and count its characters."""
    at: Index = 0
    with cython.nogil:
        for mask in range(span.shape[0]):
            start: Index = span[mask, 0]
            length: Index = span[mask, 1] - start
            for letter in range(length):
                gathered[at + letter] = text[start + letter]
            at += length
    return at


def measure(
    text: Bytes, span: IntRows, size: IntRows, edges: IntsOut, box: FloatRowsOut, area: FloatsOut
) -> None:
    """The box around each mask, and its area, which is -1 if the text is not sound."""
    with cython.nogil:
        for mask in range(span.shape[0]):
            height: Int = size[mask, 1]
            count: Index = decode(text, span[mask, 0], span[mask, 1], size[mask, 0] * height, edges)
            covered: Int = 0
            first: Int = 0
            last: Int = 0
            column: Int = 0  # its first pixel
            top: Int = height
            bottom: Int = 0
            for run in range(count // 2):
                start, end = edges[2 * run], edges[2 * run + 1]
                if start == end:
                    continue
                column += height
                if start < column or start >= column + height:  # seldom, which spares the division
                    column = start - start % height
                top, bottom = min(top, start - column), max(bottom, end - column)
                first, last, covered = first if covered else start, end - 1, covered + end - start
            if bottom > height:  # a run goes on into the next column
                top, bottom = 0, height
            if covered:
                box[mask, 0], box[mask, 1] = first // height, top
                box[mask, 2], box[mask, 3] = last // height - first // height + 1, bottom - top
            area[mask] = covered if count >= 0 else -1


def intersect(
    text: Bytes,
    span: IntRows,
    rows: Int32s,
    other_text: Bytes,
    other_span: IntRows,
    others: Int32s,
    pixels: Ints,
    a: IntsOut,
    b: IntsOut,
    shared: FloatsOut,
) -> None:
    """The pixels that each pair of masks share. One of the `others` is decoded once while it repeats."""
    theirs: Index = 0
    with cython.nogil:
        for pair in range(rows.shape[0]):
            row, other = rows[pair], others[pair]
            ours: Index = decode(text, span[row, 0], span[row, 1], pixels[pair], a)
            if not pair or other != others[pair - 1]:
                theirs = decode(other_text, other_span[other, 0], other_span[other, 1], pixels[pair], b)
            i: Index = 1
            j: Index = 1
            total: Int = 0
            while i < ours and j < theirs:
                end, other_end = a[i], b[j]
                total += max(min(end, other_end) - max(a[i - 1], b[j - 1]), 0)
                i += 2 * (end <= other_end)
                j += 2 * (end >= other_end)
            shared[pair] = total
