"""Making room in a gene's regression by averaging its most correlated features."""

import numpy as np
from scipy.cluster.hierarchy import linkage

from cisomics._types import Floats, Ints


def correlated_groups(values: Floats, n_groups: int) -> Ints:
    """Merge the rows of features x samples by average linkage on 1 - r. Return each row's first group member."""
    present = np.isfinite(values)
    filled = np.where(present, values, 0)
    centred = np.where(
        present, filled - filled.sum(axis=1, keepdims=True) / present.sum(axis=1, keepdims=True).clip(1), 0
    )
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-100)
    distances = (1 - unit @ unit.T)[np.triu_indices(len(values), 1)].clip(0)
    groups = np.arange(len(values))
    leaders = list(groups)
    for left, right in linkage(distances, "average")[: len(values) - n_groups, :2].astype(np.int64):
        first, second = sorted((leaders[left], leaders[right]))
        groups[groups == second] = first
        leaders.append(first)
    return groups
