"""MOFA, by way of muon."""

import io
import warnings
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from cisomics import _data
from cisomics._messages import check_count, examples, logger, require_extra
from cisomics._stats.permutations import resolve_seed
from cisomics._types import Seed

_SET_HERE = ("groups_label", "use_raw", "use_layer", "use_var", "use_obs", "n_factors", "seed", "copy")


def mofa(
    mdata: MuData,
    n_factors: int = 10,
    *,
    mods: Sequence[str] | None = None,
    layer: str | Mapping[str, str] | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask | Mapping[str, _data.Mask] = None,
    options: Mapping[str, Any] | None = None,
    rng: Seed = 0,
    copy: bool = False,
) -> MuData | None:
    """Find factors that several modalities share, with `muon.tl.mofa` (Argelaguet et al. 2020).

    muon pairs samples by position, so it is given a copy that is aligned by name. A sample that a modality lacks is
    missing there. This needs the `mofa` extra.

    Parameters
    ----------
    mdata
        The cohort.
    n_factors
        The number of factors to start from.
    mods
        The modalities; by default all.
    layer
        A layer in place of `.X`, or one for each modality.
    mask_obs
        The samples to use, in place of the tumours.
    mask_var
        For each modality, the features to use. MOFA is slow beyond some ten thousand, so take the most variable.
    options
        Further arguments of `muon.tl.mofa`, such as `likelihoods` (a list in the order of `mods`).
    rng
        A seed or generator.
    copy
        Return a changed copy, and leave `mdata` alone.

    Returns
    -------
    `None`, or the copy. Writes where muon does: `obsm["X_mofa"]`, missing for samples that were not used;
    `varm["LFs"]` of the MuData and of each modality, zero for features that were not; and `uns["mofa"]`, whose
    `variance` has the percentage of each modality that each factor explains.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate(n_samples=60, n_genes=100)
    >>> co.tl.mofa(mdata, 2, mods=["cna", "rna"])
    >>> mdata.obsm["X_mofa"].shape
    (80, 2)
    """
    mdata = _data.editable(_data.check_cohort(mdata, "MOFA"), copy=copy)
    if clashing := [name for name in options or () if name in _SET_HERE]:
        msg = (
            f"`options` cannot hold {examples(clashing)}: samples, features and seed are chosen by the other arguments."
        )
        raise ValueError(msg)
    views = [_data.modality(mdata, name) for name in _data.as_names(mods) or mdata.mod]
    mask = _data.mask_by_name(mdata, mask_obs)
    samples = pd.Index(sorted({name for view in views for name in _data.default_samples(view, mask)}))
    check_count("n_factors", n_factors, 1, len(samples))
    features = [view.feature_mask(_data.for_modality(mask_var, view)) for view in views]
    # muon 0.2 stacks loadings by name, and earlier versions by order; with these names the two agree.
    aligned = _data.combine(
        {
            f"view{place:04d}": _aligned(view, samples, own, _data.for_modality(layer, view))
            for place, (view, own) in enumerate(zip(views, features, strict=True))
        }
    )
    seed = resolve_seed(rng)
    _fit(aligned, n_factors, seed, options or {})

    factors = pd.DataFrame(aligned.obsm["X_mofa"], aligned.obs_names)
    stacked = np.zeros((mdata.n_vars, factors.shape[1]))
    parts = np.split(aligned.varm["LFs"], np.cumsum([own.sum() for own in features[:-1]]))
    rows = _data.feature_rows(mdata)
    for name, own in mdata.mod.items():
        if name not in (view.name for view in views):
            own.varm.pop("LFs", None)
    for view, own, loadings in zip(views, features, parts, strict=True):
        stacked[rows[view.name][own]] = loadings
        view.adata.varm["LFs"] = stacked[rows[view.name]]
    mdata.obsm["X_mofa"], mdata.varm["LFs"] = factors.reindex(mdata.obs_names).to_numpy(copy=True), stacked
    fit = aligned.uns["mofa"]
    variance = {view.name: fit["variance"][name] for view, name in zip(views, aligned.mod, strict=True)}
    params = fit["params"] | {"mods": [view.name for view in views], "layer": layer, "seed": seed, "samples": samples}
    _data.store_result(mdata, "mofa", tool="mofa", params=params, variance=variance)
    logger.info("MOFA: %d factors of %d samples. See obsm['X_mofa'].", factors.shape[1], len(samples))
    return mdata if copy else None


def _aligned(view: _data.Modality, samples: pd.Index, features: np.ndarray, layer: str | None) -> AnnData:
    is_own = samples.isin(view.samples)
    values = np.full((len(samples), features.sum()), np.nan)
    values[is_own] = view.matrix(samples[is_own], layer).select(columns=features).read()
    values[np.isinf(values)] = np.nan
    names = [f"{view.name}:{position}" for position in np.flatnonzero(features)]
    return AnnData(values, obs=pd.DataFrame(index=samples), var=pd.DataFrame(index=names))


def _fit(aligned: MuData, n_factors: int, seed: int, options: Mapping[str, Any]) -> None:
    require_extra("mofa", "mofapy2")
    # mofapy2 prints a banner and seeds NumPy's global generator, and muon leaves a model file with the data behind.
    state = np.random.get_state()  # noqa: NPY002
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        import muon

        defaults = {"outfile": str(Path(folder) / "model.hdf5"), "save_metadata": False, "save_interrupted": False}
        try:
            muon.tl.mofa(
                aligned, use_var=None, n_factors=n_factors, seed=seed % (2**32 - 1) + 1, **defaults | dict(options)
            )
        finally:
            np.random.set_state(state)  # noqa: NPY002
