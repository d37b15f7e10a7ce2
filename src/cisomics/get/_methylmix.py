"""MethylMix's results."""

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics import _data

_STATE_FIELDS = ("dm_value", "n", "mean", "a", "b", "weight", "pvalue", "padj")


def methylmix(data: _data.Data, *, mod: str | None = None, key: str = "methylmix") -> pd.DataFrame:
    """Return MethylMix's calls, a row per feature and gene.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.methylmix` has run on.
    mod
        The modality; needed only if several have a result.
    key
        The tool's `key_added`.

    Returns
    -------
    `feature`, `gene`
        The gene is missing for a feature without one.
    `functional`
        The pair passed the expression filter; missing if there was none.
    `n_states`
        Components of the mixture; 0 for a feature that was not fitted.
    `direction`, `prevalence`
        `"hyper"`, `"hypo"`, `"dual"` or `"none"`, and the share of cases in a state with a DM-value.
    `driver`
        Functional, with a DM-value. Without a reference, every fitted functional feature.
    `skipped`
        Why the pair could not be tested or fitted; otherwise missing.
    `slope`, `r2`, `pvalue`, `n`
        The regression of expression on methylation; `r2` is partial.
    `converged`
        Whether EM settled within its 100 iterations.
    """
    return _data.read_table(_data.find_result(data, "methylmix", key, mod)[1]["pairs"])


def methylmix_states(data: _data.Data, *, mod: str | None = None, key: str = "methylmix") -> pd.DataFrame:
    """Return the fitted mixtures, a row per feature and state.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.methylmix`.

    Returns
    -------
    `feature`; `state`, from 0 in rising order of methylation; its `dm_value`; `n` cases; the `mean` that was tested;
    the beta component's `a`, `b` and `weight`; and `pvalue` and `padj` against the reference.
    """
    holder, _ = _data.find_result(data, "methylmix", key, mod)
    mixtures = holder.varm[key]
    features, states = np.nonzero(np.arange(mixtures["n_states"].max()) < mixtures[["n_states"]].to_numpy())
    columns = {name: _by_state(mixtures, name)[features, states] for name in _STATE_FIELDS}
    table = pd.DataFrame({"feature": mixtures.index.to_numpy(dtype=object)[features], "state": states, **columns})
    return table.astype({"n": np.int64})


def dm_values(data: _data.Data, *, mod: str | None = None, key: str = "methylmix") -> AnnData:
    """Return the DM-values of the drivers, ready for scanpy.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.methylmix`.

    Returns
    -------
    Cases x driver features. `.X` holds DM-values (without a reference, the states' means), NaN where methylation was
    missing, and `.layers["state"]` the states. `.obs` has the sample columns; `.var` has the features' own, their
    `direction` and `prevalence`, and in `gene` the genes that they drive.
    """
    holder, result = _data.find_result(data, "methylmix", key, mod)
    drivers = _data.read_table(result["pairs"].loc[result["pairs"]["driver"]])
    rows = np.flatnonzero(holder.obs_names.isin(result["params"]["samples"]))
    columns = np.flatnonzero(holder.var_names.isin(drivers["feature"]))
    mixtures = holder.varm[key].iloc[columns]
    states = np.asarray(holder.layers[key])[np.ix_(rows, columns)]
    values = np.where(states >= 0, _by_state(mixtures, "dm_value")[np.arange(len(columns)), states], np.nan)

    obs = _data.holding_modality(data, holder).sample_table().iloc[rows].copy()
    genes = drivers.dropna(subset="gene").groupby("feature")["gene"].agg(";".join)
    var = (
        pd.DataFrame(holder.var)
        .iloc[columns]
        .assign(gene=genes.astype(object), direction=mixtures["direction"], prevalence=mixtures["prevalence"])
    )
    genome = holder.uns.get("genome", data.uns.get("genome"))
    uns = {} if genome is None else {"genome": genome}
    return AnnData(values, obs=obs, var=_data.storable(var), uns=uns, layers={"state": states})


def _by_state(mixtures: pd.DataFrame, field: str) -> np.ndarray:
    return mixtures.filter(regex=rf"^{field}_\d+$").to_numpy(np.float64)
