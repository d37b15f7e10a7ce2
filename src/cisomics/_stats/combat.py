"""ComBat (Johnson, Li and Rabinovic 2007).

A feature enters only through its count, mean and variance in each batch, so one pass collects these, the priors work
on batches x features, and a second pass applies a shift and a scale.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cisomics._blocks import CACHED_FEATURES, Matrix, run, spans
from cisomics._types import Floats, Ints

MAX_PRIOR_FEATURES = 25_000
MIN_FEATURES = 3
_CONSTANT = 1e-13  # a standard deviation this small beside the mean is rounding
_TOLERANCE, _MAX_ROUNDS = 1e-7, 500
_WEIGHTS_AT_ONCE = 1 << 17
_NEGLIGIBLE_LOG = -60


@dataclass(frozen=True)
class Correction:
    """A value in batch b becomes (value - covariate part) * scales[b] + shifts[b] + covariate part."""

    batches: Ints
    covariates: Floats
    slopes: Floats
    scales: Floats
    shifts: Floats
    n_unchanged: int

    def of_features(self, span: slice) -> Self:
        """Keep what a block needs."""
        return replace(self, slopes=self.slopes[:, span], scales=self.scales[:, span], shifts=self.shifts[:, span])

    def apply(self, values: Floats) -> Floats:
        """Correct samples x features."""
        scales = self.scales[self.batches]
        corrected = values * scales
        corrected += self.shifts[self.batches]
        if self.covariates.size:
            corrected += self.covariates @ self.slopes * (1 - scales)
        return corrected


def fit_combat(matrix: Matrix, batches: Ints, covariates: Floats, *, parametric: bool, n_jobs: int) -> Correction:
    """Estimate the correction of samples x features, whose batches are numbered from 0."""
    members = (np.arange(batches.max() + 1)[:, None] == batches).astype(np.float64)
    covariates = (covariates - covariates.mean(axis=0)) / covariates.std(axis=0)

    def summarise(values: Floats, _: slice) -> tuple[Floats, ...]:
        return _batch_moments(values.astype(np.float64, copy=False), members, covariates)

    blocks = matrix.map(summarise, n_jobs=n_jobs, label="Measuring batches", width=CACHED_FEATURES)
    counts, means, squares, slopes = (np.concatenate(parts, axis=1) for parts in zip(*blocks, strict=True))
    # As in sva, a feature that is constant within a batch is left alone.
    is_fitted = (counts > 1) & ~((counts > 1) & (squares == 0)).any(axis=0)
    is_fitted &= is_fitted.sum(axis=0) > 1
    is_fitted &= is_fitted.sum(axis=1, keepdims=True) >= MIN_FEATURES
    counts = np.where(is_fitted, counts, 0)
    totals = counts.sum(axis=0).clip(1)
    centre, spread = (counts * means).sum(axis=0) / totals, np.sqrt((squares * is_fitted).sum(axis=0) / totals)

    scales, shifts = np.ones(counts.shape), np.zeros(counts.shape)
    for batch in np.flatnonzero(is_fitted.any(axis=1)):
        own = is_fitted[batch]
        n, unit = counts[batch, own], spread[own]
        location, variance = (means[batch, own] - centre[own]) / unit, squares[batch, own] / (n - 1) / unit**2
        location, variance = _shrink(n, location, variance) if parametric else _average(n, location, variance, n_jobs)
        scales[batch, own] = scale = variance**-0.5
        shifts[batch, own] = centre[own] - (centre[own] + unit * location) * scale
    return Correction(batches, covariates, slopes, scales, shifts, int((~is_fitted.any(axis=0)).sum()))


def _batch_moments(values: Floats, members: Floats, covariates: Floats) -> tuple[Floats, ...]:
    """Return each batch's count, mean and sum of squares about it once the covariates' part is gone, and the slopes."""
    is_gap = ~np.isfinite(values)
    observed = np.broadcast_to(1.0, values.shape)
    counts = np.broadcast_to(members.sum(axis=1, keepdims=True), (len(members), values.shape[1]))
    if has_gaps := is_gap.any():
        values[is_gap], observed = 0, (~is_gap).astype(np.float64)
        counts = members @ observed

    def centred(block: Floats) -> tuple[Floats, Floats, Floats]:
        means = members @ block / counts.clip(1)
        block -= members.T @ means
        if has_gaps:
            block *= observed
        return means, members @ np.square(block), block

    means, squares, residuals = centred(values)
    rounding = _CONSTANT**2 * counts * means**2
    is_constant = squares <= rounding
    slopes: Floats = np.zeros((covariates.shape[1], values.shape[1]))
    if covariates.size:
        slopes = _slopes(residuals, np.ascontiguousarray(observed), members, covariates, counts)
        shift, squares, _ = centred(residuals - covariates @ slopes * observed)
        means += shift
    return counts, means, np.where(is_constant | (squares <= rounding), 0, squares), slopes


def _slopes(residuals: Floats, observed: Floats, members: Floats, covariates: Floats, counts: Floats) -> Floats:
    """Solve each feature's least squares within batches, on its own observed samples."""
    n_samples, n_terms = covariates.shape
    pairs = (covariates[:, :, None] * covariates[:, None, :]).reshape(n_samples, -1)
    sums = (members[:, None, :] * covariates.T) @ observed
    normal = (observed.T @ pairs).reshape(-1, n_terms, n_terms)
    normal -= np.einsum("bif,bjf->fij", sums / counts.clip(1)[:, None], sums)
    # The ridge is below rounding for an estimable slope, and leaves at zero one that the gaps have made inestimable.
    normal += 1e-12 * n_samples * np.eye(n_terms)
    return np.linalg.solve(normal, (residuals.T @ covariates)[:, :, None])[:, :, 0].T


def _shrink(n: Floats, location: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Return the posterior means under a normal and an inverse-gamma prior, each fitted by its moments."""
    prior_mean, prior_variance = location.mean(), location.var(ddof=1)
    mean, spread = variance.mean(), variance.var(ddof=1) + 1e-100
    shape, rate = 2 + mean**2 / spread, mean + mean**3 / spread
    precision, distance = n * prior_variance, location - prior_mean
    numerator, denominator, shrunk = rate + (n - 1) * variance / 2, n / 2 + shape - 1, variance
    for _ in range(_MAX_ROUNDS):
        pull = distance * shrunk / (precision + shrunk)
        previous, shrunk = shrunk, (numerator + n * pull**2 / 2) / denominator
        if np.abs(shrunk / previous - 1).max() < _TOLERANCE:
            break
    return location - distance * shrunk / (precision + shrunk), shrunk


def _average(n: Floats, location: Floats, variance: Floats, n_jobs: int) -> tuple[Floats, Floats]:
    """Average the other features' estimates, each weighted by the likelihood of this feature's values under it."""
    places = np.linspace(0, len(n) - 1, min(len(n), MAX_PRIOR_FEATURES)).round().astype(np.int64)
    prior = np.lexsort((variance, location))[places]
    own_place = np.full(len(n), -1)
    own_place[prior] = np.arange(len(prior))
    mean, spread = location[prior], variance[prior]
    # The normal log-likelihood is linear in a feature's count, sum and sum of squares.
    statistics = np.column_stack([n, n * location, (n - 1) * variance + n * location**2])
    coefficients = np.array([-np.log(spread) - mean**2 / spread, 2 * mean / spread, -1 / spread]) / 2
    averaged = np.column_stack([np.ones(len(prior)), mean, spread])

    def weigh(block: slice) -> Floats:
        totals = []
        for span in spans(len(places := own_place[block]), max(1, _WEIGHTS_AT_ONCE // len(prior))):
            weights, own = statistics[block][span] @ coefficients, places[span]
            weights[own >= 0, own[own >= 0]] = -np.inf
            weights -= weights.max(axis=1, keepdims=True)
            totals.append(np.exp(np.maximum(weights, _NEGLIGIBLE_LOG, out=weights), out=weights) @ averaged)
        return np.concatenate(totals)

    totals = np.concatenate([*run(weigh, spans(len(n), CACHED_FEATURES), n_jobs=n_jobs, label="Weighing features")])
    return totals[:, 1] / totals[:, 0], totals[:, 2] / totals[:, 0]
