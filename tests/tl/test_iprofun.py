"""iProFun's behaviour: error rates, missing traits, filters and crowded genes."""

import numpy as np
import pandas as pd
import pytest
from helpers import assay, rebuilt
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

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


@pytest.mark.parametrize("n_genes", [40, 4])
def test_too_few_predictors_get_the_separate_analysis_and_a_warning(mdata, n_genes):
    with pytest.warns(UserWarning, match=f"Only {n_genes} 'cna' predictors.*separate analysis"):
        table = run(mdata, predictors="cna", mask_var={"cna": np.arange(120) < n_genes})
    assert (table["method"] == "separate").all()
    assert table["significant"].any()
    assert table["significant"].equals(table["separate_significant"])
    assert table["posterior"].notna().any() == (n_genes >= 10)
    assert table["fwer"].notna().any()


def test_one_outcome_gets_the_separate_analysis_and_a_warning(mdata):
    joint = run(mdata, max_fdr=1).query("outcome == 'protein'").reset_index(drop=True)
    with pytest.warns(UserWarning, match="one outcome 'protein'.*separate analysis"):
        alone = run(mdata, outcomes="protein", max_fdr=1)
    joint = joint[joint["gene"].isin(alone["gene"])]
    assert_allclose(alone[["beta", "pvalue", "efdr"]], joint[["beta", "pvalue", "separate_efdr"]], 1e-9)
    assert alone["significant"].sum() > 30
    assert not alone["cascade"].any()
    assert co.get.iprofun_cascade(mdata).empty
    assert co.get.iprofun_patterns(mdata).empty
    assert "positive" in set(co.get.gene_evidence(mdata)["cna_protein"])


def test_six_outcomes_and_no_more(mdata):
    rng, rna = np.random.default_rng(0), mdata["rna"]
    noisy = {
        name: assay(rna.X + rng.normal(0, 0.4, rna.shape), None, rna.obs_names, rna.var_names)
        for name in ("acetyl", "ubiquityl", "glyco")
    }
    noisy["noise"] = assay(rng.normal(size=rna.shape), None, rna.obs_names, rna.var_names)
    wide = with_modality(mdata, **noisy)
    outcomes = ["rna", "protein", "phospho", "acetyl", "ubiquityl", "noise"]
    calls = run(wide, outcomes=outcomes).query("predictor == 'cna'").groupby("outcome")["significant"].sum()
    assert calls["noise"] <= 2
    assert calls["acetyl"] > 0.9 * calls["rna"] > 70
    assert_allclose(wide["cna"].varm["iprofun"].sum(axis=1), 1)
    assert wide["cna"].varm["iprofun"].shape[1] == 64
    with pytest.raises(ValueError, match="1 to 6"):
        run(wide, outcomes=[*outcomes, "glyco"])


def test_the_papers_rule_is_its_plain_definition(mdata):
    """Each permutation is a run of its own on a shuffled trait."""
    rng, options = np.random.default_rng(0), {"flavor": "published", "predictors": "cna", "covariates": None}
    mdata = rebuilt(mdata[mdata["phospho"].obs_names.intersection(mdata["protein"].obs_names)], lambda own: own)
    mdata["phospho"].X += rng.normal(0, 2, mdata["phospho"].shape)
    orders = {name: [rng.permutation(mdata.n_obs) for _ in range(4)] for name in ("rna", "protein", "phospho")}
    table = run(mdata, rule="paper", permutations=orders, **options)
    cutoff = mdata.uns["iprofun"]["models"]["cutoff"].iloc[2]
    is_kept = ~(table["beta"] <= 0).groupby(table["gene"]).transform("any") & (table["outcome"] == "phospho")
    null = []
    for order in orders["phospho"]:
        shuffled = mdata.copy()
        shuffled["phospho"].X = mdata["phospho"].X[order]
        null += run(shuffled, n_permutations=0, **options)["posterior"][is_kept].tolist()
    observed, null = table["posterior"][is_kept], np.array(null)
    expected = next(c / 100 for c in range(75, 100) if (null > c / 100).sum() / 4 < 0.1 * (observed > c / 100).sum())
    assert cutoff == expected
    assert table["significant"][table["outcome"] == "phospho"].equals(
        (is_kept & (table["posterior"] > expected))[table["outcome"] == "phospho"]
    )
    assert 0 < table["significant"][is_kept].sum() < is_kept.sum()


def test_the_separate_analysis_is_its_plain_definition(mdata):
    rng, options = (
        np.random.default_rng(1),
        {"predictors": "cna", "covariates": None, "outcomes": ["protein", "phospho"]},
    )
    orders = {
        "protein": [rng.permutation(mdata["protein"].n_obs)],
        "phospho": [rng.permutation(mdata["phospho"].n_obs) for _ in range(3)],
    }
    run(mdata, permutations=orders, **options)
    table, null = co.get.iprofun_separate(mdata).query("outcome == 'phospho'").dropna(subset="beta"), []
    for order in orders["phospho"]:
        shuffled = mdata.copy()
        shuffled["phospho"].X = mdata["phospho"].X[order]
        null += run(shuffled, n_permutations=0, max_fdr=1, **options).query("outcome == 'phospho'")["pvalue"].tolist()
    p = table["pvalue"].to_numpy()
    raw = np.array([(np.array(null) <= c).sum() / 3 / (p <= c).sum() for c in p])
    assert_allclose(table["efdr"], [min(1, raw[p >= c].min()) for c in p])
    assert_allclose(table["padj"], false_discovery_control(p))
    assert_allclose(table["padj_by"], false_discovery_control(p, method="by"))


def test_dm_values_are_a_predictor_like_a_modality_of_them(mdata):
    co.tl.methylmix(mdata)
    by_hand = with_modality(mdata, dm_values=co.get.dm_values(mdata))
    with pytest.warns(UserWarning, match="Only .* 'dm_values' predictors"):
        direct, expected = (
            run(own, predictors=["cna", "dm_values"], direction={"dm_values": "negative"}) for own in (mdata, by_hand)
        )
    pd.testing.assert_frame_equal(direct, expected)
    assert direct.query("predictor == 'dm_values' and outcome == 'protein'")["significant"].any()
    assert "dm_values" not in mdata.mod
    assert co.get.gene_evidence(mdata)["dm_values_reach"].iloc[0] == 3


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
