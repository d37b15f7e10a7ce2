"""Tests of counts."""

import numpy as np
from scipy import special

from cisomics._types import Floats, Ints

_LEAST_EXPECTED = 5


def _overlap_chances(n: Ints, first: Ints, second: Ints) -> Floats:
    """Return tables x overlaps, from 0: the chance that random subsets of these sizes, of n things, share so many."""
    n, first, second = (np.asarray(size, np.int64)[:, None] for size in np.broadcast_arrays(n, first, second))
    shared = np.arange(np.minimum(first, second).max(initial=0) + 1)
    # The last entry serves the impossible tables, which have a negative cell.
    log_factorial = np.r_[special.gammaln(np.arange(n.max(initial=0) + 1) + 1), np.inf]
    margins = sum(log_factorial[size] + log_factorial[n - size] for size in (first, second)) - log_factorial[n]
    cells = (shared, first - shared, second - shared, n - first - second + shared)
    return np.exp(margins - sum(log_factorial[cell.clip(-1, len(log_factorial) - 1)] for cell in cells))


def overlap_pvalues(shared: Ints, n: Ints, first: Ints, second: Ints) -> Floats:
    """Return the hypergeometric chance of an overlap at least this large."""
    chances = _overlap_chances(n, first, second)
    return (chances * (np.arange(chances.shape[1]) >= shared[:, None])).sum(axis=1).clip(max=1)


def fisher_pvalues(shared: Ints, n: Ints, first: Ints, second: Ints) -> Floats:
    """Return the two-sided p-values of Fisher's exact test: the chance of an overlap no likelier than this."""
    chances = _overlap_chances(n, first, second)
    own = np.take_along_axis(chances, shared[:, None], axis=1)
    return (chances * (chances <= own * (1 + 1e-7))).sum(axis=1).clip(max=1)


def independence(tables: Ints) -> tuple[Floats, Floats]:
    """Test tables x rows x columns. Return Cramér's V and the p-value.

    A larger table has the chi-squared test if each cell expects five. Otherwise, since that test is then far too
    liberal, it has its best cell's exact p-value with Bonferroni's correction.
    """
    rows, columns = tables.sum(axis=2, keepdims=True), tables.sum(axis=1, keepdims=True)
    n = rows.sum(axis=1, keepdims=True)
    expected = rows * columns / n.clip(1)
    chi2 = ((tables - expected) ** 2 / np.where(expected > 0, expected, np.inf)).sum(axis=(1, 2))
    n_rows, n_columns = (np.count_nonzero(margin, axis=(1, 2)) for margin in (rows, columns))
    fewer = np.minimum(n_rows, n_columns) - 1
    effect = np.sqrt(chi2 / np.where(fewer > 0, n.ravel() * fewer, np.nan))

    # Of two rows or columns, the second repeats the first's test.
    n_cells = np.where(n_rows == 2, 1, n_rows) * np.where(n_columns == 2, 1, n_columns)
    is_sparse = (n_cells == 1) | ((expected > 0) & (expected < _LEAST_EXPECTED)).any(axis=(1, 2))
    pvalues = special.chdtrc(((n_rows - 1) * (n_columns - 1)).clip(1), chi2)
    cells = (part[is_sparse].ravel() for part in np.broadcast_arrays(tables, n, rows, columns))
    best = fisher_pvalues(*cells).reshape(-1, tables.shape[1] * tables.shape[2]).min(axis=1)
    pvalues[is_sparse] = (best * n_cells[is_sparse]).clip(max=1)
    return effect, np.where(fewer > 0, pvalues, np.nan)


def pair_agreement(table: Ints) -> tuple[float, float]:
    """Return the Jaccard coefficient and the adjusted Rand index of two partitions, from their cross-table."""
    both, first, second, pairs = (
        special.comb(counts, 2).sum() for counts in (table, table.sum(1), table.sum(0), table.sum())
    )
    with np.errstate(invalid="ignore"):
        chance = first * second / pairs
        return both / (first + second - both), (both - chance) / ((first + second) / 2 - chance)
