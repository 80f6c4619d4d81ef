"""Label maps in files, counted a pair of files at a time."""

import posixpath
import warnings
from itertools import zip_longest
from typing import NamedTuple

from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel
from tolok.common.progress import steps
from tolok.common.wording import plural
from tolok.tasks.segmentation.counts import PixelCounts, joined
from tolok.tasks.segmentation.formats.pairing import Files, Pair, pairs_of
from tolok.tasks.segmentation.formats.pictures import pages_of
from tolok.tasks.segmentation.formats.pixels import Counted, counted

NEARLY_BLACK = 16  # no palette that is meant to be looked at has a darker grey, but for black


class Colours(NamedTuple):
    file: str
    palette: bytes
    used: list[int]

    def of(self, index: int) -> bytes:
        return self.palette[3 * index : 3 * index + 3]


def read_folders(truth: Files, pred: Files, threshold: float | None) -> PixelCounts:
    notes: list[str] = []
    pairs = pairs_of(truth, pred, notes)
    # Pillow warns of large files, for which there is a limit here, and of odd metadata.
    with steps("Reading", len(pairs)) as advance, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="PIL")

        def read(pair: Pair) -> tuple[Counted, list[Colours], int]:
            found = _read(pair, threshold)
            advance()
            return found

        images, colours, pages = zip(*in_parallel(read, pairs), strict=True)
    if any(colours):
        _require_one_numbering([each for own in colours for each in own])
        notes.append("In a file with a palette, a pixel's class is its index, whatever its colour.")
    if stacks := sum(count > 1 for count in pages):
        notes.append(f"All pages of a file count as one image: {plural(stacks, 'such file')}.")
    folders = [posixpath.dirname(pair.name) or "." for pair in pairs]
    return PixelCounts.of(
        [each.pairs for each in images],
        names=[pair.name for pair in pairs],
        attributes={"folder": folders} if set(folders) != {"."} else {},
        is_cut=any(each.is_cut for each in images),
        notes=notes,
    )


def _read(pair: Pair, threshold: float | None) -> tuple[Counted, list[Colours], int]:
    """The counts of all pages of two files, their colours, and the number of pages."""
    files, pages, colours = (pair.truth, pair.pred), 0, []
    whole: Counted | None = None
    for truth, pred in zip_longest(*map(pages_of, files)):
        if truth is None or pred is None:
            raise InputError(f"{pair.truth} and {pair.pred} have different numbers of pages.")
        own = counted(truth.pixels, pred.pixels, files, threshold)
        colours += [
            Colours(file, page.palette, sorted(set(used.tolist())))
            for file, page, used in zip(files, (truth, pred), own.pairs, strict=False)
            if page.palette
        ]
        if whole is not None:
            own = Counted(joined([whole.pairs, own.pairs], " or ".join(files)), whole.is_cut or own.is_cut)
        whole, pages = own, pages + 1
    if whole is None:
        raise InputError(f"{pair.truth} holds only previews. Save the map at its full size.")
    return whole, colours, pages


def _refuse_packed_greys(own: Colours) -> None:
    """An optimiser turns a grey map into a palette, which moves the class numbers into the colours."""
    if all(len(set(own.of(index))) == 1 for index in own.used):
        for index in own.used:
            if 0 < (shade := own.of(index)[0]) < NEARLY_BLACK and shade != index:
                raise InputError(
                    f"In {own.file}, the index {index} has the grey {shade}, and either could be the class. "
                    "Save it as a grey file of class numbers."
                )


def _require_one_numbering(files: list[Colours]) -> None:
    """Refuse palettes that give one colour different indexes, as an editor's or an optimiser's do."""
    first: dict[bytes, tuple[int, str]] = {}
    for own in files:
        _refuse_packed_greys(own)
        for index in own.used:
            colour = own.of(index)
            known, file = first.setdefault(colour, (index, own.file))
            if colour and own.of(known) != colour:
                raise InputError(
                    f"The colour #{colour.hex()} has the index {known} in {file}, and {index} in {own.file}, "
                    "so either index or colour could be the class. Save all maps with one palette, or as "
                    "grey files of class numbers."
                )
