"""The check that two tables name their genes alike."""

import pandas as pd

from cisomics._data.modality import Modality
from cisomics._genome import ENSEMBL_GENE, PROBE_ID
from cisomics._messages import examples

_ID_KINDS = {"Ensembl IDs": ENSEMBL_GENE, "Entrez IDs": r"\d+$", "probe IDs": PROBE_ID + "$"}
_NEAR_ZERO = 0.05


def check_shared_genes(mod: Modality | str, own: pd.Series, others: str, theirs: pd.Series) -> None:
    """Refuse two lists of genes with nothing in common, or next to nothing where the kind of identifier differs."""
    ours, other = (pd.Series(genes.dropna().unique(), dtype=object) for genes in (own, theirs))
    shared = ours.isin(other).sum()
    if shared > _NEAR_ZERO * min(len(ours), len(other)) or (shared and _id_kind(ours) == _id_kind(other)):
        return
    msg = (
        f"There are {'almost ' if shared else ''}no shared genes between {mod} ({_id_kind(ours)}: {examples(ours)}) "
        f"and {others} ({_id_kind(other)}: {examples(other)}). Give both one kind of identifier in `.var['gene']`: "
        "`cisomics.pp.annotate` takes symbols from a manifest or a GTF."
    )
    raise ValueError(msg)


def _id_kind(genes: pd.Series) -> str:
    some = genes[:: max(1, len(genes) // 1000)].astype(str)
    return next(
        (kind for kind, pattern in _ID_KINDS.items() if len(some) and some.str.match(pattern).mean() > 0.5), "symbols"
    )
