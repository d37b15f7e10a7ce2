"""Each layout in tests/data/formats, against values written out here."""

import numpy as np
import pandas as pd
import pytest
from helpers import FORMATS
from numpy.testing import assert_allclose, assert_array_equal

import cisomics as co

nan = np.nan
PROBES = [f"cg9000000{i}" for i in range(1, 7)]
SAMPLES = ["TCGA-ZZ-0001-01", "TCGA-ZZ-0002-01", "TCGA-ZZ-0003-01", "TCGA-ZZ-0001-11"]
GENES = ["GENEA", "GENEB", "GENEC-AS1", "GENED"]
PROBE_GENES = ["GENEA", "GENEA;GENEB", "GENEB", "GENEC-AS1", "GENED", None]
BETA = np.array(
    [
        [0.8, 0.12, 0.65, 0.08],
        [0.75, 0.2, 0.55, 0.1],
        [0.25, 0.9, nan, 0.88],
        [0.5, 0.45, 0.4, 0.52],
        [0.1, 0.35, 0.3, 0.33],
        [0.95, 0.92, 0.6, 0.96],
    ]
)
PROT = [[-1.2, 0.85, -0.4], [0.6, nan, 0.1], [0.05, -0.3, 0.22], [1.1, 0.9, -0.75]]
PHOS = [[0.3, nan, -0.6], [1.4, 0.2, nan], [-0.1, 0.7, 0.9]]
HG19 = [("1", 10100), ("1", 10200), ("1", 20000), ("2", 5000), ("X", 7000), ("2", 90000)]
HG38 = [(chromosome, start + 500) for chromosome, start in HG19]
REGIONS = [["1", 10100, 10200], ["1", 19000, 20001], ["2", 5001, 6000]]


def read(name, **options):
    return co.io.read_matrix(FORMATS / name, **options)


def cohort(samples=None, **names):
    return co.io.cohort({mod: FORMATS / name for mod, name in names.items()}, samples=samples and FORMATS / samples)


def listed(column):
    return [None if pd.isna(value) else value for value in column]


def sites(table):
    rows = zip(table["chromosome"], table["start"], strict=True)
    return [None if pd.isna(start) else (chromosome.removeprefix("chr"), start) for chromosome, start in rows]


@pytest.mark.parametrize(
    ("name", "first_sample"),
    [
        ("clean_beta.tsv", "TCGA-ZZ-0001-01"),
        ("gdc_download", "TCGA-ZZ-0001-01A"),
        ("gdc_download/gdc_sample_sheet.tsv", "TCGA-ZZ-0001-01A"),
        ("firehose_methylation.txt", "TCGA-ZZ-0001-01A-11D-A001-05"),
        ("xena_methylation.tsv", "TCGA-ZZ-0001-01"),
        ("r_write_table.txt", "TCGA.ZZ.0001.01"),
        ("geo_series_matrix.txt", "GSM9000001"),
        ("geo_supplementary.csv", "Sample1"),
    ],
)
def test_beta_values(name, first_sample):
    adata = read(name)
    assert (list(adata.var_names), adata.obs_names[0]) == (PROBES, first_sample)
    assert_array_equal(adata.X.T, BETA)


def test_layouts_that_bring_coordinates():
    firehose, liftover = read("firehose_methylation.txt"), read("gdc_liftover_beta.txt")
    assert (sites(firehose.var), firehose.uns["genome"]) == (HG19, "hg19")
    assert (sites(liftover.var), liftover.uns["genome"]) == ([*HG38[:5], None], "hg38")
    assert listed(firehose.var["gene"]) == listed(liftover.var["gene"]) == PROBE_GENES
    assert_array_equal(liftover.X.T, BETA[:, :1])


@pytest.mark.parametrize(
    ("name", "scale", "named"),
    [("mvalues.tsv", "m", "M-values"), ("percent.tsv", "percent", "percent"), ("centred_beta.tsv", "centered", "0.5")],
)
def test_other_scales_are_named_and_converted_only_as_what_they_are(name, scale, named):
    with pytest.warns(UserWarning, match=f"beta values .* look like .*{named}"):
        mdata = cohort(methylation=name)
    for wrong in {"m", "percent", "centered", "beta"} - {scale}:
        with pytest.raises(ValueError, match=f"look like .*{named}"):
            co.pp.to_beta(mdata, wrong)
    co.pp.to_beta(mdata, scale)
    assert_allclose(mdata["methylation"].X.T, BETA, atol=1e-6)
    with pytest.raises(ValueError, match="beta values already"):
        co.pp.to_beta(mdata, scale)


@pytest.mark.parametrize("name", ["geo_series_matrix.txt", "geo_series_matrix_empty.txt"])
def test_geo_sample_records(name):
    table = co.io.read_samples(FORMATS / name)
    assert list(table.index) == [f"GSM900000{i}" for i in range(1, 5)]
    assert list(table["tissue"]) == ["tumor"] * 3 + ["normal"]
    assert (listed(table["age"]), list(table["sex"])) == ([61, None, 48, 61], list("MFFM"))


def test_geo_tables():
    assert list(cohort(methylation="geo_series_matrix.txt").obs["sample_type"]) == ["tumor"] * 3 + ["normal"]
    with pytest.raises(ValueError, match=r"empty.*supplementary"):
        read("geo_series_matrix_empty.txt")


@pytest.mark.parametrize(("rule", "value"), [("firehose", 0.7), ("mean", 0.75)])
def test_replicate_aliquots(rule, value):
    assert read("tcga_replicates.tsv").shape == (6, 2)
    with pytest.warns(UserWarning, match="replicates of 'TCGA-ZZ-0001-01'"):
        mdata = co.io.cohort({"methylation": FORMATS / "tcga_replicates.tsv"}, replicates=rule)
    assert mdata["methylation"].to_df().loc["TCGA-ZZ-0001-01", "cg90000001"] == pytest.approx(value)
    assert (mdata.obs["sample_code"] == "01").sum() == 2
    assert {name[-7:]: kind for name, kind in mdata.obs["sample_type"].items()} == {
        **dict.fromkeys(["0001-01", "0002-01", "0002-06"], "tumor"),
        **{"0001-11": "normal", "0009-20": "control"},
    }


def test_epicv2_replicate_probes():
    adata, manifest = read("epicv2_beta.tsv"), co.io.read_manifest(FORMATS / "manifest_epicv2.csv")
    assert sites(co.pp.annotate(adata, manifest, copy=True).var) == [HG38[0], *HG38[:3]]
    co.pp.average_replicates(adata)
    assert list(adata.var_names) == PROBES[:3]
    assert_allclose(adata.X.T, [[0.8, 0.1], [0.75, 0.2], [0.25, 0.9]])
    assert sites(co.pp.annotate(adata, manifest, copy=True).var) == HG38[:3]
    older = co.io.read_manifest(FORMATS / "manifest_450k.csv")
    assert sites(co.pp.annotate(read("epicv2_beta.tsv"), older, copy=True).var) == [HG19[0], *HG19[:3]]


@pytest.mark.parametrize(
    ("name", "genome", "build", "expected"),
    [
        ("manifest_450k.csv", None, "hg19", [*HG19, None]),
        ("manifest_epic_b5.csv", None, "hg19", HG19),
        ("manifest_epic_b5.csv", "GRCh38", "hg38", HG38),
        ("zhou_manifest_gencode.tsv", "hg38", "hg38", [*HG38, None]),
        ("xena_probemap.tsv", None, None, HG19),
    ],
)
def test_manifests(name, genome, build, expected):
    manifest = co.io.read_manifest(FORMATS / name, genome=genome)
    assert (list(manifest.index[:6]), sites(manifest), manifest.attrs["genome"]) == (PROBES, expected, build)
    assert listed(manifest["gene"][:6]) == PROBE_GENES
    assert set((manifest["end"] - manifest["start"]).dropna()) == {1}


def test_the_epicv2_manifest():
    manifest = co.io.read_manifest(FORMATS / "manifest_epicv2.csv")
    assert (sites(manifest), manifest.attrs["genome"]) == ([HG38[0], *HG38[:3], None], "hg38")
    assert len(set(manifest["name"])) == 4


@pytest.mark.parametrize("reader", [co.io.read_bisulfite, co.io.read_matrix])
@pytest.mark.parametrize("ending", ["bismark.cov", "bedGraph", "CpG_report.txt", "bedmethyl.bed"])
def test_bisulfite_calls(reader, ending):
    adata = reader(FORMATS / f"sample1.{ending}")
    uncovered = int(ending.startswith("CpG"))
    assert list(adata.obs_names) == ["sample1"]
    assert sites(adata.var) == [("1", 10100), ("1", 10101), ("1", 10200), ("2", 5000)] + [("2", 5001)] * uncovered
    assert_allclose(adata.X[0], [0.8, 0.2, 0.75, 1] + [nan] * uncovered)
    if ending == "bedGraph":
        assert "depth" not in adata.layers
    else:
        assert list(adata.layers["depth"][0]) == [10, 5, 4, 1] + [0] * uncovered


@pytest.mark.parametrize("ending", ["CpG_report.txt", "bedmethyl.bed"])
def test_merged_strands(ending):
    adata = co.io.read_bisulfite(FORMATS / f"sample1.{ending}", merge_strands=True, min_depth=2)
    assert sites(adata.var) == [("1", 10100), ("1", 10200), ("2", 5000)]
    assert_allclose(adata.X[0], [0.6, 0.75, nan])


def test_expression():
    with pytest.warns(UserWarning, match="not on a log scale"):
        mdata = cohort(methylation="firehose_methylation.txt", rna="firehose_rsem.txt")
    assert list(mdata["rna"].obs_names) == list(mdata["methylation"].obs_names) == SAMPLES
    assert (listed(mdata["rna"].var["gene"]), mdata["rna"].X[0, 1]) == ([None, *GENES], 12.5)

    star = read("gdc_star_counts.tsv")
    assert (star.shape, star.var_names[0], list(star.var["gene"])) == ((1, 4), "ENSG90000000001.3", GENES)
    assert (star.X[0, 0], star.layers["counts"][0, 0]) == (12.5, 250)


def test_gistic():
    continuous = cohort(cna="gistic_all_data_by_genes.txt")["cna"]
    assert (continuous.shape, continuous.X[0, 0], list(continuous.var["gene"])) == ((3, 4), -0.9, GENES)
    thresholded = read("gistic_all_thresholded.by_genes.txt")
    assert (thresholded.shape, thresholded.to_df()["GENEC-AS1"].iloc[0]) == ((3, 4), 2)


@pytest.mark.parametrize(
    ("name", "first_sample"),
    [
        ("linkedomics_protein.cct", "TCGA.ZZ.0001"),
        ("pdc_proteome.tmt10.tsv", "CPT9000000001"),
        ("protein_v12.gct", "TCGA-ZZ-0001-01"),
    ],
)
def test_proteins(name, first_sample):
    adata = read(name)
    assert (list(adata.var_names), adata.obs_names[0]) == (GENES, first_sample)
    assert_array_equal(adata.X.T, PROT)
    assert "pdc" not in name or adata.layers["unshared"][0, 0] == -1.15


def test_linkedomics_patients():
    table = co.io.read_samples(FORMATS / "linkedomics_clinical.tsi")
    assert table.shape == (3, 4)
    assert (listed(table["years_to_birth"]), table["gender"].iloc[0]) == ([61, None, 48], "male")
    mdata = cohort("linkedomics_clinical.tsi", methylation="r_write_table.txt", protein="linkedomics_protein.cct")
    assert list(mdata["protein"].obs_names) == list(mdata["methylation"].obs_names[:3])
    assert listed(mdata.obs["years_to_birth"]) == [61, None, 48, 61]


@pytest.mark.parametrize("name", ["pdc_phosphosite.tmt10.tsv", "phospho_v13.gct"])
def test_phosphosites(name):
    mdata = cohort(phospho=name)
    assert_array_equal(mdata["phospho"].X.T, PHOS)
    assert list(mdata["phospho"].var["gene"]) == ["GENEA", "GENEA", "GENEB"]
    assert list(mdata["phospho"].var["site"]) == ["S15", "S20+T24", "Y7"]
    if name.endswith("gct"):
        assert list(mdata["phospho"].obs["Age"]) == [61, 55, 61]
        assert list(mdata.obs["sample_type"]) == ["tumor", "tumor", "normal"]


def test_spellings_of_sites():
    with pytest.warns(UserWarning, match="4 of the 9 sites .* need a map"):
        var = cohort(phospho="phosphosite_ids.tsv")["phospho"].var
    assert listed(var["gene"]) == ["GENEA", "GENEC-AS1", "GENEA", "GENEA", None, None, None, None, "GENEB"]
    assert list(var["site"]) == ["S15", "T24", "S15", "S15", "S20+T24", "S15", "S15", "S15", "Y7"]


def test_genes_that_became_dates():
    with pytest.warns(UserWarning, match="dates: '1-Mar', '2-Sep'|repeats"):
        adata = read("excel_genes.csv")
    assert_array_equal(adata.X[0], [1.5, 3, 5, 7, 9])


def test_a_cbioportal_study():
    with pytest.warns(UserWarning, match="not on a log scale"):
        mdata = co.io.read_cbioportal(FORMATS / "cbioportal_study")
    assert list(mdata.obs_names) == SAMPLES[:3]
    assert mdata["cna"].to_df()["GENEC-AS1"].iloc[0] == 2
    assert (listed(mdata["rna"].var["gene"]), mdata["rna"].X[0, 0]) == ([*GENES, None], 12.5)
    assert listed(mdata["methylation"].var["gene"]) == PROBE_GENES
    assert (list(mdata["protein"].var["gene"]), list(mdata["phospho"].var["gene"])) == (GENES, [GENES[0], *GENES[:2]])
    for name, expected in (("methylation", BETA[:, :3]), ("protein", PROT), ("phospho", PHOS)):
        assert_array_equal(mdata[name].X.T, expected)
    assert_array_equal(
        mdata.obs[["event", "months", "AGE", "PURITY"]].T, [[1, 0, 1], [13.1, 41.1, 3], [61, nan, 48], [0.7, 0.55, 0.9]]
    )
    assert listed(mdata.obs["NOTE"]) == [None, None, "block #2"]

    by_gene = co.io.read_cbioportal(
        FORMATS / "cbioportal_study", profiles={"methylation": "methylation_epic", "rna": None}
    )
    assert (list(by_gene["methylation"].var_names), by_gene["methylation"].X[0, 0]) == (GENES, 0.8)
    assert "rna" not in by_gene.mod


def test_a_tcga_biotab():
    table = co.io.read_samples(FORMATS / "tcga_biotab_clinical.txt")
    assert list(table.index) == [name[:12] for name in SAMPLES[:3]]
    assert_array_equal(table[["event", "days"]].T, [[1, 0, 1], [400, 1250, 90]])


@pytest.mark.parametrize("manifest", ["manifest_450k.csv", "xena_probemap.tsv"])
@pytest.mark.parametrize("name", ["regions.bed", "regions_nochr.bed", "regions.narrowPeak"])
def test_regions_hold_their_first_and_last_base_and_no_more(name, manifest):
    table = co.io.read_bed(FORMATS / name)
    assert (
        table.assign(chromosome=table["chromosome"].str.removeprefix("chr")).iloc[:, :3].to_numpy().tolist() == REGIONS
    )
    assert "narrow" not in name or listed(table["summit"]) == [10140, 19500, None]

    adata = read("clean_beta.tsv")
    co.pp.annotate(adata, co.io.read_manifest(FORMATS / manifest, genome="hg19"))
    adata.varm["PCs"] = 2.0 ** np.arange(6)[:, None]
    with pytest.warns(UserWarning, match="min_regions"):
        co.tl.cocoa(adata, co.io.read_region_sets(FORMATS / name, genome="hg19"), loadings="PCs")
    assert co.get.cocoa(adata).loc[0, ["n_loci", "score"]].tolist() == [2, (1 + 4) / 2]


def test_a_lola_database():
    sets = co.io.read_region_sets(FORMATS / "lola_db/hg19")
    assert (sets.metadata["n_regions"].to_dict(), sets.genome) == ({"marks/tfa": 2, "tfbs/tfa": 3, "tfb": 1}, "hg19")
    assert sets.metadata["antibody"].dropna().to_dict() == {"tfbs/tfa": "TFA"}


def test_gene_sets_genes_and_bands():
    members = co.io.read_gmt(FORMATS / "genesets.gmt").groupby("gene_set")["gene"].agg(list).to_dict()
    assert members == {"SET_ONE": GENES[:2], "SET TWO": [*GENES[2:], "GENEZ"]}
    genes = co.io.read_gtf(FORMATS / "genes.gtf")
    assert genes[["start", "end", "tss"]].T.to_dict("list") == {
        "GENEA": [10220, 15000, 10220],
        "GENEC-AS1": [1000, 5081, 5080],
    }
    bands = co.io.read_cytobands(FORMATS / "cytoBand.txt")
    assert list(bands["arm"] + bands["band"].str[1:]) == ["1p36.33", "1p11.1", "1q11", "2p25.3"]
    assert bands.query("chromosome == 'chr1' and start <= 20000 < end")["band"].tolist() == ["q11"]


@pytest.mark.parametrize("reader", [name for name in co.io.__all__ if name.startswith("read_") and "cbio" not in name])
def test_every_reader_recognises_a_git_lfs_pointer(reader):
    with pytest.raises(ValueError, match=r"lfs_pointer\.txt is a Git LFS pointer"):
        getattr(co.io, reader)(FORMATS / "lfs_pointer.txt")
