"""Time reading and preprocessing beside their peers.

    python benchmarks/preprocessing.py [--no-r] [NAME ...]

Reading runs in fresh processes on every core, as pyarrow does; the rest is warm, on one core. R's impute and sva are
used where they are installed. Peak memory is measured on Linux.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import numpy as np
import pyarrow as pa
from anndata import AnnData
from pyarrow import csv
from run import best_of, keep_to_one_core, time_r

import cisomics as co

N_PROBES, N_BENCHMARK = 450_000, 20_000
TIMED_PROCESS = """
import resource, sys, time
{imports}
start = time.perf_counter()
{call}
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""
READERS = {
    "pyarrow": (
        "from pyarrow import csv",
        "csv.read_csv(sys.argv[1], parse_options=csv.ParseOptions(delimiter='\\t'))",
    ),
    "cisomics": ("from cisomics.io import read_matrix", "read_matrix(sys.argv[1])"),
}
WRITER = "import preprocessing, sys; preprocessing.write_matrix(sys.argv[1])"


def write_matrix(path: str) -> None:
    """Save 450,000 probes x 300 samples with four decimals."""
    adata = inputs.methylome(N_PROBES, missing=0.01)
    columns = {
        name: pa.array(row.round(4), from_pandas=True) for name, row in zip(adata.obs_names, adata.X, strict=True)
    }
    csv.write_csv(
        pa.table({"probe": list(adata.var_names)} | columns),
        path,
        csv.WriteOptions(delimiter="\t", quoting_style="none"),
    )


def reading() -> Iterator[str]:
    """Compare with pyarrow's reader. A child starts with its parent's peak memory, so the parent holds no matrix."""
    with TemporaryDirectory() as folder:
        path = f"{folder}/beta.tsv"
        subprocess.run([sys.executable, "-c", WRITER, path], cwd=Path(__file__).parent, check=True)
        scripts = [TIMED_PROCESS.format(imports=imports, call=call) for imports, call in READERS.values()]
        runs = [
            [subprocess.check_output([sys.executable, "-c", script, path]).split() for script in scripts]
            for _ in range(5)
        ]
    (theirs, ours), peak = np.array(runs, float)[:, :, 0].min(axis=0), np.array(runs, float)[:, 1, 1].max()
    yield f"read 450,000 x 300: {ours:.2f} s, {ours / theirs:.2f} times pyarrow's {theirs:.2f} s"
    yield f"  the process peaks at {peak / (N_PROBES * 300 * 8):.2f} times the result"


def with_gaps(n_features: int) -> tuple[AnnData, AnnData]:
    """Return a methylome with 1% of its values missing, and the whole one."""
    return inputs.methylome(n_features, missing=0.01), inputs.methylome(n_features)


def plain_search(values: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Impute some features from their 15 nearest among all."""
    observed, filled = (~np.isnan(values)).astype(np.float64), np.nan_to_num(values)
    own_observed, own = observed[:, features].T, filled[:, features].T
    distances = (own**2 @ observed + own_observed @ filled**2 - 2 * own @ filled) / (own_observed @ observed)
    distances[np.arange(len(features)), features] = np.inf
    return np.nanmean(values[:, np.argpartition(distances, 15)[:, :15]], axis=2)


def imputation(n_features: int) -> Iterator[str]:
    """Time it, and say what the limited search costs in accuracy."""
    gapped, truth = with_gaps(n_features)
    results = []
    seconds = best_of(lambda: results.append(co.pp.impute_knn(gapped, n_jobs=1, copy=True)), 2)
    is_gap = np.isnan(gapped.X)

    def error(estimates: np.ndarray, features: np.ndarray | slice = slice(None)) -> float:
        return np.sqrt(np.mean((estimates - truth.X[:, features])[is_gap[:, features]] ** 2))

    yield f"impute {n_features:,} x 300: {seconds:.2f} s; root mean squared error {error(results[0].X):.4f}"
    tables = {"gapped": gapped.to_df(), "truth": truth.to_df()} if n_features == N_BENCHMARK else None
    if tables and (theirs := time_r("impute", tables)):
        yield f"  R: {theirs[0]:.1f} s, {theirs[0] / seconds:.1f} times as long; error {theirs[1]:.4f}"
    some = np.arange(0, n_features, n_features // 1000)
    exact = np.hstack([plain_search(gapped.X, part) for part in np.array_split(some, 4)])
    excess = error(results[0].X[:, some], some) / error(exact, some) - 1
    yield f"  on {len(some):,} features, our error is {excess:.1%} above that of a search of all"
    yield f"  the error of each feature's mean is {error(np.nanmean(gapped.X, axis=0)):.4f}"


def combat() -> Iterator[str]:
    """Correct 10 batches with each prior."""
    adata = inputs.methylome(N_BENCHMARK)
    ours = [
        best_of(lambda own=own: co.pp.combat(adata, parametric=own, n_jobs=1, copy=True), 2) for own in (True, False)
    ]
    yield f"ComBat 20,000 x 300: parametric {ours[0]:.3f} s, non-parametric {ours[1]:.1f} s"
    if theirs := time_r("sva", {"values": adata.to_df(), "samples": adata.obs}):
        hours = theirs[1] * (N_BENCHMARK / 500) ** 2 / 3600
        yield f"  R: {theirs[0]:.1f} s, {theirs[0] / ours[0]:.0f} times as long"
        yield f"  R, non-parametric, from 500 features: {hours:.1f} h, {hours * 3600 / ours[1]:,.0f} times as long"


def components() -> Iterator[str]:
    """Compare ten components with scanpy's."""
    import scanpy as sc

    adata = inputs.methylome(N_PROBES)
    ours, theirs = best_of(lambda: co.tl.pca(adata, 10, n_jobs=1), 2), best_of(lambda: sc.pp.pca(adata, n_comps=10), 1)
    yield f"PCA 450,000 x 300: {ours:.2f} s; scanpy takes {theirs / ours:.1f} times as long"


JOBS = {
    "read": reading,
    "impute": lambda: imputation(N_BENCHMARK),
    "combat": combat,
    "impute-large": lambda: imputation(N_PROBES),
    "pca": components,
}


def main() -> None:
    """Print a few lines for each job."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(JOBS))
    parser.add_argument("--no-r", action="store_true", help="leave out the R peers")
    names = parser.parse_args().names or JOBS
    for name in (name for name in JOBS if name in names):
        if name != "read":
            keep_to_one_core()
        for line in JOBS[name]():
            print(line, flush=True)


if __name__ == "__main__":
    main()
