"""COCOA and what follows it. Large is the paper's job; small is 200 x 50,000, with 40 sets and 20 permutations."""

from collections.abc import Iterator
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse
from sklearn.decomposition import PCA

import cisomics as co
from speed.baselines import correlations, results, sorting
from speed.measure import Job, Peer, from_r, job, plain, time_r

TARGETS = ["a", "b", "c", "d"]


def jobs(_: Path, *, large: bool) -> Iterator[Job]:
    """Yield jobs, of which each needs those before it to have run."""
    (adata, sets), count = (inputs.cocoa_paper(), 300) if large else (inputs.cocoa_small(), 20)
    values, columns = adata.X, np.ones((adata.n_obs, len(TARGETS) * (count + 1)), adata.X.dtype)
    product = plain("the bare matrix product", lambda: values.T @ columns, patience=30)

    def cocoa(variant: str, peer: Peer = product, data: AnnData = adata, **options: object) -> Job:
        return job("tl.cocoa", peer, data, sets, TARGETS, n_permutations=count, variant=variant, **options)

    yield cocoa(
        "", from_r("R COCOA, extrapolated from scoring 4 sets 6 times", lambda: _r_scoring(adata, sets, count), product)
    )
    yield cocoa("against its product")
    yield cocoa("two cores", cores=2)
    yield cocoa("Pearson", metric="pearson")
    yield cocoa("Spearman", metric="spearman")
    yield cocoa("1% missing", data=(gapped := inputs.with_gaps(adata.copy())))
    yield cocoa("Spearman, 1% missing", data=gapped, metric="spearman")
    del gapped

    best = sets.select(list(sets)[:20])
    tables = {
        "fcs": pd.DataFrame(adata.varm["cocoa"], columns=TARGETS),
        "loci": adata.var,
        "regions": _stacked(sets, 4),
    }
    for name, package in (("cocoa_profile", "MIRA"), ("cocoa_regions", "COCOA")):

        def seconds(name: str = name, package: str = package) -> float | None:
            return (found := time_r(package, tables, name)) and found[0] * len(best) / 4

        peer = from_r("R COCOA, extrapolated from 4 sets", seconds, sorting(adata.varm["cocoa"]))
        yield job(f"tl.{name}", peer, adata, best)
    shape = len(sets), adata.n_vars
    weights = sparse.random_array(
        shape, density=len(sets.intervals("set0")) / shape[1], rng=0, dtype=values.dtype
    ).tocsr()
    yield job(
        "tl.cocoa_signal",
        plain("SciPy's sparse product, without the overlaps", lambda: weights @ values.T),
        adata,
        sets,
    )
    yield job("tl.pca", plain("scikit-learn's PCA", lambda: PCA(10, random_state=0).fit(values)), adata, 10)
    yield job("tl.association", correlations(values[:, :20_000], adata.obs["a"]), adata, adata.var_names[:20_000], "a")
    adata.obs["stage"] = pd.Categorical(np.arange(adata.n_obs) % 4)
    one, both = {"region_set": "set0"}, {"region_set": "set0", "target": "a"}
    yield from results(
        adata, "association cocoa cocoa_profile cocoa_regions cocoa_signal cocoa_top_regions", "association"
    )
    yield from results(
        adata,
        {"cocoa_loci": both, "cocoa_null": {"target": "a"}},
        {
            **dict.fromkeys(["cocoa_ranks", "cocoa_rank_heatmap"], {"target": "a"}),  # noqa: RUF024
            "cocoa_grid": {"kinds": {"odd": "[13579]$", "even": "[02468]$"}},
            "cocoa_null": both,
            "cocoa_loci": both,
            "cocoa_profile": {"targets": "a"},
            "cocoa_regions": one,
            "cocoa_embedding": one,
            "cocoa_signal": one | {"groupby": "stage"},
        },
    )


def _stacked(sets: co.RegionSets, n_sets: int) -> pd.DataFrame:
    return pd.concat(sets.intervals(name).to_table().assign(region_set=name) for name in list(sets)[:n_sets])


def _r_scoring(adata: AnnData, sets: co.RegionSets, n_permutations: int) -> float | None:
    """Count only R's scoring: what four more sets add, on a few samples."""
    tables = {"signal": adata[:6].to_df(), "targets": adata.obs[TARGETS][:6], "loci": adata.var}
    few, more = (time_r("COCOA", tables | {"regions": _stacked(sets, n_sets)}) for n_sets in (2, 6))
    return few and (more[0] - few[0]) / (4 * 6) * len(sets) * (n_permutations + 1)
