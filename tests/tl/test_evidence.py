"""The methods feeding each other, and the table that puts their answers together."""

import numpy as np
import pandas as pd
import pytest
from helpers import with_promoters
from numpy.testing import assert_allclose

import cisomics as co


@pytest.mark.parametrize("seed", [11, 12])
def test_planted_cascade_genes_lead_the_decoys(seed):
    mdata, _ = co.datasets.simulate(rng=seed)
    roles = mdata.uns["truth"]["genes"].astype(str).set_index("gene")["role"]
    co.tl.methylmix(mdata)
    assert co.get.gene_evidence(mdata)["driver"][roles.index[roles == "confounded by purity"]].mean() > 0.8
    co.tl.iprofun(mdata, covariates=["age", "purity"], n_permutations=20)
    table = co.get.gene_evidence(mdata)
    ranked = roles[table.index].to_numpy()
    first_decoy = np.isin(ranked, ["methylated but silent", "copy number alone", "confounded by purity"]).argmax()
    is_measured = table["methylation_protein"] != "not tested"
    assert (ranked[:20] == "methylation cascade").all()
    assert np.flatnonzero((ranked == "methylation cascade") & is_measured).max() < first_decoy


def test_each_cell_follows_from_its_method_and_the_order_from_the_rule(followed):
    table, effects = co.get.gene_evidence(followed), co.get.iprofun(followed)
    for (predictor, outcome), rows in effects.groupby(["predictor", "outcome"]):
        cells, by_gene = table[f"{predictor}_{outcome}"], rows.groupby("gene")
        assert cells.isin(["positive", "negative"]).to_dict() == by_gene["significant"].any().to_dict()
        assert (cells == "not tested").to_dict() == (by_gene["beta"].count() == 0).to_dict()
    assert {"not tested", "no effect", "positive"} <= set(table["cna_protein"])
    drivers = co.get.methylmix(followed).query("driver").set_index("gene")
    assert set(table.index[table["driver"]]) == set(drivers.index)
    assert table.loc[drivers.index, "methylation_state"].tolist() == drivers["direction"].tolist()
    assert_allclose(table.loc[drivers.index, "prevalence"], drivers["prevalence"])
    survival = co.get.survival(followed).set_index("feature").loc[drivers["feature"]]
    assert_allclose(table.loc[drivers.index, ["hazard_ratio", "survival_padj"]], survival[["hazard_ratio", "padj"]])
    assert (table["survival"].drop(drivers.index) == "not tested").all()
    assert (table.loc[drivers.index, "region_sets"] == "a/b").all()
    assert (table["n_region_sets"].drop(drivers.index) == 0).all()
    numbers = table[["driver", "methylation_reach", "cna_reach", "prevalence"]].astype(float).fillna(0)
    keys = numbers.assign(driver=numbers["driver"] + (numbers["methylation_reach"] > 0)).to_numpy().tolist()
    assert keys == sorted(keys, reverse=True)


@pytest.mark.parametrize("kept", ["methylmix", "iprofun", "cocoa", "survival"])
def test_any_one_result_will_do_and_the_rest_is_not_tested(followed, kept):
    mdata, whole = followed.copy(), co.get.gene_evidence(followed)
    co.tl.survival(mdata, mod="rna", time="time", event="event")
    for holder in (mdata, mdata["methylation"]):
        for tool in {"methylmix", "iprofun", "cocoa", "survival"} - {kept}:
            holder.uns.pop(tool, None)
    table = co.get.gene_evidence(mdata)
    assert list(table) == list(whole)
    assert set(table.index) == set(whole.index)
    tested = {"methylmix": table["driver"].notna(), "iprofun": table["cna_rna"] != "not tested"}
    tested |= {"cocoa": table["n_region_sets"].notna(), "survival": table["survival"] != "not tested"}
    assert {tool for tool, genes in tested.items() if genes.any()} == {kept}
    assert co.pl.gene_evidence(mdata).get_yticklabels()[0].get_text() == table.index[0]


def test_other_keys_and_no_results(mdata):
    with pytest.raises(KeyError, match="no results"):
        co.get.gene_evidence(mdata)
    co.tl.methylmix(mdata, key_added="mine")
    assert co.get.gene_evidence(mdata, keys={"methylmix": "mine"})["driver"].iloc[0]
    with pytest.raises(KeyError, match="no iprofun result under the key 'mine'"):
        co.get.gene_evidence(mdata, keys={"iprofun": "mine"})
    with pytest.raises(ValueError, match="would overwrite"):
        co.tl.cocoa(mdata, {}, "age", key_added="mine")


def test_region_sets_follow_the_loci_through_slicing_and_go_with_a_new_run(followed, sets):
    mdata = followed.copy()
    expected = co.get.gene_evidence(mdata)["region_sets"].dropna().sort_index()
    methylation = mdata["methylation"][:, ::-1].copy()
    pd.testing.assert_series_equal(co.get.gene_evidence(methylation)["region_sets"].dropna().sort_index(), expected)
    co.tl.cocoa(mdata, with_promoters(mdata, sets), "subtype", n_permutations=0)
    assert co.get.gene_evidence(mdata)["n_region_sets"].isna().all()
    assert "cocoa_significant_sets" not in mdata["methylation"].varm


def test_drivers_and_features_are_cocoa_targets(mdata, sets):
    co.tl.methylmix(mdata)
    dm = co.get.dm_values(mdata)
    feature, gene = dm.var_names[0], dm.var["gene"].iloc[0]
    mdata.obs["dm"], mdata.obs["mrna"] = dm.to_df()[feature], mdata["rna"].to_df()[gene]
    co.tl.cocoa(mdata, sets, ["dm", feature, gene, f"dm_values:{gene}", "mrna", f"rna:{gene}"], n_permutations=0)
    scores = co.get.cocoa(mdata)["score"].to_numpy().reshape(6, -1)
    assert_allclose(scores, scores[[0, 0, 0, 0, 4, 4]])
    with pytest.raises(KeyError, match=r"neither a column of `.obs` nor a driver"):
        co.tl.cocoa(mdata, sets, "MGMT")


def test_consensus_subtypes_find_their_enhancers():
    mdata, sets = co.datasets.simulate()
    co.tl.methylmix(mdata)
    co.tl.consensus_cluster(mdata, k=range(2, 5), n_repetitions=30)
    co.tl.cocoa(mdata, sets, "consensus", n_permutations=200)
    assert set(co.get.cocoa(mdata).query("significant")["region_set"]) == {"luminal_enhancers", "basal_enhancers"}
