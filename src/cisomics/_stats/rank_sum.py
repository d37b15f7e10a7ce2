"""The two-sided Wilcoxon rank-sum test, for many groups at once."""

from functools import cache

import numpy as np
from numba import njit
from scipy import special

from cisomics._types import Floats, Ints

_EXACT_BELOW = 50


def rank_sum_pvalues(values: Floats, labels: Ints, n_groups: int, reference: Floats) -> Floats:
    """Test each labelled group of each row against that row of `reference`. Rows are sorted, with NaN last.

    The test is exact if both sides have under 50 values and no ties, and otherwise normal, with tie and continuity
    corrections. Return rows x groups, NaN where a side is empty.
    """
    u, ties, m = _statistics(values, labels, n_groups, reference)
    n = np.broadcast_to(np.count_nonzero(~np.isnan(reference), axis=1)[:, None], m.shape)
    lower = np.minimum(u, m * n - u)
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = m * n / 12 * (m + n + 1 - ties / ((m + n) * (m + n - 1)))
        pvalues = np.where(variance > 0, 2 * special.ndtr(np.minimum(lower - m * n / 2 + 0.5, 0) / variance**0.5), 1)
    for at in zip(*np.nonzero((ties == 0) & (np.maximum(m, n) < _EXACT_BELOW) & (m * n > 0)), strict=True):
        pvalues[at] = min(1, 2 * _exact_distribution(int(m[at]), int(n[at]))[: int(lower[at]) + 1].sum())
    return np.where(m * n > 0, pvalues, np.nan)


def two_sample_pvalues(values: Floats, reference: Floats) -> Floats:
    """Test each whole row against that row of `reference`. Rows are sorted, with NaN last."""
    return rank_sum_pvalues(values, -np.isnan(values).astype(np.int8), 1, reference)[:, 0]


@cache
def _exact_distribution(m: int, n: int) -> Floats:
    """Return P(U = 0..mn): the largest value is either one of the m, and beats all n, or it is not."""
    if m == 0 or n == 0:
        return np.ones(1)
    chances = np.zeros(m * n + 1)
    chances[n:] = _exact_distribution(m - 1, n) * (m / (m + n))
    chances[: m * (n - 1) + 1] += _exact_distribution(m, n - 1) * (n / (m + n))
    return chances


@njit(nogil=True, cache=True)
def _statistics(values: Floats, labels: Ints, n_groups: int, reference: Floats) -> tuple[Floats, Floats, Floats]:
    """Merge each group with the reference, for U, the sum of t^3 - t over ties, and the group's size."""
    shape = (len(values), n_groups)
    u, ties, sizes = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    members = np.empty(values.shape[1])
    for row in range(len(values)):
        other = reference[row]
        n = len(other)
        while n and np.isnan(other[n - 1]):
            n -= 1
        for group in range(n_groups):
            m = 0
            for i in range(values.shape[1]):
                if labels[row, i] == group:
                    members[m] = values[row, i]
                    m += 1
            sizes[row, group] = m
            i = j = 0
            while m and (i < m or j < n):
                value = members[i] if j == n or (i < m and members[i] < other[j]) else other[j]
                own, below = i, j
                while i < m and members[i] == value:
                    i += 1
                while j < n and other[j] == value:
                    j += 1
                tied = float(i - own + j - below)
                u[row, group] += (i - own) * (below + j) / 2
                ties[row, group] += tied**3 - tied
    return u, ties, sizes
