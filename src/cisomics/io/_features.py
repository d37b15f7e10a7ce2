"""The `.var` of a matrix: distinct names, genes and coordinates."""

from collections.abc import Mapping

import pandas as pd
from anndata import AnnData

from cisomics._genome import (
    COORDINATES,
    accessions,
    distinct_genes,
    genes_from_ids,
    plain_names,
    sites_from_ids,
    zero_based,
)
from cisomics._messages import examples, warn
from cisomics._types import TEXT
from cisomics.io._matrix_columns import position_column

_GENE_LEVEL = ("rna", "protein", "cna", "mutation", "methylation", "atac")
# The symbols that look like dates start with SEPT, MARCH, MARC, DEC, OCT, FEB, NOV and APR.
_MONTH = r"(?:mar|mrz|mär|sep|dec|dez|dic|oct|okt|feb|fév|nov|apr|avr|abr)"
_SPREADSHEET_DATE = (
    rf"(?i)\d\d?[-./ ] ?{_MONTH}[a-z]*\.?(?:[-./ ]\d{{2,4}})?|{_MONTH}t?[-/ ]\d\d?"
    r"|\d{4}-\d\d-\d\d(?:[ T][\d:]+)?|\d\d?[./-]\d\d?[./-]\d{2,4}"
)
_DAY_NUMBER = r"[34]\d{4}"  # what a date becomes when its cell is reformatted
_FEW = 0.05


def describe_features(columns: dict[str, pd.Series], n_rows: int, base: int | None) -> pd.DataFrame:
    """Put annotation columns in their stored form. Single positions become coordinates only where `base` is known."""
    var = pd.DataFrame(columns, index=pd.RangeIndex(n_rows))
    if "gene" in var:
        var["gene"] = distinct_genes(var["gene"])
    position = position_column(var.columns)
    if set(COORDINATES) <= set(var):
        var[COORDINATES] = zero_based(var["chromosome"], var["start"], var["end"], base or 0)
    elif "chromosome" in var and position and base is not None:
        var[COORDINATES] = zero_based(var["chromosome"], pd.to_numeric(var.pop(position).astype(object)), None, base)
    return var


def distinct_names(ids: pd.Series, subject: object) -> pd.Index:
    """Give repeated names a suffix, so that no row is lost or merged."""
    ids = ids.reset_index(drop=True)
    if (repeated := ids.duplicated()).any():
        warn(
            f"{subject} repeats feature names ({examples(ids[repeated].unique())}). All {repeated.sum()} "
            "repeats are kept, with '#2', '#3', ... added to their names."
        )
        ids = ids.mask(repeated, ids + "#" + (ids.groupby(ids).cumcount() + 1).astype(str))
    return pd.Index(ids, dtype=str).rename(None)


def with_genes(var: pd.DataFrame, subject: object) -> pd.DataFrame:
    """Add the genes of features whose names are more than a gene, and report genes that became dates."""
    names = plain_names(var.index)
    _warn_of_dates(names, subject)
    if "gene" in var:
        _warn_of_dates(pd.Series(var["gene"].cat.categories).astype(names.dtype), subject)
    elif (names != var.index).any() or names.str.contains("|", regex=False).any():
        var = var.assign(gene=genes_from_ids(names).astype("category"))
    return var


def _warn_of_dates(names: pd.Series, subject: object) -> None:
    is_date, is_day = names.str.fullmatch(_SPREADSHEET_DATE), names.str.fullmatch(_DAY_NUMBER)
    # Among Entrez IDs, five digits are a gene.
    if is_day.any() and names.str.fullmatch(r"\d+").sum() == is_day.sum() <= max(2, _FEW * len(names)):
        is_date |= is_day
    if len(dates := names[is_date].unique()):
        warn(
            f"{subject} has gene names that a spreadsheet turned into dates: {examples(dates, 30)}. "
            "They are neither guessed nor merged ('1-Mar' is MARCH1 or MARC1): restore them."
        )


def fill_genes(assays: Mapping[str, AnnData]) -> None:
    """Give every modality distinct feature names and a `gene` column, and modified residues their `site`."""
    for name, assay in assays.items():
        if assay.var_names.has_duplicates:
            assay.var_names = distinct_names(pd.Series(assay.var_names, dtype=TEXT), f"Modality {name!r}")
        if "gene" not in assay.var:
            assay.var["gene"] = genes_from_ids(plain_names(assay.var_names)).astype("category")
        elif name in _GENE_LEVEL:
            # A column's genes have to be spelled as those that come from names.
            given = pd.Series(assay.var["gene"], dtype=object).dropna().drop_duplicates()
            if (given != (genes := genes_from_ids(given.astype(TEXT)))).any():
                assay.var["gene"] = pd.Categorical(assay.var["gene"].astype(object).map(genes.set_axis(given)))
    gene_level = [assay.var["gene"] for name, assay in assays.items() if name in _GENE_LEVEL]
    for name in assays.keys() - set(_GENE_LEVEL):
        _fill_sites(name, assays[name], gene_level)


def _fill_sites(name: str, assay: AnnData, gene_level: list[pd.Series]) -> None:
    ids, given = plain_names(assay.var_names), assay.var["gene"].astype(object)
    parts = sites_from_ids(ids)
    if parts["site"].isna().all():
        return
    # A gene that is just the ID again came from no column.
    genes = given.where(given.notna() & (given != genes_from_ids(ids)), parts["gene"])
    # An accession serves as the gene only where the other assays go by accessions too.
    numbers = accessions(ids).astype(object)
    if any(numbers.dropna().isin(own).any() for own in gene_level):
        genes = genes.where(genes.notna(), numbers)
    assay.var["gene"] = genes.astype("category")
    if "site" not in assay.var:
        assay.var["site"] = parts["site"].astype("category")
    if genes.isna().any():
        warn(
            f"{genes.isna().sum():,} of the {len(genes):,} sites of modality {name!r} have no gene symbol "
            f"({examples(ids[genes.isna()])}). They need a map from accessions to genes: see `cisomics.pp.annotate`."
        )
