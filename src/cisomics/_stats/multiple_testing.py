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


def fisher_combination(log_pvalue_sums: Floats, n_tests: Floats) -> Floats:
    """Combine independent p-values, given the sum of their logarithms."""
    return np.where(n_tests > 0, special.chdtrc(2 * np.maximum(n_tests, 1), -2 * log_pvalue_sums), np.nan)


def sidak(pvalues: Floats, n_tests: Floats) -> Floats:
    """Return the chance that the best of `n_tests` independent tests is this good."""
    with np.errstate(divide="ignore"):
        return -np.expm1(n_tests * np.log1p(-pvalues))
