"""Which genes a feature belongs to."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cisomics._genome.intervals import canonical_chromosome
from cisomics._messages import check_column

_GENE_COLUMNS = ("gene", "chromosome", "start", "end", "strand")


def distinct_genes(lists: pd.Series) -> pd.Series:
    """Respell lists of genes so that each comes once, joined by `;`."""
    codes, texts = pd.factorize(lists)
    spelled = [";".join(dict.fromkeys(filter(None, re.split(r"\s*(?:[;,]|///)\s*", str(text))))) for text in texts]
    genes = pd.Categorical([text or None for text in spelled]).take(codes, allow_fill=True)
    return pd.Series(genes, index=lists.index)


def join_genes(keys: np.ndarray | pd.Series, genes: np.ndarray | pd.Series) -> pd.Series:
    """List the genes of each key once, from pairs of a key and a gene."""
    pairs = pd.DataFrame({"key": np.asarray(keys), "gene": np.asarray(genes, dtype=object)}).dropna().drop_duplicates()
    return distinct_genes((pairs["gene"] + ";").groupby(pairs["key"]).sum())


def index_by_symbol(genes: pd.DataFrame) -> pd.DataFrame:
    """Index and sort genes by symbol. Of those that share one, the protein-coding, then the longest, comes first."""
    order = np.lexsort((genes["start"] - genes["end"], genes["biotype"] != "protein_coding", genes["gene"]))
    return genes.iloc[order].set_index("gene", drop=False).rename_axis(None)


def start_sites(genes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the base at which each gene starts, and whether it is on the reverse strand."""
    is_reverse = genes["strand"].isin(["-", -1]).to_numpy()
    return np.where(is_reverse, genes["end"] - 1, genes["start"]), is_reverse


def nearest_genes(regions: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
    """Find the gene that starts nearest to each region's middle: `nearest_gene`, and its `distance` from the region."""
    genes = genes.dropna(subset=[check_column("`genes`", name, genes.columns) for name in _GENE_COLUMNS])
    sites, _ = start_sites(genes)

    def placed(table: pd.DataFrame, positions: Any, **columns: Any) -> pd.DataFrame:
        codes, names = pd.factorize(table["chromosome"])
        chromosomes = np.array(list(map(canonical_chromosome, names)), dtype=object)[codes]
        columns |= {"chromosome": pd.array(chromosomes, str), "at": np.asarray(positions, np.int64)}
        return pd.DataFrame(columns).sort_values("at", kind="stable")

    middles = placed(regions, (regions["start"] + regions["end"]) // 2, row=regions.index)
    starts = placed(genes, sites, site=sites, nearest_gene=genes["gene"].to_numpy(object))
    found = pd.merge_asof(middles, starts, on="at", by="chromosome", direction="nearest").set_index("row")
    beyond = np.maximum(regions["start"] - found["site"], found["site"] - (regions["end"] - 1))
    return found[["nearest_gene"]].assign(distance=np.maximum(beyond, 0).astype(np.float64))


def feature_table(var: pd.DataFrame) -> pd.DataFrame:
    """List each `feature` once, with its `gene` as it is written, which is its name if there is no such column."""
    return pd.DataFrame({"feature": var.index.to_numpy(object), "gene": np.asarray(var.get("gene", var.index), object)})


def gene_links(var: pd.DataFrame) -> pd.DataFrame:
    """List each distinct (feature, gene) pair, in feature order: `position`, `feature` and `gene`."""
    # Each distinct list of genes is taken apart once.
    codes, texts = pd.factorize(var.get("gene", var.index))
    genes = pd.Series(np.asarray(texts, object), dtype=object).astype(str)
    if genes.str.contains(";", regex=False).any():
        genes = genes.str.split(";").explode()
    listed = pd.DataFrame({"code": genes.index.to_numpy(np.int64), "gene": genes.str.strip().to_numpy(dtype=object)})
    listed = listed[listed["gene"] != ""].drop_duplicates()
    sizes = np.bincount(listed["code"], minlength=len(texts) + 1)  # the last is for features without a gene
    positions = np.repeat(np.arange(len(var)), sizes[codes])
    rows = np.arange(len(positions)) + (np.cumsum(sizes)[codes] - np.cumsum(sizes[codes]))[positions]
    return pd.DataFrame(
        {"position": positions, "gene": listed["gene"].array[rows], "feature": var.index.array[positions]}
    )
