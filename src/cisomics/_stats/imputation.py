"""Imputation from the nearest features.

Features are split into cells of similar ones. A feature's neighbours are the nearest, by the exact distance, among the
features of the cells nearest to its own. The work is then about linear in the features, and mostly matrix products.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import njit

from cisomics._blocks import Matrix, run
from cisomics._types import Bools, Floats, Ints

_CELL = 256
_ROWS_FOR_A_SPLIT, _SPLIT_ROUNDS = 256, 4


class _Cell(NamedTuple):
    """Samples x some features, zero in the gaps. Feature i lacks `gap_samples[gap_bounds[i]:gap_bounds[i + 1]]`."""

    features: Ints
    filled: Floats
    is_gap: Bools
    squares: Floats
    gap_bounds: Ints
    gap_samples: Ints


def impute(
    values: Floats, rows: Ints, *, k: int, n_candidates: int | None, fill_sparse: bool, n_jobs: int
) -> tuple[int, int]:
    """Fill the gaps of these rows of samples x features, in place, from one another alone.

    Features that lack over half of the rows are never neighbours, and get the samples' means if `fill_sparse`.
    Return the numbers of values filled and of such features.
    """
    matrix = Matrix.of(values).select(rows=rows)
    n_gaps = np.concatenate(
        [*matrix.map(lambda block, _: np.isnan(block).sum(axis=0), n_jobs=n_jobs, label="Counting")]
    )
    is_sparse = n_gaps > len(rows) // 2
    if not n_gaps.any() or is_sparse.all():
        return 0, int(is_sparse.sum())
    features = np.flatnonzero(~is_sparse)
    # Where the search is limited anyway, single precision chooses as well, in half the time and memory.
    dtype = np.dtype(np.float32) if len(features) > (n_candidates or np.inf) else matrix.dtype
    by_feature, sample_means = _centred_by_feature(matrix.select(columns=features), dtype, n_jobs)
    members = list(_similar_groups(by_feature))
    centres = np.array([_filled_by_level(by_feature[own]).mean(axis=0) for own in members])
    cells = [_cell(features[own], by_feature[own]) for own in members]
    del by_feature
    sizes, norms = np.array([len(own) for own in members]), np.einsum("ij,ij->i", centres, centres)

    def estimate(place: int) -> tuple[Ints, Ints, Floats]:
        cell = cells[place]
        gapped = np.flatnonzero(np.diff(cell.gap_bounds))
        queries = _cell(cell.features[gapped], np.where(cell.is_gap, np.nan, cell.filled).T[gapped])
        distances = norms - 2 * (centres @ centres[place])
        distances[place] = -np.inf
        nearest = np.argsort(distances, kind="stable")
        enough = np.searchsorted(np.cumsum(sizes[nearest]), n_candidates or len(features)) + 1
        neighbours = _neighbours(queries, [cells[other] for other in nearest[:enough]], k)
        estimates = _neighbour_means(values, rows, neighbours, queries.gap_bounds, queries.gap_samples, sample_means)
        return rows[queries.gap_samples], np.repeat(queries.features, np.diff(queries.gap_bounds)), estimates

    # All estimates are made before any is written, so that none rests on another.
    with_gaps = [place for place, cell in enumerate(cells) if len(cell.gap_samples)]
    for gap_rows, gap_columns, estimates in list(run(estimate, with_gaps, n_jobs=n_jobs, label="Imputing")):
        values[gap_rows, gap_columns] = estimates
    if not fill_sparse:
        return int(n_gaps[features].sum()), int(is_sparse.sum())
    sparse = np.ix_(rows, np.flatnonzero(is_sparse))
    values[sparse] = np.where(np.isnan(values[sparse]), sample_means[:, None], values[sparse])
    return int(n_gaps.sum()), int(is_sparse.sum())


def _centred_by_feature(matrix: Matrix, dtype: np.dtype, n_jobs: int) -> tuple[Floats, Floats]:
    """Return features x samples less each sample's mean, which keeps distances and spares precision, and the means."""
    by_feature = np.empty(matrix.shape[::-1], dtype)

    def transpose(block: Floats, span: slice) -> Floats:
        by_feature[span] = block.T
        is_gap = np.isnan(block)
        block[is_gap] = 0
        return np.array([block.sum(axis=1, dtype=np.float64), block.shape[1] - is_gap.sum(axis=1)])

    sums, counts = np.sum([*matrix.map(transpose, n_jobs=n_jobs, label="Arranging")], axis=0)
    means = np.where(counts > 0, sums / counts.clip(1), sums.sum() / counts.sum())
    by_feature -= means.astype(dtype)
    return by_feature, means


def _similar_groups(by_feature: Floats) -> Iterator[Ints]:
    """Halve the features by two-means until the groups are small. Their input order plays no part."""
    points = _filled_by_level(by_feature)
    pending = [np.argsort(np.einsum("ij,ij->i", points, points), kind="stable")]
    while pending:
        if len(members := pending.pop()) <= _CELL:
            yield members
            continue
        some = points[members[:: -(-len(members) // _ROWS_FOR_A_SPLIT)]]
        centre = some.mean(axis=0)
        some = some - centre
        direction, threshold = some[np.einsum("ij,ij->i", some, some).argmax()], np.float32(0)
        for _ in range(_SPLIT_ROUNDS):
            is_high = some @ direction > threshold
            if is_high.any() and not is_high.all():
                high, low = some[is_high].mean(axis=0), some[~is_high].mean(axis=0)
                direction, threshold = high - low, (high - low) @ (high + low) / 2
        scores = _project(points, members, direction)
        # A cut near an end would make the tree deep.
        cut = np.clip((scores <= threshold + centre @ direction).sum(), len(members) // 4, 3 * len(members) // 4)
        pending += np.split(members[np.argsort(scores, kind="stable")], [cut])


def _cell(features: Ints, by_feature: Floats) -> _Cell:
    gap_features, gap_samples = np.nonzero(np.isnan(by_feature))
    filled = np.array(by_feature.T, order="C")
    is_gap = np.isnan(filled)
    filled[gap_samples, gap_features] = 0
    bounds = np.searchsorted(gap_features, np.arange(len(features) + 1))
    return _Cell(features, filled, is_gap, np.einsum("ij,ij->j", filled, filled), bounds, gap_samples.copy())


def _neighbours(queries: _Cell, candidates: list[_Cell], k: int) -> Ints:
    """Return each query's k nearest features, or -1 where there are fewer."""
    distances = np.full((len(queries.features), k), np.inf)
    nearest = np.full(distances.shape, -1)
    for cell in candidates:
        _keep_nearest(queries.filled.T @ cell.filled, queries, cell, distances, nearest)
    return nearest


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _filled_by_level(by_feature: Floats) -> Floats:
    """Put each row's mean in its gaps: good enough to tell which features are alike."""
    points = np.empty(by_feature.shape, np.float32)
    for i, row in enumerate(by_feature):
        total, count = 0.0, 0
        for value in row:
            total += 0 if np.isnan(value) else value
            count += not np.isnan(value)
        for j, value in enumerate(row):
            points[i, j] = total / count if np.isnan(value) else value
    return points


@njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
def _project(points: Floats, members: Ints, direction: Floats) -> Floats:
    scores = np.empty(len(members), np.float32)
    for i, member in enumerate(members):
        row, total = points[member], np.float32(0)
        for j in range(len(row)):
            total += row[j] * direction[j]
        scores[i] = total
    return scores


@njit(nogil=True, cache=True, error_model="numpy", fastmath={"contract"})
def _keep_nearest(products: Floats, queries: _Cell, cell: _Cell, distances: Floats, nearest: Ints) -> None:
    """Offer a cell's features to each query's sorted list.

    With zeros in the gaps, the sum of squared differences is too large by the squares that face a gap.
    """
    n_samples, n_queries = queries.filled.shape
    n_candidates, last = len(cell.features), distances.shape[1] - 1
    facing = np.zeros((n_candidates, n_queries), products.dtype)
    for c in range(n_candidates):
        for sample in cell.gap_samples[cell.gap_bounds[c] : cell.gap_bounds[c + 1]]:
            own, across = facing[c], queries.filled[sample]
            for q in range(n_queries):
                own[q] += across[q] * across[q]
    observed = (n_samples - np.diff(cell.gap_bounds)).astype(products.dtype)
    sums, counts = np.empty(n_candidates, products.dtype), np.empty(n_candidates, products.dtype)
    for q in range(n_queries):
        for c in range(n_candidates):
            sums[c] = queries.squares[q] + cell.squares[c] - 2 * products[q, c] - facing[c, q]
            counts[c] = observed[c]
        for sample in queries.gap_samples[queries.gap_bounds[q] : queries.gap_bounds[q + 1]]:
            across, is_gap = cell.filled[sample], cell.is_gap[sample]
            for c in range(n_candidates):
                sums[c] -= across[c] * across[c]
                counts[c] -= not is_gap[c]
        farthest = distances[q, last]
        for c in range(n_candidates):
            if sums[c] < farthest * counts[c] and counts[c] > 0 and cell.features[c] != queries.features[q]:
                distance, place = sums[c] / counts[c], last
                while place > 0 and distances[q, place - 1] > distance:
                    distances[q, place], nearest[q, place] = distances[q, place - 1], nearest[q, place - 1]
                    place -= 1
                distances[q, place], nearest[q, place] = distance, cell.features[c]
                farthest = distances[q, last]


@njit(nogil=True, cache=True)
def _neighbour_means(
    values: Floats, rows: Ints, neighbours: Ints, gap_bounds: Ints, gap_samples: Ints, sample_means: Floats
) -> Floats:
    estimates = np.empty(len(gap_samples))
    for q in range(len(neighbours)):
        for gap in range(gap_bounds[q], gap_bounds[q + 1]):
            row, total, count = values[rows[gap_samples[gap]]], 0.0, 0
            for feature in neighbours[q]:
                if feature >= 0 and not np.isnan(row[feature]):
                    total, count = total + row[feature], count + 1
            estimates[gap] = total / count if count else sample_means[gap_samples[gap]]
    return estimates
