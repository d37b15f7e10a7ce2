"""Measure how often COCOA's p-values are small when they should not be.

    python benchmarks/cocoa_calibration.py [--quick] [NAME ...]

Each cell is the share of null p-values at or below a level, over that level: 1 is right. The sets of one target rise
and fall together, so the standard error beside it comes from independent batches of targets. It needs `CISOMICS_DATA`
and the `data` extra.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import pandas as pd
from anndata import AnnData
from array_methylome import N_FACTORS, Array
from scipy.special import expit

import cisomics as co
from cisomics._stats.cocoa import tails

LEVELS = np.array([0.05, 0.01, 0.001])
N_TARGETS = 200
Rng = np.random.Generator
# For each column of p-values, those of one batch.
Batch = dict[str, np.ndarray]


@cache
def breast(mod: str) -> AnnData:
    """Load one assay of the breast cancer example."""
    adata = co.datasets.brca_chr1()[0][mod]
    return AnnData(adata.X.astype(np.float32), obs=adata.obs[[]], var=adata.var)


array = cache(Array)


def random_regions(var: pd.DataFrame, family: int, rng: Rng) -> pd.DataFrame:
    """Draw 100 regions: windows of 500 bases or 5 kb over random loci, in ten clusters, or anywhere covered."""
    positions, width = np.sort(var["start"].to_numpy()), 5000 if family == 1 else 500
    chosen = rng.integers(0, len(positions), 100)
    if family == 2:
        chosen = np.repeat(rng.integers(0, len(positions) - 60, 10), 10) + rng.integers(0, 60, 100)
    starts = (positions[chosen] - rng.integers(0, width, 100)).clip(0)
    if family == 3:
        starts = rng.integers(0, positions[-1], 100_000)
        starts = starts[np.searchsorted(positions, starts + width) > np.searchsorted(positions, starts)][:100]
    return pd.DataFrame({"chromosome": "chr1", "start": starts, "end": starts + width})


def random_sets(adata: AnnData, count: int, rng: Rng) -> co.RegionSets:
    """Draw sets of the four families in turn."""
    return co.RegionSets({f"set{i}": random_regions(adata.var, i % 4, rng) for i in range(count)})


def plain(adata: AnnData, rng: Rng) -> np.ndarray:
    """Draw normal and binary targets."""
    values = rng.standard_normal((adata.n_obs, N_TARGETS))
    values[:, ::2] = values[:, ::2] > np.quantile(values[:, ::2], 0.65, axis=0)
    return values


def skewed(adata: AnnData, rng: Rng) -> np.ndarray:
    """Draw log-normal targets."""
    return rng.lognormal(0, 1.5, (adata.n_obs, N_TARGETS))


def confounded(adata: AnnData, rng: Rng) -> np.ndarray:
    """Dilute the tumours and add batches; draw normal and binary targets that follow purity, age and batch."""
    n = adata.n_obs
    purity, age, batch = rng.beta(5, 2, (n, 1)), rng.standard_normal((n, 1)), rng.permutation(n) % 4
    drift = rng.normal(0, 0.02, (4, adata.n_vars))[batch] + age * rng.normal(0, 0.01, adata.n_vars)
    adata.X = (purity * adata.X + (1 - purity) * np.median(adata.X, axis=0) + drift).astype(np.float32)
    adata.obs = adata.obs.assign(purity=purity[:, 0], age=age[:, 0], batch=pd.Categorical(batch))
    trend = (purity - purity.mean()) / purity.std() + 0.5 * age + 0.7 * (batch[:, None] == 1)
    values = trend + rng.standard_normal((n, N_TARGETS))
    values[:, ::2] = rng.random((n, N_TARGETS // 2)) < expit(1.5 * trend - 1)
    return values


def pvalues(adata: AnnData, sets: co.RegionSets, targets: np.ndarray, rng: Rng, **options: object) -> Batch:
    """Run COCOA on samples x targets."""
    adata.obsm["targets"] = targets
    co.tl.cocoa(adata, sets, "targets", n_components=targets.shape[1], rng=rng, n_jobs=1, **options)
    table = co.get.cocoa(adata)
    return {name: table[name].to_numpy() for name in ("pvalue", "pvalue_specific")}


def unrelated(
    rng: Rng, mod: str = "methylation", n_samples: int = 100, draw: Callable = plain, **options: object
) -> Batch:
    """Test 8 random sets against targets that have nothing to do with a random part of the cohort."""
    adata = breast(mod)[rng.permutation(breast(mod).n_obs)[:n_samples]].copy()
    return pvalues(adata, random_sets(adata, 8, rng), draw(adata, rng), rng, **options)


def own_components(rng: Rng, mod: str) -> Batch:
    """Test random sets against the matrix's own components, to which all are related and none specially."""
    adata = breast(mod)[rng.random(breast(mod).n_obs) < 0.8].copy()
    co.tl.pca(adata, 4, n_jobs=1)
    found = pvalues(adata, random_sets(adata, 400, rng), adata.obsm["X_pca"], rng, n_permutations=1)
    return {"pvalue_specific": found["pvalue_specific"]}


def encode_specificity(rng: Rng, *, own: bool) -> Batch:
    """Test the ENCODE sets against the simulation's shared factors, or against unrelated targets."""
    adata = array().simulate(50, rng)
    targets = adata.obsm["factors"] if own else plain(adata, rng)[:, :N_FACTORS]
    return {"pvalue_specific": pvalues(adata, array().sets, targets, rng, n_permutations=1)["pvalue_specific"]}


def encode_association(rng: Rng) -> Batch:
    """Test the ENCODE sets against unrelated targets.

    Under the null, a target is one more of its own permutations. So each block of 1,000 is taken for a test's null
    scores, and the next for observed ones.
    """
    adata = array().simulate(50, rng)
    pvalues(adata, array().sets, plain(adata, rng)[:, [rng.integers(2)]], rng, n_permutations=5000)
    blocks = np.split(co.get.cocoa_null(adata, "targets_1").to_numpy(), 5, axis=1)
    pairs = zip(blocks, blocks[1:] + blocks[:1], strict=True)
    return {"pvalue": np.array([tails.log_pearson3_pvalue(observed, null[:, None]) for null, observed in pairs])}


COVARIATES = ["purity", "age", "batch"]
# For each setting, a batch and the number of batches.
SETTINGS: dict[str, tuple[Callable[[Rng], Batch], int]] = {
    "methylation": (unrelated, 150),
    "atac": (partial(unrelated, mod="atac"), 150),
    "signed": (partial(unrelated, absolute=False), 150),
    "median": (partial(unrelated, aggregate="median"), 150),
    "15-samples": (partial(unrelated, n_samples=15), 150),
    "skewed": (partial(unrelated, draw=skewed), 150),
    "confounded": (partial(unrelated, draw=confounded, covariates=COVARIATES), 150),
    "confounded-ignored": (partial(unrelated, draw=confounded), 63),
    "published": (partial(unrelated, flavor="published"), 63),
    "methylation-pcs": (partial(own_components, mod="methylation"), 100),
    "atac-pcs": (partial(own_components, mod="atac"), 100),
    "encode-association": (encode_association, 30),
    "encode": (partial(encode_specificity, own=False), 120),
    "encode-factors": (partial(encode_specificity, own=True), 120),
}


def rows(name: str, *, quick: bool) -> Iterator[str]:
    """Run a setting's batches, and describe each kind of p-value."""
    batch, count = SETTINGS[name]
    batches = [batch(np.random.default_rng([seed, *name.encode()])) for seed in range(count // 10 if quick else count)]
    for column in batches[0]:
        excess = np.array([(own[column].reshape(-1, 1) <= LEVELS).mean(axis=0) / LEVELS for own in batches])
        cells = zip(excess.mean(axis=0), excess.std(axis=0, ddof=1) / len(excess) ** 0.5, strict=True)
        total = sum(np.isfinite(own[column]).sum() for own in batches)
        yield f"{name:20}{column:17}{total:12,}" + "".join(f"{mean:9.2f} ± {error:.2f}" for mean, error in cells)


def main() -> None:
    """Print a row for each setting and test."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SETTINGS))
    parser.add_argument("--quick", action="store_true", help="run a tenth of the batches")
    args = parser.parse_args()
    print(f"{'setting':20}{'test':17}{'p-values':>12}" + "".join(f"{level:16}" for level in LEVELS))
    for name in args.names or SETTINGS:
        print(*rows(name, quick=args.quick), sep="\n", flush=True)


if __name__ == "__main__":
    main()
