"""P-values from null scores. Each row of `null` belongs to one test, and larger is more extreme."""

import numpy as np
from scipy import special

from cisomics._types import Floats, Ints

_MIN_SKEW = 0.01
_MIN_DRAWS_TO_FIT = 10
_MIN_DRAWS_FOR_RAW_FIT, _DRAWS_TO_TRUST_RAW_FIT = 200, 1000


def count_reaching(observed: Floats, null: Floats) -> Ints:
    """Count the null scores that reach the observed one, allowing for rounding between the two."""
    slack = np.finfo(null.dtype).eps ** 0.7 * np.abs(null).max(axis=-1)
    return np.count_nonzero(null >= (observed - slack)[..., None], axis=-1)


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
    """Fit Pearson III to log scores. Where it cannot be fitted, or the count refutes it, use the count."""
    with np.errstate(invalid="ignore", divide="ignore"):
        fitted = pearson3_tail(np.log(observed, dtype=np.float64), np.log(null, dtype=np.float64))
    reaching, n = count_reaching(observed, null), null.shape[-1]
    if n >= _MIN_DRAWS_FOR_RAW_FIT:
        # A strong effect that a set's loci share skews its log null to the left. The fit cannot follow, and p would
        # rise with the effect. So beyond every null score, a fit to the raw scores may lower it.
        raw = pearson3_tail(observed, null) * max(1, _DRAWS_TO_TRUST_RAW_FIT / n)
        fitted = np.where(reaching == 0, np.minimum(fitted, raw), fitted)
    # Few samples allow few distinct scores, and no smooth tail fits those.
    is_plausible = special.bdtrc(reaching - 1, n, fitted) >= 1e-3
    return np.where(is_plausible & ~np.isnan(fitted), fitted, counted_pvalue(reaching, n))


def gamma_pvalue(observed: Floats, null: Floats) -> Floats:
    """Return the upper tail of the gamma with the null's mean and variance, as the R package fits it."""
    mean = null.mean(axis=-1, dtype=np.float64)
    variance = np.where(np.ptp(null, axis=-1) > 0, null.var(axis=-1, dtype=np.float64), np.nan)
    return special.gammaincc(mean**2 / variance, observed * mean / variance)
