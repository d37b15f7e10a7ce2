import shutil

import mudata
import pandas as pd
import pytest
from helpers import DATASETS, needs_real_data

import cisomics as co
from cisomics._cli import main


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return run


@pytest.fixture
def files(mdata, sets, tmp_path):
    for name, own in mdata.mod.items():
        described = own.var if name == "methylation" else own.var[[]]
        described.join(own.to_df().T).to_csv(tmp_path / f"{name}.tsv", sep="\t")
    mdata.obs.to_csv(tmp_path / "clinical.csv")
    (tmp_path / "sets").mkdir()
    for name, saved_as in (("polycomb_targets", "=polycomb"), ("background_01", "other")):
        sets[name].to_bed(str(tmp_path / f"sets/{saved_as}.bed"))
    shutil.copytree(tmp_path / "sets", tmp_path / "hg19/collection/regions")
    return " ".join(f"--{name} {name}.tsv" for name in mdata.mod) + " --samples clinical.csv"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_demo(command, tmp_path):
    status, printed = command("demo")
    assert status == 0
    assert "age: 1 significant ('polycomb_targets')" in printed
    stored = mudata.read_h5mu(tmp_path / "cisomics-demo/cohort.h5mu")
    for name in ("cocoa", "methylmix", "iprofun"):
        assert len(pd.read_csv(tmp_path / f"cisomics-demo/{name}.tsv", sep="\t")) == len(getattr(co.get, name)(stored))
    assert [path.name for path in tmp_path.iterdir()] == ["cisomics-demo"]


def test_run_on_tables_gives_what_python_gives(command, files, mdata, tmp_path):
    status, _ = command(f"run {files} --region-sets sets --targets age --covariates sex --permutations 30 --out a/b")
    assert status == 0
    stored = mudata.read_h5mu(tmp_path / "a/b/cohort.h5mu")
    co.tl.methylmix(mdata, covariates="sex")
    co.tl.iprofun(mdata, covariates="sex", n_permutations=30)
    for get in (co.get.methylmix, co.get.iprofun):
        pd.testing.assert_frame_equal(get(stored), get(mdata))
    assert pd.read_csv(tmp_path / "a/b/cocoa.tsv", sep="\t").query("significant")["region_set"].tolist() == [
        "'=polycomb"
    ]

    status, printed = command("run a/b/cohort.h5mu --permutations 2 --out a/b")
    assert status == 0
    assert "COCOA: skipped" in printed
    assert "not updated: cocoa.tsv" in printed


def test_keep_filters_samples(command, files, mdata):
    status, printed = command(f"run {files} --keep subtype=Basal subtype=luminal event=1 --permutations 0 --out out")
    assert status == 0
    expected = mdata.obs.query("subtype in ['basal', 'luminal'] and event == 1")
    assert f"Cohort: {len(expected)} samples" in printed
    assert "MethylMix: skipped" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("{files} --covariates Age", "Did you mean 'age'"),
        ("{files} --keep sex=unknown", "no sample has sex"),
        ("{files} --encoding utf-16", "--encoding"),
        ("{files} --region-sets hg19 --targets age", "set --genome hg19"),
        ("--rna rna.tsv", "No method could run"),
        ("--rna absent.tsv", "no file absent.tsv"),
        ("rna.tsv", "not an .h5mu file"),
        ("out/cohort.h5mu", "cannot be read"),
        ("out/cohort.h5mu --keep sex=male", "would replace"),
        ("", "Give either"),
    ],
)
def test_a_failed_run_explains_itself_and_destroys_nothing(command, files, tmp_path, options, message):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/cohort.h5mu").write_text("earlier")
    before = contents(tmp_path)
    status, printed = command(f"run {options.format(files=files)} --out out")
    assert status == 1
    assert message in printed
    assert contents(tmp_path) == before


def test_a_failure_while_writing_destroys_nothing(command, files, tmp_path, monkeypatch):
    assert command(f"run {files} --permutations 1 --out out")[0] == 0
    before = contents(tmp_path)

    def disk_is_full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_csv", disk_is_full)
    assert command(f"run {files} --permutations 2 --out out")[0] == 1
    assert contents(tmp_path) == before


@needs_real_data
@pytest.mark.filterwarnings("always:.*impossibly low")
def test_the_cptac_endometrial_cohort(command, tmp_path):
    names = {
        "cna": "CNA",
        "rna": "transcriptomics_linear",
        "protein": "proteomics",
        "phospho": "phosphoproteomics_site",
    }
    tables = [f"--{option}={DATASETS / 'cptac_ucec' / name}.cct.gz" for option, name in names.items()]
    line = "run --encoding cp1252 --keep Proteomics_Tumor_Normal=Tumor Case_excluded=No --permutations 10 --out out"
    status, printed = command(line, *tables, "--samples", DATASETS / "cptac_ucec/clinical.txt")
    assert status == 0
    assert "Cohort: 95 samples" in printed
    assert "fragmented" not in printed
    table = co.get.iprofun(mudata.read_h5mu(tmp_path / "out/cohort.h5mu"))
    measured = table[table["skipped"] != "gene not measured in the outcome"]
    assert (measured.groupby("gene").size() == 3).sum() == 6956
    assert {"ERBB2", "GRB7", "PARP1"} <= set(table.query("cascade")["gene"])
