"""MethylMix's published flavor against the R package."""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, DATASETS, REFERENCE, from_table, needs_reference, tsv
from numpy.testing import assert_allclose, assert_array_equal

import cisomics as co
from cisomics.datasets._download import read_r_file

FOLDER = REFERENCE / "methylmix"
CASES = ["sim", *(pytest.param(name, marks=needs_reference) for name in ("gbm", "luad", "cdh1", "tissues"))]


def r_table(name):
    path = DATASETS / name
    found = next(iter(read_r_file(path).values()))
    return (found if isinstance(found, pd.DataFrame) else found.to_pandas()).rename(index=str, columns=str)


def make_cohort(tumours, normals=None, rna=None):
    beta = tumours if normals is None else tumours.join(normals.add_prefix("normal "))
    types = pd.DataFrame({"sample_type": np.where(beta.columns.isin(tumours.columns), "tumor", "normal")}, beta.columns)
    assays = {"methylation": from_table(beta)}
    if rna is not None:
        assays["rna"] = from_table(rna.loc[~rna.index.duplicated(), rna.columns.isin(tumours.columns)])
    return co.io.cohort(assays, samples=types)


def load(case):
    """Return the cohort, and the folder of R's results."""
    if case == "sim":
        tables = (tsv(DATA / "methylmix", name, index_col=0) for name in ("meth_tumour", "meth_normal", "expression"))
        return make_cohort(*tables), DATA / "methylmix"
    folder = FOLDER / case
    if case == "gbm":
        return co.datasets.gbm(), folder
    if case == "tissues":
        beta = read_r_file(DATASETS / "methylmix/IlluminaMethylation.RData")["IllumBeta"].to_pandas().T
        return make_cohort(beta.set_axis(map(str, range(beta.shape[1])), axis=1)), folder
    if case == "luad":
        beta, kinds = r_table("epimix/MET.data.rda"), r_table("epimix/LUAD.sample.annotation.rda")
        beta = beta.rename(index={name.split("---")[1]: name for name in tsv(folder, "labels")["feature"]})
        is_tumour = beta.columns.isin(kinds.loc[kinds["sample.type"] == "Cancer", "primary"])
        return make_cohort(beta.loc[:, is_tumour], beta.loc[:, ~is_tumour], r_table("epimix/mRNA.data.rda")), folder
    groups = [
        pd.concat([r_table(f"methylmix/{file}_CDH1.rda").add_prefix("CDH1---", axis=0), tsv(folder, name, index_col=0)])
        for file, name in (("METcancer", "clustered_tumour"), ("METnormal", "clustered_normal"))
    ]
    return make_cohort(*groups, r_table("methylmix/MAcancer_CDH1.rda")), folder


def digits(label_string):
    return np.array(list(label_string[1:]), int)


def is_monotone(labels, values):
    stretches = [label for label, _ in groupby(labels[np.argsort(values, kind="stable")])]
    return len(stretches) == len(set(stretches))


@pytest.mark.parametrize("case", CASES)
def test_mixtures_states_and_labels(case):
    mdata, folder = load(case)
    co.tl.methylmix(mdata, expression_mod=None, reference=None if case == "tissues" else "normal", flavor="published")
    adata = mdata["methylation"]
    tumours = adata[adata.uns["methylmix"]["params"]["samples"]]
    ours = co.get.methylmix_states(mdata).groupby("feature")
    fits = tsv(folder, "fits").query("selected == 1").set_index(["feature", "component"])
    states = tsv(folder, "states").set_index(["feature", "component"]).join(fits)
    labels = tsv(folder, "labels", index_col=0)
    assert_array_equal(adata.varm["methylmix"].loc[labels.index, "n_states"], labels["k"])

    for feature, row in labels.iterrows():
        own, theirs = ours.get_group(feature), states.loc[feature]
        # R numbers components as they were started, and we number them by methylation.
        matched = theirs.iloc[[np.abs(theirs["mean"] - mean).argmin() for mean in own["a"] / (own["a"] + own["b"])]]
        assert_allclose(own["a"] / (own["a"] + own["b"]), matched["mean"], atol=1e-3, err_msg=feature)
        assert_allclose(own["a"], matched["a"], rtol=1e-2, err_msg=feature)
        assert_allclose(adata.varm["methylmix"].loc[feature, "log_likelihood"], matched["loglik"], atol=0.02)
        assert_allclose(own["mean"], matched["sample_mean"], atol=1e-12, err_msg=feature)
        assert_allclose(own["pvalue"], matched["wilcoxon_p"], rtol=1e-8, err_msg=feature)
        assert_allclose(own["dm_value"], matched["dm_value"], atol=1e-12, err_msg=feature)

        column = adata.var_names.get_loc(feature)
        values, expected = tumours.X[:, column], digits(row["labels_final"])
        found = matched.index.to_numpy()[tumours.layers["methylmix"][:, column]]
        assert is_monotone(found, values)
        # R leaves labels out of order between components that share a DM-value (two cells of S172).
        if is_monotone(expected, values):
            assert_array_equal(found, expected, err_msg=feature)
        else:
            assert_array_equal(theirs["dm_value"][found], theirs["dm_value"][expected], err_msg=feature)


@pytest.mark.parametrize("case", CASES[:-1])
def test_expression_filter_and_drivers(case):
    mdata, folder = load(case)
    co.tl.methylmix(mdata, flavor="published")
    expected = tsv(folder, "regression", index_col=0)
    table = co.get.methylmix(mdata).set_index("feature")
    assert_allclose(
        table.loc[expected.index, ["n", "slope", "pvalue", "r2"]], expected[["n", "slope", "p", "r2"]], 1e-8
    )
    for column in ("functional", "driver"):
        assert set(table.index[table[column]]) == set(expected.index[expected[column] == 1])


@needs_reference
@pytest.mark.parametrize(
    ("case", "name", "options"),
    [
        ("gbm", "dm_values", {}),
        ("gbm", "no_normal_values", {"reference": None}),
        ("gbm", "keep_all_states_dm_values", {"state_test": "none"}),
        ("luad", "dm_values", {"expression_mod": None}),
    ],
)
def test_dm_values(case, name, options):
    mdata, folder = load(case)
    co.tl.methylmix(mdata, flavor="published", **options)
    ours, expected = co.get.dm_values(mdata).to_df().T, tsv(folder, name, index_col=0)
    assert ours.shape == expected.shape
    assert_allclose(ours.loc[expected.index, expected.columns], expected, atol=1e-12)


@needs_reference
def test_gbm_classifications():
    mdata, folder = load("gbm")
    co.tl.methylmix(mdata, flavor="published")
    expected = tsv(folder, "classifications", index_col=0)
    assert_array_equal(co.get.dm_values(mdata).to_df("state").T.loc[expected.index, expected.columns] + 1, expected)


@needs_reference
def test_gbm_predictions():
    mdata, folder = load("gbm")
    co.tl.methylmix(mdata, flavor="published")
    labels, expected = tsv(folder, "classifications", index_col=0), tsv(folder, "predict_training", index_col=0)
    co.tl.methylmix_predict(mdata, mdata)
    ours = co.get.dm_values(mdata, key="methylmix_predict").to_df("state").T.loc[labels.index, labels.columns] + 1
    assert_array_equal(ours, labels)
    # R's prediction skips the repair, and so departs from its own training labels.
    assert (ours != expected).sum().sum() == 8

    expected = tsv(folder, "predict_grid", index_col=0)
    grid = from_table(expected * 0 + expected.columns.astype(float))
    co.tl.methylmix_predict(grid, mdata)
    ours = co.get.dm_values(grid).to_df("state").T.loc[expected.index] + 1
    assert (np.diff(ours, axis=1) >= 0).all()
    states = co.get.methylmix_states(mdata).query("n > 0").groupby("feature")["mean"]
    for feature, theirs in expected.iterrows():
        # Past the outer states' means, R lets a wide component win again.
        is_inner = pd.Series(expected.columns.astype(float)).between(states.min()[feature], states.max()[feature])
        assert_array_equal(ours.loc[feature][is_inner.to_numpy()], theirs[is_inner.to_numpy()], err_msg=feature)


@needs_reference
@pytest.mark.parametrize(("mode", "file"), [("regular", "mRNA"), ("mirna", "microRNA"), ("lncrna", "lncRNA")])
def test_pair_test(mode, file):
    expected = tsv(FOLDER / "luad", "epimix_pairs").query("mode == @mode").set_index(["probe", "gene"])
    cohort, rna = load("luad")[0], r_table(f"epimix/{file}.data.rda")
    beta = cohort["methylation"].copy()
    beta.var_names = [name.split("---")[1] for name in beta.var_names]
    beta.obs_names = beta.obs_names.str.removeprefix("normal ")
    beta.obs["sample_type"] = cohort.obs["sample_type"].reindex(cohort["methylation"].obs_names).to_numpy()
    mdata = co.io.cohort({"methylation": beta, "rna": from_table(rna[~rna.index.duplicated()])})
    # The lncRNAs' names are lost in reading R's file.
    links = {"regular": None, "mirna": r_table("epimix/HM450_miRNA_probes.rda"), "lncrna": expected.reset_index()}[mode]
    co.tl.methylmix(mdata, links=links, expression_test="pairs", flavor="published")
    ours = co.get.methylmix(mdata).dropna(subset="pair_pvalue").set_index(["feature", "gene"])
    assert set(ours.index) == set(expected.index)
    ours = ours.loc[expected.index]
    assert_allclose(ours[["pair_pvalue", "pair_padj"]], expected[["p", "p_bh"]], rtol=1e-8)
    assert ours["direction"].tolist() == expected["state"].str.lower().tolist()
    assert ours["driver"].all()
    # R's fold change is a ratio of log means, which for hsa-mir-9-3 is negative.
    assert_array_equal(ours["log_fold_change"] < 0, expected["fold_change"] < 1)


def test_default_finds_more_of_the_true_drivers_than_r():
    mdata, folder = load("sim")
    co.tl.methylmix(mdata)
    found = set(co.get.methylmix(mdata).query("driver")["feature"])
    true = set(tsv(folder, "truth").query("driver == 1")["feature"])
    assert found <= true
    assert len(found) >= 132
