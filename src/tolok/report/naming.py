"""The short forms that long names of models, classes and slices take in the decision."""

import re
from collections.abc import Callable

from tolok.common.short_names import short_names
from tolok.engine.record import Record

LONGEST_NAME = 40


def shortener(record: Record) -> Callable[[str], str]:
    """A function that cuts each long name in a text down to the part that sets it apart."""
    models = (name for each in record.comparisons for name in (each.first, each.model))
    classes = (found[1] for name in record.metrics if (found := re.search(r"\[(.+)\]", name, re.S)))
    slices = (part.slice for each in record.targets for part in each.slices)
    compared = (each.slice for each in record.slice_comparisons)
    short = {
        name: cut
        for names in (models, classes, slices, compared)
        for name, cut in short_names(names, LONGEST_NAME).items()
        if cut != name
    }

    def shorten(text: str) -> str:
        for name in sorted((name for name in short if name in text), key=len, reverse=True):
            text = text.replace(name, short[name])
        return text

    return shorten
