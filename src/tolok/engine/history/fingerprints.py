"""Short names for a test set and for a model's answers, which change only when their content does."""

from hashlib import sha256
from typing import NamedTuple

import msgspec
import numpy as np

from tolok.common.errors import RowsNotKept
from tolok.core.review import Content
from tolok.core.tally import Tally


class Fingerprints(NamedTuple):
    test_set: str | None  # None where the rows were not kept
    predictions: str | None


def fingerprints(tally: Tally) -> Fingerprints:
    try:
        content = tally.task.auditor().content(tally.rows())
    except RowsNotKept:
        content = None
    return Fingerprints(None, None) if content is None else Fingerprints(*map(_digest, content))


def _digest(content: Content) -> str:
    digest = sha256()
    for part in content:
        if isinstance(part, np.ndarray):
            digest.update(repr(part.shape).encode())
            digest.update(
                np.ascontiguousarray(part, part.dtype.newbyteorder("<")).ravel().view(np.uint8).data
            )
        else:
            digest.update(msgspec.json.encode(part))
    return digest.hexdigest()[:16]
