"""Any kind of matrix, read and walked by blocks of features."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from cisomics._blocks.threads import Result, count_workers, run
from cisomics._types import Bools, Floats, Ints

BLOCK_CELLS = 1 << 22
MAX_BLOCK_FEATURES = 4096
CACHED_FEATURES = 512  # for work that passes over a block several times, and does little in each

Given = Callable[[slice], Any]


class Block(NamedTuple):
    """Some columns of a selection, and the groups of columns that they are."""

    columns: slice
    span: slice


def is_lazy(values: object) -> bool:
    """Say whether this is a Dask array, without loading Dask."""
    return hasattr(values, "__dask_graph__")


def block_width(n_samples: int) -> int:
    """Return how many features make a block."""
    fitting = max(16, BLOCK_CELLS // max(1, n_samples))
    return min(fitting // CACHED_FEATURES * CACHED_FEATURES or fitting, MAX_BLOCK_FEATURES)


def itself(value: Result) -> Result:
    """Return the value. Unlike a lambda, this is pickled by name."""
    return value


@dataclass(frozen=True)
class Matrix:
    """Chosen rows (samples) and columns (features) of a dense, sparse, on-disk or Dask matrix, read on demand.

    Column -1 is one that the matrix lacks, and reads as missing.
    """

    source: Any
    rows: Ints
    columns: Ints

    @classmethod
    def of(cls, source: Any) -> Self:
        """Wrap a whole matrix."""
        if getattr(source, "format", None) == "csr" and hasattr(source, "to_memory"):
            source = source.to_memory()  # every block of columns would read the whole file anyway
        if sparse.issparse(source):
            source = source.tocsc()
        return cls(source, np.arange(source.shape[0]), np.arange(source.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        """Samples by features."""
        return len(self.rows), len(self.columns)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of what is read: float32 stays, all else becomes float64."""
        return np.dtype(np.float32 if self.source.dtype == np.float32 else np.float64)

    def select(self, *, rows: Ints | Bools | slice = slice(None), columns: Ints | Bools | slice = slice(None)) -> Self:
        """Narrow or reorder the selection without reading."""
        return replace(self, rows=self.rows[rows], columns=self.columns[columns])

    def padded(self, columns: Ints) -> Self:
        """Select these columns, with a missing one for each -1."""
        return replace(self, columns=np.append(self.columns, -1)[columns])

    def in_memory(self, needed: Ints | None = None) -> Self:
        """Load a stored selection once, for work that jumps between features. Those not `needed` may go missing."""
        if isinstance(self.source, np.ndarray) or sparse.issparse(self.source):
            return self
        wanted = np.unique(self.columns if needed is None else self.columns[needed])
        loaded = self.of(replace(self, columns=wanted).read())
        return loaded.padded(np.where(np.isin(self.columns, wanted), np.searchsorted(wanted, self.columns), -1))

    def read(self) -> Floats:
        """Return the selection as a new, writable, C-ordered array."""
        if is_lazy(self.source):
            values = np.empty(self.shape, self.dtype)
            for block, span in self.map(lambda *read: read, n_jobs=count_workers(None), label="Reading"):
                values[:, span] = block
            return values
        if not len(self.columns) or self.columns.min() < 0:
            values = np.full(self.shape, np.nan, self.dtype)
            if len(present := np.flatnonzero(self.columns >= 0)):
                values[:, present] = self.select(columns=present).read()
            return values
        # R's NA is a signalling NaN, at which every later operation would warn. Any arithmetic makes it quiet.
        with np.errstate(invalid="ignore"):
            values = np.ascontiguousarray(self._gather(), self.dtype)
            return np.multiply(values, 1, out=values)

    def _gather(self) -> np.ndarray:
        first, last = int(self.columns.min()), int(self.columns.max())
        if isinstance(self.source, np.ndarray):
            if last - first > 4 * len(self.columns):
                return np.asarray(self.source)[np.ix_(self.rows, self.columns)]
            slab, inner = np.asarray(self.source)[:, first : last + 1], self.columns - first
        else:
            # On-disk arrays take only increasing indices, and read a slice much faster than a list.
            wanted, inner = np.unique(self.columns, return_inverse=True)
            if last - first <= 4 * len(wanted):
                slab, inner = self.source[:, first : last + 1], self.columns - first
            else:
                slab = self.source[:, wanted]
            slab = slab.toarray() if sparse.issparse(slab) else np.asarray(slab)
        values = slab[self.rows]
        return values if np.array_equal(inner, np.arange(values.shape[1])) else values.take(inner, axis=1)

    def read_by_feature(self) -> Floats:
        """Return the selection as features x samples in float64, the layout of the per-feature kernels."""
        return np.ascontiguousarray(self.read().T, np.float64)

    def map(
        self,
        work: Callable[[Floats, Any], Result],
        *,
        n_jobs: int,
        label: str,
        width: int | None = None,
        bounds: Ints | None = None,
        given: Given = itself,
    ) -> Iterator[Result]:
        """Yield `work(values, given(span))` for each block of features; `work` may overwrite `values`.

        `work` may run in another process, and more than once. So it changes nothing else, and holds nothing that grows
        with the features: `given`, which runs here, hands it a block's share of those. With `bounds`, blocks hold whole
        groups of columns, and `span` counts groups.
        """
        blocks = self._blocks(width, bounds)
        if is_lazy(self.source):
            from cisomics._blocks import scheduled

            return scheduled.results(self, blocks, work, given, n_jobs=n_jobs, label=label)

        def apply(block: Block) -> Result:
            return work(self.select(columns=block.columns).read(), given(block.span))

        return run(apply, blocks, n_jobs=n_jobs, label=label)

    def transformed(
        self,
        work: Callable[[Floats, Any], np.ndarray],
        *,
        n_jobs: int,
        label: str,
        bounds: Ints | None = None,
        given: Given = itself,
        n_rows: int | None = None,
        dtype: DTypeLike | None = None,
    ) -> Any:
        """Join what `map` would yield into a matrix, with a column a group. For a Dask array, it is a Dask array."""
        shape = n_rows or len(self.rows), len(self.columns) if bounds is None else len(bounds) - 1
        blocks, dtype = self._blocks(CACHED_FEATURES, bounds), np.dtype(dtype or self.dtype)
        if is_lazy(self.source) and blocks:
            from cisomics._blocks import scheduled

            return scheduled.array(self, blocks, work, given, shape[0], dtype)
        result = np.empty(shape, dtype)

        def fill(block: Block) -> None:
            result[:, block.span] = work(self.select(columns=block.columns).read(), given(block.span))

        deque(run(fill, blocks, n_jobs=n_jobs, label=label), maxlen=0)
        return result

    def _blocks(self, width: int | None, bounds: Ints | None) -> list[Block]:
        width, n_columns = min(block_width(len(self.rows)), width or MAX_BLOCK_FEATURES), len(self.columns)
        if bounds is None:
            edges = groups = [*range(0, n_columns, width), n_columns]
        else:
            groups = [*np.flatnonzero(np.diff(bounds[:-1] // width, prepend=-1)).tolist(), len(bounds) - 1]
            edges = bounds[groups].tolist()
        return [Block(slice(*own), slice(*span)) for own, span in zip(pairwise(edges), pairwise(groups), strict=True)]
