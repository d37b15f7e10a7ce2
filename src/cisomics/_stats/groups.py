"""Means over groups of rows, or of columns."""

from typing import Any

import numpy as np
from scipy import sparse

from cisomics._blocks import Matrix
from cisomics._types import Floats, Ints


def group_means(values: Floats, groups: Ints) -> Floats:
    """Average the observed values of the rows of each group, numbered from 0. Where none is observed, give NaN."""
    members = sparse.csr_array((np.ones(len(groups), values.dtype), (groups, np.arange(len(groups)))))
    observed = ~np.isnan(values)
    counts = members @ observed.astype(values.dtype)
    return members @ np.where(observed, values, 0) / np.where(counts > 0, counts, np.nan)


def column_means(matrix: Matrix, groups: Ints, *, n_jobs: int) -> Any:
    """Return samples x groups, as `group_means` does for rows. A Dask array stays one."""
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)

    def average(values: Floats, own: Ints) -> Floats:
        if len(own) == values.shape[1]:
            return values
        return group_means(np.ascontiguousarray(values.T), np.repeat(np.arange(len(own)), own)).T

    return matrix.select(columns=order).transformed(
        average, bounds=np.r_[0, np.cumsum(sizes)], given=sizes.__getitem__, n_jobs=n_jobs, label="Averaging"
    )
