"""Buckets of rows on disk, in a file without a name, which the system removes however the run ends."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from tolok.common.errors import InputError
from tolok.scale.buckets import Parcel


class Spill:
    def __init__(self, file: IO[bytes], parcels: Iterable[Parcel]) -> None:
        self._file = file
        self._index: dict[int, list[tuple[Parcel, int, int]]] = defaultdict(list)
        for parcel in parcels:
            self._index[parcel.bucket].append((parcel._replace(rows=b""), file.tell(), len(parcel.rows)))
            with _disk_errors():
                file.write(parcel.rows)
                file.flush()

    def __len__(self) -> int:
        return len(self._index)

    def __iter__(self) -> Iterator[list[Parcel]]:
        """The parcels of each bucket that has any."""
        for bucket in sorted(self._index):
            yield [parcel._replace(rows=self._read(*place)) for parcel, *place in self._index[bucket]]

    def _read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)


@contextmanager
def spilled(parcels: Iterable[Parcel]) -> Iterator[Spill]:
    with _disk_errors():
        file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield Spill(file, parcels)
    finally:
        with _disk_errors():
            file.close()


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Joining tables this large needs temporary space on disk: {error.strerror}. Set TMPDIR to a "
            "folder with room for a copy of them."
        ) from None
