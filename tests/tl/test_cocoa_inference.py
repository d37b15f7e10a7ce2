"""COCOA beyond the R package: covariates, sides, the family-wise error, near-duplicates and crowded genomes."""

import numpy as np
import pandas as pd
import pytest
from helpers import assay, noise, plant, points
from numpy.testing import assert_allclose
from scipy import special, stats

import cisomics as co


def run(adata, sets, targets="y", **options):
    co.tl.cocoa(adata, sets, targets, **{"n_components": 10_000, "min_regions": 1} | options)
    return co.get.cocoa(adata)


def partial(x, y, design, metric):
    known = ~np.isnan(x)
    if metric == "spearman":
        x, y, design = (stats.rankdata(own, axis=0, nan_policy="omit") for own in (x, y, design))
    design = np.column_stack([np.ones(len(x)), design])[known]
    x, y = (own[known] - design @ np.linalg.lstsq(design, own[known])[0] for own in (x, y))
    return x @ y / (known.sum() - np.linalg.matrix_rank(design) if metric == "cov" else np.sqrt((x @ x) * (y @ y)))


@pytest.mark.parametrize("metric", ["cov", "pearson", "spearman"])
def test_contributions_are_partial_on_each_locus_own_samples(metric):
    adata, sets, _ = noise(n_loci=200)
    rng = np.random.default_rng(1)
    adata.obs["age"], adata.obs["batch"] = rng.normal(60, 9, 40), np.resize(list("abc"), 40)
    adata.obs["twice"] = 2 * adata.obs["age"]
    adata.X[rng.random(adata.shape) < np.linspace(0, 0.6, 200)] = np.nan
    adata.X[::3, 5] = np.nan  # a whole batch
    run(adata, sets, covariates=["age", "batch", "twice"], metric=metric, n_permutations=0)
    design = pd.get_dummies(adata.obs[["age", "batch"]], dtype=float).to_numpy()
    expected = [partial(x, adata.obs["y"].to_numpy(), design, metric) for x in adata.X.T]
    assert_allclose(adata.varm["cocoa"][:, 0], expected, atol=1e-9)


def test_a_locus_that_the_covariates_explain_has_no_correlation():
    adata, sets, _ = noise(n_loci=200)
    adata.obs["age"] = adata.X[:, 0] * 3 + 1
    adata.X[2:, 1] = np.nan
    for dtype in (np.float64, np.float32):
        adata.X = adata.X.astype(dtype)
        run(adata, sets, covariates="age", metric="pearson", n_permutations=5)
        assert np.flatnonzero(np.isnan(adata.varm["cocoa"])).tolist() == [0, 1]


@pytest.mark.parametrize("kind", ["normal", "binary", "skewed"])
def test_covariates_keep_the_test_valid_where_purity_scales_the_signal(kind):
    # Shuffling the residuals freely gives too many small p-values for the last two.
    rng, pvalues = np.random.default_rng(0), []
    for seed in range(6):
        adata, sets, _ = noise(n_samples=90, n_loci=200, n_sets=1, seed=seed)
        adata.obs["purity"] = purity = rng.beta(5, 2, 90)
        adata.X = purity[:, None] * (adata.X + rng.normal(0, 3, 200))
        trend = stats.zscore(purity)[:, None] + np.zeros(150)
        latent = trend + rng.normal(size=trend.shape)
        kinds = {"normal": latent, "binary": rng.random(trend.shape) < special.expit(1.5 * trend - 1)}
        adata.obsm["null"] = 1.0 * kinds.get(kind, np.exp(latent / 2))
        pvalues += list(run(adata, sets, "null", covariates="purity", n_permutations=99)["pvalue"])
    assert 0.03 < np.mean(np.array(pvalues) <= 0.05) < 0.075
    assert (run(adata, sets, "null", n_permutations=99)["pvalue"] <= 0.05).mean() > 0.8


def test_covariates_tell_a_real_effect_from_a_confounded_one():
    adata, sets, members = noise(n_samples=80)
    adata.obs["age"] = np.where(np.arange(80) < 3, np.nan, np.random.default_rng(1).normal(size=80))
    adata.obs["y"] += adata.obs["age"].fillna(0)
    plant(adata, members["set0"], 0.5)
    adata.X[:, members["set1"]] += adata.obs[["age"]].fillna(0).to_numpy()
    assert run(adata, sets).query("significant")["region_set"].tolist() == ["set0", "set1"]
    assert run(adata, sets, covariates="age").query("significant")["region_set"].tolist() == ["set0"]
    assert len(adata.uns["cocoa"]["params"]["samples"]) == 77


@pytest.mark.parametrize("column", ["pvalue", "pvalue_specific"])
def test_the_side_is_honoured(column):
    adata, sets, members = noise()
    plant(adata, members["set0"], -1)
    plant(adata, members["set1"], 1)
    for side, expected in {"less": [1, 0], "greater": [0, 1], "two-sided": [1, 1], None: [1, 1]}.items():
        pvalues = run(adata, sets, absolute=False, alternative=side)[column][:2]
        assert ((pvalues < 1e-4).tolist(), (pvalues > 0.99).tolist()) == (expected, [not own for own in expected])
    assert run(adata, sets, alternative="less")[column][1] > 0.99


def test_ties_count_against_significance_and_no_pvalue_is_zero():
    adata, sets, members = noise()
    plant(adata, members["set1"], 1000)
    adata.X[:, members["set0"]] = 0.5
    table = run(adata, sets, n_permutations=300)
    assert table.loc[0, ["pvalue", "pvalue_empirical", "fwer"]].tolist() == [1, 1, 1]
    assert (table["pvalue"][1] > 0, table["pvalue_empirical"][1]) == (True, 1 / 301)


def test_no_pvalue_is_below_the_chance_of_the_arrangement():
    adata, sets, members = noise(n_samples=16)
    adata.obs["y"] = np.arange(16) < 7
    plant(adata, members["set0"], 50)
    for options in ({}, {"absolute": False}):
        assert run(adata, sets, **options)["pvalue"][0] >= 0.999 / special.comb(16, 7)


def test_fwer_is_the_step_down_on_the_largest_z():
    adata, sets, members = noise(n_sets=6)
    plant(adata, members["set3"], 0.15)
    table = run(adata, sets, n_permutations=200)
    z = stats.zscore(np.column_stack([table["score"], co.get.cocoa_null(adata, "y")]), axis=1)
    steps = np.array([(z[z[:, 0] <= own].max(axis=0) >= own).mean() for own in z[:, 0]])
    assert_allclose(table["fwer"], [steps[z[:, 0] >= own].max() for own in z[:, 0]])


def test_fwer_holds_under_the_null_and_costs_nothing_for_copies():
    adata, sets, _ = noise(n_loci=1500, n_sets=12, set_size=40)
    adata.obsm["null"] = np.random.default_rng(1).normal(size=(40, 500))
    smallest = run(adata, sets, "null", n_permutations=99).groupby("target")[["fwer", "fwer_specific"]].min()
    assert ((smallest <= 0.1).mean()).between(0.06, 0.14).all()
    copies = run(adata, dict.fromkeys("abcd", sets["set0"]), n_permutations=99)
    assert_allclose(copies["fwer"], copies["pvalue_empirical"])


def test_near_duplicates_follow_the_best_tested_set_of_each_target():
    adata, _, _ = noise(n_loci=30_000)
    adata.obs["other"] = adata.X[:, 4000:5000] @ np.sign(adata.X[0, 4000:5000])
    adata.X[:, 4000:5000] += 3 * stats.zscore(adata.obs[["other"]])
    plant(adata, np.arange(1000), 3)
    spans = {"a": (0, 4000), "a_shifted": (1000, 5000), "third": (2200, 6200), "apart": (9000, 12_000)}
    sets = {name: points(np.arange(*span) * 1000) for name, span in spans.items()}
    sets |= {"one_region": points([0], width=3_000_000), "none": points([])}
    table = run(adata, sets, ["y", "other"], min_regions=100, n_permutations=0)
    assert table["group"][:6].tolist() == ["a", "a", "third", "apart", "a", "none"]
    assert table["group"][6] == table["group"][7] or table["group"][7] == table["group"][8]
    assert table["representative"][:6].tolist() == [True, False, True, True, False, True]
    assert run(adata, sets, min_jaccard=0.9, n_permutations=0)["representative"].all()


def test_sets_on_crowded_correlated_loci_are_not_specific():
    # As on an array: sets favour clusters, whose loci move together, vary more and follow the factors less.
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(12):
        sizes = rng.choice([1, 1, 1, 3, 12], 2500)
        site = np.repeat(np.arange(2500), sizes)
        positions = site * 20_000 + np.concatenate([np.arange(size) * 90 for size in sizes])
        factors = rng.normal(size=(30, 6))
        shared = factors @ rng.normal(size=(6, 2500)) / sizes**0.5 + rng.normal(size=(30, 2500)) * sizes**0.5
        adata = assay(shared[:, site] + rng.normal(0, 0.4, (30, len(site))), points(positions))
        adata.obsm["targets"] = np.hstack([factors, rng.normal(size=(30, 2))])
        chosen = [rng.choice(2500, 120, replace=False, p=sizes / sizes.sum()) for _ in range(60)]
        sets = {str(name): points(own * 20_000, width=1200) for name, own in enumerate(chosen)}
        pvalues += list(run(adata, sets, "targets", n_permutations=1)["pvalue_specific"])
    assert_allclose([np.mean(np.array(pvalues) <= level) / level for level in (0.05, 0.01)], 1, atol=0.35)


def test_loci_that_only_vary_more_are_not_specific():
    adata, sets, members = noise(n_sets=1)
    adata.X[:, members["set0"]] *= 5
    adata.obsm["null"] = np.random.default_rng(1).normal(size=(40, 50))
    assert (run(adata, sets, "null", n_permutations=1)["pvalue_specific"] < 0.05).mean() < 0.2


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_set_of_every_locus_is_not_specific(dtype):
    adata, _, _ = noise()
    adata.X = adata.X.astype(dtype)
    adata.obsm["null"] = np.random.default_rng(1).normal(size=(40, 10))
    assert (run(adata, {"all": adata.var}, "null", n_permutations=1)["pvalue_specific"] == 1).all()


@pytest.mark.parametrize("n_loci", [1, 2, 5])
def test_a_tiny_genome_is_never_specific(n_loci):
    adata, sets, _ = noise(n_loci=n_loci, set_size=min(n_loci, 2), n_sets=2)
    assert not (run(adata, sets, n_permutations=20)["pvalue_specific"] < 0.19).any()
