"""The kinds of value that the public functions take.

They are known by their methods, so that no framework has to be installed or imported.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np


class SupportsArray(Protocol):
    """Anything that NumPy can convert to an array, such as a tensor."""

    def __array__(self) -> Any: ...


class SupportsColumns(Protocol):
    """A data frame, eager or lazy."""

    @property
    def columns(self) -> Any: ...


class Estimator(Protocol):
    """A fitted model with scikit-learn's `predict` method."""

    def predict(self, X: Any, /) -> Any: ...


FilePath: TypeAlias = str | os.PathLike[str]
"""The path of a file or a folder."""

Label: TypeAlias = str | int | float | np.generic
"""A class, as the data writes it."""

Values: TypeAlias = Iterable[Any] | SupportsArray
"""One entry for each case: a list, an array, a series or a tensor."""

Column: TypeAlias = str | Values
"""A column's name, or its values."""

Columns: TypeAlias = str | Sequence[str] | Mapping[str, Values] | Values
"""One column or several, as names or as values."""

Data: TypeAlias = FilePath | SupportsColumns | Values
"""A path, a data frame, a dict of columns, a list of records, or one entry for each case."""

Costs: TypeAlias = Mapping[str, float | Mapping[str, object]]
"""What each kind of error costs, under the keys "false_negative" and "false_positive"."""

Entries: TypeAlias = Mapping[str, object] | Sequence[Mapping[str, object]]
"""One or more tables of `tolok.toml`, such as `[[target]]`, each as a dict."""
