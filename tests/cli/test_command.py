import tomllib
import warnings

import mudata
import numpy as np
import pandas as pd
import pytest
from helpers import DATASETS, FORMATS, needs_real_data, page_text

import cisomics as co


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_subtypes_are_found_on_request_and_again_from_the_output(command, tmp_path):
    co.datasets.simulate(n_genes=500)[0].write(tmp_path / "cohort.h5mu")
    for line in ("cohort.h5mu --out first", "first/cohort.h5mu --out second"):
        status, printed = command(f"run {line} --subtypes --permutations 2")
        assert (status, "Subtypes: 3 classes" in printed) == (0, True)
    table = pd.read_csv(tmp_path / "second/subtypes.tsv", sep="\t")
    assert (len(table), (table["chosen"] == table["k3"]).all()) == (200, True)
    assert pd.read_csv(tmp_path / "second/consensus.tsv", sep="\t").query("chosen")["k"].item() == 3


def test_hotspots_hubs_and_the_evidence(command, mdata, tmp_path):
    mdata.write(tmp_path / "cohort.h5mu")
    mdata.uns["cytobands"].drop(columns="arm").to_csv(tmp_path / "bands.txt", sep="\t", header=False, index=False)
    truth = mdata.uns["truth"]["genes"]["gene"]
    (tmp_path / "edges.csv").write_text("".join(f"{hub},{gene}\n" for hub in truth[:10] for gene in truth[::3]))
    line = "run cohort.h5mu --out out --permutations 2 --covariates purity --cytobands bands.txt --network edges.csv"
    status, printed = command(line)
    assert (status, "pass --genome simulated" in printed, "iProFun" in printed) == (1, True, False)
    assert command(f"{line} --genome simulated")[0] == 0
    stored = mudata.read_h5mu(tmp_path / "out/cohort.h5mu")
    for name in ("iprofun_cascade", "iprofun_hotspots", "iprofun_arms", "iprofun_hubs", "gene_evidence"):
        assert len(pd.read_csv(tmp_path / f"out/{name}.tsv", sep="\t")) == len(getattr(co.get, name)(stored))
    assert len(co.get.iprofun_arms(stored)) == 20
    assert co.get.iprofun_hubs(stored)["degree"].max() > 0


def test_copy_number_with_one_outcome_gets_the_separate_analysis(command, files):
    with warnings.catch_warnings(action="default"):
        status, printed = command("run --cna cna.tsv --rna rna.tsv --samples clinical.csv --out out")
    assert (status, "cna (separate analysis): rna" in printed) == (0, True)


def test_demo(command, tmp_path):
    status, printed = command("demo")
    assert status == 0
    assert "age: 1 significant ('polycomb_targets')" in printed
    stored = mudata.read_h5mu(tmp_path / "cisomics-demo/cohort.h5mu")
    for name in ("cocoa", "methylmix", "iprofun"):
        assert len(pd.read_csv(tmp_path / f"cisomics-demo/{name}.tsv", sep="\t")) == len(getattr(co.get, name)(stored))
    assert [path.name for path in tmp_path.iterdir()] == ["cisomics-demo"]
    assert "For age, 1 set is significant: polycomb_targets." in page_text(tmp_path / "cisomics-demo/report.html")


def test_run_on_tables_gives_what_python_gives(command, files, mdata, tmp_path):
    status, _ = command(
        f"run {files} --region-sets sets --targets age --covariates sex --permutations 30 --out a/b", "--no-preprocess"
    )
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


def test_cocoa_takes_a_saved_database_and_its_own_design(command, files, sets, tmp_path):
    co.RegionSets(dict.fromkeys("ab", sets["polycomb_targets"])).save(tmp_path / "sets.arrow")
    design = "--targets age --cocoa-covariates purity --strata sex --permutations 99 --no-preprocess"
    status, printed = command(
        f"run --methylation methylation.tsv --samples clinical.csv --region-sets sets.arrow {design} --out out"
    )
    assert (status, "age: 2 significant in 1 group of near-duplicates ('a')" in printed) == (0, True)
    params = mudata.read_h5mu(tmp_path / "out/cohort.h5mu")["methylation"].uns["cocoa"]["params"]
    assert (list(params["covariates"]), params["strata"]) == (["purity"], "sex")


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
        ("out/cohort.h5mu --preprocess", "would replace"),
        ("{files} --aliases out/sample_matching.tsv", "would replace the input"),
        ("--atac rna.tsv --region-sets sets", "come from --manifest or --gtf"),
        ("{files} --batch RNA=sex", "no modality 'RNA'"),
        ("{files} --methylation-scale m", "beta values already"),
        ("--methylation rna.tsv --no-normals", "beta values in [0, 1] are needed"),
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


@pytest.fixture
def download(mdata, tmp_path):
    """The small cohort as it might arrive: M-values by aliquot, unlogged mRNA, patients' proteins, and a workbook."""
    beta, folder = mdata["methylation"], tmp_path / "my data"
    patients = pd.Series([f"TCGA-ZZ-{i % 70:04d}" for i in range(80)], mdata.obs_names)
    barcodes = patients + np.where(mdata.obs["sample_type"] == "tumor", "-01A", "-11A")
    folder.mkdir()
    m_values = np.log2(beta.to_df() / (1 - beta.to_df())).rename(barcodes + "-11D-A001-05")
    m_values.T.to_csv(folder / "m.tsv.gz", sep="\t")
    beta.var.to_csv(folder / "probes.hg38.csv", index_label="probe")
    (2 ** mdata["rna"].to_df() * 50).rename(barcodes.str.replace("-", ".")).T.to_csv(folder / "rna.csv")
    protein = mdata["protein"].to_df().drop(mdata.obs_names[70:], errors="ignore").rename(patients).T
    protein.iloc[:, :40].to_parquet(folder / "one.parquet")
    (protein.iloc[:, 25:] + 2).to_parquet(folder / "other.parquet")
    clinical = mdata.obs[:70].rename(patients)[["age", "sex"]].assign(plate=np.arange(70) // 5 % 2)
    clinical.to_excel(folder / "clinical.xlsx")
    (folder / "run.toml").write_text(
        'out = "results"\npermutations = 5\nbatch = "plate"\n[inputs]\nmethylation = "m.tsv.gz"\nrna = ["rna.csv"]\n'
        'protein = ["one.parquet", "other.parquet"]\nsamples = "clinical.xlsx"\nmanifest = "probes.hg38.csv"\n'
    )
    return folder


@pytest.mark.filterwarnings("always:.*(passes the end|shared samples, so only)")
def test_from_a_download_to_drivers_and_again_from_its_settings(command, download, fitted, tmp_path):
    status, printed = command("run --config", download / "run.toml")
    assert (status, "convert them with --methylation-scale m" in printed) == (1, True)
    status, printed = command("run --methylation-scale m --permutations 9 --config", download / "run.toml")
    assert status == 0
    for line in ("80 samples (70 tumor, 10 normal)", "matched by patient", "rna: took log2", "'plate' explained"):
        assert line in printed
    results = download / "results"
    steps = pd.read_csv(results / "preprocessing.tsv", sep="\t").groupby("modality")["step"].agg(" ".join)
    assert steps.to_dict() == {
        "methylation": "annotate to_beta filter_probes filter_missing impute_knn combat",
        "methylation_clusters": "cluster_probes",
        "protein": "remove_center_effect filter_missing rank_normalize",
        "rna": "log_transform filter_missing rank_normalize",
    }
    found = set(pd.read_csv(results / "methylmix.tsv", sep="\t").query("driver")["gene"])
    expected = set(co.get.methylmix(fitted).query("driver")["gene"])
    assert len(found & expected) >= 0.85 * len(found | expected) > 0

    assert tomllib.loads((results / "repeat.toml").read_text())["permutations"] == 9
    assert command("run --out again --config", results / "repeat.toml")[0] == 0
    assert command("prepare --out prepared --config", results / "repeat.toml")[0] == 0
    assert command("run prepared/cohort.h5mu --permutations 9 --out prepared")[0] == 0
    for folder in ("again", "prepared"):
        for table in results.glob("*.tsv"):
            assert (tmp_path / folder / table.name).read_text() == table.read_text()


def test_steps_can_be_left_out_and_cocoa_needs_no_targets(command, files, tmp_path):
    status, printed = command(
        f"run {files} --region-sets sets --skip impute_knn cluster_probes --permutations 3 --out out"
    )
    assert (status, "PC4: " in printed) == (0, True)
    stored = mudata.read_h5mu(tmp_path / "out/cohort.h5mu")
    assert np.isnan(stored["methylation"].X).any()
    assert "methylmix" in stored["methylation"].uns

    assert command("run out/cohort.h5mu --preprocess --permutations 3 --out more")[0] == 0
    assert command("run --config more/repeat.toml")[0] == 0
    assert co.get.methylmix(mudata.read_h5mu(tmp_path / "more/cohort.h5mu"))["feature"].str.contains("Cluster").any()


@pytest.mark.parametrize(
    ("inputs", "line"),
    [
        ("{0}/cbioportal_study --profiles cna=gistic phospho=", "cna (gistic): 3 samples x 4 features"),
        ("--methylation {0}/gdc_download --manifest {0}/manifest_450k.csv", "dropped 1 of 6 probes (1 on X or Y)"),
        (
            "--methylation {0}/epicv2_beta.tsv --manifest {0}/manifest_epicv2.csv --skip cluster_probes",
            "2 replicate probes into 1",
        ),
        (
            "--methylation {0}/sample1.CpG_report.txt --merge-strands --gtf {0}/genes.gtf --genome hg19",
            "0 have no gene",
        ),
        ("--rna {0}/gdc_star_counts.tsv --gtf {0}/genes.gtf", "found 2 of 4 features"),
    ],
)
@pytest.mark.filterwarnings("always:.*X and Y stay")
def test_prepare_takes_each_kind_of_input(command, inputs, line):
    status, printed = command("prepare --out out", *(word.format(FORMATS) for word in inputs.split()))
    assert (status, line in printed) == (0, True), printed


@pytest.mark.filterwarnings("always:.*(X and Y stay|differ in their features)")
def test_a_download_of_two_arrays_is_corrected_for_its_platform(command, save, tmp_path):
    rng = np.random.default_rng(0)
    for i in range(12):
        probes, shift = (range(40), 0) if i % 2 else (range(10, 40), 0.3)
        save("".join(f"cg{probe:08d}\t{rng.uniform(0.2, 0.4) + shift}\n" for probe in probes), f"gdc/{i}/{i}.txt")
    rows = "".join(f"{i}.txt\tMethylation Beta Value\tS{i}\n" for i in range(12))
    save("File Name\tData Type\tSample ID\n" + rows, "gdc/gdc_sample_sheet.tsv")
    assert command("prepare --methylation gdc --out out")[0] == 0
    beta = mudata.read_h5mu(tmp_path / "out/cohort.h5mu")["methylation"].X
    assert beta.shape == (12, 30)
    assert abs(beta[::2].mean() - beta[1::2].mean()) < 0.02


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("metylation = 'a'", "Did you mean 'methylation'"),
        ("seed = 1.5", "whole number"),
        ("no-normals = 'false'", "true or false"),
        ("flavor = 'paper'", "must be one of"),
        ("keep = ['age']", "NAME=VALUE"),
        ("seed = 1\n[more]\nseed = 2", "set twice"),
        ("seed = 1\nrna = a.tsv", "line 2"),
        ("rna = 'a.tsv'", "required: --out"),
    ],
)
def test_settings_are_checked_as_options_are(command, save, capsys, text, message):
    with pytest.raises(SystemExit, match="2"):
        command("run --config", save(text, "run.toml"))
    assert message in capsys.readouterr().err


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
    clinical = pd.read_csv(DATASETS / "cptac_ucec/clinical.txt", sep="\t", encoding="cp1252", index_col=0)
    tumours = clinical.query("Proteomics_Tumor_Normal == 'Tumor' and Case_excluded == 'No'").index
    sites = pd.read_csv(DATASETS / "cptac_ucec/phosphoproteomics_site.cct.gz", sep="\t", index_col=0)[tumours]
    assert f"phospho: dropped {(sites.isna().mean(axis=1) >= 0.5).sum():,} of 73,212 features" in printed
    assert {"ERBB2", "GRB7", "PARP1"} <= set(table.query("cascade")["gene"])
    text = page_text(tmp_path / "out/report.html")
    for part in ("Of 153 samples, 95 were kept", "CNA.cct.gz", "impossibly low", "it needs --methylation"):
        assert part in text
