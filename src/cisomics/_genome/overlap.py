"""Which loci lie in which regions. Kept out of the package's `__init__`, since it loads numba."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from cisomics._genome.intervals import Intervals, canonical_chromosome
from cisomics._types import Bools, Floats, Ints

# Chromosomes are laid end to end this far apart, so that no window reaches from one into the next.
_GAP = 100_000
_WINDOW = 16


@dataclass(frozen=True)
class Overlap:
    """The (region, locus) pairs of one set: `regions[r]` holds `loci[offsets[r]:offsets[r + 1]]`."""

    regions: Ints  # those that are covered
    offsets: Ints
    loci: Ints
    shares: Floats  # bases in common, as a share of the region's width


class LocusIndex:
    """Loci in genome order, ready for many overlap queries. All loci must have a position."""

    def __init__(self, loci: Intervals, names: Any) -> None:
        labels, recode = np.unique([canonical_chromosome(name) for name in loci.chromosomes], return_inverse=True)
        codes = recode[loci.codes]
        self._code_of = {str(label): code for code, label in enumerate(labels)}
        self._spelled: dict[str, int] = {}
        self._lengths = np.zeros(len(labels), np.int64)
        np.maximum.at(self._lengths, codes, loci.ends)
        self._origins = np.cumsum(self._lengths + _GAP) - self._lengths
        starts, ends = loci.starts + self._origins[codes], loci.ends + self._origins[codes]
        self.order = _genome_order(starts, ends, names).astype(np.int32)
        self.starts, self._ends = starts[self.order], ends[self.order]
        self._reach = np.maximum.accumulate(self._ends)
        # A table of where each stretch of genome begins among the loci replaces most of a binary search.
        self.span = int(self._lengths.sum())
        total = int(self._origins[-1] + self._lengths[-1])
        self._shift = (total // max(1, len(loci))).bit_length()
        edges = np.arange((total >> self._shift) + 3, dtype=np.int64) << self._shift
        self._start_table = np.searchsorted(self.starts, edges).astype(np.int32)
        self._reach_table = np.searchsorted(self._reach, edges).astype(np.int32)

    def overlap(self, regions: Intervals) -> Overlap:
        """Pair each region with the loci that share a base with it."""
        codes = np.array([self._code(name) for name in regions.chromosomes], np.int64)[regions.codes]
        origins, lengths = self._origins[codes], np.where(codes < 0, 0, self._lengths[codes])
        starts, ends = origins + regions.starts.clip(0, lengths), origins + regions.ends.clip(0, lengths)
        first = _lower_bounds(self._reach, self._reach_table, self._shift, starts + 1)
        stop = _lower_bounds(self.starts, self._start_table, self._shift, ends)
        covered, offsets, ranks, shares = _pairs(
            self.starts, self._ends, first, stop, starts, ends, regions.ends - regions.starts
        )
        return Overlap(covered, offsets, self.order.take(ranks), shares)

    @cached_property
    def ranks(self) -> Ints:
        """Each locus's place in genome order."""
        ranks = np.empty_like(self.order)
        ranks[self.order] = np.arange(len(ranks))
        return ranks

    @property
    def widths(self) -> Ints:
        """The loci's widths, in genome order."""
        return self._ends - self.starts

    def densities(self, radii: Iterable[int]) -> Iterator[Ints]:
        """Count for each radius, and each locus in genome order, the loci whose middle is that near to its own."""
        middles = (self.starts + self._ends - 1) // 2
        ordered = np.sort(middles)
        for radius in radii:
            yield np.searchsorted(ordered, middles + radius) - np.searchsorted(ordered, middles - radius)

    def _code(self, name: str) -> int:
        if name not in self._spelled:
            self._spelled[name] = self._code_of.get(canonical_chromosome(name), -1)
        return self._spelled[name]


def covered_loci(loci: Intervals, used: Bools, sets: Sequence[Intervals]) -> sparse.csc_matrix:
    """Return loci x sets: whether a locus is used and shares a base with any of the set's regions."""
    placed = np.flatnonzero(used & (loci.codes >= 0))
    index = LocusIndex(loci.take(placed), placed)
    rows = [placed[np.unique(index.overlap(regions).loci)] for regions in sets]
    bounds = np.cumsum([0, *map(len, rows)])
    return sparse.csc_matrix((np.ones(bounds[-1], bool), np.concatenate(rows), bounds), (len(loci), len(sets)))


def overlapping(loci: Intervals, regions: Intervals) -> Bools:
    """Say which loci share a base with any region."""
    return covered_loci(loci, np.ones(len(loci), bool), [regions]).toarray()[:, 0]


def _genome_order(starts: Ints, ends: Ints, names: Any) -> Ints:
    """Sort by position, and loci at one position by name, so that the order of the input never matters."""
    order = np.argsort(starts)
    same = starts[order][1:] == starts[order][:-1]
    tied = np.flatnonzero(np.r_[same, False] | np.r_[False, same])
    members = order[tied]
    order[tied] = members[np.lexsort((np.asarray(names[members], str), ends[members], starts[members]))]
    return order


@njit(nogil=True, cache=True)
def _lower_bounds(ordered: Ints, table: Ints, shift: int, queries: Ints) -> Ints:
    """Count the values below each query. The last steps of the search are one count, which is free of branches."""
    found, highs = np.empty(len(queries), np.int64), np.empty(len(queries), np.int64)
    # Each step has its own loop, so that many reads from memory are under way at once.
    for i in range(len(queries)):
        stretch = np.uint64(queries[i] >> shift)
        found[i], highs[i] = table[stretch], table[stretch + np.uint64(1)]
    for i in range(len(queries)):
        while highs[i] - found[i] > _WINDOW:
            middle = (found[i] + highs[i]) >> 1
            if ordered[middle] < queries[i]:
                found[i] = middle + 1
            else:
                highs[i] = middle
    for i in range(len(queries)):
        window, below = ordered[found[i] : found[i] + _WINDOW], 0
        for step in range(len(window)):
            below += window[step] < queries[i]
        found[i] += below
    return found


@njit(nogil=True, cache=True)
def _pairs(
    locus_starts: Ints, locus_ends: Ints, first: Ints, stop: Ints, starts: Ints, ends: Ints, widths: Ints
) -> tuple[Ints, Ints, Ints, Floats]:
    # The candidates are listed first and read afterwards, so that no branch waits for memory.
    most = np.maximum(stop - first, 0).sum()
    ranks, regions, shares = np.empty(most + 2, np.int64), np.empty(most + 2, np.int32), np.empty(most)
    at = 0
    for region in range(len(starts)):
        ranks[at], ranks[at + 1], regions[at], regions[at + 1] = first[region], first[region] + 1, region, region
        for step in range(2, stop[region] - first[region]):
            ranks[at + step], regions[at + step] = first[region] + step, region
        at += max(stop[region] - first[region], 0)
    for at in range(most):
        rank, region = ranks[at], regions[at]
        shares[at] = min(locus_ends[rank], ends[region]) - max(locus_starts[rank], starts[region])
    offsets, covered = np.empty(len(starts) + 1, np.int64), np.empty(len(starts) + 1, np.int32)
    n_pairs, n_covered, last = 0, 0, -1
    for at in range(most):
        if shares[at] > 0:
            region = regions[at]
            offsets[n_covered], covered[n_covered] = n_pairs, region
            ranks[n_pairs], shares[n_pairs] = ranks[at], shares[at] / widths[region]
            n_pairs, n_covered, last = n_pairs + 1, n_covered + (region != last), region
    offsets[n_covered] = n_pairs
    return covered[:n_covered], offsets[: n_covered + 1].copy(), ranks[:n_pairs], shares[:n_pairs]
