"""Sets that cover nearly the same loci, found by min-hashing."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from cisomics._types import Floats, Ints

_BINS = 1024
_EMPTY = np.iinfo(np.uint16).max


def leaders(sets: Sequence[tuple[Ints, Floats]], ranks: Ints, orders: Ints, min_jaccard: float) -> Ints:
    """Give each set, under each of the `orders`, the first earlier leader that it resembles; else it leads itself.

    `ranks` gives the loci's places in the genome. The result is sets x orders.
    """
    # Dealing the loci out in a fixed random order fills the bins evenly, and is exact for a small genome.
    dealt = np.random.default_rng(0).permutation(len(ranks)).astype(np.int32)[ranks]
    sketches = np.array([_sketch(loci, dealt) for loci, _ in sets])
    sizes = np.array([len(loci) for loci, _ in sets])
    alike = [_alike(sketches, sizes, own, min_jaccard) for own in range(len(sets))]
    pairs = np.array([np.repeat(np.arange(len(sets)), list(map(len, alike))), np.concatenate(alike)])
    first, second = np.hstack([pairs, pairs[::-1]])
    bounds, neighbours = np.searchsorted(np.sort(first), np.arange(len(sets) + 1)), second[np.argsort(first)]
    return np.column_stack([_follow(bounds, neighbours, np.array(order)) for order in orders])


@njit(nogil=True, cache=True)
def _sketch(loci: Ints, dealt: Ints) -> Ints:
    lowest = np.full(_BINS, _EMPTY, np.uint16)
    for locus in loci:
        turn, place = divmod(dealt[locus], _BINS)
        lowest[place] = min(lowest[place], turn)
    return lowest


@njit(nogil=True, cache=True)
def _alike(sketches: Ints, sizes: Ints, own: int, min_jaccard: float) -> Ints:
    """List the earlier sets that resemble this one."""
    is_alike, mine = np.zeros(own, np.bool_), sketches[own]
    for other in range(own):
        if min(sizes[own], sizes[other]) >= min_jaccard * max(sizes[own], sizes[other]):
            same, unused, theirs = np.uint16(0), np.uint16(0), sketches[other]
            for place in range(_BINS):
                same = np.uint16(same + (mine[place] == theirs[place]))
                unused = np.uint16(unused + (mine[place] & theirs[place] == _EMPTY))
            is_alike[other] = same - unused >= min_jaccard * (_BINS - unused)
    return np.flatnonzero(is_alike)


@njit(nogil=True, cache=True)
def _follow(bounds: Ints, neighbours: Ints, order: Ints) -> Ints:
    leader_of = np.full(len(order), -1)
    for own in order:
        if leader_of[own] < 0:
            leader_of[own] = own
            for other in neighbours[bounds[own] : bounds[own + 1]]:
                if leader_of[other] < 0:
                    leader_of[other] = own
    return leader_of
