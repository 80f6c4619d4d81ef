"""The history file: one JSON line per check. Its layout is a stored format: add to it, never change it."""

import os
from typing import NamedTuple

import msgspec
from msgspec import Struct

from tolok.common.errors import InputError

FORMAT = 1
OPENING = b'{"format":'


class Value(Struct, frozen=True):
    """A metric in one run. A bound is None where it is infinite or was not computed."""

    value: float | None
    low: float | None = None
    high: float | None = None
    percent: bool = False  # shown as a percentage


class Goal(Struct, frozen=True):
    """A target as it stood in one run."""

    require: str
    status: str
    metric: str  # its key in `values`
    measure: str  # the metric spelt in one way, so that `sensitivity` and `recall` match
    rule: str = "prove"
    per: str | None = None


class PastCheck(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    time: str  # UTC, as 2027-01-31T12:00:00Z
    version: str = ""  # of Tolok
    model: str
    task: str
    n: int
    test_set: str | None  # fingerprints; None where the rows were not kept
    predictions: str | None
    confidence: float = 0.95
    targets: list[Goal]
    values: dict[str, Value]
    verdict: str
    accepted: list[str] = []  # the codes of findings that were accepted
    tries: int = 1  # as declared
    sample: list[str] = []  # the hashes of a few ids, and last the fingerprint of those cases' truth
    grown_from: str | None = None  # an earlier test set that this one holds

    @property
    def level(self) -> float:
        return 1 - (1 - self.confidence) / self.tries


class Past(NamedTuple):
    runs: list[PastCheck]  # oldest first
    unreadable: list[int]  # the numbers of lines that were cut short, or are of a later format


def read_runs(path: str) -> Past:
    """A file that does not exist yet is an empty history."""
    try:
        with open(path, "rb") as file:
            lines = file.read().splitlines()
    except FileNotFoundError:
        return Past([], [])
    except OSError as error:
        raise InputError(f"The history {path} cannot be read: {error.strerror}.") from None
    past, decoder = Past([], []), msgspec.json.Decoder(PastCheck)
    for number, line in enumerate(lines, 1):
        try:
            run = decoder.decode(line[max(line.rfind(OPENING), 0) :])  # it may follow one that was cut short
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            run = None
        if run is not None and run.format == FORMAT:
            past.runs.append(run)
        elif line.strip():
            past.unreadable.append(number)
    if past.unreadable and not past.runs and not all(map(_could_be_a_run, lines)):
        raise InputError(f"{path} is not a Tolok history, so it is left alone. Name another file as history.")
    return past


def _could_be_a_run(line: bytes) -> bool:
    return OPENING.startswith(line.strip(b"\0 ")[: len(OPENING)])


def append_run(path: str, run: PastCheck) -> None:
    """One write in append mode, which the system keeps whole beside those of other processes."""
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "ab+", buffering=0) as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            # A line that a kill cut short must not swallow this one.
            line = (b"" if file.read(1) in (b"", b"\n") else b"\n") + msgspec.json.encode(run) + b"\n"
            if file.write(line) != len(line):
                raise OSError(0, "the disk is full")
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"The history {path} cannot be written: {error.strerror}.") from None
