"""The two-sided tail of Student's t, for the millions of null statistics that permutations give."""

import numpy as np
from numba import njit
from scipy import special

from cisomics._types import Floats

# Within these limits, which hold nearly all null statistics, the series is exact to 1e-12.
_LARGEST_T, _FEWEST_DF, _N_TERMS = 3.0, 20.0, 44
_STRIP = 256


def two_sided_pvalues(t: Floats, df: Floats) -> Floats:
    """Return P(|T| > |t|), for arrays of one shape. SciPy, which is ten times slower, takes the far tails."""
    is_near = (np.abs(t) <= _LARGEST_T) & (df >= _FEWEST_DF) & (df < np.inf)
    half = np.where(is_near, df, _FEWEST_DF).ravel() / 2
    ratio = np.where(is_near, t, 0).ravel() ** 2 / (2 * half)
    pvalues = (1 - np.exp(-half * np.log1p(ratio)) * _series(ratio / (1 + ratio), half)).reshape(t.shape)
    pvalues[~is_near] = 2 * special.stdtr(df[~is_near], -np.abs(t[~is_near]))
    return pvalues


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _series(x: Floats, b: Floats) -> Floats:
    """Return the incomplete beta function I_x(1/2, b) over (1 - x)^b (DLMF 8.17.8)."""
    totals = np.ones(len(x))
    for first in range(0, len(x), _STRIP):
        own, own_x, own_b = totals[first : first + _STRIP], x[first : first + _STRIP], b[first : first + _STRIP]
        for n in range(_N_TERMS, 0, -1):
            scale = 1 / (n + 0.5)
            for i in range(len(own)):
                own[i] = 1 + own[i] * own_x[i] * (own_b[i] + (n - 0.5)) * scale
    for i in range(len(x)):
        # Stirling's series for the log of gamma(b + 1/2) / (gamma(b) sqrt(b)), and its exponential.
        s = 1 / (b[i] * b[i])
        log = -(1 / 8 - s * (1 / 192 - s * (1 / 640 - s * (17 / 14336 - s * (31 / 18432 - s * (691 / 180224)))))) / b[i]
        factor = 1 + log * (1 + log / 2 * (1 + log / 3 * (1 + log / 4 * (1 + log / 5 * (1 + log / 6)))))
        totals[i] *= 2 * np.sqrt(x[i] * b[i] / np.pi) * factor
    return totals
