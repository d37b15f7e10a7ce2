"""Consensus clustering, centroids, signatures and enrichment: against R, formulas and planted truth."""

import numpy as np
import pandas as pd
import planted
import pytest
from helpers import DATA, assay, from_table, needs_real_data, state, tsv
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import cisomics as co
from cisomics._stats.consensus import kmeans, matrix

FOLDER = DATA / "subtypes"


def r_table(name):
    return tsv(FOLDER, name, index_col=0)


@pytest.fixture
def adata():
    adata = from_table(r_table("consensus_input"))
    adata.obs["planted"] = r_table("consensus_classes")["planted"].astype(str).astype("category")
    return adata


@pytest.mark.parametrize("flavor", ["default", "published"])
def test_consensus_is_rs_within_its_randomness(adata, flavor):
    co.tl.consensus_cluster(adata, k=range(2, 7), flavor=flavor)
    summary, theirs = co.get.consensus(adata).set_index("k"), r_table("consensus_matrix_k4")
    assert (summary["chosen"].idxmax(), summary["pac"].idxmin()) == (4, 4)
    assert adjusted_rand_score(adata.obs["consensus"], adata.obs["planted"]) == 1
    assert_allclose(summary["cdf_area"], r_table("consensus_summary").loc[1, "cdf_area"], atol=0.02)
    assert (co.get.consensus_matrix(adata) - theirs).abs().mean(axis=None) < 0.03


@pytest.mark.parametrize("k", [3, 4, 5])
def test_what_is_read_off_rs_matrix(k):
    consensus, classes = r_table(f"consensus_matrix_k{k}"), r_table("consensus_classes")[f"seed1_k{k}"]
    ours = matrix.summarise(consensus.to_numpy(), k)
    assert adjusted_rand_score(ours.classes, classes) == 1
    theirs = r_table("consensus_summary").loc[1].set_index("k").loc[k]
    assert_allclose([ours.cdf.mean(), ours.pac], theirs[["cdf_area", "pac"]], atol=1e-10)
    as_ours = pd.Series(ours.classes, classes.to_numpy()).groupby(level=0).first().to_numpy()
    assert_allclose(
        ours.blocks.diagonal()[as_ours], r_table("consensus_cluster_consensus").loc[k].iloc[:, 1], atol=1e-10
    )
    if k == 4:
        items = r_table("consensus_item_consensus_k4").set_index(["item", "cluster"])["itemConsensus"].unstack()  # noqa: PD010
        assert_allclose(ours.items[:, as_ours], items.loc[consensus.index], atol=1e-10)


def test_every_k_can_be_read_and_its_tables_agree(adata):
    co.tl.consensus_cluster(adata, k=[2, 5, 3], n_repetitions=50)
    for k, row in co.get.consensus(adata).set_index("k").iterrows():
        consensus, classes = co.get.consensus_matrix(adata, k), co.get.consensus_classes(adata, k)
        assert consensus.index.equals(classes.index)
        assert classes.value_counts(sort=False).is_monotonic_decreasing
        others = consensus.mask(np.eye(90, dtype=bool))
        assert_allclose(
            co.get.consensus_items(adata, k).loc[classes.index], others.groupby(classes, observed=True).mean().T
        )
        is_same = classes.to_numpy()[:, None] == classes.to_numpy()
        assert_allclose(
            row[["within", "between"]].astype(float), [others.where(own).mean(axis=None) for own in (is_same, ~is_same)]
        )
        first = classes.index[classes == "1"]
        assert co.get.consensus_clusters(adata, k)["consensus"][0] == pytest.approx(
            others.loc[first, first].mean(axis=None)
        )
        assert co.get.consensus_cdf(adata)[k][0.5] == pytest.approx((others <= 0.5).sum().sum() / (90 * 89))
    areas, deltas = co.get.consensus(adata)[["cdf_area", "delta_area"]].to_numpy().T
    assert_allclose(deltas, [areas[0], areas[1] / areas[0] - 1, areas[2] / areas[1] - 1])
    with pytest.raises(ValueError, match="`k` must be one of 2, 3, 5"):
        co.get.consensus_classes(adata, 4)


@pytest.mark.parametrize("n_seeds", [0, 12])
@pytest.mark.parametrize("seed", range(3))
def test_no_move_of_one_sample_improves_a_clustering(seed, n_seeds):
    rng = np.random.default_rng(seed)
    values = np.repeat(rng.normal(size=(25, 4)), 2, axis=0)  # with exact twins
    draws, ks = kmeans.draw(50, 40, 3, rng), np.array([2, 3, 6])
    labels, explained = kmeans.cluster((values @ values.T).astype(np.float32), draws, ks, n_seeds)

    def squares(points, groups):
        return sum(((points[groups == own] - points[groups == own].mean(axis=0)) ** 2).sum() for own in set(groups))

    for (place, draw), share in np.ndenumerate(explained):
        assert set(np.flatnonzero(labels[place, :, draw] >= 0)) == set(draws[draw])
        points, groups = values[draws[draw]], labels[place, draws[draw], draw]
        assert len(set(groups)) == ks[place]
        assert share == pytest.approx(1 - (least := squares(points, groups)) / squares(points, 0 * groups), abs=1e-5)
        moves = (np.where(np.arange(40) == i, own, groups) for i in range(40) for own in range(ks[place]))
        assert min(squares(points, moved) for moved in moves) > least - 1e-4


@pytest.mark.parametrize(
    ("sizes", "nested"), [([120, 10], False), ([90, 50, 20, 10], False), ([20] * 8, False), ([30] * 4, True)]
)
def test_planted_subtypes_come_back(sizes, nested):
    adata = planted.dm_values(sizes, seed=101, nested=nested)
    adata.X[np.random.default_rng(0).random(adata.shape) < 0.05] = np.nan
    co.tl.consensus_cluster(adata, n_repetitions=100)
    assert adata.obs["consensus"].nunique() == len(sizes)
    assert adjusted_rand_score(adata.obs["consensus"], adata.obs["subtype"]) >= 0.98


def test_one_state_does_not_split_a_subtype():
    adata = planted.dm_values([200, 100], 60)
    adata.X[:, 0] = 0.9 * (np.arange(300) % 2)
    co.tl.consensus_cluster(adata, n_repetitions=50)
    assert co.get.consensus(adata).set_index("k").loc[4, "separation"] > 0.9
    assert adjusted_rand_score(adata.obs["consensus"], adata.obs["subtype"]) == 1


def test_subtypes_that_purity_stretches_are_not_cut_in_two():
    rng, subtype = np.random.default_rng(0), np.arange(600) % 3
    adata = assay(rng.normal(size=(3, 50))[subtype] * rng.uniform(0.4, 1, (600, 1)) + rng.normal(0, 0.1, (600, 50)))
    co.tl.consensus_cluster(adata, n_repetitions=50)
    assert co.get.consensus(adata).set_index("k").loc[6, "separation"] > 0.8
    assert adjusted_rand_score(adata.obs["consensus"], subtype) == 1


@pytest.mark.parametrize(
    ("kind", "shape"), [("normal", (100, 300)), ("heavy", (60, 500)), ("states", (200, 8)), ("gradient", (150, 50))]
)
def test_one_group_has_no_structure(kind, shape):
    for seed in range(101, 104):
        adata = planted.no_subtypes(kind, *shape, seed)
        with pytest.warns(UserWarning, match="No structure"):
            co.tl.consensus_cluster(adata, n_repetitions=100)
        assert (set(adata.obs["consensus"]), co.get.consensus(adata)["chosen"].any()) == ({"1"}, False)
    with pytest.raises(ValueError, match="pass `k`"):
        co.get.consensus_matrix(adata)
    with pytest.raises(ValueError, match="two groups"):
        co.tl.signatures(adata)
    with pytest.warns(UserWarning, match="split of one group"):
        co.tl.consensus_cluster(adata, k=3, n_repetitions=20)
    assert adata.obs["consensus"].nunique() == 3


def test_a_cohort_is_clustered_on_its_tumours_and_the_subtypes_reach_survival():
    mdata, _ = co.datasets.simulate(rng=7)
    mdata["methylation"].X[0] = np.nan
    co.tl.methylmix(mdata)
    with pytest.warns(UserWarning, match="'T001' lack over half"):
        co.tl.consensus_cluster(mdata, n_repetitions=100)
    assert mdata.obs["consensus"].count() == 199
    row = co.get.cluster_agreement(mdata, ["consensus", "subtype"]).iloc[0]
    assert (row["n"], row["adjusted_rand"] >= 0.98, row["first_within"] > 0.95) == (199, True, True)
    co.tl.survival(mdata, "consensus", time="time", event="event")
    assert co.get.survival(mdata)["logrank_pvalue"].max() < 0.01


def test_agreement_of_two_clusterings():
    first, second = np.random.default_rng(0).integers(3, size=(2, 40))
    row = co.get.cluster_agreement(assay(np.zeros((40, 1)), a=first, b=second), ["a", "b"]).iloc[0]
    together = [(own[:, None] == own)[np.triu_indices(40, 1)] for own in (first, second)]
    assert row["jaccard"] == pytest.approx(np.all(together, axis=0).sum() / np.any(together, axis=0).sum())
    assert row["adjusted_rand"] == pytest.approx(adjusted_rand_score(first, second))


@pytest.mark.parametrize("threshold", [0, 1, 2])
def test_centroids_are_rs(adata, threshold, tmp_path):
    co.tl.centroids(adata, "planted", threshold=threshold)
    ours, theirs = co.get.centroids(adata), r_table("pamr_centroids")
    assert_allclose(ours["mean"], theirs.filter(like="centroid").to_numpy().ravel(), atol=1e-10)
    assert_allclose(ours[["overall", "scale"]][::4], theirs[["overall", "sd_plus_s0"]], atol=1e-10)
    assert_allclose(
        ours["centroid"], r_table("pamr_shrunken_centroids").loc[threshold].iloc[:, 1:].to_numpy().ravel(), atol=1e-10
    )
    path = co.get.centroids_path(adata)[["threshold", "n_features", "training_error"]] * [1, 1, 90]
    assert_allclose(path, tsv(FOLDER, "pamr_path"), atol=1e-10)

    ours.to_csv(tmp_path / "model.csv")
    co.tl.centroids_predict(adata, pd.read_csv(tmp_path / "model.csv"))
    expected = r_table("pamr_predictions").loc[threshold]
    assert_allclose(co.get.centroids_posteriors(adata), expected.filter(like="posterior"), atol=1e-10)
    assert_array_equal(adata.obs["predicted"].astype(int), expected["class"])


def test_centroids_classify_a_new_cohort_from_its_beta_values():
    whole, _ = co.datasets.simulate(n_samples=260, n_genes=600, rng=2)
    new, mdata = (
        whole[whole.obs_names.isin(whole["cna"].obs_names[:60])].copy(),
        whole[~whole.obs_names.isin(whole["cna"].obs_names[:60])].copy(),
    )
    co.tl.methylmix(mdata)
    co.tl.centroids(mdata, "subtype")
    model, path = co.get.centroids(mdata), co.get.centroids_path(mdata)
    assert (
        path["cv_error"][path["chosen"]].item()
        == path["cv_error"].min()
        < path["cv_error"][path["chosen"].cumsum().shift() == 1].min()
    )
    with pytest.raises(ValueError, match=r"trained on DM-values.*methylmix_predict"):
        co.tl.centroids_predict(new["methylation"].copy(), model)
    new["methylation"].X[0], new["methylation"].X[1:, ::7] = np.nan, np.nan
    co.tl.methylmix_predict(one := new["methylation"][5].copy(), mdata)
    co.tl.centroids_predict(one, model)
    co.tl.methylmix_predict(new, mdata)
    co.tl.centroids_predict(new, model)
    assert new.obs["predicted"].isna().sum() == 1
    assert one.obs["predicted"].item() == new.obs["predicted"][one.obs_names[0]]
    assert (new.obs["predicted"].astype(object) == new.obs["subtype"].astype(object)).sum() >= 55


def test_cross_validation_is_not_fooled_by_noise_and_constant_classes_are_no_trouble():
    adata = assay(np.random.default_rng(0).normal(size=(60, 2000)), group=np.arange(60) % 2)
    co.tl.centroids(adata, "group", threshold=0)
    first = co.get.centroids_path(adata).iloc[0]
    assert (first["training_error"], first["cv_error"] > 0.3) == (0, True)
    adata.X = adata.obs[["group"]].to_numpy() * np.linspace(-0.4, 0.4, 2000)
    co.tl.centroids(adata, "group")
    co.tl.centroids_predict(adata, co.get.centroids(adata))
    assert_array_equal(adata.obs["predicted"].astype(int), adata.obs["group"])


@pytest.mark.parametrize("flavor", ["default", "published"])
def test_signatures_are_rs(flavor):
    adata, theirs = from_table(r_table("samr_input")), r_table("samr_statistics")
    adata.obs["group"] = r_table("samr_groups")["group"]
    co.tl.signatures(adata, "group", flavor=flavor)
    ours = co.get.signatures(adata).query("group == '2'")
    assert_allclose(ours[["statistic", "fold_change"]], theirs[["statistic", "fold_change"]], rtol=1e-10)
    called = ours.loc[ours["significant"], "statistic"]
    assert_allclose([(called > 0).sum(), (called < 0).sum()], [33, 12], atol=5)


def test_signatures_are_calibrated_and_leave_out_gaps():
    adata = planted.no_subtypes("normal", 600, 300, 1)
    adata.obs["group"] = np.arange(600) % 60
    co.tl.signatures(adata, "group")
    assert co.get.signatures(adata).groupby("group")["significant"].any().mean() <= 0.05
    adata.X[:200, 0], adata.X[:, 1], adata.obs["group"] = np.nan, 7, np.arange(600) % 2
    co.tl.signatures(adata, "group")
    table, (even, odd) = co.get.signatures(adata), adata.X[200:, 0].reshape(-1, 2).T
    assert_allclose(
        table.loc[0, ["statistic", "log_fold_change"]].astype(float),
        [stats.ranksums(even, odd).statistic / 2, even.mean() - odd.mean()],
    )
    assert np.isnan(table.loc[1, "qvalue"])


@pytest.fixture(scope="module")
def cancers():
    mdata = planted.cancers(seed=101)
    co.tl.methylmix(mdata, cohort="cancer")
    return mdata


def test_enrichment_finds_the_planted_pathway_and_not_sets_that_share_a_recurrent_gene(cancers):
    genes, rng = cancers["rna"].var_names, np.random.default_rng(0)
    sets = {f"random {i}": rng.choice(genes.to_numpy(), 30, replace=False) for i in range(3000)}
    sets |= {"planted": [*genes[:12], *genes[-18:], "unknown"], "tiny": genes[:2]}
    mdata = co.tl.enrichment(cancers, sets, copy=True)
    tests = co.get.enrichment(mdata).query("gene_set != 'tiny'")
    assert set(tests["n_background"]) == {600}
    expected = stats.hypergeom.sf(tests["n_overlap"] - 1, 600, 30, tests["n_genes"])
    assert_allclose(tests["pvalue"], expected, rtol=1e-9)
    first = tests.query("cohort == 'C1' and group == 'hyper'")
    assert_allclose(first["padj"], stats.false_discovery_control(first["pvalue"]))

    combined = co.get.enrichment_combined(mdata).query("group == 'hyper'").set_index("gene_set")
    own = tests.query("group == 'hyper' and gene_set == 'random 3'")["pvalue"]
    assert combined.loc["random 3", "fisher_pvalue"] == pytest.approx(stats.combine_pvalues(own).pvalue)
    assert np.isnan(combined.loc["tiny", "pvalue"])
    assert (combined["pvalue"].idxmin(), combined.loc["planted", "n_significant"]) == ("planted", 6)
    assert (
        (combined["pvalue"].drop("planted") < 0.01).mean()
        <= 0.01
        < (combined["fisher_pvalue"].drop("planted") < 0.01).mean()
    )


def test_enrichment_of_subtypes_and_of_separate_cohorts(cancers):
    mdata, var = cancers.copy(), cancers["methylation"].var
    tables = {name: co.get.dm_values(mdata, cohort=name) for name in ("C1", "C2")}
    sets = {"pan": var["gene"].iloc[:30], "marker": var["gene"].iloc[-25:]}
    with pytest.raises(ValueError, match="`background`"):
        co.tl.enrichment(tables["C1"], sets)
    for own in tables.values():
        co.tl.enrichment(own, sets, background=var["gene"])
    co.tl.enrichment(mdata, sets)
    pd.testing.assert_frame_equal(co.get.enrichment(tables), co.get.enrichment(mdata)[:8], check_dtype=False)

    mdata["rna"].X[:72, -25:] += 2
    co.tl.signatures(mdata, "cancer")
    co.tl.enrichment(mdata, sets, source="signatures")
    assert co.get.enrichment(mdata).query("exclusive")[["group", "gene_set"]].to_numpy().tolist() == [["C1", "marker"]]


BAD_INPUT = [
    ("consensus_cluster", {"k": 1}, "from 2 to 50"),
    ("consensus_cluster", {"k": range(2, 10**12)}, "from 2 to 50"),
    ("consensus_cluster", {"k": []}, "from 2 to 50"),
    ("consensus_cluster", {"n_repetitions": 10**7}, "from 20 to 10,000"),
    ("consensus_cluster", {"fraction": 80}, "between 0 and 1"),
    ("consensus_cluster", {"key_added": "cancer"}, "column 'cancer' already"),
    ("consensus_cluster", {"mask_obs": np.arange(432) < 4}, "too few"),
    ("consensus_cluster", {"source": "other"}, "Pass one of its keys: 'methylmix'"),
    ("centroids", {}, "no column 'consensus'"),
    ("centroids", {"groupby": "cancer", "threshold": -1}, "0 or more"),
    ("centroids_predict", {"model": pd.DataFrame({"feature": ["a"]})}, "no column 'group'"),
    ("signatures", {"groupby": "sample_type"}, "two groups"),
    ("enrichment", {"gene_sets": "sets.gmt"}, "read_gmt"),
    ("enrichment", {"gene_sets": {"a": ["g00001"]}}, "same letter case"),
    ("enrichment", {"gene_sets": {"a": ["G00001"]}, "source": "signatures"}, "Run `cisomics.tl.signatures` first"),
    ("differential_methylation", {"mod": "rna"}, "beta values"),
    ("methylmix_targets", {"targets": {"hsa-mir-1": ["G00001"]}}, "None of the drivers"),
]


@pytest.mark.parametrize(("tool", "options", "message"), BAD_INPUT)
def test_bad_input_names_its_cause_and_changes_nothing(cancers, tool, options, message):
    before = state(cancers)
    with pytest.raises((ValueError, KeyError), match=message):
        getattr(co.tl, tool)(cancers, **options)
    assert state(cancers) == before


@pytest.mark.parametrize("tool", ["consensus_cluster", "differential_methylation", "signatures", "centroids"])
def test_no_tool_overwrites_the_result_of_another(cancers, tool):
    options = {"groupby": "cancer"} if tool in ("signatures", "centroids") else {}
    adata = cancers["methylation"].copy()
    adata.obs = cancers.obs
    with pytest.raises(ValueError, match="would overwrite"):
        getattr(co.tl, tool)(adata, key_added="methylmix", **options)


@needs_real_data
def test_the_papers_findings_in_tcga():
    cohorts = co.datasets.tcga_dm_values()
    assert (len(cohorts), cohorts["OV"].obs_names[0]) == (24, "TCGA-04-1525")
    recurrent = co.get.methylmix_recurrence(cohorts).query("pancancer").groupby("direction")["gene"].agg(list)
    assert {"ZNF135", "ZNF354C", "ZNF415", "ZNF542", "ZNF671", "ZSCAN18", "TMEM25"} <= set(recurrent["hyper"][:40])
    assert "MAGEA4" in recurrent["hypo"]
    for name in ("GBM", "LAML", "COAD"):
        co.tl.consensus_cluster(dm := cohorts[name])
        is_hyper = dm.to_df() > 0
        burden = is_hyper.mean(axis=1).groupby(dm.obs["consensus"], observed=True).mean()
        assert burden.max() > 1.3 * is_hyper.mean(axis=None)
    silenced = is_hyper[["MLH1", "EPM2AIP1"]].all(axis=1)
    assert (dm.obs["consensus"][silenced] == burden.idxmax()).mean() > 0.8
