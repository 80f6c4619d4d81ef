"""Entities in sentences, as tags or as spans. An entity is right when its type and both its ends are.

inputs -> `formats` (`Entities` of each side) -> `entities` (matched) -> `cases` -> `metrics`
"""

from tolok.tasks.spans.formats.recognise import detect

__all__ = ["detect"]
