"""Readers, example data and the command. Large tables are 450,000 x 100; small ones are 5,000 x 60."""

import os
from collections.abc import Iterator
from pathlib import Path

import inputs
import mudata
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import cisomics as co
from speed.measure import Job, Peer, command, job, plain


def save(table: pd.DataFrame, path: Path, *, header: bool = True) -> Path:
    """Write a table as text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = csv.WriteOptions(include_header=header, delimiter="\t", quoting_style="none", quoting_header="none")
    csv.write_csv(pa.Table.from_pandas(table.rename(columns=str), preserve_index=False), path, options)
    return path


def by_feature(adata: object, name: str = "id") -> pd.DataFrame:
    """Lay a modality out as its file has it, with four decimals."""
    return adata.to_df().T.round(4).rename_axis(name).reset_index()


def _parsing(*paths: Path) -> Peer:
    options = csv.ReadOptions(use_threads=False), csv.ParseOptions(delimiter="\t")
    return plain("pyarrow, parsing alone", lambda: [csv.read_csv(path, *options) for path in paths])


def jobs(folder: Path, *, large: bool) -> Iterator[Job]:
    """Write a file of each kind, and yield its reading."""
    adata, rng = inputs.array(*((450_000, 100) if large else (5000, 60)), missing=0.01), np.random.default_rng(0)
    var, genes = adata.var.astype({"chromosome": str, "gene": str}), inputs.genes_of(adata).astype({"chromosome": str})
    beta = save(by_feature(adata), folder / "beta.tsv")
    samples = save(
        pd.DataFrame(rng.random((adata.n_obs, 30)))
        .add_prefix("x")
        .set_axis(adata.obs_names)
        .reset_index(names="sample"),
        folder / "samples.tsv",
    )
    yield job("io.read_matrix", parsing := _parsing(beta), beta)
    yield job("io.cohort", parsing, {"methylation": beta}, samples=samples)
    stores = (folder / f"beta{number}.zarr" for number in range(9))
    yield Job("io.convert_matrix", lambda: co.io.convert_matrix(beta, next(stores)), parsing)
    co.io.cohort({"methylation": adata}).write(stored := folder / "cohort.h5mu")
    yield job("io.read_lazy", plain("mudata, reading it whole", lambda: mudata.read_h5mu(stored)), stored)
    study = save(by_feature(adata[:, : len(genes)], "Hugo_Symbol"), folder / "study" / "data_mrna.txt")
    fields = {
        "genetic_alteration_type": "MRNA_EXPRESSION",
        "datatype": "CONTINUOUS",
        "stable_id": "mrna",
        "data_filename": study.name,
    }
    (study.parent / "meta_mrna.txt").write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
    yield job("io.read_cbioportal", _parsing(study), study.parent)

    loci, names = var[["chromosome", "start", "end"]], genes["gene"].to_numpy(object)
    reads = rng.integers(1, 30, (2, len(var)))
    calls = loci.assign(
        start=loci["end"], percent=(100 * reads[0] / reads.sum(axis=0)).round(2), m=reads[0], u=reads[1]
    )
    covs = [save(calls, folder / f"S{number}.bismark.cov", header=False) for number in range(10)]
    yield job("io.read_bisulfite", _parsing(*covs), covs)
    regions = loci.assign(end=loci["start"] + 500)
    beds = [
        save(regions.sample(frac=0.03, random_state=i), folder / "sets" / f"{i}.bed", header=False) for i in range(200)
    ]
    yield job("io.read_region_sets", _parsing(*beds), folder / "sets", genome="simulated")
    described = "gene_id " + genes["gene"] + "; gene_type protein_coding; gene_name " + genes["gene"] + ";"
    gtf = genes[["chromosome"]].assign(source="x", kind="gene", start=genes["start"] + 1, end=genes["end"], score=".")
    bands = loci[::500].assign(band="p11", stain="gneg")
    edges = pd.DataFrame(rng.choice(names, (len(var), 2)), columns=["gene1", "gene2"])
    cohort = inputs.proteogenome(60, len(genes) // 2)
    co.tl.iprofun(cohort, n_permutations=0)
    tables = {
        "bed": (regions, "regions.bed"),
        "chromatin_states": (regions.assign(state=rng.choice(["9_EnhA1", "18_Quies"], len(var))), "states.bed"),
        "cytobands": (bands, "cytoBand.txt"),
        "gmt": (pd.DataFrame(rng.choice(names, (len(genes) // 4, 100))).rename(index=str).reset_index(), "sets.gmt"),
        "gtf": (gtf.assign(strand="+", frame=".", attributes=described), "genes.gtf"),
        "manifest": (
            var.reset_index().set_axis(["#id", "chrom", "chromStart", "chromEnd", "gene"], axis=1),
            "probes.tsv",
        ),
        "network": (edges, "edges.tsv"),
        "statistics": (co.get.iprofun(cohort).drop(columns=["skipped", "averaged"]), "statistics.tsv"),
    }
    for name, (table, file) in tables.items():
        yield job(f"io.read_{name}", _parsing(path := save(table, folder / file, header=file.endswith(".tsv"))), path)
    yield job("io.read_samples", _parsing(samples), samples)

    size = {"n_samples": 120, "n_genes": 10_000} if large else {}
    n_values = sum(own.X.size for own in co.datasets.simulate(**size)[0].mod.values())
    yield job("datasets.simulate", plain("NumPy, drawing as many values", lambda: rng.beta(2, 2, n_values)), **size)
    if large and os.environ.get("CISOMICS_DATA"):
        yield from _real_data()


def _real_data() -> Iterator[Job]:
    """Time the loaders on files that are there already."""
    for name in ("brca_chr1", "gbm", "lscc", "ovarian", "tcga_dm_values", "genes", "cytobands"):
        arguments = ["hg19"] * (name in ("genes", "cytobands"))
        loaded = getattr(co.datasets, name)(*arguments)
        parts = loaded[:1] if isinstance(loaded, tuple) else loaded.values() if isinstance(loaded, dict) else [loaded]
        copying = plain("a copy of the result", lambda parts=parts: [own.copy() for own in parts])
        yield job(f"datasets.{name}", copying, *arguments)


def command_jobs(folder: Path, *, large: bool) -> Iterator[Job]:
    """Yield whole processes. The cohort has 5,000 genes and 120 tumours, or 300 and 70."""

    def python(label: str, code: str) -> Peer:
        return Peer(label, lambda: min(command(["-c", code])[0] for _ in range(3)))

    cisomics, importing = ["-m", "cisomics"], python("importing mudata", "import mudata")
    if not large:
        yield Job("import cisomics", ["-c", "import cisomics"], importing)
        yield Job(
            "import cisomics", ["-c", "from cisomics import get, io, pl, pp, tl"], importing, "and every part of it"
        )
        yield Job("cisomics --help", [*cisomics, "--help"], python("starting Python", "pass"))
        demo = [*cisomics, "demo", "--out", folder / "demo"]
        yield Job(
            "cisomics demo",
            demo,
            importing,
            "first time",
            cores=2,
            environment={"NUMBA_CACHE_DIR": str(folder)},
            once=True,
        )
        yield Job("cisomics demo", demo, importing, cores=2)
    mdata, tables = inputs.proteogenome(*((120, 5000) if large else (70, 300))), []
    for name, own in mdata.mod.items():
        table = by_feature(own).assign(gene=own.var["gene"].astype(str).to_numpy())
        tables += [f"--{name}", save(table, folder / f"{name}.tsv")]
    tables += [
        "--samples",
        save(mdata.obs[["sample_type"]].astype(str).reset_index(names="sample"), folder / "clinical.tsv"),
    ]
    reading = python(
        "pandas, reading the files", f"import pandas\nfor f in {list(map(str, tables[1::2]))}: pandas.read_table(f)"
    )
    for name in ("prepare", "run"):
        yield Job(
            f"cisomics {name}",
            [*cisomics, name, *tables, "--skip", "filter_probes", "--out", folder / name],
            reading,
            cores=2,
        )
    stored = folder / "run" / "cohort.h5mu"
    opening = python("mudata, reading the cohort", f"import mudata; mudata.read_h5mu({str(stored)!r})")
    yield Job("cisomics report", [*cisomics, "report", stored], opening, cores=2)
    convert = [*cisomics, "convert", folder / "methylation.tsv", "--out", folder / "methylation.zarr"]
    yield Job("cisomics convert", convert, reading, cores=2, once=True)
