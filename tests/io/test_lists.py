import numpy as np
import pytest

from tolok.io.readers.memory import column_of


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("cells", [["O", "B-PER", None], [1, 2, None], [0.5, 2.0]])
def test_lists_keep_their_rows_when_some_are_empty_or_missing(cells, seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(-1, 4, 8)
    rows = [
        None if size < 0 else [cells[at] for at in rng.integers(len(cells), size=size)] for size in lengths
    ]
    rows += [cells[:1], []]
    assert column_of(rows, "pred").values.to_list() == rows
