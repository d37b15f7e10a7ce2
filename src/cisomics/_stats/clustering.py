"""Hierarchical clustering of a gene's features by their correlation."""

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from cisomics._stats.trees import leaders
from cisomics._types import Floats, Ints

_MIN_PAIRS = 3
_ROUNDING = 1e-24


def _distances(values: Floats) -> Floats:
    """Return 1 - r between the rows of features x samples, condensed, on the samples that both have.

    Where r is undefined it counts as 0.
    """
    present = np.isfinite(values)
    filled, weights = np.where(present, values, 0), present.astype(np.float64)
    centred = (filled - filled.sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True).clip(1)) * weights
    counts, sums = weights @ weights.T, centred @ weights.T
    means = sums / counts.clip(1)
    products, squares = centred @ centred.T - sums * means.T, centred**2 @ weights.T - sums * means
    varies = (squares > _ROUNDING * (filled**2).sum(axis=1, keepdims=True)) & (counts >= _MIN_PAIRS)
    r = products / np.sqrt(np.where(varies & varies.T, squares * squares.T, np.inf))
    return squareform(1 - r, checks=False).clip(0)


def correlated_clusters(values: Floats, min_correlation: float, method: str) -> Ints:
    """Cut the tree of the rows at 1 - `min_correlation`. Clusters are numbered from 0, in order of their first row."""
    if len(values) == 1:
        return np.zeros(1, np.int64)
    tree = linkage(_distances(values), method)
    firsts = leaders(tree, np.count_nonzero(tree[:, 2] <= 1 - min_correlation))
    return np.unique(firsts, return_inverse=True)[1]


def correlated_groups(values: Floats, n_groups: int) -> Ints:
    """Merge the rows by average linkage until `n_groups` are left. Return the first row of each one's group."""
    return leaders(linkage(_distances(values), "average"), len(values) - n_groups)
