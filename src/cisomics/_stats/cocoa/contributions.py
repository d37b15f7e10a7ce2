"""Feature contribution scores (FCS): each locus against each target, on the samples where the locus is observed.

Observed and permuted targets are all columns of one matrix, so a block's FCS is one matrix product.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from cisomics._blocks import Matrix
from cisomics._stats.cocoa.targets import Targets
from cisomics._stats.ranks import midranks
from cisomics._types import Bools, Floats, Ints

_STRIP = 256
_RIDGE = 1e-13  # for covariates that a locus's gaps make collinear


@dataclass(frozen=True)
class Contributions:
    """Loci x targets of FCS; what turns each locus's into correlations; and how many samples tell about it."""

    fcs: Floats
    scales: Floats
    counts: Floats

    @classmethod
    def supplied(cls, scores: Floats) -> "Contributions":
        """Wrap scores of which no more is known."""
        return cls(scores, *np.ones((2, len(scores)), scores.dtype))


class Panel:
    """Standardised targets, observed or permuted, in the layouts that blocks need."""

    def __init__(self, targets: Floats, dtype: np.dtype) -> None:
        self._targets = targets
        self.columns = np.ascontiguousarray(targets.T, dtype)

    @cached_property
    def exact_columns(self) -> Floats:
        """Samples x columns in float64."""
        return np.ascontiguousarray(self._targets.T)

    @cached_property
    def ranking(self) -> tuple[Ints, Floats]:
        """Each column's samples in rising order, and their values."""
        order = np.ascontiguousarray(np.argsort(self._targets, axis=1))
        return order, np.ascontiguousarray(np.take_along_axis(self._targets, order, axis=1))


class Block:
    """A block of samples x loci, centred and scaled once for any number of panels. It overwrites `values`."""

    def __init__(self, values: Floats, targets: Targets) -> None:
        is_correlation = targets.metric != "cov"
        if targets.metric == "spearman":
            values = np.ascontiguousarray(midranks(values.T).T)
        # Plain covariance needs no more than this: the gaps become zeros, and the observed values sum to zero.
        observed = ~np.isnan(values) if is_correlation or targets.is_adjusted else None
        self.counts, self.defined = _standardise(values, is_correlation)
        self.values, self._basis = values, targets.basis
        self._reranks = targets.metric == "spearman" and not targets.is_adjusted
        self._gapped = np.flatnonzero((self.counts < len(values)) & self.defined & (observed is not None))
        if observed is None:
            return
        self._observed = observed.take(self._gapped, axis=1)
        if not self._reranks:
            self._whitening = _whitening(self._basis, self._observed)
        if targets.is_adjusted:
            self._remove_covariates(observed, unit_length=is_correlation)
        if not is_correlation:
            self._gapped = self._gapped[:0]
        elif not self._reranks:
            self._gaps = _list_gaps(np.ascontiguousarray(self._observed.T))

    def contributions(self, panel: Panel) -> Floats:
        """Return loci x columns. An undefined FCS is 0."""
        if self._reranks and len(self._gapped):  # nearly every locus may have a gap, and then needs no product
            fcs = np.empty((len(self.counts), panel.columns.shape[1]), self.values.dtype)
            whole = np.setdiff1d(np.arange(len(fcs)), self._gapped, assume_unique=True)
            fcs[whole] = self.values.take(whole, axis=1).T @ panel.columns
            _rerank_for_gaps(fcs, self._gapped, self.values, self._observed, *panel.ranking)
            return fcs
        fcs = self.values.T @ panel.columns
        if len(self._gapped):
            _rescale_for_gaps(fcs, self._gapped, *self._gaps, self._basis, self._whitening, panel.exact_columns)
        return fcs

    def lengths(self) -> Floats:
        """Return the length of each locus's values."""
        return np.sqrt(np.einsum("ij,ij->j", self.values, self.values))

    def _remove_covariates(self, observed: Bools, *, unit_length: bool) -> None:
        """Replace each locus by its residuals, fitted on its own samples."""
        basis, whitening, before = self._basis, self._whitening, self.lengths()
        slopes, rank = basis.T @ self.values, np.full(len(before), float(basis.shape[1]))
        whitened = np.einsum("lij,jl->li", whitening, slopes[:, self._gapped])
        slopes[:, self._gapped] = np.einsum("lij,li->jl", whitening, whitened)
        rank[self._gapped] -= np.round(_RIDGE * np.einsum("lij,lij->l", whitening, whitening))
        self.values -= basis @ slopes
        self.values *= observed
        after = self.lengths()
        varies = after > 100 * np.finfo(self.values.dtype).eps * before + 1e-9 * before
        self.defined &= (self.counts > rank) & (varies | (not unit_length))
        with np.errstate(divide="ignore", invalid="ignore"):
            scales = 1 / after if unit_length else (self.counts - 1) / (self.counts - rank)
        self.values *= np.where(self.defined & varies, scales, 0).astype(self.values.dtype)
        self.counts -= rank - 1


def observed_contributions(matrix: Matrix, targets: Targets, *, n_jobs: int) -> Contributions:
    """Compute the FCS; NaN for loci that are infinite, nearly all missing or, for correlations, constant."""
    panel = Panel(targets.residuals, matrix.dtype)

    def work(values: Floats, _: slice) -> tuple[Floats, Floats, Floats]:
        block = Block(values, targets)
        fcs = np.where(block.defined[:, None], block.contributions(panel), np.nan)
        if targets.metric != "cov":
            return fcs, np.ones(len(fcs), fcs.dtype), block.counts
        deviations = block.lengths() * np.sqrt(np.maximum(block.counts - 1, 0), dtype=fcs.dtype)
        return fcs, 1 / np.where(deviations > 0, deviations, np.inf), block.counts * (deviations > 0)

    blocks = zip(*matrix.map(work, n_jobs=n_jobs, label="COCOA contributions"), strict=True)
    return Contributions(*map(np.concatenate, blocks))


def _whitening(basis: Floats, observed: Bools) -> Floats:
    """Return for each locus the matrix that makes the basis orthonormal again on that locus's samples."""
    n_samples, size = basis.shape
    products = (basis[:, :, None] * basis[:, None, :]).reshape(n_samples, -1)
    return _inverse_factors((observed.T.astype(np.float64) @ products).reshape(-1, size, size))


@njit(nogil=True, cache=True, error_model="numpy")
def _inverse_factors(grams: Floats) -> Floats:
    """Return the inverse of each matrix's Cholesky factor. At this size, LAPACK's calls cost more than the work."""
    size = grams.shape[1]
    inverses, factor = np.zeros(grams.shape), np.zeros((size, size))
    for i in range(len(grams)):
        for row in range(size):
            for column in range(row + 1):
                left = grams[i, row, column]
                for k in range(column):
                    left -= factor[row, k] * factor[column, k]
                is_pivot = column == row
                factor[row, column] = np.sqrt(max(left, 0.0) + _RIDGE) if is_pivot else left / factor[column, column]
            inverses[i, row, row] = 1 / factor[row, row]
            for k in range(row):
                for column in range(k + 1):
                    inverses[i, row, column] -= factor[row, k] * inverses[i, row, row] * inverses[i, k, column]
    return inverses


@njit(nogil=True, cache=True, error_model="numpy")
def _standardise(values: Floats, unit_length: bool) -> tuple[Floats, Bools]:  # noqa: FBT001
    n_samples, n_loci = values.shape
    counts, means, squares = np.zeros(n_loci), np.zeros(n_loci), np.zeros(n_loci)
    lows, highs = np.full(n_loci, np.inf), np.full(n_loci, -np.inf)
    for i in range(n_samples):
        for j in range(n_loci):
            value = np.float64(values[i, j])
            present = value == value
            counts[j] += 1.0 if present else 0.0
            means[j] += value if present else 0.0
            lows[j] = value if value < lows[j] else lows[j]
            highs[j] = value if value > highs[j] else highs[j]
    defined, scales = np.empty(n_loci, np.bool_), np.empty(n_loci)
    for j in range(n_loci):
        means[j] /= counts[j]
        defined[j] = counts[j] >= 2 and np.isfinite(means[j]) and (highs[j] > lows[j] or not unit_length)
    if unit_length:
        for i in range(n_samples):
            for j in range(n_loci):
                centred = values[i, j] - means[j]
                squares[j] += centred * centred if centred == centred else 0.0
    for j in range(n_loci):
        divisor = np.sqrt(squares[j]) if unit_length else counts[j] - 1
        scales[j] = 1 / divisor if defined[j] and highs[j] > lows[j] else 0.0
    for i in range(n_samples):
        for j in range(n_loci):
            scaled = (values[i, j] - means[j]) * scales[j]
            values[i, j] = scaled if scaled == scaled else 0.0
    return counts, defined


@njit(nogil=True, cache=True)
def _list_gaps(observed: Bools) -> tuple[Ints, Ints]:
    """List each locus's missing samples first and its observed ones last, and count the missing."""
    n_loci, n_samples = observed.shape
    samples, n_missing = np.empty((n_loci, n_samples), np.int32), np.zeros(n_loci, np.int64)
    for locus in range(n_loci):
        front, back = 0, n_samples
        for sample in range(n_samples):
            if observed[locus, sample]:
                back -= 1
                samples[locus, back] = sample
            else:
                samples[locus, front] = sample
                front += 1
        n_missing[locus] = front
    return samples, n_missing


@njit(nogil=True, cache=True, error_model="numpy")
def _rescale_for_gaps(
    fcs: Floats, gapped: Ints, samples: Ints, n_missing: Ints, basis: Floats, whitening: Floats, targets: Floats
) -> None:
    """Divide by each target's residual length on the locus's own samples, summing over whichever side is shorter."""
    n_samples, n_columns = targets.shape
    size = basis.shape[1]
    sums, spreads = np.empty((size, n_columns)), np.empty(n_columns)
    for i, locus in enumerate(gapped):
        by_subtraction = 2 * n_missing[i] < n_samples
        sums[:], spreads[:] = 0.0, 1.0 if by_subtraction else 0.0
        sign = -1.0 if by_subtraction else 1.0
        for sample in samples[i, : n_missing[i]] if by_subtraction else samples[i, n_missing[i] :]:
            for column in range(n_columns):
                spreads[column] += sign * targets[sample, column] ** 2
            for axis in range(size):
                weight = 0.0
                for other in range(axis + 1):
                    weight += whitening[i, axis, other] * basis[sample, other]
                for column in range(n_columns):
                    sums[axis, column] += weight * targets[sample, column]
        for axis in range(size):
            for column in range(n_columns):
                spreads[column] -= sums[axis, column] ** 2
        for column in range(n_columns):
            fcs[locus, column] = 0.0 if spreads[column] <= 1e-10 else fcs[locus, column] / np.sqrt(spreads[column])


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _rerank_for_gaps(fcs: Floats, gapped: Ints, values: Floats, observed: Bools, order: Ints, ordered: Floats) -> None:
    """Recompute Spearman's correlation with each target ranked on the locus's own samples.

    A walk up the target counts the observed samples so far, for a cache-sized strip of loci at once.
    """
    n_samples, zero, one, half = len(values), values.dtype.type(0), values.dtype.type(1), values.dtype.type(0.5)
    signal = np.zeros((n_samples, _STRIP), values.dtype)  # NaN in the gaps
    below, tied = np.empty(_STRIP, values.dtype), np.zeros(_STRIP, values.dtype)
    tied_signal, product, tie_cubes = np.zeros(_STRIP, values.dtype), np.empty(_STRIP, values.dtype), np.empty(_STRIP)

    def step(value: Any, total: Any, count: Any) -> tuple[Any, Any]:
        return total + (value if value == value else zero) * (count + half), count + (one if value == value else zero)

    for first in range(0, len(gapped), _STRIP):
        loci = gapped[first : first + _STRIP]
        for sample in range(n_samples):
            for j, locus in enumerate(loci):
                signal[sample, j] = values[sample, locus] if observed[sample, first + j] else np.nan
        for column in range(len(order)):
            below[:], product[:], tie_cubes[:] = 0, 0, 0
            samples, targets, start = order[column], ordered[column], 0
            while start < n_samples:
                # Four untied samples a sweep: the running totals are then read and written a quarter as often.
                if start + 4 < n_samples and (
                    targets[start] < targets[start + 1] < targets[start + 2] < targets[start + 3] < targets[start + 4]
                ):
                    a, b = np.uint64(samples[start]), np.uint64(samples[start + 1])
                    c, d = np.uint64(samples[start + 2]), np.uint64(samples[start + 3])
                    for j in range(_STRIP):
                        total, count = step(signal[a, j], product[j], below[j])
                        total, count = step(signal[b, j], total, count)
                        total, count = step(signal[c, j], total, count)
                        product[j], below[j] = step(signal[d, j], total, count)
                    start += 4
                    continue
                level = targets[start]
                while start < n_samples and not targets[start] > level:
                    a, start = np.uint64(samples[start]), start + 1
                    for j in range(_STRIP):
                        is_seen = signal[a, j] == signal[a, j]
                        tied_signal[j] += signal[a, j] if is_seen else zero
                        tied[j] += one if is_seen else zero
                for j in range(_STRIP):
                    product[j] += tied_signal[j] * (below[j] + half * tied[j])
                    tie_cubes[j] += np.float64(tied[j]) ** 3 - tied[j]
                    below[j] += tied[j]
                    tied_signal[j], tied[j] = 0, 0
            for j, locus in enumerate(loci):
                spread = (np.float64(below[j]) ** 3 - below[j] - tie_cubes[j]) / 12
                fcs[locus, column] = product[j] / np.sqrt(spread) if spread > 0 else 0.0
