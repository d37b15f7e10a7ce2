"""Links from features to the genes that they may regulate, for MethylMix's `links`."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._genome import COORDINATES, Intervals, RegionSets, check_same_build, one_build
from cisomics._genome.flanking import flanking_genes
from cisomics._genome.overlap import overlapping
from cisomics._genome.promoters import promoter_genes
from cisomics._messages import check_column, check_count, examples
from cisomics.pp._annotate import standard_columns

_MOST_FLANKING = 100
_STRANDS = ("+", "-", 1, -1, ".", "*")


def link_promoters(
    data: _data.Data,
    genes: pd.DataFrame,
    *,
    promoter: tuple[int, int] = (2000, 500),
    genome: str | None = None,
    mod: str = "methylation",
    key_added: str = "promoter_genes",
    copy: bool = False,
) -> _data.Data | None:
    """Link each feature to the genes in whose promoter it lies, and leave its own `gene` as it is.

    Parameters
    ----------
    data, mod, copy
        As for :func:`to_beta`. The features need coordinates.
    genes
        From :func:`cisomics.io.read_gtf` or :func:`cisomics.datasets.genes`; or any table of `gene`, `strand` and
        zero-based, half-open coordinates. A gene may have a row for each transcript.
    promoter
        Bases upstream and downstream of a gene's first base.
    genome
        The build of the genes, where the table does not name it.
    key_added
        The new column of `.var`.

    Returns
    -------
    `None`, or the copy. Writes the genes, joined by `;`, to `.var[key_added]`: name it as `links` in
    :func:`cisomics.tl.methylmix`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.pp.link_promoters(mdata, mdata["rna"].var.assign(strand="+"), genome="simulated")
    >>> co.tl.methylmix(mdata, links="promoter_genes")
    """
    data = _data.editable(data, copy=copy)
    signal = _data.modality(data, mod)
    for distance in promoter:
        check_count("promoter", distance, 0)
    linked = promoter_genes(signal.loci(), _placed_genes(signal, genes, genome), *promoter)
    _write(signal, key_added, linked, "link_promoters", "in a promoter")
    return data if copy else None


def link_enhancers(
    data: _data.Data,
    genes: pd.DataFrame,
    enhancers: RegionSets | None = None,
    *,
    n_each_side: int = 10,
    min_distance: int = 2000,
    among: Iterable[str] | None = None,
    genome: str | None = None,
    mod: str = "methylation",
    key_added: str = "enhancer_genes",
    copy: bool = False,
) -> _data.Data | None:
    """Link each distal feature to the genes on either side of it, as EpiMix's enhancer mode does (Zheng et al. 2023).

    Features that `.var["masked"]` marks are left out.

    Parameters
    ----------
    data, genes, genome, mod, key_added, copy
        As for :func:`link_promoters`.
    enhancers
        Only features in one of these regions are linked, as from :func:`cisomics.io.read_chromatin_states`.
    n_each_side
        How many genes on each side, by where they start.
    min_distance
        A distal feature is more than this many bases from the start of every gene.
    among
        The genes that may be linked, such as those with expression; by default all. The others still have promoters.

    Returns
    -------
    `None`, or the copy. Writes the genes, joined by `;`, to `.var[key_added]`: name it as `links` in
    :func:`cisomics.tl.methylmix`, with `expression_test="empirical"`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, sets = co.datasets.simulate()
    >>> genes = mdata["rna"].var.assign(strand="+")
    >>> co.pp.link_enhancers(mdata, genes, sets.select(pattern="enhancers"), genome="simulated")
    >>> co.tl.methylmix(mdata, links="enhancer_genes", expression_test="empirical")
    """
    data = _data.editable(data, copy=copy)
    signal = _data.modality(data, mod)
    check_count("n_each_side", n_each_side, 1, _MOST_FLANKING)
    check_count("min_distance", min_distance, 0)
    loci, table = signal.loci(), _placed_genes(signal, genes, genome)
    is_kept = loci.codes >= 0
    is_kept[promoter_genes(loci, table, min_distance, min_distance).index] = False
    if "masked" in signal.var:
        is_kept &= ~signal.var["masked"].astype("boolean").to_numpy(bool, na_value=False)
    if enhancers is not None:
        if not isinstance(enhancers, RegionSets):
            msg = '`enhancers` must be region sets. Wrap a table as `RegionSets({"name": table}, genome=...)`.'
            raise TypeError(msg)
        check_same_build(signal.genome(), enhancers.genome)
        is_kept &= overlapping(loci, Intervals.union([enhancers.intervals(name) for name in enhancers]))
    if among is not None and not len(table := table[table["gene"].isin(wanted := _data.as_names(among))]):
        msg = f"None of `among` ({examples(wanted)}) is in `genes`. Use the same kind of identifier."
        raise ValueError(msg)
    linked = flanking_genes(loci.take(is_kept), table, n_each_side)
    place = "distal" if enhancers is None else "distal and in an enhancer"
    _write(signal, key_added, linked.set_axis(np.flatnonzero(is_kept)[linked.index]), "link_enhancers", place)
    return data if copy else None


def _placed_genes(signal: _data.Modality, genes: pd.DataFrame, genome: str | None) -> pd.DataFrame:
    if not isinstance(genes, pd.DataFrame):
        msg = "`genes` must be a table. Read a file with `cisomics.io.read_gtf`, or use `cisomics.datasets.genes`."
        raise TypeError(msg)
    build = one_build({"the genes": genes.attrs.get("genome"), "`genome`": genome})
    signal.check_build_of_genes(build, "Overlaps across builds are chance: give both the same one, with `genome`.")
    table = standard_columns(genes)
    table = table[[check_column("`genes`", name, table.columns) for name in ("gene", "strand", *COORDINATES)]]
    if len(odd := table.loc[~table["strand"].isin(_STRANDS), "strand"].dropna().unique()):
        msg = f"`genes` has the strands {examples(odd)}. A gene's start needs '+' or '-', or 1 or -1."
        raise ValueError(msg)
    return table.dropna(subset=["gene", *COORDINATES]).astype({"gene": str})


def _write(signal: _data.Modality, key: str, linked: pd.Series, step: str, place: str) -> None:
    _data.check_key(signal.adata, key)
    if key in COORDINATES:
        msg = f"`key_added={key!r}` would overwrite the coordinates. Choose another key."
        raise ValueError(msg)
    if not len(linked):
        msg = f"No feature of {signal} is {place}. Check that the chromosomes are named alike, and the positions."
        raise ValueError(msg)
    signal.adata.var[key] = _data.storable(linked.astype(object).reindex(range(signal.adata.n_vars)).to_frame(key))[
        key
    ].array
    _data.record_step(signal.adata, step, f"linked {len(linked):,} features that are {place} to genes, in {key!r}")
