"""Moderated t-statistics (Smyth 2004), and how much likelier each is with an effect than without."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from cisomics._stats.iprofun.settings import Settings
from cisomics._stats.multiple_testing import sidak
from cisomics._stats.regression import Fits
from cisomics._stats.student import two_sided_pvalues
from cisomics._types import Floats

# Below this a tail probability cannot be inverted, and no correction would change the verdict.
_SMALLEST_TAIL = 1e-280


@dataclass(frozen=True)
class Moderated:
    """One predictor type on one trait. The arrays are NaN for predictors without a fit."""

    t: Floats
    df: Floats
    unscaled: Floats
    prior_df: float = np.nan
    prior_variance: float = np.nan
    effect_variance: float = np.nan

    def log_ratio(self, effect_variance: float | None = None) -> Floats:
        """Return the log likelihood ratios for effects of this variance, by default the one estimated."""
        widening = 1 + (self.effect_variance if effect_variance is None else effect_variance) / self.unscaled
        squares = self.t * self.t
        if math.isinf(self.prior_df):
            gain = squares / 2 * (1 - 1 / widening)
        else:
            gain = (self.df + 1) / 2 * np.log1p((squares - squares / widening) / (self.df + squares / widening))
        return gain - np.log(widening) / 2


def moderate(fits: Fits, proportion: float, settings: Settings) -> Moderated:
    """Moderate a vector of fits. `proportion` is the assumed share of predictors with a clear effect."""
    all_t, usable = np.full(len(fits.beta), np.nan), np.flatnonzero(~np.isnan(fits.beta))
    if not len(usable):
        return Moderated(all_t, all_t, all_t)
    df, variance, unscaled = fits.df[usable], fits.residual_variance[usable], fits.unscaled_variance[usable]
    prior_df, prior_variance = variance_prior(variance, df)
    prior_df = min(prior_df, settings.max_prior_df)
    total_df = df + prior_df
    t = fits.beta[usable] / np.sqrt(unscaled * (prior_variance + (variance - prior_variance) * df / total_df))
    if settings.site_choice == "sidak":
        t = _adjust_for_sites(t, total_df, fits.n_sites[usable])
    effect = effect_variance(np.abs(t), unscaled, total_df, proportion)
    if settings.floor_effect_variance:
        effect = max(effect, float(np.median(unscaled)))
    all_t[usable] = t
    return Moderated(all_t, fits.df + prior_df, fits.unscaled_variance, prior_df, prior_variance, effect)


def variance_prior(variance: Floats, df: Floats) -> tuple[float, float]:
    """Return the degrees of freedom and scale of the variances' prior, by moments of their logs."""
    variance = np.maximum(variance, 1e-5 * np.median(variance))
    halves, places, counts = np.unique(df / 2, return_inverse=True, return_counts=True)
    logs = np.log(variance) - (special.digamma(halves) - np.log(halves))[places]
    excess = logs.var(ddof=1) - counts @ special.zeta(2, halves) / len(df) if len(df) > 1 else 0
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
    tails = sidak(two_sided_pvalues(t[rows], df[rows]), n_sites[rows])
    rows, tails = rows[tails > _SMALLEST_TAIL], tails[tails > _SMALLEST_TAIL]
    adjusted = t.copy()
    adjusted[rows] = np.copysign(special.stdtrit(df[rows], tails / 2), t[rows])
    return adjusted
