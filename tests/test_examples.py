"""The examples of the README, the docs and the notebooks run as written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import mudata
import pytest
from helpers import needs_real_data

import cisomics as co
from cisomics._cli.report.references import REFERENCES

ROOT = Path(__file__).parent.parent


def run(code, folder):
    subprocess.run([sys.executable, "-c", code], cwd=folder, env=os.environ | {"MPLBACKEND": "Agg"}, check=True)


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL))


def test_the_papers_analyses_find_what_was_planted(tmp_path):
    check = "assert top == 'polycomb_targets'; assert (co.get.association(signal)['padj'] < 0.01).all()"
    run("\n".join([code_of("docs/cocoa.md"), check, code_of("docs/survival.md")]), tmp_path)


def test_the_path_from_beta_values_to_subtypes(tmp_path):
    check = "assert new.obs['predicted'].notna().all() and mdata.obs['consensus'].nunique() == 3"
    run("\n".join([code_of("docs/methylmix.md"), check]), tmp_path)


def test_iprofuns_analyses_and_the_evidence(tmp_path):
    check = "assert evidence['methylation_reach'].iloc[0] == 3 and evidence['hazard_ratio'].notna().any()"
    run("\n".join([code_of("docs/iprofun.md"), check]), tmp_path)


def test_a_cohort_on_disk(tmp_path):
    run(code_of("docs/scale.md"), tmp_path)
    assert co.get.dm_values(mudata.read_h5mu(tmp_path / "results.h5mu")).n_vars > 100


def test_readme(tmp_path):
    run(code_of("README.md"), tmp_path)
    assert co.get.iprofun(mudata.read_h5mu(tmp_path / "cohort.h5mu"))["cascade"].any()


def cells_of(name):
    cells = json.loads((ROOT / f"notebooks/{name}.ipynb").read_text("utf-8"))["cells"]
    return [cell for cell in cells if cell["cell_type"] == "code"]


# What each notebook's text claims.
SIMULATED = {
    "quickstart": [
        "set(hits['region_set']) == set(mdata.uns['truth']['cocoa']['region_set'])",
        "len(drivers) == dm.n_vars > 100",
        "leading.to_dict() == {'methylation cascade': 25}",
    ],
    "scanpy_muon": [
        "list(significant(tumours).index) == ['PC2', 'PC3', 'PC4']",
        "co.get.cluster_agreement(dm, ['leiden', 'subtype'])['adjusted_rand'].item() > 0.9",
        "set(co.get.cocoa(atac).query('significant')['region_set']) == {'luminal_enhancers', 'basal_enhancers'}",
    ],
    "large_cohorts": ["co.get.cocoa(again).query('significant')['region_set'].tolist() == ['polycomb_targets']"],
}
REAL = {
    "cocoa_breast_cancer": [
        "explaining == ['ESR1', 'GATA3'] and first['padj'].max() < 1e-4",
        "co.get.cocoa_signal(mdata).to_df()['ESR1'].groupby(mdata.obs['ER_status']).mean().idxmin() == 'Positive'",
    ],
    "methylmix_tcga": [
        "len(drivers) == 9 and 0.4 < drivers.set_index('gene')['prevalence']['MGMT'] < 0.5",
        "by_class.idxmax().nunique() == 1",
        "recurrent.query('direction == \"hyper\"')['gene'][:8].str.match('ZNF|ZSCAN').mean() > 0.5",
        "recurrent.query('direction == \"hypo\"')['gene'].iloc[0] == 'MAGEA4'",
    ],
    "iprofun_ovarian": [
        "{'14q', '19p'} <= set(hotspots['arm']) and hotspots['pvalue'].min() > 0.05",
        "'AKT1' in hotspots.set_index('arm')['genes']['14q'] and 100 < len(cascade) < 200",
    ],
    "your_own_data": ["mdata.n_obs == 95 and 'ERBB2' in set(cascade['gene'])"],
}


@pytest.mark.parametrize("name", [*SIMULATED, *(pytest.param(name, marks=needs_real_data) for name in REAL)])
def test_a_notebook_finds_what_it_says(name, tmp_path):
    checks = [f"assert {claim}, {claim!r}" for claim in (SIMULATED | REAL)[name]]
    run("\n".join([*("".join(cell["source"]) for cell in cells_of(name)), *checks]), tmp_path)


def test_every_notebook_is_checked_and_holds_no_data():
    assert {path.stem for path in ROOT.glob("notebooks/*.ipynb")} == {*SIMULATED, *REAL}
    assert not any(cell["outputs"] for name in SIMULATED | REAL for cell in cells_of(name))


def test_the_citation_and_the_changelog_have_this_version():
    citation = (ROOT / "CITATION.cff").read_text("utf-8")
    assert f"\nversion: {co.__version__}\n" in citation
    assert all(REFERENCES[method].doi in citation for method in ("cocoa", "methylmix", "iprofun"))
    assert re.search(r"## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == co.__version__
