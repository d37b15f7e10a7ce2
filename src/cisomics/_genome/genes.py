"""Which genes a feature belongs to."""

import numpy as np
import pandas as pd

# One or more residues after the last separator: AAAS-S495, ANKHD1-EIF4EBP3-S2539, AKT1_T308S473, GENE:y7.
_SITE_ID = r"^(?!(?:[NXY]P_|ENS[GPT])\d)(.+?)(?:\.[NXY]P_[\d.]+)?[-_:](?:[STYKstyk]\d+[styk]?)+(?:__.*)?$"


def genes_from_ids(ids: pd.Index, *, sites: bool) -> pd.Series:
    """Read genes off feature IDs: `GENE---Cluster1` and, for modified residues, `GENE-S495`."""
    names = pd.Series(ids.astype(str), index=ids)
    plain = names.str.replace(r"---.*", "", regex=True)
    if not sites:
        return plain
    return names.str.extract(_SITE_ID, expand=False).fillna(plain)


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
