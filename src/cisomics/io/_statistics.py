"""Regression statistics."""

import pandas as pd
import pyarrow as pa

from cisomics import _data
from cisomics._messages import examples
from cisomics._names import named_like
from cisomics.io._cells import label_column, number_column
from cisomics.io._open import open_table
from cisomics.io._paths import FilePath
from cisomics.io._source import Dialect
from cisomics.io._table import Rows


def read_statistics(
    path: FilePath,
    *,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    r"""Read a table of regression statistics, for :func:`cisomics.tl.iprofun_from_stats`.

    Parameters
    ----------
    path, encoding, sep, decimal, sheet
        As for :func:`read_matrix`.

    Returns
    -------
    The columns that the tool knows, as the file names them.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("fits.csv").write_text("gene,predictor,outcome,beta,se,df\nAKT1,cna,rna,0.9,0.1,98\n")
    >>> co.io.read_statistics("fits.csv")["beta"].tolist()
    [0.9]
    """
    table = open_table(path, Dialect(encoding, sep, decimal, sheet))
    line, names = table.header()
    labels, numbers = (named_like(names, "|".join(own.values())) for own in (_data.STATISTIC_LABELS, _data.STATISTICS))
    if not labels or not numbers:
        msg = f"{table.path}, line {line}: the header has {examples(names, 8)}, where `gene`, `beta` and others belong."
        raise ValueError(msg)
    parsed = table.read(
        Rows(line, len(names)), dict.fromkeys(labels, pa.string()) | dict.fromkeys(numbers, pa.float64())
    )
    places = sorted(labels + numbers)
    columns = {place: (label_column if place in labels else number_column)(parsed, place) for place in places}
    return pd.DataFrame(columns).set_axis([names[place] for place in places], axis=1)
