"""iProFun against R's lm and limma, and the reference tables made with them."""

import numpy as np
import pytest
from helpers import DATA, REFERENCE, from_table, needs_real_data, needs_reference, tsv
from numpy.testing import assert_allclose, assert_array_equal

import cisomics as co

KEYS = ["predictor", "feature", "outcome"]
FOLDER = REFERENCE / "iprofun"
COVARIATES = {"ov": ["PC1", "PC2", "PC3"], "lscc": ["age", "sex"]}


def aligned(mdata, expected):
    table = co.get.iprofun(mdata).dropna(subset="beta").set_index(KEYS)
    expected = expected.rename(columns={"trait": "outcome"}).set_index(KEYS)
    table = table[table.index.isin(expected.index.unique("predictor"), level="predictor")]
    assert len(table) == len(expected)
    return table.loc[expected.index], expected


def assert_models(mdata, expected):
    models = mdata.uns["iprofun"]["models"].astype({"predictor": str, "outcome": str})
    both = expected.rename(columns={"trait": "outcome"}).merge(models, on=["predictor", "outcome"], suffixes=("_r", ""))
    assert len(both) == len(expected)
    assert_allclose(
        both[["prior_df", "prior_variance", "effect_variance"]], both[["prior_df_r", "prior_var", "v0"]], 1e-8
    )


@pytest.mark.parametrize("flavor", ["default", "published"])
def test_simulated_case_with_several_predictors_sites_and_gaps(flavor):
    assays = {
        name: from_table(rows.set_index("feature").iloc[:, 2:], gene=rows["gene"].to_numpy())
        for name, rows in tsv(DATA / "iprofun", "values").groupby("mod")
    }
    mdata = co.io.cohort(assays, samples=tsv(DATA / "iprofun", "samples", index_col=0))
    co.tl.iprofun(mdata, covariates=["age", "centre"], flavor=flavor, n_permutations=0)
    moderated = tsv(DATA / "iprofun", "moderated").query("flavor == @flavor")
    table, expected = aligned(mdata, moderated)
    assert_array_equal(table["outcome_feature"], expected["site"])
    assert_array_equal(table[["df", "n_sites"]], expected[["df", "n_sites"]])
    ours = table[["beta", "se", "residual_variance", "t_moderated"]]
    assert_allclose(ours, expected[["beta", "se", "sigma2", "t"]], rtol=1e-8)
    assert_models(mdata, moderated.drop_duplicates(["predictor", "outcome"]))


@pytest.fixture(scope="module", params=["ov", "lscc"])
def case(request):
    return request.param, co.datasets.ovarian() if request.param == "ov" else co.datasets.lscc()


@needs_reference
@pytest.mark.parametrize(("flavor", "variant"), [("default", "corrected"), ("published", "textbook")])
def test_reference_tables(case, flavor, variant):
    name, mdata = case
    orders = {
        trait: rows.set_index("sample").drop(columns="trait")
        for trait, rows in tsv(FOLDER, f"{name}_permutations").groupby("trait")
    }
    co.tl.iprofun(mdata, covariates=COVARIATES[name], flavor=flavor, permutations=orders)

    table, expected = aligned(mdata, tsv(FOLDER, f"{name}_{variant}_stats"))
    assert_array_equal(table["outcome_feature"], expected["site"])
    assert_array_equal(table[["df", "n_sites"]], expected[["df", "n_sites"]])
    assert_allclose(table[["beta", "residual_variance", "t_moderated"]], expected[["beta", "sigma2", "t_mod"]], 1e-8)
    assert_allclose(table["se"] ** 2 / table["residual_variance"], expected["v"], rtol=1e-8)
    assert_allclose(table["posterior"], expected["marginal"], atol=1e-8, rtol=0)
    assert_allclose(table["efdr"], expected["efdr"], atol=1e-9, rtol=0)
    assert_array_equal(table["significant"], expected["call"] == 1)

    assert_models(mdata, tsv(FOLDER, f"{name}_hyper").query("variant == @variant"))
    shares = co.get.iprofun_patterns(mdata).set_index("pattern")["share"]
    theirs = tsv(FOLDER, f"{name}_pi", index_col=0).loc[variant, shares.index].astype(float)
    assert_allclose(shares, theirs, atol=1e-8, rtol=0)
    posteriors = tsv(FOLDER, f"{name}_{variant}_posterior", index_col="feature")[shares.index]
    assert_allclose(mdata["cna"].varm["iprofun"].loc[posteriors.index], posteriors, atol=1e-8, rtol=0)


@needs_reference
def test_chosen_regressions_are_those_of_lm(case):
    name, mdata = case
    co.tl.iprofun(mdata, covariates=COVARIATES[name], flavor="published", n_permutations=0)
    every_site = tsv(FOLDER, f"{name}_lm").dropna(subset="beta")
    table, expected = aligned(mdata, every_site.sort_values("f_p", kind="stable").drop_duplicates([*KEYS[:2], "trait"]))
    assert_allclose(table[["n", "df", "beta", "se"]], expected[["n", "df", "beta", "se"]], rtol=1e-8)


@needs_reference
def test_mutations_are_called_by_family_wise_error():
    mdata = co.datasets.lscc()
    co.tl.iprofun(mdata, covariates=COVARIATES["lscc"], flavor="published", n_permutations=0)
    package = tsv(FOLDER, "lscc_package_stats").query("predictor == 'mutation'").dropna(subset="beta")
    table, expected = aligned(mdata, package)
    assert_allclose(table["fwer"], expected["fwer"], rtol=1e-8)
    assert_array_equal(table["significant"], expected["call"] == 1)
    assert table["posterior"].isna().all()


@needs_real_data
def test_ovarian_cascade_genes():
    mdata = co.datasets.ovarian()
    co.tl.iprofun(mdata, covariates=COVARIATES["ov"])
    cascade = set(co.get.iprofun(mdata).query("cascade")["gene"])
    assert 110 <= len(cascade) <= 160
    assert "AKT1" in cascade
    shares = co.get.iprofun_patterns(mdata).set_index("pattern")["share"]
    assert 0.85 < np.sum(shares[["p110", "p111"]]) < 0.93
