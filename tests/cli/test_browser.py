"""The report in headless Chromium, with 20,000 genes and with names that try to be code."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from playwright.sync_api import sync_playwright

import cisomics as co
from cisomics._cli import main

CHROMIUM = os.environ.get("CISOMICS_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium, on the PATH or in CISOMICS_CHROMIUM")
HOSTILE = ["</script><script>window.ran=1</script>", "<img src=x onerror='window.ran=1'>", "{{ 7*7 }}", "$\\frac$"]
N_GENES = 20_000


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("big")
    genes, samples = [*HOSTILE, *(f"G{i}" for i in range(len(HOSTILE), N_GENES))], [f"S{i}" for i in range(30)]
    cna = pd.DataFrame(rng.normal(size=(30, N_GENES)), samples, genes)
    effects = np.r_[np.full(len(HOSTILE), 9), (rng.random(N_GENES - len(HOSTILE)) < 0.3) * 1.0]
    tables = {name: cna * effects + rng.normal(size=cna.shape) for name in ("rna", "<i>protein")}
    tables["<i>protein"] = tables["<i>protein"].iloc[:, :15_000]
    clinical = pd.DataFrame({"<b>age": rng.normal(size=30)}, samples)
    mdata = co.io.cohort({name: AnnData(own) for name, own in ({"cna": cna} | tables).items()}, samples=clinical)
    co.tl.iprofun(mdata, outcomes=list(tables), covariates="<b>age", n_permutations=0, max_fdr=1, key_added="<u>key")
    mdata.write(folder / "cohort.h5mu")
    assert main(["report", str(folder / "cohort.h5mu")]) == 0
    return folder / "report.html", co.get.gene_evidence(mdata, keys={"iprofun": "<u>key"})


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as driver:
        yield (launched := driver.chromium.launch(executable_path=CHROMIUM, args=quiet))
        launched.close()


@pytest.fixture
def page(browser, big):
    """The page, which must raise no error and ask for no other file."""
    opened, errors, requests = browser.new_page(offline=True), [], []
    opened.on("pageerror", lambda error: errors.append(error))
    opened.on("request", lambda request: requests.append(request.url))
    opened.goto(big[0].as_uri())
    yield opened
    assert (errors, [url for url in requests if not url.startswith("data:")]) == ([], [big[0].as_uri()])
    opened.close()


def genes(page):
    return page.locator("#evidence td.gene").all_text_contents()


def test_it_opens_offline_with_its_figures_and_one_page_of_genes(page, big):
    assert genes(page) == big[1].index[:25].tolist()
    assert page.text_content("#shown") == "1 to 25 of 20,000"
    widths = page.evaluate("[...document.images].map((image) => image.naturalWidth)")
    assert (len(widths), min(widths) > 0) == (4, True)  # iProFun's three and the genes'; no sample is missing
    assert "Not drawn" not in page.text_content("body")
    assert page.evaluate("document.querySelectorAll('*').length") < 1000
    page.click("#next")
    assert genes(page) == big[1].index[25:50].tolist()


def test_users_text_stays_text(page):
    assert set(HOSTILE) <= set(genes(page))
    assert page.evaluate("window.ran") is None
    assert page.locator("i, b, u, img[onerror]").count() == 0
    assert "adjusted for <b>age" in page.text_content("#paragraph")


def test_sorting_is_by_number_with_untested_genes_last(page, big):
    called = big[1]["cna_<i>protein_beta"].where(big[1]["cna_<i>protein"] != "no effect", 0).dropna()
    heading = page.get_by_role("button", name="<i>protein")
    for expected in (called.nlargest(25), called.nsmallest(25)):
        heading.click()
        np.testing.assert_allclose(called[genes(page)], expected, rtol=1e-3)
    page.get_by_role("button", name="Gene").click()
    page.fill("#search", "G1999")
    assert genes(page) == ["G1999", *(f"G1999{digit}" for digit in range(10))]


def test_searching_takes_a_part_of_a_name_or_a_list(page):
    page.fill("#search", " g123")
    assert (genes(page)[0], page.text_content("#shown")) == ("G123", "1 to 25 of 111")
    page.fill("#search", "G7, g19999\tG20000")
    assert sorted(genes(page)) == ["G19999", "G7"]
    page.fill("#search", "(*")
    assert (genes(page), page.text_content("#shown")) == ([], "No gene matches")


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
