"""iProFun's realised error where the published limits fail, and the R package's faults that no other test covers."""

import numpy as np
import pandas as pd
import pytest
from helpers import assay
from numpy.testing import assert_allclose, assert_array_equal
from proteogenomes import Setting, cohort, scored

import cisomics as co
from cisomics._stats.iprofun.nulls import null_correlation
from cisomics._stats.permutations import draw_together

pytestmark = pytest.mark.filterwarnings("ignore:Only .* predictors")


def false_shares(setting, n_cohorts, **options):
    shares = []
    for seed in range(n_cohorts):
        mdata, truth = cohort(setting, seed)
        co.tl.iprofun(mdata, predictors=["cna", "methylation"], covariates="purity", n_jobs=1, **options)
        table = scored(co.get.iprofun(mdata), truth)
        cells = table.assign(false=table["significant"] & ~table["true"]).groupby(["predictor", "outcome"])
        shares.append(cells["false"].sum() / cells["significant"].sum().clip(1))
    return pd.DataFrame(shares).mean(axis=None)


@pytest.mark.parametrize("n_permutations", [0, 20])
def test_traits_that_share_noise_do_not_make_cascades(n_permutations):
    setting = Setting(n_genes=200, signal=0.05, correlation=0.8)
    assert false_shares(setting, 12, n_permutations=n_permutations) < 0.1
    assert false_shares(setting, 6, n_permutations=n_permutations, max_fdr=1) > 0.2


def test_everything_hard_at_once():
    hard = {"correlation": 0.7, "heavy_tails": True, "missing": 0.6, "flat_cpgs": 0.5, "most_cpgs": 20}
    assert false_shares(Setting(n_samples=60, n_genes=150, signal=0.25, **hard), 15, n_permutations=20) < 0.1


def test_the_limit_on_the_fdr_only_removes_calls_and_spares_clear_ones():
    mdata, _ = cohort(Setting(signal=0.1, correlation=0.6), 0)
    tables = []
    for limit in (0.05, 0.99):
        co.tl.iprofun(mdata, covariates="purity", n_permutations=20, max_fdr=limit)
        tables.append(co.get.iprofun(mdata))
    strict, loose = tables
    assert strict["significant"].equals(loose["significant"] & (strict["fdr"] <= 0.05))
    assert strict["significant"].sum() < loose["significant"].sum()
    assert strict.query("pvalue < 1e-7 and direction_ok")["significant"].all()


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_moves_alike_in_the_tables_that_share_it(seed):
    rng, names = np.random.default_rng(seed), np.array([f"S{i:02d}" for i in range(60)])
    tables = [names, names[:40], names[:20], np.sort(rng.choice(names, 58, replace=False))]
    orders = draw_together(tables, 30, [seed])
    for table, own in zip(tables, orders, strict=True):
        assert_array_equal(np.sort(own, axis=1), np.tile(np.arange(len(table)), (30, 1)))
        assert (own == np.arange(len(table))).mean() < 0.12
    nested = draw_together(tables[:3], 30, [seed])
    assert_array_equal(nested[0][:, :20], nested[2])
    assert_array_equal(nested[0][:, :40], nested[1])


@pytest.mark.parametrize("r", [-0.5, 0, 0.4, 0.85])
def test_the_correlation_of_the_noise_is_estimated_past_the_effects(r):
    rng = np.random.default_rng(0)
    z = rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 20_000).T + 6 * (rng.random(20_000) < 0.3)
    assert_allclose(null_correlation(z)[0, 1], r, atol=0.03)


def plain_cohort(slope):
    rng = np.random.default_rng(0)
    cna = rng.normal(size=(60, 150))
    traits = {name: assay(slope * cna + rng.normal(size=cna.shape)) for name in ("rna", "protein", "phospho")}
    return co.io.cohort({"cna": assay(cna), **traits})


def test_complete_data_keep_all_their_rows_and_a_lone_gap_keeps_its_other_traits():
    mdata = plain_cohort(0.8)
    co.tl.iprofun(mdata, n_permutations=3, rng=600, alternative_proportion={"rna": 0.1, "phospho": 0.02})
    assert len(co.get.iprofun(mdata).dropna(subset=["beta", "posterior", "efdr", "fdr"])) == 450
    mdata["phospho"].X[:, 0] = np.nan
    co.tl.iprofun(mdata, n_permutations=3)
    first = co.get.iprofun(mdata)[:3]
    assert (
        first["significant"].tolist()
        == first["posterior"].notna().tolist()
        == first["efdr"].notna().tolist()
        == [True, True, False]
    )


def test_overwhelming_effects_have_a_posterior_and_a_defined_efdr():
    mdata = plain_cohort(1e4)
    co.tl.iprofun(mdata, n_permutations=3)
    table = co.get.iprofun(mdata)
    assert_allclose(table["posterior"], 1)
    assert table["efdr"].between(0, 0.1).all()
    assert table["significant"].all()


@pytest.mark.parametrize("rule", ["package", "paper"])
def test_a_direction_that_nothing_has_leaves_no_calls(rule):
    mdata = plain_cohort(-1)
    co.tl.iprofun(mdata, n_permutations=3, rule=rule)
    assert not co.get.iprofun(mdata)[["significant", "separate_significant"]].any(axis=None)
    assert (co.get.gene_evidence(mdata)["cna_rna"] == "wrong direction").all()
