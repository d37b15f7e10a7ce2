"""Tables of any size, converted to Zarr."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from anndata import AnnData, settings
from anndata.io import write_elem
from numpy.typing import DTypeLike

from cisomics._blocks import Matrix, block_width
from cisomics._messages import require_extra
from cisomics._staging import scratch_beside
from cisomics.io._lazy import read_lazy
from cisomics.io._matrix import read_tables
from cisomics.io._paths import FilePath, as_paths
from cisomics.io._source import Dialect


def convert_matrix(
    path: FilePath | Iterable[FilePath],
    store: FilePath,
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
    r"""Convert what :func:`read_matrix` reads to Zarr, and open that. This needs the `dask` extra.

    The values of text tables pass through memory a part at a time, so they may be larger than it. Until it is done, the
    conversion takes as much disk again, beside the store.

    Parameters
    ----------
    path, encoding, sep, decimal, sheet, annotations, base, data_type, dtype
        As for :func:`read_matrix`. A workbook, a Parquet file, a GDC download and bisulfite calls are read whole.
    store
        The folder to make, which must not exist. It appears only once it is complete.

    Returns
    -------
    What :func:`read_lazy` gives for the store.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("beta.csv").write_text("probe,S1,S2\ncg01,0.1,0.8\ncg02,0.5,NA\n")
    >>> beta = co.io.convert_matrix("beta.csv", "beta.zarr")
    >>> beta.X.compute().tolist()
    [[0.1, 0.5], [0.8, nan]]
    """
    require_extra("dask", "dask")
    import dask

    if (store := Path(store).expanduser()).exists() or store.suffix != ".zarr":
        msg = f"{store} {'exists already' if store.exists() else 'does not end in .zarr'}. Name a new Zarr folder."
        raise FileExistsError(msg) if store.exists() else ValueError(msg)
    # The scratch files are on this machine, which a cluster need not reach.
    with scratch_beside(store) as scratch, dask.config.set(scheduler="synchronous"):
        options = Dialect(encoding, sep, decimal, sheet), annotations, base, data_type, np.dtype(dtype)
        adata = read_tables(as_paths(path), *options, set_aside=lambda slab: _on_disk(slab, Path(scratch)))
        _write(adata, Path(scratch) / store.name)
        store.parent.mkdir(parents=True, exist_ok=True)
        (Path(scratch) / store.name).rename(store)
    converted: Any = read_lazy(store)
    return converted


def _on_disk(slab: np.ndarray, folder: Path) -> Any:
    import dask
    import dask.array as da

    np.save(file := folder / f"{uuid4().hex}.npy", slab)
    return da.from_delayed(dask.delayed(np.load)(str(file)), slab.shape, slab.dtype)


def _write(adata: AnnData, store: Path) -> None:
    """Write with a chunk for each block of features."""
    import zarr

    matrices: dict[str, Any] = {f"layers/{name}": adata.layers.pop(name) for name in list(filter(None, adata.layers))}
    matrices["X"], adata.X = adata.X, None
    root, chunks = zarr.open_group(store, mode="w", zarr_format=2), (adata.n_obs, block_width(adata.n_obs))
    with settings.override(allow_write_nullable_strings=True):
        write_elem(root, "/", adata)
    for name, matrix in zip(matrices, map(Matrix.of, matrices.values()), strict=True):
        array = root.create_array(name, shape=matrix.shape, dtype=matrix.dtype, chunks=chunks, overwrite=True)
        array.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for block, span in matrix.map(lambda *read: read, n_jobs=1, label="Writing"):
            array[:, span] = block
