"""Several assays and a clinical table as one MuData."""

import warnings
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from anndata import AnnData, read_h5ad
from mudata import MuData

from cisomics import _data
from cisomics._genome import canonical_build, genes_from_ids
from cisomics._messages import examples, logger, suggest, warn
from cisomics.io._matrix import read_matrix
from cisomics.io._samples import read_samples
from cisomics.io._table import FilePath

_GENE_LEVEL = ("rna", "protein", "cna", "mutation", "methylation", "atac")
_GIVEN_TYPE = "sample_type_given"
_NUMBERS_AS_OBJECTS = ("integer", "floating", "mixed-integer-float")
_TCGA_SAMPLE_CODE = r"^TCGA[-.]\w\w[-.]\w{4}[-.]([012])\d"
_TCGA_TYPES = {"0": "tumor", "1": "normal", "2": "control"}


def cohort(
    modalities: Mapping[str, FilePath | AnnData],
    *,
    samples: FilePath | pd.DataFrame | None = None,
    sample_type: str | None = None,
    genome: str | None = None,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
) -> MuData:
    """Assemble a cohort. Modalities keep their own samples, which are matched by exact name.

    Parameters
    ----------
    modalities
        For each name (`methylation`, `rna`, `protein`, `phospho`, `cna`, `mutation`, `atac`, or any other), a table
        for :func:`read_matrix`, an `.h5ad` file, or an AnnData, which is copied.
    samples
        A clinical table for :func:`read_samples`, or a DataFrame indexed by sample.
    sample_type
        Its column that tells tumours from normals. By default one named `sample_type`; failing that, TCGA barcodes.
    genome
        The build of the features' coordinates.
    encoding, sep, decimal
        As for :func:`read_matrix`; they apply to every text file.

    Returns
    -------
    The cohort, with the clinical table in `.obs` and `sample_type` spelled `tumor`, `normal` or `control` (labels
    that this replaces move to `sample_type_given`). Every modality has `.var["gene"]`: a site such as `AKT1-S473`
    gets its gene.

    Examples
    --------
    >>> import cisomics as co, numpy as np, pandas as pd
    >>> from anndata import AnnData
    >>> sites = AnnData(pd.DataFrame(np.eye(2), index=["S1", "S2"], columns=["AKT1-S473", "NKX2-1-T12"]))
    >>> co.io.cohort({"phospho": sites})["phospho"].var["gene"].tolist()
    ['AKT1', 'NKX2-1']
    """
    if not isinstance(modalities, Mapping) or not modalities or any("/" in name for name in modalities):
        msg = 'Pass a mapping from modality names (without "/") to files or AnnData, such as {"rna": "rna.tsv"}.'
        raise ValueError(msg)
    if samples is not None and not isinstance(samples, pd.DataFrame):
        samples = read_samples(samples, encoding=encoding, sep=sep, decimal=decimal)
    assays = {}
    for name, source in modalities.items():
        if isinstance(source, AnnData):
            assays[name] = source.to_memory(copy=True)
        elif Path(source).suffix == ".h5ad":
            assays[name] = read_h5ad(Path(source).expanduser())
        else:
            assays[name] = read_matrix(source, encoding=encoding, sep=sep, decimal=decimal)
        _fill_genes(name, assays[name])
    _check_samples(assays)
    build = _one_build(assays, genome)

    with warnings.catch_warnings():
        # mudata warns that genes recur across modalities, which is the point here, and of its own changing defaults.
        warnings.simplefilter("ignore")
        mdata = MuData(assays)
    mdata.obs = _sample_columns(samples, sample_type, mdata.obs_names)
    if build is not None:
        mdata.uns["genome"] = build
    for name, assay in assays.items():
        logger.info("Modality %r: %d of the %d samples, %d features.", name, assay.n_obs, mdata.n_obs, assay.n_vars)
    return mdata


def _fill_genes(name: str, assay: AnnData) -> None:
    # read_matrix copies repeated names into `gene` as they are, and those may be site IDs too.
    given = assay.var["gene"].astype(object) if "gene" in assay.var else None
    if given is None or (given.to_numpy() == assay.var_names.str.replace(r"#\d+$", "", regex=True)).all():
        ids = assay.var_names if given is None else pd.Index(given)
        assay.var["gene"] = pd.Categorical(genes_from_ids(ids, sites=name not in _GENE_LEVEL))


def _check_samples(assays: Mapping[str, AnnData]) -> None:
    for name, assay in assays.items():
        _data.check_unique_samples(assay.obs_names, f"modality {name!r}")
        others = [other.obs_names for key, other in assays.items() if key != name]
        if others and not any(assay.obs_names.isin(names).any() for names in others):
            msg = (
                f"There are no shared samples between modality {name!r} ({examples(assay.obs_names)}) and the others "
                f"({examples(others[0])}). Spell the names the same way, and check that samples are the columns."
            )
            raise ValueError(msg)


def _one_build(assays: Mapping[str, AnnData], genome: str | None) -> str | None:
    stated = {f"modality {name!r}": assay.uns.get("genome") for name, assay in assays.items()} | {"`genome`": genome}
    builds = {place: canonical_build(build) for place, build in stated.items() if build is not None}
    if len(set(builds.values())) > 1:
        listed = ", ".join(f"{place} is {build}" for place, build in builds.items())
        msg = f"The genome builds differ: {listed}. Lift the coordinates over to one build."
        raise ValueError(msg)
    return canonical_build(genome)


def _sample_columns(table: pd.DataFrame | None, type_column: str | None, names: pd.Index) -> pd.DataFrame:
    """Align the clinical table with the cohort, in types that can be saved, and settle `sample_type`."""
    table = pd.DataFrame(index=names) if table is None else _matched(table, names)
    if type_column is None:
        named_so = table.columns[table.columns.str.fullmatch(r"(?i)sample.?type")] if table.shape[1] else []
        type_column = _data.SAMPLE_TYPE if _data.SAMPLE_TYPE in table else next(iter(named_so), None)
    elif type_column not in table:
        msg = f"The samples table has no column {type_column!r}. {suggest(type_column, table.columns)}"
        raise KeyError(msg)
    from_barcodes = pd.Series(names, index=names).str.extract(_TCGA_SAMPLE_CODE, expand=False).map(_TCGA_TYPES)
    types = from_barcodes.astype(object)
    if type_column is not None:
        stated = _data.normalise_sample_types(table[type_column])
        types = stated.where(stated.notna(), types)
    given = table.get(_data.SAMPLE_TYPE, types).astype(object)
    if (given.notna() & (given != types)).any():
        table = table.rename(columns={_data.SAMPLE_TYPE: _GIVEN_TYPE})
    if types.notna().any():
        # Without the copy, pandas warns that a wide table is fragmented.
        table = table.copy().assign(**{_data.SAMPLE_TYPE: types})
    # HDF5 and Zarr read "/" as a folder.
    table = table.rename(columns=lambda name: name.replace("/", "_"))
    if table.columns.has_duplicates:
        msg = f"Columns {examples(table.columns[table.columns.duplicated()])} of the samples table are repeated."
        raise ValueError(msg)
    return _data.storable(table)


def _matched(table: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    table = table.set_axis(table.index.astype(str)).rename(columns=str)
    if not table.index.isin(names).any():
        naming = [label for label, column in table.items() if column.isin(names).any()]
        if len(naming) == 1:
            logger.info("Samples are named by column %r of the samples table.", naming[0])
            table = table.dropna(subset=naming).set_index(naming[0])
    _data.check_unique_samples(table.index, "the samples table")
    absent = names[~names.isin(table.index)]
    if len(absent) == len(names):
        msg = (
            f"There are no shared samples between the samples table ({examples(table.index)}) and the modalities "
            f"({examples(names)}). Its index, or exactly one column, has to name the samples as the matrices do."
        )
        raise ValueError(msg)
    if len(absent):
        warn(f"{len(absent)} of {len(names)} samples have no row in the samples table: {examples(absent)}.")
    aligned = table.reindex(names)
    for name, column in aligned.items():
        if column.dtype == object and pd.api.types.infer_dtype(column) == "boolean":
            aligned[name] = column.astype("boolean")
        elif column.dtype.kind in "mM":
            aligned[name] = column.astype(str).where(column.notna())
        elif isinstance(column.dtype, pd.Float64Dtype) or pd.api.types.infer_dtype(column) in _NUMBERS_AS_OBJECTS:
            aligned[name] = column if column.dtype.kind == "i" else column.to_numpy(float, na_value=float("nan"))
    return aligned
