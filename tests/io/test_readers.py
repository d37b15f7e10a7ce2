import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import cisomics as co

MATRIX = "probe\t007\tS 2\tS3\ncg1\t0.8\t0.125\tNA\n010\t1e-2\t\t1\nNA\t0\t0.5\t0.25\n"
CLINICAL = (
    "id\tage\tpurity\tsmoker\tnote\n"
    "007\t61\t0.75\tTRUE\tblock #2\nS 2\t[Not Available]\t0.5\t\tNone\nS3\t48\t1\tfalse\té\n"
)
BED = "chr1\t100\t200\nchrX\t0\t3000000000\n"

RESAVED = {
    "as is": lambda text: text,
    "commas": lambda text: text.replace("\t", ","),
    "semicolons and decimal commas": lambda text: text.replace("\t", ";").replace(".", ","),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "quoted": lambda text: "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in text.splitlines()),
    "title": lambda text: "Supplementary table 1, final\n\n" + text,
    "padded title": lambda text: "Table 1" + "\t" * text.split("\n")[0].count("\t") + "\n" + text,
    "title of several cells": lambda text: "Exported by\tJane\nStudy\tOV\n" + text,
    "comments": lambda text: "# made\tby\ta\tscript\tof ours\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n\n\t\t\n" + "\t" * text.split("\n")[0].count("\t") + "\n"),
    "trailing separator": lambda text: text.replace("\n", "\t\n"),
    "spaces around cells": lambda text: text.replace("\t", " \t "),
    "no last newline": str.rstrip,
}


def regions_of(sets, name):
    own = sets.intervals(name)
    return [
        (own.chromosomes[code], start, end) for code, start, end in zip(own.codes, own.starts, own.ends, strict=True)
    ]


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("form", RESAVED)
def test_files_read_the_same_however_they_were_saved(save, form, suffix):
    adata = co.io.read_matrix(save(RESAVED[form](MATRIX), "matrix.txt" + suffix))
    assert (list(adata.obs_names), list(adata.var_names)) == (["007", "S 2", "S3"], ["cg1", "010", "NA"])
    assert_array_equal(adata.X.T, [[0.8, 0.125, np.nan], [0.01, np.nan, 1], [0, 0.5, 0.25]])

    table = co.io.read_samples(save(RESAVED[form](CLINICAL), "clinical.txt" + suffix))
    assert (list(table.index), list(table["note"])) == (["007", "S 2", "S3"], ["block #2", "None", "é"])
    assert_array_equal(table[["age", "purity"]], [[61, 0.75], [np.nan, 0.5], [48, 1]])
    assert table["smoker"].tolist() == [True, pd.NA, False]

    sets = co.io.read_region_sets(save(RESAVED[form](BED), "peaks.bed" + suffix))
    assert regions_of(sets, "peaks") == [("chr1", 100, 200), ("chrX", 0, 3_000_000_000)]


def test_the_short_header_of_r(save):
    adata = co.io.read_matrix(save('"a" "b"\n"g1" 1 2\n"g2" 3 4\n'))
    assert adata.to_df().to_dict() == {"g1": {"a": 1, "b": 2}, "g2": {"a": 3, "b": 4}}
    assert list(co.io.read_matrix(save("only\ncg00000001\t0.5\ncg00000002\t0.1\n")).obs_names) == ["only"]


def test_columns_that_describe_features_are_not_samples(save):
    text = "id\tGene Symbol\tEntrez_Gene_Id\tchr\tStart\tEnd\tS1\ncg1\tA;B\t7\t1\t5\t6\t0.5\ncg2\t\t\tNA\tNA\tNA\t0.1\n"
    adata = co.io.read_matrix(save(text))
    assert list(adata.obs_names) == ["S1"]
    assert adata.var.loc["cg1", ["gene", "chromosome", "start", "end"]].tolist() == ["A;B", "1", 5, 6]
    assert adata.var.loc["cg2"].isna().all()


def test_names_in_another_column_and_columns_of_text(save):
    assert co.io.read_matrix(save("b\ta\tprobe\n0.5\t1\tcg1\n")).to_df().to_dict() == {"cg1": {"b": 0.5, "a": 1}}
    with pytest.warns(UserWarning, match="'family' holds text"):
        adata = co.io.read_matrix(save("id\tfamily\ta\tRemarks\ng1\tkinase\t1\tchecked\n"))
    assert (list(adata.obs_names), list(adata.var)) == (["a"], ["family", "remarks"])


@pytest.mark.parametrize("cell", ["#DIV/0!", "about 0.7", "<0.1"])
def test_a_stray_word_in_a_clinical_measurement_is_pointed_at(save, cell):
    with pytest.warns(UserWarning, match=f"line 3: column 'purity' has '{cell}' among numbers"):
        table = co.io.read_samples(save(f"id\tpurity\tstage\tage\nA\t0.5\t1\t\uff16\uff11\nB\t{cell}\t3a\t48\n"))
    assert list(table["age"]) == [61, 48]


@pytest.mark.parametrize("title", ["Exported by,Jane", "Exported by,Jane,", "Year,2026,\nStudy,OV,", "sep=,"])
@pytest.mark.parametrize("reader", [co.io.read_samples, lambda path: co.io.read_matrix(path).to_df().T])
def test_a_title_of_two_cells_is_no_header(save, title, reader):
    assert reader(save(title + "\nid,a,b\nx,1,2\ny,3,4\n")).to_dict("list") == {"a": [1, 3], "b": [2, 4]}


def test_the_sample_column_need_not_come_first(save):
    assert list(co.io.read_samples(save("age,Sample ID\n61,A\n48,B\n")).index) == ["A", "B"]
    assert list(co.io.read_samples(save("aliquot,sample\na1,A\nb1,B\n")).index) == ["a1", "b1"]


def test_a_header_with_a_blank_corner_is_no_title(save):
    assert list(co.io.read_samples(save(",age,sex\nA,unknown,F\nB,48,M\n"))) == ["age", "sex"]


def test_row_numbers_footnotes_and_repeated_headers_are_no_samples(save):
    table = co.io.read_samples(save('"","id","age"\n"1",3,61\n"2",2,48\n'))
    assert table["age"].to_dict() == {"3": 61, "2": 48}
    with pytest.warns(UserWarning, match="leaving out .*'Note: in years'"):
        table = co.io.read_samples(save("id,age\nA,61\nid,age\nB,48\n,\nNote: in years,\n"))
    assert table["age"].to_dict() == {"A": 61, "B": 48}


@pytest.mark.parametrize("name", ["Detection Pval", "A.Detection.Pval", "Detection.Pval.1", "A_pval", "P-value"])
def test_detection_p_values_are_no_samples(save, name):
    assert list(co.io.read_matrix(save(f"id\tA\t{name}\tB\ncg1\t0.5\t0\t0.2\n")).obs_names) == ["A", "B"]


def test_repeats_dates_and_totals_are_reported(save):
    with pytest.warns(UserWarning, match="dates: '1-Mar'|repeats feature|summary rows 'Total'") as caught:
        adata = co.io.read_matrix(save("gene,S1\n1-Mar,1\n1-Mar,2\nA,3\nTotal,6\n"))
    assert len(caught) == 3
    assert (list(adata.var_names), list(adata.var["gene"])) == (["1-Mar", "1-Mar#2", "A"], ["1-Mar", "1-Mar", "A"])


def test_lines_that_describe_the_columns_are_not_the_header(save):
    table = co.io.read_samples(save("#Patient\tAge\tSex\n#STRING\tNUMBER\tSTRING\nID\tAGE\tSEX\nP1\t61\tF\n"))
    assert table.to_dict("index") == {"P1": {"AGE": 61, "SEX": "F"}}
    assert list(co.io.read_samples(save("#id\tage\nP1\t61\n"))) == ["age"]


@pytest.mark.parametrize(("encoding", "rows"), [("cp1252", 0), ("cp1252", 9000), ("utf-16", 0)])
def test_another_encoding_is_asked_for_and_then_read(save, encoding, rows):
    path = save("id\tnote\n" + "".join(f"S{i}\tplain\n" for i in range(rows)) + "last\tcafé\n", encoding=encoding)
    with pytest.raises(ValueError, match="`encoding`"):
        co.io.read_samples(path)
    assert co.io.read_samples(path, encoding=encoding).loc["last", "note"] == "café"


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        ("read_matrix", "", "is empty"),
        ("read_matrix", "id\ta\tb\ng1\t1\t2\n\ng2\t3\t4\ng3\t5", "line 5: 2 fields"),
        ("read_matrix", "id\ta\tb\ng1\t1\tlow\n", "line 2, column 3: 'low' is not a number"),
        ("read_matrix", "id\ta\tb\ng1\t1,5\t2\n", "decimal"),
        ("read_matrix", "id\ta\ta\ng1\t1\t2\n", "repeated"),
        ("read_matrix", "g0\t0.1\t0.2\ng1\t1\t2\n", "header holds values"),
        ("read_matrix", "id\tcg00000001\tcg00000002\nS1\t1\t0\n", "Transpose"),
        ("read_matrix", "id\ta\t\tc\ng1\t1\t2\t3\n", "no sample name"),
        ("read_matrix", "id\ta\tb\ng1\t1\t2\n\t3\t4\n", "line 3: .* no feature name"),
        ("read_matrix", "id|a|b\ng1|1|2\n", "`sep`"),
        ("read_matrix", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "LFS pointer"),
        ("read_matrix", "a\tb\n0.5\t1\n0.25\t1\n", "line 2: the first column holds values"),
        ("read_region_sets", "chr1\t1\t5\nchr1\t10.1\t10.2\n", "line 2: .*whole numbers"),
        ("read_region_sets", "chr1\t0\t15.000\n", "line 1: .*thousands"),
        ("read_bisulfite", "chr1\t5\t5\t50\tNA\t1\nchr1\t1e+05\t1e+05\t50\t1\t1\n", "line 1: column 5 is blank"),
        ("read_samples", "id\tage\nS1\t1\nS1\t2\n", "line 3: sample 'S1' is repeated"),
        ("read_samples", "id\tpurity\nS1\t1\nS2\t0,5\n", "line 3: column 'purity'.*decimal"),
        ("read_region_sets", "track x\nchr1\t1\t5\nchr1\t9\t7\n", "line 3: chr1:9-7"),
        ("read_region_sets", "chr1\t1,000\t2,000\nchr1\t1\t5\n", "line 1, column 2.*thousands"),
        ("read_region_sets", "chr1:100-200\n", "not a region"),
    ],
)
def test_faults_are_named_with_file_and_line(save, reader, text, message):
    with pytest.raises(ValueError, match=f"table.txt.*{message}"):
        getattr(co.io, reader)(save(text))


def test_an_endless_line_is_refused(save):
    with pytest.raises(ValueError, match="over 16 MB"):
        co.io.read_matrix(save("id\t" + "sample\t" * 2_500_000))


def test_a_cut_off_archive_is_refused(save):
    path = save("id\ta\n" + "".join(f"g{i}\t{i}\n" for i in range(50_000)), "matrix.gz")
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(ValueError, match="cut off"):
        co.io.read_matrix(path)


def test_a_lola_database(save, tmp_path):
    save('track name="x y"\nbrowser hide\n' + BED, "hg19/tfbs/regions/a.bed")
    save("#end\tchrom\tstart\n9\t2\t5\n", "hg19/tfbs/regions/b.narrowPeak.gz")
    save("filename\tantibody\na.bed\tESR1\n", "hg19/tfbs/index.txt")
    save(BED, "hg19/marks/regions/a.bed")
    sets = co.io.read_region_sets(tmp_path / "hg19")
    assert (list(sets), sets.genome) == (["marks/a", "tfbs/a", "b"], "hg19")
    assert regions_of(sets, "b") == [("2", 5, 9)]
    assert sets.metadata["antibody"].dropna().to_dict() == {"tfbs/a": "ESR1"}
    with pytest.raises(ValueError, match="hg19 and hg38"):
        co.io.read_region_sets(tmp_path / "hg19", genome="hg38")
    with pytest.raises(FileNotFoundError, match="one of its databases"):
        co.io.read_region_sets(tmp_path)
