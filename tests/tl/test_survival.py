"""Survival: against R's survival package, under the null, and with clinical tables as they come."""

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, assay, from_table, state, tsv
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import cisomics as co

FOLDER = DATA / "survival"
OUTCOME = {"time": "time", "event": "event"}
AS_R = {"p": "pvalue", "hr": "hazard_ratio", "hr_low": "lower", "hr_high": "upper", "q_bh": "padj"}
OF_TERMS = ["coef", "se", "pvalue", "hazard_ratio", "lower", "upper"]
OF_MODELS = ["loglik_null", "loglik", "wald", "score", "concordance"]


@pytest.fixture
def adata():
    adata = from_table(tsv(FOLDER, "features", index_col=0))
    adata.obs = tsv(FOLDER, "input", index_col=0).astype({"cluster": "category"}).reindex(adata.obs_names)
    return adata


def fit(data, features=None, **options):
    co.tl.survival(data, features, **OUTCOME | options)
    return co.get.survival(data)


def test_each_feature_alone_is_as_in_r(adata):
    expected, columns = tsv(FOLDER, "cox_univariate").rename(columns=AS_R), [*OF_TERMS, *OF_MODELS, "padj"]
    table = fit(adata)
    assert table["feature"].tolist() == expected["model"].tolist()
    assert_allclose(table[columns], expected[columns], rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "feature", "options"),
    [
        ("efron", "g01", {"covariates": ["age", "stage"]}),
        ("breslow", "g01", {"covariates": ["age", "stage"], "ties": "breslow"}),
        ("stratified", "g01", {"covariates": "age", "strata": "stage"}),
        ("cluster", "cluster", {"covariates": "age"}),
    ],
)
def test_models_with_covariates_are_as_in_r(adata, model, feature, options):
    expected = tsv(FOLDER, "cox_covariates").rename(columns=AS_R).query("model == @model")
    assert_allclose(fit(adata, feature, **options)[OF_MODELS][:1], expected[OF_MODELS][:1], rtol=1e-6)
    assert_allclose(co.get.survival_terms(adata)[OF_TERMS], expected[OF_TERMS], rtol=1e-6)


@pytest.mark.parametrize("transform", ["km", "rank", "identity", "log"])
def test_proportional_hazards_are_tested_as_in_r(adata, transform):
    expected = tsv(FOLDER, "cox_zph").query("transform == @transform")[["chisq", "p"]].to_numpy()
    table = fit(adata, "g01", covariates=["age", "stage"], ph_transform=transform)
    terms = co.get.survival_terms(adata)
    assert terms[["variable", "level", "reference"]].iloc[-1].tolist() == ["stage", "III", "I"]
    assert_allclose(terms[["ph_chisq", "ph_pvalue"]], expected[[0, 1, 2, 2]], rtol=1e-6)
    assert_allclose(table[["ph_global_chisq", "ph_global_pvalue"]], expected[[3]], rtol=1e-6)


def test_curves_and_log_rank_are_as_in_r(adata):
    row, test, curves = fit(adata, "cluster").iloc[0], tsv(FOLDER, "logrank"), tsv(FOLDER, "kaplan_meier")
    groups, ours = co.get.survival_groups(adata), co.get.survival_curves(adata)
    assert_allclose([row.logrank_chisq, row.logrank_df, row.logrank_pvalue], test.loc[0, ["chisq", "df", "p"]], 1e-10)
    assert_allclose(groups[["n", "n_events", "expected"]], test[["n", "observed", "expected"]], rtol=1e-10)
    assert_array_equal(groups[["median", "median_lower", "median_upper"]], tsv(FOLDER, "median", index_col=0))
    assert_allclose(ours.astype({"group": int}), curves, rtol=1e-10)


def test_gaps_and_strata_are_as_in_r():
    given = tsv(FOLDER, "hard_input", index_col=0)
    adata = from_table(given.filter(regex=r"^f\d").T)
    adata.obs = given.drop(columns=adata.var_names)
    for (ties, transform), expected in tsv(FOLDER, "hard_fits").groupby(["ties", "transform"]):
        table = fit(adata, covariates=["age", "stage"], strata="site", ties=ties, ph_transform=transform, quantiles=2)
        columns = expected.select_dtypes("number").columns
        assert_allclose(table[columns], expected[columns], rtol=1e-6)


def cohort(n=200, n_features=1, seed=0, **obs):
    rng = np.random.default_rng(seed)
    return assay(rng.normal(size=(n, n_features)), time=rng.exponential(size=n), event=rng.random(n) < 0.7, **obs)


def test_pvalues_are_uniform_under_the_null():
    table = pd.concat(fit(cohort(150, 1000, seed)) for seed in range(4))
    for column in ("pvalue", "ph_pvalue", "logrank_pvalue", "lr_pvalue"):
        assert 0.038 < (table[column] < 0.05).mean() < 0.064
        assert stats.kstest(table[column], "uniform").statistic < 0.03


def test_a_pan_cancer_screen_fits_each_cohort_with_the_covariates_it_has():
    adata = cohort(600, cancer=np.repeat(["LUAD", "OV", "no/events"], 200), sex=np.resize(["f", "m"], 600))
    adata.obs["time"] /= np.exp(adata.X[:, 0] * np.repeat([1, -1, 0], 200))
    adata.obs["age"] = np.where(adata.obs["cancer"] == "LUAD", np.nan, np.arange(600) % 40)
    adata.obs.loc[adata.obs["cancer"] == "OV", "sex"] = "f"
    adata.obs.loc[adata.obs["cancer"] == "no/events", "event"] = False
    with pytest.warns(UserWarning, match="'LUAD' has no values of 'age'"):
        table = fit(adata, covariates=["age", "sex"], cohort="cancer", correction="holm")
    assert_allclose(table["coef"], [1, -1, np.nan], atol=0.25)
    assert table["skipped"].tolist()[2] == "no events"
    assert_allclose(table["padj"].dropna().sort_values(), table["pvalue"].dropna().sort_values() * [2, 1])
    assert co.get.survival_curves(adata, cohort="OV").groupby("group")["n_risk"].max().tolist() == [100, 100]
    with pytest.raises(ValueError, match="several of `cohort`"):
        co.get.survival_curves(adata)
    alone = fit(adata, covariates="age", mask_obs=adata.obs["cancer"] == "OV")
    assert alone["coef"][0] == pytest.approx(table["coef"][1])


def test_a_tiny_cohort_does_not_stop_the_screen():
    adata = cohort(66, cancer=np.repeat(["big", "tiny", "gaps"], [60, 3, 3]), stage=np.resize(["I", "II", "III"], 66))
    adata.obs["age"] = [*map(str, range(65)), None]
    adata.obs.loc[adata.obs_names[63:65], "stage"] = None
    with pytest.warns(UserWarning, match="'gaps' is left out"):
        table = fit(adata, ["F00000", "stage"], covariates=["age", "stage"], cohort="cancer")
    assert table.query("converged")[["feature", "cohort"]].to_numpy().tolist() == [["F00000", "big"]]


@pytest.mark.parametrize("n", [40, 41, 43])
@pytest.mark.parametrize(
    ("options", "kept"), [({}, [0, 1]), ({"quantiles": 3}, [0, 1, 2]), ({"quantiles": 4, "extremes": True}, [0, 3])]
)
def test_groups_are_those_of_qcut(n, options, kept):
    adata = cohort(n)
    shares = (np.linspace(0, 1, kept[-1] + 2) * (1 + 1e-12)).clip(max=1)  # pandas 2 rounds a third down, past a value
    adata.obs["cut"] = pd.Categorical(pd.qcut(adata.X[:, 0], shares, labels=False))
    adata.obs["cut"] = adata.obs["cut"].where(adata.obs["cut"].isin(kept))
    table = fit(adata, ["F00000", "cut"], **options)
    assert_allclose(table["logrank_chisq"], table["logrank_chisq"][0])
    assert table["n"][0] == n


def test_a_few_distinct_values_are_each_a_group():
    adata = cohort(60)
    adata.X[:, 0] = np.resize([0, 0, 0, -0.31234, 0.5, np.nan], 60)
    fit(adata)
    assert co.get.survival_groups(adata).set_index("group")["n"].to_dict() == {"-0.312": 10, "0": 30, "0.5": 10}


def test_halves_are_two_groups_even_if_most_values_are_the_highest():
    adata = cohort(60)
    adata.X[:40] = 9
    fit(adata)
    assert co.get.survival_groups(adata).set_index("group")["n"].to_dict() == {"low": 20, "high": 40}


def test_standardize_gives_the_ratio_for_a_standard_deviation(adata):
    fit(adata, "g01", covariates=["age", "stage"])
    plain = co.get.survival_terms(adata)
    fit(adata, "g01", covariates=["age", "stage"], standardize=True)
    scaled = co.get.survival_terms(adata)
    assert_allclose(scaled["coef"], plain["coef"] * [adata.X[:, 0].std(ddof=1), adata.obs["age"].std(), 1, 1])
    assert_allclose(scaled["pvalue"], plain["pvalue"])


def test_features_that_cannot_be_fitted_say_why_and_spoil_no_others():
    adata = cohort(80, 6, age=np.arange(80.0))
    adata.X[:, 1], adata.X[:, 2], adata.X[:, 3] = 0.1, np.nan, 2 * adata.obs["age"] + 1
    adata.X[:, 4], adata.X[:, 5] = ~adata.obs["event"], -adata.obs["time"]
    table = fit(adata, covariates="age")
    assert table["converged"].tolist() == [True] + [False] * 5
    assert table["skipped"].notna().tolist() == [False, True, True, True, False, False]
    # R's Wald p-value for the last two is near 1.
    assert (table["pvalue"][4:] < 1e-6).all()
    assert table[["lower", "upper"]][4:].to_numpy().tolist() == [[0, np.inf]] * 2
    assert table["pvalue"][0] == pytest.approx(fit(adata, "F00000", covariates="age")["pvalue"][0])


@pytest.mark.parametrize(
    "codes",
    [
        ("1:DECEASED", "0:LIVING", "[Not Available]"),
        ("Dead", " alive", "Not Reported"),
        ("1:Recurred/Progressed", "0:DiseaseFree", ""),
        ("1", "0", "NA"),
        (True, False, None),
        (1.0, 0.0, np.nan),
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", [object, "category"])
def test_status_as_users_code_it_and_unknown_is_not_censored(adata, codes, dtype):
    is_known = np.arange(adata.n_obs) % 7 > 0
    expected = fit(adata, "g01", mask_obs=is_known)
    status = np.array(codes, dtype=object)[np.where(is_known, 1 - adata.obs["event"], 2)]
    adata.obs["status"] = pd.Series(status, adata.obs_names, dtype)
    pd.testing.assert_frame_equal(fit(adata, "g01", event="status"), expected)


def test_time_in_two_columns_or_as_text(adata):
    expected, died = fit(adata, "g01"), adata.obs["event"] == 1
    adata.obs["death"] = adata.obs["time"].astype(str).where(died, "'--")
    adata.obs["followed"] = pd.to_timedelta(adata.obs["time"].where(~died, 1), "D")
    pd.testing.assert_frame_equal(fit(adata, "g01", time=["death", "followed"]), expected)
    with pytest.raises(ValueError, match="only deaths would count"):
        fit(adata, "g01", time="death")


def test_a_patient_counts_once_by_the_primary_tumour(adata):
    patients = [f"TCGA-AA-{number:04d}" for number in range(adata.n_obs)]
    names = [f"{patient}-{code}" for code in ("06", "11", "01") for patient in patients]
    values = np.vstack([-adata.X, adata.X[::-1], adata.X])
    mdata = co.io.cohort({"rna": assay(values, None, names, adata.var_names)}, samples=adata.obs.set_axis(patients))
    for features in (["g01", "age"], "age"):
        columns = ["feature", "n", "coef", "logrank_chisq"]
        pd.testing.assert_frame_equal(fit(mdata, features)[columns], fit(adata, features)[columns])


def test_features_are_found_in_any_modality_and_embedding(mdata):
    co.tl.pca(mdata, 2)
    assert fit(mdata, ["X_pca", "subtype"])["feature"].tolist() == ["PC1", "PC2", "subtype", "subtype"]
    assert fit(mdata, mdata["phospho"].var_names[:2])["n"].max() <= mdata["phospho"].n_obs
    with pytest.raises(ValueError, match="Choose one with `mod`"):
        fit(mdata, "GENE0001")
    fit(mdata, "GENE0001", mod="rna")
    assert co.get.survival(mdata, mod="rna")["n"].tolist() == [70]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"event": lambda obs: obs["event"] + 1}, {}, "has the codes '2'"),
        ({"event": 0}, {}, "none of those has an event"),
        ({"time": lambda obs: obs["time"] - 10}, {}, "is negative"),
        ({"time": "2020-01-31"}, {}, "has to be a number"),
        ({"time": lambda obs: obs["time"] // 10}, {"ph_transform": "log"}, "time 0"),
        ({"age": np.nan}, {"covariates": "age"}, "every covariate"),
        ({"age": np.nan}, {"strata": "age"}, "'age' is missing for all"),
        ({"age": np.nan}, {"cohort": "age"}, "'age' is missing for all"),
        ({}, {"features": "Age"}, "Did you mean 'age'"),
        ({}, {"features": []}, "`features` is empty"),
        ({}, {"time": "Time"}, "Did you mean 'time'"),
        ({}, {"quantiles": 0.25}, "`quantiles`"),
        ({}, {"correction": "fdr"}, "`correction`"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(mdata, change, options, message):
    mdata.obs = mdata.obs.assign(**change)
    before = state(mdata)
    with pytest.raises((ValueError, KeyError), match=message):
        fit(mdata, **{"features": "purity"} | options)
    assert state(mdata) == before
