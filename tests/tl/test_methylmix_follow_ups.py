"""MethylMix on new samples, across cohorts, and with other links and tests of expression."""

import mudata
import numpy as np
import pandas as pd
import planted
import pytest
from helpers import DATA, DATASETS, assay, from_table, needs_real_data, points, state
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import cisomics as co
from cisomics.datasets._download import read_r_file


def drivers(mdata, **where):
    return set(co.get.methylmix(mdata, **where).query("driver")[["feature", "gene"]].itertuples(index=False))


@pytest.mark.parametrize("flavor", ["default", "published"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_prediction_repeats_the_training_labels_and_rises_from_0_to_1(flavor, dtype):
    rng = np.random.default_rng(0)
    means = np.take_along_axis(rng.uniform(0.05, 0.95, (3, 300)), rng.integers(0, 3, (90, 300)), 0)
    precision = rng.uniform(2, 200, (90, 1))
    values = rng.beta(means * precision, (1 - means) * precision).round(2).astype(dtype)
    values[rng.random(values.shape) < 0.05] = np.nan
    adata = assay(values, sample_type=["tumor"] * 80 + ["normal"] * 10)
    co.tl.methylmix(adata, flavor=flavor, state_test="none")
    co.tl.methylmix_predict(adata, adata)
    assert_array_equal(co.get.dm_values(adata, key="methylmix_predict").X, co.get.dm_values(adata).X)
    pd.testing.assert_frame_equal(
        co.get.methylmix_states(adata, key="methylmix_predict"), co.get.methylmix_states(adata)
    )
    co.tl.methylmix_predict(grid := assay(np.tile(np.linspace(0, 1, 101)[:, None], 300)), adata)
    states = co.get.dm_values(grid).layers["state"]
    used = co.get.methylmix_states(adata).query("n > 0").groupby("feature")["state"]
    assert (np.diff(states, axis=0) >= 0).all()
    assert_array_equal(states[[0, -1]], [used.min(), used.max()])


def test_a_saved_model_names_no_patient_and_serves_one_sample_with_gaps(fitted, tmp_path):
    model, expected = co.get.methylmix_model(fitted), co.get.dm_values(fitted)["T005"].to_df()
    model.write(path := tmp_path / "model.h5ad")
    assert (model.n_obs, list(model.obs)) == (0, [])
    assert not any(name.encode() in path.read_bytes() for name in fitted.obs_names)
    new = fitted["methylation"][["T005"], ::-1].copy()
    new = assay(new.X, features=new.var_names)[:, new.var_names != expected.columns[0]].copy()
    new.X[0, new.var_names.get_loc(expected.columns[1])] = expected.iloc[0, :2] = np.nan
    with pytest.warns(UserWarning, match=f"1 of the model's.*{expected.columns[0]}"):
        co.tl.methylmix_predict(new, path)
    assert_array_equal(co.get.dm_values(new).X, expected)
    assert co.get.methylmix(new)["prevalence"].dropna().isin([0, 1]).all()


def test_stored_fits_and_models_predict():
    mdata = mudata.read_h5mu(DATA / "format1/cohort.h5mu")
    co.tl.methylmix_predict(mdata, mdata)
    assert_array_equal(co.get.dm_values(mdata, key="methylmix_predict").X, co.get.dm_values(mdata).X)
    assert co.get.methylmix_genes(mdata)["log_fold_change"].isna().all()
    mdata = mudata.read_h5mu(DATA / "format1/subtypes.h5mu")
    co.tl.methylmix_predict(mdata, DATA / "format1/model.h5ad", key_added="again")
    assert_array_equal(co.get.dm_values(mdata, key="again").X, co.get.dm_values(mdata).X)


def test_a_model_of_clusters_averages_the_same_probes(mdata):
    co.pp.cluster_probes(mdata, min_correlation=0.05, key_added="clusters")
    co.tl.methylmix(mdata, mod="clusters")
    expected, model = co.get.dm_values(mdata), co.get.methylmix_model(mdata)
    assert (expected.var["n_probes"] > 1).any()
    for new in (mdata["methylation"].copy(), mdata["clusters"].copy()):
        new.obs = mdata.obs.loc[new.obs_names]
        co.tl.methylmix_predict(new, model)
        assert_array_equal(co.get.dm_values(new, key="methylmix_predict").X, expected.X)
    with pytest.raises(ValueError, match="not those of the model"):
        co.tl.methylmix_predict(co.pp.cluster_probes(mdata, min_correlation=0.9), model)


def test_prediction_refuses_what_it_cannot_read(fitted, mdata):
    mdata["methylation"].X *= 100
    before = state(mdata)
    for data, model, message in (
        (mdata, fitted, "percentages"),
        (assay(np.zeros((2, 3))), fitted, "None of the model's features"),
        (mdata, mdata, "Run `cisomics.tl.methylmix` first"),
        (mdata, co.get.methylmix(fitted), "must come from"),
    ):
        with pytest.raises((ValueError, KeyError, TypeError), match=message):
            co.tl.methylmix_predict(data, model)
    assert state(mdata) == before


def test_posteriors_are_bayes_rule_and_calibrated():
    rng = np.random.default_rng(0)
    truth = rng.random((600, 60)) < 0.3
    values = np.r_[
        np.where(truth, rng.beta(14, 16, truth.shape), rng.beta(6, 24, truth.shape)), rng.beta(6, 24, (20, 60))
    ]
    values[0, 0] = np.nan
    adata = assay(values, sample_type=["tumor"] * 600 + ["normal"] * 20)
    co.tl.methylmix(adata)
    found = co.get.methylmix_posteriors(adata)
    weight, a, b = co.get.methylmix_states(adata).query("feature == 'F00000'")[["weight", "a", "b"]].to_numpy().T
    densities = weight * stats.beta.pdf(values[:600, :1], a, b)
    expected = densities / densities.sum(axis=1, keepdims=True)
    samples = co.get.methylmix_samples(adata, "F00000")[:600]
    assert_allclose(samples[["posterior_0", "posterior_1"]], expected)
    assert_allclose(found.X[:, 0], expected.max(axis=1))
    assert_allclose(samples["posterior"], found.X[:, 0])
    is_unsure = found.X < 0.9
    assert (found.layers["state"] == truth)[is_unsure].mean() == pytest.approx(found.X[is_unsure].mean(), abs=0.03)
    adata.X = 1 - adata.X
    with pytest.raises(ValueError, match="not those fitted"):
        co.get.methylmix_posteriors(adata)


def test_each_cohort_is_fitted_alone_and_the_joint_map_drops_tissue_genes():
    mdata = planted.cancers(seed=101)
    co.tl.methylmix(mdata, key_added="pooled")
    co.tl.methylmix(mdata, cohort="cancer")
    co.tl.methylmix(mdata, mask_obs=mdata.obs["cancer"] == "C3", key_added="alone")
    for get in (
        co.get.methylmix,
        co.get.methylmix_states,
        lambda *data, **where: co.get.dm_values(*data, **where).to_df(),
    ):
        pd.testing.assert_frame_equal(get(mdata, cohort="C3"), get(mdata, key="alone"), check_dtype=False)
    kind = mdata["methylation"].var.set_index("gene")["kind"]
    joint, pooled = (co.get.methylmix(mdata, key=key).set_index("gene")["driver"] for key in ("methylmix", "pooled"))
    assert (joint[kind == "tissue"].sum(), pooled[kind == "tissue"].sum()) == (0, 100)
    assert joint[~kind.isin(["tissue", "stable"])].mean() > 0.95
    assert set(co.get.methylmix(mdata)["skipped"].dropna()) == {"several states in the reference"}

    table = co.get.methylmix_recurrence(mdata)
    found = table[table["pancancer"]]
    assert (len(found), ("pancancer " + found["direction"]).tolist()) == (40, kind[found["gene"]].tolist())
    assert (found["log_fold_change"] * np.where(found["direction"] == "hyper", -1, 1) > 1).all()
    separate = {name: co.get.dm_values(mdata, cohort=name) for name in mdata.obs["cancer"].unique()}
    pd.testing.assert_frame_equal(
        co.get.methylmix_recurrence(separate).drop(columns="log_fold_change"), table.drop(columns="log_fold_change")
    )
    co.tl.consensus_cluster(mdata, n_repetitions=50)
    assert co.get.cluster_agreement(mdata, ["consensus", "cancer"])["adjusted_rand"].item() == 1
    co.tl.methylmix(mdata)
    assert "methylmix_cohorts" not in mdata["methylation"].layers


def test_a_cohort_without_normals_is_only_in_the_joint_map():
    mdata = planted.cancers(3)
    with pytest.warns(UserWarning, match="'C1' has no reference samples"):
        co.tl.methylmix(mdata, cohort="cancer", covariates="cancer", mask_obs=~np.isin(np.arange(216), range(60, 72)))
    assert (co.get.dm_values(mdata).n_obs, co.get.methylmix_genes(mdata).attrs["cohorts"]) == (180, ["C2", "C3"])
    with pytest.raises(KeyError, match="no cohort 'C1'"):
        co.get.methylmix(mdata, cohort="C1")


def test_recurrence_counts_a_gene_once_leaves_out_dual_calls_and_refuses_beta_values(mdata):
    values = np.array([[0.3, 0.2, -0.2, 0.3, -0.4], [0, 0.2, 0.3, 0, 0]])
    one = assay(values, {"gene": ["A", "A", "B", "C", "C"]})
    table = co.get.methylmix_recurrence({"x": one, "y": one}, min_cohorts=2)
    assert table[["gene", "n_cohorts", "pancancer", "prevalence", "cohorts"]].to_numpy().tolist() == [
        ["A", 2, True, 1, "x;y"]
    ]
    with pytest.raises(ValueError, match="has to hold DM-values"):
        co.get.methylmix_recurrence({"x": mdata["methylation"]})
    with pytest.raises(ValueError, match="needs cohorts"):
        co.get.methylmix_recurrence(one)


def test_the_baseline_is_a_rank_sum_test(mdata):
    co.tl.differential_methylation(mdata)
    table, values = co.get.differential_methylation(mdata), mdata["methylation"].X[:, :200]
    expected = stats.mannwhitneyu(values[:70], values[70:], nan_policy="omit", method="asymptotic").pvalue
    assert_allclose(table["pvalue"][:200], expected, rtol=1e-9)
    assert_allclose(table["difference"][:200], np.nanmean(values[:70], axis=0) - np.nanmean(values[70:], axis=0))
    assert_array_equal(table["direction"] != "none", (table["padj"] < 0.05) & (table["difference"].abs() > 0.1))
    assert_array_equal(table["direction"] == "hypo", (table["direction"] != "none") & (table["difference"] < 0))


def test_purity_removes_its_artefacts():
    mdata = planted.impure(seed=101)
    is_driver = mdata["methylation"].var["is_driver"].to_numpy()
    for test in ("regression", "pairs"):
        for covariates in (None, "purity"):
            co.tl.methylmix(mdata, covariates=covariates, expression_test=test)
            called = co.get.methylmix(mdata)["driver"]
            assert called[is_driver].mean() > 0.95
            assert called[~is_driver].mean() < 0.03 if covariates else called[~is_driver].mean() > 0.9


def test_cross_validated_r2_is_that_of_leaving_each_sample_out(mdata):
    mdata["rna"].X[3:6] = np.nan
    mdata.obs["site"] = ["alone", *np.resize(["a", "b"], 79)]
    mask = mdata["methylation"].var["gene"].notna()
    co.tl.methylmix(mdata, covariates=["purity", "site"], cross_validate=True, mask_var=mask)
    table = co.get.methylmix(mdata)
    assert_array_equal(table["functional"], (table["r2_cv"] > 0.1) & (table["slope"] < 0) & (table["pvalue"] < 0.001))
    for row in table.iloc[::25].itertuples():
        columns = {"x": mdata["methylation"].to_df()[row.feature], "y": mdata["rna"].to_df()[row.gene]}
        own = pd.DataFrame({"one": 1.0, "purity": mdata.obs["purity"], "a": 1.0 * (mdata.obs["site"] == "a")} | columns)
        own, errors = own.drop(mdata.obs_names[0]).dropna().to_numpy(), np.zeros(2)
        for i, sample in enumerate(own):
            rest = np.delete(own, i, axis=0)
            errors += [(sample[4] - sample[:n] @ np.linalg.lstsq(rest[:, :n], rest[:, 4])[0]) ** 2 for n in (3, 4)]
        assert row.r2_cv == pytest.approx(1 - errors[1] / errors[0])


def test_signs_groups_and_the_pooled_reference(mdata):
    co.tl.methylmix(mdata, expression_test="both", pool_reference=True)
    expected = drivers(mdata)
    assert (len(expected) > 10, co.get.methylmix(mdata)["n"].max()) == (True, 80)
    mdata["rna"].X *= -1
    for sign, found in (("negative", set()), ("positive", expected), ("both", expected)):
        co.tl.methylmix(mdata, expression_test="both", pool_reference=True, sign=sign)
        assert drivers(mdata) == found
    # The normals have their patient's label too.
    mdata.obs["stage"] = np.resize(["I", "II", "III", "IV"], 80)
    co.tl.methylmix(mdata, groupby="stage", case=["III", "IV"], reference="I")
    params, tumours = mdata["methylation"].uns["methylmix"]["params"], mdata.obs.query("sample_type == 'tumor'")
    assert set(params["samples"]) == set(tumours.query("stage in ['III', 'IV']").index)
    assert set(params["reference_samples"]) == set(tumours.query("stage == 'I'").index)


@pytest.mark.parametrize(
    ("sign", "alternative"), [("negative", "less"), ("positive", "greater"), ("both", "two-sided")]
)
def test_the_pair_test_is_scipys(mdata, sign, alternative):
    mdata["rna"].X = mdata["rna"].X.round(1)
    mdata["rna"].X[::9] = np.nan
    co.tl.methylmix(mdata, expression_test="pairs", sign=sign)
    table = co.get.methylmix(mdata).dropna(subset="pair_pvalue")
    assert set(table["direction"]) == {"hyper", "hypo", "dual"}
    for row in table.itertuples():
        own = co.get.methylmix_samples(mdata, row.feature)
        own = own.assign(dm_value=own["dm_value"].mask(own["is_reference"], 0))[["dm_value", "expression"]].dropna()
        is_high = own["dm_value"] == 0 if row.direction == "hypo" else own["dm_value"] > 0
        high, low = own["expression"][is_high], own["expression"][~is_high]
        assert row.pair_pvalue == pytest.approx(
            stats.mannwhitneyu(high, low, alternative=alternative, method="asymptotic").pvalue
        )
        assert row.log_fold_change == pytest.approx(
            (high.mean() - low.mean()) * (1 if row.direction == "hyper" else -1)
        )


def test_planted_enhancer_links_are_found_among_confounded_pairs():
    counts = np.zeros((2, 3))
    for seed in range(101, 105):
        mdata, genes, truth = planted.enhancers(seed=seed)
        co.pp.link_enhancers(mdata, genes)
        for row, flavor in enumerate(("default", "published")):
            co.tl.methylmix(mdata, links="enhancer_genes", expression_test="empirical", flavor=flavor)
            counts[row] += len(drivers(mdata) & truth), len(drivers(mdata)), len(truth)
    assert 1 - counts[0, 0] / counts[0, 1] <= 0.1 < 1 - counts[1, 0] / counts[1, 1]
    assert counts[0, 0] / counts[0, 2] > 0.5
    table = co.get.methylmix(mdata).set_index(["feature", "gene"])
    assert stats.kstest(table["empirical_pvalue"].drop(truth).dropna(), "uniform").statistic < 0.03


def test_an_empirical_pvalue_counts_the_genes_of_other_autosomes():
    mdata, genes, _ = planted.enhancers(60, 200, 3, linked=1)
    mdata["rna"].var["chromosome"] = mdata["rna"].var["chromosome"].astype(object).replace("chr1", "X")
    co.pp.link_enhancers(mdata, genes, n_each_side=2)
    co.tl.methylmix(mdata, links="enhancer_genes", expression_test="empirical")
    every = pd.MultiIndex.from_product([mdata["methylation"].var_names, genes.index], names=["CpG", "Gene"])
    co.tl.methylmix(mdata, links=every.to_frame(), expression_test="pairs", key_added="all")
    raw = co.get.methylmix(mdata, key="all").set_index(["feature", "gene"])["pair_pvalue"]
    for row in co.get.methylmix(mdata).itertuples():
        chromosomes = ["chr1", mdata["methylation"].var.loc[row.feature, "chromosome"]]
        others = raw[row.feature][genes.index[~genes["chromosome"].isin(chromosomes)]]
        assert row.empirical_pvalue == pytest.approx((1 + (others <= row.pair_pvalue).sum()) / (1 + len(others)))


def test_links_by_position(save):
    genes = points([10_000, 20_000, 30_000, 40_000], width=3000).assign(gene=list("ABCD"), Strand=list("+-++"))
    loci = points([7_999, 8_000, 10_500, 12_001, 24_999, 25_000, 35_000, 36_000, 50_000], "1")
    adata = assay(np.zeros((1, 9)), loci.assign(masked=[False] * 7 + [True, False]))
    adata.uns["genome"] = "hg19"
    with pytest.raises(ValueError, match="that of the genes is unknown"):
        co.pp.link_promoters(adata, genes)
    genes.attrs["genome"] = "hg19"
    with pytest.raises(ValueError, match="strands 'minus'"):
        co.pp.link_promoters(adata, genes.assign(Strand="minus"))

    def linked(column):
        return adata.var[column].astype(object).fillna("").tolist()

    co.pp.link_promoters(adata, genes)
    assert linked("promoter_genes") == ["", "A", "A", "", "B", "", "", "", ""]
    co.pp.link_enhancers(adata, genes, n_each_side=2)
    assert linked("enhancer_genes") == ["A;B", "", "", "A;B;C", "", "A;B;C;D", "B;C;D", "", "C;D"]
    text = "chr1\t0\t9000\t18_Quies\nchr1\t9000\t26000\t9_EnhA1\nchr1\t26000\t45000\t11_EnhWk\n"
    files = [save(text, "E1_hg19.bed.gz"), save("State,chr,start,end\nenhg2,chr1,49000,51000\n", "E2.csv")]
    co.pp.link_enhancers(adata, genes, co.io.read_chromatin_states(files), n_each_side=1, among=["A", "D"])
    assert linked("enhancer_genes") == ["", "", "", "A;D", "", "A;D", "", "", "D"]
    with pytest.raises(ValueError, match="hg19 and the region sets on hg38"):
        co.pp.link_enhancers(adata, genes, co.io.read_chromatin_states(files[1], genome="hg38"))
    with pytest.raises(ValueError, match=r"none of the states 'Enh'.*'11_EnhWk'"):
        co.io.read_chromatin_states(files, "Enh")


def test_the_targets_of_a_silenced_mirna_rise():
    rng = np.random.default_rng(0)
    is_silenced = (rng.random((120, 1)) < 0.4) & (np.arange(120) < 100)[:, None]
    noise = rng.normal(size=(120, 21))
    beta = assay(rng.beta(10 + 50 * is_silenced, 60), sample_type=["tumor"] * 100 + ["normal"] * 20)
    mirna = assay(noise[:, :1] - 2 * is_silenced, features=["hsa-mir-9-3"])
    rna = assay(noise[:, 1:] + is_silenced * np.r_[2, 2, -2, np.zeros(17)])
    mdata = co.io.cohort({"methylation": beta, "mirna": mirna, "rna": rna}, samples=beta.obs)
    links = pd.DataFrame({"gene": ["hsa-mir-9-3"]}, ["F00000"])
    co.tl.methylmix(mdata, links=links, expression_mod="mirna", expression_test="pairs")
    known = {"miRNA": ["hsa-miR-9-5p"] * 6 + ["hsa-miR-93-5p"], "Target Gene": [*rna.var_names[:5], "absent", "F00009"]}
    co.tl.methylmix_targets(mdata, pd.DataFrame(known))
    table = co.get.methylmix_targets(mdata)
    expected = stats.mannwhitneyu(
        rna.X[is_silenced[:, 0], :5], rna.X[~is_silenced[:, 0], :5], alternative="greater", method="asymptotic"
    )
    assert_allclose(table["pvalue"], [*expected.pvalue, np.nan])
    assert table["significant"][:3].tolist() == [True, True, False]
    assert_array_equal(table["significant"], (table["pvalue"] < 0.05) & (table["padj"] < 0.2))
    assert_allclose(table["padj"][:5], stats.false_discovery_control(table["pvalue"][:5]))


@needs_real_data
def test_lung_cancer_runs_from_raw_barcodes_to_states(tmp_path):
    beta = read_r_file(DATASETS / "tcga_lusc_450k/LUSC_meth_refined.rda")["Meth"].to_pandas()
    beta.to_csv(tmp_path / "beta.tsv", sep="\t")
    mdata = co.io.cohort({"methylation": tmp_path / "beta.tsv"})
    co.pp.filter_missing(mdata)
    co.pp.impute_knn(mdata)
    co.tl.methylmix(mdata, expression_mod=None)
    dm, params = co.get.dm_values(mdata), mdata["methylation"].uns["methylmix"]["params"]
    assert (dm.n_obs, len(params["reference_samples"])) == (226, 42)
    assert set(dm.var["direction"]) == {"hyper", "hypo", "dual"}
    co.tl.methylmix_predict(new := from_table(beta.loc[:, beta.columns.str[13:15] == "01"]), mdata)
    predicted = co.get.dm_values(new).X
    assert_array_equal(predicted[~np.isnan(predicted)], dm.X[~np.isnan(predicted)])
