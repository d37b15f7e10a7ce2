"""What the report says, whatever the cohort holds."""

import shutil

import numpy as np
import openpyxl
import pytest
from helpers import DATA, page_text, subtype_path

import cisomics as co

pytestmark = pytest.mark.filterwarnings(
    "always:.*(X and Y stay|no longer in this|No set was tested|cannot be joined|or before)"
)


@pytest.fixture
def report(command, tmp_path):
    def of(mdata):
        mdata.write(tmp_path / "cohort.h5mu")
        before = (tmp_path / "cohort.h5mu").read_bytes()
        status, printed = command("report cohort.h5mu")
        assert status == 0, printed
        assert (tmp_path / "cohort.h5mu").read_bytes() == before
        return page_text(tmp_path / "report.html")

    return of


def test_the_figures_in_the_text_are_those_of_the_results(report, followed, tmp_path):
    text = report(followed.copy())
    calls, pairs = co.get.iprofun(followed).dropna(subset="beta"), co.get.methylmix(followed).query("driver")
    own = calls.query("predictor == 'cna' and outcome == 'protein'")
    n_cascade = calls.query("cascade and predictor == 'cna'")["gene"].nunique()
    for part in (
        f"protein in {own.query('significant')['gene'].nunique()} of {own['gene'].nunique()}",
        f"Copy number carries through to mRNA, protein and phosphoprotein in {n_cascade} genes",
        f"finds {len(pairs)} drivers",
        f"{(pairs['direction'] == 'hyper').sum()} hypermethylated",
        f"{co.get.cocoa(followed).query('significant')['region_set'].nunique()} are significant",
        f"Of {len(co.get.iprofun_hotspots(followed))} stretches",
        "is called a cascade gene",
        "None has more than chance would give",
        "80 samples (70 tumor, 10 normal)",
        f"cisomics {co.__version__}",
        "at least 10 covered regions were tested for association, by 200 permutations (seed 0)",
        "regressed on its copy number and methylation, adjusted for age and purity",
        "doi:10.1186/s13059-020-02139-4",
    ):
        assert part in text
    assert "Not drawn" not in text
    assert (tmp_path / "report.html").read_text("utf-8").count("<img ") >= 14


@pytest.mark.filterwarnings("always:.*repeats feature")
def test_a_run_records_what_it_read_dropped_and_skipped_without_its_folders(command, files, tmp_path):
    (folder := tmp_path / "private").mkdir()
    lines = (tmp_path / "rna.tsv").read_text().splitlines(keepends=True)
    (folder / "rna.tsv").write_text("".join([*lines, lines[1]]))
    line = "run --cna cna.tsv --protein protein.tsv --samples clinical.csv --keep sex=male --permutations 2 --out out"
    assert command(line, "--rna", folder / "rna.tsv")[0] == 0
    first = page_text(tmp_path / "out/report.html")
    assert command("run out/cohort.h5mu --permutations 2 --out again")[0] == 0
    assert command("report again/cohort.h5mu --out shared/page.html")[0] == 0
    for text in (first, page_text(tmp_path / "shared/page.html")):
        for part in (
            "mRNA rna.tsv 80",
            "Of 80 samples",
            "by sex=male",
            "it needs --methylation",
            "rna.tsv repeats",
            "numpy",
        ):
            assert part in text
        assert "private" not in text
        assert "Lawson" not in text
    assert (tmp_path / "shared/page.xlsx").exists()


def test_results_under_any_key_and_setting_are_described(report, mdata, sets, tmp_path):
    co.tl.pca(mdata, 2)
    co.tl.cocoa(mdata, sets, loadings="PCs", key_added="loadings")
    co.tl.cocoa(mdata, sets, "age", n_permutations=0, key_added="scores")
    with pytest.warns(UserWarning, match="No set was tested"):
        co.tl.cocoa(mdata, sets, "age", min_regions=1000, n_permutations=5, key_added="a" * 40)
    co.tl.methylmix(mdata, reference=None, key_added="[no normals]")
    co.tl.methylmix(mdata, expression_mod=None, mask_var=np.arange(mdata["methylation"].n_vars) < 900, key_added="all")
    co.tl.iprofun(mdata, covariates={"rna": ["age"]}, flavor="published", n_permutations=0, key_added="paper")
    text = report(mdata)
    for part in (
        "COCOA (loadings)",
        "there were no permutations",
        "none has 1,000 regions",
        "no state is called hyper- or hypomethylated",
        "No effect on expression was required",
        "Song et al. 2019; with the published defaults",
        "do not control the share of false ones",
        "nothing (protein); age (mRNA)",
    ):
        assert part in text
    assert "Not drawn" not in text
    assert len(openpyxl.load_workbook(tmp_path / "results.xlsx").sheetnames) == 13


def test_subtypes_and_what_builds_on_them(report, tmp_path):
    mdata, _ = co.datasets.simulate(n_samples=120, n_genes=400, n_normals=30)
    mdata.obs["cancer"] = ["A", "B"] * 75
    text = report(subtype_path(mdata))
    assert "Monti et al. 2003" in text
    assert "Not drawn" not in text
    assert {"subtypes", "signatures", "enrichment"} <= set(openpyxl.load_workbook(tmp_path / "results.xlsx").sheetnames)


def test_a_probe_that_goes_with_survival_is_named_with_its_gene(report, mdata):
    probe, gene = next(iter(mdata["methylation"].var["gene"].dropna().items()))
    beta = mdata["methylation"].to_df()[probe].fillna(0.5)
    noise = np.random.default_rng(0).normal(scale=0.3, size=len(beta))
    mdata.obs["time"], mdata.obs["event"] = np.exp(noise - (beta - beta.mean()) / beta.std()), True
    co.tl.survival(mdata, probe, mod="methylation", time="time", event="event")
    assert f"under 0.05: {probe} ({gene})." in report(mdata)


def test_a_cohort_without_findings_or_without_results(report, mdata, sets):
    assert "MethylMix Not run." in report(mdata)
    for own in mdata.mod.values():
        own.X = np.random.default_rng(own.n_vars + own.n_obs).permuted(own.X, axis=0)
    mdata["rna"].X = mdata["rna"].X[::-1].copy()
    co.tl.cocoa(mdata, sets, "age", n_permutations=50)
    co.tl.methylmix(mdata, min_r2=0.5)
    co.tl.iprofun(mdata, n_permutations=20)
    text = report(mdata)
    for part in ("none is significant", "tested is a driver", "in 0 genes", "No method finds an effect"):
        assert part in text


def test_a_sliced_cohort_carries_its_warning(report, fitted):
    assert "no longer in this object" in report(fitted[:40].copy())


def test_results_that_cannot_be_joined_are_still_reported(report, mdata):
    for name in ("one", "other"):
        co.pp.cluster_probes(mdata, key_added=name)
        co.tl.methylmix(mdata, mod=name)
    text = report(mdata)
    assert ("cannot be joined by gene" in text, "MethylMix (other)" in text) == (True, True)


@pytest.mark.parametrize("name", ["cohort", "prepared", "followed", "subtypes", "evidence", "run"])
def test_every_released_file_gets_a_report(command, tmp_path, name):
    assert command("report --out out", DATA / "format1" / f"{name}.h5mu")[0] == 0
    text = page_text(tmp_path / "out/report.html")
    assert "Not drawn" not in text
    if name == "run":
        assert all(part in text for part in ("cna.tsv", "Of 30 samples, 25 were kept", "cisomics 0.7.0 (Python 3.13"))


@pytest.mark.filterwarnings("ignore:::zarr", "ignore:.*zarr")
def test_a_zarr_folder_gives_the_same_page(command, report, fitted, tmp_path):
    text = report(fitted.copy())
    co.io.read_lazy(tmp_path / "cohort.h5mu").write_zarr(tmp_path / "cohort.zarr")
    assert command("report cohort.zarr --out zarr")[0] == 0
    assert page_text(tmp_path / "zarr/report.html") == text


@pytest.mark.parametrize(
    ("given", "message"),
    [("absent.h5mu", "no file"), ("notes.txt", "not an .h5mu"), ("cut.h5mu", "cut off"), ("out", "Try out/cohort")],
)
def test_what_is_no_cohort_is_named(command, save, tmp_path, given, message):
    for name in ("notes.txt", "cut.h5mu", "out/cohort.h5mu"):
        save("text", name)
    status, printed = command(f"report {given}")
    assert (status, message in printed, list(tmp_path.rglob("*.html"))) == (1, True, [])


def test_only_its_own_untouched_files_are_replaced(command, tmp_path):
    shutil.copy(DATA / "format1" / "prepared.h5mu", tmp_path / "cohort.h5mu")
    assert [command("report cohort.h5mu")[0] for _ in range(2)] == [0, 0]
    book = openpyxl.load_workbook(tmp_path / "results.xlsx")
    book["Contents"]["F1"] = "my notes"
    book.save(tmp_path / "results.xlsx")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/report.html").write_text("<p>mine")
    for line in ("report cohort.h5mu", "demo --out .", "run cohort.h5mu --out mine"):
        status, printed = command(line)
        assert (status, "Rename it" in printed) == (1, True)
    assert openpyxl.load_workbook(tmp_path / "results.xlsx")["Contents"]["F1"].value == "my notes"
    assert (tmp_path / "mine/report.html").read_text() == "<p>mine"
