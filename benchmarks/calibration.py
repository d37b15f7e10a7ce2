"""Measure error rates where the truth is known: python benchmarks/calibration.py (needs the `data` extra)."""

import numpy as np
import pandas as pd
from anndata import AnnData

import cisomics as co
from cisomics._stats.cocoa import tails

LEVELS = np.array([0.05, 0.01, 0.001, 0.0001])


def random_sets(adata: AnnData, sizes: list[int], rng: np.random.Generator) -> co.RegionSets:
    """Place windows of 500 bases over random CpGs."""
    starts = [rng.choice(adata.var["start"], size) - rng.integers(0, 500, size) for size in sizes]
    tables = [pd.DataFrame({"chromosome": "chr1", "start": own, "end": own + 500}) for own in starts]
    return co.RegionSets({f"set{i}": table for i, table in enumerate(tables)})


def random_targets(n: int, each: int, rng: np.random.Generator) -> np.ndarray:
    """Draw normal, binary and log-normal phenotypes."""
    return np.hstack([rng.normal(size=(n, each)), rng.random((n, each)) < 0.3, rng.lognormal(size=(n, each))])


def excess(pvalues: np.ndarray, total: int | None = None) -> np.ndarray:
    """Return the share of p-values at or below each level, as a multiple of the level."""
    return (np.ravel(pvalues)[:, None] <= LEVELS).sum(axis=0) / (total or np.size(pvalues)) / LEVELS


def cocoa() -> None:
    """Test unrelated phenotypes, then the matrix's own components, on the breast cancer methylation."""
    rng, adata = np.random.default_rng(0), co.datasets.brca_chr1()[0]["methylation"]
    sets = random_sets(adata, [10, 30, 100, 300] * 5, rng)
    rows: dict[str, list[np.ndarray]] = {"pvalue": [], "pvalue, published": [], "pvalue_specific": []}
    for seed, target in enumerate(random_targets(adata.n_obs, 6, rng).T):
        # Ten blocks of 1,000 permutations are fitted; 30,000 others stand for observed scores under the null.
        adata.obs["target"] = target
        co.tl.cocoa(adata, sets, "target", min_regions=1, n_permutations=40_000, rng=seed)
        null = co.get.cocoa_null(adata, "target").to_numpy()
        highest = np.sort(null[:, 10_000:], axis=1)[:, -3000:]
        for fit in np.split(null[:, None, :10_000], 10, axis=2):
            rows["pvalue"].append(excess(tails.log_pearson3_pvalue(highest, fit), 30_000 * len(sets)))
            rows["pvalue, published"].append(excess(tails.gamma_pvalue(highest, fit), 30_000 * len(sets)))
    for _ in range(10):
        adata.obsm["random"] = random_targets(adata.n_obs, 30, rng)
        sets = random_sets(adata, [10, 30, 100, 300] * 50, rng)
        co.tl.cocoa(adata, sets, "random", n_components=90, min_regions=1, n_permutations=1)
        rows["pvalue_specific"].append(excess(co.get.cocoa(adata)["pvalue_specific"].to_numpy()))
    print(pd.DataFrame({name: np.mean(values, axis=0) for name, values in rows.items()}, index=LEVELS).T.round(2))

    adata.obsm["X_pca"] = np.linalg.svd(adata.X - adata.X.mean(axis=0), full_matrices=False).U[:, :4]
    co.tl.cocoa(adata, random_sets(adata, [100] * 2000, rng), "X_pca", min_regions=30)
    table = co.get.cocoa(adata)
    related, significant = (table["padj"] < 0.05).sum(), table["significant"].sum()
    print(f"Random sets against own components: {related} of {len(table)} related, {significant} significant")


def iprofun() -> None:
    """Compare calls with the simulation's true effects, over six cohorts of each size."""
    keys, calls = ["predictor", "feature", "gene", "outcome"], []
    for n_samples in (80, 200):
        for seed in range(6):
            mdata, _ = co.datasets.simulate(n_samples=n_samples, rng=seed)
            truth = mdata.uns["truth"]["iprofun"].astype(dict.fromkeys(keys, str)).rename(columns={"beta": "effect"})
            for flavor in ("default", "published"):
                co.tl.iprofun(mdata, covariates=["age", "purity"], flavor=flavor)
                hits = co.get.iprofun(mdata).query("significant").merge(truth, on=keys)
                calls.append(hits.assign(n_samples=n_samples, flavor=flavor, false=hits["effect"] == 0))
    table = pd.concat(calls)
    rates = table.pivot_table("false", ["flavor", "n_samples"], ["predictor", "outcome"], margins=True)
    print("False-discovery proportion", rates.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    cocoa()
    iprofun()
