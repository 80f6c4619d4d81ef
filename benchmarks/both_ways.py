"""Race both ways into Tolok, `tolok.evaluate` and `tolok.metrics`, against the peers."""

import tracemalloc

import numpy as np

import tolok
from benchmarks.harness import race


def evaluated(names, *data, **options):
    result = tolok.evaluate(*data, metrics=names, intervals=False, **options)
    return [result[name].value for name in names]


def both_ways(work, evaluate, metrics, peers, inputs=(), goal=None, tolerance=1e-9):
    """With the arrays as `inputs`, each row also notes the most memory that Tolok took beyond them."""
    first = race(f"{work}: `evaluate`", evaluate, peers, goal, tolerance, memory_note(evaluate, inputs))
    yield first
    np.testing.assert_allclose(metrics(), evaluate(), rtol=1e-9, err_msg=work)
    note = memory_note(metrics, inputs)
    yield race(f"{work}: `tolok.metrics`", metrics, peers, goal, note=note, known=first.peers)


def memory_note(work, inputs):
    """tracemalloc sees NumPy's arrays and Python's objects, which is all that Tolok makes of arrays."""
    if not inputs:
        return ""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"extra memory {peak / sum(each.nbytes for each in inputs):.2f}x the inputs"
