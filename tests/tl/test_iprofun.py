"""iProFun's behaviour: error rates, missing traits, filters and crowded genes."""

import numpy as np
import pandas as pd
import pytest
from helpers import assay, rebuilt
from numpy.testing import assert_allclose

import cisomics as co


def run(mdata, **options):
    co.tl.iprofun(mdata, **{"covariates": ["age", "purity"], "n_permutations": 5} | options)
    return co.get.iprofun(mdata)


def with_modality(mdata, **assays):
    return co.io.cohort(dict(mdata.mod) | assays, samples=mdata.obs)


@pytest.mark.parametrize("n_samples", [80, 200])
def test_false_discovery_proportion_and_power(n_samples):
    mdata, _ = co.datasets.simulate(n_samples=n_samples, rng=7)
    keys = ["predictor", "feature", "gene", "outcome"]
    truth = mdata.uns["truth"]["iprofun"].astype(dict.fromkeys(keys, str))
    table = run(mdata, n_permutations=20).dropna(subset="beta").merge(truth, on=keys, suffixes=("", "_true"))
    assert (table.loc[table["significant"], "beta_true"] == 0).mean() <= 0.05
    assert table.loc[table["beta_true"] != 0, "significant"].mean() > 0.9


def test_a_trait_without_signal_has_uniform_pvalues_and_no_calls():
    mdata, _ = co.datasets.simulate(n_samples=80, rng=8)
    mdata["phospho"].X = np.random.default_rng(0).permutation(mdata["phospho"].X)
    phospho = run(mdata, n_permutations=20).query("outcome == 'phospho'").dropna(subset="beta")
    assert 0.03 < (phospho.query("n_sites > 1")["pvalue"] < 0.05).mean() < 0.065
    assert phospho["significant"].sum() <= 2


@pytest.mark.parametrize("flavor", ["default", "published"])
@pytest.mark.parametrize(("name", "factor"), [("protein", 10), ("phospho", 1e-3), ("cna", 100)])
def test_units_change_nothing(mdata, flavor, name, factor):
    before = run(mdata, flavor=flavor)
    mdata[name].X = mdata[name].X * factor + 3
    columns = ["posterior", "efdr", "significant", "t_moderated", "outcome_feature"]
    pd.testing.assert_frame_equal(run(mdata, flavor=flavor)[columns], before[columns], rtol=1e-7, atol=1e-9)


def test_efdr_is_monotone_and_capped(fitted):
    for _, rows in co.get.iprofun(fitted).dropna(subset="posterior").groupby(["predictor", "outcome"]):
        rates = rows.sort_values("posterior")["efdr"]
        assert rates.is_monotonic_decreasing
        assert rates.between(0, 1).all()


def test_a_missing_trait_is_untested_while_the_others_are_called(fitted):
    table = co.get.iprofun(fitted).query("predictor == 'cna'")
    assert len(table) == 3 * 120
    absent = table[(table["outcome"] == "protein") & ~table["gene"].isin(fitted["protein"].var_names)]
    assert len(absent)
    assert absent[["beta", "posterior", "efdr"]].isna().all(axis=None)
    assert (absent["skipped"] == "gene not measured in the outcome").all()
    theirs = table[table["gene"].isin(absent["gene"])]
    assert theirs.query("outcome == 'rna'")["significant"].any()
    assert not theirs["cascade"].any()


def test_direction_filter_takes_all_calls_of_a_predictor(mdata):
    mdata["cna"].X *= -1
    assert not run(mdata).query("predictor == 'cna'")["significant"].any()
    consistent = run(mdata, direction={"cna": "consistent"}).query("predictor == 'cna'")
    mdata["protein"].X *= -1
    opposed = run(mdata, direction={"cna": "consistent"}).query("predictor == 'cna'")
    assert consistent["cascade"].any()
    assert not opposed.loc[consistent["cascade"], "significant"].any()


def test_unusable_features_are_skipped_and_spare_the_rest_of_their_gene(mdata):
    genes = mdata["cna"].var_names
    cna = mdata["cna"].X
    cna[:, 0], cna[5:, 1], cna[0, 2] = 0.3, np.nan, np.inf
    cna[:, 3] = mdata.obs.loc[mdata["cna"].obs_names, "age"] / 50
    mdata["rna"].X[:, 4] = 8
    table = run(mdata).query("outcome == 'rna'")
    assert table.query("predictor == 'cna'")["skipped"][:5].str.split().str[:2].str.join(" ").tolist() == [
        *("constant predictor", "predictor infinite", "predictor infinite", "predictor collinear", "too few"),
    ]
    assert table[table["gene"].isin(genes[:4]) & (table["predictor"] == "methylation")]["n"].min() > 65


def test_a_placeholder_copy_number_does_not_flatten_its_gene(mdata):
    gene = run(mdata).query("cascade and predictor == 'cna'")["gene"].iloc[0]
    mdata["cna"].X[4, mdata["cna"].var_names.get_loc(gene)] = -32.87
    with pytest.warns(UserWarning, match="'T005'"):
        table = run(mdata)
    assert table.query("gene == @gene and predictor == 'cna'")["cascade"].all()
    assert mdata["cna"].X.min() == -32.87


def test_a_crowded_gene_has_its_most_correlated_cpgs_averaged(mdata):
    rng, old = np.random.default_rng(0), mdata["methylation"]
    limit = mdata["phospho"].n_obs // 5
    gene = mdata["phospho"].var["gene"].iloc[0]
    old = old[:, (old.var["gene"] != gene).to_numpy()]
    sources = rng.uniform(0.2, 0.8, (old.n_obs, limit - 1))
    extra = np.tile(sources, 20) + rng.normal(0, 0.01, (old.n_obs, 20 * (limit - 1)))
    genes = [*old.var["gene"], *[gene] * extra.shape[1]]
    crowded = with_modality(mdata, methylation=assay(np.c_[old.X, extra], {"gene": genes}, old.obs_names))
    rows = run(crowded, covariates=None).query("gene == @gene and outcome == 'rna'")
    cpgs = rows.query("predictor == 'methylation'")
    assert cpgs["averaged"].tolist() == cpgs["averaged"].tolist()[: limit - 1] * 20
    means = extra[:70].reshape(70, 20, -1).mean(axis=1)
    design = np.c_[mdata["cna"][:, gene].X, means, np.ones(70)]
    assert_allclose(rows["beta"][:limit], np.linalg.lstsq(design, mdata["rna"][:70, gene].X.ravel())[0][:limit])


def test_a_cpg_of_two_genes_keeps_its_stronger_posterior(mdata):
    lead = run(mdata).query("significant and predictor == 'methylation'").iloc[0]
    var = mdata["methylation"].var
    other = next(gene for gene in mdata["rna"].var_names if gene != lead["gene"])
    var["gene"] = var["gene"].astype(object).mask(var.index == lead["feature"], f"{other};{lead['gene']}")
    assert set(run(mdata).query("feature == @lead.feature")["gene"]) == {other, lead["gene"]}
    assert mdata["methylation"].varm["iprofun"].loc[lead["feature"], "p000"] < 0.25


def test_mutations_are_called_by_family_wise_error(mdata):
    carriers = np.random.default_rng(0).random((70, 6)) < 0.3
    mdata["rna"].X[:70, 0] -= 2 * carriers[:, 0]
    mutation = assay(carriers, samples=mdata["cna"].obs_names, features=mdata["cna"].var_names[:6])
    table = run(with_modality(mdata, mutation=mutation)).query("predictor == 'mutation' and outcome == 'rna'")
    assert_allclose(table["fwer"], np.minimum(1, 6 * table["pvalue"]))
    assert table["significant"].tolist() == [True] + [False] * 5
    assert table["efdr"].isna().all()


@pytest.mark.parametrize(("n_genes", "column"), [(40, "posterior"), (4, "fwer")])
def test_few_predictors_get_a_warning(mdata, n_genes, column):
    with pytest.warns(UserWarning, match=f"Only {n_genes} 'cna' predictors"):
        table = run(mdata, predictors="cna", mask_var={"cna": np.arange(120) < n_genes})
    assert table[column].notna().any()


def test_two_outcomes_with_their_own_settings(mdata):
    run(mdata)
    mdata.obs.loc["T001", "purity"] = np.nan
    own = {"covariates": {"rna": ["purity", "sex"]}, "alternative_proportion": {"rna": 0.2}}
    table = run(mdata, predictors=["cna"], outcomes=["rna", "protein"], rng=2**70, **own)
    assert set(table.query("outcome == 'rna'")["df"]) == {69 - 4}
    assert list(mdata["cna"].varm["iprofun"]) == ["p00", "p10", "p01", "p11"]
    assert "iprofun" not in mdata["methylation"].varm


def test_normals_known_to_one_modality_stay_out_of_the_others(mdata):
    types = mdata.obs.pop("sample_type")
    paired = rebuilt(mdata, lambda modality: modality)
    paired["cna"].obs["sample_type"] = np.where(np.arange(70) < 10, "normal", types[:70])
    assert run(paired, predictors="methylation", covariates=None).query("outcome == 'rna'")["n"].max() == 70
