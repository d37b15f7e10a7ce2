"""Seeded inputs of the benchmarks."""

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

import cisomics as co


def assay(values: np.ndarray, var: dict | None = None) -> AnnData:
    """Name the samples and features of a matrix."""
    samples = pd.DataFrame(index=[f"S{i}" for i in range(len(values))])
    return AnnData(values, obs=samples, var=pd.DataFrame(var, index=[f"G{i}" for i in range(values.shape[1])]))


def cocoa_small() -> tuple[AnnData, co.RegionSets]:
    """200 samples x 50,000 loci, 4 targets, 40 sets of 2,000 regions."""
    rng = np.random.default_rng(2020)
    positions = np.cumsum(rng.integers(2, 600, 50_000))
    loci = {"chromosome": "chr1", "start": positions, "end": positions + 1}
    adata = assay(np.ascontiguousarray(rng.beta(0.5, 0.5, (50_000, 200)).T), loci)
    adata.obs[["a", "b", "c", "d"]] = rng.standard_normal((200, 4))
    starts = rng.integers(0, positions[-1], (40, 2000))
    tables = [pd.DataFrame({"chromosome": "chr1", "start": row, "end": row + 500}) for row in starts]
    return adata, co.RegionSets({f"set{i}": table for i, table in enumerate(tables)})


def with_gaps(data: AnnData | MuData) -> AnnData | MuData:
    """Make 1% of each modality's values missing."""
    rng = np.random.default_rng(5)
    for own in getattr(data, "mod", {"": data}).values():
        own.X[rng.random(own.shape, np.float32) < 0.01] = np.nan
    return data


def probes(n_loci: int, rng: np.random.Generator) -> dict:
    """Place loci in islands on 22 chromosomes, about as an array does."""
    chromosomes = pd.Categorical.from_codes(np.arange(n_loci) * 22 // n_loci, [f"chr{i + 1}" for i in range(22)])
    positions = np.cumsum(
        rng.geometric(np.where(rng.random(n_loci) < 0.6, 1 / 150, min(1, max(1, n_loci / 450_000) / 15_000)))
    )
    positions -= positions[np.searchsorted(chromosomes.codes, chromosomes.codes)]
    return {"chromosome": chromosomes, "start": positions, "end": positions + 1}


def region_sets(loci: dict, n_sets: int, rng: np.random.Generator) -> co.RegionSets:
    """Make sets of 13,000 regions near loci."""
    sets = {}
    for i in range(n_sets):
        near = rng.integers(0, len(loci["start"]), 13_000)
        starts = (loci["start"][near] + rng.integers(-1500, 1000, len(near))).clip(0)
        sets[f"set{i}"] = pd.DataFrame({"chromosome": loci["chromosome"][near], "start": starts, "end": starts + 500})
    return co.RegionSets(sets)


def cocoa_paper(n_loci: int = 450_000, n_sets: int = 2246) -> tuple[AnnData, co.RegionSets]:
    """657 samples in float32, 4 targets, 2,246 sets of 13,000 regions that hold about one locus each."""
    rng = np.random.default_rng(1)
    loci = probes(n_loci, rng)
    adata = assay(rng.random((657, n_loci), np.float32), loci)
    adata.obs[["a", "b", "c", "d"]] = rng.standard_normal((657, 4))
    return adata, region_sets(loci, n_sets, rng)


def survival(n_features: int, n_samples: int) -> AnnData:
    """Features of which a tenth bear on survival, with age, and times in whole months."""
    rng = np.random.default_rng(4)
    risk, age = rng.standard_normal((2, n_samples))
    adata = assay(rng.standard_normal((n_samples, n_features)) + np.outer(risk, np.arange(n_features) % 10 == 0))
    death, follow_up = rng.exponential(60 / np.exp(0.7 * risk + 0.3 * age)), rng.uniform(6, 150, n_samples)
    adata.obs = adata.obs.assign(
        age=60 + 10 * age, time=np.ceil(np.minimum(death, follow_up)), event=1 * (death < follow_up)
    )
    return adata


def methylmix(n_features: int, n_tumours: int) -> MuData:
    """Functional features of one to three states, and 20 normals."""
    rng = np.random.default_rng(2)
    n_states, shape = rng.choice([1, 2, 3], n_features, p=[0.3, 0.55, 0.15]), (n_tumours + 20, n_features)
    state = (rng.random(shape) < rng.uniform(0.1, 0.5, n_features)) * rng.integers(1, 3, shape).clip(0, n_states - 1)
    state[n_tumours:] = 0
    mean = rng.uniform(0.1, 0.25, n_features) + state * rng.uniform(0.2, 0.33, n_features)
    precision = rng.uniform(20, 80, n_features)
    beta = rng.beta(mean * precision, (1 - mean) * precision)
    rna = rng.standard_normal(shape) - (beta - beta.mean(axis=0)) / beta.std(axis=0)
    types = pd.DataFrame({"sample_type": ["tumor"] * n_tumours + ["normal"] * 20}, assay(beta[:, :1]).obs_names)
    return co.io.cohort({"methylation": assay(beta), "rna": assay(rna[:n_tumours])}, samples=types)


def methylome(n_features: int, n_samples: int = 300, missing: float = 0) -> AnnData:
    """Beta values of low, middle and high probes, with 20 shared factors, runs of correlated probes and 10 batches."""
    rng = np.random.default_rng(3)
    factors, batches = rng.standard_normal((n_samples, 20)), np.arange(n_samples) % 10
    values = np.empty((n_samples, n_features))
    for start in range(0, n_features, 10_000):
        size = min(10_000, n_features - start)
        run = np.cumsum(rng.random(size) < 0.25)
        loadings = rng.standard_normal((20, size + 1)) * (rng.random((20, size + 1)) < 0.15) * 0.6
        shared = factors @ loadings + rng.normal(0, 0.4, (n_samples, size + 1)) + rng.choice([-2.5, 0, 2], size + 1)
        own = (
            rng.normal(0, 0.5, size) + rng.normal(0, 0.15, (10, size))[batches] + rng.normal(0, 0.3, (n_samples, size))
        )
        block = 1 / (1 + np.exp(-shared[:, run] - own))
        values[:, start : start + size] = np.where(rng.random(block.shape) < missing, np.nan, block)
    adata = assay(values)
    adata.obs["batch"] = batches
    return adata


def array(n_features: int, n_samples: int, missing: float = 0) -> AnnData:
    """Place a methylome's probes, with a gene for every 22.5 and the last chromosome as X."""
    adata, rng = methylome(n_features, n_samples, missing), np.random.default_rng(6)
    var = pd.DataFrame(probes(n_features, rng), index=[f"cg{i:08d}" for i in range(n_features)])
    var["chromosome"] = var["chromosome"].cat.rename_categories({"chr22": "chrX"})
    adata.var = var.assign(gene=pd.Categorical([f"GENE{i}" for i in np.cumsum(rng.random(n_features) < 1 / 22.5)]))
    return adata


def genes_of(adata: AnnData) -> pd.DataFrame:
    """Start each gene at its first probe."""
    genes = adata.var.astype({"gene": str}).drop_duplicates("gene").set_index("gene", drop=False).rename_axis(None)
    return genes.assign(end=genes["start"] + 20_000, strand="+")


def proteogenome(n_samples: int, n_genes: int) -> MuData:
    """Simulate a cohort, and link further CpGs to its genes until there are 2.5 for each."""
    mdata, _ = co.datasets.simulate(n_samples=n_samples, n_genes=n_genes)
    var, rng = mdata["methylation"].var, np.random.default_rng(7)
    genes = var["gene"].astype(object).to_numpy(copy=True)
    more = rng.choice(np.flatnonzero(pd.isna(genes)), max(0, 5 * n_genes // 2 - pd.notna(genes).sum()), replace=False)
    genes[more] = rng.choice(mdata["cna"].var_names, len(more))
    var["gene"] = pd.Categorical(genes)
    return mdata
