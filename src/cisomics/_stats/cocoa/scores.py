"""Region-set scores: means or medians of per-locus values, for many columns of values at once."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial, reduce
from typing import Any, Literal, Self

import numpy as np
from numba import njit

from cisomics._blocks import run, spans
from cisomics._genome.overlap import Overlap
from cisomics._stats.cocoa.sums import weighted_sums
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
        return _merged(*in_order(overlap.loci, weights / weights.sum()))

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

    @cached_property
    def loci(self) -> Ints:
        """The loci that any set covers."""
        return _distinct([self._loci])

    def max_columns(self) -> int:
        """Say how many columns one pass over the matrix may take."""
        return max(256, (1 << 24) // len(self))

    def score(self, values: Floats, *, n_jobs: int) -> Floats:
        """Return sets x columns, for loci x columns."""

        def work(sets: slice) -> Floats:
            return weighted_sums(self._bounds[sets.start : sets.stop + 1], self._loci, self._weights, values)

        values, width = np.ascontiguousarray(values), -(-len(self) // n_jobs)
        return np.concatenate(list(run(work, spans(len(self), width), n_jobs=n_jobs, label="COCOA scores")))

    def of_block(self, span: slice) -> Callable[[Floats], Floats]:
        """Return what gives the partial result of a span of `loci`, from their values."""
        own = self.loci[span]
        return partial(_partial_sums, _between(self._bounds, self._loci, self._weights, own.astype(np.int32)))

    def combine(self, partials: Iterable[Floats], *, n_jobs: int) -> Floats:
        """Return sets x columns from the partial results of all blocks."""
        return reduce(lambda total, part: np.add(total, part, out=total), partials)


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

    @cached_property
    def loci(self) -> Ints:
        """The loci that any set covers."""
        return _distinct([loci for loci, _ in self._parts])

    def max_columns(self) -> int:
        """Say how many columns one pass over the matrix may take."""
        return max(16, _MEDIAN_CELLS // len(self.loci))

    def score(self, values: Floats, *, n_jobs: int) -> Floats:
        """Return sets x columns, for loci x columns."""
        return self._score(values, np.arange(len(values)), n_jobs)

    def of_block(self, span: slice) -> Callable[[Floats], Floats]:
        """Return what hands on the values of a span of `loci`."""
        return np.asarray

    def combine(self, partials: Iterable[Floats], *, n_jobs: int) -> Floats:
        """Return sets x columns from the partial results of all blocks."""
        return self._score(np.concatenate(list(partials)), row_numbers(self.loci), n_jobs)

    def _score(self, values: Floats, rows: Ints, n_jobs: int) -> Floats:
        flat, width = values.ravel(), values.shape[1]

        def work(part: tuple[Ints, Ints]) -> Floats:
            loci, offsets = part
            starts, n_groups, scores = rows[loci] * width, len(offsets) - 1, np.empty(width, flat.dtype)
            for columns in spans(width, 128):
                medians = _group_medians(offsets, starts + columns.start, flat, columns.stop - columns.start)
                medians.sort(axis=1)
                scores[columns] = (medians[:, (n_groups - 1) // 2] + medians[:, n_groups // 2]) / 2
            return scores

        return np.array(list(run(work, self._parts, n_jobs=n_jobs, label="COCOA medians")))


Scorer = MeanScorer | MedianScorer
SCORERS: dict[str, type[Scorer]] = {"mean": MeanScorer, "median": MedianScorer}


def pair_weights(overlap: Overlap, weighting: Weighting) -> Floats:
    """Weigh each (region, locus) pair against the others that it is averaged with."""
    return overlap.shares if weighting == "overlap" else np.ones(len(overlap.loci))


def in_order(loci: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Sort loci with their weights. One sort of both in 64 bits is several times faster than `argsort`."""
    keys = np.sort(loci.astype(np.int64) << 32 | np.arange(len(loci)))
    return (keys >> 32).astype(np.int32), weights.take(keys & 0xFFFFFFFF)


def row_numbers(loci: Ints) -> Ints:
    """Map each of the rising `loci` to its place among them."""
    numbers = np.zeros(loci[-1] + 1, np.int64)
    numbers[loci] = np.arange(len(loci))
    return numbers


def _distinct(parts: Sequence[Ints]) -> Ints:
    is_covered = np.zeros(max(own.max() for own in parts) + 1, bool)
    for own in parts:
        for span in spans(len(own), 1 << 20):  # NumPy would copy all the indices to 64 bits
            is_covered[own[span]] = True
    return np.flatnonzero(is_covered)


def _partial_sums(sets: tuple[Any, ...], values: Floats) -> Floats:
    # Arrays that come over a network are read-only, for which the kernel would compile again.
    bounds, loci, weights = (np.require(own, requirements="W") for own in sets)
    return weighted_sums(bounds, loci, weights, values)


@njit(nogil=True, cache=True)
def _merged(loci: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """Add up, in place, the weights of equal loci that follow each other."""
    count = min(1, len(loci))
    for at in range(1, len(loci)):
        if loci[at] == loci[count - 1]:
            weights[count - 1] += weights[at]
        else:
            loci[count], weights[count] = loci[at], weights[at]
            count += 1
    return loci[:count], weights[:count]


@njit(nogil=True, cache=True)
def _between(bounds: Ints, loci: Ints, weights: Floats, block: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the sets' bounds, loci and weights within a block of covered loci, numbered by their place in it."""
    rows = np.zeros(block[-1] + 1 - block[0], np.int32)
    for row, locus in enumerate(block):
        rows[locus - block[0]] = row
    firsts, edges = np.empty(len(bounds) - 1, np.int64), np.zeros(len(bounds), np.int64)
    for index in range(len(firsts)):
        own = loci[bounds[index] : bounds[index + 1]]
        start = np.searchsorted(own, block[0])
        firsts[index], edges[index + 1] = (
            bounds[index] + start,
            edges[index] + np.searchsorted(own, block[-1] + 1) - start,
        )
    own_rows, own_weights = np.empty(edges[-1], np.int32), np.empty(edges[-1])
    for index, first in enumerate(firsts):
        for at in range(edges[index], edges[index + 1]):
            place = first + at - edges[index]
            own_rows[at], own_weights[at] = rows[loci[place] - block[0]], weights[place]
    return edges, own_rows, own_weights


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
