"""What a locus's value owes to its setting, such as the density of its neighbours, and not to any region set."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numba import njit

from cisomics._genome.overlap import LocusIndex
from cisomics._types import Floats, Ints

_RADII = (50, 125, 250, 350, 500, 700, 1000, 1400, 2000, 3200, 5000, 10_000, 30_000, 100_000)
_ALWAYS_UP_TO, _MIN_WINDOWS = 1000, 1000
_MAX_LEVELS, _LOCI_A_LEVEL = 16, 200
_LEAST_SPREAD = 0.1


class Background:
    """An additive model of values, in genome order, on the levels of each locus's traits.

    The traits are its number of neighbours at several distances, its width, and any `others`.
    """

    def __init__(self, index: LocusIndex, others: Sequence[np.ndarray]) -> None:
        # In a short genome, the density over a wide window would name the place itself.
        radii = [radius for radius in _RADII if radius <= max(_ALWAYS_UP_TO, index.span / (2 * _MIN_WINDOWS))]
        traits = chain(index.densities(radii), [index.widths], others)
        levels = [np.zeros(len(index.order), np.uint8), *(own for own in map(_levels, traits) if own.any())]
        self._levels = np.stack(levels, axis=1)
        self._padded = np.pad(self._levels, [(0, 0), (0, -len(levels) % 16)])  # NumPy gathers such rows much faster
        self._inverse = np.linalg.pinv(_count_pairs(self._levels), 1e-11, hermitian=True)

    def standardise(self, values: Floats) -> Floats:
        """Take out the mean and the spread that the traits predict."""
        residuals = values - self._fit(values.astype(np.float64))
        size = np.abs(residuals).mean()
        if not size > 1e-6 * np.abs(values).max():
            return np.zeros_like(values)
        scaled = residuals / np.maximum(self._fit(np.abs(residuals)), _LEAST_SPREAD * size)
        return (scaled - self._fit(scaled)).astype(values.dtype)

    def variance_kept(self, ranks: Ints, weights: Floats) -> float:
        """Return the share of a set's chance variation that is left by the fit, relative to that of a rotated set."""
        whole, (n_loci, n_traits) = weights @ weights, self._levels.shape
        places = (ranks, (ranks + n_loci // 2) % n_loci)
        sums = np.array([_level_sums(self._padded.take(at, axis=0), n_traits, weights) for at in places])
        own, rotated = whole - np.vecdot(sums @ self._inverse, sums)
        return float(own / rotated) if rotated > 1e-9 * whole else 1.0

    def _fit(self, values: Floats) -> Floats:
        totals = _level_sums(self._levels, self._levels.shape[1], values)
        return _add_effects(self._levels, self._inverse @ totals)


def _levels(trait: np.ndarray) -> np.ndarray:
    """Cut a trait into levels with enough loci each. They are narrowest at the ends, where few loci vary a lot."""
    ordered = np.sort(trait)
    shares = (1 - np.cos(np.linspace(0, np.pi, _MAX_LEVELS + 1)[1:-1])) / 2
    edges, below = [], 0
    for edge in np.unique(ordered[(shares * len(trait)).astype(np.int64)]):
        count = int(np.searchsorted(ordered, edge, "right"))
        if min(count - below, len(trait) - count) >= _LOCI_A_LEVEL:
            edges.append(edge)
            below = count
    return np.searchsorted(np.array(edges, trait.dtype), trait).astype(np.uint8)


@njit(nogil=True, cache=True)
def _count_pairs(levels: Ints) -> Floats:
    n_loci, n_traits = levels.shape
    counts = np.zeros((n_traits * _MAX_LEVELS, n_traits * _MAX_LEVELS))
    for locus in range(n_loci):
        for first in range(n_traits):
            row = counts[first * _MAX_LEVELS + levels[locus, first]]
            for second in range(first + 1):
                row[second * _MAX_LEVELS + levels[locus, second]] += 1
    return np.maximum(counts, counts.T)


@njit(nogil=True, cache=True)
def _level_sums(levels: Ints, n_traits: int, values: Floats) -> Floats:
    sums = np.zeros((n_traits, _MAX_LEVELS))
    for locus, value in enumerate(values):
        for trait in range(n_traits):
            sums[trait, levels[locus, trait]] += value
    return sums.ravel()


@njit(nogil=True, cache=True)
def _add_effects(levels: Ints, effects: Floats) -> Floats:
    fitted = np.zeros(len(levels))
    for locus in range(len(levels)):
        for trait in range(levels.shape[1]):
            fitted[locus] += effects[trait * _MAX_LEVELS + levels[locus, trait]]
    return fitted
