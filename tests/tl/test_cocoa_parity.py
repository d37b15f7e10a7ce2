"""COCOA against the R package."""

import re

import numpy as np
import pytest
from helpers import DATA, REFERENCE, assay, needs_real_data, needs_reference, tsv
from numpy.testing import assert_allclose, assert_array_equal

import cisomics as co

METRICS = {"cov": "cov", "cor": "pearson", "spearman": "spearman", "spearmanCor": "spearman"}
AGGREGATES = {
    "regionMean": ("mean", "region"),
    "regionMedian": ("median", "region"),
    "simpleMean": ("mean", "pair"),
    "simpleMedian": ("median", "pair"),
    "proportionWeightedMean": ("mean", "overlap"),
}
TOLERANCE = {"rtol": 1e-9, "atol": 1e-12}
SETTING = ["variation", "metric", "absolute"]


def run_as_r(adata, sets, variation, metric, absolute, **options):
    aggregate, weighting = AGGREGATES[metric]
    choices = {"metric": METRICS[variation], "aggregate": aggregate, "weighting": weighting, "absolute": bool(absolute)}
    co.tl.cocoa(adata, sets, list(adata.obs), flavor="published", min_regions=1, **choices, **options)
    return co.get.cocoa(adata).set_index(["region_set", "target"])


def rows_of(table, expected):
    return table.loc[list(zip(expected["region_set"], expected["target"], strict=True))]


def assert_null_scores(adata, expected):
    for target, rows in expected.groupby("target"):
        theirs = rows.pivot_table(index="region_set", columns="perm", values="score")
        assert_allclose(co.get.cocoa_null(adata, target).loc[theirs.index], theirs, **TOLERANCE)


@pytest.mark.parametrize("kind", ["bases", "peaks"])
def test_simulated_case_with_gaps_ties_and_a_constant_locus(kind):
    folder = DATA / "cocoa"
    loci = tsv(folder, "loci").query("kind == @kind").drop(columns="kind")
    adata = assay(tsv(folder, "signal").T, loci, **tsv(folder, "targets"))
    sets = dict(list(tsv(folder, "regions").groupby("region_set")))
    for setting, expected in tsv(folder, "scores").query("kind == @kind").groupby(SETTING):
        observed = expected[expected["perm"] < 0]
        table = rows_of(run_as_r(adata, sets, *setting, permutations=tsv(folder, "permutations")), observed)
        assert_allclose(table["score"], observed["score"], **TOLERANCE, err_msg=str(setting))
        assert_array_equal(table[["n_loci", "n_regions"]], observed[["n_loci", "n_regions"]])
        assert_null_scores(adata, expected[expected["perm"] >= 0])


@pytest.fixture(scope="module", params=["methylation", "atac"])
def brca(request):
    mdata, sets = co.datasets.brca_chr1()
    adata = mdata[request.param].copy()
    adata.obs = tsv(REFERENCE / "cocoa", f"targets_{request.param}", index_col=0).reindex(adata.obs_names)
    adata.uns["genome"] = "hg38"
    renamed = co.RegionSets({f"{name.lower()}_chr1": regions for name, regions in sets.items()}, genome="hg38")

    def reference(name):
        table = tsv(REFERENCE / "cocoa", name.format(request.param))
        return table[table["assay"] == request.param] if "assay" in table else table

    return adata, renamed, reference


@needs_reference
@pytest.mark.parametrize("variation", ["cov", "cor", "spearman"])
def test_brca_contributions(brca, variation):
    adata, sets, reference = brca
    run_as_r(adata, sets, variation, "simpleMean", True, n_permutations=0)
    expected = reference("fcs")
    ours = adata.varm["cocoa"][expected["locus_index"], adata.obs.columns.get_indexer(expected["target"])]
    assert_allclose(ours, expected[variation], **TOLERANCE)


@needs_reference
def test_brca_scores_and_coverage(brca):
    adata, sets, reference = brca
    for setting, expected in reference("scores").groupby(SETTING):
        table = rows_of(run_as_r(adata, sets, *setting, n_permutations=0), expected)
        assert_allclose(table[["score", "sum_overlap"]], expected[["score", "sum_overlap"]], **TOLERANCE)
        assert_array_equal(
            table[["n_loci", "n_regions", "n_regions_total"]], expected[["n_loci", "n_regions_covered", "n_regions"]]
        )
        assert_allclose(table["mean_region_size"].round(1), expected["mean_region_size"])


@needs_reference
def test_brca_permutations(brca):
    adata, sets, reference = brca
    orders = reference("permutations_{}").drop(columns="perm").to_numpy()
    null_scores = reference("perm_scores").groupby(SETTING)
    for (*setting, count), expected in reference("perm_stats").groupby([*SETTING, "n_perm"]):
        table = rows_of(run_as_r(adata, sets, *setting, permutations=orders[:count]), expected)
        assert_null_scores(adata, null_scores.get_group(tuple(setting)))
        assert_allclose(table["z"], expected["z"], rtol=1e-9)
        # R's other gamma column fits the observed score too, which makes p rise with the score.
        assert_allclose(table["pvalue"], expected["p_gamma_null_only"], rtol=1e-8)
        if setting[-1]:  # for signed scores R counts one tail, and we count both
            counted = (expected["p_empirical_r"] * count + 1) / (count + 1)
            assert_allclose(table["pvalue_empirical"], counted, atol=1e-12)


@needs_reference
def test_brca_profiles(brca):
    adata, sets, reference = brca
    for (*setting, width, n_bins), expected in reference("profiles").groupby([*SETTING, "width", "n_bins"]):
        run_as_r(adata, sets, *setting, n_permutations=0)
        co.tl.cocoa_profile(adata, sets, width=width, n_bins=n_bins)
        both = expected.merge(co.get.cocoa_profile(adata), "left", ["region_set", "target", "bin"])
        assert_allclose(both["score"], both["value"], **TOLERANCE)


def regions_as_r(adata, sets, variation, absolute):
    metric = "regionMean" if variation == "cov" else "proportionWeightedMean"
    run_as_r(adata, sets, variation, metric, absolute, n_permutations=0)
    co.tl.cocoa_regions(adata, sets)


def by_place(table):
    table = table.rename(columns={"chrom": "chromosome"})
    return table.sort_values(["region_set", *table.columns.intersection(["target"]), "chromosome", "start", "end"])


@needs_reference
def test_brca_region_quantiles(brca):
    adata, sets, reference = brca
    for setting, rows in reference("region_quantiles").groupby(["variation", "absolute"]):
        regions_as_r(adata, sets, *setting)
        ours, expected = by_place(co.get.cocoa_regions(adata, targets=rows["target"].unique())), by_place(rows)
        assert_array_equal(ours[["start", "end"]], expected[["start", "end"]])
        assert_allclose(ours["score"], expected["mean"], **TOLERANCE)
        assert_allclose(ours["quantile"], expected["quantile"], rtol=0, atol=3 / adata.n_vars)


@needs_reference
@pytest.mark.parametrize("absolute", [True, False])
def test_brca_top_regions(brca, absolute):
    adata, sets, reference = brca
    for (variation, targets), expected in reference("top_regions").groupby(["variation", "targets"]):
        regions_as_r(adata, sets, variation, absolute)
        ours = co.get.cocoa_top_regions(adata, targets=re.findall(r"PC\d", targets)).drop(columns="target")
        columns = ["region_set", "chromosome", "start", "end"]
        assert_array_equal(by_place(ours)[columns], by_place(expected)[columns])


@needs_real_data
def test_oestrogen_receptor_sets_explain_the_first_component():
    mdata, sets = co.datasets.brca_chr1()
    co.tl.cocoa(mdata, sets, "PC1", min_regions=30)
    calls = co.get.cocoa(mdata).set_index("region_set")["significant"]
    assert calls.to_dict() == {"ESR1": True, "GATA3": True, "NRF1": False, "ATF3": False}
    assert np.isfinite(mdata["methylation"].varm["cocoa"]).all()
