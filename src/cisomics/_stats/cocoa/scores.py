"""Region-set scores: means or medians of per-locus values, for many columns of values at once."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Literal, Self

import numpy as np
from numba import njit

from cisomics._blocks import run, spans
from cisomics._genome.overlap import Overlap
from cisomics._stats.cocoa.sums import Rows, weighted_sums
from cisomics._types import Floats, Ints

Aggregate = Literal["mean", "median"]
Weighting = Literal["region", "pair", "overlap"]

_MEDIAN_CELLS = 1 << 26


class MeanScorer:
    """Linear scores: a sparse sets x loci matrix of weights, applied block by block."""

    def __init__(self, parts: Sequence[tuple[Ints, Floats]]) -> None:
        self._bounds = np.cumsum([0, *(len(loci) for loci, _ in parts)])
        self._loci = np.concatenate([np.empty(0, np.int32), *(loci for loci, _ in parts)])
        self._weights = np.concatenate([np.empty(0), *(weights for _, weights in parts)])

    @staticmethod
    def describe(overlap: Overlap, weighting: Weighting) -> tuple[Ints, Floats]:
        """Return one set's distinct loci, in rising order, and their weights."""
        sizes = np.diff(overlap.offsets)
        weights = np.repeat(1 / sizes, sizes) if weighting == "region" else pair_weights(overlap, weighting)
        loci, inverse = np.unique(overlap.loci, return_inverse=True)
        return loci, np.bincount(inverse, weights / weights.sum(), len(loci)).astype(np.float64, copy=False)

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def select(self, sets: Ints) -> Self:
        """Keep some sets, given in rising order."""
        if len(sets) == len(self):
            return self
        return type(self)(self.parts(sets))

    def parts(self, sets: Iterable[int]) -> list[tuple[Ints, Floats]]:
        """Return the loci and weights of some sets."""
        kept = [slice(self._bounds[index], self._bounds[index + 1]) for index in sets]
        return [(self._loci[span], self._weights[span]) for span in kept]

    def loci(self) -> Ints:
        """List the loci that any set covers."""
        return np.flatnonzero(np.bincount(self._loci))

    def max_columns(self) -> int:
        """Say how many columns one pass over the matrix may take."""
        return max(256, (1 << 24) // len(self))

    def score(self, rows: Rows, *, n_jobs: int) -> Floats:
        """Return sets x columns."""

        def work(sets: slice) -> Floats:
            return self._sums(self._bounds[sets.start : sets.stop + 1], rows, 0, len(rows.starts))

        return np.concatenate(list(run(work, spans(len(self), 64), n_jobs=n_jobs, label="COCOA scores")))

    def partial(self, rows: Rows, first: int, last: int) -> Floats:
        """Score with the covered loci from `first` to `last` alone."""
        return self._sums(self._bounds, rows, first, last + 1)

    def combine(self, partials: Iterable[Floats], *, n_jobs: int) -> Floats:
        """Return sets x columns from the partial results of all blocks."""
        return reduce(lambda total, part: np.add(total, part, out=total), partials)

    def _sums(self, bounds: Ints, rows: Rows, first: int, stop: int) -> Floats:
        arrays = (bounds, self._loci, self._weights, rows.flat, rows.starts)
        return weighted_sums(*arrays, rows.origin, rows.width, first, stop)


class MedianScorer:
    """Medians, which need all the loci of a set at once."""

    def __init__(self, parts: Sequence[tuple[Ints, Ints]]) -> None:
        self._parts = parts

    @staticmethod
    def describe(overlap: Overlap, weighting: Weighting) -> tuple[Ints, Ints]:
        """Return one set's loci, and the offsets of the groups whose medians are taken first."""
        return overlap.loci, overlap.offsets if weighting == "region" else np.arange(len(overlap.loci) + 1)

    def __len__(self) -> int:
        return len(self._parts)

    def select(self, sets: Ints) -> Self:
        """Keep some sets."""
        return type(self)([self._parts[index] for index in sets])

    def loci(self) -> Ints:
        """List the loci that any set covers."""
        return np.flatnonzero(np.bincount(np.concatenate([loci for loci, _ in self._parts])))

    def max_columns(self) -> int:
        """Say how many columns one pass over the matrix may take."""
        return max(16, _MEDIAN_CELLS // len(self.loci()))

    def score(self, rows: Rows, *, n_jobs: int) -> Floats:
        """Return sets x columns."""

        def work(part: tuple[Ints, Ints]) -> Floats:
            loci, offsets = part
            starts, n_groups = rows.starts[loci] - rows.origin, len(offsets) - 1
            scores = np.empty(rows.width, rows.flat.dtype)
            for columns in spans(rows.width, 128):
                medians = _group_medians(offsets, starts + columns.start, rows.flat, columns.stop - columns.start)
                medians.sort(axis=1)
                scores[columns] = (medians[:, (n_groups - 1) // 2] + medians[:, n_groups // 2]) / 2
            return scores

        return np.array(list(run(work, self._parts, n_jobs=n_jobs, label="COCOA medians")))

    def partial(self, rows: Rows, first: int, last: int) -> Floats:
        """Hand on the values of the covered loci from `first` to `last`."""
        return rows.flat.reshape(-1, rows.width)

    def combine(self, partials: Iterable[Floats], *, n_jobs: int) -> Floats:
        """Return sets x columns from the partial results of all blocks."""
        values = np.concatenate(list(partials))
        return self.score(
            Rows(values.ravel(), row_numbers(self.loci()) * values.shape[1], values.shape[1]), n_jobs=n_jobs
        )


Scorer = MeanScorer | MedianScorer
SCORERS: dict[str, type[Scorer]] = {"mean": MeanScorer, "median": MedianScorer}


def pair_weights(overlap: Overlap, weighting: Weighting) -> Floats:
    """Weigh each (region, locus) pair against the others that it is averaged with."""
    return overlap.shares if weighting == "overlap" else np.ones(len(overlap.loci))


def row_numbers(loci: Ints) -> Ints:
    """Map each of the rising `loci` to its place among them."""
    numbers = np.zeros(loci[-1] + 1, np.int64)
    numbers[loci] = np.arange(len(loci))
    return numbers


@njit(nogil=True, cache=True)
def _group_medians(offsets: Ints, starts: Ints, flat: Floats, width: int) -> Floats:
    """Return columns x groups. A sorting network orders every column of a group at once."""
    medians = np.empty((width, len(offsets) - 1), flat.dtype)
    ordered = np.empty((np.max(offsets[1:] - offsets[:-1]), width), flat.dtype)
    for group in range(len(offsets) - 1):
        size = offsets[group + 1] - offsets[group]
        if size == 1:
            for column in range(width):
                medians[column, group] = flat[starts[offsets[group]] + column]
            continue
        for member in range(size):
            values = flat[starts[offsets[group] + member] :]
            for column in range(width):
                ordered[member, column] = values[column]
        # Shell sort with the gaps 2^p 3^q needs one sweep a gap, whatever the data.
        power_of_two = 1 << int(np.log2(size))
        while power_of_two:
            gap = power_of_two
            while gap * 3 < size:
                gap *= 3
            while gap >= power_of_two:
                for member in range(size - gap):
                    lower, upper = ordered[member], ordered[member + gap]
                    for column in range(width):
                        lower[column], upper[column] = (
                            min(lower[column], upper[column]),
                            max(lower[column], upper[column]),
                        )
                gap //= 3
            power_of_two //= 2
        for column in range(width):
            medians[column, group] = (ordered[(size - 1) // 2, column] + ordered[size // 2, column]) / 2
    return medians
