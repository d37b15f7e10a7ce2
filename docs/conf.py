"""Build with `sphinx-build -W docs docs/_build`, which runs every notebook and every plot's example."""

import contextlib
import io
import logging
import os
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

import cisomics
from cisomics._cli import main

logging.basicConfig()  # before one of the theme's dependencies turns on every log

project, author, release = "cisomics", "The cisomics developers", cisomics.__version__
copyright = author
extensions = [
    "matplotlib.sphinxext.plot_directive",
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
]
exclude_patterns = ["_build", "jupyter_execute", "**/.ipynb_checkpoints"]
templates_path = ["_templates"]
html_theme, html_title = "furo", f"cisomics {release}"
html_static_path, html_css_files = ["_static"], ["tables.css"]
copybutton_exclude = ".gp, .go"

default_role = "literal"
# Every link to this package has to resolve. Those to others would need the network.
nitpicky, nitpick_ignore_regex = True, [("py:(class|data|obj)", ".*")]
myst_heading_anchors = 3

nb_execution_mode, nb_execution_timeout = "force", 600
nb_execution_in_temp = nb_execution_raise_on_error = nb_merge_streams = True
os.environ.pop("MPLBACKEND", None)  # or the notebooks would show no figures

autosummary_imported_members, autosummary_ignore_module_all = True, False
autodoc_typehints, autodoc_preserve_defaults = "none", True
# Returns is prose and a list of fields, not NumPy's list of types.
napoleon_custom_sections, napoleon_use_param = ["Returns"], False
plot_formats, plot_include_source = [("png", 90)], True
plot_html_show_formats = plot_html_show_source_link = False


def _draw_example(_: Sphinx, __: str, name: str, ___: Any, ____: Any, lines: list[str]) -> None:
    """Show a plot's figure under its example."""
    if name.startswith("cisomics.pl."):
        first = next(place for place, line in enumerate(lines) if line.startswith(">>>"))
        lines[first:] = [".. plot::", "", *(f"   {line}" for line in lines[first:])]


def _write_help(app: Sphinx) -> None:
    """Save each command's `--help`, for the page of options."""
    (folder := Path(app.srcdir, "generated")).mkdir(exist_ok=True)
    os.environ.update(COLUMNS="88", NO_COLOR="1")
    for command in ("run", "report", "convert", "demo"):
        with contextlib.redirect_stdout(text := io.StringIO()), contextlib.suppress(SystemExit):
            main([command, "--help"])
        (folder / f"{command}.txt").write_text(text.getvalue(), encoding="utf-8")


def setup(app: Sphinx) -> None:
    """Connect the two hooks."""
    app.connect("autodoc-process-docstring", _draw_example, priority=600)
    app.connect("builder-inited", _write_help)
