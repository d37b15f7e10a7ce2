"""Nearest shrunken centroids (Tibshirani et al. 2002). Each feature uses the samples that have it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from cisomics._blocks import CACHED_FEATURES, Matrix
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
    def of(cls, moments: Floats, priors: Floats) -> Self:
        """Describe the features by what `_pooled` gives."""
        counts, means, squares = np.split(moments, [len(priors), 2 * len(priors)])
        n = counts.sum(axis=0)
        overall = (counts * means).sum(axis=0) / n.clip(1)
        means = np.where(counts > 0, means, overall)
        spread = np.sqrt(squares[0] / (n - np.count_nonzero(counts, axis=0)).clip(1))
        # Most DM-values can be constant within classes, and the median then 0.
        varying = spread[spread > 1e-12 * np.abs(means).max(axis=0)]
        offset = np.median(spread if 2 * len(varying) > len(spread) else varying) if len(varying) else 1
        errors = np.sqrt(1 / counts.clip(1) - 1 / n.clip(1))
        scores = (means - overall) / (spread + offset) / np.where(errors > 0, errors, np.inf)
        return cls(overall, spread + offset, errors, scores, priors)

    def shrunken_scores(self, threshold: float | Floats) -> Floats:
        """Move the scores towards 0 by the threshold."""
        return np.sign(self.scores) * (np.abs(self.scores) - threshold).clip(0)

    def shifts(self, threshold: float | Floats) -> Floats:
        """Return the shrunken centroids less the overall one, in units of `scale`."""
        return self.shrunken_scores(threshold) * self.errors

    def of_features(self, span: slice) -> Self:
        """Keep what a block needs."""
        names = ("overall", "scale", "errors", "scores")
        return replace(self, **{name: getattr(self, name)[..., span] for name in names})

    def closeness(self, values: Floats, thresholds: Floats) -> Floats:
        """Return samples x thresholds x classes, which adds up over blocks of features."""
        return _closeness((values - self.overall) / self.scale, self.shifts(thresholds[:, None, None]))


def class_posteriors(standardised: Floats, shifts: Floats, priors: Floats) -> Floats:
    """Return samples x classes, for samples x features and shifts of classes x features."""
    return softmax(_closeness(standardised, shifts) + np.log(priors), axis=-1)


def train(matrix: Matrix, classes: Ints, n_folds: int, seed: int, *, n_jobs: int) -> tuple[Centroids, Floats, Floats]:
    """Return the model, the thresholds tried, and their shares of errors on the training and on held-out samples.

    Each class, of two or more, is dealt evenly to the folds.
    """
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    folds, n_classes = np.argsort(order) % n_folds, classes.max() + 1
    # The first model has all the samples, and each of the others lacks a fold.
    numbers = np.arange(-1, folds.max() + 1)
    tested = [(folds == number) | (number < 0) for number in numbers]
    members = np.eye((folds.max() + 1) * n_classes)[folds * n_classes + classes].T

    def describe(values: Floats, _: slice) -> Floats:
        cells = _moments(values.astype(np.float64, copy=False), members).reshape(3, -1, n_classes, values.shape[1])
        return np.array([_pooled(*cells[:, numbers[1:] != number]) for number in numbers])

    blocks = list(matrix.map(describe, n_jobs=n_jobs, label="Centroids", width=CACHED_FEATURES))
    sizes = [np.bincount(classes[folds != number], minlength=n_classes) for number in numbers]
    models = [Centroids.of(np.hstack([own[i] for own in blocks]), size / size.sum()) for i, size in enumerate(sizes)]
    thresholds = np.linspace(0, np.abs(models[0].scores).max(), N_THRESHOLDS)

    def compare(values: Floats, parts: list[Centroids]) -> Floats:
        return np.concatenate(
            [own.closeness(values[rows], thresholds) for own, rows in zip(parts, tested, strict=True)]
        )

    def of_block(span: slice) -> list[Centroids]:
        return [model.of_features(span) for model in models]

    closeness = sum(matrix.map(compare, given=of_block, n_jobs=n_jobs, label="Cross-validation", width=CACHED_FEATURES))
    priors = np.repeat([model.priors for model in models], np.sum(tested, axis=1), axis=0)
    truth = np.concatenate([classes[rows] for rows in tested])
    is_wrong = (closeness + np.log(priors)[:, None]).argmax(axis=-1) != truth[:, None]
    return models[0], thresholds, is_wrong.reshape(2, len(classes), -1).mean(axis=1)


def _closeness(standardised: Floats, shifts: Floats) -> Floats:
    is_known, flat = np.isfinite(standardised), shifts.reshape(-1, shifts.shape[-1]).T
    if is_known.all():
        closeness = standardised @ flat - np.einsum("ij,ij->j", flat, flat) / 2
    else:
        closeness = np.where(is_known, standardised, 0) @ flat - is_known @ flat**2 / 2
    return closeness.reshape(len(standardised), *shifts.shape[:-1])


def _moments(values: Floats, members: Floats) -> Floats:
    """Return each group's counts, means and sums of squares about those, for groups x samples of 0 and 1."""
    is_known = np.isfinite(values)
    filled, counts = np.where(is_known, values, 0), members @ is_known
    means = members @ filled / counts.clip(1)
    residuals = (filled - means[members.argmax(axis=0)]) * is_known
    return np.array([counts, means, members @ np.square(residuals, out=residuals)])


def _pooled(counts: Floats, means: Floats, squares: Floats) -> Floats:
    """Join folds x classes x features. Stack the classes' counts, their means, and the sum of squares within all."""
    totals = counts.sum(axis=0)
    centres = (counts * means).sum(axis=0) / totals.clip(1)
    return np.vstack([totals, centres, (squares + counts * (means - centres) ** 2).sum(axis=(0, 1))])
