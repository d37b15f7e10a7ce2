"""Writing results so that a failed run destroys nothing."""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import anndata
import pandas as pd
from mudata import MuData

from cisomics._cli.arguments import input_paths
from cisomics._cli.report import is_own_page
from cisomics._cli.settings import SETTINGS_FILE
from cisomics._cli.workbook import is_own_workbook
from cisomics._staging import scratch_beside

COHORT_FILE, PAGE_FILE, WORKBOOK_FILE = "cohort.h5mu", "report.html", "results.xlsx"
_TABLES = (
    *("cocoa", "cocoa_atac", "methylmix", "dm_values", "iprofun", "iprofun_patterns"),
    *("iprofun_cascade", "iprofun_hotspots", "iprofun_arms", "iprofun_hubs", "gene_evidence"),
    *("subtypes", "consensus", "sample_matching", "preprocessing"),
)
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """Give a scratch folder on the same disk as `out`, whose files move there only if all goes well.

    It is made first, so that an unwritable target fails before the analysis and not after it.
    """
    with scratch_beside(out) as scratch:
        yield Path(scratch)
        out.mkdir(parents=True, exist_ok=True)
        for file in sorted(Path(scratch).iterdir()):
            file.replace(out / file.name)


def check_inputs_are_safe(args: Namespace) -> None:
    """Refuse to write a table where an input is."""
    inputs = {path.expanduser().resolve() for path in input_paths(args)}
    if clashing := [path for name in _TABLES if (path := args.out / f"{name}.tsv").resolve() in inputs]:
        msg = f"The output would replace the input {clashing[0]}. Choose another --out."
        raise ValueError(msg)


def check_report_is_free(page: Path, workbook: Path) -> None:
    """Refuse to replace the user's own file of such a name, or a workbook that they have worked in."""
    for path, is_own in ((page, is_own_page), (workbook, is_own_workbook)):
        if path.exists() and not (path.is_file() and is_own(path)):
            msg = f"{path} was not written by cisomics, or has been saved since. Rename it, or choose another --out."
            raise FileExistsError(msg)


def write(folder: Path, mdata: MuData, tables: Mapping[str, pd.DataFrame], settings: str | None) -> list[str]:
    """Write the cohort, the tables and any settings, and return the files' names."""
    # Lets a file from a newer anndata be written again by an older one.
    with anndata.settings.override(allow_write_nullable_strings=True):
        mdata.write(folder / COHORT_FILE)
    for name, table in tables.items():
        _as_inert_text(table).to_csv(folder / f"{name}.tsv", sep="\t", index=False, na_rep="NA", float_format="%.8g")
    if settings is not None:
        (folder / SETTINGS_FILE).write_text(settings, encoding="utf-8")
    return [COHORT_FILE, *(f"{name}.tsv" for name in tables), *([SETTINGS_FILE] if settings else [])]


def from_earlier_runs(out: Path, written: list[str]) -> list[str]:
    """List the files in `out` that this run did not write."""
    files = [*(f"{name}.tsv" for name in _TABLES), SETTINGS_FILE, PAGE_FILE, WORKBOOK_FILE]
    return [file for file in files if file not in written and (out / file).exists()]


def _as_inert_text(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.startswith(_STARTS_A_FORMULA) else value

    text = table.select_dtypes(exclude=["number", "bool"]).columns
    return table.assign(**{name: table[name].map(inert) for name in text}).rename(columns=inert)
