"""MethylMix's behaviour, with the faults of the R package as cases."""

import numpy as np
import pandas as pd
import pytest
from helpers import assay
from numpy.testing import assert_allclose, assert_array_equal

import cisomics as co


def beta(rng, mean, size=None, precision=60):
    return rng.beta(np.multiply(mean, precision), np.subtract(1, mean) * precision, size)


def cohort(tumours, normals):
    types = ["tumor"] * len(tumours) + ["normal"] * len(normals)
    return assay(np.concatenate([tumours, normals]).reshape(len(types), -1), sample_type=types)


def call(tumours, normals, **options):
    adata = cohort(tumours, normals)
    co.tl.methylmix(adata, **options)
    return co.get.methylmix(adata)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_simulated_drivers_are_found_with_their_direction(fitted):
    table = co.get.methylmix(fitted).query("driver").set_index("feature")
    truth = fitted.uns["truth"]["methylmix"].set_index("feature").query("driver")
    assert set(table.index) <= set(truth.index)
    assert len(table) >= 0.9 * len(truth)
    assert (table["direction"] == truth.loc[table.index, "direction"].astype(str)).mean() > 0.9
    assert np.median(np.abs(table["prevalence"] - truth["prevalence"]).dropna()) < 0.02


def test_tumours_like_the_normals_give_almost_no_driver(rng):
    values = beta(rng, rng.uniform(0.05, 0.95, 1000), (170, 1000))
    assert call(values[:150], values[150:])["driver"].mean() < 0.01


def test_many_exact_zeros_are_a_state(rng):
    tumours, normals = np.r_[np.zeros(36), beta(rng, 0.6, 24)], beta(rng, 0.03, 10)
    found = call(tumours, normals).iloc[0]
    assert (found["n_states"], found["direction"], found["prevalence"]) == (2, "hyper", 0.4)
    assert call(tumours, normals, flavor="published")["n_states"][0] == 1


@pytest.mark.parametrize("flip", [False, True])
def test_a_few_values_at_the_boundary_do_not_hide_a_state(rng, flip):
    tumours = (beta(rng, np.where(rng.random((200, 100)) < 0.3, 0.28, 0.05), precision=25) - 0.015).clip(0)
    normals = (beta(rng, 0.05, (20, 100), 25) - 0.015).clip(0)
    assert call(*((1 - tumours, 1 - normals) if flip else (tumours, normals)))["driver"].mean() > 0.9


def test_one_outlier_is_not_a_state(rng):
    tumours, normals = np.r_[beta(rng, 0.1, 59), 0.9], beta(rng, 0.1, 10)
    assert not call(tumours, normals)["driver"][0]


def test_a_fit_that_has_not_settled_says_so(rng):
    apart, overlapping = (beta(rng, np.repeat([0.3, high], 1000)) for high in (0.8, 0.43))
    table = call(np.c_[apart, overlapping], beta(rng, 0.3, (10, 2)))
    assert (table["n_states"].tolist(), table["converged"].tolist()) == ([2, 2], [True, False])


def test_states_that_cancel_are_dual(rng):
    spread = rng.integers(-8, 9, 30) / 256
    found = call(np.r_[0.25 + spread, 0.75 - spread], np.array([0.5 - 1 / 64, 0.5 + 1 / 64] * 5)).iloc[0]
    assert (found["direction"], found["driver"], found["prevalence"]) == ("dual", True, 1)


@pytest.mark.parametrize("flavor", ["default", "published"])
def test_states_are_monotone_and_match_their_summaries(rng, flavor):
    centres = rng.uniform(0.05, 0.95, (4, 300))
    values = beta(
        rng, np.take_along_axis(centres, rng.integers(0, 4, (90, 300)), 0), precision=rng.uniform(2, 200, (90, 1))
    )
    values = values.round(2)
    values[rng.random(values.shape) < 0.05] = np.nan
    adata = cohort(values[:80], values[80:])
    co.tl.methylmix(adata, flavor=flavor, max_states=4)
    states, sizes = adata.layers["methylmix"], co.get.methylmix_states(adata).set_index(["feature", "state"])["n"]
    assert states.dtype == np.int8
    assert_array_equal(states[:80] < 0, np.isnan(values[:80]))
    assert (states[80:] == -1).all()
    for column, feature in enumerate(adata.var_names):
        known = states[:, column] >= 0
        assert (np.diff(states[known, column][np.argsort(values[known, column])]) >= 0).all()
        assert_array_equal(np.bincount(states[known, column], minlength=len(sizes[feature])), sizes[feature])


def test_missing_values_are_left_out_feature_by_feature(rng):
    tumours, normals = beta(rng, rng.choice([0.1, 0.6], 80)), beta(rng, 0.1, 10)
    whole, gapped = cohort(tumours, normals), cohort(np.r_[tumours, np.nan], np.r_[np.nan, normals])
    for adata in (whole, gapped):
        co.tl.methylmix(adata)
    pd.testing.assert_frame_equal(co.get.methylmix_states(whole), co.get.methylmix_states(gapped))
    assert np.isnan(co.get.dm_values(gapped).X[-1, 0])


def test_features_that_cannot_be_fitted_are_skipped_with_a_reason(rng):
    tumours, normals = beta(rng, 0.5, (40, 5)), beta(rng, 0.5, (5, 5))
    tumours[:, 0], tumours[3:, 1], normals[:, 2], tumours[:, 3] = np.nan, np.nan, np.nan, 0
    table = call(tumours, normals)
    assert table["skipped"].fillna("").str[:9].tolist() == ["fewer tha", "fewer tha", "no values", "", ""]
    assert table["n_states"].tolist() == [0, 0, 0, 1, 1]
    assert table["direction"][3] == "hypo"
    assert table["functional"].isna().all()


def paired(rng, genes, rna_genes, n=60):
    methylation = beta(rng, rng.choice([0.1, 0.6], (n + 8, len(genes))))
    methylation[n:] = beta(rng, 0.1, (8, len(genes)))
    rna = -4 * methylation[:n, :1] + rng.normal(0, 0.5, (n, len(rna_genes)))
    adata = cohort(methylation[:n], methylation[n:])
    adata.var["gene"] = genes
    return co.io.cohort({"methylation": adata, "rna": assay(rna, {"gene": rna_genes})}, samples=adata.obs)


def test_pairs_that_cannot_be_tested_are_skipped_with_a_reason(rng):
    mdata = paired(
        rng, ["A; B;A;absent", None, "A", "flat", "infinite", "twice"], ["A", "B", "flat", "infinite", "twice", "twice"]
    )
    mdata["rna"].X[:, 1] *= -1
    mdata["methylation"].X[:, 2], mdata["rna"].X[:, 2], mdata["rna"].X[0, 3] = 0.3, 7, -np.inf
    with pytest.warns(UserWarning, match="'twice'"):
        co.tl.methylmix(mdata)
    table = co.get.methylmix(mdata)
    assert table["driver"].tolist() == [True] + [False] * 7
    assert table["skipped"].fillna("").tolist() == [
        *("", "", "no expression for the gene", "no gene", "constant methylation", "constant expression"),
        *("infinite expression values", "several different expression rows for the gene"),
    ]
    assert co.get.dm_values(mdata).var["gene"].tolist() == ["A"]


def test_identical_expression_rows_are_used_once(rng):
    mdata = paired(rng, ["A"], ["A", "A"])
    mdata["rna"].X[:, 1] = mdata["rna"].X[:, 0]
    with pytest.warns(UserWarning, match="'A'"):
        co.tl.methylmix(mdata)
    assert co.get.methylmix(mdata)["driver"].tolist() == [True]


def test_no_functional_feature_gives_an_empty_result(rng):
    mdata = paired(rng, ["A"], ["A"])
    mdata["rna"].X *= -1
    co.tl.methylmix(mdata)
    assert co.get.dm_values(mdata).shape == (60, 0)
    assert co.get.methylmix_states(mdata).empty


def test_r2_is_partial(rng):
    mdata = paired(rng, ["A"], ["A"], n=400)
    mdata.obs["tissue"] = rng.choice(["x", "y", "z"], mdata.n_obs)
    x, tissue = mdata["methylation"].X[:400, 0], pd.get_dummies(mdata.obs["tissue"][:400]).to_numpy(float)
    y = mdata["rna"].X[:, 0] = -0.9 * x + tissue @ [0, 5, 10] + rng.normal(size=400)
    co.tl.methylmix(mdata, covariates="tissue")
    without, full = (np.linalg.lstsq(design, y)[1][0] for design in (tissue, np.c_[tissue, x]))
    row = co.get.methylmix(mdata).iloc[0]
    assert row["r2"] == pytest.approx(1 - full / without)
    assert row["pvalue"] < 0.001
    assert not row["functional"]


def test_without_a_reference_a_state_is_its_mean_and_normals_stay_out(rng):
    tumours = np.r_[beta(rng, 0.1, 30), beta(rng, 0.7, 30)]
    adata = cohort(tumours, beta(rng, 0.4, 30))
    co.tl.methylmix(adata, reference=None)
    assert_allclose(co.get.dm_values(adata).X[:, 0], np.repeat([tumours[:30].mean(), tumours[30:].mean()], 30))


def test_sample_types_are_understood_as_clinical_tables_spell_them(rng):
    adata = cohort(beta(rng, 0.7, 30), beta(rng, 0.2, 8))
    adata.obs["sample_type"] = ["Primary Tumor"] * 28 + ["Control Analyte", None] + ["Solid Tissue Normal"] * 8
    co.tl.methylmix(adata)
    params = adata.uns["methylmix"]["params"]
    assert (len(params["samples"]), len(params["reference_samples"])) == (28, 8)


def test_two_normals_get_a_warning(rng):
    with pytest.warns(UserWarning, match="only 2 normal"):
        call(beta(rng, 0.7, 200), beta(rng, 0.1, 2))


def test_missing_values_from_r_raise_no_floating_point_warning(rng):
    tumours = beta(rng, 0.7, 30)
    tumours.view(np.uint64)[0] = 0x7FF00000000007A2
    assert call(tumours, beta(rng, 0.1, 8))["driver"][0]
