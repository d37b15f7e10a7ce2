"""Where genes lie: their coordinates, and their chromosome arms."""

import numpy as np
import pandas as pd

from cisomics._data.modality import Data, modality
from cisomics._genome import Intervals, canonical_build, canonical_chromosome, gene_links, has_coordinates
from cisomics._messages import examples, logger

CYTOBANDS = "cytobands"


def genes_on_arms(
    data: Data, names: pd.Index, first: str, cytobands: pd.DataFrame | None, genes: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return those of the genes that have a place, and the arms, both in genome order.

    Without `genes`, a gene's place is that of its features in the modality `first`, or else in another.
    """
    own = data.uns.get(CYTOBANDS)
    if not isinstance(bands := own if cytobands is None else cytobands, pd.DataFrame):
        msg = "`cytobands` must be a table from `cisomics.datasets.cytobands` or `cisomics.io.read_cytobands`."
        raise TypeError(msg)
    build = canonical_build(data.uns.get("genome") if bands is own else bands.attrs.get("genome"))
    if genes is None:
        mods = [modality(data, name) for name in sorted(getattr(data, "mod", [""]), key=lambda name: name != first)]
        sources = [(str(mod), mod.genome(), mod.var) for mod in mods if has_coordinates(mod.var.columns)]
    else:
        sources = [("`genes`", canonical_build(genes.attrs.get("genome")), genes)]
    places = pd.DataFrame()
    for source, theirs, table in sources:
        found = _places(table, source, names.difference(places.index))
        if len(found) and theirs != build:
            msg = (
                f"The genome build of {source} is {theirs or 'unknown'}, and that of the cytobands is "
                f'{build or "unknown"}. Use one build; a table names its own in `.attrs["genome"]`, and a cohort in '
                '`.uns["genome"]`.'
            )
            raise ValueError(msg)
        # A table of genes puts the best of a symbol first; the order of a modality's features must not matter.
        found = found.sort_values(["code", "start", "end"]) if genes is None else found
        found = found[~found.index.duplicated()]
        places = pd.concat([places, found]) if len(places) else found
    arms = _arms(bands)
    placed = pd.DataFrame()
    if len(places):
        placed = places.reset_index().merge(arms.drop(columns="chromosome"), on="code", suffixes=("", "_of_arm"))
        placed = placed[placed["start"].between(placed["start_of_arm"], placed["end_of_arm"], inclusive="left")]
    if not len(placed):
        msg = (
            f"None of the genes ({examples(names)}) has a position on an arm. Pass a table of positions as `genes`, "
            "such as `cisomics.datasets.genes('hg38')`, or add them with `cisomics.pp.annotate`."
        )
        raise ValueError(msg)
    if len(placed) < len(names):
        logger.info(
            "Leaving out %d of %d genes, which have no position on an arm.", len(names) - len(placed), len(names)
        )
    placed = placed.sort_values(["order", "start", "gene"], ignore_index=True)
    placed["chromosome"] = arms["chromosome"].to_numpy()[placed["order"]]
    return placed[["gene", "arm", "chromosome", "start", "end"]], arms[["arm", "chromosome", "start", "end"]]


def _places(table: pd.DataFrame, source: str, names: pd.Index) -> pd.DataFrame:
    """List by gene the places of these genes' features."""
    loci = Intervals.from_table(table, source=source, allow_unplaced=True)
    links = gene_links(table if len(names) else table[:0])
    links = links[links["gene"].astype(object).isin(names) & (loci.codes[links["position"]] >= 0)]
    found = loci.take(links["position"].to_numpy()).to_table().set_axis(pd.Index(links["gene"]))
    return found.assign(code=found.pop("chromosome").map(canonical_chromosome))


def _arms(bands: pd.DataFrame) -> pd.DataFrame:
    labels = next((bands[name] for name in ("arm", "band", "name") if name in bands), pd.Series(dtype=object))
    sides = labels.astype(str).str.extract("([pq])", expand=False).to_numpy(object)
    if pd.isna(sides).all():
        msg = (
            "`cytobands` needs a column `band` (such as 'p36.33') or `arm` ('1p'). "
            f"It has {examples(bands.columns, 6)}."
        )
        raise ValueError(msg)
    table = Intervals.from_table(bands, source="`cytobands`").to_table()
    table = table.assign(code=table["chromosome"].map(canonical_chromosome), side=sides)
    arms = table.groupby(["code", "side"], as_index=False).agg({"chromosome": "first", "start": "min", "end": "max"})
    arms = arms.assign(arm=arms["code"] + arms["side"], number=pd.to_numeric(arms["code"], errors="coerce"))
    return arms.sort_values(["number", "code", "side"], ignore_index=True).assign(order=np.arange(len(arms)))
