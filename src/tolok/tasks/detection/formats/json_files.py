"""Decode JSON as COCO and LabelMe write it, and as Python and Windows save it."""

from typing import TypeVar

import msgspec

from tolok.common.errors import InputError
from tolok.io.readers.text import read_bytes, read_text

Shape = TypeVar("Shape")
NOT_JSON = (msgspec.DecodeError, UnicodeError, RecursionError)


def read_json(path: str, shape: type[Shape]) -> Shape:
    try:
        return msgspec.json.decode(read_bytes(path), type=shape, strict=False)
    except NOT_JSON:
        import json

    # Python writes NaN and Windows writes UTF-16, neither of which is JSON; `json` also gives the line.
    try:
        return convert(json.loads(read_text(path)), shape, path)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def convert(content: object, shape: type[Shape], source: str) -> Shape:
    try:
        return msgspec.convert(content, shape, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{source} is not laid out as COCO or LabelMe JSON: {error}.") from None
