"""Refuse rows that are saved twice, and tell them from honest parts that are alike by chance or by design.

Two parts of a good model's labels can have the very same rows. So equal rows are a copy only if there is
more to them than chance would match: see `_surprise`. Names and formats say how much is enough.
"""

from __future__ import annotations

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import TypeVar

import numpy as np
import polars as pl

from tolok.common.errors import InputError
from tolok.io.readers.folders import DataFile
from tolok.scale.choice import is_parquet
from tolok.scale.fingerprints import COUNT, HASH, HashSample

Item = TypeVar("Item")
Files = tuple[DataFile, ...]

MOST_ROWS_COMPARED = 2_000_000
MOST_BYTES_COMPARED = 32 << 20  # of one writer's parts; past that, only parts of one size are compared
# Chance must match the rows less than once in 2 ** bits, over all pairs of one length.
BITS_FOR_SIBLINGS, BITS_FOR_STRANGERS, BITS_FOR_EXCERPTS = 20, 6.6, 40
FEW_ROWS = 200  # files with fewer are often alike, so they count as siblings
MOST_PAIRS = 100  # that are looked at among files with equal rows
_FORMATS = re.compile(
    r"(\.(csv|tsv|txt|parquet|pq|arrow|feather|jsonl?|ndjson|xlsx?|gz|gzip|snappy|zstd|bak))*$", re.I
)
_JOB = re.compile(r"[0-9a-f]{8}-?[0-9a-f-]{24,27}")


def refuse_repeated_paths(files: Iterable[DataFile]) -> None:
    for first, second, *_ in _repeats(files, lambda file: os.path.realpath(file.path)):
        who = (
            f"{first.path} is given twice"
            if first == second
            else f"{first.path} and {second.path} are one file"
        )
        raise InputError(f"{who}, which would count its cases twice. Give each shard once.")


def suspects(files: Sequence[DataFile]) -> list[DataFile]:
    """The files worth a pass of their own. The numbered parts of one large write are not, as a rule."""
    sizes = {file: os.path.getsize(file.path) for file in files if os.path.isfile(file.path)}
    is_small = (
        sum(sizes.values()) <= MOST_BYTES_COMPARED and sum(map(_parquet_rows, sizes)) <= MOST_ROWS_COMPARED
    )
    if is_small or len(set(map(_write_of, files))) > 1:
        return list(files)
    of_one_size = [file for alike in _repeats(sizes, sizes.get) for file in alike]
    return [
        file for alike in _repeats(of_one_size, lambda file: (sizes[file], _footer(file))) for file in alike
    ]


def _parquet_rows(file: DataFile) -> int:
    """Count a Parquet file's rows.

    Labels in Parquet take so few bytes that its size says little of the work.
    """
    return len(file.table(())) if is_parquet(file.path) else 0


def _footer(file: DataFile) -> bytes:
    """The end of a Parquet file, which has each column's extremes. Other files give nothing."""
    if not is_parquet(file.path):
        return b""
    with open(file.path, "rb") as opened:
        opened.seek(max(os.path.getsize(file.path) - 4096, 0))
        return opened.read()


def refuse_copies(
    samples: Mapping[DataFile, HashSample], columns: Mapping[DataFile, tuple[str, ...]]
) -> None:
    """Refuse files that hold the same rows. `columns` has each file's names in their order."""
    cut = min((each.rows[HASH][-1] for each in samples.values() if not each.is_whole), default=2**64 - 1)
    rows = {file: each.rows.filter(pl.col(HASH) <= pl.lit(cut, pl.UInt64)) for file, each in samples.items()}
    sums = {
        file: int((own[HASH].to_numpy() * own[COUNT].to_numpy().astype(np.uint64)).sum())
        for file, own in rows.items()
    }

    def content(files: Files) -> tuple[int, int]:
        return sum(samples[file].length for file in files), sum(sums[file] for file in files) % 2**64

    def form(files: Files) -> set[Hashable]:
        return {(_pattern_of(file), columns[file]) for file in files}

    candidates = _candidates(list(samples), content)
    lengths = Counter(content(each)[0] for each in candidates)
    for equal in _repeats(candidates, content):
        length = content(equal[0])[0]
        bits = _surprise(pl.concat(rows[file] for file in equal[0]))
        pairs = math.log2(math.comb(lengths[length], 2))
        for ours, theirs in islice(_pairs(equal), MOST_PAIRS):
            are_siblings = form(ours) == form(theirs) or length < FEW_ROWS
            needed = BITS_FOR_SIBLINGS if are_siblings else BITS_FOR_STRANGERS
            orders = {samples[file].order for file in ours + theirs}
            in_one_order = len(orders) == 1 and None not in orders
            if in_one_order or _are_namesakes(ours, theirs) or bits >= needed + pairs:
                raise _twice(f"{_named(ours)} and {_named(theirs)} hold the same cases")
    _refuse_excerpts(rows)


def _candidates(files: Sequence[DataFile], content: Callable[[Files], tuple[int, int]]) -> list[Files]:
    """Each file, each write, each folder, and the rest beside any of them that holds half the rows."""
    found: list[Files] = [(file,) for file in files]
    for key in _write_of, lambda file: os.path.dirname(file.path):
        found += map(tuple, _repeats(files, key))
    total = content(tuple(files))[0]
    halves = [set(each) for each in found if 2 * content(each)[0] == total]
    return list(
        dict.fromkeys([*found, *(tuple(file for file in files if file not in half) for half in halves)])
    )


def _pairs(equal: Sequence[Files]) -> Iterator[tuple[Files, Files]]:
    return ((ours, theirs) for ours, theirs in combinations(equal, 2) if set(ours).isdisjoint(theirs))


def _refuse_excerpts(rows: Mapping[DataFile, pl.DataFrame]) -> None:
    """Refuse a file whose rows are all elsewhere too. Chance would put few of them there exactly once."""
    counts = pl.concat(own.select(HASH, COUNT, file=pl.lit(at)) for at, own in enumerate(rows.values()))
    counts = counts.with_columns(elsewhere=pl.sum(COUNT).over(HASH) - pl.col(COUNT))
    elsewhere = pl.col("elsewhere")
    is_excerpt = (elsewhere >= pl.col(COUNT)).all() & ((elsewhere == 1).mean() >= 0.9) & (pl.len() >= 10)
    files = list(rows)
    for at in counts.group_by("file").agg(found=is_excerpt).filter("found")["file"].sort():
        own = rows[files[at]]
        if _variety(own) >= BITS_FOR_EXCERPTS and len(own) >= 20:
            others = counts.filter(pl.col(HASH).is_in(own[HASH].implode()), pl.col("file") != at)
            other = others["file"].mode().sort()[0]
            raise _twice(f"All rows of {files[at].path} are in other files too, such as {files[other].path}")


def _surprise(rows: pl.DataFrame) -> float:
    """In bits, how unlikely it is that an honest part has just these rows as often. It errs low.

    The count of each distinct row varies as a Poisson count does. A stratified split fixes one count for
    each class, so the largest are left out. And rows in a regular pattern say no more than `_variety`.
    """
    rows = rows.group_by(HASH).agg(pl.exclude(COUNT).first(), pl.sum(COUNT))
    if len(rows) > 4 and rows[COUNT].n_unique() == 1 and rows[COUNT][0] > 2:
        return 0.0  # only a design gives every row equally often
    classes = min((size for own in rows.drop(HASH, COUNT) if (size := own.n_unique()) > 1), default=1)
    fixed = classes if len(rows) < rows[COUNT].sum() / 2 else min(classes, 2)  # ids are no classes
    counts = np.sort(rows[COUNT].to_numpy())[: max(len(rows) - fixed, 0)]
    return min(float(np.log2(4 * np.pi * counts).sum() / 2), _variety(rows))


def _variety(rows: pl.DataFrame) -> float:
    """The bits that it takes to tell the steps between sorted rows, each from the three before it.

    A grid of days, items or patients takes few.
    """
    if rows.is_empty():
        return 0.0
    values = rows.drop(HASH).select(pl.exclude(COUNT), COUNT)
    numbers = values.with_columns(pl.col(pl.String).rank("dense").cast(pl.Float64))
    finest_first = sorted(numbers.columns[:-1], key=lambda name: -numbers[name].n_unique())
    steps = numbers.sort(finest_first).with_columns(pl.exclude(COUNT).diff().round(6))
    step = pl.col("step")
    before = [step.shift(back).alias(str(back)) for back in (1, 2, 3)]
    chances = (
        pl.DataFrame({"step": steps.hash_rows()})
        .with_columns(before)
        .select(pl.len().over("1", "2", "3", "step") / pl.len().over("1", "2", "3"), kinds=step.n_unique())
    )
    kinds = chances["kinds"][0]
    return float(kinds * math.log2(kinds) - np.log2(chances[:, 0].to_numpy()).sum())


def _are_namesakes(ours: Files, theirs: Files) -> bool:
    """Whether the names differ only in their formats, as p.csv and p.parquet do."""
    first, second = (Counter(_FORMATS.sub("", file.path) for file in files) for files in (ours, theirs))
    return first == second


def _pattern_of(file: DataFile) -> str:
    """What the names of honest parts share."""
    folder, name = os.path.split(re.sub(r"=[^/\\]*(?=[/\\])", "=", file.path))
    return re.sub(r"\d+", "0", folder) + os.sep + re.sub(r"\d+|^[a-z](?=\.)", "0", _JOB.sub("0", name))


def _write_of(file: DataFile) -> Hashable:
    """What the parts of one write share. Spark and others put the id of the job in each name."""
    return _pattern_of(file), tuple(_JOB.findall(os.path.basename(file.path)))


def _repeats(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    alike = defaultdict(list)
    for item in items:
        alike[key(item)].append(item)
    return [each for each in alike.values() if len(each) > 1]


def _named(files: Files) -> str:
    return files[0].path + (f" with {len(files) - 1:,} more" if len(files) > 1 else "")


def _twice(what: str) -> InputError:
    return InputError(
        f"{what}, which would count them twice. Keep one copy, or give the right files as a glob."
        " If they are different cases, add a column of ids."
    )
