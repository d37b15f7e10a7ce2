"""What the plots of COCOA and survival draw, and that awkward names fit and stay text."""

import matplotlib.pyplot as plt
import mudata
import numpy as np
import pandas as pd
import pytest
from helpers import DATA, IPROFUN_PLOTS, METHYLMIX_PLOTS, check_plot, noise, plant, points
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose, assert_array_equal

import cisomics as co
from cisomics.pl import _colors, _text

plt.switch_backend("agg")
NAMES = [
    f"wgEncodeAwgTfbs_$x^{{_{factor}_{i}_UniPk_optimal_thresholded_$peaks"
    for i, factor in enumerate(["Ezh2"] * 3 + ["Ctcf"] * 27)
]
BEST = NAMES[0]


@pytest.fixture(scope="module")
def adata():
    adata, sets, members = noise(n_samples=60, n_sets=30)
    plant(adata, members["set0"])
    rng = np.random.default_rng(1)
    regions = [sets["set0"], sets["set0"], points(members["set0"][:9] * 1000), *list(sets.values())[3:]]
    metadata = pd.DataFrame({"factor": ["EZH2"] * 3 + ["CTCF"] * 27, "score": 1}, NAMES)
    sets = co.RegionSets(dict(zip(NAMES, regions, strict=True)), metadata=metadata)
    adata.obs["$stage_{$"] = pd.Categorical(np.resize(["_I", "$II^$", "III"], 60))
    adata.uns["$stage_{$_colors"] = ["#000001", "#000002", "#000003"]
    adata.obs["time"], adata.obs["event"] = rng.exponential(np.exp(-adata.obs["y"])), rng.random(60) < 0.8
    co.tl.pca(adata, 3)
    co.tl.cocoa(adata, sets, ["y", "X_pca"], n_permutations=200)
    co.tl.cocoa_profile(adata, sets, width=21_000)
    co.tl.cocoa_regions(adata, sets, BEST)
    co.tl.cocoa_signal(adata, sets)
    co.tl.survival(adata, ["y", "$stage_{$"], time="time", event="event")
    co.tl.association(adata, "X_pca", ["y", "$stage_{$"])
    return adata


PLOTS = {
    "cocoa_ranks": {"color": "factor", "n_labels": 12},
    "cocoa_rank_heatmap": {},
    "cocoa_grid": {"kinds": {"$a_{$": "ezh2", "b": "ctcf"}},
    "cocoa_null": {"region_set": BEST},
    "cocoa_profile": {"targets": "y"},
    "cocoa_regions": {},
    "cocoa_loci": {"target": "y", "annotate": ["$stage_{$", "time"], "cluster": True, "center": True},
    "cocoa_embedding": {"region_set": BEST},
    "cocoa_signal": {"region_set": BEST, "groupby": "$stage_{$"},
    "survival_curves": {"feature": "$stage_{$"},
    "survival_forest": {},
    "association": {},
}


def test_every_plot_is_listed():
    assert {*PLOTS, *METHYLMIX_PLOTS, *IPROFUN_PLOTS, "sample_overlap"} == set(co.pl.__all__)


def test_stored_colours_stay_with_their_labels_when_one_is_unused(adata):
    adata = adata.copy()
    adata.obs["$stage_{$"] = adata.obs["$stage_{$"].where(adata.obs["$stage_{$"] != "$II^$")
    keys = co.pl.cocoa_loci(adata, target="y", annotate="$stage_{$").get_legend().get_patches()
    assert [to_hex(key.get_facecolor()) for key in keys[-2:]] == ["#000002", "#000003"]
    assert _colors.stored_colors(pd.Series(["a", "b"], name="x"), {"x_colors": ["red"]}) == {"a": "red"}


@pytest.mark.parametrize("name", PLOTS)
def test_plots_fit_their_figure_take_axes_and_change_nothing(adata, name):
    check_plot(getattr(co.pl, name), adata, PLOTS[name])


def test_ranks_are_coloured_by_the_last_pattern_even_after_one_that_matches_nothing(adata):
    ax = co.pl.cocoa_ranks(adata, "y", color={"none": "zzz", "all": "encode", "Polycomb": "EZH2"}, n_labels=8)
    table = co.get.cocoa(adata, target="y")
    drawn = {points.get_label(): np.asarray(points.get_offsets()) for points in ax.collections}
    assert list(drawn) == ["Other (0)", "none (0)", "all (27)", "Polycomb (3)"]
    assert_allclose(drawn["Polycomb (3)"], table[:3].sort_values("rank")[["rank", "score"]])
    assert ["Ezh2" in text.get_text() for text in ax.texts] == [True] + [False] * 7
    ax.figure.canvas.draw()
    heights = [ax.transData.transform(text.xyann)[1] for text in ax.texts]
    line = ax.texts[0].get_size() * ax.figure.dpi / 72
    assert (-np.diff(heights) >= 0.95 * line).all()
    assert heights[-1] - ax.transData.transform(ax.texts[-1].xy)[1] > 0.8 * line  # clear of a flat curve


def test_rank_heatmap_has_one_row_for_near_duplicates(adata):
    ax = co.pl.cocoa_rank_heatmap(adata, "y", n_sets=5)
    table = co.get.cocoa(adata)
    assert ax.get_yticklabels()[0].get_text().endswith("+1 alike")
    assert_array_equal(ax.collections[0].get_array()[0], table[table["region_set"] == BEST]["rank"])
    assert ["Ezh2" in label.get_text() for label in ax.get_yticklabels()] == [True] + [False] * 4
    assert "Ezh2" in co.pl.cocoa_rank_heatmap(adata, "y", duplicates=True).get_yticklabels()[1].get_text()


def test_grid_counts_significant_sets_under_the_variance_of_factors(adata):
    assert_array_equal(co.pl.cocoa_grid(adata, "factor").collections[0].get_array()[:, 0], [100, 0])
    factors = adata.copy()
    factors.obsm["X_mofa"], factors.uns["mofa"] = adata.obs[["y", "time"]].to_numpy(), {"variance": {"rna": [7.5, 2]}}
    co.tl.cocoa(factors, {"a": points(np.arange(100) * 1000)}, "X_mofa", n_permutations=9)
    assert [text.get_text() for text in co.pl.cocoa_grid(factors, "a").texts][:2] == ["7.5", "2.0"]


def test_a_sets_plots_draw_its_tables(adata):
    profile = co.get.cocoa_profile(adata, BEST, "y")
    panels = co.pl.cocoa_profile(adata, BEST)
    assert list(panels) == ["y", "PC1", "PC2", "PC3"]
    assert_allclose(panels["y"].lines[0].get_ydata(), profile["score"] - profile["baseline"])
    assert_allclose(
        co.pl.cocoa_loci(adata, BEST, "y", n_loci=7).images[0].get_array(),
        co.get.cocoa_loci(adata, BEST, "y", n_loci=7).X,
    )
    quantiles = co.pl.cocoa_regions(adata).images[0].get_array()[:, 0]
    assert_allclose(np.sort(quantiles), np.sort(co.get.cocoa_regions(adata, targets="y")["quantile"]))
    assert co.pl.cocoa_regions(adata, max_regions=10).images[0].get_array().shape == (10, 4)
    ax = co.pl.cocoa_null(adata, BEST, "y")
    assert (sum(bar.get_height() for bar in ax.patches), ax.lines[0].get_xdata()[0]) == (
        200,
        co.get.cocoa(adata)["score"][0],
    )


def test_signal_plots_take_the_cohort_or_the_signal(adata):
    signal = co.get.cocoa_signal(adata)
    for source in (adata, signal):
        drawn = co.pl.cocoa_embedding(source, BEST, "pca", components=(3, 1)).collections[0]
        assert_allclose(drawn.get_offsets(), adata.obsm["X_pca"][:, [2, 0]])
        assert_allclose(drawn.get_array(), signal.X[:, 0])
        groups = co.pl.cocoa_signal(source, BEST, "$stage_{$").collections
        assert [to_hex(own.get_facecolor()[0]) for own in groups] == adata.uns["$stage_{$_colors"]
        assert_allclose(groups[0].get_offsets()[:, 1], signal.X[1::3, 0])


def test_numbers_at_risk_count_those_still_followed(adata):
    ax = co.pl.survival_curves(adata, "y")
    is_high = adata.obs["y"] > adata.obs["y"].median()
    expected = [[(adata.obs["time"][own] >= tick).sum() for tick in ax.get_xticks()] for own in (~is_high, is_high)]
    assert [int(text.get_text()) for text in ax.texts if text.get_text().isdigit()] == np.ravel(expected).tolist()
    assert_allclose(
        ax.lines[1].get_ydata()[1:], co.get.survival_curves(adata, "y").query("group == 'high'")["survival"]
    )


def test_forest_draws_ratios_and_marks_one_without_a_bound(adata):
    own = adata.copy()
    own.obs["never"] = ~own.obs["event"]
    co.tl.survival(own, ["y", "never"], time="time", event="event")
    ax, row = co.pl.survival_forest(own), co.get.survival(own).iloc[0]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["y", "never"]
    assert_allclose(
        [ax.lines[1].get_xdata()[0], *ax.collections[0].get_segments()[0][:, 0]],
        row[["hazard_ratio", "lower", "upper"]].tolist(),
    )
    assert ax.lines[2].get_marker() == "<"


def test_association_leaves_cells_without_a_test_empty(adata):
    own = adata.copy()
    own.obs["flat"] = 1.0
    co.tl.association(own, ["y", "flat"], "time")
    ax = co.pl.association(own)
    assert float(ax.texts[0].get_text()) == pytest.approx(co.get.association(own)["padj"][0], rel=0.05)
    assert (ax.texts[1].get_text(), ax.collections[0].get_array().mask.tolist()) == ("", [[False], [True]])


def test_a_result_of_format_1_without_groups_can_be_plotted():
    mdata = mudata.read_h5mu(DATA / "format1" / "cohort.h5mu")
    n_sets = co.get.cocoa(mdata).dropna(subset="score")["region_set"].nunique()
    assert sum(len(own.get_offsets()) for own in co.pl.cocoa_ranks(mdata).collections) == n_sets
    assert len(co.pl.cocoa_rank_heatmap(mdata, n_sets=200).get_yticklabels()) == n_sets


@pytest.mark.parametrize("seed", range(20))
def test_shortened_names_stay_short_and_distinct(seed):
    rng = np.random.default_rng(seed)
    parts = ["".join(rng.choice(list("ab"), rng.integers(0, 40))) for _ in range(4)]
    names = list({"".join(rng.choice(parts, rng.integers(1, 5))) for _ in range(12)})
    labels = _text.short(names, 30)
    assert (len(set(labels)), max(map(len, labels)) <= 34) == (len(names), True)
