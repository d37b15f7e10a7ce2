"""The block executor: walks any matrix by blocks of features, on threads or, for a Dask array, on its scheduler."""

from cisomics._blocks.matrix import BLOCK_CELLS, CACHED_FEATURES, Matrix, block_width, is_lazy
from cisomics._blocks.threads import count_workers, progress_bar, run, single_threaded_blas, spans

__all__ = [
    "BLOCK_CELLS",
    "CACHED_FEATURES",
    "Matrix",
    "block_width",
    "count_workers",
    "is_lazy",
    "progress_bar",
    "run",
    "single_threaded_blas",
    "spans",
]
