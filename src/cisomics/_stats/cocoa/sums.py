"""Weighted sums over a set's loci, for many columns of values at once."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from cisomics._types import Floats, Ints

_ROUNDING = 1e-6  # of standardised values, whose mean over a set of every locus is 0


@dataclass(frozen=True)
class Rows:
    """Values by locus: locus `j` has `flat[starts[j]:][:width]`.

    Rows may overlap in memory, which lets thousands of rotations of the genome share one small table.
    """

    flat: Floats
    starts: Ints
    width: int


@njit(nogil=True, cache=True, fastmath={"contract"}, inline="always")
def _add_rows(
    total: Floats, loci: Ints, weights: Floats, at: int, end: int, flat: Floats, starts: Ints, first: int
) -> None:
    """Add the weighted rows of `loci[at:end]`, from their column `first`."""

    # An unsigned index spares the check for a negative one, which here costs as much as the sums.
    def row(place: int) -> tuple[np.uint64, np.floating]:
        own = np.uint64(place)
        return np.uint64(starts[np.uint64(loci[own])] + first), flat.dtype.type(weights[own])

    # Four loci a sweep: the running total is then read and written a quarter as often.
    while at + 4 <= end:
        (a, wa), (b, wb), (c, wc), (d, wd) = row(at), row(at + 1), row(at + 2), row(at + 3)
        for i in range(np.uint64(len(total))):
            total[i] += wa * flat[a + i] + wb * flat[b + i] + wc * flat[c + i] + wd * flat[d + i]
        at += 4
    for rest in range(at, end):
        a, wa = row(rest)
        for i in range(np.uint64(len(total))):
            total[i] += wa * flat[a + i]


@njit(nogil=True, cache=True, fastmath={"contract"})
def weighted_sums(bounds: Ints, loci: Ints, weights: Floats, values: Floats) -> Floats:
    """Return sets x columns, for loci x columns of values. Set `i` lies between `bounds[i:i + 2]`."""
    n_loci, width = values.shape
    sums, flat, starts = np.zeros((len(bounds) - 1, width), values.dtype), values.ravel(), np.arange(n_loci) * width
    for index in range(len(sums)):
        _add_rows(sums[index], loci, weights, bounds[index], bounds[index + 1], flat, starts, 0)
    return sums


@njit(nogil=True, cache=True, fastmath={"contract"}, error_model="numpy")
def studentised_sums(
    cuts: Ints, loci: Ints, weights: Floats, flat: Floats, starts: Ints, width: int, gain: float
) -> Floats:
    """Return each column's weighted mean over its standard error, taken from the stretches between `cuts`.

    Column 0 is multiplied by `gain`. The result is on a normal scale. One stretch gives the plain mean.
    """
    means, freedom = np.empty(width, flat.dtype), len(cuts) - 2
    shares = np.zeros(freedom + 1)
    for stretch in range(freedom + 1):
        for at in range(cuts[stretch], cuts[stretch + 1]):
            shares[stretch] += weights[at]
    share_squares = (shares * shares).sum()
    for first in range(0, width, 1024):
        size = min(1024, width - first)
        part, total, squares, products = np.empty(size, flat.dtype), np.zeros(size), np.zeros(size), np.zeros(size)
        for stretch in range(freedom + 1):
            part[:] = 0
            _add_rows(part, loci, weights, cuts[stretch], cuts[stretch + 1], flat, starts, first)
            for column in range(size):
                value = np.float64(part[column])
                total[column] += value
                squares[column] += value * value
                products[column] += value * shares[stretch]
        for column in range(size):
            mean = total[column]
            # The floor stands for rounding, where all stretches are alike.
            variance = max(squares[column] - 2 * mean * products[column] + mean * mean * share_squares, 1e-8)
            mean *= 0.0 if abs(mean) < _ROUNDING else gain if first + column == 0 else 1.0
            if freedom:
                mean = np.sign(mean) * np.sqrt(freedom * np.log1p(mean * mean / variance / (freedom + 1)))
            means[first + column] = mean
    return means
