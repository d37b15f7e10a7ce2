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


def test_default_finds_more_of_the_true_drivers_than_r():
    mdata, folder = load("sim")
    co.tl.methylmix(mdata)
    found = set(co.get.methylmix(mdata).query("driver")["feature"])
    true = set(tsv(folder, "truth").query("driver == 1")["feature"])
    assert found <= true
    assert len(found) >= 132
