"""The README's example and the notebook run as written."""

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


def test_readme(tmp_path):
    run(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[1], tmp_path)
    assert co.get.iprofun(mudata.read_h5mu(tmp_path / "cohort.h5mu"))["cascade"].any()


def test_quickstart_notebook(tmp_path):
    cells = json.loads((ROOT / "notebooks/quickstart.ipynb").read_text("utf-8"))["cells"]
    code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    run(code + "\nassert len(drivers) == dm.n_vars > 100", tmp_path)
