"""Short names for a test set and for a model's answers, which change only when their content does."""

import math
from hashlib import sha256
from typing import NamedTuple

import msgspec
import numpy as np

from tolok.common.errors import RowsNotKept
from tolok.common.indicators import MOST_DENSE, dense
from tolok.common.parallel import spans
from tolok.core.cases import Content
from tolok.core.tally import Tally


class Fingerprints(NamedTuple):
    test_set: str | None  # None where the rows were not kept
    predictions: str | None


def fingerprints(tally: Tally) -> Fingerprints:
    try:
        content = tally.rows().content()
    except RowsNotKept:
        content = None
    return Fingerprints(None, None) if content is None else Fingerprints(*map(_digest, content))


def _digest(content: Content) -> str:
    digest = sha256()
    for part in content:
        if isinstance(part, list):
            digest.update(msgspec.json.encode(part))
            continue
        digest.update(repr(part.shape).encode())
        for rows in spans(part.shape[0], MOST_DENSE // max(math.prod(part.shape[1:]), 1) + 1):
            block = dense(part[rows])
            digest.update(
                np.ascontiguousarray(block, block.dtype.newbyteorder("<")).ravel().view(np.uint8).data
            )
    return digest.hexdigest()[:16]
