"""Look for the test images among the training images, by name."""

import os
from collections.abc import Sequence

from tolok.common.errors import InputError
from tolok.core.review import Context
from tolok.core.shared_findings import counts_up, overlap
from tolok.core.tally import Tally
from tolok.io.inputs import Inputs, Source
from tolok.io.readers.text import read_text
from tolok.tasks.segmentation.formats.pairing import SPELLINGS
from tolok.tasks.segmentation.formats.paths import (
    PICTURES,
    files_in,
    is_several,
)


def beside(tally: Tally, source: Source, inputs: Inputs, is_training: bool) -> Context:
    maps, found = tally.rows(), Context()
    if maps.group is not None:
        found.not_checked.append(f"shared groups ({source.name} does not give them)")
    sides = maps.counts.names, _names(source)
    spellings = [[spell(side) for side in sides] for spell in SPELLINGS]
    # Every export starts again at 0.png, and every clip at frame_0.png.
    telling = [(ours, set(theirs)) for ours, theirs in spellings if ours and not _are_numbers(ours, theirs)]
    shared = sorted({at for ours, theirs in telling for at, name in enumerate(ours) if name in theirs})
    if shared:
        first = f"place {shared[0] + 1:,} in the truth"
        found.findings.append(overlap(source.name, len(shared), len(maps), "images", first))
        found.apart = False
    elif len(telling) == len(spellings):
        found.checked.append("no test image has the name of a training image")
        found.apart = True
    else:
        found.not_checked.append("test images in the training data (they are only numbered)")
    return found


def _are_numbers(*sides: list[str]) -> bool:
    return all(counts_up(set(side)) for side in sides) and not any("/" in name for name in sides[0])


def _names(source: Source) -> list[str]:
    value, path, names = source.value, source.path, []
    if path is not None and is_several(path):
        names = [name for name in files_in(path)[1] if name.lower().endswith(PICTURES)]
    elif path is not None and path.suffix.lower() == ".txt":
        names = list(filter(None, map(str.strip, read_text(path).splitlines())))
    elif path is None and isinstance(value, Sequence):
        names = [str(each) for each in value if isinstance(each, str | int | os.PathLike)]
    if not names:
        raise InputError(
            f"{source.name} names no image. Give --train a folder of pictures or maps, or a .txt file with "
            "one name on each line."
        )
    return [name.replace("\\", "/") for name in names]
