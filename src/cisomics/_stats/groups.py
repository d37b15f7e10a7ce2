"""Means over groups of rows."""

import numpy as np
from scipy import sparse

from cisomics._types import Floats, Ints


def group_means(values: Floats, groups: Ints) -> Floats:
    """Average the observed values of the rows of each group, numbered from 0. Where none is observed, give NaN."""
    members = sparse.csr_array((np.ones(len(groups), values.dtype), (groups, np.arange(len(groups)))))
    observed = ~np.isnan(values)
    counts = members @ observed.astype(values.dtype)
    return members @ np.where(observed, values, 0) / np.where(counts > 0, counts, np.nan)
