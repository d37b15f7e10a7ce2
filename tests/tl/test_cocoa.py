"""COCOA's behaviour: calibration, resolution, and the choice of samples and targets."""

import numpy as np
import pandas as pd
import pytest
from helpers import assay, noise, plant, points
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import cisomics as co
from cisomics._stats.cocoa import tails


def test_null_pvalues_are_uniform_down_to_a_thousandth():
    # Further permutations stand in for 20,000 observed null scores a set, which no quick loop could give.
    shares = []
    for seed in range(6):
        adata, sets, _ = noise(n_samples=60, n_loci=600, n_sets=6, seed=seed)
        co.tl.cocoa(adata, sets, "y", n_permutations=25_000, rng=seed)
        null = co.get.cocoa_null(adata, "y").to_numpy()
        highest = np.sort(null[:, 5000:], axis=1)[:, -1500:]
        for fit in np.split(null[:, :5000], 5, axis=1):
            pvalues = tails.log_pearson3_pvalue(highest, fit[:, None])
            shares.append([(pvalues <= level).sum(axis=1).mean() / 20_000 / level for level in (0.05, 0.01, 0.001)])
    assert_allclose(np.mean(shares, axis=0)[:2], 1, atol=0.2)
    assert 0.7 < np.mean(shares, axis=0)[2] < 1.4


@pytest.mark.parametrize("options", [{}, {"absolute": False}, {"aggregate": "median"}], ids=str)
def test_both_tests_are_calibrated_under_the_null(options):
    adata, sets, _ = noise(n_loci=1500, n_sets=8, set_size=30)
    adata.obsm["random"] = np.random.default_rng(1).normal(size=(40, 120))
    co.tl.cocoa(adata, sets, "random", n_components=120, n_permutations=99, min_regions=1, **options)
    table = co.get.cocoa(adata)
    for column in ("pvalue", "pvalue_specific"):
        assert 0.02 < (table[column] <= 0.05).mean() < 0.085
        assert 0.42 < table[column].mean() < 0.58


def test_random_sets_are_not_significant_under_a_genome_wide_effect():
    adata, sets, _ = noise(n_sets=200)
    plant(adata, slice(None), np.random.default_rng(2).normal(size=adata.n_vars))
    co.tl.cocoa(adata, sets, "y", n_permutations=200)
    table = co.get.cocoa(adata)
    assert (table["padj"] < 0.05).all()
    assert not table["significant"].any()


@pytest.mark.parametrize(("n_loci", "absolute"), [(20_000, True), (20_000, False), (150_000, True)])
def test_one_planted_set_among_two_thousand(n_loci, absolute):
    adata, sets, members = noise(n_samples=100 if n_loci < 1e5 else 30, n_loci=n_loci, n_sets=2001)
    plant(adata, members["set7"])
    co.tl.cocoa(adata, sets, "y", absolute=absolute)
    assert co.get.cocoa(adata).query("significant")["region_set"].tolist() == ["set7"]


@pytest.mark.parametrize("size", [1, 3, 30])
def test_a_stronger_effect_does_not_lose_its_significance(size):
    adata, sets, members = noise(n_samples=60, n_loci=500, n_sets=1)
    plant(adata, members["set0"], size)
    co.tl.cocoa(adata, sets, "y")
    assert co.get.cocoa(adata)["pvalue"][0] < 1e-6


def test_specificity_is_the_share_of_rotations_with_as_high_a_t_statistic():
    adata, sets, members = noise(n_loci=200, n_sets=30, set_size=20)
    co.tl.cocoa(adata, sets, "y", min_regions=1, n_permutations=10)
    size = adata.to_df().corrwith(adata.obs["y"]).abs().to_numpy()
    rotated = [
        stats.ttest_1samp([np.roll(size, shift)[loci] for shift in range(200)], size.mean(), axis=1).statistic
        for loci in members.values()
    ]
    assert_allclose(co.get.cocoa(adata)["pvalue_specific"], [np.mean(row >= row[0]) for row in rotated])


def test_dense_loci_do_not_make_a_set_specific():
    rng = np.random.default_rng(0)
    positions = np.r_[np.arange(2000) * 1000, 3_000_000 + np.arange(2000) * 20]
    adata = assay(rng.normal(size=(30, 4000)) * np.repeat([3, 1], 2000), points(positions), y=rng.normal(size=30))
    sets = {f"isolated{i}": points(rng.choice(positions[:2000], 100, replace=False)) for i in range(40)}
    co.tl.cocoa(adata, sets, "y", n_permutations=10)
    assert (co.get.cocoa(adata)["pvalue_specific"] < 0.05).mean() < 0.2


def test_default_tail_counts_and_beyond_the_count_is_pearson_three_on_log_scores():
    adata, sets, members = noise(n_sets=5)
    plant(adata, members["set0"], 0.3)
    co.tl.cocoa(adata, sets, "y", n_permutations=150)
    table, null = co.get.cocoa(adata), co.get.cocoa_null(adata, "y").to_numpy()
    expected = ((null >= table[["score"]].to_numpy()).sum(axis=1) + 1) / 151
    assert (expected == 1 / 151).tolist() == [True, False, False, False, False]
    logs = np.log(null[0])
    skew = max(stats.skew(logs, bias=False), 0.01)
    expected[0] = stats.pearson3.sf(np.log(table["score"][0]), skew, logs.mean(), logs.std(ddof=1))
    assert_allclose(table["pvalue"], expected, rtol=1e-6)
    assert_allclose(table["padj"], stats.false_discovery_control(expected), rtol=1e-6)


def test_six_samples_cannot_give_a_tiny_pvalue():
    adata, sets, members = noise(n_samples=6)
    adata.obs["y"] = [0, 0, 0, 1, 1, 1]
    plant(adata, members["set0"], 50)
    co.tl.cocoa(adata, sets, "y")
    assert co.get.cocoa(adata)["pvalue"].min() > 0.06  # 2 of the 20 labellings are this extreme


def test_strata_remove_a_batch_effect():
    adata, sets, _ = noise()
    adata.obs["batch"] = np.repeat(["a", "b"], 20)
    adata.obs["y"] += 5 * (adata.obs["batch"] == "b")
    adata.X[20:] += np.random.default_rng(3).normal(0, 2, adata.n_vars)
    co.tl.cocoa(adata, sets, "y", n_permutations=200)
    co.tl.cocoa(adata, sets, "y", n_permutations=200, strata="batch", key_added="within")
    assert (co.get.cocoa(adata)["padj"] < 0.05).all()
    assert not (co.get.cocoa(adata, key="within")["padj"] < 0.05).any()


@pytest.mark.parametrize("metric", ["cov", "pearson", "spearman"])
def test_contributions_use_the_samples_where_both_are_present(metric):
    adata, sets, _ = noise(n_loci=300)
    rng = np.random.default_rng(4)
    adata.X = adata.X.round(1)
    adata.X[rng.random(adata.shape) < np.linspace(0, 0.8, 300)] = np.nan
    adata.obs["partial"] = np.where(rng.random(40) < 0.2, np.nan, rng.normal(size=40).round())
    co.tl.cocoa(adata, sets, ["partial", "y"], metric=metric, n_permutations=0)
    for column, target in enumerate(["partial", "y"]):
        y = adata.obs[target]
        expected = adata.to_df().apply(lambda x, y=y: x.cov(y) if metric == "cov" else x.corr(y, method=metric))
        assert_allclose(adata.varm["cocoa"][:, column], expected, atol=1e-12)


def test_undefined_loci_are_dropped_and_counted():
    adata, sets, members = noise()
    blank, constant, infinite, *rest = members["set0"]
    adata.X[:, blank], adata.X[:, constant], adata.X[3, infinite] = np.nan, 0.1, np.inf
    co.tl.cocoa(adata, sets, "y", metric="pearson", n_permutations=20)
    row = co.get.cocoa(adata).iloc[0]
    assert (row["n_loci"], row["n_regions"], adata.uns["cocoa"]["params"]["n_loci_undefined"]) == (97, 97, 3)
    assert row["score"] == pytest.approx(np.abs(adata.varm["cocoa"][rest]).mean())


def test_small_and_uncovered_sets_keep_their_rows():
    adata, sets, _ = noise(n_sets=1)
    mixed = {"elsewhere": points([5], "chr9"), "small": points([0, 1000]), "empty": points([]), "full": sets["set0"]}
    co.tl.cocoa(adata, mixed, "y", n_permutations=20)
    table = co.get.cocoa(adata)
    assert table["n_regions"].tolist() == [0, 2, 0, 100]
    assert table["score"].notna().tolist() == [False, True, False, True]
    assert table["pvalue"].notna().tolist() == table["padj_specific"].notna().tolist() == [False, False, False, True]


def test_warns_when_nothing_can_be_tested():
    adata, _, _ = noise()
    with pytest.warns(UserWarning, match="chromosome names"):
        co.tl.cocoa(adata, {"a": points([5], "NC_000001")}, "y")
    with pytest.warns(UserWarning, match="min_regions"):
        co.tl.cocoa(adata, {"a": points([0])}, "y")


@pytest.mark.parametrize(
    ("widths", "expected"), [([2], ("cov", "region")), ([1, 1, 90], ("cov", "region")), ([90], ("pearson", "overlap"))]
)
def test_defaults_follow_the_width_of_most_loci(widths, expected):
    adata, sets, _ = noise()
    adata.var["end"] = adata.var["start"] + np.resize(widths, adata.n_vars)
    co.tl.cocoa(adata, sets, "y", n_permutations=0)
    params = adata.uns["cocoa"]["params"]
    assert (params["metric"], params["weighting"]) == expected


def test_simulated_programs_are_found_in_the_tumours(fitted):
    hits = co.get.cocoa(fitted).query("significant")
    truth = fitted.uns["truth"]["cocoa"]
    assert set(truth.itertuples(index=False)) <= set(zip(hits["region_set"], hits["target"], strict=True))
    assert set(hits["region_set"]) == set(truth["region_set"])
    assert len(fitted["methylation"].uns["cocoa"]["params"]["samples"]) == 70


@pytest.mark.parametrize(
    ("target", "mask", "n_used"), [("sample_type", None, 80), ("X_pca", None, 80), ("age", "old", None)]
)
def test_normals_are_used_only_when_asked_for(mdata, sets, target, mask, n_used):
    mdata["methylation"].obsm["X_pca"] = np.random.default_rng(0).normal(size=(80, 12))
    mdata.obs["old"] = mdata.obs["age"] > 55
    co.tl.cocoa(mdata, sets, target, mask_obs=mask, n_permutations=0)
    assert len(mdata["methylation"].uns["cocoa"]["params"]["samples"]) == (n_used or mdata.obs["old"].sum())
    if target == "X_pca":
        assert co.get.cocoa(mdata)["target"].unique().tolist() == [f"PC{i + 1}" for i in range(10)]


def test_mofa_factors_and_loadings_are_read_from_the_mudata_by_name(mdata, sets):
    mdata = co.io.cohort(
        {"rna": mdata["rna"][::-1], "methylation": mdata["methylation"]}, samples=mdata.obs, genome="simulated"
    )
    mdata.obsm["X_mofa"] = mdata.obs[["age", "purity"]].to_numpy()
    co.tl.cocoa(mdata, sets, "X_mofa", mask_obs=mdata.obs["sample_type"] == "tumor", n_permutations=20)
    co.tl.cocoa(mdata, sets, ["age", "purity"], n_permutations=20, key_added="named")
    factors, named = co.get.cocoa(mdata), co.get.cocoa(mdata, key="named")
    assert factors["target"].unique().tolist() == ["Factor1", "Factor2"]
    pd.testing.assert_frame_equal(factors.drop(columns="target"), named.drop(columns="target"))

    mdata.varm["LFs"] = np.vstack([np.full((mdata["rna"].n_vars, 2), 99), mdata["methylation"].varm["named"]])
    co.tl.cocoa(mdata, sets, loadings="LFs")
    loadings = co.get.cocoa(mdata)
    assert_allclose(loadings["score"], named["score"])
    assert loadings["region_set"][loadings["z_specific"][:40].idxmax()] == "polycomb_targets"
    assert loadings["pvalue"].isna().all()
    assert_array_equal(loadings["significant"], loadings["padj_specific"] < 0.05)


@pytest.mark.parametrize("stacking", [("rna", "methylation"), ("methylation", "rna")])
def test_mofa_loadings_are_found_however_muon_stacked_them(mdata, sets, stacking):
    mdata = co.io.cohort({name: mdata[name] for name in ("rna", "methylation")}, genome="simulated")
    rng = np.random.default_rng(0)
    fitted = {name: rng.random(own.n_vars) < 0.9 for name, own in mdata.mod.items()}
    loadings = {name: rng.normal(size=(own.n_vars, 2)) * fitted[name][:, None] for name, own in mdata.mod.items()}
    mdata.obsm["X_mofa"], mdata.uns["mofa"] = rng.normal(size=(80, 2)), {"params": {}}
    for name, own in mdata.mod.items():
        own.X += mdata.obsm["X_mofa"] @ loadings[name].T
    mdata.varm["LFs"] = np.zeros((mdata.n_vars, 2))
    mdata.varm["LFs"][np.r_[*fitted.values()]] = np.vstack([loadings[name][fitted[name]] for name in stacking])
    co.tl.cocoa(mdata, sets, loadings="LFs", n_permutations=0)
    assert_array_equal(mdata["methylation"].varm["cocoa"], loadings["methylation"])


def test_float32_agrees_with_float64():
    adata, sets, _ = noise()
    adata.layers["single"] = (adata.X + 10).astype(np.float32)
    co.tl.cocoa(adata, sets, "y", n_permutations=50)
    co.tl.cocoa(adata, sets, "y", n_permutations=50, layer="single", key_added="single")
    assert_allclose(co.get.cocoa_null(adata, "y", key="single"), co.get.cocoa_null(adata, "y"), rtol=1e-5)
