"""Dask-backed modalities give what those in memory do, on any scheduler and however they are chunked."""

import os
import signal
import threading
import time

import cloudpickle
import dask
import dask.array as da
import matplotlib.pyplot as plt
import numpy as np
import planted
import pytest
from helpers import (
    all_tables,
    assay,
    assert_same_tables,
    evidence_path,
    evidence_tables,
    follow_up,
    follow_up_tables,
    noise,
    run_all,
    subtype_path,
    subtype_tables,
)
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import cisomics as co
from cisomics import _blocks
from cisomics._blocks import Matrix, is_lazy, scheduled


def lazy(data, chunks=(-1, 500)):
    for own in getattr(data, "mod", {"": data}).values():
        own.X = da.from_array(own.X, chunks=chunks)
    return data


@pytest.fixture
def narrow(monkeypatch):
    monkeypatch.setattr(_blocks.matrix, "MAX_BLOCK_FEATURES", 37)


@pytest.mark.parametrize("seed", range(20))
def test_any_selection_of_any_chunks_reads_as_numpy_does(seed, narrow):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 9, rng.integers(1, [12, 200])).astype(rng.choice(["f4", "f8", "i1"]))
    cuts = [np.sort(rng.integers(0, size + 1, rng.integers(0, 6))) for size in values.shape]
    chunks = [tuple(np.diff([0, *own, size]).tolist()) for own, size in zip(cuts, values.shape, strict=True)]
    source = da.from_array(values, chunks=chunks)
    source = source.map_blocks(sparse.csr_matrix, dtype=values.dtype) if seed % 4 == 0 else source
    rows, columns = rng.integers(0, len(values), 7), rng.integers(-1, values.shape[1], rng.integers(0, 150))
    expected = np.where(columns >= 0, values[rows][:, columns], np.nan)
    matrix = Matrix.of(source).select(rows=rows).padded(columns)
    assert_array_equal(matrix.read(), expected)
    doubled = matrix.transformed(lambda block, _: np.multiply(block, 2, out=block), n_jobs=2, label="")
    assert_array_equal(np.asarray(doubled), 2 * expected)
    assert_array_equal(matrix.in_memory().read(), expected)


@pytest.mark.parametrize(("chunks", "scheduler"), [((7, 50), "threads"), ((13, -1), "synchronous"), (-1, "threads")])
def test_the_three_methods_ignore_chunks(mdata, sets, fitted, chunks, scheduler):
    with dask.config.set(scheduler=scheduler):
        assert_same_tables(all_tables(run_all(lazy(mdata, chunks), sets)), all_tables(fitted), rtol=1e-9)
    assert is_lazy(mdata["methylation"].X)
    states = mdata["methylation"].layers["methylmix"]
    assert is_lazy(states)
    assert_array_equal(states.compute(), fitted["methylation"].layers["methylmix"], strict=True)


def test_every_tool_on_a_cluster(mdata, sets, fitted, followed, client, tmp_path):
    mdata.write(tmp_path / "cohort.h5mu")

    def opened():
        return co.io.read_lazy(tmp_path / "cohort.h5mu")

    def n_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = n_done()
    assert_same_tables(all_tables(run_all(opened(), sets)), all_tables(fitted), rtol=1e-9)
    assert n_done() > before
    assert_same_tables(evidence_tables(evidence_path(opened(), sets)), evidence_tables(followed), rtol=1e-6)
    assert_same_tables(follow_up_tables(follow_up(opened(), sets)), follow_up_tables(follow_up(mdata, sets)), rtol=1e-7)
    cancers = planted.cancers(3, 30, 6)
    found = subtype_tables(subtype_path(lazy(cancers.copy(), (40, 25))))
    assert_same_tables(found, subtype_tables(subtype_path(cancers)), rtol=1e-6)


def test_persisted_and_sliced_arrays_and_plots(mdata, sets, fitted, client):
    for own in lazy(mdata, (30, 2000)).mod.values():
        own.X = own.X.persist()
    run_all(mdata, sets)
    assert_same_tables(all_tables(mdata), all_tables(fitted), rtol=1e-9)
    driver = co.get.dm_values(fitted[:, ::2]).var_names[0]
    assert co.get.methylmix_samples(mdata[:, ::2], driver).equals(co.get.methylmix_samples(fitted[:, ::2], driver))
    drawn = [co.pl.methylmix_heatmap(own).images[0].get_array() for own in (mdata, fitted)]
    plt.close("all")
    assert_array_equal(*drawn)


def test_dasks_pool_of_processes():
    adata = assay(np.random.default_rng(0).integers(0, 9, (5, 30)).astype(float))
    with dask.config.set(scheduler="processes", num_workers=1):
        assert_array_equal(Matrix.of(lazy(adata.copy(), (2, 7)).X).read(), adata.X)


def prepare(mdata):
    """Every step that walks features, one upon the other. Return the matrices made."""
    beta, rna = mdata["methylation"], mdata["rna"]
    beta.X, rna.X = beta.X * 100, np.round(2 ** (rna.X + 4))
    co.pp.to_beta(mdata, "percent")
    co.pp.filter_missing(mdata, max_missing=0.02)
    co.pp.filter_probes(mdata, exclude=beta.var_names[:3])
    co.pp.impute_knn(mdata, max_values=100_000)
    co.pp.combat(mdata, "sex", covariates="age", mod="methylation")
    co.pp.log_transform(mdata)
    co.pp.rank_normalize(mdata)
    twice = beta[:, :40].copy()
    twice.var_names = [f"cg{i % 30:08d}_TC2{i // 30}" for i in range(40)]
    co.pp.average_replicates(twice)
    joined = co.pp.remove_center_effect({"a": rna[:50].copy(), "b": rna[40:, 5:].copy()})
    co.tl.pca(mdata, 3)
    made = [own.X for own in (beta, rna, twice, joined, co.pp.cluster_probes(mdata))]
    return made, [beta.obsm["X_pca"], beta.varm["PCs"], co.pp.batch_check(mdata, "sex")["f"]]


@pytest.mark.filterwarnings("ignore:Samples .* are not corrected")
def test_preprocessing_on_a_cluster_stays_lazy(mdata, client):
    (found, small), (expected, expected_small) = prepare(lazy(mdata.copy(), (30, 700))), prepare(mdata)
    assert all(map(is_lazy, found))
    for own, plain in zip(found + small, expected + expected_small, strict=True):
        assert_allclose(np.asarray(own), plain, atol=1e-9)


def test_what_all_tasks_share_does_not_grow_with_the_features(monkeypatch):
    sizes, walk = {}, scheduled.results

    def measured(matrix, blocks, work, given, **options):
        sizes.setdefault(options["label"], []).append(len(text := cloudpickle.dumps(work)))
        assert b"numba" not in text  # a kernel that is sent along is compiled again on every worker
        return walk(matrix, blocks, work, given, **options)

    monkeypatch.setattr(scheduled, "results", measured)
    for n_genes in (150, 1500):
        mdata, sets = co.datasets.simulate(n_samples=40, n_genes=n_genes)
        co.tl.cocoa(lazy(mdata), sets, "age", n_permutations=20)
        co.tl.cocoa_signal(mdata, sets)
        co.tl.methylmix(mdata)
        co.tl.survival(mdata, mod="rna", time="time", event="event")
        co.tl.centroids(mdata, "subtype", mod="rna")
        co.pp.cluster_probes(mdata)
    assert len(sizes) > 10
    assert all(max(own[len(own) // 2 :]) < max(own[: len(own) // 2]) + 200 for own in sizes.values())


def test_a_killed_worker_changes_nothing(client, narrow, tmp_path):
    adata, sets, _ = noise()
    expected = co.tl.cocoa(adata, sets, "y", n_permutations=50, copy=True)

    def die_on_the_second_visit(chunk, block_id):
        for visit in ("first", "second") if block_id == (0, 3) else ():
            if not (mark := tmp_path / visit).exists():
                mark.touch()
                if visit == "second":
                    os.kill(os.getpid(), signal.SIGKILL)
                break
        return chunk

    workers = set(client.nthreads())
    adata.X = lazy(adata).X.map_blocks(die_on_the_second_visit, meta=np.empty((0, 0)))
    co.tl.cocoa(adata, sets, "y", n_permutations=50)
    assert workers - set(client.nthreads())
    assert_same_tables({"": co.get.cocoa(adata)}, {"": co.get.cocoa(expected)}, rtol=1e-9)


def test_an_interrupt_keeps_the_earlier_result_and_frees_the_cluster(client, narrow, tmp_path):
    adata = assay(np.random.default_rng(0).random((20, 4000)))
    co.tl.methylmix(adata, reference=None)
    earlier = co.get.methylmix(adata), adata.layers["methylmix"]

    def slowly(chunk, block_id):
        (tmp_path / str(block_id[1])).touch()
        time.sleep(0.2)
        return chunk

    def interrupt():
        while not any(tmp_path.iterdir()):
            time.sleep(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    adata.X = lazy(adata, (-1, 37)).X.map_blocks(slowly, meta=np.empty((0, 0)))
    threading.Thread(target=interrupt, daemon=True).start()
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        co.tl.methylmix(adata, reference=None, max_states=2)
    signal.signal(signal.SIGINT, handler)
    assert co.get.methylmix(adata).equals(earlier[0])
    assert adata.layers["methylmix"] is earlier[1]
    while any(client.processing().values()):
        time.sleep(0.05)
    assert len(list(tmp_path.iterdir())) < 20 < adata.X.numblocks[1]


def test_an_error_on_a_worker_reaches_the_user(client):
    adata = lazy(assay(np.random.default_rng(0).random((20, 30)), sex=["f", "m"] * 10))
    with pytest.raises(ValueError, match="for features of labels or of two values"):
        co.tl.association(adata, None, "sex", test="fisher")
