"""MethylMix and what follows it. Large is 20,000 functional features of 4,291 tumours; small is 1,000 of 100."""

from collections.abc import Iterator
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
import planted
from anndata import AnnData
from mudata import MuData
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

import cisomics as co
from speed.baselines import results, sorting
from speed.measure import Job, Peer, from_r, job, plain, time_r


def jobs(_: Path, *, large: bool) -> Iterator[Job]:
    """Yield jobs, of which each needs those before it to have run."""
    n_features = 20_000 if large else 1000
    for n_tumours, r_features in {250: 40, 1000: 12, 4291: 6}.items() if large else [(100, 10)]:
        mdata = inputs.methylmix(n_features, n_tumours)
        peer, size = _r_methylmix(mdata, n_tumours, r_features), f"{n_tumours:,} tumours"
        yield job("tl.methylmix", peer, mdata, variant=size)
        yield job("tl.methylmix", peer, mdata, variant=f"{size}, two cores", cores=2)
        yield job("tl.methylmix", peer, inputs.with_gaps(mdata.copy()), variant=f"{size}, 1% missing")
    beta, genes = mdata["methylation"].X, list(mdata["rna"].var_names)
    floor, driver = sorting(beta), co.get.methylmix(mdata).query("driver")["gene"].iloc[0]
    by_ranks = plain("SciPy's rank-sum test", lambda: stats.mannwhitneyu(beta[:-20, ::10], beta[-20:, ::10]), 10)
    yield job("tl.differential_methylation", by_ranks, mdata)
    yield job("tl.methylmix_predict", floor, mdata, co.get.methylmix_model(mdata))
    yield job("tl.methylmix_targets", floor, mdata, dict.fromkeys(genes[:200], genes[:100]))
    gene_sets = {f"set{i}": list(np.random.default_rng(i).choice(genes[::2], 100)) for i in range(n_features // 20)}
    yield job("tl.enrichment", floor, mdata, gene_sets)
    names = (
        "differential_methylation dm_values enrichment enrichment_combined methylmix methylmix_genes methylmix_model"
    )
    names += " methylmix_posteriors methylmix_states methylmix_targets"
    yield from results(mdata, names, "methylmix_drivers methylmix_heatmap")
    feature, gene = {"feature": driver}, {"gene": driver}
    plots = {"methylmix_mixture": feature, "methylmix_expression": feature, "methylmix_gene": gene}
    yield from results(
        mdata, {"methylmix_samples": feature, "methylmix_probes": gene}, plots | {"enrichment": {"group": "hyper"}}
    )
    cancers = planted.cancers(*((12, 350, 20) if large else (3, 30, 6)))
    yield job(
        "tl.methylmix", sorting(cancers["methylation"].X), cancers, cohort="cancer", variant="600 features by cancer"
    )
    yield from results(cancers, "methylmix_recurrence", "methylmix_recurrence")


def subtype_jobs(_: Path, *, large: bool) -> Iterator[Job]:
    """Yield the jobs on DM-values. Large is the paper's 4,291 x 1,028, and 20,000 features of 500 or 1,000 patients."""
    sizes = [888, 584, 577, 500, 500, 402, 310, 200, 194, 136] if large else [40, 30, 20, 10]
    adata = planted.dm_values(sizes, 1028 if large else 200)
    ks = range(2, 21 if large else 7)
    one_round = plain("scikit-learn's k-means", lambda: [KMeans(k, n_init=1).fit(adata.X) for k in ks], 1000)
    if not large:  # at the paper's size, even R's least is too long to wait for
        tables = {"values": adata.to_df()}
        one_round = from_r("R ConsensusClusterPlus", lambda: _first(time_r("ConsensusClusterPlus", tables)), one_round)
    yield job("tl.consensus_cluster", one_round, adata, k=ks)
    yield job("tl.split_samples", sorting(adata.X), adata, "subtype")
    names = "consensus consensus_cdf consensus_classes consensus_clusters consensus_items consensus_matrix"
    yield from results(adata, names, "consensus_area consensus_cdf consensus_matrix")
    compared = {"cluster_agreement": {"columns": ["subtype", "consensus"]}}
    yield from results(adata, compared, {"subtype_composition": {"variable": "subtype"}})

    adata = planted.dm_values(*(([200, 150, 100, 50], 20_000) if large else (sizes, 500)))
    adata.X += np.random.default_rng(0).normal(0, 0.5, adata.shape)
    yield job("tl.centroids", _r_on_slice("pamr", adata, 3000, 1), adata, "subtype")
    yield job("tl.centroids_predict", sorting(adata.X), adata, co.get.centroids(adata))
    yield job("tl.signatures", _r_on_slice("samr", adata, 2000, 4), adata, "subtype")
    yield from results(adata, "centroids centroids_path centroids_posteriors signatures")

    adata = inputs.survival(*((20_000, 1000) if large else (500, 200)))
    tables = {"features": adata[:, :500].to_df(), "patients": adata.obs}
    seconds = lambda: _first(time_r("survival", tables), adata.n_vars / 500)  # noqa: E731
    peer = from_r("R coxph, extrapolated from 500 features", seconds, sorting(adata.X))
    yield job("tl.survival", peer, adata, time="time", event="event", covariates="age")
    one = {"feature": adata.var_names[0]}
    yield from results(adata, "survival", "survival_forest")
    by_feature = dict.fromkeys(["survival_curves", "survival_groups", "survival_terms"], one)
    yield from results(adata, by_feature, {"survival_curves": one})


def _first(found: list[float] | None, scale: float = 1) -> float | None:
    return found and found[0] * scale


def _r_on_slice(package: str, adata: AnnData, n_features: int, n_groups: int) -> Peer:
    part = adata[:, :n_features]
    tables, scale = {"values": part.to_df(), "samples": adata.obs[["subtype"]]}, n_groups * adata.n_vars / part.n_vars
    label = f"R {package}, extrapolated from {part.n_vars:,} features" + " and 1 group" * (n_groups > 1)
    return from_r(label, lambda: _first(time_r(package, tables), scale), sorting(adata.X))


def _r_methylmix(mdata: MuData, n_tumours: int, n_features: int) -> Peer:
    beta, rna = (mdata[name][:, :n_features].to_df() for name in ("methylation", "rna"))
    tables = {"tumours": beta[:n_tumours], "normals": beta[n_tumours:], "rna": rna}
    tables, scale = (
        {name: pd.DataFrame.reset_index(own) for name, own in tables.items()},
        mdata["rna"].n_vars / n_features,
    )

    def gaussians() -> list[GaussianMixture]:
        return [GaussianMixture(k, random_state=0).fit(beta[[name]]) for name in beta for k in (1, 2, 3)]

    instead = plain("scikit-learn's Gaussian mixtures", gaussians, scale)
    label = f"R MethylMix, extrapolated from {n_features} features"
    return from_r(label, lambda: _first(time_r("MethylMix", tables), scale), instead)
