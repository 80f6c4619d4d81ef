"""The files that a folder, a glob or a list of label maps stands for."""

import os
from collections.abc import Iterable, Iterator
from typing import TypeGuard

from tolok.common.errors import refuse_unreadable
from tolok.io.readers.folders import LITTER, files_matching, is_pattern
from tolok.io.readers.text import PathLike

LOSSLESS, LOSSY = (".png", ".tif", ".tiff", ".bmp", ".gif"), (".jpg", ".jpeg")
PICTURES = LOSSLESS + LOSSY


def is_path(value: object) -> TypeGuard[PathLike]:
    return isinstance(value, str | os.PathLike)


def are_files(value: object) -> bool:
    """Whether this is a path, or a list of them."""
    return is_path(value) or (isinstance(value, list | tuple) and len(value) > 0 and all(map(is_path, value)))


def is_several(path: PathLike) -> bool:
    """Whether this is a folder or a glob."""
    return os.path.isdir(path) or is_pattern(os.fspath(path))


def files_in(source: PathLike) -> tuple[str, Iterable[str]]:
    """The folder of a folder or a glob, and the path within it of each of its files."""
    name = os.fspath(source)
    return files_matching(name) if is_pattern(name) else (name, _files_below(name))


def _files_below(folder: str) -> Iterator[str]:
    """Every file but for what operating systems and editors leave."""
    visited = set()
    for home, folders, files in os.walk(folder, onerror=refuse_unreadable, followlinks=True):
        visited.add(os.path.realpath(home))
        folders[:] = [
            name
            for name in sorted(folders)
            if not LITTER.fullmatch(name) and os.path.realpath(os.path.join(home, name)) not in visited
        ]
        within = f"{os.path.relpath(home, folder)}/".replace(os.sep, "/").removeprefix("./")
        yield from (within + name for name in files if not LITTER.fullmatch(name))
