"""Build `SortedScores` from each row's side and score."""

from collections.abc import Sequence

import numpy as np

from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.parallel import SPAN, in_parallel, spans
from tolok.core.states.outcomes import one_each, ones, totalled
from tolok.core.states.scores import Areas, SlicedScores, SortedScores, swept
from tolok.kernels.sorting import count_scores, split_sides, unpack_keys

SORT_PASSES = 4  # what a sort costs, which decides whether threads are worth it
FEWEST_COUNTED = 1 << 16  # rows, from which few distinct scores are counted and not sorted
SLOTS = 1 << 13  # of the table that counts them, of which a quarter may fill

Sides = tuple[Bools, Floats]  # whether each row is positive, and its finite score
Carried = Sequence[tuple[Array, Array]]  # values by row, and where to write them in the order of the scores


def sort_scores(columns: Sequence[Sides], weight: Floats | None, unit: Ints | None) -> SortedScores:
    """Sort the scores, into one segment per column."""
    rows = len(columns[0][1])
    is_plain = weight is None and unit is None
    if is_plain and len(columns) == 1 and rows >= FEWEST_COUNTED and (few := _counted(*columns[0])):
        return few
    score = np.empty(rows * len(columns))
    weights = None if weight is None else np.empty(len(score))
    units = None if unit is None else np.empty(len(score), unit.dtype)

    def sort_column(at: int) -> tuple[int, int, int]:
        own = slice(at * rows, (at + 1) * rows)
        pairs = ((weight, weights), (unit, units))
        carried = [(given, out[own]) for given, out in pairs if given is not None and out is not None]
        return own.start, own.start + _sort_sides(*columns[at], score[own], carried), own.stop

    segments = np.array(in_parallel(sort_column, range(len(columns)), SORT_PASSES * len(score)), np.longlong)
    return SortedScores(score=score, segments=segments, **one_each(len(score), weights, units))


def areas_of(positive: Bools, scores: Floats, weight: Floats | None) -> Areas:
    """The areas of one column as numbers. A short one gets no state, which costs as much as its sort."""
    rows = len(scores)
    if weight is not None or rows >= FEWEST_COUNTED:
        return Areas(*(each.item() for each in sort_scores([(positive, scores)], weight, None).areas))
    score = np.empty(rows)
    split = _sort_sides(positive, scores, score, ())
    return Areas(*swept(score, ones(rows), np.array((0, split, rows), np.longlong)).tolist())


def sort_scores_by_slice(
    positive: Bools, scores: Floats, weight: Floats | None, starts: Ints
) -> SlicedScores:
    score, weights = np.empty(len(scores)), None if weight is None else np.empty(len(scores))
    segments = []
    for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(scores)], strict=True):
        own = slice(start, end)
        carried = [] if weight is None or weights is None else [(weight[own], weights[own])]
        segments.append([(start, start + _sort_sides(positive[own], scores[own], score[own], carried), end)])
    return SlicedScores(
        score=score, segments=np.array(segments, np.longlong), **one_each(len(score), weights)
    )


def _sort_sides(positive: Bools, scores: Floats, out: Floats, carried: Carried) -> int:
    """Write the negatives' scores in rising order, then the positives'. Returns how many negatives there are.

    NumPy sorts numbers several times as fast as it finds their order. So where other values must follow,
    each score's last binary digits make way for its row.
    """
    work = SORT_PASSES * len(out)
    if not carried:
        split = _split(positive, scores, 0, out.view(np.int64))
        in_parallel(_sort, [out[:split], out[split:]], work)
        return split
    scores = np.ascontiguousarray(scores, np.float64)
    mask, keys = (1 << len(out).bit_length()) - 1, np.empty(len(out), np.int64)
    split = _split(positive, scores, mask, keys)

    def sort_side(side: slice) -> None:
        order = keys[side]
        _sort(order)
        if not unpack_keys(order, mask, scores, out[side]):
            rising = out[side].argsort(kind="stable")
            order, out[side] = order[rising], out[side][rising]
        for given, taken in carried:
            given.take(order, out=taken[side], mode="clip")  # the default mode would copy twice

    in_parallel(sort_side, (slice(split), slice(split, None)), work)
    return split


def _split(positive: Bools, scores: Floats, mask: int, out: Ints) -> int:
    """Write the negatives' keys and then the positives', and return where those start."""
    split = len(out) - int(np.count_nonzero(positive))
    if len(out) <= SPAN:
        split_sides(*_raw(positive, scores), 0, mask, 0, split, out)
        return split

    def split_span(rows: slice, positives: int) -> None:
        low, high = rows.start - positives, split + positives
        split_sides(*_raw(positive[rows], scores[rows]), rows.start, mask, low, high, out)

    cut = spans(len(out), SPAN // 4)  # so that float32 or strided scores need no whole copy
    before = np.cumsum([0, *(np.count_nonzero(positive[rows]) for rows in cut[:-1])])
    in_parallel(lambda job: split_span(*job), zip(cut, before.tolist(), strict=True))
    return split


def _raw(positive: Bools, scores: Floats) -> tuple[Array, Ints]:
    """Sides as bytes and scores as their bits, as the kernels take them."""
    doubles = np.ascontiguousarray(scores, np.float64)
    return np.ascontiguousarray(positive).view(np.uint8), doubles.view(np.int64)


def _sort(part: Array) -> None:
    """Sort in place. Files often come sorted by score, and NumPy's sort gains nothing from that."""
    if len(part) > 4096:
        glance = part[:: len(part) // 64]
        if all((each[:-1] <= each[1:]).all() for each in (glance, part)):
            return
        if all((each[:-1] >= each[1:]).all() for each in (glance, part)):
            part[:] = part[::-1].copy()
            return
    part.sort()


def _counted(positive: Bools, scores: Floats) -> SortedScores | None:
    """Pool the rows of each score, if there are as few scores as votes, trees or rounding leave."""

    def count(rows: slice) -> Ints | None:
        table = np.zeros((SLOTS, 3), np.int64)
        are_few = count_scores(*_raw(positive[rows], scores[rows]), table.ravel())
        return table[np.flatnonzero(table[:, 1])] if are_few else None

    if count(slice(None, None, len(scores) // (SLOTS // 2) + 1)) is None:  # a sample shows most of the others
        return None
    tables = in_parallel(count, spans(len(scores)))
    if any(table is None for table in tables):
        return None
    bits, rows, positives = np.concatenate([each for each in tables if each is not None]).T
    values, at = np.unique(bits.view(np.float64), return_inverse=True)
    counts = np.array([np.bincount(at, rows - positives), np.bincount(at, positives)])
    side, at = counts.nonzero()
    segments = np.array([[0, np.count_nonzero(side == 0), len(side)]], np.longlong)
    return SortedScores(score=values[at], segments=segments, **totalled(counts[side, at]))
