"""Cutting a tree of hierarchical clustering."""

import numpy as np

from cisomics._types import Floats, Ints


def leaders(tree: Floats, n_merges: int | np.integer) -> Ints:
    """Return the first item of each item's group, after the first merges of a SciPy linkage."""
    groups = np.arange(len(tree) + 1)
    firsts = groups.tolist()
    for left, right in tree[:n_merges, :2].astype(np.int64).tolist():
        first, second = sorted((firsts[left], firsts[right]))
        groups[groups == second] = first
        firsts.append(first)
    return groups
