"""The joint model of one predictor type: as observed, refitted to a shuffled trait, and held fixed on null data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import special

from cisomics._stats.iprofun.moderation import Moderated, moderate
from cisomics._stats.iprofun.patterns import PatternFit, fit_patterns, pattern_matrix, prior_log_odds
from cisomics._stats.iprofun.settings import Settings
from cisomics._stats.regression import Fits
from cisomics._types import Floats


@dataclass(frozen=True)
class Mixture:
    """Each trait's moderated statistics, the fit of the patterns, and traits x predictors of marginal posteriors."""

    traits: list[Moderated]
    patterns: PatternFit
    marginals: Floats
    log_ratios: Floats = field(repr=False)

    @classmethod
    def fit(cls, fits: Fits, proportions: Sequence[float], settings: Settings) -> Self:
        """Fit traits x predictors."""
        traits = [moderate(fits.row(index), proportion, settings) for index, proportion in enumerate(proportions)]
        log_ratios = np.array([trait.log_ratio() for trait in traits])
        return cls(traits, *_posteriors(log_ratios, settings), log_ratios)

    def refitted(self, index: int, shuffled: Moderated, settings: Settings) -> Floats:
        """Return one trait's marginals once the model is fitted again with that trait shuffled."""
        log_ratios = self.log_ratios.copy()
        log_ratios[index] = shuffled.log_ratio()
        return _posteriors(log_ratios, settings)[1][index]

    def without_effect(self, shuffled: Sequence[Moderated], draws: Floats) -> Floats:
        """Return the marginals that this model gives each trait when it has no effect.

        Each predictor takes a pattern from its posterior, by its uniform draw. Its other traits stay as observed where
        that pattern has an effect, and otherwise come from the same shuffle, which keeps their noise's correlation.
        """
        patterns = pattern_matrix(len(self.traits))
        drawn = (np.cumsum(self.patterns.posterior[:-1], axis=0) < draws).sum(axis=0)
        null = np.array([own.log_ratio(real.effect_variance) for own, real in zip(shuffled, self.traits, strict=True)])
        others = np.where(patterns[drawn].T, self.log_ratios, null)
        # An observed predictor has added up to its own weight to the share of its pattern, so each of these does too.
        shares = self.patterns.shares + 1 / np.isfinite(self.patterns.posterior[0]).sum().clip(1)
        return special.expit(prior_log_odds(others, shares) + null)


def _posteriors(log_ratios: Floats, settings: Settings) -> tuple[PatternFit, Floats]:
    """Fit the patterns. Also return traits x predictors of marginals, missing where the trait is."""
    patterns = fit_patterns(log_ratios, tolerance=settings.tolerance, last_update=settings.last_update)
    marginals = np.minimum(1, pattern_matrix(len(log_ratios)).T.astype(np.float64) @ patterns.posterior)
    return patterns, np.where(np.isnan(log_ratios), np.nan, marginals)
