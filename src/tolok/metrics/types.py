"""The kinds of value that scikit-learn's functions take and give."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np
import numpy.typing as npt

from tolok.common.arrays import Floats

ArrayLike: TypeAlias = npt.ArrayLike | Iterable[object]
"""A list, an array, a series, a frame, a tensor or a sparse matrix, with one entry or row for each case."""

Label: TypeAlias = str | bytes | float | np.generic
"""A class, as the data holds it."""

Score: TypeAlias = float | Floats
"""One figure or, where it is not averaged, one for each class or output."""

MultiOutput: TypeAlias = Literal["raw_values", "uniform_average", "variance_weighted"] | ArrayLike
"""How to average over several outputs: by a rule's name, or by a weight for each."""
