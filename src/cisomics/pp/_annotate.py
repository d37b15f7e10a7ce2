"""Giving features their coordinates and genes."""

from typing import Any

import numpy as np
import pandas as pd

from cisomics import _data
from cisomics._genome import (
    COORDINATES,
    PROBE_ID,
    Intervals,
    accessions,
    canonical_build,
    check_positions_fit,
    coordinate_columns,
    distinct_genes,
    gene_links,
    loci_from_names,
    one_build,
    plain_names,
    probe_names,
)
from cisomics._genome.promoters import promoter_genes
from cisomics._messages import check_count, examples, warn

_FEW = 0.5
_NAMES_TO_LOOK_AT = 100_000


def annotate(
    data: _data.Data,
    annotation: pd.DataFrame | None = None,
    *,
    mod: str = "methylation",
    genome: str | None = None,
    base: int | None = None,
    promoter: tuple[int, int] = (2000, 500),
    copy: bool = False,
) -> _data.Data | None:
    """Give features their coordinates, genes and genome build.

    Features are looked up in the annotation by name (with or without EPICv2's suffix), then by accession (without its
    version), then by gene. CpGs and peaks that have coordinates take, from a table of genes, those in whose promoter
    they lie. Without an annotation, coordinates are read off names such as `chr1:100-200`.

    Parameters
    ----------
    data, mod, copy
        As for :func:`to_beta`.
    annotation
        From :func:`cisomics.io.read_manifest`, :func:`cisomics.io.read_gtf` or :func:`cisomics.datasets.genes`. Or any
        table indexed by feature or accession, with a `gene` column or zero-based, half-open coordinates.
    genome
        The build of the new coordinates, where the annotation does not name it. Given, it also allows them to replace
        the modality's coordinates of another build.
    base
        Whether positions in names count from 0 (the default for ranges) or 1.
    promoter
        Bases upstream and downstream of a gene's first base.

    Returns
    -------
    `None`, or the copy. The annotation's columns go to `.var`, and the build to `uns["genome"]`. A feature that the
    annotation lacks keeps its gene, but gets no coordinates, so that two builds never mix.

    Examples
    --------
    >>> import cisomics as co, numpy as np, pandas as pd
    >>> from anndata import AnnData
    >>> peaks = AnnData(pd.DataFrame(np.eye(2), index=["S1", "S2"], columns=["chr1:100-600", "chrX_5000_5500"]))
    >>> co.pp.annotate(peaks, genome="GRCh38")
    >>> peaks.var["start"].tolist(), peaks.uns["genome"]
    ([100, 5000], 'hg38')
    """
    if annotation is not None and not isinstance(annotation, pd.DataFrame):
        msg = "`annotation` must be a table. Read a file with `cisomics.io.read_manifest` or `cisomics.io.read_gtf`."
        raise TypeError(msg)
    data = _data.editable(data, copy=copy)
    signal = _data.modality(data, mod)
    attributes = {} if annotation is None else annotation.attrs
    build = one_build({"the annotation": attributes.get("genome"), "`genome`": genome})
    if annotation is None:
        columns, summary = _from_names(signal, base)
    elif _has_own_loci(signal, table := standard_columns(annotation)):
        columns, summary = _from_promoters(signal, table, build, promoter)
    else:
        columns, summary = _looked_up(signal, table)

    var = signal.var.assign(**{name: values.array for name, values in _data.storable(columns).items()})
    if "start" in columns:
        build = _new_build(signal, build, is_stated=genome is not None, is_renaming=annotation is None)
        loci = Intervals.from_table(var, source="The annotation", allow_unplaced=True)
        check_positions_fit([loci], build, f"The annotation of {signal}")
        summary += f"; {(loci.codes < 0).sum():,} have no position{f' on {build}' if build else ''}"
    if "gene" in columns:
        summary += f"; {var['gene'].isna().sum():,} have no gene"
    signal.adata.var = var
    if "start" in columns and build is not None:
        signal.adata.uns["genome"] = build
        _data.label_genome(data, build, is_stated=False)
    _data.record_step(signal.adata, "annotate", summary)
    return data if copy else None


def standard_columns(annotation: pd.DataFrame) -> pd.DataFrame:
    """Spell the columns of coordinates, genes and strands as `.var` does."""
    table = pd.DataFrame(annotation).set_axis(annotation.index.astype(str))
    names = {column: field for field, column in coordinate_columns(table.columns).items()}
    table = table.rename(
        columns=lambda name: names.get(
            name, str(name).lower() if str(name).lower() in ("gene", "strand") else str(name)
        )
    )
    if "start" in table:
        Intervals.from_table(table, source="The annotation", allow_unplaced=True)
    return table


def _from_names(signal: _data.Modality, base: int | None) -> tuple[pd.DataFrame, str]:
    loci = loci_from_names(signal.adata.var_names, base)
    if loci["start"].isna().all():
        msg = (
            f"The features of {signal} ({examples(loci.index)}) are not named like 'chr1:100-200'. "
            "Pass an annotation, from `cisomics.io.read_manifest` or `cisomics.io.read_gtf`."
        )
        raise ValueError(msg)
    return loci, f"read coordinates off {len(loci):,} names"


def _has_own_loci(signal: _data.Modality, table: pd.DataFrame) -> bool:
    """Say whether these are placed CpGs or peaks, and the annotation is one of genes."""
    is_of_genes = {"gene", "strand", *COORDINATES} <= set(table) and (table["gene"] == table.index).mean() > _FEW
    if not is_of_genes:
        return False
    names = plain_names(signal.adata.var_names[:: 1 + signal.adata.n_vars // _NAMES_TO_LOOK_AT])
    are_genes = names.isin(table.index).any() or accessions(names).notna().any() or "site" in signal.var
    return bool(not are_genes and (names.str.fullmatch(PROBE_ID).any() or "start" in signal.var))


def _from_promoters(
    signal: _data.Modality, genes: pd.DataFrame, build: str | None, promoter: tuple[int, int]
) -> tuple[pd.DataFrame, str]:
    for distance in promoter:
        check_count("promoter", distance, 0)
    loci = signal.loci()
    signal.check_build_of_genes(build, "Overlaps across builds are chance: give both the same one, with `genome`.")
    linked = promoter_genes(loci, genes, *promoter).reindex(range(len(loci)))
    return linked.to_frame("gene"), f"linked features to promoters, from {promoter[0]:,} bases upstream"


def _looked_up(signal: _data.Modality, table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    names = plain_names(signal.adata.var_names)
    rows, by_gene = _find_rows(signal, names, table)
    if (rows < 0).all():
        msg = (
            f"The annotation ({examples(table.index)}) has none of the features of {signal} ({examples(names)}). "
            "Use the manifest of this array, or genes with the same kind of identifier."
        )
        raise ValueError(msg)
    if (rows >= 0).mean() < _FEW:
        warn(f"The annotation lacks most features of {signal}: {examples(names[rows < 0])}. Is it the right one?")
    flags: dict[Any, str] = dict.fromkeys(table.select_dtypes("bool"), "boolean")
    columns = table.drop(columns="name", errors="ignore").astype(flags).reset_index(drop=True).reindex(rows)
    # Where a second annotation lacks a feature, what the first gave stays.
    for name in columns.columns.intersection(signal.var.columns).difference(COORDINATES):
        own = signal.var[name].astype(object).to_numpy()
        if name == "gene":
            is_bare_id = (own == names.to_numpy(object)) & ((rows < 0) & names.str.fullmatch(PROBE_ID)).to_numpy(bool)
            own = np.where(is_bare_id, None, own)
        stays = (rows < 0) | (by_gene & (name == "gene"))
        columns[name] = pd.Series(np.where(stays, own, columns[name].astype(object)), columns.index, object)
        columns[name] = columns[name].astype(flags[name]) if name in flags else columns[name].infer_objects()
    if "gene" in columns:
        columns["gene"] = distinct_genes(columns["gene"])
    return columns, f"found {(rows >= 0).sum():,} of {len(rows):,} features in the annotation"


def _find_rows(signal: _data.Modality, names: pd.Series, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return each feature's row, or -1, and whether it was found by its (first) gene."""
    index = plain_names(table.index)
    genes = gene_links(signal.var).drop_duplicates("position").set_index("position")["gene"].reindex(range(len(names)))
    genes = genes.astype(names.dtype)
    numbers = accessions(index).where(pd.notna, table.get("ensembl_id"))
    attempts = [
        (names, index),
        (probe_names(names), probe_names(index)),
        (accessions(names), numbers),
        (accessions(genes), numbers),
        (genes, index),
    ]
    rows = np.full(len(names), -1)
    for own, keys in attempts:
        by_gene = rows < 0
        is_key = (keys.notna() & ~keys.duplicated()).to_numpy()
        places = pd.Index(keys[is_key].to_numpy(object)).get_indexer(own[rows < 0].to_numpy(object))
        rows[rows < 0] = np.r_[np.flatnonzero(is_key), -1][places]
    return rows, by_gene


def _new_build(signal: _data.Modality, build: str | None, *, is_stated: bool, is_renaming: bool) -> str | None:
    """Settle the build of new coordinates, and refuse one that the cohort's contradicts."""
    own, had_loci = canonical_build(signal.adata.uns.get("genome")), "start" in signal.var
    if build is None and had_loci and not is_renaming and signal.genome():
        msg = (
            f"The genome build of {signal} is {signal.genome()}, but that of the annotation is unknown. Pass `genome`."
        )
        raise ValueError(msg)
    others = {} if signal.parent is None else {name: m for name, m in signal.parent.mod.items() if name != signal.name}
    stated = {f"modality {name!r}": other.uns.get("genome") for name, other in others.items()}
    # A MuData's label that merely repeats this modality's is replaced along with it.
    is_replaced = is_stated and had_loci and own is not None and not any("start" in m.var for m in others.values())
    if not is_replaced:
        stated |= {str(signal): own, "the cohort": signal.holders()[-1].uns.get("genome")}
    return one_build({"the annotation": build} | stated)
