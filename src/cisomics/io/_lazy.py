"""Stored objects whose matrices stay on disk, as Dask arrays."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import h5py
from anndata import AnnData
from anndata.experimental import read_dispatched, read_elem_lazy
from anndata.io import read_elem
from mudata import MuData

from cisomics import _data
from cisomics._blocks import BLOCK_CELLS, block_width
from cisomics._messages import require_extra
from cisomics.io._paths import FilePath, damaged, data_file
from cisomics.io._watch import Watch

_MATRIX = r"/?(mod/[^/]+/)?((raw/)?X|layers/[^/]+)"
_MOST_BLOCKS_OF_A_CHUNK = 2


def read_lazy(path: FilePath) -> MuData | AnnData:
    """Open a stored cohort or modality without loading its matrices. This needs the `dask` extra.

    Every `pp` and `tl` function then works on Dask's current scheduler: threads, or the cluster of a
    `dask.distributed.Client`, whose workers have to reach the file by the same path.

    Parameters
    ----------
    path
        An `.h5mu` or `.h5ad` file, or a Zarr folder. It has to stay as it is while the object is in use, so save
        results under another name.

    Returns
    -------
    The MuData or AnnData. `.X` and the layers are Dask arrays, and all else is in memory.

    Examples
    --------
    >>> import cisomics as co
    >>> co.datasets.simulate()[0].write("cohort.h5mu")
    >>> mdata = co.io.read_lazy("cohort.h5mu")
    >>> co.tl.methylmix(mdata)
    >>> type(mdata["methylation"].layers["methylmix"]).__module__
    'dask.array.core'
    """
    require_extra("dask", "dask")
    import zarr

    path = Path(path).expanduser().resolve()
    if not path.is_dir() and not (path.is_file() and h5py.is_hdf5(path)):
        if path.suffix == ".h5mu" and path.exists():
            raise damaged(path, "it is no HDF5 file")
        data_file(path)
        msg = f"{path} is not an .h5mu or .h5ad file. Turn a table into Zarr with `cisomics.io.convert_matrix`."
        raise ValueError(msg)
    try:
        root = zarr.open_group(path, mode="r") if path.is_dir() else h5py.File(path, "r")
        read = partial(read_dispatched, callback=partial(_read_part, path))
        data = _cohort(root, read) if "mod" in root else read(root)
    except (KeyError, OSError, ValueError) as error:
        raise damaged(path, error) from None
    if not isinstance(data, AnnData | MuData):
        msg = f"{path} holds neither a MuData nor an AnnData."
        raise ValueError(msg)
    return data


def _cohort(root: Any, read: Callable[[Any], Any]) -> MuData:
    order = list(root["mod"].attrs.get("mod-order", []))
    assays = {name: read(root["mod"][name]) for name in (order if set(order) == set(root["mod"]) else root["mod"])}
    slots = {name: read_elem(root[name]) for name in root if name != "mod"}
    return _data.combine(assays, axis=int(root.attrs.get("axis", 0)), **slots)


def _read_part(path: Path, read: Callable[[Any], Any], elem_name: str, elem: Any, *, iospec: Any) -> Any:
    if not re.fullmatch(_MATRIX, elem.name) or iospec.encoding_type not in ("array", "csr_matrix", "csc_matrix"):
        return read(elem)
    if 0 in (shape := elem.shape if iospec.encoding_type == "array" else tuple(elem.attrs["shape"])):
        return read(elem)
    stored = {"csr_matrix": (1, shape[1]), "csc_matrix": (shape[0], 1)}.get(iospec.encoding_type) or elem.chunks
    values: Any = read_elem_lazy(elem, chunks=_chunks(shape, stored or (1, 1)))
    watch = Watch(path / elem.name.lstrip("/") if path.is_dir() else path, getattr(elem, "file", None))
    return values.map_blocks(watch, meta=values._meta)


def _chunks(shape: tuple[int, int], stored: tuple[int, int]) -> tuple[int, int]:
    """Take whole stored chunks, as near as they come to a block of features with all its samples."""
    width = min(max(1, block_width(shape[0]) // stored[1]) * stored[1], shape[1])
    return min(max(1, _MOST_BLOCKS_OF_A_CHUNK * BLOCK_CELLS // (width * stored[0])) * stored[0], shape[0]), width
