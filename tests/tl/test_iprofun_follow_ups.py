"""iProFun's arms, hotspots, checks, subtypes and hubs, against plain definitions and planted answers."""

import numpy as np
import pandas as pd
import pytest
from helpers import needs_real_data, state
from numpy.testing import assert_allclose
from proteogenomes import along_genome
from scipy import stats

import cisomics as co
from cisomics._stats.neighbourhoods import Neighbours, Windows


@pytest.mark.parametrize("seed", range(20))
def test_hotspots_are_the_merged_runs(seed):
    rng = np.random.default_rng(seed)
    arms, starts, is_called = (
        np.repeat([0, 1, 2], 40),
        np.sort(rng.integers(0, 200, (3, 40))).ravel(),
        rng.random(120) < 0.4,
    )
    called, merged = np.flatnonzero(is_called), []
    for first, last in zip(called, called[3:], strict=False):
        if arms[first] == arms[last] and starts[last] - starts[first] <= 20:
            run = set(called[(called >= first) & (called <= last)])
            merged.append(run | merged.pop() if merged and merged[-1] & run else run)
    assert [set(genes) for genes, _ in Windows.of(arms, starts, 20, 4).hotspots(is_called)] == merged


@pytest.mark.parametrize("share_called", [None, 0.1, 0.4])
def test_the_shared_variance_is_recovered_from_scores_and_from_calls(share_called):
    arms, rng = np.repeat(np.arange(400), 100), np.random.default_rng(0)
    starts = np.sort(rng.integers(0, 10**8, (400, 100))).ravel()
    latent = Neighbours(arms, starts, np.array([0, 0.1, 0, 0, 0.1])).draw(1, rng)[0]
    scores = np.exp(latent) if share_called is None else 1.0 * (latent > np.quantile(latent, 1 - share_called))
    assert_allclose(Neighbours.fit(arms, starts, scores).shares.sum(), 0.2, atol=0.05)


def placed(seed, planted=None, **options):
    mdata = along_genome(seed, planted, **options)
    co.tl.iprofun(mdata, n_permutations=0, max_fdr=1)
    for tool in (co.tl.iprofun_arms, co.tl.iprofun_hotspots):
        tool(mdata, n_permutations=400)
    return mdata


def test_the_null_keeps_the_likeness_of_neighbours_where_the_plain_test_does_not():
    cohorts = [placed(seed, n_genes=1000) for seed in range(20)]
    arms = pd.concat(map(co.get.iprofun_arms, cohorts))
    assert 0.02 < (arms["pvalue"] < 0.05).mean() < 0.075 < (arms["pvalue_plain"] < 0.05).mean()
    best = np.array([co.get.iprofun_hotspots(own)["pvalue"].min() for own in cohorts])
    assert np.isfinite(best).all()
    assert (best < 0.05).sum() <= 3


def test_a_planted_arm_comes_first_and_the_plain_test_is_scipys():
    mdata = placed(0, "1p", n_samples=300)
    arms, hotspots = co.get.iprofun_arms(mdata), co.get.iprofun_hotspots(mdata)
    assert arms.query("pvalue < 0.01")["arm"].tolist() == ["1p"]
    assert hotspots.query("pvalue < 0.05")["arm"].unique().tolist() == ["1p"]
    scores = mdata["cna"].varm["iprofun"]["p11"].to_numpy().reshape(-1, 50)
    tests = [
        stats.mannwhitneyu(own, np.delete(scores, i, axis=0).ravel(), alternative="greater")
        for i, own in enumerate(scores)
    ]
    assert_allclose(arms["pvalue_plain"], [test.pvalue for test in tests], rtol=1e-3)
    assert_allclose(arms["effect"], [2 * test.statistic / (50 * 1450) - 1 for test in tests])


@needs_real_data
def test_the_ovarian_cohort_meets_the_fair_bars():
    mdata = co.datasets.ovarian()
    co.tl.iprofun(mdata, covariates=["PC1", "PC2", "PC3"])
    co.tl.iprofun_hotspots(mdata, co.datasets.cytobands("hg38"))
    assert {"14q", "19p"} <= set(co.get.iprofun_hotspots(mdata)["arm"])
    shares = co.get.iprofun_patterns(mdata).set_index("pattern")["share"]
    assert (0.01 < shares["p000"] < 0.03, 0.06 < shares["p100"] < 0.12) == (True, True)
    with pytest.raises(ValueError, match=r"is hg38, and that of the cytobands is hg19"):
        co.tl.iprofun_hotspots(mdata, co.datasets.cytobands("hg19"))
    co.tl.iprofun(mdata, covariates=["PC1", "PC2", "PC3"], flavor="published", rule="paper")
    assert co.get.iprofun_separate(mdata).query("outcome == 'protein'")["significant"].sum() in range(445, 464)


def test_no_hotspot_is_an_empty_table_that_can_be_saved_and_drawn(followed, tmp_path):
    mdata = co.tl.iprofun_hotspots(followed, min_genes=50, copy=True)
    mdata.write(tmp_path / "cohort.h5mu")
    assert co.get.iprofun_hotspots(mdata).empty
    assert co.pl.iprofun_genome(mdata).get_xlabel() == "Chromosome"
    with pytest.raises(ValueError, match="No hotspot"):
        co.pl.iprofun_hotspot(mdata)


def counts(mdata):
    return co.get.iprofun(mdata).query("significant").groupby(["predictor", "outcome"])["gene"].nunique().to_dict()


def test_the_checks_repeat_the_run_with_its_masks_layers_and_settings(mdata):
    mdata["rna"].layers["twice"], mdata["rna"].X = 2 * mdata["rna"].X, np.zeros(mdata["rna"].shape)
    masks = {"cna": np.arange(120) > 9, "phospho": np.arange(mdata["phospho"].n_vars) % 3 > 0}
    options = {"mask_var": masks, "layer": {"rna": "twice"}, "n_permutations": 5, "min_posterior": 0.9, "rng": 4}
    co.tl.iprofun(mdata, covariates=["age", "purity"], **options)
    co.tl.iprofun_power(mdata, ["phospho", 0.5, 20], n_repeats=2)
    co.tl.iprofun_sensitivity(mdata)
    within = pd.Series(data=True, index=mdata["phospho"].obs_names)
    reduced = co.tl.iprofun(mdata, covariates=["age", "purity"], mask_obs=within, copy=True, **options)
    without = co.tl.iprofun(mdata, covariates="age", copy=True, **options)

    power = co.get.iprofun_power(mdata).set_index(["predictor", "outcome"])
    sensitivity = co.get.iprofun_sensitivity(mdata).set_index(["predictor", "outcome"])
    assert power.query("samples == 'all'")["n_significant"].to_dict() == counts(mdata)
    assert power.query("samples == 'with phospho'")["n_significant"].to_dict() == counts(reduced)
    assert sensitivity.query("covariates == 'without purity'")["n_significant"].to_dict() == counts(without)
    rna = power.query("predictor == 'cna' and outcome == 'rna'")
    assert rna["n_samples"].tolist() == [70, 60, 35, 35, 20, 20]
    assert rna["n_shared"].iloc[0] > rna["n_shared"].iloc[-2:].max()
    changes = co.get.iprofun_sensitivity(mdata, changes=True).query("covariates == 'without purity'")
    assert len(changes) == (co.get.iprofun(mdata)["significant"] != co.get.iprofun(without)["significant"]).sum() > 0
    assert not {"iprofun_power", "iprofun_sensitivity"} & set(without.uns)


def test_subtypes_are_tested_as_by_scipy(followed):
    table = co.get.iprofun_subtypes(followed)
    cascade = co.get.iprofun_cascade(followed, predictor="cna").set_index("gene")
    assert table["modality"].tolist() == ["cna", "rna", "protein", "phospho"] * len(cascade)
    assert table.query("modality == 'phospho'")["feature"].tolist() == cascade["feature_phospho"].sort_index().tolist()
    for row in table[:12].itertuples():
        values = followed[row.modality].to_df()[row.feature].dropna()
        groups = followed.obs["subtype"][values.index].dropna()
        values = values[groups.index]
        assert_allclose(row.pvalue, stats.kruskal(*(own for _, own in values.groupby(groups, observed=True))).pvalue)
        assert row.highest == values.rank().groupby(groups, observed=True).mean().idxmax()


def test_hubs_count_each_edge_once_and_are_tested_as_by_fisher(followed):
    tested = co.get.iprofun_predictors(followed).query("predictor == 'cna' and untested.isna()")
    (hub, *cascade), others = (tested.loc[tested["cascade"] == kind, "gene"].tolist() for kind in (True, False))
    edges = [(hub, gene, 900) for gene in (*cascade[:6], *others[:2], hub, "ELSEWHERE")]
    edges += [(cascade[0], hub, 950), (cascade[7], hub, 200), *((others[0], gene, 800) for gene in others[1:20])]
    edges = pd.DataFrame(edges, columns=["#node1", "node2", "combined_score"])[["combined_score", "#node1", "node2"]]
    first = co.get.iprofun_hubs(co.tl.iprofun_hubs(followed, edges, min_score=700, copy=True)).iloc[0]
    assert first[["gene", "degree", "n_partners", "partners"]].tolist() == [hub, 6, 8, ";".join(cascade[:6])]
    assert_allclose(first["pvalue"], stats.fisher_exact([[6, 2], [0, 18]], "greater").pvalue)


EDGES = pd.DataFrame({"a": ["GENE0001"], "b": ["GENE0002"], "score": [700]})
BAD_INPUT = [
    ("hotspots", {"cytobands": "cytoBand.txt"}, "read_cytobands"),
    (
        "hotspots",
        {"cytobands": pd.DataFrame({"chromosome": ["1"], "start": 0, "end": 9, "band": "p1"})},
        "cytobands is unknown",
    ),
    ("hotspots", {"genes": pd.DataFrame({"chromosome": "1", "start": 0, "end": 9}, ["TP53"])}, "None of the genes"),
    ("hotspots", {"window": 10.5}, "`window`"),
    ("hotspots", {"key_added": "iprofun"}, "would overwrite"),
    ("arms", {"predictor": "CNA"}, "Did you mean 'cna'"),
    ("arms", {"source": "other"}, "no iprofun result"),
    ("arms", {"n_permutations": 10**9}, "from 1 to 100,000"),
    ("power", {"sizes": 1.5}, "a share under 1"),
    ("power", {"sizes": [500]}, "a number under 70"),
    ("power", {"sizes": 3}, "too few"),
    ("power", {"sizes": "phosho"}, "Did you mean 'phospho'"),
    ("sensitivity", {"covariates": [["Age"]]}, "Did you mean 'age'"),
    ("subtypes", {}, "no column 'consensus'"),
    ("subtypes", {"groupby": "sample_type"}, "two groups"),
    ("hubs", {"edges": EDGES.replace("GENE", "9606.ENSP", regex=True)}, "no shared genes between the network"),
    ("hubs", {"edges": EDGES, "min_score": 0.7}, "on that scale"),
    ("hubs", {"edges": EDGES[["a"]]}, "two columns"),
    ("hubs", {"edges": "string.tsv"}, "read_network"),
]


@pytest.mark.parametrize(("tool", "options", "message"), BAD_INPUT, ids=[case[-1] for case in BAD_INPUT])
def test_bad_input_names_its_cause_and_changes_nothing(followed, tool, options, message):
    before = state(followed)
    with pytest.raises((ValueError, KeyError, TypeError), match=message):
        getattr(co.tl, f"iprofun_{tool}")(followed, **options)
    assert state(followed) == before
