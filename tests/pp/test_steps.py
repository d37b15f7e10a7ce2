"""Each step against a plain formula or a simulation's known answer."""

import numpy as np
import pandas as pd
import pytest
from helpers import FORMATS, assay
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import cisomics as co
from cisomics._stats import combat as combat_stats


def methylome(rng, n_samples, n_features):
    shared = rng.standard_normal((n_samples, 4)) @ rng.standard_normal((4, n_features)) / 2
    return 1 / (1 + np.exp(-shared - rng.normal(0, 1.5, n_features) - rng.normal(0, 0.3, shared.shape)))


def with_gaps(rng, values, share):
    return np.where(rng.random(values.shape) < share, np.nan, values)


def types(n_tumours, n_normals):
    return ["tumor"] * n_tumours + ["normal"] * n_normals


def impute_plainly(values, k):
    filled, n_features = values.copy(), values.shape[1]
    for feature in np.flatnonzero(np.isnan(values).any(axis=0)):
        distances = np.ma.masked_invalid((values - values[:, [feature]]) ** 2).mean(axis=0).filled(np.inf)
        distances[feature] = np.inf
        means = np.ma.masked_invalid(values[:, np.argsort(distances)[: min(k, n_features - 1)]]).mean(axis=1)
        gaps = np.isnan(values[:, feature])
        filled[gaps, feature] = means.filled(np.nanmean(values, axis=1))[gaps]
    return filled


@pytest.mark.parametrize(("n_features", "share", "k"), [(8, 0.1, 15), (700, 0.01, 15), (900, 0.2, 1), (300, 0.2, 40)])
def test_imputation_is_the_plain_search(n_features, share, k):
    rng = np.random.default_rng(n_features)
    values = with_gaps(rng, methylome(rng, 60, n_features), share)
    assert_allclose(co.pp.impute_knn(assay(values), k=k, copy=True).X, impute_plainly(values, k), atol=1e-12)


def test_the_limited_search_loses_little_and_ignores_order():
    rng = np.random.default_rng(1)
    truth = methylome(rng, 50, 8000)
    adata = assay(with_gaps(rng, truth, 0.02))
    limited, exact = (co.pp.impute_knn(adata, n_candidates=n, copy=True) for n in (1000, None))
    errors = [np.sqrt(np.mean((own.X - truth)[np.isnan(adata.X)] ** 2)) for own in (limited, exact)]
    assert errors[1] < errors[0] < 1.05 * errors[1]
    shuffled = adata[rng.permutation(50)][:, rng.permutation(8000)].copy()
    co.pp.impute_knn(shuffled, n_candidates=1000, n_jobs=3)
    assert_allclose(shuffled[adata.obs_names, adata.var_names].X, limited.X, atol=1e-12)


def test_identical_features_do_not_stall_the_search():
    values = np.full((6, 3000), 0.25, np.float32)
    values[0, ::2] = np.nan
    assert_array_equal(co.pp.impute_knn(assay(values), copy=True).X, np.float32(0.25))


def test_a_single_sparse_feature_gets_the_samples_means_and_not_zeros():
    values = methylome(np.random.default_rng(0), 20, 30)
    values[:12, 0] = np.nan
    with pytest.warns(UserWarning, match="missing in over half"):
        imputed = co.pp.impute_knn(assay(values), copy=True).X
    assert_allclose(imputed[:12, 0], values[:12, 1:].mean(axis=1))


def test_no_reference_is_invented():
    values = methylome(np.random.default_rng(0), 24, 30)
    values[21:, 0] = np.nan
    adata = assay(values, sample_type=types(20, 4))
    with pytest.warns(UserWarning, match="4 normal samples, and stay missing"):
        assert_array_equal(co.pp.impute_knn(adata, copy=True).X, values)
    assert co.pp.filter_missing(adata, copy=True).n_vars == 29


@pytest.mark.parametrize(
    "step",
    [
        co.pp.impute_knn,
        co.pp.rank_normalize,
        co.pp.combat,
        lambda data, **options: co.pp.combat(data, parametric=False, covariates="sample_type", **options),
    ],
)
def test_types_are_kept_apart(step):
    rng = np.random.default_rng(0)
    values = with_gaps(rng, methylome(rng, 60, 80), 0.02)
    adata = assay(values, sample_type=types(40, 20), batch=[0] * 25 + [1] * 20 + [2] * 15)
    together = step(adata, copy=True)
    for own in (slice(40), slice(40, None)):
        assert_allclose(together.X[own], step(adata[own], copy=True).X, atol=1e-12)
    assert not np.allclose(together.X, values, equal_nan=True)


@pytest.mark.parametrize("parametric", [True, False])
@pytest.mark.parametrize("share", [0, 0.15])
def test_combat_removes_planted_batches_and_keeps_the_covariate(parametric, share, monkeypatch):
    monkeypatch.setattr(combat_stats, "MAX_PRIOR_FEATURES", 300)
    rng = np.random.default_rng(0)
    batch = np.repeat([0, 1], 600)  # R's non-parametric weights underflow in a batch this large
    treated = rng.random(1200) < np.where(batch, 0.8, 0.2)
    noise = rng.standard_normal((1200, 400)) * np.where(batch, 1.5, 1)[:, None]
    values = with_gaps(rng, noise + 2 * treated[:, None] + batch[:, None] * rng.normal(1, 1, 400), share)
    adata = assay(values, batch=batch, treated=treated)
    co.pp.combat(adata, mod="rna", covariates="treated", parametric=parametric)

    assert_array_equal(np.isnan(adata.X), np.isnan(values))
    residuals = [(adata.X - 2 * treated[:, None])[batch == own] for own in (0, 1)]
    assert np.median(np.abs(np.nanmean(residuals[0], axis=0) - np.nanmean(residuals[1], axis=0))) < 0.06
    assert np.nanstd(residuals[1], axis=0).mean() / np.nanstd(residuals[0], axis=0).mean() == pytest.approx(1, abs=0.02)
    assert np.nanmean(adata.X[treated]) - np.nanmean(adata.X[~treated]) == pytest.approx(2, abs=0.02)


def test_combat_corrects_what_it_can_and_says_what_it_left():
    rng = np.random.default_rng(0)
    batch = np.array([*"a" * 10, *"b" * 10, *"c" * 10, "alone", None])
    values = rng.standard_normal((32, 50)) + 3 * (batch == "a")[:, None]
    values[20:30, 0], values[:10, 1], values[:, 2] = np.nan, 0.3, np.nan
    adata = assay(values, batch=batch)
    with pytest.warns(UserWarning, match="'S030', 'S031' .* not corrected"):
        co.pp.combat(adata)
    assert_array_equal(adata.X[30:], values[30:])
    assert_array_equal(adata.X[:, 1:3], values[:, 1:3])
    assert abs(adata.X[:10, 0].mean() - adata.X[10:20, 0].mean()) < 1.5
    assert "left 2 samples as they were; left 2 features" in co.get.preprocessing(adata)["summary"].item()


def test_the_batch_check_is_calibrated_and_finds_a_batch():
    rng = np.random.default_rng(0)
    batch = np.arange(30) % 3
    null = [co.pp.batch_check(assay(rng.random((30, 20)), batch=batch))["pvalue"].item() for _ in range(200)]
    assert stats.kstest(null, "uniform").pvalue > 0.01
    assert co.pp.batch_check(assay(rng.random((30, 20)) + batch[:, None] / 4, batch=batch))["pvalue"].item() < 1e-8


def test_the_missing_value_rules_of_the_papers():
    values = np.zeros((21, 40))
    for feature, n_gaps in enumerate([2, 3, 9, 10, 20]):
        values[:n_gaps, feature] = np.nan
    values[20, :30] = np.nan
    for mod, options, dropped in (
        ("methylation", {}, [1, 2, 3, 4]),
        ("rna", {}, [3, 4]),
        ("rna", {"max_missing": 0.5}, [4]),
    ):
        adata = assay(values)
        with pytest.warns(UserWarning, match="Dropping 'S020'"):
            co.pp.filter_missing(adata, mod=mod, **options)
        assert_array_equal(adata.X, np.delete(values[:20], dropped, axis=1))


def test_probes_are_filtered_by_each_rule():
    names = ["cg1", "cg2", "cg3", "rs4", "ch.1.5F", "cg6", "cg7", "cg8_TC21", "cg9"]
    var = {"masked": np.arange(9) == 1, "snp": np.arange(9) == 2, "chromosome": [*"11111", "chrX", "Y", "1", None]}
    adata = assay(np.eye(9), var, features=names)
    assert list(co.pp.filter_probes(adata, exclude=["cg8"], copy=True).var_names) == ["cg1", "cg9"]
    for option, spared in (
        ("masked", {"cg2"}),
        ("snps", {"cg3", "rs4"}),
        ("non_cpg", {"ch.1.5F"}),
        ("sex_chromosomes", {"cg6", "cg7"}),
    ):
        kept = co.pp.filter_probes(adata, copy=True, **{f"drop_{option}": False}).var_names
        assert set(kept) == {"cg1", "cg8_TC21", "cg9"} | spared
    with pytest.warns(UserWarning, match="X and Y stay"):
        co.pp.filter_probes(assay(np.eye(2)))


@pytest.mark.parametrize("seed", range(3))
def test_normal_scores(seed):
    rng = np.random.default_rng(seed)
    values = with_gaps(rng, rng.integers(0, 9, (25, 12)).astype(float), 0.2)
    values[0, 0], values[:, 1] = -np.inf, np.nan
    table = pd.DataFrame(values)
    expected = stats.norm.ppf((table.rank() - 0.5) / table.count())
    assert_allclose(co.pp.rank_normalize(assay(values), copy=True).X, expected, atol=1e-12)


def test_abundances_are_logged_once_and_counts_at_equal_depth():
    rng = np.random.default_rng(0)
    levels = rng.lognormal(6, 1, 500)
    counts = assay(rng.poisson(levels * np.array([[1], [2], [8]])))
    assert np.ptp(co.pp.log_transform(counts, copy=True).X.mean(axis=1)) < 0.02
    tpm = co.pp.log_transform(assay([levels, 2 * levels]), copy=True)
    assert_allclose(tpm.X, np.log2(np.array([levels, 2 * levels]) + 1))
    with pytest.raises(ValueError, match="not logged twice"):
        co.pp.log_transform(tpm)


@pytest.mark.parametrize("scale", [False, True])
def test_a_centre_effect_is_removed_even_where_the_centres_patients_differ(scale):
    rng = np.random.default_rng(0)
    truth = assay(rng.standard_normal((30, 20)) + 3 * (np.arange(30) >= 18)[:, None])
    first, second = truth[:18, :19].copy(), truth[rng.permutation(np.arange(10, 30)), ::-1].copy()
    second.X[:, 1:] = second.X[:, 1:] * (rng.uniform(0.5, 2, 19) if scale else 1) + rng.standard_normal(19)
    first.X[10:16, 0] = first.X[12, 1] = np.nan
    with pytest.warns(UserWarning, match="1 features have under 3 shared"):
        joined = co.pp.remove_center_effect({"JHU": first, "PNNL": second}, scale=scale)[
            truth.obs_names, truth.var_names
        ]
    assert_allclose(joined.X[:, 1:19], truth.X[:, 1:19])
    assert_array_equal(joined.X[:, 19], [*[np.nan] * 10, *truth.X[10:, 19]])
    assert_array_equal(joined.X[:, 0], [*first.X[:, 0], *[np.nan] * 12])
    assert joined.obs["center"].value_counts().to_dict() == {"JHU": 10, "JHU+PNNL": 8, "PNNL": 12}
    with pytest.raises(ValueError, match="shares 0 samples"):
        co.pp.remove_center_effect({"JHU": first, "PNNL": truth[20:]})


def test_clusters_come_from_the_tumours_observed_values():
    rng = np.random.default_rng(0)
    one, other = rng.random((2, 60, 1))
    values = np.hstack([one, other, one + 0.1, np.full((60, 1), 0.3), other, one])
    values[40:] += 9 * rng.random((20, 1))  # in the normals, all probes move together
    values[:32, 2] = np.nan
    adata = assay(values, {"gene": ["A", "A", "A", "A", "B;A", None]}, sample_type=types(40, 20))
    clusters = co.pp.cluster_probes(adata, min_correlation=0.6)
    assert clusters.var["probes"].to_dict() == {
        "A---Cluster1": "F00000;F00002",
        "A---Cluster2": "F00001;F00004",
        "A---Cluster3": "F00003",
        "B": "F00004",
    }
    assert_allclose(clusters.X[:, 0], np.nanmean(values[:, [0, 2]], axis=1))
    assert list(clusters.obs["sample_type"]) == types(40, 20)


def manifest(name="manifest_450k.csv", **options):
    return co.io.read_manifest(FORMATS / name, **options)


def test_annotation_by_probe_leaves_no_stale_position():
    adata = assay(np.eye(3), features=["cg90000002", "cg00000000", "cg90000006"])
    mdata = co.io.cohort({"methylation": adata})
    co.pp.annotate(mdata, manifest())
    var = mdata["methylation"].var
    assert (var["gene"].dropna().to_dict(), mdata.uns["genome"]) == ({"cg90000002": "GENEA;GENEB"}, "hg19")
    newer = manifest("manifest_epicv2.csv")
    with pytest.warns(UserWarning, match="lacks most"), pytest.raises(ValueError, match="builds differ"):
        co.pp.annotate(mdata, newer)
    with pytest.raises(ValueError, match="annotation is unknown"):
        co.pp.annotate(mdata, manifest("xena_probemap.tsv"))
    assert_array_equal(mdata["methylation"].var["start"], [10200, np.nan, 90000])
    with pytest.warns(UserWarning, match="lacks most"):
        co.pp.annotate(mdata, newer, genome="hg38")
    assert_array_equal(mdata["methylation"].var["start"], [10700, np.nan, np.nan])
    assert mdata.uns["genome"] == mdata["methylation"].uns["genome"] == "hg38"


def test_a_build_is_not_lent_to_another_modality():
    peaks = assay(
        np.eye(4, 1), features=["chr1:5-900"], samples=co.io.read_matrix(FORMATS / "clean_beta.tsv").obs_names
    )
    mdata = co.io.cohort({"methylation": FORMATS / "clean_beta.tsv", "atac": peaks})
    co.pp.annotate(mdata, mod="atac")
    co.pp.annotate(mdata, manifest())
    assert "genome" not in mdata.uns
    with pytest.raises(ValueError, match="builds differ"):
        co.pp.annotate(mdata, mod="atac", genome="hg38")


def test_annotation_by_symbol_accession_and_promoter():
    genes = co.io.read_gtf(FORMATS / "genes.gtf", genome="hg19")
    rna = assay(np.eye(4), features=["GENEC-AS1", "ENSG90000000001.9", "GENEA|1", "OTHER"])
    sites = assay(np.eye(4, 3), features=["GENEA-S1", "NP_900001.1:s15", "ENSG90000000003.1|ENSP90000000001.1|T2|A|1"])
    with pytest.warns(UserWarning, match="need a map"):
        mdata = co.io.cohort({"rna": rna, "phospho": sites})
    for mod in mdata.mod:
        co.pp.annotate(mdata, genes, mod=mod)
    with pytest.warns(UserWarning, match="lacks most"):
        co.pp.annotate(mdata, pd.DataFrame({"gene": ["GENEB"]}, ["NP_900001.2"]), mod="phospho")
    assert list(mdata["rna"].var["gene"]) == ["GENEC-AS1", "GENEA", "GENEA", "OTHER"]
    assert_array_equal(mdata["rna"].var["start"], [1000, 10220, 10220, np.nan])
    assert list(mdata["phospho"].var["gene"]) == ["GENEA", "GENEB", "GENEC-AS1"]

    # GENEA starts at 10220 on the plus strand, and GENEC-AS1 at 5080 on the minus strand.
    starts = {"chr1": (8219, 8220, 10720, 10721), "2": (4579, 4580, 7080, 7081)}
    cpgs = assay(np.eye(8), features=[f"{name}:{start + 1}" for name, own in starts.items() for start in own])
    with pytest.raises(ValueError, match="`base`"):
        co.pp.annotate(cpgs)
    co.pp.annotate(cpgs, base=1)
    with pytest.raises(ValueError, match="is unknown, and that of the genes is hg19"):
        co.pp.annotate(cpgs, genes)
    co.pp.annotate(cpgs, base=1, genome="hg19")
    co.pp.annotate(cpgs, genes)
    assert list(cpgs.var["gene"].astype(object).fillna("")) == [
        "",
        "GENEA",
        "GENEA",
        "",
        "",
        "GENEC-AS1",
        "GENEC-AS1",
        "",
    ]
    assert list(cpgs.var["start"]) == [*starts["chr1"], *starts["2"]]


def test_a_large_matrix_is_imputed_in_equal_parts():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((50, 3000)) < 0.02, np.nan, rng.random((50, 3000)))
    halves = [co.pp.impute_knn(assay(half), copy=True).X for half in np.hsplit(values, 2)]
    assert_allclose(co.pp.impute_knn(assay(values), max_values=100_000, copy=True).X, np.hstack(halves))
