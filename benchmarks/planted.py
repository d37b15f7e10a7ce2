"""Simulated cohorts with something planted for each step after MethylMix. The tests use them too."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

import cisomics as co

GENE_SPACING, N_CHROMOSOMES = 100_000, 10


def assay(values: np.ndarray, prefix: str, **var: object) -> AnnData:
    """Give samples x features their names."""
    samples, features = (
        [f"{start}{i:05d}" for i in range(size)] for start, size in zip(("S", prefix), values.shape, strict=True)
    )
    return AnnData(values, obs=pd.DataFrame(index=samples), var=pd.DataFrame(var, index=features))


def cohort(
    rng: np.random.Generator, means: np.ndarray, rna: np.ndarray, is_normal: np.ndarray, **obs: object
) -> MuData:
    """Measure mean methylation with an array's noise. Feature `cg00007` belongs to gene `G00007`."""
    beta = assay(rng.beta(70 * means, 70 * (1 - means)), "cg", gene=[f"G{i:05d}" for i in range(means.shape[1])])
    samples = pd.DataFrame({"sample_type": np.where(is_normal, "normal", "tumor")} | obs, beta.obs_names)
    return co.io.cohort({"methylation": beta, "rna": assay(rna, "G")}, samples=samples)


def dm_values(sizes: Sequence[int], n_features: int = 300, seed: int = 0, *, nested: bool = False) -> AnnData:
    """DM-values that are common in one subtype and rare in the others. Nested subtypes share most with a sibling."""
    rng = np.random.default_rng(seed)
    subtype, favoured = np.repeat(np.arange(len(sizes)), sizes)[:, None], rng.integers(len(sizes), size=n_features)
    family = np.where(nested & (rng.random(n_features) < 0.6), 2, 1)
    chance = np.where(
        subtype // family == favoured // family, rng.uniform(0.5, 0.9, n_features), rng.uniform(0, 0.15, n_features)
    )
    shifts = rng.uniform(0.15, 0.55, n_features) * rng.choice([1, 1, -1], n_features)
    adata = assay((rng.random(chance.shape) < chance) * shifts + 0.0, "G")
    adata.obs["subtype"] = pd.Categorical(subtype[:, 0])
    return adata


def no_subtypes(kind: str, n_samples: int, n_features: int, seed: int = 0) -> AnnData:
    """One group: of `normal` or `heavy`-tailed noise, independent `states`, a `gradient`, or states along one."""
    rng, shape = np.random.default_rng(seed), (n_samples, n_features)
    noise, rarity = rng.standard_normal(shape), rng.uniform(0, 1.3, n_features)
    values = {
        "normal": noise,
        "heavy": rng.standard_t(3, shape),
        "states": (noise > rarity) * rng.uniform(0.15, 0.55, n_features),
        "gradient": noise + rng.random((n_samples, 1)) * rng.normal(0, 3, n_features),
        "graded states": (noise + rng.normal(0, 0.6, (n_samples, 1)) > rarity) * rng.uniform(0.15, 0.55, n_features),
    }
    return assay(values[kind], "G")


def cancers(n_cancers: int = 6, n_tumours: int = 60, n_normals: int = 12, seed: int = 0) -> MuData:
    """600 genes whose expression all follows methylation. `kind` in the methylation's `.var` says what each does."""
    rng = np.random.default_rng(seed)
    cancer, is_normal = (
        np.repeat(np.arange(n_cancers), n_tumours + n_normals),
        np.tile(np.arange(n_tumours + n_normals) >= n_tumours, n_cancers),
    )
    kind = np.repeat(["pancancer hyper", "pancancer hypo", "one cancer", "tissue", "stable"], [30, 10, 160, 100, 300])
    is_own = cancer[:, None] == rng.integers(n_cancers, size=len(kind))
    chance = np.select([np.char.startswith(kind, "pan"), kind == "one cancer"], [0.35, 0.75 * is_own], 0)
    altered = (rng.random(chance.shape) < chance) & ~is_normal[:, None]
    means = rng.uniform(0.08, 0.2, len(kind)) + rng.uniform(0.3, 0.6, len(kind)) * (
        altered | (is_own & (kind == "tissue"))
    )
    means = np.where(kind == "pancancer hypo", 1 - means, means)
    rna = 8 - 4 * means + rng.normal(0, 0.5, means.shape)
    mdata = cohort(rng, means, rna, is_normal, cancer=[f"C{own + 1}" for own in cancer])
    mdata["methylation"].var["kind"] = pd.Categorical(kind)
    return mdata


def impure(n_tumours: int = 200, seed: int = 0) -> MuData:
    """100 drivers, and 100 artefacts: genes that only the tumour's other cells express, and have unmethylated."""
    rng = np.random.default_rng(seed)
    is_normal, is_driver = np.arange(n_tumours + 20) >= n_tumours, np.arange(200) < 100
    purity = np.where(is_normal, 0, rng.uniform(0.3, 1, len(is_normal)))[:, None]
    level = np.where(is_driver, rng.random((len(purity), 200)) < rng.uniform(0.2, 0.5, 200), 1) * purity
    rna = 8 - 3 * level + rng.normal(0, 0.5, level.shape)
    mdata = cohort(rng, 0.1 + 0.7 * level, rna, is_normal, purity=np.where(is_normal, np.nan, purity[:, 0]))
    mdata["methylation"].var["is_driver"] = is_driver
    return mdata


def enhancers(
    n_tumours: int = 200, n_genes: int = 2000, n_probes: int = 300, linked: float = 0.3, seed: int = 0
) -> tuple[MuData, pd.DataFrame, set[tuple[str, str]]]:
    """Return a cohort of differential distal probes, its genes, and the probes' true targets.

    Half of the probes mark a subtype, a tenth of the genes differ between subtypes, and a third between tumours and
    normals. So many pairs are associated without being linked.
    """
    rng = np.random.default_rng(seed)
    is_normal = np.arange(n_tumours + 25) >= n_tumours
    subtype = np.where(is_normal, -1, rng.integers(3, size=len(is_normal)))[:, None]
    chance = np.where(rng.random(n_probes) < 0.5, np.where(subtype == rng.integers(3, size=n_probes), 0.8, 0.1), 0.35)
    lost = (rng.random(chance.shape) < chance) & ~is_normal[:, None]
    rna = rng.normal(8, 1, (len(is_normal), n_genes))
    rna += (subtype == rng.integers(3, size=n_genes)) * rng.normal(0, 1, n_genes) * (rng.random(n_genes) < 0.1)
    rna += is_normal[:, None] * rng.normal(0, 1.5, n_genes) * (rng.random(n_genes) < 1 / 3)
    per_chromosome = n_genes // N_CHROMOSOMES
    hosts = rng.integers(N_CHROMOSOMES, size=n_probes) * per_chromosome + rng.integers(5, per_chromosome - 5, n_probes)
    acting = np.flatnonzero(rng.random(n_probes) < linked)
    targets = hosts[acting] + rng.integers(-4, 6, len(acting))
    np.add.at(rna.T, targets, (lost[:, acting] * rng.uniform(0.8, 1.6, len(acting))).T)

    mdata = cohort(rng, 0.8 - 0.5 * lost, rna, is_normal)
    for name, places, offset, width in (("rna", np.arange(n_genes), 0, 20_000), ("methylation", hosts, 50_000, 1)):
        var, starts = mdata[name].var, (places % per_chromosome + 1) * GENE_SPACING + offset
        var["chromosome"] = pd.Categorical([f"chr{own + 1}" for own in places // per_chromosome])
        var["start"], var["end"] = starts, starts + width
    truth = set(zip(mdata["methylation"].var_names[acting], mdata["rna"].var_names[targets], strict=True))
    return mdata, mdata["rna"].var.assign(strand="+"), truth
