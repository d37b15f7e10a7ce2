"""Ranks, and the normal scores made from them."""

import numpy as np
from numba import njit
from scipy.special import ndtri

from cisomics._types import Floats, Ints


def normal_scores(rows: Floats) -> Floats:
    """Map each row's n observed values to the standard normal's quantiles at (rank - 0.5) / n."""
    largest = np.finfo(rows.dtype).max  # the log of zero ranks lowest
    ranks = midranks(rows.clip(-largest, largest))
    return ndtri((ranks - 0.5) / np.isfinite(ranks).sum(axis=1, keepdims=True).clip(1))


def centred_ranks(rows: Floats) -> Floats:
    """Return each row's ranks about their mean, and 0 for a value that is missing or infinite."""
    if (is_known := np.isfinite(rows)).all():
        return midranks(rows) - (rows.shape[1] + 1) / 2
    ranks = midranks(np.where(is_known, rows, np.nan)) - (is_known.sum(axis=1, keepdims=True) + 1) / 2
    return np.where(is_known, ranks, 0)


def midranks(rows: Floats) -> Floats:
    """Rank within each row, averaging ties and keeping NaN."""
    ranks = np.array(rows, order="C")
    # NumPy's fast sort gives way to a slow one when it meets NaN.
    _replace_with_midranks(ranks, np.argsort(np.fmin(ranks, np.inf), axis=1))
    return ranks


@njit(nogil=True, cache=True)
def _replace_with_midranks(rows: Floats, order: Ints) -> None:
    n = rows.shape[1]
    for i in range(len(rows)):
        row, by_value = rows[i], order[i]
        start = 0
        while start < n:
            value, stop = row[by_value[start]], start + 1
            while stop < n and row[by_value[stop]] == value:
                stop += 1
            # Gaps stay gaps, and infinities stay infinite.
            for position in range(start, stop if np.isfinite(value) else start):
                row[by_value[position]] = (start + stop + 1) / 2
            start = stop
