"""Matching samples across assays and clinical tables."""

import logging
import re

import mudata
import numpy as np
import pandas as pd
import pytest
from helpers import DATASETS, assay, needs_real_data
from numpy.testing import assert_array_equal

import cisomics as co


def test_cohort_finds_the_column_that_names_the_samples(save):
    mdata = co.io.cohort({"rna": assay(np.eye(2))}, samples=save("patient,sample,age\nP1,S001,61\nP2,S000,48\n"))
    assert mdata.obs["age"].to_dict() == {"S000": 48, "S001": 61}
    assert list(mdata.obs["patient"]) == ["P2", "P1"]


def test_cohort_fills_genes_and_joins_samples_by_name(save, tmp_path):
    rna = assay(np.eye(2), samples=["S3", "007"], features=["NKX2-1", "HLA-T1"])
    sites = save("id\t007\tS 2\nAAAS-S495\t1\t2\nANKHD1-EIF4EBP3-S2539\t3\t4\nAKT1_T308S473\t5\t6\nPLAIN\t7\t8\n")
    clinical = pd.DataFrame(
        {"Sample Type": ["Tumor", "Adjacent_normal", None], "JAK/STAT": [True, None, False], "day": pd.Timestamp(0)},
        index=["S 2", "S3", "007"],
    ).assign(**{f"score{i}": 1.0 for i in range(3)})
    mdata = co.io.cohort({"rna": rna, "phospho": sites}, samples=clinical)
    assert list(mdata["phospho"].var["gene"]) == ["AAAS", "ANKHD1-EIF4EBP3", "AKT1", "PLAIN"]
    assert list(mdata["rna"].var["gene"]) == ["NKX2-1", "HLA-T1"]
    assert mdata.obs["sample_type"].dropna().to_dict() == {"S 2": "tumor", "S3": "normal"}
    assert mdata.obs.loc["S3", "Sample Type"] == "Adjacent_normal"
    assert "gene" not in rna.var
    mdata.write(tmp_path / "cohort.h5mu")


def test_cohort_keeps_the_labels_that_it_respells():
    adata = assay(np.eye(2), sample_type=["Metastatic", "Primary Tumor"])
    obs = co.io.cohort({"rna": adata}, samples=adata.obs).obs
    assert obs[["sample_type", "sample_type_given"]].to_numpy().tolist() == [
        ["tumor", "Metastatic"],
        ["tumor", "Primary Tumor"],
    ]


def test_cohort_reads_sample_types_off_tcga_barcodes():
    barcodes = ["TCGA-ZZ-0001-01A", "TCGA.ZZ.0001.11", "TCGA-ZZ-0002-20", "TCGA-ZZ-0003"]
    types = co.io.cohort({"rna": assay(np.eye(4), samples=barcodes)}).obs["sample_type"]
    assert types.dropna().tolist() == ["tumor", "normal", "control", "tumor"]


def test_cohort_refuses_what_does_not_fit_together():
    one, other = assay(np.eye(2)), assay(np.eye(2), samples=["x", "y"])
    with pytest.raises(ValueError, match=r"no shared samples.*'S000'.*'x'"):
        co.io.cohort({"rna": one, "cna": other})
    for table in (other.obs, other.obs[:0]):
        with pytest.raises(ValueError, match="no shared samples between the samples table"):
            co.io.cohort({"rna": one}, samples=table)
    one.uns["genome"] = "hg19"
    with pytest.raises(ValueError, match="genome builds differ"):
        co.io.cohort({"rna": one}, genome="hg38")


def numbered(samples, **obs):
    """An assay whose one feature tells which row a value came from."""
    return assay(np.arange(len(samples))[:, None] / 100, samples=samples, **obs)


def rows_of(mdata, mod):
    return (mdata[mod].to_df().iloc[:, 0] * 100).round().astype(int).to_dict()


BARCODE_SPELLINGS = [
    lambda name: name,
    lambda name: name + "A",
    lambda name: name + "B-11R",
    lambda name: name + "A-01D-A10S-05",
    lambda name: (name + "A-01D-0182-01").replace("-", "."),
    lambda name: name.replace("-", "_"),
    str.lower,
]


@pytest.mark.parametrize("seed", range(15))
def test_any_spelling_and_order_of_barcodes_joins_the_same_samples(seed):
    rng = np.random.default_rng(seed)
    patients = [f"TCGA-A{i % 3}-{i:04d}" for i in range(12)]
    tumours = [f"{patient}-{rng.choice(['01', '03', '06'])}" for patient in patients]
    samples = np.array(tumours + [f"{patient}-{rng.choice(['10', '11'])}" for patient in patients[:5]])
    assays = {}
    for name in ("methylation", "rna", "protein"):
        own = rng.permutation(len(samples) if name != "protein" else 12)[: 17 if name == "methylation" else 9]
        spell = BARCODE_SPELLINGS[rng.integers(7)] if name != "protein" else lambda text: text[:12].replace("-", ".")
        assays[name] = assay(own[:, None] / 100, samples=map(spell, samples[own].tolist()))
    clinical = pd.DataFrame({"number": range(12), "sample_type": "Primary Tumor"}, index=patients)
    mdata = co.io.cohort(assays, samples=clinical.sample(frac=1, random_state=seed))

    truth = rows_of(mdata, "methylation")
    assert len(truth) == mdata.n_obs == 17
    for name in ("rna", "protein"):
        assert rows_of(mdata, name).items() <= truth.items()
    assert mdata.obs["number"].to_dict() == {name: row % 12 for name, row in truth.items()}
    assert mdata.obs["sample_type"].to_dict() == {name: ("tumor", "normal")[row // 12] for name, row in truth.items()}
    assert mdata.obs["patient"].to_dict() == {name: patients[row % 12] for name, row in truth.items()}


def test_names_that_agree_are_left_alone():
    names = ["TCGA-ZZ-0001-01A-11D-A001-05", "TCGA-ZZ-0001-11A-01D-A001-05"]
    mdata = co.io.cohort({"rna": numbered(names), "cna": numbered(names[:1])})
    assert list(mdata.obs_names) == names
    assert set(co.get.sample_matching(mdata)["how"]) == {"same name"}


def test_what_r_did_to_names_is_undone(caplog):
    original = ["C3L-00006", "11BR003", "patient 7", "Xa"]
    with caplog.at_level(logging.INFO, "cisomics"):
        mdata = co.io.cohort(
            {"rna": numbered(["XA", "patient.7", "X11BR003", "C3L.00006", "other"]), "cna": numbered(original)}
        )
    assert [rows_of(mdata, "rna")[name] for name in mdata["cna"].obs_names] == [3, 2, 1, 0]
    assert list(mdata["cna"].obs_names[:3]) == original[:3]
    assert "'rna': 5 samples, 4 matched in other modalities and 1 not; " in caplog.text
    assert "3 renamed by spelling" in caplog.text


def test_names_that_only_look_alike_stay_apart():
    mdata = co.io.cohort(
        {"rna": numbered(["both", "CD133+", "a-1", "A-1"]), "cna": numbered(["both", "CD133-", "A-1"])}
    )
    assert co.get.sample_overlap(mdata).query("rna and cna").index.tolist() == ["both", "A-1"]
    with pytest.warns(UserWarning, match="'P.1' are left unmatched"):
        mdata = co.io.cohort({"rna": numbered(["both", "P-1", "P 1"]), "cna": numbered(["both", "P.1"])})
    assert mdata.n_obs == 4


ALIQUOTS = ["TCGA-ZZ-0001-01A-11D-A001-05", "TCGA-ZZ-0001-01A-11D-A009-05", "TCGA-ZZ-0001-01B-11W-A012-05"]


@pytest.mark.parametrize("order", [[0, 1, 2], [1, 2, 0], [2, 1, 0], [2, 0, 1]])
def test_three_aliquots_of_one_tumour(order, tmp_path):
    values = np.array([[0.1, 0.1], [0.2, np.nan], [0.6, 0.3]])
    assays = {
        "methylation": assay(values[order], samples=np.take(ALIQUOTS, order)),
        "rna": numbered(["TCGA-ZZ-0001-01"]),
    }
    with pytest.warns(UserWarning, match="Firehose's rule, and leaving out .*A0(01|12)-05', .*A0(01|12)-05'"):
        mdata = co.io.cohort(assays)
    assert_array_equal(mdata["methylation"].X, values[[1]])
    mdata.write(tmp_path / "cohort.h5mu")
    report = co.get.sample_matching(mudata.read_h5mu(tmp_path / "cohort.h5mu"))
    assert set(report.query("fate == 'dropped'")["given"]) == {ALIQUOTS[0], ALIQUOTS[2]}
    with pytest.warns(UserWarning, match="averaged"):
        mdata = co.io.cohort(assays, replicates="mean")
    np.testing.assert_allclose(mdata["methylation"].X, [[0.3, 0.2]])
    assert mdata.n_obs == 1
    kept = co.io.cohort(dict.fromkeys(assays, assays["methylation"]), replicates="keep")
    assert sorted(kept.obs_names) == ALIQUOTS


@pytest.mark.parametrize(
    ("tumour", "normal"), [("", ".N"), ("", "-N"), ("", "N"), ("-T", "-N"), ("_T", "_N"), ("T", "N")]
)
@pytest.mark.parametrize("through_r", [False, True])
def test_normals_marked_only_by_a_suffix(tumour, normal, through_r):
    patients = ["C3L-00006", "C3L-00008", "C3N-00010"]
    names = [patient + tumour for patient in patients] + [patient + normal for patient in patients[:2]]
    clinical = pd.DataFrame({"age": [61, 55, 48], "sample_type": "Tumor", "case_id": patients}, index=patients)
    protein = numbered([name.replace("-", ".") for name in names] if through_r else names)
    mdata = co.io.cohort({"protein": protein, "rna": numbered(names), "cna": numbered(patients)}, samples=clinical)
    assert list(mdata.obs_names) == names
    assert list(mdata["cna"].obs_names) == names[:3]
    assert list(mdata.obs["sample_type"]) == ["tumor"] * 3 + ["normal"] * 2
    assert list(mdata.obs["age"]) == [61, 55, 48, 61, 55]


def test_a_dot_n_needs_no_partner_and_other_letters_mark_nothing():
    assert list(co.io.cohort({"rna": numbered(["P1", "P2.N"])}).obs["sample_type"]) == ["tumor", "normal"]
    assert co.io.cohort({"rna": numbered(["P1", "P1.N", "P2.N", "P1-A"])}).obs["sample_type"].isna().tolist()[-1]
    for names in ([f"plate1_{letter}" for letter in "ABCNT"], ["JOHN", "ANN", "AN", "PAT"], ["S1", "S2N"]):
        assert "sample_type" not in co.io.cohort({"rna": numbered(names)}).obs


def test_a_patient_with_two_tumours_is_not_guessed():
    rna = numbered(["TCGA-ZZ-0001-01", "TCGA-ZZ-0001-06", "TCGA-ZZ-0002-06", "TCGA-ZZ-0003-11"])
    assays = {"rna": rna, "protein": numbered(["TCGA-ZZ-0001", "TCGA-ZZ-0002", "TCGA-ZZ-0003"])}
    with pytest.warns(UserWarning, match="'TCGA-ZZ-0001' have several tumours"):
        assert list(co.io.cohort(assays)["protein"].obs_names) == ["TCGA-ZZ-0001", "TCGA-ZZ-0002-06", "TCGA-ZZ-0003"]
    assert (
        co.io.cohort(assays, aliases={"TCGA-ZZ-0001": "TCGA-ZZ-0001-06"})["protein"].obs_names[0] == "TCGA-ZZ-0001-06"
    )


def test_a_column_ties_samples_to_patients(save):
    samples = save("patient,sample,tissue\nA,s1,Tumour\nA,s2,Adjacent normal\nB,s3,Tumour\n", "samples.csv")
    patients = pd.DataFrame({"age": [48, 61]}, index=["B", "A"])
    mdata = co.io.cohort(
        {"rna": numbered(["s2", "s1", "s3"]), "cna": numbered(["B", "A"])}, samples=[samples, patients]
    )
    assert rows_of(mdata, "cna") == {"s3": 0, "s1": 1}
    assert mdata.obs[["age", "sample_type"]].T.to_dict("list") == {
        "s2": [61, "normal"],
        "s1": [61, "tumor"],
        "s3": [48, "tumor"],
    }


def test_numbered_samples_are_not_taken_for_numbered_patients():
    clinical = pd.DataFrame({"patient": [1, 1, 2], "age": [61, 62, 48]}, index=["1", "2", "3"])
    with pytest.warns(UserWarning, match="no row .*'4'"):
        mdata = co.io.cohort({"rna": numbered(["1", "2", "3", "4"]), "cna": numbered(["2", "1"])}, samples=clinical)
    assert rows_of(mdata, "cna") == {"2": 0, "1": 1}
    assert_array_equal(mdata.obs["age"], [61, 62, 48, np.nan])


def test_aliquots_reach_their_cases_by_aliases(save):
    aliases = save("aliquot\tcase\nCPT01\tC3L-1\nCPT02\tC3L-1.N\nCPT03\tC3L-2\nCPT04\tC3L-2\n")
    assays = {"protein": numbered(["CPT01", "CPT02", "CPT03", "CPT04"]), "rna": numbered(["C3L-2", "C3L-1"])}
    with pytest.raises(ValueError, match="`aliases`"):
        co.io.cohort(assays)
    with pytest.warns(UserWarning, match="leaving out 'CPT03'"):
        mdata = co.io.cohort(assays, aliases=aliases)
    assert rows_of(mdata, "protein") == {"C3L-1": 0, "C3L-1.N": 1, "C3L-2": 3}
    assert mdata.obs.loc["C3L-1.N", "sample_type"] == "normal"


def test_a_vial_gets_its_own_clinical_row():
    clinical = pd.DataFrame({"purity": [0.1, 0.2, 0.3]}, index=[f"TCGA-ZZ-0001-01{vial}" for vial in "CBA"])
    assert co.io.cohort({"rna": numbered([ALIQUOTS[2]])}, samples=clinical).obs["purity"].item() == 0.2


def test_only_an_unmistakable_column_gives_sample_types():
    rna = numbered(["a", "b", "c"])
    columns = {"tumor_status": ["WITH TUMOR", "TUMOR FREE", None], "karyotype": ["normal", "abnormal", "normal"]}
    clinical = pd.DataFrame(columns | {"pam50_class": ["Normal", "Basal", "LumA"]}, index=rna.obs_names)
    assert "sample_type" not in co.io.cohort({"rna": rna}, samples=clinical).obs
    clinical["tissue"] = ["Tumor", "NAT", "Tumor"]
    assert list(co.io.cohort({"rna": rna}, samples=clinical).obs["sample_type"]) == ["tumor", "normal", "tumor"]
    clinical["group"] = ["normal", "normal", "cancer"]
    with pytest.raises(ValueError, match="'tissue', 'group' disagree"):
        co.io.cohort({"rna": rna}, samples=clinical)
    assert co.io.cohort({"rna": rna}, samples=clinical, sample_type="group").obs["sample_type"].iloc[0] == "normal"


@pytest.mark.parametrize(
    "site",
    [
        "AKT1-S473",
        "AKT1_S473__P31749:S473",
        "AKT1.NP_005154.2:s473",
        "AKT1:S473",
        "AKT1 S473",
        "AKT1_pS473",
        "AKT1:NP_005154.2:S473s",
    ],
)
@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.filterwarnings("ignore:Variable names")
def test_repeated_phosphosite_ids_all_keep_their_values_and_gene(site, from_file, save):
    table = pd.DataFrame([[1.0, 2], [3, 4], [5, 6], [7, 8]], index=[site, "TP53-S15", site, site], columns=["a", "b"])
    source = save(table.to_csv(sep="\t")) if from_file else assay(table.T, samples=table.columns, features=table.index)
    with pytest.warns(UserWarning, match=f"repeats feature names .'{re.escape(site)}'.*All 2"):
        phospho = co.io.cohort({"phospho": source})["phospho"]
    assert phospho.var_names.is_unique
    assert list(phospho.var["gene"].astype(str) + phospho.var["site"].astype(str)) == [
        "AKT1S473",
        "TP53S15",
        "AKT1S473",
        "AKT1S473",
    ]
    assert_array_equal(phospho.X.T, table)


def test_sites_go_by_ensembl_genes_where_the_other_assays_do():
    rna = assay(np.eye(2), features=["ENSG00000142208.15", "AC007.1"])
    sites = assay(np.ones((2, 1)), features=["ENSG00000142208.18|ENSP00000451828.1|S473|PHFPQFSYSASGTA|1"])
    mdata = co.io.cohort({"rna": rna, "phospho": sites})
    assert list(mdata["rna"].var["gene"]) == ["ENSG00000142208", "AC007.1"]
    assert list(mdata["phospho"].var["gene"]) == ["ENSG00000142208"]


def test_genes_in_a_column_and_in_names_are_spelled_alike():
    ids = ["ENSG00000142208.15", "TP53|7157", "AC007.1"]
    mdata = co.io.cohort(
        {"rna": assay(np.eye(3), features=ids), "methylation": assay(np.eye(3), {"gene": [";".join(ids), None, "A"]})}
    )
    assert (
        mdata["methylation"].var["gene"].iloc[0] == ";".join(mdata["rna"].var["gene"]) == "ENSG00000142208;TP53;AC007.1"
    )


def test_another_kind_of_gene_identifier_is_named(mdata):
    genes = [f"ENSG{i:011d}" for i in range(mdata["rna"].n_vars - 1)]
    mdata["rna"].var["gene"] = [*genes, mdata["methylation"].var["gene"].dropna().iloc[0]]
    with pytest.raises(ValueError, match=r"almost no shared genes .*symbols.*Ensembl IDs"):
        co.tl.methylmix(mdata)


@needs_real_data
def test_the_ovarian_dm_values_join_the_ovarian_proteomes():
    from cisomics.datasets._download import read_r_file

    states = read_r_file(DATASETS / "tcga_methylstates/MethylStates.rda")["MethylStates"]["OV"].to_pandas()
    dm_values = assay(states.T, samples=states.columns, features=states.index)
    with pytest.warns(UserWarning, match="DM-values"):
        mdata = co.io.cohort({"methylation": dm_values} | dict(co.datasets.ovarian().mod))
    assert co.get.sample_overlap(mdata).query("methylation")[["rna", "protein", "phospho"]].sum().tolist() == [
        525,
        171,
        68,
    ]
