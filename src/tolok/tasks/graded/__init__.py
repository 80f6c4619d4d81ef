"""Graded answers: one grade or more for each answer of a language model, and no truth.

inputs -> `formats` (`Answers`) -> `reading` (scales, gaps, questions) -> `cases` -> `metrics`, `trusted`
"""

from tolok.tasks.graded.formats.recognise import detect, log_of, table_of_files

__all__ = ["detect", "log_of", "table_of_files"]
