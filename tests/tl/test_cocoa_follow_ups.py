"""Profiles, regions and samples' signals, against plain loops."""

import numpy as np
import pandas as pd
import pytest
from helpers import assay, noise, plant, points
from numpy.testing import assert_allclose, assert_array_equal

import cisomics as co
from cisomics._stats.cocoa import follow_ups


def crowded(seed, width=1):
    """Loci at random places with gaps in their values, and a set whose regions overlap."""
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((20, 300)) < 0.3, np.nan, rng.normal(size=(20, 300)))
    adata = assay(values, points(rng.choice(3000, 300, replace=False), width=width), y=rng.normal(size=20))
    return adata, {"set": points(rng.integers(0, 3200, 25), width=rng.integers(1, 90, 25))}


def shares(adata, start, end):
    return (np.minimum(adata.var["end"], end) - np.maximum(adata.var["start"], start)).clip(0).to_numpy() / (
        end - start
    )


@pytest.mark.parametrize("seed", range(3))
def test_profile_bins_are_disjoint_and_fill_the_window(seed):
    adata, sets = crowded(seed)
    co.tl.cocoa(adata, sets, "y", weighting="pair", n_permutations=0)
    co.tl.cocoa_profile(adata, sets, width=700, n_bins=7, mirror=False)
    size, profile = np.abs(adata.varm["cocoa"][:, 0]), co.get.cocoa_profile(adata)
    starts = (sets["set"]["start"] + sets["set"]["end"] - 700) // 2  # some lie before the chromosome's start
    bins = (adata.var["start"].to_numpy() - starts.to_numpy()[:, None]) // 100
    assert_allclose(profile["score"], [size[np.nonzero(bins == step)[1]].mean() for step in range(7)])
    assert profile["position"].tolist() == list(range(-300, 301, 100))
    assert_allclose(profile["baseline"], size.mean())
    co.tl.cocoa_profile(adata, sets, width=700, n_bins=7)
    assert_allclose(co.get.cocoa_profile(adata)["score"], (profile["score"] + profile["score"].to_numpy()[::-1]) / 2)


@pytest.mark.parametrize("options", [{}, {"aggregate": "median", "weighting": "pair"}], ids=str)
def test_an_empty_bin_is_missing_and_spoils_no_other(options):
    adata = assay(np.random.default_rng(0).normal(size=(9, 4)), points([1000, 1100, 1101, 1300]), y=np.arange(9))
    adata.X[:, 2] = np.nan
    sets = {"near": points([1000]), "far": points([5], "chr9")}
    co.tl.cocoa(adata, sets, "y", n_permutations=0, **options)
    co.tl.cocoa_profile(adata, sets, width=500, n_bins=5)
    size = np.abs(adata.varm["cocoa"][:, 0])
    assert_allclose(co.get.cocoa_profile(adata, "near")["score"], [np.nan, np.nan, size[0], size[1], np.nan])
    assert co.get.cocoa_profile(adata, "far")["score"].isna().tolist() == [True] * 5


@pytest.mark.parametrize("width", [1, 30])
def test_regions_have_their_mean_and_its_quantile_for_each_targets_own_loci(width):
    adata, sets = crowded(0, width)
    adata.obs["partial"] = adata.obs["y"].where(np.arange(20) < 5)
    co.tl.cocoa(adata, sets, ["partial", "y"], absolute=False, n_permutations=0)
    co.tl.cocoa_regions(adata, sets)
    assert np.isnan(adata.varm["cocoa"]).sum(axis=0)[0] > 0
    for row in co.get.cocoa_regions(adata).itertuples():
        fcs = adata.varm["cocoa"][:, ["partial", "y"].index(row.target)]
        weights, fcs = shares(adata, row.start, row.end)[~np.isnan(fcs)], fcs[~np.isnan(fcs)]
        means = [np.average(own, weights=weights) for own in (fcs, abs(fcs))]
        assert (row.score, row.score_abs, row.n_loci) == pytest.approx((*means, (weights > 0).sum()))
        assert row.quantile_abs == pytest.approx((abs(fcs) <= means[1] + 1e-12).mean())
    assert (
        co.get.cocoa_regions(adata).groupby("target", sort=False).size().tolist()
        == co.get.cocoa(adata)["n_regions"].tolist()
    )


def test_top_regions_come_with_their_genes_and_may_be_none():
    adata, _, _ = noise()
    plant(adata, [1, 2, 8], 5)
    adata.var["gene"] = ["A", "B;C", "C", *adata.var_names[3:]]
    sets = {"some": points([1000, 8000, 20_000], width=1001), "none": points([5], "chr9")}
    genes = pd.DataFrame(
        {"gene": ["fwd", "rev"], "chromosome": "1", "start": [1500, 0], "end": [9e4, 9501], "strand": ["+", "-"]}
    )
    co.tl.cocoa(adata, sets, "y", n_permutations=0)
    co.tl.cocoa_regions(adata, sets, genes=genes)
    top = co.get.cocoa_top_regions(adata, cutoff=0.99)
    assert top[["genes", "nearest_gene", "distance"]].fillna("").to_numpy().tolist() == [
        ["B;C", "fwd", 0],
        ["", "rev", 500],
    ]
    for empty in (co.get.cocoa_top_regions(adata, "none"), co.get.cocoa_top_regions(adata, by="score", cutoff=99)):
        assert (len(empty), list(empty)) == (0, list(top))
    co.tl.cocoa_regions(adata, sets, "none", genes=genes)
    assert not len(co.get.cocoa_top_regions(adata))
    genes.attrs["genome"] = "hg19"
    with pytest.raises(ValueError, match="that of the genes is hg19"):
        co.tl.cocoa_regions(adata, sets, genes=genes)


def test_loci_are_the_top_n_with_samples_in_order_of_the_target():
    adata, sets = crowded(1)
    adata.obsm["table"] = adata.obs[["y"]].rename(columns={"y": "T-stage 1"})
    co.tl.cocoa(adata, sets, "table", n_permutations=0)
    co.tl.cocoa_regions(adata, sets)
    everything, top = co.get.cocoa_loci(adata), co.get.cocoa_loci(adata, n_loci=40)
    assert (everything.n_vars, top.n_vars) == (co.get.cocoa(adata)["n_loci"][0], 40)
    assert set(top.var_names) == set(everything.var["fcs"].abs().nlargest(40).index)
    assert_array_equal(top.X, adata[adata.obs["y"].sort_values(ascending=False).index, top.var_names].X)


@pytest.mark.parametrize("gap", [np.nan, 0.5])
@pytest.mark.parametrize("width", [1, 30])
def test_a_samples_signal_is_the_mean_of_the_regions_that_it_has(width, gap, monkeypatch):
    monkeypatch.setattr(follow_ups, "_SIGNAL_CELLS", 1)  # two passes
    adata, sets = crowded(2, width)
    adata.X[np.isnan(adata.X)] = gap
    with pytest.warns(UserWarning, match="1 of 2 sets hold no locus"):
        co.tl.cocoa_signal(adata, sets | {"none": points([5], "chr9")})
    weights, values = np.array([shares(adata, row.start, row.end) for row in sets["set"].itertuples()]), adata.to_df()
    if width == 1:
        expected = pd.concat([values.loc[:, own > 0].mean(axis=1) for own in weights], axis=1).mean(axis=1)
    else:
        expected = values.fillna(0) @ weights.sum(axis=0) / (values.notna() @ weights.sum(axis=0))
    signal = co.get.cocoa_signal(adata)
    assert_allclose(signal.X, np.column_stack([expected, np.full(20, np.nan)]))
    assert_allclose(signal.obs["mean_signal"], values.mean(axis=1))
    assert_array_equal(co.get.cocoa_signal(adata[::-2].copy()).X, signal.X[::-2])


def test_the_signal_is_ready_for_scanpy_and_for_saving(mdata, sets, tmp_path):
    import scanpy as sc

    described = co.RegionSets(sets, metadata=pd.DataFrame({"kind/of": "x", "size": 1.5}, list(sets)[:3]))
    mdata.obsm["X_umap"] = mdata.obs[["age", "age"]].to_numpy()
    co.tl.cocoa_signal(mdata, described)
    signal = co.get.cocoa_signal(mdata)
    assert signal.var.iloc[0][["n_regions", "kind_of", "size"]].tolist() == [150, "x", 1.5]
    assert_array_equal(signal.obsm["X_umap"][:, 0], signal.obs["age"])
    sc.pp.pca(signal, 3)
    signal.write(tmp_path / "signal.h5ad")


def test_of_many_sets_the_best_are_followed_up_and_a_rerun_removes_them(mdata, sets):
    co.tl.cocoa(mdata, sets, ["age", "subtype"], n_permutations=0)
    co.tl.cocoa_profile(mdata, sets)
    co.tl.cocoa_regions(mdata, sets, "background_01")
    names = co.get.cocoa_profile(mdata)["region_set"].unique()
    assert (len(names), set(names[:3])) == (20, {"polycomb_targets", "luminal_enhancers", "basal_enhancers"})
    with pytest.raises(KeyError, match=r"give it in `names` to `cisomics.tl.cocoa_regions`"):
        co.get.cocoa_top_regions(mdata, "background_02")
    with pytest.raises(ValueError, match="would overwrite the result"):
        co.tl.cocoa_profile(mdata, sets, key_added="cocoa")
    co.tl.cocoa(mdata, sets, "sex", n_permutations=0, key_added="other")
    assert len(co.get.cocoa_regions(mdata))
    co.tl.cocoa(mdata, sets, "sex", n_permutations=0)
    for get in (co.get.cocoa_profile, co.get.cocoa_regions):
        with pytest.raises(KeyError, match="first"):
            get(mdata)
