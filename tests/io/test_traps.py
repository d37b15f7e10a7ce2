"""Faults and oddities of real files, each tried on every layout that it can happen to."""

import csv
import gzip
import io
import shutil
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import FORMATS, assay, points
from numpy.testing import assert_allclose, assert_array_equal

import cisomics as co
from cisomics.io import _delimited, _table

pytestmark = pytest.mark.filterwarnings("ignore:.*(dates|repeats feature)")

READERS = {
    "read_samples": "linkedomics_clinical.tsi tcga_biotab_clinical.txt geo_series_matrix_empty.txt "
    "cbioportal_study/data_clinical_patient.txt cbioportal_study/data_clinical_sample.txt",
    "read_manifest": "manifest_450k.csv manifest_epic_b5.csv manifest_epicv2.csv zhou_manifest_gencode.tsv "
    "xena_probemap.tsv",
    "read_bed": "regions.bed regions_nochr.bed regions.narrowPeak",
    "read_gmt": "genesets.gmt",
    "read_cytobands": "cytoBand.txt",
    "read_matrix": "clean_beta.tsv firehose_methylation.txt firehose_rsem.txt gdc_liftover_beta.txt "
    "gdc_star_counts.tsv geo_series_matrix.txt geo_supplementary.csv gistic_all_data_by_genes.txt "
    "linkedomics_protein.cct "
    "pdc_proteome.tmt10.tsv pdc_phosphosite.tmt10.tsv phospho_v13.gct protein_v12.gct xena_methylation.tsv "
    "sample1.bismark.cov sample1.CpG_report.txt sample1.bedGraph sample1.bedmethyl.bed "
    "cbioportal_study/data_mrna_seq_v2_rsem.txt cbioportal_study/data_methylation_hm450.txt",
}
LAYOUTS = {name: getattr(co.io, reader) for reader, names in READERS.items() for name in names.split()}


def shown(result):
    return result.to_csv() if isinstance(result, pd.DataFrame) else result.to_df().to_csv() + result.var.to_csv()


def cells_of(name):
    return list(csv.reader((FORMATS / name).read_text().splitlines(), delimiter="," if ".csv" in name else "\t"))


def as_text(rows, *, pad=False, **options):
    text, width = io.StringIO(), max(map(len, rows))
    csv.writer(text, **options).writerows([row + [""] * (width - len(row)) * pad for row in rows])
    return text.getvalue()


RESAVED = {
    "by a spreadsheet": lambda rows: as_text(rows, pad=True, delimiter="\t"),
    "with commas": lambda rows: "\ufeff" + as_text(rows, pad=True),
    "with semicolons": lambda rows: as_text(rows, delimiter=";", lineterminator="\n"),
    "quoted": lambda rows: as_text(rows, delimiter="\t", quoting=csv.QUOTE_ALL),
    "old Mac": lambda rows: as_text(rows, delimiter="\t", lineterminator="\r"),
    "empty rows": lambda rows: as_text([part for row in rows for part in ([], row)], pad=True, delimiter="\t"),
    "title": lambda rows: as_text([["Supplementary table 2"], [], *rows], pad=True, delimiter="\t"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_survives_being_saved_again(name, save, monkeypatch):
    expected = shown(LAYOUTS[name](FORMATS / name))
    for form, resave in RESAVED.items():
        assert shown(LAYOUTS[name](save(resave(cells_of(name)), name))) == expected, form
    monkeypatch.setattr(_delimited, "_BLOCK", 7)
    monkeypatch.setattr(_table, "_CELLS_OF_A_PART", 1)
    assert shown(LAYOUTS[name](save(RESAVED["quoted"](cells_of(name)), f"{name}.gz"))) == expected


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("gdc_star_counts.tsv", 1),
        ("gdc_liftover_beta.txt", 0),
        ("zhou_manifest_gencode.tsv", 0),
        ("xena_probemap.tsv", 0),
    ],
)
@pytest.mark.parametrize("respell", [str.upper, lambda label: label.replace("_", " ").title()])
def test_columns_are_found_in_any_case_and_punctuation(name, line, respell, save):
    rows = cells_of(name)
    rows[line] = list(map(respell, rows[line]))
    assert shown(LAYOUTS[name](save(as_text(rows, delimiter="\t"), name))) == shown(LAYOUTS[name](FORMATS / name))


@pytest.mark.parametrize("genes", ["A;A", "A;B;C"])
@pytest.mark.parametrize("heading", ["", "Illumina, Inc.\n[Heading]\n[Assay]\n"])
def test_lists_of_genes_do_not_pass_for_the_separator(genes, heading, save):
    path = save(heading + "IlmnID,UCSC_RefGene_Name,S1\n" + "".join(f"cg{i},{genes},0.5\n" for i in range(20)))
    assert set(co.io.read_manifest(path)["gene"].str[0]) == {"A"}
    assert heading or co.io.read_matrix(path).shape == (1, 20)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    rows = [
        ["Table S1"],
        [],
        [None, "id", 7, "S 2"],
        [None, "007", 0.1, 3],
        [None, pd.Timestamp("2020-03-01"), "NA", None],
    ]
    path = workbook(tmp_path / "table.xlsx", notes=[["Read me"], ["first"]], data=rows)
    with pytest.warns(UserWarning, match="dates: '2020-03-01'"):
        adata = co.io.read_matrix(path)
    assert (list(adata.obs_names), adata.var_names[0]) == (["7", "S 2"], "007")
    assert_array_equal(adata.X.T, [[0.1, 3], [np.nan, np.nan]])

    clinical = [["id", "age\n(years)", "smoker"], [101, 61, True], [102, None, False]]
    path = workbook(tmp_path / "two.xlsx", data=[*rows, [None, "A", 1, "low"]], clinical=clinical)
    with pytest.raises(ValueError, match=r"several sheets \('data', 'clinical'\).*`sheet`"):
        co.io.read_samples(path)
    assert co.io.read_samples(path, sheet="clinical").loc["101"].to_dict() == {"age (years)": 61, "smoker": True}
    with pytest.raises(ValueError, match=r"line 6, column 4: 'low'"):
        co.io.read_matrix(path, sheet="data")


def test_merged_cells_fill_their_rows(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", data=[["id", "plate", "age"], ["a", "P1", 61], ["b", None, 48], ["c", None, 50]]
    )
    book = openpyxl.load_workbook(path)
    book["data"].merge_cells("B2:B3")
    book.save(path)
    assert co.io.read_samples(path)["plate"].dropna().to_dict() == {"a": "P1", "b": "P1"}


@pytest.mark.parametrize("kind", ["parquet", "parquet without index", "h5ad", "zip", "row numbers", "xlsx"])
def test_other_containers_of_a_matrix(kind, tmp_path):
    clean = co.io.read_matrix(FORMATS / "clean_beta.tsv")
    table, path = clean.to_df().T, tmp_path / f"beta.{kind.split()[0]}"
    {
        "parquet": lambda: table.to_parquet(path),
        "parquet without index": lambda: table.reset_index().to_parquet(path),
        "h5ad": lambda: clean.write(path),
        "zip": lambda: table.to_csv(path),
        "row numbers": lambda: table.reset_index(names="probe").to_csv(path),
        "xlsx": lambda: table.to_excel(path),
    }[kind]()
    assert shown(co.io.read_matrix(path)) == shown(clean)
    if kind != "row numbers":
        path.write_bytes(path.read_bytes()[:-150])
        with pytest.raises(ValueError, match="cut off"):
            co.io.read_matrix(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda beta: beta * 10, "to 9.9.*not the usual range"),
        (lambda beta: np.where(beta > 0.98, 10, beta), "to 10, .*Most are in range"),
        (lambda beta: np.vstack([beta[:1] * 100, beta[1:]]), "some samples or rows are on another scale"),
        (lambda beta: beta - 0.5, "-0.4.* shifted by 0.5"),
        (lambda beta: beta * 1.1 - 0.05, "just outside"),
    ],
)
def test_beta_values_that_are_not(change, message):
    adata = assay(change(np.random.default_rng(0).random((20, 30))))
    with pytest.warns(UserWarning, match=message):
        mdata = co.io.cohort({"methylation": adata})
    with pytest.raises(ValueError, match=message):
        co.tl.methylmix(mdata, reference=None, expression_mod=None)
    if "usual" not in message:
        with pytest.raises(ValueError, match=message):
            co.pp.to_beta(mdata, "m")
    assert_array_equal(mdata["methylation"].X, adata.X)


@pytest.mark.parametrize("early", ["", "NA", "0"])
def test_a_column_that_shows_its_kind_only_after_100000_rows(early, save, monkeypatch):
    monkeypatch.setattr(_delimited, "_BLOCK", 1 << 16)
    lines = [f"g{i}\t{early}\t1\t{early}\n" for i in range(100_000)]
    path = save("".join(["id\tfirst\tsecond\tlast\n", *lines, "late\t0.25\t1\t1e-3\n"]))
    adata = co.io.read_matrix(path)
    assert (adata.shape, adata.X[:, -1].tolist()) == ((3, 100_001), [0.25, 1, 0.001])
    assert_array_equal(adata.X[0, :-1], 0 if early == "0" else np.nan)
    assert co.io.read_samples(path)["first"].iloc[-1] == 0.25
    with pytest.raises(ValueError, match=r"line 100002, column 4: 'n\.d\.'"):
        co.io.read_matrix(save(path.read_text().replace("1e-3", "n.d.")))


def test_chromosomes_that_are_numbers_until_the_last_lines(save, monkeypatch):
    monkeypatch.setattr(_delimited, "_BLOCK", 1 << 16)
    names = [*(str(1 + i % 22) for i in range(60_000)), "X", "MT", "GL000192.1"]
    bed = "".join(f"{name}\t{i}\t{i + 1}\t50\n" for i, name in enumerate(names))
    regions = co.io.read_region_sets(save(bed, "a.bed")).intervals("a")
    assert np.take(regions.chromosomes, regions.codes).tolist() == names
    assert co.io.read_matrix(save("chr\tstart\tend\tS1\n" + bed)).var["chromosome"].tolist() == names
    assert sorted(co.io.read_bisulfite(save(bed, "a.bedGraph")).var["chromosome"]) == sorted(names)


@pytest.mark.parametrize("n_more", [1, 2, 300])
@pytest.mark.parametrize(
    "line", ['!Series_summary\t"The so-called "CIMP", 5\' end; a,b"', "!Sample_status" + '\t"Public"' * 4, ""]
)
@pytest.mark.parametrize("place", [0, 5, 9])
def test_a_geo_header_of_any_length(n_more, line, place, save):
    lines = (FORMATS / "geo_series_matrix.txt").read_text().splitlines()
    adata = co.io.read_matrix(save("\n".join(lines[:place] + [line] * n_more + lines[place:])))
    clean = co.io.read_matrix(FORMATS / "geo_series_matrix.txt")
    assert (shown(adata), shown(adata.obs)) == (shown(clean), shown(clean.obs))


@pytest.mark.parametrize(
    "date",
    [
        "1-Mar",
        "01-Mar",
        "Mar-01",
        "2-Sept",
        "1-MAR",
        "01. Mrz",
        "1-Mar-20",
        "3/1/2020",
        "01.03.2020",
        "2020-03-01",
        "43891",
    ],
)
@pytest.mark.parametrize("header", ["gene\tS1\n{}\t1\n", "id\tsymbol\tS1\nx\t{}\t1\ny\tSEPT2\t2\n"])
def test_gene_symbols_that_became_dates(date, header, save):
    with pytest.warns(UserWarning, match=f"dates: '{date}'\\. "):
        co.io.read_matrix(save(header.format(date)))


@pytest.mark.filterwarnings("error")
def test_real_symbols_and_entrez_ids_are_no_dates(save):
    for names in ("MARCH1 SEPT2 DEC1 OCT4 NKX2-1 MT-CO1", "7157 43891 1"):
        assert co.io.read_matrix(save("gene\tS1\n" + "".join(f"{name}\t1\n" for name in names.split()))).n_vars > 2


def test_hg19_positions_labelled_hg38(save):
    # Near the ends of chromosomes that are shorter in hg38.
    loci = pd.DataFrame({"chromosome": ["chr9", "21"], "start": [141_000_000, 48_000_000]}).eval("end = start + 1")
    message = "labelled hg38, but passes the end of its chromosomes '9', '21'. All positions fit hg19"
    adata = assay(np.eye(4, 2), loci, age=[1, 2, 4, 3])
    named = assay(np.eye(4, 2), features=["chr9:141000000-141000001", "chr21:48000000-48000001"])
    for mislabel in (
        lambda: co.io.cohort({"methylation": adata}, genome="hg38"),
        lambda: co.io.read_region_sets(save(loci.to_csv(index=False), "a.bed"), genome="hg38"),
        lambda: co.io.read_manifest(save(adata.var.to_csv(index_label="probe"), "manifest.hg38.csv")),
        lambda: co.pp.annotate(named, genome="GRCh38"),
    ):
        with pytest.warns(UserWarning, match=message):
            mislabel()
    for own, regions in ((loci, points([5], "chr9")), (points([5, 6], "chr9"), loci)):
        data = assay(np.eye(4, 2), own, age=[1, 2, 4, 3])
        data.uns["genome"] = "hg38"
        with pytest.raises(ValueError, match=message):
            co.tl.cocoa(data, co.RegionSets({"a": regions}, genome="hg38"), "age")

    with pytest.raises(ValueError, match="is hg19, `genome` is hg38"):
        co.io.read_manifest(FORMATS / "manifest_450k.csv", genome="hg38")
    with pytest.raises(ValueError, match="is hg19, `genome` is hg38"):
        co.io.cohort({"methylation": FORMATS / "firehose_methylation.txt"}, genome="hg38")


@pytest.mark.parametrize("name", LAYOUTS)
def test_an_archive_cut_anywhere_is_refused(name, tmp_path):
    whole, path = gzip.compress((FORMATS / name).read_bytes()), tmp_path / f"{(FORMATS / name).name}.gz"
    for size in range(0, len(whole) - 8, 23):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match=path.name):
            LAYOUTS[name](path)


@pytest.mark.parametrize("name", ["geo_series_matrix.txt", "phospho_v13.gct", "protein_v12.gct", "manifest_450k.csv"])
def test_layouts_that_state_their_end_are_refused_when_cut_at_any_line(name, save):
    lines = (FORMATS / name).read_text().partition("[Controls]")[0].splitlines(keepends=True)
    for n_kept in range(len(lines)):
        with pytest.raises(ValueError, match=name):
            LAYOUTS[name](save("".join(lines[:n_kept]), name))


@pytest.mark.parametrize(
    "name",
    [
        "clean_beta.tsv",
        "firehose_methylation.txt",
        "sample1.bismark.cov",
        "regions.bed",
        "tcga_biotab_clinical.txt",
        "zhou_manifest_gencode.tsv",
    ],
)
def test_text_cut_within_a_row_names_the_line(name, save):
    text = (FORMATS / name).read_text()
    with pytest.raises(ValueError, match=f"{name}, line {text.count(chr(10))}: .*cut off"):
        LAYOUTS[name](save(text[: text.rindex("\t")], name))


def test_a_quote_that_never_closes_swallows_no_rows(save):
    with pytest.raises(ValueError, match="'S2' is never closed"):
        co.io.read_samples(save('id,age,note\nS1,1,a\nS2,2,"5 cm\nS3,3,b\n'))
    table = co.io.read_samples(save('id,"age\n(years)",note\nS1,1,5" wide\nS2,2,"two\nlines"\n'))
    assert table.to_dict("list") == {"age (years)": [1, 2], "note": ['5" wide', "two\nlines"]}


@pytest.fixture
def download(tmp_path):
    return shutil.copytree(FORMATS / "gdc_download", tmp_path / "gdc_download")


def test_a_gdc_download_that_is_not_whole(download):
    file = min(download.glob("*/*.txt"))
    file.write_text(file.read_text()[:-18])
    with pytest.raises(ValueError, match=f"{file.name} is cut off after 5 of 6"):
        co.io.read_matrix(download)
    file.write_text((FORMATS / "lfs_pointer.txt").read_text())
    with pytest.raises(ValueError, match="LFS pointer"):
        co.io.read_matrix(download)
    file.unlink()
    with pytest.raises(FileNotFoundError, match=f"lacks 1 of the 4 files .*{file.name}"):
        co.io.read_matrix(download)
    (download / "gdc_sample_sheet.tsv").unlink()
    with pytest.raises(FileNotFoundError, match="gdc_sample_sheet"):
        co.io.read_matrix(download)


def test_a_gdc_download_of_several_kinds_with_the_newer_sheet_beside_it(download):
    sheet = pd.read_csv(download / "gdc_sample_sheet.tsv", sep="\t")
    (download / "gdc_sample_sheet.tsv").unlink()
    sheet["Sample ID"], sheet["Case ID"] = ["a-01", "b-02", "b-02", "a-31"], list("abba")
    sheet["Tissue Type"] = sheet.pop("Sample Type").str.split().str[-1]
    sheet.loc[4] = sheet.loc[0].to_dict() | {"File Name": "star.tsv", "Data Type": "Gene Expression Quantification"}
    sheet.to_csv(download.parent / "gdc_sample_sheet.2026-01-05.tsv", sep="\t", index=False)
    shutil.copy(FORMATS / "gdc_star_counts.tsv", download / "star.tsv")
    min(download.glob("*/*.txt")).write_text("cg90000002\t0.1\ncg90000004\t0.52\ncg90000007\t0.3\n")
    with pytest.raises(ValueError, match="`data_type`"):
        co.io.read_matrix(download)
    with pytest.warns(UserWarning, match="'b-02' have several files|Keeping the 2 that all have|log scale"):
        mdata = co.io.cohort(
            {"methylation": download, "rna": download}, samples=pd.DataFrame({"age": [61, 48]}, ["a", "b"])
        )
    assert_array_equal(mdata["methylation"].X, [[0.75, 0.5], [0.2, 0.45], [0.1, 0.52]])
    assert mdata.obs[["sample_type", "age"]].to_numpy().tolist() == [["tumor", 61], ["tumor", 48], ["normal", 61]]
    assert (len(set(mdata["methylation"].obs["platform"])), list(mdata["rna"].obs_names)) == (2, ["a-01"])


def test_a_study_of_pointers_or_of_probes_chosen_by_expression(tmp_path):
    study = shutil.copytree(FORMATS / "cbioportal_study", tmp_path / "study")
    (study / "meta_methylation_hm450.txt").unlink()
    with (study / "meta_methylation_epic.txt").open("a") as meta:
        meta.write("profile_description:For genes with several probes, the one most anti-correlated with expression.\n")
    with pytest.warns(UserWarning, match="circular"):
        co.io.read_cbioportal(study, profiles={"rna": None})
    (study / "data_cna.txt").write_text((FORMATS / "lfs_pointer.txt").read_text())
    with pytest.raises(ValueError, match=r"data_cna\.txt is a Git LFS pointer"):
        co.io.read_cbioportal(study)


def test_bisulfite_samples_are_joined_by_position(save, tmp_path):
    save("chr10\t5\t5\t50\t1\t1\nchr2\t9\t9\t100\t3\t0\n", "calls/b_bismark_bt2_pe.deduplicated.bismark.cov.gz")
    save("2\t9\t9\t25\t1\t3\n2\t3\t3\t0\t0\t2\n", "calls/a.cov")
    adata = co.io.read_matrix(tmp_path / "calls")
    assert (list(adata.obs_names), list(adata.var_names)) == (["a", "b"], ["2:2-3", "2:8-9", "chr10:4-5"])
    assert_allclose(adata.X, [[0, 0.25, np.nan], [np.nan, 1, 0.5]])
    assert_array_equal(adata.layers["depth"], [[2, 4, 0], [0, 3, 2]])

    pairs = save("chr1\t101\t102\t50\t1\t1\n", "pairs.cov")
    with pytest.raises(ValueError, match=r"`base=1`.*`base=0`"):
        co.io.read_matrix(pairs)
    assert [co.io.read_matrix(pairs, base=base).var["start"].item() for base in (1, 0)] == [100, 101]


def test_the_base_of_a_plain_table_is_the_users_to_state(save):
    path = save("chr\tpos\tS1\nchr1\t101\t0.5\n")
    with pytest.raises(ValueError, match="`base`"):
        co.io.read_matrix(path)
    assert list(co.io.read_matrix(path, base=1).var_names) == ["chr1:100-101"]
    path = save("probe\tchr\tpos\ncg1\tchr1\t101\ncg2\tchr1\t0\n")
    with pytest.raises(ValueError, match="`base`"):
        co.io.read_manifest(path)
    assert_array_equal(co.io.read_manifest(path, base=1)["start"], [100, np.nan])


def test_several_matrices_are_joined_by_name(save):
    tumours, normals = save("id\ta\ng1\t1\ng2\t2\n", "t.tsv"), save("id,b\ng2,4\ng1,3\n", "n.csv")
    assert co.io.read_matrix([tumours, normals]).to_df().T.to_dict("list") == {"a": [1, 2], "b": [3, 4]}
    with pytest.raises(ValueError, match="'a' is in several files"):
        co.io.read_matrix([tumours, tumours])


def test_masks_snps_and_files_without_ids(save):
    epic = "IlmnID,SNP_DISTANCE,SNP_MinorAlleleFrequency,MFG_Change_Flagged\n"
    epic += "a,40;1,0.3;0.001,TRUE\nb,40;1,0.001;0.3,FALSE\nc,,,\n"
    assert co.io.read_manifest(save(epic))[["masked", "snp"]].to_numpy().tolist() == [
        [True, False],
        [False, True],
        [False, False],
    ]
    save("Probe_ID\tM\tU\ncg1\t1\t2\ncg2\t3\t4\n", "HM450.ordering.tsv.gz")
    manifest = co.io.read_manifest(
        save("CpG_chrm\tCpG_beg\tCpG_end\nchr1\t5\t7\nchr2\t9\t11\n", "HM450.hg38.coord.tsv.gz")
    )
    assert (manifest["start"].to_dict(), manifest.attrs["genome"]) == ({"cg1": 5, "cg2": 9}, "hg38")


@pytest.mark.parametrize("name", ["clean_beta.tsv", "genes.gtf", "regions.bed"])
def test_another_kind_of_file_is_no_manifest(name):
    with pytest.raises(ValueError, match=f"{name}.*probe"):
        co.io.read_manifest(FORMATS / name)


def test_gtfs_of_ensembl_and_ucsc(save):
    ensembl = (
        '#!genome-build GRCh38.p14\n1\te\tgene\t11\t20\t.\t-\t.\tgene_id "ENSG00000000001"; gene_biotype "lncRNA";\n'
    )
    genes = co.io.read_gtf(save(ensembl))
    assert (genes.loc["ENSG00000000001", ["tss", "biotype"]].tolist(), genes.attrs["genome"]) == (
        [19, "lncRNA"],
        "hg38",
    )
    exons = "".join(
        f'chr1\tr\texon\t{start}\t{start + 9}\t.\t+\t.\tgene_id "A"; gene_name "A";\n' for start in (51, 11)
    )
    assert co.io.read_gtf(save(exons, "hg19.refGene.gtf.gz")).loc["A", ["start", "end"]].tolist() == [10, 60]


def test_survival_in_words(save):
    gdc = (
        "case_id\tcase_submitter_id\tvital_status\tdays_to_death\tdays_to_last_follow_up\ttreatment\n"
        "u1\tA\tDead\t400\t'--\tdrug\nu1\tA\tDead\t400\t'--\tradiation\nu2\tB\talive\t'--\t90\t'--\n"
        "u3\tC\tNot Reported\t'--\t5\tdrug\n"
    )
    table = co.io.read_samples(save(gdc))
    assert_array_equal(table.loc[list("ABC"), ["event", "days"]].T, [[1, 0, np.nan], [400, 90, np.nan]])
    assert table.loc["A", "treatment"] == "drug; radiation"
    with pytest.warns(UserWarning, match="no `event`.*'2'"):
        assert "event" not in co.io.read_samples(save("id\tOS_STATUS\nA\t1\nB\t2\n"))


@pytest.mark.parametrize(
    ("header", "row", "size", "message"),
    [
        ("id\ta\n", "g\t0.5\n", 1 << 33, "rows, and the limit is 100,000,000"),
        ("id" + "".join(f"\ts{i}" for i in range(3000)) + "\n", "g" + "\t0.5" * 3000 + "\n", 1 << 40, "this machine's"),
        ("id" + "".join(f"\ts{i}" for i in range(100_001)) + "\n", "g" + "\t1" * 100_001 + "\n", 0, "limit is 100,000"),
    ],
    ids=["features", "memory", "samples"],
)
def test_input_past_the_limits_is_refused_before_it_is_parsed(header, row, size, message, save):
    path = save(header + row * (3000 if size == 1 << 33 else 250 if size else 2))
    with path.open("ab") as file:
        file.truncate(size or None)  # a sparse file, whose zeros would be another error if they were reached
    with pytest.raises(ValueError, match=message):
        co.io.read_matrix(path)
    if size:
        with pytest.raises(ValueError, match="limit of 50,000,000 cells"):
            co.io.read_samples(path)
    path.unlink()


def test_what_is_not_a_table_is_named(save, tmp_path):
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("a", "1")
        archive.writestr("b", "2")
    for path, message in (
        (save("<!DOCTYPE html>\n<p>Log in</p>"), "web page"),
        (save("", "study.tar.gz"), "Unpack"),
        (tmp_path / "two.zip", "holds 2 files"),
        (save("id\tTP53\tEGFR\tMYC\nS1\t1\t2\t3\n", "a.tsv"), "Transpose"),
        (save("id\ta\tb\nTCGA-ZZ-0001\t1\t2\n", "b.tsv"), "Transpose"),
        (save("id\tchr\tstart\tend\ta\np\t1\t9\t5\t0\n", "c.tsv"), "line 2: 1:9-5"),
        (FORMATS / "cbioportal_study", "read_cbioportal"),
    ):
        with pytest.raises((ValueError, FileNotFoundError), match=message):
            co.io.read_matrix(path)
