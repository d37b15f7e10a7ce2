"""Opening stores lazily, converting tables to Zarr, and the command on a cluster."""

import gc
import socket
from types import SimpleNamespace

import anndata
import mudata
import numpy as np
import pandas as pd
import pytest
from helpers import FORMATS, all_tables, assay, assert_same_tables, run_all, tsv
from numpy.testing import assert_array_equal
from scipy import sparse

import cisomics as co
from cisomics import _limits
from cisomics._blocks import is_lazy
from cisomics._cli import cluster, main
from cisomics.io import _delimited, _table

pytestmark = pytest.mark.filterwarnings("ignore:::zarr", "ignore:::anndata", "ignore:.*zarr")


@pytest.mark.parametrize("store", ["h5mu", "zarr"])
def test_a_cohort_opens_lazily_and_is_saved_with_its_results(mdata, sets, fitted, tmp_path, store):
    mdata["cna"].X, mdata["rna"].X = sparse.csr_matrix(mdata["cna"].X), sparse.csc_matrix(mdata["rna"].X)
    mdata["protein"].layers["copy"] = mdata["protein"].X
    getattr(mdata, f"write_{store}")(tmp_path / f"cohort.{store}")
    opened = co.io.read_lazy(tmp_path / f"cohort.{store}")
    assert list(opened.mod) == list(mdata.mod)
    assert all(is_lazy(own.X) for own in opened.mod.values())
    assert is_lazy(opened["protein"].layers["copy"])
    pd.testing.assert_frame_equal(opened.obs, getattr(mudata, f"read_{store}")(tmp_path / f"cohort.{store}").obs)
    getattr(run_all(opened, sets), f"write_{store}")(tmp_path / f"results.{store}")
    for read in (co.io.read_lazy, getattr(mudata, f"read_{store}")):
        assert_same_tables(all_tables(read(tmp_path / f"results.{store}")), all_tables(fitted), rtol=1e-9)


@pytest.mark.parametrize(("store", "error"), [("h5mu", OSError), ("zarr", ValueError)])
def test_the_source_is_not_written_over(mdata, tmp_path, store, error):
    getattr(mdata, f"write_{store}")(path := tmp_path / f"cohort.{store}")
    opened = co.io.read_lazy(path)
    co.pp.filter_missing(opened, max_missing=0)
    gc.collect()
    with pytest.raises(error):
        getattr(opened, f"write_{store}")(path)
    assert_array_equal(getattr(mudata, f"read_{store}")(path)["methylation"].X, mdata["methylation"].X)


@pytest.mark.parametrize(
    "write",
    [
        lambda own, path: own.write_zarr(path),
        lambda own, path: own[:5].copy().write_zarr(str(path)),
        lambda own, path: own["rna"].write_zarr(path),
        lambda own, path: own["rna"].write_zarr(path.parent),
        lambda own, path: mudata.write_zarr(path, own),
    ],
)
def test_no_copy_or_writer_empties_an_open_zarr_folder(mdata, tmp_path, write):
    mdata.write_zarr(path := tmp_path / "cohort.zarr")
    copy = co.io.read_lazy(path).copy()
    with pytest.raises(ValueError, match="would destroy them"):
        write(copy, path)
    assert_array_equal(mudata.read_zarr(path)["rna"].X, mdata["rna"].X)


def test_a_store_is_free_once_nothing_reads_it(tmp_path):
    assay(np.ones((4, 5))).write_zarr(path := tmp_path / "x.zarr")
    co.io.read_lazy(path).to_memory()[:2].copy().write_zarr(path)
    assert anndata.read_zarr(path).shape == (2, 5)


def test_a_store_that_was_replaced_is_not_read(tmp_path):
    assay(np.ones((4, 5))).write_zarr(tmp_path / "x.zarr")
    opened = co.io.read_lazy(tmp_path / "x.zarr")
    (tmp_path / "x.zarr").rename(tmp_path / "moved.zarr")
    assay(np.eye(5)[:4]).write_zarr(tmp_path / "x.zarr")
    with pytest.raises(OSError, match="changed or removed"):
        co.tl.pca(opened)


def test_what_is_no_store_is_named(tmp_path, save):
    with pytest.raises(FileNotFoundError, match="no file"):
        co.io.read_lazy(tmp_path / "absent.h5mu")
    with pytest.raises(ValueError, match="convert_matrix"):
        co.io.read_lazy(save("id\tS1\nA\t1\n"))
    with pytest.raises(ValueError, match="cannot be read"):
        co.io.read_lazy(tmp_path)
    assay(np.ones((40, 50))).write(path := tmp_path / "cut.h5ad")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(ValueError, match="damaged or cut off"):
        co.io.read_lazy(path)


def same_assay(converted, read):
    assert is_lazy(converted.X)
    assert_array_equal(converted.X.compute(), read.X, strict=True)
    for name in filter(None, read.layers):
        assert_array_equal(converted.layers[name].compute(), read.layers[name])
    for axis in ("obs", "var"):
        own, plain = (getattr(one, axis).astype(object).fillna("").astype(str) for one in (converted, read))
        assert own.to_dict("split") == plain.to_dict("split")
    assert dict(converted.uns) == dict(read.uns)


@pytest.mark.filterwarnings("ignore:.*summary rows", "ignore:The files differ")
def test_tables_past_the_memory_convert_part_by_part(tmp_path, monkeypatch):
    rng, paths = np.random.default_rng(0), [tmp_path / "a.tsv", tmp_path / "b.csv.gz"]
    for path, step in zip(paths, (1, -2), strict=True):
        table = pd.DataFrame(rng.random((9000, 6)).round(3)).add_prefix(path.name[0]).rename(index="cg{:08d}".format)
        table = table.mask(table < 0.02).rename(index={"cg00004001": "Total"})
        table[::step].to_csv(path, sep="\t" if step == 1 else ",")
    expected = [co.io.read_matrix(own, dtype="float32") for own in (paths[0], paths)]
    monkeypatch.setattr(_delimited, "_BLOCK", 20_000)
    monkeypatch.setattr(_table, "_CELLS_OF_A_PART", 5000)
    monkeypatch.setattr(_limits.psutil, "virtual_memory", lambda: SimpleNamespace(total=50_000))
    with pytest.raises(ValueError, match="convert_matrix"):
        co.io.read_matrix(paths[0])
    for place, own in enumerate((paths[0], paths)):
        same_assay(co.io.convert_matrix(own, tmp_path / "new" / f"{place}.zarr", dtype="float32"), expected[place])
    assert_array_equal(anndata.read_zarr(tmp_path / "new" / "0.zarr").X, expected[0].X)


@pytest.mark.filterwarnings("ignore")
def test_every_layout_converts_as_it_reads(tmp_path):
    n_converted = 0
    for place, path in enumerate(sorted(FORMATS.rglob("*"))):
        try:
            read = co.io.read_matrix(path)
        except (ValueError, KeyError, OSError):
            continue
        same_assay(co.io.convert_matrix(path, tmp_path / f"{place}.zarr"), read)
        n_converted += 1
    assert n_converted > 10


def test_a_failed_conversion_leaves_nothing_and_replaces_nothing(tmp_path, save):
    with pytest.raises(ValueError, match="not a number"):
        co.io.convert_matrix(save("id\tS1\tS2\nA\t1\t2\nB\t3\t4 5\n"), tmp_path / "x.zarr")
    assert [path.name for path in tmp_path.iterdir()] == ["table.txt"]
    kept = save("mine", "x.zarr/notes.txt")
    with pytest.raises(FileExistsError, match="exists already"):
        co.io.convert_matrix(save("id\tS1\tS2\nA\t1\t2\n"), kept.parent)
    assert kept.read_text() == "mine"


@pytest.mark.filterwarnings("ignore:The probes of")
def test_the_command_gives_the_same_tables_on_a_cluster(mdata, client, tmp_path, capsys):
    for name in ("methylation", "rna"):
        own = mdata[name]
        own.var[["gene"]].join(own.to_df().T).to_csv(tmp_path / f"{name}.tsv", sep="\t")
    mdata.obs[["sample_type"]].to_csv(tmp_path / "samples.tsv", sep="\t")
    assert main(["convert", str(tmp_path / "methylation.tsv"), "--out", str(tmp_path / "methylation.zarr")]) == 0
    assert "80 samples" in capsys.readouterr().out
    others = ["--rna", tmp_path / "rna.tsv", "--samples", tmp_path / "samples.tsv"]
    address = ["--scheduler", client.scheduler.address]
    runs = {
        "plain": ["--methylation", tmp_path / "methylation.tsv", *others],
        "converted": ["--methylation", tmp_path / "methylation.zarr", *others, *address],
        "stored": [tmp_path / "plain" / "cohort.h5mu", *address],
        "threads": ["--methylation", tmp_path / "methylation.tsv", *others, "--scheduler", "threads"],
    }
    for name, arguments in runs.items():
        assert main(["run", *map(str, arguments), "--out", str(tmp_path / name)]) == 0
        tables = [
            {table: tsv(tmp_path / own, table) for table in ("methylmix", "dm_values")} for own in (name, "plain")
        ]
        assert_same_tables(*tables, rtol=1e-6)
        assert (
            co.get.dm_values(mudata.read_h5mu(tmp_path / name / "cohort.h5mu")).n_vars
            == len(tables[0]["dm_values"])
            > 0
        )


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert main(["run", "cohort.h5mu", "--scheduler", address, "--out", str(tmp_path / "out")]) == 1
    assert "no Dask scheduler answers" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
