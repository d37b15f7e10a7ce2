"""R's results: on the simulated cases in tests/data, and on the reference tables where they are present."""

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, DATASETS, REFERENCE, from_table, needs_reference, tsv
from numpy.testing import assert_allclose

import cisomics as co

SIMULATED, METHYLMIX = DATA / "preprocessing", REFERENCE / "methylmix"
STOPS_EARLY = 1e-4  # R ends its parametric iteration at a relative change of 1e-4


def matrix(folder, name):
    return tsv(folder, name, index_col=0)


def imputed(table):
    adata = from_table(table)
    with pytest.warns(UserWarning, match="2 features .* missing in over half"):
        co.pp.impute_knn(adata)
    return adata.to_df().T


def test_imputation():
    gapped, expected = matrix(SIMULATED, "gapped"), matrix(SIMULATED, "imputed")
    # A plain bug of R's: the first sample's mean, which the two sparse features get, lacks the matrix's first value.
    expected.iloc[1:3, 0] += gapped.iloc[0, 0] / gapped.iloc[:, 0].count()
    assert_allclose(imputed(gapped), expected, rtol=0, atol=1e-12)


@needs_reference
def test_imputation_of_real_values():
    ours = imputed(matrix(METHYLMIX / "impute", "input")).stack()  # noqa: PD013
    expected = tsv(METHYLMIX / "impute", "imputed", index_col=[0, 1])["imputed"]
    expected = expected.drop(("CEACAM1_P44_R", "s1"))  # the same bug
    assert_allclose(ours[expected.index], expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("folder", "source", "name", "options", "tolerance"),
    [
        (SIMULATED, "beta", "combat", {}, STOPS_EARLY),
        (SIMULATED, "beta", "combat_covariates", {"covariates": ["age", "smoker"]}, STOPS_EARLY),
        (SIMULATED, "beta", "combat_nonparametric", {"parametric": False}, 1e-9),
        *(
            pytest.param(METHYLMIX / "combat", "input", *case, marks=needs_reference)
            for case in (
                ("parametric", {}, STOPS_EARLY),
                ("parametric_covariate", {"covariates": "covariate"}, STOPS_EARLY),
                ("nonparametric", {"parametric": False}, 1e-9),
            )
        ),
    ],
)
def test_combat(folder, source, name, options, tolerance):
    adata, expected = from_table(matrix(folder, source)), matrix(folder, name).T
    adata.obs = matrix(folder, "samples").loc[adata.obs_names]
    assert_allclose(co.pp.combat(adata, clip=False, copy=True, **options).X, expected, rtol=0, atol=tolerance)
    assert_allclose(co.pp.combat(adata, copy=True, **options).X, expected.clip(0, 1), rtol=0, atol=tolerance)


@needs_reference
def test_the_batch_check():
    adata = from_table(matrix(METHYLMIX / "combat", "input"))
    adata.obs = matrix(METHYLMIX / "combat", "samples").loc[adata.obs_names]
    expected = tsv(METHYLMIX / "combat", "pc1_anova")
    assert_allclose(co.pp.batch_check(adata)[["f", "pvalue"]], expected[["f", "p"]], rtol=1e-9)


def cluster_of(clusters):
    return clusters.var["probes"].astype(str).str.split(";").explode().reset_index().set_index("probes")["index"]


def test_probe_clustering():
    expected = matrix(SIMULATED, "clustering_clusters")
    adata = from_table(matrix(SIMULATED, "clustering_input").loc[expected.index], gene=expected["gene"].to_numpy())
    complete = co.pp.cluster_probes(adata, linkage="complete")
    assert cluster_of(complete).to_dict() == expected["package_cluster"].to_dict()
    means = matrix(SIMULATED, "clustering_package_means")
    assert list(complete.var_names) == list(means.index)
    assert_allclose(complete.X.T, means, rtol=0, atol=1e-12)

    numbers = cluster_of(co.pp.cluster_probes(adata)).str.extract(r"Cluster(\d+)", expand=False).fillna("1")
    assert numbers.astype(int).to_dict() == expected["average_linkage"].to_dict()


@needs_reference
def test_probe_clustering_of_cdh1():
    from cisomics.datasets._download import read_r_file

    tumours, normals = (
        read_r_file(DATASETS / f"methylmix/{name}.rda")[name].to_pandas()
        for name in ("METcancer_CDH1", "METnormal_CDH1")
    )
    probes = matrix(METHYLMIX / "cdh1", "probe_clusters")
    adata = from_table(pd.concat([tumours, normals.add_suffix("N")], axis=1).loc[probes.index], gene=["CDH1"] * 19)
    adata.obs["sample_type"] = np.repeat(["tumor", "normal"], [tumours.shape[1], normals.shape[1]])
    for linkage in ("complete", "average"):
        found = cluster_of(co.pp.cluster_probes(adata, linkage=linkage))
        assert found.to_dict() == ("CDH1---Cluster" + probes[f"{linkage}_all"].astype(str)).to_dict()

    co.pp.filter_probes(adata, exclude=probes.index[probes["snp"] == 1], drop_sex_chromosomes=False)
    clusters = co.pp.cluster_probes(adata, linkage="complete")
    assert cluster_of(clusters).to_dict() == probes["package_cluster"].dropna().to_dict()
    expected = pd.concat([matrix(METHYLMIX / "cdh1", f"clustered_{kind}") for kind in ("tumour", "normal")], axis=1)
    assert_allclose(clusters.X.T, expected, rtol=0, atol=1e-12)
