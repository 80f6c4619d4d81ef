"""Refuse sequences of tags. As sets of labels they would lose their positions, and every error with them."""

import re
from collections.abc import Collection

from tolok.common.errors import InputError

PADS = frozenset({"-100", "-1", "<pad>", "<PAD>", "[PAD]", "PAD"})
_TAG = re.compile(r"[BIESLU][-_]\S+|O")


def sequence_error(where: str, sign: str) -> InputError:
    return InputError(
        f"{where}: {sign}. Sequences are not scored, and as sets of labels they would lose their positions."
        " Give one row for each token, with its sentence as --group-col, or list each label of a case once."
    )


def tag_among(names: Collection[str]) -> str | None:
    """One of the names, if they are tags such as B-PER, I-PER and O. B-cell and E-commerce are not."""
    tags = [name for name in names if name not in PADS]
    if not all(map(_TAG.fullmatch, tags)):
        return None
    marked = [tag for tag in tags if tag != "O"]
    has_outside, shares_type = len(marked) < len(tags), len({tag[2:] for tag in marked}) < len(marked)
    return marked[0] if marked and (has_outside or shares_type) else None
