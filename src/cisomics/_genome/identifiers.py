"""What the IDs of features say: their probe, gene, accession and modified residues."""

import re

import pandas as pd

from cisomics._types import TEXT

PROBE_ID = r"(?:cg\d{8}|ch\.\w+\.\d+[FR]|rs\d+|nv-GRC\S+?|ctl_\S+?)(?:_[TB][CO]\d{2,})?"
ENSEMBL_GENE = r"ENS[A-Z]*G\d{11}"
_REPLICATE_SUFFIX = r"_[TB][CO]\d{2,}$"
_ACCESSION = rf"{ENSEMBL_GENE}|ENS[A-Z]*[PT]\d{{11}}|[NXYA]P_\d+"
_RESIDUES = r"(?:[STYKstyk]\d+[styk]?[_+]?)+"
# Tried in order. The shortest gene that leaves only residues keeps the hyphens of ANKHD1-EIF4EBP3-S2539.
_SITE_IDS = [
    re.compile(pattern)
    for pattern in (
        rf"(?:{_ACCESSION})[^|]*\|[^|]*\|(?P<site>{_RESIDUES})(?:\|.*)?",
        rf"(?:{_ACCESSION})[.\d]*(?:_\d+)*[_:-](?P<site>{_RESIDUES})(?: ?_.*)?",
        rf"(?P<gene>[^|]+?)(?:[._:][NXYA]P_[\d.]+)?[-_: ]p?(?P<site>{_RESIDUES})(?:__.*|(?: ?_\d+){{4}})?",
    )
]


def plain_names(names: pd.Index) -> pd.Series:
    """Return feature names without the `#2` that tells repeats apart."""
    text = pd.Series(names.astype(TEXT), index=names)
    return text.str.replace(r"#\d+$", "", regex=True)


def probe_names(ids: pd.Series) -> pd.Series:
    """Drop the suffix of EPICv2 probes, so that replicates share a name."""
    return ids.str.replace(_REPLICATE_SUFFIX, "", regex=True)


def accessions(ids: pd.Series) -> pd.Series:
    """Return the Ensembl or RefSeq accession that an ID starts with, without its version."""
    return ids.str.replace(f"^({_ACCESSION}).*", r"\1", regex=True).where(ids.str.match(f"(?:{_ACCESSION})"))


def genes_from_ids(ids: pd.Series) -> pd.Series:
    """Read genes off `GENE---Cluster1`, `GENE|7157`, `MAPK1 MAPK3|name` and versioned Ensembl IDs. `?` is none."""
    genes = ids.str.replace(r"---.*", "", regex=True)
    if (is_piped := genes.str.contains("|", regex=False)).any():
        first = genes.str.replace(r"\s*\|[^;]*", "", regex=True).str.replace(" ", ";")
        genes = genes.mask(is_piped, first.mask(first.isin(["?", "", "NA"])))
    return genes.str.replace(f"({ENSEMBL_GENE})\\.\\d+(_PAR_Y)?", r"\1", regex=True)


def sites_from_ids(ids: pd.Series) -> pd.DataFrame:
    """Split IDs of modified residues into `gene` (missing where the ID has only an accession) and `site`."""
    found = [next(filter(None, (pattern.fullmatch(text) for pattern in _SITE_IDS)), None) for text in ids]
    parts = pd.DataFrame([match.groupdict() if match else {} for match in found], ids.index, ["gene", "site"], object)
    genes = parts["gene"].where(parts["site"].notna(), genes_from_ids(ids).astype(object))
    sites = parts["site"].map(lambda text: "+".join(re.findall(r"[A-Za-z]\d+", text)).upper(), na_action="ignore")
    return pd.DataFrame({"gene": genes.where(accessions(ids).isna()), "site": sites})
