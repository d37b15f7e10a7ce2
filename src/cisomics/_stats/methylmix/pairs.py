"""The pair test of EpiMix (Zheng et al. 2023): a gene's expression in a feature's more and less methylated samples.

`groups` is 1 for a sample of the more methylated group, 0 for the other, and NaN for neither.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from cisomics._stats.ranks import centred_ranks
from cisomics._types import Bools, Floats, Ints

Sign = Literal["negative", "positive", "both"]

MIN_GROUP = 3
_BINS_PER_SD, _N_BINS = 100, 10_000


def mean_difference(expression: Floats, groups: Floats) -> Floats:
    """Return each row's mean in the more methylated group less that in the other, NaN if one is too small."""
    is_known = np.isfinite(expression)
    filled, means = np.where(is_known, expression, 0), []
    for members in (groups == 1, groups == 0):
        size = np.count_nonzero(members & is_known, axis=1)
        means.append((filled * members).sum(axis=1) / np.where(size >= MIN_GROUP, size, np.nan))
    return means[0] - means[1]


def pair_pvalues(expression: Floats, groups: Floats, sign: Sign) -> Floats:
    """Test each row by Wilcoxon's rank sum, in the normal approximation with tie and continuity corrections."""
    is_known = np.isfinite(expression + groups)
    ranks, is_high = centred_ranks(np.where(is_known, expression, np.nan)), is_known & (groups == 1)
    n, n_high = is_known.sum(axis=1), is_high.sum(axis=1)
    variance = n_high * (n - n_high) / (n * (n - 1)).clip(1) * (ranks**2).sum(axis=1)
    is_tested = (np.minimum(n_high, n - n_high) >= MIN_GROUP) & (variance > 0)
    z = (oriented((ranks * is_high).sum(axis=1), sign) - 0.5) / np.sqrt(np.where(is_tested, variance, np.nan))
    return np.minimum(special.ndtr(-z) * (2 if sign == "both" else 1), 1)


def oriented(effects: Floats, sign: Sign) -> Floats:
    """Make effects of the expected sign positive."""
    return np.abs(effects) if sign == "both" else effects if sign == "positive" else -effects


def unit_ranks(expression: Floats) -> Floats:
    """Return each row's centred ranks at unit length, so that a product with groups is a rank-sum statistic."""
    ranks = centred_ranks(expression)
    return ranks / np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-100)


@dataclass(frozen=True)
class Contrast:
    """How a block of pairs compares with unrelated genes."""

    pvalues: Floats  # counted among the feature's own unrelated genes
    bins: Ints  # of each pair's statistic, in standard deviations of those genes'
    null: Floats  # how many of the pairs would fall in each bin if all were unrelated


def against_other_genes(
    groups: Floats, ranks: Floats, is_other: Bools, pairs: tuple[Ints, Ints], sign: Sign
) -> Contrast:
    """Compare (feature, gene) pairs with each feature's other genes, which `is_other` marks in features x genes."""
    features, genes = pairs
    scores = np.nan_to_num(groups - np.nanmean(groups, axis=1, keepdims=True)) @ ranks.T
    pvalues, bins, null = np.ones(len(genes)), np.zeros(len(genes), np.int64), np.zeros(_N_BINS)
    for feature, (row, others) in enumerate(zip(scores, is_other, strict=True)):
        own, unrelated = features == feature, row[others]
        centre, spread = unrelated.mean(), max(unrelated.std(), 1e-100)
        observed, unrelated = (oriented(part - centre, sign) / spread for part in (row[genes[own]], unrelated))
        pvalues[own] = (1 + np.count_nonzero(unrelated >= observed[:, None] - 1e-9, axis=1)) / (1 + len(unrelated))
        bins[own] = _bins(observed)
        null += np.bincount(_bins(unrelated), minlength=_N_BINS) * (own.sum() / len(unrelated))
    return Contrast(pvalues, bins, null)


def pooled_pvalues(bins: Ints, null: Floats) -> Floats:
    """Return the share of all features' unrelated genes that reach each pair. Unlike a count, it has no floor."""
    return (np.cumsum(null[::-1])[::-1] / null.sum()).clip(max=1)[bins]


def _bins(scores: Floats) -> Ints:
    return (scores * _BINS_PER_SD).clip(0, _N_BINS - 1).astype(np.int64)
