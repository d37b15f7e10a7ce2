"""Error rates, and the filter on the direction of effects."""

from typing import Literal

import numpy as np

from cisomics._types import Bools, Floats, Ints

Direction = Literal["positive", "negative", "consistent", "none"]

# Posteriors that differ only by rounding error, as many near 1 do, count as ties.
_DECIMALS = 12


def count_reaching(cutoffs: Floats, posteriors: Floats) -> Ints:
    """Count the posteriors at or above each cutoff."""
    ordered = np.sort(np.round(posteriors[~np.isnan(posteriors)], _DECIMALS))
    return len(ordered) - np.searchsorted(ordered, np.round(cutoffs, _DECIMALS))


def empirical_fdr(observed: Floats, expected_false: Floats) -> Floats:
    """Return the lowest FDR of any cutoff that admits each predictor, given the mean permuted count at each."""
    order = np.argsort(observed)[: np.count_nonzero(~np.isnan(observed))]
    rates = np.full(len(observed), np.nan)
    rates[order] = np.minimum.accumulate(expected_false[order] / count_reaching(observed[order], observed))
    return np.minimum(rates, 1)


def family_wise_error(pvalues: Floats) -> Floats:
    """Apply Bonferroni's correction within each row of traits x predictors."""
    return np.minimum(1, pvalues * np.count_nonzero(~np.isnan(pvalues), axis=1, keepdims=True))


def keeps_direction(beta: Floats, passes: Bools, direction: Direction) -> Bools:
    """Say, for each column of traits x predictors, whether the signs of its passing traits are allowed."""
    none_negative, none_positive = ~(passes & (beta <= 0)).any(axis=0), ~(passes & (beta >= 0)).any(axis=0)
    return {
        "positive": none_negative,
        "negative": none_positive,
        "consistent": none_negative | none_positive,
        "none": np.ones(beta.shape[1], bool),
    }[direction]
