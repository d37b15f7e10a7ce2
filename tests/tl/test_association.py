"""Tests against phenotypes, and the split into training and validation."""

import numpy as np
import pandas as pd
import pytest
from helpers import assay, needs_real_data
from numpy.testing import assert_allclose
from scipy import stats

import cisomics as co


@pytest.fixture
def adata():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((130, 8)) < 0.1, np.nan, rng.normal(size=(130, 8)).round(1))
    obs = {
        "age": np.where(rng.random(130) < 0.1, np.nan, rng.integers(40, 70, 130)),
        "er": rng.choice(["neg", "pos", None], 130),
        "subtype": rng.choice(list("abc"), 130),
        "stage": pd.Categorical(
            rng.choice(["early", "middle", "late"], 130), ["early", "middle", "late"], ordered=True
        ),
    }
    return assay(values, **obs)


def by_group(test, **options):
    return lambda x, y: test(*(own for _, own in x.groupby(y)), **options)


@pytest.mark.parametrize(
    ("phenotype", "test", "oracle"),
    [
        ("age", None, stats.spearmanr),
        ("age", "pearson", stats.pearsonr),
        ("stage", None, lambda x, y: stats.spearmanr(x, y.cat.codes)),
        ("er", None, by_group(stats.mannwhitneyu, method="asymptotic")),
        ("subtype", None, by_group(stats.kruskal)),
    ],
)
def test_tests_are_scipys_on_the_samples_that_have_both(adata, phenotype, test, oracle):
    co.tl.association(adata, None, phenotype, test=test)
    table = co.get.association(adata)
    for row, (_, values) in zip(table.itertuples(), adata.to_df().items(), strict=True):
        known = values.notna() & adata.obs[phenotype].notna()
        x, y = values[known], adata.obs[phenotype][known]
        statistic, pvalue = oracle(x, y)
        effects = {"er": 1 - 2 * statistic / y.value_counts().prod(), "subtype": abs(statistic / (len(x) - 1)) ** 0.5}
        assert (row.n, row.effect, row.pvalue) == pytest.approx((len(x), effects.get(phenotype, statistic), pvalue))
    assert_allclose(table["padj"], stats.false_discovery_control(table["pvalue"]))


def test_cohorts_are_tested_apart_and_corrected_together(adata):
    co.tl.association(adata, "F00000", "age", cohort="subtype", correction="holm")
    table = co.get.association(adata).sort_values("pvalue")
    assert_allclose(table["padj"], np.maximum.accumulate(table["pvalue"] * [3, 2, 1]).clip(upper=1))
    for row in table.itertuples():
        own = adata[adata.obs["subtype"] == row.cohort]
        assert row.effect == pytest.approx(own.to_df()["F00000"].corr(own.obs["age"], "spearman"))


@pytest.mark.parametrize("phenotype", ["age", "er", "subtype"])
def test_a_feature_without_variation_is_not_tested(adata, phenotype):
    adata.X[:, 1], adata.X[:, 2] = 0.1, np.nan
    adata.obs["site"] = np.where(np.arange(130) < 2, "tiny", "large")
    co.tl.association(adata, adata.var_names[:3], phenotype, cohort="site")
    assert co.get.association(adata)["pvalue"].notna().tolist() == [True] + [False] * 5


def test_two_valued_features_and_labels_have_tests_of_counts():
    rng = np.random.default_rng(0)
    subtype, kind = rng.choice(list("abc"), 300), rng.choice(list("xyz"), 300)
    mutations = 1.0 * (rng.random((300, 3)) < np.where(subtype == "a", 0.15, 0.02)[:, None])
    mutations[:20, 1], mutations[:, 2] = np.nan, 0
    adata = assay(mutations, subtype=subtype, kind=np.where(rng.random(300) < 0.2, "x", kind), age=rng.normal(size=300))
    co.tl.association(adata, [*adata.var_names, "kind", "age"], "subtype", each_group=True)
    table = co.get.association(adata).query("phenotype == 'subtype=a'").set_index("feature")
    assert table["test"].drop("F00002").tolist() == ["fisher"] * 5 + ["wilcoxon"]
    for name, values in {
        "F00000": mutations[:, 0],
        "F00001": mutations[:, 1],
        "kind=y": adata.obs["kind"] == "y",
    }.items():
        counts = pd.crosstab(np.asarray(values), subtype == "a")
        assert table.loc[name, "pvalue"] == pytest.approx(stats.fisher_exact(counts).pvalue, rel=1e-9)
    assert table.loc["F00000", "effect"] > 0
    assert np.isnan(table.loc["F00002", "pvalue"])

    co.tl.association(adata, "kind", "subtype")
    row, counts = co.get.association(adata).iloc[0], pd.crosstab(adata.obs["kind"], subtype)
    assert row["pvalue"] == pytest.approx(stats.chi2_contingency(counts).pvalue)
    assert row["effect"] == pytest.approx(stats.contingency.association(counts))


def test_rare_mutations_in_uneven_subtypes_are_calibrated():
    rng = np.random.default_rng(0)
    adata = assay(1.0 * (rng.random((200, 20_000)) < 0.015), subtype=np.repeat(list("abc"), [150, 44, 6]))
    rates = {}
    for test in (None, "kruskal"):
        co.tl.association(adata, None, "subtype", test=test)
        rates[test] = (co.get.association(adata)["pvalue"] < 0.001).mean()
    assert rates[None] <= 0.001 < rates["kruskal"] / 5


def test_a_perfect_ranking_of_four_is_not_significant():
    adata = assay(np.arange(4.0)[:, None], y=[1, 2, 3, 4])
    co.tl.association(adata, None, "y")
    assert co.get.association(adata)["pvalue"][0] == pytest.approx(2 / 24)


def test_normals_are_used_only_to_compare_with_them(mdata):
    co.tl.association(mdata, mdata["rna"].var_names[0], ["age", "sample_type"], mod="rna")
    assert co.get.association(mdata)["n"].tolist() == [70, 80]


@pytest.mark.parametrize(
    ("features", "phenotype", "test", "message"),
    [
        (None, "subtype", "spearman", "without an order"),
        (None, "stage", "wilcoxon", "compares two"),
        ("subtype", "age", None, "holds labels"),
        (None, "ER", None, "Did you mean 'er'"),
    ],
)
def test_bad_input_names_its_cause(adata, features, phenotype, test, message):
    with pytest.raises((ValueError, KeyError), match=message):
        co.tl.association(adata, features, phenotype, test=test)
    assert not adata.uns


@needs_real_data
def test_the_first_component_of_breast_cancer_is_oestrogen_receptor_status():
    mdata, _ = co.datasets.brca_chr1()
    co.tl.association(mdata, ["PC1", "PC2", "PC3", "PC4"], "ER_status")
    assert co.get.association(mdata).sort_values("pvalue")["feature"].tolist()[:2] == ["PC1", "PC4"]


@pytest.mark.parametrize("seed", range(5))
def test_a_split_balances_strata_and_keeps_patients_whole(adata, seed):
    adata.obs["patient"] = [f"P{number if number < 100 else number - 100}" for number in range(130)]
    co.tl.split_samples(adata, ["er", "stage"], rng=seed)
    assert adata.obs.groupby("patient")["split"].nunique().max() == 1
    first = adata.obs[:100].assign(training=lambda obs: obs["split"] == "training")
    counts = first.groupby(["er", "stage"], dropna=False, observed=True)["training"].agg(["sum", "size"])
    assert counts["sum"].sum() == 67
    assert (abs(counts["sum"] - 0.67 * counts["size"]) < 1).all()

    shuffled = adata[::-1].copy()
    co.tl.split_samples(shuffled, ["er", "stage"], rng=seed)
    assert shuffled.obs["split"][::-1].tolist() == adata.obs["split"].tolist()
    co.tl.split_samples(shuffled, ["er", "stage"], rng=seed + 1)
    assert shuffled.obs["split"][::-1].tolist() != adata.obs["split"].tolist()


def test_a_split_leaves_out_normals_and_overwrites_no_other_column(mdata):
    co.tl.split_samples(mdata, "age")
    assert mdata.obs["split"].isna().tolist() == (mdata.obs["sample_type"] == "normal").tolist()
    with pytest.raises(ValueError, match="column 'sex' already"):
        co.tl.split_samples(mdata, key_added="sex")
