"""Find the labels and pictures of one split of a YOLO data set, where Ultralytics would look for them."""

import os
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from tolok.common.errors import InputError, listing, quoted
from tolok.io.readers.class_names import read_yaml
from tolok.io.readers.text import read_opening, read_text
from tolok.tasks.detection.formats import folders
from tolok.tasks.detection.formats.folders import LABEL_SUFFIXES, PICTURE_SUFFIXES, SPLITS, YAML, Files

VALIDATION = ("val", "valid", "validation")


class LabelFiles(Struct):
    """Label files and pictures, both by the name of their image."""

    source: str
    suffix: str
    files: Files
    pictures: dict[str, Path]
    names: Path | None  # the file that names the classes
    notes: list[str] = field(default_factory=list)
    true_keypoints: int | None = None  # stands in for the detections' own data.yaml, which they seldom have

    @property
    def keypoints(self) -> int | None:
        """How many numbers follow each box, if there is a data.yaml to say."""
        if self.names is None or self.names.suffix.lower() not in YAML:
            return self.true_keypoints
        return described_keypoints(self.names)


def labels_at(path: Path, split: str | None, is_truth: bool) -> LabelFiles | None:
    """The labels of a data.yaml, a folder or a list of pictures. None for any other file."""
    if path.suffix.lower() in YAML:
        return _of_data_set(path, split)
    if os.path.isdir(path):
        return _under(path, split, is_truth)
    if is_truth and path.suffix.lower() == ".txt" and _lists_pictures(path):
        return _merged([_of_list(path, path.parent)], str(path), folders.names_in_folder(path.parent))
    return None


def described_sigmas(path: Path) -> tuple[str, ...]:
    """The `kpt_oks_sigmas` of a data.yaml, or of the one that belongs to a folder."""
    return _described_list(path, "kpt_oks_sigmas")


def described_keypoints(path: Path) -> int:
    """How many numbers follow each box, by the `kpt_shape` of the same. 0 without one."""
    shape = _described_list(path, "kpt_shape")
    return prod(map(int, shape)) if shape and all(map(str.isdecimal, shape)) else 0


def _described_list(path: Path, key: str) -> tuple[str, ...]:
    file = (folders.names_in_folder(path) or folders.names_beside(path)) if os.path.isdir(path) else path
    values = _described(file).get(key) if file and file.suffix.lower() in YAML else None
    return tuple(map(str, values)) if isinstance(values, list) else ()


def _described(path: Path) -> dict[str, Any]:
    content = read_yaml(path)
    return content if isinstance(content, dict) else {}


def _spellings(split: str | None) -> tuple[str, ...]:
    return (split or "val", *(VALIDATION if split in (None, *VALIDATION) else ()))


def _under(folder: Path, split: str | None, is_truth: bool) -> LabelFiles:
    """A folder of labels, or one further up that holds them beside the pictures or the other splits."""
    splits = [name for name in SPLITS if (folder / name).is_dir() or (folder / "labels" / name).is_dir()]
    described = folders.names_in_folder(folder)
    must_choose = is_truth and (split or len(splits) > 1)
    if (
        must_choose
        and described
        and described.suffix in YAML
        and _described(described).keys() & _spellings(split)
    ):
        return _of_data_set(described, split)
    inner = folder
    if split:
        places = [place / name for name in _spellings(split) for place in (folder / "labels", folder)]
        inner = next(filter(os.path.isdir, places), folder)
        if is_truth and inner == folder and not {*_spellings(split)} & {*folder.absolute().parts[-2:]}:
            raise InputError(f"{folder} has no split {quoted(split)}. Check --split, or leave it out.")
    if (inner / "labels").is_dir() and (inner / "images").is_dir():
        inner /= "labels"
        # The pictures of the other splits may be there without their labels.
        inside = [each for each in inner.iterdir() if each.is_dir() or each.suffix in LABEL_SUFFIXES]
        inner = inside[0] if len(inside) == 1 and inside[0].name in SPLITS else inner
    elif len(splits) == 1 and all((folder / splits[0] / name).is_dir() for name in ("labels", "images")):
        inner = folder / splits[0] / "labels"
    labels = _of_folder(inner, is_truth)
    if inner != folder:
        labels.names = labels.names or described
        labels.notes.append(f"The labels of {folder} are those in {inner}.")
    return labels


def _of_folder(folder: Path, is_truth: bool = True) -> LabelFiles:
    suffix, files, notes = folders.label_files(folder)
    has_pictures = is_truth and suffix == ".txt"
    pictures = folders.pictures_in(folders.pictures_beside(folder)) if has_pictures else {}
    return LabelFiles(str(folder), suffix, files, pictures, folders.names_beside(folder), notes)


def _of_data_set(path: Path, split: str | None) -> LabelFiles:
    content = _described(path)
    key = next((name for name in _spellings(split) if content.get(name)), None)
    if key is None:
        others = sorted(name for name in content.keys() & SPLITS if content[name])
        advice = f"Give --split, one of {listing(others)}." if others else "Name the folder of labels."
        raise InputError(f"{path} has no split {quoted(split or 'val')}. {advice}")
    entries = content[key] if isinstance(content[key], list) else [content[key]]
    parts = [_of_entry(path, content.get("path", ""), key, entry) for entry in entries]
    labels = _merged(parts, parts[0].source if len(parts) == 1 else str(path), path)
    labels.notes.append(f"Of {path}, the split {quoted(key)} is read (--split).")
    return labels


def _of_entry(path: Path, base: object, key: str, entry: object) -> LabelFiles:
    if isinstance(base, str) and isinstance(entry, str) and "\0" not in base + entry:
        # Roboflow writes ../valid/images for a folder beside the file.
        for root, rest in (path.parent / base, entry), (path.parent, entry.removeprefix("../")):
            if os.path.isfile(root / rest) and entry.lower().endswith(".txt"):
                return _of_list(root / rest, root)
            if os.path.isdir(labels := _labels_for(root / rest)):
                return _of_folder(labels)
    raise InputError(
        f"Cannot find the labels for {quoted(key)} in {path} ({quoted(entry)}). Name their folder, and give"
        f" --names {path}."
    )


def _labels_for(pictures: Path) -> Path:
    """The same folder with 'labels' in place of its last 'images'."""
    above, found, below = f"/{pictures.as_posix()}/".rpartition("/images/")
    return Path(f"{above}/labels/{below}"[1:]) if found else pictures


def _lists_pictures(path: Path) -> bool:
    first = read_opening(path).strip().partition("\n")[0]
    return first.strip().lower().endswith(PICTURE_SUFFIXES)


def _of_list(path: Path, root: Path) -> LabelFiles:
    """The label files of a list of pictures.

    Only the listed pictures count, whatever else their folders hold.
    """
    found = {}
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        is_picture = line.lower().endswith(PICTURE_SUFFIXES) and "\0" not in line
        if not (picture := is_picture and _locate(Path(line.replace("\\", "/")), path.parent, root)):
            raise InputError(
                f"{path}, line {number}: there is neither a picture {quoted(line)} nor a label file for it."
                " A path that starts with ./ is taken from the list's folder."
            )
        found[os.path.abspath(_label_of(picture))] = picture
    if not any(map(os.path.isfile, found)):
        raise InputError(f"No picture in {path} has a label file, beside it or under labels/ for images/.")
    folder = os.path.commonpath([os.path.dirname(label) for label in found])
    names = {label: Path(label).relative_to(folder).as_posix().removesuffix(".txt") for label in found}
    files = {name: label for label, name in names.items() if os.path.isfile(label)}
    return LabelFiles(folder, ".txt", files, {names[label]: found[label] for label in found}, None)


def _label_of(picture: Path) -> Path:
    return _labels_for(picture.parent) / f"{picture.stem}.txt"


def _places(listed: Path, *roots: Path) -> Iterator[Path]:
    """Where a listed picture may be. A list made on another machine is right only in its last folders."""
    yield from (root / listed for root in (*roots, Path()))
    for start in range(1, len(listed.parts) - 1):
        yield from (root.joinpath(*listed.parts[start:]) for root in roots)


def _locate(listed: Path, *roots: Path) -> Path | None:
    for place in _places(listed, *roots):
        if os.path.isfile(place) or os.path.isfile(_label_of(place)):
            return place
    # Where the labels came without the pictures, one without objects leaves no trace.
    bare = (place for place in _places(listed, *roots) if not os.path.isdir(place.parent))
    return next((place for place in bare if os.path.isdir(_labels_for(place.parent))), None)


def _merged(parts: list[LabelFiles], source: str, names: Path | None) -> LabelFiles:
    """Join the label files of several folders.

    Images are named from the folder that all parts share, so that two of one name stay apart.
    """
    if len({part.suffix for part in parts}) > 1:
        raise InputError(f"The folders that {source} lists hold label files of several kinds.")
    whole = LabelFiles(source, parts[0].suffix, {}, {}, names)
    shared = os.path.commonpath([os.path.abspath(part.source) for part in parts])
    for part in parts:
        prefix = "".join(f"{name}/" for name in Path(os.path.abspath(part.source)).relative_to(shared).parts)
        whole.files |= {prefix + name: path for name, path in part.files.items()}
        whole.pictures |= {prefix + name: path for name, path in part.pictures.items()}
        whole.notes += part.notes
    return whole
