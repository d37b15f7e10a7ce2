"""Run COCOA and MethylMix from Zarr on two worker processes, at one and at ten times the paper's size.

This takes about ten minutes and 13 GB of scratch disk, on Linux. The cluster listens on loopback only.
"""

import argparse
import gc
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.array as da
import inputs
import numpy as np
import pandas as pd
import zarr
from anndata import AnnData
from distributed import Client, LocalCluster
from mudata import MuData
from speed.measure import command, memory, reset_peak

import cisomics as co
from cisomics._blocks import block_width

N_SAMPLES, N_LOCI, N_GENES, N_NORMALS, WORKER_LIMIT = 657, 450_000, 20_000, 30, 1.4e9
TARGETS = ["a", "b", "c", "d"]


def write_cohort(store: Path, n_samples: int, n_loci: int) -> co.RegionSets:
    """Store float32 beta values, uncompressed, of which every 50th silences its gene. Return 2,246 region sets."""
    rng = np.random.default_rng(8)
    loci, genes = inputs.probes(n_loci, rng), np.arange(n_loci) * N_GENES // n_loci
    is_silenced = rng.random((n_samples, N_GENES), np.float32) < 0.3
    is_silenced[:N_NORMALS] = False
    rna = inputs.assay(rng.standard_normal(is_silenced.shape, np.float32) - 2 * is_silenced.astype(np.float32))
    var = pd.DataFrame(loci | {"gene": pd.Categorical.from_codes(genes, rna.var_names)}).rename(index="cg{}".format)
    obs = pd.DataFrame(rng.standard_normal((n_samples, 4)), rna.obs_names, TARGETS)
    obs["sample_type"] = np.where(np.arange(n_samples) < N_NORMALS, "normal", "tumor")
    MuData({"methylation": AnnData(obs=obs, var=var), "rna": rna}).write_zarr(store, zarr_format=2)
    group, width = zarr.open_group(store / "mod" / "methylation", mode="r+"), block_width(n_samples)
    layout = {"shape": (n_samples, n_loci), "chunks": (n_samples, width), "dtype": "f4", "compressors": None}
    array = group.create_array("X", **layout, overwrite=True)
    array.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})

    def draw(block: np.ndarray, block_id: tuple[int, int]) -> np.ndarray:
        values = 0.05 + 0.3 * np.random.default_rng(block_id[1]).random(block.shape, np.float32)
        values[:, ::50] += 0.5 * is_silenced[:, genes[block_id[1] * width :][: block.shape[1] : 50]]
        return values

    blank = da.empty(array.shape, chunks=array.chunks, dtype="f4")
    blank.map_blocks(draw, meta=np.empty((0, 0), "f4")).store(array, lock=False, scheduler="threads")
    return inputs.region_sets(loci, 2246, rng)


def methods(sets: co.RegionSets) -> dict[str, Callable[[MuData], object]]:
    """Return the two calls."""
    return {"COCOA": lambda mdata: co.tl.cocoa(mdata, sets, TARGETS, n_permutations=300), "MethylMix": co.tl.methylmix}


def stored(mdata: MuData) -> float:
    """Return the MB of the results that are held in memory."""
    adata = mdata["methylation"]
    parts = [*adata.varm.values(), *(part for result in adata.uns.values() for part in result.values())]
    return (
        sum(
            own.memory_usage(index=False, deep=True).sum()
            if isinstance(own, pd.DataFrame)
            else getattr(own, "nbytes", 0)
            for own in parts
        )
        / 1e6
    )


def measured(client: Client, store: Path, sets: co.RegionSets) -> MuData:
    """Print a row for each method."""
    mdata, workers = co.io.read_lazy(store), client.run(os.getpid).values()
    values = mdata["methylation"].X
    for name, call in methods(sets).items():
        for worker in workers:
            Path(f"/proc/{worker}/clear_refs").write_text("5")
        gc.collect()
        earlier, before, start = stored(mdata), reset_peak(), time.perf_counter()
        call(mdata)
        seconds, peak = time.perf_counter() - start, memory("VmHWM")
        kept, highest = stored(mdata) - earlier, max(memory("VmHWM", worker) for worker in workers)
        size = f"{values.shape[0]:,} x {values.shape[1]:,} | {values.nbytes / 1e9:.1f}"
        print(
            f"| {name} | {size} | {seconds:.0f} | {highest:,.0f} | {peak - before - kept:,.0f} | {kept:,.0f} |",
            flush=True,
        )
    return mdata


def difference(mdata: MuData, other: MuData) -> str:
    """Compare two runs' tables."""
    found = []
    for get in (co.get.cocoa, co.get.methylmix):
        (numbers, rest), (theirs, their_rest) = (
            (own.select_dtypes("float"), own.select_dtypes(exclude="float")) for own in (get(mdata), get(other))
        )
        largest = ((numbers - theirs).abs() / numbers.abs().max()).max(axis=None)
        is_same = rest.equals(their_rest) and numbers.isna().equals(theirs.isna())
        found.append(f"{get.__name__}: numbers within {largest:.1g}, all else {'equal' if is_same else 'DIFFERENT'}")
    return "; ".join(found)


def disturbed(client: Client, store: Path, sets: co.RegionSets, expected: MuData) -> None:
    """Compare with the run in memory, and with one in which a worker is killed. Then interrupt one."""
    loaded, mdata = co.io.read_lazy(store), co.io.read_lazy(store)
    for own in loaded.mod.values():
        own.X = own.X.compute(scheduler="threads")
    for call in methods(sets).values():
        call(loaded)
    print("In memory:", difference(expected, loaded))
    for call in methods(sets).values():
        client.wait_for_workers(2, timeout=120)
        workers = client.run(os.getpid)
        when_busy(client, lambda workers=workers: os.kill(min(workers.values()), signal.SIGKILL))
        call(mdata)
        if not workers.keys() - client.nthreads().keys():
            sys.exit("No worker was killed.")
    print("With a worker killed in each method:", difference(expected, mdata))
    client.wait_for_workers(2, timeout=120)
    for name, call in methods(sets).items():
        sent = when_busy(client, lambda: os.kill(os.getpid(), signal.SIGINT))
        try:
            call(mdata)
        except KeyboardInterrupt:
            back = time.perf_counter() - sent[0]
            while any(client.processing().values()):
                time.sleep(0.01)
            print(
                f"Ctrl-C in {name}: back in {back:.2f} s, and the cluster idle in {time.perf_counter() - sent[0]:.2f} s"
            )
    print("After those:", difference(expected, mdata))


def when_busy(client: Client, act: Callable[[], object]) -> list[float]:
    """Act once the workers have been at work for a second. The list returned then has the time."""
    moments: list[float] = []

    def wait() -> None:
        for _ in range(20):
            while not any(client.processing().values()):
                time.sleep(0.01)
            time.sleep(0.05)
        moments.append(time.perf_counter())
        act()

    threading.Thread(target=wait, daemon=True).start()
    return moments


def interrupted_command(client: Client, store: Path, out: Path) -> None:
    """Run the command twice into one folder, and interrupt the second run."""

    def contents() -> dict[str, bytes]:
        return {path.name: hashlib.sha1(path.read_bytes()).digest() for path in out.iterdir()}

    arguments = ["-m", "cisomics", "run", store, "--scheduler", client.scheduler.address, "--out", out]
    seconds, megabytes = command(arguments)
    earlier = contents()
    with subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        sent = when_busy(client, lambda: process.send_signal(signal.SIGINT))
    delay, verdict = time.perf_counter() - sent[0], "whole" if contents() == earlier else "CHANGED"
    print(f"cisomics run: {seconds:.0f} s, {megabytes:,.0f} MB")
    print(f"Ctrl-C ends it in {delay:.2f} s, with status {process.returncode}; the earlier output is {verdict}")


def conversions(folder: Path) -> None:
    """Convert text of 1,000 samples, at two lengths."""
    rows = ["\t".join(map(str, row)) for row in np.random.default_rng(9).random((1000, 1000)).round(4)]
    for n_rows in (N_LOCI // 10, N_LOCI):
        with (path := folder / "beta.tsv").open("w") as file:
            file.write("\t".join(["probe", *(f"S{i}" for i in range(1000))]) + "\n")
            file.writelines(f"cg{i:08d}\t{rows[i % len(rows)]}\n" for i in range(n_rows))
        seconds, megabytes = command(["-m", "cisomics", "convert", path, "--out", folder / "beta.zarr"])
        print(f"cisomics convert, {path.stat().st_size / 1e9:.1f} GB of text: {seconds:.0f} s, {megabytes:,.0f} MB")
        path.unlink()
        shutil.rmtree(folder / "beta.zarr")


def main() -> None:
    """Print the measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["faults", "features", "samples", "convert"]
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(parts)} (default: all)")
    parts = parser.parse_args().parts or parts
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    places = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        TemporaryDirectory() as folder,
        LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=WORKER_LIMIT, **places) as cluster,
        Client(cluster) as client,
    ):
        store = Path(folder) / "cohort.zarr"
        sets = write_cohort(store, N_SAMPLES, N_LOCI)
        for call in methods(sets.select(list(sets)[:3])).values():  # so that every process has its kernels
            call(co.io.read_lazy(store))
        print("| Method | Matrix | GB | Seconds | A worker's peak | The client's working MB | Results, MB |")
        print("| --- " * 7 + "|")
        expected = measured(client, store, sets)
        if "faults" in parts:
            disturbed(client, store, sets, expected)
            interrupted_command(client, store, Path(folder) / "results")
        for part, shape in {"features": (N_SAMPLES, 10 * N_LOCI), "samples": (10 * N_SAMPLES, N_LOCI)}.items():
            if part in parts:
                measured(client, store, write_cohort(store, *shape))
        shutil.rmtree(store)
        if "convert" in parts:
            conversions(Path(folder))


if __name__ == "__main__":
    main()
