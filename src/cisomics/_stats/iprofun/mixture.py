"""The joint model of one predictor type: as observed, refitted to a shuffled trait, and held fixed on null data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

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
    log_ratios: Floats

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

    @cached_property
    def _counts_of_others(self) -> Floats:
        """Patterns x predictors: how many of the other predictors have each pattern, plus one."""
        posterior = np.nan_to_num(self.patterns.posterior)
        return (posterior.sum(axis=1, keepdims=True) - posterior).clip(0) + 1

    @cached_property
    def _cumulative(self) -> Floats:
        return np.cumsum(self.patterns.posterior[:-1], axis=0)

    def held_out_log_odds(self) -> Floats:
        """Return the log odds of each effect, by shares that the predictor had no part in and of which none is 0.

        So one without an effect scores as it does in `without_effect`, which the posterior would not.
        """
        return prior_log_odds(self.log_ratios, self._counts_of_others) + self.log_ratios

    def without_effect(self, shuffled: Sequence[Moderated], draws: Floats) -> tuple[Floats, Floats]:
        """Return the held-out log odds of each trait when it has no effect, and the odds from the other traits alone.

        Each predictor takes a pattern from its posterior, by its uniform draw. Its other traits stay as observed where
        that pattern has an effect, and otherwise come from the same shuffle, which keeps their noise's correlation.
        """
        has_effect = pattern_matrix(len(self.traits))[(self._cumulative < draws).sum(axis=0)].T
        null = np.array([own.log_ratio(real.effect_variance) for own, real in zip(shuffled, self.traits, strict=True)])
        prior = prior_log_odds(np.where(has_effect, self.log_ratios, null), self._counts_of_others)
        return prior + null, np.where(np.isnan(null), 0, np.exp(prior))


def _posteriors(log_ratios: Floats, settings: Settings) -> tuple[PatternFit, Floats]:
    """Fit the patterns. Also return traits x predictors of marginals, missing where the trait is."""
    patterns = fit_patterns(log_ratios, tolerance=settings.tolerance, last_update=settings.last_update)
    marginals = np.minimum(1, pattern_matrix(len(log_ratios)).T.astype(np.float64) @ patterns.posterior)
    return patterns, np.where(np.isnan(log_ratios), np.nan, marginals)
