"""Sums of terms and of their products. Term 0 is the constant 1, and an empty `weight` means ones."""

import cython
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memset
from cython.cimports.tolok.kernels.arrays import Float, FloatRows, FloatRowsOut, Floats, FloatsOut, Index
from cython.cimports.tolok.kernels.moments import Reals


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _write_terms(
    actual: Float, predicted: Float, centre: Float, terms: cython.p_double, step: Index
) -> cython.void:
    """The error, its size and its square; the truth about `centre`, and its square."""
    error: Float = predicted - actual
    offset: Float = actual - centre
    terms[0] = error
    terms[step] = fabs(error)
    terms[2 * step] = error * error
    terms[3 * step] = offset
    terms[4 * step] = offset * offset


def error_terms(truth: Reals, pred: Reals, centre: Float, terms: FloatRowsOut) -> None:
    """Write each row's terms of the error sums. `terms` has five rows, each as long as the truth."""
    with cython.nogil:
        for row in range(truth.shape[0]):
            _write_terms(truth[row], pred[row], centre, cython.address(terms[0, row]), terms.shape[1])


def error_totals(truth: Reals, pred: Reals, weight: Floats, centre: Float, losses_only: cython.bint) -> tuple:
    """The weight, the totals of the terms and the largest error, in one pass that stores nothing.

    There must be a row. With `losses_only`, only the weight and the absolute and squared errors are complete.
    """
    terms = cython.declare(cython.double[5])
    sums = cython.declare(cython.double[5], [0, 0, 0, 0, 0])
    # Plain, contiguous rows go 32 at a time, each into running sums of its own, to be vectorised.
    # Strided rows go one by one, since only then does the processor fetch them ahead.
    lanes = cython.declare(cython.double[192])  # five sums, then the largest error
    actual = cython.address(truth[0])
    predicted = cython.address(pred[0])
    is_contiguous: cython.bint = truth.strides[0] == pred.strides[0] == cython.sizeof(actual[0])
    steps: Index = truth.shape[0] // 32 if is_contiguous and not weight.shape[0] else 0
    mass: Float = 32 * steps
    largest: Float = 0
    with cython.nogil:
        memset(lanes, 0, cython.sizeof(lanes))
        for step in range(steps if losses_only else 0):
            for lane in range(32):
                _write_terms(actual[32 * step + lane], predicted[32 * step + lane], centre, terms, 1)
                for term in range(1, 3):
                    lanes[32 * term + lane] += terms[term]
        for step in range(0 if losses_only else steps):
            for lane in range(32):
                _write_terms(actual[32 * step + lane], predicted[32 * step + lane], centre, terms, 1)
                for term in range(5):
                    lanes[32 * term + lane] += terms[term]
                lanes[160 + lane] = max(lanes[160 + lane], terms[1])
        for lane in range(32):
            for term in range(5):
                sums[term] += lanes[32 * term + lane]
            largest = max(largest, lanes[160 + lane])
        for row in range(32 * steps, truth.shape[0]):
            share: Float = weight[row] if weight.shape[0] else 1
            _write_terms(truth[row], pred[row], centre, terms, 1)
            for term in range(5):
                sums[term] += share * terms[term]
            mass += share
            largest = max(largest, terms[1] if share > 0 else 0)
    return mass, sums[0], sums[1], sums[2], sums[3], sums[4], largest


def add_terms(terms: FloatRows, weight: Floats, totals: FloatsOut, peaks: FloatsOut) -> None:
    rows: Index = terms.shape[1]
    # Separate running sums let the processor work on several rows at once, in a fixed order.
    sums = cython.declare(cython.double[8])
    tops = cython.declare(cython.double[8])
    with cython.nogil:
        mass: Float = 0 if weight.shape[0] else rows
        for row in range(weight.shape[0]):
            mass += weight[row]
        totals[0] += mass
        for term in range(terms.shape[0]):
            for lane in range(8):
                sums[lane] = 0
                tops[lane] = peaks[term + 1]
            whole: Index = 0 if weight.shape[0] else rows // 8
            for step in range(whole):
                for lane in range(8):
                    value: Float = terms[term, 8 * step + lane]
                    sums[lane] += value
                    tops[lane] = value if value > tops[lane] else tops[lane]
            for row in range(8 * whole, rows):
                share: Float = weight[row] if weight.shape[0] else 1
                sums[row & 7] += share * terms[term, row]
                if share > 0:
                    tops[row & 7] = max(tops[row & 7], terms[term, row])
            for lane in range(8):
                totals[term + 1] += sums[lane]
                peaks[term + 1] = max(peaks[term + 1], tops[lane])


def add_products(terms: FloatRows, weight: Floats, products: FloatRowsOut) -> None:
    width: Index = terms.shape[0] + 1
    with cython.nogil:
        for row in range(terms.shape[1]):
            square: Float = weight[row] * weight[row] if weight.shape[0] else 1
            for first in range(width):
                value: Float = square * terms[first - 1, row] if first else square
                products[first, 0] += value
                for second in range(1, first + 1):
                    products[first, second] += value * terms[second - 1, row]
        for first in range(width):
            for second in range(first):
                products[second, first] = products[first, second]
