"""Which loci lie in which regions. Kept out of the package's `__init__`, since it loads numba."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from scipy import sparse

from cisomics._genome.intervals import Intervals, canonical_chromosome
from cisomics._types import Bools, Floats, Ints

# Chromosomes are laid end to end this far apart, so that no window reaches from one into the next.
_GAP = 100_000


@dataclass(frozen=True)
class Overlap:
    """The (region, locus) pairs of one set: `regions[r]` holds `loci[offsets[r]:offsets[r + 1]]`."""

    regions: Ints  # those that are covered
    offsets: Ints
    loci: Ints
    shares: Floats  # bases in common, as a share of the region's width


class LocusIndex:
    """Loci in genome order, ready for many overlap queries. All loci must have a position."""

    def __init__(self, loci: Intervals, names: np.ndarray) -> None:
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
        return Overlap(covered, offsets, self.order[ranks], shares)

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


def _genome_order(starts: Ints, ends: Ints, names: np.ndarray) -> Ints:
    """Sort by position, and loci at one position by name, so that the order of the input never matters."""
    order = np.argsort(starts)
    same = starts[order][1:] == starts[order][:-1]
    tied = np.flatnonzero(np.r_[same, False] | np.r_[False, same])
    members = order[tied]
    order[tied] = members[np.lexsort((names[members].astype(str), ends[members], starts[members]))]
    return order


@njit(nogil=True, cache=True)
def _lower_bounds(ordered: Ints, table: Ints, shift: int, queries: Ints) -> Ints:
    found = np.empty(len(queries), np.int64)
    for i, query in enumerate(queries):
        low, high = table[query >> shift], table[(query >> shift) + 1]
        while low < high:
            middle = (low + high) >> 1
            if ordered[middle] < query:
                low = middle + 1
            else:
                high = middle
        found[i] = low
    return found


@njit(nogil=True, cache=True)
def _pairs(
    locus_starts: Ints, locus_ends: Ints, first: Ints, stop: Ints, starts: Ints, ends: Ints, widths: Ints
) -> tuple[Ints, Ints, Ints, Floats]:
    most = np.maximum(stop - first, 0).sum()
    offsets, ranks, shares = np.zeros(len(starts) + 1, np.int64), np.empty(most, np.int64), np.empty(most)
    covered = np.empty(len(starts), np.int32)
    n_pairs = n_covered = 0
    for region in range(len(starts)):
        for rank in range(first[region], stop[region]):
            common = min(locus_ends[rank], ends[region]) - max(locus_starts[rank], starts[region])
            if common > 0:
                ranks[n_pairs], shares[n_pairs] = rank, common / widths[region]
                n_pairs += 1
        if n_pairs > offsets[n_covered]:
            covered[n_covered] = region
            n_covered += 1
            offsets[n_covered] = n_pairs
    return covered[:n_covered], offsets[: n_covered + 1].copy(), ranks[:n_pairs], shares[:n_pairs]
