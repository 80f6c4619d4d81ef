"""Refuse files that are no parts of one test set: training rows, or several models' predictions."""

import os
import re
import zlib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import reduce
from operator import and_

import numpy as np
import polars as pl

from tolok.common.errors import InputError
from tolok.io.readers.folders import DataFile
from tolok.io.readers.table import Column
from tolok.scale.fingerprints import GLANCE, IRREGULAR, Form, comparable

TRAINING = {"train", "training", "latih"}
HELD_OUT = {"test", "testing", "val", "valid", "validation", "dev", "eval", "holdout", "uji"}
_RUN = re.compile(
    r"(?<![a-z])(model|epoch|seed|run|checkpoint|ckpt|step|version|v|baseline|old|new|best|last|final)(?![a-z])",
    re.IGNORECASE,
)
_KIND_OF_MODEL = re.compile(
    r"forest|boost|regress|classifier|logistic|bayes|ensemble|lightgbm|bert|lstm|transformer"
    r"|(res|dense|mobile|efficient)net|(?<![a-z])(linear|logreg|ridge|lasso|tree|rf|lr|dt|xgb|lgbm?|gbm|sv[mcr]"
    r"|knn|mlp|[cr]?nn|gru|vgg|vit|gpt|llama|arima|prophet)(?![a-z])",
    re.IGNORECASE,
)


def refuse_mixed_splits(files: Sequence[DataFile]) -> None:
    """Refuse files that are named as different splits.

    Only the words in which the paths differ count, so `train_run/test-1.csv` is a test file.
    """
    words = {file.path: Counter(re.findall(r"[a-z]+", file.path.lower())) for file in files}
    shared = reduce(and_, words.values())
    own = {path: set(each - shared) for path, each in words.items()}
    training = next((path for path, each in own.items() if each & TRAINING and not each & HELD_OUT), None)
    held_out = next((path for path, each in own.items() if each & HELD_OUT and not each & TRAINING), None)
    if training and held_out:
        raise InputError(
            f"By their names, {training} holds training rows and {held_out} does not, yet they would be read"
            " as one table. Give the files of one split, as a glob if there are several; training rows go"
            " with --train. If they do belong together, rename them."
        )


def are_named_like_runs(files: Sequence[DataFile]) -> bool:
    """Whether the names speak of runs, or of several kinds of model."""
    root = os.path.commonpath([os.path.abspath(file.path) for file in files])
    names = [os.path.relpath(file.path, root) for file in files]
    kinds = {tuple(match[0] for match in _KIND_OF_MODEL.finditer(name.lower())) for name in names}
    return len(kinds) > 1 or any(map(_RUN.search, names))


def order_of_truth(truth: Column, form: Form) -> int | None:
    """A checksum of the first true values in their order, unless honest parts may share that order."""
    values = comparable(truth.take(slice(GLANCE)), form)
    steps = np.diff(values.rank("dense").fill_null(0).to_numpy()).astype(np.uint8)
    is_irregular = len(zlib.compress(steps.tobytes())) >= IRREGULAR
    return zlib.crc32(values.hash().to_numpy().tobytes()) if is_irregular else None


def checksum_of_features(features: Iterable[tuple[Column, Form]]) -> int | None:
    """A checksum of the first rows' features in their order, if they tell the cases apart."""
    rows = pl.DataFrame({each.name: comparable(each.take(slice(GLANCE)), form) for each, form in features})
    hashes = rows.hash_rows()
    return zlib.crc32(hashes.to_numpy().tobytes()) if hashes.n_unique() > len(hashes) / 2 else None


def refuse_repeated_truth(orders: Mapping[DataFile, Hashable | None]) -> None:
    first: dict[Hashable, DataFile] = {}
    for file, order in orders.items():
        if order is not None and first.setdefault(order, file) != file:
            raise InputError(
                f"{first[order].path} and {file.path} have the same truth in the same order, so they seem to"
                " be two models or runs on the same cases, which would count them twice. Give one of them, or"
                " use `tolok compare`. If they are different cases, add a column of ids."
            )
