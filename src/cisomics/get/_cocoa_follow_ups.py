"""The results of COCOA's follow-ups."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics import _data
from cisomics._messages import check_choice, check_count, check_fractions

Names = str | Sequence[str] | None


def cocoa_profile(
    data: _data.Data,
    region_sets: Names = None,
    targets: Names = None,
    *,
    mod: str | None = None,
    key: str = "cocoa_profile",
) -> pd.DataFrame:
    """Return meta-region profiles, a row for each region set, target and bin.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.cocoa_profile` has run on.
    region_sets, targets
        Names; by default all.
    mod
        The modality; needed only if several have a result and methylation is not the one meant.
    key
        The tool's `key_added`.

    Returns
    -------
    `bin`, from 0, and the `position` of its middle in bases from the regions' centres. Its `score`, missing if it holds
    no locus, and `n_regions_in_bin`. The `baseline`, the same score over all loci; and `n_regions`, the set's covered
    regions.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age", n_permutations=0)
    >>> co.tl.cocoa_profile(mdata, sets, ["polycomb_targets", "background_01"])
    >>> co.get.cocoa_profile(mdata, "polycomb_targets").nlargest(1, "score")["position"].item()
    0.0
    """
    _, result = _data.find_result(data, "cocoa_profile", key, mod)
    return _rows(result, "profiles", region_sets, targets)


def cocoa_regions(
    data: _data.Data,
    region_sets: Names = None,
    targets: Names = None,
    *,
    mod: str | None = None,
    key: str = "cocoa_regions",
) -> pd.DataFrame:
    """Return the covered regions, a row for each region and target.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.cocoa_regions` has run on.
    region_sets, targets, mod, key
        As for :func:`cisomics.get.cocoa_profile`.

    Returns
    -------
    `region_set`, the `region`'s row in it, `chromosome`, `start`, `end` and `n_loci`.

    `score`, `quantile`
        The region's mean FCS, absolute or signed as the result is, and the share of all loci that are no higher. This
        ranks a mean among single loci, so it is not a p-value. `score_abs` and `quantile_abs` are always absolute.
    `genes`, `nearest_gene`, `distance`
        The genes of its loci. If the tool was given genes, also the one that starts nearest, and how far off.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age", n_permutations=0)
    >>> co.tl.cocoa_regions(mdata, sets, "polycomb_targets")
    >>> regions = co.get.cocoa_regions(mdata)
    >>> len(regions), bool(regions["quantile"].median() > 0.95)
    (150, True)
    """
    _, result = _data.find_result(data, "cocoa_regions", key, mod)
    return _rows(result, "regions", region_sets, targets)


def cocoa_top_regions(
    data: _data.Data,
    region_sets: Names = None,
    targets: Names = None,
    *,
    cutoff: float = 0.8,
    by: Literal["quantile", "score"] = "quantile",
    mod: str | None = None,
    key: str = "cocoa_regions",
) -> pd.DataFrame:
    """Return the regions that follow any of the targets closely, the closest first.

    Parameters
    ----------
    data, region_sets, targets, mod, key
        As for :func:`cisomics.get.cocoa_regions`.
    cutoff
        What a region has to reach.
    by
        Whether that is its quantile or its mean, both of absolute FCS.

    Returns
    -------
    A row a region, which may be none, with the `target` that it follows best and the columns of
    :func:`cisomics.get.cocoa_regions`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age", n_permutations=0)
    >>> co.tl.cocoa_regions(mdata, sets, "polycomb_targets")
    >>> bool((co.get.cocoa_top_regions(mdata, cutoff=0.99)["quantile"] >= 0.99).all())
    True
    """
    check_choice("by", by, ("quantile", "score"))
    if by == "quantile":
        check_fractions(cutoff=cutoff)
    table = cocoa_regions(data, region_sets, targets, mod=mod, key=key)
    table = table[table[f"{by}_abs"] >= cutoff].sort_values(f"{by}_abs", ascending=False, kind="stable")
    return table.drop_duplicates(["region_set", "region"], ignore_index=True)


def cocoa_loci(
    data: _data.Data,
    region_set: str | None = None,
    target: str | None = None,
    *,
    n_loci: int | None = None,
    mod: str | None = None,
    key: str = "cocoa_regions",
) -> AnnData:
    """Return the signal at one set's loci, with the samples in order of a target.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.cocoa_regions`.
    region_set, target
        Needed only if there are several.
    n_loci
        Keep this many loci, those with the largest absolute FCS.

    Returns
    -------
    Samples, by falling target, x loci, by falling FCS. `.obs` has the sample columns and `target_value`, and `.var` the
    features' columns and `fcs`. `.uns` names the `region_set` and the `target`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa(mdata, sets, "age", n_permutations=0)
    >>> co.tl.cocoa_regions(mdata, sets, "polycomb_targets")
    >>> co.get.cocoa_loci(mdata, n_loci=50).shape
    (200, 50)
    """
    holder, result = _data.find_result(data, "cocoa_regions", key, mod)
    signal, source = _data.holding_modality(data, holder), holder.uns[result["params"]["source"]]
    params = source["params"]
    if params["loadings"] is not None or "target_values" not in source:
        msg = "This result does not hold the samples' targets. Run `cisomics.tl.cocoa` again, with `targets`."
        raise ValueError(msg)
    sets = result["params"]["region_sets"]
    name = sets[_data.position("region_set", region_set, sets, _advice(result))]
    if not len(members := result["loci"][result["loci"]["region_set"] == name]):
        msg = f"Region set {name!r} holds no locus."
        raise ValueError(msg)
    column = _data.position("target", target, params["targets"])
    values = pd.Series(source["target_values"][:, column], params["samples"]).dropna()
    values = values[values.index.isin(signal.samples)].sort_index().sort_values(ascending=False, kind="stable")
    fcs = np.asarray(holder.varm[result["params"]["source"]])[:, column]
    features = np.flatnonzero(holder.var_names.isin(members["feature"]) & np.isfinite(fcs))
    if not holder.var_names.isin(members["feature"]).any():
        raise _data.renamed_features(signal, "cocoa_regions")
    if n_loci is not None:
        check_count("n_loci", n_loci, 1)
        features = features[np.argsort(-np.abs(fcs[features]), kind="stable")[:n_loci]]
    features = features[np.argsort(-fcs[features], kind="stable")]
    return AnnData(
        signal.matrix(values.index, params["layer"]).select(columns=features).read(),
        obs=signal.sample_table().loc[values.index].assign(target_value=values),
        var=signal.var.iloc[features].assign(fcs=fcs[features]),
        uns=_colors(signal) | {"region_set": name, "target": params["targets"][column]},
    )


def cocoa_signal(data: _data.Data, *, mod: str | None = None, key: str = "cocoa_signal") -> AnnData:
    """Return each sample's mean signal in each region set, ready for scanpy and for the tests of `tl`.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.cocoa_signal` has run on.
    mod, key
        As for :func:`cisomics.get.cocoa_profile`.

    Returns
    -------
    Samples x region sets. `.obs` has the sample columns and `mean_signal`, the mean over all loci, which is a useful
    covariate. `.var` has the sets' metadata and covered `n_regions` and `n_loci`. `.obsm` has the embeddings.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> co.tl.cocoa_signal(mdata, sets)
    >>> signal = co.get.cocoa_signal(mdata)
    >>> bool(signal.to_df()["polycomb_targets"].corr(signal.obs["age"]) > 0.5)
    True
    """
    holder, result = _data.find_result(data, "cocoa_signal", key, mod)
    signal, means = _data.holding_modality(data, holder), np.asarray(holder.obsm[key])
    sets = _data.read_table(result["sets"]).set_index("region_set").rename_axis(None)
    described = _data.wide_metadata(result["metadata"], sets.index).drop(columns=sets.columns, errors="ignore")
    obs = signal.sample_table().assign(mean_signal=means[:, -1])
    if _data.SAMPLE_TYPE not in obs and (types := _data.sample_types(signal)).notna().any():
        obs[_data.SAMPLE_TYPE] = types.astype("category")
    embeddings = {
        name: np.array(own.obsm[name])[own.obs_names.get_indexer(signal.samples)]
        for own in reversed(signal.holders())
        for name in own.obsm
        if name.startswith("X_")
    }
    var = _data.savable_columns(sets.join(described))
    return AnnData(means[:, :-1].copy(), obs=obs, var=var, obsm=embeddings, uns=_colors(signal))


def _colors(signal: _data.Modality) -> dict[str, Any]:
    holders = reversed(signal.holders())
    return {name: deepcopy(value) for own in holders for name, value in own.uns.items() if name.endswith("_colors")}


def _advice(result: Mapping[str, Any]) -> str:
    return f" To add a set, give it in `names` to `cisomics.tl.{result['params']['tool']}`."


def _rows(result: Mapping[str, Any], name: str, region_sets: Names, targets: Names) -> pd.DataFrame:
    # The parameters also name the sets that have no row.
    _data.check_named("region_set", region_sets, result["params"]["region_sets"], _advice(result))
    _data.check_named("target", targets, result["params"]["targets"])
    table = result[name]
    for column, names in (("region_set", region_sets), ("target", targets)):
        table = table if names is None else table[table[column].isin(_data.as_names(names))]
    return _data.read_table(table)
