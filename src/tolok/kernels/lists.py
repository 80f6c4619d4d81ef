"""Find items in ranked lists and count what stands ahead of them, without sorting the lists."""

import cython
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.tolok.kernels.arrays import (
    Bits,
    Bytes,
    Float,
    Floats,
    FloatsOut,
    Index,
    Int32s,
    Int32sOut,
    Ints,
    IntsOut,
)


def copy_numbers(entries: list, numbers: FloatsOut) -> None:
    """The values of some dicts, one after the other. Raises `TypeError` at one that is no number."""
    at: Index = 0
    entry: dict
    for entry in entries:
        if at + len(entry) > numbers.shape[0]:
            raise ValueError
        for value in entry.values():
            numbers[at] = value
            at += 1


def group_rows(keys: Int32s, starts: IntsOut, rows: Int32sOut) -> None:
    """A stable counting sort. `starts` comes as zeros, two more than there are keys."""
    with cython.nogil:
        for row in range(keys.shape[0]):
            starts[keys[row] + 2] += 1
        for key in range(2, starts.shape[0]):
            starts[key] += starts[key - 1]
        for row in range(keys.shape[0]):
            rows[starts[keys[row] + 1]] = row
            starts[keys[row] + 1] += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot(item: Bits, mask: Index) -> Index:
    mixed: Bits = item * cython.cast(Bits, 0x9E3779B97F4A7C15)
    return ((mixed ^ (mixed >> 32)) * cython.cast(Bits, 0xD6E8FEB86659FD93) >> 32) & mask


def hash_loosely(text: Bytes, sizes: Int32s, keys: IntsOut) -> bool:
    """Hash ids without their letter case, leading zeros and a final "." or ".0". False unless all are ASCII.

    `text` holds the ids one after the other, and then 8 spare bytes.
    """
    end: Index = 0
    seen: Bits = 0
    word: Bits = 0
    mask: Bits = 0
    masks: cython.p_const_char = b"\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0\0\0\0"
    with cython.nogil:
        for row in range(sizes.shape[0]):
            at: Index = end
            end += sizes[row]
            stop: Index = end
            if stop - at > 1 and text[stop - 2] == 46 and text[stop - 1] == 48:
                stop -= 2
            elif stop > at and text[stop - 1] == 46:
                stop -= 1
            while at < stop and text[at] == 48:
                at += 1
            key: Bits = stop - at
            while at < stop:
                memcpy(cython.address(word), cython.address(text[at]), 8)
                memcpy(cython.address(mask), masks + 8 - min(stop - at, 8), 8)
                seen |= word & mask
                key ^= (word | cython.cast(Bits, 0x2020202020202020)) & mask
                key *= cython.cast(Bits, 0x9E3779B97F4A7C15)
                key ^= key >> 29
                at += 8
            keys[row] = key
    return not seen & cython.cast(Bits, 0x8080808080808080)


def find_items(
    starts: Ints,
    rows: Int32s,
    items: Ints,
    wanted_starts: Ints,
    wanted: Ints,
    found: Int32sOut,
    listed: IntsOut,
    table: Int32sOut,
) -> bool:
    """The row of each wanted item in its user's list, or -1. Stops with False at a repeated item.

    `listed` is scratch space for the longest list; `table` is a power of two, at least twice that.
    """
    distinct: cython.bint = True
    with cython.nogil:
        for user in range(starts.shape[0] - 1):
            first: Index = starts[user]
            length: Index = starts[user + 1] - first
            mask: Index = 1
            while mask < 8 * length and mask + 1 < table.shape[0]:
                mask = 2 * mask + 1
            memset(cython.address(table[0]), 0, 4 * (mask + 1))
            # A loop of its own lets the processor fetch many scattered rows at once.
            for at in range(length):
                listed[at] = items[rows[first + at]]
            for at in range(length):
                slot: Index = _slot(listed[at], mask)
                while table[slot] and listed[table[slot] - 1] != listed[at]:
                    slot = (slot + 1) & mask
                distinct &= table[slot] == 0
                table[slot] = at + 1
            if not distinct:
                break
            for want in range(wanted_starts[user], wanted_starts[user + 1]):
                slot = _slot(wanted[want], mask)
                while table[slot] and listed[table[slot] - 1] != wanted[want]:
                    slot = (slot + 1) & mask
                found[want] = rows[first + table[slot] - 1] if table[slot] else -1
    return distinct


def count_by_score(
    users: Int32s,
    scores: Floats,
    sign: Float,
    starts: Ints,
    marks: Floats,
    counts: Int32sOut,
    ties: Int32sOut,
) -> None:
    """Count each row at the first of its user's falling `marks` that `sign * score` reaches.

    A mark has two `counts`: the rows above it, and those equal to it, for which `ties` names the mark.
    """
    with cython.nogil:
        for row in range(users.shape[0]):
            mark: Index = starts[users[row]]
            left: Index = starts[users[row] + 1] - mark
            score: Float = sign * scores[row]
            if left == 0 or score < marks[mark + left - 1]:
                ties[row] = -1
                continue
            while left > 1:
                half: Index = left >> 1
                mark += half * (marks[mark + half - 1] > score)
                left -= half
            ties[row] = 2 * mark + (marks[mark] == score)
        # Counting in a loop of its own lets the searches overlap.
        for row in range(users.shape[0]):
            count: cython.int = ties[row]
            if count >= 0:
                counts[count] += 1
                ties[row] = (count & 1) * (count // 2 + 1) - 1


def count_by_text(
    ties: Int32s, text: Bytes, cuts: Ints, ends: Ints, mark_text: Bytes, mark_cuts: Ints, ahead: Int32sOut
) -> None:
    """Count each row at the first of its tie's marks whose text sorts before its own.

    The marks of tie `t` run from `t` to `ends[t]`, in falling order. Both texts end in a spare byte.
    """
    with cython.nogil:
        for row in range(ties.shape[0]):
            length: Index = cuts[row + 1] - cuts[row]
            low: Index = ties[row]
            high: Index = ends[low]
            while low < high:
                mark: Index = (low + high) >> 1
                other: Index = mark_cuts[mark + 1] - mark_cuts[mark]
                order: cython.int = memcmp(
                    cython.address(text[cuts[row]]),
                    cython.address(mark_text[mark_cuts[mark]]),
                    min(length, other),
                )
                if order > 0 or (order == 0 and length > other):
                    high = mark
                else:
                    low = mark + 1
            if low < ends[ties[row]]:
                ahead[low] += 1
