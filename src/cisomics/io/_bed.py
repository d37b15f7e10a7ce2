"""BED and narrowPeak files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from cisomics._genome import COORDINATES, Intervals, coordinate_columns
from cisomics.io._cells import is_number, label_column, number_column
from cisomics.io._open import open_table
from cisomics.io._paths import FilePath
from cisomics.io._source import Dialect
from cisomics.io._table import Rows, Table

_POSITION_LIKE = r"[-+]?\d[\d\s,.eE+-]*"
_THOUSANDS = r"[1-9]\d{0,2}\.\d{3}"
_NOT_A_REGION = r"track\b|browser\b|#"
_NARROWPEAK_WIDTH = 10


@dataclass(frozen=True)
class Bed:
    """A table of regions: where its rows and its three coordinate columns are."""

    table: Table
    rows: Rows
    columns: list[int]

    def read(self, more: Mapping[int, pa.DataType] | None = None) -> tuple[Intervals, pa.Table]:
        """Return the regions, and the parsed columns with `more`."""
        types = dict(zip(self.columns, (pa.string(), pa.float64(), pa.float64()), strict=True)) | dict(more or {})
        for line, fields in self.table.below(self.rows.after_line):
            # As a decimal, 15.000 would pass for 15.
            if odd := [cell for i in self.columns[1:] for cell in fields[i : i + 1] if re.fullmatch(_THOUSANDS, cell)]:
                msg = f"{self.table.path}, line {line}: write the position {odd[0]!r} without thousands separators."
                raise ValueError(msg)
        if not self.rows.width:
            parsed = pa.schema({str(column): kind for column, kind in types.items()}).empty_table()
        else:
            parsed = self.table.read(self.rows, types)
        chromosomes = compute.utf8_trim_whitespace(parsed[0]).combine_chunks().dictionary_encode().to_pandas()
        frame = pd.DataFrame({"chromosome": chromosomes.where(chromosomes != "")})
        frame = frame.assign(start=parsed[1].to_numpy(), end=parsed[2].to_numpy())
        source = str(self.table.path)
        return Intervals.from_table(frame, source=source, name_row=self._place), parsed

    def frame(self, more: Mapping[str, tuple[int, pa.DataType]]) -> pd.DataFrame:
        """Return the regions with those further columns that the file has."""
        more = {name: column for name, column in more.items() if column[0] < self.rows.width}
        regions, parsed = self.read(dict(more.values()))
        coordinates = (np.array(regions.chromosomes, object)[regions.codes], regions.starts, regions.ends)
        columns = {
            name: label_column(parsed, column).astype(object) if kind == pa.string() else number_column(parsed, column)
            for name, (column, kind) in more.items()
        }
        return pd.DataFrame(dict(zip(COORDINATES, coordinates, strict=True)) | columns)

    def _place(self, row: int) -> str:
        return self.table.place_of_row(self.rows, row)


def open_bed(path: FilePath, encoding: str, sep: str | None) -> Bed:
    """Find the regions below any titles, `track` lines and comments. A header, commented or not, may name columns."""
    table = open_table(path, Dialect(encoding, sep, "."), preamble=_NOT_A_REGION)
    first = table.head[0][0] if table.head else 0
    comments = [record for record in table.top(first - 1) if record[1][0].startswith("#")]
    for line, fields in (*comments[-1:], *table.head):
        names = pd.Index([field.lstrip("#") for field in fields])
        if len(named := coordinate_columns(names)) == 3:
            below = next((cells for _, cells in table.below(line)), [])
            shift = len(below) == len(fields) + 1 and bool(below[-1]) and not is_number(below[1])  # R's row names
            return Bed(table, Rows(line, len(below)), [list(names).index(name) + shift for name in named.values()])
        if line >= first and len(fields) >= 3 and any(re.fullmatch(_POSITION_LIKE, field) for field in fields[1:3]):
            return Bed(table, Rows(line - 1, len(fields)), [0, 1, 2])
    if table.head:
        line, fields = table.head[0]
        msg = (
            f"{table.path}, line {line}: {table.sep.join(fields)[:60]!r} is not a region. "
            "BED has a chromosome, a start and an end; for an unusual separator, pass `sep`."
        )
        raise ValueError(msg)
    return Bed(table, Rows(0, 0), [0, 1, 2])


def read_bed(path: FilePath, *, encoding: str = "utf-8", sep: str | None = None) -> pd.DataFrame:
    r"""Read one BED or narrowPeak file as a table. For COCOA's sets, use :func:`read_region_sets`.

    Parameters
    ----------
    path, encoding, sep
        As for :func:`read_matrix`.

    Returns
    -------
    `chromosome`, `start` and `end` (zero-based, half-open) and any `name`. A narrowPeak file also has `summit`, the
    zero-based position of the peak's top, missing where it gives none.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("peaks.bed").write_text("chr1 100 600\nchr2 50 90\n")
    >>> co.io.read_bed("peaks.bed")["end"].tolist()
    [600, 90]
    """
    bed = open_bed(path, encoding, sep)
    more = {"name": (3, pa.string())} if bed.columns == [0, 1, 2] else {}
    if ".narrowpeak" in bed.table.path.name.lower() or bed.rows.width == _NARROWPEAK_WIDTH:
        more["summit"] = (_NARROWPEAK_WIDTH - 1, pa.float64())
    regions = bed.frame(more)
    if "summit" in regions:
        regions["summit"] = (regions["start"] + regions["summit"]).where(regions["summit"] >= 0)
    return regions
