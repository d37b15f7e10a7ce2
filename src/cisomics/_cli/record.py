"""What the command knows and the results do not: the files that it read, and what it dropped, skipped and warned of."""

import os
from argparse import Namespace
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Literal

import pandas as pd
from mudata import MuData

from cisomics._cli.arguments import input_paths

KEY = "cisomics_run"
Kind = Literal["read", "dropped", "input_warning", "warning", "skipped", "version"]
# These stay true when the cohort is run again.
_OF_THE_INPUTS = ("read", "dropped", "input_warning")
_COLUMNS = ["kind", "subject", "text"]
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "anndata", "mudata")


class Record:
    """Notes on one run. A report gets shared, so files are named without their folders."""

    def __init__(self, args: Namespace) -> None:
        self._rows: list[tuple[str, str, str]] = []
        folders = {own.parent for path in input_paths(args) for own in (path, path.expanduser(), path.resolve())}
        self._folders = sorted((f"{own}{os.sep}" for own in folders if own.name), key=len, reverse=True)
        self.is_preparing = True

    def add(self, kind: Kind, subject: str, text: str) -> None:
        """Note one thing."""
        for folder in self._folders if kind.endswith("warning") else ():
            text = text.replace(folder, "")
        self._rows.append((kind, subject, text))

    def add_files(self, subject: str, paths: list[Path]) -> None:
        """Note what was read for a modality, or for another input."""
        names = [path.absolute().name for path in paths]
        self.add("read", subject, ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3))

    def add_warning(self, text: str) -> None:
        """Note a warning, of the inputs or of the methods."""
        self.add("input_warning" if self.is_preparing else "warning", "", text)

    def warnings(self) -> list[str]:
        """List this run's warnings."""
        return [text for kind, _, text in self._rows if kind.endswith("warning")]

    def store(self, mdata: MuData) -> None:
        """Write the notes to the cohort, after those of an earlier run that still hold."""
        versions = {"Python": python_version()} | {name: version(name) for name in _LIBRARIES}
        earlier = [(kind, *row) for kind in _OF_THE_INPUTS for row in recorded(mdata, kind)]
        rows = [*earlier, *self._rows, *(("version", *row) for row in versions.items())]
        table = pd.DataFrame(dict.fromkeys(rows).keys(), columns=_COLUMNS)
        mdata.uns[KEY] = table.astype("category").rename(index=str)


def recorded(mdata: MuData, kind: str) -> list[tuple[str, str]]:
    """List the subjects and texts of one kind that a run stored. A cohort made in Python has none."""
    table = mdata.uns.get(KEY, pd.DataFrame(columns=_COLUMNS))
    return [(subject, text) for own, subject, text in table[_COLUMNS].itertuples(index=False) if own == kind]
