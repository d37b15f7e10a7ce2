"""iProFun's plots and that of the evidence draw what `get` returns."""

import numpy as np
import pytest
from helpers import IPROFUN_PLOTS, check_plot
from numpy.testing import assert_allclose

import cisomics as co


@pytest.fixture(scope="module")
def drawn(followed):
    mdata = followed.copy()
    mdata.obs["$stage_{$"] = np.resize(["$a_{", "b"], mdata.n_obs)
    return mdata


@pytest.mark.parametrize("name", IPROFUN_PLOTS)
def test_a_plot_fits_takes_axes_and_changes_nothing(drawn, name):
    check_plot(getattr(co.pl, name), drawn, IPROFUN_PLOTS[name])


def widths(ax):
    return [[bar.get_width() for bar in bars] for bars in ax.containers]


def test_bars_are_the_shares_and_the_counts(drawn):
    shares = co.get.iprofun_patterns(drawn)["share"].to_numpy().reshape(2, -1)
    assert_allclose(widths(co.pl.iprofun_patterns(drawn)), 100 * shares)
    table = co.get.iprofun(drawn).query("predictor == 'cna'").groupby("outcome", sort=False)
    assert_allclose(
        np.array(widths(co.pl.iprofun_discoveries(drawn)))[:, :3],
        table[["significant", "separate_significant"]].sum().T,
    )
    runs = co.get.iprofun_power(drawn).query("samples == '60%'")
    assert widths(co.pl.iprofun_power(drawn))[2:4] == [runs["n_significant"].tolist(), runs["n_efdr"].tolist()]
    calls = co.get.iprofun_predictors(drawn).query("predictor == 'cna' and n_calls > 0")["calls"].value_counts()
    assert [bar.get_height() for bar in co.pl.iprofun_upset(drawn).containers[0]] == calls.tolist()
    heights = [bar.get_height() for bar in co.pl.iprofun_arms(drawn).containers[0]]
    assert_allclose(heights, -np.log10(co.get.iprofun_arms(drawn)["pvalue"].dropna()))


def test_a_gene_is_drawn_on_the_shared_samples_in_order_of_its_predictor(drawn):
    row = co.get.iprofun_cascade(drawn, predictor="cna").iloc[0]
    ax = co.pl.iprofun_gene(drawn, row["gene"], predictor="cna")
    shared = drawn["phospho"].obs_names.intersection(drawn["protein"].obs_names)
    order = drawn["cna"].to_df().loc[shared, row["gene"]].sort_values().index
    site = drawn["phospho"].to_df().loc[order, row["feature_phospho"]]
    assert_allclose(ax.images[0].get_array().filled(np.nan)[3], (site - site.mean()) / site.std())
    assert [label.get_text().split()[0] for label in ax.get_yticklabels()] == ["cna", "rna", "protein", "phospho"]
    with pytest.raises(KeyError, match="Did you mean 'GENE0001'"):
        co.pl.iprofun_gene(drawn, "gene0001")


def test_a_placeholder_copy_number_is_missing_as_it_was_in_the_fit(mdata):
    mdata["cna"].X[4, 0] = -32.87
    with pytest.warns(UserWarning, match="impossibly low"):
        co.tl.iprofun(mdata, n_permutations=0)
    assert co.get.iprofun_values(mdata, "GENE0001").to_df()["GENE0001:cna:GENE0001"].isna().tolist() == [
        i == 4 for i in range(70)
    ]


def test_a_hotspot_is_chosen_by_row_arm_or_gene(drawn):
    last = co.get.iprofun_hotspots(drawn).iloc[-1]
    genes = last["genes"].split(";")
    for choice in (last.name, last["arm"], genes[-1]):
        assert [label.get_text() for label in co.pl.iprofun_hotspot(drawn, choice).get_yticklabels()] == genes * 4
    with pytest.raises(KeyError, match="no hotspot"):
        co.pl.iprofun_hotspot(drawn, "23q")


def test_the_genome_counts_every_cascade_gene(drawn):
    labels = [label.get_text() for label in co.pl.iprofun_genome(drawn).get_yticklabels()]
    assert labels[1] == f"cna → rna, protein, phospho ({len(co.get.iprofun_cascade(drawn, predictor='cna'))})"


def test_not_tested_and_no_effect_look_different(drawn):
    table = co.get.gene_evidence(drawn)
    genes = [table.index[table["cna_protein"] == kind][0] for kind in ("not tested", "no effect", "positive")]
    mesh = co.pl.gene_evidence(drawn, genes).collections[0]
    assert len(np.unique(mesh.to_rgba(mesh.get_array())[:, 6], axis=0)) == 3
