"""Matrices of features x samples."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from anndata import AnnData, read_h5ad
from numpy.typing import DTypeLike

from cisomics import _data
from cisomics._blocks import count_workers, is_lazy, run
from cisomics._genome import COORDINATES, Intervals, locus_names
from cisomics._types import TEXT
from cisomics.io import _bisulfite, _gdc
from cisomics.io._assay import Assay, join_samples
from cisomics.io._cells import MISSING, label_column, number_column, text_column
from cisomics.io._features import describe_features, distinct_names, with_genes
from cisomics.io._lazy import read_lazy
from cisomics.io._matrix_layouts import Layout, find_layout
from cisomics.io._open import open_table
from cisomics.io._paths import FilePath, as_paths, damaged, data_file
from cisomics.io._samples import summary_rows
from cisomics.io._source import Dialect
from cisomics.io._table import Table

_ENDS = ("start", "end")

# Stores a slab of samples x features on disk, and returns a Dask array of it.
SetAside = Callable[[np.ndarray], Any]


def read_matrix(
    path: FilePath | Iterable[FilePath],
    *,
    encoding: str = "utf-8",
    sep: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    annotations: Sequence[str] = (),
    base: int | None = None,
    data_type: str | None = None,
    dtype: DTypeLike = np.float64,
) -> AnnData:
    r"""Read a table with a row for each feature and a column for each sample.

    Plain tables, R's, Xena's, Firehose's, GEO series matrices, GISTIC, cBioPortal, LinkedOmics, PDC, GCT and GDC's
    files are told apart by their content. Columns named `gene`, `chromosome`, `start`, `end` and the like describe
    the features, and go to `.var`.

    Parameters
    ----------
    path
        A text file (which may be `.gz`, `.bz2`, `.zst` or `.zip`), a workbook, or a Parquet or `.h5ad` file. Or a GDC
        download folder, or calls for :func:`read_bisulfite`. Several files are joined on the features they share.
        A `.zarr` folder is opened by :func:`read_lazy`.
    encoding
        The text encoding, such as `"cp1252"` for many files from Windows.
    sep
        The separator, if it is not a tab, comma, semicolon or space.
    decimal
        The decimal mark, if it is not a point (or a comma in a file separated by semicolons).
    sheet
        The sheet of a workbook that has several tables.
    annotations
        Further columns that describe features.
    base
        Whether positions count from 0 or 1, where the layout does not say. By default `start` counts from 0, as in
        BED, and a column such as `position` is not used.
    data_type
        Part of the `Data Type` to read, from a GDC download that has several.
    dtype
        `"float32"` halves the memory, and COCOA's time.

    Returns
    -------
    Samples x features, with NaN for missing values. `.obs` has what the file says of its samples, and `uns["genome"]`
    the build where the layout fixes it. GDC's expression is TPM, with `layers["counts"]`; PDC's is `Log Ratio`, with
    `layers["unshared"]`. Joined files have `obs["file"]`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("beta.csv").write_text("probe,gene,S1,S2\ncg01,MGMT,0.1,0.8\ncg02,MLH1,0.5,NA\n")
    >>> beta = co.io.read_matrix("beta.csv")
    >>> beta.X.tolist(), beta.var["gene"].tolist()
    ([[0.1, 0.5], [0.8, nan]], ['MGMT', 'MLH1'])
    """
    return read_tables(
        as_paths(path), Dialect(encoding, sep, decimal, sheet), annotations, base, data_type, np.dtype(dtype)
    )


def read_tables(
    paths: list[Path],
    dialect: Dialect,
    annotations: Sequence[str],
    base: int | None,
    data_type: str | None,
    dtype: np.dtype,
    *,
    set_aside: SetAside | None = None,
) -> AnnData:
    """Read as `read_matrix` does. With `set_aside`, the matrices of tables are Dask arrays."""
    if len(paths) == 1 and paths[0].suffix == ".zarr":
        if not isinstance(stored := read_lazy(paths[0]), AnnData):
            msg = f"{paths[0]} is a whole cohort. Open it with `cisomics.io.read_lazy`."
            raise ValueError(msg)
        return stored
    if len(paths) == 1 and paths[0].suffix == ".h5ad":
        try:
            return read_h5ad(data_file(paths[0]))
        except (KeyError, OSError) as error:
            raise (error if isinstance(error, FileNotFoundError) else damaged(paths[0], error)) from None
    records = _gdc.find_records(paths[0], dialect, data_type) if len(paths) == 1 else None
    files = paths if records is None else list(records.pop("path"))
    first = None if files[0].is_dir() else open_table(files[0], dialect)
    if first is None or (records is None and _bisulfite.holds_calls(first)):
        spelling: dict[str, Any] = {name: getattr(dialect, name) for name in ("encoding", "sep", "decimal")}
        return _bisulfite.read_bisulfite(paths, base=base, dtype=dtype, **spelling)

    def read(file: Path) -> Assay:
        table = first if file == files[0] else open_table(file, dialect)
        return _read_assay(table, find_layout(table, annotations), base, dtype, set_aside if records is None else None)

    assays = list(run(read, files, n_jobs=count_workers(None), label="Reading files"))
    assay = join_samples(assays) if records is None else _gdc.join_download(assays, records)
    var = _data.storable(with_genes(assay.var, paths[0]))
    uns = {} if assay.genome is None else {"genome": assay.genome}
    return AnnData(assay.matrix, obs=_data.savable_columns(assay.obs), var=var, uns=uns, layers=assay.layers)


def _read_assay(table: Table, layout: Layout, base: int | None, dtype: np.dtype, set_aside: SetAside | None) -> Assay:
    described, slabs = _parse(table, layout, dtype, set_aside)
    if layout.n_features not in (None, len(described)):
        msg = f"{table.path} declares {layout.n_features:,} rows, but has {len(described):,}. It may be cut off."
        raise ValueError(msg)
    columns = {name: _annotation(described, column, name) for column, name in layout.annotations.items()}
    var = describe_features(columns, len(described), base if layout.base is None else layout.base)
    if set(COORDINATES) <= set(var):
        place = partial(table.place_of_row, layout.rows)
        Intervals.from_table(var, source=str(table.path), name_row=place, allow_unplaced=True)
    ids = _feature_ids(table, layout, described, var)
    kept = ~summary_rows(ids, table).to_numpy(bool)
    var = var.loc[kept].set_axis(distinct_names(ids[kept], table.path))

    matrix, *layers = (_joined(own, kept) for own in slabs)
    index = pd.Index([name for name in layout.samples.values() if name], dtype=str)
    obs = pd.DataFrame(index=index) if layout.obs is None else layout.obs.reindex(index)
    return Assay(table.path, matrix, dict(zip(layout.layers, layers, strict=True)), obs, var, layout.genome)


def _parse(
    table: Table, layout: Layout, dtype: np.dtype, set_aside: SetAside | None
) -> tuple[pa.Table, list[list[np.ndarray]]]:
    """Return the columns that describe features, and the matrix and each layer as slabs of samples x features."""
    described = {layout.id_column or 0: pa.string()}
    described |= {column: pa.float64() if name in _ENDS else pa.string() for column, name in layout.annotations.items()}
    unnamed = [column for column, name in layout.samples.items() if not name]
    matrices = [[column for column, name in layout.samples.items() if name], *layout.layers.values()]
    numbers = dict.fromkeys(chain(unnamed, *matrices), pa.float32() if dtype == np.float32 else pa.float64())

    def split(part: pa.Table) -> tuple[pa.Table, list[np.ndarray]]:
        if filled := [column for column in unnamed if part[str(column)].null_count < len(part)]:
            msg = f"{table.path}, line {layout.rows.after_line}: column {filled[0] + 1} has values but no sample name."
            raise ValueError(msg)
        slabs = [np.empty((len(columns), len(part)), dtype) for columns in matrices]
        for slab, columns in zip(slabs, matrices, strict=True):
            for row, column in enumerate(columns):
                slab[row] = number_column(part, column)
        return part.select(list(map(str, described))), list(map(set_aside, slabs)) if set_aside else slabs

    parsed = table.read_in_parts(layout.rows, described | numbers, is_held=set_aside is None)
    parts = list(run(split, parsed, n_jobs=1, label="Arranging"))
    return pa.concat_tables(own for own, _ in parts), [[slabs[i] for _, slabs in parts] for i in range(len(matrices))]


def _annotation(parsed: pa.Table, column: int, name: str) -> pd.Series:
    if name in _ENDS:
        return pd.Series(number_column(parsed, column))
    return text_column(parsed, column) if name == "strand" else label_column(parsed, column)


def _feature_ids(table: Table, layout: Layout, parsed: pa.Table, var: pd.DataFrame) -> pd.Series:
    if layout.id_column is None:
        if not set(COORDINATES) <= set(var):
            msg = f"{table.path} names features by a position, which may count from 0 or from 1. Say which with `base`."
            raise ValueError(msg)
        ids = locus_names(var).fillna("")
    else:
        ids = text_column(parsed, layout.id_column)
    if len(entrez := var.filter(like="entrez").columns) and (no_symbol := ids.isin(MISSING)).any():
        if "gene" not in var:
            var["gene"] = ids.mask(no_symbol).astype("category")
        ids = ids.mask(no_symbol, var[entrez[0]].astype(TEXT).fillna("?"))
    if (unnamed := ids == "").any():
        msg = f"{table.place_of_row(layout.rows, int(unnamed.argmax()))}: the row has values but no feature name."
        raise ValueError(msg)
    return ids


def _joined(slabs: list[np.ndarray], kept: np.ndarray) -> np.ndarray:
    """Empty the slabs into one matrix, so that the two are never held whole at once."""
    bounds = np.cumsum([0, *(slab.shape[1] for slab in slabs)])
    if is_lazy(slabs[0]):
        shares = zip(slabs, np.split(kept, bounds[1:-1]), strict=True)
        return np.concatenate([slab if own.all() else slab[:, own] for slab, own in shares], axis=1)
    matrix = np.empty((len(slabs[0]), kept.sum()), slabs[0].dtype)

    def move(place: int) -> None:
        own, start = kept[bounds[place] : bounds[place + 1]], kept[: bounds[place]].sum()
        matrix[:, start : start + own.sum()] = slabs[place] if own.all() else slabs[place][:, own]
        slabs[place] = matrix[:0]

    deque(run(move, range(len(slabs)), n_jobs=count_workers(None), label="Arranging"), maxlen=0)
    return matrix
