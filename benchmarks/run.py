"""Time the methods on one core, warm, beside their peers.

    python benchmarks/run.py [--large] [--no-r] [NAME ...]

The peers are the R packages, where they are installed. Where R would take hours it runs a slice, and its time is
extrapolated. The ovarian job needs the `data` extra.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import numpy as np
import pandas as pd
import planted
from anndata import AnnData
from mudata import MuData
from threadpoolctl import threadpool_limits

import cisomics as co

# Our seconds, the peer's seconds (None if it is not there), and what the peer was.
Timing = tuple[float, float | None, str]
TARGETS = ["a", "b", "c", "d"]


def best_of(call: Callable[[], object], repeats: int = 3) -> float:
    """Time the fastest of a few calls; the first also compiles or loads the kernels."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def keep_to_one_core() -> None:
    """Hold this process, its libraries' threads and its children to one core."""
    threadpool_limits(1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def time_r(package: str, tables: dict[str, pd.DataFrame], job: str = "") -> list[float] | None:
    """Run a package's script on these tables and return the seconds that it prints."""
    has_r = shutil.which("Rscript") and "--no-r" not in sys.argv
    if not has_r or subprocess.run(["Rscript", "-e", f"library({package})"], capture_output=True).returncode:
        return None
    with TemporaryDirectory() as folder:
        for name, table in tables.items():
            table.to_csv(Path(folder) / f"{name}.tsv", sep="\t", index=False, na_rep="NA")
        script = Path(__file__).parent / "peers" / f"{job or package.lower()}.R"
        done = subprocess.run(["Rscript", script, folder], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{script.name} failed:\n{done.stderr}")
    return [float(seconds) for seconds in done.stdout.splitlines()[-1].split()]


def stacked(sets: co.RegionSets, n_sets: int) -> pd.DataFrame:
    """Put the first sets in one table."""
    return pd.concat(sets.intervals(name).to_table().assign(region_set=name) for name in list(sets)[:n_sets])


def cocoa_small() -> Timing:
    """Score 40 sets on 200 x 50,000 for 4 targets, with 20 permutations."""
    adata, sets = inputs.cocoa_small()
    ours = best_of(lambda: co.tl.cocoa(adata, sets, TARGETS, n_permutations=20, n_jobs=1))
    return ours, time_r_cocoa(adata, sets, len(sets)), "R"


def time_r_cocoa(adata: AnnData, sets: co.RegionSets, n_sets: int) -> float | None:
    """Time R's observed scores and 20 permutations for the first sets."""
    tables = {"signal": adata.to_df(), "targets": adata.obs, "loci": adata.var, "regions": stacked(sets, n_sets)}
    seconds = time_r("COCOA", tables)
    return seconds and seconds[0]


def cocoa_paper_against_r() -> Timing:
    """Run the paper's job. R's time is that of scoring alone: what six more sets add, on a few samples."""
    adata, sets = inputs.cocoa_paper()
    ours = best_of(lambda: co.tl.cocoa(adata, sets, TARGETS, n_permutations=300, n_jobs=1), 2)
    few, more = (time_r_cocoa(adata[:6].copy(), sets, n_sets) for n_sets in (2, 8))
    return ours, few and (more - few) / (6 * 21) * len(sets) * 301, "R, extrapolated from 6 sets x 21 passes"


def cocoa_paper(missing: float = 0, metric: str = "cov", covariates: Sequence[str] = ()) -> Timing:
    """Score 2,246 sets on 657 x 450,000 for 4 targets, with 300 permutations."""
    adata, sets = inputs.cocoa_paper(missing=missing)
    adata.obs[["e", "f"]] = np.random.default_rng(0).standard_normal((adata.n_obs, 2))
    adata.obs["batch"] = pd.Categorical(np.arange(adata.n_obs) % 10)
    options = {"metric": metric, "covariates": covariates, "n_permutations": 300, "n_jobs": 1}
    ours = best_of(lambda: co.tl.cocoa(adata, sets, TARGETS, **options), 2)
    columns = np.ones((adata.n_obs, 1204), np.float32)
    with threadpool_limits(1):
        return ours, best_of(lambda: adata.X.T @ columns, 1), "bare matrix product"


def cocoa_follow_up(tool: Callable[..., object], package: str) -> Timing:
    """Follow up 20 sets of 13,000 regions on 450,000 loci, for 4 targets. R's profiles also need MIRA."""
    adata, sets = inputs.cocoa_paper(n_sets=20)
    co.tl.cocoa(adata, sets, TARGETS, n_permutations=0)
    tables = {
        "fcs": pd.DataFrame(adata.varm["cocoa"], columns=TARGETS),
        "loci": adata.var,
        "regions": stacked(sets, 20),
    }
    ours, theirs = best_of(lambda: tool(adata, sets)), time_r(package, tables, tool.__name__)
    return ours, theirs and theirs[0], "R"


def survival(n_features: int, n_samples: int) -> Timing:
    """Fit Cox models of a feature and age, with tied times. Ours include both tests and the concordance."""
    adata = inputs.survival(n_features, n_samples)
    ours = best_of(lambda: co.tl.survival(adata, time="time", event="event", covariates="age", n_jobs=1))
    count = min(n_features, 1000)
    theirs = time_r("survival", {"features": adata[:, :count].to_df(), "patients": adata.obs})
    peer = "R's coxph" + f", extrapolated from {count:,} features" * (count < n_features)
    return ours, theirs and theirs[0] * n_features / count, peer


def methylmix(n_features: int, n_tumours: int, r_features: int) -> Timing:
    """Filter and fit functional features."""
    mdata = inputs.methylmix(n_features, n_tumours)
    ours = best_of(lambda: co.tl.methylmix(mdata, n_jobs=1), 2)
    beta, rna = (mdata[name][:, :r_features].to_df().reset_index() for name in ("methylation", "rna"))
    theirs = time_r("MethylMix", {"tumours": beta[:n_tumours], "normals": beta[n_tumours:], "rna": rna})
    return ours, theirs and theirs[0] * n_features / r_features, f"R, extrapolated from {r_features} features"


def consensus() -> Timing:
    """Cluster 300 samples x 700 DM-values for k from 2 to 10, 1,000 times."""
    adata = planted.dm_values([100, 80, 70, 50], 700)
    ours = best_of(lambda: co.tl.consensus_cluster(adata, n_jobs=1))
    theirs = time_r("ConsensusClusterPlus", {"values": adata.to_df()})
    return ours, theirs and theirs[0], "R"


def consensus_paper() -> Timing:
    """Cluster the paper's 4,291 tumours x 1,028 DM-values for k up to 20."""
    adata = planted.dm_values([888, 584, 577, 500, 500, 402, 310, 200, 194, 136], 1028)
    return best_of(lambda: co.tl.consensus_cluster(adata, k=range(2, 21), n_jobs=1), 1), None, ""


def describe_subtypes(tool: Callable[..., object], package: str, n_features: int) -> Timing:
    """Train centroids, or find signatures, for four subtypes of 500 samples. R's SAM runs on one of them."""
    adata = planted.dm_values([200, 150, 100, 50], n_features)
    adata.X += np.random.default_rng(0).normal(0, 0.5, adata.shape)
    ours, theirs = (
        best_of(lambda: tool(adata, "subtype")),
        time_r(package, {"values": adata.to_df(), "samples": adata.obs}),
    )
    return (
        ours,
        theirs and theirs[0] * (4 if package == "samr" else 1),
        "R" + ", extrapolated from 1 group" * (package == "samr"),
    )


def enhancers() -> Timing:
    """Link 20,000 differential probes of 500 tumours to 20 of 20,000 genes each, fit them and test the pairs."""
    mdata, genes, _ = planted.enhancers(500, 20_000, 20_000)

    def job() -> None:
        co.pp.link_enhancers(mdata, genes)
        co.tl.methylmix(mdata, links="enhancer_genes", expression_test="empirical", n_jobs=1)

    return best_of(job, 1), None, ""


def iprofun_ovarian() -> Timing:
    """Run the paper's cohort with 100 permutations."""
    mdata, components = co.datasets.ovarian(), ["PC1", "PC2", "PC3"]
    ours = best_of(lambda: co.tl.iprofun(mdata, covariates=components, n_jobs=1))
    tables = {name: pd.concat([own.var[["gene"]], own.to_df().T], axis=1) for name, own in mdata.mod.items()}
    tables["phospho"].insert(1, "site", mdata["phospho"].var_names)
    tables |= {f"{name}_covariates": mdata[name].obs[components].T for name in ("rna", "protein", "phospho")}
    theirs = time_r("iProFun", tables)
    return ours, theirs and theirs[0] + 100 * theirs[1], "R, extrapolated from 1 permutation"


def iprofun_large() -> Timing:
    """Run 10,000 genes with about 20,000 CpGs and 20,000 sites on 120 tumours, with 100 permutations."""
    mdata, _ = co.datasets.simulate(n_samples=120, n_genes=10_000)
    return best_of(lambda: co.tl.iprofun(mdata, covariates=["age", "purity"], n_jobs=1), 1), None, ""


def iprofun_follow_up(call: Callable[[MuData], object]) -> Timing:
    """Follow up the large run. R has no counterpart."""
    mdata, _ = co.datasets.simulate(n_samples=120, n_genes=10_000)
    co.tl.methylmix(mdata)
    co.tl.iprofun(mdata, covariates=["age", "purity"], n_permutations=0)
    return best_of(lambda: call(mdata), 2), None, ""


JOBS = {
    "cocoa": cocoa_small,
    "cocoa-profile": partial(cocoa_follow_up, co.tl.cocoa_profile, "MIRA"),
    "cocoa-regions": partial(cocoa_follow_up, co.tl.cocoa_regions, "COCOA"),
    "survival": partial(survival, 1000, 500),
    "methylmix-250": partial(methylmix, 2000, 250, 40),
    "consensus": consensus,
    "centroids": partial(describe_subtypes, co.tl.centroids, "pamr", 3000),
    "signatures": partial(describe_subtypes, co.tl.signatures, "samr", 20_000),
    "iprofun-ovarian": iprofun_ovarian,
}
LARGE_JOBS = {
    "cocoa-paper-r": cocoa_paper_against_r,
    "cocoa-paper": cocoa_paper,
    "cocoa-paper-pearson-gaps": partial(cocoa_paper, 0.01, "pearson"),
    "cocoa-paper-spearman": partial(cocoa_paper, 0, "spearman"),
    "cocoa-paper-covariates": partial(cocoa_paper, 0.01, "cov", ("e", "f", "batch")),
    "survival-large": partial(survival, 20_000, 5000),
    "methylmix-1000": partial(methylmix, 2000, 1000, 12),
    "methylmix-4291": partial(methylmix, 2000, 4291, 6),
    "consensus-paper": consensus_paper,
    "enhancers": enhancers,
    "iprofun-10000": iprofun_large,
    "iprofun-from-stats": partial(iprofun_follow_up, lambda own: co.tl.iprofun_from_stats(co.get.iprofun(own))),
    "iprofun-hotspots": partial(iprofun_follow_up, co.tl.iprofun_hotspots),
    "iprofun-arms": partial(iprofun_follow_up, co.tl.iprofun_arms),
    "gene-evidence": partial(iprofun_follow_up, co.get.gene_evidence),
}


def main() -> None:
    """Print a row for each job."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(JOBS | LARGE_JOBS))
    parser.add_argument("--large", action="store_true", help="add the jobs at the papers' scale")
    parser.add_argument("--no-r", action="store_true", help="leave out the R peers")
    args = parser.parse_args()
    keep_to_one_core()
    print(f"{'job':26}{'cisomics':>10}{'peer':>12}{'peer / us':>11}")
    for name in args.names or (JOBS | LARGE_JOBS if args.large else JOBS):
        ours, theirs, peer = (JOBS | LARGE_JOBS)[name]()
        against = f"{theirs:10,.1f} s{theirs / ours:11,.2f}  {peer}" if theirs else f"{'not run':>12}"
        print(f"{name:26}{ours:8.3f} s{against}", flush=True)


if __name__ == "__main__":
    main()
