"""Faults of the R package that the defaults must not have, where no other test looks for them."""

import numpy as np
import pytest
from helpers import noise, plant, points
from numpy.testing import assert_allclose, assert_array_equal

import cisomics as co
from cisomics._stats.cocoa import tails


def run(adata, sets, targets="y", **options):
    co.tl.cocoa(adata, sets, targets, **{"n_permutations": 50, "min_regions": 1} | options)
    return co.get.cocoa(adata).set_index(["target", "region_set"]).sort_index().drop(columns="rank")


@pytest.mark.parametrize("tail", [tails.log_pearson3_pvalue, tails.gamma_pvalue])
@pytest.mark.parametrize("count", [5, 50, 300, 2000])
def test_p_never_rises_with_the_score(tail, count):
    null = np.random.default_rng(count).gamma(9, 1 / 9, count)
    assert (np.diff(tail(np.geomspace(0.1, 1e6, 3000), null[None])) <= 0).all()


def test_targets_and_sets_go_by_name_and_nothing_is_cached(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adata, sets, members = noise(n_sets=4)
    plant(adata, members["set0"], 0.3)
    adata.obs["ER status"], adata.obs["T-stage (%)"] = adata.obs["y"], adata.X[:, 0]
    names = ["ER status", "T-stage (%)"]
    first, turned = run(adata, sets, names), run(adata[::-1].copy(), sets.select(list(sets)[::-1]), names[::-1])
    assert_allclose(turned.select_dtypes("number"), first.select_dtypes("number"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("metric", ["cov", "pearson", "spearman"])
@pytest.mark.parametrize("covariates", [None, "age"])
def test_the_null_has_the_metric_and_the_loci_of_the_score(metric, covariates):
    adata, sets, _ = noise(n_sets=3)
    adata.obs["age"] = np.arange(40)
    adata.X[np.random.default_rng(0).random(adata.shape) < 0.02] = np.nan
    table = run(adata, sets, metric=metric, covariates=covariates, permutations=[np.arange(40)])
    assert_allclose(co.get.cocoa_null(adata, "y")[0], table["score"])


@pytest.mark.parametrize("options", [{}, {"weighting": "pair"}, {"aggregate": "median"}], ids=str)
def test_peaks_with_one_target_and_an_uncovered_set_are_tested(options):
    adata, sets, _ = noise(n_sets=1)
    adata.var["end"] += 500
    table = run(adata, {"a": sets["set0"], "b": points([5], "chr9")}, **options)
    assert_array_equal(table["n_regions"], [100, 0])
    assert_array_equal(table[["score", "pvalue", "pvalue_specific"]].notna(), [[True] * 3, [False] * 3])


def test_strand_is_ignored():
    adata, _, members = noise()
    adata.var["strand"] = "+"
    assert run(adata, {"a": points(members["set0"] * 1000).assign(Strand=["+", "-"] * 50)})["n_loci"].item() == 100
