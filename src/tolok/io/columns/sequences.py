"""Tell sequences of tags from sets of labels, as which they would lose their positions."""

import re
from collections.abc import Collection
from itertools import chain, islice

import numpy as np

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, quoted
from tolok.io.columns.cells import first_row
from tolok.io.readers.table import Column

PADDING = "-100"  # what PyTorch's losses ignore
PADS = frozenset({PADDING, "<pad>", "<PAD>", "[PAD]"})
GLANCE = 2000  # tags
_TAG = re.compile(r"[BIESLU][-_]\S+|O")


def sequence_error(where: str, sign: str) -> InputError:
    return InputError(
        f"{where}: {sign}. Sequences are not scored as sets of labels, which would lose their positions."
        " For entities, set --task spans, and name any tag ids with --classes or --names. Otherwise give one"
        " row for each token, with its sentence as --group-col, or list each label of a case once."
    )


def is_sequence(label: str) -> bool:
    """Whether a label is rather several numbers, as in '1 0 2', or tags with a repeat: 'DET NOUN DET'."""
    items = re.split(r"[\s,;|]+", label.strip("[]"))
    if len(items) < 3:
        return False
    has_repeat = len(set(items)) < len(items)
    return all(item.removeprefix("-").isdigit() for item in items) or (has_repeat and label.isupper())


def tag_among(names: Collection[str]) -> str | None:
    """One of the names, if they are tags such as B-PER, I-PER and O. B-cell and E-commerce are not."""
    tags = [name for name in names if name not in PADS]
    if not all(map(_TAG.fullmatch, tags)):
        return None
    marked = [tag for tag in tags if tag != "O"]
    has_outside, shares_type = len(marked) < len(tags), len({tag[2:] for tag in marked}) < len(marked)
    return marked[0] if marked and (has_outside or shares_type) else None


def copied_sequences(values: object, name: str) -> Column | None:
    """A copy of Python's lists of tags, which are scored sooner than converted. None for anything else."""
    if not isinstance(values, list) or not values or type(values[0]) is not list:
        return None
    if set(map(type, values)) != {list}:
        return None
    some = list(islice(chain.from_iterable(values), GLANCE))
    if set(map(type, some)) != {str} or not tag_among(set(some)):
        return None
    return Column(name, np.fromiter(map(tuple, values), object, len(values)))


def refuse_sequences(cells: Column, rows: Ints, codes: Ints, names: tuple[str, ...], repeats: bool) -> None:
    """Refuse sequences of tags, which are no sets of labels.

    `cells` are the labels of all rows, end to end.
    """

    def refuse(name: str, fault: str) -> InputError:
        return sequence_error(cells.where(first_row(codes == names.index(name))), f"{quoted(name)} {fault}")

    own = [names[code] for code in np.flatnonzero(np.bincount(codes))]
    if tag := tag_among(own):
        raise refuse(tag, "is a tag in a sequence")
    is_matrix = len(rows) > 0 and np.ptp(np.bincount(rows)) == 0 and len(rows) > rows[-1] + 1
    if pads := sorted({*PADS, *(["-1"] if is_matrix else [])}.intersection(own)):
        raise refuse(pads[0], "pads a sequence")
    if repeats:
        again = np.ones(len(rows), bool)
        again[np.unique(rows * len(names) + codes, return_index=True)[1]] = False
        at = first_row(again)
        raise sequence_error(cells.where(at), f"the list repeats {quoted(names[codes[at]])}")
