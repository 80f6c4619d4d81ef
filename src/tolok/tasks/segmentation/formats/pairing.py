"""Pair each true map's file with its prediction's, by name."""

import os
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from tolok.common.errors import InputError, listing, quoted
from tolok.common.wording import plural
from tolok.tasks.segmentation.formats.paths import (
    LOSSLESS,
    LOSSY,
    PICTURES,
    files_in,
    is_several,
)
from tolok.tasks.segmentation.formats.pictures import lossy_error

Files: TypeAlias = str | list[str]  # a folder, a glob, one file, or several

ROLE = re.compile(r"^(masks?|labels?|gt|truth|pred|predictions?|seg|segmentation|output|image|img)[-_. ]")
ENDING = re.compile(r"[-_. ][^\W\d].*")


class Pair(NamedTuple):
    name: str  # the truth's path within its folder
    truth: str
    pred: str


class Listing(NamedTuple):
    """One side's files."""

    source: str
    folder: str
    files: list[str]  # within the folder


def pairs_of(truth: Files, pred: Files, notes: list[str]) -> list[Pair]:
    """The pairs, in the truth's order."""
    if isinstance(truth, str) and isinstance(pred, str) and os.path.isfile(truth) and os.path.isfile(pred):
        return [Pair(os.path.basename(truth), truth, pred)]
    sides = _listed(truth, "truth", notes), _listed(pred, "pred", notes)
    spellings = [[spell(side.files) for side in sides] for spell in (*SPELLINGS, _folders)]
    keys = max(spellings, key=lambda both: len(set(both[0]) & set(both[1])))
    ours, theirs = map(_by_key, keys, sides)
    for own, other, home, away in (ours, theirs, *sides), (theirs, ours, *sides[::-1]):
        if alone := [name for key, name in own.items() if key not in other]:
            more = f", nor have {len(alone) - 1:,} more" * (len(alone) > 1)
            raise InputError(
                f"{os.path.join(home.folder, alone[0])} has no file of its name in {away.source}{more}. Each "
                f"true map needs one prediction, and each prediction one true map. The files there are "
                f"{listing(other.values(), 3)}."
            )
    if unlike := next((key for key in ours if _stem(ours[key]) != _stem(theirs[key])), None):
        notes.append(f"Files are paired by name, as {quoted(ours[unlike])} is with {quoted(theirs[unlike])}.")
    # Listed files keep their whole paths as names, since the folder that they share varies between batches.
    names = sides[0].files if isinstance(truth, str) else [path.replace(os.sep, "/") for path in truth]
    return [
        Pair(name, os.path.join(sides[0].folder, ours[key]), os.path.join(sides[1].folder, theirs[key]))
        for name, key in zip(names, keys[0], strict=True)
    ]


def _listed(files: Files, role: str, notes: list[str]) -> Listing:
    if isinstance(files, str):
        return _maps_in(files, notes)
    paths = list(map(os.path.abspath, files))
    folder = os.path.commonpath(list(map(os.path.dirname, paths)))
    return Listing(role, folder, [os.path.relpath(path, folder).replace(os.sep, "/") for path in paths])


def _maps_in(source: str, notes: list[str]) -> Listing:
    if not is_several(source):
        if not os.path.exists(source):
            raise InputError(f"There is no file or folder {quoted(source, 200)}.")
        raise InputError(
            f"{source} is a file, and the other side has several. Give two folders, two files, or globs in"
            " quotes."
        )
    folder, found = files_in(source)
    files = sorted(found)
    maps = [name for name in files if name.lower().endswith(LOSSLESS)]
    others = sorted(set(files) - set(maps))
    stems = set(map(_stem, maps))
    # A photograph may lie beside its map. Any other JPEG is taken for a map.
    lossy = [name for name in others if name.lower().endswith(LOSSY) and _stem(name) not in stems]
    if lossy and len(lossy) > len(maps):
        raise lossy_error(os.path.join(folder, lossy[0]))
    if not maps:
        raise InputError(f"There is no PNG or TIFF file in {source}. Convert the maps, or pass arrays.")
    if others:
        notes.append(f"Not read in {source}: {plural(len(others), 'file')} ({listing(others, 3)}).")
    return Listing(source, folder, maps)


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(PICTURES) else name


def _folded(names: list[str]) -> list[str]:
    return [unicodedata.normalize("NFC", _stem(name)).casefold() for name in names]


def _without_roles(names: list[str]) -> list[str]:
    """Without an ending that all share, such as _mask, or a first word such as pred_."""
    stems = _folded(names)
    backwards = [base[::-1] for base in _bases(stems)]
    ending = ENDING.search(os.path.commonprefix(backwards)[::-1])  # noqa: RUF071, as letters are meant
    parts = (stem.removesuffix(ending[0] if ending else "").rpartition("/") for stem in stems)
    return [folder + slash + ROLE.sub("", base) for folder, slash, base in parts]


def _bases(names: list[str]) -> list[str]:
    return [name.rpartition("/")[2] for name in names]


def _folders(names: list[str]) -> list[str]:
    """The folders, if each image has its own and the maps in them all have one name."""
    is_one_name = len(set(_bases(names))) == 1 < len(names)
    return [name.rpartition("/")[0] for name in names] if is_one_name else names


# From the strictest to the loosest. The first that pairs the most files is used.
SPELLINGS: tuple[Callable[[list[str]], list[str]], ...] = (
    lambda names: list(map(_stem, names)),
    _folded,
    _without_roles,
    lambda names: _folded(_bases(names)),
    lambda names: _without_roles(_bases(names)),
)


def _by_key(keys: list[str], side: Listing) -> dict[str, str]:
    found: dict[str, str] = {}
    for key, name in zip(keys, side.files, strict=True):
        if found.setdefault(key, name) != name:
            raise InputError(
                f"{quoted(found[key])} and {quoted(name)} in {side.source} could be the same image. Keep "
                "one, or lay out both folders alike."
            )
    return found
