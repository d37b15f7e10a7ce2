"""Averaging probes: EPICv2's replicates, and a gene's correlated ones."""

from typing import Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from cisomics import _data
from cisomics._blocks import count_workers, single_threaded_blas
from cisomics._genome import COORDINATES, plain_names, probe_names
from cisomics._messages import check_choice, check_fractions
from cisomics._stats.clustering import correlated_clusters
from cisomics._stats.groups import column_means
from cisomics._types import Floats, Ints

_MAX_PROBES_OF_A_GENE = 10_000


def average_replicates(
    data: _data.Data, *, mod: str = "methylation", n_jobs: int | None = None, copy: bool = False
) -> _data.Data | None:
    """Average EPICv2's replicate probes, and drop the suffix of every name: `cg00002033_TC11` becomes `cg00002033`.

    Parameters
    ----------
    data, mod, n_jobs, copy
        As for :func:`to_beta`.

    Returns
    -------
    `None`, or the copy. A probe's value is the mean of its observed replicates, in `.X` and in layers of decimals.
    Its annotation is that of the first.

    Examples
    --------
    >>> import cisomics as co, pandas as pd
    >>> from anndata import AnnData
    >>> probes = ["cg00000001_TC11", "cg00000001_TC12", "cg00000002_BC21"]
    >>> beta = AnnData(pd.DataFrame([[0.25, 0.75, 0.9]], ["S1"], probes))
    >>> co.pp.average_replicates(beta)
    >>> beta.to_df().loc["S1"].to_dict()
    {'cg00000001': 0.5, 'cg00000002': 0.9}
    """
    data, signal = _data.changeable(data, mod, copy=copy)
    given, workers = plain_names(signal.adata.var_names), count_workers(n_jobs)
    names = probe_names(given).where(lambda bare: bare != given, given.index)
    is_first, is_replicate = ~names.duplicated().to_numpy(), names.duplicated(keep=False).to_numpy()
    groups, _ = pd.factorize(names)
    layers = [
        name
        for name in filter(None, signal.adata.layers)
        if signal.matrix(signal.samples, name).source.dtype.kind == "f"
    ]
    averaged = {
        layer: column_means(signal.matrix(signal.samples, layer), groups, n_jobs=workers)
        for layer in ((None, *layers) if is_replicate.any() else ())
    }
    _data.subset(signal, features=is_first, names=pd.Index(names[is_first].to_numpy(), dtype=str))
    for layer, means in averaged.items():
        _data.set_values(signal, layer, means)
    summary = f"averaged {is_replicate.sum():,} replicate probes into {(is_replicate & is_first).sum():,}"
    _data.record_step(signal.adata, "average_replicates", summary)
    return data if copy else None


def cluster_probes(
    data: _data.Data,
    *,
    mod: str = "methylation",
    min_correlation: float = 0.4,
    linkage: Literal["average", "complete"] = "average",
    layer: str | None = None,
    mask_obs: _data.Mask = None,
    mask_var: _data.Mask = None,
    n_jobs: int | None = None,
    key_added: str | None = None,
) -> AnnData:
    """Average each gene's correlated probes, as MethylMix does before fitting.

    A gene's probes are clustered on 1 - Pearson's r in the tumours, and the same clusters apply to every sample. A
    probe of several genes counts for each, and one without a gene is left out. One that is constant, or
    shares under three tumours with the others, stays alone.

    Parameters
    ----------
    data, mod, n_jobs
        As for :func:`to_beta`.
    min_correlation
        Where the tree is cut.
    linkage
        `"average"` is the paper's, and `"complete"` the R package's.
    layer
        The layer to use, in place of `.X`.
    mask_obs
        The samples that the correlations come from, in place of the tumours.
    mask_var
        The probes to use.
    key_added
        Also add the clusters to the MuData, as a modality of this name.

    Returns
    -------
    A new AnnData of all samples x clusters, each the mean of its observed probes, with the sample columns. Clusters
    are named `GENE---Cluster1`, ... in order of their first probe; a gene with one probe keeps its name. `.var` has
    `gene`, `probes` (joined by `;`), `n_probes` and, where known, the coordinates that they span.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> clusters = co.pp.cluster_probes(mdata, key_added="clusters")
    >>> co.tl.methylmix(mdata, mod="clusters")
    """
    check_choice("linkage", linkage, ("average", "complete"))
    check_fractions(min_correlation=min_correlation)
    if key_added is not None and (not isinstance(data, MuData) or key_added in ("", mod) or "/" in key_added):
        msg = f"`key_added={key_added!r}` needs a MuData, and a name without '/' that is not {mod!r}."
        raise ValueError(msg)
    signal = _data.modality(data, mod) if key_added is None else _data.changeable(data, mod, copy=False)[1]
    links = signal.genes(mask_var).sort_values(["gene", "position"], ignore_index=True)
    tumours = signal.samples.get_indexer(_data.default_samples(signal, mask_obs).sort_values())
    bounds = np.flatnonzero(np.r_[~links["gene"].duplicated(), True])
    _check_links(signal, links, bounds)
    positions, workers = links["position"].to_numpy(), count_workers(n_jobs)
    matrix = signal.matrix(signal.samples, layer).select(columns=positions)

    def cluster(values: Floats, sizes: Ints) -> Ints:
        genes = np.split(np.ascontiguousarray(values.T, np.float64), np.cumsum(sizes[:-1]))
        return np.concatenate([correlated_clusters(own, min_correlation, linkage) for own in genes])

    with single_threaded_blas():
        blocks = matrix.select(rows=tumours).map(
            cluster, bounds=bounds, given=np.diff(bounds).__getitem__, n_jobs=workers, label="Clustering probes"
        )
        links = links.assign(cluster=np.concatenate(list(blocks)))
    means = column_means(matrix, links.groupby(["gene", "cluster"]).ngroup().to_numpy(), n_jobs=workers)
    var = _describe(signal, links)
    obs = signal.sample_table() if key_added is None else pd.DataFrame(signal.adata.obs).copy()
    uns = {} if signal.genome() is None else {"genome": signal.genome()}
    clusters = AnnData(means, obs=obs, var=var, uns=uns)
    summary = f"averaged {len(set(positions)):,} probes of {len(bounds) - 1:,} genes into {len(var):,} clusters"
    _data.record_step(clusters, "cluster_probes", summary)
    if key_added is not None:
        _data.add_modality(data, key_added, clusters)
    return clusters


def _check_links(signal: _data.Modality, links: pd.DataFrame, bounds: Ints) -> None:
    if (links["gene"] == links["feature"]).all():
        problem = f"The features of {signal} have no genes beside their names. Run `cisomics.pp.annotate` first"
    elif (sizes := np.diff(bounds)).max() > _MAX_PROBES_OF_A_GENE:
        problem = (
            f"Gene {links['gene'][bounds[sizes.argmax()]]!r} has {sizes.max():,} probes, and the limit is "
            f"{_MAX_PROBES_OF_A_GENE:,}. If that is no gene, make it missing in `.var['gene']`"
        )
    else:
        return
    msg = f"{problem}."
    raise ValueError(msg)


def _describe(signal: _data.Modality, links: pd.DataFrame) -> pd.DataFrame:
    has_loci = set(COORDINATES) <= set(signal.var)
    if has_loci:
        links = links.join(signal.var[COORDINATES].iloc[links["position"]].reset_index(drop=True))
    spans = (
        {"chromosome": ("chromosome", "first"), "start": ("start", "min"), "end": ("end", "max")} if has_loci else {}
    )
    links = links.assign(listed=links["feature"].astype(object) + ";")
    var = links.groupby(["gene", "cluster"]).agg(probes=("listed", "sum"), n_probes=("listed", "size"), **spans)
    var = var.assign(probes=var["probes"].str.removesuffix(";")).reset_index()
    is_alone = var.groupby("gene")["n_probes"].transform("sum") == 1
    names = var["gene"].where(is_alone, var["gene"] + "---Cluster" + (var.pop("cluster") + 1).astype(str))
    return _data.storable(var.set_axis(pd.Index(names.to_numpy(), dtype=str)))
