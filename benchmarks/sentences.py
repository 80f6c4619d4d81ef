"""Made-up tagged sentences, in which a hard sentence gets many of its entities wrong together."""

import numpy as np
from scipy.special import ndtri

TOKENS = 20
TYPES = {"PER": 0.4, "LOC": 0.3, "ORG": 0.22, "MISC": 0.08}


def tagged(rng, errors, alike=0.5, empty=0.2, lists=0.0, baseline=None, sentences=40_000):
    """The keywords of `tolok.evaluate`.

    `errors` is the share of entities that go wrong, and `alike` the correlation of that within a sentence.
    A share of the sentences is `empty` of entities, and another is `lists` of nothing else, all of one type.
    """
    shape = sentences, TOKENS // 2  # each pair of tokens may hold an entity of one token or two
    form = rng.choice(3, (sentences, 1), p=[empty, lists, 1 - empty - lists])
    kind = 1 + rng.choice(len(TYPES), shape, p=list(TYPES.values()))
    kind = np.where(form == 1, kind[:, :1], kind)
    truth = kind * (rng.random(shape) < np.array([0, 1, 0.22])[form])
    is_long = rng.random(shape) < 0.4
    hardness = np.sqrt(alike) * rng.normal(size=(sentences, 1)) + np.sqrt(1 - alike) * rng.normal(size=shape)

    def predicted(share):
        is_wrong = 0.95 * hardness + np.sqrt(1 - 0.95**2) * rng.normal(size=shape) < ndtri(share)
        fault = np.where(is_wrong, rng.integers(3, size=shape), -1)
        own = np.select([fault == 0, fault == 1], [0, truth % len(TYPES) + 1], truth)
        alarms = kind * (is_wrong & (rng.random(shape) < 0.08))
        return _tags(np.where(truth > 0, own, alarms), is_long ^ (fault == 2))

    found = {"truth": _tags(truth, is_long), "pred": predicted(errors)}
    return found if baseline is None else found | {"baseline": predicted(baseline)}


def _tags(kind, is_long):
    first, second = (np.array(["O", *(f"{prefix}-{name}" for name in TYPES)]) for prefix in "BI")
    return np.stack([first[kind], second[kind * is_long]], axis=-1).reshape(len(kind), -1).tolist()
