"""Significance analysis of microarrays (Tusher et al. 2001), on rank sums."""

from typing import Literal

import numpy as np

from cisomics._types import Bools, Floats

FalseCalls = Literal["mean", "median"]

_MOST_MARGINS = 2000


def statistics(ranks: Floats, is_known: Bools, members: Floats) -> Floats:
    """Return groupings x features: a group's sum of centred ranks, over twice its standard deviation without ties.

    `members` is groupings x samples of 0 and 1. The doubling is the constant that SAM adds to a standard deviation.
    """
    n = is_known.sum(axis=1).astype(np.float64)
    sizes = members.sum(axis=1, keepdims=True) if is_known.all() else members @ is_known.T.astype(members.dtype)
    return members @ ranks.T / (2 * np.sqrt((sizes * (n - sizes) * (n + 1) / 12).clip(1e-9)))


def differences_from_rest(values: Floats, members: Floats) -> Floats:
    """Return features x groups: a group's mean less that of the other samples, NaN if either has no value."""
    is_known = np.isfinite(values)
    sums, sizes = np.where(is_known, values, 0) @ members, is_known @ members
    other_sums, others = sums.sum(axis=1, keepdims=True) - sums, sizes.sum(axis=1, keepdims=True) - sizes
    return sums / np.where(sizes > 0, sizes, np.nan) - other_sums / np.where(others > 0, others, np.nan)


def qvalues(observed: Floats, permuted: Floats, false_calls: FalseCalls) -> Floats:
    """Return the lowest false-discovery rate at which each feature is called, given permutations x features."""
    order, nulls = np.argsort(observed), np.sort(permuted, axis=1)
    ranked, expected = observed[order], nulls.mean(axis=0)
    low, high = np.quantile(nulls, [0.25, 0.75])
    share_null = min(1.0, 2 * np.mean((observed >= low) & (observed <= high)))

    # Going out from the middle, a feature is called at any margin that it, or one before it, exceeds.
    above = np.maximum.accumulate(np.where((expected > 0) & (ranked > 0), ranked - expected, 0))
    below = np.maximum.accumulate(np.where((expected < 0) & (ranked < 0), expected - ranked, 0)[::-1])
    margins = np.unique(np.r_[0, above, below])[:-1]
    margins = margins[:: 1 + len(margins) // _MOST_MARGINS]
    upper = np.r_[ranked, np.inf][np.searchsorted(above, margins, side="right")]
    lower = np.r_[ranked[::-1], -np.inf][np.searchsorted(below, margins, side="right")]
    if false_calls == "mean":
        # A side without calls could have had false ones too.
        upper = np.where(np.isinf(upper), np.maximum(expected[-1] + margins, ranked[-1]) + 1e-9, upper)
        lower = np.where(np.isinf(lower), np.minimum(expected[0] - margins, ranked[0]) - 1e-9, lower)

    def count_beyond(row: Floats) -> Floats:
        return len(row) - np.searchsorted(row, upper) + np.searchsorted(row, lower, side="right")

    counts = np.array([count_beyond(row) for row in nulls])
    n_false = np.median(counts, axis=0) if false_calls == "median" else counts.mean(axis=0)
    lowest = np.minimum.accumulate(np.r_[1, share_null * n_false / count_beyond(ranked)])
    return lowest[np.maximum(np.searchsorted(upper, observed, "right"), np.searchsorted(-lower, -observed, "right"))]
