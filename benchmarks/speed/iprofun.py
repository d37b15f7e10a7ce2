"""iProFun and what follows it. Large is 10,000 genes with 25,000 CpGs in 120 tumours; small is 300 genes in 70."""

import os
from collections.abc import Iterator
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from mudata import MuData
from sklearn.decomposition import FactorAnalysis

import cisomics as co
from speed.baselines import results, sorting
from speed.measure import Job, Peer, from_r, job, plain, time_r

TRAITS = ("rna", "protein", "phospho")
_R_GENES = 100


def jobs(_: Path, *, large: bool) -> Iterator[Job]:
    """Yield jobs, of which each needs those before it to have run. The ovarian cohort needs `CISOMICS_DATA`."""
    if large and os.environ.get("CISOMICS_DATA"):
        yield from _runs(co.datasets.ovarian(), ["PC1", "PC2", "PC3"], "ovarian")[0]
    mdata = inputs.proteogenome(*((120, 10_000) if large else (70, 300)))
    runs, peer = _runs(mdata, ["age", "purity"], "simulated")
    yield from runs
    floor, genes = sorting(mdata["cna"].X), mdata["cna"].var_names.to_numpy(object)
    yield job("tl.iprofun_from_stats", floor, co.get.iprofun(mdata))
    yield job("tl.iprofun_hotspots", floor, mdata, min_genes=5)
    yield job("tl.iprofun_arms", floor, mdata, min_genes=5)
    yield job("tl.iprofun_subtypes", floor, mdata, "subtype")
    edges = pd.DataFrame(np.random.default_rng(0).choice(genes, (20 * len(genes), 2)), columns=["gene1", "gene2"])
    yield job("tl.iprofun_hubs", floor, mdata, edges)
    yield job("tl.iprofun_power", peer, mdata, [0.6], n_repeats=1, variant="two runs against R's one")
    yield job("tl.iprofun_sensitivity", peer, mdata, [["age"]], variant="two runs against R's one")
    co.tl.methylmix(mdata)
    names = "arms cascade genome hotspots hubs patterns power predictors sensitivity separate subtypes"
    plots = "arms discoveries genome hotspot patterns power upset"
    yield from results(mdata, *(" ".join(f"iprofun_{name}" for name in own.split()) for own in (names, plots)))
    yield from results(mdata, "iprofun gene_evidence sample_matching sample_overlap", "gene_evidence sample_overlap")
    yield from results(mdata, {"iprofun_values": {"genes": genes[:20]}}, {"iprofun_gene": {"gene": genes[0]}})

    count = 2000 if large else 200
    masks = {name: np.arange(mdata[name].n_vars) < count for name in ("cna", "rna")}
    stacked = np.hstack([mdata[name][mdata["cna"].obs_names].X[:, mask] for name, mask in masks.items()])
    factors = plain(
        "scikit-learn's factor analysis", lambda: FactorAnalysis(5, random_state=0).fit(np.nan_to_num(stacked))
    )
    yield job(
        "tl.mofa", factors, mdata, 5, mods=list(masks), mask_var=masks, variant="mofapy2 on a fifth of two assays"
    )
    yield from results(mdata, "variance_explained")


def _runs(mdata: MuData, covariates: list[str], name: str) -> tuple[list[Job], Peer]:
    design = np.random.default_rng(0).random((mdata["cna"].n_obs, 5))
    n_fits = 101 * sum(mdata[trait].n_vars for trait in TRAITS)
    by_lstsq = plain(
        "NumPy's least squares", lambda: [np.linalg.lstsq(design, design[:, 0]) for _ in range(1000)], n_fits / 1000
    )
    label = f"R iProFun, extrapolated from {_R_GENES} genes and 1 permutation"
    peer = from_r(label, lambda: _r_seconds(mdata, covariates), by_lstsq)
    return [
        job("tl.iprofun", peer, mdata, covariates=covariates, variant=name),
        job("tl.iprofun", peer, mdata, covariates=covariates, variant=f"{name}, two cores", cores=2),
        job("tl.iprofun", peer, inputs.with_gaps(mdata.copy()), covariates=covariates, variant=f"{name}, 1% missing"),
    ], peer


def _r_seconds(mdata: MuData, covariates: list[str]) -> float | None:
    """Give R copy number alone, which is less than we fit where there is methylation."""
    genes = mdata["cna"].var["gene"].astype(object)
    some = genes.sample(_R_GENES, random_state=0)
    parts = {name: mdata[name][:, mdata[name].var["gene"].isin(some)] for name in ("cna", *TRAITS)}
    tables = {name: pd.concat([own.var[["gene"]], own.to_df().T], axis=1) for name, own in parts.items()}
    tables["phospho"].insert(1, "site", parts["phospho"].var_names)
    for name in TRAITS:
        own = mdata[name].obs if covariates[0] in mdata[name].obs else mdata.obs.loc[mdata["cna"].obs_names]
        tables[f"{name}_covariates"] = own[covariates].T
    found = time_r("iProFun", tables)
    return found and (found[0] + 100 * found[1]) * len(genes) / _R_GENES
