"""Several assays and clinical tables as one MuData."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from numpy.typing import DTypeLike

from cisomics import _data
from cisomics._blocks import is_lazy
from cisomics._genome import one_build
from cisomics._messages import check_choice, check_column, examples, logger
from cisomics.io import _clinical, _gdc
from cisomics.io._features import fill_genes
from cisomics.io._matching import match_names
from cisomics.io._matrix import read_matrix
from cisomics.io._paths import FilePath
from cisomics.io._replicates import Replicates, renamed
from cisomics.io._samples import read_samples, read_texts
from cisomics.io._source import Dialect

Samples: TypeAlias = FilePath | pd.DataFrame


def cohort(
    modalities: Mapping[str, FilePath | Iterable[FilePath] | AnnData],
    *,
    samples: Samples | Sequence[Samples] | None = None,
    sample_type: str | None = None,
    index_column: str | None = None,
    aliases: Mapping[str, str] | pd.Series | FilePath | None = None,
    replicates: Replicates = "firehose",
    genome: str | None = None,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    base: int | None = None,
    dtype: DTypeLike = np.float64,
) -> MuData:
    """Assemble a cohort, and match its samples across assays.

    Names match up to letter case and R's dots, and TCGA barcodes on their first 15 characters. A patient's clinical
    row goes to all of that patient's samples; a patient's assay goes to the tumour. Names that already agree stay as
    they are. :func:`cisomics.get.sample_matching` lists what was done, and :func:`cisomics.pl.sample_overlap` draws it.

    Parameters
    ----------
    modalities
        For each name (`methylation`, `rna`, `protein`, `phospho`, `cna`, `mutation`, `atac`, or any other), anything
        that :func:`read_matrix` reads, or an AnnData, which is copied.
    samples
        A clinical table for :func:`read_samples` or a DataFrame, by sample or by patient; or several.
    sample_type
        The column that tells tumours from normals. By default one named so, or one that holds just such labels;
        failing that, TCGA barcodes or suffixes such as `.N`.
    index_column
        As for :func:`read_samples`.
    aliases
        Other names for samples, such as the case of each aliquot: a mapping, or a table of old and new names.
    replicates
        For aliquots of one sample in one assay. `"firehose"` keeps the best analyte, then the last barcode in sort
        order; `"mean"` averages them; `"keep"` leaves them as separate samples.
    genome
        The build of the features' coordinates.
    encoding, sep, decimal, sheet, base, dtype
        As for :func:`read_matrix`; they apply to every file.

    Returns
    -------
    The cohort. `.obs` has the clinical columns and, where known, `patient`, TCGA's `sample_code`, and `sample_type`,
    spelled `tumor`, `normal` or `control` (labels that this replaces move to `sample_type_given`). Every modality has
    `.var["gene"]`: a site such as `AKT1-S473` gets its gene, and its residues in `site`.

    Examples
    --------
    >>> import cisomics as co, numpy as np, pandas as pd
    >>> from anndata import AnnData
    >>> sites = AnnData(pd.DataFrame(np.eye(2), index=["P1", "P1.N"], columns=["AKT1-S473", "NKX2-1-T12"]))
    >>> mdata = co.io.cohort({"phospho": sites})
    >>> mdata["phospho"].var["gene"].tolist(), mdata.obs["sample_type"].tolist()
    (['AKT1', 'NKX2-1'], ['tumor', 'normal'])
    """
    if not isinstance(modalities, Mapping) or not modalities or any("/" in name for name in modalities):
        msg = (
            'Pass a mapping from modality names (without "/") to files or AnnData, such as {"rna": "rna.tsv"}. '
            "For a cBioPortal study, use `cisomics.io.read_cbioportal`."
        )
        raise ValueError(msg)
    check_choice("replicates", replicates, ("firehose", "mean", "keep"))
    dialect = Dialect(encoding, sep, decimal, sheet)
    listed = [] if samples is None else [samples] if isinstance(samples, str | PathLike | pd.DataFrame) else samples
    tables = [
        table if isinstance(table, pd.DataFrame) else read_samples(table, index_column=index_column, **asdict(dialect))
        for table in listed
    ]
    new_names = _read_aliases(aliases, dialect)
    options = asdict(dialect) | {"base": base, "dtype": dtype}
    assays = {name: _read_assay(name, source, options) for name, source in modalities.items()}
    fill_genes(assays)
    builds = {f"modality {name!r}": assay.uns.get("genome") for name, assay in assays.items()}
    build = one_build(builds | {"`genome`": genome})

    given = pd.Index([new_names.get(name, name) for assay in assays.values() for name in assay.obs_names])
    tables = [_clinical.indexed_by_sample(table, given.append(pd.Index(list(new_names)))) for table in tables]
    sources = [*(pd.DataFrame(assay.obs) for assay in assays.values()), *tables]
    if sample_type is not None:
        check_column("The samples table", sample_type, [label for source in sources for label in source.columns])
    stated = [_clinical.statements(source, sample_type) for source in sources]
    names = match_names(stated, len(assays), new_names, keep_replicates=replicates == "keep")
    reports = []
    for place, name in enumerate(assays):
        assays[name], report = renamed(name, assays[name], names[names["source"] == place], replicates)
        reports.append(report)
    _check_shared_samples(assays)

    mdata = _data.combine(assays)
    report = pd.concat(reports, ignore_index=True)
    mdata.obs = _clinical.sample_columns(tables, names.drop(report.index[report["fate"] == "dropped"]), mdata.obs_names)
    mdata.uns[_data.MATCHING] = _data.storable(report[["modality", "given", "sample", "how", "fate"]])
    if build is not None:
        _data.label_genome(mdata, build, is_stated=genome is not None)
    for name in assays:
        _data.check_assay(_data.modality(mdata, name))
        _log_matches(name, report)
    return mdata


def _read_assay(name: str, source: Any, options: dict[str, Any]) -> AnnData:
    if isinstance(source, AnnData):
        assay = source.copy() if is_lazy(source.X) else source.to_memory(copy=True)
    elif isinstance(source, str | PathLike | list | tuple):
        assay = read_matrix(source, data_type=_gdc.DATA_TYPES.get(name), **options)
    else:
        msg = f"Modality {name!r} is a {type(source).__name__}. Pass a path, a list of paths, or an AnnData."
        raise TypeError(msg)
    _data.check_unique_samples(assay.obs_names, f"modality {name!r}")
    return assay


def _read_aliases(aliases: Mapping[str, str] | pd.Series | FilePath | None, dialect: Dialect) -> dict[str, str]:
    if isinstance(aliases, str | PathLike):
        table = read_texts(aliases, dialect).drop_duplicates()
        if table.shape[1] != 2:
            msg = f"{aliases} has {table.shape[1]} columns. Aliases need two, under a header: the old name and the new."
            raise ValueError(msg)
        aliases = table.set_index(table.columns[0]).iloc[:, 0]
    pairs = pd.Series({} if aliases is None else aliases, dtype=object).dropna()
    _data.check_unique_samples(pairs.index, "the aliases")
    return {str(old): str(new) for old, new in pairs.items() if new != ""}


def _check_shared_samples(assays: Mapping[str, AnnData]) -> None:
    for name, assay in assays.items():
        others = [other.obs_names for key, other in assays.items() if key != name]
        if others and not any(assay.obs_names.isin(names).any() for names in others):
            msg = (
                f"There are no shared samples between modality {name!r} ({examples(assay.obs_names)}) and the others "
                f"({examples(others[0])}). If they use other names for the same samples, pass `aliases`."
            )
            raise ValueError(msg)


def _log_matches(name: str, report: pd.DataFrame) -> None:
    own, others = report[report["modality"] == name], report[report["modality"] != name]
    samples = own["sample"].drop_duplicates()
    matched = samples.isin(others["sample"]).sum()
    renaming = own.loc[own["how"] != "same name", "how"].value_counts()
    logger.info(
        "Modality %r: %d samples, %d matched in other modalities and %d not; %d replicates merged or dropped%s.",
        *(name, len(samples), matched, len(samples) - matched, len(own) - len(samples)),
        "".join(f"; {count} renamed by {how}" for how, count in renaming.items()),
    )
