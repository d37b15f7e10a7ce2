"""Feature contribution scores (FCS): each locus against each target, on the samples where the locus is observed.

Observed and permuted targets are all columns of one matrix, so a block's FCS is one matrix product.
"""

from functools import cached_property
from typing import Literal

import numpy as np
from numba import njit

from cisomics._blocks import Matrix
from cisomics._stats.ranks import midranks
from cisomics._types import Bools, Floats, Ints

Metric = Literal["cov", "pearson", "spearman"]


def standardise_targets(targets: Floats, metric: Metric) -> Floats:
    """Centre targets x samples, ranked for Spearman, and of unit length for correlations."""
    values = midranks(targets) if metric == "spearman" else targets
    values = values - values.mean(axis=1, keepdims=True)
    return values if metric == "cov" else values / np.linalg.norm(values, axis=1, keepdims=True)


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

    def __init__(self, values: Floats, metric: Metric) -> None:
        self._metric = metric
        if metric == "spearman":
            values = np.ascontiguousarray(midranks(values.T).T)
        observed = None if metric == "cov" else ~np.isnan(values)
        counts, self.defined = _standardise(values, metric != "cov")
        self._values = values
        # Covariance needs no more: the gaps are now zeros, and the observed values sum to zero.
        self._gapped = np.flatnonzero((counts < len(values)) & self.defined & (observed is not None))
        if observed is not None and len(self._gapped):
            self._observed = observed.take(self._gapped, axis=1)
            if metric == "pearson":
                self._gaps = _list_gaps(np.ascontiguousarray(self._observed.T))

    def contributions(self, panel: Panel) -> Floats:
        """Return loci x columns. An undefined FCS is 0."""
        fcs = self._values.T @ panel.columns
        if len(self._gapped) and self._metric == "pearson":
            _rescale_for_gaps(fcs, self._gapped, *self._gaps, panel.exact_columns)
        elif len(self._gapped):
            _rerank_for_gaps(fcs, self._gapped, self._values, self._observed, *panel.ranking)
        return fcs


def observed_contributions(matrix: Matrix, targets: Floats, metric: Metric, *, n_jobs: int) -> Floats:
    """Return loci x targets for targets x samples; NaN for loci that are constant, infinite or nearly all missing."""
    panel = Panel(standardise_targets(targets, metric), matrix.dtype)

    def work(values: Floats, _: slice) -> Floats:
        block = Block(values, metric)
        return np.where(block.defined[:, None], block.contributions(panel), np.nan)

    return np.concatenate(list(matrix.map(work, n_jobs=n_jobs, label="COCOA contributions")))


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
def _rescale_for_gaps(fcs: Floats, gapped: Ints, samples: Ints, n_missing: Ints, targets: Floats) -> None:
    """Divide by each target's length on the locus's own samples, summing over whichever side is shorter."""
    n_samples, n_columns = targets.shape
    sums, squares = np.empty(n_columns), np.empty(n_columns)
    for i, locus in enumerate(gapped):
        n_observed = n_samples - n_missing[i]
        by_subtraction = n_missing[i] < n_observed
        sums[:], squares[:] = 0.0, 0.0
        for sample in samples[i, : n_missing[i]] if by_subtraction else samples[i, n_missing[i] :]:
            for column in range(n_columns):
                sums[column] += targets[sample, column]
                squares[column] += targets[sample, column] ** 2
        for column in range(n_columns):
            raw = 1 - squares[column] if by_subtraction else squares[column]
            spread = raw - sums[column] ** 2 * (1 / n_observed)
            is_constant = spread <= 1e-13 * (1.0 if by_subtraction else raw)
            fcs[locus, column] = 0.0 if is_constant else fcs[locus, column] / np.sqrt(spread)


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _rerank_for_gaps(fcs: Floats, gapped: Ints, values: Floats, observed: Bools, order: Ints, ordered: Floats) -> None:
    """Recompute Spearman's correlation with each target ranked on the locus's own samples.

    A walk up the target counts the observed samples so far, for a cache-sized strip of loci at once.
    """
    n_samples, strip = len(values), 128
    signal, present = np.zeros((n_samples, strip), values.dtype), np.zeros((n_samples, strip), values.dtype)
    below, tied = np.empty(strip, values.dtype), np.zeros(strip, values.dtype)
    tied_signal, product = np.zeros(strip, values.dtype), np.empty(strip, values.dtype)
    half, tie_cubes = values.dtype.type(0.5), np.empty(strip)
    for first in range(0, len(gapped), strip):
        loci = gapped[first : first + strip]
        for sample in range(n_samples):
            for j, locus in enumerate(loci):
                signal[sample, j], present[sample, j] = values[sample, locus], observed[sample, first + j]
        for column in range(len(order)):
            below[:], product[:], tie_cubes[:] = 0, 0, 0
            start = 0
            while start < n_samples:
                stop = start + 1
                while stop < n_samples and ordered[column, stop] == ordered[column, start]:
                    stop += 1
                if stop == start + 1:
                    sample = order[column, start]
                    for j in range(strip):
                        product[j] += signal[sample, j] * (below[j] + half)
                        below[j] += present[sample, j]
                else:
                    for sample in order[column, start:stop]:
                        for j in range(strip):
                            tied_signal[j] += signal[sample, j]
                            tied[j] += present[sample, j]
                    for j in range(strip):
                        product[j] += tied_signal[j] * (below[j] + half * tied[j])
                        tie_cubes[j] += np.float64(tied[j]) ** 3 - tied[j]
                        below[j] += tied[j]
                        tied_signal[j], tied[j] = 0, 0
                start = stop
            for j, locus in enumerate(loci):
                spread = (np.float64(below[j]) ** 3 - below[j] - tie_cubes[j]) / 12
                fcs[locus, column] = product[j] / np.sqrt(spread) if spread > 0 else 0.0
