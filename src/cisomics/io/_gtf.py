"""Genes, from a GTF file."""

import numpy as np
import pandas as pd
import pyarrow as pa

from cisomics._genome import (
    ENSEMBL_GENE,
    Intervals,
    build_named_in,
    index_by_symbol,
    one_build,
    start_sites,
)
from cisomics.io._cells import number_column, text_column
from cisomics.io._open import open_table
from cisomics.io._paths import FilePath
from cisomics.io._source import Dialect
from cisomics.io._table import Rows

_GTF_WIDTH = 9


def read_gtf(path: FilePath, *, genome: str | None = None, encoding: str = "utf-8") -> pd.DataFrame:
    r"""Read the genes of a GTF file from GENCODE, Ensembl or UCSC, for :func:`cisomics.pp.annotate`.

    Parameters
    ----------
    path, encoding
        As for :func:`read_matrix`.
    genome
        The build, where neither the file's header nor its name gives it.

    Returns
    -------
    A row a gene, indexed by symbol: `chromosome`, `start`, `end` (zero-based, half-open), `strand`, `tss` (the
    zero-based first transcribed base), `gene`, `ensembl_id` (without its version) and `biotype`. Of the genes that
    share a symbol, the protein-coding one, then the longest, comes first. `.attrs["genome"]` names the build.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> fields = ["chr1", ".", "gene", "101", "900", ".", "-", ".", 'gene_id "G1"; gene_name "ABC";']
    >>> _ = Path("genes.gtf").write_text("\t".join(fields) + "\n")
    >>> co.io.read_gtf("genes.gtf", genome="hg38").loc["ABC", ["start", "end", "tss"]].astype(int).tolist()
    [100, 900, 899]
    """
    table = open_table(path, Dialect(encoding, "\t", "."), preamble="#")
    first = next((line for line, fields in table.head if len(fields) >= _GTF_WIDTH and fields[3][:1].isdecimal()), None)
    if first is None:
        msg = f"{table.path} is not a GTF file: no line has nine tab-separated fields with a start in the fourth."
        raise ValueError(msg)
    rows = Rows(first - 1, len(table.below(first - 1)[0][1]), ignore="#")
    parsed = table.read(rows, dict.fromkeys((0, 2, 6, 8), pa.string()) | dict.fromkeys((3, 4), pa.float64()))
    is_gene = (text_column(parsed, 2) == "gene").to_numpy(bool)
    used = np.flatnonzero(is_gene | ~is_gene.any())
    parsed = parsed.take(used)
    attributes = text_column(parsed, 8)

    def attribute(key: str) -> pd.Series:
        pattern = f'^(?:.*; *)?(?:{key})[ =]+"?([^";]+).*'
        return attributes.str.replace(pattern, r"\1", regex=True).where(attributes.str.match(pattern)).astype(object)

    lines = pd.DataFrame({"chromosome": text_column(parsed, 0).astype(object), "id": attribute("gene_id")})
    lines = lines.assign(start=number_column(parsed, 3) - 1, end=number_column(parsed, 4))
    Intervals.from_table(lines, source=str(table.path), name_row=lambda row: table.place_of_row(rows, used[row]))
    if lines["id"].isna().any():
        msg = f"{table.place_of_row(rows, used[lines['id'].isna().argmax()])}: the line has no `gene_id`."
        raise ValueError(msg)
    lines = lines.assign(strand=text_column(parsed, 6).astype(object), biotype=attribute("gene_type|gene_biotype"))
    lines["gene"] = attribute("gene_name")
    # Without lines of its own, a gene spans its transcripts.
    firsts = dict.fromkeys(("strand", "gene", "biotype"), "first")
    genes = lines.groupby(["id", "chromosome"], sort=False).agg({"start": "min", "end": "max"} | firsts).reset_index()
    genes = genes.astype({"start": np.int64, "end": np.int64})
    genes["ensembl_id"] = genes["id"].str.extract(f"^({ENSEMBL_GENE})", expand=False)
    genes["gene"] = genes["gene"].where(genes["gene"].notna(), genes["ensembl_id"]).where(pd.notna, genes["id"])
    genes["tss"], _ = start_sites(genes)
    genes = index_by_symbol(genes)[["chromosome", "start", "end", "strand", "tss", "gene", "ensembl_id", "biotype"]]
    header = " ".join(" ".join(fields) for _, fields in table.top(first - 1))
    named = build_named_in(header) or build_named_in(table.path.name)
    genes.attrs["genome"] = one_build({str(table.path): named, "`genome`": genome})
    return genes
