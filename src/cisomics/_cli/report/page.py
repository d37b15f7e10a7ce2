"""The page, put together by a template that escapes every text."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from mudata import MuData

from cisomics import __version__
from cisomics._cli.record import recorded
from cisomics._cli.report import cohort, findings, genes, methods
from cisomics._cli.results import Table, evidence_keys, results_of

_SIGNATURE = b'<meta name="generator" content="cisomics '


def write_page(path: Path, mdata: MuData, tables: Mapping[str, Table], warnings: list[str], workbook: str) -> None:
    """Describe the cohort and every result in it. `warnings` are those that its record may not have."""
    results = results_of(mdata)
    stored = [text for kind in ("input_warning", "warning") for _, text in recorded(mdata, kind)]
    evidence = tables["gene_evidence"].rows if "gene_evidence" in tables else None
    paragraph, references = methods.paragraph(mdata, results)
    templates = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    text = templates.get_template("page.html").render(
        version=__version__,
        today=date.today().isoformat(),
        cohort=cohort.section(mdata),
        findings=findings.sections(mdata, results),
        not_run=findings.not_run(mdata, results),
        warnings=list(dict.fromkeys([*stored, *warnings])),
        genes=None if evidence is None else genes.section(mdata, evidence, evidence_keys(results)),
        gene_columns=None if evidence is None else genes.columns(evidence),
        paragraph=paragraph,
        references=references,
        settings=methods.settings(results),
        workbook=workbook,
    )
    path.write_text(text, encoding="utf-8")


def is_own_page(path: Path) -> bool:
    """Say whether a file is such a page."""
    with path.open("rb") as file:
        return _SIGNATURE in file.read(1000)
