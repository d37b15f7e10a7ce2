"""A closer look at chosen sets: profiles around their regions, the regions one by one, and each sample's signal."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from cisomics._blocks import CACHED_FEATURES, Matrix, run, spans
from cisomics._genome import Intervals
from cisomics._genome.overlap import LocusIndex, Overlap
from cisomics._stats.cocoa.scores import SCORERS, Aggregate, MeanScorer, Weighting, pair_weights, row_numbers
from cisomics._types import Floats, Ints

_SIGNAL_CELLS = 1 << 26


def profile(
    values: Floats,
    index: LocusIndex,
    regions: Intervals,
    *,
    width: int,
    n_bins: int,
    shared_edges: bool,
    aggregate: Aggregate,
    weighting: Weighting,
) -> tuple[Floats, Ints]:
    """Score the bins of a window about each region's centre. Return bins x targets, and each bin's covered regions."""
    starts, scorer = (regions.starts + regions.ends - width) // 2, SCORERS[aggregate]

    def edge(step: int, *, is_start: bool) -> Ints:
        if shared_edges:
            return np.round(starts + 1 + step * (width - 1) / n_bins).astype(np.int64) - is_start
        return starts + round(step * width / n_bins)

    scores, counts = np.full((n_bins, values.shape[1]), np.nan), np.zeros(n_bins, np.int64)
    for step in range(n_bins):
        bins = Intervals(regions.chromosomes, regions.codes, edge(step, is_start=True), edge(step + 1, is_start=False))
        overlap = index.overlap(bins)
        if len(overlap.regions):
            part: Any = scorer.describe(overlap, weighting)
            scores[step] = scorer([part]).score(values, n_jobs=1)[0]
            counts[step] = len(overlap.regions)
    return scores, counts


def mirrored(scores: Floats) -> Floats:
    """Average each bin with its opposite. An empty bin stays empty, and leaves its opposite as it is."""
    return (scores + np.where(np.isnan(scores[::-1]), scores, scores[::-1])) / 2


def region_means(values: Floats, overlap: Overlap, weighting: Weighting) -> Floats:
    """Return covered regions x targets."""
    return _means_of_groups(overlap.offsets, overlap.loci, pair_weights(overlap, weighting), values, False)  # noqa: FBT003


def quantiles_among(values: Floats, means: Floats) -> Floats:
    """Return, for each column, the share of `values` that are at most each of the `means`."""
    ordered = np.sort(values.T, axis=1)
    # A mean of equal values may round to just under them.
    reach = means + 4 * np.finfo(values.dtype).eps * np.abs(means)
    return np.column_stack([np.searchsorted(*own, "right") for own in zip(ordered, reach.T, strict=True)]) / len(values)


def sample_means(
    matrix: Matrix, overlaps: Sequence[Overlap], weighting: Weighting, *, n_jobs: int
) -> tuple[Floats, Ints]:
    """Return samples x sets of the mean signal, over what each sample has values for; and each set's number of loci."""
    means = np.full((matrix.shape[0], len(overlaps)), np.nan)
    parts = list(run(partial(MeanScorer.describe, weighting=weighting), overlaps, n_jobs=n_jobs, label="COCOA weights"))
    n_loci = np.array([len(loci) for loci, _ in parts])
    if not (covered := np.flatnonzero(n_loci).tolist()):
        return means, n_loci
    overlaps, scorer = [overlaps[own] for own in covered], MeanScorer([parts[own] for own in covered])
    del parts
    partials = matrix.select(columns=scorer.loci).map(
        lambda values, score: score(np.ascontiguousarray(values.T)),
        given=scorer.of_block,
        n_jobs=n_jobs,
        label="COCOA signal",
    )
    found = scorer.combine(partials, n_jobs=n_jobs)
    # A gap changes the weights for its sample alone, so what met one is averaged again, region by region.
    if len(gapped := np.flatnonzero(~np.isfinite(found).all(axis=1))):
        samples, loci = np.flatnonzero(~np.isfinite(found).all(axis=0)), scorer.select(gapped).loci
        again = _around_gaps(matrix.select(rows=samples), loci, [overlaps[own] for own in gapped], weighting, n_jobs)
        found[np.ix_(gapped, samples)] = np.hstack(list(again))
    means[:, covered] = found.T
    return means, n_loci


def _around_gaps(
    matrix: Matrix, loci: Ints, overlaps: Sequence[Overlap], weighting: Weighting, n_jobs: int
) -> Iterator[Floats]:
    """Yield sets x a few samples at a time, since a region's loci may lie in any blocks."""
    numbers = row_numbers(loci)

    def average(overlap: Overlap, values: Floats) -> Floats:
        offsets = overlap.offsets if weighting == "region" else overlap.offsets[[0, -1]]
        return _means_of_groups(offsets, numbers[overlap.loci], pair_weights(overlap, weighting), values, True)[0]  # noqa: FBT003

    for samples in spans(len(matrix.rows), max(16, _SIGNAL_CELLS // len(loci) // 16 * 16)):
        part = matrix.select(rows=samples, columns=loci)
        values = np.empty(part.shape[::-1], part.dtype)
        for block, span in part.map(lambda *read: read, n_jobs=n_jobs, label="Reading loci", width=CACHED_FEATURES):
            values[span] = block.T
        yield np.array(list(run(partial(average, values=values), overlaps, n_jobs=n_jobs, label="COCOA signal")))


@njit(nogil=True, cache=True, error_model="numpy")
def _means_of_groups(offsets: Ints, rows: Ints, weights: Floats, values: Floats, pooled: bool) -> Floats:  # noqa: FBT001
    """Return groups x columns of weighted means of the finite values; if `pooled`, one row with the mean of those."""
    n_groups, width = len(offsets) - 1, values.shape[1]
    totals = np.zeros((1 if pooled else n_groups, width))
    counts, sums, seen = np.zeros(totals.shape), np.zeros(width), np.zeros(width)
    for group in range(n_groups):
        place, first, stop = 0 if pooled else group, offsets[group], offsets[group + 1]
        if stop == first + 1:  # most regions of an array, which need no division
            row = rows[first]
            for column in range(width):
                is_finite = abs(values[row, column]) < np.inf
                totals[place, column] += values[row, column] if is_finite else 0.0
                counts[place, column] += 1.0 if is_finite else 0.0
            continue
        for at in range(first, stop):
            row, weight = rows[at], weights[at]
            for column in range(width):
                is_finite = abs(values[row, column]) < np.inf
                sums[column] += weight * values[row, column] if is_finite else 0.0
                seen[column] += weight if is_finite else 0.0
        for column in range(width):
            totals[place, column] += sums[column] / max(seen[column], 1e-300)
            counts[place, column] += 1.0 if seen[column] > 0 else 0.0
            sums[column], seen[column] = 0.0, 0.0
    return totals / counts
