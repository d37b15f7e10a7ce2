"""Preprocessing. Large is 450,000 probes x 300 samples, and 20,000 genes; small is 5,000 x 60, and 220."""

from collections.abc import Callable, Iterator
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import special, stats
from scipy.cluster import hierarchy
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer

from speed.baselines import results, sorting
from speed.measure import Job, from_r, job, plain, time_r

_R_FEATURES = 10_000


def jobs(_: Path, *, large: bool) -> Iterator[Job]:
    """Yield jobs, each on a fresh copy."""
    adata = inputs.array(*((450_000, 300) if large else (5000, 60)))
    values, var, genes = adata.X, adata.var, inputs.genes_of(adata)
    gapped = inputs.with_gaps(adata.copy())

    def changed(change: Callable[[np.ndarray], np.ndarray], part: AnnData = adata) -> Callable[[], AnnData]:
        return lambda: AnnData(change(part.X), obs=part.obs.copy(), var=part.var.copy())

    def same(part: AnnData = adata) -> Callable[[], AnnData]:
        return changed(np.asarray, part)  # no step writes into the matrix that it was given

    bare = same(AnnData(values, obs=adata.obs, var=var[[]]))
    yield job("pp.annotate", plain("pandas, a join", lambda: var[[]].join(var[::-1])), var[::-1], fresh=bare)
    by_place = var.sort_values("start"), genes.sort_values("start")
    nearest = plain("pandas, the nearest gene", lambda: pd.merge_asof(*by_place, on="start", by="chromosome"))
    yield job("pp.link_promoters", nearest, genes, fresh=same())
    yield job("pp.link_enhancers", nearest, genes, fresh=same())
    by_numpy = plain("NumPy", lambda: values.compress(np.isnan(gapped.X).mean(axis=0) <= 0.02, axis=1))
    yield job("pp.filter_missing", by_numpy, max_missing=0.02, fresh=same(gapped))
    by_numpy = plain("NumPy", lambda: values.compress(var["chromosome"] != "chrX", axis=1))
    yield job("pp.filter_probes", by_numpy, fresh=same())
    yield job(
        "pp.to_beta",
        plain("NumPy", lambda: special.expit(values * np.log(2))),
        "m",
        fresh=changed(lambda x: 12 * x - 6),
    )
    twice = AnnData(values, var=pd.DataFrame(index=[f"cg{i - (i % 100 == 1):08d}_TC2{i % 2}" for i in range(len(var))]))
    groups = twice.var_names.str[:10]
    by_pandas = plain("pandas, means by group", lambda: pd.DataFrame(values.T).groupby(groups).mean())
    yield job("pp.average_replicates", by_pandas, fresh=same(twice))
    yield job("pp.batch_check", plain("scikit-learn's PCA", lambda: PCA(1, random_state=0).fit(values)), adata)

    part = adata[:, :_R_FEATURES].copy()
    scale, label = adata.n_vars / part.n_vars, f", extrapolated from {part.n_vars:,} features" * large
    tables = {
        "values": part.to_df(),
        "samples": part.obs,
        "gapped": gapped[:, :_R_FEATURES].to_df(),
        "truth": part.to_df(),
    }
    by_sklearn = plain(
        "scikit-learn's KNNImputer", lambda: KNNImputer().fit_transform(gapped.X[:, :2000].T), adata.n_vars / 2000
    )
    peer = from_r(f"R impute{label}", lambda: (found := time_r("impute", tables)) and found[0] * scale, by_sklearn)
    yield job("pp.impute_knn", peer, fresh=same(gapped))
    peer = from_r(f"R sva{label}", lambda: (found := time_r("sva", tables)) and found[0] * scale, sorting(values))
    yield job("pp.combat", peer, fresh=same())

    def trees() -> None:
        for rows in part.var.groupby("gene", observed=True).indices.values():
            if len(rows) > 1:
                hierarchy.fcluster(hierarchy.linkage(part.X[:, rows].T, "average", "correlation"), 0.6, "distance")

    yield job("pp.cluster_probes", plain("SciPy, a tree for each gene", trees, scale), adata)
    rna = adata[:, : len(genes)].copy()
    counts = np.round(rna.X * 5000)
    by_numpy = plain(
        "NumPy", lambda: np.log2(counts / np.median(counts / stats.gmean(counts + 1), axis=1)[:, None] + 1)
    )
    yield job("pp.log_transform", by_numpy, fresh=changed(lambda _: counts, rna))
    by_scipy = plain("SciPy", lambda: special.ndtri((stats.rankdata(rna.X, axis=0) - 0.5) / rna.n_obs))
    yield job("pp.rank_normalize", by_scipy, fresh=same(rna))
    centers = {"a": rna[: 2 * rna.n_obs // 3].copy(), "b": rna[rna.n_obs // 2 :].copy()}
    yield job("pp.remove_center_effect", sorting(rna.X), centers)
    yield from results(adata, "preprocessing")
