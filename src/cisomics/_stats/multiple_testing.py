"""Adjustments for multiple tests."""

from typing import Literal

import numpy as np
from scipy import special

from cisomics._types import Floats


def benjamini_hochberg(pvalues: Floats) -> Floats:
    """Adjust all the p-values that are not missing, as one family."""
    adjusted = np.full(pvalues.shape, np.nan)
    tested = ~np.isnan(pvalues)
    order = np.argsort(pvalues[tested])
    ranked = pvalues[tested][order] * len(order) / np.arange(1, len(order) + 1)
    values = np.empty(len(order))
    values[order] = np.minimum.accumulate(ranked[::-1])[::-1]
    adjusted[tested] = values
    return adjusted


def holm(pvalues: Floats) -> Floats:
    """Adjust all the p-values that are not missing for the family-wise error, step by step."""
    order = np.argsort(pvalues)[: np.count_nonzero(~np.isnan(pvalues))]
    adjusted = np.full(pvalues.shape, np.nan)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


Correction = Literal["bh", "holm"]
CORRECTIONS = {"bh": benjamini_hochberg, "holm": holm}


def combine(pvalues: Floats, correlations: Floats) -> Floats:
    """Combine each row's p-values by Fisher's method, allowing for the correlations of the columns' tests (Brown 1975).

    The covariance of two tests' terms is the polynomial of Kost and McDermott (2002).
    """
    is_tested, r = ~np.isnan(pvalues), correlations.clip(0, 1)
    statistic = -2 * np.nansum(np.log(pvalues.clip(np.finfo(float).tiny)), axis=1)
    mean = 2 * np.where(is_tested.any(axis=1), is_tested.sum(axis=1), np.nan)
    scale = (is_tested @ (3.263 * r + 0.710 * r**2 + 0.027 * r**3) * is_tested).sum(axis=1) / (2 * mean)
    return special.chdtrc(mean / scale, statistic / scale)


def sidak(pvalues: Floats, n_tests: Floats) -> Floats:
    """Return the chance that the best of `n_tests` independent tests is this good."""
    with np.errstate(divide="ignore"):
        return -np.expm1(n_tests * np.log1p(-pvalues))
