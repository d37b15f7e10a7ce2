"""Networks of genes."""

import pandas as pd
import pyarrow as pa

from cisomics import _data
from cisomics._messages import examples
from cisomics.io._cells import MISSING, is_number, label_column, number_column
from cisomics.io._open import open_table
from cisomics.io._paths import FilePath
from cisomics.io._source import Dialect
from cisomics.io._table import Rows


def read_network(
    path: FilePath,
    *,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    r"""Read a list of edges between genes, for :func:`cisomics.tl.iprofun_hubs`.

    STRING's and BioGRID's exports are known by their headers, as are columns such as `gene1` and `gene2`, or `source`
    and `target`. Any other file has two genes a line and perhaps a score; a `.sif` file has a relation between them.

    Parameters
    ----------
    path, encoding, sep, decimal, sheet
        As for :func:`read_matrix`.

    Returns
    -------
    `gene1`, `gene2` and, if the file has one, `score`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("edges.csv").write_text("gene1,gene2,score\nAKT1,MTOR,0.99\nAKT1,PTEN,0.9\n")
    >>> co.io.read_network("edges.csv")["gene2"].tolist()
    ['MTOR', 'PTEN']
    """
    table = open_table(path, Dialect(encoding, sep, decimal, sheet))
    line, names = table.header()
    if (columns := _data.edge_columns(names)) is None:
        first, below = table.first_column(line), table.below(line)
        width = max(place + 1 for _, row in table.below(line - 1) for place, cell in enumerate(row) if cell)
        is_numeric = [
            any(is_number(cell, table.decimal) for _, row in below for cell in row[i : i + 1])
            for i in range(first, width)
        ]
        if ".sif" in map(str.lower, table.path.suffixes) and len(is_numeric) == 3:
            columns = [first, first + 2]
        elif is_numeric[2:] in ([], [True]):
            columns = list(range(first, width))
        else:
            msg = (
                f"{table.path}, line {line}: it is not clear which of {examples(names, 8)} are the two genes. "
                "Name those columns `gene1` and `gene2`."
            )
            raise ValueError(msg)
        # Unless words stand over the scores, the first line is an edge. If it is a header, its names match no gene.
        line -= len(columns) == 2 or names[columns[2]] in MISSING or any(map(str.isdigit, names[columns[2]]))
    types = dict(zip(columns, (pa.string(), pa.string(), pa.float64()), strict=False))
    parsed = table.read(Rows(line, len(names)), types)
    readers = {"gene1": label_column, "gene2": label_column, "score": number_column}
    edges = {name: read(parsed, place) for (name, read), place in zip(readers.items(), columns, strict=False)}
    return pd.DataFrame(edges).dropna(subset=["gene1", "gene2"], ignore_index=True)
