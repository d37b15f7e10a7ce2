"""The examples of the README, the docs and the notebook run as written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import mudata

import cisomics as co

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


def test_quickstart_notebook(tmp_path):
    cells = json.loads((ROOT / "notebooks/quickstart.ipynb").read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    run(code + "\nassert len(drivers) == dm.n_vars > 100", tmp_path)
