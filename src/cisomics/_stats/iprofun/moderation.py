"""Moderated t-statistics (Smyth 2004), and how much likelier each is with an effect than without."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from cisomics._stats.multiple_testing import sidak
from cisomics._stats.regression import Fits
from cisomics._types import Floats

# Below this a tail probability cannot be inverted, and no correction would change the verdict.
_SMALLEST_TAIL = 1e-280


@dataclass(frozen=True)
class Moderated:
    """One predictor type on one trait. The arrays are NaN for predictors without a fit."""

    t: Floats
    log_ratio: Floats
    prior_df: float = np.nan
    prior_variance: float = np.nan
    effect_variance: float = np.nan


def moderate(fits: Fits, *, proportion: float, adjust_for_sites: bool, floor_effect_variance: bool) -> Moderated:
    """Moderate a vector of fits. `proportion` is the assumed share of predictors with a clear effect."""
    all_t, all_ratios = np.full((2, len(fits.beta)), np.nan)
    usable = np.flatnonzero(~np.isnan(fits.beta))
    if not len(usable):
        return Moderated(all_t, all_ratios)
    df, variance, unscaled = fits.df[usable], fits.residual_variance[usable], fits.unscaled_variance[usable]
    prior_df, prior_variance = variance_prior(variance, df)
    total_df = df + prior_df
    t = fits.beta[usable] / np.sqrt(unscaled * (prior_variance + (variance - prior_variance) * df / total_df))
    if adjust_for_sites:
        t = _adjust_for_sites(t, total_df, fits.n_sites[usable])
    effect = effect_variance(np.abs(t), unscaled, total_df, proportion)
    if floor_effect_variance:
        effect = max(effect, float(np.median(unscaled)))
    widening, squares = 1 + effect / unscaled, t * t
    if math.isinf(prior_df):
        gain = squares / 2 * (1 - 1 / widening)
    else:
        gain = (total_df + 1) / 2 * np.log1p((squares - squares / widening) / (total_df + squares / widening))
    all_t[usable], all_ratios[usable] = t, gain - np.log(widening) / 2
    return Moderated(all_t, all_ratios, prior_df, prior_variance, effect)


def variance_prior(variance: Floats, df: Floats) -> tuple[float, float]:
    """Return the degrees of freedom and scale of the variances' prior, by moments of their logs."""
    variance = np.maximum(variance, 1e-5 * np.median(variance))
    whole_df = df.astype(np.int64)
    counts = np.bincount(whole_df)
    present = np.flatnonzero(counts)
    bias = np.zeros(len(counts))
    bias[present] = special.digamma(present / 2) - np.log(present / 2)
    logs = np.log(variance) - bias[whole_df]
    excess = logs.var(ddof=1) - counts[present] @ special.zeta(2, present / 2) / len(df) if len(df) > 1 else 0
    if excess <= 0:
        return math.inf, float(variance.mean())
    # Newton's method on 1 / trigamma, which is nearly linear.
    half = 0.5 + 1 / excess
    for _ in range(100):
        trigamma = special.zeta(2, half)
        step = trigamma * (trigamma / excess - 1) / (2 * special.zeta(3, half))
        half += step
        if abs(step) < 1e-10 * half:
            break
    return float(2 * half), math.exp(logs.mean() + special.digamma(half) - math.log(half))


def effect_variance(size: Floats, unscaled: Floats, df: Floats, proportion: float) -> float:
    """Estimate the variance of true effects from how far the largest |t| exceed their null quantiles."""
    n, largest_df = len(size), df.max()
    n_top = math.ceil(proportion / 2 * n)
    proportion = max(n_top / n, proportion)

    def at_largest_df(rows: np.ndarray) -> Floats:
        converted = size[rows]
        differs = np.flatnonzero(df[rows] < largest_df)
        tails = special.stdtr(df[rows[differs]], -converted[differs])
        invertible = tails > _SMALLEST_TAIL
        converted[differs[invertible]] = -special.stdtrit(largest_df, tails[invertible])
        return converted

    # Converting only shrinks a value, so few beyond the n_top largest can end up among them.
    leaders = np.argpartition(size, n - n_top)[n - n_top :]
    converted = at_largest_df(leaders)
    rivals = np.setdiff1d(np.flatnonzero(size > converted.min()), leaders, assume_unique=True)
    candidates, converted = np.r_[leaders, rivals], np.r_[converted, at_largest_df(rivals)]
    top = np.argsort(-converted, kind="stable")[:n_top]
    null_tail = 2 * special.stdtr(largest_df, -converted[top])
    target_tail = ((np.arange(n_top) + 0.5) / n - (1 - proportion) * null_tail) / proportion
    exceeds = target_tail > null_tail
    quantiles = special.stdtrit(largest_df, target_tail[exceeds] / 2)
    rows = top[exceeds]
    return float(unscaled[candidates[rows]] @ ((converted[rows] / quantiles) ** 2 - 1) / n_top)


def _adjust_for_sites(t: Floats, df: Floats, n_sites: Floats) -> Floats:
    """Shrink the best of several sites' t to the value that one site would need for the same evidence."""
    rows = np.flatnonzero(n_sites > 1)
    tails = sidak(2 * special.stdtr(df[rows], -np.abs(t[rows])), n_sites[rows])
    rows, tails = rows[tails > _SMALLEST_TAIL], tails[tails > _SMALLEST_TAIL]
    adjusted = t.copy()
    adjusted[rows] = np.copysign(special.stdtrit(df[rows], tails / 2), t[rows])
    return adjusted
