"""Cohorts with known effects of DNA on three traits, and with what makes iProFun's errors hard to control."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from scipy.special import expit

import cisomics as co

TRAITS = {"rna": 1.0, "protein": 0.9, "phospho": 0.75}  # the share of the samples that each has
_GENES_PER_ARM, _MUTATED_GENES = 50, 40


@dataclass(frozen=True)
class Setting:
    """How a cohort is made."""

    n_samples: int = 100
    n_genes: int = 400
    signal: float = 0.3  # the share of genes whose mRNA each type of predictor affects
    carry: float = 0.75  # the chance that an effect goes on to the next trait
    strength: float = 1.0  # the median effect, in units of a correlation of about 0.35
    correlation: float = 0.2  # of the noise of a gene's traits
    heavy_tails: bool = False
    missing: float = 0.05  # of the protein and phosphosite values, more often the low ones; and of some CpGs at most
    flat_cpgs: float = 0.0  # the share of genes whose CpGs are nearly constant, but for a few outliers
    most_cpgs: int = 3


def cohort(setting: Setting, seed: int) -> tuple[MuData, pd.DataFrame]:
    """Return a cohort, and the `predictor`, `feature`, `gene` and `outcome` of each true effect."""
    rng, n, n_genes = np.random.default_rng(seed), setting.n_samples, setting.n_genes
    genes, samples = np.array([f"G{i:05d}" for i in range(n_genes)]), np.array([f"S{i:03d}" for i in range(n)])
    purity = rng.beta(8, 3, (n, 1))
    beta, gene_of, is_flat = _methylation(rng, setting)
    mutated = rng.choice(n_genes, min(n_genes, _MUTATED_GENES), replace=False)
    predictors = {
        "cna": (copy_number(rng, n, n_genes) * purity, np.arange(n_genes)),
        "methylation": (beta, gene_of),
        "mutation": (1.0 * (rng.random((n, len(mutated))) < rng.uniform(0.02, 0.3, len(mutated))), mutated),
    }
    levels = np.zeros((len(TRAITS), n, n_genes)) + purity * rng.normal(0, 1, n_genes)
    assays, truth = {}, []
    for name, (values, owners) in predictors.items():
        features = np.array([f"{name}{i}" for i in range(len(owners))])
        gaps = setting.missing * rng.uniform(-4, 1, len(owners)) * (name == "methylation")
        assays[name] = _assay(
            np.where(rng.random(values.shape) < gaps, np.nan, values), samples, features, genes[owners]
        )
        # One of a gene's features acts, and a CpG that does not vary does nothing.
        acting = pd.Series(owners).sample(frac=1, random_state=rng).drop_duplicates().index.to_numpy()
        acting = acting[values[:, acting].std(axis=0) > 0]
        acting = acting[~is_flat[owners[acting]]] if name == "methylation" else acting
        sign = 1 if name == "cna" else rng.choice([-1, 1], len(acting), p=[0.8, 0.2])
        size = 0.37 * setting.strength * sign * rng.lognormal(0, 0.5, len(acting)) / values[:, acting].std(axis=0)
        is_on = rng.random(len(acting)) < setting.signal
        for level, trait in zip(levels, TRAITS, strict=True):
            level[:, owners[acting]] += values[:, acting] * size * is_on
            rows = {"predictor": name, "feature": features[acting], "gene": genes[owners[acting]], "outcome": trait}
            truth.append(pd.DataFrame(rows)[is_on])
            is_on, size = is_on & (rng.random(len(acting)) < setting.carry), size * rng.uniform(0.6, 1, len(acting))

    def noise(width: int) -> np.ndarray:
        return rng.standard_t(3, (n, width)) / np.sqrt(3) if setting.heavy_tails else rng.normal(size=(n, width))

    # What a gene's traits share includes programs that many genes follow.
    shared = 0.9 * noise(n_genes) + noise(5) @ rng.normal(0, 0.2, (5, n_genes))
    scale = rng.lognormal(0, 0.25, n_genes)
    for level, (trait, share) in zip(levels, TRAITS.items(), strict=True):
        owners = np.repeat(np.arange(n_genes), rng.integers(1, 5, n_genes) if trait == "phospho" else 1)
        values = (level + np.sqrt(setting.correlation) * shared)[:, owners]
        values = (values + np.sqrt(1 - setting.correlation) * noise(len(owners))) * scale[owners]
        if trait != "rna":
            seen = (values - values.mean(axis=0)) / values.std(axis=0) + rng.normal(0, 2, values.shape)
            seen += rng.normal(0, 1, len(owners))
            values[seen < np.quantile(seen, setting.missing)] = np.nan
        rows = rng.permutation(n)[: round(share * n)]
        assays[trait] = _assay(values[rows], samples[rows], [f"{trait}{i}" for i in range(len(owners))], genes[owners])
    return co.io.cohort(assays, samples=pd.DataFrame({"purity": purity[:, 0]}, samples)), pd.concat(truth)


def along_genome(seed: int, planted: str | None = None, n_genes: int = 1500, n_samples: int = 80) -> MuData:
    """Copy number, mRNA and protein, on arms that differ in how much they vary. Effects fall on genes at random.

    With `planted`, every gene of the arm `1p`, or of a `hotspot` of 12 genes on it, carries through instead.
    """
    rng, places = np.random.default_rng(seed), np.arange(n_genes)
    arm, genes = places // _GENES_PER_ARM, np.array([f"G{i:05d}" for i in places])
    samples = np.array([f"S{i:03d}" for i in range(n_samples)])
    cna = copy_number(rng, n_samples, n_genes) * rng.lognormal(0, 0.25, arm[-1] + 1)[arm]
    reach = rng.choice(3, n_genes, p=[0.3, 0.4, 0.3])
    reach[: {None: 0, "1p": _GENES_PER_ARM, "hotspot": 12}[planted]] = 2
    size, programs = rng.lognormal(0, 0.3, n_genes), rng.normal(size=(n_samples, 5))
    assays = {"cna": _assay(cna, samples, genes, genes)}
    for step, trait in enumerate(("rna", "protein")):
        noise = rng.normal(size=cna.shape) + programs @ rng.normal(0.2, 0.2, (5, n_genes))
        assays[trait] = _assay(cna * size * (reach > step) + noise, samples, genes, genes)
    gaps = rng.exponential(8e5, (arm[-1] + 1, _GENES_PER_ARM))
    starts = (np.cumsum(gaps, axis=1).ravel()[:n_genes] + 1e8 * (arm % 2)).astype(int)
    assays["cna"].var = assays["cna"].var.assign(
        chromosome=[f"chr{i // 2 + 1}" for i in arm], start=starts, end=starts + 10_000
    )
    mdata = co.io.cohort(assays)
    bands = [(f"chr{i // 2 + 1}", 10**8 * (i % 2), 10**8 * (i % 2 + 1), "pq"[i % 2]) for i in range(arm[-1] + 1)]
    mdata.uns["cytobands"] = pd.DataFrame(bands, columns=["chromosome", "start", "end", "band"])
    return mdata


def scored(table: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """Add `true` to the tests of `get.iprofun`. Averaged CpGs are one test, which is true if one of them acts."""
    table = table.dropna(subset="beta").merge(truth.assign(true=True), how="left")
    test = table["averaged"].where(table["averaged"].notna(), table["feature"])
    table = table.assign(test=test, true=table["true"].notna())
    return table.sort_values("true", ascending=False).drop_duplicates(["predictor", "outcome", "test"])


def copy_number(rng: np.random.Generator, n_samples: int, n_genes: int) -> np.ndarray:
    """Log ratios that whole arms, and runs of about eight genes, have in common."""
    places = np.arange(n_genes)
    arms = rng.choice([-0.6, 0, 0.5], (n_samples, places[-1] // _GENES_PER_ARM + 1), p=[0.2, 0.6, 0.2])
    begins = np.maximum.accumulate(np.where(rng.random((n_samples, n_genes)) < 1 / 8, places, 0), axis=1)
    focal = rng.normal(0, 0.6, begins.shape) * (rng.random(begins.shape) < 0.15)
    return arms[:, places // _GENES_PER_ARM] + np.take_along_axis(focal, begins, 1) + rng.normal(0, 0.04, begins.shape)


def _methylation(rng: np.random.Generator, setting: Setting) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return beta values, each CpG's gene, and which genes are flat. A gene's CpGs correlate at 0.3 to 0.9."""
    n, n_genes = setting.n_samples, setting.n_genes
    counts = np.exp(rng.uniform(0, np.log(setting.most_cpgs + 1), n_genes)).astype(int)
    counts[0] = setting.most_cpgs
    gene_of, r = np.repeat(np.arange(n_genes), counts), np.repeat(rng.uniform(0.3, 0.9, n_genes), counts)
    z = np.sqrt(r) * rng.normal(size=(n, n_genes))[:, gene_of] + np.sqrt(1 - r) * rng.normal(size=(n, len(gene_of)))
    beta = expit(rng.normal(-0.5, 0.8, len(gene_of)) + z * rng.uniform(0.5, 1.2, len(gene_of)))
    is_flat = rng.random(n_genes) < setting.flat_cpgs
    flat = expit(
        -4 + z * rng.uniform(0.02, 0.2, len(gene_of)) + rng.uniform(0, 3, z.shape) * (rng.random(z.shape) < 0.01)
    )
    return np.where(is_flat[gene_of], flat, beta), gene_of, is_flat


def _assay(values: np.ndarray, samples: np.ndarray, features: np.ndarray | list[str], genes: np.ndarray) -> AnnData:
    return AnnData(values, obs=pd.DataFrame(index=samples), var=pd.DataFrame({"gene": genes}, index=features))
