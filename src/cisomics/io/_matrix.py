"""Matrices of features x samples."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData
from numpy.typing import DTypeLike

from cisomics._genome import coordinate_columns
from cisomics._messages import examples, warn
from cisomics.io._table import MISSING, FilePath, TextTable, decimal_mark, is_number, summary_rows, text_column

_GENE_COLUMN = r"gene|genes|gene.?symbol|gene.?name|hugo.?symbol|symbol"
# Columns that describe features. Some hold numbers, and would otherwise pass for samples.
_OTHER_ANNOTATIONS = (
    r"((entrez|ncbi)?.?gene|transcript).?id|entrez(.?id)?|locus(.?id)?"
    r"|cytoband|strand|description|name|position|pos|mapinfo|width"
)
_PROBE_ID = r"cg\d{8}.*|ENSG\d{11}.*"
_SPREADSHEET_DATE = r"\d{1,2}-(?:Mar|Sep|Dec|Oct|Feb|Nov|Apr)"


def read_matrix(
    path: FilePath,
    *,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
    dtype: DTypeLike = np.float64,
) -> AnnData:
    """Read a text table with a row for each feature and a column for each sample.

    The first column names the features. Columns named `gene`, `chromosome`, `start`, `end` and the like describe
    them, and go to `.var`; coordinates are taken as zero-based and half-open, as in BED.

    Parameters
    ----------
    path
        A text file, which may be compressed (`.gz`, `.bz2`, `.zst`).
    encoding
        The text encoding, such as `"cp1252"` for many files from Windows.
    sep
        The separator, if it is not a tab, comma, semicolon or space.
    decimal
        The decimal mark, if it is not a point (or a comma in a file separated by semicolons).
    dtype
        `"float32"` halves the memory, and COCOA's time.

    Returns
    -------
    Samples x features, with NaN for missing values.
    """
    table = TextTable.open(path, encoding=encoding, sep=sep)
    line, names = table.header()
    mark = decimal_mark(table, decimal)
    annotations = _annotation_columns(names)
    samples = {column: name for column, name in enumerate(names) if column and column not in annotations}
    _check_header(table, line, [name for name in samples.values() if name], mark)
    types = dict.fromkeys([0, *annotations], pa.string()) | dict.fromkeys(samples, pa.float64())
    parsed = table.read(line, len(names), types, decimal=mark)
    for column in [column for column, name in samples.items() if not name]:
        if parsed[str(column)].null_count < len(parsed):
            msg = f"{table.path}, line {line}: column {column + 1} has values but no sample name."
            raise ValueError(msg)
        del samples[column]

    features = text_column(parsed, 0)
    if (features == "").any():
        msg = f"{table.place_of_row(line, int((features == '').argmax()))}: the row has values but no feature name."
        raise ValueError(msg)
    kept = np.flatnonzero(~summary_rows(features, table))
    values = np.empty((len(samples), len(kept)), dtype)
    for row, column in enumerate(samples):
        values[row] = parsed[str(column)].to_numpy()[kept]
    var = pd.DataFrame({name: _annotation(parsed, column, name, table, line) for column, name in annotations.items()})
    var = _name_features(var.reindex(kept), features[kept], table)
    return AnnData(values, obs=pd.DataFrame(index=pd.Index(list(samples.values()), dtype=str)), var=var)


def _annotation_columns(names: list[str]) -> dict[int, str]:
    """Map the positions of the columns that describe features to their names in `.var`."""
    coordinates = {name: field for field, name in coordinate_columns(pd.Index(names[1:])).items()}
    found: dict[int, str] = {}
    for column, name in enumerate(names[1:], start=1):
        if re.fullmatch(_GENE_COLUMN, name, re.IGNORECASE):
            found[column] = name if "gene" in found.values() else "gene"
        elif name in coordinates or re.fullmatch(_OTHER_ANNOTATIONS, name, re.IGNORECASE):
            found[column] = coordinates.get(name, name.lower())
    return found


def _check_header(table: TextTable, line: int, samples: list[str], mark: str) -> None:
    names = pd.Index(samples, dtype=object)
    if not samples:
        problem = "there are no sample columns"
    elif all(is_number(name, mark) or name in MISSING for name in samples) and any(mark in name for name in samples):
        problem = f"the header holds values ({examples(samples)}). Add a first line that names the samples"
    elif names.has_duplicates:
        problem = f"sample names are repeated ({examples(names[names.duplicated()].unique())}). Keep one column each"
    elif names.str.fullmatch(_PROBE_ID).mean() > 0.5:
        problem = f"the columns look like features ({examples(samples)}). Transpose it, so that samples are columns"
    else:
        return
    msg = f"{table.path}, line {line}: {problem}."
    raise ValueError(msg)


def _annotation(parsed: pa.Table, column: int, name: str, table: TextTable, line: int) -> pd.Series:
    text = text_column(parsed, column)
    text = text.mask(text.isin(MISSING) & (name != "strand"))
    if name not in ("start", "end"):
        return text.astype("category")
    positions = pd.to_numeric(text, errors="coerce")
    if (stray := positions.isna() & text.notna()).any():
        row = int(stray.argmax())
        msg = f"{table.place_of_row(line, row)}: {text[row]!r} in column {name!r} is not a position."
        raise ValueError(msg)
    return positions


def _name_features(var: pd.DataFrame, features: pd.Series, table: TextTable) -> pd.DataFrame:
    """Index by feature. Repeated names get a suffix and keep their gene, so that no row is lost or merged."""
    if len(dates := features[features.str.fullmatch(_SPREADSHEET_DATE)].unique()):
        warn(f"{table.path} has gene names that a spreadsheet turned into dates: {examples(dates, 30)}. Restore them.")
    if (repeated := features.duplicated()).any():
        warn(
            f"{table.path} repeats feature names ({examples(features[repeated].unique())}). All {repeated.sum()} "
            "repeats are kept, with '#2', '#3', ... added to their names."
        )
        if "gene" not in var:
            var = var.assign(gene=pd.Categorical(features))
        features = features.mask(repeated, features + "#" + (features.groupby(features).cumcount() + 1).astype(str))
    return var.set_axis(pd.Index(features.to_numpy(), dtype=str))
