"""Error rates from counts under a null, and the filter on the direction of effects."""

import numpy as np
from numba import njit

from cisomics._stats.iprofun.settings import Direction
from cisomics._types import Bools, Floats

# Posteriors that differ only by rounding error, as many near 1 do, count as ties.
_DECIMALS = 12
_PAPER_CUTOFFS = np.r_[np.arange(75, 100) / 100, np.arange(991, 1000) / 1000, np.arange(9991, 10_000) / 10_000]


class Cutoffs:
    """Scores of which each is a cutoff, ready for counting other scores against them. NaN is no score."""

    def __init__(self, scores: Floats) -> None:
        self._size = len(scores)
        self._order = np.argsort(scores)[: np.count_nonzero(~np.isnan(scores))]
        self._rising = np.round(scores[self._order], _DECIMALS)

    def count(self, scores: Floats, weights: Floats | None = None) -> Floats:
        """Count, or weigh, the scores at or above each cutoff, in rising order of the cutoffs."""
        counted = ~np.isnan(scores) if weights is None else ~np.isnan(scores) & (weights > 0)
        values = np.round(scores[counted], _DECIMALS)
        if weights is None:
            return _at_or_above(self._rising, np.sort(values), np.ones(len(values)))
        order = np.argsort(values)
        return _at_or_above(self._rising, values.take(order), weights[counted].take(order))

    def rates(self, expected_false: Floats) -> Floats:
        """Return for each score the lowest FDR of any cutoff that admits it, given the null's `count`."""
        rates = np.full(self._size, np.nan)
        rates[self._order] = np.minimum.accumulate(expected_false / self.count(self._rising))
        return np.minimum(rates, 1)


@njit(nogil=True, cache=True)
def _at_or_above(cutoffs: Floats, values: Floats, weights: Floats) -> Floats:
    """Walk down both rising arrays at once. The steps are arithmetic, since a branch here is a coin's toss."""
    totals, cutoff, value, total = np.empty(len(cutoffs)), len(cutoffs) - 1, len(values) - 1, 0.0
    while cutoff >= 0 and value >= 0:
        reaches = values[value] >= cutoffs[cutoff]
        total += reaches * weights[value]
        totals[cutoff] = total
        cutoff, value = cutoff - 1 + reaches, value - reaches
    totals[: cutoff + 1] = total
    return totals


def paper_grid(lowest: float) -> Floats:
    """Return the posterior cutoffs that the paper tries, each just above its value, since a call must exceed it."""
    return np.r_[lowest, _PAPER_CUTOFFS[lowest < _PAPER_CUTOFFS]] + 10.0**-_DECIMALS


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


def has_sign(beta: Floats, direction: Direction) -> Bools:
    """Say which effects could be called, whatever the predictor's other traits show."""
    return beta > 0 if direction == "positive" else beta < 0 if direction == "negative" else ~np.isnan(beta)
