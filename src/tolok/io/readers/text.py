"""From a path to bytes, and from bytes to text."""

import codecs
import gzip
import io
import mmap
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel, spans

PathLike: TypeAlias = str | os.PathLike[str]
Content: TypeAlias = bytes | mmap.mmap
Same = TypeVar("Same", bound=Content)

MOST_DECOMPRESSED_BYTES = 4 << 30
_GLANCE = 4096
_GZIP = b"\x1f\x8b"
BINARY_KINDS = {
    b"PAR1\x15": "parquet",
    b"ARROW1": "arrow",
    b"\xff\xff\xff\xff": "arrow stream",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"\x93NUMPY": "numpy",
}
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
_NOT_IN_A_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")  # the other surrogates stand for bytes
# These spell other letters with ASCII bytes, so plain text can be mistaken for them.
_ESCAPE_ENCODINGS = ("utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr")


def name_of(path: PathLike) -> str:
    """What messages call a file."""
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


@contextmanager
def opened(path: PathLike) -> Iterator[Any]:
    """The bytes of a local file or of standard input ("-"), decompressed if they are gzip."""
    name = name_of(path)
    if _URL.match(name):
        raise InputError(f"{name} is a URL, and Tolok reads only local files. Download it first.")
    if _NOT_IN_A_PATH.search(name):
        raise InputError(f"{name!r} is not a file name.")
    try:
        with _stream(path) as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Copy or save it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None


def read_bytes(path: PathLike) -> bytes:
    with opened(path) as file:
        if not isinstance(file, gzip.GzipFile):
            return file.read()
        start = file.read(MOST_DECOMPRESSED_BYTES // 8 + 1)
        if not file.peek(1):
            return start
        del start
        # Measure the rest without keeping it, so that a refusal costs no memory.
        if file.seek(MOST_DECOMPRESSED_BYTES + 1) > MOST_DECOMPRESSED_BYTES:
            raise too_large(name_of(path))
        file.rewind()
        return file.read()


class MappedFile(mmap.mmap):
    """A large file's bytes where they lie, since copying them costs as much as parsing them."""

    path: str

    @classmethod
    def of(cls, path: PathLike) -> "MappedFile":
        with opened(path) as file:
            mapped = cls(file.fileno(), 0, access=mmap.ACCESS_READ)
        mapped.path = os.path.abspath(path)
        return mapped


def too_large(name: str) -> InputError:
    limit = f"{MOST_DECOMPRESSED_BYTES / 2**30:g} GiB"
    return InputError(
        f"{name} decompresses to more than {limit}, the limit. Split it, or save it as Parquet."
    )


def read_text(path: PathLike) -> str:
    name = name_of(path)
    with _decoding(name):
        return as_utf8(read_bytes(path), name)[0].decode()


def read_opening(path: PathLike, size: int = _GLANCE) -> str:
    """The text of a file's first bytes, or "" if it is not text."""
    with opened(path) as file:
        return opening_text(file.read(size))


def opening_text(head: bytes) -> str:
    """The text of some first bytes, which may end within a letter, or "" if they are not text."""
    if head.startswith(tuple(BINARY_KINDS)):
        return ""
    try:
        return head.decode(encoding_of(head, ""), errors="replace")
    except InputError:
        return ""


def is_blank(path: PathLike) -> bool:
    """Whether a regular file holds nothing, once decompressed, but white space or an empty JSON list."""
    if not os.path.isfile(path) or os.path.getsize(path) > _GLANCE:
        return False
    with opened(path) as file:
        head = file.read(_GLANCE + 1)
    if not head or len(head) > _GLANCE or head.startswith(tuple(BINARY_KINDS)):
        return not head
    with suppress(InputError):
        return as_utf8(head, "")[0].strip() in (b"", b"[]")
    return False


def encoding_of(data: Content, name: str) -> str:
    view = np.frombuffer(data, np.uint8)
    highest = max(in_parallel(lambda piece: view[piece].max(initial=0), spans(len(view), 1 << 22)))
    if highest < 128 and b"\0" not in data[:_GLANCE]:
        return "ascii"  # every parser takes these bytes as they are
    import chardet

    found = chardet.detect(
        bytes(data),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,  # a first accent may come late
        prefer_superset=False,
        exclude_encodings=_ESCAPE_ENCODINGS,
    )["encoding"]
    if found is None:
        raise InputError(f"{name} is not text, nor any other kind of file that Tolok reads.")
    return found


def as_utf8(data: Same, name: str) -> tuple[Same | bytes, str | None]:
    """The same text in UTF-8 without a byte order mark, and its former encoding if that was another."""
    encoding = encoding_of(data, name)
    if _is_plain_utf8(encoding):
        return data, None
    with _decoding(name):
        return str(data, encoding).encode(), _unless_utf8(encoding)


def utf8_blocks(path: PathLike, size: int) -> Iterator[tuple[bytes, str | None]]:
    """`as_utf8` of a file that may not fit in memory, in blocks that end anywhere."""
    name, encoding, decoder = name_of(path), "ascii", None
    with opened(path) as file, _decoding(name):
        while block := file.read(size):
            if encoding == "ascii":  # nothing so far has told the encodings apart
                block += file.readline(size)
                encoding = encoding_of(block, name)
                decoder = None if _is_plain_utf8(encoding) else codecs.getincrementaldecoder(encoding)()
            yield (decoder.decode(block).encode(), _unless_utf8(encoding)) if decoder else (block, None)
        if decoder:
            decoder.decode(b"", final=True)


def with_plain_line_ends(data: Same) -> Same | bytes:
    """Old Macs end a line with CR, and Python's csv module on Windows often with CR CR LF."""
    head = data[: 1 << 16]
    if b"\r\r\n" in head:
        return bytes(data).replace(b"\r\r\n", b"\n")
    if b"\r" in head[:-1] and b"\n" not in head.rstrip():
        return bytes(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def _is_plain_utf8(encoding: str) -> bool:
    """Any other encoding goes through its codec, which also takes off a byte order mark."""
    return codecs.lookup(encoding).name in ("ascii", "utf-8")


def _unless_utf8(encoding: str) -> str | None:
    return None if codecs.lookup(encoding).name.startswith("utf-8") else encoding


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(f"{name} mixes encodings or is damaged ({error}). Save it as UTF-8.") from None


def _stream(path: PathLike) -> Any:
    if os.fspath(path) != "-":
        return open(path, "rb")
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError(
            "Nothing is piped to standard input. Pipe a file in, or give its name in place of '-'."
        )
    return io.BufferedReader(io.BytesIO(_all_of(sys.stdin)))


@lru_cache(maxsize=1)
def _all_of(stdin: Any) -> bytes:
    """Read standard input. A pipe can be read only once, so its bytes are kept."""
    return stdin.buffer.read() if hasattr(stdin, "buffer") else stdin.read().encode()
