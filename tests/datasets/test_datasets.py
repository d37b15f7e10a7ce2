import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from helpers import DATASETS, REFERENCE, needs_real_data, needs_reference, tsv
from numpy.testing import assert_array_equal

import cisomics as co
from cisomics.datasets import _download
from cisomics.datasets._sources import SOURCES, Source


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A host on loopback: `files` maps its paths to their content, and `requests` records what was asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.requests.append(self.path)
            self.send_response(200 if self.path in host.files else 404)
            self.end_headers()
            self.wfile.write(host.files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.files, host.requests = {}, []
        monkeypatch.setattr(_download, "HOST", f"http://127.0.0.1:{host.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("CISOMICS_CACHE", str(tmp_path))
        monkeypatch.delenv("CISOMICS_DATA", raising=False)
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


def test_downloads_are_verified_and_cached(server, monkeypatch, tmp_path):
    source = Source("study", "maker/repo/abc/data", {"table.txt": hashlib.sha256(b"right").hexdigest()})
    monkeypatch.setattr(_download, "SOURCES", [source])
    with pytest.raises(OSError, match=r"404.*CISOMICS_DATA"):
        _download.fetch("study/table.txt")
    server.files["/maker/repo/abc/data/table.txt"] = b"wrong"
    with pytest.raises(ValueError, match="SHA256"):
        _download.fetch("study/table.txt")
    assert not list((tmp_path / "study").iterdir())

    server.files["/maker/repo/abc/data/table.txt"] = b"right"
    assert [_download.fetch("study/table.txt").read_bytes() for _ in range(2)] == [b"right"] * 2
    assert len(server.requests) == 3
    (tmp_path / "study/table.txt").write_bytes(b"damaged")
    assert _download.fetch("study/table.txt").read_bytes() == b"right"


def test_a_local_folder_is_never_written_to(server, monkeypatch, tmp_path):
    monkeypatch.setenv("CISOMICS_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="CISOMICS_DATA is set"):
        co.datasets.gbm()
    assert not server.requests
    assert not list(tmp_path.iterdir())


@needs_real_data
def test_real_loaders_through_the_download(server):
    for source in SOURCES:
        server.files |= {
            f"/{source.upstream}/{n}": (DATASETS / source.folder / n).read_bytes() for n in source.checksums
        }
    assert co.datasets.gbm().obs["sample_type"].value_counts().to_dict() == {"tumor": 251, "normal": 4}
    assert co.datasets.lscc()["phospho"].shape == (108, 4168)
    assert co.datasets.brca_chr1()[1].metadata["n_regions"].tolist() == [765, 559, 163, 116]
    assert co.datasets.cytobands("GRCh37").iloc[0].tolist() == ["chr1", 0, 2_300_000, "p36.33", "1p", "gneg"]
    assert len(co.datasets.cytobands("hg38")) == 862
    assert co.datasets.genes("hg19").loc["TSPAN6", ["chromosome", "start", "strand"]].tolist() == [
        "chrX",
        99883666,
        "-",
    ]
    assert all(_download.fetch(f"{source.folder}/{name}").exists() for source in SOURCES for name in source.checksums)


@needs_reference
def test_ovarian_genes_are_where_another_annotation_puts_them():
    ours = co.datasets.ovarian()["cna"].var
    theirs = tsv(REFERENCE / "iprofun", "ov_gene_positions", index_col=0, dtype={"chrom": str}).loc[ours.index]
    assert (ours["chromosome"].astype(str) == "chr" + theirs["chrom"]).all()
    assert ((ours["start"] < theirs["end"]) & (theirs["start"] < ours["end"])).all()


@pytest.mark.parametrize("sizes", [{"n_samples": 20, "n_genes": 20, "n_normals": 0}, {"n_samples": 33, "n_genes": 101}])
def test_simulation_is_seeded_and_well_formed(sizes):
    (first, sets), (again, _), (other, _) = (co.datasets.simulate(**sizes, rng=seed) for seed in (1, 1, 2))
    for name, own in first.mod.items():
        assert_array_equal(own.X, again[name].X)
        assert not np.array_equal(own.X, other[name].X)
        assert own.var_names.is_unique
        assert {"gene", "chromosome", "start", "end"} <= set(own.var)
    assert 0 <= np.nanmin(first["methylation"].X) < np.nanmax(first["methylation"].X) <= 1
    assert sets.genome == first.uns["genome"]
