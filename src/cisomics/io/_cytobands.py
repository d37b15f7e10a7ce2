"""Chromosome bands."""

import pandas as pd
import pyarrow as pa

from cisomics._genome import (
    band_table,
    build_named_in,
    one_build,
)
from cisomics._messages import examples
from cisomics.io._bed import open_bed
from cisomics.io._paths import FilePath


def read_cytobands(
    path: FilePath, *, genome: str | None = None, encoding: str = "utf-8", sep: str | None = None
) -> pd.DataFrame:
    r"""Read UCSC's `cytoBand.txt`.

    Parameters
    ----------
    path, encoding, sep
        As for :func:`read_matrix`.
    genome
        The build, where the file's name does not give it.

    Returns
    -------
    The named bands, as from :func:`cisomics.datasets.cytobands`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("bands.txt").write_text("chr1 0 2300000 p36.33 gneg\nchr1 125100000 143200000 q12 gvar\n")
    >>> co.io.read_cytobands("bands.txt", genome="hg38")["arm"].tolist()
    ['1p', '1q']
    """
    bed = open_bed(path, encoding, sep)
    bands = bed.frame({"band": (3, pa.string()), "stain": (4, pa.string())})
    if "stain" not in bands or not bands["band"].dropna().str.match("[pq]").any():
        msg = f"{bed.table.path} has no bands such as 'p36.33' and stains after its coordinates: {examples(bands)}."
        raise ValueError(msg)
    source = bed.table.path
    return band_table(bands, one_build({str(source): build_named_in(source.name), "`genome`": genome}))
