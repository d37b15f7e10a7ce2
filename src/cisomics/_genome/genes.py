"""Which genes a feature belongs to."""

import re

import numpy as np
import pandas as pd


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


def gene_links(var: pd.DataFrame) -> pd.DataFrame:
    """List each distinct (feature, gene) pair, in feature order: `position`, `feature` and `gene`."""
    features = var.index.to_numpy(dtype=object)
    genes = pd.Series(var["gene"].to_numpy(dtype=object) if "gene" in var else features, dtype=object)
    genes = genes.dropna().astype(str)
    if genes.str.contains(";", regex=False).any():
        genes = genes.str.split(";").explode()
    genes = genes.str.strip()
    links = pd.DataFrame({"position": genes.index.to_numpy(np.int64), "gene": genes.to_numpy(dtype=object)})
    links = links[links["gene"] != ""].drop_duplicates(ignore_index=True)
    return links.assign(feature=features[links["position"].to_numpy()])
