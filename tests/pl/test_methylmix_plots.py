"""What the plots of MethylMix and of subtypes draw."""

import matplotlib.pyplot as plt
import mudata
import numpy as np
import pandas as pd
import planted
import pytest
from helpers import DATA, METHYLMIX_PLOTS, check_plot, subtype_path
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import cisomics as co

plt.switch_backend("agg")


@pytest.fixture(scope="module")
def cohort():
    mdata = planted.cancers(3, 40, 8)
    var = mdata["methylation"].var
    var["gene"] = var["gene"].astype(object).mask(var.index.isin(["cg00035", "cg00599"]), "G00001")
    var["chromosome"], var["start"], var["end"] = "chr1", 9000 - 10 * np.arange(600), 9001 - 10 * np.arange(600)
    mdata.obs["$stage_{$"] = pd.Categorical(np.resize(["_I", "$II^$", None, "III" * 20], 144))
    return subtype_path(mdata)


@pytest.mark.parametrize("name", METHYLMIX_PLOTS)
def test_plots_fit_their_figure_take_axes_and_change_nothing(cohort, name):
    check_plot(getattr(co.pl, name), cohort, METHYLMIX_PLOTS[name])


def test_mixture_and_expression(cohort):
    samples, states = (
        co.get.methylmix_samples(cohort, "G00001"),
        co.get.methylmix_states(cohort).query("feature == 'cg00001'"),
    )
    ax = co.pl.methylmix_mixture(cohort, "G00001")
    assert sum(bar.get_height() * bar.get_width() for bar in ax.patches) == pytest.approx(1)
    *curves, rug, interval = ax.lines
    for curve, row in zip(curves, states.itertuples(), strict=True):
        assert_allclose(curve.get_ydata(), row.weight * stats.beta.pdf(curve.get_xdata(), row.a, row.b))
    assert_array_equal(rug.get_xdata(), normals := samples.query("is_reference")["beta"])
    assert_allclose(interval.get_xdata()[::2], stats.ttest_1samp(normals, 0).confidence_interval())
    ax = co.pl.methylmix_expression(cohort, "G00001")
    for points, state in zip(ax.collections, (0, 1, -1), strict=True):
        assert_allclose(points.get_offsets(), samples.loc[samples["state"] == state, ["beta", "expression"]])


def test_a_genes_probes_are_in_genome_order(cohort):
    ax = co.pl.methylmix_gene(cohort, "G00001")
    assert [text.get_text() for text in ax.get_xticklabels()] == ["cg00599", "cg00035", "cg00001"]
    places, means = ax.collections[-1].get_offsets().T
    assert_array_equal(places, [0, 1, 2, 2])
    assert means[0] == pytest.approx(
        cohort["methylation"].to_df()["cg00599"][cohort.obs["sample_type"] == "tumor"].mean()
    )


def test_drivers_are_where_their_dm_values_put_them(cohort):
    ax, dm = co.pl.methylmix_drivers(cohort, "G00031"), co.get.dm_values(cohort).to_df()
    hypo = dm.loc[:, (dm < 0).any() & (dm <= 0).all()]
    assert_allclose(ax.collections[1].get_offsets(), np.c_[hypo[hypo < 0].mean(), (hypo < 0).mean()])
    assert [text.get_text() for text in ax.texts] == ["G00031"]


def test_heatmap_and_matrix_share_one_order(cohort):
    consensus, dm = co.get.consensus_matrix(cohort), co.get.dm_values(cohort).to_df()
    assert_allclose(co.pl.consensus_matrix(cohort).images[0].get_array(), consensus)
    ax = co.pl.methylmix_heatmap(cohort, annotate="cancer", n_features=12)
    features = [text.get_text().split()[1] for text in ax.get_yticklabels()]
    assert_allclose(ax.images[0].get_array(), dm.loc[consensus.index, features].T, atol=1e-7)
    assert_array_equal(ax.child_axes[1].images[0].get_array()[0], cohort.obs["cancer"][consensus.index].cat.codes)
    assert len({tuple(key.get_facecolor()) for key in ax.get_legend().get_patches()}) == 6


def test_composition_and_recurrence(cohort):
    dm = co.get.dm_values(cohort)
    shares = (dm.to_df()["cg00050"] > 0).groupby(dm.obs["consensus"], observed=True).mean()
    for data in (cohort, dm):
        assert_allclose([bar.get_height() for bar in co.pl.subtype_composition(data, "G00050").containers[1]], shares)
    ax, calls = co.pl.methylmix_recurrence(cohort, n_genes=2), co.get.methylmix_genes(cohort)
    gene = ax.get_yticklabels()[-1].get_text().removesuffix(" (3)")
    assert_allclose(ax.collections[0].get_array()[-1], -calls.loc[calls["gene"] == gene, "prevalence"])


@pytest.mark.parametrize("options", [{"reference": None}, {"expression_mod": None}, {"state_test": "none"}])
def test_other_modes_and_predictions_can_be_plotted(mdata, options):
    new = mdata.copy()
    co.tl.methylmix(mdata, mask_var=mdata["methylation"].var["gene"].notna(), **options)
    co.tl.methylmix_predict(new, mdata)
    gene = co.get.methylmix(mdata).query("driver")["gene"].iloc[0]
    for data in (mdata, new):
        for plot in (co.pl.methylmix_mixture, co.pl.methylmix_expression, co.pl.methylmix_gene):
            assert plot(data, gene).has_data()
        assert co.pl.methylmix_heatmap(data, "subtype").images[0].get_array().shape[1] == 70
        keys = co.pl.subtype_composition(data, gene, "subtype").get_legend().get_texts()
        assert {key.get_text().startswith("Mean") for key in keys} == {"reference" in options}


def test_a_model_shows_its_mixture_without_samples(cohort):
    ax = co.pl.methylmix_mixture(model := co.get.methylmix_model(cohort), "G00002")
    assert ax.get_ylim()[1] > max(line.get_ydata().max() for line in ax.lines)
    with pytest.raises(ValueError, match="0 samples"):
        co.pl.methylmix_heatmap(model)


def test_a_stored_fit_can_be_plotted():
    mdata = mudata.read_h5mu(DATA / "format1/cohort.h5mu")
    feature = co.get.dm_values(mdata).var_names[0]
    assert all(ax.has_data() for ax in (co.pl.methylmix_expression(mdata, feature), co.pl.methylmix_drivers(mdata)))


@pytest.mark.parametrize(
    ("plot", "options", "message"),
    [
        ("methylmix_mixture", {"feature": "g00002"}, "Did you mean 'G00002'"),
        ("methylmix_mixture", {"feature": "G00598"}, "was not fitted: 'not functional'"),
        ("methylmix_gene", {"gene": "G0002"}, "Did you mean"),
        ("methylmix_heatmap", {"annotate": "Cancer"}, "Did you mean 'cancer'"),
        ("consensus_matrix", {"annotate": "rna:x"}, "no feature 'x'"),
        ("subtype_composition", {"variable": "rna:G00001"}, "limit is 40"),
        ("enrichment", {"group": "Hyper"}, "Did you mean 'hyper'"),
    ],
)
def test_slips_are_named_before_a_figure_opens(cohort, plot, options, message):
    with pytest.raises((KeyError, ValueError), match=message):
        getattr(co.pl, plot)(cohort, **options)
    assert not plt.get_fignums()
