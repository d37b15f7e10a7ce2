"""Principal components."""

import numpy as np

from cisomics import _data
from cisomics._blocks import count_workers, single_threaded_blas
from cisomics._messages import check_count, logger
from cisomics._stats.pca import principal_loadings, principal_scores

_USUAL_COMPONENTS = 50


def pca(
    data: _data.Data,
    n_comps: int | None = None,
    *,
    mod: str = "methylation",
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask = None,
    n_jobs: int | None = None,
    key_added: str | None = None,
    copy: bool = False,
) -> _data.Data | None:
    """Compute exact principal components by blocks of features, without a copy of the matrix.

    Features are centred, not scaled. A gap counts as its feature's mean.

    Parameters
    ----------
    data
        A MuData or an AnnData, which may be backed.
    n_comps
        By default 50, or as many as there can be.
    mod
        The modality.
    layer
        The layer to use, in place of `.X`.
    mask_obs
        The samples to use, in place of the tumours: a column name, or True and False for each.
    mask_var
        The features to use.
    key_added
        One key for all three results, as in scanpy.
    n_jobs
        Threads; by default all cores.
    copy
        Return a changed copy, and leave `data` alone.

    Returns
    -------
    `None`, or the copy. Writes to the modality, where scanpy does and with its signs: `obsm["X_pca"]`, missing for
    samples that were not used; `varm["PCs"]`, zero for features that were not; and `uns["pca"]`, with `variance` and
    `variance_ratio`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.pca(mdata, n_comps=2)
    >>> co.tl.cocoa(mdata, sets, "X_pca", n_permutations=0)
    >>> co.get.cocoa(mdata)["target"].unique().tolist()
    ['PC1', 'PC2']
    """
    data = _data.editable(data, copy=copy)
    signal, workers = _data.modality(data, mod), count_workers(n_jobs)
    _data.check_key_is_free(signal, "pca" if key_added is None else key_added, "pca")
    samples, features = _data.default_samples(signal, mask_obs), signal.feature_mask(mask_var)
    matrix = signal.matrix(samples, layer).select(columns=features)
    if (most := min(len(samples) - 1, matrix.shape[1])) < 1:
        msg = (
            f"Components need two samples and a feature, and {signal} has {len(samples)} and {matrix.shape[1]} to use."
        )
        raise ValueError(msg)
    check_count("n_comps", n_comps := min(most, _USUAL_COMPONENTS) if n_comps is None else n_comps, 1, most)
    with single_threaded_blas():
        components = principal_scores(matrix, n_comps, n_jobs=workers)
        used_loadings = principal_loadings(matrix, components, n_jobs=workers)
    signs = np.where(used_loadings.max(axis=0) >= -used_loadings.min(axis=0), 1, -1)
    scores = np.full((len(signal.samples), n_comps), np.nan, matrix.dtype)
    loadings = np.zeros((len(features), n_comps), matrix.dtype)
    scores[matrix.rows], loadings[features] = components.scores * signs, used_loadings * signs

    signal.adata.obsm[key_added or "X_pca"], signal.adata.varm[key_added or "PCs"] = scores, loadings
    params = {"zero_center": True, "layer": layer, "mask_var": None, "samples": samples}
    params |= {"mask_var": mask_var} if isinstance(mask_var, str) else {}
    ratios = components.variances / (components.total_variance or 1)
    tables = {"variance": components.variances, "variance_ratio": ratios}
    _data.store_result(signal.adata, key_added or "pca", tool="pca", params=params, **tables)
    logger.info(
        "PCA: %d components of %d samples hold %.0f%% of the variance. See obsm[%r] of %s.",
        *(n_comps, len(samples), 100 * ratios.sum(), key_added or "X_pca", signal),
    )
    return data if copy else None
