"""Principal components of a wide matrix, from its samples x samples products summed over blocks of features."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from cisomics._blocks import Matrix
from cisomics._types import Floats, Ints

MAX_SAMPLES = 20_000
_RANK_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Components:
    """Samples x components, each component's variance, and that of all the features."""

    scores: Floats
    variances: Floats
    total_variance: float


def principal_scores(matrix: Matrix, n_components: int, *, n_jobs: int) -> Components:
    """Return the first components of the centred features, with arbitrary signs."""
    n = matrix.shape[0]
    if n > MAX_SAMPLES:
        msg = f"There are {n:,} samples, and the limit for components by blocks is {MAX_SAMPLES:,}. Use `sc.pp.pca`."
        raise ValueError(msg)

    def products(values: Floats, _: slice) -> Floats:
        values = centred(values)
        return values @ values.T

    gram = np.zeros((n, n))
    for part in matrix.map(products, bounds=wide_blocks(matrix), n_jobs=n_jobs, label="Principal components"):
        gram += part
    squares, vectors = eigh(gram, subset_by_index=(n - n_components, n - 1))
    squares = np.where(squares > _RANK_TOLERANCE * squares[-1], squares, 0)[::-1]
    return Components(vectors[:, ::-1] * np.sqrt(squares), squares / (n - 1), np.trace(gram) / (n - 1))


def principal_loadings(matrix: Matrix, components: Components, *, n_jobs: int) -> Floats:
    """Return features x components, of unit length; a component without variance has zeros."""
    squares = components.variances * (matrix.shape[0] - 1)
    weights = components.scores / np.where(squares > 0, squares, 1)
    return np.concatenate([*matrix.map(lambda values, _: centred(values).T @ weights, n_jobs=n_jobs, label="Loadings")])


def wide_blocks(matrix: Matrix) -> Ints:
    """Bound blocks that are at least half as large as their samples x samples products, which have to be added up."""
    return np.r_[np.arange(0, matrix.shape[1], 1 + matrix.shape[0] // 2), matrix.shape[1]]


def centred(values: Floats) -> Floats:
    """Centre each feature in float64. A gap becomes the feature's mean."""
    values = values.astype(np.float64, copy=False)
    if np.isfinite(means := values.mean(axis=0)).all():
        return np.subtract(values, means, out=values)
    is_gap = ~np.isfinite(values)
    values[is_gap] = 0
    values -= values.sum(axis=0) / (len(values) - is_gap.sum(axis=0)).clip(1)
    values[is_gap] = 0
    return values
