"""Tables that users bring: links from features to genes, and sets of genes."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from cisomics._data.covariates import as_names
from cisomics._data.modality import Modality
from cisomics._genome import distinct_genes, gene_links, join_genes, plain_names, probe_names
from cisomics._messages import check_column, examples
from cisomics._names import named_like

GeneSets: TypeAlias = pd.DataFrame | Mapping[str, Iterable[str]]

_FEATURE, _GENE = r"feature|probe(id)?|cpg|ilmnid", r"(target)?gene(symbol|name)?|symbol|target"
_SET = r"geneset|set|pathway|term|source|mirna"


def _column(table: pd.DataFrame, pattern: str) -> pd.Series | None:
    column = next((table.iloc[:, place] for place in named_like(table.columns, pattern)), None)
    return None if column is None else column.astype(object).map(lambda text: str(text).strip(), na_action="ignore")


def feature_links(mod: Modality, links: str | pd.DataFrame) -> pd.DataFrame:
    """List the (`position`, `gene`) pairs of a column of `.var`, or of a table of features and genes."""
    if isinstance(links, str):
        genes = mod.var[check_column(f"The `.var` of {mod}", links, mod.var.columns)]
        if pd.api.types.is_numeric_dtype(genes) and genes.notna().any():
            msg = f"Column {links!r} of `.var` holds no genes. To choose features, pass it as `mask_var`."
            raise ValueError(msg)
    else:
        listed = _column(links, _GENE) if isinstance(links, pd.DataFrame) else None
        if listed is None:
            msg = "`links` must name a column of `.var`, or be a table with the columns `feature` and `gene`."
            raise ValueError(msg)
        features = _column(links, _FEATURE)
        by_feature = join_genes(np.asarray(links.index.astype(str) if features is None else features), listed)
        names = plain_names(mod.adata.var_names)
        genes = (
            names.where(names.isin(by_feature.index), probe_names(names)).astype(object).map(by_feature.astype(object))
        )
    found = gene_links(pd.DataFrame({"gene": distinct_genes(genes).to_numpy(object)}, mod.adata.var_names))
    if not len(found):
        msg = f"`links` gives a gene to none of the features of {mod} ({examples(mod.adata.var_names)})."
        raise ValueError(msg)
    return found


def gene_set_table(sets: GeneSets, argument: str) -> pd.DataFrame:
    """Return a row for each `gene_set` and distinct `gene`, with the set's `description`."""
    if isinstance(sets, Mapping):
        rows = [(name, gene) for name, genes in sets.items() for gene in as_names(genes)]
        sets = pd.DataFrame(rows, columns=["gene_set", "gene"], dtype=object)
    names, genes = (_column(sets, pattern) if isinstance(sets, pd.DataFrame) else None for pattern in (_SET, _GENE))
    if names is None or genes is None or not (names.notna() & genes.notna()).any():
        msg = (
            f"`{argument}` must map names to genes, or be a table with a row for each `gene_set` (or `mirna`) and "
            "`gene` (or `target`). `cisomics.io.read_gmt` reads one from a file."
        )
        raise ValueError(msg)
    table = pd.DataFrame({"gene_set": names, "description": _column(sets, "description"), "gene": genes})
    return table.dropna(subset=["gene_set", "gene"]).drop_duplicates(["gene_set", "gene"], ignore_index=True)
