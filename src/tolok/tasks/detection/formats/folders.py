"""What lies in and around a folder of labels: box files, stray files, files of names and pictures."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from tolok.common.errors import InputError, listing
from tolok.io.readers.text import encoding_of, read_bytes, read_opening, read_text

# Paths as text, since a Path takes longer to make than a label file to read.
Files: TypeAlias = dict[str, str]

LABEL_SUFFIXES = (".txt", ".xml", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".gz")
PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".gif", ".ppm", ".avif"),
    *(".dng", ".heic", ".heif", ".jp2", ".mpo"),
)
MEDIA = (*PICTURE_SUFFIXES, ".mp4", ".avi", ".mov", ".mkv", ".webm")
YAML = (".yaml", ".yml")
NEVER_BOXES = (
    *(*YAML, ".names", ".cache", ".npy", ".pt", ".onnx", ".db"),
    *(".md", ".log", ".py", ".ipynb", ".sh"),
)
# A glance cannot tell what these hold.
PACKED = (".parquet", ".arrow", ".feather", ".xlsx", ".xls", ".ods", ".bz2", ".xz", ".zst", ".pkl", ".npz")
HIDDEN = (".", "~$", "__MACOSX")
BACKUP = re.compile(r"(~|\.bak|\.orig|\.old)$")
SIGN_OF_BOXES = re.compile(
    r'<annotation|"(shapes|annotations|b?box|b?boxes|xmin|x1)"|([ \t,;] ?-?[.\d][-+.\de]*){4}', re.IGNORECASE
)
GLANCE = 1 << 16
SPLITS = {"train", "val", "valid", "validation", "test"}
NOT_BOXES = re.compile(
    r"_?(classes|predefined_classes|labels|labelmap|names|notes?|train|trainval|val|valid|test|licen[cs]e"
    r"|readme.*|requirements|todo|log)",
    re.IGNORECASE,
)
PLAIN_BYTES = bytes(range(32, 127)) + b"\t\r\n"
NAME_FILES = ("data.yaml", "dataset.yaml", "data.yml", "obj.names", "classes.txt", "classes.names")


def visible_files(folder: str | Path, prefix: str = "", above: tuple[str, ...] = ()) -> Files:
    """Every file by its path inside the folder. Links are followed, unless they lead in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return {}
    try:
        with os.scandir(folder) as listed:
            entries = {entry.name: entry for entry in listed if not entry.name.startswith(HIDDEN)}
        inner = {name for name, entry in entries.items() if entry.is_dir()}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    files = {prefix + name: entries[name].path for name in sorted(entries.keys() - inner)}
    for name in sorted(inner):
        files |= visible_files(entries[name].path, f"{prefix}{name}/", (*above, real))
    return files


def walk(folder: Path, suffixes: Sequence[str]) -> dict[str, Files]:
    """The visible files of each kind, by their path inside the folder without the suffix."""
    return _by_suffix(visible_files(folder), suffixes)


def _by_suffix(files: Files, suffixes: Sequence[str]) -> dict[str, Files]:
    found: dict[str, Files] = {}
    for name, path in files.items():
        stem, dot, suffix = name.rpartition(".")
        if (suffix := dot + suffix.lower()) in suffixes:
            found.setdefault(suffix, {})[stem] = path
    return found


def read_texts(paths: Iterable[str]) -> Iterator[str]:
    """Telling an encoding takes longer than reading a label file. Files with the same odd bytes share one."""
    encodings: dict[frozenset[int], str] = {}
    for path in paths:
        data = read_bytes(path)
        odd = frozenset(data.translate(None, PLAIN_BYTES))
        if odd not in encodings:
            encodings[odd] = encoding_of(data, path)
        try:
            yield data.decode(encodings[odd])
        except UnicodeError:
            raise InputError(f"{path} mixes encodings or is damaged. Save it as UTF-8.") from None


def label_files(folder: Path) -> tuple[str, Files, list[str]]:
    """The suffix of the folder's label files, those files, and a note on any that are left out."""
    every = visible_files(folder)
    kinds = _by_suffix(every, LABEL_SUFFIXES)
    for kind in kinds.values():
        for name in [name for name, path in kind.items() if _is_stray(name, path)]:
            del kind[name]
    tables = {} if any(kinds.values()) else _by_suffix(every, TABLE_SUFFIXES)
    if sum(map(len, tables.values())) == 1:
        kinds = tables
    if every and not kinds:
        raise InputError(
            f"{folder} has no label files (.txt, .xml or .json). For a table of boxes, name its file."
        )
    suffix = max(kinds, key=lambda suffix: len(kinds[suffix]), default=".txt")
    files = kinds.get(suffix, {})
    parents = {name.rpartition("/")[0] for name in files}
    if len(splits := {part for parent in parents for part in parent.lower().split("/")} & SPLITS) > 1:
        raise InputError(
            f"{folder} holds several splits ({listing(sorted(splits))}). Give --split, or the folder of one."
        )
    left_out = _left_out(folder, every, set(files.values()))
    return suffix, files, [f"Not read as labels in {folder}: {listing(left_out, 4)}."] if left_out else []


def _left_out(folder: Path, every: Files, read: set[str]) -> list[str]:
    """The files that are neither read nor pictures. One that could hold boxes is refused."""
    others = [name for name, path in every.items() if path not in read and not name.lower().endswith(MEDIA)]
    for name in others:
        if BACKUP.sub("", every[name]) not in read and _could_hold_boxes(every[name]):
            raise InputError(
                f"{folder} has label files of several kinds: {name} may hold boxes too, and is not read."
                " Keep each kind in a folder of its own, or name the file."
            )
    return others


def _could_hold_boxes(path: str) -> bool:
    if path.lower().endswith(NEVER_BOXES) or (os.path.exists(path) and not os.path.isfile(path)):
        return False
    return path.lower().endswith(PACKED) or bool(SIGN_OF_BOXES.search(read_opening(path, GLANCE)))


def _is_stray(name: str, path: str) -> bool:
    """Tell a stray file by its name and its content, since a picture may well be called test.jpg."""
    if not NOT_BOXES.fullmatch(stem := name.rpartition("/")[2]):
        return False
    text = read_text(path)
    return bool(text.strip() or stem.lower() not in SPLITS) and not SIGN_OF_BOXES.search(text)


def _root(folder: Path) -> tuple[Path, Path] | None:
    """In Ultralytics' layout, what lies above and below the last folder called labels."""
    parts = Path(os.path.abspath(folder)).parts
    at = next((at for at in (-1, -2) if len(parts) > -at and parts[at] == "labels"), None)
    return None if at is None else (Path(*parts[:at]), Path(*parts[at:][1:]))


def names_beside(folder: Path) -> Path | None:
    """The class names that YOLO tools keep with their labels."""
    places = [folder]
    if root := _root(folder):
        places += [root[0] / "labels", root[0], *([root[0].parent] if root[0].name in SPLITS else [])]
    elif (whole := Path(os.path.abspath(folder))).name.startswith("obj_"):
        places.append(whole.parent)
    return next(filter(None, map(names_in_folder, places)), None)


def names_in_folder(folder: Path) -> Path | None:
    return next((folder / name for name in NAME_FILES if (folder / name).is_file()), None)


def pictures_beside(folder: Path) -> Path:
    root = _root(folder)
    return root[0] / "images" / root[1] if root and (root[0] / "images" / root[1]).is_dir() else folder


def pictures_in(folder: Path) -> dict[str, Path]:
    kinds = walk(folder, PICTURE_SUFFIXES).values()
    return {name: Path(path) for files in kinds for name, path in files.items()}
