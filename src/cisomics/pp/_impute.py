"""Filling gaps."""

import numpy as np

from cisomics import _data
from cisomics._blocks import Matrix, count_workers, is_lazy, single_threaded_blas
from cisomics._messages import check_count, examples, warn
from cisomics._stats.imputation import impute
from cisomics._types import Floats, Ints

_MAX_NEIGHBOURS = 1000
_MAX_MISSING_PER_SAMPLE = 0.8
_FEWEST_VALUES = 100_000


def impute_knn(
    data: _data.Data,
    *,
    mod: str = "methylation",
    k: int = 15,
    n_candidates: int | None = 4096,
    max_values: int = 500_000_000,
    layer: str | None = None,
    n_jobs: int | None = None,
    copy: bool = False,
) -> _data.Data | None:
    """Fill each gap with the mean, in that sample, of the feature's nearest features (Troyanskaya et al. 2001).

    The distance is the mean squared difference over the samples that two features share. Tumours, normals and controls
    are imputed apart. Run :func:`filter_missing` first: a feature that over half of the tumours lack can only be given
    each sample's mean, and one that over half of the normals lack stays missing there, since that would invent a
    reference.

    Parameters
    ----------
    data, mod, layer, n_jobs, copy
        As for :func:`to_beta`.
    k
        The number of neighbours.
    n_candidates
        How many similar features are searched for each one's neighbours. With more features than this, a neighbour
        can be missed for a slightly farther one. `None` searches all, in time that grows with their square.
    max_values
        A matrix with more values is imputed in equal parts, of features that follow each other. A part needs about
        five times its size in memory, so lower this for small Dask workers.

    Returns
    -------
    `None`, or the copy.

    Notes
    -----
    Up to 1,500 features this equals R's `impute.knn`, which beyond that searches random blocks of at most 1,500.

    Examples
    --------
    >>> import cisomics as co, numpy as np
    >>> from anndata import AnnData
    >>> beta = AnnData(np.array([[0.1, 0.1, 0.9], [0.2, 0.2, 0.8], [np.nan, 0.3, 0.7]]))
    >>> co.pp.impute_knn(beta, k=1)
    >>> beta.X[2].tolist()
    [0.3, 0.3, 0.7]
    """
    check_count("k", k, 1, _MAX_NEIGHBOURS)
    if n_candidates is not None:
        check_count("n_candidates", n_candidates, k + 1)
    check_count("max_values", max_values, _FEWEST_VALUES)
    data, signal = _data.changeable(data, mod, copy=copy)
    matrix, workers = signal.matrix(signal.samples, layer), count_workers(n_jobs)
    _check_samples(signal, matrix, workers)
    types = _data.samples_by_type(signal)
    rows = [signal.samples.get_indexer(samples) for samples in types.values()]
    fills_sparse = [kind != "normal" or place == 0 for place, kind in enumerate(types)]
    n_parts = min(-(-matrix.shape[0] * matrix.shape[1] // max_values), matrix.shape[1])
    # Dask runs several parts at once. In memory they take turns, so as to hold only one.
    outer, inner = (workers, 1) if is_lazy(matrix.source) and n_parts > 1 else (1, workers)

    def estimate(values: Floats, _: slice) -> tuple[Floats, Ints, Ints]:
        """Return the gaps' estimates feature by feature, how many each feature has, and the types' counts."""
        gaps = np.nonzero(np.isnan(values))
        counts = [
            impute(values, own, k=k, n_candidates=n_candidates, fill_sparse=fill, n_jobs=inner)
            for own, fill in zip(rows, fills_sparse, strict=True)
        ]
        by_feature = np.argsort(gaps[1], kind="stable")
        return values[gaps][by_feature], np.bincount(gaps[1], minlength=values.shape[1]), np.array(counts)

    with single_threaded_blas():
        parts = np.arange(n_parts + 1) * matrix.shape[1] // n_parts
        estimates, n_gaps, counts = zip(
            *matrix.map(estimate, bounds=parts, width=1, n_jobs=outer, label="Imputing"), strict=True
        )
    n_filled, n_sparse = np.sum(counts, axis=0).T
    for place in np.flatnonzero(n_sparse):
        fate = "get each sample's mean" if fills_sparse[place] and n_filled[place] else "stay missing"
        warn(
            f"{n_sparse[place]:,} features of {signal} are missing in over half of the {len(rows[place])} "
            f"{list(types)[place]} samples, and {fate} there. To drop such features, run "
            "`cisomics.pp.filter_missing` first."
        )
    fills, starts = np.concatenate(estimates), np.r_[0, np.cumsum(np.concatenate(n_gaps))]
    filled = matrix.transformed(
        _fill, given=lambda span: fills[starts[span.start] : starts[span.stop]], n_jobs=workers, label="Filling"
    )
    _data.set_values(signal, layer, filled)
    _data.record_step(signal.adata, "impute_knn", f"filled {n_filled.sum():,} gaps from the {k} nearest features")
    return data if copy else None


def _fill(values: Floats, estimates: Floats) -> Floats:
    values.T[np.isnan(values.T)] = estimates
    return values


def _check_samples(signal: _data.Modality, matrix: Matrix, n_jobs: int) -> None:
    def count(values: Floats, _: slice) -> Ints:
        return np.array([np.count_nonzero(check(values), axis=1) for check in (np.isinf, np.isnan)])

    n_infinite, n_gaps = sum(matrix.map(count, n_jobs=n_jobs, label="Counting gaps"), np.zeros(1))
    if len(infinite := signal.samples[n_infinite > 0]):
        msg = f"Samples {examples(infinite)} of {signal} have infinite values. Make them missing, or finite."
        raise ValueError(msg)
    if len(failed := signal.samples[n_gaps / matrix.shape[1] > _MAX_MISSING_PER_SAMPLE]):
        msg = (
            f"Samples {examples(failed)} of {signal} lack over {_MAX_MISSING_PER_SAMPLE:.0%} of their values, too many "
            "to impute. Run `cisomics.pp.filter_missing` first."
        )
        raise ValueError(msg)
