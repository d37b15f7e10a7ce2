"""Nearest shrunken centroids (Tibshirani et al. 2002). Each feature uses the samples that have it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from cisomics._types import Floats, Ints

N_THRESHOLDS = 30


@dataclass(frozen=True)
class Centroids:
    """A value for each feature, or classes x features."""

    overall: Floats
    scale: Floats  # the pooled standard deviation within classes, plus its median
    errors: Floats  # of a class's mean about the overall one, in units of `scale`
    scores: Floats
    priors: Floats

    @classmethod
    def fit(cls, values: Floats, classes: Ints, n_classes: int) -> Self:
        """Describe samples x features."""
        is_known, members = np.isfinite(values), np.eye(n_classes)[classes].T
        filled, counts = np.where(is_known, values, 0), members @ is_known
        sums, n = members @ filled, counts.sum(axis=0)
        overall = sums.sum(axis=0) / n.clip(1)
        means = np.where(counts > 0, sums / counts.clip(1), overall)
        residuals = (filled - means[classes]) * is_known
        spread = np.sqrt((residuals**2).sum(axis=0) / (n - np.count_nonzero(counts, axis=0)).clip(1))
        # Most DM-values can be constant within classes, and the median then 0.
        varying = spread[spread > 1e-12 * np.abs(means).max(axis=0)]
        offset = np.median(spread if 2 * len(varying) > len(spread) else varying) if len(varying) else 1
        errors = np.sqrt(1 / counts.clip(1) - 1 / n.clip(1))
        scores = (means - overall) / (spread + offset) / np.where(errors > 0, errors, np.inf)
        return cls(overall, spread + offset, errors, scores, members.mean(axis=1))

    def shrunken_scores(self, threshold: float) -> Floats:
        """Move the scores towards 0 by the threshold."""
        return np.sign(self.scores) * (np.abs(self.scores) - threshold).clip(0)

    def shifts(self, threshold: float) -> Floats:
        """Return the shrunken centroids less the overall one, in units of `scale`."""
        return self.shrunken_scores(threshold) * self.errors

    def count_errors(self, values: Floats, classes: Ints, thresholds: Floats) -> Ints:
        """Count the samples that each threshold gets wrong."""
        shifts = np.array([self.shifts(threshold) for threshold in thresholds])
        found = class_posteriors((values - self.overall) / self.scale, shifts, self.priors).argmax(axis=-1)
        return np.count_nonzero(found != classes[:, None], axis=0)


def class_posteriors(standardised: Floats, shifts: Floats, priors: Floats) -> Floats:
    """Return samples x ... x classes, for samples x features and shifts of ... x classes x features."""
    is_known, flat = np.isfinite(standardised), shifts.reshape(-1, shifts.shape[-1]).T
    lengths = (flat**2).sum(axis=0) if is_known.all() else is_known @ flat**2
    closeness = np.where(is_known, standardised, 0) @ flat - lengths / 2
    return softmax(closeness.reshape(len(standardised), *shifts.shape[:-1]) + np.log(priors), axis=-1)


def cross_validate(values: Floats, classes: Ints, thresholds: Floats, n_folds: int, seed: int) -> Ints:
    """Count each threshold's errors on held-out samples. Each class, of two or more, is dealt evenly to the folds."""
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    folds, errors = np.argsort(order) % n_folds, np.zeros(len(thresholds), np.int64)
    for fold in np.unique(folds):
        model = Centroids.fit(values[folds != fold], classes[folds != fold], classes.max() + 1)
        errors += model.count_errors(values[folds == fold], classes[folds == fold], thresholds)
    return errors
