import anndata
import mudata
import numpy as np
import pytest
from helpers import assay, points
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import cisomics as co
from cisomics import _blocks


@pytest.mark.parametrize("shape", [(20, 300), (60, 9)])
@pytest.mark.parametrize("kind", ["dense", "sparse", "backed"])
def test_pca_is_scanpys(shape, kind, tmp_path, monkeypatch):
    import scanpy as sc

    monkeypatch.setattr(_blocks.matrix, "MAX_BLOCK_FEATURES", 37)
    ours = assay(np.random.default_rng(0).random(shape) + 100)
    sc.pp.pca(theirs := ours.copy(), n_comps=5, dtype="float64")
    ours.X = sparse.csr_matrix(ours.X) if kind == "sparse" else ours.X
    if kind == "backed":
        ours.write(tmp_path / "a.h5ad")
        ours = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    co.tl.pca(ours, 5)
    assert_allclose(ours.obsm["X_pca"], theirs.obsm["X_pca"], atol=1e-9)
    assert_allclose(ours.varm["PCs"], theirs.varm["PCs"], atol=1e-9)
    for name in ("variance", "variance_ratio"):
        assert_allclose(ours.uns["pca"][name], theirs.uns["pca"][name], rtol=1e-9)


def test_pca_takes_the_tumours_and_a_gap_as_the_mean():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((15, 30)) < 0.1, np.nan, rng.random((15, 30)))
    values[:, 1] = np.nan
    adata = assay(values, sample_type=["normal"] * 3 + ["tumor"] * 12)
    co.tl.pca(adata, mask_var=np.arange(30) > 0, key_added="own")
    used = values[3:, 2:]
    left, singular, _ = np.linalg.svd(np.nan_to_num(used - np.nanmean(used, axis=0)), full_matrices=False)
    assert_allclose(np.abs(adata.obsm["own"][3:]), np.abs(left * singular)[:, :11], atol=1e-9)
    assert np.isnan(adata.obsm["own"][:3]).all()
    assert_array_equal(adata.varm["own"][:2], 0)


def test_mofa_finds_planted_factors_whatever_the_order_of_samples_and_modalities(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    factors, assays, weights = rng.standard_normal((60, 2)), {}, {}
    for name, n_features in (("rna", 30), ("atac", 50), ("cna", 40)):
        weights[name] = rng.standard_normal((n_features, 2))
        whole = assay(factors @ weights[name].T + rng.normal(0, 0.3, (60, n_features)), points(range(n_features)))
        assays[name] = whole[rng.permutation(60)[: 60 if name == "rna" else 50]].copy()
    mdata = co.io.cohort(assays, samples=assay(factors, sample_type=["normal"] * 2 + ["tumor"] * 58).obs)
    drawn = np.random.get_state()[1].copy()  # noqa: NPY002
    co.tl.mofa(mdata, 2, mask_var={"atac": np.arange(50) >= 5})
    assert_array_equal(np.random.get_state()[1], drawn)  # noqa: NPY002
    assert (capsys.readouterr().out, list(tmp_path.iterdir())) == ("", [])

    def explained(truth, found):
        centred = truth - truth.mean(axis=0)
        return 1 - np.linalg.lstsq(found - found.mean(axis=0), centred)[1].sum() / (centred**2).sum()

    mdata.write("cohort.h5mu")
    mdata = mudata.read_h5mu("cohort.h5mu")
    found = mdata.obsm["X_mofa"][mdata.obs_names.argsort()]
    assert np.isnan(found[:2]).all()
    assert explained(factors[2:], found[2:]) > 0.98
    for name, own in mdata.mod.items():
        assert explained(weights[name][5:], own.varm["LFs"][5:]) > 0.95
    assert_array_equal(mdata["atac"].varm["LFs"][:5], 0)
    co.tl.cocoa(mdata, {"a": points([9])}, loadings="LFs", mod="atac", min_regions=1)
    assert_allclose(co.get.cocoa(mdata, mod="atac")["score"], np.abs(mdata["atac"].varm["LFs"][9]))
