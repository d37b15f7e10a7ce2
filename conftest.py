"""What the docstrings' examples need: a folder to write in, and for the loaders the real data."""

import os
import sys

import pytest

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(autouse=True)
def _example(request):
    if not isinstance(request.node, pytest.DoctestItem):
        yield
        return
    is_loader = request.node.name.startswith("cisomics.datasets.") and not request.node.name.endswith(".simulate")
    if is_loader and not os.environ.get("CISOMICS_DATA"):
        pytest.skip("needs the real data: set CISOMICS_DATA")
    request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
