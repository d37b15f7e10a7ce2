"""Genes, gene sets and cytobands."""

import numpy as np
import pandas as pd
import pyarrow as pa

from cisomics._genome import (
    ENSEMBL_GENE,
    Intervals,
    band_table,
    build_named_in,
    index_by_symbol,
    one_build,
    start_sites,
)
from cisomics._messages import examples
from cisomics.io._bed import open_bed
from cisomics.io._cells import number_column, text_column
from cisomics.io._open import open_table
from cisomics.io._source import Dialect, FilePath
from cisomics.io._table import Rows

_GTF_WIDTH = 9


def read_gtf(path: FilePath, *, genome: str | None = None, encoding: str = "utf-8") -> pd.DataFrame:
    """Read the genes of a GTF file from GENCODE, Ensembl or UCSC, for :func:`cisomics.pp.annotate`.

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


def read_gmt(path: FilePath, *, encoding: str = "utf-8", sep: str | None = None) -> pd.DataFrame:
    """Read gene sets: a line each, with a name, a description and the genes.

    Parameters
    ----------
    path, encoding, sep
        As for :func:`read_matrix`.

    Returns
    -------
    A row for each set and distinct gene: `gene_set`, `description` and `gene`.
    """
    table = open_table(path, Dialect(encoding, sep))
    sets: dict[str, tuple[str, list[str]]] = {}
    for line, (name, *cells) in table.records(0):
        if name in sets:
            msg = f"{table.path}, line {line}: the set {name!r} is repeated. Rename one of them."
            raise ValueError(msg)
        if not name.startswith("#") and (genes := list(dict.fromkeys(filter(None, cells[1:])))):
            sets[name] = cells[0], genes
    if not sets:
        msg = f"{table.path} holds no gene sets. Each line needs a name, a description and genes, separated by tabs."
        raise ValueError(msg)
    pairs = [(name, description, gene) for name, (description, genes) in sets.items() for gene in genes]
    return pd.DataFrame(pairs, columns=["gene_set", "description", "gene"])


def read_cytobands(
    path: FilePath, *, genome: str | None = None, encoding: str = "utf-8", sep: str | None = None
) -> pd.DataFrame:
    """Read UCSC's `cytoBand.txt`.

    Parameters
    ----------
    path, encoding, sep
        As for :func:`read_matrix`.
    genome
        The build, where the file's name does not give it.

    Returns
    -------
    The named bands, as from :func:`cisomics.datasets.cytobands`.
    """
    bed = open_bed(path, encoding, sep)
    bands = bed.frame({"band": (3, pa.string()), "stain": (4, pa.string())})
    if "stain" not in bands or not bands["band"].dropna().str.match("[pq]").any():
        msg = f"{bed.table.path} has no bands such as 'p36.33' and stains after its coordinates: {examples(bands)}."
        raise ValueError(msg)
    source = bed.table.path
    return band_table(bands, one_build({str(source): build_named_in(source.name), "`genome`": genome}))
