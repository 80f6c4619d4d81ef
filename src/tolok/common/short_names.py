"""Shorten long names so that the part that differs is kept."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate
from os.path import commonprefix
from unicodedata import east_asian_width

CUT = "..."
WORD = re.compile(r"[^\W_]+")
DEEPEST = 3  # times that names which still read alike are cut again, before they are numbered


def width(text: str) -> int:
    """The room that text takes, in Latin letters. A Chinese or Japanese character takes that of two."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(each) in "WF") for each in text)


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """Each name in a form that is at most `most` wide and unlike the others'. One that fits stays whole."""
    short = {name: name for name in names}
    long = [name for name in short if width(name) > most]
    short |= _from_difference(long, most)
    heads = {name: _head(short[name], most // 4) for name in long}  # they tell one family from another
    for _ in range(DEEPEST):
        for alike in _alike(long, short):
            rests = _from_difference(alike, most - most // 4)
            short |= {name: heads[name].rstrip(". ") + rest for name, rest in rests.items()}
    uses, number = Counter(short.values()), 0
    for name in (name for name in long if uses[short[name]] > 1):
        mark = f" #{(number := number + 1)}"
        short[name] = _head(short[name], most - len(mark)) + mark
    return short


def _alike(names: list[str], short: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[short[name]].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _from_difference(names: list[str], most: int) -> dict[str, str]:
    """Drop the words that all the names begin with, then the end if they share it, or else the middle."""
    shared = len(commonprefix(names)) if len(names) > 1 else 0  # noqa: RUF071 (they are no paths)
    end_alike = len(names) > 1 and len({name[-(most // 3) :] for name in names}) == 1
    short = {}
    for name in names:
        start = _start(name, shared, most - len(CUT))
        rest = CUT * (start > 0) + name[start:]
        if width(rest) > most:
            tail = "" if end_alike else _tail(rest, most // 3)
            rest = _head(rest, most - len(CUT) - width(tail)).rstrip() + CUT + tail.lstrip()
        short[name] = rest
    return short


def _start(name: str, differs_at: int, room: int) -> int:
    """Where to start: at the word that differs, or at an earlier one if all that follows then fits."""
    fits_from = len(name) - len(_tail(name, room))
    near = differs_at - len(_tail(name[:differs_at], room // 3))
    words = [word.start() for word in WORD.finditer(name, 0, differs_at + 1)]
    if fits_from <= differs_at:
        return next((at for at in words if at >= fits_from), fits_from)
    return max((at for at in words if at >= near), default=near) if near > 0 else 0


def _head(text: str, room: int) -> str:
    return text[: sum(total <= room for total in accumulate(map(width, text[:room])))]


def _tail(text: str, room: int) -> str:
    return _head(text[::-1], room)[::-1]
