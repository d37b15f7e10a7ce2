"""iProFun on summary statistics: the authors' own, and those of a run on a cohort."""

import numpy as np
import pandas as pd
import pytest
from anndata import read_h5ad
from helpers import REFERENCE, needs_reference, tsv
from numpy.testing import assert_allclose

import cisomics as co

FOLDER = REFERENCE / "iprofun"
NAMES = ["gene", "predictor", "feature", "outcome"]


@pytest.fixture(scope="module")
def authors():
    statistics = co.io.read_statistics(FOLDER / "ov_authors_stats.tsv.gz")
    return co.tl.iprofun_from_stats(
        statistics, flavor="published", rule="paper", tolerance=1e-3, max_prior_df=1e5, last_update=True
    )


@needs_reference
def test_the_authors_posteriors_and_genes(authors):
    expected = tsv(FOLDER, "ov_authors_posterior").set_index(NAMES[:3])
    table = co.get.iprofun_predictors(authors)
    assert_allclose(table.set_index(NAMES[:3]).loc[expected.index, expected.columns], expected, atol=1e-8, rtol=0)
    shares = co.get.iprofun_patterns(authors).pivot_table("share", "predictor", "pattern")[expected.columns]
    assert_allclose(shares, tsv(FOLDER, "ov_authors_pi", index_col=0), atol=1e-8, rtol=0)
    counts = table.query("predictor == 'cna' and n_calls > 0")["calls"].value_counts().to_dict()
    assert counts == {"rna+protein": 340, "rna+protein+phospho": 119, "rna": 41}
    assert table.query("calls == 'protein'")[["gene", "feature"]].to_numpy().tolist() == [["CANX", "cg13859478"]]
    assert "AKT1" in set(co.get.iprofun_cascade(authors, predictor="cna")["gene"])


@needs_reference
def test_the_authors_hotspots_and_arms(authors):
    genes = tsv(FOLDER, "ov_gene_positions")
    genes.attrs["genome"] = "GRCh38"
    for tool in (co.tl.iprofun_hotspots, co.tl.iprofun_arms):
        tool(authors, co.datasets.cytobands("hg38"), genes=genes)
    hotspots = co.get.iprofun_hotspots(authors).set_index("arm")["genes"].str.split(";")
    assert list(hotspots.index) == ["9q", "14q", "19p"]
    assert {"AKT1", "MTA1", "DYNC1H1", "CDC42BPB", "EIF5", "PPP2R5C"} <= set(hotspots["14q"])
    arms = co.get.iprofun_arms(authors).dropna().sort_values("pvalue_plain")
    assert (len(arms), arms["arm"][:3].tolist()) == (35, ["3p", "10q", "8q"])
    assert_allclose(arms["pvalue_plain"][:3], [0.0005, 0.0018, 0.0052], atol=5e-5)


@pytest.fixture(scope="module")
def statistics(fitted):
    return co.get.iprofun(fitted)[[*NAMES, "outcome_feature", "beta", "se", "df", "residual_variance", "n_sites"]]


def test_a_runs_statistics_give_its_posteriors_in_any_order_and_spelling(fitted, statistics, tmp_path):
    expected = co.get.iprofun(fitted)
    respelled = statistics.assign(v=statistics["se"] ** 2 / statistics["residual_variance"]).drop(columns="se")
    respelled = respelled.rename(columns={"outcome": "Trait", "residual_variance": "sigma2", "n_sites": "K"})
    for given in (statistics, expected, respelled.sample(frac=1, random_state=0)):
        result = co.tl.iprofun_from_stats(given)
        columns = [*NAMES, "outcome_feature", "beta", "se", "pvalue", "t_moderated", "posterior"]
        pd.testing.assert_frame_equal(co.get.iprofun(result)[columns], expected[columns], rtol=1e-8)
    assert co.get.iprofun(result)["efdr"].isna().all()
    result.write(tmp_path / "result.h5ad")
    pd.testing.assert_frame_equal(co.get.iprofun(read_h5ad(tmp_path / "result.h5ad")), co.get.iprofun(result))
    with pytest.raises(ValueError, match="summary statistics"):
        co.pl.iprofun_gene(result, "GENE0001")


def test_standard_errors_alone_with_fractional_degrees_of_freedom(fitted, statistics):
    bare = statistics[[*NAMES, "beta", "se", "n_sites"]].assign(df=statistics["df"] - 0.5)
    calls, expected = co.get.iprofun(co.tl.iprofun_from_stats(bare)), co.get.iprofun(fitted)
    assert (calls["significant"] == expected["significant"]).mean() > 0.97


def test_permuted_statistics_give_the_efdr_of_those_permutations(mdata):
    rng, traits, options = np.random.default_rng(0), ["rna", "protein"], {"flavor": "published", "predictors": "cna"}
    mdata = mdata[mdata["protein"].obs_names].copy()
    orders, parts = {name: [rng.permutation(mdata.n_obs) for _ in range(3)] for name in traits}, []
    for number in range(3):
        shuffled = mdata.copy()
        for name in traits:
            shuffled[name].X = mdata[name].X[orders[name][number]]
        co.tl.iprofun(shuffled, outcomes=traits, n_permutations=0, **options)
        parts.append(co.get.iprofun(shuffled).assign(permutation=number))
    co.tl.iprofun(mdata, outcomes=traits, permutations=orders, **options)
    expected = co.get.iprofun(mdata)
    table = co.get.iprofun(co.tl.iprofun_from_stats(expected, permuted=pd.concat(parts), flavor="published"))
    columns = ["efdr", "separate_efdr", "significant"]
    pd.testing.assert_frame_equal(table[columns], expected[columns], atol=1e-9)
    with pytest.raises(ValueError, match="no rows for 'protein'"):
        co.tl.iprofun_from_stats(expected, permuted=pd.concat(parts).query("outcome == 'rna'"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.drop(columns="df"), "lacks the columns 'df'"),
        (lambda table: table[:0], "has 0 rows"),
        (lambda table: table.drop(columns="feature"), "is repeated"),
        (lambda table: table.assign(se=-table["se"]), "Row 1 .*above 0"),
        (lambda table: table.assign(df=0), "above 0"),
        (lambda table: table.assign(beta="high"), "has text"),
        (lambda table: table.assign(gene=table["gene"].shift()), "Row 1 .*lacks a name"),
        (lambda table: table.assign(v=table["se"] ** 2), "store se² as `v`"),
        (lambda table: table.assign(outcome=table["outcome"] + table["gene"]), "1 to 6 outcomes"),
        (
            lambda table: table.assign(
                outcome=table["outcome"].replace("rna", "Acetyl").where(table.index > 0, "acetyl")
            ),
            "Spell them alike",
        ),
        (lambda _: "statistics.tsv", "read_statistics"),
    ],
)
def test_bad_statistics_name_their_fault(statistics, spoil, message):
    with pytest.raises((ValueError, TypeError), match=message):
        co.tl.iprofun_from_stats(spoil(statistics))


def test_copy_number_is_known_in_any_letter_case(statistics):
    shouted = statistics.assign(
        predictor=statistics["predictor"].str.upper(), outcome=statistics["outcome"].str.title()
    )
    pd.testing.assert_frame_equal(*(co.get.iprofun(co.tl.iprofun_from_stats(own)) for own in (shouted, statistics)))
