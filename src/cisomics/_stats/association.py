"""Tests of many features against one phenotype, each on the samples that have both."""

from typing import Literal

import numpy as np
from scipy import special

from cisomics._stats.contingency import independence
from cisomics._stats.rank_sum import two_sample_pvalues
from cisomics._stats.ranks import midranks
from cisomics._types import Bools, Floats, Ints

Test = Literal["spearman", "pearson", "wilcoxon", "kruskal", "fisher"]

_FEWEST_SAMPLES = 3


def associate(values: Floats, phenotype: Floats, test: Test) -> tuple[Ints, Floats, Floats]:
    """Test features x samples. Return each one's number of samples, effect and p-value.

    The phenotype is known for all. For the tests of groups, it numbers them from 0.
    """
    is_known = np.isfinite(values)
    values, n = np.where(is_known, values, np.nan), is_known.sum(axis=1)
    x = _centred(values if test == "pearson" else midranks(values))
    with np.errstate(invalid="ignore", divide="ignore"):
        if test in ("spearman", "pearson"):
            effect, pvalue = _correlation(x, np.where(is_known, phenotype, np.nan), n, is_ranked=test == "spearman")
        else:
            members = _members(phenotype)
            sizes, sums = is_known @ members, x @ members
            if test == "wilcoxon":
                effect = 2 * sums[:, 1] / (sizes[:, 0] * sizes[:, 1])
                first, second = (np.sort(values.compress(phenotype == group, axis=1), axis=1) for group in (0, 1))
                pvalue = two_sample_pvalues(second, first)
            else:
                share, df = (sums**2 / sizes.clip(1)).sum(axis=1) / (x**2).sum(axis=1), (sizes > 0).sum(axis=1) - 1
                effect, pvalue = np.where(df > 0, np.sqrt(share), np.nan), special.chdtrc(df, (n - 1) * share)
    is_tested = (n >= _FEWEST_SAMPLES) & x.any(axis=1) & np.isfinite(effect)
    return n, np.where(is_tested, effect, np.nan), np.where(is_tested, pvalue, np.nan)


def associate_labels(codes: Floats, phenotype: Floats) -> tuple[Ints, Floats, Floats]:
    """Test features x samples of labels against a phenotype's. Both are numbered from 0; a feature's gaps are NaN."""
    members = _members(phenotype)
    levels = range(int(np.nanmax(codes, initial=1)) + 1)
    tables = np.stack([(codes == level) @ members for level in levels], axis=1).astype(np.int64)
    return tables.sum(axis=(1, 2)), *independence(tables)


def two_valued(values: Floats) -> tuple[Bools, Floats]:
    """Find the rows that have two distinct values, and number those 0 and 1."""
    known = np.where(np.isfinite(values), values, np.nan)
    low, high = (extreme.reduce(known, axis=1, keepdims=True, initial=np.nan) for extreme in (np.fmin, np.fmax))
    rows = (low < high).ravel() & ~((known > low) & (known < high)).any(axis=1)
    return rows, np.where(np.isnan(known[rows]), np.nan, known[rows] == high[rows])


def _members(phenotype: Floats) -> Floats:
    """Return samples x groups of 0 and 1, for two groups at least."""
    return (phenotype[:, None] == np.arange(int(phenotype.max(initial=1)) + 1)).astype(np.float64)


def _centred(rows: Floats) -> Floats:
    """Centre each row on its observed values. Gaps, and the whole of a constant row, become 0."""
    shifted = np.nan_to_num(rows - np.fmin.reduce(rows, axis=1, keepdims=True, initial=np.inf))
    is_known = ~np.isnan(rows)
    return (shifted - shifted.sum(axis=1, keepdims=True) / is_known.sum(axis=1, keepdims=True).clip(1)) * is_known


def _correlation(x: Floats, phenotypes: Floats, n: Ints, *, is_ranked: bool) -> tuple[Floats, Floats]:
    y = _centred(midranks(phenotypes) if is_ranked else phenotypes)
    r = ((x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))).clip(-1, 1)
    pvalue = 2 * special.stdtr(n - 2, -np.abs(r) * np.sqrt((n - 2) / (1 - r * r)))
    # The t approximation gives 0 for a perfect ranking, which 2 of the n! orders are.
    return r, np.maximum(pvalue, np.minimum(1, 2 * np.exp(-special.gammaln(n + 1)))) if is_ranked else pvalue
