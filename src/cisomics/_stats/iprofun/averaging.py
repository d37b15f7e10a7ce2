"""Making room in a gene's regression by averaging its most correlated features."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from cisomics._stats.clustering import correlation_distances
from cisomics._types import Floats, Ints


def correlated_groups(values: Floats, n_groups: int) -> Ints:
    """Merge the rows of features x samples by average linkage on 1 - r. Return each row's first group member."""
    groups = np.arange(len(values))
    leaders = list(groups)
    for left, right in linkage(correlation_distances(values), "average")[: len(values) - n_groups, :2].astype(np.int64):
        first, second = sorted((leaders[left], leaders[right]))
        groups[groups == second] = first
        leaders.append(first)
    return groups
