"""How often two samples share a cluster."""

import numpy as np
from numba import njit

from cisomics._types import Floats, Ints

_CACHED_SAMPLES = 32


@njit(nogil=True, cache=True)
def shares_together(labels: Ints) -> Floats:
    """Return samples x samples, from samples x repetitions of labels, which are -1 where a sample was not drawn."""
    n = len(labels)
    shares = np.ones((n, n))
    for first in range(0, n, _CACHED_SAMPLES):
        for other in range(first, n):
            theirs = labels[other]
            for own in range(first, min(first + _CACHED_SAMPLES, other)):
                mine, together, drawn = labels[own], np.int16(0), np.int16(0)
                for i in range(len(mine)):
                    both = (mine[i] | theirs[i]) >= 0
                    together, drawn = np.int16(together + (both & (mine[i] == theirs[i]))), np.int16(drawn + both)
                shares[own, other] = shares[other, own] = together / drawn if drawn else 0
    return shares
