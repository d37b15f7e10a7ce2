"""P-values from null scores. Each row of `null` belongs to one test, and larger is more extreme."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from scipy import special

from cisomics._blocks import spans
from cisomics._types import Floats, Ints

Alternative = Literal["greater", "less", "two-sided"]
# Given some tests and a number of draws, their observed statistics and tests x draws of null ones.
Draw = Callable[[Ints, int], tuple[Floats, Floats]]

_MIN_DRAWS_TO_EXTRAPOLATE = 1000
_BEYOND_DOUBT = 1e-9
_STAGE_CELLS = 1 << 23
_MIN_SKEW = 0.01
_MIN_DRAWS_TO_FIT = 10
_MIN_DRAWS_FOR_RAW_FIT, _DRAWS_TO_TRUST_RAW_FIT = 200, 1000


def count_reaching(observed: Floats, null: Floats) -> Ints:
    """Count the null scores that reach the observed one, allowing for rounding between the two."""
    return np.count_nonzero(null >= (observed - _slack(null, null.dtype))[..., None], axis=-1)


def _slack(scores: Floats, dtype: np.dtype) -> Floats:
    """Return how far apart equal scores of each row may be, when computed in this precision."""
    return np.finfo(dtype).eps ** 0.7 * np.abs(scores).max(axis=-1)


def counted_pvalue(n_reaching: Ints, n_draws: int) -> Floats:
    """Return the exact Monte Carlo p-value, which is never 0."""
    return (n_reaching + 1) / (n_draws + 1)


def z_score(observed: Floats, null: Floats) -> Floats:
    """Return the distance from the null's mean, in its standard deviations; NaN for a constant null."""
    if null.shape[-1] < 2:
        return np.full(observed.shape, np.nan)
    spread = np.where(np.ptp(null, axis=-1) > 0, null.std(axis=-1, ddof=1, dtype=np.float64), np.nan)
    return (observed - null.mean(axis=-1, dtype=np.float64)) / spread


def pearson3_tail(observed: Floats, null: Floats) -> Floats:
    """Return the upper tail of the shifted gamma with the null's mean, variance and skewness."""
    n = null.shape[-1]
    if n < _MIN_DRAWS_TO_FIT:
        return np.full(observed.shape, np.nan)
    centred = null - null.mean(axis=-1, keepdims=True, dtype=np.float64)
    squares = centred * centred
    with np.errstate(invalid="ignore", divide="ignore"):
        skew = (squares * centred).mean(axis=-1) / squares.mean(axis=-1) ** 1.5 * np.sqrt(n * (n - 1)) / (n - 2)
    shape = 4 / np.maximum(skew, _MIN_SKEW) ** 2
    tail = special.gammaincc(shape, np.maximum(0, shape + np.sqrt(shape) * z_score(observed, null)))
    return np.maximum(tail, np.finfo(np.float64).tiny)


def log_pearson3_pvalue(observed: Floats, null: Floats) -> Floats:
    """Count the null scores that reach the observed one. If none does, fit Pearson III to their logs.

    The count is exact whatever the null's shape, which no fit is: with 15 samples, a fitted 0.001 is really 0.0003.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        fitted = pearson3_tail(np.log(observed, dtype=np.float64), np.log(null, dtype=np.float64))
    reaching, n = count_reaching(observed, null), null.shape[-1]
    if n >= _MIN_DRAWS_FOR_RAW_FIT:
        # A strong effect that a set's loci share skews its log null to the left. The fit cannot follow, and p would
        # rise with the effect. So a fit to the raw scores may lower it.
        fitted = np.fmin(fitted, pearson3_tail(observed, null) * max(1, _DRAWS_TO_TRUST_RAW_FIT / n))
    return np.fmin(counted_pvalue(reaching, n), np.where(reaching == 0, fitted, np.nan))


def gamma_pvalue(observed: Floats, null: Floats) -> Floats:
    """Return the upper tail of the gamma with the null's mean and variance, as the R package fits it."""
    mean = null.mean(axis=-1, dtype=np.float64)
    variance = np.where(np.ptp(null, axis=-1) > 0, null.var(axis=-1, dtype=np.float64), np.nan)
    return special.gammaincc(mean**2 / variance, observed * mean / variance)


def oriented(observed: Floats, null: Floats, alternative: Alternative) -> tuple[Floats, Floats]:
    """Turn scores so that larger is more extreme. Two sides are measured from the mean of all, null or not."""
    if alternative == "two-sided":
        centre = ((null.sum(axis=-1, dtype=np.float64) + observed) / (null.shape[-1] + 1)).astype(null.dtype)
        return np.abs(observed - centre), np.abs(null - centre[..., None])
    return (observed, null) if alternative == "greater" else (-observed, -null)


def sequential_test(
    first: tuple[Floats, Floats], draw: Draw, sizes: Sequence[int], alternative: Alternative, *, enough: int
) -> tuple[Floats, Floats]:
    """Test on the `first` draws, then on ever more, leaving a test once `enough` null values reach the observed one.

    This is the scheme of Besag and Clifford (1991) in stages, so a null test stays cheap while a real one gets its
    resolution. A value beyond all of at least 1,000 draws takes a fitted tail, if that is smaller than its count.
    Return the p-values, and z against each test's last draws.
    """
    pvalue, z = np.empty((2, len(first[0])))
    undecided = np.ones(len(pvalue), bool)

    def update(tests: Ints, scores: tuple[Floats, Floats]) -> None:
        observed, null = oriented(*scores, alternative)
        reaching = count_reaching(observed, null)
        pvalue[tests], z[tests] = counted_pvalue(reaching, null.shape[1]), z_score(*scores)
        if null.shape[1] >= _MIN_DRAWS_TO_EXTRAPOLATE:
            beyond = reaching == 0
            pvalue[tests[beyond]] = np.fmin(pvalue[tests[beyond]], pearson3_tail(observed[beyond], null[beyond]))
        undecided[tests] = (reaching < enough) & (pvalue[tests] > _BEYOND_DOUBT)

    update(np.arange(len(pvalue)), first)
    for size in sizes:
        active = np.flatnonzero(undecided)
        for span in spans(len(active), max(1, _STAGE_CELLS // size)):
            update(active[span], draw(active[span], size))
    return pvalue, z


def max_statistic_pvalue(observed: Floats, null: Floats) -> Floats:
    """Adjust for the family-wise error, by Westfall and Young's step-down on the largest z of each draw.

    The observed score is standardised along with the null ones, which keeps them exchangeable.
    """
    scores = np.column_stack([observed, null]).astype(np.float64)
    varies = np.ptp(scores, axis=1) > _slack(scores, null.dtype)
    z = (scores - scores.mean(axis=1, keepdims=True)) / np.where(varies, scores.std(axis=1), np.inf)[:, None]
    rising = np.argsort(z[:, 0])
    largest = np.maximum.accumulate(z[rising], axis=0).astype(null.dtype)
    counted = counted_pvalue(count_reaching(largest[:, 0], largest[:, 1:]), null.shape[1])
    adjusted = np.empty(len(z))
    adjusted[rising] = np.maximum.accumulate(counted[::-1])[::-1]
    return adjusted
