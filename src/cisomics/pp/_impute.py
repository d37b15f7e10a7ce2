"""Filling gaps."""

import numpy as np

from cisomics import _data
from cisomics._blocks import count_workers, single_threaded_blas
from cisomics._messages import check_count, examples, warn
from cisomics._stats.imputation import impute

_MAX_NEIGHBOURS = 1000
_MAX_MISSING_PER_SAMPLE = 0.8


def impute_knn(
    data: _data.Data,
    *,
    mod: str = "methylation",
    k: int = 15,
    n_candidates: int | None = 4096,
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

    Returns
    -------
    Nothing, or the copy.

    Notes
    -----
    Up to 1,500 features this equals R's `impute.knn`, which beyond that searches random blocks of at most 1,500.
    """
    check_count("k", k, 1, _MAX_NEIGHBOURS)
    if n_candidates is not None:
        check_count("n_candidates", n_candidates, k + 1)
    data, signal = _data.changeable(data, mod, copy=copy)
    workers = count_workers(n_jobs)
    values = signal.matrix(signal.samples, layer).transformed(lambda block, _: block, n_jobs=workers, label="Copying")
    _check_samples(signal, values)
    n_filled = 0
    with single_threaded_blas():
        for place, (kind, samples) in enumerate(_data.samples_by_type(signal).items()):
            rows, fill_sparse = signal.samples.get_indexer(samples), kind != "normal" or place == 0
            filled, n_sparse = impute(
                values, rows, k=k, n_candidates=n_candidates, fill_sparse=fill_sparse, n_jobs=workers
            )
            n_filled += filled
            if n_sparse:
                fate = "get each sample's mean" if fill_sparse and filled else "stay missing"
                warn(
                    f"{n_sparse:,} features of {signal} are missing in over half of the {len(samples)} {kind} samples, "
                    f"and {fate} there. To drop such features, run `cisomics.pp.filter_missing` first."
                )
    _data.set_values(signal, layer, values)
    _data.record_step(signal.adata, "impute_knn", f"filled {n_filled:,} gaps from the {k} nearest features")
    return data if copy else None


def _check_samples(signal: _data.Modality, values: np.ndarray) -> None:
    if len(infinite := signal.samples[[np.isinf(row).any() for row in values]]):
        msg = f"Samples {examples(infinite)} of {signal} have infinite values. Make them missing, or finite."
        raise ValueError(msg)
    if len(failed := signal.samples[[np.isnan(row).mean() > _MAX_MISSING_PER_SAMPLE for row in values]]):
        msg = (
            f"Samples {examples(failed)} of {signal} lack over {_MAX_MISSING_PER_SAMPLE:.0%} of their values, too many "
            "to impute. Run `cisomics.pp.filter_missing` first."
        )
        raise ValueError(msg)
